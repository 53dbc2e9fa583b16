//! What solid a mesh with defects means.

use super::voxels::*;
use super::*;

fn assert_is(triangles: &[Corners], voxels: &Voxels, what: &str) {
    let mesh = mesh_of(triangles);
    let volume = mesh.mass_properties().volume.unwrap_or(f64::NAN);
    assert!((volume - voxels.0.len() as f64).abs() < 1e-9, "{what}: {volume} for {:?}", voxels.0);
    let points: Vec<_> = lattice(-1..10).iter().map(|at| at.map(|k| f64::from(k) / 2.0)).collect();
    for (&point, found) in points.iter().zip(mesh.contains(&points).unwrap()) {
        assert_eq!(found, voxels.contains(point), "{what}: {point:?} in {:?}", voxels.0);
    }
}

#[test]
fn a_solid_is_the_same_whatever_defects_its_export_has() {
    let rng = &mut rng(1);
    for _ in 0..40 {
        let voxels = Voxels::random(rng, 4);
        let sound = voxels.triangles(|| rng.random());
        assert!(mesh_of(&sound).notes().is_empty(), "{:?}", mesh_of(&sound).notes());
        let mut some_turned = sound.clone();
        some_turned[rng.random_range(0..sound.len())].reverse();
        let [a, b, _] = sound[0];
        let needle = [a, b, [0, 1, 2].map(|k| (a[k] + b[k]) / 2.0)];
        let cubes = |diagonal: &mut dyn FnMut() -> bool| -> Vec<Corners> {
            voxels
                .0
                .iter()
                .flat_map(|&cell| Voxels([cell].into()).triangles(&mut *diagonal))
                .collect()
        };
        for (what, triangles) in [
            ("inside out", turned(&sound)),
            ("one turned", some_turned),
            ("twice", sound.repeat(2)),
            ("both windings", [sound.clone(), turned(&sound)].concat()),
            ("some twice", [&sound[..], &sound[3..8]].concat()),
            ("needles", [&sound[..], &[needle, [a, a, b], [[9.0; 3]; 3]]].concat()),
            ("flush cubes", cubes(&mut || true)),
            ("flush cubes, twice", cubes(&mut || true).repeat(2)),
            ("flush cubes, cut at random", cubes(&mut || rng.random())),
            ("sound", sound),
        ] {
            assert_is(&triangles, &voxels, what);
        }
    }
}

#[test]
fn a_mirrored_half_that_shares_a_wall_adds_its_volume() {
    for diagonal in [false, true] {
        let half = |x, diagonal| Voxels([[x, 0, 0]].into()).triangles(|| diagonal);
        let both = [half(0, true), turned(&half(1, diagonal))].concat();
        assert_is(&both, &Voxels([[0, 0, 0], [1, 0, 0]].into()), "halves");
    }
}

#[test]
fn nested_pieces_are_cavities_mirrored_parts_or_nothing() {
    let cube = |half: f64| corners_of(&cuboid([-half; 3], [half; 3]));
    // Whether each of the cubes of half-side 4, 3, 2 and 1 faces outwards, and which layers are solid.
    for (outwards, solid) in [
        ([true, false, true, false], [true, false, true, false]),
        ([false, true, false, true], [true, false, true, false]),
        ([true, false, false, true], [true, false, true, false]),
        ([true, true, false, true], [true; 4]),
        ([false; 4], [true; 4]),
        ([true, false, true, true], [true, false, true, true]),
    ] {
        let piece = |k: usize| {
            if outwards[k] { cube(4.0 - k as f64) } else { turned(&cube(4.0 - k as f64)) }
        };
        let mesh = mesh_of(&[2, 0, 3, 1].map(piece).concat());
        assert_eq!(mesh.contains(&[3.5, 2.5, 1.5, 0.5].map(|x| [x, 0.1, 0.2])).unwrap(), solid);
        let layers = [296.0, 152.0, 56.0, 8.0].into_iter().zip(solid);
        let volume: f64 = layers.filter(|layer| layer.1).map(|layer| layer.0).sum();
        assert!((mesh.mass_properties().volume.unwrap() - volume).abs() < 1e-9, "{outwards:?}");
    }
    // A mirrored part that sticks out of its neighbour is no cavity.
    let mesh =
        mesh_of(&[cube(2.0), turned(&corners_of(&cuboid([1.0; 3], [2.5, 1.5, 1.5])))].concat());
    assert_eq!(mesh.contains(&[[1.5, 1.2, 1.2], [2.2, 1.2, 1.2]]).unwrap(), [true; 2]);
}

#[test]
fn the_closed_pieces_of_an_open_mesh_are_solid() {
    let mut triangles = corners_of(&cuboid([0.0; 3], [1.0; 3]));
    triangles.push([[0.0; 3], [1.0, 0.0, 0.0], [0.0, -5.0, -5.0]]);
    triangles.extend(&corners_of(&cuboid([2.0; 3], [3.0; 3]))[1..]);
    let mesh = mesh_of(&triangles);
    assert!(!mesh.is_closed() && mesh.mass_properties().volume.is_none());
    assert_eq!(mesh.contains(&[[0.5; 3], [2.5; 3]]).unwrap(), [true, false]);
}

#[test]
fn containment_agrees_with_counting_among_many_pieces() {
    let (rng, mut seen) = (&mut rng(2), [0; 2]);
    for _ in 0..60 {
        let voxels = Voxels::random(rng, 4);
        let (solid, specks) =
            (voxels.mesh(rng), [(); 3].map(|()| [(); 3].map(|()| rng.random_range(-1..5))));
        let speck = |cell: [i32; 3]| {
            corners_of(&cuboid(cell.map(|k| f64::from(k) + 0.4), cell.map(|k| f64::from(k) + 0.6)))
        };
        let (dust, frame) = (mesh_of(&specks.map(speck).concat()), random_pose(rng, 9.0));
        let moved: Vec<_> =
            corners_of(&solid).iter().map(|it| it.map(|at| frame.transform_point(at))).collect();
        let is_inside = specks.iter().any(|cell| voxels.0.contains(cell));
        let expected = if is_inside { Relation::Inside } else { Relation::Apart };
        assert_eq!(Query::new(&mesh_of(&moved), &dust, &frame).relation(), expected);
        assert_eq!(Query::new(&dust, &mesh_of(&moved), &frame.inverse()).relation(), expected);
        seen[usize::from(is_inside)] += 1;
    }
    assert!(seen[0] > 10 && seen[1] > 10, "{seen:?}");
}

#[test]
fn a_part_that_rests_on_a_table_is_never_inside_it_and_has_no_depth() {
    let rng = &mut rng(3);
    for _ in 0..2000 {
        let (frame, top) = (random_pose(rng, 3.0), rng.random_range(0.1..3.0));
        let table = cuboid([-2.0, -1.0, -2.0], [2.0, top, 2.0]);
        let part = corners_of(&cuboid([0.0, top, 0.0], [0.1, top + 0.1, 0.1]));
        let part = mesh_of(
            &part.iter().map(|it| it.map(|at| frame.transform_point(at))).collect::<Vec<_>>(),
        );
        for mut query in
            [Query::new(&part, &table, &frame), Query::new(&table, &part, &frame.inverse())]
        {
            assert_ne!(query.relation(), Relation::Inside);
            assert!(query.penetration().depth == 0.0 && query.overlap_volume().unwrap() < 1e-14);
        }
    }
}
