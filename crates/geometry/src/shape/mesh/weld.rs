//! Welds duplicate vertices, which STL files and texture seams store more than once.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use hashbrown::HashTable;
use rayon::prelude::*;

use super::edges::open_edges;
use super::soup::Soup;
use crate::math::aabb::Aabb;
use crate::math::{Vec3, in_tasks};
use crate::text::{counted, rounded};

/// Cracks narrower than this fraction of the mesh's size are f32 rounding, not design.
const WELD_TOLERANCE: f64 = 1e-6;
/// How many vertices back to look for a partner across a crack.
const LOOK_BACK: usize = 64;
/// The least vertices for a thread to merge, and the most threads, each of which hashes all the vertices.
const MIN_SHARD: usize = 1 << 14;
const MAX_SHARDS: usize = 8;
/// So many vertices are hashed before any is looked up, so that the look-ups can wait for memory together.
const BLOCK: usize = 64;

/// Merges equal vertices and drops unused ones, which changes no triangle.
pub(crate) fn merge_equal(soup: &mut Soup) {
    // Adding zero makes -0 and 0 one value.
    let bits = |index: u32| soup.vertices[index as usize].map(|it| (it + 0.0).to_bits()).data.0[0];
    let hash = |&index: &u32| FixedState::default().hash_one(bits(index));
    let count = soup.vertices.len();
    // Each thread has a table of its own, for the vertices in its share of the hashes.
    let shards = (count / MIN_SHARD).clamp(1, rayon::current_num_threads().min(MAX_SHARDS));
    let repeats = |shard: usize| {
        let mut known = HashTable::with_capacity(count.min(soup.faces.len()) / shards);
        let mut repeats = Vec::new();
        for start in (0..count as u32).step_by(BLOCK) {
            let (mut own, mut found) = ([(0, 0); BLOCK], 0);
            for index in start..(count as u32).min(start + BLOCK as u32) {
                let hash = hash(&index);
                own[found % BLOCK] = (index, hash);
                found += usize::from((usize::from((hash >> 32) as u16) * shards) >> 16 == shard);
            }
            for &(index, value) in &own[..found] {
                let entry = known.entry(value, |&other| bits(other) == bits(index), hash);
                let first = *entry.or_insert(index).get();
                repeats.extend((first != index).then_some([index, first]));
            }
        }
        repeats
    };
    let repeats: Vec<_> = (0..shards).into_par_iter().map(repeats).collect();
    let mut firsts = Vec::from_iter(0..count as u32);
    repeats.into_iter().flatten().for_each(|[index, first]| firsts[index as usize] = first);
    renumber(soup, &firsts);
}

/// Whether every edge runs as often in one direction as in the other, unless a 64-bit checksum says so by
/// chance. It takes a tenth of the time of a table of the edges.
fn seems_closed(faces: &[[u32; 3]]) -> bool {
    let hash =
        |from: u32, to: u32| FixedState::default().hash_one(u64::from(from) << 32 | u64::from(to));
    let edge = |from, to| hash(from, to).wrapping_sub(hash(to, from));
    let face = |&[a, b, c]: &[u32; 3]| edge(a, b).wrapping_add(edge(b, c)).wrapping_add(edge(c, a));
    in_tasks(faces).map(face).reduce(|| 0, u64::wrapping_add) == 0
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_soup_is_merged_alike_on_any_number_of_threads() {
        let point = |index: usize| Vec3::new((index * 7919 % 20_011) as f64, -0.0, 1.0);
        let merged = |threads| {
            let faces = (0..30_000).map(|face| [0, 1, 2].map(|k| 3 * face + k)).collect();
            let mut soup =
                Soup { vertices: (0..90_000).map(point).collect(), faces, ..Soup::default() };
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| merge_equal(&mut soup));
            assert_eq!(soup.vertices.len(), 20_011);
            let corners = soup.faces.as_flattened().iter().map(|&it| soup.vertices[it as usize]);
            assert!(corners.eq((0..90_000).map(point)));
            soup.faces
        };
        assert_eq!(merged(1), merged(3));
    }
}
