//! Verlet's step, in the form that keeps the last displacement and not the last position, which
//! loses less to rounding. The walls of one sub-step are applied as the next begins.

use std::array::from_fn;

use geometry::math::simd::{self, *};

use super::pile::{Pile, Slab, Tagged, Verlet};
use super::tasks::{each, split};

/// A push can stop a particle at once, but can add only this much to its step along an axis.
/// Without the limit a deep pile gains energy from its own corrections, and becomes unstable.
const MAX_SPEED_GAIN: f32 = 0.004;

impl<const D: usize> Pile<D> {
    /// A particle's position and displacement at the end of the last sub-step. The position is clamped
    /// to the walls, and the displacement includes the corrections that were made since the sort.
    pub(super) fn get(&self, place: usize) -> [[f32; D]; 2] {
        let (limits, step) = (self.verlet.limits, self.steps[place]);
        let at: [f32; D] = from_fn(|k| self.solved[place][k].clamp(-limits[k], limits[k]));
        let max = |k: usize| step[k].abs() + MAX_SPEED_GAIN;
        [at, from_fn(|k| (step[k] + (at[k] - self.sorted[k][place])).clamp(-max(k), max(k)))]
    }

    /// Returns the number of particles that met a wall.
    pub(super) fn integrate(&mut self) -> u64 {
        let mut unsorted = std::mem::take(&mut self.unsorted);
        let mut slabs = std::mem::take(&mut self.slabs);
        let [positions, steps] =
            unsorted.each_mut().map(|all| split(all, slabs.iter().map(|slab| slab.range.len())));
        let work = positions.into_iter().zip(steps).zip(&mut slabs).enumerate().collect();
        let hits = each(
            self.len(),
            work,
            |(index, (out, slab))| dispatch!(simd::level(), simd => self.integrate_slab(simd, index, slab, out)),
        );
        (self.unsorted, self.slabs) = (unsorted, slabs);
        hits.into_iter().sum()
    }

    #[inline(always)]
    fn integrate_slab<S: Simd>(
        &self,
        simd: S,
        index: usize,
        slab: &mut Slab,
        out: (&mut [Tagged], &mut [Tagged]),
    ) -> u64 {
        let Verlet { gravity_step, damping_factor, limits } = self.verlet;
        let cells = self.cells;
        let mut hits = 0;
        let blocks = out.0.chunks_mut(LANES).zip(out.1.chunks_mut(LANES));
        for (first, (positions, steps)) in slab.range.clone().step_by(LANES).zip(blocks) {
            let mut at = load_rows(simd, &self.solved[first..]);
            let mut step = load_rows(simd, &self.steps[first..]);
            let mut at_wall = 0;
            for k in 0..D {
                // The same calculation as `get`, for eight particles.
                let from = at[k].max(-limits[k]).min(limits[k]);
                let sorted = f32x8::from_slice(simd, &self.sorted[k][first..first + LANES]);
                let max = step[k].abs() + MAX_SPEED_GAIN;
                let last = (step[k] + (from - sorted)).max(-max).min(max);

                let next = last * damping_factor + gravity_step[k];
                let free = from + next;
                at[k] = free.max(-limits[k]).min(limits[k]);
                step[k] = next + (at[k] - free);
                at_wall |= at[k].simd_ne(free).to_bitmask();
            }
            let (keys, lanes) = (cells.keys(simd, &at), first_lanes(positions.len()));
            at[3] = keys.bitcast();
            store_rows(at, positions);
            store_rows(step, steps);
            hits += u64::from((at_wall & lanes).count_ones());
            let outside = (keys - (index * cells.per_slab) as u32).simd_ge(cells.per_slab as u32);
            for lane in set_bits(outside.to_bitmask() & lanes) {
                slab.leaving.push((first + lane) as u32);
            }
        }
        hits
    }
}

/// The first eight rows as four columns, with zero for any rows that are lacking.
#[inline(always)]
fn load_rows<S: Simd>(simd: S, rows: &[[f32; 4]]) -> [f32x8<S>; 4] {
    let mut padded = [[0.0; 4]; LANES];
    let rows = rows.first_chunk().unwrap_or_else(|| {
        padded[..rows.len()].copy_from_slice(rows);
        &padded
    });
    let (low, high) = rows.as_flattened().split_at(16);
    let [a, b, c, d] = f32x4::load_four_interleaved(simd, low);
    let [e, f, g, h] = f32x4::load_four_interleaved(simd, high);
    [a.combine(e), b.combine(f), c.combine(g), d.combine(h)]
}

/// Fills `rows`, which are at most eight.
#[inline(always)]
fn store_rows<S: Simd>([x, y, z, w]: [f32x8<S>; 4], rows: &mut [[f32; 4]]) {
    let mut all = [[0.0; 4]; LANES];
    let [(a, e), (b, f), (c, g), (d, h)] = [x.split(), y.split(), z.split(), w.split()];
    let whole = rows.len() == LANES;
    let (low, high) = if whole { &mut *rows } else { &mut all }.as_flattened_mut().split_at_mut(16);
    f32x4::store_four_interleaved([a, b, c, d], low);
    f32x4::store_four_interleaved([e, f, g, h], high);
    if !whole {
        rows.copy_from_slice(&all[..rows.len()]);
    }
}
