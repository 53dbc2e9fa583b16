//! Repairs the winding order of a closed mesh by flipping triangles.

use super::Soup;
use crate::base::text::counted;
use crate::collision::mesh::topology::{Closure, closure};

/// Acts only if neighbouring triangles have inconsistent winding. The file's orientation is then
/// meaningless, so each connected component is wound to face outwards.
pub(super) fn orient(soup: &mut Soup) {
    if closure(&soup.faces) != Closure::Unoriented {
        return;
    }
    let mut edges: Vec<([u32; 2], bool, usize)> = Vec::new();
    for (face, &[a, b, c]) in soup.faces.iter().enumerate() {
        edges.extend(
            [(a, b), (b, c), (c, a)]
                .map(|(from, to)| ([from.min(to), from.max(to)], from < to, face)),
        );
    }
    edges.sort_unstable();
    // For each face, its neighbours, and whether each runs along their edge the same way.
    let mut neighbours = vec![Vec::new(); soup.faces.len()];
    for uses in edges.chunk_by(|a, b| a.0 == b.0) {
        if let [(_, way_a, a), (_, way_b, b)] = *uses {
            neighbours[a].push((b, way_a == way_b));
            neighbours[b].push((a, way_a == way_b));
        }
    }

    let (mut flips, mut faces) = (vec![None; soup.faces.len()], soup.faces.clone());
    for first in 0..faces.len() {
        if flips[first].is_some() {
            continue;
        }
        flips[first] = Some(false);
        let (origin, mut component, mut done, mut volume) =
            (soup.vertices[faces[first][0] as usize], vec![first], 0, 0.0);
        while let Some(&face) = component.get(done) {
            let flip = flips[face] == Some(true);
            let [a, b, c] = faces[face].map(|corner| soup.vertices[corner as usize] - origin);
            (volume, done) =
                (volume + a.dot(&b.cross(&c)) * if flip { -1.0 } else { 1.0 }, done + 1);
            for &(other, disagrees) in &neighbours[face] {
                if flips[other].is_none() {
                    flips[other] = Some(flip != disagrees);
                    component.push(other);
                }
            }
        }
        component
            .into_iter()
            .filter(|&face| flips[face] == Some(volume >= 0.0))
            .for_each(|face| faces[face].swap(1, 2));
    }
    if closure(&faces) == Closure::Oriented {
        let flipped = faces.iter().zip(&soup.faces).filter(|(new, old)| new != old).count() as u64;
        soup.notes.push(format!(
            "its triangles had inconsistent winding, so {} flipped",
            counted(flipped, "was", "were")
        ));
        soup.faces = faces;
    }
}
