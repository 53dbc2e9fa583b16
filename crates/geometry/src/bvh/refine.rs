//! Splits a group of long, large or sharply bent triangles by the OBBs that result.
//!
//! A split by position alone, which is all that the SAH tries, leaves such triangles in OBBs that are
//! mostly empty. This also tries their sizes and their normals, and lets a leaf hold fewer.

use super::obb::{Corners, Obb};
use crate::math::simd::LANES;

/// Groups of more faces than this keep the SAH's splits.
pub(crate) const MAX_FACES: usize = 1024;
/// A group whose OBB is smaller than this fraction of the mesh keeps the SAH's splits too, since
/// another mesh is seldom fine enough to gain from tighter OBBs there.
const MIN_SIZE: f32 = 0.06;
/// A few triangles are split further if their own OBBs cost less than this share of their joint one.
const LOOSE: f32 = 0.7;

/// The square of a well-shaped triangle's longest edge is less than this many times twice its area.
const SLENDER: f32 = 4.0;

pub(crate) struct TriangleGroup {
    triangles: Vec<Corners>,
    pub faces: Vec<u32>,
    obb: Obb,
    /// Whether its triangles are well shaped, and fill their OBB as a smooth surface does.
    is_regular: bool,
}

fn normal([a, b, c]: &Corners) -> nalgebra::Vector3<f32> {
    (b - a).cross(&(c - a))
}

fn longest_edge([a, b, c]: &Corners) -> f32 {
    (b - a).norm_squared().max((c - b).norm_squared()).max((a - c).norm_squared()).sqrt()
}

/// A surface area heuristic: proportional to how often a small object overlaps a box. `size` is the
/// sum of the box's half-extents.
fn exposure(area: f32, size: f32) -> f32 {
    area + 0.02 * size
}

/// Whether some triangles are slender on the whole, and one is long enough for that to matter.
pub(crate) fn has_large_slivers(triangles: impl Iterator<Item = Corners>) -> bool {
    let (longest, squares, areas) =
        triangles.fold((0.0_f32, 0.0, 0.0), |(longest, squares, areas), it| {
            (
                longest.max(longest_edge(&it)),
                squares + longest_edge(&it).powi(2),
                areas + normal(&it).norm(),
            )
        });
    longest > MIN_SIZE && squares > SLENDER * areas
}

impl TriangleGroup {
    pub fn new(triangles: Vec<Corners>, faces: Vec<u32>) -> Self {
        let (squares, areas) = triangles.iter().fold((0.0, 0.0), |(squares, areas), triangle| {
            (squares + longest_edge(triangle).powi(2), areas + normal(triangle).norm())
        });
        let mut part = Self { obb: Obb::around(&triangles), triangles, faces, is_regular: false };
        part.is_regular = squares < SLENDER * areas && areas / 4.0 > LOOSE * part.obb.area();
        if !part.is_regular {
            part.obb = part.obb.or_along_largest(&part.triangles);
        }
        part
    }

    pub fn obb(&self) -> Obb {
        self.obb.polished(&self.triangles)
    }

    pub fn is_worth_refining(&self) -> bool {
        self.obb.half.max() > MIN_SIZE
    }

    /// Whether it can be one leaf.
    pub fn is_leaf(&self) -> bool {
        let own = |triangle| exposure(normal(triangle).norm() / 4.0, longest_edge(triangle) / 2.0);
        let is_loose = || self.triangles.iter().map(own).sum::<f32>() < LOOSE * self.exposure();
        self.faces.len() == 1
            || (self.faces.len() <= LANES && !(self.obb.half.max() > 2.0 * MIN_SIZE && is_loose()))
    }

    fn exposure(&self) -> f32 {
        exposure(self.obb.area(), self.obb.half.sum())
    }

    /// Roughly how often a node of its own would be opened.
    pub fn node_cost(&self) -> f32 {
        self.obb.area() + 0.3 * self.obb.half.sum()
    }

    fn cost(&self) -> f32 {
        self.exposure() * (self.faces.len() as f32).sqrt()
    }

    pub fn halves(&self) -> [Self; 2] {
        let count = self.faces.len();
        let by = |kind: usize| {
            let axis = self.obb.axes.row(kind % 3).transpose();
            let key = |triangle: &Corners| match kind {
                0..3 => triangle.iter().map(|corner| corner.dot(&axis)).sum(),
                3..6 => {
                    normal(triangle).try_normalize(0.0).map_or(0.0, |unit| unit.dot(&axis).abs())
                }
                _ => longest_edge(triangle),
            };
            let mut order: Vec<(f32, usize)> = self.triangles.iter().map(key).zip(0..).collect();
            order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            // Positions are cut in the middle, so as to fill whole leaves, and the rest at their
            // widest gap.
            let step = |at: &usize| order[*at].0 - order[at - 1].0;
            let cut = match kind {
                0..3 if count > LANES => {
                    count * (count.div_ceil(LANES) / 2) / count.div_ceil(LANES)
                }
                0..3 => count / 2,
                _ => (1.max(count / 16)..count - count / 16)
                    .max_by(|a, b| step(a).total_cmp(&step(b)))
                    .unwrap_or(1),
            };
            [&order[..cut], &order[cut..]].map(|side| {
                let (triangles, faces) =
                    side.iter().map(|&(_, at)| (self.triangles[at], self.faces[at])).unzip();
                Self::new(triangles, faces)
            })
        };
        if self.is_regular {
            return by(self.obb.half.imax());
        }
        let scored = (0..7).map(by).map(|halves| (halves[0].cost() + halves[1].cost(), halves));
        scored.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there are seven ways").1
    }
}
