//! Welds duplicate vertices, which STL files and texture seams store more than once.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use hashbrown::HashTable;
use rayon::prelude::*;

use super::edges::open_edges;
use super::soup::Soup;
use crate::math::Vec3;
use crate::math::aabb::Aabb;
use crate::text::{counted, rounded};

/// Cracks narrower than this fraction of the mesh's size are f32 rounding, not design.
const WELD_TOLERANCE: f64 = 1e-6;
/// How many vertices back to look for a partner across a crack.
const LOOK_BACK: usize = 64;

/// Merges equal vertices and drops unused ones, which changes no triangle.
pub(crate) fn merge_equal(soup: &mut Soup) {
    // Adding zero makes -0 and 0 one value.
    let bits = |index: u32| soup.vertices[index as usize].map(|it| (it + 0.0).to_bits()).data.0[0];
    let hash = |&index: &u32| FixedState::default().hash_one(bits(index));
    let mut known = HashTable::with_capacity(soup.vertices.len().min(soup.faces.len()));
    let first = |index: u32| {
        *known.entry(hash(&index), |&other| bits(other) == bits(index), hash).or_insert(index).get()
    };
    let first = Vec::from_iter((0..soup.vertices.len() as u32).map(first));
    drop(known);
    renumber(soup, &first);
}

/// Whether every edge runs as often in one direction as in the other, unless a 64-bit checksum says so by
/// chance. It takes a tenth of the time of a table of the edges.
fn seems_closed(faces: &[[u32; 3]]) -> bool {
    let hash =
        |from: u32, to: u32| FixedState::default().hash_one(u64::from(from) << 32 | u64::from(to));
    let edges = faces.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]);
    edges.fold(0_u64, |sum, (from, to)| {
        sum.wrapping_add(hash(from, to)).wrapping_sub(hash(to, from))
    }) == 0
}

/// Closes hairline cracks if that closes the whole mesh, and says so.
fn weld_cracks(soup: &mut Soup) {
    let Some((partners, moved, farthest)) = partners(soup) else { return };
    let joined: Vec<_> =
        soup.faces.iter().map(|face| face.map(|corner| partners[corner as usize])).collect();
    // A sliver that is welded into a line has no open edge, but closes nothing.
    let has_area = joined.iter().any(|[a, b, c]| a != b && b != c && c != a);
    if has_area && open_edges(&joined).is_empty() {
        renumber(soup, &partners);
        let (moved, farthest) = (counted(moved, "vertex was", "vertices were"), rounded(farthest));
        soup.notes.push(format!("to weld hairline cracks, {moved} moved by at most {farthest}"));
    }
}

/// Replaces each vertex by its representative, and keeps only those in use.
fn renumber(soup: &mut Soup, representatives: &[u32]) {
    let (mut numbers, mut kept) = (
        vec![u32::MAX; representatives.len()],
        Vec::with_capacity(representatives.len().min(soup.faces.len())),
    );
    for corner in soup.faces.as_flattened_mut() {
        let old = representatives[*corner as usize] as usize;
        if numbers[old] == u32::MAX {
            numbers[old] = kept.len() as u32;
            kept.push(soup.vertices[old]);
        }
        *corner = numbers[old];
    }
    kept.shrink_to_fit();
    soup.vertices = kept;
}

/// A representative for each vertex, how many differ from it, and by how far at most.
fn partners(soup: &Soup) -> Option<(Vec<u32>, u64, f64)> {
    let tolerance = WELD_TOLERANCE
        * Aabb::around(soup.vertices.iter().map(|&vertex| vertex.into())).longest_side();
    // Sorted along a skew direction, since machined parts have whole rows at one x, y or z.
    let along = |index: u32| soup.vertices[index as usize].dot(&Vec3::new(0.48, 0.6, 0.64));
    let mut boundary: Vec<(f64, u32)> =
        open_edges(&soup.faces).as_flattened().iter().map(|&index| (along(index), index)).collect();
    boundary.par_sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    boundary.dedup();
    let mut partners = Vec::from_iter(0..soup.vertices.len() as u32);
    let mut moved = 0;
    let mut farthest = 0.0f64;
    for (at, &(place, index)) in boundary.iter().enumerate() {
        let earlier = boundary[..at]
            .iter()
            .rev()
            .take(LOOK_BACK)
            .take_while(|other| place - other.0 <= tolerance);
        let apart = |other: u32| {
            (other, (soup.vertices[other as usize] - soup.vertices[index as usize]).norm())
        };
        if let Some((partner, gap)) =
            earlier.map(|other| apart(partners[other.1 as usize])).find(|near| near.1 <= tolerance)
        {
            (partners[index as usize], moved, farthest) = (partner, moved + 1, farthest.max(gap));
        }
    }
    (moved > 0).then_some((partners, moved, farthest))
}

impl Soup {
    pub fn welded(mut self) -> Self {
        merge_equal(&mut self);
        if !seems_closed(&self.faces) {
            weld_cracks(&mut self);
        }
        self
    }
}
