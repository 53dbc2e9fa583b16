//! The distance between two surfaces: a branch-and-bound descent of both BVHs, nearest OBBs first,
//! which prunes whatever cannot be nearer than the best pair of triangles so far.

use std::hint::select_unpredictable;

use super::descent::Slot;
use super::memory::{Memory, Pending};
use super::ties::{Ties, nearest_face};
use super::view::Views;
use crate::base::simd::*;
use crate::collision::mesh::tree::LEAF;
use crate::collision::narrow_phase::TestCounts;
use crate::collision::narrow_phase::closest::{self, ClosestPoints};
use crate::collision::narrow_phase::pair::MeshPair;
use crate::collision::narrow_phase::triangle::triangles_intersect;

const ALL: u8 = u8::MAX;
/// The most nodes that are opened at once.
const BATCH: usize = 6;

/// What is asked of a search.
#[derive(Clone, Copy)]
pub(crate) struct Goal {
    /// Only points within this distance are of interest.
    pub limit: f64,
    /// Whether any such points will do.
    pub any: bool,
}

/// The best pair of triangles so far, and the exact test that finds a better one.
pub(super) struct Best<'a> {
    pair: &'a MeshPair<'a>,
    goal: Goal,
    found: Option<([u32; 2], ClosestPoints)>,
    pub distance: f64,
    /// Bounds are in a mesh's unit frame. One at or below this may hide a nearer pair.
    pub cutoff: f32,
    per_unit: f64,
    margin: f32,
    /// Near the answer, the line between the best points so far is the best separating axis.
    axis: [f32; 3],
    /// The last pair that was tested, and the work done since ties were last measured.
    latest: Option<([u32; 2], ClosestPoints)>,
    pub work: usize,
    pub is_final: bool,
}

impl<'a> Best<'a> {
    /// `per_unit` turns a distance into the unit frame of the bounds, and `margin` is their rounding.
    pub fn new(pair: &'a MeshPair<'a>, goal: Goal, per_unit: f64, margin: f32) -> Self {
        let mut best = Self {
            pair,
            goal,
            found: None,
            distance: 0.0,
            cutoff: 0.0,
            per_unit,
            margin,
            axis: [0.0; 3],
            latest: None,
            work: 0,
            is_final: false,
        };
        best.lower_to(goal.limit);
        best
    }

    pub fn start_from(&mut self, memory: &Memory, counts: &mut TestCounts) {
        if let Some(faces) = memory.faces {
            self.offer(faces, 0.0);
            counts.triangles += 1;
        }
    }

    pub fn finish(&self, memory: &mut Memory) -> Option<ClosestPoints> {
        memory.faces = self.found.map(|found| found.0);
        self.found.map(|found| found.1)
    }

    fn lower_to(&mut self, distance: f64) {
        (self.distance, self.cutoff) = (distance, (distance * self.per_unit) as f32 + self.margin);
    }

    /// Returns the triangles' distance in the unit frame. `bound` is a lower bound on that.
    #[inline(never)]
    pub fn offer(&mut self, faces: [u32; 2], bound: f32) -> f32 {
        let (a, b) = (self.pair.a.triangle(faces[0]), self.pair.triangle_of_b(faces[1]));
        let is_crossing = bound <= self.margin && triangles_intersect(&a, &b);
        let points = if is_crossing {
            [closest::shared_point(&a, &b); 2]
        } else {
            closest::of_triangles(&a, &b)
        };
        let distance = closest::gap_squared(&points).sqrt();
        (self.latest, self.work) = (Some((faces, points)), self.work + 2);
        // Of two at one distance the lower faces win, whichever was found first.
        if distance < self.distance
            || (distance == self.distance
                && (is_crossing || self.found.is_none_or(|it| faces < it.0)))
        {
            self.found = self.latest;
            self.lower_to(distance);
            self.axis =
                (points[1] - points[0]).try_normalize(0.0).unwrap_or_default().cast::<f32>().into();
            self.is_final = is_crossing || self.goal.any;
        }
        (distance * self.per_unit) as f32
    }
}

/// The closest points, if they are within the goal's limit. `memory` is of the same two meshes, and
/// `is_near` says whether it has been advanced to this pose and is worth keeping up.
#[inline(always)]
pub(super) fn search<S: Simd>(
    simd: S,
    (pair, views): (&MeshPair, &Views),
    goal: Goal,
    (memory, is_near): (&mut Memory, bool),
    (stack, ties): (&mut Vec<Pending>, &mut Ties),
    counts: &mut TestCounts,
) -> Option<ClosestPoints> {
    let (trees, seen_from) = ([&pair.a.tree, &pair.b.tree], [&views.from_a, &views.from_b]);
    let (per_unit, margin) = (1.0 / views.unit, 4.0 * views.from_a.margin);
    let mut best = Best::new(pair, goal, per_unit, margin);
    best.start_from(memory, counts);
    let front = &mut memory.front;
    stack.clear();
    stack.extend(front.is_empty().then_some(Pending {
        bound: f32::MIN,
        slots: [0, 0],
        lanes: ALL,
    }));
    stack.extend(front.extract_if(.., |pending| pending.bound <= best.cutoff));
    let (tie_cost, mut measures) = (Ties::cost(pair), 0);
    let mut batch = [Pending { bound: 0.0, slots: [0, 0], lanes: ALL }; BATCH];
    while !best.is_final && !stack.is_empty() {
        // The tie may be with the best pair, or with others nearly as near, so the two take turns.
        if best.work > tie_cost
            && let Some(([a, b], points)) = [best.found.or(best.latest), best.latest][measures % 2]
        {
            // A tie prunes nothing until the best pair is one of those that tie.
            if measures % 4 == 0 {
                best.offer([a, nearest_face(pair, &points[0])], 0.0);
            }
            ties.measure(
                pair,
                &points,
                &[pair.a.triangle(a), pair.triangle_of_b(b)],
                measures % 4 != 2,
            );
            (measures, best.work) = (measures + 1, 0);
        }
        // Once there is a distance to prune by, nodes are opened several at a time, as in `descent`.
        let (mut size, wanted) = (0, if best.cutoff < f32::MAX { BATCH } else { 1 });
        while size < wanted
            && !best.is_final
            && let Some(mut pending) = stack.pop()
        {
            if measures > 0
                && let Some(gap) = ties.bound(pending.slots, best.distance)
            {
                pending.bound = (gap * per_unit) as f32;
            } else if pending.bound <= best.cutoff {
                best.work += 1;
                counts.volumes += LANES as u64;
                let slots =
                    [Slot::new(trees[0], pending.slots[0]), Slot::new(trees[1], pending.slots[1])];
                if slots[0].child() & slots[1].child() & LEAF == 0 {
                    (batch[size % BATCH], size) = (pending, size + 1);
                    continue;
                }
                pending.bound = between_leaves(simd, &slots, views, &mut best, counts);
            }
            if is_near {
                front.push(pending);
            }
        }
        let mut top = stack.len();
        stack.resize(top + size * LANES + 1, batch[0]);
        for pending in batch[..size].iter().rev() {
            let slots =
                [Slot::new(trees[0], pending.slots[0]), Slot::new(trees[1], pending.slots[1])];
            let open = Slot::to_descend(&slots, &views.from_a).unwrap_or(0);
            let number = slots[open].child();
            let node = &trees[open].nodes[number as usize];
            let bounds = slots[1 - open].transformed(simd, seen_from[open]).distances(simd, node)
                * [1.0, views.from_a.scale][open];
            let lanes =
                load(simd, &node.half[0]).simd_ge(0.0).to_bitmask() & u64::from(pending.lanes);
            let near = bounds.simd_le(best.cutoff).to_bitmask() & lanes;
            let (count, places) = (near.count_ones() as usize, &mut stack[top..top + LANES + 1]);
            for lane in 0..LANES {
                let child = number * LANES as u32 + lane as u32;
                let slots = select_unpredictable(
                    open == 0,
                    [child, pending.slots[1]],
                    [pending.slots[0], child],
                );
                // Its place is the number of others that are farther, so the nearest ends up on top.
                let farther = bounds.simd_gt(bounds[lane]).to_bitmask()
                    | bounds.simd_ge(bounds[lane]).to_bitmask() & ((1 << lane) - 1);
                let place = select_unpredictable(
                    near >> lane & 1 == 1,
                    ((farther & near) as u8).count_ones() as usize,
                    LANES,
                );
                places[place] = Pending { bound: bounds[lane], slots, lanes: ALL };
            }
            top += count;
            if is_near {
                let lanes = lanes & !near;
                front.push(Pending {
                    bound: least(simd, bounds, lanes),
                    lanes: lanes as u8,
                    ..*pending
                });
                front.truncate(front.len() - usize::from(lanes == 0));
            }
        }
        stack.truncate(top);
    }
    if is_near {
        front.append(stack);
    }
    best.finish(memory)
}

/// The least of some lanes, or a huge number if there are none.
#[inline(always)]
fn least<S: Simd>(simd: S, bounds: f32x8<S>, lanes: u64) -> f32 {
    mask32x8::from_bitmask(simd, lanes).select(bounds, f32x8::splat(simd, f32::MAX)).reduce_min()
}

/// Offers the pairs of triangles that may be nearest, and returns a lower bound on all of them.
#[inline(always)]
fn between_leaves<S: Simd>(
    simd: S,
    slots: &[Slot; 2],
    views: &Views,
    best: &mut Best,
    counts: &mut TestCounts,
) -> f32 {
    let a = &best.pair.a.tree.leaves[(slots[0].child() ^ LEAF) as usize];
    let b = &best.pair.b.tree.leaves[(slots[1].child() ^ LEAF) as usize];
    let (view, used_a, used_b) = (&views.from_a, a.used(simd), b.used(simd));
    let of_a = slots[1].transformed(simd, view).triangle_distances(simd, a);
    let of_b = slots[0].transformed(simd, &views.from_b).triangle_distances(simd, b) * view.scale;
    let (lanes_a, lanes_b) = (
        of_a.simd_le(best.cutoff).to_bitmask() & used_a,
        of_b.simd_le(best.cutoff).to_bitmask() & used_b,
    );
    counts.volumes += LANES as u64;
    if lanes_a == 0 || lanes_b == 0 {
        return least(simd, of_a, used_a).max(least(simd, of_b, used_b));
    }
    let ours = Block::new(Wide::load_three(simd, &a.corners));
    let theirs = Block::new(view.triangles(simd, Wide::load_three(simd, &b.corners)));
    let far = f32x8::splat(simd, f32::MAX);
    let of_b = mask32x8::from_bitmask(simd, used_b).select(of_b, far);
    let (mut bounds, mut open) = ([[f32::MAX; LANES]; LANES], 0);
    for i in set_bits(lanes_a) {
        let row = ours.bounds_to(simd, i, &theirs, best.axis).max(of_b);
        row.store_array(&mut bounds[i]);
        open |= (row.simd_le(best.cutoff).to_bitmask() & used_b) << (i * LANES);
        counts.triangles += u64::from(lanes_b.count_ones());
    }
    // The most promising pair first, as it may close the rest.
    while open != 0 && !best.is_final {
        let flat = bounds.as_flattened();
        let at = set_bits(open).min_by(|&p, &q| flat[p].total_cmp(&flat[q])).unwrap_or(0);
        let (i, j, before) = (at / LANES, at % LANES, best.distance);
        bounds[i][j] = best.offer([a.faces[i], b.faces[j]], bounds[i][j]);
        open &= !(1 << at);
        if best.distance < before {
            let axis = Wide::splat(simd, best.axis);
            let (highs, lows) = (
                axis.along(&ours.corners).max_element(),
                -axis.times(-1.0).along(&theirs.corners).max_element(),
            );
            for (i, row) in bounds.iter_mut().enumerate() {
                let bound = load(simd, row).max(lows - highs[i]);
                bound.store_array(row);
                open &= !(bound.simd_gt(best.cutoff).to_bitmask() << (i * LANES));
            }
        }
    }
    let mut bound = mask32x8::from_bitmask(simd, used_a & !lanes_a).select(of_a, far);
    for row in &bounds {
        bound = bound.min(load(simd, row));
    }
    bound.reduce_min()
}

/// Eight triangles, with their normals and how far each reaches along and against its own.
struct Block<S: Simd> {
    corners: [Wide<S>; 3],
    normal: Wide<S>,
    range: [f32x8<S>; 2],
}

#[inline(always)]
fn range<S: Simd>(axis: Wide<S>, corners: &[Wide<S>; 3]) -> [f32x8<S>; 2] {
    let [a, b, c] = axis.along(corners).0;
    [a.min(b).min(c), a.max(b).max(c)]
}

#[inline(always)]
fn gap<S: Simd>(a: [f32x8<S>; 2], b: [f32x8<S>; 2]) -> f32x8<S> {
    (b[0] - a[1]).max(a[0] - b[1])
}

impl<S: Simd> Block<S> {
    #[inline(always)]
    fn new(corners @ [a, b, c]: [Wide<S>; 3]) -> Self {
        let normal = b.minus(a).cross(c.minus(a)).normalized();
        Self { corners, normal, range: range(normal, &corners) }
    }

    /// Lower bounds on the distance from triangle `i` to eight others: the widest of their gaps
    /// along the line between their centroids, their two normals, and `best_axis`.
    #[inline(always)]
    fn bounds_to(&self, simd: S, i: usize, others: &Self, best_axis: [f32; 3]) -> f32x8<S> {
        let ([a, b, c], [d, e, f]) = (&self.corners, others.corners);
        let ours = [a.lane(simd, i), b.lane(simd, i), c.lane(simd, i)];
        let own_range =
            [f32x8::splat(simd, self.range[0][i]), f32x8::splat(simd, self.range[1][i])];
        let mut bound = gap(own_range, range(self.normal.lane(simd, i), &others.corners))
            .max(gap(range(others.normal, &ours), others.range));
        let between = d.plus(e).plus(f).minus(ours[0].plus(ours[1]).plus(ours[2])).normalized();
        for axis in [between, Wide::splat(simd, best_axis)] {
            bound = bound.max(range(axis, &others.corners)[0] - range(axis, &ours)[1]);
        }
        bound
    }
}
