use super::*;
use crate::shape::any::Shape;
use crate::shape::collider::SharedShape;
use crate::shape::mesh::primitives;

const AT_REST: PredictedMotion = PredictedMotion {
    translation: Vec3::new(0.0, 0.0, 0.0),
    rotations: [Vec3::new(0.0, 0.0, 0.0); 2],
    extra_travel: 1e-3,
};

fn collider(shape: Shape, position: [f64; 3]) -> Collider {
    let shape = SharedShape { thickness: 0.5, size: 0.5, ..SharedShape::of(shape) }.into();
    let pose = Pose::from_position(position).unwrap();
    Collider { scale: 1.0, shape, slot: 0, is_static: false, pose }
}

/// An exact box and its mesh.
fn boxes(sides: [f64; 3]) -> [Shape; 2] {
    [Shape::cuboid(sides).unwrap(), primitives::cuboid(sides.into()).into()]
}

/// The matches, unless the points were kept.
fn update(
    manifold: &mut Manifold,
    both: [&Collider; 2],
    motion: &PredictedMotion,
) -> Option<Vec<PointMatch>> {
    let context = &mut Context::default();
    manifold.cull(both, motion, context);
    match manifold.update(both, motion, |_| true, context) {
        PointChange::Kept => None,
        PointChange::Replaced(matches) => Some(matches.to_vec()),
    }
}

#[test]
fn a_cube_keeps_its_corners_on_every_floor_in_either_order() {
    let floors = boxes([9.0, 2.0, 9.0]).map(|it| collider(it, [0.0, -1.0, 0.0]));
    let plane = collider(Shape::half_space([0.0, 1.0, 0.0]).unwrap(), [0.0; 3]);
    for (floor, shape) in
        floors.iter().chain([&plane]).flat_map(|it| boxes([1.0; 3]).map(|cube| (it, cube)))
    {
        for side in 0..2 {
            let mut manifold = Manifold::default();
            // The second pose is near enough to the first to reuse its points, and the third is not.
            for (position, matches) in
                [([0.3, 0.5, 2.0], Some(0)), ([0.3, 0.499, 2.0], None), ([0.5, 0.48, 2.0], Some(4))]
            {
                let cube = collider(shape.clone(), position);
                let both = if side == 0 { [&cube, floor] } else { [floor, &cube] };
                let found = update(&mut manifold, both, &AT_REST);
                assert_eq!(
                    (found.as_ref().map(Vec::len), manifold.points.len()),
                    (matches, 4),
                    "{shape:?}"
                );
                let mut heirs = Vec::from_iter(found.into_iter().flatten().map(|it| it.new));
                heirs.sort_unstable();
                assert!(heirs.is_empty() || heirs == [0, 1, 2, 3]);
                for ManifoldPoint { contact, .. } in &manifold.points {
                    assert!((contact.separation - (position[1] - 0.5)).abs() < 1e-6, "{shape:?}");
                    assert!((contact.normal - Vec3::y() * [-1.0, 1.0][side]).norm() < 1e-6);
                    assert!(
                        contact.side == side && (contact.arm.abs().add_scalar(-0.5)).amax() < 3e-3
                    );
                }
            }
        }
    }
}

#[test]
fn a_pair_that_is_apart_has_a_true_clearance_and_no_points() {
    for (a, b) in boxes([1.0; 3]).into_iter().flat_map(|a| boxes([1.0; 3]).map(|b| (a.clone(), b)))
    {
        for gap in [0.02, 0.1, 3.0] {
            let mut manifold = Manifold::default();
            update(
                &mut manifold,
                [&collider(a.clone(), [0.0; 3]), &collider(b.clone(), [1.0 + gap, 0.2, 0.0])],
                &AT_REST,
            );
            assert!(manifold.points.is_empty() && manifold.clearance <= gap + 1e-9, "{a:?} {b:?}");
        }
    }
}

#[test]
fn a_speculative_normal_is_that_of_the_meeting_and_stops_no_ball_that_passes() {
    let ball = |position| collider(Shape::sphere(0.5).unwrap(), position);
    let motion = PredictedMotion { translation: Vec3::x() * -4.0, ..AT_REST };
    for offset in [0.0, 0.5, 0.9, 1.01, 1.5] {
        let mut manifold = Manifold::default();
        update(&mut manifold, [&ball([0.0; 3]), &ball([2.0, offset, 0.0])], &motion);
        let ContactGeometry { normal, separation, .. } = manifold.points[0].contact;
        let at_end = separation + motion.translation.dot(&normal);
        assert!(
            separation > 0.0 && (at_end < -manifold.slop) == (offset < 1.0),
            "{offset}: {at_end}"
        );
        assert!(offset > 1.0 || (normal.y - offset).abs() < 3e-3, "{offset}: {normal}");
    }
}

#[test]
fn a_buried_cube_is_led_out_by_the_nearest_face() {
    for (outer, inner) in
        boxes([8.0; 3]).into_iter().flat_map(|a| boxes([1.0; 3]).map(|b| (a.clone(), b)))
    {
        let mut manifold = Manifold::default();
        update(
            &mut manifold,
            [&collider(outer, [0.0; 3]), &collider(inner, [1.0, 0.5, 2.5])],
            &AT_REST,
        );
        assert!((manifold.separation() + 2.0).abs() < 1e-5, "{}", manifold.separation());
        assert!(manifold.points.iter().all(|it| it.contact.normal.z > 0.999));
    }
}
