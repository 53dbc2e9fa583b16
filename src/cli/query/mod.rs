//! `query`: two meshes at one or many poses.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::format::FormatOption;
use super::progress::Progress;
use super::{Outcome, interrupt, warn};
use crate::base::error::{Error, Result};
use crate::base::text::columns;
use crate::collision::mesh::Mesh;
use crate::collision::narrow_phase::Relation;
use crate::collision::pose::Pose;
use crate::collision::query::Query;
use crate::lab::poses;
use crate::lab::records::Record;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The fixed mesh, A: an OBJ, STL or PLY file
    mesh_a: PathBuf,
    /// The moving mesh, B, which is placed at each pose
    mesh_b: PathBuf,
    /// A table of poses with the columns x,y,z,qx,qy,qz,qw: B is rotated, then translated [default:
    /// the identity]
    #[arg(long, value_name = "FILE")]
    poses: Option<PathBuf>,
    /// Report the distance between the surfaces, and the closest points
    #[arg(long)]
    distance: bool,
    /// Report whether the surfaces are within this distance
    #[arg(long, value_name = "D", allow_negative_numbers = true)]
    within: Option<f64>,
    /// List every pair of intersecting triangles
    #[arg(long)]
    contacts: bool,
    #[command(flatten)]
    format: FormatOption,
}

fn load(path: &Path) -> Result<Mesh> {
    let mesh = Mesh::load(path)?;
    warn(mesh.notes.iter().map(|note| format!("{}: {note}", path.display())));
    Ok(mesh)
}

pub(super) fn execute(args: &Args) -> Result<Outcome> {
    if args.within.is_some_and(|tolerance| !(0.0..f64::INFINITY).contains(&tolerance)) {
        return Err(Error::at("--within", "expected a distance of 0 or more"));
    }
    let poses = args.poses.as_deref().map_or(Ok(vec![Pose::default()]), poses::read)?;
    let (a, b) = (load(&args.mesh_a)?, load(&args.mesh_b)?);
    let (mut rows, mut progress) = (Vec::new(), Progress::new(poses.len() as u64, "poses"));
    let mut query = Query::new(&a, &b, &Pose::default());
    for (row, pose) in (1..).zip(&poses) {
        if interrupt::pressed() {
            return Err(Error::interrupted(format_args!("interrupted at row {row}")));
        }
        query.set_pose(pose);
        rows.push(answer(args, row, &mut query));
        progress.set(row);
    }
    drop(progress);
    args.format.print(&rows, || table(&rows))?;
    Ok(Outcome::Done)
}

fn answer(args: &Args, row: u64, query: &mut Query) -> Record {
    let before = [query.volume_tests(), query.triangle_tests()];
    let result = match query.relation() {
        Relation::Apart => "apart",
        Relation::Crossing => "crossing",
        Relation::Inside => "inside",
    };
    let closest = args.distance.then(|| query.closest());
    let mut fields = vec![
        ("row", json!(row)),
        ("result", json!(result)),
        ("distance", json!(closest.map(|closest| closest.distance))),
    ];
    let coordinates = closest
        .iter()
        .flat_map(|closest| closest.on_a.into_iter().chain(closest.on_b))
        .map(Value::from);
    fields.extend(["a_x", "a_y", "a_z", "b_x", "b_y", "b_z"].into_iter().zip(coordinates));
    fields.extend(args.within.map(|tolerance| ("within", query.within(tolerance).into())));
    let pairs = args.contacts.then(|| query.crossing_pairs());
    fields.extend([
        ("volume_tests", json!(query.volume_tests() - before[0])),
        ("triangle_tests", json!(query.triangle_tests() - before[1])),
    ]);
    fields.extend(
        pairs
            .into_iter()
            .flat_map(|pairs| [("contacts", json!(pairs.len())), ("triangle_pairs", json!(pairs))]),
    );
    fields.into_iter().map(|(name, value)| (name.into(), value)).collect()
}

fn table(rows: &[Record]) -> String {
    let cell = |value: &Value| match value {
        Value::String(word) => word.clone(),
        Value::Array(pairs) if pairs.len() > 4 => {
            format!("{} and more: see --format json", json!(pairs[..4]))
        }
        Value::Number(number) if number.is_f64() => {
            format!("{:?}", number.as_f64().unwrap_or(0.0) as f32)
        }
        other => other.to_string(),
    };
    let header = rows[0]
        .iter()
        .filter(|field| !field.1.is_null())
        .map(|field| field.0.clone())
        .collect::<Vec<_>>();
    let body =
        rows.iter().map(|row| row.values().filter(|value| !value.is_null()).map(cell).collect());
    columns("rlr", [header].into_iter().chain(body))
}
