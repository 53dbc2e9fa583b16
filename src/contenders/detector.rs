//! The chosen narrow phase, with its models of a list of colliders.

use geometry::bvh::recording::{Observer, Outline, Recording, Stage};
use geometry::query::context::Context;
use geometry::query::intersect::{in_contact, record_relation};
use geometry::query::pair::MeshPair;
use geometry::shape::collider::Collider;
use geometry::world::narrow_phase::{ContactTest, Exact};

use super::kind::NarrowPhaseKind;
use super::model::Models;

pub(crate) struct Detector {
    kind: NarrowPhaseKind,
    models: Option<Box<dyn Models>>,
}

impl Detector {
    /// For these colliders only, each of which is in the slot of its index.
    pub fn new(kind: NarrowPhaseKind, colliders: &[Collider]) -> Self {
        Self { kind, models: kind.models(colliders) }
    }

    /// The tests that [`touch`](Self::touch) makes on two surfaces, as far as it shows them.
    pub fn traversal(&self, [a, b]: [&Collider; 2]) -> Vec<Stage> {
        let recording = Recording::default();
        let is_pruned = self.kind.tests_spheres_first() && !a.spheres_overlap(b);
        if self.kind.tests_spheres_first() {
            let spheres = [a, b].map(|it| Outline::Sphere {
                center: it.shape.pivot,
                radius: it.shape.bounding_radius,
            });
            recording.see(|| Stage::of_volumes("the bounding spheres", spheres, is_pruned));
        }
        match &self.models {
            _ if is_pruned || self.kind == NarrowPhaseKind::Sphere => {}
            Some(models) => models.record([a, b], &recording),
            None => record_relation(&MeshPair::new(&a.placed_mesh(), &b.placed_mesh()), &recording),
        }
        recording.take()
    }
}

impl ContactTest for Detector {
    fn tests_spheres_first(&self) -> bool {
        self.kind.tests_spheres_first()
    }

    #[inline(always)]
    fn shapes_touch(&self, [a, b]: [&Collider; 2], context: &mut Context) -> bool {
        match &self.models {
            Some(models) => models.touch([a, b], context),
            None if self.kind == NarrowPhaseKind::Sphere => true,
            None => in_contact(&a.placed(), &b.placed(), context),
        }
    }

    fn task_size(&self, pairs: usize) -> usize {
        if self.models.is_none() { Exact.task_size(pairs) } else { (pairs / 64).max(4) }
    }
}
