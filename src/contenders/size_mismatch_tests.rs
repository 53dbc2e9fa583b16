//! A small mesh beside a large one: the answers of brute force, for little work.

use super::enclosure::is_enclosed;
use geometry::bvh::front::FrontCache;
use geometry::math::{Vec3, simd};
use geometry::query::context::Context;
use geometry::query::convex::gap::DistanceGoal;
use geometry::query::distance::meshes::closest_of_surfaces;
use geometry::query::intersect::{Relation, crossing_faces, mesh_relation};
use geometry::query::pair::MeshPair;
use geometry::shape::mesh::{Mesh, jagged};
use geometry::shape::placed::PlacedMesh;
use geometry::triangle::distance::{gap_squared, of_triangles};
use nalgebra::UnitQuaternion;
use rand::RngExt;
use rand::rngs::ChaCha8Rng;

use crate::testing::{cuboid, point, rng, sheet, soup, torus};

const ANYWHERE: DistanceGoal = DistanceGoal { limit: f64::INFINITY, any: false };

fn as_users(mesh: &Mesh) -> Mesh {
    Mesh::new(mesh.vertices(), mesh.triangles()).unwrap()
}

/// Loose triangles with no area, or almost none: points, segments and needles.
fn slivers(rng: &mut ChaCha8Rng) -> Mesh {
    let corners = (0..24).flat_map(|index| {
        let (a, b, off) =
            (point(rng, 1.0), point(rng, 1.0), point(rng, 0.1f64.powi(index / 2 + 5)));
        [[a, a, a], [a, b, b], [a, b, (a + b) / 2.0], [a, b, b + off]][index as usize % 4]
    });
    let faces = (0..24).map(|face| [0, 1, 2].map(|corner| 3 * face + corner)).collect();
    as_users(&Mesh::build(corners.collect(), faces))
}

fn placed(mesh: &Mesh, scale: f64, position: Vec3, turn: Vec3) -> PlacedMesh<'_> {
    PlacedMesh { mesh, scale, position, rotation: UnitQuaternion::from_scaled_axis(turn) }
}

fn brute_distance(pair: &MeshPair) -> f64 {
    let gap = |a, b| match pair.faces_intersect(a, b) {
        true => 0.0,
        false => gap_squared(&of_triangles(&pair.a.triangle(a), &pair.triangle_of_b(b))),
    };
    let row = |a| (0..pair.b.faces.len() as u32).map(move |b| gap(a, b));
    (0..pair.a.faces.len() as u32).flat_map(row).fold(f64::MAX, f64::min).sqrt()
}

#[test]
fn relation_and_distance_along_a_path_are_those_of_brute_force() {
    let rng = &mut rng(1);
    let larges = [slivers(rng), as_users(&cuboid([0.5; 3])), as_users(&torus(8, 5)), sheet(3)];
    let smalls = [soup(rng, 30), jagged::sphere(5, 0.1, rng), cuboid([0.5; 3]), slivers(rng)];
    let mut seen = [0; 3];
    for trial in 0..640 {
        let (large, small) = (&larges[trial % 4], &smalls[trial / 4 % 4]);
        let scale = [0.1, 1e-2, 1e-4, 1e-8][trial / 16 % 4];
        // Near a corner, an edge or a face; some have their faces parallel to the large mesh's.
        let [a, b, c] = large.triangle(rng.random_range(0..large.faces.len() as u32));
        let target = [a, (a + b) / 2.0, (a + b + c) / 3.0][trial % 3];
        let start = target + point(rng, [scale, 3.0 * scale, 30.0 * scale, 1.0, 1e4][trial % 5]);
        let turn = point(rng, 3.0) * f64::from(trial % 7 > 0);
        let step = point(rng, 0.02 * scale);
        let mut searches: Vec<_> = (simd::levels().into_iter())
            .map(|(_, level)| (Context::at_level(level), FrontCache::default()))
            .collect();
        for position in [start, start + step, start + 2.0 * step] {
            let both = [
                placed(large, 1.0, Vec3::zeros(), Vec3::zeros()),
                placed(small, scale, position, turn),
            ];
            let pair = MeshPair::new(&both[trial / 64 % 2], &both[1 - trial / 64 % 2]);
            let distance = brute_distance(&pair);
            let (kind, relation) = match distance == 0.0 {
                true => (0, Relation::Crossing),
                false if is_enclosed(&pair) => (1, Relation::Inside),
                false => (2, Relation::Apart),
            };
            seen[kind] += 1;
            let extent = pair.a.radius + pair.b.radius * pair.scale + pair.shift.amax();
            for (context, cache) in &mut searches {
                assert_eq!(mesh_relation(&pair, context), relation, "trial {trial}");
                let points = closest_of_surfaces(&pair, ANYWHERE, cache, context).unwrap();
                let found = gap_squared(&points).sqrt();
                assert!((found - distance).abs() <= 1e-13 * extent, "{trial}: {found} {distance}");
            }
        }
    }
    assert!(seen.iter().all(|&count| count > 50), "{seen:?}");
}

#[test]
fn the_distance_to_a_coarse_mesh_tests_few_of_a_small_one_s_triangles() {
    let rng = &mut rng(2);
    let context = &mut Context::default();
    let (large, small) = (as_users(&torus(8, 5)), jagged::sphere(40, 0.0, rng));
    for _ in 0..50 {
        let pair = MeshPair::new(
            &placed(&large, 1.0, Vec3::zeros(), Vec3::zeros()),
            &placed(&small, 1e-3, point(rng, 2.0), point(rng, 3.0)),
        );
        assert!(
            closest_of_surfaces(&pair, ANYWHERE, &mut FrontCache::default(), context).is_some()
        );
    }
    assert!(context.counts.triangles < 50 * 150, "{}", context.counts.triangles);
}

#[test]
fn a_large_triangle_with_no_area_is_tested_only_against_those_near_its_line() {
    let rng = &mut rng(3);
    let context = &mut Context::default();
    let corners = [[-50.0, 0.0, 0.0], [50.0, 0.0, 0.0], [7.0, 0.0, 0.0]];
    let small = torus(40, 20);
    for face in [[0, 1, 1], [0, 1, 2]] {
        let line = Mesh::new(&corners, &[face]).unwrap();
        let pair = MeshPair::new(
            &placed(&line, 1.0, Vec3::zeros(), Vec3::zeros()),
            &placed(&small, 1.0, point(rng, 0.01), Vec3::zeros()),
        );
        crossing_faces(&pair, context, &mut Vec::new());
    }
    assert!((1..100).contains(&context.counts.triangles), "{}", context.counts.triangles);
}
