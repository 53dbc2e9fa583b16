//! A static binary BVH over a list of AABBs, such as those of a mesh's components.

use crate::math::aabb::Aabb;

/// A subtree of n AABBs takes 2n - 1 consecutive nodes, its root first.
struct AabbNode {
    aabb: Aabb,
    content: AabbContent,
}

enum AabbContent {
    /// The index of an AABB.
    Leaf(u32),
    Children([u32; 2]),
}

pub struct AabbTree {
    nodes: Vec<AabbNode>,
}

impl AabbTree {
    pub fn new(aabbs: &[Aabb]) -> Self {
        let mut tree = Self { nodes: Vec::with_capacity(2 * aabbs.len()) };
        if !aabbs.is_empty() {
            tree.build(aabbs, &mut Vec::from_iter(0..aabbs.len() as u32));
        }
        tree
    }

    /// Splits at the median centre, along the axis on which the centres are most spread.
    fn build(&mut self, aabbs: &[Aabb], items: &mut [u32]) -> u32 {
        let node = self.nodes.len() as u32;
        let first = items[0];
        self.nodes
            .push(AabbNode { aabb: aabbs[first as usize], content: AabbContent::Leaf(first) });
        if items.len() == 1 {
            return node;
        }
        let center = |item: &u32| aabbs[*item as usize].center();
        let spread = Aabb::around(items.iter().map(center)).sides();
        let axis = (1..3).fold(0, |best, k| if spread[k] > spread[best] { k } else { best });
        let middle = items.len() / 2;
        items.select_nth_unstable_by(middle, |a, b| center(a)[axis].total_cmp(&center(b)[axis]));
        let (low, high) = items.split_at_mut(middle);
        let children = [self.build(aabbs, low), self.build(aabbs, high)];
        let [low, high] = children.map(|child| self.nodes[child as usize].aabb);
        self.nodes[node as usize] =
            AabbNode { aabb: low.union(&high), content: AabbContent::Children(children) };
        node
    }

    /// Descends into the nodes for which `enters` returns true, and calls `visit` with the index of
    /// each AABB reached. Returns whether `visit` stopped the search by returning true.
    #[inline]
    pub fn any(
        &self,
        enters: &impl Fn(&Aabb) -> bool,
        visit: &mut impl FnMut(usize) -> bool,
    ) -> bool {
        !self.nodes.is_empty() && self.any_below(0, enters, visit)
    }

    fn any_below(
        &self,
        node: u32,
        enters: &impl Fn(&Aabb) -> bool,
        visit: &mut impl FnMut(usize) -> bool,
    ) -> bool {
        let AabbNode { aabb, content } = &self.nodes[node as usize];
        enters(aabb)
            && match *content {
                AabbContent::Leaf(index) => visit(index as usize),
                AabbContent::Children(below) => {
                    below.iter().any(|&it| self.any_below(it, enters, visit))
                }
            }
    }
}
