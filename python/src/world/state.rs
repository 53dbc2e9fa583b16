//! A collision world whose objects are numbered densely.

use std::collections::HashMap;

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
pub struct Other<'a>(pub Option<&'a State>);

impl State {
    /// `objects` come with their numbers. Their order decides the order of pairs, and within pairs.
    pub fn new(mut world: CollisionWorld, objects: Vec<(usize, Object)>) -> PyResult<Self> {
        let add = |(index, object)| Ok((index, world.add(object).raise()?));
        let mut numbered = objects.into_iter().map(add).collect::<PyResult<Vec<_>>>()?;
        numbered.sort_unstable();
        let handles: Vec<_> = numbered.into_iter().map(|(_, handle)| handle).collect();
        Ok(Self { world, indices: handles.iter().copied().zip(0..).collect(), handles })
    }

    /// What `new` takes to make an equal world.
    pub fn objects(&self) -> PyResult<Vec<(usize, Object)>> {
        let mut indices: Vec<_> = (0..self.handles.len()).collect();
        indices.sort_unstable_by_key(|&index| self.handles[index]);
        indices.into_iter().map(|index| Ok((index, self.object(index)?))).collect()
    }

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

    pub fn set_ignored(&mut self, [a, b]: [usize; 2], ignored: bool) -> PyResult<()> {
        self.world.set_ignored(self.handle(a)?, self.handle(b)?, ignored).raise()
    }

    pub fn ignored_pairs(&self) -> Vec<[usize; 2]> {
        self.world.ignored_pairs().map(|pair| pair.map(|it| self.indices[&it])).collect()
    }

    pub fn object(&self, index: usize) -> PyResult<Object> {
        self.world.object(self.handle(index)?).raise()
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
