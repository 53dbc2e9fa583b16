//! The pour: 300 meshes dropped into a narrow arena, against Rapier on convex decompositions.
//! Then the cost of the pile once it sleeps, and a larger pile on two threads.
//!
//! `-- FOLDER` holds `spot.obj` and `low_poly_bunny.obj`. Rapier needs `--features rapier`.

mod common;
#[cfg(feature = "rapier")]
#[path = "peers/rapier.rs"]
mod rapier;

use std::path::Path;

use collision_lab::{Against, BodyState, CollisionWorld, Mesh, Object, Pose, Scene, World};
use common::{Outcome, median, pool, ratio, timed};

const ROUNDS: usize = 3;
const STEPS: usize = 600;
const SIDES: [f64; 3] = [9.0, 40.0, 9.0];
const RESTITUTION: f64 = 0.2;
/// Penetration is measured after every this many steps.
const SAMPLE: usize = 10;

/// An engine that has been given the pour.
trait Engine {
    fn step(&mut self) -> Outcome;
    /// Of each mesh's own origin.
    fn poses(&self) -> Outcome<Vec<Pose>>;
}

impl Engine for World {
    fn step(&mut self) -> Outcome {
        Ok(World::step(self).map(drop)?)
    }

    fn poses(&self) -> Outcome<Vec<Pose>> {
        Ok(self.bodies().map(|body| body.pose).collect())
    }
}

fn pour(folder: &Path, count: usize, [x, y, z]: [f64; 3]) -> Outcome<Scene> {
    let mut text = format!(
        "version = 1\nbox = [{x}, {y}, {z}]\ngravity = [0, -9.81, 0]\nresponse = 'impulse'\nintegrator = 'midpoint'\n"
    );
    let mut meshes = Vec::new();
    for (file, scale) in [("spot.obj", 0.7), ("low_poly_bunny.obj", 0.35)] {
        text += &format!(
            "[[bodies]]\nmesh = '{file}'\ncount = {}\nscale = {scale}\nrestitution = {RESTITUTION}\n",
            count / 2
        );
        meshes.push((file, Mesh::load(folder.join(file))?));
    }
    Ok(Scene::parse_with_meshes(&text, meshes)?)
}

/// The greatest penetration of the true meshes into each other or a wall.
fn penetration(bodies: &[BodyState], poses: &[Pose]) -> Outcome<f64> {
    let (mut world, mut worst) = (CollisionWorld::new(), 0f64);
    for (body, pose) in bodies.iter().zip(poses) {
        world.add(Object::new(body.mesh.clone()).with_scale(body.scale).with_pose(*pose))?;
        for vertex in body.mesh.vertices() {
            let point = pose.transform_point(vertex.map(|c| c * body.scale));
            worst = (0..3).map(|k| point[k].abs() - SIDES[k] / 2.0).fold(worst, f64::max);
        }
    }
    Ok(world.penetrations(Against::Itself)?.iter().map(|it| it.1.depth).fold(worst, f64::max))
}

/// The seconds for the pour, and its worst penetration during it and at the end.
fn run(engine: &mut dyn Engine, bodies: &[BodyState]) -> Outcome<(f64, [f64; 2])> {
    let (mut total, mut worst, mut last) = (0.0, 0f64, 0.0);
    for _ in 0..STEPS / SAMPLE {
        total += seconds(engine, SAMPLE)?;
        last = penetration(bodies, &engine.poses()?)?;
        worst = worst.max(last);
    }
    Ok((total, [worst, last]))
}

fn seconds(engine: &mut dyn Engine, steps: usize) -> Outcome<f64> {
    let (seconds, done) = timed(|| (0..steps).try_for_each(|_| engine.step()));
    done.map(|()| seconds)
}

fn against_rapier(scene: &Scene) -> Outcome {
    let bodies: Vec<BodyState> = World::new(scene)?.bodies().collect();
    let mut ours = Vec::new();
    #[cfg(feature = "rapier")]
    let (shapes, mut theirs) = (rapier::decompose(&bodies), Vec::new());
    for _ in 0..ROUNDS {
        ours.push(run(&mut World::new(scene)?, &bodies)?);
        #[cfg(feature = "rapier")]
        theirs.push(run(&mut rapier::Rapier::new(&bodies, &shapes), &bodies)?);
    }
    let report = |name: &str, runs: &[(f64, [f64; 2])]| {
        let (times, [worst, last]) = (runs.iter().map(|run| run.0).collect::<Vec<_>>(), runs[0].1);
        println!(
            "{name}: {:.2} s; worst penetration {worst:.4}, and {last:.4} at the end",
            median(&times)
        );
        times
    };
    let ours = report("collision-lab", &ours);
    #[cfg(feature = "rapier")]
    println!("Rapier takes {}", ratio(&report("Rapier", &theirs), &ours));
    println!("the pour runs at {:.1} times real time", STEPS as f64 * 0.01 / median(&ours));
    Ok(())
}

/// The same steps of one settled pile, with and without sleep.
fn asleep(scene: &Scene) -> Outcome {
    let mut sleepless = scene.clone();
    sleepless.set("sleep", false)?;
    let mut per_step = Vec::new();
    for scene in [scene, &sleepless] {
        let mut world = World::new(scene)?;
        seconds(&mut world, 2 * STEPS)?;
        per_step.push(1e6 * seconds(&mut world, 200)? / 200.0);
    }
    let [asleep, awake] = [per_step[0], per_step[1]];
    println!(
        "the settled pile: {asleep:.2} µs per step asleep, {awake:.0} with sleep = false: {:.3}%",
        100.0 * asleep / awake
    );
    Ok(())
}

fn two_threads(folder: &Path) -> Outcome {
    let (scene, pools) = (pour(folder, 1200, [18.0, 40.0, 18.0])?, [pool(1)?, pool(2)?]);
    let (mut worlds, mut times) =
        ([World::new(&scene)?, World::new(&scene)?], [Vec::new(), Vec::new()]);
    for world in &mut worlds {
        pools[1].install(|| seconds(world, 280))?;
    }
    for round in 0..15 {
        for k in [round % 2, 1 - round % 2] {
            times[k].push(pools[k].install(|| seconds(&mut worlds[k], SAMPLE))?);
        }
    }
    assert_eq!(worlds[0].state_hash(), worlds[1].state_hash());
    println!("a pile of 1,200 as it settles, on two threads: {}", ratio(&times[0], &times[1]));
    Ok(())
}

fn main() -> Outcome {
    let Some(folder) = std::env::args().skip(1).find(|word| !word.starts_with('-')) else {
        println!("skipped: it needs a folder with spot.obj and low_poly_bunny.obj");
        return Ok(());
    };
    let scene = pour(Path::new(&folder), 300, SIDES)?;
    pool(1)?.install(|| against_rapier(&scene).and_then(|()| asleep(&scene)))?;
    two_threads(Path::new(&folder))
}
