//! Reads OBJ, STL, PLY, glTF, 3MF, COLLADA and STEP files.

mod builder;
pub mod bytes;
mod collada;
#[cfg(test)]
mod format_tests;
mod gltf;
mod hierarchy;
mod obj;
mod objects;
mod parse;
mod plain_text;
mod ply;
mod polygon;
#[cfg(test)]
mod reader_tests;
pub mod rounding;
mod step;
mod stl;
#[cfg(test)]
mod tests;
mod threemf;
mod xml;

use std::path::Path;

use nalgebra::Matrix3;

use crate::bvh::surface::Fit;
use crate::error::{Error, Result};
use crate::shape::mesh::Mesh;
use crate::shape::mesh::soup::{Node, Soup, Storage, check_coordinates, to_error};
pub use hierarchy::greatest_scale;
use parse::{MAX_FILE_BYTES, ParseError};

/// The formats, for messages.
pub const FORMATS: &str = "OBJ, STL, PLY, glTF, GLB, 3MF, COLLADA or STEP";

/// What a file holds, with each shape once however many instances it has.
pub struct FileAssembly {
    pub shapes: Vec<FileShape>,
    /// Each comes after its parent. At least one is an instance of a shape.
    pub nodes: Vec<Node>,
    pub unit: Option<&'static str>,
    /// If the file has exact surfaces, how far the facets of curved and of flat ones may lie from them.
    pub deflections: Option<[f64; 2]>,
    pub notes: Vec<String>,
}

/// A shape's triangles, not yet prepared for queries.
pub struct FileShape {
    soup: Soup,
    /// How far the file's way of storing numbers may have moved a vertex.
    pub rounding: f64,
}

impl FileShape {
    pub fn triangle_count(&self) -> u64 {
        self.soup.faces.len() as u64
    }

    /// Its mesh after a linear map. The triangles keep facing outwards if that mirrors them.
    pub fn build(&self, map: &Matrix3<f64>, fit: Fit) -> Mesh {
        let vertices = self.soup.vertices.iter().map(|vertex| map * vertex).collect();
        let mut faces = self.soup.faces.clone();
        if map.determinant() < 0.0 {
            faces.iter_mut().for_each(|corners| corners.swap(1, 2));
        }
        Mesh::of_soup(Soup { vertices, faces, ..Soup::default() }, fit)
    }
}

pub fn read_assembly(path: &Path) -> Result<FileAssembly> {
    let mut soup = read(path)?;
    plain_text::note_invalid_name(&mut soup);
    let (unit, storage, notes) = (soup.unit, soup.storage, std::mem::take(&mut soup.notes));
    // One program wrote all the numbers, so a shape with round ones may have been rounded too.
    let of_decimals =
        if storage == Storage::Decimal { rounding::Digits::of(&soup.vertices) } else { None };
    let (shapes, nodes) = soup.into_instances().map_err(|cause| in_file(path, (0, cause)))?;
    let shape = |soup: Soup| FileShape {
        rounding: match storage {
            Storage::F32 => rounding::f32_rounding(&soup.vertices),
            _ => of_decimals.as_ref().map_or(0.0, |digits| digits.rounding(&soup.vertices)),
        },
        soup,
    };
    let deflections = match storage {
        Storage::Tessellated { deflection } => Some([deflection, step::DEFLECTIONS[0]]),
        _ => None,
    };
    Ok(FileAssembly {
        shapes: shapes.into_iter().map(shape).collect(),
        nodes,
        unit,
        deflections,
        notes,
    })
}

pub fn is_mesh_file(path: &Path) -> bool {
    parser(&format_of(path)).is_some()
}

fn read(path: &Path) -> Result<Soup> {
    let parse = parser(&format_of(path)).ok_or_else(|| {
        Error::at(
            path.display(),
            "a mesh file's name must end in .obj, .stl, .ply, .gltf, .glb, .3mf, .dae, .step or .stp",
        )
    })?;
    let bytes = bytes::read_bytes(path, MAX_FILE_BYTES)?;
    let soup = parse(&bytes, path.parent().unwrap_or(path));
    drop(bytes);
    let soup = soup.and_then(|soup| soup.not_empty().map_err(|cause| (0, cause)));
    soup.map_err(|error| in_file(path, error))
}

/// All of a file's triangles, in place.
fn read_whole(path: &Path) -> Result<Soup> {
    read(path)?.flattened().map_err(|cause| in_file(path, (0, cause)))
}

fn in_file(path: &Path, (line, cause): ParseError) -> Error {
    let error = to_error(plain_text::printable(&cause));
    match line {
        0 => error.placed(path.display()),
        _ => error.placed(format_args!("{}:{line}", path.display())),
    }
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
        "step" | "stp" => |bytes, _| step::parse(bytes),
        _ => return None,
    })
}

impl Mesh {
    /// Reads an OBJ, STL, PLY, glTF, GLB, 3MF, COLLADA or STEP file, by the ending of its name. All its
    /// objects make one mesh.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        read_whole(path.as_ref()).map(|soup| Self::of_soup(soup, Fit::Refined))
    }

    /// Like [`load`](Self::load), with the mesh scaled about its own origin.
    #[doc(hidden)]
    pub fn load_scaled(path: &Path, scale: f64) -> Result<Self> {
        let mut soup = read_whole(path)?;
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
