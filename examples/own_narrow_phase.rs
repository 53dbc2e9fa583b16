//! Audits a narrow phase of your own beside the lab's, on a scene or a folder of queries.

use std::process::ExitCode;

use collision_lab::{Aabb, Error, Mesh, NarrowPhase, Pose, Workload, audit_narrow_phase};

/// Calls it a contact if the meshes' AABBs overlap in the first one's frame.
struct TightAabbs;

impl NarrowPhase for TightAabbs {
    type Model = (Aabb, Vec<[f64; 3]>);

    fn build(&mut self, mesh: &Mesh) -> Self::Model {
        (mesh.bounds(), mesh.vertices().to_vec())
    }

    fn in_contact(&mut self, a: &Self::Model, b: &Self::Model, pose: &Pose) -> bool {
        let mut moved = Aabb::new([f64::MAX; 3], [f64::MIN; 3]);
        // Try `b.1.iter().step_by(4)` here, to see a false negative found and saved.
        for point in b.1.iter().map(|&vertex| pose.transform_point(vertex)) {
            moved.min = [0, 1, 2].map(|k| moved.min[k].min(point[k]));
            moved.max = [0, 1, 2].map(|k| moved.max[k].max(point[k]));
        }
        a.0.overlaps(&moved)
    }

    fn is_conservative(&self) -> bool {
        true
    }
}

fn main() -> Result<ExitCode, Error> {
    let workload = Workload::open(std::env::args().nth(1).unwrap_or("demo".into()))?;
    let comparison = audit_narrow_phase("tight-aabbs", TightAabbs, &workload)?;
    println!("{comparison}");
    for path in comparison.save_wrong_answers(".")? {
        println!("saved a wrong answer in {}", path.display());
    }
    Ok(ExitCode::from(u8::from(comparison.wrong_answers() > 0)))
}
