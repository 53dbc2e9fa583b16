//! A narrow phase's own form of a mesh, and one of those for every collider.

use std::collections::HashMap;
use std::sync::Arc;

use geometry::bvh::recording::Recording;
use geometry::query::context::Context;
use geometry::query::pair::MeshPair;
use geometry::shape::collider::Collider;
use geometry::shape::mesh::Mesh;
use geometry::shape::placed::PlacedMesh;
use rayon::prelude::*;

/// What a narrow phase precomputes for a mesh, and its test on two of them.
pub(super) trait Model: Send + Sync + Sized + 'static {
    /// Whether `new` depends on the scale. If not, all sizes of a mesh share one model.
    const IS_SCALED: bool = false;

    fn new(mesh: &Mesh, scale: f64) -> Self;

    /// Whether two meshes, each with its model, are in contact.
    fn touches(models: [&Self; 2], placed: [&PlacedMesh; 2], context: &mut Context) -> bool;

    /// Records the descent that `touches` makes, if it has one to show.
    fn record(_models: [&Self; 2], _pair: &MeshPair, _recording: &Recording) {}
}

/// The models of a list of colliders, each of which is in the slot of its index.
pub(super) trait Models: Send + Sync {
    fn touch(&self, pair: [&Collider; 2], context: &mut Context) -> bool;

    fn record(&self, pair: [&Collider; 2], recording: &Recording);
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
        let key = (Arc::as_ptr(shape.mesh()), M::IS_SCALED.then_some(scale.to_bits()));
        *seen.entry(key).or_insert_with(|| {
            distinct.push(collider);
            distinct.len() as u32 - 1
        })
    };
    let indices = colliders.iter().map(index).collect();
    let models = distinct.par_iter().map(|it| M::new(it.shape.mesh(), it.scale)).collect();
    Box::new(Table { models, indices })
}

impl<M: Model> Models for Table<M> {
    fn touch(&self, [a, b]: [&Collider; 2], context: &mut Context) -> bool {
        M::touches([self.of(a), self.of(b)], [&a.placed_mesh(), &b.placed_mesh()], context)
    }

    fn record(&self, [a, b]: [&Collider; 2], recording: &Recording) {
        M::record(
            [self.of(a), self.of(b)],
            &MeshPair::new(&a.placed_mesh(), &b.placed_mesh()),
            recording,
        );
    }
}

impl<M> Table<M> {
    fn of(&self, collider: &Collider) -> &M {
        &self.models[self.indices[collider.slot as usize] as usize]
    }
}
