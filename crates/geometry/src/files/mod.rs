//! Reads OBJ, STL, PLY, glTF, 3MF and COLLADA files.

mod builder;
pub mod bytes;
mod collada;
#[cfg(test)]
mod format_tests;
mod gltf;
mod obj;
mod objects;
mod parse;
mod plain_text;
mod ply;
mod polygon;
#[cfg(test)]
mod reader_tests;
mod stl;
#[cfg(test)]
mod tests;
mod threemf;
mod xml;

use std::path::Path;

use crate::bvh::surface::Fit;
use crate::error::{Error, Result};
use crate::shape::mesh::Mesh;
use crate::shape::mesh::soup::{Soup, check_coordinates, to_error};
use parse::{MAX_FILE_BYTES, ParseError};

/// One object of a file, not yet prepared for queries.
pub struct MeshObject(String, Soup);

impl MeshObject {
    pub fn triangle_count(&self) -> u64 {
        self.1.faces.len() as u64
    }

    /// With its name, which may be empty.
    pub fn build(self, fit: Fit) -> (String, Mesh) {
        (self.0, Mesh::of_soup(self.1, fit))
    }
}

/// There is at least one.
pub fn read_objects(path: &Path) -> Result<Vec<MeshObject>> {
    let mut soup = read(path)?;
    plain_text::note_invalid_name(&mut soup);
    let objects = soup.split();
    Ok(objects.into_iter().map(|(name, soup)| MeshObject(name, soup)).collect())
}

pub fn is_mesh_file(path: &Path) -> bool {
    parser(&format_of(path)).is_some()
}

fn read(path: &Path) -> Result<Soup> {
    let parse = parser(&format_of(path)).ok_or_else(|| {
        Error::at(
            path.display(),
            "a mesh file's name must end in .obj, .stl, .ply, .gltf, .glb, .3mf or .dae",
        )
    })?;
    let bytes = bytes::read_bytes(path, MAX_FILE_BYTES)?;
    let soup = parse(&bytes, path.parent().unwrap_or(path));
    drop(bytes);
    soup.and_then(|soup| soup.not_empty().map_err(|cause| (0, cause))).map_err(|(line, cause)| {
        let cause = plain_text::printable(&cause);
        match line {
            0 => to_error(cause).placed(path.display()),
            _ => to_error(cause).placed(format_args!("{}:{line}", path.display())),
        }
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
        "dae" => |bytes, _| collada::parse(bytes),
        _ => return None,
    })
}

impl Mesh {
    /// Reads an OBJ, STL, PLY, glTF, GLB, 3MF or COLLADA file, by the ending of its name. All its
    /// objects make one mesh.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        read(path.as_ref()).map(|soup| Self::of_soup(soup, Fit::Refined))
    }

    /// Like [`load`](Self::load), with the mesh scaled about its own origin.
    #[doc(hidden)]
    pub fn load_scaled(path: &Path, scale: f64) -> Result<Self> {
        let mut soup = read(path)?;
        soup.unit = soup.unit.filter(|_| scale == 1.0);
        for vertex in &mut soup.vertices {
            *vertex *= scale;
            check_coordinates((*vertex).into()).map_err(|cause| {
                Error::at(path.display(), format_args!("at a scale of {scale}, {cause}"))
            })?;
        }
        Ok(Self::of_soup(soup, Fit::Refined))
    }
}
