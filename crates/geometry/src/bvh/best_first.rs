//! Branch-and-bound searches of one BVH: for the face nearest a point, the first along a ray, and the
//! vertex farthest in a direction.

use super::buffers::Traverser;
use super::ray::RayCull;
use super::surface::Surface;
use super::tree::{LEAF, Leaf, Node, Region, Tree};
use super::vertex_lanes::{Farthest, VertexLanes};
use crate::math::Vec3;
use crate::math::simd::*;

/// Lower bounds on a cost, in a mesh's unit frame. Each comes with a bit for every lane whose cost
/// may be within `limit`.
pub(crate) trait Bounds {
    fn of_obbs<S: Simd>(&self, simd: S, node: &Node, limit: f32) -> (f32x8<S>, u64);
    fn of_triangles<S: Simd>(&self, simd: S, leaf: &Leaf, limit: f32) -> (f32x8<S>, u64);
}

#[inline(always)]
fn within<S: Simd>(bounds: f32x8<S>, limit: f32) -> (f32x8<S>, u64) {
    (bounds, bounds.simd_le(limit).to_bitmask())
}

/// The lane with the least bound among `lanes`, of which there is at least one.
#[inline(always)]
fn least<S: Simd>(simd: S, bounds: f32x8<S>, lanes: u64) -> usize {
    let bounds = mask32x8::from_bitmask(simd, lanes).select(bounds, f32x8::splat(simd, f32::MAX));
    let best = bounds.simd_eq(bounds.reduce_min()).to_bitmask() & lanes;
    (if best == 0 { lanes } else { best }).trailing_zeros() as usize % LANES
}

/// Visits faces, the most promising first. `visit` takes a face and its bound, and returns the new
/// limit.
#[inline(always)]
pub(crate) fn search<S: Simd>(
    simd: S,
    tree: &Tree,
    cost: &impl Bounds,
    stack: &mut Vec<(f32, u32)>,
    mut limit: f32,
    mut visit: impl FnMut(u32, f32) -> f32,
) {
    stack.clear();
    let mut child = Tree::ROOT;
    loop {
        if child & LEAF == 0 {
            let node = &tree.nodes[child as usize];
            let (bounds, lanes) = cost.of_obbs(simd, node, limit);
            let lanes = lanes & load(simd, &node.half[0]).simd_ge(0.0).to_bitmask();
            if lanes != 0 {
                let best = least(simd, bounds, lanes);
                for lane in set_bits(lanes & !(1 << best)) {
                    stack.push((bounds[lane], node.children[lane]));
                }
                child = node.children[best];
                continue;
            }
        } else {
            let leaf = &tree.leaves[(child ^ LEAF) as usize];
            let (bounds, mut lanes) = cost.of_triangles(simd, leaf, limit);
            lanes &= leaf.used(simd);
            while lanes != 0 {
                let best = least(simd, bounds, lanes);
                limit = visit(leaf.faces[best], bounds[best]);
                lanes &= !(1 << best) & bounds.simd_le(limit).to_bitmask();
            }
        }
        child = loop {
            match stack.pop() {
                None => return,
                Some((bound, next)) if bound <= limit => break next,
                Some(_) => {}
            }
        };
    }
}

/// The squared distance from a point.
struct PointDistance([f32; 3]);

impl PointDistance {
    /// Also returns the function that converts a distance into a limit on this cost.
    #[inline(always)]
    fn new(mesh: &Surface, point: &Vec3) -> (Self, impl Fn(f64) -> f32 + use<>) {
        let offset = point - mesh.center;
        let unit = 1.0 / mesh.radius;
        // A very distant point is replaced by a nearer one in the same direction, to stay within the
        // range of f32. Every face is nearer to the replacement, so the bounds stay conservative.
        let far = (offset.amax() * unit / 1e8).max(1.0);
        let margin = mesh.margin() + 1e-6 * offset.amax();
        let square =
            move |distance: f64| (((distance + margin) * unit).powi(2) as f32).min(f32::MAX);
        (Self((offset * (unit / far)).cast::<f32>().into()), square)
    }
}

/// The points whose squared distance is within a limit.
struct Ball(PointDistance, f32);

impl Region for Ball {
    #[inline(always)]
    fn obbs<S: Simd>(&self, simd: S, node: &Node) -> u64 {
        self.0.of_obbs(simd, node, self.1).1 & load(simd, &node.half[0]).simd_ge(0.0).to_bitmask()
    }

    #[inline(always)]
    fn triangles<S: Simd>(&self, simd: S, leaf: &Leaf) -> u64 {
        self.0.of_triangles(simd, leaf, self.1).1
    }
}

impl Bounds for PointDistance {
    #[inline(always)]
    fn of_obbs<S: Simd>(&self, simd: S, node: &Node, limit: f32) -> (f32x8<S>, u64) {
        within(node.distance_squared(simd, Vec3x8::splat(simd, self.0)), limit)
    }

    /// The gap along any direction is a lower bound. The normal gives the true distance if a
    /// triangle's face is nearest, and the direction to its nearest edge does otherwise.
    #[inline(always)]
    fn of_triangles<S: Simd>(&self, simd: S, leaf: &Leaf, limit: f32) -> (f32x8<S>, u64) {
        let point = Vec3x8::splat(simd, self.0);
        let [a, b, c] = Vec3x8::load_three(simd, &leaf.corners);
        let corners = [a - point, b - point, c - point];
        let nearest = nearest_on_edges(simd, &corners);
        let mut bound = f32x8::splat(simd, 0.0);
        for axis in [nearest, (b - a).cross(c - a)] {
            let [p, q, r] = axis.along(&corners).0;
            let gap = p.min(q).min(r).max(-p.max(q).max(r)).max(0.0);
            bound = bound.max(gap * (gap / axis.dot(axis).max(1e-30)));
        }
        within(bound, limit)
    }
}

/// The point of each triangle's outline that is nearest the origin.
#[inline(always)]
pub(super) fn nearest_on_edges<S: Simd>(simd: S, corners: &[Vec3x8<S>; 3]) -> Vec3x8<S> {
    let mut nearest = corners[0];
    let mut square = f32x8::splat(simd, f32::MAX);
    for i in 0..3 {
        let from = corners[i];
        let edge = corners[(i + 1) % 3] - corners[i];
        let along = (-from.dot(edge) / edge.dot(edge).max(1e-30)).max(0.0).min(1.0);
        let on_edge = from + Vec3x8([edge.0[0] * along, edge.0[1] * along, edge.0[2] * along]);
        let is_nearer = on_edge.dot(on_edge).simd_lt(square);
        square = square.min(on_edge.dot(on_edge));
        for k in 0..3 {
            nearest.0[k] = is_nearer.select(on_edge.0[k], nearest.0[k]);
        }
    }
    nearest
}

impl Bounds for RayCull {
    #[inline(always)]
    fn of_obbs<S: Simd>(&self, simd: S, node: &Node, limit: f32) -> (f32x8<S>, u64) {
        self.entries(simd, node, limit)
    }

    #[inline(always)]
    fn of_triangles<S: Simd>(&self, simd: S, leaf: &Leaf, _: f32) -> (f32x8<S>, u64) {
        (f32x8::splat(simd, f32::MIN), self.triangles(simd, leaf))
    }
}

/// The extent along a unit direction, negated.
struct Extent([f32; 3]);

impl Bounds for Extent {
    #[inline(always)]
    fn of_obbs<S: Simd>(&self, simd: S, node: &Node, limit: f32) -> (f32x8<S>, u64) {
        within(-node.support(simd, Vec3x8::splat(simd, self.0)), limit)
    }

    #[inline(always)]
    fn of_triangles<S: Simd>(&self, simd: S, leaf: &Leaf, limit: f32) -> (f32x8<S>, u64) {
        within(-leaf.support(simd, Vec3x8::splat(simd, self.0)), limit)
    }
}

impl Traverser {
    /// Visits the faces that may be nearest a point. `visit` returns the least distance so far, or a
    /// negative one to stop.
    pub(crate) fn faces_near(
        &mut self,
        mesh: &Surface,
        point: &Vec3,
        limit: f64,
        mut visit: impl FnMut(u32) -> f64,
    ) {
        let (cost, square) = PointDistance::new(mesh, point);
        let stack = &mut self.bounded;
        let square = |distance: f64| if distance < 0.0 { -1.0 } else { square(distance) };
        dispatch!(self.level, simd => search(simd, mesh.tree(), &cost, stack, square(limit), |face, _| square(visit(face))));
    }

    /// Visits the faces that may be within `radius` of a point, until `visit` returns true.
    #[inline]
    pub(crate) fn any_face_within(
        &mut self,
        mesh: &Surface,
        tree: &Tree,
        point: &Vec3,
        radius: f64,
        visit: impl FnMut(u32) -> bool,
    ) -> bool {
        let (cost, square) = PointDistance::new(mesh, point);
        let ball = Ball(cost, square(radius));
        dispatch!(self.level, simd => tree.any_face_in(simd, &ball, &mut self.stack, visit))
    }

    /// Visits the faces that a ray may hit first. `visit` returns the least distance so far.
    pub(crate) fn faces_ahead(
        &mut self,
        mesh: &Surface,
        ray: &RayCull,
        limit: f64,
        mut visit: impl FnMut(u32) -> f64,
    ) {
        let unit = 1.0 / mesh.radius;
        let stack = &mut self.bounded;
        let local = |distance: f64| (((distance - ray.skipped) * unit) as f32).min(f32::MAX);
        dispatch!(self.level, simd => search(simd, mesh.tree(), ray, stack, local(limit), |face, _| local(visit(face))));
    }

    /// A vertex that is farthest along a unit direction. The lowest index breaks a tie.
    pub fn support_vertex(&mut self, mesh: &Surface, direction: &Vec3) -> u32 {
        let unit = direction.cast::<f32>().into();
        let mut best = (f64::MIN, 0);
        let mut keep_farther = |vertex: u32| {
            let extent = mesh.vertices[vertex as usize].dot(direction);
            if extent > best.0 || (extent == best.0 && vertex < best.1) {
                best = (extent, vertex);
            }
            best.0
        };
        if let Some(lanes) = &mesh.lanes {
            let last = mesh.vertices.len() - 1;
            let Farthest { lane, extent, rival } =
                dispatch!(self.level, simd => lanes.farthest(simd, unit));
            let limit = extent - 2.0 * VertexLanes::ERROR - (mesh.margin() / mesh.radius) as f32;
            if rival < limit {
                return lane.min(last) as u32;
            }
            let keep = |lane: usize| _ = keep_farther(lane.min(last) as u32);
            dispatch!(self.level, simd => lanes.beyond(simd, unit, limit, keep));
            return best.1;
        }
        let base = mesh.center.dot(direction) + mesh.margin();
        let visit = |face: u32, _| {
            let [.., farthest] = mesh.faces[face as usize].map(&mut keep_farther);
            ((base - farthest) / mesh.radius) as f32
        };
        let stack = &mut self.bounded;
        dispatch!(self.level, simd => search(simd, mesh.tree(), &Extent(unit), stack, f32::MAX, visit));
        best.1
    }
}
