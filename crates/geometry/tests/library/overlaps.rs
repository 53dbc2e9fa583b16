//! Overlap volume, penetration and crossing curves.

use nalgebra::Vector3;

use super::voxels::*;
use super::*;

type Vec3 = Vector3<f64>;

fn moved(mesh: &Mesh, pose: Pose, scale: f64) -> Mesh {
    let place = |at: [f64; 3]| pose.transform_point(at.map(|part| part * scale));
    mesh_of(&corners_of(mesh).iter().map(|it| it.map(place)).collect::<Vec<_>>())
}

/// Each coordinate is often whole or a half, so that faces are flush.
fn flush_offset(rng: &mut ChaCha8Rng) -> [f64; 3] {
    [(); 3].map(|()| {
        if rng.random_bool(0.7) {
            f64::from(rng.random_range(-3..=3)) / 2.0
        } else {
            rng.random_range(-2.0..2.0)
        }
    })
}

#[test]
fn flush_solids_share_the_volume_that_counting_gives_and_are_always_separated() {
    let (rng, mut deep) = (&mut rng(1), 0);
    for trial in 0..300 {
        let (a, b, offset) =
            (Voxels::random(rng, 4), Voxels::random(rng, 1 + trial % 3), flush_offset(rng));
        // A common rotation rounds the coordinates, so flush faces become only nearly flush.
        let (frame, size) = if trial % 2 == 0 {
            (Pose::default(), 1.0)
        } else {
            (random_pose(rng, 0.0), [1e-4, 1.0, 1e4][trial as usize / 6 % 3])
        };
        let meshes = [
            moved(&a.mesh(rng), frame, size),
            moved(&mesh_of(&turned(&b.triangles(|| rng.random()))), Pose::default(), size),
        ];
        let mut query = Query::new(
            &meshes[0],
            &meshes[1],
            &(frame * Pose::from_position(offset.map(|k| k * size)).unwrap()),
        );
        let (truth, volume) =
            (a.shared(&b, offset), query.overlap_volume().unwrap() / size.powi(3));
        assert!((volume - truth).abs() < 1e-12, "trial {trial}: {volume} for {truth}");

        let found = query.penetration();
        let separation = frame.inverse().transform_point(found.separation);
        let left = a.shared(&b, [0, 1, 2].map(|k| offset[k] + separation[k] / size));
        assert!(
            left < 1e-7 && (found.depth == 0.0) == (truth == 0.0),
            "trial {trial}: {left} after {found:?}"
        );
        deep += usize::from(truth > 0.0);
    }
    assert!((150..290).contains(&deep), "{deep}");
}

/// The shortest separation of two convex meshes is along a face's normal or across two edges.
fn convex_depth(a: &Mesh, b: &Mesh) -> f64 {
    let edges = |mesh: &Mesh| -> Vec<Vec3> {
        corners_of(mesh)
            .iter()
            .flat_map(|t| [0, 1, 2].map(|k| Vec3::from(t[k]) - Vec3::from(t[(k + 1) % 3])))
            .collect()
    };
    let all = [edges(a), edges(b)].concat();
    let axes = all.iter().flat_map(|e| all.iter().filter_map(|f| e.cross(f).try_normalize(1e-9)));
    let extent = |mesh: &Mesh, axis: Vec3| {
        mesh.vertices().iter().map(|&v| axis.dot(&Vec3::from(v))).fold(f64::MIN, f64::max)
    };
    axes.map(|axis| extent(a, axis) + extent(b, -axis)).fold(f64::MAX, f64::min).max(0.0)
}

#[test]
fn convex_pairs_get_the_shortest_separation_however_they_are_tessellated() {
    let rng = &mut rng(2);
    let shapes =
        [sphere(5, 0.0), cuboid([-1.0; 3], [1.0; 3]), cuboid([-2.0, 0.0, -0.1], [2.0, 0.01, 0.1])];
    for trial in 0..180 {
        let (a, b) = (
            &shapes[trial % 3],
            &moved(&shapes[trial / 3 % 3], Pose::default(), [1.0, 0.05][trial / 9 % 2]),
        );
        let pose = if trial % 4 == 0 {
            Pose::from_position(flush_offset(rng)).unwrap()
        } else {
            random_pose(rng, 0.8)
        };
        let truth = convex_depth(a, &moved(b, pose, 1.0));
        let fine = mesh_of(&subdivided(&subdivided(&corners_of(a))));
        for a in [a, &fine] {
            let found = Query::new(a, b, &pose).penetration();
            assert!((found.depth - truth).abs() < 1e-8, "trial {trial}: {found:?} for {truth}");
            let after = Pose::from_position(found.separation).unwrap() * pose;
            assert!(
                convex_depth(&shapes[trial % 3], &moved(b, after, 1.0)) < 1e-8,
                "trial {trial}"
            );
        }
    }
}

#[test]
fn curved_solids_are_separated_and_their_overlap_does_not_depend_on_tessellation() {
    let (rng, mut counts) = (&mut rng(3), [0; 2]);
    let shapes = [torus(6), sphere(7, 0.4)];
    let fine = shapes.each_ref().map(|mesh| mesh_of(&subdivided(&corners_of(mesh))));
    for trial in 0..150 {
        let (i, j, pose) = (trial % 2, trial / 2 % 2, random_pose(rng, 1.3));
        let mut queries =
            [Query::new(&shapes[i], &shapes[j], &pose), Query::new(&fine[i], &fine[j], &pose)];
        let [coarse, fine] =
            queries.each_mut().map(|query| (query.overlap_volume().unwrap(), query.penetration()));
        assert!((coarse.0 - fine.0).abs() < 1e-13);
        if coarse.1.depth > 0.0 {
            counts[usize::from((coarse.1.depth / fine.1.depth - 1.0).abs() < 1e-6)] += 1;
            for (factor, is_apart) in [(1.0 + 1e-6, true), (1.0 - 1e-4, false)] {
                queries[0].set_pose(
                    &(Pose::from_position(coarse.1.separation.map(|k| k * factor)).unwrap() * pose),
                );
                assert_eq!(queries[0].relation() == Relation::Apart, is_apart, "trial {trial}");
            }
        }
    }
    assert!(counts[0] == 0 && counts[1] > 60, "{counts:?}");
}

#[test]
fn a_part_that_is_jammed_in_an_exact_fit_goes_back_into_it() {
    let rng = &mut rng(4);
    let without = |holes: &[[i32; 3]]| {
        Voxels(lattice(-2..3).into_iter().filter(|it| !holes.contains(it)).collect())
    };
    let (cavity, blind_hole) =
        (without(&[[0; 3]]).mesh(rng), without(&[[0, 0, 0], [0, 1, 0], [0, 2, 0]]).mesh(rng));
    let (cube, pin) = (cuboid([0.0; 3], [1.0; 3]), cuboid([0.0; 3], [1.0, 4.0, 1.0]));
    for [x, y, z] in [
        [0.0; 3],
        [0.0, -0.1, 0.0],
        [0.05, 0.0, 0.0],
        [0.1, -0.03, 0.0],
        [-0.02, -0.2, 0.07],
        [0.01, 0.3, 0.0],
    ] {
        for (a, b, expected) in
            [(&cavity, &cube, [-x, -y, -z]), (&blind_hole, &pin, [-x, -f64::min(y, 0.0), -z])]
        {
            let found = Query::new(a, b, &at(x, y, z)).penetration();
            assert!(
                (Vec3::from(found.separation) - Vec3::from(expected)).norm() < 1e-7,
                "{found:?} for {expected:?}"
            );
        }
    }
}

#[test]
fn a_solid_leaves_an_open_sheet_by_the_nearer_side() {
    let sheet = mesh_of(&[[[-9.0, 0.0, -9.0], [9.0, 0.0, -9.0], [0.0, 0.0, 9.0]]]);
    let cube = cuboid([-1.0; 3], [1.0; 3]);
    for (y, expected) in [(0.75, 0.25), (-0.5, -0.5), (1.0, 0.0)] {
        let mut query = Query::new(&sheet, &cube, &at(0.0, y, 0.0));
        assert!((Vec3::from(query.penetration().separation) - Vec3::y() * expected).norm() < 1e-12);
        assert_eq!(query.overlap_volume(), None);
    }
    assert_eq!(Query::new(&sheet, &sheet, &at(1.0, 0.0, 0.0)).penetration().depth, 0.0);
}

#[test]
fn crossing_curves_are_closed_and_lie_on_both_surfaces() {
    let length = |curve: &Vec<[f64; 3]>| {
        curve.windows(2).map(|ends| (Vec3::from(ends[0]) - Vec3::from(ends[1])).norm()).sum::<f64>()
    };
    let (slab, pin) =
        (cuboid([-3.0, 0.0, -3.0], [3.0, 1.0, 3.0]), cuboid([0.0, -1.0, 0.0], [1.0, 2.0, 0.5]));
    let curves = Query::new(&slab, &pin, &Pose::default()).crossing_curves();
    assert!(curves.len() == 2 && curves.iter().all(|curve| (length(curve) - 3.0).abs() < 1e-14));

    let (rng, ring, mut count) = (&mut rng(5), torus(5), 0);
    for trial in 0..100 {
        let (a, b) = (
            Voxels::random(rng, 3).mesh(rng),
            if trial % 2 == 0 { ring.clone() } else { Voxels::random(rng, 2).mesh(rng).into() },
        );
        let pose = if trial % 4 == 0 {
            random_pose(rng, 1.0)
        } else {
            Pose::from_position(flush_offset(rng)).unwrap()
        };
        for curve in Query::new(&a, &b, &pose).crossing_curves() {
            assert_eq!(curve.first(), curve.last(), "trial {trial}");
            for mesh in [&a, &moved(&b, pose, 1.0)] {
                assert!(
                    mesh.closest_points(&curve).unwrap().iter().all(|found| found.distance < 1e-13)
                );
            }
            count += 1;
        }
    }
    assert!(count > 100, "{count}");
}

/// One face of the cube is split at the middle of an edge, and a triangle of no area fills the gap.
#[test]
fn a_needle_in_a_surface_changes_neither_volume_nor_curves() {
    let cube = cuboid([0.0; 3], [1.0; 3]);
    let mut triangles = corners_of(&cube);
    let [a, b, c] = triangles.swap_remove(0);
    let middle = [0, 1, 2].map(|k| (a[k] + b[k]) / 2.0);
    triangles.extend([[a, middle, c], [middle, b, c], [a, b, middle]]);
    let (rng, patched) = (&mut rng(6), mesh_of(&triangles));
    for _ in 0..200 {
        let pose = random_pose(rng, 0.7);
        let answers = [[&*cube; 2], [&patched, &cube], [&cube, &patched]].map(|[a, b]| {
            let mut query = Query::new(a, b, &pose);
            (query.overlap_volume().unwrap(), query.crossing_curves().len())
        });
        assert!(
            answers.iter().all(|it| (it.0 - answers[0].0).abs() < 1e-14 && it.1 == answers[0].1),
            "{answers:?}"
        );
    }
}

#[test]
fn a_world_answers_in_its_own_coordinates() {
    let (mut world, frame) = (CollisionWorld::new(), random_pose(&mut rng(7), 5.0));
    let cube = |pose, scale| {
        Object::new(cuboid([0.0; 3], [1.0; 3])).with_pose(frame * pose).with_scale(scale)
    };
    let [a, b] = [cube(at(0.0, 0.0, 0.0), 10.0), cube(at(4.0, 9.5, 4.0), 2.0)]
        .map(|it| world.add(it).unwrap());
    let (found, up) = (
        world.penetration(a, b).unwrap(),
        Vec3::from(frame.transform_point([0.0, 0.5, 0.0])) - Vec3::from(frame.position()),
    );
    assert!(
        (Vec3::from(found.separation) - up).norm() < 1e-12 && (found.depth - 0.5).abs() < 1e-12
    );
    assert!((world.overlap_volume(a, b).unwrap().unwrap() - 2.0).abs() < 1e-12);
    assert_eq!(world.penetrations(Against::Itself).unwrap(), [([a, b], found)]);
    let curves = world.crossing_curves(a, b).unwrap();
    assert!(
        curves.len() == 1
            && curves[0]
                .iter()
                .all(|&at| (frame.inverse().transform_point(at)[1] - 10.0).abs() < 1e-12)
    );
    let outside = world.remove(b).unwrap();
    assert_eq!(
        world.penetrations(Against::Object(&outside)).unwrap(),
        [([a, Handle::OUTSIDE], found)]
    );
    assert_eq!(world.penetration(a, b).unwrap_err().kind(), ErrorKind::StaleHandle);
}

#[test]
fn a_pin_more_than_halfway_through_a_ring_goes_back_to_the_hole_if_that_is_nearer() {
    let (ring, pin) = (torus(24), cuboid([-0.2, -2.0, -0.05], [0.2, 2.0, 0.05]));
    let distances = ring.vertices().iter().map(|it| it[0].hypot(it[2]));
    let (inner, outer) =
        distances.fold((f64::MAX, 0.0_f64), |(low, high), it| (low.min(it), high.max(it)));
    for share in [0.3, 0.4, 0.45, 0.48, 0.55, 0.7] {
        let x = inner + share * (outer - inner);
        let depth = Query::new(&ring, &pin, &at(x, 0.0, 0.0)).penetration().depth;
        let expected = (x - inner).min(outer - x) + 0.2;
        assert!((depth - expected).abs() < 0.012, "{depth} for {expected} at {share}");
    }
}

/// The same triangles and a speck far inside, which makes the mesh not convex and leaves its solid as it is.
fn with_speck(mesh: &Mesh) -> Mesh {
    let speck = corners_of(&cuboid([-1e-3; 3], [1e-3; 3]));
    mesh_of(&[corners_of(mesh), speck].concat())
}

#[test]
fn nearly_convex_meshes_get_the_depth_of_the_general_search_and_then_just_touch() {
    let (rng, mut overlaps) = (&mut rng(9), 0);
    for (a, b) in
        [(sphere(8, 0.0), cuboid([-0.3; 3], [0.5; 3])), (sphere(9, 0.02), sphere(6, 0.02))]
    {
        let general = with_speck(&a);
        for _ in 0..150 {
            let pose = random_pose(rng, 1.3);
            let found = Query::new(&a, &b, &pose).penetration();
            let expected = Query::new(&general, &b, &pose).penetration().depth;
            assert!((found.depth - expected).abs() < 2e-3, "{found:?} for {expected}");
            let Some([on_a, on_b]) = found.points else { continue };
            overlaps += 1;
            assert!(
                (Vec3::from(on_a) - Vec3::from(on_b) - Vec3::from(found.separation)).norm() < 1e-7
            );
            let relation = |factor: f64| {
                let shift = Pose::from_position(found.separation.map(|it| it * factor)).unwrap();
                Query::new(&a, &b, &(shift * pose)).relation()
            };
            assert!(
                relation(1.0 + 1e-4) == Relation::Apart && relation(1.0 - 1e-4) != Relation::Apart
            );
        }
    }
    assert!(overlaps > 150, "{overlaps}");
}

#[test]
fn answers_are_the_same_before_and_after_a_mesh_is_refined() {
    let (rng, source) = (&mut rng(10), torus(8));
    let fresh = || Mesh::new(source.vertices(), source.triangles()).unwrap();
    let (refined, mut crossings) = (fresh(), 0);
    refined.refine();
    let (mut early, mut late) = (0, 0);
    for _ in 0..60 {
        let (pose, new) = (random_pose(rng, 1.6), fresh());
        let [mut first, mut second] = [&new, &refined].map(|it| Query::new(it, it, &pose));
        assert_eq!(first.relation(), second.relation());
        (early, late) = (early + first.volume_tests(), late + second.volume_tests());
        crossings += usize::from(first.in_contact());
        assert_eq!(
            (first.closest(), first.penetration()),
            (second.closest(), second.penetration())
        );
    }
    assert!((10..58).contains(&crossings) && early != late, "{crossings}, {early}, {late}");
}
