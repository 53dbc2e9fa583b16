//! Overlap volume against Manifold, penetration against our own distance, signed distance against
//! libigl and rays against Embree, on one thread.
//!
//! `-- FOLDER MESH` reads each `A+B.csv` of overlapping poses in the folder, and the meshes from
//! `meshes` beside it. Points and rays are tested against `MESH`. The peers need
//! `pip install manifold3d libigl embreex`.

mod common;

use std::path::{Path, PathBuf};
use std::process::Command;

use collision_lab::internal::read_poses;
use collision_lab::{Mesh, Pose, Query, Ray, Relation};
use common::{Outcome, flag, median, output, pool, ratio, scratch, timed};
use rand::{RngExt, SeedableRng};

const ROUNDS: usize = 5;
const PROBES: usize = 200_000;

fn main() -> Outcome {
    let paths: Vec<_> =
        std::env::args().skip(1).filter(|word| !word.starts_with('-')).map(PathBuf::from).collect();
    let [folder, mesh] = &paths[..] else {
        println!("solids is skipped: it needs `-- FOLDER MESH`");
        return Ok(());
    };
    let mut files =
        folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Outcome<Vec<_>>>()?;
    files.sort();
    pool(1)?.install(|| {
        for file in files {
            let name = file.file_stem().unwrap_or_default().to_string_lossy();
            if let Some((a, b)) = name.split_once('+') {
                let [a, b] = [a, b].map(|name| Mesh::load(folder.join("../meshes").join(name)));
                println!("{name}");
                overlaps(&a?, &b?, &read_poses(&file)?)?;
            }
        }
        println!("{}", mesh.display());
        probes(&Mesh::load(mesh)?)
    })
}

/// A question for the Python driver, with its arrays.
struct Peer {
    name: &'static str,
    question: &'static str,
    arrays: Vec<Vec<f64>>,
}

impl Peer {
    fn new(name: &'static str, question: &'static str, meshes: &[&Mesh], rest: &[&[f64]]) -> Self {
        let mesh_arrays = meshes.iter().flat_map(|mesh| {
            let triangles = mesh.triangles().as_flattened().iter().map(|&index| index.into());
            [mesh.vertices().as_flattened().to_vec(), triangles.collect()]
        });
        Self {
            name,
            question,
            arrays: mesh_arrays.chain(rest.iter().map(|it| it.to_vec())).collect(),
        }
    }

    fn ask(&self) -> Outcome<(f64, Vec<f64>)> {
        let mut command = Command::new("python3");
        command
            .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/peers/solids.py"))
            .arg(self.question);
        for (index, array) in self.arrays.iter().enumerate() {
            let path = scratch(&format!("array-{index}"));
            std::fs::write(
                &path,
                array.iter().flat_map(|it| it.to_le_bytes()).collect::<Vec<_>>(),
            )?;
            command.arg(path);
        }
        let text = output(&mut command)?;
        let mut numbers = text.split_whitespace().map(str::parse);
        Ok((
            numbers.next().ok_or("the driver printed nothing")??,
            numbers.collect::<Result<_, _>>()?,
        ))
    }

    /// Times our answers beside the peer's, and counts those that differ by more than `tolerance`.
    fn race(
        &self,
        what: &str,
        tolerance: f64,
        mut ours: impl FnMut() -> Outcome<Vec<f64>>,
    ) -> Outcome {
        let (mut times, mut theirs, mut count, mut differ) = (Vec::new(), Vec::new(), 0, 0);
        for _ in 0..ROUNDS {
            let (seconds, answers) = timed(&mut ours);
            let answers = answers?;
            count = answers.len();
            times.push(seconds);
            if !flag("--no-peers") {
                let (seconds, given) = self.ask()?;
                assert_eq!(given.len(), count);
                differ =
                    answers.iter().zip(given).filter(|(a, b)| (*a - b).abs() > tolerance).count();
                theirs.push(seconds);
            }
        }
        let each = |times: &[f64]| 1e6 * median(times) / count as f64;
        print!("  {what:15} {:.3} µs", each(&times));
        if !theirs.is_empty() {
            let speed = ratio(&theirs, &times);
            print!(
                ", {} {:.3} µs: {speed}; {differ} of {count} answers differ",
                self.name,
                each(&theirs)
            );
        }
        println!();
        Ok(())
    }
}

fn each<T>(query: &mut Query, poses: &[Pose], ask: impl Fn(&mut Query) -> T) -> Vec<T> {
    let answer = |pose| {
        query.set_pose(pose);
        ask(query)
    };
    poses.iter().map(answer).collect()
}

fn overlaps(a: &Mesh, b: &Mesh, poses: &[Pose]) -> Outcome {
    let mut query = Query::new(a, b, &Pose::default());
    let matrices: Vec<f64> = poses.iter().flat_map(|pose| pose.matrix()[..3].concat()).collect();
    Peer::new("Manifold", "overlap", &[a, b], &[&matrices]).race(
        "overlap volume",
        1e-10,
        || Ok(each(&mut query, poses, |query| query.overlap_volume().unwrap_or(f64::MAX))),
    )?;

    // A distance query on meshes that cross stops at once, so it gets them as far apart as they were deep.
    let mut apart = Vec::new();
    for (pose, found) in poses.iter().zip(each(&mut query, poses, |query| query.penetration())) {
        apart.push(Pose::from_position(found.separation.map(|part| 2.0 * part))? * *pose);
    }
    apart.retain(|pose| Query::new(a, b, pose).relation() == Relation::Apart);
    let (mut depths, mut distances) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        depths
            .push(timed(|| each(&mut query, poses, |it| it.penetration())).0 / poses.len() as f64);
        distances
            .push(timed(|| each(&mut query, &apart, |it| it.closest())).0 / apart.len() as f64);
    }
    let [depth, distance] = [&depths, &distances].map(|times| 1e6 * median(times));
    println!(
        "  {:15} {depth:.1} µs, distance {distance:.1} µs: {} as long",
        "penetration",
        ratio(&depths, &distances)
    );
    Ok(())
}

/// Points fill the mesh's AABB, enlarged by a tenth. Each ray comes from outside towards one of them.
fn probes(mesh: &Mesh) -> Outcome {
    let (mut rng, bounds) = (rand::rngs::ChaCha8Rng::seed_from_u64(1), mesh.bounds());
    let mut between = |range: std::ops::Range<f64>| {
        [0, 1, 2].map(|k| {
            bounds.min[k] + rng.random_range(range.clone()) * (bounds.max[k] - bounds.min[k])
        })
    };
    let points: Vec<_> = (0..PROBES).map(|_| between(-0.05..1.05)).collect();
    let outside =
        |point: &[f64; 3]| (0..3).any(|k| !(bounds.min[k]..bounds.max[k]).contains(&point[k]));
    let origins: Vec<_> =
        std::iter::repeat_with(|| between(-2.0..3.0)).filter(outside).take(PROBES).collect();
    let towards = |(to, from): (&[f64; 3], &[f64; 3])| [0, 1, 2].map(|k| to[k] - from[k]);
    let directions: Vec<_> = points.iter().zip(&origins).map(towards).collect();

    Peer::new("libigl", "distance", &[mesh], &[points.as_flattened()]).race(
        "signed distance",
        1e-10,
        || Ok(mesh.signed_distances(&points)?),
    )?;
    Peer::new("Embree", "rays", &[mesh], &[origins.as_flattened(), directions.as_flattened()]).race(
        "rays",
        0.0,
        || {
            let rays = origins.iter().zip(&directions).map(|(&from, &way)| Ray::new(from, way));
            let hits = mesh.cast_rays(&rays.collect::<Result<Vec<_>, _>>()?);
            Ok(hits.iter().map(|hit| hit.map_or(-1.0, |hit| hit.triangle.into())).collect())
        },
    )
}
