//! A dynamic AABB tree over a world's objects.
//!
//! It is a binary radix tree (a Patricia trie) of Morton codes, as in a linear BVH, but edited in
//! place. Its shape depends only on the objects that it now holds, so no history of edits degrades it
//! and it needs no rebalancing. An edit follows one path from the root. That path's length is about
//! log₂ n where objects are evenly spread, and at most 3 more for each doubling of the empty space
//! between clusters.

mod dynamic;
mod key;
mod node;
mod pairs;
#[cfg(test)]
mod tests;
mod view;

pub use dynamic::DynamicTree;
pub use node::Summary;
pub use pairs::{Opened, TreePair};
pub use view::{PrunedTree, TreeView};
