//! Whether a mesh is convex, or as nearly so as a convex hull that was then simplified or rounded.

use super::topology::Topology;
use crate::bvh::buffers::Traverser;
use crate::bvh::surface::Surface;
use crate::triangle::frame::normal;

/// How far a vertex may lie outside a face's plane, as a fraction of the mesh's width across that face.
pub(crate) const MAX_EXCESS: f64 = 0.03;

/// For a connected surface. If it is closed, all that is well behind every face's plane is in its solid, so it
/// has no hole, and no dent that is deeper than the excess.
///
/// Most meshes fail before `topology`, which is costly, is asked for.
pub(super) fn is_nearly_convex<'a>(
    mesh: &Surface,
    topology: impl FnOnce() -> &'a Topology,
) -> bool {
    let mut traverser = Traverser::default();
    // Whether the mesh is nearly all behind a face as it is given, and whether it is nearly all in front.
    let sides = mesh.corners().map(|triangle| {
        // A triangle with no area has no plane.
        let Some(across) = normal(&triangle).try_normalize(1e-12 * mesh.radius.powi(2)) else {
            return Some([true; 2]);
        };
        let [ahead, behind] = [across, -across].map(|direction| {
            let vertex = traverser.support_vertex(mesh, &direction);
            (mesh.vertices[vertex as usize] - triangle[0]).dot(&direction)
        });
        Some([ahead, behind].map(|it| it <= MAX_EXCESS * (ahead + behind)))
            .filter(|it| it.contains(&true))
    });
    let Some(sides) = sides.collect::<Option<Vec<_>>>() else { return false };
    // The inner faces of a thin tube are near its outside too, but they face the other way.
    let topology = topology();
    let is_flipped = |face: u32| {
        let ([a, b, c], outward) =
            (mesh.faces[face as usize], topology.outward_corners(mesh, face));
        ![[a, b, c], [b, c, a], [c, a, b]].contains(&outward)
    };
    topology.is_closed && (0..).zip(sides).all(|(face, it)| it[usize::from(is_flipped(face))])
}
