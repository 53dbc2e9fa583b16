//! Points and rays.

use nalgebra::{Matrix3, Vector3};

use super::voxels::*;
use super::*;

type Vec3 = Vector3<f64>;

fn random_point(rng: &mut ChaCha8Rng, half: f64) -> [f64; 3] {
    random_pose(rng, half).position()
}

#[test]
fn signed_distances_from_voxels_are_those_to_the_nearest_cell_of_the_other_kind() {
    let rng = &mut rng(1);
    for _ in 0..20 {
        let voxels = Voxels::random(rng, 4);
        let points: Vec<_> =
            (0..100).map(|i| random_point(rng, [4.0, 4.0, 1e3, 1e12][i % 4])).collect();
        for (&point, found) in
            points.iter().zip(voxels.mesh(rng).signed_distances(&points).unwrap())
        {
            let is_inside = voxels.contains(point);
            let gap = |cell: [i32; 3]| {
                Vec3::from_fn(|k, _| ((point[k] - f64::from(cell[k]) - 0.5).abs() - 0.5).max(0.0))
                    .norm()
            };
            let others =
                lattice(-1..5).into_iter().filter(|cell| voxels.0.contains(cell) != is_inside);
            let truth =
                others.map(gap).fold(f64::MAX, f64::min) * if is_inside { -1.0 } else { 1.0 };
            assert!(
                (found - truth).abs() < 1e-14 * (1.0 + truth.abs()),
                "{point:?}: {found} for {truth}"
            );
        }
    }
    let refusal = cuboid([0.0; 3], [1.0; 3]).contains(&[[0.0; 3], [f64::NAN; 3]]).unwrap_err();
    assert!(refusal.to_string().starts_with("point 1: ") && Ray::new([0.0; 3], [0.0; 3]).is_err());
}

#[test]
fn a_ray_hits_what_solving_for_every_triangle_gives() {
    let (rng, mesh, mut hits) = (&mut rng(2), torus(9), 0);
    for trial in 0..1500 {
        let origin = Vec3::from(random_point(rng, [1.0, 3.0, 1e6][trial % 3]));
        let direction = (Vec3::from(random_point(rng, 0.8)) - origin).normalize();
        let solve = |corners: &Corners| {
            let [a, b, c] = corners.map(Vec3::from);
            let [u, v, t] = Matrix3::from_columns(&[b - a, c - a, -direction])
                .lu()
                .solve(&(origin - a))?
                .into();
            (u >= 0.0 && v >= 0.0 && u + v <= 1.0 && t >= 0.0).then_some(t)
        };
        let truth = corners_of(&mesh).iter().filter_map(solve).reduce(f64::min);
        let ray = Ray::new(origin.into(), direction.into()).unwrap();
        let found = mesh.cast_rays(&[ray, ray.with_max_distance(truth.unwrap_or(0.0) - 1e-6)]);
        assert!(found[0].is_some() == truth.is_some() && found[1].is_none(), "trial {trial}");
        if let Some((hit, truth)) = found[0].zip(truth) {
            assert!(
                (hit.distance - truth).abs() < 1e-7
                    && (origin + direction * truth - Vec3::from(hit.point)).norm() < 1e-7
            );
            hits += 1;
        }
    }
    assert!(hits > 500, "{hits}");
}

#[test]
fn no_ray_slips_out_through_an_edge_or_a_vertex() {
    let rng = &mut rng(3);
    for mesh in
        [sphere(24, 0.1), mesh_of(&subdivided(&corners_of(&cuboid([-1.0; 3], [1.0; 3])))).into()]
    {
        let mut rays = Vec::new();
        for [a, b, _] in corners_of(&mesh).into_iter().map(|it| it.map(Vec3::from)) {
            for (along, half) in
                [(0.0, 0.0), (0.0, 0.3), (0.5, 0.0), (rng.random(), 0.3), (1.0, 0.3)]
            {
                let origin = random_point(rng, half);
                rays.push(
                    Ray::new(origin, (a.lerp(&b, along) - Vec3::from(origin)).into()).unwrap(),
                );
            }
        }
        assert!(mesh.cast_rays(&rays).iter().all(Option::is_some));
    }
}

#[test]
fn a_world_answers_as_its_objects_do_one_by_one() {
    let (rng, mut world, mut baked) = (&mut rng(4), CollisionWorld::new(), Vec::new());
    let (ring, filter) = (torus(4), Filter::new(1, 1));
    assert_eq!(world.signed_distances(&[[0.0; 3]], filter).unwrap(), [f64::INFINITY]);
    for index in 0..30 {
        let (pose, scale) = (random_pose(rng, 2.0), rng.random_range(0.3..2.0));
        let object = Object::new(ring.clone()).with_pose(pose).with_scale(scale);
        let handle =
            world.add(object.with_filter(Filter::new(1 + u32::from(index % 3 == 0), 1))).unwrap();
        let corners: Vec<_> = corners_of(&ring)
            .iter()
            .map(|it| it.map(|at| pose.transform_point(at.map(|k| k * scale))))
            .collect();
        baked.extend((index % 3 != 0).then(|| (handle, mesh_of(&corners))));
    }
    for _ in 0..400 {
        let point = [random_point(rng, 3.0)];
        let ray = [Ray::new(point[0], random_point(rng, 1.0)).unwrap()];
        let agrees = |found: Option<(Handle, SurfacePoint)>,
                      of: &dyn Fn(&Mesh) -> Option<SurfacePoint>| {
            let truth = baked
                .iter()
                .filter_map(|(handle, mesh)| Some((*handle, of(mesh)?)))
                .min_by(|a, b| a.1.distance.total_cmp(&b.1.distance));
            assert_eq!(found.map(|it| it.0), truth.map(|it| it.0));
            assert!(found.zip(truth).is_none_or(|(a, b)| {
                (Vec3::from(a.1.point) - Vec3::from(b.1.point)).norm()
                    + (a.1.distance - b.1.distance).abs()
                    < 1e-11
            }));
        };
        agrees(world.closest_points(&point, filter).unwrap()[0], &|mesh| {
            mesh.closest_points(&point).unwrap().pop()
        });
        agrees(world.cast_rays(&ray, filter)[0], &|mesh| mesh.cast_rays(&ray)[0]);
        let holder = baked.iter().find(|(_, mesh)| mesh.contains(&point).unwrap()[0]);
        assert_eq!(world.containing(&point, filter).unwrap()[0], holder.map(|it| it.0));
        let least = baked
            .iter()
            .map(|(_, mesh)| mesh.signed_distances(&point).unwrap()[0])
            .fold(f64::MAX, f64::min);
        assert!((world.signed_distances(&point, filter).unwrap()[0] - least).abs() < 1e-12);
    }
}
