//! Checks a two-link arm against itself and some shelves, at 200 configurations.
//!
//! `cargo run --release --no-default-features --example arm_among_shelves`

use std::sync::Arc;

use collision_lab::{Against, CollisionWorld, Error, Mesh, Object, Pose};

/// A bar from the origin along x. A real part would come from `Mesh::load`.
fn bar(length: f64, half_width: f64) -> Result<Arc<Mesh>, Error> {
    let side = |bit: u32| if bit == 0 { -half_width } else { half_width };
    let corners = (0..8).map(|i| [length * f64::from(i & 1), side(i & 2), side(i & 4)]);
    let quads =
        [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    let triangles = quads.map(|[a, b, c, d]| [[a, b, c], [a, c, d]]);
    Ok(Mesh::new(&corners.collect::<Vec<_>>(), triangles.as_flattened())?.into())
}

/// A revolute joint about z, at `x` along its parent link.
fn joint(x: f64, angle: f64) -> Result<Pose, Error> {
    Pose::new([x, 0.0, 0.0], [0.0, 0.0, (angle / 2.0).sin(), (angle / 2.0).cos()])
}

fn main() -> Result<(), Error> {
    let (mut world, link, shelf) = (CollisionWorld::new(), bar(1.0, 0.05)?, bar(2.0, 0.1)?);
    for y in [-1.9, 1.7, 2.5] {
        let pose = Pose::from_position([-1.0, y, 0.0])?;
        world.add(Object::new(shelf.clone()).with_pose(pose).with_static(true))?;
    }
    let arm = [world.add(Object::new(link.clone()))?, world.add(Object::new(link))?];
    world.set_ignored(arm[0], arm[1], true)?; // They always meet at the elbow.

    let mut poses = Vec::new();
    for step in 0..200 {
        let shoulder = joint(0.0, f64::from(step) * 0.01)?;
        poses.extend([shoulder, shoulder * joint(1.0, -0.4)?]);
    }
    let nearest = world.batch(&arm, &poses)?.nearest(Against::Itself)?;
    for (step, pair) in nearest.iter().flatten().enumerate().step_by(20) {
        let link = if pair.objects.contains(&arm[1]) { "forearm" } else { "upper arm" };
        match pair.distance {
            0.0 => println!("step {step:3}: the {link} hits a shelf at {:.2?}", pair.points[0]),
            gap => println!("step {step:3}: the {link} clears the shelves by {gap:.3}"),
        }
    }
    Ok(())
}
