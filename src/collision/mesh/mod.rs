//! Triangle meshes, and the data precomputed for each to make queries fast.

mod adjacency;
mod collapse;
pub(crate) mod components;
pub(crate) mod feature_lanes;
pub(crate) mod features;
mod files;
pub(crate) mod jagged;
mod obb;
pub(crate) mod primitives;
pub(crate) mod ray;
mod refine;
mod solid;
mod support;
pub(crate) mod topology;
pub(crate) mod tree;

use std::sync::OnceLock;

use nalgebra::Vector3;

use crate::base::Vec3;
use crate::base::aabb::Aabb;
use crate::base::error::Result;
use adjacency::Adjacency;
use components::Components;
use features::Features;
use files::Soup;
pub(crate) use files::{MeshObject, is_mesh_file, read_objects};
use support::SupportMap;
pub(crate) use topology::{Closure, Role, Topology};
use tree::Tree;

pub(crate) type Triangle = [Vec3; 3];

/// The maximum number of triangles in one mesh, and in all the meshes of a scene. Each takes about
/// 100 bytes.
pub(crate) const MAX_TRIANGLES: u64 = 20_000_000;

/// How much work goes into a mesh's tree.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fit {
    /// A generated shape has regular triangles, which need little.
    Generated,
    /// As little, for a user's mesh that will meet few queries.
    Quick,
    /// It is fitted to irregular triangles, which takes about three times as long.
    Refined,
}

/// A triangle mesh, ready for a [`Query`](crate::Query).
///
/// ```
/// let corners = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
/// let solid = collision_lab::Mesh::new(&corners, &[[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]])?;
/// assert!(solid.is_closed() && solid.bounds().max == [1.0; 3]);
/// # Ok::<(), collision_lab::Error>(())
/// ```
pub struct Mesh {
    /// These decide every answer. `tree` and `support` only cull; they hold f32 values in the
    /// mesh's *unit frame*, in which its bounding sphere is the unit ball.
    pub(crate) vertices: Vec<Vec3>,
    pub(crate) faces: Vec<[u32; 3]>,
    /// The centre and radius of the bounding sphere.
    pub(crate) center: Vec3,
    pub(crate) radius: f64,
    /// How far the farthest vertex is from the mesh's own origin.
    pub(crate) radius_about_origin: f64,
    pub(crate) topology: Topology,
    pub(crate) components: Components,
    pub(crate) tree: Tree,
    pub(crate) support: SupportMap,
    pub(crate) notes: Vec<String>,
    unit: Option<&'static str>,
    pub(crate) fit: Fit,
    /// Whether it is generated, or all its vertices are near its bounding sphere. Few triangles of
    /// such a mesh lie near its farthest point in any direction.
    pub(crate) is_round: bool,
    adjacency: OnceLock<Adjacency>,
    insets: OnceLock<Vec<Vec3>>,
    features: OnceLock<Box<Features>>,
}

impl Mesh {
    /// Reads an OBJ, STL, PLY, glTF, GLB or 3MF file, by the ending of its name. All its objects make
    /// one mesh.
    pub fn load(path: impl AsRef<std::path::Path>) -> Result<Self> {
        files::read(path.as_ref()).map(|soup| Self::of_soup(soup, Fit::Refined))
    }

    /// Like [`load`](Self::load), with the mesh scaled about its own origin.
    pub(crate) fn load_scaled(path: &std::path::Path, scale: f64) -> Result<Self> {
        files::read_scaled(path, scale).map(|soup| Self::of_soup(soup, Fit::Refined))
    }

    /// A mesh of `triangles`, whose corners are indices into `vertices`.
    pub fn new(vertices: &[[f64; 3]], triangles: &[[u32; 3]]) -> Result<Self> {
        Soup::checked(vertices, triangles).map(|soup| Self::of_soup(soup, Fit::Refined))
    }

    /// Its vertices. Equal ones were merged and unused ones dropped, so they may be numbered
    /// differently from those that were given.
    pub fn vertices(&self) -> &[[f64; 3]] {
        bytemuck::cast_slice(&self.vertices)
    }

    /// Its triangles in the order given, as indices into [`vertices`](Self::vertices).
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.faces
    }

    /// Whether it is closed (watertight), apart from repeated triangles and those with no area.
    pub fn is_closed(&self) -> bool {
        self.topology.closure != Closure::Open
    }

    /// Anything that was changed or left out in reading it, such as a hairline crack closed.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The unit of length that its file states, such as `"metre"`. Only glTF and 3MF state one.
    pub fn unit(&self) -> Option<&'static str> {
        self.unit
    }

    /// Its AABB, in its own coordinates.
    pub fn bounds(&self) -> Aabb {
        Aabb::around(self.vertices.iter().map(|&vertex| vertex.into()))
    }

    fn of_soup(Soup { vertices, faces, notes, unit, .. }: Soup, fit: Fit) -> Self {
        let mut mesh =
            Self::with_topology(vertices, faces, fit, |_, _| Topology::plain(Closure::Open, 1));
        (mesh.notes, mesh.unit) = (notes, unit);
        solid::resolve(&mut mesh);
        if mesh.topology.has_solid {
            mesh.components = Components::of(&mesh.vertices, &mesh.faces, &mesh.topology);
        }
        mesh
    }

    /// An upper bound on the support function along a unit direction: the lesser of two quick
    /// bounds, of which the table suits round shapes and the root OBB suits flat and thin ones.
    #[inline(always)]
    pub(crate) fn support_bound(&self, direction: &Vec3) -> f64 {
        let (unit, whole) = (direction.cast::<f32>(), &self.tree.nodes[0]);
        let along = |lanes: &[crate::base::simd::Lanes; 3]| {
            (0..3).map(|k| lanes[k][0] * unit[k]).sum::<f32>()
        };
        let of_obb = along(&whole.center)
            + (0..3).map(|k| whole.half[k][0] * along(&whole.axes[k]).abs()).sum::<f32>();
        let bound = f64::from(self.support.bound(unit.into()).min(of_obb));
        self.center.dot(direction) + (bound + 1e-5) * self.radius + 1e-14 * self.radius_about_origin
    }

    /// A generated shape, whose triangles need no repair. It takes at least one face, indices in range
    /// and finite vertices.
    pub(crate) fn build(vertices: Vec<Vec3>, faces: Vec<[u32; 3]>) -> Self {
        Self::with_topology(vertices, faces, Fit::Generated, |vertices, faces| {
            let volume = |corners: &[u32; 3]| {
                let [a, b, c] = corners.map(|at| vertices[at as usize] - vertices[0]);
                a.dot(&b.cross(&c))
            };
            let is_inside_out = faces.iter().map(volume).sum::<f64>() < 0.0;
            Topology::plain(topology::closure(faces), if is_inside_out { -1 } else { 1 })
        })
    }

    /// The same mesh after a change of coordinates that does not mirror it.
    pub(crate) fn mapped(&self, change: impl Fn(&Vec3) -> Vec3) -> Self {
        self.with_vertices(self.vertices.iter().map(change).collect())
    }

    /// The same triangles and the same solid, with the vertices in new places.
    pub(crate) fn with_vertices(&self, vertices: Vec<Vec3>) -> Self {
        Self::with_topology(vertices, self.faces.clone(), self.fit, |_, _| self.topology.clone())
    }

    /// Some of its solid's triangles as a mesh of their own.
    pub(crate) fn part(&self, faces: &[u32]) -> Self {
        let mut used: Vec<u32> = faces.iter().flat_map(|&face| self.faces[face as usize]).collect();
        used.sort_unstable();
        used.dedup();
        let renumbered = |&face: &u32| {
            self.outward_corners(face).map(|old| used.partition_point(|&it| it < old) as u32)
        };
        let faces = faces.iter().map(renumbered).collect();
        Self::build(used.iter().map(|&old| self.vertices[old as usize]).collect(), faces)
    }

    fn with_topology(
        vertices: Vec<Vec3>,
        faces: Vec<[u32; 3]>,
        fit: Fit,
        topology: impl FnOnce(&[Vec3], &[[u32; 3]]) -> Topology + Send,
    ) -> Self {
        let radius_about = |center: Vec3| {
            vertices.iter().map(|v| (v - center).norm_squared()).fold(0.0, f64::max).sqrt()
        };
        let middle = Vec3::from(Aabb::around(vertices.iter().map(|&v| v.into())).center());
        let radius_about_origin = radius_about(Vec3::zeros());
        let (center, radius) = match radius_about(middle) {
            radius if radius < radius_about_origin => (middle, radius),
            _ => (Vec3::zeros(), radius_about_origin),
        };
        // Any sphere bounds a mesh that is one point.
        let radius = if radius > 0.0 { radius } else { 1.0 };
        let unit: Vec<Vector3<f32>> =
            vertices.iter().map(|v| ((v - center) / radius).cast()).collect();
        let others = || {
            let topology = topology(&vertices, &faces);
            (Components::of(&vertices, &faces, &topology), topology, SupportMap::build(&unit))
        };
        let (tree, (components, topology, support)) =
            rayon::join(|| collapse::tree(&unit, &faces, fit == Fit::Refined), others);
        Self {
            vertices,
            faces,
            center,
            radius,
            radius_about_origin,
            topology,
            components,
            tree,
            support,
            notes: Vec::new(),
            unit: None,
            fit,
            is_round: fit == Fit::Generated
                || unit.iter().all(|vertex| vertex.norm_squared() > 0.5),
            adjacency: OnceLock::new(),
            insets: OnceLock::new(),
            features: OnceLock::new(),
        }
    }

    /// The margin for rounding in its f32 culls, in its own units.
    #[inline(always)]
    pub(crate) fn margin(&self) -> f64 {
        tree::rounding_margin(self.radius, self.radius_about_origin)
    }

    pub(crate) fn adjacency(&self) -> &Adjacency {
        self.adjacency.get_or_init(|| Adjacency::of(self))
    }

    pub(crate) fn insets(&self) -> &[Vec3] {
        self.insets.get_or_init(|| adjacency::insets(self))
    }

    #[inline]
    pub(crate) fn features(&self) -> &Features {
        self.features.get_or_init(|| Features::of(self).into())
    }

    /// The triangles that bound its solid.
    pub(crate) fn solid_faces(&self) -> impl Iterator<Item = u32> {
        (0..self.faces.len() as u32).filter(|&face| self.topology.bounds_solid(face))
    }

    /// A triangle's vertices, wound to face outwards if it bounds the solid.
    #[inline]
    pub(crate) fn outward_corners(&self, face: u32) -> [u32; 3] {
        let [a, b, c] = self.faces[face as usize];
        if self.topology.facing < 0 { [a, c, b] } else { [a, b, c] }
    }

    #[inline]
    pub(crate) fn triangle(&self, face: u32) -> Triangle {
        let [a, b, c] = self.faces[face as usize];
        [self.vertices[a as usize], self.vertices[b as usize], self.vertices[c as usize]]
    }

    pub(crate) fn corners(&self) -> impl Iterator<Item = Triangle> {
        (0..self.faces.len() as u32).map(|face| self.triangle(face))
    }
}

impl std::fmt::Debug for Mesh {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Mesh")
            .field("triangles", &self.faces.len())
            .field("closed", &self.is_closed())
            .finish_non_exhaustive()
    }
}
