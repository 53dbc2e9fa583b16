use nalgebra::UnitQuaternion;

use super::*;
use crate::scene::Scene;
use crate::sim::world::World;

fn scene(text: &str) -> Scene {
    Scene::parse(&format!("version = 1\n{text}")).unwrap()
}

fn warnings(text: &str) -> Vec<String> {
    scene(text).spec.warnings(&world(text))
}

fn world(text: &str) -> World {
    World::new(&scene(text)).unwrap()
}

fn run(world: &mut World, steps: usize) -> StepStats {
    let mut total = StepStats::default();
    (0..steps).for_each(|_| total += world.step().unwrap());
    total
}

/// How far the farthest vertex of any body is past a wall.
fn deepest_in_wall(world: &World) -> f64 {
    let half = Vec3::from(world.settings.sides) / 2.0;
    let depths = world.rigid().colliders().iter().map(Collider::placed_mesh).flat_map(|placed| {
        placed.mesh.vertices.iter().map(move |v| (placed.to_world(v).abs() - half).max())
    });
    depths.fold(f64::MIN, f64::max)
}

#[test]
fn each_integrator_converges_at_its_order() {
    let error = |integrator: &str, substeps: u32| {
        let mut world = world(&format!(
            "integrator = '{integrator}'\ndt = 1\nsubsteps = {substeps}\nbox = 100\ngravity = [0, -10, 0]
             [[bodies]]\nposition = [0, 0, 0]\nvelocity = [1, 2, 0]\norientation = [0, 0, 0, 1]\nangular_velocity = [1, 2, -2]"
        ));
        run(&mut world, 1);
        let body = &world.rigid().colliders()[0].pose;
        let turned = UnitQuaternion::from_scaled_axis(Vec3::new(1.0, 2.0, -2.0));
        (body.position - Vec3::new(1.0, -3.0, 0.0)).norm()
            + (body.rotation.coords - turned.coords).norm()
    };
    for (integrator, order) in
        [("euler", 1.0), ("semi-implicit", 1.0), ("midpoint", 2.0), ("rk4", 4.0)]
    {
        let measured = (error(integrator, 100) / error(integrator, 200)).log2();
        assert!((measured - order).abs() < 0.02, "{integrator}: {measured}");
    }
}

#[test]
fn energy_holds_and_nothing_leaves_the_box_over_100_000_steps() {
    let mut world = world(
        "box = [6, 5, 7]\n[[bodies]]\ncount = 14\ndegree = 6\nradius = [0, 1]\n[[bodies]]\ncount = 1\nradius = 1e-6",
    );
    let (start, mut total) = (world.energy(), StepStats::default());
    for _ in 0..100_000 {
        total += run(&mut world, 1);
        assert!(deepest_in_wall(&world) < 1e-12);
    }
    assert!((world.energy() / start - 1.0).abs() < 1e-9);
    assert!(total.contacts > 1000 && total.wall_contacts > 1000, "{total:?}");
}

#[test]
fn under_gravity_midpoint_holds_energy_and_euler_gains_it() {
    let gain = |integrator: &str| {
        let mut world = world(&format!(
            "integrator = '{integrator}'\ngravity = [1, -9.81, 0]\n[[bodies]]\ncount = 20"
        ));
        let start = world.energy();
        run(&mut world, 10_000);
        assert!(deepest_in_wall(&world) < 0.2);
        world.energy() - start
    };
    assert!(gain("midpoint").abs() < 1e-7);
    assert!(gain("euler") > 100.0);
}

#[test]
fn a_hit_mirrors_both_velocities_along_the_line_of_centres_once() {
    for (reverse_spin, spin) in [(true, -1.0), (false, 1.0)] {
        // The bodies begin deep in each other, and take many steps to part.
        let mut world = world(&format!(
            "reverse_spin = {reverse_spin}
             [[bodies]]\nradius = 1\nposition = [-0.5, 0, 0]\nvelocity = [2, 0.5, 0]\nangular_velocity = [0, 0, 1]
             [[bodies]]\nradius = 0.7\nposition = [0.5, 0, 0]\nvelocity = [1, 0.5, 0]\nangular_velocity = [0, 0, 1]"
        ));
        assert!(run(&mut world, 100).contacts > 20);
        let [a, b] = &world.rigid().bodies[..] else { panic!() };
        assert_eq!(
            [a.velocity, b.velocity],
            [Vec3::new(-2.0, 0.5, 0.0), Vec3::new(-1.0, 0.5, 0.0)]
        );
        assert_eq!([a.angular_velocity.z, b.angular_velocity.z], [spin; 2]);
    }
}

#[test]
fn a_wall_is_hit_by_the_mesh_and_not_by_its_bounding_sphere() {
    // Towards -x a smooth sphere of degree 3 reaches only sin 60° · cos 60°.
    let mut world = world(
        "[[bodies]]\ndegree = 3\njaggedness = 0\nradius = 1\nposition = [0, 0, 0]\nvelocity = [-1, 0.1, 0]
         orientation = [0, 0, 0, 1]\nangular_velocity = [0, 0, 0]",
    );
    assert_eq!(run(&mut world, 456).wall_contacts, 0);
    assert_eq!(run(&mut world, 1).wall_contacts, 1);
    let body = &world.rigid().bodies[0];
    assert!((world.rigid().colliders()[0].pose.position.x + 5.0 - 3f64.sqrt() / 4.0).abs() < 1e-12);
    assert_eq!(body.velocity, Vec3::new(1.0, 0.1, 0.0));
}

#[test]
fn placement_keeps_spheres_apart_with_over_45_percent_of_the_box_filled() {
    let groups = [
        "count = 88\nradius = 1",
        "count = 195",
        "count = 33\nradius = 1.37",
        "count = 2400\nradius = 0.335\nshapes = 8",
    ];
    for (seed, group) in groups.iter().cycle().take(12).enumerate() {
        let world = world(&format!(
            "seed = {seed}\n[[bodies]]\n{group}\n[[bodies]]\nposition = [1, 1, 1]\nradius = 0.3"
        ));
        let bodies = world.rigid().colliders();
        assert!(
            bodies.iter().map(|body| ball_volume(body.bounding_radius())).sum::<f64>() > 450.0,
            "{group}"
        );
        assert_eq!(bodies[bodies.len() - 1].pose.position, Vec3::repeat(1.0));
        for (index, a) in bodies.iter().enumerate() {
            assert!(a.pose.position.amax() + a.bounding_radius() <= 5.0 + 1e-12);
            assert!(bodies[..index].iter().all(|b| (a.pose.position - b.pose.position).norm()
                > a.bounding_radius() + b.bounding_radius()));
        }
    }
}

#[test]
fn placement_that_cannot_succeed_says_where_and_why() {
    for (count, radius) in [(400, 1.0), (2, 3.2)] {
        let scene =
            Scene::parse(&format!("version = 1\n[[bodies]]\ncount = {count}\nradius = {radius}"))
                .unwrap();
        let message = World::new(&scene).err().unwrap().to_string();
        assert!(
            message.starts_with(&format!("scene:3:9: bodies.count: {count} bodies would fill")),
            "{message}"
        );
    }
}

#[test]
fn random_placement_allows_overlaps_and_no_bodies_is_a_scene() {
    assert!(
        run(&mut world("placement = 'random'\n[[bodies]]\ncount = 400\nradius = 1"), 1).contacts
            > 400
    );
    let mut empty = world("[[bodies]]\ncount = 0");
    assert_eq!((run(&mut empty, 3).possible_pairs, empty.energy().to_bits()), (0, 0));
    assert!(warnings("[[bodies]]\ncount = 0").is_empty());
}

#[test]
fn only_discrete_detection_with_a_long_step_is_warned_of() {
    let warnings = |keys: &str| warnings(&format!("{keys}\n[[bodies]]\nradius = 0.1\nspeed = 45"));
    assert!(warnings("continuous = false\nsubsteps = 4")[0].contains("tunnel"));
    assert!(warnings("continuous = false\nsubsteps = 5").is_empty() && warnings("").is_empty());
}

#[test]
fn a_single_body_has_nothing_to_tunnel_through() {
    assert!(
        warnings("continuous = false\n[[bodies]]\ncount = 1\nradius = 0.1\nspeed = 45").is_empty()
    );
}

#[test]
fn a_diverged_state_is_an_error_that_names_the_step_and_the_body() {
    for response in ["reflect", "impulse"] {
        for (speed, how) in [(f64::NAN, "is NaN"), (1e200, "exceeds 1e100")] {
            let mut world = world(&format!("response = '{response}'\n[[bodies]]\ncount = 9"));
            run(&mut world, 4);
            world.rigid_mut().bodies[2].velocity.x = speed;
            let error = world.step().unwrap_err();
            assert_eq!(error.kind(), crate::ErrorKind::Diverged, "{error}");
            assert!(
                error.message().contains(&format!("step 5: the velocity of body 2 {how}")),
                "{error}"
            );
        }
    }
}
