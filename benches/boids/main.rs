//! A formed flock on one thread: the coherent grid against the scattered one and against a k-d
//! tree, and how the cost per boid grows.

#[path = "../common/mod.rs"]
mod common;
mod flock;

use collision_lab::{Scene, World};
use common::{Outcome, median, pool, ratio, simd_level, timed, wanted};
use flock::Flock;
use kiddo::{ImmutableKdTree, SquaredEuclidean};

const ROUNDS: usize = 15;
const WARM_UP_STEPS: usize = 300;
/// Boid-steps in one timing.
const WORK: usize = 1_000_000;

/// At the density of 50,000 in an arena 40 perception radii wide.
fn formed(count: usize, layout: &str) -> Outcome<(World, f32)> {
    let (mut scene, side) = (Scene::load("flock")?, 40.0 * (count as f32 / 50_000.0).cbrt());
    scene.set("box", side)?;
    scene.set("boids.count", count)?;
    scene.set("grid.layout", layout)?;
    let mut world = World::new(&scene)?;
    (0..WARM_UP_STEPS).try_for_each(|_| world.step().map(drop))?;
    Ok((world, side))
}

/// Time per boid per step in ns, and the mean number of neighbours per boid.
fn time(world: &mut World, count: usize) -> Outcome<(f64, f64)> {
    let (seconds, pairs) =
        timed(|| (0..WORK / count).map(|_| Ok(world.step()?.contacts)).sum::<Outcome<u64>>());
    Ok((1e9 * seconds / WORK as f64, 2.0 * pairs? as f64 / WORK as f64))
}

/// The lab's own rules, on the neighbours that kiddo finds. The arena wraps, so a boid near a wall
/// asks again from beyond the far one. Returns the neighbours found.
fn kiddo_step(flock: &mut Flock, side: f32) -> usize {
    let points = flock.positions();
    let tree: ImmutableKdTree<f32, 3> = ImmutableKdTree::new_from_slice(&points).expect("a tree");
    let mut found = 0;
    flock.step(|boid, places, squares| {
        let at = points[boid];
        let near_wall =
            (0..3).map(|k| usize::from(at[k].abs() > side / 2.0 - 1.0) << k).sum::<usize>();
        for beyond in (0..8).filter(|axes| axes & !near_wall == 0) {
            let from = [0, 1, 2]
                .map(|k| at[k] - if beyond >> k & 1 == 1 { side.copysign(at[k]) } else { 0.0 });
            tree.query(&from).within::<SquaredEuclidean<f32>>(1.0).unsorted().visit(|near| {
                places.push(near.item);
                squares.push(near.distance);
            });
        }
        found += places.len() - 1;
    });
    found
}

fn searches() -> Outcome {
    const COUNT: usize = 50_000;
    let ((mut coherent, side), (mut scattered, _)) =
        (formed(COUNT, "coherent")?, formed(COUNT, "scattered")?);
    let (one, [mut ours, mut loose, mut tree]) = (pool(1)?, [const { Vec::new() }; 3]);
    let mut neighbours = 0.0;
    for _ in 0..ROUNDS {
        // In the grid's order, so that the tree's queries are as kind to the cache as they can be.
        let mut flock = Flock::of(&coherent).ok_or("no boids")?;
        let steps = || (0..WORK / COUNT).map(|_| kiddo_step(&mut flock, side)).sum::<usize>();
        let (seconds, found) = one.install(|| timed(steps));
        tree.push(1e9 * seconds / WORK as f64);
        let nanoseconds;
        (nanoseconds, neighbours) = one.install(|| time(&mut coherent, COUNT))?;
        ours.push(nanoseconds);
        loose.push(one.install(|| time(&mut scattered, COUNT))?.0);
        assert!(
            (found as f64 / WORK as f64 / neighbours - 1.0).abs() < 1e-3,
            "kiddo found other neighbours"
        );
    }
    assert_eq!(coherent.state_hash(), scattered.state_hash());
    println!("50,000, with {neighbours:.1} neighbours each: coherent {:.0} ns", median(&ours));
    println!("  scattered {:.0} ns, {} as long", median(&loose), ratio(&loose, &ours));
    println!("  kiddo {:.0} ns, {} as long", median(&tree), ratio(&tree, &ours));
    Ok(())
}

fn growth() -> Outcome {
    let (one, counts) = (pool(1)?, [100_000, 1_000_000]);
    let mut worlds = [formed(counts[0], "coherent")?.0, formed(counts[1], "coherent")?.0];
    let mut times = [Vec::new(), Vec::new()];
    for k in (0..2 * ROUNDS).map(|turn| turn % 2) {
        times[k].push(one.install(|| time(&mut worlds[k], counts[k]))?.0);
    }
    let [small, large] = &times;
    println!(
        "100,000: {:.0} ns; 1,000,000: {:.0} ns, {} as long",
        median(small),
        median(large),
        ratio(large, small)
    );
    Ok(())
}

fn main() -> Outcome {
    println!("time per boid per step, in ns, on {}, median of {ROUNDS} rounds", simd_level()?);
    if wanted("searches") {
        searches()?;
    }
    if wanted("growth") {
        growth()?;
    }
    Ok(())
}
