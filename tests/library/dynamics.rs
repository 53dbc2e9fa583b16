//! `response = "impulse"` against textbook answers. The floor of every arena is at y = -15.

use collision_lab::{BodyState, Scene, World};

pub const G: f64 = 9.81;
const INTEGRATORS: [&str; 4] = ["euler", "semi-implicit", "midpoint", "rk4"];

/// Each body is the keys of an inline table. It starts at rest unless they say otherwise.
fn world(top: &str, bodies: &[String]) -> World {
    let gravity = if top.contains("gravity") { "" } else { "gravity = [0, -9.81, 0]" };
    let bodies: String = bodies.iter().map(|it| format!("{{ at_rest = true, {it} }},")).collect();
    let text = format!("version = 1\nresponse = 'impulse'\nbox = 30\n{gravity}\n{top}");
    World::new(&Scene::parse(&format!("{text}\nbodies = [{bodies}]")).unwrap()).unwrap()
}

fn cube(position: [f64; 3], keys: &str) -> String {
    let bounce = if keys.contains("restitution") { "" } else { "restitution = 0," };
    format!("shape = 'box', {bounce} position = {position:?}, {keys}")
        .trim_end_matches([',', ' '])
        .into()
}

pub fn after(world: &mut World, seconds: f64) -> Vec<BodyState> {
    while world.time() < seconds - 1e-9 {
        world.step().unwrap();
    }
    world.bodies().collect()
}

pub fn length(vector: [f64; 3]) -> f64 {
    vector.iter().map(|it| it * it).sum::<f64>().sqrt()
}

#[track_caller]
pub fn assert_near(got: f64, expected: f64, tolerance: f64) {
    assert!((got - expected).abs() <= tolerance, "{got}, expected {expected} ± {tolerance}");
}

#[test]
fn a_box_on_a_slope_holds_or_slides_as_coulomb_says_under_every_integrator() {
    for integrator in INTEGRATORS {
        for (degrees, friction) in [(25.0, 0.5), (28.0, 0.5), (5.0, 0.1), (7.0, 0.1), (3.0, 0.0)] {
            let (along, down) = f64::to_radians(degrees).sin_cos();
            let top =
                format!("integrator = '{integrator}'\ngravity = {:?}", [G * along, -G * down, 0.0]);
            let bodies = [
                cube([-8.0, 0.5, 0.0], &format!("friction = {friction}")),
                cube(
                    [0.0, -1.0, 0.0],
                    &format!("size = [24, 2, 9], fixed = true, friction = {friction}"),
                ),
            ];
            let speed = 2.0 * G * (along - friction * down).max(0.0);
            let end = &after(&mut world(&top, &bodies), 2.0)[0];
            assert_near(end.velocity[0], speed, 0.01 * speed + 1e-6);
            assert_near(end.center_of_mass[0], speed - 8.0, 0.01 * speed + 1e-3);
        }
    }
}

#[test]
fn a_stack_stands_at_any_size_and_under_a_heavy_top_without_sleep() {
    for (count, side, density, substeps) in [(20, 1.0, 1, 1), (8, 0.03, 1, 4), (2, 2.0, 1000, 1)] {
        let body = |at: u32| {
            let keys =
                format!("size = {side}, density = {}", if at == count - 1 { density } else { 1 });
            cube([0.0, side * (f64::from(at) + 0.5) - 15.0, 0.0], &keys)
        };
        let bodies: Vec<_> = (0..count).map(body).collect();
        let mut world = world(&format!("sleep = false\nsubsteps = {substeps}"), &bodies);
        let [x, y, z] = after(&mut world, 10.0).pop().unwrap().center_of_mass;
        assert_near(x.hypot(z) / side, 0.0, 0.01);
        assert_near((y + 15.0) / side, f64::from(count) - 0.5, 0.005 * f64::from(count));
    }
}

#[test]
fn tall_stacks_and_a_great_weight_stand_with_the_default_substeps() {
    for (count, side, density) in [(30, 0.02, 1), (40, 0.5, 1), (3, 0.1, 10_000)] {
        let body = |at: u32| {
            let keys =
                format!("size = {side}, density = {}", if at == count - 1 { density } else { 1 });
            cube([0.0, side * (f64::from(at) + 0.5) - 15.0, 0.0], &keys)
        };
        let bodies: Vec<_> = (0..count).map(body).collect();
        let [x, y, z] = after(&mut world("", &bodies), 3.0).pop().unwrap().center_of_mass;
        assert_near(x.hypot(z) / side, 0.0, 0.02);
        assert_near((y + 15.0) / side, f64::from(count) - 0.5, 0.005 * f64::from(count));
    }
}

#[test]
fn only_the_last_of_a_cradle_leaves_in_whatever_order_they_are_listed() {
    for order in [[0, 1, 2, 3, 4, 5], [5, 4, 3, 2, 1, 0], [3, 0, 5, 1, 4, 2]] {
        let bodies = order.map(|at| match at {
            0 => cube([-0.3, 0.0, 0.0], "restitution = 1, velocity = [2, 0, 0]"),
            _ => cube([at.into(), 0.0, 0.0], "restitution = 1"),
        });
        let ends = after(&mut world("gravity = [0, 0, 0]", &bodies), 1.0);
        for (at, end) in order.into_iter().zip(ends) {
            assert_near(end.velocity[0], if at == 5 { 2.0 } else { 0.0 }, 1e-3);
        }
    }
}

#[test]
fn a_sliding_ball_comes_to_roll_at_five_sevenths_of_its_speed() {
    let ball =
        "radius = 1, jaggedness = 0, degree = 120, position = [-12, -14, 0], velocity = [3, 0, 0]";
    let end = &after(&mut world("", &[ball.into()]), 0.5)[0];
    assert_near(end.velocity[0] / (15.0 / 7.0), 0.99, 0.02);
    assert_near(-end.angular_velocity[2] / end.velocity[0], 1.0, 0.02);
}

#[test]
fn a_smooth_box_slides_over_the_seams_of_a_tiled_floor() {
    let tile = |at: i32| [at / 7 - 3, 0, at % 7 - 3].map(f64::from);
    let mut bodies = vec![cube([-2.5, 1.0, -2.5], "friction = 0, velocity = [2.5, 0, 2]")];
    bodies.extend((0..49).map(|at| cube(tile(at), "fixed = true")));
    let end = &after(&mut world("", &bodies), 2.0)[0];
    assert_near(length(end.velocity), 2.5f64.hypot(2.0), 1e-3);
    assert_near(length(end.angular_velocity), 0.0, 1e-3);
}

#[test]
fn a_bounce_reaches_the_square_of_the_restitution_times_the_height() {
    for (restitution, bounces) in [(0.6, 1), (1.0, 8)] {
        let bodies = [
            cube([0.0, 3.5, 0.0], &format!("restitution = {restitution}")),
            cube(
                [0.0, -1.0, 0.0],
                &format!("restitution = {restitution}, size = [9, 2, 9], fixed = true"),
            ),
        ];
        let (mut world, mut heights) = (world("integrator = 'midpoint'", &bodies), Vec::new());
        for _ in 0..1500 {
            world.step().unwrap();
            heights.push(world.bodies().next().unwrap().center_of_mass[1] - 0.5);
        }
        let peak = heights.windows(3).filter(|it| it[0] < it[1] && it[1] >= it[2]).nth(bounces - 1);
        assert_near(peak.unwrap()[1], 3.0 * restitution * restitution, 0.03);
    }
}

#[test]
fn spinning_wires_gain_no_energy_under_any_integrator() {
    for integrator in INTEGRATORS {
        let wires = "shape = 'cylinder', size = [0.002, 2, 0.002], degree = 4, count = 20, \
                     spin = 300, speed = 20, restitution = 1";
        let top = format!("integrator = '{integrator}'\ngravity = [0, 0, 0]");
        let mut world = world(&top, &[wires.into()]);
        let (start, mut wall_contacts) = (world.energy(), 0);
        for _ in 0..300 {
            wall_contacts += world.step().unwrap().wall_contacts;
            assert!(world.energy() <= start * (1.0 + 1e-9), "{integrator}");
        }
        assert!(wall_contacts > 20);
    }
}

#[test]
fn a_buried_ball_comes_out_by_the_shortest_way_and_is_given_no_speed() {
    let bodies = [
        "radius = 1, jaggedness = 0, degree = 20, position = [1, 0, 2.5]".into(),
        cube([0.0; 3], "size = 8, fixed = true"),
    ];
    let end = &after(&mut world("gravity = [0, 0, 0]", &bodies), 3.0)[0];
    let [x, y, z] = end.center_of_mass;
    assert_near(length([x - 1.0, y, z - 5.0]), 0.0, 0.05);
    assert_near(length(end.velocity), 0.0, 1e-9);
}

#[test]
fn a_chain_of_tori_carries_its_heavy_last_link() {
    let mut world = World::new(&Scene::load("chain").unwrap()).unwrap();
    for pair in after(&mut world, 3.0).windows(2) {
        let gap = [0, 1, 2].map(|k| pair[1].center_of_mass[k] - pair[0].center_of_mass[k]);
        // Two linked rings of radius 17 mm, with tubes of radius 3 mm, are 28 mm apart when taut.
        assert_near(length(gap), 0.028, 0.0008);
    }
}

#[test]
fn a_sleeping_stack_costs_no_tests_and_falls_when_its_support_is_knocked_out() {
    let bodies = [
        cube([0.0, -13.5, 0.0], "friction = 0"),
        cube([0.0, -14.5, 0.0], "friction = 0, restitution = 1"),
        cube(
            [-13.0, -14.6, 0.0],
            "size = 0.8, density = 1.953125, friction = 0, restitution = 1, velocity = [4, 0, 0]",
        ),
    ];
    let mut world = world("", &bodies);
    let asleep = after(&mut world, 2.0);
    assert_eq!(world.step().unwrap().triangle_tests, 0);
    assert_eq!(after(&mut world, 2.5)[0].pose, asleep[0].pose);
    assert_eq!(asleep[0].velocity, [0.0; 3]);
    let ends = after(&mut world, 5.0);
    assert!(ends[1].center_of_mass[0] > 3.0 && ends[0].center_of_mass[1] < -13.6, "{ends:?}");
}

#[test]
fn bodies_start_within_their_region_beside_a_fixed_mesh() {
    let bodies = [
        "count = 20, radius = 0.5, region = [4, 6, 4]".into(),
        cube([0.0; 3], "size = [12, 1, 12], fixed = true"),
    ];
    for seed in 0..5 {
        for body in world(&format!("seed = {seed}"), &bodies).bodies().take(20) {
            let [x, y, z] = body.center_of_mass.map(f64::abs);
            assert!(x.max(z) <= 2.0 + 1e-9 && (1.0..=3.0 + 1e-9).contains(&y), "{x} {y} {z}");
        }
    }
}
