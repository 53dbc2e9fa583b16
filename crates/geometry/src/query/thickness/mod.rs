//! The thickness of an overlap: the diameter of the largest ball that fits in both solids.
//!
//! The ball's radius about a point is the lesser of the two inside distances. That function has wide
//! plateaus, so branch and bound in space is slow. Instead, `seeds` lists points on every edge and vertex
//! of the overlap. A ray from each gives a chord, and `climb` improves the middles of the best chords.

mod climb;
mod seeds;

use super::context::Context;
use super::curves::crossing_segments;
use super::inset_pair::InsetPair;
use super::on_face::OnFace;
use super::pair::MeshPair;
use super::point::nearest::closest_point;
use super::ray::first_hit;
use crate::math::Vec3;
use crate::shape::mesh::Mesh;
use crate::shape::mesh::sag::{Bulge, Faceting, Sags};
use crate::triangle::distance::on_triangle;
use crate::triangle::frame::normal;
use seeds::{Seed, Seeds};

/// How many climbs start from the thickest chords' middles, from the longest, and from others.
const CLIMBS: [usize; 3] = [8, 4, 4];
/// After this many chords have been measured, those that are too short to matter are skipped.
const CHORDS_BEFORE_PRUNING: usize = 512;

/// The worst that was found of an overlap, between the true surfaces as far as they can be told.
#[derive(Clone, Copy, Debug)]
pub struct Thickness {
    pub thickness: f64,
    /// The centre of that ball, in the first mesh's coordinates.
    pub center: Vec3,
    /// The greatest sum of a point's two inside distances, less the allowance for faceting there. No
    /// shorter translation separates the solids.
    pub excess: f64,
}

/// A point in both solids, with each one's nearest point in that one's own coordinates.
#[derive(Clone, Copy)]
struct Sample {
    point: Vec3,
    nearest: [OnFace; 2],
}

struct Search<'a> {
    /// The boundaries of the two solids.
    pair: MeshPair<'a>,
    sags: [Sags<'a>; 2],
    faceting: [Faceting; 2],
    /// Each side's faces that bound the overlap, and the greatest allowance on them.
    faces: [Vec<u32>; 2],
    greatest_allowances: [Option<f64>; 2],
    resolution: f64,
    context: &'a mut Context,
    best: Option<Thickness>,
}

/// For two meshes at one scale. There is none unless both have a solid, and those overlap by more than
/// about `resolution` and the allowance for faceting. The search ends once the excess is over `enough`.
pub fn thickness(
    pair: &MeshPair,
    faceting: [Faceting; 2],
    resolution: f64,
    enough: f64,
    context: &mut Context,
) -> Option<Thickness> {
    let meshes = [pair.a.boundary()?, pair.b.boundary()?];
    let pair = pair.with_meshes(meshes);
    let surfaces = InsetPair::exact(&pair);
    let segments = crossing_segments(&surfaces, context)?;
    let Seeds { seeds, faces } = Seeds::of(&surfaces, &segments, context);
    let greatest_allowances = [None; 2];
    let sags = meshes.map(Sags::of_solid);
    let mut search = Search {
        pair,
        sags,
        faceting,
        faces,
        greatest_allowances,
        resolution,
        context,
        best: None,
    };
    let is_enough = |search: &Search| search.best.is_some_and(|it| it.excess > enough);
    let mut starts = Vec::new();
    for seed in &seeds {
        let found = search.best.filter(|_| starts.len() > CHORDS_BEFORE_PRUNING);
        let found = found.map_or(0.0, |it| it.thickness.min(it.excess));
        starts.extend(search.chord(seed, resolution.max(found)));
        if is_enough(&search) {
            return search.best;
        }
    }
    let mut peaks: Vec<Sample> = Vec::new();
    for (round, count) in CLIMBS.into_iter().enumerate() {
        match round {
            0 => starts.sort_by(|a, b| b.0.radius().total_cmp(&a.0.radius())),
            1 => starts.sort_by(|a, b| b.1.total_cmp(&a.1)),
            _ => starts = starts.iter().copied().step_by(starts.len() / (2 * count) + 1).collect(),
        }
        let goal = peaks.len() + count;
        for (start, _) in &starts {
            let is_near = |peak: &Sample| (peak.point - start.point).norm() <= peak.radius();
            if peaks.len() < goal && !is_enough(&search) && !peaks.iter().any(is_near) {
                peaks.push(search.climb(*start));
            }
        }
    }
    search.best
}

impl Sample {
    fn radius(&self) -> f64 {
        self.nearest[0].distance.min(self.nearest[1].distance)
    }
}

impl<'a> Search<'a> {
    fn mesh(&self, side: usize) -> &'a Mesh {
        [self.pair.a, self.pair.b][side]
    }

    fn local(&self, side: usize, point: &Vec3) -> Vec3 {
        if side == 0 { *point } else { self.pair.to_b(point) }
    }

    /// Where a ray first meets one side, if it leaves the solid there.
    fn exit(&mut self, side: usize, from: &Vec3, direction: &Vec3) -> Option<OnFace> {
        let direction = if side == 0 { *direction } else { self.pair.rotation.tr_mul(direction) };
        let from = self.local(side, from);
        let hit = first_hit(self.mesh(side), &from, &direction, f64::INFINITY, self.context)?;
        (normal(&self.sags[side].triangle(hit.face)).dot(&direction) > 0.0).then_some(hit)
    }

    /// The estimated sag at a point of one side, and the allowance for it.
    fn sag(&mut self, side: usize, at: &OnFace) -> [f64; 2] {
        let sag = self.sags[side].of(at.face);
        let there = |bulge: &Bulge| bulge.at(&self.sags[side].triangle(at.face), &at.point);
        [there(&sag.estimate), self.faceting[side].allowance(&sag, there)]
    }

    /// The middle and the length of a seed's chord through the overlap. There is none if the seed is
    /// within `shortest` of the other surface, or within that surface's allowance.
    fn chord(&mut self, seed: &Seed, shortest: f64) -> Option<(Sample, f64)> {
        let start = seed.point + seed.direction * (self.resolution / 16.0);
        let other = 1 - seed.side;
        let far = self.exit(other, &start, &seed.direction).filter(|it| it.distance > shortest)?;
        if !seed.is_on_both && far.distance <= self.sag(other, &far)[1] {
            return None;
        }
        let length = far.distance.min(self.exit(seed.side, &start, &seed.direction)?.distance);
        let sample = self.sample(start + seed.direction * (length / 2.0))?;
        self.record(&sample).then_some((sample, length))
    }

    fn sample(&mut self, point: Vec3) -> Option<Sample> {
        let mut nearest = |side: usize| {
            closest_point(self.mesh(side), &self.local(side, &point), f64::INFINITY, self.context)
        };
        Some(Sample { point, nearest: [nearest(0)?, nearest(1)?] })
    }

    fn is_inside(&mut self, point: &Vec3) -> bool {
        (0..2).all(|side| {
            super::contains::contains_point(self.mesh(side), &self.local(side, point), self.context)
        })
    }

    /// Keeps a sample's measures if they are the worst so far. Returns false if it is not in the overlap.
    fn record(&mut self, sample: &Sample) -> bool {
        let sum = sample.nearest[0].distance + sample.nearest[1].distance;
        if sample.radius() <= self.resolution / 64.0 {
            return false;
        }
        if self.best.is_some_and(|it| sum <= it.excess && 2.0 * sample.radius() <= it.thickness) {
            return true;
        }
        let best = self.best.map_or([f64::MIN; 2], |it| [it.thickness, it.excess]);
        let measures = |[a, b]: [[f64; 2]; 2]| {
            [(a[0] + b[0]).min(2.0 * sample.radius()).max(0.0), a[1] + b[1]]
        };
        let is_worse = |[thickness, excess]: [f64; 2]| thickness > best[0] || excess > best[1];
        // The nearest faces alone give an upper bound.
        let of_nearest = [0, 1].map(|side| {
            let nearest = &sample.nearest[side];
            self.sag(side, nearest).map(|sag| nearest.distance - sag)
        });
        if !is_worse(measures(of_nearest)) {
            return true;
        }
        let [thickness, excess] =
            measures([0, 1].map(|side| self.true_distance(side, sample, of_nearest[side])));
        // A ray that grazes a face can take the wrong side of it.
        if is_worse([thickness, excess]) && !self.is_inside(&sample.point) {
            return false;
        }
        let center =
            self.best.filter(|_| thickness <= best[0]).map_or(sample.point, |it| it.center);
        self.best = Some(Thickness {
            thickness: thickness.max(best[0]),
            center,
            excess: excess.max(best[1]),
        });
        true
    }

    /// A sample's distance from one side's true surface: as estimated, and with the full allowance. A face
    /// with a greater sag may be nearer than the nearest face, which gives `least`.
    fn true_distance(&mut self, side: usize, sample: &Sample, mut least: [f64; 2]) -> [f64; 2] {
        let (mesh, point) = (self.mesh(side), self.local(side, &sample.point));
        let (sags, faceting) = (&mut self.sags[side], self.faceting[side]);
        let greatest = *self.greatest_allowances[side].get_or_insert_with(|| {
            let of_faces = self.faces[side].iter().map(|&face| sags.of(face));
            of_faces.map(|sag| faceting.allowance(&sag, Bulge::greatest)).fold(0.0, f64::max)
        });
        let limit = least[0].max(least[1]) + greatest;
        if limit > sample.nearest[side].distance {
            self.context.traverser.faces_near(mesh, &point, limit, |face| {
                let (sag, triangle) = (sags.of(face), sags.triangle(face));
                let nearest = on_triangle(&point, &triangle);
                let (distance, there) =
                    ((nearest - point).norm(), |it: &Bulge| it.at(&triangle, &nearest));
                least[0] = least[0].min(distance - there(&sag.estimate));
                least[1] = least[1].min(distance - faceting.allowance(&sag, there));
                limit
            });
        }
        least
    }
}
