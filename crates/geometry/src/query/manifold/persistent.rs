//! The contact manifold that a solver keeps for a pair of any two shapes.
//!
//! It holds speculative points: those within a margin that grows with the coming motion. They are reused
//! while the relative pose hardly changes.
//!
//! A manifold holds geometry only. A caller that keeps data for each point, such as a solver's
//! impulses, says which points it *tracks*, and is told which new points continue those.

use super::approach::RelativeStep;
use super::contacts::of_shapes;
use super::features::Tolerances;
use super::mesh_pair::{self, Prospect};
use super::pieces::Search;
use super::reduce::reduce;
use crate::math::Vec3;
use crate::math::pose::Pose;
use crate::query::contact_point::{Candidate, ContactGeometry, ManifoldPoint, PointMatch};
use crate::query::context::{Context, ManifoldBuffers};
use crate::query::intersect::{Relation, mesh_relation};
use crate::query::pair::MeshPair;
use crate::query::shape_pair::{ShapePair, plain_meshes};
use crate::shape::any::Core;
use crate::shape::collider::Collider;

/// The tolerated penetration, in contact margins.
const SLOP: f64 = 0.1;
/// Points slide off their features, so they are reused for a motion of at most this many contact margins.
const MAX_DRIFT: f64 = 3.0;
/// They must also still cover the coming motion, or this many contact margins of it.
const MIN_COVER: f64 = 0.3;
/// A search over fine meshes' features spans at most this many contact margins, which bounds its cost.
const MAX_BAND: f64 = 3.0;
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

/// What a manifold needs for the coming step.
#[derive(Clone, Copy, Default)]
enum PendingUpdate {
    #[default]
    Nothing,
    /// The pair cannot touch in the coming step, so its points are to be dropped.
    Clear,
    /// A search. Two meshes are searched with the second translated by this, in the first's coordinates.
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

/// What a search's candidates are relative to.
struct SearchFrame {
    /// Whether the second object's coordinates were used, and it came first in each candidate.
    is_swapped: bool,
    /// How far the other object was translated.
    offset: Vec3,
    /// The points are taken as this much deeper than they are.
    skin: f64,
}

#[derive(Clone, Default)]
pub struct Manifold {
    pub points: Vec<ManifoldPoint>,
    /// The penetration that is tolerated.
    pub slop: f64,
    /// If it has no points, a lower bound on the pair's distance.
    pub clearance: f64,
    /// Whether a surface is curved. Its points then roll over it, and are found anew for each step.
    pub is_curved: bool,
    /// The relative pose at the last search, if there was one.
    searched_at: Option<Pose>,
    /// At that pose, the search found every pair of features within this distance.
    margin: f64,
    /// Whether one mesh may be inside the other, although their surfaces do not cross.
    is_deep: bool,
    pending: PendingUpdate,
}

#[inline]
fn is_curved(collider: &Collider) -> bool {
    let shape = &collider.shape.source;
    shape.radius() > 0.0 || matches!(shape.core(), Core::Convex(it) if !it.core.is_polytope())
}

/// A deeper point could be between the far sides of two thin parts.
fn max_depth([a, b]: [&Collider; 2]) -> f64 {
    (a.thickness() + b.thickness()) / 4.0
}

/// A search this wide meets only a few of a mesh's triangles, so it costs no more than a narrow one.
fn cheap_band(collider: &Collider) -> f64 {
    collider.bounding_radius() / (collider.shape.mesh().faces.len() as f64).sqrt()
}

/// The side of the object that the points move with.
#[inline]
fn smaller([a, b]: [&Collider; 2]) -> usize {
    usize::from(b.bounding_radius() < a.bounding_radius())
}

impl PredictedMotion {
    /// In the coordinates of the object on `side`, which then counts as the first.
    fn seen_from(&self, colliders: [&Collider; 2], side: usize) -> RelativeStep {
        let (own, other) = (colliders[side], colliders[1 - side]);
        let (back, sign) = (own.pose.rotation.inverse(), [1.0, -1.0][side]);
        let between = other.pose.position - own.pose.position;
        let at_pivot = self.translation * sign - self.rotations[1 - side].cross(&between);
        let rotation = back * (self.rotations[1 - side] - self.rotations[side]);
        let translation = back * at_pivot / own.scale - rotation.cross(&own.shape.pivot);
        RelativeStep { translation, rotation }
    }
}

impl Manifold {
    /// Empties the manifold, and keeps its allocation.
    pub fn reset(&mut self) {
        self.points.clear();
        *self = Self { points: std::mem::take(&mut self.points), ..Self::default() };
    }

    /// Whether [`update`](Self::update) has anything to do.
    #[inline]
    pub fn needs_update(&self) -> bool {
        !matches!(self.pending, PendingUpdate::Nothing)
    }

    /// The least separation of its points.
    pub fn separation(&self) -> f64 {
        self.points.iter().map(|point| point.contact.separation).fold(f64::INFINITY, f64::min)
    }

    #[inline]
    fn refresh_contacts(&mut self, [a, b]: [&Collider; 2]) {
        let poses = [&a.pose, &b.pose];
        self.points.iter_mut().for_each(|point| point.contact = point.contact_at(poses));
    }

    /// The narrow phase: finds out whether two objects may touch in the coming step, and where.
    #[inline]
    pub fn cull(
        &mut self,
        colliders @ [a, b]: [&Collider; 2],
        prediction: &PredictedMotion,
        context: &mut Context,
    ) {
        let least = a.contact_margin().min(b.contact_margin());
        let (small, large) = (colliders[smaller(colliders)], colliders[1 - smaller(colliders)]);
        let (mut now, mut translation) =
            (small.pose.seen_from(&large.pose), prediction.translation);
        // A slide along a half-space changes nothing.
        if let Core::Convex(plane) = large.shape.source.core()
            && plane.core.is_half_space()
        {
            let normal = plane.own_piece().axis();
            now.position = normal * now.position.dot(&normal);
            translation = normal * translation.dot(&(large.pose.rotation * normal));
        }
        let travel = translation.norm() + prediction.extra_travel;
        let moved = self.searched_at.map(|then| then.displacement(&now, small.bounding_radius()));
        let covered = moved.map_or(f64::MIN, |moved| self.margin - moved);
        (self.slop, self.is_curved) = (SLOP * least, is_curved(a) || is_curved(b));
        let is_cache_valid = match self.points.is_empty() {
            true => covered > least + travel,
            false if self.is_curved => false,
            false => moved < Some(MAX_DRIFT * least) && covered >= travel.min(MIN_COVER * least),
        };
        if !self.is_curved {
            self.refresh_contacts(colliders);
        }
        (self.pending, self.clearance) = (PendingUpdate::Nothing, covered.max(0.0));
        if is_cache_valid {
            return;
        }
        self.is_deep |= self.searched_at.replace(now).is_none();
        self.margin = least + 1.5 * travel;
        self.pending = PendingUpdate::Search(Vec3::zeros());
        if a.shape.source.as_mesh().is_some() && b.shape.source.as_mesh().is_some() {
            self.cull_meshes(colliders, prediction, least, context);
        }
    }

    fn cull_meshes(
        &mut self,
        [a, b]: [&Collider; 2],
        prediction: &PredictedMotion,
        least: f64,
        context: &mut Context,
    ) {
        let into_a = |vector: Vec3| a.pose.rotation.inverse() * vector / a.scale;
        let contacts = self.points.iter().map(|point| point.contact);
        let deepest = contacts.min_by(|a, b| a.separation.total_cmp(&b.separation));
        let depth = deepest.map_or(0.0, |it| (-it.separation).max(0.0));
        self.margin =
            (self.margin + depth).min((MAX_BAND * least).max(cheap_band(a).min(cheap_band(b))));
        if let Some(deepest) = deepest.filter(|it| it.separation <= least) {
            if depth > self.margin - least {
                self.pending = PendingUpdate::Search(into_a(deepest.normal * depth));
            }
            return;
        }
        let reach = least + prediction.translation.norm() + prediction.extra_travel;
        let between = (b.pose.position - a.pose.position).norm();
        let gap = between - a.bounding_radius() - b.bounding_radius();
        let prospect = match plain_meshes(&a.placed(), &b.placed()).filter(|_| gap <= reach) {
            None => Prospect::Clear(gap / a.scale),
            Some(pair) if self.is_deep && mesh_relation(&pair, context) != Relation::Apart => {
                return;
            }
            Some(pair) if reach <= 2.0 * least => {
                mesh_pair::by_distance(&pair, reach / a.scale, context)
            }
            Some(pair) => {
                let [of_a, of_b] = prediction.rotations;
                let end_a = a.placed_mesh_at(&a.pose.moved(Vec3::zeros(), of_a));
                let end_b = b.placed_mesh_at(&b.pose.moved(prediction.translation, of_b));
                let (poses, translation) =
                    ([&pair, &MeshPair::new(&end_a, &end_b)], into_a(prediction.translation));
                let may_pass = prediction.translation.norm() > max_depth([a, b]);
                let offset =
                    mesh_pair::meeting(poses, &translation, may_pass, reach / a.scale, context);
                // A pair that will not meet needs only the points at which it touches now.
                self.margin = if offset.is_some() { self.margin } else { least };
                let is_far = |it: &Vec3| it.norm() * a.scale > least;
                Prospect::SearchAt(offset.filter(is_far).unwrap_or_default())
            }
        };
        self.is_deep = false;
        match prospect {
            Prospect::SearchAt(offset) => self.pending = PendingUpdate::Search(offset),
            Prospect::Clear(distance) => {
                self.pending = PendingUpdate::Clear;
                (self.margin, self.clearance) = (distance * a.scale, distance * a.scale);
            }
        }
    }

    /// Finds new points, if [`cull`](Self::cull) found that they are needed. `is_tracked` takes the
    /// index of an old point. Tracked points are preferred in the reduction, and are matched to new
    /// points.
    pub fn update<'c>(
        &mut self,
        colliders: [&Collider; 2],
        prediction: &PredictedMotion,
        is_tracked: impl Fn(usize) -> bool,
        context: &'c mut Context,
    ) -> PointChange<'c> {
        let offset = match self.pending {
            PendingUpdate::Nothing => return PointChange::Kept,
            PendingUpdate::Clear => {
                self.points.clear();
                return PointChange::Replaced(&[]);
            }
            PendingUpdate::Search(offset) => offset,
        };
        let mut buffers = context.manifold.take().unwrap_or_default();
        let frame = self.search(colliders, offset, prediction, &mut buffers, context);
        buffers.previous.clear();
        let tracked = self.points.drain(..).enumerate().filter(|(index, _)| is_tracked(*index));
        buffers.previous.extend(tracked);
        if !buffers.candidates.is_empty() {
            self.anchor(colliders, frame, prediction, &mut buffers);
            self.refresh_contacts(colliders);
        }
        self.match_points(&mut buffers);
        self.clearance = self.margin;
        PointChange::Replaced(&context.manifold.insert(buffers).matches)
    }

    /// Leaves the candidates in `buffers`.
    fn search(
        &mut self,
        colliders @ [a, b]: [&Collider; 2],
        offset: Vec3,
        prediction: &PredictedMotion,
        buffers: &mut ManifoldBuffers,
        context: &mut Context,
    ) -> SearchFrame {
        let [first, second] = [a.placed(), b.placed()];
        let Some(meshes) = plain_meshes(&first, &second) else {
            let pair = ShapePair::new(&first, &second);
            let (is_swapped, unit) = (pair.is_swapped, pair.frame.scale);
            let step = Some(prediction.seen_from(colliders, usize::from(is_swapped)));
            let search = Search { margin: self.margin / unit, slop: self.slop / unit, step };
            // Rounded edges keep the cores apart, where normals are exact, and pass over flush seams.
            let pair = pair.rounded(2.0 * search.slop);
            self.margin = unit * of_shapes(&pair, search, &mut buffers.candidates, context);
            // Pieces can be near and give no point, if their neighbours hide them.
            if buffers.candidates.is_empty() && self.margin < unit * (search.margin + search.slop) {
                self.margin = 0.0;
            }
            return SearchFrame { is_swapped, offset, skin: 0.0 };
        };
        let slop = self.slop / a.scale;
        let max_depth = max_depth(colliders) / a.scale;
        let tolerances = Tolerances {
            margin: self.margin / a.scale,
            max_depth: max_depth.max(2.0 * slop),
            slop,
        };
        let depenetration =
            mesh_pair::search(&meshes, &offset, tolerances, self.is_deep, buffers, context);
        self.is_deep = match depenetration {
            Some(offset) => offset.norm() > 4.0 * slop,
            None => self.is_deep && offset != Vec3::zeros(),
        };
        let offset = depenetration.unwrap_or(offset);
        // A search at a translated pose may have missed features at the true pose, so it is not reused.
        if buffers.candidates.is_empty() || (offset != Vec3::zeros() && !self.is_deep) {
            self.margin = 0.0;
        }
        // Two shells have no inside to tell which side of each other they belong on.
        let skin = if max_depth == 0.0 { 4.0 * slop } else { 0.0 };
        SearchFrame { is_swapped: false, offset, skin }
    }

    /// Reduces the candidates to points that move with the two objects.
    fn anchor(
        &mut self,
        colliders: [&Collider; 2],
        SearchFrame { is_swapped, offset, skin }: SearchFrame,
        prediction: &PredictedMotion,
        ManifoldBuffers { candidates, previous, .. }: &mut ManifoldBuffers,
    ) {
        let first = usize::from(is_swapped);
        let (a, b) = (colliders[first], colliders[1 - first]);
        if candidates.len() > 1 {
            let step = prediction.seen_from(colliders, first);
            let later = |it: &Candidate| it.separation() + step.at(&it.points[0]).dot(&it.normal);
            let is_tracked = |id| previous.iter().any(|(_, it)| it.id == id);
            reduce(candidates, self.slop / a.scale, later, is_tracked);
        }
        let to_b = b.pose.rotation.inverse() * a.pose.rotation;
        let shift = b.pose.rotation.inverse() * (b.pose.position - a.pose.position);
        let side = if colliders[1].is_static && !self.is_curved { 0 } else { smaller(colliders) };
        self.points.extend(candidates.iter().map(|it| {
            let [on_a, on_b] = it.cores();
            let [on_a, on_b] =
                [on_a, on_b - it.normal * skin - offset].map(|at| (at - a.shape.pivot) * a.scale);
            let mut point = ManifoldPoint {
                id: it.id,
                anchors: [on_a, to_b * on_b - shift],
                radii: it.radii.map(|radius| radius * a.scale),
                normal: if it.face_side == 1 { to_b * it.normal } else { it.normal },
                face_side: it.face_side ^ first,
                contact: ContactGeometry { side, ..ContactGeometry::default() },
            };
            if is_swapped {
                point.anchors.reverse();
                point.radii.reverse();
                point.normal = -point.normal;
            }
            point
        }));
    }

    /// Matches each tracked old point to a new point with a similar normal: the one with the same
    /// feature id, or else the nearest.
    fn match_points(&self, ManifoldBuffers { previous, matches, .. }: &mut ManifoldBuffers) {
        matches.clear();
        for &(index, old) in &*previous {
            let cost = |it: &ManifoldPoint| match it.id == old.id {
                true => -1.0,
                false => (it.contact.arm - old.contact.arm).norm_squared(),
            };
            let all = self.points.iter().enumerate();
            let alike =
                all.filter(|(_, it)| it.contact.normal.dot(&old.contact.normal) > MATCH_COSINE);
            let nearest = alike.min_by(|p, q| cost(p.1).total_cmp(&cost(q.1)));
            matches.extend(nearest.map(|(new, _)| PointMatch { old: index, new }));
        }
    }
}

#[cfg(test)]
#[path = "persistent_tests.rs"]
mod tests;
