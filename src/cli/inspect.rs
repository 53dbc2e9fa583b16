//! `inspect`: what a mesh file holds, and what is wrong with it.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::Outcome;
use super::format::FormatOption;
use crate::base::error::Result;
use crate::base::text::{columns, counted};
use crate::collision::mesh::topology::open_edges;
use crate::collision::mesh::{Closure, Mesh};
use crate::collision::narrow_phase::normal;
use crate::lab::records::Record;

#[derive(clap::Args)]
pub(super) struct Args {
    /// An OBJ, STL or PLY file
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
    let (mass, bounds, closure) = (mesh.moments(), mesh.bounds(), mesh.topology.closure);
    let degenerate =
        mesh.corners().filter(|triangle| normal(triangle).norm_squared() == 0.0).count() as u64;
    let open = open_edges(&mesh.faces).len() as u64;
    let mut problems = mesh.notes.clone();
    problems.extend(
        (degenerate > 0).then(|| {
            format!("{} zero area", counted(degenerate, "triangle has", "triangles have"))
        }),
    );
    problems.extend(match (closure, mass.signed_volume) {
        (Closure::Open, _) => Some(format!("it is open along {}, so it has no interior, and its mass is computed as a thin shell", counted(open, "edge", "edges"))),
        (Closure::Unoriented, _) => Some("its triangles cannot be wound consistently, so its volume is unknown, and its mass is computed as a thin shell".into()),
        (_, None) => Some("it encloses no volume, so its mass is computed as a thin shell".into()),
        (_, Some(volume)) => (volume < 0.0).then(|| "it is inside out (its normals point inwards), which queries and scenes handle correctly".into()),
    });

    let mut record = Record::new();
    let mut put = |name: &str, value: Value| drop(record.insert(name.into(), value));
    put("triangles", json!(mesh.faces.len()));
    put("vertices", json!(mesh.vertices.len()));
    put("pieces", json!(mesh.topology.seeds.len()));
    put("closed", json!(closure != Closure::Open));
    put("open_edges", json!(open));
    put("degenerate_triangles", json!(degenerate));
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
