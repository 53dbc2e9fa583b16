//! The point nearest the origin in an intersection of a few half-spaces.

use super::Vec3;

/// The points at least `offset` along a unit normal.
#[derive(Clone, Copy)]
pub struct HalfSpace {
    pub normal: Vec3,
    pub offset: f64,
}

/// Seidel's method: if the answer for the earlier half-spaces is outside the next by more than
/// `slack`, the new answer is on its plane. Returns `None` if they have no common point.
pub(crate) fn nearest_point(all: &[HalfSpace], slack: f64) -> Option<Vec3> {
    within(all, slack, Vec3::zeros(), &[])
}

/// The same within the affine subspace through `point` that is orthogonal to the unit vectors
/// `fixed`. `point` is that subspace's nearest point to the origin.
fn within(all: &[HalfSpace], slack: f64, point: Vec3, fixed: &[Vec3]) -> Option<Vec3> {
    let mut best = point;
    for (index, HalfSpace { normal, offset }) in all.iter().enumerate() {
        if best.dot(normal) < offset - slack {
            let across = |rest: Vec3, axis: &Vec3| rest - axis * axis.dot(&rest);
            let free = fixed.iter().chain(fixed).fold(*normal, across);
            let mut axes = [free.try_normalize(1e-9).filter(|_| fixed.len() < 3)?; 3];
            let on_plane = point + axes[0] * ((offset - point.dot(normal)) / axes[0].dot(normal));
            axes[..fixed.len()].copy_from_slice(fixed);
            best = within(&all[..index], slack, on_plane, &axes[..=fixed.len()])?;
        }
    }
    Some(best)
}
