//! Sorts the particles into the cells, a slab at a time.
//!
//! Nearly every particle stays in its slab from one sub-step to the next. So each slab sorts its
//! own, once the few that leave have been handed over.

use std::array::from_fn;

use geometry::math::cell_sort::counting_sort;
use geometry::math::simd::{self, *};

use super::pile::{Pile, Slab, Tagged, tag};
use super::push::Padded;
use super::tasks::{each, split};

impl<const D: usize> Pile<D> {
    /// Takes in a new particle, which the next sort will place.
    pub(super) fn add(&mut self, at: [f32; D], step: [f32; D]) {
        let at = from_fn(|k| at[k].clamp(-self.verlet.limits[k], self.verlet.limits[k]));
        let (key, id) = (self.cells.key(at), self.unsorted[0].len() as u32);
        self.slabs[key as usize / self.cells.per_slab].arriving.push(id);
        for (list, (vector, tag)) in self.unsorted.iter_mut().zip([(at, key), (step, id)]) {
            list.push(from_fn(|k| {
                if k == 3 { f32::from_bits(tag) } else { vector.get(k).copied().unwrap_or(0.0) }
            }));
        }
    }

    pub(super) fn sort(&mut self) {
        let Self { unsorted, slabs, cells, solved, steps, sorted, starts, .. } = self;
        let mut sizes: Vec<usize> =
            slabs.iter().map(|slab| slab.range.len() - slab.leaving.len()).collect();
        for from in 0..slabs.len() {
            while let Some(place) = slabs[from].leaving.pop() {
                slabs[tag(&unsorted[0][place as usize]) as usize / cells.per_slab]
                    .arriving
                    .push(place);
            }
        }
        sizes.iter_mut().zip(&*slabs).for_each(|(size, slab)| *size += slab.arriving.len());

        let count = unsorted[0].len();
        solved.resize(count, [0.0; 4]);
        steps.resize(count, [0.0; 4]);
        sorted.iter_mut().for_each(|axis| axis.resize(count + LANES, f32::NAN));
        starts[cells.slabs * cells.per_slab] = count as u32;
        let sizes = || sizes.iter().copied();
        let mut sorted = sorted.each_mut().map(|axis| split(axis, sizes()).into_iter());
        let (mut work, mut first) = (Vec::with_capacity(slabs.len()), 0);
        let parts = split(solved, sizes()).into_iter().zip(split(steps, sizes()));
        for (index, ((slab, starts), (solved, steps))) in
            slabs.iter_mut().zip(starts.chunks_mut(cells.per_slab)).zip(parts).enumerate()
        {
            let sorted = sorted.each_mut().map(|axis| axis.next().unwrap_or_default());
            let size = solved.len();
            let first_key = (index * cells.per_slab) as u32;
            work.push(SlabSort { slab, first, first_key, starts, solved, steps, sorted });
            first += size;
        }
        each(count, work, |sorting| dispatch!(simd::level(), simd => sorting.run(simd, unsorted)));
    }
}

/// One slab's part of the sort's output.
struct SlabSort<'a, const D: usize> {
    slab: &'a mut Slab,
    first: usize,
    first_key: u32,
    starts: &'a mut [u32],
    solved: &'a mut [Padded],
    steps: &'a mut [Tagged],
    sorted: [&'a mut [f32]; D],
}

impl<const D: usize> SlabSort<'_, D> {
    #[inline(always)]
    fn run<S: Simd>(self, simd: S, unsorted: &[Vec<Tagged>; 2]) {
        let Self { slab, first, first_key, starts, solved, steps, mut sorted } = self;
        let count = solved.len();
        let steps = &mut steps[..count];
        let positions = &unsorted[0][..];
        let moves = &unsorted[1][..unsorted[0].len()];
        for axis in &mut sorted {
            *axis = &mut std::mem::take(axis)[..count];
        }
        // Those that left have keys outside the slab, which the sort passes over.
        let own = positions[slab.range.clone()]
            .iter()
            .zip(slab.range.start as u32..slab.range.end as u32);
        let all = own.chain(slab.arriving.iter().map(|&old| (&positions[old as usize], old)));
        let mut order = vec![0; count];
        counting_sort(
            all.map(move |(at, old)| (tag(at).wrapping_sub(first_key), old)),
            starts,
            first as u32,
            &mut order,
        );
        let untagged = u32x4::load_array(simd, [!0, !0, !0, 0]);
        for place in 0..count {
            let old = order[place] as usize;
            let at = &positions[old];
            solved[place] = (f32x4::load_array_ref(simd, at).to_bits() & untagged)
                .bitcast::<f32x4<S>>()
                .to_array();
            steps[place] = moves[old];
            for k in 0..D {
                sorted[k][place] = at[k];
            }
        }
        slab.range = first..first + count;
        slab.arriving.clear();
        // At the start every particle arrives.
        slab.arriving.shrink_to(1024 + count / 8);
    }
}
