//! `inspect`: what a mesh file holds, and what is wrong with it.

use std::path::PathBuf;

use geometry::error::Result;
use geometry::query::self_intersection::overlapping_shells;
use geometry::shape::mesh::Mesh;
use geometry::shape::mesh::edges::open_edges;
use geometry::shape::mesh::topology::Role;
use geometry::triangle::frame::normal;
use serde_json::{Value, json};

use super::format::FormatOption;
use super::outcome::Outcome;
use crate::base::text::{columns, counted, rounded};
use crate::formats::records::Record;

/// A heap of loose triangles can have a quadratic number, so the count stops here.
const MAX_SELF_INTERSECTIONS: usize = 1_000_000;

#[derive(clap::Args)]
pub(super) struct Args {
    /// An OBJ, STL, PLY, glTF, GLB, 3MF, COLLADA or STEP file
    mesh: PathBuf,
    #[command(flatten)]
    format: FormatOption,
}

pub(super) fn execute(args: &Args) -> Result<Outcome> {
    let (record, problems) = describe(&Mesh::load(&args.mesh)?);
    args.format.print(&record, || {
        let cell = |value: &Value| match value {
            Value::Null => "none".into(),
            Value::Number(number) if number.is_f64() => {
                format!("{:?}", number.as_f64().unwrap_or(0.0) as f32)
            }
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        let rows = record
            .iter()
            .filter(|field| field.0 != "problems")
            .map(|(name, value)| [name.replace('_', " "), cell(value)]);
        let problems: String = problems.iter().map(|problem| format!("- {problem}\n")).collect();
        columns("lr", rows)
            + if problems.is_empty() { "\nNo problems were found.\n" } else { "\nProblems:\n" }
            + &problems
    })?;
    Ok(Outcome::Done)
}

fn describe(mesh: &Mesh) -> (Record, Vec<String>) {
    let mass = mesh.moments();
    let bounds = mesh.bounds();

    let degenerate =
        mesh.corners().filter(|triangle| normal(triangle).norm_squared() == 0.0).count() as u64;
    let distinct =
        (0..).zip(&mesh.faces).filter(|(face, _)| mesh.topology().role(*face) != Role::Repeat);
    let distinct: Vec<_> = distinct.map(|(_, &corners)| corners).collect();
    let open = if mesh.is_closed() { 0 } else { open_edges(&distinct).len() as u64 };
    let intersecting = mesh.self_intersections_up_to(MAX_SELF_INTERSECTIONS);
    let (overlapping, shared) = overlapping_shells(mesh);
    let mut problems = mesh.notes().to_vec();
    problems.extend(
        (degenerate > 0).then(|| {
            format!("{} zero area", counted(degenerate, "triangle has", "triangles have"))
        }),
    );
    let edges = counted(open, "edge", "edges");
    let shell = "its mass is computed as a thin shell";
    problems.extend(match mass.signed_volume {
        None if mesh.is_closed() => Some(format!("it encloses no volume, so {shell}")),
        None if mesh.topology().has_solid => Some(format!("it is open along {edges}, so only its closed pieces have an interior, and {shell}")),
        None => Some(format!("it is open along {edges}, so it has no interior, and {shell}")),
        Some(volume) => (volume < 0.0).then(|| {
            "it is inside out (its normals point inwards), which queries and scenes handle correctly".into()
        }),
    });
    problems.extend((!intersecting.is_empty()).then(|| {
        let at_least = if intersecting.len() == MAX_SELF_INTERSECTIONS { "at least " } else { "" };
        let pairs = counted(
            intersecting.len() as u64,
            "pair of triangles crosses or touches",
            "pairs of triangles cross or touch",
        );
        format!("it intersects itself: {at_least}{pairs}, such as {:?}", intersecting[0])
    }));
    problems.extend((overlapping > 0).then(|| {
        let pairs = counted(overlapping, "pair of pieces overlaps", "pairs of pieces overlap");
        format!("{pairs} by a volume of {}, which the solid counts once", rounded(shared))
    }));
    if overlapping == 0 && mesh.has_buried_surface() {
        problems.push("some of its surface lies inside the solid, and adds nothing to it".into());
    }

    let mut record = Record::new();
    let mut put = |name: &str, value: Value| drop(record.insert(name.into(), value));
    put("triangles", json!(mesh.faces.len()));
    put("vertices", json!(mesh.vertices.len()));
    put("pieces", json!(mesh.components.list.len()));
    put("closed", json!(mesh.is_closed()));
    put("open_edges", json!(open));
    put("degenerate_triangles", json!(degenerate));
    put("self_intersections", json!(intersecting.len()));
    put("overlapping_pieces", json!(overlapping));
    put("unit", json!(mesh.unit()));
    put("area", json!(mass.area));
    put("volume", json!(mass.signed_volume.map(f64::abs)));
    for (name, point) in
        [("min", bounds.min), ("max", bounds.max), ("center_of_mass", mass.center.into())]
    {
        "xyz"
            .chars()
            .zip(point)
            .for_each(|(axis, value)| put(&format!("{name}_{axis}"), json!(value)));
    }
    for (name, at) in [
        ("xx", (0, 0)),
        ("yy", (1, 1)),
        ("zz", (2, 2)),
        ("xy", (0, 1)),
        ("xz", (0, 2)),
        ("yz", (1, 2)),
    ] {
        put(&format!("inertia_{name}"), json!(mass.inertia[at]));
    }
    put("problems", json!(problems.join("; ")));
    (record, problems)
}
