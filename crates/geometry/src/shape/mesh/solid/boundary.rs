//! The boundary of a solid: the cells of its shells that have it on one side only.

use std::collections::HashMap;

use super::cells::{Arrangement, Buried, CellExtent, cut};
use super::gaps;
use super::shells::{Shells, Sides};
use crate::bvh::surface::Surface;
use crate::math::Vec3;
use crate::shape::mesh::edges::is_collapsed;

pub(in crate::shape::mesh) enum Boundary {
    /// The shells themselves, as none of them is buried anywhere.
    Shells,
    /// A closed surface that faces outwards.
    Cut { vertices: Vec<Vec3>, faces: Vec<[u32; 3]> },
}

/// `shell_of` numbers each face's shell, and is empty if there is one.
pub(in crate::shape::mesh) fn boundary(surface: &Surface, shell_of: &[u32]) -> Boundary {
    let only_one = vec![0; if shell_of.is_empty() { surface.faces.len() } else { 0 }];
    let mut shells = Shells::new(surface, if shell_of.is_empty() { &only_one } else { shell_of });
    let Arrangement { cells, patches, has_skipped } = cut(&mut shells, Buried::Skip);
    let rank = |face: u32| (patches[face as usize], face);
    let count = cells.len();
    let mut kept = Vec::new();
    for cell in cells {
        let mut sides = Sides::default();
        // Of several faces that are flush with each other, the first stands for all.
        let mut is_first = true;
        shells.for_each_crossing(&shells.sample(cell.face, cell.point), |face, of_face| {
            sides = Sides { front: sides.front + of_face.front, back: sides.back + of_face.back };
            is_first &= of_face.front == of_face.back || rank(face) >= rank(cell.face);
        });
        if is_first && sides.is_boundary() {
            kept.push((cell.extent, sides.front != 0));
        }
    }
    if !has_skipped
        && kept.len() == count
        && kept.iter().all(|(_, is_turned)| *is_turned == kept[0].1)
    {
        return Boundary::Shells;
    }

    let mut welder = Welder::default();
    let mut faces = Vec::new();
    for (extent, is_turned) in &kept {
        let mut add = |polygon: &[Vec3]| {
            let corners: Vec<_> = polygon.iter().map(|point| welder.index(point)).collect();
            let fan = corners[1..].windows(2).map(|edge| [corners[0], edge[0], edge[1]]);
            let fan = fan.map(|[a, b, c]| if *is_turned { [a, c, b] } else { [a, b, c] });
            faces.extend(fan.filter(|corners| !is_collapsed(corners)));
        };
        match extent {
            CellExtent::Faces(whole) => whole.iter().for_each(|&face| add(&surface.triangle(face))),
            CellExtent::Polygon(polygon) => add(polygon),
        }
    }
    if faces.is_empty() {
        return Boundary::Shells;
    }
    // Each triangle was cut on its own, which leaves T-junctions and cracks as wide as rounding.
    let filling = gaps::fill(&welder.vertices, gaps::open_edges(&faces, |_| 0));
    faces.extend(filling.fillers.iter().map(|filler| filler.corners));
    Boundary::Cut { vertices: welder.vertices, faces }
}

/// Gives one index to points that are equal in all but their last few digits.
#[derive(Default)]
struct Welder {
    vertices: Vec<Vec3>,
    indices: HashMap<[i64; 4], u32>,
}

impl Welder {
    fn index(&mut self, point: &Vec3) -> u32 {
        // The factor keeps round numbers away from the steps of the exponent.
        let exponent = libm::ilogb(1.3 * point.amax().max(1e-200));
        let [x, y, z] = point.map(|it| libm::scalbn(it, 44 - exponent).round() as i64).into();
        *self.indices.entry([x, y, z, exponent.into()]).or_insert_with(|| {
            self.vertices.push(*point);
            self.vertices.len() as u32 - 1
        })
    }
}
