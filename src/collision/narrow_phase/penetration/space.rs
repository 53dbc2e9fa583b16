//! The space of the second mesh's translations. An offset is *free* if the meshes are apart there.
//!
//! Both solids are shrunk by a hair, so an exact fit has a little room, and flush sides cannot slide
//! through each other unnoticed. Each pair of triangles then blocks a convex set of offsets.

use crate::base::Vec3;
use crate::base::half_spaces::{HalfSpace, nearest_point};
use crate::collision::narrow_phase::slide::{Passage, passage};
use crate::collision::narrow_phase::surfaces::Surfaces;
use crate::collision::narrow_phase::triangle::triangles_intersect;
use crate::collision::narrow_phase::{Scratch, TestCounts};

/// A descent stops after this many sweeps. It is free wherever it stops.
const MAX_SWEEPS: usize = 200;

pub(super) struct Space<'a> {
    pub surfaces: Surfaces<'a>,
    pub scratch: &'a mut Scratch,
    pub counts: &'a mut TestCounts,
}

/// Two triangles, and the offsets on the free side of a plane between them.
#[derive(Clone, Copy)]
pub(super) struct Contact {
    faces: [u32; 2],
    free: HalfSpace,
}

/// A free offset, and the contacts that keep it from coming nearer the origin.
pub(super) struct Minimum {
    pub offset: Vec3,
    pub contacts: Vec<Contact>,
}

/// The least offset along a normal at which it separates two triangles.
fn clearing(surfaces: &Surfaces, faces: [u32; 2], normal: &Vec3) -> f64 {
    let [a, b] = surfaces.triangles(faces);
    let [on_a, on_b] =
        [a, b].map(|triangle| Vec3::from(triangle.map(|corner| (corner - a[0]).dot(normal))));
    on_a.max() - on_b.min()
}

impl Space<'_> {
    /// The clearance that a free offset keeps, so that sliding does not catch on a neighbour's edge.
    pub fn skin(&self) -> f64 {
        self.surfaces.inset / 4.0
    }

    /// Two triangles that intersect at an offset, or else whether it is free.
    fn probe(&mut self, offset: &Vec3) -> Result<[u32; 2], bool> {
        let (moved, mut found) = (self.surfaces.moved(offset), None);
        let searched = self.scratch.search(&moved.pair, self.counts, &mut |a, b| {
            let [ours, theirs] = moved.triangles([a, b]);
            found = triangles_intersect(&ours, &theirs).then_some([a, b]);
            found.is_some()
        });
        found.ok_or_else(|| searched.is_none() || self.scratch.contained_vertex(&moved).is_none())
    }

    pub fn is_free(&mut self, offset: &Vec3) -> bool {
        self.probe(offset) == Err(true)
    }

    /// The first triangles to meet as the offset moves on from `from`, if any do.
    fn sweep(&mut self, from: &Vec3, motion: &Vec3) -> Option<([u32; 2], Passage)> {
        self.scratch.first_meeting(&self.surfaces.moved(from), motion, self.counts)
    }

    /// The first free offset along a unit direction, if it is within `limit`. Each jump clears one
    /// pair of triangles, so none passes over a free offset.
    pub fn exit(&mut self, direction: &Vec3, limit: f64) -> Option<Vec3> {
        let (mut length, mut least) = (0.0, self.skin());
        while length < limit {
            let offset = direction * length;
            let jump = match self.probe(&offset) {
                Ok(faces) => {
                    let triangles = self.surfaces.moved(&offset).triangles(faces);
                    passage(&triangles, direction, f64::INFINITY)
                        .map_or(0.0, |met| met.leave.min(limit))
                }
                Err(true) => return Some(offset),
                // One is buried in the other, and must first reach its surface.
                Err(false) => {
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
            (self.skin(), Vec::<Contact>::new(), f64::INFINITY);
        for _ in 0..MAX_SWEEPS {
            let half_spaces: Vec<_> = contacts.iter().map(|contact| contact.free).collect();
            let motion = nearest_point(&half_spaces, skin / 64.0).unwrap_or(offset) - offset;
            let stopped =
                (motion.norm() > skin / 8.0).then(|| self.sweep(&offset, &motion)).flatten();
            if let Some((faces, met)) = stopped {
                let Some(normal) = met.axis.try_normalize(0.0).filter(|_| met.enter >= 0.0) else {
                    break;
                };
                let wanted = clearing(&self.surfaces, faces, &normal) + skin;
                offset += motion
                    * ((wanted - offset.dot(&normal)) / motion.dot(&normal))
                        .max(0.0)
                        .min(met.enter);
                let free = HalfSpace { normal, offset: wanted.min(offset.dot(&normal)) };
                contacts.push(Contact { faces, free });
                continue;
            }
            offset += if motion.norm() > skin / 8.0 { motion } else { Vec3::zeros() };
            let (moved, before) = (self.surfaces.moved(&offset), contacts.len());
            contacts.retain(|it| {
                passage(&moved.triangles(it.faces), &-it.free.normal, 4.0 * skin).is_some()
            });
            if contacts.len() == before || offset.norm() > arrived_at - skin {
                break;
            }
            arrived_at = offset.norm();
        }
        Minimum { offset, contacts }
    }

    /// The same minimum for the solids at their true size, if they have room for it.
    pub fn unshrunk(&self, Minimum { offset, contacts }: &Minimum) -> Vec3 {
        let exact = Surfaces::exact(&self.surfaces.pair);
        let half_space = |&Contact { faces, free: HalfSpace { normal, .. } }: &Contact| HalfSpace {
            normal,
            offset: clearing(&exact, faces, &normal),
        };
        let found =
            nearest_point(&contacts.iter().map(half_space).collect::<Vec<_>>(), self.skin() / 64.0);
        found.filter(|found| (found - offset).norm() < 1e3 * self.surfaces.inset).unwrap_or(*offset)
    }
}
