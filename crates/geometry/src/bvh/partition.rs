//! Splits a run of faces in two by the surface area heuristic (SAH), which a sample of them decides.

use nalgebra::Vector3;
use parry3d::glamx::Vec3A;

use crate::math::simd::{self, *};

const BINS: usize = 8;
/// A run is sampled at this many faces, plus one in every `SAMPLING`.
const MIN_SAMPLES: usize = 48;
const SAMPLING: usize = 32;
/// Up to this many items are sorted by counting.
const MAX_COUNTED: usize = LANES * LANES;

/// A face, with the centre of its AABB.
#[derive(Clone, Copy)]
pub(super) struct Item {
    pub center: [f32; 3],
    pub face: u32,
}

/// A mesh in its unit frame.
#[derive(Clone, Copy)]
pub(super) struct Triangles<'a> {
    pub vertices: &'a [Vector3<f32>],
    pub faces: &'a [[u32; 3]],
}

#[derive(Clone, Copy)]
struct Bin {
    low: Vec3A,
    high: Vec3A,
    count: f32,
}

impl Bin {
    const EMPTY: Self = Self { low: Vec3A::MAX, high: Vec3A::MIN, count: 0.0 };

    #[inline(always)]
    fn union(self, other: &Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            count: self.count + other.count,
        }
    }

    #[inline(always)]
    fn cost(&self) -> f32 {
        let [x, y, z] = (self.high - self.low).to_array();
        (x * y + y * z + z * x) * self.count
    }
}

impl Triangles<'_> {
    #[inline(always)]
    pub fn corners(&self, face: u32) -> [Vector3<f32>; 3] {
        let [a, b, c] = self.faces[face as usize];
        [self.vertices[a as usize], self.vertices[b as usize], self.vertices[c as usize]]
    }

    #[inline(always)]
    fn bounds(&self, face: u32) -> Bin {
        let [a, b, c] = self.corners(face);
        let [a, b, c] =
            [Vec3A::new(a.x, a.y, a.z), Vec3A::new(b.x, b.y, b.z), Vec3A::new(c.x, c.y, c.z)];
        Bin { low: a.min(b).min(c), high: a.max(b).max(c), count: 1.0 }
    }

    #[inline]
    pub fn item(&self, face: u32) -> Item {
        let Bin { low, high, .. } = self.bounds(face);
        Item { center: ((low + high) * 0.5).to_array(), face }
    }

    /// Reorders two or more items, and returns the two sides. Neither is empty.
    pub fn split<'i>(&self, items: &'i mut [Item]) -> (&'i mut [Item], &'i mut [Item]) {
        // An odd stride, so that it does not follow the rows of a regular mesh.
        let stride = (items.len() / (MIN_SAMPLES + items.len() / SAMPLING)).saturating_sub(1) | 1;
        let (axis, low, length) = longest_axis(items.iter().step_by(stride));
        let (mut bins, per_length) = ([Bin::EMPTY; BINS], BINS as f32 * (1.0 - 1e-5) / length);
        for item in items.iter().step_by(stride) {
            let bin = &mut bins[(((item.center[axis] - low) * per_length) as usize).min(BINS - 1)];
            *bin = bin.union(&self.bounds(item.face));
        }
        let mut after = bins;
        (0..BINS - 1).rev().for_each(|k| after[k] = after[k].union(&after[k + 1]));
        let (mut before, mut best) = (Bin::EMPTY, (f32::INFINITY, 0));
        for k in 1..BINS {
            before = before.union(&bins[k - 1]);
            let cost = before.cost() + after[k].cost();
            if before.count > 0.0 && after[k].count > 0.0 && cost < best.0 {
                best = (cost, k);
            }
        }
        let (plane, mut count) = (low + best.1 as f32 / per_length, 0);
        for index in 0..items.len() {
            // With no branch, which would be mispredicted.
            let is_before = items[index].center[axis] < plane;
            items.swap(count, index);
            count += usize::from(is_before);
        }
        // Sides that are this uneven could make the tree very deep.
        if count.min(items.len() - count) <= items.len() / 64 {
            return split_at(items, items.len() / 2);
        }
        items.split_at_mut(count)
    }
}

/// The axis along which some items' centres spread most, with their start and length on it.
#[inline(always)]
fn longest_axis<'a>(items: impl Iterator<Item = &'a Item>) -> (usize, f32, f32) {
    let centers = items.map(|item| Vec3A::from_array(item.center));
    let (low, high) =
        centers.fold((Vec3A::MAX, Vec3A::MIN), |(low, high), it| (low.min(it), high.max(it)));
    let axis = (high - low).max_position();
    (axis, low[axis], (high - low)[axis])
}

/// The `count` items that are least along their longest axis, and the others.
pub(super) fn split_at(items: &mut [Item], count: usize) -> (&mut [Item], &mut [Item]) {
    let axis = longest_axis(items.iter()).0;
    if items.len() <= MAX_COUNTED {
        dispatch!(simd::level(), simd => sort_by_counting(simd, items, axis));
    } else {
        items.select_nth_unstable_by(count, |a, b| a.center[axis].total_cmp(&b.center[axis]));
    }
    items.split_at_mut(count)
}

/// Each item's place is the number of those before it. That takes no branch, which would be mispredicted.
#[inline(always)]
fn sort_by_counting<S: Simd>(simd: S, items: &mut [Item], axis: usize) {
    let mut keys = [0; MAX_COUNTED];
    let mut unsorted = [Item { center: [0.0; 3], face: 0 }; MAX_COUNTED];
    for (index, ((key, copy), item)) in (0..).zip(keys.iter_mut().zip(&mut unsorted).zip(&*items)) {
        // Fixed point in the unit frame, with the index to break ties.
        let position = (item.center[axis] * (1 << 24) as f32) as i32;
        (*key, *copy) = (position * MAX_COUNTED as i32 + index, *item);
    }
    let count = items.len();
    for (own, copies) in keys.as_chunks::<LANES>().0.iter().zip(unsorted[..count].chunks(LANES)) {
        let (own, mut places) = (i32x8::load_array_ref(simd, own), i32x8::splat(simd, 0));
        for &key in &keys[..count] {
            places = own.simd_gt(key).select(places + 1, places);
        }
        for (copy, place) in copies.iter().zip(places.to_array()) {
            items[place as usize] = *copy;
        }
    }
}
