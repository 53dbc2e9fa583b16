//! The first test: the bodies' bounding spheres, eight at a time, against each other and against boxes.

use geometry::math::Vec3;
use geometry::math::aabb::Aabb;
use geometry::math::simd::*;
use geometry::shape::any::Core;
use geometry::shape::placed::Placed;
use geometry::world::CollisionWorld;
use nalgebra::Matrix3;

use super::bodies::PairBlock;

/// A bound on the rounding of a test, as a fraction of the coordinates.
const ROUNDING: f64 = 2e-6;

/// A body, and what it may be near: another body, or the obstacle at an index of the world.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pair {
    Bodies([u32; 2]),
    Obstacle { body: u32, obstacle: u32 },
}

/// In f32, relative to `origin`.
#[derive(Default)]
pub(super) struct Spheres {
    origin: Vec3,
    centers: Vec<[Lanes; 3]>,
    /// An unused lane's is negative.
    radii: Vec<Lanes>,
    /// No centre is farther from the origin than this on any axis.
    extent: f64,
}

impl Pair {
    pub fn body(self) -> usize {
        let (Self::Bodies([body, _]) | Self::Obstacle { body, .. }) = self;
        body as usize
    }
}

#[inline(always)]
fn narrow(vector: Vec3) -> [f32; 3] {
    [vector.x as f32, vector.y as f32, vector.z as f32]
}

impl Spheres {
    /// `radius` gives each sphere's, from its index.
    #[inline]
    pub fn set(&mut self, centers: &[Vec3], radius: impl Fn(usize) -> f64) {
        self.origin = centers.first().copied().unwrap_or_default();
        self.extent = centers.iter().fold(0.0, |most: f64, it| most.max((it - self.origin).amax()));
        self.centers.resize(centers.len().div_ceil(LANES), [[0.0; LANES]; 3]);
        self.radii.clear();
        self.radii.resize(self.centers.len(), [f32::MIN; LANES]);
        for (index, center) in centers.iter().enumerate() {
            let (block, lane, offset) =
                (index / LANES, index % LANES, narrow(center - self.origin));
            (0..3).for_each(|k| self.centers[block][k][lane] = offset[k]);
            self.radii[block][lane] =
                (radius(index) * (1.0 + ROUNDING) + ROUNDING * self.extent).min(1e18) as f32;
        }
    }

    /// Adds the pairs whose spheres overlap.
    #[inline(always)]
    pub fn near_bodies<S: Simd>(&self, simd: S, blocks: &[PairBlock], found: &mut Vec<Pair>) {
        for &PairBlock { body, block, lanes } in blocks {
            let own = Vec3x8::pick(simd, &self.centers[body / LANES], body % LANES);
            let between = Vec3x8::load(simd, &self.centers[block]) - own;
            let reach = load(simd, &self.radii[block]) + self.radii[body / LANES][body % LANES];
            for lane in set_bits(between.dot(between).simd_le(reach * reach).to_bitmask() & lanes) {
                found.push(Pair::Bodies([body, block * LANES + lane].map(|it| it as u32)));
            }
        }
    }

    /// Adds each body whose sphere reaches the oriented box of an obstacle.
    #[inline(always)]
    pub fn near_obstacles<S: Simd>(&self, simd: S, world: &CollisionWorld, found: &mut Vec<Pair>) {
        let enters = |aabb: &Aabb| {
            simd.vectorize(
                #[inline(always)]
                || self.reach_aabb(simd, aabb),
            )
        };
        world.for_each_within(&enters, &mut |obstacle| {
            let shape = world.colliders()[obstacle].placed();
            simd.vectorize(
                #[inline(always)]
                || self.near_shape(simd, &shape, obstacle as u32, found),
            );
        });
    }

    #[inline(always)]
    fn reach_aabb<S: Simd>(&self, simd: S, aabb: &Aabb) -> bool {
        let [low, high] = [aabb.min, aabb.max].map(|it| narrow(Vec3::from(it) - self.origin));
        let (low, high) = (Vec3x8::splat(simd, low), Vec3x8::splat(simd, high));
        let mut lanes = 0;
        for (centers, radii) in self.centers.iter().zip(&self.radii) {
            lanes |= reach_box(Vec3x8::load(simd, centers), load(simd, radii), low, high);
        }
        lanes != 0
    }

    #[inline(always)]
    fn near_shape<S: Simd>(&self, simd: S, shape: &Placed, obstacle: u32, found: &mut Vec<Pair>) {
        let rotation = shape.rotation.to_rotation_matrix().into_inner();
        let (axes, low, high): (Matrix3<f64>, Vec3, Vec3) = match shape.core {
            Core::Mesh(mesh) => (rotation, mesh.bounds().min.into(), mesh.bounds().max.into()),
            Core::Convex(primitive) => {
                let (bounds, axes) =
                    (primitive.core.bounds(), primitive.axes.map_or(rotation, |it| rotation * it));
                let disc = Vec3::new(bounds.disc, bounds.disc, 0.0);
                (axes, bounds.low - disc, bounds.high + disc)
            }
        };
        // The box is moved in f64, so that one far larger than the robot loses no digits near it.
        let offset = axes.tr_mul(&(shape.position - self.origin));
        let (low, high) = (narrow(low * shape.scale + offset), narrow(high * shape.scale + offset));
        let (low, high) = (Vec3x8::splat(simd, low), Vec3x8::splat(simd, high));
        let columns = [0, 1, 2].map(|k| narrow(axes.column(k).into()));
        let rows = Vec3x8::splat_three(simd, &columns);
        let growth = (shape.radius * (1.0 + ROUNDING)) as f32;
        for (block, (centers, radii)) in self.centers.iter().zip(&self.radii).enumerate() {
            let local = Vec3x8::load(simd, centers).along(&rows);
            for lane in set_bits(reach_box(local, load(simd, radii) + growth, low, high)) {
                found.push(Pair::Obstacle { body: (block * LANES + lane) as u32, obstacle });
            }
        }
    }
}

/// A bit for each sphere that reaches a box.
#[inline(always)]
fn reach_box<S: Simd>(centers: Vec3x8<S>, radii: f32x8<S>, low: Vec3x8<S>, high: Vec3x8<S>) -> u64 {
    let outside = centers - centers.max(low).min(high);
    outside.dot(outside).simd_le(radii * radii.abs()).to_bitmask()
}
