//! Checks `mesh` at every SIMD level, the other narrow phases and the reference against `brute`.

use geometry::bvh::counts::TestCounts;
use geometry::bvh::front::FrontCache;
use geometry::math::{Vec3, simd};
use geometry::query::context::Context;
use geometry::query::convex::gap::DistanceGoal;
use geometry::query::distance::meshes::closest_of_surfaces;
use geometry::query::intersect::{Relation, crossing_faces, mesh_relation};
use geometry::query::pair::MeshPair;
use geometry::query::support::vertices_past;
use geometry::shape::mesh::{Mesh, jagged};
use geometry::shape::placed::PlacedMesh;
use geometry::triangle::distance::{ClosestPoints, gap_squared, of_triangles};
use geometry::triangle::intersection::triangles_intersect;
use nalgebra::UnitQuaternion;
use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;

use super::reference::reference_relation;
use super::{brute, gjk, model, textbook};
use crate::testing::{cuboid, point, rng, sheet, soup, torus};

struct Checker {
    contexts: Vec<Context>,
    seen: [usize; 3],
}

impl Checker {
    fn new() -> Self {
        let contexts =
            simd::levels().into_iter().map(|(_, level)| Context::at_level(level)).collect();
        Self { contexts, seen: [0; 3] }
    }

    fn agreed(&mut self, a: &PlacedMesh, b: &PlacedMesh) -> Relation {
        let (pair, counts) = (MeshPair::new(a, b), &mut TestCounts::default());
        let truth = brute::Brute::relation(&pair, counts);
        assert_eq!(reference_relation(&pair), truth);
        self.check_models(a, b, truth != Relation::Apart);
        for context in &mut self.contexts {
            assert_eq!(
                mesh_relation(&pair, context),
                truth,
                "{} {} {}",
                pair.scale,
                pair.shift,
                pair.rotation
            );
        }
        self.seen[truth as usize] += 1;
        truth
    }

    /// Models take time to build, so only one pose in a few is tried.
    fn check_models(&self, a: &PlacedMesh, b: &PlacedMesh, truth: bool) {
        fn touches<M: model::Model>(a: &PlacedMesh, b: &PlacedMesh) -> bool {
            let [ours, theirs] = [a, b].map(|it| M::new(it.mesh, it.scale));
            M::touches([&ours, &theirs], [a, b], &mut Context::default())
        }
        let tried: usize = self.seen.iter().sum();
        if tried < 20 || tried.is_multiple_of(13) {
            assert_eq!(touches::<textbook::SphereTree>(a, b), truth);
            assert_eq!(touches::<textbook::AabbTree>(a, b), truth);
            assert_eq!(touches::<textbook::ObbTree>(a, b), truth);
            assert!(touches::<gjk::Hull>(a, b) || !truth);
        }
    }

    /// Halves the way from `b`, in contact, to `far`, apart, until the two are as close as can be.
    fn graze(&mut self, a: &PlacedMesh, mut b: PlacedMesh, mut far: Vec3) {
        if self.agreed(a, &b) == Relation::Apart {
            return;
        }
        for _ in 0..56 {
            let middle = PlacedMesh { position: (b.position + far) / 2.0, ..b };
            match self.agreed(a, &middle) {
                Relation::Apart => far = middle.position,
                _ => b = middle,
            }
        }
    }
}

fn nearest(context: &mut Context, pair: &MeshPair, limit: f64, any: bool) -> Option<ClosestPoints> {
    closest_of_surfaces(pair, DistanceGoal { limit, any }, &mut FrontCache::default(), context)
}

fn shapes(rng: &mut ChaCha8Rng) -> Vec<Mesh> {
    let mut shapes: Vec<_> = [3, 6, 10, 13].map(|degree| jagged::sphere(degree, 0.1, rng)).into();
    shapes.extend([
        jagged::sphere(8, 0.0, rng),
        torus(12, 6),
        sheet(7),
        soup(rng, 90),
        soup(rng, 1),
    ]);
    shapes.extend([cuboid([0.5; 3]), cuboid([1.0, 1e-3, 0.1])]);
    // A mesh from a user gets a refined tree.
    let refined =
        [2, 5, 7].map(|at| Mesh::new(shapes[at].vertices(), shapes[at].triangles()).unwrap());
    shapes.extend(refined);
    shapes
}

fn upright(mesh: &Mesh, scale: f64, position: Vec3) -> PlacedMesh<'_> {
    PlacedMesh { mesh, scale, rotation: UnitQuaternion::identity(), position }
}

fn turned<'a>(
    rng: &mut ChaCha8Rng,
    shapes: &'a [Mesh],
    scale: f64,
    position: Vec3,
) -> PlacedMesh<'a> {
    let rotation = UnitQuaternion::from_scaled_axis(point(rng, 3.0));
    PlacedMesh { rotation, ..upright(shapes.choose(rng).unwrap(), scale, position) }
}

#[test]
fn agree_on_random_poses_of_every_kind_of_mesh() {
    let (rng, mut checker) = (&mut rng(1), Checker::new());
    let shapes = shapes(rng);
    for _ in 0..6000 {
        let (scale, position) = (rng.random_range(0.05..2.0), point(rng, 1.3));
        checker.agreed(
            &turned(rng, &shapes, 1.0, Vec3::zeros()),
            &turned(rng, &shapes, scale, position),
        );
    }
    assert!(checker.seen.iter().all(|&count| count > 30), "{:?}", checker.seen);
}

#[test]
fn agree_when_grazing_at_any_size_and_any_distance_from_the_origin() {
    let (rng, mut checker) = (&mut rng(2), Checker::new());
    let shapes = shapes(rng);
    for trial in 0..420 {
        let size = [1.0, 1e-7, 1e7][trial % 3];
        let ratio: f64 = [1.0, 0.6, 1e-2, 1e-5, 1e-12, 1e3, 1e12][trial % 7];
        let origin = point(rng, size * [0.0, 1e7][trial % 2]);
        let a = turned(rng, &shapes, size, origin);
        let b = turned(rng, &shapes, size * ratio, origin);
        let far = origin + point(rng, 1.0).normalize() * 3.0 * size * (1.0 + ratio);
        checker.graze(&a, b, far);
    }
    assert!(checker.seen[0] > 3000 && checker.seen[1] > 3000, "{:?}", checker.seen);
}

#[test]
fn agree_on_fine_spheres_in_shallow_and_deep_contact() {
    let (rng, mut checker) = (&mut rng(3), Checker::new());
    let shapes = [jagged::sphere(40, 0.1, rng), jagged::sphere(33, 0.01, rng)];
    for trial in 0..120 {
        let apart =
            if trial % 4 == 0 { rng.random_range(1.5..2.0) } else { rng.random_range(2.0..2.2) };
        let position = point(rng, 1.0).normalize() * apart;
        checker.agreed(
            &turned(rng, &shapes, 1.0, Vec3::zeros()),
            &turned(rng, &shapes, 1.0, position),
        );
    }
    assert!(checker.seen[0] > 20 && checker.seen[1] > 20, "{:?}", checker.seen);
}

#[test]
fn agree_on_meshes_modelled_far_from_their_own_origin() {
    let (rng, mut checker) = (&mut rng(4), Checker::new());
    for offset in [1e3, 1e7, 1e12] {
        let offset = point(rng, offset);
        let moved = |mesh: Mesh| {
            Mesh::build(mesh.vertices.iter().map(|v| v + offset).collect(), mesh.faces.clone())
        };
        let shapes: Vec<_> = shapes(rng).into_iter().map(moved).collect();
        for _ in 0..25 {
            let [a, b] = [(); 2].map(|()| {
                let placed = turned(rng, &shapes, 1.0, Vec3::zeros());
                PlacedMesh { position: placed.rotation * -offset, ..placed }
            });
            checker.graze(&a, b, b.position + point(rng, 1.0).normalize() * 5.0);
        }
    }
    assert!(checker.seen[0] > 500 && checker.seen[1] > 500, "{:?}", checker.seen);
}

#[test]
fn touching_counts_at_a_face_an_edge_a_corner_and_in_one_plane() {
    let (cube, sheet, mut checker) = (cuboid([0.5; 3]), sheet(8), Checker::new());
    let cases = [
        (&cube, [1.0, 0.25, 0.0]),
        (&cube, [1.0, 1.0, 0.0]),
        (&cube, [1.0, 1.0, 1.0]),
        (&sheet, [2.0, 0.0, 0.3]),
        (&sheet, [2.0, 0.0, 2.0]),
    ];
    for (mesh, position) in cases {
        let (a, position) = (upright(mesh, 1.0, Vec3::zeros()), Vec3::from(position));
        assert_eq!(checker.agreed(&a, &upright(mesh, 1.0, position)), Relation::Crossing);
        assert_eq!(
            checker.agreed(&a, &upright(mesh, 1.0, position * (1.0 + 1e-15))),
            Relation::Apart
        );
    }
    let floor = upright(&sheet, 1.0, Vec3::zeros());
    let patch = |y| upright(&sheet, 0.01, Vec3::new(0.05, y, 0.05));
    assert_eq!(checker.agreed(&floor, &patch(0.0)), Relation::Crossing);
    assert_eq!(checker.agreed(&floor, &patch(1e-30)), Relation::Apart);
    assert_eq!(checker.agreed(&floor, &floor), Relation::Crossing);
}

#[test]
fn a_closed_mesh_is_solid_and_its_hole_is_not() {
    let (ring, cube, mut checker) = (torus(16, 8), cuboid([0.5; 3]), Checker::new());
    let inside_out =
        Mesh::build(ring.vertices.clone(), ring.faces.iter().map(|&[a, b, c]| [c, b, a]).collect());
    let holed = Mesh::build(ring.vertices.clone(), ring.faces[1..].to_vec());
    for (mesh, in_tube) in
        [(&ring, Relation::Inside), (&inside_out, Relation::Inside), (&holed, Relation::Inside)]
    {
        let big = upright(mesh, 1.0, Vec3::zeros());
        for (x, expected) in [(-0.7, in_tube), (0.0, Relation::Apart)] {
            let small = upright(&cube, 0.1, Vec3::new(x, 0.0, 0.0));
            assert_eq!(checker.agreed(&big, &small), expected);
            assert_eq!(checker.agreed(&small, &big), expected);
        }
    }
}

#[test]
fn the_vertices_past_a_plane_are_those_a_scan_finds() {
    let (rng, mut checker) = (&mut rng(5), Checker::new());
    for mesh in &shapes(rng) {
        for _ in 0..100 {
            let direction = point(rng, 1.0).normalize();
            let along = |vertex: &u32| mesh.vertices[*vertex as usize].dot(&direction);
            let all = 0..mesh.vertices.len() as u32;
            let support = all.clone().map(|vertex| along(&vertex)).fold(f64::MIN, f64::max);
            for limit in [-1e30, support - 0.1, support, support.next_up()] {
                let past: Vec<_> = all.clone().filter(|vertex| along(vertex) >= limit).collect();
                assert!(
                    checker
                        .contexts
                        .iter_mut()
                        .all(|context| vertices_past(mesh, &direction, limit, context) == past)
                );
            }
        }
    }
}

#[test]
fn all_crossing_pairs_and_the_distance_are_those_of_brute_force_at_any_scale() {
    let (rng, mut checker) = (&mut rng(6), Checker::new());
    let (mut crossing, mut found) = (0, Vec::new());
    for size in [1e-4, 1.0, 1e4] {
        let scaled = |mesh: Mesh| {
            Mesh::build(mesh.vertices.iter().map(|v| v * size).collect(), mesh.faces.clone())
        };
        let shapes: Vec<_> = shapes(rng).into_iter().map(scaled).collect();
        for trial in 0..90 {
            let (scale, position) = (
                [1.0, 0.05, 1.0, 30.0][trial % 4],
                point(rng, size * [0.7, 2.0, 500.0][trial % 3]),
            );
            let pair = MeshPair::new(
                &turned(rng, &shapes, 1.0, Vec3::zeros()),
                &turned(rng, &shapes, scale, position),
            );
            let all = (0..pair.a.faces.len() as u32)
                .flat_map(|a| (0..pair.b.faces.len() as u32).map(move |b| [a, b]));
            let meeting: Vec<_> =
                all.clone().filter(|&[a, b]| pair.faces_intersect(a, b)).collect();
            let gap = |[a, b]: [u32; 2]| {
                gap_squared(&of_triangles(&pair.a.triangle(a), &pair.triangle_of_b(b))).sqrt()
            };
            let distance =
                if meeting.is_empty() { all.map(gap).fold(f64::MAX, f64::min) } else { 0.0 };
            crossing += usize::from(distance == 0.0);
            for context in &mut checker.contexts {
                crossing_faces(&pair, context, &mut found);
                assert_eq!(found, meeting);
                assert_eq!(
                    gap_squared(&nearest(context, &pair, f64::INFINITY, false).unwrap()).sqrt(),
                    distance
                );
                assert!(nearest(context, &pair, distance, true).is_some());
                assert_eq!(
                    nearest(context, &pair, 0.999 * distance, true).is_some(),
                    distance == 0.0
                );
            }
        }
    }
    assert!((15..200).contains(&crossing), "{crossing}");
}

/// Two points are the nearest of two convex sets exactly if neither set extends past its own point
/// towards the other.
#[test]
fn the_closest_points_of_two_triangles_meet_the_condition_for_a_minimum() {
    let rng = &mut rng(7);
    for trial in 0..20_000 {
        let [a, b] = [(); 2].map(|()| {
            [(); 3].map(|()| {
                if trial % 2 == 0 { point(rng, 2.0).map(f64::round) } else { point(rng, 2.0) }
            })
        });
        if !triangles_intersect(&a, &b) {
            let [p, q] = of_triangles(&a, &b);
            assert!(
                a.iter().all(|corner| (corner - p).dot(&(q - p)) < 1e-9)
                    && b.iter().all(|corner| (corner - q).dot(&(p - q)) < 1e-9),
                "{a:?} {b:?}"
            );
        }
    }
}
