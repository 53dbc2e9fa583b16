use geometry::math::Vec3;
use geometry::math::pose::Pose;

use crate::scene::Scene;
use crate::sim::world::World;
use crate::testing::{cuboid, sheet};

/// A scene under `impulse` that can use `brick`, 1 × 2 × 3, and the open `sheet`.
fn world(text: &str) -> World {
    let response = if text.contains("response") { "" } else { "response = 'impulse'" };
    let meshes = [("brick", cuboid([0.5, 1.0, 1.5])), ("sheet", sheet(3))];
    let scene = Scene::parse_with_meshes(&format!("version = 1\n{response}\n{text}"), meshes);
    World::new(&scene.unwrap()).unwrap()
}

fn first_pose(world: &World) -> Pose {
    world.rigid().colliders()[0].pose
}

fn run(world: &mut World, steps: usize) -> u64 {
    (0..steps).map(|_| world.step().unwrap().contacts).sum()
}

const STILL: &str = "orientation = [0, 0, 0, 1]\nangular_velocity = [0, 0, 0]";
const FALL: &str = "gravity = [0, -9.81, 0]\nintegrator = 'midpoint'";

#[test]
fn a_head_on_collision_matches_the_closed_form() {
    for e in [0.0, 0.5, 1.0] {
        let mut world = world(&format!(
            "box = 100\ndt = 0.001\n[[bodies]]\nmesh = 'brick'\nposition = [-1, 0, 0]\nvelocity = [3, 0, 0]\nrestitution = {e}\n{STILL}
             [[bodies]]\nmesh = 'brick'\nscale = 0.5\ndensity = 4\nposition = [1, 0, 0]\nvelocity = [-1, 0, 0]\nrestitution = {e}\n{STILL}"
        ));
        assert!(run(&mut world, 500) > 0);
        // The masses are 6 and 3, and the closing speed 4.
        for (body, expected) in world
            .rigid()
            .bodies
            .iter()
            .zip([3.0 - (1.0 + e) * 4.0 / 3.0, -1.0 + (1.0 + e) * 8.0 / 3.0])
        {
            assert!(
                (body.velocity - Vec3::x() * expected).norm() < 1e-4
                    && body.angular_velocity.norm() < 1e-4,
                "{e}: {body:?}"
            );
        }
    }
}

#[test]
fn an_off_centre_collision_keeps_linear_and_angular_momentum() {
    let mut world = world(
        "box = 100\ndt = 0.001\n[[bodies]]\nmesh = 'brick'\nposition = [-2, 0, 0]\nvelocity = [3, 0, 0]
         [[bodies]]\nshape = 'torus'\nradius = 1\ndensity = 3\nposition = [1.5, 0.7, 0.4]\nvelocity = [-1, 0, 0]",
    );
    let momenta = |world: &World| <(Vec3, Vec3)>::from(world.rigid().momentum());
    let (before, energy, spin) =
        (momenta(&world), world.energy(), world.rigid().bodies[1].angular_velocity);
    assert!(run(&mut world, 1500) > 0);
    let after = momenta(&world);
    assert!(
        (after.0 - before.0).norm() < 1e-9 && (after.1 - before.1).norm() < 1e-9,
        "{before:?} {after:?}"
    );
    assert!(
        world.energy() < 0.95 * energy
            && (world.rigid().bodies[1].angular_velocity - spin).norm() > 0.5
    );
}

#[test]
fn at_restitution_1_a_thousand_bounces_gain_no_energy() {
    for shape in ["radius = 1", "mesh = 'brick'"] {
        let mut world = world(&format!(
            "{FALL}\ndt = 0.002\n[[bodies]]\n{shape}\nposition = [0, 0, 0]\nrestitution = 1\nfriction = 0"
        ));
        let (start, mut bounces, mut touching) = (world.energy(), 0, false);
        let drop = 9.81 * 4.0 * world.rigid().bodies[0].mass;
        while bounces < 1000 {
            let now = world.step().unwrap().wall_contacts > 0;
            (bounces, touching) = (bounces + u32::from(now && !touching), now);
            assert!(world.energy() < start + 1e-6 * drop, "{shape}: bounce {bounces}");
            assert!(world.steps_done < 2_000_000);
        }
        assert!(
            world.energy() > start - 0.5 * drop,
            "{shape}: lost {}",
            (start - world.energy()) / drop
        );
    }
}

#[test]
fn below_restitution_1_a_brick_comes_to_rest_on_the_floor_or_on_a_fixed_mesh() {
    let fixed = |mesh: &str| {
        format!("[[bodies]]\nmesh = '{mesh}'\nfixed = true\nscale = 20\nposition = [0, -2, 0]")
    };
    let slab = fixed("brick").replace("-2", "-22");
    for (ground, height) in [(String::new(), -5.0), (fixed("sheet"), -2.0), (slab, -2.0)] {
        let mut world = world(&format!(
            "{FALL}\nsubsteps = 5\n[[bodies]]\nmesh = 'brick'\nposition = [0, 2, 0]\nspeed = 0\n{ground}"
        ));
        run(&mut world, 1200);
        let body = &world.rigid().bodies[0];
        assert!(
            body.velocity.norm() < 1e-2 && body.angular_velocity.norm() < 1e-2,
            "{ground}: {body:?}"
        );
        assert!(
            [0.5, 1.0, 1.5]
                .iter()
                .any(|half| (first_pose(&world).position.y - height - half).abs() < 0.03),
            "{ground}: {body:?}"
        );
    }
}

#[test]
fn friction_stops_a_sliding_brick_where_the_closed_form_does() {
    let mut world = world(&format!(
        "{FALL}\nsubsteps = 10\n[[bodies]]\nmesh = 'brick'\nposition = [0, -4, -3]\nvelocity = [0, 0, 4]\nfriction = 0.25\n{STILL}"
    ));
    run(&mut world, 250);
    assert!(
        (first_pose(&world).position.z + 3.0 - 16.0 / (2.0 * 0.25 * 9.81)).abs() < 0.02,
        "{:?}",
        world.rigid().bodies[0]
    );
}

#[test]
fn a_free_brick_tumbles_about_its_middle_axis_and_holds_its_energy() {
    let spin = |integrator: &str, axis: usize| {
        let spin = Vec3::repeat(0.01) + Vec3::ith(axis, 4.0);
        let mut world = world(&format!(
            "integrator = '{integrator}'\n[[bodies]]\nmesh = 'brick'\nposition = [0, 0, 0]\nspeed = 0\norientation = [0, 0, 0, 1]\nangular_velocity = {:?}",
            spin.as_slice()
        ));
        let (start, mut lowest) = (world.energy(), 1.0f64);
        for _ in 0..2000 {
            run(&mut world, 1);
            lowest = lowest.min((first_pose(&world).rotation * Vec3::ith(axis, 1.0))[axis]);
        }
        (lowest, (world.energy() / start - 1.0).abs())
    };
    assert!(
        spin("midpoint", 0).0 > 0.99
            && spin("midpoint", 2).0 > 0.99
            && spin("midpoint", 1).0 < -0.99
    );
    assert!(
        spin("midpoint", 1).1 < 1e-9 && spin("euler", 1).1 < 1e-9,
        "{:?} {:?}",
        spin("midpoint", 1),
        spin("euler", 1)
    );
}

#[test]
fn reflect_mirrors_in_a_fixed_meshs_surface_wherever_its_centre_is() {
    for ground in ["mesh = 'sheet'\nposition = [0, 0, 0]", "mesh = 'brick'\nposition = [0, -9, 0]"]
    {
        let mut world = world(&format!(
            "response = 'reflect'\n[[bodies]]\nradius = 0.5\nposition = [2, 1, 1]\nvelocity = [1, -1, 0]\n[[bodies]]\n{ground}\nfixed = true\nscale = 9"
        ));
        assert!(run(&mut world, 100) > 0);
        assert!(
            (world.rigid().bodies[0].velocity - Vec3::new(1.0, 1.0, 0.0)).norm() < 1e-9,
            "{ground}: {:?}",
            world.rigid().bodies[0]
        );
    }
}

#[test]
fn a_meshs_box_is_tight_and_placement_keeps_clear_of_a_fixed_one() {
    let mut world = world(
        "response = 'reflect'\n[[bodies]]\nmesh = 'brick'\ncount = 20\nscale = 0.4\n[[bodies]]\nmesh = 'brick'\nfixed = true\nscale = 3\norientation = [1, 2, 3, 4]",
    );
    world.settings.dt = 1e-9;
    assert_eq!(run(&mut world, 1), 0);
    for (body, aabb) in world.rigid().colliders().iter().zip(world.aabbs()) {
        let placed = body.placed_mesh();
        let exact = geometry::math::aabb::Aabb::around(
            placed
                .mesh
                .vertices
                .iter()
                .map(|v| (placed.position + placed.rotation * v * placed.scale).into()),
        );
        assert!(
            aabb.contains(&exact) && (0..3).all(|k| aabb.sides()[k] < exact.sides()[k] + 1e-3),
            "{aabb:?} {exact:?}"
        );
    }
}

/// The cores of two tubes of radius 0.3 could only pass through each other by first coming close.
#[test]
fn fifty_tori_settle_and_none_passes_through_another_or_a_wall() {
    let mut world = World::new(&Scene::load("tori").unwrap()).unwrap();
    let radius = world.rigid().colliders()[0].scale;
    let ring: Vec<_> = (0..24)
        .map(|i| (f64::from(i) * std::f64::consts::TAU / 24.0).sin_cos())
        .map(|(s, c)| Vec3::new(c, 0.0, s) * 0.7 * radius)
        .collect();
    let half = Vec3::from(world.settings.sides) / 2.0;
    for step in 0..300 {
        run(&mut world, 1);
        let cores: Vec<Vec<Vec3>> = world
            .rigid()
            .colliders()
            .iter()
            .map(|it| ring.iter().map(|p| it.pose.position + it.pose.rotation * p).collect())
            .collect();
        assert!(
            cores.iter().flatten().all(|p| (half - p.abs()).min() > 0.2 * radius),
            "a wall at step {step}"
        );
        for &[a, b] in
            crate::PairFinder::new(crate::BroadPhaseKind::Grid).find(world.aabbs()).unwrap()
        {
            let gaps = cores[a as usize]
                .iter()
                .flat_map(|p| cores[b as usize].iter().map(move |q| (p - q).norm_squared()));
            assert!(
                gaps.fold(f64::MAX, f64::min) > (0.45 * radius).powi(2),
                "{a} and {b} at step {step}"
            );
        }
    }
    let fastest = world.rigid().bodies.iter().map(|body| body.velocity.norm()).fold(0.0, f64::max);
    assert!(fastest < 0.02 && world.bodies().all(|body| body.center_of_mass[1] < 0.0), "{fastest}");
}

#[test]
fn a_snapshot_holds_all_that_decides_the_motion_through_impacts_and_sleep() {
    let mut world = World::new(&Scene::load("dominoes").unwrap()).unwrap();
    let mut stages = Vec::new();
    for _ in 0..12 {
        let then = world.snapshot();
        stages.push((then, run(&mut world, 25), world.state_hash()));
    }
    assert_eq!(world.rigid().dynamics.as_ref().unwrap().sleeping(), 12);
    for (then, contacts, hash) in stages.into_iter().rev() {
        world.restore(&then);
        assert_eq!((run(&mut world, 25), world.state_hash()), (contacts, hash), "{}", then.step);
    }
}

#[test]
fn every_broad_phase_and_thread_count_gives_one_hash_with_regions_and_exact_shapes() {
    let hashes = [("auto", 1), ("bvh", 2), ("sap", 3)].map(|(broad_phase, threads)| {
        let mut world = world(&format!(
            "{FALL}\nbox = [0.6, 0.4, 0.6]\nbroad_phase = '{broad_phase}'\nbodies = [
             {{ shape = 'box', size = 0.04, count = 40 }}, {{ radius = 0.02, jaggedness = 0, count = 40 }},
             {{ shape = 'cylinder', size = 0.04, count = 20 }}, {{ mesh = 'brick', scale = 0.02, count = 10 }},
             {{ shape = 'box', size = [0.4, 0.05, 0.01], fixed = true, position = [0, -0.17, 0], angular_velocity = [0, 4, 0] }}]"
        ));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| run(&mut world, 30));
        let then = world.snapshot();
        let ends = [0, 1].map(|_| {
            world.restore(&then);
            (pool.install(|| run(&mut world, 20)), world.state_hash())
        });
        assert!(ends[0].0 > 100 && ends[0] == ends[1]);
        ends[0]
    });
    assert_eq!(hashes, [hashes[0]; 3]);
}
