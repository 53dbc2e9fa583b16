//! The boids' grid: cells that tile the periodic arena, numbered along x, then y, then z.

use std::array::from_fn;

use bytemuck::{Pod, Zeroable};

use super::rules::SIDE;
use super::settings::BoidSettings;
use crate::sim::settings::Settings;

/// Along one axis. Cells are found from a position's top 16 bits, as a GPU has no wider product.
const MAX_CELLS: f64 = 4096.0;

/// The shader has the same fields.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct BoidGrid {
    pub counts: [u32; 3],
    pub total: u32,
    /// Slightly more than the largest perception radius, in a position's units.
    perception_radius: [u32; 3],
    spare: u32,
}

/// Along each axis, the first cell that may hold a boid's neighbours, and how many may.
pub(super) type CellWindow = [[u32; 2]; 3];

impl BoidGrid {
    /// For 27 neighbours a cell is at least one perception radius wide, and for 8, two. Cells widen
    /// if there would be far more of them than boids.
    pub fn new(settings: &Settings, own: &BoidSettings) -> Self {
        let perception_radius = 1.0001 * own.perception_radius();
        let mut width =
            perception_radius * if settings.broad_settings.grid.neighbors == 8 { 2.0 } else { 1.0 };
        let counts =
            |width: f64| settings.sides.map(|side| (side / width).clamp(1.0, MAX_CELLS) as u32);
        let total = |width| counts(width).iter().map(|&count| count as usize).product::<usize>();
        while total(width) > 4 * own.count + (1 << 16) {
            width *= 1.05;
        }
        let perception_radius =
            settings.sides.map(|side| (perception_radius / side * SIDE + 1.0) as u32);
        Self { counts: counts(width), total: total(width) as u32, perception_radius, spare: 0 }
    }

    #[inline(always)]
    pub fn along(&self, axis: usize, at: u32) -> u32 {
        ((at >> 16) * self.counts[axis]) >> 16
    }

    #[inline(always)]
    pub fn key(&self, at: [u32; 3]) -> u32 {
        let [x, y, z] = from_fn(|k| self.along(k, at[k]));
        x + self.counts[0] * (y + self.counts[1] * z)
    }

    #[inline(always)]
    pub fn window(&self, at: [u32; 3]) -> CellWindow {
        from_fn(|k| {
            let (count, perception_radius) = (self.counts[k], self.perception_radius[k]);
            let first = self.along(k, at[k].wrapping_sub(perception_radius));
            let last = self.along(k, at[k].wrapping_add(perception_radius));
            // With fewer than four cells, the window could wrap around and visit a cell twice.
            if count < 4 {
                [0, count]
            } else {
                [first, last + if last < first { count } else { 0 } - first + 1]
            }
        })
    }

    /// The window's cells as runs of keys: one for each row, or two where the row wraps.
    #[inline(always)]
    pub fn runs(
        &self,
        [[x, wide], [y, high], [z, deep]]: CellWindow,
        mut each: impl FnMut(usize, usize),
    ) {
        let wrapped =
            |cell: u32, k: usize| if cell < self.counts[k] { cell } else { cell - self.counts[k] };
        let beyond = (x + wide).saturating_sub(self.counts[0]);
        for z in z..z + deep {
            for y in y..y + high {
                let row = self.counts[0] * (wrapped(y, 1) + self.counts[1] * wrapped(z, 2));
                each((row + x) as usize, (row + x + wide - beyond) as usize);
                if beyond > 0 {
                    each(row as usize, (row + beyond) as usize);
                }
            }
        }
    }
}
