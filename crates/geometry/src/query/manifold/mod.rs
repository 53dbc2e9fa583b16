//! Persistent contact manifolds, between two meshes or a mesh and a half-space.
//!
//! A manifold holds speculative points: those within a margin that grows with the coming motion. It
//! is reused while the relative pose hardly changes. The search for points is reliable only when the
//! meshes nearly touch. So a pair that is far apart, or that penetrates deeply, is first translated
//! until it touches.
//!
//! A manifold holds geometry only. A caller that keeps data for each point, such as a solver's
//! impulses, says which points it *tracks*, and is told which new points continue those.

pub mod contacts;
mod descent;
mod features;
mod pieces;
mod reduce;

use super::contact_point::{Candidate, ContactGeometry, ManifoldPoint, PointMatch};
use super::context::{Context, ManifoldBuffers};
use super::convex::gap::DistanceGoal;
use super::distance::meshes::closest_of_surfaces;
use super::impact::first_contact_along;
use super::inset_pair::InsetPair;
use super::intersect::{Relation, mesh_relation};
use super::pair::MeshPair;
use super::penetration::meshes::separating_translation;
use crate::bvh::front::FrontCache;
use crate::math::Vec3;
use crate::math::pose::Pose;
use crate::shape::collider::Collider;
use crate::triangle::distance::ClosestPoints;
use features::Tolerances;
use reduce::reduce;

/// The tolerated penetration, as a fraction of the minimum margin.
const SLOP: f64 = 0.1;
/// However fast a pair moves, its points are reused until it has moved this fraction of the maximum
/// margin.
const REUSE: f64 = 0.8;
/// Points are never reused after a motion of this many minimum margins, since they slide off their
/// features.
const MAX_DRIFT: f64 = 2.0;
/// A search's margin is at most this fraction of the finer resolution, which bounds its cost.
const MAX_MARGIN: f64 = 0.5;
/// The distance of a pair that is apart is measured up to this many steps of its motion.
const LOOK_AHEAD: f64 = 3.0;
/// A fast pair that was too near to be culled by its distance is tried again after this many steps.
const RETRY_STEPS: u8 = 6;
/// An old point matches a new one only if the cosine between their normals exceeds this.
const MATCH_COSINE: f64 = 0.7;

/// How the second object may move in the coming step, relative to the first.
#[derive(Clone, Copy)]
pub struct PredictedMotion {
    pub translation: Vec3,
    /// The rotation of each object about its own position, as an axis times an angle.
    pub rotations: [Vec3; 2],
    /// A bound on how far any point moves in addition to the translation.
    pub extra_travel: f64,
}

/// Whether a pair may touch in the coming step.
enum CullResult {
    /// It may, and is to be searched with the second object translated by this.
    SearchAt(Vec3),
    /// A lower bound on its distance, which the step cannot close.
    Clear(f64),
}

/// What a manifold needs for the coming step.
#[derive(Clone, Copy, Default)]
enum PendingUpdate {
    #[default]
    Nothing,
    /// The pair cannot touch in the coming step, so its points are to be dropped.
    Clear,
    /// A search, with the second object translated by this, in the first mesh's coordinates.
    Search(Vec3),
}

/// What an update did to a manifold's points.
#[must_use]
pub enum PointChange<'a> {
    /// They are the same points, in the same order.
    Kept,
    /// They are new. Each tracked old point that has a successor is listed, in order.
    Replaced(&'a [PointMatch]),
}

/// How candidates become points that move with the two objects.
struct Anchoring {
    /// The pose that the second object was searched at, relative to the position of the first.
    second: Pose,
    /// The object that the points move with.
    side: usize,
    /// The points are taken as this much deeper than they are.
    skin: f64,
}

#[derive(Clone, Default)]
pub struct Manifold {
    pub points: Vec<ManifoldPoint>,
    /// The penetration that is tolerated.
    pub slop: f64,
    /// The relative pose at the last search, if there was one.
    searched_at: Option<Pose>,
    /// At that pose, the search found every pair of features within this distance.
    margin: f64,
    /// Whether one mesh may be inside the other, although their surfaces do not cross.
    is_deep: bool,
    /// For how many steps the pair has been too near to be culled by its distance.
    near_steps: u8,
    pending: PendingUpdate,
}

impl Collider {
    /// Features this near each other are in contact, whatever the motion.
    #[inline]
    pub fn contact_margin(&self) -> f64 {
        self.scale * self.shape.mesh().features().margin
    }

    fn max_contact_margin(&self) -> f64 {
        (self.scale * self.shape.mesh().features().resolution * MAX_MARGIN)
            .max(self.contact_margin())
    }

    /// The deepest penetration that a pair of features may have. A deeper one could be between the far
    /// sides of two thin parts.
    fn max_depth(&self, other: &Self) -> f64 {
        (self.thickness() + other.thickness()) / 4.0
    }

    fn thickness(&self) -> f64 {
        self.scale * self.shape.mesh().features().thickness
    }
}

impl PredictedMotion {
    fn travel(&self) -> f64 {
        self.translation.norm() + self.extra_travel
    }
}

impl Manifold {
    /// Empties the manifold for another pair, and keeps its allocation.
    pub fn reset(&mut self) {
        self.points.clear();
        *self = Self { points: std::mem::take(&mut self.points), ..Self::default() };
    }

    /// The least separation of its points.
    pub fn separation(&self) -> f64 {
        self.points.iter().map(|point| point.contact.separation).fold(f64::INFINITY, f64::min)
    }

    fn refresh_contacts(&mut self, poses: [&Pose; 2]) {
        self.points.iter_mut().for_each(|point| point.contact = point.contact_at(poses));
    }

    /// Whether the last search's points can be reused, for an object of this radius at the relative
    /// pose `now`.
    fn is_cache_valid(
        &self,
        now: &Pose,
        radius: f64,
        [min_margin, max_margin]: [f64; 2],
        travel: f64,
    ) -> bool {
        self.searched_at.is_some_and(|then| {
            let moved = then.displacement(now, radius);
            match self.points.is_empty() {
                true => moved + min_margin + travel < self.margin,
                false => {
                    moved < MAX_DRIFT * min_margin
                        && moved + travel.min((1.0 - REUSE) * max_margin) <= self.margin
                }
            }
        })
    }

    /// The narrow phase: finds out whether two meshes may touch in the coming step, and where.
    pub fn cull(
        &mut self,
        [a, b]: [&Collider; 2],
        prediction: &PredictedMotion,
        context: &mut Context,
    ) {
        let travel = prediction.travel();
        let min_margin = a.contact_margin().min(b.contact_margin());
        let max_margin = a.max_contact_margin().min(b.max_contact_margin());
        let [small, large] =
            if a.bounding_radius() < b.bounding_radius() { [a, b] } else { [b, a] };
        let relative = small.pose.seen_from(&large.pose);
        self.slop = SLOP * min_margin;
        self.pending = PendingUpdate::Nothing;
        self.refresh_contacts([&a.pose, &b.pose]);
        if self.is_cache_valid(&relative, small.bounding_radius(), [min_margin, max_margin], travel)
        {
            return;
        }
        self.is_deep |= self.searched_at.replace(relative).is_none();
        self.margin = (min_margin + 1.5 * travel - self.separation().min(0.0)).min(max_margin);
        if self.separation() <= min_margin {
            self.pending = PendingUpdate::Search(self.depenetration_offset(a, self.margin));
            return;
        }
        let between = (b.pose.position - a.pose.position).norm();
        let gap = between - a.bounding_radius() - b.bounding_radius();
        let found = match gap > min_margin + travel {
            true => CullResult::Clear(gap),
            false => self.predict_touch([a, b], prediction, min_margin, context),
        };
        match found {
            CullResult::SearchAt(offset) => self.pending = PendingUpdate::Search(offset),
            CullResult::Clear(clearance) => {
                self.pending = PendingUpdate::Clear;
                self.margin = clearance;
                self.is_deep = false;
            }
        }
    }

    /// Decides whether a pair that has no touching point may touch in the coming step.
    fn predict_touch(
        &mut self,
        [a, b]: [&Collider; 2],
        prediction: &PredictedMotion,
        min_margin: f64,
        context: &mut Context,
    ) -> CullResult {
        let (pair, travel) =
            (MeshPair::new(&a.placed_mesh(), &b.placed_mesh()), prediction.travel());
        self.is_deep = self.is_deep && mesh_relation(&pair, context) != Relation::Apart;
        if self.is_deep {
            return CullResult::SearchAt(Vec3::zeros());
        }
        // A slow pair's exact distance culls it for many steps. For a fast pair it is enough to know
        // whether anything is within the limit.
        let goal = DistanceGoal {
            limit: (2.0 * min_margin + LOOK_AHEAD * travel) / a.scale,
            any: travel > min_margin,
        };
        self.near_steps = (self.near_steps + 1) % RETRY_STEPS;
        if !goal.any || self.near_steps == 1 {
            let nearest = closest_uncached(&pair, goal, context);
            let distance =
                a.scale * nearest.map_or(goal.limit, |[on_a, on_b]| (on_b - on_a).norm());
            if nearest.is_none() || (!goal.any && distance > min_margin + travel) {
                self.near_steps = 0;
                return CullResult::Clear(distance);
            } else if !goal.any {
                return CullResult::SearchAt(Vec3::zeros());
            }
        }
        let ends = [
            (a, Vec3::zeros(), prediction.rotations[0]),
            (b, prediction.translation, prediction.rotations[1]),
        ];
        let [end_a, end_b] = ends.map(|(it, translation, rotation)| {
            it.placed_mesh_at(&it.pose.moved(translation, rotation))
        });
        let (end, length) = (MeshPair::new(&end_a, &end_b), prediction.translation.norm());
        let will_cross = context.search(&end, &mut |a, b| end.faces_intersect(a, b)) == Some(true);
        let motion = a.pose.rotation.inverse() * prediction.translation / a.scale;
        if (will_cross || length > a.max_depth(b))
            && let Some((_, interval)) =
                first_contact_along(&InsetPair::exact(&pair), &motion, context)
        {
            return CullResult::SearchAt(if interval.enter * length <= min_margin {
                Vec3::zeros()
            } else {
                motion * interval.enter
            });
        } else if !will_cross {
            self.margin = self.margin.min(min_margin);
            return CullResult::SearchAt(Vec3::zeros());
        }
        let nearest = closest_uncached(&pair, DistanceGoal { any: false, ..goal }, context);
        let gap = nearest.map(|[on_a, on_b]| on_a - on_b);
        CullResult::SearchAt(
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

    /// Finds new points, if [`cull`](Self::cull) found that they are needed. `is_tracked` takes the
    /// index of an old point. Tracked points are preferred in the reduction, and are matched to new
    /// points.
    pub fn update<'c>(
        &mut self,
        [a, b]: [&Collider; 2],
        prediction: &PredictedMotion,
        is_tracked: impl Fn(usize) -> bool,
        context: &'c mut Context,
    ) -> PointChange<'c> {
        let mut offset = match self.pending {
            PendingUpdate::Nothing => return PointChange::Kept,
            PendingUpdate::Clear => return self.clear(),
            PendingUpdate::Search(offset) => offset,
        };
        let pair = MeshPair::new(&a.placed_mesh(), &b.placed_mesh());
        let moved = |offset: &Vec3| pair.moved(offset);
        let slop = self.slop / a.scale;
        let max_depth = (a.max_depth(b) / a.scale).max(2.0 * slop);
        let tolerances = Tolerances { margin: self.margin / a.scale, max_depth, slop };
        with_buffers(context, |context, buffers| {
            let is_shallow = buffers.search(&moved(&offset), tolerances, context);
            let touches = buffers.candidates.iter().any(|it| it.separation() <= slop);
            let may_be_inside = self.is_deep && !touches;
            self.is_deep &= offset != Vec3::zeros();
            if !is_shallow || (may_be_inside && mesh_relation(&pair, context) != Relation::Apart) {
                offset = separating_translation(&pair, context);
                self.is_deep = offset.norm() > 4.0 * slop;
                buffers.search(&moved(&offset), tolerances, context);
                let opposes_offset =
                    |it: &Candidate| it.separation() <= slop && it.normal.dot(&offset) > 0.0;
                if self.is_deep && !buffers.candidates.iter().any(opposes_offset) {
                    let goal = DistanceGoal { limit: f64::INFINITY, any: false };
                    let nearest = closest_uncached(&moved(&offset), goal, context);
                    buffers.candidates.extend(nearest.map(|points| Candidate {
                        id: u64::MAX,
                        points,
                        normal: offset.normalize(),
                        face_side: 1,
                        radii: [0.0; 2],
                    }));
                }
            }
            // Two shells have no inside to tell which side of each other they belong on.
            let skin = if a.max_depth(b) == 0.0 { 4.0 * slop } else { 0.0 };
            let second = b.pose.position - a.pose.position + a.pose.rotation * offset * a.scale;
            let side = usize::from(!b.is_static && b.bounding_radius() < a.bounding_radius());
            let anchoring = Anchoring { second: Pose { position: second, ..b.pose }, side, skin };
            self.replace_points(a, anchoring, prediction, is_tracked, buffers);
        });
        // A search at a translated pose may have missed features at the true pose, so it is not reused.
        if self.points.is_empty() || (offset != Vec3::zeros() && !self.is_deep) {
            self.margin = 0.0;
        }
        self.refresh_contacts([&a.pose, &b.pose]);
        last_matches(context)
    }

    fn clear(&mut self) -> PointChange<'static> {
        self.points.clear();
        PointChange::Replaced(&[])
    }

    /// Like `cull` and `update`, against the half-space that begins `offset` along `normal` from
    /// the world's origin. The half-space is the second object, and its pose is the identity.
    pub fn update_with_plane<'c>(
        &mut self,
        a: &Collider,
        normal: Vec3,
        offset: f64,
        prediction: &PredictedMotion,
        is_tracked: impl Fn(usize) -> bool,
        context: &'c mut Context,
    ) -> PointChange<'c> {
        let min_margin = a.contact_margin();
        let plane = Pose::default();
        let travel = (-prediction.translation.dot(&normal)).max(0.0) + prediction.extra_travel;
        let relative = Pose { position: normal * a.pose.position.dot(&normal), ..a.pose };
        self.slop = SLOP * min_margin;
        if self.is_cache_valid(
            &relative,
            a.bounding_radius(),
            [min_margin, a.max_contact_margin()],
            travel,
        ) {
            self.refresh_contacts([&a.pose, &plane]);
            return PointChange::Kept;
        }
        let (mesh, direction) = (a.shape.mesh(), a.pose.rotation.inverse() * normal);
        let level =
            (offset - a.pose.position.dot(&normal)) / a.scale + a.shape.pivot.dot(&direction);
        let gap = |vertex: u32| level - mesh.vertices[vertex as usize].dot(&direction);
        let distance = a.scale * gap(context.traverser.support_vertex(mesh, &direction));
        (self.searched_at, self.margin) = (Some(relative), distance);
        if distance > min_margin + travel {
            return self.clear();
        }
        let band = (min_margin + 1.5 * travel).min(a.max_contact_margin());
        self.margin = distance.max(0.0) + band;
        with_buffers(context, |context, buffers| {
            let limit = level - (distance + band) / a.scale;
            let candidate = |&vertex: &u32| {
                let point = mesh.vertices[vertex as usize];
                let points = [point, point + direction * gap(vertex)];
                Candidate {
                    id: vertex.into(),
                    points,
                    normal: direction,
                    face_side: 1,
                    radii: [0.0; 2],
                }
            };
            buffers.candidates.clear();
            let near = context.traverser.vertices_past(mesh, &direction, limit);
            buffers.candidates.extend(near.iter().map(candidate));
            let second = Pose { position: -a.pose.position, ..plane };
            self.replace_points(
                a,
                Anchoring { second, side: 0, skin: 0.0 },
                prediction,
                is_tracked,
                buffers,
            );
        });
        self.points.iter_mut().for_each(|point| point.normal = normal);
        self.refresh_contacts([&a.pose, &plane]);
        last_matches(context)
    }

    /// One point between the bounding spheres, in place of `cull` and `update`.
    pub fn update_as_spheres(
        &mut self,
        [a, b]: [&Collider; 2],
        prediction: &PredictedMotion,
    ) -> PointChange<'static> {
        let between = b.pose.position - a.pose.position;
        let min_margin = a.contact_margin().min(b.contact_margin());
        let gap = between.norm() - a.bounding_radius() - b.bounding_radius();
        let had_point = self.points.pop().is_some();
        self.slop = SLOP * min_margin;
        if gap <= min_margin + prediction.travel() {
            let normal = between.try_normalize(0.0).unwrap_or(Vec3::y());
            let [in_a, in_b] = [a, b].map(|it| it.pose.rotation.inverse() * normal);
            let anchors = [in_a * a.bounding_radius(), in_b * -b.bounding_radius()];
            self.points.push(ManifoldPoint {
                anchors,
                normal: in_b,
                face_side: 1,
                ..Default::default()
            });
            self.refresh_contacts([&a.pose, &b.pose]);
        }
        match had_point && !self.points.is_empty() {
            true => PointChange::Replaced(&[PointMatch { old: 0, new: 0 }]),
            false => PointChange::Replaced(&[]),
        }
    }

    /// Reduces the candidates to the new points. Each tracked old point is then matched to a new
    /// point with a similar normal: the one with the same feature id, or else the nearest.
    fn replace_points(
        &mut self,
        a: &Collider,
        Anchoring { second, side, skin }: Anchoring,
        prediction: &PredictedMotion,
        is_tracked: impl Fn(usize) -> bool,
        buffers: &mut ManifoldBuffers,
    ) {
        let ManifoldBuffers { candidates, previous, matches, .. } = buffers;
        previous.clear();
        previous.extend(self.points.drain(..).enumerate().filter(|(index, _)| is_tracked(*index)));
        let into_a = |vector: Vec3| a.pose.rotation.inverse() * vector;
        let [of_a, of_b] = prediction.rotations.map(into_a);
        let shift =
            into_a(prediction.translation - prediction.rotations[1].cross(&second.position))
                / a.scale;
        let predicted_separation = |it: &Candidate| {
            it.separation()
                + (shift + (of_b - of_a).cross(&(it.points[0] - a.shape.pivot))).dot(&it.normal)
        };
        reduce(candidates, self.slop / a.scale, predicted_separation, |id| {
            previous.iter().any(|(_, it)| it.id == id)
        });
        let (back, to_b) = (second.rotation.inverse(), second.rotation.inverse() * a.pose.rotation);
        let shift = back * second.position;
        self.points.extend(candidates.iter().map(
            |&Candidate { id, points, normal, face_side, .. }| {
                let [on_a, on_b] =
                    [points[0], points[1] - normal * skin].map(|it| (it - a.shape.pivot) * a.scale);
                let normal = if face_side == 1 { to_b * normal } else { normal };
                let anchors = [on_a, to_b * on_b - shift];
                let contact = ContactGeometry { side, ..ContactGeometry::default() };
                ManifoldPoint { id, anchors, normal, face_side, contact }
            },
        ));
        matches.clear();
        for &(index, old) in &*previous {
            let squared_distance = |it: &ManifoldPoint| match it.id == old.id {
                true => -1.0,
                false => (it.anchors[0] - old.anchors[0]).norm_squared(),
            };
            let normal = a.pose.rotation.inverse() * old.contact.normal;
            let alike = (0..candidates.len())
                .filter(|&new| candidates[new].normal.dot(&normal) > MATCH_COSINE);
            let cost = |&new: &usize| squared_distance(&self.points[new]);
            let nearest = alike.min_by(|p, q| cost(p).total_cmp(&cost(q)));
            matches.extend(nearest.map(|new| PointMatch { old: index, new }));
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

fn last_matches(context: &mut Context) -> PointChange<'_> {
    PointChange::Replaced(&context.manifold.get_or_insert_default().matches)
}

fn with_buffers(context: &mut Context, work: impl FnOnce(&mut Context, &mut ManifoldBuffers)) {
    let mut buffers = context.manifold.take().unwrap_or_default();
    work(context, &mut buffers);
    context.manifold = Some(buffers);
}
