//! Whether a mesh is convex, or as nearly so as a convex hull that was then simplified or rounded.

use crate::bvh::buffers::Traverser;
use crate::bvh::surface::Surface;
use crate::triangle::frame::normal;

/// How far a vertex may lie outside a face's plane, as a fraction of the mesh's width across that face.
pub(crate) const MAX_EXCESS: f64 = 0.03;

/// For the surface of one closed solid. All that is well behind every face's plane is then in the solid, so
/// it has no hole, and no dent that is deeper than the excess.
pub(super) fn is_nearly_convex(mesh: &Surface) -> bool {
    let mut traverser = Traverser::default();
    (0..mesh.faces.len() as u32).all(|face| {
        let triangle = mesh.triangle(face);
        // A triangle with no area has no plane.
        let Some(across) = normal(&triangle).try_normalize(1e-12 * mesh.radius.powi(2)) else {
            return true;
        };
        let [high, low] = [across, -across].map(|direction| {
            let vertex = traverser.support_vertex(mesh, &direction);
            (mesh.vertices[vertex as usize] - triangle[0]).dot(&across)
        });
        high.min(-low) <= MAX_EXCESS * (high - low)
    })
}
