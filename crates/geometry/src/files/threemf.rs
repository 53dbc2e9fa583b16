//! 3MF: the objects that a package builds, with their transforms applied.
//!
//! The schema is declared here over `zip` and `quick-xml`. Each 3MF crate either rounds to f32,
//! refuses a mirrored part, or ignores the paths by which slicers keep objects in separate entries.

use std::collections::HashMap;
use std::io::{Cursor, Read};
use std::rc::Rc;

use nalgebra::{Matrix3x4, Matrix4};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::objects::check_size;
use super::parse::{MAX_FILE_BYTES, MAX_NAME, ParseError, number};
use crate::shape::mesh::soup::{PAST_LIMIT, Soup};

/// Each unit's name in the format, its name in the manual, and its length in metres.
const UNITS: [(&str, &str, f64); 6] = [
    ("millimeter", "millimetre", 1e-3),
    ("micron", "micron", 1e-6),
    ("centimeter", "centimetre", 1e-2),
    ("inch", "inch", 0.0254),
    ("foot", "foot", 0.3048),
    ("meter", "metre", 1.0),
];
/// Components nested deeper than this are taken for a cycle.
const MAX_DEPTH: usize = 100;

/// The children of an element, of which all that matter have one of these names.
#[derive(Deserialize)]
struct List<T> {
    #[serde(default = "Vec::new", rename = "object", alias = "item", alias = "component")]
    #[serde(alias = "vertex", alias = "triangle", alias = "Relationship")]
    all: Vec<T>,
}

#[derive(Deserialize)]
struct Relationship {
    #[serde(rename = "@Target")]
    target: String,
    #[serde(rename = "@Type")]
    kind: String,
}

#[derive(Deserialize)]
struct Model {
    #[serde(rename = "@unit")]
    unit: Option<String>,
    resources: List<Object>,
    build: Option<List<Reference>>,
}

#[derive(Deserialize)]
struct Object {
    #[serde(rename = "@id")]
    id: u64,
    #[serde(default, rename = "@name")]
    name: String,
    mesh: Option<Mesh>,
    components: Option<List<Reference>>,
}

#[derive(Deserialize)]
struct Reference {
    #[serde(rename = "@objectid")]
    id: u64,
    #[serde(rename = "@path", alias = "@p:path")]
    entry: Option<String>,
    #[serde(rename = "@transform")]
    transform: Option<String>,
    #[serde(default, rename = "@partnumber")]
    part_number: String,
}

#[derive(Deserialize)]
struct Mesh {
    vertices: List<Vertex>,
    triangles: List<Triangle>,
}

#[derive(Deserialize)]
struct Vertex {
    #[serde(rename = "@x")]
    x: f64,
    #[serde(rename = "@y")]
    y: f64,
    #[serde(rename = "@z")]
    z: f64,
}

#[derive(Deserialize)]
struct Triangle {
    #[serde(rename = "@v1")]
    a: u32,
    #[serde(rename = "@v2")]
    b: u32,
    #[serde(rename = "@v3")]
    c: u32,
}

/// One model of a package.
struct Entry {
    /// Its place in [`UNITS`].
    unit: usize,
    objects: HashMap<u64, Rc<Object>>,
    build: Vec<Reference>,
}

struct Package<'a> {
    archive: zip::ZipArchive<Cursor<&'a [u8]>>,
    /// Each entry's index, by its [`key`].
    indices: HashMap<String, usize>,
    entries: HashMap<String, Rc<Entry>>,
    /// How many more bytes may be unpacked.
    allowance: u64,
    /// The objects that have a mesh, each with its name and its transform.
    instances: Vec<(Rc<Object>, String, Matrix4<f64>)>,
    visited: usize,
    size: u64,
}

pub(super) fn parse(bytes: &[u8]) -> Result<Soup, ParseError> {
    read(bytes).map_err(|cause| (0, cause))
}

fn key(name: &str) -> String {
    percent_encoding::percent_decode_str(name.trim_start_matches('/'))
        .decode_utf8_lossy()
        .to_lowercase()
}

fn read(bytes: &[u8]) -> Result<Soup, String> {
    let archive = zip::ZipArchive::new(Cursor::new(bytes))
        .map_err(|cause| format!("it is truncated, or is not a 3MF package: {cause}"))?;
    let indices = archive
        .file_names()
        .zip(0..)
        .filter_map(|(name, index)| Some((key(&name.ok()?), index)))
        .collect();
    let (entries, instances, visited, size) = Default::default();
    let mut package =
        Package { archive, indices, entries, allowance: MAX_FILE_BYTES, instances, visited, size };
    let relationships: List<Relationship> = package.xml("_rels/.rels")?;
    let start = relationships.all.iter().find(|it| it.kind.ends_with("/3dmodel"));
    let root = package.entry(&start.ok_or("_rels/.rels names no 3D model")?.target)?;
    root.build
        .iter()
        .try_for_each(|item| package.visit(item, &root, ("", &Matrix4::identity()), 0))?;

    let mut soup = Soup { unit: Some(UNITS[root.unit].1), ..Soup::default() };
    for (object, name, matrix) in &package.instances {
        soup.begin_object(name);
        add(&mut soup, object, matrix).map_err(|cause| format!("object {}: {cause}", object.id))?;
    }
    Ok(soup)
}

fn add(soup: &mut Soup, object: &Object, matrix: &Matrix4<f64>) -> Result<(), String> {
    let Some(Mesh { vertices, triangles }) = &object.mesh else { return Ok(()) };
    let (starts, count) = ([soup.vertices.len(), soup.faces.len()], vertices.all.len());
    for (index, &Vertex { x, y, z }) in vertices.all.iter().enumerate() {
        soup.vertex([x, y, z]).map_err(|cause| format!("vertex {index}: {cause}"))?;
    }
    for (index, &Triangle { a, b, c }) in triangles.all.iter().enumerate() {
        let last = a.max(b).max(c);
        if last as usize >= count {
            return Err(format!(
                "triangle {index}: vertex index {last} is out of range: there are {count}"
            ));
        }
        soup.face(&[a, b, c].map(|corner| i64::from(corner) + starts[0] as i64), 0)?;
    }
    soup.transform_from(starts, matrix)
}

impl Package<'_> {
    fn xml<T: DeserializeOwned>(&mut self, name: &str) -> Result<T, String> {
        let index = *self.indices.get(&key(name)).ok_or(format!("the package has no {name}"))?;
        let entry = self.archive.by_index(index).map_err(|cause| format!("{name}: {cause}"))?;
        let (size, mut bytes) = (entry.size(), Vec::new());
        let left = self.allowance.checked_sub(size);
        self.allowance = left.ok_or(format!("it unpacks to more than 2 GiB, {PAST_LIMIT}"))?;
        entry.take(size).read_to_end(&mut bytes).map_err(|cause| format!("{name}: {cause}"))?;
        let text = crate::files::bytes::decode(&bytes);
        let mut reader = quick_xml::de::Deserializer::from_str(&text);
        serde_path_to_error::deserialize(&mut reader).map_err(|cause| format!("{name}: {cause}"))
    }

    fn entry(&mut self, name: &str) -> Result<Rc<Entry>, String> {
        if let Some(entry) = self.entries.get(&key(name)) {
            return Ok(entry.clone());
        }
        let Model { unit, resources, build } = self.xml(name)?;
        let unit = unit.unwrap_or(UNITS[0].0.into());
        let known = UNITS.iter().position(|it| it.0.eq_ignore_ascii_case(&unit));
        let entry = Rc::new(Entry {
            unit: known.ok_or(format!("{name}: {unit:?} is not one of 3MF's units"))?,
            objects: resources.all.into_iter().map(|it| (it.id, it.into())).collect(),
            build: build.map_or(Vec::new(), |it| it.all),
        });
        self.entries.insert(key(name), entry.clone());
        Ok(entry)
    }

    /// An object with no name takes its part number, or else its parent's name.
    fn visit(
        &mut self,
        reference: &Reference,
        from: &Rc<Entry>,
        (above, parent): (&str, &Matrix4<f64>),
        depth: usize,
    ) -> Result<(), String> {
        let id = reference.id;
        let entry = reference.entry.as_ref().map_or(Ok(from.clone()), |name| self.entry(name))?;
        let object = entry.objects.get(&id).ok_or(format!("there is no object {id}"))?;
        if depth > MAX_DEPTH {
            return Err(format!("object {id} contains itself, or is over {MAX_DEPTH} levels deep"));
        }
        let own = reference.transform.as_deref().map_or(Ok(Matrix4::identity()), transform);
        let own = own.map_err(|cause| format!("the transform of object {id}: {cause}"))?;
        let matrix = parent * own * Matrix4::new_scaling(UNITS[entry.unit].2 / UNITS[from.unit].2);
        let names = [&object.name, &reference.part_number].map(|name| name.trim());
        let name = names.into_iter().find(|name| !name.is_empty()).unwrap_or(above);
        if let Some(Mesh { vertices, triangles }) = &object.mesh {
            self.size += triangles.all.len().max(vertices.all.len() / 3) as u64;
            self.instances.push((object.clone(), name.chars().take(MAX_NAME).collect(), matrix));
        }
        self.visited += 1;
        check_size(self.visited, self.size)?;
        let mut components = object.components.iter().flat_map(|list| &list.all);
        components.try_for_each(|it| self.visit(it, &entry, (name, &matrix), depth + 1))
    }
}

/// The images of the three axes, and then the translation.
fn transform(text: &str) -> Result<Matrix4<f64>, String> {
    let numbers = text.split_whitespace().take(13).map(|word| number(Some(word)));
    let numbers = numbers.collect::<Result<Vec<_>, _>>()?;
    if numbers.len() != 12 {
        return Err("expected 12 numbers".into());
    }
    let mut matrix = Matrix4::identity();
    matrix.fixed_rows_mut::<3>(0).copy_from(&Matrix3x4::from_column_slice(&numbers));
    Ok(matrix)
}
