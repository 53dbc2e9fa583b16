//! An island's constraints, arranged so that threads can share a sweep (nested dissection).
//!
//! The bodies are halved across their widest extent, again and again. The constraints within the two
//! halves are independent, and those between them come after. The arrangement depends only on the
//! bodies, so the result is the same for any number of threads.

use geometry::math::aabb::Aabb;

use super::constraint::{Constraint, ConstraintGroup, FIXED, Twist};
use super::participant::Participant;

/// A sweep over fewer bodies is too quick to share.
const MIN_SPLIT: usize = 160;

/// The constraints of a range of bodies.
#[derive(Default)]
pub(super) struct Partition {
    /// Their bodies are counted from the start of the range.
    pub groups: Vec<ConstraintGroup>,
    pub constraints: Vec<Constraint>,
    /// Either none or two.
    halves: Vec<Partition>,
    /// The size of the first half.
    middle: usize,
}

impl Partition {
    /// Empties it, and puts `members` in the order of its ranges.
    pub fn arrange(&mut self, members: &mut [u32], participants: &[Participant]) {
        self.groups.clear();
        self.halves.resize_with(if members.len() < MIN_SPLIT { 0 } else { 2 }, Self::default);
        self.middle = members.len() / 2;
        if let [first, second] = &mut self.halves[..] {
            let position = |&body: &u32| participants[body as usize].collider.pose.position;
            let sides = Aabb::around(members.iter().map(|body| position(body).into())).sides();
            let axis = geometry::math::Vec3::from(sides).imax();
            members.select_nth_unstable_by(self.middle, |a, b| {
                position(a)[axis].total_cmp(&position(b)[axis]).then(a.cmp(b))
            });
            let (low, high) = members.split_at_mut(self.middle);
            first.arrange(low, participants);
            second.arrange(high, participants);
        }
    }

    /// Puts a group in the smallest part that holds its bodies.
    pub fn insert(&mut self, mut group: ConstraintGroup) {
        let ([a, b], middle) = (group.bodies, self.middle as u32);
        if self.halves.is_empty() || (b != FIXED && (a < middle) != (b < middle)) {
            return self.groups.push(group);
        } else if a >= middle {
            group.bodies = [a - middle, if b == FIXED { b } else { b - middle }];
        }
        self.halves[usize::from(a >= middle)].insert(group);
    }

    /// Sums `work` over all the parts. It is given each one's twists, and where its range starts.
    pub fn sum<T: Send + std::ops::Add<Output = T>>(
        &mut self,
        start: usize,
        twists: &mut [Twist],
        work: &(impl Fn(&mut Self, usize, &mut [Twist]) -> T + Sync),
    ) -> T {
        let [first, second] = &mut self.halves[..] else { return work(self, start, twists) };
        let (low, high) = twists.split_at_mut(self.middle);
        let (low, high) = rayon::join(
            || first.sum(start, low, work),
            || second.sum(start + self.middle, high, work),
        );
        low + high + work(self, start, twists)
    }

    /// Visits each group with its constraints, and where its part's range starts.
    pub fn each(
        &self,
        start: usize,
        visit: &mut impl FnMut(&ConstraintGroup, &[Constraint], usize),
    ) {
        let mut rest = &self.constraints[..];
        for group in &self.groups {
            visit(group, rest.split_off(..group.count as usize).expect("the counts add up"), start);
        }
        for (half, offset) in self.halves.iter().zip([0, self.middle]) {
            half.each(start + offset, visit);
        }
    }
}
