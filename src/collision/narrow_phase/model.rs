//! A narrow phase's own form of a mesh, and one of those for every collider.

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::{ScratchLease, TestCounts};
use crate::collision::collider::{Collider, Placed};
use crate::collision::mesh::Mesh;

/// What a narrow phase precomputes for a mesh, and its test on two of them.
pub(crate) trait Model: Send + Sync + Sized + 'static {
    /// Whether `new` depends on the scale. If not, all sizes of a mesh share one model.
    const IS_SCALED: bool = false;

    fn new(mesh: &Mesh, scale: f64) -> Self;

    /// Whether two meshes, each with its model, are in contact.
    fn touches(
        models: [&Self; 2],
        placed: [&Placed; 2],
        scratch: &mut ScratchLease,
        counts: &mut TestCounts,
    ) -> bool;
}

/// The models of a list of colliders, each of which is in the slot of its index.
pub(super) trait Models: Send + Sync {
    fn touch(
        &self,
        pair: [&Collider; 2],
        scratch: &mut ScratchLease,
        counts: &mut TestCounts,
    ) -> bool;
}

struct Table<M> {
    models: Vec<M>,
    /// An index into `models` for each collider.
    indices: Vec<u32>,
}

pub(super) fn models<M: Model>(colliders: &[Collider]) -> Box<dyn Models> {
    let (mut seen, mut distinct) = (HashMap::new(), Vec::new());
    let index = |collider| {
        let &Collider { ref shape, scale, .. } = collider;
        let key = (Arc::as_ptr(&shape.mesh), M::IS_SCALED.then_some(scale.to_bits()));
        *seen.entry(key).or_insert_with(|| {
            distinct.push(collider);
            distinct.len() as u32 - 1
        })
    };
    let indices = colliders.iter().map(index).collect();
    let models = distinct.par_iter().map(|it| M::new(&it.shape.mesh, it.scale)).collect();
    Box::new(Table { models, indices })
}

impl<M: Model> Models for Table<M> {
    fn touch(
        &self,
        [a, b]: [&Collider; 2],
        scratch: &mut ScratchLease,
        counts: &mut TestCounts,
    ) -> bool {
        let model = |it: &Collider| &self.models[self.indices[it.slot as usize] as usize];
        M::touches([model(a), model(b)], [&a.placed(), &b.placed()], scratch, counts)
    }
}
