//! The `sweep` overlay: sweep and prune along x, one endpoint per stage.

use geometry::math::Vec3;
use geometry::math::aabb::Aabb;

use super::broad::{lanes, spans};
use super::drawing::{Drawing, MAX_OVERLAY_ITEMS, Pen};
use super::palette::{self, Rgb};
use super::style::DrawStyle;
use crate::base::text::{counted, grouped};
use crate::scene::spec::Spec;

/// With more bodies than this, only the active ones are labelled, and no more than this.
const MAX_LABELLED: usize = 40;
/// The legend lists this many of the active bodies.
const MAX_LISTED: usize = 12;

/// `looks` are the bodies' colours and opacities.
pub(super) fn draw(
    drawing: &mut Drawing,
    spec: &Spec,
    aabbs: &[Aabb],
    style: &DrawStyle,
    looks: &mut [(Rgb, f32)],
) {
    if aabbs.len() > MAX_OVERLAY_ITEMS {
        let limit = grouped(MAX_OVERLAY_ITEMS as u64);
        return drawing.legend.push(format!("sweep: it shows at most {limit} bodies"));
    }
    let spans = spans(spec, aabbs, 0);
    // Starts come before ends, so intervals that only touch are both active.
    let mut events: Vec<_> = (0..aabbs.len()).flat_map(|body| [(0, body), (1, body)]).collect();
    events.sort_by(|a, b| spans[a.1][a.0].total_cmp(&spans[b.1][b.0]).then(a.cmp(b)));
    let lengths = events.iter().scan(0, |length, &(end, _)| {
        *length += if end == 0 { 1 } else { -1 };
        Some(*length)
    });
    let busiest = lengths.enumerate().min_by_key(|it| -it.1).map_or(0, |it| it.0);
    let stage = drawing.set_stage(style.stage, events.len(), busiest);

    let mut active = Vec::<usize>::new();
    let mut tests = 0;
    let mut overlaps = 0;
    for &(end, body) in &events[..=stage] {
        if end == 1 {
            active.retain(|&other| other != body);
            continue;
        }
        tests += active.len() as u64;
        overlaps +=
            active.iter().filter(|&&other| aabbs[other].overlaps(&aabbs[body])).count() as u64;
        active.push(body);
    }
    let (end, newest) = events[stage];
    let arena = spec.arena();
    let (lanes, count) = lanes(&spans);
    let center = |body: usize| Vec3::from(aabbs[body].center());
    let gap = arena.longest_side() * (0.3 / count as f64).min(0.045);
    let width = (120.0 * gap / arena.longest_side()).max(1.0) as f32;
    let mut is_active = vec![false; aabbs.len()];
    active.iter().for_each(|&body| is_active[body] = true);
    for (body, (color, opacity)) in looks.iter_mut().enumerate() {
        let y = arena.min[1] - gap * (lanes[body] + 1) as f64;
        let [from, to] = spans[body].map(|x| Vec3::new(x, y, center(body).z));
        let color = *color;
        let is_active = is_active[body];
        let faded = drawing.theme.dimmed(color);
        drawing.line(
            from,
            to,
            Pen { color: if is_active { color } else { faded }, width, on_top: false },
        );
        if !is_active {
            *opacity = 0.2;
        }
        if aabbs.len() <= MAX_LABELLED || (is_active && active.len() <= MAX_LABELLED) {
            for at in [center(body), (from + to) / 2.0] {
                drawing.label(
                    at,
                    body.to_string(),
                    if is_active { palette::INK } else { [165; 3] },
                );
            }
            for foot in [from, to].into_iter().filter(|_| is_active) {
                let top = Vec3::new(foot.x, center(body).y, foot.z);
                drawing.line(foot, top, Pen { color, width: 1.0, on_top: false });
            }
        }
    }
    for &other in active.iter().filter(|&&other| end == 0 && other != newest) {
        let is_overlap = aabbs[other].overlaps(&aabbs[newest]);
        let (color, width) = if is_overlap { (palette::INK, 3.5) } else { (palette::SKY, 1.5) };
        drawing.line(center(newest), center(other), Pen { color, width, on_top: true });
    }
    let x = spans[newest][end];
    let bottom = arena.min[1] - gap * (count + 1) as f64;
    let plane = Aabb::new([x, bottom, arena.min[2]], [x, arena.max[1], arena.max[2]]);
    drawing.aabb(&plane, Pen { color: palette::YELLOW, width: 2.5, on_top: true });

    let mut listed: Vec<_> = active.iter().take(MAX_LISTED).map(usize::to_string).collect();
    listed.extend(
        (active.len() > MAX_LISTED).then(|| format!("and {} more", active.len() - MAX_LISTED)),
    );
    let what = ["enters, and is tested against the active list", "leaves"][end];
    drawing.legend.extend([
        format!("sweep along x, stage {} of {}: body {newest} {what}", stage + 1, events.len()),
        format!(
            "active list: {}",
            if active.is_empty() { "empty".into() } else { listed.join(", ") }
        ),
        format!(
            "{} (blue), {} overlapping ({})",
            counted(tests, "pair tested", "pairs tested"),
            grouped(overlaps),
            drawing.theme.ink()
        ),
    ]);
}
