//! How deeply objects overlap, and where.

use rayon::prelude::*;

use super::CollisionWorld;
use super::handle::Handle;
use super::questions::{Against, Other};
use crate::base::error::Result;
use crate::collision::collider::Placed;
use crate::collision::narrow_phase::{MeshPair, Scratch, TestCounts};
use crate::collision::query::Penetration;

/// The answers are those of [`Query`](crate::Query), in world coordinates. A question about two
/// handles ignores the filters.
impl CollisionWorld {
    /// A translation of `b` that separates it from `a`.
    pub fn penetration(&self, a: Handle, b: Handle) -> Result<Penetration> {
        Ok(penetration(self.placed([a, b])?, self.scratch().guard().get()))
    }

    /// The same for every pair in contact, on all threads, sorted by handle.
    pub fn penetrations(&mut self, against: Against) -> Result<Vec<([Handle; 2], Penetration)>> {
        let (contacts, other) = (self.contacts(against)?, Other::new(against)?);
        let answer = |[a, b]: [Handle; 2]| {
            let second = match &other {
                Other::Itself => self.placed([b])?[0],
                Other::World(world) => world.placed([b])?[0],
                Other::Object(set, _) => set.colliders[0].placed(),
            };
            Ok(([a, b], penetration([self.placed([a])?[0], second], self.scratch().guard().get())))
        };
        contacts.into_par_iter().map(answer).collect()
    }

    /// The volume that two objects share, if both meshes are closed.
    pub fn overlap_volume(&self, a: Handle, b: Handle) -> Result<Option<f64>> {
        let ([a, b], mut scratch) = (self.placed([a, b])?, self.scratch().guard());
        let volume =
            scratch.get().overlap_volume(&MeshPair::new(&a, &b), &mut TestCounts::default());
        Ok(volume.map(|volume| volume * a.scale.powi(3)))
    }

    /// The curves along which two objects' surfaces cross.
    pub fn crossing_curves(&self, a: Handle, b: Handle) -> Result<Vec<Vec<[f64; 3]>>> {
        let ([a, b], mut scratch) = (self.placed([a, b])?, self.scratch().guard());
        let curves =
            scratch.get().crossing_curves(&MeshPair::new(&a, &b), &mut TestCounts::default());
        Ok(curves
            .iter()
            .map(|curve| curve.iter().map(|point| a.to_world(point).into()).collect())
            .collect())
    }

    fn placed<const N: usize>(&self, objects: [Handle; N]) -> Result<[Placed<'_>; N]> {
        let mut indices = [0; N];
        for (index, object) in indices.iter_mut().zip(objects) {
            *index = self.handles.index(object)?;
        }
        Ok(indices.map(|index| self.set.colliders[index].placed()))
    }
}

fn penetration([a, b]: [Placed; 2], scratch: &mut Scratch) -> Penetration {
    let separation = scratch.separation(&MeshPair::new(&a, &b), &mut TestCounts::default());
    Penetration::of(a.rotation * separation * a.scale)
}
