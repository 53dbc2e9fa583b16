use super::*;
use crate::scene::Scene;
use crate::sim::world::World;

fn scene(changes: &str) -> Scene {
    let mut scene = Scene::load("flock").unwrap();
    for change in "box=8 boids.count=700".split(' ').chain(changes.split_whitespace()) {
        let (key, value) = change.split_once('=').unwrap();
        scene.set(key, value).unwrap();
    }
    scene
}

fn world(changes: &str) -> World {
    World::new(&scene(changes)).unwrap()
}

fn alignment(world: &World) -> f64 {
    world.solver.boids().unwrap().alignment()
}

/// Arenas of one, a few and many cells per side; rules with different perception radii; and more
/// neighbours than one 32-bit sum may hold.
const CASES: [&str; 6] = [
    "",
    "box=[30,4.5,1.3]",
    "box=[3.2,8.1,2.1] boids.min_speed=0",
    "boids.cohesion_distance=0.4 boids.separation_distance=1.9 boids.alignment_distance=1.1",
    "box=1 boids.count=2300 boids.separation_weight=0.01",
    "box=[9000,2,2]",
];

#[test]
fn a_step_follows_the_three_rules_as_plain_arithmetic_does() {
    for case in CASES {
        let mut world = world(case);
        let (before, spec): (Vec<_>, _) = (world.states().collect(), scene(case).spec);
        let (own, sides, stats) =
            (spec.boids.unwrap(), Vec3::from(spec.sides), world.step().unwrap());
        let wrapped = |offset: Vec3| {
            offset.zip_map(&sides, |along, side| along - side * (along / side).round())
        };
        let (mut pairs, mut checked) = (0, 0);
        for (boid, after) in before.iter().zip(world.states()) {
            let others = before.iter().filter(|other| other.id != boid.id);
            let others: Vec<_> = others
                .map(|other| (wrapped(other.position - boid.position), other.velocity))
                .collect();
            let within =
                |distance: f64| others.iter().filter(move |other| other.0.norm() < distance);
            pairs += within(own.perception_radius()).count() as u64;
            if own
                .distances()
                .iter()
                .any(|&far| within(far * 0.999_999).count() != within(far * 1.000_001).count())
            {
                continue;
            }
            let mean = |sum: Vec3, distance| sum / within(distance).count().max(1) as f64;
            let [near, close, beside] = own.distances();
            let steering = own.cohesion_weight
                * mean(within(near).map(|other| other.0).sum(), near)
                - own.separation_weight * within(close).map(|other| other.0).sum::<Vec3>()
                + own.alignment_weight
                    * mean(within(beside).map(|other| other.1 - boid.velocity).sum(), beside);
            let free = boid.velocity + steering * spec.dt;
            let velocity = free.normalize() * free.norm().clamp(own.min_speed, own.max_speed);
            assert!((after.velocity - velocity).norm() < 1e-4, "{case}: {after:?} {velocity:?}");
            assert!(
                wrapped(after.position - boid.position - velocity * spec.dt).norm() < 1e-5,
                "{case}"
            );
            checked += 1;
        }
        assert!(
            checked > before.len() * 9 / 10
                && stats.contacts.abs_diff(pairs / 2) <= pairs / 100_000,
            "{case}"
        );
    }
}

#[test]
fn every_search_gives_one_motion() {
    let searches = [
        "broad_phase=none",
        "",
        "grid.neighbors=8",
        "grid.layout=scattered",
        "grid.layout=scattered grid.neighbors=8",
    ];
    for case in CASES {
        let ends = searches.map(|search| {
            let mut world = world(&format!("{case} {search}"));
            let contacts: u64 = (0..6).map(|_| world.step().unwrap().contacts).sum();
            (world.state_hash(), contacts)
        });
        assert_eq!(ends, [ends[0]; 5], "{case}");
    }
}

#[test]
fn the_grids_test_the_cells_that_they_are_named_for() {
    for (neighbors, volume) in [(27, 27.0), (8, 64.0)] {
        let stats = world(&format!("box=20.01 boids.count=5000 grid.neighbors={neighbors}"))
            .step()
            .unwrap();
        let fraction = stats.candidate_pairs as f64 / stats.possible_pairs as f64;
        assert!((fraction * 8000.0 / volume - 1.0).abs() < 0.03, "{neighbors}: {fraction}");
    }
}

#[test]
fn a_disordered_flock_aligns_but_not_without_the_rule() {
    for (changes, ending) in [("", 0.8..1.0), ("boids.alignment_weight=0", 0.0..0.4)] {
        let mut world = world(changes);
        assert!(alignment(&world) < 0.1);
        (0..600).for_each(|_| _ = world.step().unwrap());
        assert!(ending.contains(&alignment(&world)), "{changes}: {}", alignment(&world));
        let allowed = |particle: Particle| {
            (0.999..2.001).contains(&particle.velocity.norm()) && particle.position.amax() <= 4.0
        };
        assert!(world.states().all(allowed));
    }
}
