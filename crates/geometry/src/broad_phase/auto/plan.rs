//! Chooses a Verlet list's lifetime, and each fat AABB's margins, from the last frame's motion.

use std::array::from_fn;

use super::quantized::Quantizer;
use crate::broad_phase::sample::sample;
use crate::math::aabb::Aabb;

/// A list's lifetime is the time that the median moving AABB takes to cover this fraction of its
/// side, along the axis where that is soonest...
const TRAVEL: f64 = 0.28;
/// ...within these limits, in frames. A shorter lifetime would not repay the rebuild.
const MIN_LIFETIME: f64 = 4.0;
const MAX_LIFETIME: f64 = 128.0;
/// An AABB that would travel this many times as far as the median gets no margin.
const MAX_RELATIVE_TRAVEL: f64 = 10.0;
/// At most one AABB in this many may be an outlier from the start: too fast for a list, or moving while the
/// others sleep.
const MIN_AABBS_PER_FAST: usize = 12;
/// A list of sleeping AABBs lasts for this many outliers per AABB, summed over its frames. Those that have
/// come to rest since can then sleep too.
const OUTLIERS_PER_SLEEP: f64 = 8.0;

/// How the pairs of a fat AABB are tested.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum FatAabbKind {
    Quantized,
    /// In f64.
    Exact,
    /// It is too fast for a fat AABB of useful size, or it moves while the others sleep. It is an outlier once it moves.
    Fast,
}

#[derive(Clone, Copy, Default)]
pub(super) struct MarginPlan {
    /// In frames. When nothing moves the list never expires, and only outliers trigger a rebuild.
    pub lifetime: u32,
    /// `None` when the AABBs sleep: they have no margins, and the pairs of those that stay put need no test.
    pub quantizer: Option<Quantizer>,
    /// How many frames of motion a margin covers.
    frames: f64,
    /// A collision may accelerate a slow body, so each is allowed at least this speed per frame.
    least_speed: f64,
    /// A margin in a direction in which the AABB does not move is at most this fraction of its
    /// side, so that thin AABBs stay thin.
    sideways: f64,
    /// The longest useful margin, as a fraction of an AABB's side or of the median side.
    max_margin: f64,
    median_sides: [f64; 3],
}

impl MarginPlan {
    /// `scale` shortens the lifetime, and so the margins. Returns `None` if the AABBs move too fast
    /// for a list to pay off.
    pub fn new(before: &[Aabb], now: &[Aabb], scale: f64, scratch: &mut Vec<f64>) -> Option<Self> {
        let all = || sample(before.len().min(now.len())).map(|index| (&before[index], &now[index]));
        let moving = || all().filter(|(before, now)| before != now);
        let (total, awake) = (all().count(), moving().count());
        if awake <= total / MIN_AABBS_PER_FAST {
            let lifetime = (OUTLIERS_PER_SLEEP * total.max(1) as f64 / awake as f64) as u32;
            return Some(Self { lifetime, ..Self::default() });
        }
        // When few AABBs move, their margins add few pairs, so the margins can be wider.
        let travel = scale * TRAVEL * (total as f64 / awake as f64).sqrt();
        let (mut frames, mut median_sides) = (MAX_LIFETIME, [0.0; 3]);
        for (k, side) in median_sides.iter_mut().enumerate() {
            *side = median(scratch, moving().map(|(_, now)| now.sides()[k]));
            let step = median(scratch, moving().map(|(before, now)| steps(before, now)[k]));
            if step > 0.0 {
                frames = frames.min((travel * *side / step).floor());
            }
        }
        let plan = Self {
            lifetime: frames as u32,
            quantizer: Some(Quantizer::for_sides(median_sides)),
            // With no slack, rounding would push AABBs out in the last frame.
            frames: frames + 0.125,
            least_speed: median(scratch, all().map(|(before, now)| length(steps(before, now)))),
            sideways: 4.0 * travel,
            max_margin: MAX_RELATIVE_TRAVEL * travel,
            median_sides,
        };
        let fast =
            all().filter(|(before, now)| plan.fatten(before, now).1 == FatAabbKind::Fast).count();
        (frames >= MIN_LIFETIME && fast <= total / MIN_AABBS_PER_FAST).then_some(plan)
    }

    /// The margin is the same in opposite directions, since a body may bounce.
    #[inline(always)]
    pub fn fatten(&self, before: &Aabb, now: &Aabb) -> (Aabb, FatAabbKind) {
        let Some(quantizer) = self.quantizer else {
            return (*now, if before == now { FatAabbKind::Exact } else { FatAabbKind::Fast });
        };
        let (steps, sides) = (steps(before, now), now.sides());
        let speed = length(steps);
        let mut fat = *now;
        let mut is_fast = false;
        for k in 0..3 {
            let (ahead, side) = (steps[k] * self.frames, larger(sides[k], self.median_sides[k]));
            is_fast |= ahead > self.max_margin * side;
            let bounced = smaller(speed * self.frames, self.sideways * side);
            let pushed = smaller(self.least_speed * self.frames, self.sideways * sides[k]);
            let margin = larger(ahead, larger(bounced, pushed));
            (fat.min[k], fat.max[k]) = (now.min[k] - margin, now.max[k] + margin);
        }
        match quantizer.can_quantize(&fat) {
            _ if is_fast => (*now, FatAabbKind::Fast),
            true => (fat, FatAabbKind::Quantized),
            false => (fat, FatAabbKind::Exact),
        }
    }
}

/// How far the faces moved along each axis.
#[inline(always)]
fn steps(before: &Aabb, now: &Aabb) -> [f64; 3] {
    from_fn(|k| larger((now.min[k] - before.min[k]).abs(), (now.max[k] - before.max[k]).abs()))
}

#[inline(always)]
fn length([x, y, z]: [f64; 3]) -> f64 {
    (x * x + y * y + z * z).sqrt()
}

/// One instruction, where `f64::max` needs several to handle a NaN.
#[inline(always)]
fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

#[inline(always)]
fn smaller(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

/// Zero if there are no values.
fn median(scratch: &mut Vec<f64>, values: impl Iterator<Item = f64>) -> f64 {
    scratch.clear();
    scratch.extend(values);
    match scratch.len() {
        0 => 0.0,
        count => *scratch.select_nth_unstable_by(count / 2, f64::total_cmp).1,
    }
}
