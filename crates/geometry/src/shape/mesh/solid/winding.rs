//! Groups a mesh's closed surfaces into pieces, each of which is wound consistently.
//!
//! A *sheet* is a set of triangles that are joined by edges with exactly two. The majority of its
//! area decides its winding. Most sheets are closed, and so are pieces. Where more triangles meet at
//! an edge, the sheets that end there make up one piece together.

use std::collections::HashMap;

use super::faces::{area_vector, beside};
use crate::bvh::ray::RayCull;
use crate::bvh::surface::Surface;
use crate::math::disjoint_sets::DisjointSets;
use crate::math::predicates::AxisRay;
use crate::math::simd::{self, dispatch};
use crate::shape::mesh::edges::{EdgeTable, HalfEdge};
use crate::shape::mesh::topology::{NO_PIECE, Role};

pub(super) struct Pieces {
    pub count: usize,
    pub of_face: Vec<u32>,
    /// For each triangle, whether it must be turned over.
    pub is_turned: Vec<bool>,
}

/// Each triangle's sheet, which is named by its first triangle.
type Sheets = Vec<u32>;

impl Pieces {
    /// Returns `None` if no choice of windings is consistent.
    pub fn of(mesh: &Surface, edges: &EdgeTable, roles: &mut [Role]) -> Option<Self> {
        let (sheets, is_turned) = sheets(mesh, edges)?;
        let mut pieces = Self { count: 0, of_face: vec![NO_PIECE; sheets.len()], is_turned };
        let (mut sets, mut ending) = (DisjointSets::new(sheets.len()), Vec::new());
        // For each sheet that is not closed, whether it ends at an edge that is out of balance.
        let mut open_sheets = HashMap::new();
        for uses in edges.iter().filter(|uses| uses.len() > 2) {
            ending.clear();
            ending.extend(uses.iter().map(|it| (sheets[it.face as usize], pieces.way(it))));
            ending.sort_unstable();
            let net = |uses: &[(u32, i32)]| uses.iter().map(|it| it.1).sum::<i32>();
            let mut first = None;
            for own in ending.chunk_by(|a, b| a.0 == b.0).filter(|own| net(own) != 0) {
                sets.join(*first.get_or_insert(own[0].0), own[0].0);
                *open_sheets.entry(own[0].0).or_insert(false) |= net(&ending) != 0;
            }
        }
        for face in (0..sheets.len()).filter(|&face| roles[face] == Role::Solid) {
            let first = sets.root(sheets[face]) as usize;
            pieces.of_face[face] =
                if first == face { pieces.count as u32 } else { pieces.of_face[first] };
            pieces.count += usize::from(first == face);
        }
        if open_sheets.is_empty() {
            return Some(pieces);
        }
        let weights = pieces.sheet_weights(mesh, &sheets, &open_sheets);
        let weight = |face: u32| weights.get(&sheets[face as usize]).copied().unwrap_or(1);
        let net =
            |uses: &[HalfEdge]| uses.iter().map(|it| pieces.way(it) * weight(it.face)).sum::<i32>();
        if edges.iter().any(|uses| uses.len() > 2 && net(uses) != 0) {
            return None;
        }
        for (face, role) in roles.iter_mut().enumerate() {
            match weight(face as u32) {
                0 => (*role, pieces.of_face[face]) = (Role::Inner, NO_PIECE),
                weight => pieces.is_turned[face] ^= weight < 0,
            }
        }
        Some(pieces)
    }

    /// -1 if the triangle is to be turned over, and otherwise 1.
    pub fn sign(&self, face: u32) -> i32 {
        if self.is_turned[face as usize] { -1 } else { 1 }
    }

    fn way(&self, it: &HalfEdge) -> i32 {
        self.sign(it.face) * if it.is_forward { 1 } else { -1 }
    }

    /// For the sheets of each piece whose sheets disagree: 1 for one with the solid only behind it,
    /// -1 with the solid only in front, and 0 otherwise.
    fn sheet_weights(
        &self,
        mesh: &Surface,
        sheets: &Sheets,
        open: &HashMap<u32, bool>,
    ) -> HashMap<u32, i32> {
        let mut largest: HashMap<u32, (f64, u32)> = HashMap::new();
        for (face, sheet) in (0..).zip(sheets).filter(|(_, sheet)| open.contains_key(sheet)) {
            let (area, best) =
                (area_vector(mesh, face).norm(), largest.entry(*sheet).or_insert((0.0, face)));
            if area > best.0 {
                *best = (area, face);
            }
        }
        // For each piece, whether it is out of balance, winds forwards anywhere, and backwards anywhere.
        let (mut traits, mut stack) = (vec![[false; 3]; self.count], Vec::new());
        let sides = |(sheet, (_, face)): (u32, (f64, u32))| {
            let piece = self.of_face[face as usize];
            let windings = [-1, 1].map(|side| {
                let start = beside(mesh, face, f64::from(side * self.sign(face)));
                self.winding(mesh, piece, &AxisRay::away_from(&mesh.center, start, 1), &mut stack)
            });
            let found =
                [open[&sheet], windings.iter().any(|&w| w > 0), windings.iter().any(|&w| w < 0)];
            traits[piece as usize].iter_mut().zip(found).for_each(|(all, one)| *all |= one);
            (sheet, piece, windings)
        };
        let sides: Vec<_> = largest.into_iter().map(sides).collect();
        let weight = |(sheet, piece, windings): (u32, u32, [i32; 2])| {
            let [behind, in_front] = match traits[piece as usize] {
                // Only the parity of a winding number means anything if the windings do not fit.
                [true, _, _] => windings.map(|winding| winding & 1),
                [_, true, true] => windings.map(|winding| i32::from(winding != 0)),
                _ => return None,
            };
            Some((sheet, behind - in_front))
        };
        sides.into_iter().filter_map(weight).collect()
    }
}

/// The sheets, and which triangles disagree with the majority of theirs. Returns `None` if a sheet
/// has only one side.
fn sheets(mesh: &Surface, edges: &EdgeTable) -> Option<(Sheets, Vec<bool>)> {
    // Each triangle has two members: itself as it is, and turned over.
    let faces = mesh.faces.len() as u32;
    let mut sides = DisjointSets::new(2 * faces as usize);
    for uses in edges.iter() {
        if let [a, b] = uses {
            let disagree = u32::from(a.is_forward == b.is_forward);
            sides.join(2 * a.face, 2 * b.face + disagree);
            sides.join(2 * a.face + 1, 2 * b.face + 1 - disagree);
        }
    }
    if (0..faces).any(|face| sides.root(2 * face) == sides.root(2 * face + 1)) {
        return None;
    }
    let roots: Vec<u32> = (0..faces).map(|face| sides.root(2 * face)).collect();
    let mut areas = vec![0.0; 2 * faces as usize];
    (0..)
        .zip(&roots)
        .for_each(|(face, &root)| areas[root as usize] += area_vector(mesh, face).norm());
    let is_minority =
        |&root: &u32| (areas[root as usize], root ^ 1) < (areas[root as usize ^ 1], root);
    Some((roots.iter().map(|root| root / 2).collect(), roots.iter().map(is_minority).collect()))
}

impl Pieces {
    /// The winding number of one piece about a ray's start.
    pub fn winding(&self, mesh: &Surface, piece: u32, ray: &AxisRay, stack: &mut Vec<u32>) -> i32 {
        let Some(cull) = RayCull::new(mesh, &ray.start, &ray.direction(), 0.0) else { return 0 };
        let mut winding = 0;
        dispatch!(simd::level(), simd => mesh.tree.faces_in(simd, &cull, stack, |face| {
            if self.of_face[face as usize] == piece {
                winding += self.sign(face) * ray.crossing(&mesh.triangle(face));
            }
        }));
        winding
    }
}
