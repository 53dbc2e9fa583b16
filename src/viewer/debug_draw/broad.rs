//! Overlays of the broad phases: AABBs, cells, intervals and pairs.

use geometry::broad_phase::{self, BroadPhaseKind, MAX_PAIRS, Pair};
use geometry::error::Result;
use geometry::math::Vec3;
use geometry::math::aabb::Aabb;

use super::drawing::{Drawing, MAX_OVERLAY_ITEMS, Pen, limit_items};
use super::palette::{self, Rgb};
use super::style::{DrawStyle, Overlay};
use crate::base::text::{counted, grouped};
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
    let pen = Pen { color, width: 1.0, on_top: false };
    if cells.len() <= MAX_OVERLAY_ITEMS {
        return cells.iter().for_each(|cell| drawing.aabb(cell, pen));
    }
    let edges: Vec<_> = (0..3).flat_map(|axis| joined_edges(drawing, cells, axis)).collect();
    let stride = edges.len().div_ceil(12 * MAX_OVERLAY_ITEMS);
    drawing
        .legend
        .extend((stride > 1).then(|| format!("only 1 in {stride} of their lines is drawn")));
    drawing.lines.extend(edges.into_iter().step_by(stride).map(|ends| (ends, pen)));
}

/// The cells' edges along an axis, with those that continue each other as one line.
fn joined_edges(drawing: &Drawing, cells: &[Aabb], axis: usize) -> Vec<[[f32; 3]; 2]> {
    let [u, v] = [(axis + 1) % 3, (axis + 2) % 3];
    let mut edges = Vec::new();
    for cell in cells.iter().filter(|cell| cell.min[axis] < cell.max[axis]) {
        let corners = [cell.min, cell.max].map(|it| drawing.point(it.into()));
        let sides = |k: usize| &corners[..1 + usize::from(cell.min[k] < cell.max[k])];
        for (a, b) in sides(u).iter().flat_map(|a| sides(v).iter().map(move |b| (a[u], b[v]))) {
            edges.push(corners.map(|mut end| {
                end[u] = a;
                end[v] = b;
                end
            }));
        }
    }
    let line = |edge: &[[f32; 3]; 2]| [u, v].map(|k| edge[0][k].to_bits());
    edges.sort_unstable_by(|a, b| line(a).cmp(&line(b)).then(a[0][axis].total_cmp(&b[0][axis])));
    edges.dedup_by(|next, kept| {
        let continues = line(next) == line(kept) && next[0][axis] <= kept[1][axis];
        if continues {
            kept[1][axis] = kept[1][axis].max(next[1][axis]);
        }
        continues
    });
    edges
}

fn uses_cubes(spec: &Spec) -> bool {
    matches!(spec.broad_phase, BroadPhaseKind::CubeSap | BroadPhaseKind::AdjacentSap)
}

/// The intervals along an axis, as the scene's broad phase takes them.
pub(super) fn spans(spec: &Spec, aabbs: &[Aabb], axis: usize) -> Vec<[f64; 2]> {
    let least = if uses_cubes(spec) {
        aabbs.iter().map(Aabb::longest_side).fold(0.0, f64::max)
    } else {
        0.0
    };
    aabbs.iter().map(|it| [it.min[axis], it.max[axis].max(it.min[axis] + least)]).collect()
}

/// A lane for each interval, such that none overlap in one, and the number of lanes.
pub(super) fn lanes(spans: &[[f64; 2]]) -> (Vec<usize>, usize) {
    let mut order: Vec<usize> = (0..spans.len()).collect();
    order.sort_by(|&a, &b| spans[a][0].total_cmp(&spans[b][0]));
    let mut ends = Vec::<f64>::new();
    let mut lanes = vec![0; spans.len()];
    for body in order {
        let [low, high] = spans[body];
        lanes[body] = ends.iter().position(|&end| end < low).unwrap_or(ends.len());
        ends.resize(ends.len().max(lanes[body] + 1), 0.0);
        ends[lanes[body]] = high;
    }
    (lanes, ends.len())
}

/// Each body's extent along each axis, beside an edge of the arena.
fn intervals(drawing: &mut Drawing, spec: &Spec, aabbs: &[Aabb], colors: &[Rgb]) {
    let shown = limit_items(drawing, "intervals on each axis", aabbs).len();
    let arena = spec.arena();
    let [left, bottom, _] = arena.min;
    let [right, _, front] = arena.max;
    let edges = [
        (Vec3::new(0.0, bottom, front), Vec3::z()),
        (Vec3::new(left, 0.0, front), -Vec3::x()),
        (Vec3::new(right, bottom, 0.0), Vec3::x()),
    ];
    for (axis, (edge, outwards)) in edges.into_iter().enumerate() {
        let spans = &spans(spec, aabbs, axis)[..shown];
        let (lanes, count) = lanes(spans);
        let gap = arena.longest_side() * (0.2 / count as f64).min(0.02);
        let width = (150.0 * gap / arena.longest_side()).max(1.0) as f32;
        for ((span, lane), &color) in spans.iter().zip(lanes).zip(colors) {
            let beside = edge + outwards * gap * (lane + 1) as f64;
            let [from, to] = span.map(|at| beside + Vec3::ith(axis, at));
            drawing.line(from, to, Pen { color, width, on_top: false });
        }
    }
    let whose = if uses_cubes(spec) { "cube" } else { "AABB" };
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
    for (what, codes, color, width) in [
        ("false positives", false_positives, palette::SKY, 1.0),
        ("overlapping pairs", codes, palette::INK, 2.5),
        ("false negatives", missed, palette::RED, 5.0),
    ] {
        for &code in limit_items(drawing, what, &codes) {
            let [from, to] = reference::decode(code).map(|body| aabbs[body].center().into());
            drawing.line(from, to, Pen { color, width, on_top: true });
        }
    }
    Ok(())
}
