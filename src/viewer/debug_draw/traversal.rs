//! The `traversal` overlay: one pair's descent, stage by stage.

use std::collections::BTreeSet;

use geometry::broad_phase::Pair;
use geometry::bvh::recording::MAX_STAGES;
use geometry::math::aabb::Aabb;
use geometry::named::Named;

use super::drawing::{Drawing, MAX_OVERLAY_ITEMS, Pen};
use super::palette::{self, Rgb};
use super::style::DrawStyle;
use super::tree_diagram::{self, Numbering};
use crate::base::text::{counted, grouped};
use crate::contenders::kind::NarrowPhaseKind;
use crate::sim::rigid::Rigid;

const SIDES: [Rgb; 2] = [palette::SKY, palette::ORANGE];
/// Only this many of the volumes that were pruned earlier stay in the picture.
const MAX_PRUNED: usize = 40;

/// The first pair in contact, or else the one whose bounding spheres overlap most.
pub(super) fn likeliest_pair(rigid: &Rigid, contacts: &[Pair], overlapping: &[Pair]) -> Pair {
    let gap = |pair: &&Pair| {
        let [a, b] = pair.map(|body| &rigid.colliders()[body as usize]);
        (a.pose.position - b.pose.position).norm() - a.bounding_radius() - b.bounding_radius()
    };
    let nearest = || overlapping.iter().min_by(|a, b| gap(a).total_cmp(&gap(b)));
    let [a, b] = contacts.iter().min().or_else(nearest).copied().unwrap_or([0, 1]);
    [a.min(b), a.max(b)]
}

/// `looks` are the bodies' colours and opacities.
pub(super) fn draw(
    drawing: &mut Drawing,
    rigid: &Rigid,
    kind: NarrowPhaseKind,
    pair: Pair,
    style: &DrawStyle,
    looks: &mut [(Rgb, f32)],
) {
    let [a, b] = pair;
    if a == b || a.max(b) as usize >= looks.len() {
        return drawing.legend.push(format!("traversal: there is no pair of bodies {a} and {b}"));
    }
    let bodies = pair.map(|body| &rigid.colliders()[body as usize]);
    looks.fill((palette::GREY, 0.05));
    looks[a as usize] = (SIDES[0], 0.3);
    looks[b as usize] = (SIDES[1], 0.3);
    let around = bodies.map(|it| Aabb::cube(it.pose.position.into(), it.bounding_radius()));
    drawing.set_focus(&around[0].union(&around[1]));

    let stages = rigid.traversal(pair);
    let placed = bodies.map(|it| it.placed_mesh());
    let heading = format!("traversal: {} on bodies {a} and {b}", kind.name());
    if !kind.shows_descent() {
        let choices = "mesh, sphere-tree, aabb-tree or obb-tree";
        return drawing.legend.push(format!("{heading} has no descent to show; choose {choices}"));
    }
    let shown = &stages[..=drawing.set_stage(style.stage, stages.len(), stages.len() - 1)];
    let Some((now, earlier)) = shown.split_last() else { return };

    let trees = placed.map(|it| match kind {
        NarrowPhaseKind::Mesh => Numbering::eight_wide(it.mesh),
        _ => Numbering::Binary,
    });
    drawing.diagram = Some(tree_diagram::of(trees, &stages, earlier.len(), SIDES));

    let pen = |color, width| Pen { color, width, on_top: true };
    let pruned = earlier.iter().rev().flat_map(|stage| &stage.tested).filter(|it| it.2);
    for (side, outline, _) in pruned.take(MAX_PRUNED) {
        drawing.outline(&placed[*side], outline, pen(palette::GREY, 1.0));
    }
    let reached: BTreeSet<_> = shown.iter().flat_map(|stage| &stage.faces).collect();
    for &&(side, face) in reached.iter().take(MAX_OVERLAY_ITEMS) {
        drawing.triangle(&placed[side], face, pen(palette::INK, 1.2));
    }
    let is_pruned = now.tested.iter().all(|it| it.2);
    for (side, outline, is_pruned) in
        now.tested.iter().copied().chain(now.against.map(|it| (it.0, it.1, is_pruned)))
    {
        drawing.outline(
            &placed[side],
            &outline,
            pen(if is_pruned { palette::PINK } else { SIDES[side] }, 2.5),
        );
    }
    let is_hit = now.is_hit == Some(true);
    for &(side, face) in &now.faces {
        drawing.triangle(
            &placed[side],
            face,
            pen(if is_hit { palette::RED } else { palette::YELLOW }, 3.5),
        );
    }

    let outcome = match (now.is_hit, now.tested.iter().filter(|it| it.2).count()) {
        (Some(true), _) => ": they intersect".into(),
        (Some(false), _) => ": they are apart".into(),
        _ if now.tested.is_empty() => String::new(),
        (_, count) if now.tested.len() == 1 => [": they overlap", ": pruned"][count].into(),
        (_, count) => format!(": {count} of {} pruned", now.tested.len()),
    };
    let tested = shown.iter().flat_map(|stage| &stage.tested);
    let more = if stages.len() == MAX_STAGES { " or more" } else { "" };
    drawing.legend.extend([
        format!(
            "{heading}, stage {} of {}{more}",
            grouped(shown.len() as u64),
            grouped(stages.len() as u64)
        ),
        format!("{}{outcome}", now.what),
        format!(
            "{}, {} pruned (pink, then grey), {} reached ({}), {}",
            counted(tested.clone().count() as u64, "volume test", "volume tests"),
            grouped(tested.filter(|it| it.2).count() as u64),
            counted(reached.len() as u64, "triangle", "triangles"),
            drawing.theme.ink(),
            counted(
                shown.iter().filter(|it| it.is_hit.is_some()).count() as u64,
                "exact test",
                "exact tests"
            ),
        ),
    ]);
}
