//! `octree`: halve the world along each axis, and pair the bodies that share an octant.
//!
//! A body that straddles a dividing plane is in each octant it touches. Two such bodies may share
//! several, so a pair is handed on only by the lowest octant that holds both.

use std::array::from_fn;
use std::ops::Range;

use super::{BroadPhase, Pairs, bytes};
use crate::aabb::Aabb;

/// Below the first level, an octant with no more bodies than this is not worth dividing.
const FEW: usize = 8;

pub(super) struct Octree {
    world: Option<Aabb>,
    depth: u32,
    /// A stack of lists: the bodies of each octant on the way down to the current one.
    members: Vec<u32>,
    /// For each body of one octant, a bit for each axis along which it begins in a lower one.
    reaches_below: Vec<u8>,
}

/// `floor` is where the octant begins. The outermost have none, so nothing is outside the tree.
#[derive(Clone, Copy)]
struct Octant {
    bounds: Aabb,
    floor: [f64; 3],
    level: u32,
}

impl Octree {
    pub fn new(world: Option<Aabb>, depth: u32) -> Self {
        Self { world, depth, members: Vec::new(), reaches_below: Vec::new() }
    }

    fn search(&mut self, boxes: &[Aabb], octant: Octant, members: Range<usize>, pairs: &mut Pairs) {
        let below_first = octant.level > 0;
        if octant.level == self.depth || (below_first && members.len() <= FEW) {
            return self.pair_up(boxes, octant, members, pairs);
        }
        let middle = octant.bounds.center();
        let top = self.members.len();
        let lists: [Range<usize>; 8] = from_fn(|child| {
            let start = self.members.len();
            for at in members.clone() {
                let body = self.members[at];
                let Aabb { min, max } = boxes[body as usize];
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
        if below_first && work_if_divided > members.len().pow(2) {
            self.pair_up(boxes, octant, members, pairs);
        } else {
            for (child, list) in lists.into_iter().enumerate() {
                self.search(boxes, octant.child(child, middle), list, pairs);
            }
        }
        self.members.truncate(top);
    }

    fn pair_up(
        &mut self,
        boxes: &[Aabb],
        octant: Octant,
        members: Range<usize>,
        pairs: &mut Pairs,
    ) {
        let members = &self.members[members];
        let below = |body: u32| {
            (0..3).fold(0, |axes, k| {
                axes | u8::from(boxes[body as usize].min[k] < octant.floor[k]) << k
            })
        };
        self.reaches_below.clear();
        self.reaches_below.extend(members.iter().map(|&body| below(body)));
        for (at, (&a, below_a)) in members.iter().zip(&self.reaches_below).enumerate() {
            for (&b, below_b) in members[..at].iter().zip(&self.reaches_below) {
                // If both reach below this octant along one axis, they share a lower one too.
                if below_a & below_b == 0 {
                    pairs.push(a as usize, b as usize);
                }
            }
        }
    }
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
    fn find_pairs(&mut self, boxes: &[Aabb], pairs: &mut Pairs) {
        let bounds = self.world.unwrap_or_else(|| boxes.iter().fold(Aabb::EMPTY, Aabb::union));
        self.members.clear();
        self.members.extend(0..boxes.len() as u32);
        let root = Octant { bounds, floor: [f64::NEG_INFINITY; 3], level: 0 };
        self.search(boxes, root, 0..boxes.len(), pairs);
    }

    fn memory_bytes(&self) -> Option<usize> {
        Some(bytes(&self.members) + bytes(&self.reaches_below))
    }
}
