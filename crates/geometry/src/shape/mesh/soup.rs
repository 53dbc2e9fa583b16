//! Triangles as a file or a program gives them, checked against the limits on a mesh.

use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::math::{Vec3, in_tasks};

/// The maximum number of triangles in one mesh, and in all the meshes of a scene. Each takes about
/// 100 bytes.
pub const MAX_TRIANGLES: u64 = 20_000_000;
/// Beyond this, the products in the exact tests could overflow.
pub(crate) const MAX_COORDINATE: f64 = 1e30;

/// Triangles as a file gives them, and what a user should be told about reading it.
#[derive(Default)]
pub(crate) struct Soup {
    pub vertices: Vec<Vec3>,
    pub faces: Vec<[u32; 3]>,
    pub notes: Vec<String>,
    /// The unit of length, if the format states one.
    pub unit: Option<&'static str>,
    /// Each object's first triangle and its name.
    #[cfg(feature = "files")]
    pub objects: Vec<(usize, String)>,
    #[cfg(feature = "files")]
    pub division: Division,
    /// If it has nodes, they take the place of `objects`, and the triangles are not yet in place.
    #[cfg(feature = "files")]
    pub hierarchy: Hierarchy,
    #[cfg(feature = "files")]
    pub storage: Storage,
}

/// How a file holds its surfaces, which limits their accuracy.
#[cfg(feature = "files")]
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Storage {
    /// Text or f64, so only the numbers can tell how they were rounded.
    #[default]
    Decimal,
    F32,
    /// Exact surfaces, from which the facets lie at most this far.
    Tessellated {
        deflection: f64,
    },
}

/// A sub-assembly in a file, or one instance of a shape.
#[cfg(feature = "files")]
#[derive(Clone)]
pub struct Node {
    /// It may be empty.
    pub name: String,
    /// An earlier node.
    pub parent: Option<usize>,
    /// From its own coordinates to the file's.
    pub matrix: nalgebra::Matrix4<f64>,
    /// How far the rounding of its own transform may have moved it, in the file's unit, and rotated it.
    pub translation_rounding: f64,
    pub rotation_rounding: f64,
    /// The shape that it is an instance of.
    pub shape: Option<usize>,
}

#[cfg(feature = "files")]
#[derive(Default)]
pub(crate) struct Hierarchy {
    pub nodes: Vec<Node>,
    /// Each shape's triangles.
    pub shapes: Vec<std::ops::Range<usize>>,
}

/// What a file's objects are, which decides whether each is a separate body.
#[cfg(feature = "files")]
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Division {
    #[default]
    Objects,
    /// An OBJ file's groups, which may be faces of a body, or all that has one material.
    Groups,
    /// A text STL file's solids, which may be patches of one body's boundary.
    Solids,
}

/// The ending of every message about a size limit.
pub(crate) const PAST_LIMIT: &str = "which is the limit";

fn too_many_vertices() -> String {
    format!("there are more than 60,000,000 vertices, {PAST_LIMIT}")
}

fn too_many_triangles() -> String {
    format!("there are more than 20,000,000 triangles, {PAST_LIMIT}")
}

pub(crate) fn to_error(cause: String) -> Error {
    if cause.ends_with(PAST_LIMIT) { Error::new(cause).past_limit() } else { Error::new(cause) }
}

#[inline]
pub(crate) fn check_coordinates(vertex: [f64; 3]) -> Result<[f64; 3], String> {
    match vertex.iter().find(|value| value.is_nan() || value.abs() > MAX_COORDINATE) {
        Some(bad) => Err(format!("a coordinate is {bad:e}; expected a number from -1e30 to 1e30")),
        None => Ok(vertex),
    }
}

impl Soup {
    /// Checks triangles that a program made, as a file's are checked.
    pub fn checked(vertices: &[[f64; 3]], faces: &[[u32; 3]]) -> Result<Self> {
        let mut soup = Self::default();
        if vertices.len() as u64 > 3 * MAX_TRIANGLES {
            return Err(to_error(too_many_vertices()));
        } else if faces.len() as u64 > MAX_TRIANGLES {
            return Err(to_error(too_many_triangles()));
        }
        let in_place = |what: &str, index, cause| to_error(format!("{what} {index}: {cause}"));
        soup.vertices = in_tasks(vertices).map(|&it| it.into()).collect();
        let fault = |(index, &it)| Some(in_place("vertex", index, check_coordinates(it).err()?));
        in_tasks(vertices).enumerate().find_map_first(fault).map_or(Ok(()), Err)?;
        let fault = |(index, it): (_, &[u32; 3])| {
            Some(in_place("triangle", index, soup.check_polygon(&it.map(i64::from), 0).err()?))
        };
        in_tasks(faces).enumerate().find_map_first(fault).map_or(Ok(()), Err)?;
        soup.faces = in_tasks(faces).copied().collect();
        soup.not_empty().map_err(to_error)
    }

    #[cfg(feature = "files")]
    #[inline]
    pub fn vertex(&mut self, vertex: [f64; 3]) -> Result<(), String> {
        check_coordinates(vertex)?;
        if self.vertices.len() as u64 >= 3 * MAX_TRIANGLES {
            return Err(too_many_vertices());
        }
        self.vertices.push(vertex.into());
        Ok(())
    }

    /// Checks a polygon of three or more corners, which are numbered from `base`, before it is added.
    #[inline]
    pub fn check_polygon(&self, corners: &[i64], base: i64) -> Result<(), String> {
        let count = self.vertices.len() as i64;
        if let Some(bad) = corners.iter().find(|corner| !(base..base + count).contains(corner)) {
            Err(format!(
                "vertex index {bad} is out of range: there are {count} vertices, numbered from {base}"
            ))
        } else if (self.faces.len() + corners.len() - 2) as u64 > MAX_TRIANGLES {
            Err(too_many_triangles())
        } else {
            Ok(())
        }
    }

    pub fn not_empty(self) -> Result<Self, String> {
        match (self.faces.is_empty(), self.vertices.is_empty()) {
            (true, true) => Err("the mesh is empty".into()),
            (true, false) => Err("the mesh has vertices but no faces".into()),
            (false, _) => Ok(self),
        }
    }
}
