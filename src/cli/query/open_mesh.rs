//! Notices when `apart` might have been `inside`, had an open mesh been closed.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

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
    extremes: OnceLock<[[f64; 3]; 27]>,
    warning: String,
}

impl OpenMeshes {
    pub fn new(meshes: &[Arc<Mesh>; 2], paths: [&Path; 2]) -> Self {
        let of = |side: usize| Side {
            mesh: meshes[side].clone(),
            bounds: meshes[side].bounds(),
            other: meshes[1 - side].clone(),
            extremes: OnceLock::new(),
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
        let is_within = |&vertex: &[f64; 3]| {
            self.bounds.contains(&Aabb::cube(pose.transform_point(vertex), 0.0))
        };
        let vertices = self.other.vertices();
        is_within(&vertices[0])
            && self
                .extremes
                .get_or_init(|| extremes(vertices))
                .iter()
                .chain(vertices)
                .all(is_within)
    }
}

/// The farthest vertex towards each face, edge and corner of a cube.
fn extremes(vertices: &[[f64; 3]]) -> [[f64; 3]; 27] {
    std::array::from_fn(|code| {
        let [x, y, z] = [1, 3, 9].map(|digit| (code / digit % 3) as f64 - 1.0);
        let mut farthest = (f64::MIN, vertices[0]);
        for vertex in vertices {
            let along = vertex[0] * x + vertex[1] * y + vertex[2] * z;
            if along > farthest.0 {
                farthest = (along, *vertex);
            }
        }
        farthest.1
    })
}
