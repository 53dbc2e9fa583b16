//! `placement = "apart"`: pushes bodies away from each other until no bounding spheres overlap.
//!
//! Random sequential placement stalls when about 38% of the arena is filled. Relaxing all bodies
//! together, with momentum, and relocating the worst one when they jam, goes well past that.

use std::cell::Cell;

use geometry::error::Result;
use geometry::math::Vec3;
use geometry::math::aabb::Aabb;
use geometry::math::pose::Pose;
use geometry::math::simd::set_bits;
use geometry::query::context::Context;
use geometry::query::intersect::{Relation, mesh_relation};
use geometry::query::pair::MeshPair;
use geometry::shape::collider::Collider;
use rand::RngExt;
use rayon::prelude::*;

use super::neighbours::Neighbours;
use super::spawn::{Stream, random_point, region, region_centers};
use crate::base::text::grouped;
use crate::scene::checked::Scene;
use crate::scene::spec::Spec;
use crate::sim::rigid::ball_volume;

/// The densest packing of equal spheres. Mixed sizes exceed it only in special arrangements.
const MAX_FILL: f64 = 0.74;
/// Bodies are pushed apart as if their radii were larger by this factor, so that the last overlaps
/// reach zero in a finite number of iterations.
const MARGIN: f64 = 1.02;
/// The budget, in iterations times bodies. It is a count, not a time, so every machine agrees.
const WORK_BUDGET: usize = 12_000_000;
const MIN_ITERATIONS: usize = 60;
/// How many positions fixed meshes may reject, beyond a few per body, before placement fails.
const MAX_REJECTIONS: usize = 50_000;
/// Iterations in which the overlap must fall by a tenth, or the bodies count as jammed.
const STALL_ITERATIONS: usize = 25;

/// A body's collider, and the index of its group.
type Member<'a> = (&'a mut Collider, usize);

pub(super) fn move_apart(scene: &Scene, colliders: &mut [Collider]) -> Result<()> {
    let spec = &scene.spec;
    let all = colliders.iter_mut().zip(spec.body_groups());
    // A fixed mesh may be a whole room, so bodies are kept clear of its surface, not its sphere.
    let (obstacles, mut bodies): (Vec<Member>, Vec<_>) = all.partition(|(collider, group)| {
        collider.is_static && !collider.shape.is_sphere && spec.bodies[*group].is_placed()
    });
    let rejections = MAX_REJECTIONS + STALL_ITERATIONS * (bodies.len() + obstacles.len());
    let rejections_left = Cell::new(rejections);
    let mut context = Context::default();
    let mut blocked = |(collider, group): &Member, position: Vec3| {
        let intersects = |(obstacle, _): &Member| {
            let moved =
                Collider { pose: Pose { position, ..collider.pose }, ..Collider::clone(collider) };
            let pair = MeshPair::new(&obstacle.placed_mesh(), &moved.placed_mesh());
            mesh_relation(&pair, &mut context) != Relation::Apart
        };
        let is_blocked = obstacles.iter().any(intersects);
        let left = rejections_left.get().checked_sub(is_blocked.into()).ok_or_else(|| {
            scene.group_error(*group, "count", "the bodies cannot be placed clear of the fixed meshes").with_help(
                "a closed mesh is solid, so a container needs an opening or thick walls; or set placement = \"random\"",
            )
        })?;
        rejections_left.set(left);
        Ok(is_blocked)
    };
    let volumes = bodies
        .iter()
        .filter(|(collider, group)| !(collider.is_static && spec.bodies[*group].is_placed()))
        .map(|(collider, _)| ball_volume(collider.bounding_radius()));
    let fill = volumes.sum::<f64>() / spec.sides.iter().product::<f64>();
    let all_given = spec.bodies.iter().all(|group| group.is_placed() || group.count == 0);
    if all_given {
        return Ok(());
    } else if fill < MAX_FILL {
        // Beside a fixed mesh, a region says which side of it is meant. Only if the bodies do not
        // fit there do they spread out.
        let has_region = spec.bodies.iter().any(|group| group.region.is_some());
        if has_region && !obstacles.is_empty() {
            if let Ok(true) = relax(spec, &mut bodies, &regions(spec), &mut blocked) {
                return Ok(());
            }
            rejections_left.set(rejections);
        }
        if relax(spec, &mut bodies, &[], &mut blocked)? {
            return Ok(());
        }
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

/// The centre and the sides of the space that a body's centre is to stay in.
type Region = [Vec3; 2];

/// Each body's region, by body index.
fn regions(spec: &Spec) -> Vec<Region> {
    let of_group = |(index, group)| {
        region_centers(spec, index).map(move |center| [center, region(spec, group)])
    };
    spec.bodies.iter().enumerate().flat_map(of_group).collect()
}

struct Sphere {
    center: Vec3,
    radius: f64,
    /// Part of this is repeated in the next iteration, as momentum.
    last_move: Vec3,
    /// This iteration's pushes and overlap, in fixed-point fractions of the radius. Integers sum
    /// the same in any order, so the result does not depend on how the broad phase lists its pairs.
    push: [i32; 3],
    overlap: u32,
    /// Whether it was near another in the last iteration.
    was_pushed: bool,
    free: bool,
    /// Whether it may be moved to anywhere in the arena.
    can_relocate: bool,
}

const FIXED_POINT_SCALE: f64 = 65536.0;

/// With no `regions`, the bodies may go anywhere in the arena.
fn relax(
    spec: &Spec,
    bodies: &mut [Member],
    regions: &[Region],
    mut blocked: impl FnMut(&Member, Vec3) -> Result<bool>,
) -> Result<bool> {
    let sphere = |(collider, group): &Member| Sphere {
        center: collider.pose.position,
        radius: collider.bounding_radius(),
        last_move: Vec3::zeros(),
        push: [0; 3],
        overlap: 0,
        was_pushed: false,
        free: spec.bodies[*group].position.is_none(),
        can_relocate: spec.bodies[*group].region.is_none(),
    };
    let region_of = |(collider, _): &Member| {
        regions.get(collider.slot as usize).copied().unwrap_or([Vec3::zeros(), spec.sides.into()])
    };
    let mut spheres: Vec<Sphere> = bodies.iter().map(sphere).collect();
    let mut rng = Stream::Placement.of(spec, 0, 0);
    let mut neighbours = Neighbours::default();
    let mut margin = MARGIN;
    let mut previous_overlap = u64::MAX;
    for iteration in 1..=(WORK_BUDGET / (spheres.len() + 40)).max(MIN_ITERATIONS) {
        let bounds =
            |it: &Sphere| (Aabb::cube(it.center.into(), it.radius * margin), it.was_pushed);
        let mut clear = true;
        for some in neighbours.pairs(spheres.iter().map(bounds))?.chunks(64) {
            // The tests store nothing, so many can wait for memory at once.
            let near = some.iter().rev().fold(0, |bits, &[a, b]| {
                bits << 1 | u64::from(spheres[a as usize].is_near(&spheres[b as usize], margin))
            });
            for [a, b] in set_bits(near).map(|bit| some[bit]) {
                let [a, b] = spheres
                    .get_disjoint_mut([a.min(b) as usize, a.max(b) as usize])
                    .expect("two bodies");
                clear &= push_apart(a, b, margin);
            }
        }
        if clear {
            for (body, sphere) in bodies.iter().zip(&mut spheres).filter(|(_, sphere)| sphere.free)
            {
                let region @ [center, sides] = region_of(body);
                let room = Vec3::from(spec.sides).add_scalar(-2.0 * sphere.radius).inf(&sides);
                for _ in 0..STALL_ITERATIONS {
                    if !blocked(body, sphere.center)? {
                        break;
                    }
                    let place = center + random_point(room, &mut rng);
                    (sphere.center, clear) = (sphere.confined(place, spec, region), false);
                }
            }
        }
        if clear {
            bodies
                .iter_mut()
                .zip(spheres)
                .for_each(|(body, sphere)| body.0.pose.position = sphere.center);
            return Ok(true);
        }
        if iteration % STALL_ITERATIONS == 0 {
            let overlap: u64 = spheres.iter().map(|sphere| u64::from(sphere.overlap)).sum();
            if overlap > previous_overlap / 10 * 9 {
                margin = 1.0 + (0.5 * (margin - 1.0)).max(0.002);
                let free = spheres.iter_mut().filter(|sphere| sphere.free && sphere.can_relocate);
                // A random weight keeps one large body from being picked every time.
                if let Some(worst) =
                    free.max_by_key(|sphere| u64::from(sphere.overlap) * rng.random_range(1..16))
                {
                    worst.center = random_point(
                        Vec3::from(spec.sides).add_scalar(-2.0 * worst.radius),
                        &mut rng,
                    );
                }
                previous_overlap = u64::MAX;
            } else {
                previous_overlap = overlap;
            }
        }
        let all = spheres.par_iter_mut().zip(&*bodies).with_min_len(4096);
        all.for_each(|(sphere, body)| sphere.advance(spec, region_of(body)));
    }
    Ok(false)
}

/// Adds the pushes that would separate two near spheres, and returns whether they are already apart.
fn push_apart(a: &mut Sphere, b: &mut Sphere, margin: f64) -> bool {
    let between = b.center - a.center;
    let touching = a.radius + b.radius;
    if !(a.free || b.free) {
        return true;
    }
    let distance = between.norm();
    let depth = touching * margin - distance;
    let direction = if distance > 0.0 { between / distance } else { Vec3::x() };
    // The smaller body gives way more.
    let weight = |sphere: &Sphere, other: &Sphere| {
        if sphere.free { other.radius * other.radius } else { 0.0 }
    };
    let fraction = weight(a, b) / (weight(a, b) + weight(b, a));
    for (sphere, displacement) in [(a, -depth * fraction), (b, depth * (1.0 - fraction))] {
        let parts = (displacement / sphere.radius).clamp(-64.0, 64.0) * FIXED_POINT_SCALE;
        (0..3).for_each(|k| {
            sphere.push[k] = sphere.push[k].wrapping_add((direction[k] * parts) as i32)
        });
        sphere.overlap = sphere.overlap.saturating_add(parts.abs() as u32);
    }
    distance > touching
}

impl Sphere {
    #[inline]
    fn is_near(&self, other: &Self, margin: f64) -> bool {
        (other.center - self.center).norm_squared()
            < ((self.radius + other.radius) * margin).powi(2)
    }

    /// The point nearest to `place` that is in the region and keeps the sphere inside the arena.
    fn confined(&self, place: Vec3, spec: &Spec, [center, sides]: Region) -> Vec3 {
        let place = place.sup(&(center - sides / 2.0)).inf(&(center + sides / 2.0));
        let room = |k: usize| (spec.sides[k] / 2.0 - self.radius).max(0.0);
        Vec3::from_fn(|k, _| place[k].clamp(-room(k), room(k)))
    }

    fn advance(&mut self, spec: &Spec, region: Region) {
        let push = Vec3::from(self.push.map(f64::from)) * (self.radius / FIXED_POINT_SCALE);
        // A body that nothing pushes stops, rather than coast into its neighbours.
        let momentum = if self.overlap == 0 { 0.0 } else { 0.8 };
        self.was_pushed = self.overlap > 0;
        (self.push, self.overlap) = ([0; 3], 0);
        if self.free {
            let target = self.center + push * 0.9 + self.last_move * momentum;
            let center = self.confined(target, spec, region);
            (self.last_move, self.center) = (center - self.center, center);
        }
    }
}
