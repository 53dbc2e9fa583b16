//! Records what a tree narrow phase tests, in order, for the viewer.
//!
//! The traversals take their [`Observer`] as a type parameter. With [`Unobserved`], the recording
//! compiles to nothing.

use std::cell::RefCell;

use super::surface::Surface;
use super::tree::{Leaf, Node, Region};
use crate::math::Vec3;
use crate::math::simd::*;

/// A recording keeps no more stages than this.
pub const MAX_STAGES: usize = 200_000;

/// A bounding volume, in its mesh's own coordinates.
#[derive(Clone, Copy, Debug)]
pub enum Outline {
    Sphere { center: Vec3, radius: f64 },
    Box { center: Vec3, half: [Vec3; 3] },
}

/// One test, or one SIMD operation's worth. Side 0 is the first mesh, and side 1 the second.
#[derive(Clone, Debug, Default)]
pub struct Stage {
    pub what: &'static str,
    /// The volumes that are tested, each with its side and whether it is pruned.
    pub tested: Vec<(usize, Outline, bool)>,
    /// The volume that they are tested against, if it belongs to a tree.
    pub against: Option<(usize, Outline)>,
    /// Where those volumes are in their trees, each with its side and whether it is pruned. A node of a binary
    /// tree has its heap index, and an OBB of an eight-wide one its slot number.
    pub nodes: Vec<(usize, u32, bool)>,
    /// The triangles that it reaches, each with its side.
    pub faces: Vec<(usize, u32)>,
    /// Whether the two triangles intersect, if this stage is the exact test.
    pub is_hit: Option<bool>,
}

pub trait Observer: Copy {
    fn see(self, stage: impl FnOnce() -> Stage);

    /// Whether a simultaneous descent is to leave out a pair of slots.
    #[inline(always)]
    fn skips(self, _slots: [u32; 2]) -> bool {
        false
    }
}

#[derive(Clone, Copy)]
pub struct Unobserved;

pub type Recording = RefCell<Vec<Stage>>;

/// A region that reports the tests against it.
pub(crate) struct Observed<'a, R, O> {
    pub region: &'a R,
    pub mesh: &'a Surface,
    pub side: usize,
    /// What is tested: OBBs, and triangles.
    pub what: [&'static str; 2],
    pub observer: O,
}

impl Observer for Unobserved {
    #[inline(always)]
    fn see(self, _: impl FnOnce() -> Stage) {}
}

impl Observer for &Recording {
    fn see(self, stage: impl FnOnce() -> Stage) {
        let mut stages = self.borrow_mut();
        if stages.len() < MAX_STAGES {
            stages.push(stage());
        }
    }
}

impl Outline {
    /// One OBB of a mesh's eight-wide BVH.
    pub fn of_lane(mesh: &Surface, node: &Node, lane: usize) -> Self {
        let of = |lanes: &[Lanes; 3]| Vec3::from(lanes.map(|all| f64::from(all[lane])));
        let half = [0, 1, 2].map(|k| of(&node.axes[k]) * of(&node.half)[k] * mesh.radius);
        Self::Box { center: mesh.center + of(&node.center) * mesh.radius, half }
    }
}

impl Stage {
    pub fn of_volumes(what: &'static str, [a, b]: [Outline; 2], is_pruned: bool) -> Self {
        Self { what, tested: vec![(0, a, is_pruned)], against: Some((1, b)), ..Self::default() }
    }

    /// Says where the two volumes of [`of_volumes`](Self::of_volumes) are in their trees.
    pub fn at(mut self, [a, b]: [u32; 2]) -> Self {
        let is_pruned = self.tested.iter().all(|it| it.2);
        self.nodes = vec![(0, a, is_pruned), (1, b, is_pruned)];
        self
    }

    /// Adds the volume of the other tree that a node's OBBs are tested against.
    pub(crate) fn against(mut self, side: usize, outline: Outline, slot: u32) -> Self {
        self.against = Some((side, outline));
        self.nodes.push((side, slot, self.tested.iter().all(|it| it.2)));
        self
    }

    /// A node's OBBs, of which those in the lanes `kept` pass.
    pub(crate) fn of_node(
        what: &'static str,
        (side, mesh): (usize, &Surface),
        node: &Node,
        kept: u64,
    ) -> Self {
        let used = (0..LANES).filter(|&lane| node.half[0][lane] >= 0.0);
        let first = mesh.tree().nodes.element_offset(node).unwrap_or(0) * LANES;
        let of_lane = |lane: usize| {
            let is_pruned = kept >> lane & 1 == 0;
            (
                (side, Outline::of_lane(mesh, node, lane), is_pruned),
                (side, (first + lane) as u32, is_pruned),
            )
        };
        let (tested, nodes) = used.map(of_lane).unzip();
        Self { what, tested, nodes, ..Self::default() }
    }

    /// With the triangles in these lanes of a leaf.
    pub(crate) fn reaching(mut self, side: usize, leaf: &Leaf, lanes: u64) -> Self {
        self.faces.extend(set_bits(lanes).map(|lane| (side, leaf.faces[lane])));
        self
    }

    pub fn of_triangles([a, b]: [u32; 2], is_hit: bool) -> Self {
        let what = "the exact test of two triangles";
        Self { what, faces: vec![(0, a), (1, b)], is_hit: Some(is_hit), ..Self::default() }
    }
}

impl<R: Region, O: Observer> Region for Observed<'_, R, O> {
    #[inline(always)]
    fn obbs<S: Simd>(&self, simd: S, node: &Node) -> u64 {
        let kept = self.region.obbs(simd, node);
        self.observer.see(|| Stage::of_node(self.what[0], (self.side, self.mesh), node, kept));
        kept
    }

    #[inline(always)]
    fn triangles<S: Simd>(&self, simd: S, leaf: &Leaf) -> u64 {
        let kept = self.region.triangles(simd, leaf);
        let stage = || Stage { what: self.what[1], ..Stage::default() };
        self.observer.see(|| stage().reaching(self.side, leaf, kept & leaf.used(simd)));
        kept
    }
}
