//! Notices when `apart` might have been `inside`, had an open mesh been closed.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use geometry::math::aabb::Aabb;
use geometry::math::pose::Pose;
use geometry::shape::mesh::Mesh;

pub(super) struct OpenMeshes {
    /// A and B.
    sides: [Side; 2],
    /// The earliest row known to need the warning. Later ones need not be tested.
    first_row: AtomicU64,
}

struct Side {
    mesh: Arc<Mesh>,
    bounds: Aabb,
    other: Arc<Mesh>,
    /// The other mesh's outermost vertices, which settle most poses without a pass over them all.
    extremes: Vec<[f64; 3]>,
    warning: String,
}

impl OpenMeshes {
    pub fn new(meshes: &[Arc<Mesh>; 2], paths: [&Path; 2]) -> Self {
        let of = |side: usize| Side {
            mesh: meshes[side].clone(),
            bounds: meshes[side].bounds(),
            other: meshes[1 - side].clone(),
            extremes: extremes(&meshes[1 - side]),
            warning: format!(
                "containment cannot be decided, because {} is open and has no inside: {} lies \
                 within its AABB, and is reported as `apart`",
                paths[side].display(),
                paths[1 - side].display(),
            ),
        };
        Self { sides: [0, 1].map(of), first_row: u64::MAX.into() }
    }

    /// For a row that is `apart`. The first row that needs a warning gets one, and later ones may.
    pub fn warning(&self, row: u64, pose: &Pose) -> Option<String> {
        if row > self.first_row.load(Ordering::Relaxed) {
            return None;
        }
        // Whether a mesh is closed is asked last, since that works out its solid.
        let mut sides = self.sides.iter().zip([*pose, pose.inverse()]);
        let (open, _) =
            sides.find(|(it, pose)| it.surrounds_other(pose) && !it.mesh.is_closed())?;
        self.first_row.fetch_min(row, Ordering::Relaxed);
        Some(format!("{} (first in row {row})", open.warning))
    }
}

impl Side {
    /// `pose` takes the other mesh into this one's coordinates.
    fn surrounds_other(&self, pose: &Pose) -> bool {
        let mut vertices = self.extremes.iter().chain(self.other.vertices());
        vertices.all(|&vertex| self.bounds.contains(&Aabb::cube(pose.transform_point(vertex), 0.0)))
    }
}

/// The farthest vertex towards each face, edge and corner of a cube.
fn extremes(mesh: &Mesh) -> Vec<[f64; 3]> {
    let directions = (0..27).map(|code| [1, 3, 9].map(|digit| f64::from(code / digit % 3 - 1)));
    let farthest = |direction: [f64; 3]| {
        let along = |vertex: &[f64; 3]| (0..3).map(|k| vertex[k] * direction[k]).sum::<f64>();
        mesh.vertices().iter().copied().max_by(|a, b| along(a).total_cmp(&along(b)))
    };
    directions.filter_map(farthest).collect()
}
