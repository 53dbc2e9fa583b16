//! Contact questions about a few objects, such as a robot's links, with no broad phase.
//!
//! Their AABBs and their filters would take most of a configuration's time. So a batch lists the pairs
//! that pass the filters once, and then culls that list by bounding spheres.

use super::search::{Found, Question, Scope};
use crate::broad_phase::Pair;
use crate::math::Vec3;
use crate::query::context::Context;
use crate::query::intersect::{Relation, relation};

const MAX_OBJECTS: usize = 128;
/// If more pairs per object than this pass the spheres, as among long rods, AABBs are the faster.
const MAX_CANDIDATES: usize = 4;

/// The pairs of one scope that pass the filters, by index.
pub(super) struct Roster(Vec<Pair>);

/// One task's buffers.
#[derive(Default)]
pub(super) struct RosterScratch {
    spheres: [Vec<(Vec3, f64)>; 2],
    candidates: Vec<Pair>,
    context: Context,
}

impl Roster {
    /// There is none for many objects.
    pub fn of(scope: Scope) -> Option<Self> {
        let [ours, theirs] = scope.sets.map(|set| set.colliders.len() as u32);
        let row = |i| (if scope.is_one_set() { i + 1 } else { 0 }..theirs).map(move |j| [i, j]);
        let pairs = (0..ours).flat_map(row).filter(|&pair| scope.resolve(pair).is_some());
        (ours.max(theirs) as usize <= MAX_OBJECTS).then(|| Self(pairs.collect()))
    }

    /// Like [`Search::ask`](super::search::Search::ask), but it needs no AABB. It does nothing, and
    /// gives false, if that would be faster.
    pub fn ask(
        &self,
        question: Question,
        scope: Scope,
        buffers: &mut RosterScratch,
        found: &mut Vec<Found>,
    ) -> bool {
        let stops_early = question == Question::AnyContact;
        if self.0.is_empty() || (stops_early && !found.is_empty()) {
            return true;
        }
        let (RosterScratch { spheres, candidates, context }, second) =
            (buffers, usize::from(!scope.is_one_set()));
        for (spheres, set) in spheres.iter_mut().zip(&scope.sets[..=second]) {
            spheres.clear();
            spheres.extend(set.colliders.iter().map(|collider| {
                let placed = collider.placed();
                let rounding = 1e-12
                    * (placed.position.amax() + placed.scale * placed.mesh.radius_about_origin);
                (placed.to_world(&placed.mesh.center), placed.scale * placed.mesh.radius + rounding)
            }));
        }
        let mut count = 0;
        candidates.resize(self.0.len(), [0; 2]);
        for &pair in &self.0 {
            let (a, b) = (&spheres[0][pair[0] as usize], &spheres[second][pair[1] as usize]);
            candidates[count] = pair;
            count += usize::from((a.0 - b.0).norm_squared() <= (a.1 + b.1).powi(2));
        }
        if count > MAX_CANDIDATES * (spheres[0].len() + spheres[second].len()) {
            return false;
        }
        let colliders = candidates[..count].iter().map(|&pair| scope.ordered(pair));
        let contacts = colliders
            .filter(|[a, b]| relation(&a.placed(), &b.placed(), context) != Relation::Apart);
        let contacts = contacts.map(|[a, b]| Found { slots: [a.slot, b.slot], ..Found::default() });
        found.extend(contacts.take(if stops_early { 1 } else { usize::MAX }));
        true
    }
}
