//! Whether a mesh is closed, and which of its triangles bound its solid.

use super::edges::EdgeTable;
use crate::bvh::surface::Surface;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Closure {
    /// Some triangle with an area is in no closed piece.
    Open,
    /// Closed, but its triangles are not wound consistently.
    Unoriented,
    /// Closed, and every edge is run along equally often in both directions.
    Oriented,
}

/// What a triangle is to the solid. Every triangle is part of the surface, whatever its role.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It bounds the solid.
    Solid,
    /// It has the corners of an earlier triangle.
    Repeat,
    /// It has the solid on both sides.
    Inner,
    /// It is in no closed piece.
    Loose,
}

pub(crate) const NO_PIECE: u32 = u32::MAX;

#[derive(Clone)]
pub struct Topology {
    pub closure: Closure,
    /// Whether it has a closed piece, as even an open mesh may.
    pub has_solid: bool,
    /// 1 if the solid's triangles face outwards, -1 if inwards, and 0 if they cannot be made to agree.
    pub facing: i8,
    /// Empty if every triangle has the same role.
    pub(super) roles: Vec<Role>,
    /// Each triangle's closed piece, if it bounds the solid. Empty unless there are several pieces.
    pub pieces: Vec<u32>,
}

impl Topology {
    /// For a mesh that is either all solid or all open.
    pub(super) fn plain(closure: Closure, facing: i8) -> Self {
        let (has_solid, facing) =
            (closure != Closure::Open, if closure == Closure::Unoriented { 0 } else { facing });
        Self { closure, has_solid, facing, roles: Vec::new(), pieces: Vec::new() }
    }

    #[inline]
    pub fn role(&self, face: u32) -> Role {
        let of_all = if self.has_solid { Role::Solid } else { Role::Loose };
        self.roles.get(face as usize).copied().unwrap_or(of_all)
    }

    #[inline]
    pub fn bounds_solid(&self, face: u32) -> bool {
        self.role(face) == Role::Solid
    }

    /// The triangles that bound the solid.
    pub fn solid_faces(&self, surface: &Surface) -> impl Iterator<Item = u32> {
        (0..surface.faces.len() as u32).filter(|&face| self.bounds_solid(face))
    }

    /// A triangle's vertices, wound to face outwards if it bounds the solid.
    #[inline]
    pub fn outward_corners(&self, surface: &Surface, face: u32) -> [u32; 3] {
        let [a, b, c] = surface.faces[face as usize];
        if self.facing < 0 { [a, c, b] } else { [a, b, c] }
    }

    /// Whether a point with this winding number is in the solid.
    pub fn is_inside(&self, winding: i32) -> bool {
        // Unlike parity, any winding also counts the space where two pieces overlap.
        if self.facing == 0 { winding % 2 != 0 } else { winding != 0 }
    }
}

pub(super) fn closure(faces: &[[u32; 3]]) -> Closure {
    let edges = EdgeTable::of(faces);
    let mut closure = if edges.iter().next().is_none() { Closure::Open } else { Closure::Oriented };
    for uses in edges.iter() {
        if uses.len() % 2 == 1 {
            return Closure::Open;
        }
        if 2 * uses.iter().filter(|it| it.is_forward).count() != uses.len() {
            closure = Closure::Unoriented;
        }
    }
    closure
}
#[cfg(test)]
mod tests {
    use super::*;

    const TETRAHEDRON: [[u32; 3]; 4] = [[0, 2, 1], [0, 1, 3], [1, 2, 3], [2, 0, 3]];

    #[test]
    fn a_hole_opens_a_mesh_and_a_flipped_face_only_unorients_it() {
        assert_eq!(closure(&TETRAHEDRON), Closure::Oriented);
        assert_eq!(closure(&TETRAHEDRON[1..]), Closure::Open);
        let mut flipped = TETRAHEDRON;
        flipped[0].reverse();
        assert_eq!(closure(&flipped), Closure::Unoriented);
    }
}
