//! A short translation that separates two shapes that are not both plain meshes.
//!
//! Each pair of pieces blocks a convex set of offsets, so a plane that touches that set bounds a region
//! which is free of the pair. The search finds the point nearest the origin within such planes, takes
//! new planes there, and repeats until the offset is locally shortest. It starts from several offsets,
//! of which the convex hulls' answer is one.

use nalgebra::Matrix3;

use crate::bvh::front::FrontCache;
use crate::math::half_spaces::{HalfSpace, nearest_point};
use crate::math::{Pair, Vec3};
use crate::query::context::Context;
use crate::query::convex::gap::{DistanceGoal, Gap};
use crate::query::convex::{self, epa};
use crate::query::distance::pieces::{closest_cores, contained_point};
use crate::query::shape_pair::{Cores, ShapePair};
use crate::shape::convex::piece::Piece;

/// Shapes that overlap by less than about this fraction of the smaller radius only touch.
const TOUCHING: f64 = 1e-9;
/// The most planes that one projection gathers, and the most projections in one descent.
const MAX_PLANES: usize = 64;
const MAX_PROJECTIONS: usize = 50;
/// The most pieces that a straight way out may have to clear.
const MAX_JUMPS: usize = 1000;

/// The signed gap of two shapes that overlap. The points are found only if they are wanted.
#[inline]
pub(crate) fn overlap(pair: &ShapePair, wants_points: bool, context: &mut Context) -> Option<Gap> {
    let gap = match &pair.cores {
        Cores::Convex([a, b]) => {
            let gap = convex::signed_distance(a, b);
            let is_wanted = wants_points && gap.distance < pair.reach();
            (if is_wanted { convex::with_witnesses(a, b, gap) } else { gap }).grown(pair.radii)
        }
        Cores::Mixed(_, plane) if plane.core.is_half_space() => {
            let normal = -plane.axis();
            let beyond = pair.support(&normal, context);
            let (deepest, distance) = (plane.position + beyond, -beyond.dot(&normal));
            Gap { distance, normal, points: [deepest, deepest + normal * distance] }
                .grown(pair.radii)
        }
        _ => return search(pair, None, context),
    };
    (gap.distance < 0.0).then_some(gap)
}

/// With a `start`, which is an offset that separates the hulls, no other is tried.
pub(super) fn search(pair: &ShapePair, start: Option<Vec3>, context: &mut Context) -> Option<Gap> {
    let inset = TOUCHING * pair.smaller_size() + 2e-14 * pair.extent();
    let mut space =
        OffsetSearch { pair: pair.shrunk(inset), skin: inset / 4.0, best: None, context };
    if space.probe(&Vec3::zeros()) == Probe::Free {
        return None;
    }
    match start {
        Some(offset) => space.descend_from(offset + offset.normalize() * space.skin),
        None => space.run(),
    }
    let FreeOffset { offset, contacts } = space.best?;
    let planes = contacts.iter().map(|&(numbers, normal)| plane(pair, numbers, normal, 0.0));
    let exact = nearest_point(&Vec::from_iter(planes), inset / 64.0);
    let offset = exact.filter(|it| (it - offset).norm() < 1e3 * inset).unwrap_or(offset);
    let normal = offset.try_normalize(inset)?;
    let moved = pair.moved(&offset);
    let holding = contacts.iter().max_by(|a, b| a.1.dot(&normal).total_cmp(&b.1.dot(&normal)));
    let nearest =
        || closest_cores(&moved, DistanceGoal::CLOSEST, &mut FrontCache::default(), context);
    let holding =
        holding.filter(|it| plane(pair, it.0, it.1, 1e3 * inset).offset >= it.1.dot(&offset));
    let [a, b] = moved.pieces(holding.map(|it| it.0).or_else(|| Some({ nearest }()?.0))?);
    let on_a =
        convex::with_witnesses(&a, &b, convex::signed_distance(&a, &b)).grown(pair.radii).points[0];
    Some(Gap { distance: -offset.norm(), normal, points: [on_a, on_a - offset] })
}

/// The offsets at which a unit normal separates two pieces by at least `skin`.
fn plane(pair: &ShapePair, numbers: Pair, normal: Vec3, skin: f64) -> HalfSpace {
    let [a, b] = pair.pieces(numbers);
    let overlap = (a.support(&normal) - b.support(&-normal)).dot(&normal);
    HalfSpace { normal, offset: overlap + pair.reach() + skin }
}

#[derive(PartialEq)]
enum Probe {
    Free,
    Overlapping(Pair),
    /// One shape is inside the other, which is a closed mesh.
    Contained,
}

/// An offset at which the shapes are apart, with the pairs of pieces that bound it and their normals.
struct FreeOffset {
    offset: Vec3,
    contacts: Vec<(Pair, Vec3)>,
}

struct OffsetSearch<'a> {
    /// It is shrunk very slightly, so that an exact fit has room.
    pair: ShapePair<'a>,
    /// The clearance that a free offset keeps.
    skin: f64,
    best: Option<FreeOffset>,
    context: &'a mut Context,
}

impl OffsetSearch<'_> {
    fn depth(&self) -> f64 {
        self.best.as_ref().map_or(f64::INFINITY, |best| best.offset.norm())
    }

    fn run(&mut self) {
        let Some((numbers, _)) = self.closest(&Vec3::zeros(), DistanceGoal::CLOSEST) else {
            return;
        };
        let [a, b] = self.pair.pieces(numbers);
        let nearest = convex::signed_distance(&a, &b).grown(self.pair.radii);
        // No way out is shorter than the one from a single pair of pieces.
        let least = -nearest.distance + 2.0 * self.skin;
        if let Some(found) =
            self.project(&Vec3::zeros(), (nearest.distance < 0.0).then_some(numbers))
        {
            if found.offset.norm() <= least {
                return self.best = Some(found);
            }
            self.descend_from(found.offset);
        }
        let limit = self.depth() - self.pair.reach();
        let support = |direction: &Vec3| self.pair.support(direction, self.context);
        let accuracy = epa::Accuracy { tolerance: self.skin, max_steps: 1000 };
        if let Some((length, normal)) = epa::separation(support, &nearest.normal, limit, accuracy) {
            self.descend_from(normal * (length + self.pair.reach() + self.skin));
        }
        let axes = [Matrix3::identity(), self.pair.rotation()];
        let axes = axes.iter().flat_map(|it| it.column_iter().map(Vec3::from));
        for direction in [nearest.normal].into_iter().chain(axes).flat_map(|it| [it, -it]) {
            if let Some(offset) = self.exit(&direction) {
                self.descend_from(offset);
            }
        }
    }

    fn closest(&mut self, offset: &Vec3, goal: DistanceGoal) -> Option<(Pair, Gap)> {
        closest_cores(&self.pair.moved(offset), goal, &mut FrontCache::default(), self.context)
    }

    fn probe(&mut self, offset: &Vec3) -> Probe {
        match self.closest(offset, DistanceGoal { limit: self.pair.reach(), any: true }) {
            Some((numbers, _)) => Probe::Overlapping(numbers),
            None if contained_point(&self.pair.moved(offset), self.context).is_some() => {
                Probe::Contained
            }
            None => Probe::Free,
        }
    }

    /// The free offset nearest the origin within planes that are taken at `from`, beginning with that
    /// of one pair. If `from` is free, it is within them all.
    fn project(&mut self, from: &Vec3, first: Option<Pair>) -> Option<FreeOffset> {
        let (mut contacts, mut planes, mut blocking) = (Vec::new(), Vec::new(), first?);
        while planes.len() < MAX_PLANES && !contacts.iter().any(|&(it, _)| it == blocking) {
            let [a, b] = self.pair.moved(from).pieces(blocking);
            let normal = convex::signed_distance(&a, &b).normal;
            contacts.push((blocking, normal));
            planes.push(plane(&self.pair, blocking, normal, self.skin));
            let offset = nearest_point(&planes, self.skin / 64.0)?;
            blocking = match self.probe(&offset) {
                Probe::Free => return Some(FreeOffset { offset, contacts }),
                Probe::Overlapping(numbers) => numbers,
                Probe::Contained => self.surface_between(*from, offset)?,
            };
        }
        None
    }

    /// Bisects from an offset that is not contained to one that is, for two pieces that overlap.
    fn surface_between(&mut self, mut outside: Vec3, mut inside: Vec3) -> Option<Pair> {
        while (inside - outside).norm() > self.skin {
            let middle = (inside + outside) / 2.0;
            match self.probe(&middle) {
                Probe::Free => outside = middle,
                Probe::Contained => inside = middle,
                Probe::Overlapping(numbers) => return Some(numbers),
            }
        }
        Some(self.closest(&outside, DistanceGoal::CLOSEST)?.0)
    }

    fn descend_from(&mut self, offset: Vec3) {
        let mut found = FreeOffset { offset, contacts: Vec::new() };
        for _ in 0..MAX_PROJECTIONS {
            let nearest = self.closest(&found.offset, DistanceGoal::CLOSEST).map(|it| it.0);
            let length = found.offset.norm();
            let Some(next) = self.project(&found.offset, nearest) else { break };
            let gain = length - next.offset.norm();
            if gain > -2.0 * self.skin {
                found = next;
            }
            if gain < self.skin / 8.0 {
                break;
            }
        }
        if found.offset.norm() < self.depth() {
            self.best = Some(found);
        }
    }

    /// The first free offset along a unit direction, if it is shorter than the best. Each jump clears
    /// one pair of pieces, so none passes over a free offset.
    fn exit(&mut self, direction: &Vec3) -> Option<Vec3> {
        let (mut length, mut least) = (0.0, self.skin);
        for _ in 0..MAX_JUMPS {
            let offset = direction * length;
            let jump = match self.probe(&offset) {
                Probe::Free => return Some(offset),
                Probe::Overlapping(numbers) => {
                    let [a, b] = self.pair.moved(&offset).pieces(numbers);
                    self.travel_to_clear(&a, &b, direction)
                }
                // A buried shape must first reach the surface, and then pass its own radius through it.
                Probe::Contained => self.closest(&offset, DistanceGoal::CLOSEST)?.1.distance,
            };
            // A run of short jumps along a surface is made to speed up.
            least = if jump < 64.0 * least { 2.0 * least } else { self.skin.max(jump / 1024.0) };
            length += jump + least;
            if length >= self.depth() {
                break;
            }
        }
        None
    }

    /// How far `b` must go in a unit direction to be clear of `a`. Their distance is convex along the
    /// way, so Newton's method approaches that from beyond.
    fn travel_to_clear(&self, a: &Piece, b: &Piece, direction: &Vec3) -> f64 {
        let reach = self.pair.reach();
        let mut travel =
            (a.support(direction) - b.support(&-direction)).dot(direction) + reach + self.skin;
        for _ in 0..16 {
            let moved = Piece { position: b.position + direction * travel, ..*b };
            let Some(gap) = convex::closest(a, &moved, DistanceGoal::CLOSEST) else { break };
            let (room, approach) = (gap.distance - reach - self.skin, gap.normal.dot(direction));
            if room <= self.skin || approach <= 0.0 {
                break;
            }
            travel = (travel - room / approach).max(0.0);
        }
        travel
    }
}
