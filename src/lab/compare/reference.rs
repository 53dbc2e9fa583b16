//! The true set of overlapping pairs, by code that no broad phase shares.
//!
//! It is a plain median-split BVH, rebuilt for every frame, that only ever compares the f64
//! coordinates it was given. With no arithmetic on them there is no rounding to get wrong.

use geometry::math::aabb::Aabb;
use rayon::prelude::*;

const MAX_LEAF_ITEMS: usize = 12;
const MIN_PARALLEL_ITEMS: usize = 2048;

type Item = (Aabb, u32);

struct Node<'a> {
    bounds: Aabb,
    items: &'a [Item],
    halves: Option<Box<[Node<'a>; 2]>>,
}

/// A pair as one sortable number, the lower index first.
pub(crate) fn code(a: u32, b: u32) -> u64 {
    u64::from(a.min(b)) << 32 | u64::from(a.max(b))
}

pub(crate) fn decode(code: u64) -> [usize; 2] {
    [(code >> 32) as usize, code as u32 as usize]
}

/// The sorted codes of the pairs that overlap or touch, or nothing if there are more than `limit`.
pub(crate) fn overlapping(aabbs: &[Aabb], limit: usize) -> Option<Vec<u64>> {
    let mut items: Vec<Item> = aabbs.iter().copied().zip(0..).collect();
    median_split(&mut items);
    let mut codes = Vec::new();
    Node::over(&items).within(limit, &mut codes);
    (codes.len() <= limit).then(|| {
        codes.par_sort_unstable();
        codes
    })
}

fn apart(a: &Aabb, b: &Aabb) -> bool {
    (0..3).fold(false, |apart, k| apart | (a.max[k] < b.min[k]) | (b.max[k] < a.min[k]))
}

fn bounds<'a>(aabbs: impl Iterator<Item = &'a Aabb>) -> Aabb {
    aabbs.fold(Aabb::EMPTY, |mut all, one| {
        for k in 0..3 {
            all.min[k] = if one.min[k] < all.min[k] { one.min[k] } else { all.min[k] };
            all.max[k] = if one.max[k] > all.max[k] { one.max[k] } else { all.max[k] };
        }
        all
    })
}

/// Orders the items so that each half, and each half of those, is compact. This is only for speed.
fn median_split(items: &mut [Item]) {
    if items.len() <= MAX_LEAF_ITEMS {
        return;
    }
    // The best axis is the one along which the AABBs are spread over the most of their own sides.
    let some = || items.iter().step_by(items.len().div_ceil(16)).map(|(aabb, _)| aabb);
    let spread = Aabb::around(some().map(|aabb| aabb.min));
    let shortest = Aabb::around(some().map(Aabb::sides)).min;
    let room = |k: usize| spread.sides()[k] / (shortest[k] + 1e-9 * spread.longest_side());
    let axis = (0..3).fold(0, |best, k| if room(k) > room(best) { k } else { best });
    let middle = items.len() / 2;
    items.select_nth_unstable_by(middle, |a, b| a.0.min[axis].total_cmp(&b.0.min[axis]));
    let (low, high) = items.split_at_mut(middle);
    if middle < MIN_PARALLEL_ITEMS {
        median_split(low);
        median_split(high);
    } else {
        rayon::join(|| median_split(low), || median_split(high));
    }
}

impl<'a> Node<'a> {
    fn over(items: &'a [Item]) -> Self {
        if items.len() <= MAX_LEAF_ITEMS {
            return Self { bounds: bounds(items.iter().map(|item| &item.0)), items, halves: None };
        }
        let (low, high) = items.split_at(items.len() / 2);
        let halves = Box::new([Self::over(low), Self::over(high)]);
        Self { bounds: bounds(halves.iter().map(|half| &half.bounds)), items, halves: Some(halves) }
    }

    fn within(&self, limit: usize, codes: &mut Vec<u64>) {
        let Some([low, high]) = self.halves.as_deref() else {
            return (0..self.items.len())
                .for_each(|i| against(&self.items[i], &self.items[..i], codes));
        };
        low.within(limit, codes);
        high.within(limit, codes);
        low.between(high, limit, codes);
    }

    fn between(&self, other: &Self, limit: usize, codes: &mut Vec<u64>) {
        if codes.len() > limit || apart(&self.bounds, &other.bounds) {
            return;
        }
        let (larger, smaller) =
            if self.items.len() >= other.items.len() { (self, other) } else { (other, self) };
        match larger.halves.as_deref() {
            Some(halves) => halves.iter().for_each(|half| half.between(smaller, limit, codes)),
            None => {
                let near = larger.items.iter().filter(|item| !apart(&item.0, &smaller.bounds));
                near.for_each(|item| against(item, smaller.items, codes));
            }
        }
    }
}

fn against((aabb, index): &Item, others: &[Item], codes: &mut Vec<u64>) {
    codes.extend(
        others.iter().filter(|other| !apart(aabb, &other.0)).map(|other| code(*index, other.1)),
    );
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{point, rng};

    #[test]
    fn finds_what_testing_all_pairs_finds() {
        let rng = &mut rng(1);
        for count in [0, 1, 12, 13, 300, 4500] {
            // Whole coordinates make many AABBs touch or coincide, and some flat.
            let aabbs: Vec<_> = (0..count)
                .map(|_| {
                    let low = point(rng, f64::from(count).cbrt()).map(f64::round);
                    Aabb::new(low.into(), (low + point(rng, 2.0).map(|c| c.round().abs())).into())
                })
                .collect();
            let all = (0..count).flat_map(|a| (a + 1..count).map(move |b| (a, b)));
            let truth: Vec<_> = all
                .filter(|&(a, b)| aabbs[a as usize].overlaps(&aabbs[b as usize]))
                .map(|(a, b)| code(a, b))
                .collect();
            assert!(truth.is_empty() || overlapping(&aabbs, truth.len() - 1).is_none());
            assert_eq!(overlapping(&aabbs, truth.len()), Some(truth));
        }
    }
}
