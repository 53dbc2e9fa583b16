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
    let instances = scene::instances(&library, root, unit)?;

    let mut builder = Builder::default();
    let (mut meshes, mut size) = (HashMap::new(), 0);
    for &element in instances.iter().flat_map(|it| &it.geometries) {
        let mesh = match meshes.entry(element.id()) {
            Entry::Occupied(slot) => slot.into_mut(),
            Entry::Vacant(slot) => {
                check_unit(element, unit)?;
                let mesh = geometry::read(&library, element)?;
                builder.short_faces += mesh.short_faces;
                builder.lines_and_points += mesh.lines_and_points;
                slot.insert(mesh.soup)
            }
        };
        size += mesh.faces.len().max(mesh.vertices.len().div_ceil(3)) as u64;
        check_size(instances.len(), size).map_err(|cause| (0, cause))?;
    }

    let soup = &mut builder.soup;
    soup.unit = Some("metre");
    for instance in &instances {
        soup.begin_object(instance.name);
        for &element in &instance.geometries {
            let (mesh, starts) = (&meshes[&element.id()], [soup.vertices.len(), soup.faces.len()]);
            soup.vertices.extend(&mesh.vertices);
            soup.faces.extend(mesh.faces.iter().map(|face| face.map(|it| it + starts[0] as u32)));
            soup.transform_from(starts, &instance.matrix)
                .map_err(|cause| xml::error(element, format_args!("once transformed, {cause}")))?;
        }
    }
    let animations =
        xml::children(root, "library_animations").flat_map(|it| xml::children(it, "animation"));
    builder.skipped(animations.count() as u64, "animation", "animations");
    builder.finish(0)
}
