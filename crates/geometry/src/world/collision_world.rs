//! The world's objects: adding, reading, changing and removing them.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::candidates::CandidateSearch;
use super::engine::QueryEngine;
use super::filter::{Filter, Filters};
use super::handle::{Handle, HandleTable};
use super::object::Object;
use super::set::ColliderSet;
use super::stop::StopFlag;
use super::subset::Subset;
use crate::broad_phase::{BroadPhase, BroadPhaseKind, BroadPhaseOptions, PairFinder};
use crate::error::Result;
use crate::math::aabb::Aabb;
use crate::math::pose::{Pose, check_scale};
use crate::query::pool::ContextPool;
use crate::shape::any::Shape;
use crate::shape::collider::Collider;

type BroadPhaseFactory = Arc<dyn Fn() -> Box<dyn BroadPhase + Send> + Send + Sync>;

/// A set of posed meshes that answers which of them are in contact, and how near the rest are.
///
/// Answers are exact. Two objects are in contact if their surfaces cross or touch, or if one is
/// inside the other and that one is closed. A method that takes a [`Handle`] fails with
/// [`ErrorKind::StaleHandle`](crate::ErrorKind::StaleHandle) unless it names an object of this world.
///
/// ```
/// use std::sync::Arc;
/// use collision_lab_geometry::{Against, CollisionWorld, Mesh, Object, Pose};
///
/// let corners = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
/// let mesh = Arc::new(Mesh::new(&corners, &[[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]])?);
/// let mut world = CollisionWorld::new();
/// let a = world.add(Object::new(mesh.clone()))?;
/// let b = world.add(Object::new(mesh).with_pose(Pose::from_position([3.0, 0.0, 0.0])?))?;
/// assert_eq!(world.nearest(Against::Itself)?.map(|pair| pair.distance), Some(2.0));
///
/// world.set_pose(b, Pose::from_position([0.5, 0.0, 0.0])?)?;
/// assert_eq!(world.contacts(Against::Itself)?, [[a, b]]);
/// # Ok::<(), collision_lab_geometry::Error>(())
/// ```
pub struct CollisionWorld {
    pub(super) set: ColliderSet,
    pub(super) handles: HandleTable,
    pub(super) filters: Filters,
    factory: BroadPhaseFactory,
    pub(super) engine: QueryEngine,
}

impl Default for CollisionWorld {
    fn default() -> Self {
        Self::new()
    }
}

/// The clone shares the shapes, and has no [stop flag](CollisionWorld::set_stop). The original's
/// handles name the same objects in it. A handle that either gives out later is stale in the other.
impl Clone for CollisionWorld {
    fn clone(&self) -> Self {
        Self {
            set: self.set.clone(),
            handles: self.handles.fork(),
            filters: self.filters.clone(),
            ..Self::of_factory(self.factory.clone(), self.engine.candidate_search.is_auto)
        }
    }
}

impl CollisionWorld {
    /// An empty world with the `auto` broad phase.
    pub fn new() -> Self {
        Self::with_broad_phase(BroadPhaseKind::Auto)
    }

    /// An empty world with a built-in broad phase. The broad phase finds the candidate pairs among
    /// the world's own objects. Every complete one gives the same answers.
    pub fn with_broad_phase(kind: BroadPhaseKind) -> Self {
        Self::with_options(kind, BroadPhaseOptions::DEEP)
    }

    /// An empty world with a built-in broad phase and its options.
    #[doc(hidden)]
    pub fn with_options(kind: BroadPhaseKind, options: BroadPhaseOptions) -> Self {
        Self::of_factory(Arc::new(move || kind.build(&options)), kind == BroadPhaseKind::Auto)
    }

    /// An empty world with a broad phase of your own. `make` gives a fresh instance, since each
    /// task of a batch needs one.
    pub fn with_custom_broad_phase<B: BroadPhase + Send + 'static>(
        make: impl Fn() -> B + Send + Sync + 'static,
    ) -> Self {
        Self::of_factory(Arc::new(move || Box::new(make())), false)
    }

    fn of_factory(factory: BroadPhaseFactory, is_auto: bool) -> Self {
        let search = CandidateSearch::new(PairFinder::of(factory()), is_auto);
        Self {
            set: ColliderSet::default(),
            handles: HandleTable::new(),
            filters: Filters::default(),
            factory,
            engine: QueryEngine::new(search, StopFlag::default()),
        }
    }

    pub(super) fn new_engine(&self) -> QueryEngine {
        let is_auto = self.engine.candidate_search.is_auto;
        let search = CandidateSearch::new(PairFinder::of((self.factory)()), is_auto);
        QueryEngine::new(search, self.engine.stop.clone())
    }

    pub(super) fn all(&self) -> Subset<'_> {
        Subset::all(&self.set, &self.filters)
    }

    /// Lets another thread interrupt the questions about pairs, those of batches included. While `stop`
    /// is set, they begin no more pairs and fail with
    /// [`ErrorKind::Interrupted`](crate::ErrorKind::Interrupted). Do not clear it before the question
    /// has returned. The world can then be used again.
    pub fn set_stop(&mut self, stop: Option<Arc<AtomicBool>>) {
        self.engine.stop = StopFlag(stop);
    }

    /// Adds an object. It fails if the object's scale is out of range.
    pub fn add(&mut self, object: Object) -> Result<Handle> {
        Ok(self.add_collider(object.collider()?, object.filter))
    }

    /// Adds an object whose shape is already prepared, such as one that is held by its centre of mass.
    #[doc(hidden)]
    pub fn add_collider(&mut self, collider: Collider, filter: Filter) -> Handle {
        let handle = self.handles.insert(self.len());
        self.filters.set(handle.slot, filter);
        self.set.push(Collider { slot: handle.slot, ..collider }, filter);
        handle
    }

    /// Makes room for this many more objects.
    #[doc(hidden)]
    pub fn reserve(&mut self, count: usize) {
        self.set.colliders.reserve(count);
        self.set.aabbs.reserve(count);
    }

    /// Removes an object, with the ignored pairs that it is in, and gives it back.
    pub fn remove(&mut self, object: Handle) -> Result<Object> {
        let (index, removed) = (self.handles.index(object)?, self.object(object)?);
        self.set.swap_remove(index);
        if let Some(moved) = self.set.colliders.get(index) {
            self.handles.relocate(moved.slot, index);
        }
        self.handles.remove(object.slot);
        self.filters.clear(object.slot);
        Ok(removed)
    }

    /// An object as it now is.
    pub fn object(&self, object: Handle) -> Result<Object> {
        let collider = &self.set.colliders[self.handles.index(object)?];
        Ok(Object::of(collider, self.filters.get(collider.slot)))
    }

    /// An AABB around an object, slightly larger than the tightest.
    pub fn aabb(&self, object: Handle) -> Result<Aabb> {
        Ok(self.set.aabbs[self.handles.index(object)?])
    }

    /// Every object's collider, in the order of [`handles`](Self::handles). A collider's place in this
    /// list is its *index*, which equals its slot until an object is removed.
    #[doc(hidden)]
    #[inline]
    pub fn colliders(&self) -> &[Collider] {
        &self.set.colliders
    }

    /// Every object's AABB, by index.
    #[doc(hidden)]
    #[inline]
    pub fn aabbs(&self) -> &[Aabb] {
        &self.set.aabbs
    }

    /// The handle of the object at an index.
    #[doc(hidden)]
    pub fn handle_at(&self, index: usize) -> Handle {
        self.handles.handle(self.set.colliders[index].slot)
    }

    /// Visits the index of each object whose AABB, and the AABB of every node above it, `enters` accepts.
    /// Objects that are in no group, or have an empty mask, are left out.
    #[doc(hidden)]
    #[inline]
    pub fn for_each_within(&self, enters: &impl Fn(&Aabb) -> bool, visit: &mut impl FnMut(usize)) {
        self.all().tree().any(Filter::default(), enters, &mut |index| {
            visit(index);
            false
        });
    }

    /// The contexts that the world's queries use, for further queries on its colliders.
    #[doc(hidden)]
    #[inline]
    pub fn contexts(&self) -> &ContextPool {
        &self.engine.narrow_phase.contexts
    }

    /// Moves an object, static or not.
    pub fn set_pose(&mut self, object: Handle, pose: Pose) -> Result<()> {
        self.change(object, |collider| collider.pose = pose)
    }

    /// Calls `change` on blocks of objects, each with the items of `data` at its indices, on all threads.
    /// It must leave the static ones as they are. The AABBs are updated in the same pass.
    #[doc(hidden)]
    #[inline]
    pub fn move_all<T: Send>(
        &mut self,
        data: &mut [T],
        change: impl Fn(&mut [Collider], &mut [T]) + Sync,
    ) {
        self.set.change_moving(data, change);
    }

    /// The colliders, for moves that leave their AABBs out of date until the next
    /// [`move_all`](Self::move_all) or [`set_aabbs`](Self::set_aabbs), and the contexts to query
    /// them with.
    #[doc(hidden)]
    #[inline]
    pub fn colliders_mut(&mut self) -> (&mut [Collider], &ContextPool) {
        (&mut self.set.colliders, &self.engine.narrow_phase.contexts)
    }

    /// The same, with their AABBs.
    #[doc(hidden)]
    #[inline]
    pub fn colliders_with_aabbs(&mut self) -> (&mut [Collider], &[Aabb], &ContextPool) {
        (&mut self.set.colliders, &self.set.aabbs, &self.engine.narrow_phase.contexts)
    }

    /// Replaces each AABB for which `bound` gives another, such as a swept one, on all threads.
    #[doc(hidden)]
    pub fn set_aabbs(&mut self, bound: impl Fn(&Collider) -> Option<Aabb> + Sync) {
        self.set.set_aabbs(bound);
    }

    /// Changes an object's scale, which must be from 1e-9 to 1e9.
    pub fn set_scale(&mut self, object: Handle, scale: f64) -> Result<()> {
        let scale = check_scale(scale)?;
        self.change(object, |collider| collider.scale = scale)
    }

    /// Changes an object's padding, which must be from 0 to 1e30.
    pub fn set_padding(&mut self, object: Handle, padding: f64) -> Result<()> {
        self.reshape(object, self.object(object)?.with_padding(padding))
    }

    /// Gives an object another shape. It keeps its handle, its ignored pairs and all else.
    pub fn set_shape(&mut self, object: Handle, shape: impl Into<Shape>) -> Result<()> {
        self.reshape(object, Object { shape: shape.into(), ..self.object(object)? })
    }

    fn reshape(&mut self, object: Handle, changed: Object) -> Result<()> {
        let shape = changed.collider()?.shape;
        self.change(object, |collider| collider.shape = shape)
    }

    /// Makes an object static or moving.
    pub fn set_static(&mut self, object: Handle, is_static: bool) -> Result<()> {
        self.change(object, |collider| collider.is_static = is_static)
    }

    /// Changes an object's groups and mask.
    pub fn set_filter(&mut self, object: Handle, filter: Filter) -> Result<()> {
        self.set.update_leaf(self.handles.index(object)?, Some(filter));
        self.filters.set(object.slot, filter);
        Ok(())
    }

    /// Leaves one pair out of every answer, as a robot's adjacent links need, or takes it back in.
    pub fn set_ignored(&mut self, a: Handle, b: Handle, ignored: bool) -> Result<()> {
        self.handles.index(a).and(self.handles.index(b))?;
        self.filters.set_ignored([a.slot, b.slot], ignored);
        Ok(())
    }

    /// The pairs that [`set_ignored`](Self::set_ignored) left out, sorted, the lesser handle first.
    pub fn ignored_pairs(&self) -> impl Iterator<Item = [Handle; 2]> {
        self.filters.ignored().map(|slots| slots.map(|slot| self.handles.handle(slot)))
    }

    pub(super) fn change(
        &mut self,
        object: Handle,
        change: impl FnOnce(&mut Collider),
    ) -> Result<()> {
        self.handles.index(object).map(|index| self.set.change(index, change))
    }

    /// Whether the handle names an object of this world.
    pub fn contains(&self, object: Handle) -> bool {
        self.handles.index(object).is_ok()
    }

    /// Every object's handle: in the order they were added, until one is removed.
    pub fn handles(&self) -> impl ExactSizeIterator<Item = Handle> {
        self.set.colliders.iter().map(|collider| self.handles.handle(collider.slot))
    }

    /// The number of objects.
    pub fn len(&self) -> usize {
        self.set.colliders.len()
    }

    /// Whether it has no objects.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl std::fmt::Debug for CollisionWorld {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("CollisionWorld").field("objects", &self.len()).finish_non_exhaustive()
    }
}
