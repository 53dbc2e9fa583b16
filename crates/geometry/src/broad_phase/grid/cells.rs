//! Chooses the size of a grid's cells from a sample of the AABBs.

use std::array::from_fn;

use super::options::GridOptions;
use crate::broad_phase::sample::sample;
use crate::math::aabb::Aabb;
use crate::math::cell_sort::Cell;

/// Maps coordinates to cells. The grid needs only that the map is monotonic.
#[derive(Clone, Copy, Default)]
pub(super) struct CellMap {
    pub origin: [f64; 3],
    /// Zero puts everything in one cell.
    per_unit: [f64; 3],
}

impl CellMap {
    pub fn single(aabbs: &[Aabb]) -> Self {
        Self { origin: aabbs.first().map_or([0.0; 3], Aabb::center), per_unit: [0.0; 3] }
    }

    #[inline(always)]
    pub fn of(&self, point: &[f64; 3]) -> Cell {
        from_fn(|k| {
            ((point[k] - self.origin[k]) * self.per_unit[k]).clamp(-1e18, 1e18).floor() as i64
        })
    }

    /// Tries cell sizes that fit the whole sample, then ever smaller fractions of it, and keeps the
    /// size with the least estimated cost. `sampled` and `cells` are buffers.
    ///
    /// Large cells are crowded; small ones leave more oversized AABBs, which each visit many rows.
    pub fn choose(aabbs: &[Aabb], sampled: &mut Vec<Aabb>, cells: &mut Vec<Cell>) -> Self {
        sampled.clear();
        sampled.extend(sample(aabbs.len()).map(|index| aabbs[index]));
        let origin = from_fn(|k| {
            let middle = sampled.len() / 2;
            sampled.select_nth_unstable_by(middle, |a, b| a.min[k].total_cmp(&b.min[k])).1.min[k]
        });
        sampled.sort_unstable_by(|a, b| a.longest_side().total_cmp(&b.longest_side()));
        let (count, taken) = (aabbs.len() as f64, sampled.len() as f64);
        let spread = Aabb::around(sampled.iter().map(|aabb| aabb.min)).longest_side();

        let mut best = (f64::INFINITY, Self::single(aabbs));
        let mut tried = f64::INFINITY;
        for fraction in [1.0, 0.98, 0.9, 0.7, 0.4, 0.1] {
            let (small, oversized) = sampled.split_at((taken * fraction).ceil() as usize);
            let sides = Aabb::around(small.iter().map(Aabb::sides)).max;
            let longest = sides[0].max(sides[1]).max(sides[2]);
            if longest >= 0.8 * tried {
                continue;
            }
            tried = longest;
            // Flat AABBs and points would otherwise ask for cells of no size.
            let least = if longest > 0.0 { longest / 16.0 } else { spread / count };
            let per_unit = sides.map(|side| 1.0 / (1.02 * side.max(least)).max(1e-300));
            let candidate = Self { origin, per_unit };

            cells.clear();
            cells.extend(small.iter().map(|aabb| candidate.of(&aabb.min)));
            cells.sort_unstable();
            let sharing: usize =
                cells.chunk_by(|a, b| a == b).map(|c| c.len() * (c.len() - 1)).sum();
            // Costs are in scans of eight AABBs. An AABB scans five runs, 13.5 cells in all.
            let crowding = 13.5 / 8.0 * sharing as f64 * count / taken;
            let rows =
                |aabb: &Aabb| (1..3).map(|k| aabb.sides()[k] * per_unit[k] + 2.0).product::<f64>();
            let visits: f64 =
                oversized.iter().map(|aabb| 15.0 + 2.0 * rows(aabb).min(count / 16.0)).sum();
            let cost = 5.0 * small.len() as f64 + crowding + visits;
            if cost < best.0 {
                best = (cost, candidate);
            }
        }
        best.1
    }
}

/// The cells of the finest grid that hold an AABB's minimum corner.
pub fn grid_cells(aabbs: &[Aabb], options: GridOptions) -> Vec<Aabb> {
    if aabbs.is_empty() {
        return Vec::new();
    }
    let mut cells = CellMap::choose(aabbs, &mut Vec::new(), &mut Vec::new());
    cells.per_unit =
        cells.per_unit.map(|many| if options.neighbors == 8 { many / 2.0 } else { many });
    let mut used: Vec<Cell> = aabbs.iter().map(|aabb| cells.of(&aabb.min)).collect();
    used.sort_unstable();
    used.dedup();
    let corner = |cell: Cell| from_fn(|k| cells.origin[k] + cell[k] as f64 / cells.per_unit[k]);
    used.into_iter().map(|cell| Aabb::new(corner(cell), corner(cell.map(|c| c + 1)))).collect()
}
