//! Contact manifolds.

use super::textbook::{Body, V, aligned_pose, shifted};
use super::*;

/// A sheet at z = 0, in `cells` × `cells` squares.
fn tiled_floor(cells: u32) -> Shape {
    let tiles = (0..cells * cells)
        .map(|at| [at / cells, at % cells].map(|it| f64::from(it) * 8.0 / f64::from(cells) - 4.0));
    let side = 8.0 / f64::from(cells);
    let corners = tiles.flat_map(|[x, y]| {
        [[x, y, 0.0], [x + side, y, 0.0], [x + side, y + side, 0.0], [x, y + side, 0.0]]
    });
    let faces = (0..cells * cells)
        .flat_map(|at| [[0, 1, 2], [0, 2, 3]].map(|face| face.map(|k| 4 * at + k)));
    Mesh::new(&Vec::from_iter(corners), &Vec::from_iter(faces)).unwrap().into()
}

#[test]
fn a_body_at_rest_is_held_at_points_that_span_its_base_on_every_kind_of_floor() {
    let floors = [
        (Shape::half_space([0.0, 0.0, 1.0]).unwrap(), 0.0),
        (Shape::cuboid([8.0, 8.0, 2.0]).unwrap(), 1.0),
        (Shape::cylinder(4.0, 2.0).unwrap(), 1.0),
        (cuboid([-4.0, -4.0, -1.0], [4.0, 4.0, 0.0]).into(), 0.0),
        (tiled_floor(32), 0.0),
    ];
    let (upright, lying) = ([0.0, 0.0, 0.3, 1.0], [1.0, 0.0, 0.0, 1.0]);
    let brick = Body::Box(V::new(0.3, 0.4, 0.5));
    // Each has its height, the width of its base, and the number of points that it needs.
    let bodies = [
        (Body::Ball(0.5).shape(), upright, 0.0, 1),
        (brick.shape(), upright, 1.0, 4),
        (brick.mesh(0).into(), upright, 1.0, 4),
        (Body::Cylinder(0.7, 0.5).shape(), upright, 1.4, 4),
        (Body::Cylinder(0.5, 0.6).shape(), lying, 1.2, 2),
        (Body::Capsule(0.5, 0.6).shape(), lying, 1.2, 2),
    ];
    for ((floor, level), (body, rotation, width, count)) in
        floors.iter().flat_map(|floor| bodies.iter().map(move |it| (floor, it)))
    {
        for (gap, [x, y]) in [0.01, 0.0, -0.01, -0.2]
            .into_iter()
            .flat_map(|gap| [(gap, [0.0; 2]), (gap, [0.37, 0.21])])
        {
            let pose = Pose::new([x, y, level + 0.5 + gap], *rotation).unwrap();
            let contacts =
                Query::of_shapes(floor.clone(), body.clone(), &pose).manifold(0.02).unwrap();
            let case = format!("{floor:?} {body:?} {gap} {x}: {contacts:#?}");
            assert!(
                (*count..=if *count == 1 { 1 } else { 10 }).contains(&contacts.len()),
                "{case}"
            );
            for Contact { points, normal, separation, .. } in &contacts {
                assert!(
                    (V::from(*normal) - V::z()).norm() < 1e-6 && (separation - gap).abs() < 1e-6,
                    "{case}"
                );
                assert!((points[0][2] - level).abs() < 1e-6, "{case}");
            }
            let points = Vec::from_iter(contacts.iter().map(|it| V::from(it.points[0])));
            let widest = points
                .iter()
                .flat_map(|a| points.iter().map(move |b| (a - b).norm()))
                .fold(0.0, f64::max);
            assert!(widest > 0.95 * width - 1e-6 && widest < width + 1e-6, "{widest} {case}");
        }
    }
}

#[test]
fn every_point_is_on_both_solids_and_the_deepest_has_the_signed_distance() {
    let rng = &mut rng(1);
    for trial in 0..3000 {
        let thinnest = [Some(0.1), None][trial / 20 % 2];
        let bodies = [trial % 5, trial / 5 % 4].map(|kind| Body::random(kind, thinnest, rng));
        let [a, b] = bodies.map(|it| {
            if matches!(it, Body::Box(_)) && rng.random() { it.mesh(0).into() } else { it.shape() }
        });
        let mut pose = if thinnest.is_some() { random_pose(rng, 1.0) } else { aligned_pose(rng) };
        let mut query = Query::of_shapes(a.clone(), b.clone(), &pose);
        pose = shifted(
            &pose,
            V::from(query.penetration().unwrap().separation) * [0.0, 0.97, 1.0][trial % 3],
        );
        query.set_pose(&pose);
        let (signed, contacts) = (query.signed_distance().unwrap(), query.manifold(0.1).unwrap());
        let case = format!("{a:?} {b:?} {bodies:?} {pose:?} {signed}: {contacts:#?}");
        assert!(
            contacts
                .first()
                .map_or(signed > 0.1 - 1e-9, |it| (it.separation - signed).abs() < 1e-5),
            "{case}"
        );
        for Contact { points: [on_a, on_b], normal, separation, .. } in contacts {
            assert!(
                ((V::from(on_b) - V::from(on_a)).dot(&V::from(normal)) - separation).abs() < 1e-12,
                "{case}"
            );
            assert!(separation < 0.1 + 1e-8, "{case}");
            for (body, point) in bodies.iter().zip([on_a, pose.inverse().transform_point(on_b)]) {
                // A tilted capsule's upper end touches with a point of its ball that is inside it.
                let height = body.signed_distance(point.into());
                let may_be_inside = matches!(body, Body::Capsule(..));
                assert!(height < 2e-3 && (may_be_inside || height > -2e-3), "{case}");
            }
        }
    }
}

#[test]
fn a_ball_in_a_groove_touches_both_sides() {
    let corners = [
        [-1.0, -5.0, 1.0],
        [0.0, -5.0, 0.0],
        [1.0, -5.0, 1.0],
        [-1.0, 5.0, 1.0],
        [0.0, 5.0, 0.0],
        [1.0, 5.0, 1.0],
    ];
    let groove = Mesh::new(&corners, &[[0, 1, 4], [0, 4, 3], [1, 2, 5], [1, 5, 4]]).unwrap();
    let contacts = Query::of_shapes(groove, Shape::sphere(0.5).unwrap(), &at(0.0, 0.1, 0.7))
        .manifold(0.0)
        .unwrap();
    assert_eq!(contacts.len(), 2, "{contacts:?}");
    assert!((contacts[0].normal[0] + contacts[1].normal[0]).abs() < 1e-12);
    assert!(contacts.iter().all(|it| (it.separation - (0.7 / 2f64.sqrt() - 0.5)).abs() < 1e-12));
}
