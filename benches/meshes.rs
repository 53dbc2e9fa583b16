//! First contact and distance on pairs of meshes against FCL, on one thread.
//!
//! With `-- FOLDER` it reads each `A+B.csv` of poses there, and the meshes A and B from that folder
//! or from `meshes` beside it. Without, it makes its own.

mod common;

use std::fmt::Write as _;
use std::path::{Path, PathBuf};

use collision_lab::internal::read_poses;
use collision_lab::{Mesh, Pose, Query, Relation, Scene, World};
use common::{Outcome, fcl, median, peer, pool, ratio, scratch, timed};
use rand::{RngExt, SeedableRng};

const ROUNDS: usize = 5;

fn main() -> Outcome {
    let fcl = peer("fcl")?;
    let folder = std::env::args().skip(1).find(|word| !word.starts_with('-')).map(PathBuf::from);
    let folder = folder.filter(|folder| folder.is_dir()).map_or_else(generate, Ok)?;
    let mut files: Vec<_> =
        folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Outcome<_>>()?;
    files.sort();
    for poses in files {
        let name = poses.file_stem().unwrap_or_default().to_string_lossy();
        if let Some((a, b)) = name.split_once('+') {
            let find = |name| {
                [folder.join(name), folder.join("../meshes").join(name)]
                    .into_iter()
                    .find(|path| path.exists())
            };
            let load = |name| -> Outcome<Mesh> {
                Ok(Mesh::load(find(name).ok_or(format!("no mesh {name}"))?)?)
            };
            println!("{name}");
            measure(&load(a)?, &load(b)?, &poses, fcl.as_deref())?;
        }
    }
    let large = scratch("million.obj");
    std::fs::write(&large, torus_obj(500)?)?;
    for threads in [1, 2] {
        let (pool, mut times) = (pool(threads)?, Vec::new());
        for _ in 0..ROUNDS {
            let (seconds, mesh) = pool.install(|| timed(|| Mesh::load(&large)));
            times.push(mesh.map(|_| seconds)?);
        }
        let seconds = median(&times);
        println!("a million triangles of OBJ load in {seconds:.2} s on {threads} threads");
    }
    Ok(())
}

/// A torus of 4·degree² triangles, as an OBJ file.
fn torus_obj(degree: u32) -> Outcome<String> {
    let scene = format!("version = 1\n[[bodies]]\ncount = 1\nshape = 'torus'\ndegree = {degree}");
    let mesh = World::new(&Scene::parse(&scene)?)?.bodies().next().ok_or("no body")?.mesh;
    let vertices = mesh.vertices().iter().map(|[x, y, z]| format!("v {x:.7} {y:.7} {z:.7}\n"));
    let faces =
        mesh.triangles().iter().map(|[a, b, c]| format!("f {} {} {}\n", a + 1, b + 1, c + 1));
    Ok(vertices.chain(faces).collect())
}

fn generate() -> Outcome<PathBuf> {
    let (folder, mut rng) = (scratch("tori"), rand::rngs::ChaCha8Rng::seed_from_u64(1));
    std::fs::create_dir_all(&folder)?;
    std::fs::write(folder.join("fine.obj"), torus_obj(45)?)?;
    std::fs::write(folder.join("coarse.obj"), torus_obj(14)?)?;
    let mut poses = String::from("x,y,z,qx,qy,qz,qw\n");
    for _ in 0..1000 {
        writeln!(
            poses,
            "{}",
            [(); 7].map(|()| rng.random_range(-1.5..1.5f64).to_string()).join(",")
        )?;
    }
    std::fs::write(folder.join("fine.obj+coarse.obj.csv"), poses)?;
    Ok(folder)
}

fn measure(a: &Mesh, b: &Mesh, poses: &Path, fcl: Option<&Path>) -> Outcome {
    let poses = read_poses(poses)?;
    let placements: Vec<_> = poses.iter().map(|&pose| [(0, Pose::default()), (1, pose)]).collect();
    let file = fcl::write(&[(a, 1.0), (b, 1.0)], &placements)?;
    let mut query = Query::new(a, b, &Pose::default());
    let contact = |query: &mut Query| f64::from(query.relation() == Relation::Crossing);
    let distance = |query: &mut Query| query.closest().distance;
    for (question, ask) in [("contact", contact as fn(&mut Query) -> f64), ("distance", distance)] {
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for _ in 0..ROUNDS {
            let answer = |pose| {
                query.set_pose(pose);
                ask(&mut query)
            };
            let (seconds, answers) = timed(|| poses.iter().map(answer).collect::<Vec<_>>());
            ours.push(seconds);
            let Some(program) = fcl else { continue };
            let (seconds, numbers) = fcl::ask(program, &file, question)?;
            theirs.push(seconds);
            assert_eq!(numbers.len(), answers.len());
            let tolerance = 1e-6 * answers.iter().copied().fold(0.0, f64::max);
            if let Some(row) =
                answers.iter().zip(&numbers).position(|(a, b)| (a - b).abs() > tolerance)
            {
                return Err(format!(
                    "row {}: {question} is {} here and {} in FCL",
                    row + 1,
                    answers[row],
                    numbers[row]
                )
                .into());
            }
        }
        let each = |times: &[f64]| 1e6 * median(times) / poses.len() as f64;
        let beside = if theirs.is_empty() {
            String::new()
        } else {
            format!(", FCL {:.1} µs: {}", each(&theirs), ratio(&theirs, &ours))
        };
        println!("  {question:8} {:.2} µs{beside}", each(&ours));
    }
    Ok(())
}
