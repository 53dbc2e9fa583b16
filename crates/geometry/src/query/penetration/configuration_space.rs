//! The configuration space: the second mesh's translations. An offset is *free* if the meshes are apart there.
//!
//! Both solids are shrunk very slightly, so an exact fit has a little room, and flush sides cannot slide
//! through each other unnoticed. Each pair of triangles then blocks a convex set of offsets.

use crate::math::Vec3;
use crate::math::half_spaces::{HalfSpace, nearest_point};
use crate::query::contains::contained_vertex;
use crate::query::context::Context;
use crate::query::impact::first_contact_along;
use crate::query::inset_pair::InsetPair;
use crate::triangle::intersection::triangles_intersect;
use crate::triangle::sweep::{TimeInterval, contact_interval};

/// A descent stops after this many sweeps. It is free wherever it stops.
const MAX_SWEEPS: usize = 200;

pub(super) struct ConfigurationSpace<'a> {
    pub surfaces: InsetPair<'a>,
    pub context: &'a mut Context,
}

/// Two triangles, and the offsets on the free side of a plane between them.
#[derive(Clone, Copy)]
pub(super) struct BlockingPair {
    faces: [u32; 2],
    free: HalfSpace,
}

/// How the meshes lie at an offset.
#[derive(PartialEq)]
enum OffsetState {
    Free,
    /// With two triangles that intersect.
    Crossing([u32; 2]),
    /// One is inside the other.
    Contained,
}

/// A free offset, and the contacts that keep it from coming nearer the origin.
pub(super) struct Minimum {
    pub offset: Vec3,
    pub contacts: Vec<BlockingPair>,
}

impl Minimum {
    /// The faces of the contact whose normal is most nearly along the offset.
    pub fn holding_faces(&self) -> Option<[u32; 2]> {
        let along = |contact: &&BlockingPair| contact.free.normal.dot(&self.offset);
        self.contacts.iter().max_by(|a, b| along(a).total_cmp(&along(b))).map(|it| it.faces)
    }
}

/// The least offset along a normal at which it separates two triangles.
fn clearing(surfaces: &InsetPair, faces: [u32; 2], normal: &Vec3) -> f64 {
    let [a, b] = surfaces.triangles(faces);
    let [on_a, on_b] =
        [a, b].map(|triangle| Vec3::from(triangle.map(|corner| (corner - a[0]).dot(normal))));
    on_a.max() - on_b.min()
}

impl ConfigurationSpace<'_> {
    /// The clearance that a free offset keeps, so that sliding does not catch on a neighbour's edge.
    pub fn skin(&self) -> f64 {
        self.surfaces.inset / 4.0
    }

    fn probe(&mut self, offset: &Vec3) -> OffsetState {
        let (moved, mut found) = (self.surfaces.moved(offset), None);
        let searched = self.context.search(&moved.pair, &mut |a, b| {
            let [ours, theirs] = moved.triangles([a, b]);
            found = triangles_intersect(&ours, &theirs).then_some([a, b]);
            found.is_some()
        });
        match found {
            Some(faces) => OffsetState::Crossing(faces),
            None if searched.is_some() && contained_vertex(&moved, self.context).is_some() => {
                OffsetState::Contained
            }
            None => OffsetState::Free,
        }
    }

    pub fn is_free(&mut self, offset: &Vec3) -> bool {
        self.probe(offset) == OffsetState::Free
    }

    /// The first triangles to meet as the offset moves on from `from`, if any do.
    fn sweep(&mut self, from: &Vec3, motion: &Vec3) -> Option<([u32; 2], TimeInterval)> {
        first_contact_along(&self.surfaces.moved(from), motion, self.context)
    }

    /// The first free offset along a unit direction, if it is within `limit`. Each jump clears one
    /// pair of triangles, so none passes over a free offset.
    pub fn exit(&mut self, direction: &Vec3, limit: f64) -> Option<Vec3> {
        let (mut length, mut least) = (0.0, self.skin());
        while length < limit {
            let offset = direction * length;
            let jump = match self.probe(&offset) {
                OffsetState::Crossing(faces) => {
                    let triangles = self.surfaces.moved(&offset).triangles(faces);
                    contact_interval(&triangles, direction, f64::INFINITY)
                        .map_or(0.0, |interval| interval.leave.min(limit))
                }
                OffsetState::Free => return Some(offset),
                // One is buried in the other, and must first reach its surface.
                OffsetState::Contained => {
                    let left = limit - length;
                    self.sweep(&offset, &(direction * left))?.1.leave.min(1.0) * left
                }
            };
            // Rounding can hide the end of a graze, so a run of short jumps is made to speed up.
            least = if jump < least { 2.0 * least } else { self.skin() };
            length += jump + least;
        }
        None
    }

    /// Slides from a free offset towards the origin, through free offsets only, until it is held.
    ///
    /// It heads for the point nearest the origin that its contacts allow, and gains a contact
    /// wherever it is stopped. On arrival it drops those that it has slid off.
    pub fn descend(&mut self, mut offset: Vec3) -> Minimum {
        let (skin, mut contacts, mut arrived_at) =
            (self.skin(), Vec::<BlockingPair>::new(), f64::INFINITY);
        for _ in 0..MAX_SWEEPS {
            let half_spaces: Vec<_> = contacts.iter().map(|contact| contact.free).collect();
            let motion = nearest_point(&half_spaces, skin / 64.0).unwrap_or(offset) - offset;
            let stopped =
                (motion.norm() > skin / 8.0).then(|| self.sweep(&offset, &motion)).flatten();
            if let Some((faces, interval)) = stopped {
                let Some(normal) =
                    interval.axis.try_normalize(0.0).filter(|_| interval.enter >= 0.0)
                else {
                    break;
                };
                let wanted = clearing(&self.surfaces, faces, &normal) + skin;
                offset += motion
                    * ((wanted - offset.dot(&normal)) / motion.dot(&normal))
                        .max(0.0)
                        .min(interval.enter);
                let free = HalfSpace { normal, offset: wanted.min(offset.dot(&normal)) };
                contacts.push(BlockingPair { faces, free });
                continue;
            }
            offset += if motion.norm() > skin / 8.0 { motion } else { Vec3::zeros() };
            let (moved, before) = (self.surfaces.moved(&offset), contacts.len());
            contacts.retain(|it| {
                contact_interval(&moved.triangles(it.faces), &-it.free.normal, 4.0 * skin).is_some()
            });
            if contacts.len() == before || offset.norm() > arrived_at - skin {
                break;
            }
            arrived_at = offset.norm();
        }
        Minimum { offset, contacts }
    }

    /// The same minimum for the solids at their true size, if they have room for it.
    pub fn at_true_size(&self, Minimum { offset, contacts }: &Minimum) -> Vec3 {
        let exact = InsetPair::exact(&self.surfaces.pair);
        let half_space =
            |&BlockingPair { faces, free: HalfSpace { normal, .. } }: &BlockingPair| HalfSpace {
                normal,
                offset: clearing(&exact, faces, &normal),
            };
        let found =
            nearest_point(&contacts.iter().map(half_space).collect::<Vec<_>>(), self.skin() / 64.0);
        found.filter(|found| (found - offset).norm() < 1e3 * self.surfaces.inset).unwrap_or(*offset)
    }
}
