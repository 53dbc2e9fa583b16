//! The geometry, used through its public interface. Only the generated shapes are not part of that.

mod clouds;
mod distances;
mod edits;
mod exact;
mod impacts;
mod manifolds;
mod overlaps;
mod probes;
mod shapes;
mod solids;
mod textbook;
mod thickness;
mod unions;
mod voxels;
mod world;

use std::sync::Arc;

use collision_lab_geometry::shape::mesh::{jagged, primitives};
use collision_lab_geometry::*;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

fn rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

fn random_pose(rng: &mut ChaCha8Rng, half: f64) -> Pose {
    let position = [(); 3].map(|()| rng.random_range(-half..=half));
    Pose::new(position, [(); 4].map(|()| rng.random_range(-1.0..1.0))).unwrap()
}

fn at(x: f64, y: f64, z: f64) -> Pose {
    Pose::from_position([x, y, z]).unwrap()
}

fn cuboid(min: [f64; 3], max: [f64; 3]) -> Arc<Mesh> {
    let corner = |i: usize| [0, 1, 2].map(|k| if i >> k & 1 == 1 { max[k] } else { min[k] });
    let quads =
        [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    let faces = quads.map(|[a, b, c, d]| [[a, b, c], [a, c, d]]);
    Mesh::new(&Vec::from_iter((0..8).map(corner)), faces.as_flattened()).unwrap().into()
}

fn sphere(degree: u32, jaggedness: f64) -> Arc<Mesh> {
    jagged::sphere(degree, jaggedness, &mut rng(0)).into()
}

fn torus(degree: u32) -> Arc<Mesh> {
    primitives::torus(2 * degree, degree).into()
}

#[test]
fn a_mesh_gives_back_its_triangles_and_its_mass_properties() {
    let mesh = cuboid([1.0, 0.0, 0.0], [2.0, 2.0, 3.0]);
    let first = mesh.triangles()[0].map(|index| mesh.vertices()[index as usize]);
    assert_eq!(first, [[1.0, 0.0, 0.0], [1.0, 0.0, 3.0], [1.0, 2.0, 3.0]]);
    let MassProperties { area, volume, center_of_mass, inertia, .. } = mesh.mass_properties();
    let found = [&[area, volume.unwrap()][..], &center_of_mass, inertia.as_flattened()].concat();
    let expected = [22.0, 6.0, 1.5, 1.0, 1.5, 6.5, 0.0, 0.0, 0.0, 5.0, 0.0, 0.0, 0.0, 2.5];
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-12), "{found:?}");
}

#[test]
fn every_complete_broad_phase_finds_the_pairs_of_a_slice_and_refuses_a_bad_aabb() {
    let rng = &mut rng(1);
    let corners = (0..300).map(|_| random_pose(rng, 4.0).position());
    let mut aabbs: Vec<_> = corners.map(|min| Aabb::new(min, min.map(|low| low + 1.0))).collect();
    aabbs[7] = Aabb::new([f64::NEG_INFINITY; 3], [f64::INFINITY, -3.0, f64::INFINITY]);
    let all = (0..300).flat_map(|a| (a + 1..300).map(move |b| [a, b]));
    let truth: Vec<[u32; 2]> =
        all.filter(|&[a, b]| aabbs[a as usize].overlaps(&aabbs[b as usize])).collect();
    for kind in BroadPhaseKind::complete() {
        let mut finder = PairFinder::new(kind.to_string().parse().unwrap());
        assert_eq!(finder.find(&aabbs).unwrap(), truth, "{kind}");
        for bad in [Aabb::new([f64::NAN; 3], [0.0; 3]), Aabb::new([1.0; 3], [0.0; 3])] {
            assert_eq!(finder.find(&[aabbs[0], bad]).unwrap_err().place(), Some("AABB 1"));
        }
    }
}
