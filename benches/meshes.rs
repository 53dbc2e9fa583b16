//! First contact and distance against FCL, and distance along a path, on one thread.
//!
//! With `-- FOLDER` it takes every ordered pair of the meshes there that have 100 triangles or more.
//! Without, it makes two tori. Further words choose the pairs whose names contain them.
//! `--same-size` scales all the meshes to one size. `--large` takes tori of 100,000 and a million triangles.

mod common;

use std::fmt::Write as _;
use std::path::{Path, PathBuf};

use collision_lab::{Mesh, Pose, Query, Relation, Scene, World};
use common::{Outcome, fcl, flag, median, peer, pool, poses, ratio, scratch, timed};
use rand::SeedableRng;

const ROUNDS: usize = 3;
const BUILDS: usize = 11;
const POSES: usize = 400;
/// Ours is timed over this many passes per round, so that its sample is not far the shortest.
const PASSES: usize = 3;
/// The steps of the two paths, in percent of the smaller radius.
const PACES: [f64; 2] = [0.5, 0.1];
const COLUMNS: [&str; 4] = [
    "first contact, against FCL",
    "distance, against FCL",
    "distance along a coarse path, against a cold start",
    "distance along a fine path, against a cold start",
];

fn main() -> Outcome {
    let fcl = peer("fcl")?;
    let mut words: Vec<_> =
        std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let folder = words.first().map(PathBuf::from).filter(|path| path.is_dir());
    words.drain(..usize::from(folder.is_some()));
    let meshes = load(&folder.map_or_else(generate, Ok)?)?;
    println!("time per query in µs, ours and the other's: {}", COLUMNS.join("; "));
    let mut rows = Vec::new();
    for (a, b) in meshes.iter().flat_map(|a| meshes.iter().map(move |b| (a, b))) {
        let name = format!("{}+{}", a.0, b.0);
        if words.iter().all(|word| name.contains(word)) {
            let times = measure(&name, &a.1, &b.1, fcl.as_deref())?;
            let cells = times
                .map(|[ours, theirs]| format!("{ours:7.2} {theirs:7.1} {:5.1}×", theirs / ours));
            println!("{name:40} {}", cells.join(" |"));
            rows.push((name, times));
        }
    }
    for (column, title) in COLUMNS.iter().enumerate() {
        let mean = |of: fn([f64; 2]) -> f64| {
            (rows.iter().map(|row| of(row.1[column]).ln()).sum::<f64>() / rows.len() as f64).exp()
        };
        let ratios = rows.iter().map(|(name, times)| (times[column][1] / times[column][0], name));
        let (least, name) =
            ratios.min_by(|a, b| a.0.total_cmp(&b.0)).ok_or("no pair was chosen")?;
        let (time, speed) = (mean(|[ours, _]| ours), mean(|[ours, theirs]| theirs / ours));
        println!(
            "{title}: geometric mean {time:.2} µs and {speed:.1}×; worst {least:.1}×, for {name}"
        );
    }
    if words.is_empty() && !flag("--no-peers") { time_loading() } else { Ok(()) }
}

fn time_loading() -> Outcome {
    let large = scratch("million.obj");
    std::fs::write(&large, torus_obj(500)?)?;
    let (pools, mut times) = ([pool(1)?, pool(2)?], <[Vec<f64>; 3]>::default());
    for _ in 0..BUILDS {
        let (seconds, mesh) = pools[0].install(|| timed(|| Mesh::load(&large)));
        let mesh = mesh?;
        times[2].push(seconds);
        for (pool, times) in pools.iter().zip(&mut times) {
            times.push(pool.install(|| timed(|| Mesh::new(mesh.vertices(), mesh.triangles()))).0);
        }
    }
    let [one, two, loading] = &times;
    println!("a million triangles of OBJ load in {:.2} s on one thread", median(loading));
    println!(
        "from arrays they take {:.2} s, and two threads give {}",
        median(one),
        ratio(one, two)
    );
    Ok(())
}

fn load(folder: &Path) -> Outcome<Vec<(String, Mesh)>> {
    let mut paths =
        folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Outcome<Vec<_>>>()?;
    paths.sort();
    let mut meshes = Vec::new();
    for path in paths {
        let Some(mut mesh) = Mesh::load(&path).ok().filter(|it| it.triangles().len() >= 100) else {
            continue;
        };
        if flag("--same-size") {
            let radius = poses::sphere(&mesh).1;
            let vertices: Vec<_> =
                mesh.vertices().iter().map(|it| it.map(|k| k / radius)).collect();
            mesh = Mesh::new(&vertices, mesh.triangles())?;
        }
        meshes.push((path.file_name().unwrap_or_default().to_string_lossy().into(), mesh));
    }
    Ok(meshes)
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
    let folder = scratch("tori");
    std::fs::create_dir_all(&folder)?;
    let [fine, coarse] = if flag("--large") { [500, 158] } else { [45, 14] };
    std::fs::write(folder.join("fine.obj"), torus_obj(fine)?)?;
    std::fs::write(folder.join("coarse.obj"), torus_obj(coarse)?)?;
    Ok(folder)
}

/// Keeps a pair's poses as a table, for `query` or another program.
fn save(name: &str, poses: &[Pose]) -> Outcome {
    let mut text = String::from("x,y,z,qx,qy,qz,qw\n");
    for pose in poses {
        let ([x, y, z], [qx, qy, qz, qw]) = (pose.position(), pose.rotation());
        writeln!(text, "{x},{y},{z},{qx},{qy},{qz},{qw}")?;
    }
    std::fs::create_dir_all(scratch("poses"))?;
    Ok(std::fs::write(scratch("poses").join(format!("{name}.csv")), text)?)
}

/// The time per query in µs, and the answers.
fn pass(query: &mut Query, poses: &[Pose], ask: impl Fn(&mut Query) -> f64) -> (f64, Vec<f64>) {
    let mut answer = |pose| {
        query.set_pose(pose);
        ask(query)
    };
    let (seconds, mut all) =
        timed(|| [(); PASSES].map(|()| poses.iter().map(&mut answer).collect()));
    (1e6 * seconds / (PASSES * poses.len()) as f64, std::mem::take(&mut all[0]))
}

fn check(what: &str, ours: &[f64], theirs: &[f64], tolerance: f64) -> Outcome {
    assert_eq!(ours.len(), theirs.len());
    match ours.iter().zip(theirs).position(|(a, b)| (a - b).abs() > tolerance) {
        Some(row) => {
            Err(format!("row {}: {what} is {} against {}", row + 1, ours[row], theirs[row]).into())
        }
        None => Ok(()),
    }
}

/// For each column, our median time and the other's.
fn measure(name: &str, a: &Mesh, b: &Mesh, fcl: Option<&Path>) -> Outcome<[[f64; 2]; 4]> {
    let rng = &mut rand::rngs::ChaCha8Rng::seed_from_u64(1);
    let poses = poses::mixed(a, b, POSES, rng)?;
    let paths =
        [poses::path(a, b, POSES, PACES[0], rng)?, poses::path(a, b, POSES, PACES[1], rng)?];
    save(name, &poses)?;
    let placements: Vec<_> = poses.iter().map(|&pose| [(0, Pose::default()), (1, pose)]).collect();
    let file = fcl::write(&[(a, 1.0), (b, 1.0)], &placements)?;
    let (mut query, size) =
        (Query::new(a, b, &Pose::default()), poses::sphere(a).1 + poses::sphere(b).1);
    let contact = |query: &mut Query| f64::from(query.relation() == Relation::Crossing);
    let distance = |query: &mut Query| query.closest().distance;
    let mut times: [[Vec<f64>; 2]; 4] = Default::default();
    for _ in 0..ROUNDS {
        let questions = [
            ("contact", contact as fn(&mut Query) -> f64, 0.0),
            ("distance", distance, 1e-6 * size),
        ];
        for ((question, ask, tolerance), [ours, theirs]) in questions.into_iter().zip(&mut times) {
            let (time, answers) = pass(&mut query, &poses, ask);
            ours.push(time);
            let given = fcl.map(|program| fcl::ask(program, &file, question)).transpose()?;
            let (seconds, given) = given.unwrap_or((f64::NAN, answers.clone()));
            theirs.push(1e6 * seconds / poses.len() as f64);
            check(question, &answers, &given, tolerance)?;
        }
        for (path, times) in paths.iter().zip(&mut times[2..]) {
            let warm = pass(&mut query, path, distance);
            let cold = pass(&mut query, path, |query| {
                query.forget();
                distance(query)
            });
            check("the distance along a path", &warm.1, &cold.1, 1e-12 * size)?;
            times.iter_mut().zip([warm.0, cold.0]).for_each(|(all, time)| all.push(time));
        }
    }
    Ok(times.map(|column| column.map(|samples| median(&samples))))
}
