//! STEP (ISO 10303-21): its solids, tessellated by `stepmesh`, in millimetres.
//!
//! `stepmesh` gives a placed copy of each solid. The assembly tree comes from its `internals`, so
//! its version is pinned.

use std::collections::HashMap;

use nalgebra::{Matrix3, Matrix4};
use stepmesh::internals::{Instance, Model, Transform, decode_model};
use stepmesh::{Error, Options, SolidMesh, p21, read_step};

use super::builder::Builder;
use super::parse::ParseError;
use crate::math::Vec3;
use crate::shape::mesh::soup::{MAX_TRIANGLES, Soup, Storage};

/// How far the facets may lie from the true surfaces, in millimetres. Each is tried in turn.
pub(super) const DEFLECTIONS: [f64; 4] = [0.003, 0.01, 0.05, 0.25];
const CONVERTERS: &str = "convert it to GLB with cascadio or FreeCAD";

pub(super) fn parse(bytes: &[u8]) -> Result<Soup, ParseError> {
    let exchange = p21::parse(bytes).map_err(refusal)?;
    let model = decode_model(&exchange).map_err(refusal)?;
    let records = exchange.entities.values().flat_map(|entity| &entity.records);
    let surfaces = records.filter(|it| it.name.ends_with("_BASED_SURFACE_MODEL")).count();
    drop(exchange);
    let (solids, deflection) = tessellate(bytes).map_err(refusal)?;

    let mut builder = Builder::default();
    builder.soup.unit = Some("millimetre");
    builder.soup.storage = Storage::Tessellated { deflection };
    builder.soup.notes.extend((deflection > DEFLECTIONS[0]).then(|| {
        format!("it could be tessellated only to within {deflection} mm of its surfaces")
    }));
    builder.skipped(surfaces as u64, "surface body", "surface bodies");
    let mut tree = Tree { model: &model, solids: solids.into_iter(), shapes: HashMap::new() };
    for root in &model.roots {
        tree.add(&mut builder.soup, None, root).map_err(|cause| (0, cause))?;
    }
    builder.finish(0)
}

/// The solids at the finest deflection that works. Otherwise the error is that of the finest.
fn tessellate(bytes: &[u8]) -> Result<(Vec<SolidMesh>, f64), Error> {
    let attempt = |linear_deflection| {
        let max_triangles = Some(MAX_TRIANGLES as usize);
        let options = Options { linear_deflection, max_triangles, ..Options::default() };
        read_step(bytes, &options).map(|mesh| (mesh.solids, linear_deflection))
    };
    attempt(DEFLECTIONS[0]).or_else(|error| match error {
        Error::Unsupported { .. } | Error::OpenShell { .. } => Err(error),
        _ => DEFLECTIONS[1..].iter().find_map(|&it| attempt(it).ok()).ok_or(error),
    })
}

fn refusal(error: Error) -> ParseError {
    match error {
        Error::Syntax { line, msg } => (line, format!("it is not valid STEP: {msg}")),
        Error::NotStep => (0, "it is not STEP: it does not begin with ISO-10303-21".into()),
        _ => (0, format!("its solids cannot be tessellated here ({error}); {CONVERTERS}")),
    }
}

/// Walks the assembly in the order in which `stepmesh` gives its solids.
struct Tree<'a> {
    model: &'a Model,
    solids: std::vec::IntoIter<SolidMesh>,
    /// By a product's index and the number of a solid within it.
    shapes: HashMap<[usize; 2], usize>,
}

impl Tree<'_> {
    fn add(
        &mut self,
        soup: &mut Soup,
        parent: Option<usize>,
        used: &Instance,
    ) -> Result<(), String> {
        let product = &self.model.parts[used.part];
        let name = product.name.as_deref().unwrap_or_default();
        let node = soup.hierarchy.add(parent, name, &matrix(&used.transform));
        soup.hierarchy.nodes[node].translation_rounding = 0.0;
        soup.hierarchy.nodes[node].rotation_rounding = 0.0;
        for number in 0..product.breps.len() {
            let solid = self.solids.next().ok_or("a solid of the assembly is missing")?;
            let shape = match self.shapes.get(&[used.part, number]) {
                Some(&shape) => shape,
                None => add_shape(soup, node, &solid)?,
            };
            self.shapes.insert([used.part, number], shape);
            soup.hierarchy.add_instance(Some(node), name, shape);
        }
        product.children.iter().try_for_each(|child| self.add(soup, Some(node), child))
    }
}

/// Adds a solid that is placed at `node`, in that node's own coordinates.
fn add_shape(soup: &mut Soup, node: usize, solid: &SolidMesh) -> Result<usize, String> {
    let back = soup.hierarchy.nodes[node].matrix.try_inverse().ok_or("a placement is singular")?;
    let (first_vertex, first_face) = (soup.vertices.len() as u32, soup.faces.len());
    for &position in &solid.positions {
        soup.vertex((back * Vec3::from(position).push(1.0)).xyz().into())?;
    }
    soup.faces.extend(solid.triangles.iter().map(|face| face.map(|at| first_vertex + at)));
    Ok(soup.hierarchy.add_shape(first_face..soup.faces.len()))
}

fn matrix(transform: &Transform) -> Matrix4<f64> {
    let linear = Matrix3::from_fn(|row, column| transform.m[row][column]);
    linear.to_homogeneous().append_translation(&Vec3::from_fn(|row, _| transform.m[row][3]))
}
