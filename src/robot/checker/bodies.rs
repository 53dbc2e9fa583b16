//! A robot's collision shapes, each with its bounds, and the pairs of them that are tested.

use geometry::math::Vec3;
use geometry::math::pose::Pose;
use geometry::math::simd::LANES;
use geometry::shape::any::{Core, Shape};

use crate::robot::kinematics::Transform;

/// One shape, fixed in a frame.
#[derive(Clone)]
pub(super) struct Body {
    /// The link or attached object that it is part of.
    pub owner: usize,
    pub frame: usize,
    pub shape: Shape,
    pub origin: Transform,
    pub padding: f64,
    /// Its bounding sphere's centre in the frame, and the radius with the padding.
    pub center: Vec3,
    pub radius: f64,
    /// Half of a segment through that centre, along which it is long.
    pub spine: Vec3,
    /// How far it reaches from that segment.
    pub girth: f64,
    /// How far it reaches from the frame's z axis.
    pub lever: f64,
}

/// Up to eight bodies that one body is tested against.
#[derive(Clone, Copy)]
pub(super) struct PairBlock {
    pub body: usize,
    /// Bit `k` stands for body `LANES * block + k`.
    pub block: usize,
    pub lanes: u64,
}

/// The point of the segment `center ± half` that is nearest to a point.
#[inline(always)]
pub(super) fn on_segment(center: &Vec3, half: &Vec3, point: &Vec3) -> Vec3 {
    center
        + half
            * (half.dot(&(point - center)) / half.norm_squared().max(f64::MIN_POSITIVE))
                .clamp(-1.0, 1.0)
}

impl Body {
    /// `pose` is within `mount`, which is within the frame.
    pub fn new(owner: usize, frame: usize, mount: &Transform, shape: &Shape, pose: &Pose) -> Self {
        let origin = mount.then(&pose.into());
        let (center, radius) = shape.core().bounding_sphere();
        let (center, radius) = (origin.apply(&center), (radius + shape.radius()) * (1.0 + 1e-12));
        let sides = Vec3::from(shape.bounds().sides());
        let spine = Vec3::ith(sides.imax(), (2.0 * sides.max() + sides.min() - sides.sum()) / 2.0);
        let spine = origin.rotation * spine;
        let from_spine = |point: &Vec3| {
            let point = origin.apply(point);
            (point - on_segment(&center, &spine, &point)).norm()
        };
        let (lever, girth) = match shape.core() {
            Core::Mesh(mesh) => {
                let levers = mesh.vertices.iter().map(|it| origin.apply(it).xy().norm());
                let girth = mesh.vertices.iter().map(from_spine).fold(0.0, f64::max);
                (levers.fold(0.0, f64::max) + shape.radius(), girth)
            }
            Core::Convex(primitive) => {
                let (bounds, axes) = (primitive.core.bounds(), primitive.own_piece().rotation);
                let corner = axes * (bounds.high + Vec3::new(bounds.disc, bounds.disc, 0.0));
                (center.xy().norm() + radius, from_spine(&corner))
            }
        };
        let (girth, shape) = ((girth + shape.radius()) * (1.0 + 1e-9), shape.clone());
        Self { owner, frame, shape, origin, padding: 0.0, center, radius, spine, girth, lever }
    }

    pub fn set_padding(&mut self, padding: f64) {
        let change = padding - std::mem::replace(&mut self.padding, padding);
        self.radius += change + 1e-15 * change.abs();
        self.girth += change + 1e-15 * change.abs();
        self.lever += change + 1e-15 * change.abs();
    }
}

/// The pairs of bodies in different frames whose owners `are_tested`.
pub(super) fn pair_blocks(
    bodies: &[Body],
    are_tested: impl Fn([usize; 2]) -> bool,
) -> Vec<PairBlock> {
    let mut blocks = Vec::<PairBlock>::new();
    for (body, a) in bodies.iter().enumerate() {
        for (other, b) in bodies.iter().enumerate().skip(body + 1) {
            if a.frame != b.frame && are_tested([a.owner.min(b.owner), a.owner.max(b.owner)]) {
                let (block, lanes) = (other / LANES, 1 << (other % LANES));
                match blocks.last_mut().filter(|it| (it.body, it.block) == (body, block)) {
                    Some(last) => last.lanes |= lanes,
                    None => blocks.push(PairBlock { body, block, lanes }),
                }
            }
        }
    }
    blocks
}
