//! COLLADA 1.4 and 1.5: the meshes of the visual scene, in metres.
//!
//! As in ROS, the document's unit is applied and its `up_axis` is not.
//!
//! The format is read here over `roxmltree`. `mesh-loader` keeps one instance of each geometry and
//! panics on a bad index, `dae-parser` refuses every version but 1.4.1, and both round to f32.

mod geometry;
mod library;
mod scene;
mod transform;

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use super::builder::Builder;
use super::objects::check_size;
use super::parse::{ParseError, parse_error};
use super::xml;
use crate::shape::mesh::soup::Soup;
use library::Library;
use transform::{check_unit, stated_unit};

pub(super) fn parse(bytes: &[u8]) -> Result<Soup, ParseError> {
    let text = crate::files::bytes::decode(bytes);
    let document = xml::parse(text.trim_end_matches('\0'))?;
    let root = document.root_element();
    if root.tag_name().name() != "COLLADA" {
        return parse_error(0, "it is not COLLADA: its root element is not <COLLADA>");
    }
    let (library, unit) = (Library::new(root), stated_unit(root)?.unwrap_or(1.0));
    let mut builder = Builder::default();
    builder.soup.unit = Some("metre");
    let instances = scene::instances(&library, root, unit, &mut builder.soup.hierarchy)?;

    let (mut meshes, mut shapes, mut size) = (HashMap::new(), HashMap::new(), 0);
    for instance in &instances {
        let key = Vec::from_iter(instance.geometries.iter().map(|it| it.id()));
        if let Entry::Vacant(slot) = shapes.entry(key) {
            for &element in &instance.geometries {
                if let Entry::Vacant(slot) = meshes.entry(element.id()) {
                    check_unit(element, unit)?;
                    let mesh = geometry::read(&library, element)?;
                    builder.short_faces += mesh.short_faces;
                    builder.lines_and_points += mesh.lines_and_points;
                    slot.insert(mesh.soup);
                }
                let mesh = &meshes[&element.id()];
                size += mesh.faces.len().max(mesh.vertices.len().div_ceil(3)) as u64;
                check_size(instances.len(), size).map_err(|cause| (0, cause))?;
            }
            slot.insert(None);
        }
    }
    let soup = &mut builder.soup;
    for instance in &instances {
        let key = Vec::from_iter(instance.geometries.iter().map(|it| it.id()));
        let shape = *shapes.entry(key.clone()).or_default().get_or_insert_with(|| {
            let first_face = soup.faces.len();
            for mesh in key.iter().map(|id| &meshes[id]) {
                let first = soup.vertices.len() as u32;
                soup.vertices.extend(&mesh.vertices);
                soup.faces.extend(mesh.faces.iter().map(|face| face.map(|it| it + first)));
            }
            soup.hierarchy.add_shape(first_face..soup.faces.len())
        });
        soup.hierarchy.add_instance(Some(instance.node), instance.name, shape);
    }
    let animations =
        xml::children(root, "library_animations").flat_map(|it| xml::children(it, "animation"));
    builder.skipped(animations.count() as u64, "animation", "animations");
    builder.finish(0)
}
