//! Manifold reduction: from all the contact points of a pair to the few that span each patch.

use crate::math::Vec3;
use crate::query::contact_point::Candidate;

/// Points whose normals have at least this cosine are of one patch.
const SAME_PATCH: f64 = 0.95;
/// A tracked point's score is multiplied by this, so that near ties do not alternate between steps.
const HYSTERESIS: f64 = 1.1;

/// Keeps up to ten points of each patch: the deepest, the one that is predicted to be deepest after the
/// step, four that span the points within `slop` of the deepest, and four that span the whole patch.
/// The result does not depend on the order of `candidates`.
pub(super) fn reduce(
    candidates: &mut Vec<Candidate>,
    slop: f64,
    predicted_separation: impl Fn(&Candidate) -> f64,
    is_tracked: impl Fn(u64) -> bool,
) {
    candidates
        .sort_unstable_by(|a, b| a.separation().total_cmp(&b.separation()).then(a.id.cmp(&b.id)));
    // The list is: the points kept, those dropped, the patch at hand, and the rest.
    let (mut kept, mut start) = (0, 0);
    while start < candidates.len() {
        let rest = &mut candidates[start..];
        let deepest =
            (0..rest.len()).min_by(|&a, &b| rest[a].separation().total_cmp(&rest[b].separation()));
        rest.swap(0, deepest.unwrap_or(0));
        let mut size = 1;
        for at in 1..rest.len() {
            if rest[at].normal.dot(&rest[0].normal) >= SAME_PATCH {
                rest.swap(at, size);
                size += 1;
            }
        }
        let count = reduce_patch(&mut rest[..size], slop, &predicted_separation, &is_tracked);
        (0..count).for_each(|at| candidates.swap(kept + at, start + at));
        (kept, start) = (kept + count, start + size);
    }
    candidates.truncate(kept);
}

/// Moves the points to keep to the front of a patch, whose first point is its deepest, and returns
/// their number.
fn reduce_patch(
    patch: &mut [Candidate],
    slop: f64,
    predicted_separation: &impl Fn(&Candidate) -> f64,
    is_tracked: &impl Fn(u64) -> bool,
) -> usize {
    let (deepest, mut kept) = (patch[0], 1);
    let predictions = patch.iter().map(predicted_separation).zip(0..);
    if let Some((least, at)) = predictions.min_by(|a, b| a.0.total_cmp(&b.0))
        && least < predicted_separation(&deepest) - 0.01 * slop
    {
        patch.swap(1, at);
        kept += 1;
    }
    for limit in [deepest.separation() + slop, f64::INFINITY] {
        if kept == patch.len() {
            break;
        }
        let mut keep_best = |score: &dyn Fn(&Vec3) -> f64| {
            let mut best = (0, f64::MIN);
            for (at, it) in patch.iter().enumerate().filter(|(_, it)| it.separation() <= limit) {
                let plain = score(&it.points[0]);
                if plain * HYSTERESIS > best.1 {
                    let scored = if is_tracked(it.id) { plain * HYSTERESIS } else { plain };
                    best = if scored > best.1 { (at, scored) } else { best };
                }
            }
            let point = patch[best.0].points[0];
            let is_duplicate =
                |it: &Candidate| (it.points[0] - point).norm_squared() < 25.0 * slop * slop;
            if !patch[..kept].iter().any(is_duplicate) {
                patch.swap(kept, best.0);
                kept += 1;
            }
            point
        };
        let first = keep_best(&|point| (point - deepest.points[0]).norm_squared());
        let second = keep_best(&|point| (point - first).norm_squared());
        let aside = (second - first).cross(&deepest.normal);
        keep_best(&|point| (point - first).dot(&aside));
        keep_best(&|point| (first - point).dot(&aside));
    }
    kept
}
