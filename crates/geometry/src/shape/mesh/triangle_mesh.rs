//! A triangle mesh, and the data about it that is computed when first needed.

use std::sync::OnceLock;

use super::adjacency::Adjacency;
use super::components::Components;
use super::features::Features;
use super::soup::Soup;
use super::topology::{self, Closure, Topology};
use super::{insets, solid};
use crate::bvh::surface::{Fit, Surface};
use crate::error::Result;
use crate::math::Vec3;
use crate::math::aabb::Aabb;

/// A triangle mesh, ready for a [`Query`](crate::Query).
///
/// ```
/// let corners = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
/// let solid = collision_lab_geometry::Mesh::new(&corners, &[[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]])?;
/// assert!(solid.is_closed() && solid.bounds().max == [1.0; 3]);
/// # Ok::<(), collision_lab_geometry::Error>(())
/// ```
pub struct Mesh {
    pub(crate) surface: Surface,
    #[doc(hidden)]
    pub topology: Topology,
    #[doc(hidden)]
    pub components: Components,
    #[doc(hidden)]
    pub notes: Vec<String>,
    unit: Option<&'static str>,
    adjacency: OnceLock<Adjacency>,
    insets: OnceLock<Vec<Vec3>>,
    features: OnceLock<Box<Features>>,
}

impl Mesh {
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

    /// The unit of length that its file states, such as `"metre"`. Only glTF, 3MF and COLLADA
    /// state one.
    pub fn unit(&self) -> Option<&'static str> {
        self.unit
    }

    /// Its AABB, in its own coordinates.
    pub fn bounds(&self) -> Aabb {
        Aabb::around(self.vertices.iter().map(|&vertex| vertex.into()))
    }

    /// A generated shape, whose triangles need no repair. It takes at least one face, indices in range
    /// and finite vertices.
    #[doc(hidden)]
    pub fn build(vertices: Vec<Vec3>, faces: Vec<[u32; 3]>) -> Self {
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
    #[doc(hidden)]
    pub fn mapped(&self, change: impl Fn(&Vec3) -> Vec3) -> Self {
        self.with_vertices(self.vertices.iter().map(change).collect())
    }

    /// The same triangles and the same solid, with the vertices in new places.
    #[doc(hidden)]
    pub fn with_vertices(&self, vertices: Vec<Vec3>) -> Self {
        Self::with_topology(vertices, self.faces.clone(), self.fit, |_, _| self.topology.clone())
    }

    pub(crate) fn of_soup(soup: Soup, fit: Fit) -> Self {
        let Soup { vertices, faces, mut notes, unit, .. } = soup.welded();
        let (mut surface, ()) = Surface::build(vertices, faces, fit, |_, _| ());
        let topology = solid::resolve(&mut surface, &mut notes);
        let components = Components::of(&surface.vertices, &surface.faces, &topology);
        Self { notes, unit, ..Self::of_parts(surface, topology, components) }
    }

    fn with_topology(
        vertices: Vec<Vec3>,
        faces: Vec<[u32; 3]>,
        fit: Fit,
        topology: impl FnOnce(&[Vec3], &[[u32; 3]]) -> Topology + Send,
    ) -> Self {
        let (surface, (components, topology)) =
            Surface::build(vertices, faces, fit, |vertices, faces| {
                let topology = topology(vertices, faces);
                (Components::of(vertices, faces, &topology), topology)
            });
        Self::of_parts(surface, topology, components)
    }

    fn of_parts(surface: Surface, topology: Topology, components: Components) -> Self {
        Self {
            surface,
            topology,
            components,
            notes: Vec::new(),
            unit: None,
            adjacency: OnceLock::new(),
            insets: OnceLock::new(),
            features: OnceLock::new(),
        }
    }

    /// A triangle's vertices, wound to face outwards if it bounds the solid.
    #[inline]
    #[doc(hidden)]
    pub fn outward_corners(&self, face: u32) -> [u32; 3] {
        self.topology.outward_corners(self, face)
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

    pub(crate) fn adjacency(&self) -> &Adjacency {
        self.adjacency.get_or_init(|| Adjacency::of(self, &self.topology))
    }

    pub(crate) fn insets(&self) -> &[Vec3] {
        self.insets.get_or_init(|| insets::of(self, &self.topology, self.adjacency()))
    }

    #[inline]
    #[doc(hidden)]
    pub fn features(&self) -> &Features {
        self.features.get_or_init(|| Features::of(self, &self.topology, self.insets()).into())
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

#[doc(hidden)]
impl std::ops::Deref for Mesh {
    type Target = Surface;

    #[inline(always)]
    fn deref(&self) -> &Surface {
        &self.surface
    }
}
