//! The pour: 300 meshes dropped into a narrow arena, against Rapier on convex decompositions.
//! Then 2,000 exact boxes and balls against Rapier's, a pile beside a fast body, the cost of the pile once it sleeps, and a larger pile on two threads.
//!
//! `-- FOLDER` holds `spot.obj` and `low_poly_bunny.obj`. Rapier needs `--features rapier`.

mod common;
#[cfg(feature = "rapier")]
#[path = "peers/rapier.rs"]
mod rapier;

use std::path::Path;

use collision_lab::{
    Against, BodyState, CollisionWorld, Mesh, NewBody, Object, Pose, Scene, Shape, World,
};
use common::{Outcome, median, pool, ratio, timed};

const ROUNDS: usize = 3;
const STEPS: usize = 600;
const POUR_SIDES: [f64; 3] = [9.0, 40.0, 9.0];
const EXACT_SIDES: [f64; 3] = [16.0, 40.0, 16.0];
/// A box's side, and a ball's diameter.
const EXACT_SIZE: f64 = 0.8;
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
        "version = 1\nbox = [{x}, {y}, {z}]\ngravity = [0, -9.81, 0]\nresponse = 'impulse'\n"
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

fn boxes_and_balls() -> Outcome<Scene> {
    let group = format!("[[bodies]]\ncount = 1000\nrestitution = {RESTITUTION}");
    Ok(Scene::parse(&format!(
        "version = 1\nbox = {EXACT_SIDES:?}\ngravity = [0, -9.81, 0]\nresponse = 'impulse'\n\
         {group}\nshape = 'box'\nsize = {EXACT_SIZE}\n{group}\njaggedness = 0\nradius = {}",
        EXACT_SIZE / 2.0
    ))?)
}

/// The greatest penetration of the true shapes into each other or a wall.
fn penetration(bodies: &[BodyState], poses: &[Pose], sides: [f64; 3]) -> Outcome<f64> {
    let mut world = CollisionWorld::new();
    for (body, pose) in bodies.iter().zip(poses) {
        world.add(Object::new(body.shape.clone()).with_scale(body.scale).with_pose(*pose))?;
    }
    for (axis, sign) in (0..3).flat_map(|axis| [(axis, -1.0), (axis, 1.0)]) {
        let along = |length: f64| std::array::from_fn(|k| if k == axis { length } else { 0.0 });
        let wall = Object::new(Shape::half_space(along(-sign))?).with_static(true);
        world.add(wall.with_pose(Pose::from_position(along(sign * sides[axis] / 2.0))?))?;
    }
    Ok(world.penetrations(Against::Itself)?.iter().map(|it| it.1.depth).fold(0.0, f64::max))
}

/// The seconds for the pour, and its worst penetration during it and at the end.
fn run(engine: &mut dyn Engine, bodies: &[BodyState], sides: [f64; 3]) -> Outcome<(f64, [f64; 2])> {
    let (mut total, mut worst, mut last) = (0.0, 0f64, 0.0);
    for _ in 0..STEPS / SAMPLE {
        total += seconds(engine, SAMPLE)?;
        last = penetration(bodies, &engine.poses()?, sides)?;
        worst = worst.max(last);
    }
    Ok((total, [worst, last]))
}

fn seconds(engine: &mut dyn Engine, steps: usize) -> Outcome<f64> {
    let (seconds, done) = timed(|| (0..steps).try_for_each(|_| engine.step()));
    done.map(|()| seconds)
}

fn against_rapier(title: &str, scene: &Scene, sides: [f64; 3]) -> Outcome {
    println!("{title}");
    let bodies: Vec<BodyState> = World::new(scene)?.bodies().collect();
    let mut ours = Vec::new();
    #[cfg(feature = "rapier")]
    let (shapes, mut theirs) = (rapier::shapes(&bodies), Vec::new());
    for _ in 0..ROUNDS {
        ours.push(run(&mut World::new(scene)?, &bodies, sides)?);
        #[cfg(feature = "rapier")]
        theirs.push(run(&mut rapier::Rapier::new(&bodies, &shapes, sides), &bodies, sides)?);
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
    println!("it runs at {:.1} times real time", STEPS as f64 * 0.01 / median(&ours));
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

/// The pour with and without a bead of 1 mm, which bounces at 100 m/s between two slabs above it.
fn beside_a_bead(folder: &Path) -> Outcome {
    let mut worlds = [
        World::new(&pour(folder, 300, POUR_SIDES)?)?,
        World::new(&pour(folder, 300, POUR_SIDES)?)?,
    ];
    worlds.iter_mut().try_for_each(|world| seconds(world, 280).map(drop))?;
    let bead =
        NewBody::new(Shape::sphere(5e-4)?).with_velocity([100.0, 0.0, 0.0]).with_restitution(1.0);
    worlds[1].add_body(bead.with_pose(Pose::from_position([0.0, 19.0, 0.0])?))?;
    for x in [-0.25, 0.25] {
        let slab =
            NewBody::new(Shape::cuboid([0.01, 40.0, 1.0])?).with_fixed(true).with_restitution(1.0);
        worlds[1].add_body(slab.with_pose(Pose::from_position([x, 30.0, 0.0])?))?;
    }
    let mut times = [Vec::new(), Vec::new()];
    for k in [0, 1, 1, 0].repeat(5) {
        times[k].push(seconds(&mut worlds[k], SAMPLE)?);
    }
    println!("a settling pile takes {} with a fast bead far from it", ratio(&times[1], &times[0]));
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
    let scene = pour(Path::new(&folder), 300, POUR_SIDES)?;
    pool(1)?.install(|| {
        against_rapier("The pour", &scene, POUR_SIDES)?;
        against_rapier("2,000 exact boxes and balls", &boxes_and_balls()?, EXACT_SIDES)?;
        asleep(&scene)?;
        beside_a_bead(Path::new(&folder))
    })?;
    two_threads(Path::new(&folder))
}
