//! `query`: two meshes at one or many poses.

mod answer;
mod open_mesh;
mod pipeline;

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use geometry::error::{Error, Result};
use geometry::math::pose::{Pose, check_scale};
use geometry::query::intersect::Relation;
use geometry::query::pairwise::Query;
use geometry::shape::mesh::Mesh;

use super::format::FormatOption;
use super::interrupt;
use super::messages::{tell, warn};
use super::options::{start_threads, thread_count};
use super::outcome::Outcome;
use super::progress::Progress;
use super::rows::{EncodedRow, RowPrinter};
use crate::base::text::{counted, duration};
use crate::formats::poses::{PoseRow, PoseTable};
use answer::QueryKinds;
use open_mesh::OpenMeshes;

/// How many rows of a file set the widths of the table's columns.
const ROWS_TO_ALIGN: usize = 200;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The fixed mesh, A: an OBJ, STL, PLY, glTF, GLB, 3MF, COLLADA or STEP file
    mesh_a: PathBuf,
    /// The moving mesh, B, which is placed at each pose
    mesh_b: PathBuf,
    /// A table of poses with the columns x,y,z and optionally qx,qy,qz,qw or
    /// roll_deg,pitch_deg,yaw_deg, or - for standard input: B is rotated, then translated
    /// [default: the identity]
    #[arg(long, value_name = "FILE")]
    poses: Option<PathBuf>,
    #[command(flatten)]
    kinds: QueryKinds,
    /// Scale A about its own origin
    #[arg(long, value_name = "S", default_value_t = 1.0, allow_negative_numbers = true)]
    scale_a: f64,
    /// Scale B about its own origin, before it is placed
    #[arg(long, value_name = "S", default_value_t = 1.0, allow_negative_numbers = true)]
    scale_b: f64,
    /// The number of threads [default: one per core]
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = thread_count())]
    threads: Option<u16>,
    #[command(flatten)]
    format: FormatOption,
}

/// A worker's output for one pose.
struct Answered {
    row: EncodedRow,
    query_time: Duration,
    warning: Option<String>,
}

pub(super) fn execute(args: &Args) -> Result<Outcome> {
    args.kinds.check()?;
    for (flag, scale) in [("--scale-a", args.scale_a), ("--scale-b", args.scale_b)] {
        check_scale(scale).map_err(|error| error.placed(flag))?;
    }
    let total = args.poses.as_deref().map_or(Ok(Some(1)), check_poses)?;
    start_threads(args.threads)?;
    let meshes = [load(&args.mesh_a, args.scale_a)?, load(&args.mesh_b, args.scale_b)?];
    if let Some((a, b)) = meshes[0].unit().zip(meshes[1].unit()).filter(|(a, b)| a != b) {
        warn([format!(
            "the unit of A is the {a} and that of B the {b}; convert one with --scale-a or --scale-b"
        )]);
    }

    let start = Instant::now();
    let mut printer = RowPrinter::new(args.format, total.map_or(1, |_| ROWS_TO_ALIGN), total);
    let mut progress = total.map(|total| Progress::new(total, "poses"));
    let on_terminal = std::io::stdout().is_terminal();
    let mut rows = 0;
    let mut query_time = Duration::ZERO;
    let mut warned = false;
    let print = |batch: Vec<Answered>| {
        for answered in batch {
            rows += 1;
            query_time += answered.query_time;
            if let Some(warning) = answered.warning.filter(|_| !warned) {
                warned = true;
                match &progress {
                    Some(progress) => progress.suspend(|| warn([warning])),
                    None => warn([warning]),
                }
            }
            printer.add(answered.row);
        }
        // Once rows reach the terminal, they show the progress themselves.
        progress.take_if(|_| on_terminal && printer.has_begun());
        progress.iter_mut().for_each(|progress| progress.set(rows));
        printer.flush()
    };
    let path = args.poses.clone();
    let looks_ahead = args.kinds.continuous;
    let outcome =
        pipeline::run(move || open_poses(path, looks_ahead), worker(args, meshes.clone()), print);
    drop(progress);
    // However the rows ended, those before are printed as a well-formed table or list.
    let finished = printer.finish();
    outcome.and(finished)?;
    for (mesh, path) in meshes.iter().zip([&args.mesh_a, &args.mesh_b]) {
        warn(mesh.solid_notes_so_far().iter().map(|note| format!("{}: {note}", path.display())));
    }
    tell(format_args!(
        "{} in {}; the query time was {}, or {} per pose",
        counted(rows, "pose", "poses"),
        duration(start.elapsed().as_secs_f64()),
        duration(query_time.as_secs_f64()),
        duration(query_time.as_secs_f64() / rows as f64),
    ));
    Ok(Outcome::Done)
}

/// Reads a regular file through, so that a bad row is refused before anything is printed, and
/// counts its poses. A pipe can be read only once, and has no count.
fn check_poses(path: &Path) -> Result<Option<u64>> {
    if PoseTable::is_stream(path) {
        return Ok(None);
    }
    let count = PoseTable::open(path)?.try_fold(0, |count, row| match interrupt::pressed() {
        true => Err(Error::interrupted("interrupted")),
        false => row.map(|_| count + 1),
    });
    count.map(Some)
}

/// A row, and the next one's pose if it is needed.
type Waypoint = (PoseRow, Option<Pose>);

fn open_poses(
    path: Option<PathBuf>,
    looks_ahead: bool,
) -> Result<impl Iterator<Item = Result<Waypoint>>> {
    let rows: Box<dyn Iterator<Item = Result<PoseRow>>> = match path {
        Some(path) => Box::new(PoseTable::open(&path)?),
        None => Box::new(std::iter::once(Ok(PoseRow::default()))),
    };
    let mut rows = rows.peekable();
    Ok(std::iter::from_fn(move || {
        let row = rows.next()?;
        let next = (looks_ahead && row.is_ok()).then(|| Some(rows.peek()?.as_ref().ok()?.pose));
        Some(row.map(|row| (row, next.flatten())))
    }))
}

fn load(path: &Path, scale: f64) -> Result<Arc<Mesh>> {
    let mesh = Mesh::load_scaled(path, scale)?;
    warn(mesh.reading_notes.iter().map(|note| format!("{}: {note}", path.display())));
    // So that a row's counts of tests do not depend on the rows before it.
    mesh.refine();
    Ok(Arc::new(mesh))
}

/// Makes the function that answers one chunk of consecutive rows, with a `Query` of its own.
fn worker(
    args: &Args,
    meshes: [Arc<Mesh>; 2],
) -> impl Fn() -> Box<dyn FnMut(u64, Waypoint) -> Answered> + Send + Sync + 'static {
    let kinds = args.kinds;
    let format = args.format;
    let open = Arc::new(OpenMeshes::new(&meshes, [&args.mesh_a, &args.mesh_b]));
    move || {
        let [a, b] = meshes.clone();
        let open = open.clone();
        let mut query = Query::owned(a, b, &Pose::default());
        Box::new(move |row, (PoseRow { pose, labels }, next)| {
            let start = Instant::now();
            let answer = kinds.answer(&mut query, &pose, next);
            let query_time = start.elapsed();
            let apart = answer.relation == Relation::Apart;
            let warning =
                answer.warning(row).or_else(|| apart.then(|| open.warning(row, &pose))?);
            let mut record = answer.record(row);
            record.extend(labels.into_iter().map(|(name, value)| (name.into(), value)));
            Answered { row: EncodedRow::new(format, &record, row == 1), query_time, warning }
        })
    }
}
