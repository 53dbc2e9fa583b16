//! 3MF: the material of the objects that a package builds, with their transforms applied.
//!
//! The format is read here over `zip` and `quick-xml`. Each 3MF crate either rounds to f32, refuses
//! a mirrored part, or ignores the paths by which slicers keep objects in separate entries.

mod build;
mod model;
mod model_reader;
mod package;
mod slicer;

use std::ops::Range;

use super::builder::Builder;
use super::parse::ParseError;
use crate::shape::mesh::soup::Soup;
use build::Instance;
use model::Role;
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
    let (root, instances) = build::instances(package, &settings)?;
    let mut builder = Builder::default();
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
        if !material.is_empty() {
            add(&mut builder.soup, instance, &material).map_err(in_object)?;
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

fn add(soup: &mut Soup, instance: &Instance, runs: &[Run]) -> Result<(), String> {
    let object = &instance.object;
    let (starts, count) = ([soup.vertices.len(), soup.faces.len()], object.vertices.len());
    for (index, &vertex) in object.vertices.iter().enumerate() {
        soup.vertex(vertex).map_err(|cause| format!("vertex {index}: {cause}"))?;
    }
    for run in runs {
        soup.begin_object(run.name);
        for index in run.triangles.clone() {
            let corners = object.triangles[index];
            if let Some(bad) = corners.iter().find(|&&corner| corner as usize >= count) {
                return Err(format!(
                    "triangle {index}: vertex index {bad} is out of range: there are {count}"
                ));
            }
            soup.face(&corners.map(|corner| i64::from(corner) + starts[0] as i64), 0)?;
        }
    }
    soup.transform_from(starts, &instance.placement.matrix)
}
