//! `placement = "apart"`: pushes bodies away from each other until no bounding spheres overlap.
//!
//! Throwing bodies in one at a time stalls near 38% of the box filled. Relaxing all of them
//! together, with momentum, and moving the worst one elsewhere when they jam, goes well past that.

use rand::RngExt;
use rayon::prelude::*;

use super::spawn::{Stream, within};
use crate::base::Vec3;
use crate::base::aabb::Aabb;
use crate::base::error::Result;
use crate::base::text::grouped;
use crate::collision::broad_phase::{BroadPhaseKind, Settings, overlapping_pairs};
use crate::collision::collider::Collider;
use crate::collision::narrow_phase::{MeshPair, Relation, Scratch, TestCounts};
use crate::collision::pose::Pose;
use crate::scene::checked::Scene;
use crate::scene::spec::Spec;
use crate::sim::rigid::ball_volume;

/// Equal spheres cannot fill more, and mixed ones only by design.
const HOPELESS_FILL: f64 = 0.74;
/// Bodies are pushed until this much farther apart than they need be, so that the last overlaps
/// end rather than fade.
const MARGIN: f64 = 1.02;
/// Rounds times bodies before giving up. It is a count, not a time, so every machine agrees.
const EFFORT: usize = 12_000_000;
const LEAST_ROUNDS: usize = 60;
/// Places that fixed meshes may rule out, beyond a few for each body, before giving up.
const REFUSALS: usize = 50_000;
/// Rounds in which the overlap must fall by a tenth, or the bodies count as jammed.
const PATIENCE: usize = 25;

/// A body's collider, and the index of its group.
type Member<'a> = (&'a mut Collider, usize);

pub(super) fn move_apart(scene: &Scene, colliders: &mut [Collider]) -> Result<()> {
    let spec = &scene.spec;
    let all = colliders.iter_mut().zip(spec.body_groups());
    // A fixed mesh may be a whole room, so bodies are kept clear of its surface, not its sphere.
    let (obstacles, mut bodies): (Vec<Member>, Vec<_>) = all.partition(|(collider, group)| {
        collider.is_static && !collider.shape.is_sphere && spec.bodies[*group].is_placed()
    });
    let mut refusals_left = REFUSALS + PATIENCE * (bodies.len() + obstacles.len());
    let mut scratch = Scratch::default();
    let blocked = |(collider, group): &Member, position: Vec3| {
        let meets = |(obstacle, _): &Member| {
            let moved =
                Collider { pose: Pose { position, ..collider.pose }, ..Collider::clone(collider) };
            let pair = MeshPair::new(&obstacle.placed(), &moved.placed());
            scratch.relation(&pair, &mut TestCounts::default()) != Relation::Apart
        };
        let is_blocked = obstacles.iter().any(meets);
        refusals_left = refusals_left.checked_sub(is_blocked.into()).ok_or_else(|| {
            scene.group_error(*group, "count", "the bodies cannot be placed clear of the fixed meshes").with_help(
                "a closed mesh is solid, so a container needs an opening or thick walls; or set placement = \"random\"",
            )
        })?;
        Ok(is_blocked)
    };
    let volumes = bodies
        .iter()
        .filter(|(collider, group)| !(collider.is_static && spec.bodies[*group].is_placed()))
        .map(|(collider, _)| ball_volume(collider.bounding_radius()));
    let fill = volumes.sum::<f64>() / spec.sides.iter().product::<f64>();
    let all_given = spec.bodies.iter().all(|group| group.is_placed() || group.count == 0);
    if all_given || (fill < HOPELESS_FILL && relax(spec, &mut bodies, blocked)?) {
        return Ok(());
    }
    let fullest = (0..spec.bodies.len()).max_by_key(|&group| spec.bodies[group].count).unwrap_or(0);
    let count = grouped(bodies.len() as u64);
    let cause = format_args!(
        "{count} bodies would fill {:.0}% of the box and cannot be placed apart",
        100.0 * fill
    );
    Err(scene
        .group_error(fullest, "count", cause)
        .with_help("lower count or radius, enlarge box, or set placement = \"random\""))
}

struct Ball {
    center: Vec3,
    radius: f64,
    /// The last move, part of which is repeated.
    drift: Vec3,
    /// This round's pushes and overlap, in whole parts of the radius. Whole numbers sum the same in
    /// any order, so the result does not depend on how the broad phase lists its pairs.
    push: [i32; 3],
    overlap: u32,
    free: bool,
    /// Whether it may be moved to anywhere in the box.
    roams: bool,
}

const PARTS: f64 = 65536.0;

fn relax(
    spec: &Spec,
    bodies: &mut [Member],
    mut blocked: impl FnMut(&Member, Vec3) -> Result<bool>,
) -> Result<bool> {
    let ball = |(collider, group): &Member| Ball {
        center: collider.pose.position,
        radius: collider.bounding_radius(),
        drift: Vec3::zeros(),
        push: [0; 3],
        overlap: 0,
        free: spec.bodies[*group].position.is_none(),
        roams: spec.bodies[*group].region.is_none(),
    };
    let mut balls: Vec<Ball> = bodies.iter().map(ball).collect();
    let mut rng = Stream::Placement.of(spec, 0, 0);
    let mut phase = BroadPhaseKind::Auto.build(&Settings::default());
    let (mut boxes, mut pairs) = (Vec::new(), Vec::new());
    let (mut margin, mut before) = (MARGIN, u64::MAX);
    for round in 1..=(EFFORT / (balls.len() + 40)).max(LEAST_ROUNDS) {
        boxes.clear();
        boxes.extend(balls.iter().map(|ball| Aabb::cube(ball.center.into(), ball.radius * margin)));
        overlapping_pairs(phase.as_mut(), &boxes, &mut pairs)?;
        let mut clear = true;
        for &[a, b] in &pairs {
            let [a, b] =
                balls.get_disjoint_mut([a.min(b) as usize, a.max(b) as usize]).expect("two bodies");
            clear &= push_apart(a, b, margin);
        }
        if clear {
            for (body, ball) in bodies.iter().zip(&mut balls).filter(|(_, ball)| ball.free) {
                let room = Vec3::from(spec.sides).add_scalar(-2.0 * ball.radius);
                for _ in 0..PATIENCE {
                    if !blocked(body, ball.center)? {
                        break;
                    }
                    (ball.center, clear) = (within(room, &mut rng), false);
                }
            }
        }
        if clear {
            bodies
                .iter_mut()
                .zip(balls)
                .for_each(|(body, ball)| body.0.pose.position = ball.center);
            return Ok(true);
        }
        if round % PATIENCE == 0 {
            let overlap: u64 = balls.iter().map(|ball| u64::from(ball.overlap)).sum();
            if overlap > before / 10 * 9 {
                margin = 1.0 + (0.5 * (margin - 1.0)).max(0.002);
                let free = balls.iter_mut().filter(|ball| ball.free && ball.roams);
                // Chance in the choice keeps one large body from being picked every time.
                if let Some(worst) =
                    free.max_by_key(|ball| u64::from(ball.overlap) * rng.random_range(1..16))
                {
                    worst.center =
                        within(Vec3::from(spec.sides).add_scalar(-2.0 * worst.radius), &mut rng);
                }
                before = u64::MAX;
            } else {
                before = overlap;
            }
        }
        balls.par_iter_mut().with_min_len(4096).for_each(|ball| ball.advance(spec));
    }
    Ok(false)
}

/// Whether the two are apart already.
fn push_apart(a: &mut Ball, b: &mut Ball, margin: f64) -> bool {
    let (between, touching) = (b.center - a.center, a.radius + b.radius);
    if between.norm_squared() >= (touching * margin).powi(2) || !(a.free || b.free) {
        return true;
    }
    let distance = between.norm();
    let (depth, direction) =
        (touching * margin - distance, if distance > 0.0 { between / distance } else { Vec3::x() });
    // The smaller body gives way more.
    let give =
        |ball: &Ball, other: &Ball| if ball.free { other.radius * other.radius } else { 0.0 };
    let share = give(a, b) / (give(a, b) + give(b, a));
    for (ball, way) in [(a, -depth * share), (b, depth * (1.0 - share))] {
        let parts = (way / ball.radius).clamp(-64.0, 64.0) * PARTS;
        (0..3)
            .for_each(|k| ball.push[k] = ball.push[k].wrapping_add((direction[k] * parts) as i32));
        ball.overlap = ball.overlap.saturating_add(parts.abs() as u32);
    }
    distance > touching
}

impl Ball {
    fn advance(&mut self, spec: &Spec) {
        let push = Vec3::from(self.push.map(f64::from)) * (self.radius / PARTS);
        // A body that nothing pushes stops, rather than coast into its neighbours.
        let momentum = if self.overlap == 0 { 0.0 } else { 0.8 };
        (self.push, self.overlap) = ([0; 3], 0);
        if self.free {
            let wish = self.center + push * 0.9 + self.drift * momentum;
            let room = |k: usize| (spec.sides[k] / 2.0 - self.radius).max(0.0);
            let center = Vec3::from_fn(|k, _| wish[k].clamp(-room(k), room(k)));
            (self.drift, self.center) = (center - self.center, center);
        }
    }
}
