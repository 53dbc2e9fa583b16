//! `octree`: halve the arena along each axis, and pair the bodies that share an octant.
//!
//! A body that straddles a dividing plane is in each octant it touches. Two such bodies may share
//! several, so a pair is reported only by the lowest octant that holds both.

use std::array::from_fn;
use std::ops::Range;

use super::algorithm::BroadPhase;
use super::memory::bytes;
use super::pairs::Pairs;
use super::settings::BroadPhaseOptions;
use crate::math::aabb::Aabb;

/// Below the first level, an octant with no more bodies than this is not worth dividing.
const MAX_LEAF_BODIES: usize = 8;

pub(super) struct Octree {
    arena: Option<Aabb>,
    depth: u32,
    /// A stack of lists: the bodies of each octant on the way down to the current one.
    members: Vec<u32>,
    /// For each body of one octant, a bit for each axis along which it begins in a lower one.
    starts_below: Vec<u8>,
}

/// Takes each octant that is not divided further, with its bodies, and returns whether to go on.
type VisitOctant<'a> = &'a mut dyn FnMut(Octant, &[u32]) -> bool;

/// `floor` is the octant's lower corner, except that it is minus infinity on the arena's boundary.
/// So a body outside the arena still belongs to an octant.
#[derive(Clone, Copy)]
struct Octant {
    bounds: Aabb,
    floor: [f64; 3],
    level: u32,
}

impl Octree {
    pub fn new(arena: Option<Aabb>, depth: u32) -> Self {
        Self { arena, depth, members: Vec::new(), starts_below: Vec::new() }
    }

    fn divide(&mut self, aabbs: &[Aabb], visit: VisitOctant) {
        let bounds = self.arena.unwrap_or_else(|| aabbs.iter().fold(Aabb::EMPTY, Aabb::union));
        self.members.clear();
        self.members.extend(0..aabbs.len() as u32);
        let root = Octant { bounds, floor: [f64::NEG_INFINITY; 3], level: 0 };
        self.search(aabbs, root, 0..aabbs.len(), visit);
    }

    fn search(
        &mut self,
        aabbs: &[Aabb],
        octant: Octant,
        members: Range<usize>,
        visit: VisitOctant,
    ) -> bool {
        let below_first = octant.level > 0;
        if octant.level == self.depth || (below_first && members.len() <= MAX_LEAF_BODIES) {
            return visit(octant, &self.members[members]);
        }
        let middle = octant.bounds.center();
        let top = self.members.len();
        let lists: [Range<usize>; 8] = from_fn(|child| {
            let start = self.members.len();
            for at in members.clone() {
                let body = self.members[at];
                let Aabb { min, max } = aabbs[body as usize];
                let touches = |k: usize| {
                    if child >> k & 1 == 1 { max[k] >= middle[k] } else { min[k] < middle[k] }
                };
                if touches(0) & touches(1) & touches(2) {
                    self.members.push(body);
                }
            }
            start..self.members.len()
        });
        // Once the bodies are as large as the octants, dividing only copies them.
        let work_if_divided: usize = lists.iter().map(|list| list.len().pow(2)).sum();
        let goes_on = if below_first && work_if_divided > members.len().pow(2) {
            visit(octant, &self.members[members])
        } else {
            let mut lists = lists.into_iter().enumerate();
            lists.all(|(child, list)| self.search(aabbs, octant.child(child, middle), list, visit))
        };
        self.members.truncate(top);
        goes_on
    }
}

fn pair_up(
    aabbs: &[Aabb],
    octant: Octant,
    members: &[u32],
    starts_below: &mut Vec<u8>,
    pairs: &mut Pairs,
) {
    let below = |body: u32| {
        (0..3)
            .fold(0, |axes, k| axes | u8::from(aabbs[body as usize].min[k] < octant.floor[k]) << k)
    };
    starts_below.clear();
    starts_below.extend(members.iter().map(|&body| below(body)));
    for (at, (&a, below_a)) in members.iter().zip(&*starts_below).enumerate() {
        if pairs.should_stop() {
            return;
        }
        for (&b, below_b) in members[..at].iter().zip(&*starts_below) {
            // If both extend below this octant along one axis, they share a lower one too.
            if below_a & below_b == 0 {
                pairs.push(a as usize, b as usize);
            }
        }
    }
}

/// The octants that hold a body and are not divided further.
pub fn octree_cells(aabbs: &[Aabb], settings: &BroadPhaseOptions) -> Vec<Aabb> {
    let mut cells = Vec::new();
    Octree::new(settings.arena, settings.octree_depth).divide(aabbs, &mut |octant, members| {
        cells.extend(members.first().map(|_| octant.bounds));
        true
    });
    cells
}

impl Octant {
    fn child(mut self, child: usize, middle: [f64; 3]) -> Self {
        for (k, middle) in middle.into_iter().enumerate() {
            if child >> k & 1 == 1 {
                (self.bounds.min[k], self.floor[k]) = (middle, middle);
            } else {
                self.bounds.max[k] = middle;
            }
        }
        Self { level: self.level + 1, ..self }
    }
}

impl BroadPhase for Octree {
    fn find_pairs(&mut self, aabbs: &[Aabb], pairs: &mut Pairs) {
        let mut below = std::mem::take(&mut self.starts_below);
        self.divide(aabbs, &mut |octant, members| {
            pair_up(aabbs, octant, members, &mut below, pairs);
            !pairs.should_stop()
        });
        self.starts_below = below;
    }

    fn memory_bytes(&self) -> Option<usize> {
        Some(bytes(&self.members) + bytes(&self.starts_below))
    }
}
