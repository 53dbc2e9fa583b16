//! Building and editing the tree.

use super::key::MortonKey;
use super::node::{Content, Node, Summary};
use crate::world::filter::Filter;

/// Objects go by their index in a dense list, which the tree mirrors.
#[derive(Clone, Default)]
pub struct DynamicTree {
    pub(super) nodes: Vec<Node>,
    pub(super) root: Option<u32>,
    /// Each object's node.
    pub(super) leaves: Vec<u32>,
    vacant: Vec<u32>,
}

impl DynamicTree {
    /// The tree that pushing each object would give. `object` gives an index's summary and slot.
    pub fn new(count: usize, object: impl Fn(usize) -> (Summary, u32)) -> Self {
        let nodes = Vec::with_capacity(2 * count);
        let mut tree = Self { nodes, leaves: vec![0; count], ..Self::default() };
        let key = |(summary, slot): (Summary, u32)| summary.key(slot);
        let keys: Vec<_> = (0..count).map(&object).map(key).collect();
        let mut items: Vec<_> = (0..count as u32).map(|index| (0, index)).collect();
        tree.root = (count > 0).then(|| tree.build(&mut items, 0, &keys, &object));
        tree
    }

    /// Each item is the window of a key from `start`, and its index. They are sorted by window.
    fn build(
        &mut self,
        items: &mut [(u64, u32)],
        mut start: u32,
        keys: &[MortonKey],
        object: &impl Fn(usize) -> (Summary, u32),
    ) -> u32 {
        if let [(_, index)] = *items {
            let (summary, slot) = object(index as usize);
            self.leaves[index as usize] = self.allocate(summary, Content::Leaf { index, slot });
            return self.leaves[index as usize];
        }
        let last = items.len() - 1;
        if items[0].0 == items[last].0 {
            let key = |item: &(u64, u32)| &keys[item.1 as usize];
            start = MortonKey::window_start(key(&items[0]).common_prefix(items.iter().map(key)));
            items.iter_mut().for_each(|item| item.0 = key(item).window(start));
            items.sort_unstable_by_key(|item| item.0);
        }
        let shared = (items[0].0 ^ items[last].0).leading_zeros();
        let (low, high) = items.split_at_mut(items.partition_point(|it| it.0 << shared >> 63 == 0));
        let children = [low, high].map(|items| self.build(items, start, keys, object));
        self.join(children, start + shared)
    }

    pub fn push(&mut self, summary: Summary, slot: u32) {
        let leaf = self.allocate(summary, Content::Leaf { index: self.leaves.len() as u32, slot });
        self.leaves.push(leaf);
        self.attach(leaf, &summary.key(slot));
    }

    /// Removes an object, and gives its index to the last one.
    pub fn swap_remove(&mut self, index: usize) {
        let leaf = self.leaves.swap_remove(index);
        self.detach(leaf);
        self.vacant.push(leaf);
        if let Some(&last) = self.leaves.get(index)
            && let Content::Leaf { index: moved, .. } = &mut self.nodes[last as usize].content
        {
            *moved = index as u32;
        }
    }

    pub fn filter(&self, index: usize) -> Filter {
        self.nodes[self.leaves[index] as usize].summary.filter
    }

    pub fn update(&mut self, index: usize, summary: Summary, slot: u32) {
        let leaf = self.leaves[index];
        let old = std::mem::replace(&mut self.nodes[leaf as usize].summary, summary);
        let key = summary.key(slot);
        if self.parent_with_prefix(leaf, key.common_prefix([&old.key(slot)])).is_none() {
            self.refit_above(leaf);
        } else {
            self.detach(leaf);
            self.attach(leaf, &key);
        }
    }

    fn attach(&mut self, leaf: u32, key: &MortonKey) {
        let Some(mut sibling) = self.root else { return self.link(None, leaf, leaf) };
        // The key's own bits lead to a leaf that shares the longest prefix with it.
        let prefix = loop {
            let Node { summary, content, .. } = &self.nodes[sibling as usize];
            match *content {
                Content::Leaf { slot, .. } => break key.common_prefix([&summary.key(slot)]),
                Content::Branch { children, prefix } => {
                    sibling = children[usize::from(key.bit(prefix.into()))];
                }
            }
        };
        while let Some(parent) = self.parent_with_prefix(sibling, prefix) {
            sibling = parent;
        }
        let parent = self.nodes[sibling as usize].parent;
        let children = if key.bit(prefix) { [sibling, leaf] } else { [leaf, sibling] };
        let branch = self.join(children, prefix);
        self.link(parent, sibling, branch);
    }

    fn detach(&mut self, leaf: u32) {
        let Some(branch) = self.nodes[leaf as usize].parent else { return self.root = None };
        if let Node { content: Content::Branch { children, .. }, parent, .. } =
            self.nodes[branch as usize]
        {
            self.link(parent, branch, children[usize::from(children[0] == leaf)]);
            self.vacant.push(branch);
        }
    }

    /// A node's parent, if the parent's prefix has at least this length.
    fn parent_with_prefix(&self, node: u32, length: u32) -> Option<u32> {
        self.nodes[node as usize].parent.filter(|&parent| {
            let content = self.nodes[parent as usize].content;
            matches!(content, Content::Branch { prefix, .. } if u32::from(prefix) >= length)
        })
    }

    /// Puts `new` in the place of `parent`'s child `old`, or at the root.
    fn link(&mut self, parent: Option<u32>, old: u32, new: u32) {
        self.nodes[new as usize].parent = parent;
        match parent.map(|parent| &mut self.nodes[parent as usize].content) {
            Some(Content::Branch { children, .. }) => {
                children[usize::from(children[1] == old)] = new
            }
            _ => self.root = Some(new),
        }
        self.refit_above(new);
    }

    fn refit_above(&mut self, mut node: u32) {
        while let Some(parent) = self.nodes[node as usize].parent
            && let Content::Branch { children, .. } = self.nodes[parent as usize].content
        {
            let summary = self.union(children);
            if std::mem::replace(&mut self.nodes[parent as usize].summary, summary) == summary {
                break;
            }
            node = parent;
        }
    }

    fn join(&mut self, children: [u32; 2], prefix: u32) -> u32 {
        let content = Content::Branch { children, prefix: prefix as u16 };
        let branch = self.allocate(self.union(children), content);
        children.iter().for_each(|&child| self.nodes[child as usize].parent = Some(branch));
        branch
    }

    fn union(&self, [low, high]: [u32; 2]) -> Summary {
        self.nodes[low as usize].summary.union(&self.nodes[high as usize].summary)
    }

    fn allocate(&mut self, summary: Summary, content: Content) -> u32 {
        #[cfg(test)]
        super::node::count_visit();
        let node = Node { summary, content, parent: None };
        let Some(vacant) = self.vacant.pop() else {
            self.nodes.push(node);
            return self.nodes.len() as u32 - 1;
        };
        self.nodes[vacant as usize] = node;
        vacant
    }
}
