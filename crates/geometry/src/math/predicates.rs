//! Exact signs of determinants, and the rules that break their ties.
//!
//! A tie is broken by *symbolic perturbation*: one of the two things is taken as moved by
//! (ε, ε², ε³), for an infinitesimal ε. Nothing then merely touches, and all the answers still fit
//! one real arrangement in space.

use robust::{Coord, Coord3D};

use super::{Triangle, Vec3};

pub(crate) type Point2 = [f64; 2];

pub(crate) fn sign(value: f64) -> i8 {
    i8::from(value > 0.0) - i8::from(value < 0.0)
}

/// Six times the volume of a tetrahedron, positive if `d` is behind the anticlockwise triangle
/// `a b c`. It is rounded, but its sign is exact.
#[inline]
pub(crate) fn volume_3d(a: &Vec3, b: &Vec3, c: &Vec3, d: &Vec3) -> f64 {
    let at = |p: &Vec3| Coord3D { x: p.x, y: p.y, z: p.z };
    robust::orient3d(at(a), at(b), at(c), at(d))
}

/// The same, and quicker for points on two lines along an axis, as on the wall of an extrusion. Exact
/// arithmetic is slowest where the answer is 0.
#[inline]
pub(crate) fn volume_of_flush(a: &Vec3, b: &Vec3, c: &Vec3, d: &Vec3) -> f64 {
    // Bit k is set if two points differ at most in coordinate k.
    let axes = |p: &Vec3, q: &Vec3| {
        let [x, y, z] = [p.x == q.x, p.y == q.y, p.z == q.z].map(u8::from);
        (y & z) | (z & x) << 1 | (x & y) << 2
    };
    let [ab, ac, ad, bc, bd, cd] =
        [axes(a, b), axes(a, c), axes(a, d), axes(b, c), axes(b, d), axes(c, d)];
    let parallel = (ab & (cd | ac | ad)) | (ac & (bd | ad)) | (bc & (ad | bd));
    if parallel != 0 { 0.0 } else { volume_3d(a, b, c, d) }
}

/// 1 if `d` is behind the anticlockwise triangle `a b c`, -1 if in front, 0 if in its plane.
#[inline]
pub fn orient_3d(a: &Vec3, b: &Vec3, c: &Vec3, d: &Vec3) -> i8 {
    sign(volume_3d(a, b, c, d))
}

/// Twice the area of a triangle, positive if it turns anticlockwise. Its sign is exact.
#[inline]
pub(crate) fn area_2d(a: Point2, b: Point2, c: Point2) -> f64 {
    let at = |[x, y]: Point2| Coord { x, y };
    robust::orient2d(at(a), at(b), at(c))
}

/// 1 if `a b c` turns anticlockwise, -1 if clockwise, 0 if it is straight.
#[inline]
pub(crate) fn orient_2d(a: Point2, b: Point2, c: Point2) -> i8 {
    sign(area_2d(a, b, c))
}

/// A point as seen along an axis.
#[inline]
pub(crate) fn project(point: &Vec3, axis: usize) -> Point2 {
    [point[(axis + 1) % 3], point[(axis + 2) % 3]]
}

fn first_nonzero(component: impl Fn(usize) -> i8) -> i8 {
    (0..3).map(component).find(|&sign| sign != 0).unwrap_or(0)
}

/// 1 if the perturbation leads to the front of a triangle, -1 if behind it, 0 if it has no area.
pub(crate) fn perturbed_side([a, b, c]: &Triangle) -> i8 {
    first_nonzero(|axis| orient_2d(project(a, axis), project(b, axis), project(c, axis)))
}

/// [`orient_3d`] of two edges' ends, with the second edge perturbed. It is 0 for parallel edges.
#[inline]
pub(crate) fn orient_edges([p, q]: [&Vec3; 2], [r, s]: [&Vec3; 2]) -> i8 {
    match sign(volume_of_flush(p, q, r, s)) {
        // Lifting one edge's projection above the other's gives a component of their cross product.
        0 => first_nonzero(|axis| {
            let lift = |point, height| {
                let [u, v] = project(point, axis);
                Vec3::new(u, v, height)
            };
            orient_3d(&lift(p, 0.0), &lift(q, 0.0), &lift(r, 1.0), &lift(s, 1.0))
        }),
        sign => sign,
    }
}

/// A ray along a coordinate axis. Summed over a closed surface, its crossings give the winding
/// number of its start.
#[derive(Clone, Copy)]
pub(crate) struct AxisRay {
    pub start: Vec3,
    pub axis: usize,
    /// 1 along the axis, or -1 against it.
    pub way: i8,
    /// 1 if the start is perturbed, or -1 if the surface is.
    pub perturbed: i8,
}

impl AxisRay {
    /// Away from `center`, which tends to be the shortest way out.
    pub fn away_from(center: &Vec3, start: Vec3, perturbed: i8) -> Self {
        let axis = (start - center).iamax();
        Self { start, axis, way: if start[axis] < center[axis] { -1 } else { 1 }, perturbed }
    }

    pub fn direction(&self) -> Vec3 {
        Vec3::ith(self.axis, self.way.into())
    }

    /// 1 if it leaves through the triangle, -1 if it enters, 0 if it misses.
    pub fn crossing(&self, triangle @ [a, b, c]: &Triangle) -> i32 {
        let passes = |from: &Vec3, to: &Vec3| {
            let [from, to, start] = [from, to, &self.start].map(|point| project(point, self.axis));
            match orient_2d(from, to, start) {
                0 => {
                    let slopes = [sign(from[1] - to[1]), sign(to[0] - from[0])];
                    // Seen along y the coordinates are z and x, and x is perturbed the more.
                    let first = usize::from(self.axis == 1);
                    self.perturbed * slopes[if slopes[first] != 0 { first } else { 1 - first }]
                }
                side => side,
            }
        };
        let facing = passes(a, b);
        if facing == 0 || facing != passes(b, c) || facing != passes(c, a) {
            return 0;
        }
        let behind = match orient_3d(a, b, c, &self.start) {
            0 => -self.perturbed * perturbed_side(triangle),
            side => side,
        };
        if behind == facing * self.way { behind.into() } else { 0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::cuboid;

    #[test]
    fn every_ray_from_a_lattice_point_winds_as_if_its_start_were_perturbed() {
        let cube = cuboid([1.0; 3]);
        let steps = [-2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0];
        for index in 0..7usize.pow(3) {
            let start = Vec3::new(steps[index % 7], steps[index / 7 % 7], steps[index / 49]);
            for choice in 0..12 {
                let (way, perturbed) = ([1, -1][choice / 3 % 2], [1, -1][choice / 6]);
                let ray = AxisRay { start, axis: choice % 3, way, perturbed };
                let inside = start.add_scalar(1e-9 * f64::from(perturbed)).amax() < 1.0;
                let winding: i32 = cube.corners().map(|triangle| ray.crossing(&triangle)).sum();
                assert_eq!(winding, i32::from(inside), "{start} {choice}");
            }
        }
    }
}
