//! Times of impact against closed forms, and against distances at many sampled times.

use std::f64::consts::PI;

use super::*;

const SAMPLES: u32 = 300;

fn meshes() -> Vec<Arc<Mesh>> {
    let sheet = Mesh::new(&[[0.0; 3], [2.0, 0.0, 0.0], [0.0, 0.0, 1.0]], &[[0, 1, 2]]).unwrap();
    vec![
        sphere(7, 0.5),
        primitives::ring([2.0, 0.1, 2.0].into(), 12, 6).into(),
        cuboid([-2.0, -1e-3, -1e-3], [2.0, 1e-3, 1e-3]),
        cuboid([1.0, 1.0, 1.0], [2.0, 1.01, 1.5]),
        cuboid([-0.01; 3], [0.01; 3]),
        sheet.into(),
    ]
}

fn scaled(mesh: &Mesh, scale: f64) -> Mesh {
    let vertices: Vec<_> = mesh.vertices().iter().map(|it| it.map(|k| k * scale)).collect();
    Mesh::new(&vertices, mesh.triangles()).unwrap()
}

fn random_motion(rng: &mut ChaCha8Rng, scale: f64) -> Motion {
    let [travel, angle] = [[0.0, 1.0, 4.0], [0.0, 0.3, 9.0]].map(|it| it[rng.random_range(0..3)]);
    let mut vector = |size: f64| [(); 3].map(|()| size * rng.random_range(-1.0..1.0));
    let (translation, rotation) = (vector(travel * scale), vector(angle));
    let motion = Motion::new(&random_pose(rng, 1.2 * scale), translation, rotation).unwrap();
    if translation[0] > 0.4 * travel * scale {
        Motion::screw(&motion.at(0.0), &motion.at(1.0))
    } else {
        motion
    }
}

fn gap_at(query: &mut Query, [a, b]: &[Motion; 2], time: f64) -> f64 {
    query.set_pose(&(a.at(time).inverse() * b.at(time)));
    if query.relation() == Relation::Apart { query.closest().distance } else { 0.0 }
}

fn time_of(a: &Mesh, b: &Mesh, motions: [Motion; 2]) -> (Option<f64>, u64) {
    let mut query = Query::new(a, b, &Pose::default());
    let impact = query.time_of_impact(motions, Continuous::default());
    assert!(impact.is_none_or(|it| it.is_resolved));
    (impact.map(|it| it.time), query.volume_tests() + query.triangle_tests())
}

#[test]
fn no_sample_before_an_impact_is_within_the_margin_and_the_impact_is_at_any_scale() {
    let (rng, meshes, mut counts) = (&mut rng(1), meshes(), [0; 3]);
    for case in 0..900 {
        let scale = 10f64.powi(case % 9 - 4);
        let [a, b] = [(); 2].map(|()| scaled(&meshes[rng.random_range(0..meshes.len())], scale));
        let motions = [(); 2].map(|()| random_motion(rng, scale));
        let (margin, tolerance) = ([0.0, 0.0, 0.1 * scale][case as usize / 9 % 3], 1e-7 * scale);
        let options = Continuous::default().with_margin(margin).unwrap().with_tolerance(tolerance);
        let mut query = Query::new(&a, &b, &Pose::default());
        let impact = query.time_of_impact(motions, options.unwrap());
        let end = impact.map_or(1.0, |it| it.time);
        counts[impact.map_or(0, |it| 1 + usize::from(it.time > 0.0))] += 1;
        for sample in (0..=SAMPLES).filter(|_| end > 0.0) {
            let time = end * f64::from(sample) / f64::from(SAMPLES);
            assert!(
                gap_at(&mut query, &motions, time) > margin,
                "case {case} at {time}: {impact:?}"
            );
        }
        let Some(Impact { time, points, normal, is_resolved, .. }) = impact else { continue };
        let gap = gap_at(&mut query, &motions, time);
        assert!(is_resolved && gap <= margin + tolerance, "case {case}: {gap}");
        let apart = (0..3).map(|k| (points[1][k] - points[0][k]) * normal.map_or(0.0, |it| it[k]));
        assert!((apart.sum::<f64>() - gap).abs() <= tolerance, "case {case}: {impact:?}");
        for (mesh, side) in [(&a, 0), (&b, 1)].into_iter().filter(|_| gap > 0.0) {
            let local = motions[side].at(time).inverse().transform_point(points[side]);
            assert!(
                mesh.closest_points(&[local]).unwrap()[0].distance < 1e-9 * scale,
                "case {case}"
            );
        }
    }
    assert!(counts.iter().all(|&count| count > 25), "{counts:?}");
}

#[test]
fn a_blade_meets_a_post_when_the_closed_form_says_whichever_of_them_turns() {
    for scale in [1e-4, 1.0, 1e4] {
        let post = scaled(&cuboid([-0.5, 1.0, -0.5], [0.5, 2.0, 0.5]), scale);
        let blade = scaled(&cuboid([-2.0, -1e-3, -1e-3], [2.0, 1e-3, 1e-3]), scale);
        let corner = 1f64.atan2(0.5) - (1e-3 / 1f64.hypot(0.5)).asin();
        for [of_post, of_blade] in [[0.0, 2.0], [-3.0, 0.0], [5.0, 5.0 + 2.0 * PI], [0.0, 5000.0]] {
            let turning =
                |angle| Motion::new(&Pose::default(), [scale; 3], [0.0, 0.0, angle]).unwrap();
            let time = time_of(&post, &blade, [of_post, of_blade].map(turning)).0.unwrap();
            let early = corner - time * (of_blade - of_post);
            assert!((0.0..5e-6).contains(&early), "{scale} {of_post} {of_blade}: {early}");
        }
    }
}

#[test]
fn a_speck_does_not_pass_through_a_vast_sheet() {
    let sheet = Mesh::new(&[[-1e4, -1e4, 0.0], [1e4, -1e4, 0.0], [0.0, 1e4, 0.0]], &[[0, 1, 2]]);
    let (sheet, speck) = (sheet.unwrap(), cuboid([-1e-4; 3], [1e-4; 3]));
    let motion = Motion::new(&at(30.0, 70.0, 1e3), [5.0, 0.0, -4e3], [0.0, 0.0, 20.0]).unwrap();
    let forwards = time_of(&sheet, &speck, [Motion::default(), motion]).0.unwrap();
    let backwards = time_of(&speck, &sheet, [motion, Motion::default()]).0.unwrap();
    for time in [forwards, backwards] {
        assert!((0.0..1e-7).contains(&(1e3 - 1e-4 - 4e3 * time)), "{time}");
    }
}

#[test]
fn sliding_spinning_and_parting_at_a_tiny_gap_take_few_tests() {
    let floor = cuboid([-9.0, -1.0, -9.0], [9.0, 0.0, 9.0]);
    let puck = primitives::cylinder([1.0; 3].into(), 100);
    for (gap, translation, angle, expected) in [
        (1e-5, [14.0, 0.0, 0.0], 0.0, None),
        (1e-5, [14.0, 0.0, 0.0], 3.0, None),
        (1e-5, [0.0, 9.0, 0.0], 3.0, None),
        (0.0, [3.0, 9.0, 0.0], 3.0, Some(0.0)),
    ] {
        let motion =
            Motion::new(&at(-7.0, 0.5 + gap, 0.0), translation, [0.0, angle, 0.0]).unwrap();
        let forwards = time_of(&floor, &puck, [Motion::default(), motion]);
        for (time, tests) in [forwards, time_of(&puck, &floor, [motion, Motion::default()])] {
            assert!(
                time == expected && tests < 40_000,
                "{translation:?} {angle}: {time:?} {tests}"
            );
        }
    }
}

#[test]
fn a_world_finds_the_impacts_of_a_loop_over_all_pairs_on_any_threads() {
    let (rng, meshes, mut world) = (&mut rng(2), meshes(), CollisionWorld::new());
    let object = |at: usize| {
        let object =
            Object::new(meshes[at % meshes.len()].clone()).with_pose(random_pose(rng, 3.0));
        world.add(object.with_scale([0.5, 1.0][at % 2]).with_static(at >= 9)).unwrap()
    };
    let handles: Vec<_> = (0..14).map(object).collect();
    world.set_ignored(handles[0], handles[1], true).unwrap();
    let poses: Vec<_> = (0..7 * 12).map(|_| random_pose(rng, 3.0)).collect();
    let options = Continuous::default().with_margin(0.05).unwrap();
    let batch = world.batch(&handles[..7], &poses).unwrap();
    let [all, again] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| batch.impacts(Against::Itself, options).unwrap())
    });
    let firsts = batch.first_impact(Against::Itself, options).unwrap();
    assert!(all == again && all.len() == 11 && all.iter().map(Vec::len).sum::<usize>() > 50);
    let objects: Vec<_> = handles.iter().map(|&it| world.object(it).unwrap()).collect();
    let meshes: Vec<_> =
        objects.iter().map(|it| scaled(it.shape.as_mesh().unwrap(), it.scale)).collect();
    for (leg, (hits, first)) in all.iter().zip(firsts).enumerate() {
        let motion = |at: usize| match at < 7 {
            true => Motion::between(&poses[7 * leg + at], &poses[7 * leg + 7 + at]),
            false => Motion::still(&objects[at].pose),
        };
        for (a, b) in (0..14).flat_map(|a| (a + 1..14).map(move |b| (a, b))) {
            let mut query = Query::new(&meshes[a], &meshes[b], &Pose::default());
            let truth =
                query.time_of_impact([a, b].map(motion), options).filter(|_| b > 1 && a < 9);
            let found = hits.iter().find(|hit| hit.0 == [handles[a], handles[b]]);
            assert_eq!(found.is_some(), truth.is_some(), "leg {leg}: {a} and {b}");
            assert!(
                found.zip(truth).is_none_or(|(it, truth)| (it.1.time - truth.time).abs() < 1e-4)
            );
        }
        assert!(hits.is_sorted_by_key(|hit| hit.1.time) && first.is_some() != hits.is_empty());
        assert!(first.is_none_or(|first| (first.1.time - hits[0].1.time).abs() < 1e-4));
    }
}

#[test]
fn an_outside_object_is_swept_from_its_own_pose() {
    let (cube, mut world) = (cuboid([0.0; 3], [1.0; 3]), CollisionWorld::new());
    let handle = world.add(Object::new(cube.clone())).unwrap();
    let (outside, options) =
        (Object::new(cube).with_pose(at(3.0, 0.0, 0.0)), Continuous::default());
    let sweep =
        |ends: &[Pose]| world.impacts(&[Handle::OUTSIDE], ends, Against::Object(&outside), options);
    let [(pair, impact)] = sweep(&[at(-5.0, 0.0, 0.0)]).unwrap()[..] else { panic!() };
    assert!(pair == [handle, Handle::OUTSIDE] && (impact.time - 0.25).abs() < 1e-6);
    assert!(impact.normal.unwrap()[0] > 0.999_999 && sweep(&[]).is_err());
    assert!(options.with_margin(-1.0).is_err() && options.with_tolerance(f64::NAN).is_err());
}

#[test]
fn a_screw_motion_has_the_given_ends_and_a_world_sweeps_its_whole_arc() {
    let rng = &mut rng(5);
    for _ in 0..100 {
        let [start, end] = [(); 2].map(|()| random_pose(rng, 9.0));
        assert!(Motion::screw(&start, &end).at(1.0).displacement(&end, 1.0) < 1e-12);
    }
    // A ball of radius 0.1 swings a quarter turn about the origin, past another halfway.
    let (mut world, half) = (CollisionWorld::new(), 50_f64.sqrt());
    let ball = Object::new(Shape::sphere(0.1).unwrap());
    let swung = world.add(ball.clone().with_pose(at(10.0, 0.0, 0.0))).unwrap();
    world.add(ball.with_pose(at(half, half, 0.0))).unwrap();
    let end = Pose::new([0.0, 10.0, 0.0], [0.0, 0.0, 1.0, 1.0]).unwrap();
    let hits = |is_screw| {
        let options = Continuous::default().with_screw_motion(is_screw);
        world.impacts(&[swung], &[end], Against::Itself, options).unwrap()
    };
    let expected = 0.5 - 2.0 * 0.01_f64.asin() / (PI / 2.0);
    assert!(hits(false).is_empty() && (hits(true)[0].1.time - expected).abs() < 1e-6);
}

/// A band of quadrilaterals around the z axis, from z = -1 to 1.
fn sleeve(sides: u32, radius: f64) -> Mesh {
    let corner = |k: u32| {
        let (sine, cosine) = (2.0 * PI * f64::from(k / 2) / f64::from(sides)).sin_cos();
        [radius * cosine, radius * sine, [-1.0, 1.0][k as usize % 2]]
    };
    let faces = (0..2 * sides).map(|k| [k, k + 1, k + 2].map(|it| it % (2 * sides)));
    Mesh::new(&Vec::from_iter((0..2 * sides).map(corner)), &Vec::from_iter(faces)).unwrap()
}

#[test]
fn a_shaft_in_its_bore_takes_work_in_proportion_to_its_facets_and_hits_if_it_drifts() {
    let turning =
        |drift: f64| Motion::new(&Pose::default(), [drift, 0.0, 0.3], [0.0, 0.0, 6.0]).unwrap();
    let work = [64, 1024].map(|sides| {
        let (bore, shaft) = (sleeve(sides, 1.0), sleeve(sides, 0.995));
        let (time, work) = time_of(&bore, &shaft, [Motion::default(), turning(0.0)]);
        assert!(
            time.is_none() && time_of(&shaft, &bore, [turning(0.0), Motion::default()]).0.is_none()
        );
        assert!(
            time_of(&bore, &shaft, [Motion::default(), turning(0.02)])
                .0
                .is_some_and(|it| it < 0.26)
        );
        work
    });
    assert!(work[1] < 24 * work[0], "{work:?}");
}
