//! Building a simulation in code, and acting on its bodies.

use collision_lab::{ErrorKind, NewBody, Scene, Shape, World, WorldOptions};

use super::defaults::{at, ball, block, on_a_floor};
use super::dynamics::{G, after, assert_near, length};

#[test]
fn forces_and_impulses_change_the_momenta_as_newton_says() {
    let mut world = World::empty(WorldOptions::default()).unwrap();
    let id = world.add_body(block([1.0, 2.0, 3.0]).with_mass(12.0)).unwrap();
    // Its moment of inertia about z is 5.
    world.apply_impulse(id, [6.0, 0.0, 0.0], Some([0.0, -0.5, 0.0])).unwrap();
    assert_near(world.body(id).unwrap().velocity[0], 0.5, 1e-12);
    assert_near(world.body(id).unwrap().angular_velocity[2], 0.6, 1e-12);
    for _ in 0..100 {
        world.apply_force(id, [0.0, 24.0, 0.0], None).unwrap();
        world.apply_torque(id, [0.0, 0.0, 10.0]).unwrap();
        world.step().unwrap();
    }
    assert_near(world.body(id).unwrap().center_of_mass[1], 1.0, 1e-9);
    let end = &after(&mut world, 2.0)[0];
    assert_near(end.velocity[1], 2.0, 1e-9);
    assert_near(end.angular_velocity[2], 2.6, 1e-9);
}

#[test]
fn exact_shapes_have_the_mass_and_inertia_of_their_fine_meshes() {
    let shapes = [
        Shape::sphere(0.4),
        Shape::cuboid([0.3, 0.5, 0.9]),
        Shape::cylinder(0.3, 0.9),
        Shape::capsule(0.2, 0.7),
    ];
    for shape in shapes {
        let mut world = World::empty(WorldOptions::default()).unwrap();
        world.add_body(NewBody::new(shape.unwrap())).unwrap();
        world.apply_angular_impulse(0, [1.0; 3]).unwrap();
        let body = world.body(0).unwrap();
        let found = body.mesh.scaled([body.scale; 3]).unwrap().mass_properties();
        assert_near(found.volume.unwrap() / body.mass, 0.995, 0.0051);
        (0..3).for_each(|k| {
            assert_near(found.inertia[k][k] * body.angular_velocity[k], 0.99, 0.0101)
        });
    }
}

#[test]
fn a_push_wakes_a_block_and_moves_it_only_past_the_friction_limit() {
    let mut world = on_a_floor([0.0, -G, 0.0], 0.5);
    let id =
        world.add_body(block([0.1; 3]).with_mass(2.0).with_pose(at([0.0, 0.05, 0.0]))).unwrap();
    for (force, speed) in [(0.95 * G, 0.0), (1.5 * G, 0.25 * G)] {
        let start = world.time();
        after(&mut world, start + 1.0);
        for _ in 0..100 {
            world.apply_force(id, [force, 0.0, 0.0], None).unwrap();
            world.step().unwrap();
        }
        assert_near(world.body(id).unwrap().velocity[0], speed, 1e-3);
    }
}

#[test]
fn a_kinematic_body_keeps_its_velocity_and_lifts_carries_and_strikes() {
    let mut world = on_a_floor([0.0, -G, 0.0], 0.5);
    let id = world
        .add_body(block([0.1; 3]).with_restitution(0.0).with_pose(at([0.0, 0.05, 0.0])))
        .unwrap();
    after(&mut world, 1.0);
    world.set_velocity(0, [0.7, 0.2, 0.0]).unwrap();
    let ends = after(&mut world, 3.0);
    assert_near(ends[0].center_of_mass[1], -0.1, 1e-9);
    assert_near(ends[id as usize].center_of_mass[1], 0.45, 1e-3);
    assert_near(ends[id as usize].velocity[0], 0.7, 1e-4);

    let mut world = World::empty(WorldOptions::default()).unwrap();
    let bat = block([0.01, 1.0, 1.0]).with_fixed(true).with_velocity([40.0, 0.0, 0.0]);
    world.add_body(bat.with_restitution(1.0)).unwrap();
    world.add_body(ball(0.02).with_restitution(1.0).with_pose(at([1.0, 0.0, 0.0]))).unwrap();
    assert_near(after(&mut world, 0.1)[1].velocity[0], 80.0, 1e-6);
}

#[test]
fn a_block_keeps_its_radius_on_a_turntable() {
    let mut world = on_a_floor([0.0, -G, 0.0], 0.5);
    world.set_angular_velocity(0, [0.0, 5.0, 0.0]).unwrap();
    let riding =
        block([0.05; 3]).with_velocity([0.0, 0.0, -0.5]).with_angular_velocity([0.0, 5.0, 0.0]);
    world.add_body(riding.with_pose(at([0.1, 0.025, 0.0]))).unwrap();
    let [x, _, z] = after(&mut world, 3.0)[1].center_of_mass;
    assert_near(x.hypot(z), 0.1, 5e-4);
}

#[test]
fn a_sleeping_stack_falls_when_its_support_is_removed_or_moved() {
    for is_removed in [true, false] {
        let mut world = on_a_floor([0.0, -G, 0.0], 0.5);
        let level = |k: u32| {
            block([0.1; 3]).with_restitution(0.0).with_pose(at([
                0.0,
                0.05 + 0.1 * f64::from(k),
                0.0,
            ]))
        };
        let ids = [0, 1, 2].map(|k| world.add_body(level(k)).unwrap());
        assert!(after(&mut world, 2.0).iter().all(|it| length(it.velocity) == 0.0));
        match is_removed {
            true => world.remove_body(ids[0]).unwrap(),
            false => world.set_pose(ids[0], at([1.0, 0.05, 0.0])).unwrap(),
        }
        after(&mut world, 3.0);
        assert_near(world.body(ids[2]).unwrap().center_of_mass[1], 0.15, 1e-3);
        assert_eq!(
            world.body(ids[0]).is_err_and(|it| it.kind() == ErrorKind::StaleHandle),
            is_removed
        );
        assert_eq!(world.add_body(level(5)).unwrap(), 4);
    }
}

#[test]
fn bodies_rest_on_a_half_space_and_on_a_point_cloud() {
    let grid =
        Vec::from_iter((0..1600).map(|at| [at / 40, 0, at % 40].map(|it| f64::from(it) * 0.01)));
    for floor in [Shape::half_space([0.0, 1.0, 0.0]), Shape::point_cloud(&grid, 0.0)] {
        let mut world = World::empty(WorldOptions::default().with_gravity([0.0, -G, 0.0])).unwrap();
        let floor = NewBody::new(floor.unwrap());
        assert!(world.add_body(floor.clone()).is_err());
        world.add_body(floor.with_fixed(true)).unwrap();
        world.add_body(block([0.1; 3]).with_pose(at([0.2, 0.3, 0.2]))).unwrap();
        assert_near(after(&mut world, 2.0)[1].center_of_mass[1], 0.05, 1e-3);
    }
}

#[test]
fn bad_values_are_refused_and_change_nothing() {
    assert!(World::empty(WorldOptions::default().with_dt(0.0)).is_err());
    let mut world = on_a_floor([0.0; 3], 0.5);
    let hash = world.state_hash();
    for bad in [
        ball(1.0).with_mass(0.0),
        ball(1.0).with_restitution(2.0),
        ball(1.0).with_velocity([f64::NAN; 3]),
    ] {
        assert!(world.add_body(bad).is_err());
    }
    assert!(world.set_velocity(0, [f64::INFINITY; 3]).is_err() && world.remove_body(1).is_err());
    assert_eq!(world.state_hash(), hash);
    let mut flock = World::new(&Scene::parse("version = 1\n[boids]").unwrap()).unwrap();
    assert!(flock.add_body(ball(1.0)).is_err());
}
