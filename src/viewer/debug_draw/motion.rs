//! The `velocities` and `trails` overlays.

use geometry::math::Vec3;

use super::drawing::{Drawing, MAX_OVERLAY_ITEMS, Pen};
use super::palette::{self, Rgb};
use super::recent::{RecentSteps, TRAIL_STEPS};
use crate::base::text::{counted, duration, rounded};

/// No arrow is drawn longer than this, where the arena's longest side is 10.
const LONGEST_ARROW: f64 = 3.0;
/// Half the width of the mark of a step on a trail.
const MARK: f64 = 0.04;

pub(crate) fn vector_text(vector: &Vec3) -> String {
    // Rounding error beside a large component would only be noise.
    let parts =
        vector.map(|part| if part.abs() < 1e-9 * vector.amax().max(1e-3) { 0.0 } else { part });
    format!("({}, {}, {})", rounded(parts.x), rounded(parts.y), rounded(parts.z))
}

/// `motions` are positions and velocities.
pub(super) fn velocities(drawing: &mut Drawing, motions: &[[Vec3; 2]]) {
    let fastest = motions.iter().map(|it| it[1].norm()).fold(0.0, f64::max);
    // The scale changes only in round steps, so that an arrow's length can be followed in a film.
    let most = (LONGEST_ARROW / (drawing.zoom * fastest)).min(1.0);
    let power = 10_f64.powf(most.log10().floor());
    let seconds =
        [5.0, 2.0].map(|digit| digit * power).into_iter().find(|&it| it <= most).unwrap_or(power);
    let stride = motions.len().div_ceil(MAX_OVERLAY_ITEMS).max(1);
    for &[position, velocity] in motions.iter().step_by(stride) {
        drawing.arrow(
            position,
            velocity * seconds,
            Pen { color: palette::INK, width: 2.0, on_top: true },
        );
    }
    let some = if stride > 1 { format!(", for 1 in {stride}") } else { String::new() };
    drawing.legend.push(format!(
        "velocities: each arrow is the distance covered in {}{some}",
        duration(seconds)
    ));
}

pub(super) fn trails(drawing: &mut Drawing, recent: &RecentSteps, colors: &[Rgb]) {
    let steps = recent.trails.iter().zip(recent.trails.iter().skip(1));
    let mut marks = 0;
    for (before, after) in steps.map(|(before, after)| (&before.1, &after.1)) {
        for ((&from, &to), &color) in
            before.iter().zip(after).zip(colors).filter(|it| it.0.0 != it.0.1)
        {
            drawing.line(from, to, Pen { color, width: 1.5, on_top: false });
            // Marks that would run together would only thicken the line.
            if (to - from).norm() * drawing.zoom > 3.0 * MARK && marks < MAX_OVERLAY_ITEMS {
                drawing.cross(from, MARK, Pen { color: palette::INK, width: 2.0, on_top: false });
                marks += 1;
            }
        }
    }
    for &(_, at) in recent.misses.iter().take(MAX_OVERLAY_ITEMS) {
        drawing.cross(at, 0.25, Pen { color: palette::RED, width: 4.0, on_top: true });
    }
    let span =
        recent.trails.back().zip(recent.trails.front()).map_or(0, |(last, first)| last.0 - first.0);
    drawing.legend.push(format!(
        "trails: the last {}, with {} (red)",
        counted(span.min(TRAIL_STEPS), "step", "steps"),
        counted(recent.misses.len() as u64, "missed contact", "missed contacts")
    ));
    if marks > 0 {
        let ink = drawing.theme.ink();
        drawing
            .legend
            .push(format!("a {ink} mark shows where a fast body was at the end of each step"));
    }
}
