//! The penetration depth of particles, measured independently of the solver's own search.

use geometry::math::Vec3;
use geometry::math::cell_sort::{CellSort, SpatialHash};

/// Fractions of a diameter, over the pairs that overlap.
#[derive(Clone, Copy, Debug, Default)]
pub struct PenetrationDepths {
    /// The mean penetration depth.
    pub mean: f64,
    /// The greatest penetration depth.
    pub worst: f64,
}

/// `position` gives each of `count` centres.
pub fn measure(count: usize, diameter: f64, position: impl Fn(usize) -> Vec3) -> PenetrationDepths {
    let hash = SpatialHash::for_items(count);
    let cell =
        |index: usize| <[f64; 3]>::from(position(index) / diameter).map(|at| at.floor() as i64);
    let mut sort = CellSort::default();
    sort.sort(hash.slots(), &(0..count).map(|index| hash.key(cell(index))).collect::<Vec<_>>());
    let mut pairs = 0_u64;
    let mut sum = 0.0;
    let mut worst = 0.0_f64;
    for index in 0..count {
        let ([x, y, z], at) = (cell(index), position(index));
        let rows = (0..9).map(|row| hash.key([x - 1, y + row % 3 - 1, z + row / 3 - 1]));
        let near = rows.flat_map(|key| sort.run(key, 3)).flat_map(|run| &sort.order[run]);
        for &other in near.filter(|&&other| other as usize > index) {
            let depth = 1.0 - (position(other as usize) - at).norm() / diameter;
            if depth > 0.0 {
                (pairs, sum, worst) = (pairs + 1, sum + depth, worst.max(depth));
            }
        }
    }
    PenetrationDepths { mean: sum / pairs.max(1) as f64, worst }
}
