//! Records what a tree narrow phase tests, in order, for the viewer.
//!
//! The searches take their watcher as a type parameter. With [`Unwatched`], nothing of it is compiled.

use std::cell::RefCell;

use crate::base::Vec3;
use crate::base::simd::*;
use crate::collision::mesh::Mesh;
use crate::collision::mesh::tree::{Leaf, Node, Region};

/// A recording keeps no more stages than this.
pub(crate) const MAX_STAGES: usize = 200_000;

/// A bounding volume, in its mesh's own coordinates.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Outline {
    Sphere { center: Vec3, radius: f64 },
    Box { center: Vec3, half: [Vec3; 3] },
}

/// One test, or one SIMD operation's worth. Side 0 is the first mesh, and side 1 the second.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stage {
    pub what: &'static str,
    /// The volumes that are tested, each with its side and whether it is pruned.
    pub tested: Vec<(usize, Outline, bool)>,
    /// The volume that they are tested against, if that is one of a tree.
    pub against: Option<(usize, Outline)>,
    /// The triangles that it reaches, each with its side.
    pub faces: Vec<(usize, u32)>,
    /// Whether those two intersect, if it is the exact test.
    pub is_hit: Option<bool>,
}

pub(crate) trait Watcher: Copy {
    fn see(self, stage: impl FnOnce() -> Stage);
}

#[derive(Clone, Copy)]
pub(crate) struct Unwatched;

pub(crate) type Recording = RefCell<Vec<Stage>>;

/// A region that reports the tests against it.
pub(super) struct Watched<'a, R, W> {
    pub region: &'a R,
    pub mesh: &'a Mesh,
    pub side: usize,
    /// What is tested: OBBs, and triangles.
    pub what: [&'static str; 2],
    pub watcher: W,
}

impl Watcher for Unwatched {
    #[inline(always)]
    fn see(self, _: impl FnOnce() -> Stage) {}
}

impl Watcher for &Recording {
    fn see(self, stage: impl FnOnce() -> Stage) {
        let mut stages = self.borrow_mut();
        if stages.len() < MAX_STAGES {
            stages.push(stage());
        }
    }
}

impl Outline {
    /// One OBB of a mesh's eight-wide BVH.
    pub fn of_lane(mesh: &Mesh, node: &Node, lane: usize) -> Self {
        let of = |lanes: &[Lanes; 3]| Vec3::from(lanes.map(|all| f64::from(all[lane])));
        let half = [0, 1, 2].map(|k| of(&node.axes[k]) * of(&node.half)[k] * mesh.radius);
        Self::Box { center: mesh.center + of(&node.center) * mesh.radius, half }
    }
}

impl Stage {
    pub(super) fn of_volumes(what: &'static str, [a, b]: [Outline; 2], is_pruned: bool) -> Self {
        Self { what, tested: vec![(0, a, is_pruned)], against: Some((1, b)), ..Self::default() }
    }

    /// A node's OBBs, of which those in the lanes `kept` pass.
    pub(super) fn of_node(
        what: &'static str,
        (side, mesh): (usize, &Mesh),
        node: &Node,
        kept: u64,
    ) -> Self {
        let used = (0..LANES).filter(|&lane| node.half[0][lane] >= 0.0);
        let tested =
            used.map(|lane| (side, Outline::of_lane(mesh, node, lane), kept >> lane & 1 == 0));
        Self { what, tested: tested.collect(), ..Self::default() }
    }

    /// With the triangles in these lanes of a leaf.
    pub(super) fn reaching(mut self, side: usize, leaf: &Leaf, lanes: u64) -> Self {
        self.faces.extend(set_bits(lanes).map(|lane| (side, leaf.faces[lane])));
        self
    }

    pub(super) fn of_triangles([a, b]: [u32; 2], is_hit: bool) -> Self {
        let what = "the exact test of two triangles";
        Self { what, faces: vec![(0, a), (1, b)], is_hit: Some(is_hit), ..Self::default() }
    }
}

impl<R: Region, W: Watcher> Region for Watched<'_, R, W> {
    #[inline(always)]
    fn obbs<S: Simd>(&self, simd: S, node: &Node) -> u64 {
        let kept = self.region.obbs(simd, node);
        self.watcher.see(|| Stage::of_node(self.what[0], (self.side, self.mesh), node, kept));
        kept
    }

    #[inline(always)]
    fn triangles<S: Simd>(&self, simd: S, leaf: &Leaf) -> u64 {
        let kept = self.region.triangles(simd, leaf);
        let stage = || Stage { what: self.what[1], ..Stage::default() };
        self.watcher.see(|| stage().reaching(self.side, leaf, kept & leaf.used(simd)));
        kept
    }
}
