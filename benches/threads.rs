//! Whole steps on two threads against one.

mod common;

use collision_lab::{Scene, World};
use common::{Outcome, median, pool, ratio, timed, wanted};

const ROUNDS: usize = 21;

fn main() -> Outcome {
    println!("whole steps, median of {ROUNDS} rounds");
    let pools = [pool(1)?, pool(2)?];
    for (name, count, steps) in
        [("crowd", 5000, 100), ("dense", 150, 3000), ("demo", 20, 30_000), ("fine", 20, 20_000)]
    {
        if !wanted(name) {
            continue;
        }
        let mut scene = Scene::load(name)?;
        scene.set("bodies.count", count)?;
        let mut worlds = [World::new(&scene)?, World::new(&scene)?];
        let mut times = [Vec::new(), Vec::new()];
        for round in 0..ROUNDS {
            for k in [round % 2, 1 - round % 2] {
                let world = &mut worlds[k];
                let (seconds, done) = pools[k]
                    .install(|| timed(|| (0..steps).try_for_each(|_| world.step().map(drop))));
                done?;
                times[k].push(1e6 * seconds / f64::from(steps));
            }
        }
        assert_eq!(worlds[0].state_hash(), worlds[1].state_hash());
        let [one, two] = &times;
        println!(
            "{name}, {count} bodies: {:.1} µs on one thread, {:.1} on two: {}",
            median(one),
            median(two),
            ratio(one, two)
        );
    }
    Ok(())
}
