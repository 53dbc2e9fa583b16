//! The thickness of an overlap, against the largest ball about any point of a fine grid.

use collision_lab_geometry::query::context::Context;
use collision_lab_geometry::query::pair::MeshPair;
use collision_lab_geometry::query::thickness::thickness;
use collision_lab_geometry::shape::mesh::sag::Faceting;
use collision_lab_geometry::shape::placed::PlacedMesh;

use super::voxels::Voxels;
use super::*;

#[test]
fn no_ball_on_a_grid_is_a_tenth_thicker_and_the_ball_that_is_found_fits() {
    let (rng, mut overlaps) = (&mut rng(3), 0);
    for case in 0..60 {
        let mut shape = |kind: usize| match kind % 4 {
            0 => sphere(7, 0.6),
            1 => cuboid([-1.5, -0.1, -0.7], [1.5, 0.1, 0.7]),
            2 => Arc::new(Voxels::random(rng, 3).mesh(rng).scaled([0.5; 3]).unwrap()),
            _ => primitives::torus(7, 5).into(),
        };
        let (a, b, pose) = (shape(case), shape(case / 4), random_pose(rng, 0.6));
        let placed = |mesh, pose: Pose| PlacedMesh {
            mesh,
            scale: 1.0,
            rotation: pose.rotation,
            position: pose.position,
        };
        let pair = MeshPair::new(&placed(&a, Pose::default()), &placed(&b, pose));
        let found = thickness(
            &pair,
            [Faceting::default(); 2],
            1e-7,
            f64::INFINITY,
            &mut Context::default(),
        );

        let diameters = |points: &[[f64; 3]]| {
            let in_b = Vec::from_iter(points.iter().map(|&it| pose.inverse().transform_point(it)));
            let depths = a
                .signed_distances(points)
                .unwrap()
                .into_iter()
                .zip(b.signed_distances(&in_b).unwrap());
            depths.map(|(a, b)| -2.0 * a.max(b)).fold(0.0, f64::max)
        };
        let Aabb { min, max, .. } = a.bounds();
        let point = |n: u32| {
            [0, 1, 2].map(|k| min[k] + (max[k] - min[k]) * f64::from(n >> (5 * k) & 31) / 31.0)
        };
        let on_grid = diameters(&Vec::from_iter((0..1 << 15).map(point)));
        let thickness = found.map_or(0.0, |it| it.thickness);
        assert!(thickness >= 0.9 * on_grid, "case {case}: {thickness} against {on_grid}");
        assert!(
            found.is_none_or(|it| diameters(&[it.center.into()]) >= thickness - 1e-12),
            "case {case}"
        );
        overlaps += usize::from(on_grid > 0.0);
    }
    assert!(overlaps > 40, "{overlaps}");
}
