//! 3MF: the material of the objects that a package builds.
//!
//! The format is read here over `zip` and `quick-xml`. Each 3MF crate either rounds to f32, refuses
//! a mirrored part, or ignores the paths by which slicers keep objects in separate entries.

mod build;
mod model;
mod model_reader;
mod package;
mod slicer;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Range;

use super::builder::Builder;
use super::parse::ParseError;
use crate::shape::mesh::soup::Soup;
use build::Instance;
use model::{Object, Role};
use package::Package;

/// Consecutive triangles of an instance that have one name and one role.
struct Run<'a> {
    triangles: Range<usize>,
    name: &'a str,
    role: Role,
}

pub(super) fn parse(bytes: &[u8]) -> Result<Soup, ParseError> {
    read(bytes).map_err(|cause| (0, cause))?.finish(0)
}

fn read(bytes: &[u8]) -> Result<Builder, String> {
    let mut package = Package::open(bytes)?;
    let settings = slicer::read(&mut package)?;
    let (mut builder, mut shapes) = (Builder::default(), Shapes::default());
    let (root, instances) = build::instances(package, &settings, &mut builder.soup.hierarchy)?;
    builder.soup.unit = Some(root.unit.name);
    let (mut modifiers, mut auxiliaries) = (0, 0);
    for instance in &instances {
        let in_object = |cause| format!("object {}: {cause}", instance.object.id);
        let mut material = Vec::new();
        for run in runs(instance).map_err(in_object)? {
            match run.role {
                Role::Material => material.push(run),
                Role::Modifier => modifiers += 1,
                Role::Auxiliary => auxiliaries += 1,
                Role::Negative => {
                    return Err(in_object(format!(
                        "a negative volume ({:?}) cannot be subtracted here; \
                         export it from the slicer as STL, with negative volumes applied",
                        run.name
                    )));
                }
            }
        }
        for run in material {
            let shape = shapes.find(&mut builder.soup, &instance.object, run.triangles);
            let shape = shape.map_err(in_object)?;
            builder.soup.hierarchy.add_instance(instance.placement.node, run.name, shape);
        }
    }
    builder.skipped(
        modifiers,
        "modifier, support blocker or support enforcer",
        "modifiers, support blockers or support enforcers",
    );
    builder.skipped(
        auxiliaries,
        "object of the type `support` or `other`",
        "objects of the type `support` or `other`",
    );
    Ok(builder)
}

/// Triangles that are in none of a slicer's volumes keep the name and the role of their object.
fn runs<'a>(
    Instance { object, settings, placement }: &'a Instance,
) -> Result<Vec<Run<'a>>, String> {
    let plain = |triangles| Run { triangles, name: &placement.name, role: placement.role };
    let mut runs = Vec::new();
    let mut end = 0;
    let count = object.triangles.len();
    for (range, volume) in settings.iter().flat_map(|it| &it.ranges) {
        if range.start < end || range.is_empty() || range.end > count {
            return Err(format!(
                "the slicer's volume of triangles {} to {} overlaps another, or is not within the \
                 {count} triangles",
                range.start,
                range.end - 1
            ));
        }
        runs.extend((end < range.start).then(|| plain(end..range.start)));
        runs.push(Run {
            triangles: range.clone(),
            name: if volume.name.is_empty() { &placement.name } else { &volume.name },
            role: if placement.role == Role::Material { volume.role } else { placement.role },
        });
        end = range.end;
    }
    runs.extend((end < count || runs.is_empty()).then(|| plain(end..count)));
    Ok(runs)
}

/// What has been added to the soup, by the address of its object.
#[derive(Default)]
struct Shapes {
    first_vertices: HashMap<*const Object, usize>,
    of_runs: HashMap<(*const Object, Range<usize>), usize>,
}

impl Shapes {
    /// The shape of some of an object's triangles, which is added when it is first asked for.
    fn find(
        &mut self,
        soup: &mut Soup,
        object: &Object,
        triangles: Range<usize>,
    ) -> Result<usize, String> {
        let key = (std::ptr::from_ref(object), triangles.clone());
        if let Some(&shape) = self.of_runs.get(&key) {
            return Ok(shape);
        }
        if let Entry::Vacant(slot) = self.first_vertices.entry(key.0) {
            slot.insert(soup.vertices.len());
            for (index, &vertex) in object.vertices.iter().enumerate() {
                soup.vertex(vertex).map_err(|cause| format!("vertex {index}: {cause}"))?;
            }
        }
        let (first_vertex, first_face) = (self.first_vertices[&key.0], soup.faces.len());
        let count = object.vertices.len();
        for index in triangles {
            let corners = object.triangles[index];
            if let Some(bad) = corners.iter().find(|&&corner| corner as usize >= count) {
                return Err(format!(
                    "triangle {index}: vertex index {bad} is out of range: there are {count}"
                ));
            }
            soup.face(&corners.map(|corner| i64::from(corner) + first_vertex as i64), 0)?;
        }
        let shape = soup.hierarchy.add_shape(first_face..soup.faces.len());
        self.of_runs.insert(key, shape);
        Ok(shape)
    }
}
