//! Primitives against closed forms, against certificates of optimality, and against fine meshes.

use super::textbook::{Body, V, aligned_pose, direction, shifted, turned};
use super::*;

fn pairs(kinds: usize) -> impl Iterator<Item = [usize; 2]> {
    (0..kinds * kinds)
        .map(move |at| [at / kinds, at % kinds])
        .filter(|&kinds| kinds != [Body::BOUNDED; 2])
}

fn local(pose: &Pose, point: [f64; 3]) -> V {
    pose.inverse().transform_point(point).into()
}

/// The least overlap that a random search over directions finds.
fn least_overlap(a: Body, b: Body, pose: &Pose, rng: &mut ChaCha8Rng) -> f64 {
    let mut best = (f64::INFINITY, V::x());
    for step in 0..500 {
        let along = match step {
            ..200 => direction(rng),
            _ => (best.1 + direction(rng) * 0.95f64.powi(step - 180)).normalize(),
        };
        let overlap = a.overlap(b, pose, along);
        best = if overlap < best.0 { (overlap, along) } else { best };
    }
    best.0
}

#[test]
fn every_pair_of_primitives_has_the_optimal_distance_or_penetration() {
    let rng = &mut rng(1);
    for (kinds, trial) in
        pairs(Body::KINDS).flat_map(|kinds| (0..300).map(move |trial| (kinds, trial)))
    {
        let thinnest = [Some(0.1), Some(1e-3), None][trial % 3];
        let [a, b] = kinds.map(|kind| Body::random(kind, thinnest, rng));
        let pose = if thinnest.is_some() { random_pose(rng, 1.0) } else { aligned_pose(rng) };
        let mut query = Query::of_shapes(a.shape(), b.shape(), &pose);
        let (signed, case) = (query.signed_distance().unwrap(), format!("{a:?} {b:?} {pose:?}"));
        let on_both = |[p, q]: [[f64; 3]; 2]| {
            a.signed_distance(p.into()).abs().max(b.signed_distance(local(&pose, q)).abs())
        };
        assert!(query.in_contact() == (signed <= 0.0) || signed.abs() < 1e-10, "{case}");
        if signed > 1e-9 {
            // Two points at that distance, and a plane that leaves no less, prove it.
            let Closest { distance, on_a, on_b, .. } = query.closest();
            let normal = query.manifold(distance * 1.001).unwrap()[0].normal;
            assert!(on_both([on_a, on_b]) < 1e-9 && (distance - signed).abs() < 1e-10, "{case}");
            assert!(((V::from(on_a) - V::from(on_b)).norm() - distance).abs() < 1e-12, "{case}");
            assert!((a.overlap(b, &pose, normal.into()) + distance).abs() < 1e-9, "{case}");
            assert!(query.within(distance + 1e-9) && !query.within(distance - 1e-9), "{case}");
        } else if signed < -1e-9 {
            let Penetration { depth, separation, points, .. } = query.penetration().unwrap();
            assert!((depth + signed).abs() < 1e-10, "{case}");
            assert!(
                (a.overlap(b, &pose, V::from(separation) / depth) - depth).abs() < 1e-9,
                "{case}"
            );
            assert!(depth < least_overlap(a, b, &pose, rng) + 1e-9, "{case}");
            assert!(on_both(points.unwrap()) < 1e-6, "{} {case}", on_both(points.unwrap()));
        }
    }
}

#[test]
fn a_long_wire_has_its_true_distance_from_a_cylinder() {
    let rng = &mut rng(3);
    let (drum, wire) = (Body::Cylinder(0.75, 0.25), Body::Capsule(1e-3, 150.0));
    let mut apart = 0;
    for _ in 0..300 {
        let pose = random_pose(rng, 1.5);
        let (start, [x, y, z, w]) = (V::from(pose.position()), pose.rotation());
        let axis =
            V::new(2.0 * (x * z + w * y), 2.0 * (y * z - w * x), 1.0 - 2.0 * (x * x + y * y));
        let gap = |along: f64| drum.signed_distance(start + axis * along) - 1e-3;
        let (nearest, _) = (0..100).fold((-150.0, 150.0), |(low, high), _| {
            let third = (high - low) / 3.0;
            match gap(low + third) < gap(high - third) {
                true => (low, high - third),
                false => (low + third, high),
            }
        });
        if gap(nearest) > 0.0 {
            let mut query = Query::of_shapes(drum.shape(), wire.shape(), &pose);
            for found in [query.closest().distance, query.signed_distance().unwrap()] {
                assert!((found - gap(nearest)).abs() < 1e-9, "{found} {} {pose:?}", gap(nearest));
            }
            apart += 1;
        }
    }
    assert!(apart > 50);
}

#[test]
fn primitives_a_hair_apart_are_told_from_those_that_overlap_by_one() {
    let rng = &mut rng(2);
    for kinds in pairs(Body::KINDS).flat_map(|kinds| [kinds; 100]) {
        let [a, b] = kinds.map(|kind| Body::random(kind, Some(0.01), rng));
        let pose = random_pose(rng, 3.0);
        let mut query = Query::of_shapes(a.shape(), b.shape(), &pose);
        let signed = query.signed_distance().unwrap();
        let normal = V::from(query.manifold(signed.max(0.0) + 1e-6).unwrap()[0].normal);
        let touching = shifted(&pose, normal * -signed);
        // Past a sharp corner, only a move towards the other's centre is sure to lead into it.
        let is_bounded = !kinds.contains(&Body::BOUNDED);
        let outwards = if is_bounded { V::from(touching.position()).normalize() } else { normal };
        for (gap, along) in [(1e-8, normal), (-1e-7, outwards)] {
            query.set_pose(&shifted(&touching, along * gap));
            let found = query.signed_distance().unwrap();
            let expected = if gap > 0.0 { gap - 1e-9..gap + 1e-9 } else { gap - 1e-9..0.0 };
            assert!(expected.contains(&found), "{found} for {gap}: {a:?} {b:?} {pose:?}");
            assert_eq!(query.in_contact(), gap < 0.0, "{a:?} {b:?} {pose:?}");
        }
    }
}

/// Either or both of a pair as a fine mesh must give the answers of the primitives.
#[test]
fn fine_meshes_agree_with_the_primitives_that_they_stand_for() {
    let rng = &mut rng(3);
    for (kinds, trial) in
        pairs(Body::KINDS).flat_map(|kinds| (0..3).map(move |trial| (kinds, trial)))
    {
        let mut bodies = kinds.map(|kind| Body::random(kind, Some(0.1), rng));
        if let (1, Body::Box(half)) = (trial, &mut bodies[0]) {
            *half *= 4.0;
        }
        let (exact, meshes) = (bodies.map(Body::shape), bodies.map(|it| Shape::from(it.mesh(64))));
        let sag = 0.006;
        for _ in 0..8 {
            let (pose, end) = (random_pose(rng, 1.3), random_pose(rng, 2.0));
            let motions = [
                Motion::between(&Pose::default(), &random_pose(rng, 0.3)),
                Motion::between(&pose, &end),
            ];
            let mut truth = Query::of_shapes(exact[0].clone(), exact[1].clone(), &pose);
            let (signed, surfaces) = (truth.signed_distance().unwrap(), truth.closest().distance);
            let mut time = |margin| {
                let impact = truth
                    .time_of_impact(motions, Continuous::default().with_margin(margin).unwrap());
                impact.map_or(2.0, |it| it.time)
            };
            let times = time(0.1 + sag)..=time(0.1 - sag);
            for [a, b] in
                [[&meshes[0], &exact[1]], [&exact[0], &meshes[1]], [&meshes[0], &meshes[1]]]
            {
                let mut query = Query::of_shapes(a.clone(), b.clone(), &pose);
                let case = format!("{a:?} {b:?} {bodies:?} {pose:?}");
                assert!((query.signed_distance().unwrap() - signed).abs() < sag, "{signed} {case}");
                assert!((query.closest().distance - surfaces).abs() < sag, "{surfaces} {case}");
                if signed.abs() > sag
                    && (surfaces > sag || query.closest().distance == 0.0 && surfaces == 0.0)
                {
                    assert_eq!(query.relation(), truth.relation(), "{case}");
                }
                let impact =
                    query.time_of_impact(motions, Continuous::default().with_margin(0.1).unwrap());
                assert!(
                    times.contains(&impact.map_or(2.0, |it| it.time)),
                    "{times:?} {impact:?} {case}"
                );
            }
        }
    }
}

#[test]
fn a_time_of_impact_is_never_late_and_is_within_its_tolerance() {
    let rng = &mut rng(4);
    let ring = Shape::from(torus(8));
    let cloud = Vec::from_iter((0..200).map(|_| random_pose(rng, 0.7).position()));
    let cloud = Shape::point_cloud(&cloud, 0.02).unwrap();
    let mut hits = 0;
    for (kinds, trial) in
        pairs(Body::KINDS + 2).flat_map(|kinds| (0..12).map(move |trial| (kinds, trial)))
    {
        let [a, b] = kinds.map(|kind| match kind {
            ..Body::KINDS => Body::random(kind, Some(0.01), rng).shape(),
            Body::KINDS => ring.clone(),
            _ => cloud.clone(),
        });
        let spin = [0.0, 1.0, 12.0][trial % 3];
        let motions = [0.5, 3.0].map(|reach| {
            let start = random_pose(rng, reach);
            let travel = direction(rng) * 0.5 - V::from(start.position()) * 1.5;
            Motion::new(&start, travel.into(), (direction(rng) * spin).into()).unwrap()
        });
        let mut query = Query::of_shapes(a, b, &Pose::default());
        let impact =
            query.time_of_impact(motions, Continuous::default().with_tolerance(1e-7).unwrap());
        let pose = |time: f64| motions[0].at(time).inverse() * motions[1].at(time);
        let time = impact.map_or(1.0, |it| it.time);
        for step in (0..=200).filter(|_| time > 0.0) {
            query.set_pose(&pose(time * f64::from(step) / 200.0));
            assert!(!query.in_contact(), "{kinds:?} {trial} {impact:?}");
        }
        if let Some(Impact { time, points, is_resolved, normal, .. }) = impact {
            query.set_pose(&pose(time));
            assert!(
                is_resolved && (query.in_contact() || query.within(1.01e-7)),
                "{kinds:?} {trial}"
            );
            assert!(
                (V::from(points[0]) - V::from(points[1])).norm() < 1.01e-7,
                "{kinds:?} {trial}"
            );
            assert_eq!(normal.is_some(), time > 0.0);
            hits += usize::from(time > 0.0);
        }
    }
    assert!(hits > 200, "{hits}");
}

#[test]
fn a_shaft_spins_freely_in_a_close_bore_and_a_wheel_just_above_a_floor() {
    let shaft = Shape::cylinder(0.39, 3.0).unwrap();
    let upright = Pose::new([0.0; 3], [1.0, 0.0, 0.0, 1.0]).unwrap();
    let spinning = Motion::new(&upright, [0.0; 3], [0.0, 5000.0, 0.0]).unwrap();
    let mut query = Query::of_shapes(torus(32), shaft.clone(), &upright);
    assert_eq!(query.time_of_impact([Motion::default(), spinning], Continuous::default()), None);
    let floor = Shape::half_space([0.0, 0.0, 1.0]).unwrap();
    let rolling =
        Motion::new(&(at(0.0, 0.0, 0.39001) * upright), [390.0, 0.0, 0.0], [0.0, 1000.0, 0.0]);
    let mut query = Query::of_shapes(floor, shaft, &upright);
    assert_eq!(
        query.time_of_impact([Motion::default(), rolling.unwrap()], Continuous::default()),
        None
    );
}

#[test]
fn points_and_rays_agree_with_the_formulas_at_any_scale_and_padding() {
    let rng = &mut rng(5);
    for trial in 0..180 {
        let (kind, padding) = (trial % 6, [0.0, 0.2][trial / 6 % 2]);
        let body = Body::random(if kind == 5 { 1 } else { kind }, Some(0.1), rng);
        let shape = if kind == 5 { body.mesh(0).into() } else { body.shape() };
        let (pose, scale) = (random_pose(rng, 0.5), rng.random_range(0.5..2.0));
        let mut world = CollisionWorld::new();
        world
            .add(Object::new(shape).with_pose(pose).with_scale(scale).with_padding(padding))
            .unwrap();
        let truth =
            |point: V| body.signed_distance(local(&pose, point.into()) / scale) * scale - padding;
        for _ in 0..30 {
            let (point, along, all) =
                (random_pose(rng, 1.2).position(), direction(rng), Filter::default());
            let expected = truth(point.into());
            assert!(
                (world.signed_distances(&[point], all).unwrap()[0] - expected).abs() < 1e-12,
                "{body:?}"
            );
            assert_eq!(world.containing(&[point], all).unwrap()[0].is_some(), expected <= 0.0);
            let closest = world.closest_points(&[point], all).unwrap()[0].unwrap().1;
            assert!(
                (closest.distance - expected.abs()).abs() < 1e-12
                    && truth(closest.point.into()).abs() < 1e-12
            );
            let hit =
                world.cast_rays(&[Ray::new(point, along.into()).unwrap()], all)[0].map(|it| it.1);
            assert!(
                hit.is_none_or(|it| truth(it.point.into()).abs() < 1e-9),
                "{body:?} {padding} {hit:?}"
            );
            let length = hit.map_or(8.0, |it| it.distance);
            let before = (0..200)
                .map(|step| truth(V::from(point) + along * (length * f64::from(step) / 200.0)));
            assert!(before.into_iter().all(|it| it * expected > 0.0), "{body:?} {padding} {hit:?}");
        }
    }
}

#[test]
fn padding_takes_its_width_off_every_signed_distance_of_convex_shapes() {
    let rng = &mut rng(6);
    for trial in 0..600 {
        let bodies = [trial % 5, trial / 5 % 4].map(|kind| Body::random(kind, Some(0.2), rng));
        let shapes = bodies.map(|it| {
            if matches!(it, Body::Box(_)) && trial % 3 > 0 { it.mesh(0).into() } else { it.shape() }
        });
        let (poses, scale) =
            ([random_pose(rng, 0.7), random_pose(rng, 1.5)], rng.random_range(0.5..2.0));
        let mut plain = Query::of_shapes(
            bodies[0].shape(),
            bodies[1].shape(),
            &(poses[0].inverse() * poses[1]),
        );
        let expected = plain.signed_distance().unwrap() * scale - 0.3;
        let mut world = CollisionWorld::new();
        let [a, b] = [0, 1].map(|side| {
            let pose = shifted(&poses[side], V::from(poses[side].position()) * (scale - 1.0));
            let object = Object::new(shapes[side].clone()).with_pose(pose).with_scale(scale);
            world.add(object.with_padding([0.1, 0.2][side])).unwrap()
        });
        let distance = world.nearest(Against::Itself).unwrap().unwrap().distance;
        let found = distance - world.penetration(a, b).unwrap().depth;
        assert!((found - expected).abs() < 1e-7, "{found} for {expected}: {bodies:?} {shapes:?}");
        assert_eq!(world.any_contact(Against::Itself).unwrap(), expected <= 0.0);
    }
}

#[test]
fn a_primitive_leaves_a_concave_mesh_by_a_short_way_that_frees_it() {
    let rng = &mut rng(7);
    let ring = torus(12);
    let (mut ours, mut faceted) = (0.0, 0.0);
    for trial in 0..160 {
        let body = Body::random(trial % Body::BOUNDED, Some(0.05), rng);
        let pose = random_pose(rng, 0.8);
        let mut query = Query::of_shapes(ring.clone(), body.shape(), &pose);
        let Penetration { depth, separation, .. } = query.penetration().unwrap();
        assert_eq!(depth > 0.0, query.in_contact(), "{body:?} {pose:?}");
        if depth > 0.0 {
            query.set_pose(&shifted(&pose, separation.into()));
            assert!(query.signed_distance().unwrap().abs() < 1e-7, "{body:?} {pose:?}");
            (ours, faceted) = (
                ours + depth,
                faceted + Query::new(&ring, &body.mesh(32), &pose).penetration().depth,
            );
        }
    }
    assert!(ours < 1.02 * faceted, "{ours} against {faceted}");
}

#[test]
fn exact_fits_touch_and_a_ball_in_a_corner_leaves_along_its_diagonal() {
    let walls = [
        cuboid([-1.0, -1.0, -1.0], [0.0, 3.0, 3.0]),
        cuboid([-1.0, -1.0, -1.0], [3.0, 0.0, 3.0]),
        cuboid([2.0, -1.0, -1.0], [3.0, 3.0, 3.0]),
    ];
    let vertices = walls.iter().flat_map(|it| it.vertices().to_vec());
    let faces = (0..)
        .zip(&walls)
        .flat_map(|(at, it)| it.triangles().iter().map(move |face| face.map(|k| k + 8 * at)));
    let channel =
        Shape::from(Mesh::new(&Vec::from_iter(vertices), &Vec::from_iter(faces)).unwrap());
    let found = Query::of_shapes(channel.clone(), Shape::sphere(0.5).unwrap(), &at(0.4, 0.3, 1.0))
        .penetration();
    assert!((V::from(found.unwrap().separation) - V::new(0.1, 0.2, 0.0)).norm() < 1e-12);
    for fit in [
        Shape::sphere(1.0),
        Shape::cuboid([2.0; 3]),
        Shape::cylinder(1.0, 1.0),
        Shape::capsule(1.0, 1.0),
    ] {
        let mut query = Query::of_shapes(channel.clone(), fit.unwrap(), &at(1.0, 1.0, 1.0));
        assert!(query.in_contact() && query.penetration().unwrap().depth == 0.0);
        query.set_pose(&at(1.1, 1.5, 1.0));
        assert!((query.penetration().unwrap().depth - 0.1).abs() < 1e-8);
    }
}

#[test]
fn a_small_part_has_its_true_height_over_a_huge_floor_and_far_from_the_origin() {
    let rng = &mut rng(8);
    let floors = [
        (Shape::cuboid([1e6; 3]).unwrap(), -5e5),
        (Shape::cylinder(1e6, 2.0).unwrap(), -1.0),
        (Shape::half_space([0.0, 0.0, 1.0]).unwrap(), 0.0),
        (cuboid([-5e5, -5e5, -1e6], [5e5, 5e5, 0.0]).into(), 0.0),
    ];
    for trial in 0..640 {
        let (floor, level) = &floors[trial % 4];
        let body = Body::random(trial / 4 % 4, Some(0.1), rng);
        let is_mesh = matches!(body, Body::Box(_)) && trial % 32 < 16;
        let pose = shifted(&random_pose(rng, 0.1), V::new(3e4, -2e5, 0.0));
        let mut world = CollisionWorld::new();
        let part =
            Object::new(if is_mesh { body.mesh(0).into() } else { body.shape() }).with_scale(0.05);
        let part = world.add(part.with_pose(pose)).unwrap();
        let floor = world.add(Object::new(floor.clone()).with_pose(at(0.0, 0.0, *level))).unwrap();
        let expected = pose.position()[2] - 0.05 * body.extent(turned(&pose.inverse(), -V::z()));
        let found = world.nearest(Against::Itself).unwrap().unwrap().distance
            - world.penetration(part, floor).unwrap().depth;
        assert!(
            (found - expected).abs() < 1e-6,
            "{found} for {expected}: floor {} {body:?} {is_mesh}",
            trial % 4
        );
    }
}

#[test]
fn a_mirrored_mesh_is_a_solid_with_the_scaled_volume() {
    let mirrored = cuboid([1.0; 3], [2.0; 3]).scaled([-2.0, 3.0, 0.5]).unwrap();
    assert_eq!(mirrored.bounds(), Aabb::new([-4.0, 3.0, 0.5], [-2.0, 6.0, 1.0]));
    assert!(
        (mirrored.mass_properties().volume.unwrap() - 3.0).abs() < 1e-12
            && mirrored.notes().is_empty()
    );
    assert!(mirrored.scaled([1.0, 0.0, 1.0]).is_err());
}

#[test]
fn two_half_spaces_answer_what_has_a_meaning_and_refuse_the_rest() {
    let [up, down, aside] = [[0.0, 0.0, 1.0], [0.0, 0.0, -1.0], [1.0, 0.0, 0.0]]
        .map(|it| Shape::half_space(it).unwrap());
    let mut facing = Query::of_shapes(up.clone(), down, &at(5.0, 0.0, 2.0));
    assert_eq!((facing.signed_distance().unwrap(), facing.closest().distance), (2.0, 2.0));
    let closing = Motion::between(&at(0.0, 0.0, 2.0), &at(0.0, 0.0, -2.0));
    let time =
        facing.time_of_impact([Motion::default(), closing], Continuous::default()).unwrap().time;
    assert!(time <= 0.5 && time > 0.4999);
    let mut crossing = Query::of_shapes(up, aside, &at(-5.0, 0.0, 2.0));
    assert!(crossing.in_contact() && crossing.closest().distance == 0.0);
    assert!(crossing.penetration().is_err() && crossing.manifold(0.0).is_err());
}

#[test]
fn bad_sizes_are_refused() {
    for bad in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        let made = [
            Shape::sphere(bad),
            Shape::cuboid([1.0, bad, 1.0]),
            Shape::cylinder(1.0, bad),
            Shape::capsule(bad, 1.0),
        ];
        assert!(made.iter().all(Result::is_err), "{bad}");
    }
    assert!(Shape::half_space([0.0; 3]).is_err() && Shape::point_cloud(&[], 1.0).is_err());
    assert_eq!(
        Shape::point_cloud(&[[0.0; 3], [f64::NAN; 3]], 1.0).unwrap_err().place(),
        Some("point 1")
    );
    assert!(CollisionWorld::new().add(Object::new(torus(4)).with_padding(-1.0)).is_err());
}
