//! Solids made of unit cubes. Everything about them is flush, and can be worked out by counting.

use std::collections::BTreeSet;

use super::*;

pub type Corners = [[f64; 3]; 3];

#[derive(Clone)]
pub struct Voxels(pub BTreeSet<[i32; 3]>);

pub fn lattice(range: std::ops::Range<i32>) -> Vec<[i32; 3]> {
    let all = || range.clone();
    all().flat_map(|x| all().flat_map(move |y| all().map(move |z| [x, y, z]))).collect()
}

pub fn mesh_of(triangles: &[Corners]) -> Mesh {
    let faces: Vec<_> =
        (0..triangles.len() as u32).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).collect();
    Mesh::new(triangles.as_flattened(), &faces).unwrap()
}

pub fn corners_of(mesh: &Mesh) -> Vec<Corners> {
    mesh.triangles().iter().map(|face| face.map(|at| mesh.vertices()[at as usize])).collect()
}

pub fn turned(triangles: &[Corners]) -> Vec<Corners> {
    triangles.iter().map(|&[a, b, c]| [a, c, b]).collect()
}

/// Each triangle as four.
pub fn subdivided(triangles: &[Corners]) -> Vec<Corners> {
    let middle = |a: [f64; 3], b: [f64; 3]| [0, 1, 2].map(|k| (a[k] + b[k]) / 2.0);
    let split = |&[a, b, c]: &Corners| {
        let (ab, bc, ca) = (middle(a, b), middle(b, c), middle(c, a));
        [[a, ab, ca], [ab, b, bc], [ca, bc, c], [ab, bc, ca]]
    };
    triangles.iter().flat_map(split).collect()
}

impl Voxels {
    pub fn random(rng: &mut ChaCha8Rng, side: i32) -> Self {
        let fill = rng.random_range(0.2..0.95);
        Self(
            lattice(0..side)
                .into_iter()
                .filter(|&cell| cell == [0; 3] || rng.random_bool(fill))
                .collect(),
        )
    }

    /// `diagonal` chooses how each square is cut.
    pub fn triangles(&self, mut diagonal: impl FnMut() -> bool) -> Vec<Corners> {
        let mut triangles = Vec::new();
        for (&cell, side) in self.0.iter().flat_map(|cell| (0..6).map(move |side| (cell, side))) {
            let (axis, up, mut next) = (side / 2, side as i32 % 2, cell);
            next[axis] += 2 * up - 1;
            let [a, b, c, d] = [[0, 0], [up, 1 - up], [1, 1], [1 - up, up]].map(|[u, v]| {
                [0, 1, 2].map(|k| f64::from(cell[k] + [up, u, v][(k + 3 - axis) % 3]))
            });
            if !self.0.contains(&next) {
                triangles.extend(if diagonal() {
                    [[a, b, c], [a, c, d]]
                } else {
                    [[a, b, d], [b, c, d]]
                });
            }
        }
        triangles
    }

    pub fn mesh(&self, rng: &mut ChaCha8Rng) -> Mesh {
        mesh_of(&self.triangles(|| rng.random()))
    }

    pub fn contains(&self, point: [f64; 3]) -> bool {
        self.0
            .iter()
            .any(|cell| (0..3).all(|k| (0.0..=1.0).contains(&(point[k] - f64::from(cell[k])))))
    }

    /// The volume that it shares with another, which is translated.
    pub fn shared(&self, other: &Self, offset: [f64; 3]) -> f64 {
        let of = |a: &[i32; 3], b: &[i32; 3]| -> f64 {
            (0..3).map(|k| (1.0 - (f64::from(b[k] - a[k]) + offset[k]).abs()).max(0.0)).product()
        };
        self.0.iter().flat_map(|a| other.0.iter().map(move |b| of(a, b))).sum()
    }
}
