//! Meshes of overlapping, cracked, shuffled and doubled shells, against counting voxels.

use rand::seq::SliceRandom;

use super::voxels::*;
use super::*;

/// Boxes with corners on a lattice, each a shell of its own, and the voxels that they fill.
fn boxes(rng: &mut ChaCha8Rng) -> (Vec<Vec<Corners>>, Voxels) {
    let mut filled = Voxels(Default::default());
    let shell = |_| {
        let low = [(); 3].map(|()| rng.random_range(0..4));
        let sides = [(); 3].map(|()| rng.random_range(1..4));
        let holds =
            |cell: &[i32; 3]| (0..3).all(|k| (low[k]..low[k] + sides[k]).contains(&cell[k]));
        filled.0.extend(lattice(0..7).into_iter().filter(holds));
        let unit = Voxels([[0; 3]].into()).triangles(|| rng.random());
        mapped(&unit, |at| [0, 1, 2].map(|k| f64::from(low[k]) + f64::from(sides[k]) * at[k]))
    };
    ((0..4).map(shell).collect(), filled)
}

fn mapped(triangles: &[Corners], change: impl Fn([f64; 3]) -> [f64; 3]) -> Vec<Corners> {
    triangles.iter().map(|it| it.map(&change)).collect()
}

fn between(a: [f64; 3], b: [f64; 3], share: f64) -> [f64; 3] {
    [0, 1, 2].map(|k| a[k] + (b[k] - a[k]) * share)
}

/// Gives some triangles a T-junction, and one a small hole.
fn cracked(triangles: &[Corners], rng: &mut ChaCha8Rng) -> Vec<Corners> {
    let mut all = Vec::new();
    for (number, &[a, b, c]) in triangles.iter().enumerate() {
        let on_edge = between(a, b, rng.random_range(0.2..0.8));
        if number == 0 {
            let [p, q, r] = [a, b, c].map(|it| between(between(on_edge, c, 0.4), it, 0.05));
            all.extend([[a, b, q], [a, q, p], [b, c, r], [b, r, q], [c, a, p], [c, p, r]]);
        } else if rng.random_bool(0.3) {
            all.extend([[a, on_edge, c], [on_edge, b, c]]);
        } else {
            all.push([a, b, c]);
        }
    }
    all
}

/// A union of boxes with random defects.
fn defective(rng: &mut ChaCha8Rng) -> (Vec<Corners>, Voxels) {
    let (shells, filled) = boxes(rng);
    let mut triangles = Vec::new();
    for shell in shells {
        let shell = if rng.random() { cracked(&shell, rng) } else { shell };
        triangles.extend(shell.repeat(rng.random_range(1..3)));
    }
    triangles.shuffle(rng);
    (if rng.random_bool(0.2) { turned(&triangles) } else { triangles }, filled)
}

/// The distance from a point to the nearest voxel on the other side of the boundary.
fn signed_distance(voxels: &Voxels, point: [f64; 3]) -> f64 {
    let is_inside = voxels.contains(point);
    let others = lattice(-1..8).into_iter().filter(|cell| voxels.0.contains(cell) != is_inside);
    let gap = |cell: [i32; 3]| {
        let along = |k: usize| ((point[k] - f64::from(cell[k]) - 0.5).abs() - 0.5).max(0.0);
        along(0).hypot(along(1)).hypot(along(2))
    };
    others.map(gap).fold(f64::MAX, f64::min) * if is_inside { -1.0 } else { 1.0 }
}

#[test]
fn a_union_has_the_volume_inertia_and_inside_distance_of_its_voxels_in_any_frame() {
    let rng = &mut rng(1);
    for trial in 0..150 {
        let (triangles, voxels) = defective(rng);
        let frame =
            if trial % 3 == 0 { Pose::default() } else { random_pose(rng, [1.0, 1e3][trial % 2]) };
        let mesh = mesh_of(&mapped(&triangles, |at| frame.transform_point(at)));
        let (found, count) = (mesh.mass_properties(), voxels.0.len() as f64);
        assert!(
            found.volume.is_some_and(|it| (it - count).abs() < 1e-8),
            "{trial}: {found:?} {count}"
        );

        let centers = || voxels.0.iter().map(|cell| cell.map(|k| f64::from(k) + 0.5));
        let center = [0, 1, 2].map(|k| centers().map(|it| it[k]).sum::<f64>() / count);
        let squares = centers().flat_map(|it| [0, 1, 2].map(|k| (it[k] - center[k]).powi(2)));
        let trace: f64 = (0..3).map(|k| found.inertia[k][k]).sum();
        assert!((trace - 2.0 * squares.sum::<f64>() - count / 2.0).abs() < 1e-6, "{trial}");

        let points = [(); 100].map(|()| [(); 3].map(|()| rng.random_range(0.0..6.0)));
        let distances = mesh.signed_distances(&points.map(|it| frame.transform_point(it))).unwrap();
        for (point, found) in points.into_iter().zip(distances) {
            let expected = signed_distance(&voxels, point);
            // From outside, the nearest triangle may be beside a hole.
            let slack = if expected < 0.0 { 1e-8 } else { 0.1 };
            assert!((found - expected).abs() < slack, "{trial}: {found} {expected} at {point:?}");
        }
    }
}

#[test]
fn two_unions_share_the_volume_of_their_voxels_and_cross_in_closed_curves() {
    let rng = &mut rng(2);
    for trial in 0..150 {
        let [(a, of_a), (b, of_b)] = [(); 2].map(|()| defective(rng));
        let offset = [(); 3].map(|()| rng.random_range(-2.0..2.0f64));
        let offset = offset.map(|it| if trial % 2 == 0 { it.round() } else { it });
        let (a, b) = (mesh_of(&a), mesh_of(&b));
        let mut query = Query::new(&a, &b, &Pose::from_position(offset).unwrap());
        let (found, expected) = (query.overlap_volume().unwrap(), of_a.shared(&of_b, offset));
        assert!((found - expected).abs() < 1e-9, "{trial}: {found} {expected}");
        assert_eq!(query.penetration().depth > 0.0, expected > 0.0, "{trial}");
        assert!(
            query.crossing_curves().iter().all(|curve| curve.first() == curve.last()),
            "{trial}"
        );
    }
}

#[test]
fn two_volumes_add_up_to_those_of_their_union_and_their_intersection() {
    let rng = &mut rng(3);
    for trial in 0..60 {
        let size = [1.0, 1e-4, 1e5][trial % 3];
        let [a, b] = [(); 2].map(|()| {
            let frame = random_pose(rng, 1.0);
            mapped(&defective(rng).0, |at| {
                frame.transform_point(at.map(|k| k - 3.0)).map(|k| k * size)
            })
        });
        let outwards = |it: Vec<Corners>| if signed_volume(&it) < 0.0 { turned(&it) } else { it };
        let (a, b) = (outwards(a), outwards(b));
        let meshes = [mesh_of(&a), mesh_of(&b), mesh_of(&[a, b].concat())];
        let [a, b, union] = meshes.each_ref().map(|it| it.mass_properties().volume.unwrap());
        let shared = Query::new(&meshes[0], &meshes[1], &Pose::default()).overlap_volume().unwrap();
        assert!((a + b - union - shared).abs() < 1e-8 * union, "{trial}: {a} {b} {union} {shared}");
    }
}

fn signed_volume(triangles: &[Corners]) -> f64 {
    let term = |[a, b, c]: &Corners, k: usize| {
        a[k] * (b[(k + 1) % 3] * c[(k + 2) % 3] - b[(k + 2) % 3] * c[(k + 1) % 3])
    };
    triangles.iter().flat_map(|it| [0, 1, 2].map(|k| term(it, k))).sum::<f64>() / 6.0
}

/// The sides of a box, each as two triangles: the low and the high one along x, then y, then z.
fn sides(low: [f64; 3], high: [f64; 3]) -> Vec<Corners> {
    let unit = Voxels([[0; 3]].into()).triangles(|| true);
    mapped(&unit, |at| [0, 1, 2].map(|k| low[k] + (high[k] - low[k]) * at[k]))
}

#[test]
fn patches_that_together_enclose_a_space_are_a_solid_however_they_are_wound() {
    let rng = &mut rng(4);
    for growth in [-0.02, -1e-4, 1e-4, 0.02] {
        let patch = |side: &[Corners]| {
            let middle = between(side[0][0], side[0][2], 0.5);
            let side = mapped(&subdivided(side), |at| between(middle, at, 1.0 + growth));
            if rng.random_bool(0.3) && growth.abs() < 0.01 { turned(&side) } else { side }
        };
        let mesh = mesh_of(&Vec::from_iter(sides([0.0; 3], [1.0; 3]).chunks(2).flat_map(patch)));
        assert_eq!(
            mesh.contains(&[[0.5; 3], [0.1; 3], [1.1, 0.5, 0.5]]).unwrap(),
            [true, true, false]
        );
        assert!((mesh.mass_properties().volume.unwrap() - 1.0).abs() < growth.abs(), "{growth}");
    }
}

#[test]
fn an_axle_is_solid_only_if_its_open_ends_are_buried() {
    let axle = &sides([0.0, 0.4, 0.4], [5.0, 0.6, 0.6])[4..];
    let wheel = |x: f64| sides([x - 0.5, 0.0, 0.0], [x + 0.5, 1.0, 1.0]);
    for (wheels, is_solid) in
        [(&[0.0, 5.0][..], true), (&[-0.5, 5.5], true), (&[0.0], false), (&[], false)]
    {
        let triangles = wheels.iter().flat_map(|&x| wheel(x)).chain(axle.iter().copied());
        let mesh = mesh_of(&Vec::from_iter(triangles));
        assert_eq!(mesh.contains(&[[2.5, 0.5, 0.5]]).unwrap(), [is_solid], "{wheels:?}");
        assert_eq!(mesh.is_closed(), is_solid);
    }
}

#[test]
fn bins_of_any_shape_and_bowls_stay_open_and_leave_what_is_in_them_solid() {
    for size in [[1.0; 3], [1.0, 1.0, 50.0], [20.0, 20.0, 1.0], [30.0, 1.0, 30.0]] {
        let bin = subdivided(&subdivided(&sides([0.0; 3], size)[..10]));
        let part = sides([0.1, 0.1, 0.0], [0.3; 3]);
        for triangles in [[&bin[..], &part].concat(), [&bin[..], &turned(&bin), &part].concat()] {
            let mesh = mesh_of(&triangles);
            assert_eq!(mesh.contains(&[[0.5; 3], [0.2; 3]]).unwrap(), [false, true], "{size:?}");
            assert!(!mesh.is_closed());
        }
    }
    let mut cube = sides([-1.0; 3], [1.0; 3]);
    (0..4).for_each(|_| cube = subdivided(&cube));
    let ball = mapped(&cube, |at| at.map(|k| k / at[0].hypot(at[1]).hypot(at[2])));
    for (rim, is_solid) in [(0.0, false), (0.7, false), (0.97, true)] {
        let bowl = Vec::from_iter(ball.iter().copied().filter(|it| it[0][2] < rim));
        assert_eq!(mesh_of(&bowl).contains(&[[0.0, 0.0, -0.5]]).unwrap(), [is_solid], "{rim}");
    }
}

#[test]
fn crossing_meshes_have_a_depth_and_witness_points_at_any_ratio_of_sizes() {
    let floor = cuboid([-1.0, -1.0, -1.0], [1.0, 1.0, 0.0]);
    for size in [0.1, 1e-4, 1e-8] {
        let cube = sides([0.3, 0.2, -size / 4.0], [0.3 + size, 0.2 + size, size]);
        let fin = [[0.3, 0.2, size], [0.3 + size, 0.2, size], [0.3, 0.2 - size, -size / 2.0]];
        let finned = [
            &sides([0.3, 0.2, size], [0.3 + size, 0.2 + size, 2.0 * size])[..],
            &[fin],
            &turned(&[fin]),
        ];
        for (triangles, depth) in [(cube, size / 4.0), (finned.concat(), size / 2.0)] {
            let found = Query::new(&floor, &mesh_of(&triangles), &Pose::default()).penetration();
            let [on_a, on_b] = found.points.unwrap();
            for (value, expected) in [(found.depth, depth), (on_a[2], 0.0), (on_b[2], -depth)] {
                assert!((value - expected).abs() < 1e-4 * size, "{size}: {found:?}");
            }
            assert!((0..2).all(|k| (on_a[k] - on_b[k]).abs() < 1e-4 * size), "{size}: {found:?}");
        }
    }
}

fn tube(inner: f64, outer: f64, length: f64) -> Mesh {
    let profile = [(outer, -0.5), (outer, 0.5), (inner, 0.5), (inner, -0.5)];
    let at = |ring: usize, step: usize| {
        let (radius, height) = profile[ring % 4];
        let (sine, cosine) = (std::f64::consts::TAU * (step % 40) as f64 / 40.0).sin_cos();
        [radius * cosine, radius * sine, height * length]
    };
    let quads = (0..4).flat_map(|ring| (0..40).map(move |step| (ring, step)));
    let triangles = quads.flat_map(|(i, j)| {
        [[at(i, j), at(i, j + 1), at(i + 1, j + 1)], [at(i, j), at(i + 1, j + 1), at(i + 1, j)]]
    });
    mesh_of(&Vec::from_iter(triangles))
}

#[test]
fn a_tube_off_centre_in_its_sleeve_comes_back_sideways() {
    let rng = &mut rng(5);
    let (sleeve, tube) = (tube(0.5, 0.52, 2.0), tube(0.475, 0.495, 2.5));
    for _ in 0..40 {
        let offset = rng.random_range(0.01..0.3);
        let (sine, cosine) = rng.random_range(0.0..7.0f64).sin_cos();
        let position = [offset * cosine, offset * sine, rng.random_range(-0.6..0.6)];
        let found =
            Query::new(&sleeve, &tube, &Pose::from_position(position).unwrap()).penetration();
        assert!((offset - 0.006..offset).contains(&found.depth), "{position:?}: {found:?}");
    }
}

#[test]
fn a_pair_at_exactly_the_distance_is_found_among_many_near_ties() {
    let rng = &mut rng(6);
    let mut plate = sides([0.0; 3], [1.0, 1.0, 0.1]);
    (0..4).for_each(|_| plate = subdivided(&plate));
    for trial in 0..20 {
        let frame = random_pose(rng, 1.0);
        let mesh = mesh_of(&mapped(&plate, |at| frame.transform_point(at)));
        let pose = frame * Pose::from_position([0.01, 0.02, 0.3]).unwrap() * frame.inverse();
        let distance = Query::new(&mesh, &mesh, &pose).closest().distance;
        assert!(Query::new(&mesh, &mesh, &pose).within(distance), "{trial}");
        assert!(!Query::new(&mesh, &mesh, &pose).within(distance * (1.0 - 1e-12)), "{trial}");
    }
}

#[test]
fn a_heap_of_loose_triangles_encloses_nothing() {
    let rng = &mut rng(7);
    for count in [30, 100, 300, 1000] {
        let mut point = || [(); 3].map(|()| rng.random_range(-1.0..1.0));
        let mesh = mesh_of(&Vec::from_iter((0..count).map(|_| [point(), point(), point()])));
        assert_eq!(mesh.contains(&[(); 50].map(|()| point())).unwrap(), [false; 50]);
    }
}

#[test]
fn a_heap_of_flush_boxes_beside_a_hollow_one_has_the_volume_of_its_voxels() {
    let rng = &mut rng(8);
    let mut triangles =
        [sides([10.0; 3], [13.0; 3]), turned(&sides([11.0; 3], [12.0; 3]))].concat();
    let mut filled = std::collections::BTreeSet::new();
    for (shells, voxels) in (0..15).map(|_| boxes(rng)) {
        triangles.extend(shells.concat());
        filled.extend(voxels.0);
    }
    let frame = random_pose(rng, 1.0);
    let mesh = mesh_of(&mapped(&triangles, |at| frame.transform_point(at)));
    assert!((mesh.mass_properties().volume.unwrap() - 26.0 - filled.len() as f64).abs() < 1e-8);
}
