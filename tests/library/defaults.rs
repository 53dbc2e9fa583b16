//! Things of everyday size under the default settings, against closed forms.

use collision_lab::{BodyState, NewBody, Pose, Scene, Shape, World, WorldOptions};
use geometry::shape::mesh::primitives;
use nalgebra::Vector3;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::dynamics::{G, after, assert_near, length};

pub fn at(position: [f64; 3]) -> Pose {
    Pose::from_position(position).unwrap()
}

pub fn ball(radius: f64) -> NewBody {
    NewBody::new(Shape::sphere(radius).unwrap())
}

pub fn block(size: [f64; 3]) -> NewBody {
    NewBody::new(Shape::cuboid(size).unwrap())
}

/// Body 0 is a floor whose top is at y = 0.
pub fn on_a_floor(gravity: [f64; 3], friction: f64) -> World {
    let mut world = World::empty(WorldOptions::default().with_gravity(gravity)).unwrap();
    let floor = block([40.0, 1.0, 40.0]).with_pose(at([0.0, -0.5, 0.0]));
    world.add_body(floor.with_fixed(true).with_friction(friction)).unwrap();
    world
}

/// One of each kind in turn, about `size` across, at a random attitude.
fn assorted(kind: usize, size: f64, position: [f64; 3], rng: &mut ChaCha8Rng) -> NewBody {
    let sides = Vector3::new(1.0, 0.3, 0.7) * size;
    let shape = match kind % 6 {
        0 => Shape::sphere(size / 2.0).unwrap(),
        1 => Shape::cuboid(sides.into()).unwrap(),
        2 => Shape::cylinder(size / 2.0, size / 4.0).unwrap(),
        3 => Shape::capsule(size / 6.0, size / 2.0).unwrap(),
        4 => primitives::cuboid(sides).into(),
        _ => primitives::ring(Vector3::new(1.0, 0.3, 1.0) * size, 12, 6).into(),
    };
    NewBody::new(shape).with_pose(Pose::new(position, random(rng, 1.0)).unwrap())
}

fn random<const N: usize>(rng: &mut ChaCha8Rng, most: f64) -> [f64; N] {
    [(); N].map(|()| most * rng.random_range(-1.0..1.0))
}

#[test]
fn a_ball_and_a_wheel_roll_downhill_at_their_closed_forms_at_any_size() {
    let (along, down) = f64::to_radians(10.0).sin_cos();
    for radius in [0.002, 0.03, 0.5] {
        let mut world = on_a_floor([G * along, -G * down, 0.0], 0.5);
        let wheel = NewBody::new(Shape::cylinder(radius, radius).unwrap());
        for (body, z) in [(ball(radius), -2.0), (wheel, 2.0)] {
            world.add_body(body.with_pose(at([0.0, radius, z]))).unwrap();
        }
        for (end, share) in after(&mut world, 1.0)[1..].iter().zip([5.0 / 7.0, 2.0 / 3.0]) {
            assert_near(end.velocity[0] / (G * along), share, 1e-4);
            assert_near(end.center_of_mass[1] / radius, 1.0, 3e-3);
        }
    }
}

#[test]
fn a_cut_ball_leaves_along_the_line_of_centres_at_any_speed() {
    for (degrees, speed) in [(30.0, 0.3), (30.0, 300.0), (5.0, 4.0), (70.0, 9.0)] {
        let (sine, cosine) = f64::to_radians(degrees).sin_cos();
        let mut world = World::empty(WorldOptions::default()).unwrap();
        let smooth = ball(0.03).with_restitution(1.0).with_friction(0.0);
        world.add_body(smooth.clone().with_velocity([speed, 0.0, 0.0])).unwrap();
        world.add_body(smooth.with_pose(at([0.137, 0.06 * sine, 0.0]))).unwrap();
        let end = &after(&mut world, 1.0)[1];
        assert_near(end.velocity[1].atan2(end.velocity[0]).to_degrees(), degrees, 0.3);
        assert_near(length(end.velocity) / speed, cosine, 0.005);
        assert_near(length(end.angular_velocity) * 0.03 / speed, 0.0, 0.005);
    }
}

#[test]
fn every_shape_slides_over_the_seams_of_exact_tiles_and_of_meshes() {
    let cubes = |side: f64| {
        [Shape::cuboid([side; 3]).unwrap(), primitives::cuboid(Vector3::repeat(side)).into()]
    };
    let sliders = [Shape::sphere(0.05), Shape::cylinder(0.05, 0.1)].map(Result::unwrap);
    for (slider, tile) in sliders
        .into_iter()
        .chain(cubes(0.1))
        .flat_map(|it| cubes(0.2).map(|tile| (it.clone(), tile)))
    {
        // One that starts as deep as the slop overlaps the side of the next tile, and may feel it.
        let starts = [(0.0, 2e-3), (1e-4, 3e-2)];
        for (speed, (depth, loss)) in [0.3, 3.0].into_iter().flat_map(|v| starts.map(|it| (v, it)))
        {
            let mut world =
                World::empty(WorldOptions::default().with_gravity([0.0, -G, 0.0])).unwrap();
            let body =
                NewBody::new(slider.clone()).with_friction(0.0).with_velocity([speed, 0.0, 0.0]);
            world.add_body(body.with_pose(at([0.0, 0.05 - depth, 0.0]))).unwrap();
            for x in 0..8 {
                let pose = at([0.2 * f64::from(x), -0.1, 0.0]);
                world
                    .add_body(NewBody::new(tile.clone()).with_fixed(true).with_pose(pose))
                    .unwrap();
            }
            let kept = after(&mut world, 1.2 / speed)[0].velocity[0] / speed;
            assert!((kept - 1.0).abs() < loss, "{kept}: {slider:?} {tile:?} {speed} {depth}");
        }
    }
}

#[test]
fn rolling_resistance_stops_a_ball_where_the_closed_form_does() {
    let mut world = on_a_floor([0.0, -G, 0.0], 0.5);
    let rolling =
        ball(0.02).with_velocity([1.0, 0.0, 0.0]).with_angular_velocity([0.0, 0.0, -50.0]);
    world.add_body(rolling.with_rolling_resistance(0.05).with_pose(at([0.0, 0.02, 0.0]))).unwrap();
    let end = &after(&mut world, 4.0)[1];
    assert_near(end.center_of_mass[0], 1.0 / (2.0 * 5.0 / 7.0 * 0.05 * G), 0.01);
    assert_eq!(end.velocity, [0.0; 3]);
}

#[test]
fn elastic_frictionless_bodies_keep_their_energy_at_any_speed() {
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    for speed in [0.1, 3.0, 300.0] {
        let mut world = World::empty(WorldOptions::default().with_arena([0.5; 3])).unwrap();
        for kind in 0..8 {
            let position = [1, 2, 4].map(|bit| if kind & bit == 0 { -0.12 } else { 0.12 });
            let body = assorted(kind, 0.1, position, rng).with_velocity(random(rng, speed));
            world.add_body(body.with_restitution(1.0).with_friction(0.0)).unwrap();
        }
        let (start, mut contacts) = (world.energy(), 0);
        while world.time() < 6.0 / speed {
            contacts += world.step().unwrap().contacts;
        }
        assert!(contacts > 10, "{speed}");
        assert_near(world.energy() / start, 1.0, 5e-3);
    }
}

#[test]
fn nothing_passes_a_thin_wall_or_a_sheet_at_any_speed_even_with_one_substep() {
    let rng = &mut ChaCha8Rng::seed_from_u64(2);
    let corners = [[0.0, -99.0, -99.0], [0.0, 99.0, -99.0], [0.0, 0.0, 99.0]];
    let sheet = NewBody::new(collision_lab::Mesh::new(&corners, &[[0, 1, 2]]).unwrap());
    for trial in 0..72 {
        let mut options = WorldOptions::default();
        options.substeps = [None, Some(1)][trial / 6 % 2];
        let mut world = World::empty(options).unwrap();
        let wall = [sheet.clone(), block([1e-3, 99.0, 99.0])][trial / 12 % 2].clone();
        world.add_body(wall.with_fixed(true)).unwrap();
        // The first is knocked at the wall within a step, so no prediction saw its motion.
        let speed = [3.0, 100.0, 3000.0][trial / 24];
        world.add_body(assorted(trial, 0.02, [-0.04, 0.0, 0.0], rng)).unwrap();
        let hammer = assorted(trial + 1, 0.02, [-0.1, 0.0, 0.0], rng).with_density(3.0);
        let hammer = hammer.with_velocity([speed, 0.0, 0.0]);
        world.add_body(hammer.with_angular_velocity(random(rng, 5.0 * speed))).unwrap();
        for _ in 0..8 {
            world.step().unwrap();
            let has_passed =
                |it: BodyState| it.center_of_mass[0] > 0.0 && length(it.center_of_mass) < 9.0;
            assert!(!world.bodies().any(has_passed), "{trial}");
        }
    }
}

#[test]
fn a_deck_of_cards_that_is_dropped_keeps_its_order_and_sleeps() {
    let mut world = on_a_floor([0.0, -G, 0.0], 0.5);
    for card in 0..8 {
        let pose = at([0.0, 0.5 + 0.001 * f64::from(card), 0.0]);
        world
            .add_body(block([0.063, 0.0003, 0.088]).with_restitution(0.1).with_pose(pose))
            .unwrap();
    }
    for (end, card) in after(&mut world, 2.0)[1..].iter().zip(0..) {
        assert_near(end.center_of_mass[1] / 0.0003, f64::from(card) + 0.5, 0.05);
        assert_eq!(end.velocity, [0.0; 3]);
    }
}

#[test]
fn a_body_that_is_not_in_equilibrium_never_sleeps() {
    for (side, slope, speed) in
        [(1.0, 2e-3, 0.01), (1.0, 1e-4, 0.0), (0.01, 1e-4, 1e-3), (0.1, 0.0, 1e-3)]
    {
        let mut world = on_a_floor([-G * slope, -G, 0.0], 0.0);
        let slider = block([side; 3]).with_velocity([speed, 0.0, 0.0]);
        world.add_body(slider.with_pose(at([0.0, side / 2.0, 0.0]))).unwrap();
        assert_near(after(&mut world, 4.0)[1].velocity[0], speed - 4.0 * G * slope, 1e-6);
    }
}

/// Lengths grow by `scale`, and times by its root. A power of 4 changes no rounding at all.
#[test]
fn a_scene_at_another_scale_moves_alike() {
    let run = |seed: u64, scale: f64, steps: usize| {
        let (rng, root) = (&mut ChaCha8Rng::seed_from_u64(seed), scale.sqrt());
        let options = WorldOptions::default().with_gravity([0.0, -G, 0.0]).with_dt(0.01 * root);
        let mut world = World::empty(options.with_arena([0.4 * scale; 3])).unwrap();
        for kind in 0..6 {
            let position = [0.13 * (kind % 3) as f64 - 0.13, 0.15 * (kind / 3) as f64 - 0.12, 0.0];
            let body =
                assorted(kind + seed as usize, 0.09 * scale, position.map(|it| it * scale), rng);
            let body = body.with_velocity(random(rng, 0.5).map(|it| it * root));
            world
                .add_body(body.with_angular_velocity(random(rng, 9.0).map(|it| it / root)))
                .unwrap();
        }
        let substeps: u64 = (0..steps).map(|_| world.step().unwrap().substeps).sum();
        let ends = world.bodies().flat_map(|it| it.center_of_mass.map(|part| part / scale));
        (substeps, Vec::from_iter(ends))
    };
    for seed in 0..4 {
        for (scale, steps, tolerance) in
            [(256.0, 200, 0.0), (1.0 / 256.0, 200, 0.0), (100.0, 25, 1e-4), (0.01, 25, 1e-4)]
        {
            let ((substeps, expected), (scaled_substeps, found)) =
                (run(seed, 1.0, steps), run(seed, scale, steps));
            assert!(substeps > steps as u64 && substeps == scaled_substeps, "{seed} {scale}");
            expected
                .iter()
                .zip(found)
                .for_each(|(&expected, found)| assert_near(found, expected, tolerance));
        }
    }
}

#[test]
fn a_fast_bead_leaves_a_distant_stack_as_it_would_have_been() {
    let run = |has_bead: bool| {
        let mut world = on_a_floor([0.0, -G, 0.0], 0.5);
        for level in 0..3 {
            world
                .add_body(block([1.0; 3]).with_pose(at([
                    0.1 * f64::from(level),
                    1.0 + 1.2 * f64::from(level),
                    0.0,
                ])))
                .unwrap();
        }
        let bead = ball(5e-4).with_velocity([0.0, 0.0, 20.0]).with_pose(at([9.0, 5e-4, -15.0]));
        has_bead.then(|| world.add_body(bead).unwrap());
        let substeps: u64 = (0..100).map(|_| world.step().unwrap().substeps).sum();
        (substeps, Vec::from_iter(world.bodies().take(4).map(|it| it.pose)))
    };
    let (alone, beside) = (run(false), run(true));
    assert!(beside.0 > 10 * alone.0 && alone.1 == beside.1);
}

#[test]
fn a_heap_that_starts_deep_in_itself_comes_apart_in_few_substeps_and_gains_no_speed() {
    let rng = &mut ChaCha8Rng::seed_from_u64(3);
    let mut world = World::empty(WorldOptions::default()).unwrap();
    for kind in 0..30 {
        let position = random(rng, 0.05);
        world.add_body(assorted(kind, 0.05, position, rng)).unwrap();
    }
    let substeps: u64 = (0..30).map(|_| world.step().unwrap().substeps).sum();
    assert!(substeps < 600 && world.energy() == 0.0, "{substeps}");
}

#[test]
fn the_audit_follows_a_body_through_its_own_substeps() {
    // The ball bounces round the post within one step, so a straight line would cross it.
    let text = "version = 1\nresponse = 'impulse'\naudit_tunnelling = true\nbodies = [
        { radius = 0.01, jaggedness = 0, restitution = 1, friction = 0, at_rest = true, position = [-0.5, -4.49, 0], velocity = [100, -100, 0] },
        { shape = 'box', size = 0.1, fixed = true, position = [0, -4.49, 0] }]";
    let stats = World::new(&Scene::parse(text).unwrap()).unwrap().step().unwrap();
    assert_eq!((stats.wall_contacts, stats.missed_contacts), (1, 0));
}

#[test]
fn only_a_value_that_was_given_and_is_wrong_draws_a_warning() {
    let cubes = "response = 'impulse'\n[[bodies]]\nshape = 'box'\nsize = 0.01";
    let pile = "[particles]\ncount = 20000\ndimensions = 2";
    for (keys, bodies, expected) in [
        ("", cubes, None),
        ("", pile, None),
        ("substeps = 100\ncontinuous = true\nintegrator = 'rk4'", cubes, None),
        ("substeps = 1", cubes, Some("sink or jitter")),
        ("substeps = 1", pile, Some("penetrate deeply")),
        ("integrator = 'euler'", cubes, Some("gain energy")),
        ("continuous = false", "[[bodies]]\nradius = 0.01", Some("may tunnel")),
    ] {
        let scene =
            Scene::parse(&format!("version = 1\ngravity = [0, -9.81, 0]\n{keys}\n{bodies}"))
                .unwrap();
        let warnings = scene.warnings(&World::new(&scene).unwrap());
        assert_eq!(warnings.len(), usize::from(expected.is_some()), "{keys}: {warnings:?}");
        assert!(expected.is_none_or(|words| warnings[0].contains(words)), "{warnings:?}");
    }
}

#[test]
fn under_reflect_a_plate_never_passes_a_wall_and_a_kinematic_wall_throws_it_back() {
    for (speed, wall_speed) in
        [(0.5, 0.0), (1.5, 0.0), (10.0, 0.0), (300.0, 0.0), (0.3, -0.2), (10.0, -2.0)]
    {
        let text = format!(
            "version = 1\nbox = 2000\nbodies = [
             {{ shape = 'box', size = [0.02, 9, 9], fixed = true, velocity = [{wall_speed}, 0, 0] }},
             {{ shape = 'box', size = [0.02, 1, 1], at_rest = true, position = [-0.317, 0, 0], velocity = [{speed}, 0, 0] }}]"
        );
        let ends = after(&mut World::new(&Scene::parse(&text).unwrap()).unwrap(), 1.0);
        assert_near(ends[0].center_of_mass[0], wall_speed, 1e-9);
        assert_near(ends[1].velocity[0], 2.0 * wall_speed - speed, 1e-6);
    }
}
