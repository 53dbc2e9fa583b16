//! Overlays of the broad phases: AABBs, cells, intervals and pairs.

use super::palette::{self, Rgb};
use super::{DrawStyle, Drawing, MAX_OVERLAY_ITEMS, Overlay, Pen, limit_items};
use crate::base::Vec3;
use crate::base::aabb::Aabb;
use crate::base::error::Result;
use crate::base::text::{counted, grouped};
use crate::collision::broad_phase::{self, BroadPhaseKind, MAX_PAIRS, Pair};
use crate::lab::compare::reference;
use crate::scene::spec::Spec;

pub(super) fn draw(
    drawing: &mut Drawing,
    spec: &Spec,
    aabbs: &[Aabb],
    colors: &[Rgb],
    style: &DrawStyle,
) {
    if style.shows(Overlay::Octree) {
        let leaves = broad_phase::octree_cells(aabbs, &spec.broad_settings());
        cells(drawing, "octree", &leaves, palette::YELLOW);
    }
    if style.shows(Overlay::Grid) {
        cells(drawing, "grid", &broad_phase::grid_cells(aabbs, spec.grid), palette::GREEN);
    }
    if style.shows(Overlay::Boxes) {
        for (aabb, &color) in limit_items(drawing, "AABBs", aabbs).iter().zip(colors) {
            drawing.aabb(aabb, Pen { color, width: 1.2, on_top: false });
        }
    }
    if style.shows(Overlay::Intervals) {
        intervals(drawing, spec, aabbs, colors);
    }
}

pub(super) fn cells(drawing: &mut Drawing, of: &str, cells: &[Aabb], color: Rgb) {
    drawing.legend.push(format!("{of}: {} in use", counted(cells.len() as u64, "cell", "cells")));
    for cell in limit_items(drawing, "cells", cells) {
        drawing.aabb(cell, Pen { color, width: 1.0, on_top: false });
    }
}

/// Each body's extent along each axis, beside an edge of the arena. Those that overlap are in
/// different lanes.
fn intervals(drawing: &mut Drawing, spec: &Spec, aabbs: &[Aabb], colors: &[Rgb]) {
    let cubes = matches!(spec.broad_phase, BroadPhaseKind::CubeSap | BroadPhaseKind::AdjacentSap);
    let least = if cubes { aabbs.iter().map(Aabb::longest_side).fold(0.0, f64::max) } else { 0.0 };
    let aabbs = limit_items(drawing, "intervals on each axis", aabbs);
    let arena = spec.arena();
    let ([left, bottom, _], [right, _, front]) = (arena.min, arena.max);
    let edges = [
        (Vec3::new(0.0, bottom, front), Vec3::z()),
        (Vec3::new(left, 0.0, front), -Vec3::x()),
        (Vec3::new(right, bottom, 0.0), Vec3::x()),
    ];
    for (axis, (edge, outwards)) in edges.into_iter().enumerate() {
        let span = |body: usize| {
            let (low, high) = (aabbs[body].min[axis], aabbs[body].max[axis]);
            [low, high.max(low + least)]
        };
        let mut order: Vec<usize> = (0..aabbs.len()).collect();
        order.sort_by(|&a, &b| span(a)[0].total_cmp(&span(b)[0]));
        let (mut ends, mut lanes) = (Vec::<f64>::new(), Vec::new());
        for &body in &order {
            let [low, high] = span(body);
            let lane = ends.iter().position(|&end| end < low).unwrap_or(ends.len());
            ends.resize(ends.len().max(lane + 1), 0.0);
            ends[lane] = high;
            lanes.push(lane);
        }
        let gap = arena.longest_side() * (0.2 / ends.len() as f64).min(0.02);
        let width = (150.0 * gap / arena.longest_side()).max(1.0) as f32;
        for (body, lane) in order.into_iter().zip(lanes) {
            let beside = edge + outwards * gap * (lane + 1) as f64;
            let [from, to] = span(body).map(|at| beside + Vec3::ith(axis, at));
            drawing.line(from, to, Pen { color: colors[body], width, on_top: false });
        }
    }
    let whose = if cubes { "cube" } else { "AABB" };
    drawing.legend.push(format!("intervals: each body's {whose} along x, y and z"));
}

/// `found` are those of the broad phase's `candidates` whose AABBs overlap.
pub(super) fn pairs(
    drawing: &mut Drawing,
    spec: &Spec,
    aabbs: &[Aabb],
    candidates: u64,
    found: &[Pair],
) -> Result<()> {
    let mut codes: Vec<u64> = found.iter().map(|&[a, b]| reference::code(a, b)).collect();
    codes.sort_unstable();
    let mut missed =
        reference::overlapping(aabbs, MAX_PAIRS).ok_or_else(broad_phase::too_many_pairs)?;
    missed.retain(|code| codes.binary_search(code).is_err());
    drawing.legend.push(format!(
        "pairs: {} false positives (blue), {} overlapping ({}), {} false negatives (red)",
        grouped(candidates - found.len() as u64),
        grouped(found.len() as u64),
        drawing.theme.ink(),
        grouped(missed.len() as u64)
    ));
    let mut false_positives = Vec::new();
    if candidates > MAX_OVERLAY_ITEMS as u64 {
        drawing.legend.push("there are too many candidates to draw the false positives".into());
    } else {
        let mut phase = spec.broad_phase.build(&spec.broad_settings());
        let all = broad_phase::candidate_pairs(phase.as_mut(), aabbs).into_iter();
        let apart = all.filter(|&[a, b]| !aabbs[a as usize].overlaps(&aabbs[b as usize]));
        false_positives.extend(apart.map(|[a, b]| reference::code(a, b)));
    }
    for (what, codes, color, width, on_top) in [
        ("false positives", false_positives, palette::SKY, 1.0, false),
        ("overlapping pairs", codes, palette::INK, 2.5, true),
        ("false negatives", missed, palette::RED, 5.0, true),
    ] {
        for &code in limit_items(drawing, what, &codes) {
            let [from, to] = reference::decode(code).map(|body| aabbs[body].center().into());
            drawing.line(from, to, Pen { color, width, on_top });
        }
    }
    Ok(())
}
