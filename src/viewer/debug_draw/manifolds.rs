//! The `manifolds` overlay: crossing curves, and the points, normals and impulses of contacts.

use std::collections::BTreeMap;

use geometry::broad_phase::Pair;
use geometry::math::Vec3;
use geometry::query::context::Context;
use geometry::query::curves::crossing_curves;

use super::drawing::{Drawing, MAX_OVERLAY_ITEMS, Pen, limit_items};
use super::narrow::Contacts;
use super::palette::{self, Rgb};
use crate::base::text::{counted, rounded};
use crate::sim::rigid::Rigid;
use crate::sim::rigid::impulse::ContactPoint;

/// With more points than this, their separations are not written beside them.
const MAX_LABELLED: usize = 6;
/// With more points than this, each pair has one arrow for the sum of its impulses.
const MAX_SEPARATE: usize = 24;
/// The lengths of a normal and of the strongest impulse, as fractions of the smaller body's bounding radius.
const NORMAL_LENGTH: f64 = 0.15;
const IMPULSE_LENGTH: f64 = 1.1;
/// A resting pair's surfaces cross by rounding. Curves are left out up to this fraction of that radius.
const RESTING_DEPTH: f64 = 1e-3;

fn pen(color: Rgb, width: f32) -> Pen {
    Pen { color, width, on_top: true }
}

/// The smaller bounding radius of a pair, whose second may be a wall.
fn size(rigid: &Rigid, pair: Pair) -> f64 {
    let bodies = pair.into_iter().filter_map(|body| rigid.colliders().get(body as usize));
    bodies.map(|it| it.bounding_radius()).fold(f64::INFINITY, f64::min)
}

/// Each point's normal and impulse are turned to show the push on the upper body, or on the first of two
/// that are level.
fn points(Contacts { rigid, recent, .. }: &Contacts, gravity: &Vec3) -> Option<Vec<ContactPoint>> {
    let mut points: Vec<_> = rigid.dynamics.as_ref()?.contact_points(rigid.colliders()).collect();
    let mut has_points = vec![false; rigid.bodies.len()];
    points.iter().for_each(|it| has_points[it.body as usize] = true);
    let ended = recent.points.iter().filter(|it| !has_points[*it.0 as usize]);
    points.extend(ended.flat_map(|(_, (_, then))| then));
    for it in points.iter_mut().filter(|it| it.normal.dot(gravity) >= -0.01 * gravity.norm()) {
        (it.normal, it.impulse) = (-it.normal, -it.impulse);
    }
    Some(points)
}

/// One point for some of one pair: their total impulse, at their centre of pressure.
fn resultant(points: &[ContactPoint]) -> ContactPoint {
    let weight = |it: &ContactPoint| it.impulse.norm().max(1e-100);
    let total: f64 = points.iter().map(weight).sum();
    let point = points.iter().map(|it| it.point * (weight(it) / total)).sum();
    ContactPoint { point, impulse: points.iter().map(|it| it.impulse).sum(), ..points[0] }
}

fn curves(drawing: &mut Drawing, contacts: &Contacts, points: &[ContactPoint]) {
    let mut depths = BTreeMap::new();
    for it in points {
        let [a, b] = it.pair();
        let depth = depths.entry([a.min(b), a.max(b)]).or_insert(0.0);
        *depth = f64::max(*depth, -it.separation);
    }
    let is_resting = |pair: &Pair| {
        depths.get(pair).is_some_and(|&it| it < RESTING_DEPTH * size(contacts.rigid, *pair))
    };
    let (mut context, limit) = (Context::default(), drawing.lines.len() + 12 * MAX_OVERLAY_ITEMS);
    for (_, (_, [a, b])) in
        contacts.poses.keys().zip(contacts.placed()).filter(|it| !is_resting(it.0))
    {
        for points in crossing_curves(&a, &b, &mut context) {
            drawing.polyline(&points, pen(palette::RED, 2.5));
        }
        if drawing.lines.len() > limit {
            break;
        }
    }
    drawing
        .legend
        .push(format!("manifolds: {}, with any crossing curves (red)", contacts.pairs_text()));
}

/// `looks` are the bodies' colours and opacities.
pub(super) fn draw(
    drawing: &mut Drawing,
    contacts: &Contacts,
    gravity: &Vec3,
    looks: &mut [(Rgb, f32)],
) {
    looks.iter_mut().for_each(|look| look.1 = look.1.min(0.2));
    let points = points(contacts, gravity);
    curves(drawing, contacts, points.as_deref().unwrap_or_default());
    let Some(points) = points else {
        return drawing
            .legend
            .push("points, normals and impulses need response = \"impulse\"".into());
    };
    let shown = limit_items(drawing, "points", &points);
    for it in shown {
        let normal = it.normal * (size(contacts.rigid, it.pair()) * NORMAL_LENGTH);
        drawing.line(it.point, it.point + normal, pen(palette::GREEN, 3.0));
        if points.len() <= MAX_LABELLED {
            drawing.label(it.point - normal, rounded(it.separation), palette::INK);
        }
    }
    let is_summed = points.len() > MAX_SEPARATE;
    let arrows =
        Vec::from_iter(shown.chunk_by(|a, b| is_summed && a.pair() == b.pair()).map(resultant));
    let strongest = arrows.iter().map(|it| it.impulse.norm()).fold(0.0, f64::max);
    for it in &arrows {
        let length = size(contacts.rigid, it.pair()) * IMPULSE_LENGTH;
        drawing.arrow(
            it.point,
            it.impulse / strongest.max(1e-300) * length,
            pen(palette::YELLOW, 2.5),
        );
    }
    let count = counted(points.len() as u64, "point", "points");
    let separations = points.iter().map(|it| it.separation);
    let Some(range) = separations.clone().reduce(f64::min).zip(separations.reduce(f64::max)) else {
        return drawing.legend.push(count);
    };
    let [least, most, strongest] = [range.0, range.1, strongest].map(rounded);
    let each = if is_summed { "pair" } else { "point" };
    let side = if *gravity == Vec3::zeros() { "first" } else { "upper" };
    drawing.legend.extend([
        format!("{count} with normals (green), and separations from {least} to {most}"),
        format!("each {each}'s impulse on the {side} body (yellow), up to {strongest}"),
    ]);
}
