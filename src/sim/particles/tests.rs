use std::collections::BTreeSet;

use super::cells::SEARCH_RADIUS;
use super::push::{push_all, push_one};
use super::tasks::MIN_PARALLEL_PARTICLES;
use super::*;
use crate::scene::Scene;
use crate::sim::world::{Solver, World};

fn scene(top: &str, own: &str) -> Scene {
    let substeps = if top.contains("substeps") { "" } else { "substeps = 8" };
    let text =
        format!("version = 1\ndt = 0.016\n{substeps}\n{top}\n[particles]\nradius = 0.5\n{own}");
    Scene::parse(&text).unwrap()
}

fn world(top: &str, own: &str) -> World {
    World::new(&scene(top, own)).unwrap()
}

fn run(mut world: World, steps: u32) -> World {
    (0..steps).for_each(|_| _ = world.step().unwrap());
    world
}

fn particles(world: &World) -> &Particles {
    let Solver::Particles(particles) = &world.solver else { panic!() };
    particles
}

fn found_pairs<const D: usize>(pile: &Pile<D>) -> Vec<[usize; 2]> {
    let mut pairs = Vec::new();
    for slab in &pile.slabs {
        pile.pairs(slab.range.clone(), false, &mut |[firsts, seconds]| {
            let both = firsts.iter().zip(seconds);
            pairs
                .extend(both.map(|(&a, &b)| [a, b].map(|index| slab.range.start + index as usize)));
        });
    }
    pairs.sort_unstable();
    pairs
}

fn all_pairs<const D: usize>(pile: &Pile<D>) -> Vec<[usize; 2]> {
    let squared = |a: usize, b: usize| {
        pile.sorted.iter().map(|axis| (axis[b] - axis[a]).powi(2)).sum::<f32>()
    };
    let pairs = (0..pile.len()).flat_map(|a| (a + 1..pile.len()).map(move |b| [a, b]));
    pairs.filter(|&[a, b]| squared(a, b) < SEARCH_RADIUS * SEARCH_RADIUS).collect()
}

#[test]
fn the_grid_finds_the_pairs_of_brute_force_against_any_wall_and_in_a_crushed_pile() {
    let mut max = 0;
    for dimensions in [2, 3] {
        for (sides, gravity, count) in [
            ("[30, 30, 5]", "[0, -20, 0]", 700),
            ("[31.3, 22.2, 7.7]", "[30, 30, 30]", 500),
            ("[400, 3, 1]", "[-9, 0, 0]", 900),
            ("[1, 300, 1]", "[0, -9, 0]", 200),
            ("[25, 25, 25]", "[-1e6, -1e6, -1e6]", 600),
            ("[16000, 16000, 16000]", "[9e4, -9e4, 9e4]", 400),
        ] {
            let mut world = world(
                &format!("box = {sides}\ngravity = {gravity}"),
                &format!("count = {count}\ndimensions = {dimensions}"),
            );
            for _ in 0..4 {
                world = run(world, 20);
                let (found, truth) =
                    either!(&particles(&world).pile, pile => (found_pairs(pile), all_pairs(pile)));
                assert!(
                    found == truth,
                    "{sides} {gravity}: {} pairs of {}",
                    found.len(),
                    truth.len()
                );
                max = max.max(truth.len() / count);
                assert_eq!(
                    world.states().map(|particle| particle.id).collect::<BTreeSet<_>>().len(),
                    count
                );
                let inside = |particle: Particle| {
                    (0..3).all(|k| {
                        particle.position[k].abs() <= world.settings.sides[k] / 2.0 - 0.499
                    })
                };
                assert!(world.states().all(inside) && world.energy().is_finite());
            }
        }
    }
    assert!(max > 100, "no pile was crushed: {max}");
}

#[test]
fn an_overlap_is_split_in_half_and_strands_give_what_one_pair_at_a_time_does() {
    let one = |all: &mut [[f32; 4]], pair: [u32; 2], axis| {
        let all = std::cell::Cell::from_mut(all).as_slice_of_cells();
        push_one(pair.map(|index| &all[index as usize]), axis)
    };
    let mut two = [[0.0, 0.0, 0.0, 0.0], [0.3, 0.4, 0.0, 0.0]];
    assert!(one(&mut two, [0, 1], 0));
    assert_eq!(two, [[-0.15, -0.2, 0.0, 0.0], [0.45000002, 0.6, 0.0, 0.0]]);
    let mut same = [[0.0; 4]; 2];
    one(&mut same, [0, 1], 1);
    assert!((same[1][1] - same[0][1] - 1.0).abs() < 1e-5);

    // So few particles that the pairs of one turn share them.
    let mut fast: Vec<_> = (0..40)
        .map(|i| [(i % 5) as f32 * 0.7, (i % 7) as f32 * 0.3, (i % 2) as f32 * 0.2, 0.0])
        .collect();
    fast[1] = fast[0];
    let (mut slow, firsts): (_, Vec<u32>) = (fast.clone(), (0..165).map(|i| i / 5).collect());
    let seconds: Vec<u32> = (0..165).map(|i| i / 5 + 1 + i % 5).collect();
    let order =
        (0..10).flat_map(|turn| (0..16).map(move |strand| 10 * strand + turn)).chain(160..165);
    let contacts = order
        .filter(|&i| one(&mut slow, [firsts[i], seconds[i]], (firsts[i] + seconds[i]) as usize % 3))
        .count();
    assert_eq!((push_all::<3>(&mut fast, [&firsts, &seconds]), fast), (contacts as u64, slow));
}

#[test]
fn a_lone_particle_falls_as_the_closed_form_says() {
    let start =
        world("box = 400\ngravity = [3, -10, 0]", "count = 1\nemit_rate = 1000\ndamping = 0");
    let start = run(start, 1);
    let from = start.states().next().unwrap();
    let (to, time) = (run(start, 100).states().next().unwrap(), 1.6);
    let gravity = Vec3::new(3.0, -10.0, 0.0);
    // Verlet's velocity is that of half a sub-step ago.
    let expected = from.position + (from.velocity + gravity * (0.001 + time / 2.0)) * time;
    assert!((to.position - expected).norm() < 5e-3, "{to:?} {expected:?}");
}

#[test]
fn threads_and_the_broad_phase_do_not_change_the_motion() {
    for own in ["dimensions = 2", "dimensions = 2\nemit_rate = 30000", "dimensions = 3"] {
        let sides = if own.ends_with('3') { "[40, 12, 9]" } else { "[160, 28, 1]" };
        let hashes =
            [(1, "grid"), (2, "grid"), (5, "auto"), (2, "none")].map(|(threads, phase)| {
                let top = format!("box = {sides}\ngravity = [4, -60, 0]\nbroad_phase = '{phase}'");
                let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
                pool.install(|| {
                    run(
                        world(&top, &format!("count = {}\n{own}", MIN_PARALLEL_PARTICLES + 500)),
                        20,
                    )
                    .state_hash()
                })
            });
        assert_eq!(hashes, [hashes[0]; 4], "{own}");
    }
}

#[test]
fn a_deep_pile_settles_to_the_height_of_a_packing_and_sub_steps_reduce_its_overlap() {
    for (sides, dimensions, packing) in
        [([14.0, 150.0, 1.0], 2, 0.78..0.92), ([6.0, 70.0, 6.0], 3, 0.5..0.75)]
    {
        let settled = |substeps: u32| {
            let own = format!("count = 1800\ndimensions = {dimensions}");
            run(
                world(
                    &format!("box = {sides:?}\ngravity = [0, -20, 0]\nsubsteps = {substeps}"),
                    &own,
                ),
                500,
            )
        };
        let (coarse, fine) = (settled(8), settled(16));
        let speed = (coarse.states().map(|particle| particle.velocity.norm_squared()).sum::<f64>()
            / 1800.0)
            .sqrt();
        assert!(speed * 0.016 < 0.05, "a particle still moves {speed} diameters per second");
        let depth = 2.0
            * fine.states().map(|particle| particle.position.y + sides[1] / 2.0).sum::<f64>()
            / 1800.0;
        let filled = scene("box = 99", &format!("count = 1800\ndimensions = {dimensions}"))
            .spec
            .particles
            .unwrap()
            .fill(&[sides[0], depth, sides[2]]);
        assert!(packing.contains(&filled), "{filled}");
        let [coarse, fine] = [&coarse, &fine].map(|world| particles(world).overlap());
        assert!(coarse.worst < 0.15 && fine.mean < coarse.mean / 2.0, "{coarse:?} {fine:?}");
    }
}

#[test]
fn a_pile_too_deep_for_its_sub_steps_does_not_boil_even_undamped() {
    let scene = scene(
        "box = [5, 700, 1]\ngravity = [0, -60, 0]",
        "count = 2500\ndimensions = 2\ndamping = 0",
    );
    let world = run(World::new(&scene).unwrap(), 600);
    let speed = world.states().map(|particle| particle.velocity.norm()).sum::<f64>() / 2500.0;
    // Those at the top landed at about 150.
    assert!(speed < 10.0 && !scene.spec.physics_warnings(&world).is_empty(), "{speed}");
}

#[test]
fn overlap_is_what_brute_force_measures() {
    let world = run(world("box = 9\ngravity = [0, -300, 0]", "count = 500"), 40);
    let all: Vec<_> = world.states().collect();
    let depths = all
        .iter()
        .enumerate()
        .flat_map(|(i, a)| all[..i].iter().map(|b| 1.0 - (a.position - b.position).norm()));
    let depths: Vec<_> = depths.filter(|&depth| depth > 0.0).collect();
    let PenetrationDepths { mean, worst } = particles(&world).overlap();
    assert!(
        depths.len() > 500
            && (mean - depths.iter().sum::<f64>() / depths.len() as f64).abs() < 1e-12
    );
    assert_eq!(worst, depths.into_iter().fold(0.0, f64::max));
}

#[test]
fn particles_start_apart_and_are_emitted_apart_at_their_rate() {
    for dimensions in [2, 3] {
        let full = world(
            "box = [12.5, 9, 4]",
            &format!("count = {}\ndimensions = {dimensions}", [108, 432][dimensions - 2]),
        );
        assert!(particles(&full).overlap().worst < 1e-5);
        let mut poured = world(
            "box = 60",
            &format!("count = 150\nemit_rate = 250\ndamping = 0\ndimensions = {dimensions}"),
        );
        for step in 0..50 {
            assert_eq!(poured.count(), (4 * step).min(150));
            assert!(particles(&poured).overlap().worst < 0.05);
            poured = run(poured, 1);
        }
    }
}

#[test]
fn a_rate_that_the_ceiling_cannot_pass_is_slowed_and_warned_of() {
    let scene = scene("box = 60", "count = 3000\nemit_rate = 1e9\ndimensions = 2");
    let flood = run(World::new(&scene).unwrap(), 2);
    assert!((600..700).contains(&flood.count()) && particles(&flood).overlap().worst < 0.5);
    let narrow = run(world("box = [3, 50, 200]", "count = 5000\nemit_rate = 1e5"), 1);
    assert!(narrow.count() == 1600 && narrow.states().all(|particle| particle.velocity.y > -500.0));
    assert!(scene.spec.warnings(&flood)[0].contains("only 20833 particles per second"));
}
