//! Times of impact against conservative advancement on FCL's distance, and against parry's nonlinear
//! shape cast, on one thread. Then the cost of `continuous = true` in the scene `dense`.
//!
//! `-- FOLDER` holds tables of poses named `A+B.csv`, in which rows 1 and 2 are a motion, rows 3 and 4
//! the next, and so on. The meshes are in a sibling folder named `meshes`.

mod common;

use std::path::Path;

use collision_lab::{Continuous, Mesh, Motion, Pose, Query, Scene, World, internal};
use common::{Outcome, fcl, flag, median, peer, pool, ratio, timed};
use parry3d::math::{Rotation, Vector};
use parry3d::query::{NonlinearRigidMotion, cast_shapes_nonlinear};
use parry3d::shape::TriMesh;

const ROUNDS: usize = 3;
/// Ours is timed over this many passes per round, so that its sample is not far the shortest.
const PASSES: usize = 9;
/// parry is given no more motions after this many seconds.
const PARRY_SECONDS: f64 = 10.0;
/// Two times of impact that are farther apart than this disagree.
const SLACK: f64 = 2e-3;

fn ours([a, b]: &[Mesh; 2], motions: &[[Pose; 2]]) -> Vec<Option<f64>> {
    let mut query = Query::new(a, b, &Pose::default());
    let time = |[start, end]: &[Pose; 2]| {
        let motions = [Motion::default(), Motion::between(start, end)];
        query.time_of_impact(motions, Continuous::default()).map(|impact| impact.time)
    };
    motions.iter().map(time).collect()
}

fn parry(meshes: &[Mesh; 2], motions: &[[Pose; 2]], truth: &[Option<f64>]) -> Outcome<String> {
    let vector = |values: [f64; 3]| Vector::from_array(values.map(|value| value as f32));
    let [a, b] = meshes.each_ref().map(|mesh| {
        TriMesh::new(mesh.vertices().iter().copied().map(vector).collect(), mesh.triangles().into())
    });
    let (a, b, mut total, mut done, mut missed, mut wrong) = (a?, b?, 0.0, 0, 0, 0);
    for (poses, truth) in motions.iter().zip(truth) {
        let [from, to] = poses.map(|pose| vector(pose.position()));
        let [start, end] = poses.map(|it| Rotation::from_array(it.rotation().map(|k| k as f32)));
        let turn = end * start.inverse();
        let turn = if turn.w < 0.0 { -turn } else { turn }.to_scaled_axis();
        let pose = parry3d::math::Pose::from_parts(from, start);
        let motion = NonlinearRigidMotion::new(pose, Vector::ZERO, to - from, turn);
        let still = NonlinearRigidMotion::identity();
        let (seconds, hit) =
            timed(|| cast_shapes_nonlinear(&still, &a, &motion, &b, 0.0, 1.0, true));
        match (hit?.map(|hit| f64::from(hit.time_of_impact)), *truth) {
            (None, Some(_)) => missed += 1,
            (Some(time), truth) => {
                wrong += u32::from(truth.is_none_or(|it| (time - it).abs() > SLACK))
            }
            (None, None) => {}
        }
        (total, done) = (total + seconds, done + 1);
        if total > PARRY_SECONDS {
            break;
        }
    }
    let each = 1e6 * total / f64::from(done);
    Ok(format!(
        "{each:.0} µs; of {done} motions it misses {missed}, and has {wrong} other wrong times"
    ))
}

fn measure(table: &Path, driver: Option<&Path>) -> Outcome {
    let name = table.file_stem().unwrap_or_default().to_string_lossy();
    let (a, b) = name.split_once('+').ok_or("a table is named A+B.csv")?;
    let [a, b] = [a, b].map(|it| Mesh::load(table.with_file_name("../meshes").join(it)));
    let (meshes, poses) = ([a?, b?], internal::read_poses(table)?);
    let motions = poses.as_chunks().0;
    let placements: Vec<_> = poses.iter().map(|&pose| [(0, Pose::default()), (1, pose)]).collect();
    let queries = fcl::write(&meshes.each_ref().map(|mesh| (mesh, 1.0)), &placements)?;
    let (truth, mut times) = (ours(&meshes, motions), [Vec::new(), Vec::new()]);
    for _ in 0..ROUNDS {
        times[0].push(median(&[(); PASSES].map(|()| timed(|| ours(&meshes, motions)).0)));
        let Some(driver) = driver else { continue };
        let (seconds, answers) = fcl::ask(driver, &queries, "impact")?;
        let agrees =
            |(ours, theirs): (&Option<f64>, f64)| (ours.unwrap_or(-1.0) - theirs).abs() < SLACK;
        assert!(truth.iter().zip(answers).all(agrees), "{name}: FCL disagrees");
        times[1].push(seconds);
    }
    let each = |times: &[f64]| 1e6 * median(times) / motions.len() as f64;
    let hits = truth.iter().flatten().count();
    println!("{name}: {hits} hits in {} motions, {:.1} µs each", motions.len(), each(&times[0]));
    if driver.is_some() {
        println!("  FCL: {:.0} µs, {}", each(&times[1]), ratio(&times[1], &times[0]));
    }
    if !flag("--no-peers") {
        println!("  parry: {}", parry(&meshes, motions, &truth)?);
    }
    Ok(())
}

fn dense() -> Outcome {
    let mut scene = Scene::load("dense")?;
    let discrete = World::new(&scene)?;
    scene.set("continuous", true)?;
    let (mut worlds, mut times) = ([discrete, World::new(&scene)?], [Vec::new(), Vec::new()]);
    for _ in 0..15 {
        for (world, times) in worlds.iter_mut().zip(&mut times) {
            let (seconds, done) = timed(|| (0..200).try_for_each(|_| world.step().map(drop)));
            times.push(done.map(|()| seconds)?);
        }
    }
    println!("dense with continuous = true takes {}", ratio(&times[1], &times[0]));
    Ok(())
}

fn main() -> Outcome {
    if let Some(folder) = std::env::args().skip(1).find(|word| !word.starts_with('-')) {
        let tables = std::fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
        let (mut tables, driver) = (tables.collect::<Outcome<Vec<_>>>()?, peer("fcl")?);
        tables.sort();
        tables.iter().try_for_each(|table| measure(table, driver.as_deref()))?;
    }
    pool(1)?.install(dense)
}
