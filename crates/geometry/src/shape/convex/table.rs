//! The table of convex cores.

use super::contract::{ConvexCore, Measures, Projection};
use super::cuboid::Cuboid;
use super::cylinder::Cylinder;
use super::feature::Feature;
use super::half_space::HalfSpace;
use super::point::Point;
use super::segment::Segment;
use super::triangle::Facet;
use crate::bvh::swept_box::SweptBox;
use crate::math::Vec3;
use crate::shape::mesh::Mesh;

/// Defines an enum of the cores, and `each!`, which evaluates an expression for whichever one it holds.
macro_rules! cores {
    ($($core:ident),*) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Convex { $($core($core)),* }
        $(impl From<$core> for Convex { fn from(core: $core) -> Self { Self::$core(core) } })*
        macro_rules! each {
            ($convex:expr, $it:ident => $result:expr) => {
                match $convex { $(Convex::$core($it) => $result),* }
            };
        }
    };
}

cores!(Point, Segment, Cuboid, Cylinder, HalfSpace, Facet);

/// See [`ConvexCore`].
impl Convex {
    #[inline(always)]
    pub fn support(&self, direction: &Vec3) -> Vec3 {
        each!(self, it => it.support(direction))
    }

    #[inline(always)]
    pub fn project(&self, point: &Vec3) -> Projection {
        each!(self, it => it.project(point))
    }

    pub fn feature(&self, direction: &Vec3) -> Feature {
        each!(self, it => it.feature(direction))
    }

    #[inline]
    pub fn edges(&self) -> [Vec3; 3] {
        each!(self, it => it.edges())
    }

    pub fn each_edge(&self, visit: &mut dyn FnMut([Vec3; 2])) {
        each!(self, it => it.each_edge(visit))
    }

    pub fn maximize(&self, function: &dyn Fn(&Vec3) -> f64) -> Vec3 {
        each!(self, it => it.maximize(function))
    }

    #[inline(always)]
    pub fn bounds(&self) -> SweptBox {
        each!(self, it => it.bounds())
    }

    #[inline(always)]
    pub fn resized(&self, scale: f64, inset: f64) -> Self {
        each!(self, it => it.resized(scale, inset).into())
    }

    pub fn solid(&self, radius: f64, segments: u32) -> Option<(Measures, Mesh)> {
        each!(self, it => it.solid(radius, segments))
    }

    #[inline]
    pub fn is_polytope(&self) -> bool {
        each!(self, it => it.is_polytope())
    }

    #[inline]
    pub fn is_axisymmetric(&self) -> bool {
        each!(self, it => it.is_axisymmetric())
    }

    #[inline]
    pub fn is_half_space(&self) -> bool {
        matches!(self, Self::HalfSpace(_))
    }
}
