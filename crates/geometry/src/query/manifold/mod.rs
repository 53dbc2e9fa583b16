//! Persistent contact manifolds, between two meshes or a mesh and a half-space.
//!
//! A manifold holds speculative points: those within a margin that grows with the coming motion. It
//! is reused while the relative pose hardly changes. A search is only reliable near touching, so a
//! pair that is far apart or deep in each other is searched where a translation makes it touch.

mod descent;
mod features;
mod reduce;

use super::contact_point::{Candidate, Contact, ManifoldPoint};
use super::context::{Context, ManifoldBuffers};
use super::distance::best::DistanceGoal;
use super::distance::closest_of_surfaces;
use super::impact::first_contact_along;
use super::inset_pair::InsetPair;
use super::intersect::{Relation, mesh_relation};
use super::pair::MeshPair;
use super::penetration::separating_translation;
use crate::bvh::front::FrontCache;
use crate::math::Vec3;
use crate::math::pose::Pose;
use crate::shape::collider::Collider;
use crate::triangle::distance::ClosestPoints;
use features::Tolerances;
use reduce::reduce;

/// Penetration up to this fraction of the least margin is left alone.
const SLOP: f64 = 0.1;
/// Even for fast motion, a search serves until the meshes have moved this fraction of its margin.
const REUSE: f64 = 0.8;
/// It never serves beyond this many least margins, as a point slides off its features.
const MAX_DRIFT: f64 = 2.0;
/// A search's margin is at most this fraction of the finer resolution, which bounds its cost.
const MAX_MARGIN: f64 = 0.5;
/// The distance of a pair that is apart is measured up to this many steps of its motion.
const LOOK_AHEAD: f64 = 3.0;
/// A fast pair that was too near to be culled by its distance is tried again after this many steps.
const RETRY_STEPS: u8 = 6;

/// How the second object may move in the coming step, relative to the first.
#[derive(Clone, Copy)]
pub struct Approach {
    pub translation: Vec3,
    /// Of each object about its own position, as an axis times an angle.
    pub rotations: [Vec3; 2],
    /// A bound on how far any point moves, besides the translation.
    pub slack: f64,
}

/// Whether a pair may touch in the coming step.
enum Outlook {
    /// It may, and is to be searched with the second object translated by this.
    SearchAt(Vec3),
    /// A lower bound on its distance, which the step cannot close.
    Clear(f64),
}

/// What a manifold needs for the coming step.
#[derive(Clone, Copy, Default)]
enum Need {
    #[default]
    Nothing,
    /// A search, with the second object translated by this, in the first mesh's coordinates.
    Search(Vec3),
}

#[derive(Clone, Default)]
pub struct Manifold {
    pub points: Vec<ManifoldPoint>,
    /// The penetration that is tolerated.
    pub slop: f64,
    /// The relative pose at the last search, if there was one.
    searched_at: Option<Pose>,
    /// There, no feature within this distance was left out.
    margin: f64,
    /// Whether one may be inside the other, with no crossing to show it.
    is_deep: bool,
    /// For how many steps it has been too near to be culled by its distance.
    near_steps: u8,
    need: Need,
}

impl Collider {
    /// Features this near each other are in contact, whatever the motion.
    #[inline]
    pub fn contact_margin(&self) -> f64 {
        self.scale * self.shape.mesh.features().margin
    }

    fn max_contact_margin(&self) -> f64 {
        (self.scale * self.shape.mesh.features().resolution * MAX_MARGIN).max(self.contact_margin())
    }

    /// A greater penetration could be between the far sides of two thin parts.
    fn max_depth(&self, other: &Self) -> f64 {
        (self.thickness() + other.thickness()) / 4.0
    }

    fn thickness(&self) -> f64 {
        self.scale * self.shape.mesh.features().thickness
    }
}

impl Approach {
    fn travel(&self) -> f64 {
        self.translation.norm() + self.slack
    }
}

impl Manifold {
    /// Starts again for another pair, and keeps only its memory.
    pub fn reset(&mut self) {
        self.points.clear();
        *self = Self { points: std::mem::take(&mut self.points), ..Self::default() };
    }

    /// The least separation of its points.
    pub fn separation(&self) -> f64 {
        self.points.iter().map(|point| point.contact.separation).fold(f64::INFINITY, f64::min)
    }

    fn follow(&mut self, poses: [&Pose; 2]) {
        self.points.iter_mut().for_each(|point| point.contact = point.contact_at(poses));
    }

    /// Whether the last search still serves, for an object of this radius at this relative pose.
    /// `margins` are the least and the greatest that a search has.
    fn is_cache_valid(
        &self,
        (now, radius): (&Pose, f64),
        [least, most]: [f64; 2],
        travel: f64,
    ) -> bool {
        self.searched_at.is_some_and(|then| {
            let moved = then.displacement(now, radius);
            match self.points.is_empty() {
                true => moved + least + travel < self.margin,
                false => {
                    moved < MAX_DRIFT * least
                        && moved + travel.min((1.0 - REUSE) * most) <= self.margin
                }
            }
        })
    }

    /// The narrow phase: finds out whether two meshes may touch in the coming step, and where.
    pub fn cull(&mut self, [a, b]: [&Collider; 2], approach: &Approach, context: &mut Context) {
        let (least, travel) = (a.contact_margin().min(b.contact_margin()), approach.travel());
        let most = a.max_contact_margin().min(b.max_contact_margin());
        let [small, large] =
            if a.bounding_radius() < b.bounding_radius() { [a, b] } else { [b, a] };
        let relative = small.pose.seen_from(&large.pose);
        (self.slop, self.need) = (SLOP * least, Need::Nothing);
        self.follow([&a.pose, &b.pose]);
        if self.is_cache_valid((&relative, small.bounding_radius()), [least, most], travel) {
            return;
        }
        self.is_deep |= self.searched_at.replace(relative).is_none();
        self.margin = (least + 1.5 * travel - self.separation().min(0.0)).min(most);
        if self.separation() <= least {
            self.need = Need::Search(self.depenetration_offset(a, self.margin));
            return;
        }
        let between = (b.pose.position - a.pose.position).norm();
        let gap = between - a.bounding_radius() - b.bounding_radius();
        let found = match gap > least + travel {
            true => Outlook::Clear(gap),
            false => self.first_touch([a, b], approach, least, context),
        };
        match found {
            Outlook::SearchAt(offset) => self.need = Need::Search(offset),
            Outlook::Clear(clearance) => {
                self.points.clear();
                (self.margin, self.is_deep) = (clearance, false);
            }
        }
    }

    /// For a pair that is not known to touch.
    fn first_touch(
        &mut self,
        [a, b]: [&Collider; 2],
        approach: &Approach,
        least: f64,
        context: &mut Context,
    ) -> Outlook {
        let (pair, travel) = (MeshPair::new(&a.placed(), &b.placed()), approach.travel());
        self.is_deep = self.is_deep && mesh_relation(&pair, context) != Relation::Apart;
        if self.is_deep {
            return Outlook::SearchAt(Vec3::zeros());
        }
        // A slow pair's exact distance serves for many steps, and a fast one's would not.
        let goal = DistanceGoal {
            limit: (2.0 * least + LOOK_AHEAD * travel) / a.scale,
            any: travel > least,
        };
        self.near_steps = (self.near_steps + 1) % RETRY_STEPS;
        if !goal.any || self.near_steps == 1 {
            let nearest = closest_uncached(&pair, goal, context);
            let distance =
                a.scale * nearest.map_or(goal.limit, |[on_a, on_b]| (on_b - on_a).norm());
            if nearest.is_none() || (!goal.any && distance > least + travel) {
                self.near_steps = 0;
                return Outlook::Clear(distance);
            } else if !goal.any {
                return Outlook::SearchAt(Vec3::zeros());
            }
        }
        let ends = [
            (a, Vec3::zeros(), approach.rotations[0]),
            (b, approach.translation, approach.rotations[1]),
        ];
        let [end_a, end_b] = ends
            .map(|(it, translation, rotation)| it.placed_at(&it.pose.moved(translation, rotation)));
        let (end, length) = (MeshPair::new(&end_a, &end_b), approach.translation.norm());
        let will_cross = context.search(&end, &mut |a, b| end.faces_intersect(a, b)) == Some(true);
        let motion = a.pose.rotation.inverse() * approach.translation / a.scale;
        if (will_cross || length > a.max_depth(b))
            && let Some((_, interval)) =
                first_contact_along(&InsetPair::exact(&pair), &motion, context)
        {
            return Outlook::SearchAt(if interval.enter * length <= least {
                Vec3::zeros()
            } else {
                motion * interval.enter
            });
        } else if !will_cross {
            self.margin = self.margin.min(least);
            return Outlook::SearchAt(Vec3::zeros());
        }
        let nearest = closest_uncached(&pair, DistanceGoal { any: false, ..goal }, context);
        let gap = nearest.map(|[on_a, on_b]| on_a - on_b);
        Outlook::SearchAt(
            gap.filter(|gap| gap.norm() * a.scale > self.margin / 2.0).unwrap_or_default(),
        )
    }

    /// The translation that undoes the deepest known penetration, if the margin does not cover that.
    fn depenetration_offset(&self, a: &Collider, margin: f64) -> Vec3 {
        let contacts = self.points.iter().map(|point| point.contact);
        let deepest = contacts.min_by(|a, b| a.separation.total_cmp(&b.separation));
        deepest.filter(|it| it.separation < -0.8 * margin).map_or_else(Vec3::zeros, |it| {
            a.pose.rotation.inverse() * it.normal * (-it.separation / a.scale)
        })
    }

    /// Finds the points, if [`cull`](Self::cull) found that new ones are needed.
    pub fn update(&mut self, [a, b]: [&Collider; 2], approach: &Approach, context: &mut Context) {
        let Need::Search(mut offset) = self.need else { return };
        let pair = MeshPair::new(&a.placed(), &b.placed());
        let moved = |offset: &Vec3| pair.moved(offset);
        let slop = self.slop / a.scale;
        let max_depth = (a.max_depth(b) / a.scale).max(2.0 * slop);
        let tolerances = Tolerances { margin: self.margin / a.scale, max_depth, slop };
        with_buffers(context, |context, own| {
            let is_shallow = own.search(&moved(&offset), tolerances, context);
            let touches = own.candidates.iter().any(|it| it.separation() <= slop);
            let may_be_inside = self.is_deep && !touches;
            self.is_deep &= offset != Vec3::zeros();
            if !is_shallow || (may_be_inside && mesh_relation(&pair, context) != Relation::Apart) {
                offset = separating_translation(&pair, context);
                self.is_deep = offset.norm() > 4.0 * slop;
                own.search(&moved(&offset), tolerances, context);
                let holds =
                    |it: &Candidate| it.separation() <= slop && it.normal.dot(&offset) > 0.0;
                if self.is_deep && !own.candidates.iter().any(holds) {
                    let goal = DistanceGoal { limit: f64::INFINITY, any: false };
                    let nearest = closest_uncached(&moved(&offset), goal, context);
                    own.candidates.extend(nearest.map(|points| Candidate {
                        id: u64::MAX,
                        points,
                        normal: offset.normalize(),
                        face_side: 1,
                    }));
                }
            }
            // Two shells have no inside to tell which side of each other they belong on.
            let skin = if a.max_depth(b) == 0.0 { 4.0 * slop } else { 0.0 };
            let second = b.pose.position - a.pose.position + a.pose.rotation * offset * a.scale;
            let side = usize::from(!b.is_static && b.bounding_radius() < a.bounding_radius());
            self.replace_points(
                (a, Pose { position: second, ..b.pose }),
                approach,
                (side, skin),
                own,
            );
        });
        // Points that were found elsewhere say nothing of the features here.
        if self.points.is_empty() || (offset != Vec3::zeros() && !self.is_deep) {
            self.margin = 0.0;
        }
        self.follow([&a.pose, &b.pose]);
    }

    /// For the half-space that begins at the world's `offset` along `normal`. It is the second object,
    /// and has the identity as its pose.
    pub fn update_with_plane(
        &mut self,
        a: &Collider,
        (normal, offset): (Vec3, f64),
        approach: &Approach,
        context: &mut Context,
    ) {
        let (least, plane) = (a.contact_margin(), Pose::default());
        let travel = (-approach.translation.dot(&normal)).max(0.0) + approach.slack;
        let relative = Pose { position: normal * a.pose.position.dot(&normal), ..a.pose };
        self.slop = SLOP * least;
        if !self.is_cache_valid(
            (&relative, a.bounding_radius()),
            [least, a.max_contact_margin()],
            travel,
        ) {
            let (mesh, direction) = (&*a.shape.mesh, a.pose.rotation.inverse() * normal);
            let level =
                (offset - a.pose.position.dot(&normal)) / a.scale + a.shape.pivot.dot(&direction);
            let gap = |vertex: u32| level - mesh.vertices[vertex as usize].dot(&direction);
            let distance = a.scale * gap(context.traverser.support_vertex(mesh, &direction));
            (self.searched_at, self.margin) = (Some(relative), distance);
            if distance > least + travel {
                return self.points.clear();
            }
            let band = (least + 1.5 * travel).min(a.max_contact_margin());
            self.margin = distance.max(0.0) + band;
            with_buffers(context, |context, own| {
                let limit = level - (distance + band) / a.scale;
                let candidate = |&vertex: &u32| {
                    let point = mesh.vertices[vertex as usize];
                    let points = [point, point + direction * gap(vertex)];
                    Candidate { id: vertex.into(), points, normal: direction, face_side: 1 }
                };
                own.candidates.clear();
                let near = context.traverser.vertices_past(mesh, &direction, limit);
                own.candidates.extend(near.iter().map(candidate));
                self.replace_points(
                    (a, Pose { position: -a.pose.position, ..plane }),
                    approach,
                    (0, 0.0),
                    own,
                );
            });
            self.points.iter_mut().for_each(|point| point.normal = normal);
        }
        self.follow([&a.pose, &plane]);
    }

    /// One point between the bounding spheres, in place of `cull` and `update`.
    pub fn update_as_spheres(&mut self, [a, b]: [&Collider; 2], approach: &Approach) {
        let (between, least) =
            (b.pose.position - a.pose.position, a.contact_margin().min(b.contact_margin()));
        let gap = between.norm() - a.bounding_radius() - b.bounding_radius();
        let impulse = self.points.pop().unwrap_or_default().impulse;
        self.slop = SLOP * least;
        if gap <= least + approach.travel() {
            let normal = between.try_normalize(0.0).unwrap_or(Vec3::y());
            let [in_a, in_b] = [a, b].map(|it| it.pose.rotation.inverse() * normal);
            let anchors = [in_a * a.bounding_radius(), in_b * -b.bounding_radius()];
            self.points.push(ManifoldPoint {
                anchors,
                normal: in_b,
                face_side: 1,
                impulse,
                ..Default::default()
            });
            self.follow([&a.pose, &b.pose]);
        }
    }

    /// Reduces the candidates to the new points. `second` is the pose that the second object was
    /// searched at, from the position of the first. The points move with the object on `side`, and are
    /// taken as `skin` deeper than they are.
    fn replace_points(
        &mut self,
        (a, second): (&Collider, Pose),
        approach: &Approach,
        (side, skin): (usize, f64),
        own: &mut ManifoldBuffers,
    ) {
        let ManifoldBuffers { candidates, previous, .. } = own;
        previous.clear();
        previous.extend(self.points.drain(..).filter(ManifoldPoint::is_loaded));
        let into_a = |vector: Vec3| a.pose.rotation.inverse() * vector;
        let [of_a, of_b] = approach.rotations.map(into_a);
        let shift =
            into_a(approach.translation - approach.rotations[1].cross(&second.position)) / a.scale;
        let forecast = |it: &Candidate| {
            it.separation()
                + (shift + (of_b - of_a).cross(&(it.points[0] - a.shape.pivot))).dot(&it.normal)
        };
        reduce(candidates, self.slop / a.scale, forecast, |id| {
            previous.iter().any(|it| it.id == id)
        });
        let (back, to_b) = (second.rotation.inverse(), second.rotation.inverse() * a.pose.rotation);
        let shift = back * second.position;
        self.points.extend(candidates.iter().map(
            |&Candidate { id, points, normal, face_side }| {
                let [on_a, on_b] =
                    [points[0], points[1] - normal * skin].map(|it| (it - a.shape.pivot) * a.scale);
                let normal = if face_side == 1 { to_b * normal } else { normal };
                let anchors = [on_a, to_b * on_b - shift];
                let contact = Contact { side, ..Contact::default() };
                ManifoldPoint { id, anchors, normal, face_side, contact, ..Default::default() }
            },
        ));
        for old in previous {
            let remoteness = |it: &ManifoldPoint| match it.id == old.id {
                true => -1.0,
                false => (it.anchors[0] - old.anchors[0]).norm_squared(),
            };
            let normal = a.pose.rotation.inverse() * old.contact.normal;
            let alike = self.points.iter_mut().zip(&*candidates);
            let alike = alike.filter(|(_, new)| new.normal.dot(&normal) > 0.7).map(|(it, _)| it);
            if let Some(matched) = alike.min_by(|p, q| remoteness(p).total_cmp(&remoteness(q))) {
                matched.impulse += old.impulse;
            }
        }
    }
}

/// An empty front allocates nothing.
fn closest_uncached(
    pair: &MeshPair,
    goal: DistanceGoal,
    context: &mut Context,
) -> Option<ClosestPoints> {
    closest_of_surfaces(pair, goal, &mut FrontCache::default(), context)
}

fn with_buffers(context: &mut Context, work: impl FnOnce(&mut Context, &mut ManifoldBuffers)) {
    let mut buffers = context.manifold.take().unwrap_or_default();
    work(context, &mut buffers);
    context.manifold = Some(buffers);
}
