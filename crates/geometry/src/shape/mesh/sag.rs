//! How far the facets of a smooth concave surface stand proud of it.
//!
//! An exporter puts vertices on the true surface, so the sag is 0 at a triangle's corners and about
//! quadratic between them. The curvature comes from the creases around the triangle. One crease alone is
//! taken for a designed edge, and so is a flat face beside a fillet.

use foldhash::{HashMap, HashMapExt};

use super::adjacency::Adjacency;
use super::triangle_mesh::Mesh;
use crate::math::{Triangle, Vec3};
use crate::triangle::frame::normal;

/// The chord between the unit normals of two faces that meet at 35°. A sharper crease is an edge.
const SMOOTH: f64 = 0.6014;
/// Two faces whose unit normals differ by less than this are in one plane.
const COPLANAR: f64 = 1e-4;
/// A face that is this many times as wide as its neighbour is no facet of the same surface.
const MAX_WIDTH_RATIO: f64 = 6.0;
/// Only this many of the faces at one vertex are looked at.
const MAX_VALENCE: usize = 64;

/// On an irregular surface, an edge's sag may be this share of the greatest around it, whatever its own
/// creases say.
const UNCERTAINTY: f64 = 0.3;
/// An estimate is raised by one of these factors: on a prism, and elsewhere.
const SAFETY: [f64; 2] = [1.2, 2.0];

/// A quadratic on a triangle that is 0 at its corners, by its value in the middle of each edge. Edge `k`
/// runs from corner `k` to the next.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Bulge([f64; 3]);

#[derive(Clone, Copy, Default)]
pub struct Sag {
    pub estimate: Bulge,
    /// The estimate with a margin for its error.
    bound: Bulge,
    /// Whether any smooth crease meets the triangle, concave or convex.
    is_curved: bool,
}

/// The smooth creases around a face.
#[derive(Clone, Default)]
struct Creases {
    concave: Vec<Crease>,
    is_curved: bool,
    /// Whether they are not all parallel, as those of a prism are.
    is_irregular: bool,
}

/// A concave crease between a face and one that shares a vertex with it.
#[derive(Clone, Copy)]
struct Crease {
    neighbour: u32,
    /// The unit vector in which the surface bends, towards the neighbour.
    across: Vec3,
    angle: f64,
    /// The face's width in that direction, and then the neighbour's.
    widths: [f64; 2],
    curvature: f64,
}

/// Works out each triangle's sag when it is first asked for.
pub struct Sags<'a> {
    mesh: &'a Mesh,
    adjacency: &'a Adjacency,
    /// 1 for the side that the triangles face, or -1 for the other.
    side: f64,
    creases: HashMap<u32, Creases>,
    /// From each face's own creases.
    estimates: HashMap<u32, Bulge>,
    sags: HashMap<u32, Sag>,
}

impl Bulge {
    /// At a point of the triangle, whose corners are wound outwards.
    pub fn at(&self, triangle @ [a, b, c]: &Triangle, point: &Vec3) -> f64 {
        if self.0 == [0.0; 3] {
            return 0.0;
        }
        let whole = normal(triangle);
        let share = |from: &Vec3, to: &Vec3| {
            ((to - from).cross(&(point - from)).dot(&whole) / whole.norm_squared()).clamp(0.0, 1.0)
        };
        let weights = [share(b, c), share(c, a), share(a, b)];
        (0..3).map(|k| 4.0 * weights[k] * weights[(k + 1) % 3] * self.0[k]).sum()
    }

    /// A bound on it over the whole triangle.
    pub fn greatest(&self) -> f64 {
        let longest = self.0.into_iter().fold(0.0, f64::max);
        longest.max((2.0 / 3.0 * self.0.iter().sum::<f64>()).min(4.0 / 3.0 * longest))
    }
}

impl<'a> Sags<'a> {
    /// Of the triangles that bound the mesh's solid.
    pub(crate) fn of_solid(mesh: &'a Mesh) -> Self {
        Self::new(mesh, mesh.adjacency(), false)
    }

    /// With `is_reversed`, the material is on the side that the triangles face.
    pub(crate) fn new(mesh: &'a Mesh, adjacency: &'a Adjacency, is_reversed: bool) -> Self {
        let side = if is_reversed { -1.0 } else { 1.0 };
        Self {
            mesh,
            adjacency,
            side,
            creases: HashMap::new(),
            estimates: HashMap::new(),
            sags: HashMap::new(),
        }
    }

    pub fn triangle(&self, face: u32) -> Triangle {
        self.mesh.outward_corners(face).map(|at| self.mesh.vertices[at as usize])
    }

    pub fn of(&mut self, face: u32) -> Sag {
        if let Some(&sag) = self.sags.get(&face) {
            return sag;
        }
        let mut estimate = self.estimate(face);
        let &Creases { is_curved, is_irregular, .. } = self.creases(face);
        let (corners, own) = (self.mesh.outward_corners(face), self.triangle(face));
        let mut around = 0.0_f64;
        for neighbour in self.neighbours(face).filter(|_| is_irregular) {
            let other = self.triangle(neighbour);
            let is_smooth = (normal(&other).normalize() - normal(&own).normalize()).norm() < SMOOTH;
            // A plane beside a fillet is far larger than the fillet's facets.
            if !is_smooth || normal(&own).norm() > MAX_WIDTH_RATIO * normal(&other).norm() {
                continue;
            }
            let (Bulge(edges), theirs) =
                (self.estimate(neighbour), self.mesh.outward_corners(neighbour));
            around = edges.into_iter().fold(around, f64::max);
            for (k, at) in (0..9).map(|it| (it / 3, it % 3)) {
                if [corners[k], corners[(k + 1) % 3]] == [theirs[(at + 1) % 3], theirs[at]] {
                    estimate.0[k] = estimate.0[k].max(edges[at]);
                }
            }
        }
        let bound = Bulge(
            estimate.0.map(|it| SAFETY[usize::from(is_irregular)] * it.max(UNCERTAINTY * around)),
        );
        *self.sags.entry(face).or_insert(Sag { estimate, bound, is_curved })
    }

    /// The faces that share a vertex with one. That one is among them, and some come twice.
    fn neighbours(&self, face: u32) -> impl Iterator<Item = u32> + use<'a> {
        let adjacency = self.adjacency;
        let around =
            move |vertex: u32| adjacency.faces_at(vertex).iter().copied().take(MAX_VALENCE);
        self.mesh.faces[face as usize].into_iter().flat_map(around)
    }

    fn estimate(&mut self, face: u32) -> Bulge {
        if let Some(&known) = self.estimates.get(&face) {
            return known;
        }
        let (creases, corners) = (self.creases(face).concave.clone(), self.triangle(face));
        let mut edges = [0.0; 3];
        for crease in &creases {
            let of_edge = |k: usize| {
                let chord = (corners[(k + 1) % 3] - corners[k]).dot(&crease.across);
                // The last factor takes a parabola's sag to a circle's.
                crease.curvature * chord * chord / 8.0 * (1.0 + crease.angle.powi(2) / 4.0)
            };
            if (0..3).any(|k| of_edge(k) > edges[k]) && self.is_of_a_curve(crease, &creases) {
                edges = [0, 1, 2].map(|k| of_edge(k).max(edges[k]));
            }
        }
        *self.estimates.entry(face).or_insert(Bulge(edges))
    }

    /// Whether the surface goes on bending before or after one of a face's creases, and the face has a
    /// share in that bending.
    fn is_of_a_curve(&mut self, crease: &Crease, all: &[Crease]) -> bool {
        let [own, theirs] = crease.widths;
        if own > MAX_WIDTH_RATIO * theirs {
            return false;
        }
        let beyond = self.creases(crease.neighbour).concave.iter();
        let beyond = beyond.filter(|it| it.across.dot(&crease.across) > 0.5);
        match beyond.map(|it| it.curvature).reduce(f64::min) {
            // Where a fillet runs into a plane, its last facet accounts for the whole angle.
            Some(curvature) => {
                own <= 2.0 * theirs || curvature * theirs / 2.0 < 0.85 * crease.angle
            }
            None => {
                own <= 2.0 * theirs && all.iter().any(|it| it.across.dot(&crease.across) < -0.5)
            }
        }
    }

    fn creases(&mut self, face: u32) -> &Creases {
        if !self.creases.contains_key(&face) {
            let found = self.find_creases(face);
            self.creases.insert(face, found);
        }
        &self.creases[&face]
    }

    fn find_creases(&self, face: u32) -> Creases {
        let (mut creases, mut first_axis) = (Creases::default(), None);
        let unit_normal = |it: &Triangle| normal(it).try_normalize(0.0).map(|it| it * self.side);
        let own = self.triangle(face);
        let Some(own_normal) = unit_normal(&own) else { return creases };
        for neighbour in self.neighbours(face) {
            let other = self.triangle(neighbour);
            let Some(change) = unit_normal(&other).map(|it| own_normal - it) else { continue };
            let angle = change.norm();
            if !(COPLANAR..SMOOTH).contains(&angle) {
                continue;
            }
            let across = change / angle;
            let axis = across.cross(&own_normal).normalize();
            creases.is_curved = true;
            creases.is_irregular |= first_axis.get_or_insert(axis).cross(&axis).norm() > 0.02;
            let [ours, theirs] = [&own, &other].map(|corners| {
                let along = Vec3::from(corners.map(|it| (it - own[0]).dot(&across)));
                [along.min(), along.max()]
            });
            let widths = [ours[1] - ours[0], theirs[1] - theirs[0]];
            // On a concave surface, the normals lean towards each other.
            let between = (theirs[0] + theirs[1] - ours[0] - ours[1]) / 2.0;
            if between > (widths[0] + widths[1]) / 4.0
                && creases.concave.iter().all(|it| it.neighbour != neighbour)
            {
                creases.concave.push(Crease {
                    neighbour,
                    across,
                    angle,
                    widths,
                    curvature: angle / between,
                });
            }
        }
        creases
    }
}

/// What is known of the true surface that a mesh stands for.
#[derive(Clone, Copy, Default)]
pub struct Faceting {
    /// How far its curved and its flat faces may lie from that surface, if its tessellator said.
    pub deflections: Option<[f64; 2]>,
}

impl Faceting {
    /// How much of an overlap may be due to a triangle's faceting. `measure` takes a bulge's value at the
    /// point in question.
    pub fn allowance(&self, sag: &Sag, measure: impl FnOnce(&Bulge) -> f64) -> f64 {
        match self.deflections {
            Some([curved, flat]) => {
                if sag.is_curved {
                    curved
                } else {
                    flat
                }
            }
            None => measure(&sag.bound),
        }
    }
}
