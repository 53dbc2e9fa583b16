//! A set of colliders with some left out, which costs no copy of the rest.

use std::sync::OnceLock;

use super::filter::Filters;
use super::set::ColliderSet;
use super::tree::{PrunedTree, TreeView};

/// The colliders that are left out of one set.
pub(super) struct Omitted {
    /// Sorted.
    indices: Vec<u32>,
    moving: usize,
    /// The set's tree without them, made when a query first needs it.
    tree: OnceLock<PrunedTree>,
}

impl Omitted {
    pub fn new(set: &ColliderSet, mut indices: Vec<u32>) -> Self {
        indices.sort_unstable();
        let moving = indices.iter().filter(|&&it| !set.colliders[it as usize].is_static).count();
        Self { indices, moving, tree: OnceLock::new() }
    }
}

/// Some or all of a set's colliders, under their indices in the whole set.
#[derive(Clone, Copy)]
pub(super) struct Subset<'a> {
    pub set: &'a ColliderSet,
    /// The filters of the set's world.
    pub filters: &'a Filters,
    omitted: Option<&'a Omitted>,
}

impl<'a> Subset<'a> {
    pub fn all(set: &'a ColliderSet, filters: &'a Filters) -> Self {
        Self { set, filters, omitted: None }
    }

    pub fn without(self, omitted: &'a Omitted) -> Self {
        Self { omitted: Some(omitted), ..self }
    }

    pub fn is_whole(&self) -> bool {
        self.omitted.is_none()
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.set.colliders.len() - self.omitted.map_or(0, |it| it.indices.len())
    }

    /// The number of colliders that are not static.
    #[inline]
    pub fn moving(&self) -> usize {
        self.set.moving() - self.omitted.map_or(0, |it| it.moving)
    }

    /// The runs between the omitted indices.
    #[inline]
    pub fn indices(self) -> impl Iterator<Item = u32> {
        let omitted = self.omitted.map_or(&[][..], |it| &it.indices);
        let ends = omitted.iter().copied().chain([self.set.colliders.len() as u32]);
        let mut start = 0;
        ends.flat_map(move |end| std::mem::replace(&mut start, end + 1)..end)
    }

    pub fn tree(&self) -> TreeView<'a> {
        let whole = self.set.tree(self.filters);
        self.omitted.map_or(whole.view(), |omitted| {
            omitted.tree.get_or_init(|| PrunedTree::new(whole, &omitted.indices)).view(whole)
        })
    }
}
