//! How deeply objects overlap, and where.

use rayon::prelude::*;

use super::collision_world::CollisionWorld;
use super::handle::Handle;
use super::queries::{Against, OtherSide};
use crate::error::{Error, Result};
use crate::query::curves::crossing_curves;
use crate::query::manifold::contacts::{Contact, manifold};
use crate::query::penetration::{Penetration, penetration};
use crate::query::volume::overlap_volume;
use crate::shape::placed::{Placed, PlacedMesh};

/// The answers are those of [`Query`](crate::Query), in world coordinates. A question about two
/// handles ignores the filters.
impl CollisionWorld {
    /// A translation of `b` that separates it from `a`.
    pub fn penetration(&self, a: Handle, b: Handle) -> Result<Penetration> {
        let [a, b] = self.placed([a, b])?;
        penetration(&a, &b, &mut self.contexts().guard()).finite()
    }

    /// The same for every pair in contact, on all threads, sorted by handle.
    pub fn penetrations(&mut self, against: Against) -> Result<Vec<([Handle; 2], Penetration)>> {
        let (contacts, other) = (self.contacts(against)?, OtherSide::new(against)?);
        let answer = |[a, b]: [Handle; 2]| {
            self.engine.stop.check()?;
            let second = match &other {
                OtherSide::Itself => self.placed([b])?[0],
                OtherSide::World(world) => world.placed([b])?[0],
                OtherSide::Object(set, _) => set.colliders[0].placed(),
            };
            let found = penetration(&self.placed([a])?[0], &second, &mut self.contexts().guard());
            Ok(([a, b], found.finite()?))
        };
        contacts.into_par_iter().map(answer).collect()
    }

    /// The contact manifold of two objects. See [`Query::manifold`](crate::Query::manifold).
    pub fn manifold(&self, a: Handle, b: Handle, margin: f64) -> Result<Vec<Contact>> {
        let [a, b] = self.placed([a, b])?;
        manifold(&a, &b, margin, &mut self.contexts().guard())
    }

    /// The volume that two objects share, if both are closed. It fails unless both are meshes with no
    /// padding.
    pub fn overlap_volume(&self, a: Handle, b: Handle) -> Result<Option<f64>> {
        let [a, b] = self.meshes([a, b], "an overlap volume")?;
        Ok(overlap_volume(&a, &b, &mut self.contexts().guard()))
    }

    /// The curves along which two objects' surfaces cross. It fails unless both are meshes with no
    /// padding.
    pub fn crossing_curves(&self, a: Handle, b: Handle) -> Result<Vec<Vec<[f64; 3]>>> {
        let [a, b] = self.meshes([a, b], "a crossing curve")?;
        let curves = crossing_curves(&a, &b, &mut self.contexts().guard());
        Ok(curves.iter().map(|curve| curve.iter().map(|&point| point.into()).collect()).collect())
    }

    fn meshes(&self, objects: [Handle; 2], question: &str) -> Result<[PlacedMesh<'_>; 2]> {
        let [Some(a), Some(b)] = self.placed(objects)?.map(|it| it.as_mesh()) else {
            return Err(Error::new(format_args!("{question} needs two meshes with no padding")));
        };
        Ok([a, b])
    }

    fn placed<const N: usize>(&self, objects: [Handle; N]) -> Result<[Placed<'_>; N]> {
        let mut indices = [0; N];
        for (index, object) in indices.iter_mut().zip(objects) {
            *index = self.handles.index(object)?;
        }
        Ok(indices.map(|index| self.set.colliders[index].placed()))
    }
}
