//! Whether a mesh is closed, and what each of its triangles is to its solid.

use crate::bvh::surface::Surface;

/// Every triangle is part of the surface, whatever its role.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It is in a shell. Other shells may bury some or all of it.
    Solid,
    /// It has the corners of an earlier triangle.
    Repeat,
    /// It is in no shell, but within the solid.
    Inner,
    /// It is in no shell, and is a thin sheet.
    Loose,
}

#[derive(Clone)]
pub struct Topology {
    /// Whether it has a solid, and no sheet outside that.
    pub is_closed: bool,
    /// Whether it has a shell, as even an open mesh may.
    pub has_solid: bool,
    /// Whether all its shells' triangles face inwards.
    pub is_inside_out: bool,
    /// Empty if every triangle is in a shell.
    roles: Vec<Role>,
    /// Which triangles face inwards. It is empty if all or none do.
    turned: Vec<bool>,
}

impl Topology {
    pub(super) fn closed(is_inside_out: bool) -> Self {
        Self {
            is_closed: true,
            has_solid: true,
            is_inside_out,
            roles: Vec::new(),
            turned: Vec::new(),
        }
    }

    pub(super) fn new(is_closed: bool, roles: Vec<Role>, turned: Vec<bool>) -> Self {
        let has_solid = roles.contains(&Role::Solid);
        let mut of_solid = roles.iter().zip(&turned).filter(|it| *it.0 == Role::Solid);
        let is_inside_out = has_solid && of_solid.all(|it| *it.1);
        Self {
            is_closed,
            has_solid,
            is_inside_out,
            roles: if roles.iter().all(|&role| role == Role::Solid) { Vec::new() } else { roles },
            turned: if is_inside_out || !turned.contains(&true) { Vec::new() } else { turned },
        }
    }

    #[inline]
    pub fn role(&self, face: u32) -> Role {
        self.roles.get(face as usize).copied().unwrap_or(Role::Solid)
    }

    #[inline]
    pub fn bounds_solid(&self, face: u32) -> bool {
        self.role(face) == Role::Solid
    }

    /// The triangles that are in a shell.
    pub fn solid_faces(&self, surface: &Surface) -> impl Iterator<Item = u32> {
        (0..surface.faces.len() as u32).filter(|&face| self.bounds_solid(face))
    }

    /// A triangle's vertices, wound like most others: inwards if the mesh is inside out.
    #[inline]
    pub fn consistent_corners(&self, surface: &Surface, face: u32) -> [u32; 3] {
        let [a, b, c] = surface.faces[face as usize];
        if self.turned.get(face as usize) == Some(&true) { [a, c, b] } else { [a, b, c] }
    }

    /// A triangle's vertices, wound to face outwards if it is in a shell.
    #[inline]
    pub fn outward_corners(&self, surface: &Surface, face: u32) -> [u32; 3] {
        let [a, b, c] = self.consistent_corners(surface, face);
        if self.is_inside_out { [a, c, b] } else { [a, b, c] }
    }
}
