//! The mesh's BVH: eight-wide nodes over eight-triangle leaves, laid out so that one SIMD operation
//! tests all eight.

use crate::math::simd::*;

/// Marks a child as an index into the leaves rather than the nodes.
pub const LEAF: u32 = 1 << 31;
/// The face number of a lane that holds no triangle.
pub(crate) const NO_FACE: u32 = u32::MAX;

/// The margin for f32 rounding, as a fraction of the larger radius: 64 half-units in the last
/// place, of which storing and transforming a point uses about 10.
const ROUNDING_MARGIN: f64 = 4e-6;

/// The margin for rounding in a mesh's unit frame. The second term is the f64 rounding of the
/// deciding test, which only shows for a mesh modelled very far from its own origin.
#[inline(always)]
pub(crate) fn rounding_margin(radius: f64, radius_about_origin: f64) -> f64 {
    ROUNDING_MARGIN * radius + 1e-14 * radius_about_origin
}

/// Eight OBBs. An unused lane has a hugely negative size, so every test rejects it.
#[derive(Clone)]
#[repr(align(64))]
pub struct Node {
    pub center: [Lanes; 3],
    pub axes: [[Lanes; 3]; 3],
    pub half: [Lanes; 3],
    pub children: [u32; LANES],
}

/// Up to eight triangles. An unused lane repeats the first one's corners.
#[derive(Clone, Default)]
#[repr(align(64))]
pub struct Leaf {
    pub corners: [[Lanes; 3]; 3],
    pub faces: [u32; LANES],
}

pub struct Tree {
    /// The first node holds only the OBB around the whole mesh; its child is [`Tree::ROOT`].
    pub nodes: Vec<Node>,
    pub leaves: Vec<Leaf>,
}

impl Node {
    pub(crate) const EMPTY: Self = {
        let (one, nil) = ([1.0; LANES], [0.0; LANES]);
        Self {
            center: [nil; 3],
            axes: [[one, nil, nil], [nil, one, nil], [nil, nil, one]],
            half: [[-1e15; LANES]; 3],
            children: [0; LANES],
        }
    };

    /// Each OBB's support function in a direction.
    #[inline(always)]
    pub fn support<S: Simd>(&self, simd: S, direction: Vec3x8<S>) -> f32x8<S> {
        let (middle, reach) = self.interval(simd, direction);
        middle + reach
    }

    /// The middle and the half-length of each OBB's projection on a direction.
    #[inline(always)]
    pub(crate) fn interval<S: Simd>(&self, simd: S, direction: Vec3x8<S>) -> (f32x8<S>, f32x8<S>) {
        let along = direction.along(&Vec3x8::load_three(simd, &self.axes));
        let reach = Vec3x8::load(simd, &self.half).dot(along.abs());
        (Vec3x8::load(simd, &self.center).dot(direction), reach)
    }

    /// The squared distance from a point to each OBB.
    #[inline(always)]
    pub fn distance_squared<S: Simd>(&self, simd: S, point: Vec3x8<S>) -> f32x8<S> {
        let offset = point - Vec3x8::load(simd, &self.center);
        let local = offset.along(&Vec3x8::load_three(simd, &self.axes));
        let outside = local.abs() - Vec3x8::load(simd, &self.half);
        let outside = outside.max(Vec3x8::splat(simd, [0.0; 3]));
        outside.dot(outside)
    }
}

impl Leaf {
    /// One bit for each lane that holds a triangle.
    #[inline(always)]
    pub fn used<S: Simd>(&self, simd: S) -> u64 {
        u32x8::load_array_ref(simd, &self.faces).simd_ne(NO_FACE).to_bitmask()
    }

    /// Each triangle's support function in a direction.
    #[inline(always)]
    pub fn support<S: Simd>(&self, simd: S, direction: Vec3x8<S>) -> f32x8<S> {
        direction.along(&Vec3x8::load_three(simd, &self.corners)).max_element()
    }
}

/// A part of space, in a mesh's unit frame. Each method gives a bit for every lane that may
/// intersect it.
pub trait Region {
    fn obbs<S: Simd>(&self, simd: S, node: &Node) -> u64;
    fn triangles<S: Simd>(&self, simd: S, leaf: &Leaf) -> u64;
}

impl Tree {
    pub const ROOT: u32 = 1;

    /// Whether a slot, numbered `node · 8 + lane`, has a child.
    pub fn is_used(&self, slot: usize) -> bool {
        self.nodes[slot / LANES].half[0][slot % LANES] >= 0.0
    }

    /// Calls `visit` with each face that may intersect the region. `stack` is scratch space.
    #[inline(always)]
    pub fn faces_in<S: Simd>(
        &self,
        simd: S,
        region: &impl Region,
        stack: &mut Vec<u32>,
        mut visit: impl FnMut(u32),
    ) {
        self.any_face_in(simd, region, stack, |face| {
            visit(face);
            false
        });
    }

    /// Like [`faces_in`](Self::faces_in), but it stops once `visit` returns true.
    #[inline(always)]
    pub fn any_face_in<S: Simd>(
        &self,
        simd: S,
        region: &impl Region,
        stack: &mut Vec<u32>,
        mut visit: impl FnMut(u32) -> bool,
    ) -> bool {
        let (mut child, mut top) = (Self::ROOT, 0);
        loop {
            if child & LEAF == 0 {
                let node = &self.nodes[child as usize];
                let lanes = region.obbs(simd, node);
                if let Some(last) = lanes.checked_ilog2() {
                    if stack.len() < top + LANES {
                        stack.resize(2 * (top + LANES), 0);
                    }
                    top += append_indices(simd, child * LANES as u32, lanes, &mut stack[top..]) - 1;
                    child = node.children[last as usize % LANES];
                    continue;
                }
            } else {
                let leaf = &self.leaves[(child ^ LEAF) as usize];
                for lane in set_bits(region.triangles(simd, leaf) & leaf.used(simd)) {
                    if visit(leaf.faces[lane]) {
                        return true;
                    }
                }
            }
            let Some(below) = top.checked_sub(1) else { return false };
            let slot = stack[below] as usize;
            (child, top) = (self.nodes[slot / LANES].children[slot % LANES], below);
        }
    }
}
