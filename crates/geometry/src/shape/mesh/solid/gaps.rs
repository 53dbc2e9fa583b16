//! Fills the gaps in a surface, from the narrowest to the widest.
//!
//! Each round has a larger radius. Open edges are moved to a few of their vertices, and then split at
//! the vertices that they pass. Each such step adds the triangles that the edge swept, and two edges
//! that come to run opposite ways cancel. So the surface with its filling stays a valid chain, and in the
//! end has no open edge. Cracks, T-junctions, holes and overlapping patches need no case of their own.

use crate::bvh::aabb_tree::AabbTree;
use crate::math::Vec3;
use crate::math::aabb::Aabb;
use crate::shape::mesh::edges::EdgeTable;

#[derive(Clone, Copy)]
pub(super) struct OpenEdge {
    pub ends: [u32; 2],
    /// Names where it began, usually by the triangle.
    pub face: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Filler {
    pub corners: [u32; 3],
    /// A triangle of the surface whose edge it continues.
    pub face: u32,
    pub round: u32,
}

/// Two triangles that face each other across a gap.
pub(super) struct Seam {
    pub faces: [u32; 2],
    /// Whether their edges run opposite ways, as they do if they are wound alike.
    pub is_consistent: bool,
    pub length: f64,
}

#[derive(Default)]
pub(super) struct Filling {
    pub fillers: Vec<Filler>,
    pub seams: Vec<Seam>,
}

/// The edges that each shell's triangles run along more often one way than the other.
pub(super) fn open_edges(faces: &[[u32; 3]], shell: impl Fn(u32) -> u32) -> Vec<OpenEdge> {
    let mut open = Vec::new();
    let mut sorted = Vec::new();
    for uses in EdgeTable::of(faces).iter() {
        sorted.clear();
        sorted.extend(uses.iter().map(|it| (shell(it.face), it.is_forward, it.face)));
        sorted.sort_unstable();
        let [low, high] = uses[0].ends;
        for own in sorted.chunk_by(|a, b| a.0 == b.0) {
            let (backward, forward) = own.split_at(own.partition_point(|it| !it.1));
            let edge = |ends| move |it: &(u32, bool, u32)| OpenEdge { ends, face: it.2 };
            open.extend(forward.iter().skip(backward.len()).map(edge([low, high])));
            open.extend(backward.iter().skip(forward.len()).map(edge([high, low])));
        }
    }
    open
}

/// Triangles that leave none of the edges open.
pub(super) fn fill(vertices: &[Vec3], edges: Vec<OpenEdge>) -> Filling {
    let mut zipper = Zipper::new(vertices, edges);
    zipper.run(f64::INFINITY);
    zipper.filling
}

/// The seams along the gaps up to `width`, and the edges that are still open.
pub(super) fn close_up_to(
    vertices: &[Vec3],
    edges: Vec<OpenEdge>,
    width: f64,
) -> (Vec<Seam>, Vec<OpenEdge>) {
    let mut zipper = Zipper::new(vertices, edges);
    zipper.run(width);
    (zipper.filling.seams, zipper.edges)
}

/// The seams along the gaps up to `width`, however the triangles are wound.
pub(super) fn unoriented_seams(vertices: &[Vec3], edges: Vec<OpenEdge>, width: f64) -> Vec<Seam> {
    let mut zipper = Zipper { ignores_direction: true, ..Zipper::new(vertices, edges) };
    zipper.run(width);
    zipper.filling.seams
}

struct Zipper<'a> {
    vertices: &'a [Vec3],
    edges: Vec<OpenEdge>,
    ignores_direction: bool,
    /// The vertices of the open edges and some that were, and a tree over them.
    indexed: Vec<u32>,
    tree: AabbTree,
    /// For each vertex that still has an open edge, the one that it is moved to.
    targets: Vec<Option<u32>>,
    round: u32,
    filling: Filling,
}

impl<'a> Zipper<'a> {
    fn new(vertices: &'a [Vec3], edges: Vec<OpenEdge>) -> Self {
        let mut indexed: Vec<u32> = edges.iter().flat_map(|edge| edge.ends).collect();
        indexed.sort_unstable();
        indexed.dedup();
        let tree = tree_over(vertices, &indexed);
        let targets = vec![None; indexed.last().map_or(0, |&last| last as usize + 1)];
        let filling = Filling::default();
        Self {
            vertices,
            edges,
            ignores_direction: false,
            indexed,
            tree,
            targets,
            round: 0,
            filling,
        }
    }

    fn point(&self, vertex: u32) -> Vec3 {
        self.vertices[vertex as usize]
    }

    fn run(&mut self, max_radius: f64) {
        self.cancel();
        let shortest = self.edges.iter().map(|it| self.length(it)).fold(f64::MAX, f64::min);
        let mut radius = (shortest / 1024.0).max(1e-150);
        while !self.edges.is_empty() {
            self.merge(radius.min(max_radius));
            self.split(radius.min(max_radius));
            if radius >= max_radius || self.edges.is_empty() {
                return;
            }
            // Far below the length of most edges, overshooting a crack's width does no harm.
            let mut lengths: Vec<f64> = self.edges.iter().map(|it| self.length(it)).collect();
            let (_, short, _) =
                lengths.select_nth_unstable_by(self.edges.len() / 20, f64::total_cmp);
            radius = (*short / 32.0).clamp(2.0 * radius, 32.0 * radius);
            self.round += 1;
        }
    }

    fn length(&self, edge: &OpenEdge) -> f64 {
        (self.point(edge.ends[1]) - self.point(edge.ends[0])).norm()
    }

    fn add(&mut self, corners @ [a, b, c]: [u32; 3], face: u32) {
        if a != b && b != c && c != a {
            self.filling.fillers.push(Filler { corners, face, round: self.round });
        }
    }

    /// Marks the vertices that have an open edge, and returns them.
    fn mark_ends(&mut self) -> Vec<u32> {
        self.indexed.iter().for_each(|&vertex| self.targets[vertex as usize] = None);
        for vertex in self.edges.iter().flat_map(|edge| edge.ends) {
            self.targets[vertex as usize] = Some(vertex);
        }
        let ends: Vec<u32> =
            self.indexed.iter().filter_map(|&it| self.targets[it as usize]).collect();
        if 2 * ends.len() < self.indexed.len() {
            self.tree = tree_over(self.vertices, &ends);
            self.indexed.clone_from(&ends);
        }
        ends
    }

    /// Moves each vertex to the first one within `radius` that stays.
    fn merge(&mut self, radius: f64) {
        for vertex in self.mark_ends() {
            if self.targets[vertex as usize] != Some(vertex) {
                continue;
            }
            let center = self.point(vertex);
            let around = Aabb::cube(center.into(), radius);
            self.tree.any(&|aabb| aabb.overlaps(&around), &mut |at| {
                let other = self.indexed[at];
                let target = &mut self.targets[other as usize];
                let is_near = (self.vertices[other as usize] - center).norm() <= radius;
                if other > vertex && *target == Some(other) && is_near {
                    *target = Some(vertex);
                }
                false
            });
        }
        for at in 0..self.edges.len() {
            let OpenEdge { ends: [a, b], face } = self.edges[at];
            let [to_a, to_b] = [a, b].map(|end| self.targets[end as usize].unwrap_or(end));
            self.add([b, a, to_a], face);
            self.add([b, to_a, to_b], face);
            self.edges[at].ends = [to_a, to_b];
        }
        self.cancel();
    }

    /// Takes each edge through the vertices that are within half of `radius` of it.
    fn split(&mut self, radius: f64) {
        self.mark_ends();
        let before = self.edges.len();
        let mut passed = Vec::new();
        for OpenEdge { ends: [a, b], face } in std::mem::take(&mut self.edges) {
            let (start, along) = (self.point(a), self.point(b) - self.point(a));
            passed.clear();
            self.tree.any(&|aabb| is_near_segment(aabb, &start, &along, radius / 2.0), &mut |at| {
                let vertex = self.indexed[at];
                let offset = self.point(vertex) - start;
                let fraction = offset.dot(&along) / along.norm_squared();
                let is_open = self.targets[vertex as usize].is_some() && vertex != b;
                let is_near = (offset - along * fraction).norm() <= radius / 2.0;
                if is_open && is_near && fraction > 0.0 && fraction < 1.0 {
                    passed.push((fraction, vertex));
                }
                false
            });
            passed.sort_unstable_by(|p, q| p.0.total_cmp(&q.0).then(p.1.cmp(&q.1)));
            let mut from = a;
            for to in passed.iter().map(|it| it.1).chain([b]) {
                self.add([b, from, to], face);
                self.edges.push(OpenEdge { ends: [from, to], face });
                from = to;
            }
        }
        if self.edges.len() > before {
            self.cancel();
        }
    }

    fn cancel(&mut self) {
        let key = |&OpenEdge { ends: [a, b], .. }: &OpenEdge| [a.min(b), a.max(b)];
        let is_forward = |edge: &OpenEdge| edge.ends[0] < edge.ends[1];
        let mut edges = std::mem::take(&mut self.edges);
        edges.retain(|edge| edge.ends[0] != edge.ends[1]);
        edges.sort_unstable_by_key(|edge| (key(edge), is_forward(edge), edge.face));
        for same in edges.chunk_by(|a, b| key(a) == key(b)) {
            let middle = match self.ignores_direction && same.len() == 2 {
                true => 1,
                false => same.partition_point(|edge| !is_forward(edge)),
            };
            let (ours, theirs) = same.split_at(middle);
            // Among more than two edges, it is not known which belong together.
            if !self.ignores_direction || same.len() == 2 {
                let length = self.length(&same[0]);
                self.filling.seams.extend(ours.iter().zip(theirs).map(|(a, b)| Seam {
                    faces: [a.face, b.face],
                    is_consistent: is_forward(a) != is_forward(b),
                    length,
                }));
            }
            self.edges.extend(ours.iter().skip(theirs.len()).chain(theirs.iter().skip(ours.len())));
        }
    }
}

/// The separating axis test for a segment and an AABB that is larger by `margin`.
fn is_near_segment(aabb: &Aabb, start: &Vec3, along: &Vec3, margin: f64) -> bool {
    let half = (Vec3::from(aabb.sides()) / 2.0).add_scalar(margin);
    let reach = along.abs() / 2.0;
    let between = Vec3::from(aabb.center()) - start - along / 2.0;
    let across = half.yzx().component_mul(&reach.zxy()) + half.zxy().component_mul(&reach.yzx());
    between.abs() <= half + reach && (between.cross(along) / 2.0).abs() <= across
}

fn tree_over(vertices: &[Vec3], some: &[u32]) -> AabbTree {
    let point = |&vertex: &u32| Aabb::cube(vertices[vertex as usize].into(), 0.0);
    AabbTree::new(&Vec::from_iter(some.iter().map(point)))
}
