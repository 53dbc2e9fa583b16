//! Drops the shells whose holes are too large, such as a bin, a bowl or a sheet.
//!
//! Only the part of a filling that is exposed counts. An axle with no end caps is solid if its ends are
//! buried in wheels.

use std::collections::HashMap;

use super::gaps::Filler;
use super::shells::Shells;
use crate::math::Vec3;
use crate::math::disjoint_sets::DisjointSets;
use crate::triangle::frame::normal;

/// The most that one hole may cover of the shell's outline, seen along the hole's normal.
const MAX_HOLE_SHARE: f64 = 0.25;
/// The most that all the filling may be of the shell's area.
const MAX_FILLING_SHARE: f64 = 1.0 / 3.0;
/// The points at which a shell's filling is tested for being buried.
const SAMPLES: f64 = 48.0;
/// Only so many of a shell's largest holes are compared with its outline.
const MAX_HOLES: usize = 8;

/// The fillers are the last faces of the shells' surface.
pub(super) fn drop_open_shells(shells: &mut Shells, fillers: &[Filler]) {
    let first_filler = (shells.of_face.len() - fillers.len()) as u32;
    let mut faces: Vec<u32> = (0..shells.of_face.len() as u32).collect();
    faces.sort_by_key(|&face| shells.of_face[face as usize]);
    let of_face = shells.of_face;
    let filled = faces.chunk_by(|&a, &b| of_face[a as usize] == of_face[b as usize]);
    let filled = filled.map(|faces| {
        let own = &faces[faces.partition_point(|&face| face < first_filler)..];
        let own = own.iter().map(|&face| (face, fillers[(face - first_filler) as usize]));
        Filled { faces, fillers: own.collect() }
    });
    let mut doubtful: Vec<_> = filled.collect();
    doubtful.retain(|it| !it.are_holes_small(shells, &vec![1.0; it.fillers.len()]));
    // Dropping one shell may expose the filling of another.
    let mut before = usize::MAX;
    while doubtful.len() < before {
        before = doubtful.len();
        doubtful.retain(|it| {
            let exposures = it.exposures(shells);
            let is_kept = it.are_holes_small(shells, &exposures);
            shells.list[of_face[it.faces[0] as usize] as usize].sign = is_kept.into();
            is_kept
        });
    }
}

/// One shell's faces, and those of them that fill its gaps, in order of their rounds.
struct Filled<'a> {
    faces: &'a [u32],
    fillers: Vec<(u32, Filler)>,
}

fn vector_area(shells: &Shells, face: u32) -> Vec3 {
    normal(&shells.surface.triangle(face)) / 2.0
}

impl Filled<'_> {
    /// The fraction of each filler that does not have solid on both sides.
    fn exposures(&self, shells: &mut Shells) -> Vec<f64> {
        let areas: Vec<_> =
            self.fillers.iter().map(|it| vector_area(shells, it.0).norm()).collect();
        let total: f64 = areas.iter().sum();
        let exposure = |(&(face, _), area): (&(u32, Filler), f64)| {
            let share = SAMPLES * area / total;
            if share.is_nan() || share < 1e-3 {
                return 1.0;
            }
            let [a, b, c] = shells.surface.triangle(face);
            let count = share.ceil() as u32;
            let is_exposed = |&k: &u32| {
                // Equal strips from the first corner, with golden-ratio steps across them.
                let out = ((f64::from(k) + 0.5) / f64::from(count)).sqrt();
                let across = (0.5 + 0.618_034 * f64::from(k)).fract();
                let sample = shells.sample(face, a.lerp(&b.lerp(&c, across), out));
                !shells.sides(&sample).is_buried()
            };
            (0..count).filter(is_exposed).count() as f64 / f64::from(count)
        };
        self.fillers.iter().zip(areas).map(exposure).collect()
    }

    fn are_holes_small(&self, shells: &Shells, exposures: &[f64]) -> bool {
        let exposed = self.fillers.iter().zip(exposures);
        let areas: Vec<_> = exposed.map(|(it, &share)| vector_area(shells, it.0) * share).collect();
        if areas.iter().map(Vec3::norm).sum::<f64>()
            > MAX_FILLING_SHARE * shells.of(self.faces[0]).area
        {
            return false;
        }
        let mut holes = self.holes(&areas);
        holes.sort_by(|a, b| b.norm_squared().total_cmp(&a.norm_squared()));
        holes.dedup_by(|a, b| (*a - *b).norm() <= 0.1 * b.norm());
        holes.iter().take(MAX_HOLES).all(|hole| {
            // Both sides of the inequality have a further factor of the hole's area.
            let projected = self.faces.iter().map(|&it| vector_area(shells, it).dot(hole).abs());
            hole.norm_squared() <= MAX_HOLE_SHARE * projected.sum::<f64>() / 2.0
        })
    }

    /// The vector area of each hole that was still open before each round. Two holes that a crack joins
    /// are thereby seen one at a time.
    fn holes(&self, areas: &[Vec3]) -> Vec<Vec3> {
        let mut sets = DisjointSets::new(areas.len());
        let mut sums = areas.to_vec();
        let mut at_vertex = HashMap::new();
        let mut holes = Vec::new();
        let mut end = areas.len();
        for round in self.fillers.chunk_by(|a, b| a.1.round == b.1.round).rev() {
            let numbers = (end - round.len()) as u32..end as u32;
            for (number, (_, filler)) in numbers.clone().zip(round) {
                for corner in filler.corners {
                    let other = *at_vertex.entry(corner).or_insert(number);
                    let [a, b] = [number, other].map(|it| sets.root(it) as usize);
                    if a != b {
                        sums[a.min(b)] = sums[a] + sums[b];
                        sets.join(number, other);
                    }
                }
            }
            // A set is named by its least member, so one that grew is named by a filler of this round.
            holes.extend(numbers.filter(|&it| sets.root(it) == it).map(|it| sums[it as usize]));
            end -= round.len();
        }
        holes
    }
}
