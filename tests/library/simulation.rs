//! Reading a simulation's state.

use super::*;

fn near(a: [f64; 3], b: [f64; 3]) -> bool {
    (0..3).all(|k| (a[k] - b[k]).abs() < 1e-9)
}

#[test]
fn a_body_of_a_mesh_in_memory_falls_as_the_closed_form_says() {
    let text = "version = 1\nbox = 50\ngravity = [0, -10, 0]\nintegrator = 'midpoint'
        [[bodies]]\nmesh = 'brick'\nscale = 2\nposition = [1, 0, 0]\nvelocity = [3, 0, 0]
        orientation = [0, 0, 0, 1]\nangular_velocity = [0, 0, 0]";
    let brick = cuboid([0.0; 3], [1.0, 2.0, 3.0]);
    let mut scene = Scene::parse_with_meshes(text, [("brick", brick.clone())]).unwrap();
    scene.set("bodies.density", 0.5).unwrap();
    let mut world = World::new(&scene).unwrap();
    (0..100).for_each(|_| _ = world.step().unwrap());
    let body = world.bodies().next().unwrap();
    assert!(Arc::ptr_eq(&body.mesh, &brick) && !body.is_fixed && (body.mass - 24.0).abs() < 1e-12);
    assert!(near(body.pose.position(), [4.0, -5.0, 0.0]) && near(body.velocity, [3.0, -10.0, 0.0]));
    assert!(near(body.center_of_mass, [5.0, -3.0, 3.0]));
    assert_eq!((world.steps_done(), world.time(), world.particles().len()), (100, 1.0, 0));
    assert!(Scene::parse(text).is_err());
}

#[test]
fn particles_and_boids_keep_their_order_from_step_to_step() {
    for (table, states) in [("particles", World::particles as fn(&_) -> _), ("boids", World::boids)]
    {
        let text = format!("version = 1\ngravity = [0, -1, 0]\n[{table}]\ncount = 500");
        let mut world = World::new(&Scene::parse(&text).unwrap()).unwrap();
        (0..30).for_each(|_| _ = world.step().unwrap());
        let before: Vec<ParticleState> = states(&world);
        world.step().unwrap();
        let follows = |(then, now): &(&ParticleState, ParticleState)| {
            (0..3)
                .all(|k| (then.position[k] + 0.01 * now.velocity[k] - now.position[k]).abs() < 1e-3)
        };
        // A few boids wrap around the arena.
        assert!(before.iter().zip(states(&world)).filter(follows).count() > 490, "{table}");
        assert_eq!(world.bodies().len() + world.particles().len() + world.boids().len(), 500);
    }
}
