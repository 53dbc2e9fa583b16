//! The impulses at a manifold's points, which the solver keeps from one sub-step to the next.

use geometry::math::Vec3;
use geometry::query::manifold::persistent::PointChange;

/// The impulses on a pair's second body at one point, in world axes.
#[derive(Clone, Copy, Default)]
pub(super) struct PointImpulse {
    /// The contact solver's, per second. It warm starts the next sub-step.
    pub force: Vec3,
    /// From this sub-step's bounces. It is only reported.
    pub impact: Vec3,
}

impl PointImpulse {
    #[inline]
    pub fn is_loaded(&self) -> bool {
        self.force != Vec3::zeros()
    }
}

/// Starts a sub-step with one entry for each of a manifold's `points`, after its update. A new point
/// takes the sum of the forces of the old points that match it.
#[inline]
pub(super) fn carry_over(impulses: &mut Vec<PointImpulse>, change: PointChange, points: usize) {
    match change {
        PointChange::Kept => impulses.iter_mut().for_each(|it| it.impact = Vec3::zeros()),
        PointChange::Replaced(matches) => {
            // The new entries are built behind the old ones, which needs no second buffer.
            let old_points = impulses.len();
            impulses.resize(old_points + points, PointImpulse::default());
            let (old, new) = impulses.split_at_mut(old_points);
            matches.iter().for_each(|it| new[it.new].force += old[it.old].force);
            impulses.drain(..old_points);
        }
    }
}

#[cfg(test)]
mod tests {
    use geometry::query::contact_point::PointMatch;

    use super::*;

    #[test]
    fn a_new_point_takes_the_forces_of_its_matches_and_no_impact() {
        let point = |y| PointImpulse { force: Vec3::y() * y, impact: Vec3::x() };
        let mut impulses = vec![point(1.0), point(2.0), point(4.0)];
        let matches = [PointMatch { old: 0, new: 1 }, PointMatch { old: 2, new: 1 }];
        carry_over(&mut impulses, PointChange::Replaced(&matches), 2);
        assert_eq!(Vec::from_iter(impulses.iter().map(|it| it.force.y)), [0.0, 5.0]);
        assert!(impulses.iter().all(|it| it.impact == Vec3::zeros()));
    }
}
