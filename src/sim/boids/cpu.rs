//! The three searches on the CPU. Each tests eight boids at once, and lists the same neighbours.

use std::ops::Range;
use std::time::Instant;

use geometry::math::cell_sort::CellSort;
use geometry::math::simd::{self, *};
use rayon::prelude::*;

use super::cells::{BoidGrid, CellWindow};
use super::rules::{Boid, SteeringRules};
use super::search::{NeighborSearch, count_pairs};
use crate::sim::stats::StepStats;

/// Boids per task.
const TASK_SIZE: usize = 512;

#[derive(Default)]
pub(super) struct Cpu {
    keys: Vec<u32>,
    sort: CellSort,
    /// The flock as it was before this sub-step: in cell order for the coherent grid.
    before: Vec<Boid>,
    /// The same positions, one list per axis, with a vector to spare at the end.
    columns: [Vec<u32>; 3],
}

/// One boid's neighbours, with room for a vector more.
struct Neighbors {
    indices: Vec<u32>,
    distances_squared: Vec<f32>,
    runs: Vec<Range<usize>>,
}

impl Cpu {
    /// The coherent grid leaves the flock in the order of its cells, which changes little.
    pub fn substep(
        &mut self,
        flock: &mut Vec<Boid>,
        rules: &SteeringRules,
        cells: &BoidGrid,
        search: NeighborSearch,
        stats: &mut StepStats,
    ) {
        let start = Instant::now();
        if search != NeighborSearch::Naive {
            flock
                .par_iter()
                .with_min_len(8 * TASK_SIZE)
                .map(|boid| cells.key(boid.at))
                .collect_into_vec(&mut self.keys);
            self.sort.sort(cells.total as usize, &self.keys);
        }
        if search == NeighborSearch::Coherent {
            let sorted = self.sort.order.par_iter().with_min_len(8 * TASK_SIZE);
            sorted.map(|&place| flock[place as usize]).collect_into_vec(&mut self.before);
        } else {
            std::mem::swap(flock, &mut self.before);
            flock.resize(self.before.len(), Boid::default());
        }
        if search != NeighborSearch::Scattered {
            for (k, column) in self.columns.iter_mut().enumerate() {
                column.clear();
                column.extend(self.before.iter().map(|boid| boid.at[k]).chain([0; LANES]));
            }
        }
        let between = Instant::now();
        let new =
            || Neighbors { indices: Vec::new(), distances_squared: Vec::new(), runs: Vec::new() };
        let tasks = flock.par_chunks_mut(TASK_SIZE).zip(self.before.par_chunks(TASK_SIZE));
        let counts = tasks.map_init(new, |near, (after, before)| {
            dispatch!(simd::level(), simd => match search {
                NeighborSearch::Scattered => self.integrate::<_, true>(simd, rules, Some(cells), before, after, near),
                _ => self.integrate::<_, false>(simd, rules, Some(cells).filter(|_| search == NeighborSearch::Coherent), before, after, near),
            })
        });
        let [seen, near] = counts.reduce(|| [0; 2], |a, b| [a[0] + b[0], a[1] + b[1]]);
        count_pairs(stats, flock.len(), seen, near);
        stats.narrow_seconds += between.elapsed().as_secs_f64();
        stats.broad_seconds += (between - start).as_secs_f64();
        stats.step_seconds += start.elapsed().as_secs_f64();
    }

    /// Steers some boids, and counts the candidates that they saw and the neighbours that they had.
    #[inline(always)]
    fn integrate<S: Simd, const SCATTERED: bool>(
        &self,
        simd: S,
        rules: &SteeringRules,
        cells: Option<&BoidGrid>,
        before: &[Boid],
        after: &mut [Boid],
        near: &mut Neighbors,
    ) -> [u64; 2] {
        let (mut last, mut seen, mut counts): (Option<CellWindow>, _, _) = (None, 0, [0; 2]);
        for (boid, after) in before.iter().zip(after) {
            let window = Some(cells.map_or([[0; 2]; 3], |cells| cells.window(boid.at)));
            if window != std::mem::replace(&mut last, window) {
                near.runs.clear();
                match cells.zip(window) {
                    Some((cells, window)) => cells
                        .runs(window, |first, end| near.runs.push(self.sort.between(first, end))),
                    None => near.runs.push(0..self.before.len()),
                }
                seen = near.runs.iter().map(Range::len).sum();
                if near.indices.len() < seen + LANES {
                    near.indices.resize(seen + LANES, 0);
                    near.distances_squared.resize(seen + LANES, 0.0);
                }
            }
            let found = self.find::<S, SCATTERED>(simd, rules, boid, near);
            *after = rules.steer(
                simd,
                boid,
                &self.before,
                &near.indices[..found],
                &near.distances_squared[..found],
            );
            counts = [counts[0] + seen as u64, counts[1] + found as u64];
        }
        counts
    }

    #[inline(always)]
    fn find<S: Simd, const SCATTERED: bool>(
        &self,
        simd: S,
        rules: &SteeringRules,
        boid: &Boid,
        near: &mut Neighbors,
    ) -> usize {
        let [xs, ys, zs] = &self.columns;
        let (ys, zs) = (&ys[..xs.len()], &zs[..xs.len()]);
        let (indices, mut found) = (&mut near.indices[..], 0);
        let distances_squared = &mut near.distances_squared[..indices.len()];
        for run in &near.runs {
            let mut first = run.start;
            while first < run.end {
                let (mut at, mut which) = ([[0; LANES]; 3], [0; LANES]);
                if SCATTERED {
                    for lane in 0..LANES {
                        which[lane] = self.sort.order[(first + lane).min(run.end - 1)];
                        [at[0][lane], at[1][lane], at[2][lane]] =
                            self.before[which[lane] as usize].at;
                    }
                } else {
                    at[0].copy_from_slice(&xs[first..first + LANES]);
                    at[1].copy_from_slice(&ys[first..first + LANES]);
                    at[2].copy_from_slice(&zs[first..first + LANES]);
                }
                let x = offset(simd, at[0], boid.at[0], rules.unit[0]);
                let y = offset(simd, at[1], boid.at[1], rules.unit[1]);
                let z = offset(simd, at[2], boid.at[2], rules.unit[2]);
                // No fused multiply-add: only some instruction sets have one.
                let squared = x * x + y * y + z * z;
                let lanes = squared.simd_lt(1.0).to_bitmask() & first_lanes(run.end - first);
                let out = &mut indices[found..found + LANES];
                match SCATTERED {
                    true => append(u32x8::load_array(simd, which), lanes, out),
                    false => append_indices(simd, first as u32, lanes, out),
                };
                found += append(squared, lanes, &mut distances_squared[found..found + LANES]);
                first += LANES;
            }
        }
        found
    }
}

#[inline(always)]
fn offset<S: Simd>(simd: S, others: [u32; LANES], own: u32, unit: f32) -> f32x8<S> {
    (u32x8::load_array(simd, others) - own).cast_signed().to_float::<f32x8<S>>() * unit
}
