//! A collision world whose objects are numbered densely, behind a lock.

use std::collections::HashMap;
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use collision_lab::{Against, CollisionWorld, Handle, Object};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;

use crate::errors::Raise;

pub struct State {
    pub world: CollisionWorld,
    handles: Vec<Handle>,
    indices: HashMap<Handle, usize>,
}

/// The other side of a question: another world, or none for the world's own objects.
#[derive(Clone, Copy)]
pub struct Other<'a>(Option<&'a State>);

/// Wait for it only with the GIL released, since its holder may need that to look for signals.
pub struct Lock(RwLock<State>);

impl State {
    pub fn add(&mut self, object: Object) -> PyResult<()> {
        let handle = self.world.add(object).raise()?;
        self.indices.insert(handle, self.handles.len());
        self.handles.push(handle);
        Ok(())
    }

    /// The last object takes its number.
    pub fn remove(&mut self, index: usize) -> PyResult<()> {
        self.world.remove(self.handle(index)?).raise()?;
        self.indices.remove(&self.handles.swap_remove(index));
        self.indices.extend(self.handles.get(index).map(|&moved| (moved, index)));
        Ok(())
    }

    pub fn handle(&self, index: usize) -> PyResult<Handle> {
        self.handles
            .get(index)
            .copied()
            .ok_or_else(|| PyIndexError::new_err("the object was removed"))
    }

    pub fn handles(&self, indices: &[usize]) -> PyResult<Vec<Handle>> {
        indices.iter().map(|&index| self.handle(index)).collect()
    }

    pub fn number(&self, handle: Handle) -> f64 {
        self.indices[&handle] as f64
    }

    pub fn numbers(&self, other: Other, [a, b]: [Handle; 2]) -> [f64; 2] {
        [self.number(a), other.0.unwrap_or(self).number(b)]
    }
}

impl<'a> Other<'a> {
    pub fn against(self) -> Against<'a> {
        self.0.map_or(Against::Itself, |other| Against::World(&other.world))
    }
}

impl Lock {
    pub fn new(world: CollisionWorld) -> Self {
        Self(RwLock::new(State { world, handles: Vec::new(), indices: HashMap::new() }))
    }

    pub fn read(&self) -> RwLockReadGuard<'_, State> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn write(&self) -> RwLockWriteGuard<'_, State> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// A quick change, which keeps the GIL unless it has to wait.
    pub fn change<T: Send>(&self, py: Python, change: impl FnOnce(&mut State) -> T + Send) -> T {
        match self.0.try_write() {
            Ok(mut state) => change(&mut state),
            Err(_) => py.detach(|| change(&mut self.write())),
        }
    }

    /// Takes this lock by `take`, and the other to read. They are always taken in order of address,
    /// so two threads cannot each hold the one that the other wants.
    pub fn with<'a, G, T>(
        &'a self,
        take: impl FnOnce(&'a Self) -> G,
        other: Option<&Self>,
        work: impl FnOnce(G, Other) -> T,
    ) -> T {
        let other = other.filter(|&other| !std::ptr::eq(other, self));
        let early = other.filter(|&other| std::ptr::from_ref(other) < self).map(Self::read);
        let own = take(self);
        work(own, Other(early.or_else(|| other.map(Self::read)).as_deref()))
    }
}
