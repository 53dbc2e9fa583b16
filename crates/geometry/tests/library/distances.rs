//! Distance along a path, and on meshes whose triangles tie or are hard to bound.

use std::f64::consts::TAU;

use super::voxels::*;
use super::*;

/// Along z, with fans for caps. With a `tip`, they are cones.
fn cylinder(sides: u32, radius: f64, half_length: f64, tip: f64) -> Mesh {
    let at = |i: u32, z: f64| {
        let (sine, cosine) = (TAU * f64::from(i % sides) / f64::from(sides)).sin_cos();
        [radius * cosine, radius * sine, z * half_length]
    };
    let wedge = |i| {
        let ([a, b], [c, d], end) =
            ([at(i, -1.0), at(i + 1, -1.0)], [at(i + 1, 1.0), at(i, 1.0)], half_length + tip);
        [[a, b, c], [a, c, d], [[0.0, 0.0, -end], b, a], [[0.0, 0.0, end], d, c]]
    };
    mesh_of(&(0..sides).flat_map(wedge).collect::<Vec<_>>())
}

fn square(levels: u32) -> Mesh {
    let [a, b, c, d] = [[0.0; 3], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]];
    mesh_of(&(0..levels).fold(vec![[a, b, c], [a, c, d]], |all, _| subdivided(&all)))
}

fn work(query: &Query) -> u64 {
    query.volume_tests() + query.triangle_tests()
}

#[test]
fn ties_cost_work_in_proportion_to_the_triangles_in_any_orientation() {
    let half_turn = |sides: u32| TAU / f64::from(2 * sides);
    for frame in [Pose::default(), random_pose(&mut rng(1), 1.0)] {
        let cases = |level: u32| {
            let sides = 100 << (2 * level);
            let (sine, cosine) = (half_turn(sides) / 2.0).sin_cos();
            let (can, cone) =
                (|| cylinder(sides, 1.0, 0.5, 0.0), || cylinder(sides, 1.0, 0.5, 0.2));
            [
                (
                    can(),
                    cylinder(sides, 0.99, 0.49, 0.0),
                    Pose::new([0.0; 3], [0.0, 0.0, sine, cosine]).unwrap(),
                    half_turn(sides).cos() - 0.99,
                ),
                (can(), can(), at(0.3, 0.0, 1.01), 0.01),
                (cone(), cone(), at(0.0, 0.0, 1.9), 0.5),
                (square(4 + level), square(4 + level), at(0.0, 0.0, 1e3), 1e3),
                (square(4 + level), square(4 + level), at(0.0, 0.0, 10.0), 10.0),
                (square(4 + level), square(4 + level), at(0.123, 0.01, 30.0), 30.0),
            ]
            .map(|(a, b, pose, truth)| {
                let a = mesh_of(
                    &corners_of(&a)
                        .iter()
                        .map(|it| it.map(|at| frame.transform_point(at)))
                        .collect::<Vec<_>>(),
                );
                let mut query = Query::new(&a, &b, &(frame * pose));
                let found = query.closest().distance;
                assert!((found - truth).abs() < 1e-12 * (1.0 + truth), "{found} for {truth}");
                work(&query)
            })
        };
        let (few, many) = (cases(0), cases(2));
        assert!(few.iter().zip(many).all(|(few, many)| many < 40 * few), "{few:?} {many:?}");
    }
}

#[test]
fn a_query_that_remembers_gives_the_answers_of_a_new_one_for_less_work() {
    let (rng, mut total) = (&mut rng(2), [0; 2]);
    let meshes = [torus(14), sphere(25, 0.1), cylinder(40, 0.3, 1.0, 0.0).into(), square(3).into()];
    for trial in 0..32 {
        let (a, b, mut pose) = (&meshes[trial % 4], &meshes[trial / 4 % 4], random_pose(rng, 2.0));
        let (mut warm, mut step) = (Query::owned(a.clone(), b.clone(), &pose), Pose::default());
        let mut world = CollisionWorld::new();
        let [_, moving] = [a, b].map(|mesh| world.add(Object::new(mesh.clone())).unwrap());
        for frame in 0..150 {
            if frame % 30 == 0 {
                let (size, random) = ([0.002, 0.002, 0.02, 0.3][trial / 8], random_pose(rng, 1.0));
                let [x, y, z, _] = random.rotation().map(|part| part * size / 2.0);
                step =
                    Pose::new(random.position().map(|part| part * size), [x, y, z, 1.0]).unwrap();
            }
            pose = pose * step;
            warm.set_pose(&pose);
            let (mut cold, before) = (Query::new(a, b, &pose), work(&warm));
            let truth = cold.closest().distance;
            if frame % 7 == 3 {
                let tolerance = rng.random_range(0.0..2.0) * truth;
                assert_eq!(warm.within(tolerance), truth <= tolerance);
            } else {
                assert!(
                    (warm.closest().distance - truth).abs() < 1e-13,
                    "trial {trial}, frame {frame}"
                );
            }
            if trial < 16 {
                total = [total[0] + work(&warm) - before, total[1] + work(&cold)];
            }
            world.set_pose(moving, pose).unwrap();
            let solid = if cold.relation() == Relation::Apart { truth } else { 0.0 };
            assert!(
                (world.nearest(Against::Itself).unwrap().unwrap().distance - solid).abs() < 1e-13
            );
            assert_eq!(
                world.pairs_within(Against::Itself, 0.3).unwrap().len(),
                usize::from(solid <= 0.3)
            );
        }
    }
    assert!(2 * total[0] < total[1], "{total:?}");
}

#[test]
fn a_large_batch_of_points_gets_the_answers_of_each_point_alone() {
    let rng = &mut rng(3);
    let needles = mesh_of(&[
        [[0.0; 3], [1.0; 3], [2.0; 3]],
        [[0.5, 0.0, 0.0]; 3],
        [[0.0; 3], [1.0, 1e-9, 0.0], [2.0, 0.0, 0.0]],
    ]);
    for mesh in [
        torus(10),
        cylinder(60, 0.5, 1.0, 0.0).into(),
        Voxels::random(rng, 3).mesh(rng).into(),
        needles.into(),
    ] {
        for spread in [[1.5; 3], [1e-9, 1.0, 3.0], [1.0, 1.0, 1e25]] {
            let mut points: Vec<_> =
                (0..3000).map(|i| random_pose(rng, spread[i % 3]).position()).collect();
            points.extend(mesh.vertices());
            let (closest, signed) =
                (mesh.closest_points(&points).unwrap(), mesh.signed_distances(&points).unwrap());
            let mut world = CollisionWorld::new();
            world.add(Object::new(mesh.clone())).unwrap();
            assert_eq!(signed, world.signed_distances(&points, Filter::default()).unwrap());
            let alone = world.closest_points(&points, Filter::default()).unwrap();
            for ((found, alone), point) in closest.iter().zip(alone).zip(points) {
                assert_eq!(*found, alone.unwrap().1, "{point:?}");
            }
        }
    }
}
