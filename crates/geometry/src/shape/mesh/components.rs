//! A mesh's connected components, indexed so that a containment test can skip nearly all of them.

use std::sync::OnceLock;

use crate::bvh::aabb_tree::AabbTree;
use crate::bvh::surface::Surface;
use crate::bvh::tree::Tree;
use crate::math::Vec3;
use crate::math::aabb::Aabb;
use crate::math::disjoint_sets::DisjointSets;

/// Triangles that are joined by shared vertices.
#[derive(Clone, Copy)]
pub struct Component {
    /// Its vertices of least x, y and z, then of greatest. If it crosses no surface, it is wholly on
    /// the side where any of them is.
    pub extremes: [u32; 6],
}

pub struct Components {
    pub list: Vec<Component>,
    /// Over their AABBs.
    tree: AabbTree,
    spanning: OnceLock<Tree>,
    /// Around all of them.
    pub bounds: Aabb,
}

impl Components {
    pub fn of(vertices: &[Vec3], faces: &[[u32; 3]]) -> Self {
        let mut sets = DisjointSets::new(vertices.len());
        for &[a, b, c] in faces {
            sets.join(a, b);
            sets.join(a, c);
        }
        let (numbers, count) = sets.numbered();
        let mut list: Vec<Option<Component>> = vec![None; count];
        for corners in faces {
            list[numbers[corners[0] as usize] as usize]
                .get_or_insert(Component { extremes: [corners[0]; 6] });
        }
        for (index, (vertex, &number)) in (0..).zip(vertices.iter().zip(&numbers)) {
            let Some(Component { extremes, .. }) = &mut list[number as usize] else { continue };
            for k in 0..3 {
                if vertex[k] < vertices[extremes[k] as usize][k] {
                    extremes[k] = index;
                } else if vertex[k] > vertices[extremes[k + 3] as usize][k] {
                    extremes[k + 3] = index;
                }
            }
        }
        let list: Vec<_> = list.into_iter().flatten().collect();
        let aabb =
            |it: &Component| Aabb::around(it.extremes.map(|at| vertices[at as usize].into()));
        let all: Vec<_> = list.iter().map(aabb).collect();
        let bounds = all.iter().fold(Aabb::EMPTY, Aabb::union);
        Self { tree: AabbTree::new(&all), spanning: OnceLock::new(), bounds, list }
    }

    /// For a point cloud, whose points are not listed.
    pub fn none_within(bounds: Aabb) -> Self {
        Self { bounds, ..Self::of(&[], &[]) }
    }

    /// A BVH of one triangle per component, whose corners are far apart in it. There must be a component.
    pub fn spanning_tree(&self, mesh: &Surface) -> &Tree {
        self.spanning.get_or_init(|| {
            let corners = |it: &Component| {
                let points = it.extremes.map(|at| mesh.vertices[at as usize]);
                let axis = Vec3::from_fn(|k, _| points[k + 3][k] - points[k][k]).imax();
                let (a, b) = (points[axis], points[axis + 3]);
                let area = |c: &Vec3| (b - a).cross(&(c - a)).norm_squared();
                [
                    a,
                    b,
                    points.into_iter().fold(a, |c, it| if area(&it) > area(&c) { it } else { c }),
                ]
            };
            mesh.tree_of(&Vec::from_iter(self.list.iter().flat_map(corners)))
        })
    }

    /// Whether the AABB of some component holds all of `aabb`.
    #[inline]
    pub fn may_hold(&self, aabb: &Aabb) -> bool {
        self.tree.any(&|node| node.contains(aabb), &mut |_| true)
    }
}
