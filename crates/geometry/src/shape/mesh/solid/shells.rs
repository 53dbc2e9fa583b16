//! Closed surfaces, and their winding numbers on the two sides of a triangle.

use crate::bvh::buffers::Traverser;
use crate::bvh::ray::RayCull;
use crate::bvh::surface::Surface;
use crate::math::Vec3;
use crate::math::aabb::Aabb;
use crate::math::predicates::AxisRay;
use crate::triangle::frame::normal;

/// Faces are flush if they are within this fraction of the smaller shell's size. It covers the rounding
/// of f32 files, and is within the margin of the BVH's culls.
const FLUSH_PER_SIZE: f64 = 5e-7;
/// The two sides of a foil are never flush with each other.
const FLUSH_PER_THICKNESS: f64 = 0.01;

#[derive(Clone)]
pub(super) struct Shell {
    /// 1 if it counts as it is wound, -1 if turned over, and 0 if it is dropped.
    pub sign: i32,
    /// As it is wound.
    pub volume: f64,
    pub area: f64,
    pub aabb: Aabb,
    flush_distance: f64,
}

pub(super) struct Shells<'a> {
    pub surface: &'a Surface,
    pub of_face: &'a [u32],
    pub list: Vec<Shell>,
    traverser: Traverser,
}

/// Winding numbers just in front of a triangle and just behind it, past any faces that are flush with it.
#[derive(Clone, Copy, Default)]
pub(super) struct Sides {
    pub front: i32,
    pub back: i32,
}

impl Sides {
    pub fn is_buried(self) -> bool {
        self.front != 0 && self.back != 0
    }

    pub fn is_boundary(self) -> bool {
        (self.front == 0) != (self.back == 0)
    }
}

/// A point of a triangle, with its normal and how near a face must be to count as flush with it.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub point: Vec3,
    pub normal: Vec3,
    pub flush_distance: f64,
}

impl<'a> Shells<'a> {
    pub fn new(surface: &'a Surface, of_face: &'a [u32]) -> Self {
        let count = of_face.iter().max().map_or(0, |&last| last as usize + 1);
        let empty =
            Shell { sign: 1, volume: 0.0, area: 0.0, aabb: Aabb::EMPTY, flush_distance: 0.0 };
        let mut list = vec![empty; count];
        // A volume is taken about the shell's first vertex, so that a distant one loses no digits.
        let mut origins = vec![None; count];
        for (triangle, &number) in surface.corners().zip(of_face) {
            let shell = &mut list[number as usize];
            let origin = *origins[number as usize].get_or_insert(triangle[0]);
            shell.volume += normal(&triangle).dot(&(triangle[0] - origin)) / 6.0;
            shell.area += normal(&triangle).norm() / 2.0;
            shell.aabb = shell.aabb.union(&Aabb::around(triangle.map(Into::into)));
        }
        for shell in &mut list {
            let of_size = FLUSH_PER_SIZE * shell.aabb.longest_side();
            let of_thickness = FLUSH_PER_THICKNESS * shell.volume.abs() / shell.area;
            let reach = Vec3::from(shell.aabb.center()).amax() + shell.aabb.longest_side();
            shell.flush_distance = of_size.min(of_thickness).max(1e-14 * reach);
        }
        Self { surface, of_face, list, traverser: Traverser::default() }
    }

    pub fn of(&self, face: u32) -> &Shell {
        &self.list[self.of_face[face as usize] as usize]
    }

    pub fn flush_distance(&self, face: u32) -> f64 {
        self.of(face).flush_distance
    }

    pub fn sample(&self, face: u32, point: Vec3) -> Sample {
        let normal = normal(&self.surface.triangle(face));
        Sample { point, normal, flush_distance: self.flush_distance(face) }
    }

    /// Visits the faces that add to the winding numbers, as they are wound. A face that adds differently
    /// to the two is flush with the sample.
    pub fn for_each_crossing(&mut self, sample: &Sample, mut visit: impl FnMut(u32, Sides)) {
        let Self { surface, of_face, list, traverser } = self;
        let axis = sample.normal.iamax();
        let way = if sample.point[axis] < surface.center[axis] { -1 } else { 1 };
        let direction = Vec3::ith(axis, way.into());
        let forwards = Vec3::ith(axis, sample.normal[axis].signum());
        let origin = sample.point - direction * sample.flush_distance;
        let Some(cull) = RayCull::new(surface, &origin, &direction, 0.0) else { return };
        traverser.faces_along(surface, &cull, |face| {
            let shell = &list[of_face[face as usize] as usize];
            let step = forwards * shell.flush_distance.min(sample.flush_distance);
            let triangle = surface.triangle(face);
            let [front, back] = [sample.point + step, sample.point - step]
                .map(|start| AxisRay { start, axis, way, perturbed: 1 }.crossing(&triangle));
            if front != 0 || back != 0 {
                visit(face, Sides { front, back });
            }
        });
    }

    /// With each shell counted as often as `weight` says, given its number and itself.
    pub fn weighted_sides(
        &mut self,
        sample: &Sample,
        weight: impl Fn(u32, &Shell) -> i32,
    ) -> Sides {
        let mut crossings = Vec::new();
        self.for_each_crossing(sample, |face, sides| crossings.push((face, sides)));
        crossings.into_iter().fold(Sides::default(), |sum, (face, sides)| {
            let weight = weight(self.of_face[face as usize], self.of(face));
            Sides { front: sum.front + weight * sides.front, back: sum.back + weight * sides.back }
        })
    }

    pub fn sides(&mut self, sample: &Sample) -> Sides {
        self.weighted_sides(sample, |_, shell| shell.sign)
    }
}
