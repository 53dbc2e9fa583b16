//! Point clouds against a loop over their points.

use super::textbook::{Body, V, direction, shifted};
use super::*;

fn scattered(rng: &mut ChaCha8Rng, count: usize) -> Vec<[f64; 3]> {
    let flatness = [1.0, 0.01, 0.0][count % 3];
    (0..count)
        .map(|_| random_pose(rng, 1.5).position())
        .map(|[x, y, z]| [x, y, z * flatness])
        .collect()
}

#[test]
fn a_cloud_is_as_near_to_any_shape_as_its_nearest_ball() {
    let rng = &mut rng(1);
    let mut seen = [0; 2];
    for trial in 0..96 {
        let (points, radius) =
            (scattered(rng, [1, 2, 9, 64, 65, 700][trial % 6]), [0.0, 0.03][trial % 5 % 2]);
        let cloud = Shape::point_cloud(&points, radius).unwrap();
        let other = match trial / 6 % 8 {
            5 => torus(6).into(),
            6 => Shape::from(sphere(6, 0.2)),
            7 => Shape::point_cloud(&scattered(rng, 100), 0.05).unwrap(),
            kind => Body::random(kind, Some(0.05), rng).shape(),
        };
        for _ in 0..6 {
            let pose = random_pose(rng, 1.3);
            let local =
                Vec::from_iter(points.iter().map(|&point| pose.inverse().transform_point(point)));
            let expected =
                other.signed_distances(&local).unwrap().into_iter().fold(f64::MAX, f64::min)
                    - radius;
            seen[usize::from(expected > 0.0)] += 1;
            for (a, b, pose) in [(&cloud, &other, pose), (&other, &cloud, pose.inverse())] {
                let mut query = Query::of_shapes(a.clone(), b.clone(), &pose);
                assert_eq!(query.in_contact(), expected <= 0.0, "{trial}");
                if expected > 0.0 {
                    assert!((query.closest().distance - expected).abs() < 1e-12, "{trial}");
                    assert!(
                        (query.manifold(expected + 0.01).unwrap()[0].separation - expected).abs()
                            < 1e-9,
                        "{trial}"
                    );
                    continue;
                }
                let Penetration { depth, separation, .. } = query.penetration().unwrap();
                assert!(
                    depth >= -expected - 1e-7 && !query.manifold(0.0).unwrap().is_empty(),
                    "{trial}"
                );
                query.set_pose(&shifted(&pose, separation.into()));
                assert!(query.signed_distance().unwrap().abs() < 1e-7, "{trial}");
            }
        }
    }
    assert!(seen.iter().all(|&count| count > 100), "{seen:?}");
}

#[test]
fn points_and_rays_find_the_ball_that_a_loop_finds() {
    let rng = &mut rng(2);
    let (points, radius) = (scattered(rng, 900), 0.08);
    let cloud = Shape::point_cloud(&points, radius).unwrap();
    for _ in 0..500 {
        let (origin, along) = (V::from(random_pose(rng, 1.7).position()), direction(rng));
        let least = |score: &dyn Fn(V) -> f64| {
            let scored = points.iter().map(|&it| score(V::from(it) - origin)).zip(0..);
            scored.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
        };
        let (distance, nearest) = least(&|it| it.norm() - radius);
        assert!((cloud.signed_distances(&[origin.into()]).unwrap()[0] - distance).abs() < 1e-12);
        assert_eq!(cloud.closest_points(&[origin.into()]).unwrap()[0].triangle, nearest);
        assert_eq!(cloud.contains(&[origin.into()]).unwrap()[0], distance <= 0.0);
        let hit = cloud.cast_rays(&[Ray::new(origin.into(), along.into()).unwrap()])[0];
        let entry =
            |it: V| it.dot(&along) - (radius * radius - it.cross(&along).norm_squared()).sqrt();
        match least(&|it| if entry(it) >= 0.0 { entry(it) } else { f64::INFINITY }) {
            _ if distance <= 0.0 => {
                assert!(cloud.signed_distances(&[hit.unwrap().point]).unwrap()[0].abs() < 1e-9)
            }
            (f64::INFINITY, _) => assert_eq!(hit, None),
            (length, ball) => assert!(
                hit.is_some_and(|it| it.triangle == ball && (it.distance - length).abs() < 1e-9)
            ),
        }
    }
}

#[test]
fn a_cloud_of_one_repeated_point_is_a_ball() {
    let cloud = Shape::point_cloud(&vec![[1e6, 0.0, 0.0]; 5000], 0.5).unwrap();
    let mut query = Query::of_shapes(cloud, Shape::cuboid([1.0; 3]).unwrap(), &at(1e6, 0.75, 0.0));
    assert!((query.signed_distance().unwrap() + 0.25).abs() < 1e-9);
}
