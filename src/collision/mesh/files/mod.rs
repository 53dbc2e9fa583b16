//! Reads OBJ, STL, PLY, glTF and 3MF files.

mod builder;
mod gltf;
mod obj;
mod objects;
mod ply;
mod polygon;
#[cfg(test)]
mod reader_tests;
mod stl;
#[cfg(test)]
mod tests;
mod threemf;
mod weld;

use std::fmt::Display;
use std::path::Path;

use super::{MAX_TRIANGLES, Mesh};
use crate::base::Vec3;
use crate::base::error::{Error, Result};

const MAX_FILE_BYTES: u64 = 2 << 30;
/// Beyond this, the products in the exact tests could overflow.
const MAX_COORDINATE: f64 = 1e30;
/// An object's name is cut to this many characters.
const MAX_NAME: usize = 200;

/// Triangles as a file gives them, and what a user should be told about reading it.
#[derive(Default)]
pub(crate) struct Soup {
    pub vertices: Vec<Vec3>,
    pub faces: Vec<[u32; 3]>,
    pub notes: Vec<String>,
    /// The unit of length, if the format states one.
    pub unit: Option<&'static str>,
    /// Each object's first triangle and its name.
    objects: Vec<(usize, String)>,
    /// Whether those are an OBJ file's groups, which may not be separate bodies.
    objects_are_groups: bool,
}

/// One object of a file, not yet prepared for queries.
pub(crate) struct MeshObject(String, Soup);

impl MeshObject {
    pub fn triangle_count(&self) -> u64 {
        self.1.faces.len() as u64
    }

    /// With its name, which may be empty.
    pub fn build(self, fit: super::Fit) -> (String, Mesh) {
        (self.0, Mesh::of_soup(self.1.welded(), fit))
    }
}

/// The line, or 0 if the cause says where, and the cause.
type ParseError = (usize, String);

fn parse_error<T>(line: usize, cause: impl Display) -> Result<T, ParseError> {
    Err((line, cause.to_string()))
}

/// The ending of every message about a size limit.
const PAST_LIMIT: &str = "which is the limit";

fn to_error(cause: String) -> Error {
    if cause.ends_with(PAST_LIMIT) { Error::new(cause).past_limit() } else { Error::new(cause) }
}

pub(crate) fn read(path: &Path) -> Result<Soup> {
    read_scaled(path, 1.0)
}

pub(crate) fn read_scaled(path: &Path, scale: f64) -> Result<Soup> {
    read_then(path, |soup| soup.scaled(scale)?.finished())
}

/// There is at least one.
pub(crate) fn read_objects(path: &Path) -> Result<Vec<MeshObject>> {
    let objects = read_then(path, Soup::not_empty)?.split();
    Ok(objects.into_iter().map(|(name, soup)| MeshObject(name, soup)).collect())
}

pub(crate) fn is_mesh_file(path: &Path) -> bool {
    parser(&format_of(path)).is_some()
}

fn read_then(path: &Path, finish: impl Fn(Soup) -> Result<Soup, ParseError>) -> Result<Soup> {
    let parse = parser(&format_of(path)).ok_or_else(|| {
        Error::at(
            path.display(),
            "a mesh file's name must end in .obj, .stl, .ply, .gltf, .glb or .3mf",
        )
    })?;
    let bytes = crate::base::text::read_bytes(path, MAX_FILE_BYTES)?;
    let soup = parse(&bytes, path.parent().unwrap_or(path));
    drop(bytes);
    soup.and_then(finish).map_err(|(line, cause)| match line {
        0 => to_error(cause).placed(path.display()),
        _ => to_error(cause).placed(format_args!("{}:{line}", path.display())),
    })
}

fn format_of(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Takes a file's content and its folder.
type Parser = fn(&[u8], &Path) -> Result<Soup, ParseError>;

fn parser(format: &str) -> Option<Parser> {
    Some(match format {
        "obj" => |bytes, _| obj::parse(bytes),
        "stl" => |bytes, _| stl::parse(bytes),
        "ply" => |bytes, _| ply::parse(bytes),
        "gltf" | "glb" => gltf::parse,
        "3mf" => |bytes, _| threemf::parse(bytes),
        _ => return None,
    })
}

impl Soup {
    /// Checks triangles that a program made, as a file's are checked.
    pub fn checked(vertices: &[[f64; 3]], faces: &[[u32; 3]]) -> Result<Self> {
        let mut soup = Self::default();
        let fill = || {
            for (index, &vertex) in vertices.iter().enumerate() {
                soup.vertex(vertex).map_err(|cause| (0, format!("vertex {index}: {cause}")))?;
            }
            for (index, face) in faces.iter().enumerate() {
                soup.face(&face.map(i64::from), 0)
                    .map_err(|cause| (0, format!("triangle {index}: {cause}")))?;
            }
            soup.finished()
        };
        fill().map_err(|(_, cause)| to_error(cause))
    }

    fn scaled(mut self, scale: f64) -> Result<Self, ParseError> {
        self.unit = self.unit.filter(|_| scale == 1.0);
        for vertex in &mut self.vertices {
            *vertex *= scale;
            check_coordinates((*vertex).into())
                .map_err(|cause| (0, format!("at a scale of {scale}, {cause}")))?;
        }
        Ok(self)
    }

    fn vertex(&mut self, vertex: [f64; 3]) -> Result<(), String> {
        check_coordinates(vertex)?;
        if self.vertices.len() as u64 >= 3 * MAX_TRIANGLES {
            return Err(format!("there are more than 60,000,000 vertices, {PAST_LIMIT}"));
        }
        self.vertices.push(vertex.into());
        Ok(())
    }

    /// Adds a polygon of three or more corners, which are numbered from `base`.
    fn face(&mut self, corners: &[i64], base: i64) -> Result<(), String> {
        let count = self.vertices.len() as i64;
        if let Some(bad) = corners.iter().find(|corner| !(base..base + count).contains(corner)) {
            return Err(format!(
                "vertex index {bad} is out of range: there are {count} vertices, numbered from {base}"
            ));
        } else if corners.len() > polygon::MAX_CORNERS {
            return Err(format!(
                "a face has {} vertices, more than 10,000, {PAST_LIMIT}",
                corners.len()
            ));
        } else if (self.faces.len() + corners.len() - 2) as u64 > MAX_TRIANGLES {
            return Err(format!("there are more than 20,000,000 triangles, {PAST_LIMIT}"));
        }
        polygon::triangulate(&self.vertices, corners, base, &mut self.faces);
        Ok(())
    }

    fn finished(self) -> Result<Self, ParseError> {
        self.not_empty().map(Self::welded)
    }

    fn not_empty(self) -> Result<Self, ParseError> {
        if self.faces.is_empty() {
            return parse_error(
                0,
                if self.vertices.is_empty() {
                    "the mesh is empty"
                } else {
                    "the mesh has vertices but no faces"
                },
            );
        }
        Ok(self)
    }

    fn welded(mut self) -> Self {
        weld::merge_equal(&mut self);
        weld::weld_cracks(&mut self);
        self
    }
}

fn check_coordinates(vertex: [f64; 3]) -> Result<[f64; 3], String> {
    match vertex.iter().find(|value| value.is_nan() || value.abs() > MAX_COORDINATE) {
        Some(bad) => Err(format!("a coordinate is {bad:e}; expected a number from -1e30 to 1e30")),
        None => Ok(vertex),
    }
}

/// A number in a text file. No mesh format separates values with commas alone, so one within a
/// number is a decimal mark. Fortran writes its exponents with a D.
fn number(word: Option<&str>) -> Result<f64, String> {
    let word = word.ok_or("a number is missing, so the file may be truncated")?;
    let parsed = word.parse().or_else(|_| {
        let word = word.trim_end_matches(',').replace(',', ".");
        word.replace('\u{2212}', "-").replace(['D', 'd'], "e").parse()
    });
    parsed.map_err(|_| {
        format!("expected a number, found {:?}", word.chars().take(30).collect::<String>())
    })
}

/// Each line with its number, whichever line endings the text has.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let ending = if text.contains('\n') { '\n' } else { '\r' };
    (1..).zip(text.split(ending).map(str::trim))
}
