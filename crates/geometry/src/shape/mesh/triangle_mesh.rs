//! A triangle mesh, and the data about it that is computed when first needed.

use std::sync::OnceLock;

use super::adjacency::Adjacency;
use super::components::Components;
use super::edges::is_balanced;
use super::features::Features;
use super::solid::{Boundary, Solid};
use super::soup::Soup;
use super::topology::Topology;
use super::{convexity, insets, solid};
use crate::bvh::surface::{Fit, Surface};
use crate::error::Result;
use crate::math::Vec3;
use crate::math::aabb::Aabb;
use crate::math::pose::check_scale;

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
    pub components: Components,
    /// What was changed or left out in reading it.
    #[doc(hidden)]
    pub reading_notes: Vec<String>,
    /// Those and the solid's.
    #[doc(hidden)]
    pub notes: OnceLock<Vec<String>>,
    solid: OnceLock<Solid>,
    /// Each holds `None` if that mesh would be this one.
    shells: OnceLock<Option<Box<Mesh>>>,
    boundary: OnceLock<Option<Box<Mesh>>>,
    on_missing_inside: OnceLock<Box<dyn Fn() + Send + Sync>>,
    unit: Option<&'static str>,
    is_nearly_convex: OnceLock<bool>,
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

    /// Whether it encloses a solid and has no sheet outside that. Cracks and small holes count as closed.
    pub fn is_closed(&self) -> bool {
        self.topology().is_closed
    }

    /// Anything that was changed or left out in reading it or in finding its solid, such as a crack
    /// closed.
    pub fn notes(&self) -> &[String] {
        self.notes.get_or_init(|| [&self.reading_notes[..], &self.solid().notes].concat())
    }

    /// The unit of length that its file states, such as `"metre"`. Only glTF, 3MF, COLLADA and
    /// STEP state one.
    pub fn unit(&self) -> Option<&'static str> {
        self.unit
    }

    /// Builds its final BVH now. Otherwise that waits for a query that needs it, so that a mesh which is only
    /// tested for contact a few times never pays for it. No answer depends on this.
    pub fn refine(&self) {
        self.tree();
    }

    /// Its AABB, in its own coordinates.
    pub fn bounds(&self) -> Aabb {
        self.components.bounds
    }

    /// A copy that is scaled along each of its own axes. A negative factor mirrors it, and its
    /// triangles keep their numbers and the side that they face. It fails unless each factor's size is
    /// from 1e-9 to 1e9.
    pub fn scaled(&self, factors: [f64; 3]) -> Result<Self> {
        factors.iter().try_for_each(|factor| check_scale(factor.abs()).map(drop))?;
        let factors = Vec3::from(factors);
        let scaled = |vertex: &Vec3| vertex.component_mul(&factors).into();
        let wound =
            |&[a, b, c]: &[u32; 3]| if factors.product() < 0.0 { [a, c, b] } else { [a, b, c] };
        let vertices: Vec<_> = self.vertices.iter().map(scaled).collect();
        Self::new(&vertices, &Vec::from_iter(self.faces.iter().map(wound)))
    }

    /// A generated shape. If it is closed, it must not intersect itself. It takes at least one face,
    /// indices in range and finite vertices.
    #[doc(hidden)]
    pub fn build(vertices: Vec<Vec3>, faces: Vec<[u32; 3]>) -> Self {
        let volume = |corners: &[u32; 3]| {
            let [a, b, c] = corners.map(|at| vertices[at as usize] - vertices[0]);
            a.dot(&b.cross(&c))
        };
        let solid =
            is_balanced(&faces).then(|| Solid::plain(faces.iter().map(volume).sum::<f64>() < 0.0));
        let mesh = Self::of_triangles(vertices, faces, Fit::Generated);
        match solid {
            Some(solid) => Self { solid: solid.into(), boundary: None.into(), ..mesh },
            None => mesh,
        }
    }

    /// A generated shape that is known to be closed, simple and facing outwards.
    pub(super) fn of_simple_solid(vertices: Vec<Vec3>, faces: Vec<[u32; 3]>) -> Self {
        let mesh = Self::of_triangles(vertices, faces, Fit::Generated);
        Self { solid: Solid::plain(false).into(), boundary: None.into(), ..mesh }
    }

    /// The same triangles and the same shells, with the vertices in new places.
    #[doc(hidden)]
    pub fn with_vertices(&self, vertices: Vec<Vec3>) -> Self {
        let mesh = Self::of_triangles(vertices, self.faces.clone(), self.fit);
        let is_simple = self.fit == Fit::Generated && self.is_closed();
        let boundary = if is_simple { None.into() } else { OnceLock::new() };
        Self { solid: self.solid().clone().into(), boundary, ..mesh }
    }

    pub(crate) fn of_soup(soup: Soup, fit: Fit) -> Self {
        let Soup { vertices, faces, notes, unit, .. } = soup.welded();
        Self { reading_notes: notes, unit, ..Self::of_triangles(vertices, faces, fit) }
    }

    fn of_triangles(vertices: Vec<Vec3>, faces: Vec<[u32; 3]>, fit: Fit) -> Self {
        let (surface, components) = Surface::build(vertices, faces, fit, Components::of);
        Self::of_parts(surface, components)
    }

    /// Triangles that are taken to enclose nothing.
    pub(crate) fn of_sheets(vertices: Vec<Vec3>, faces: Vec<[u32; 3]>, fit: Fit) -> Self {
        Self { solid: Solid::none().into(), ..Self::of_triangles(vertices, faces, fit) }
    }

    /// The core of a point cloud. It has no solid, and its points are not listed as components.
    pub(crate) fn of_points(points: Vec<Vec3>) -> Self {
        let bounds = Aabb::around(points.iter().map(|&point| point.into()));
        let components = Components::none_within(bounds);
        Self {
            solid: Solid::none().into(),
            ..Self::of_parts(Surface::of_points(points), components)
        }
    }

    /// A closed surface that faces outwards. It is made inside a lock.
    fn of_outward_faces(vertices: Vec<Vec3>, faces: Vec<[u32; 3]>) -> Box<Self> {
        let components = Components::of(&vertices, &faces);
        let mesh = Self::of_parts(Surface::on_one_thread(vertices, faces, Fit::Quick), components);
        Box::new(Self { solid: Solid::plain(false).into(), ..mesh })
    }

    fn of_parts(surface: Surface, components: Components) -> Self {
        Self {
            surface,
            components,
            reading_notes: Vec::new(),
            notes: OnceLock::new(),
            solid: OnceLock::new(),
            shells: OnceLock::new(),
            boundary: OnceLock::new(),
            on_missing_inside: OnceLock::new(),
            unit: None,
            is_nearly_convex: OnceLock::new(),
            adjacency: OnceLock::new(),
            insets: OnceLock::new(),
            features: OnceLock::new(),
        }
    }

    #[inline]
    fn solid(&self) -> &Solid {
        self.solid.get_or_init(|| solid::resolve(self))
    }

    #[inline]
    #[doc(hidden)]
    pub fn topology(&self) -> &Topology {
        &self.solid().topology
    }

    /// The notes on its solid, if any question has needed that.
    #[doc(hidden)]
    pub fn solid_notes_so_far(&self) -> &[String] {
        self.solid.get().map_or(&[], |solid| &solid.notes)
    }

    /// A mesh of its shells, with the same vertices. Its solid is where their winding number is not 0.
    #[inline]
    pub(crate) fn shells(&self) -> Option<&Self> {
        let solid = self.solid();
        let Some(faces) = &solid.shell_faces else {
            return solid.topology.has_solid.then_some(self);
        };
        let make = || Some(Self::of_outward_faces(self.vertices.clone(), faces.clone()));
        self.shells.get_or_init(make).as_deref()
    }

    /// For each triangle of [`shells`](Self::shells), which one it is in. It is empty if there is one.
    pub(crate) fn shell_numbers(&self) -> &[u32] {
        &self.solid().shell_of
    }

    /// A mesh of its solid's boundary, whose winding number is 1 inside and 0 outside.
    #[inline]
    #[doc(hidden)]
    pub fn boundary(&self) -> Option<&Self> {
        let shells = self.shells()?;
        let cut =
            self.boundary.get_or_init(|| match solid::boundary(shells, self.shell_numbers()) {
                Boundary::Shells => None,
                Boundary::Cut { vertices, faces } => Some(Self::of_outward_faces(vertices, faces)),
            });
        Some(cut.as_deref().unwrap_or(shells))
    }

    /// Whether some of its shells' surface is buried in the solid, or is there twice.
    #[doc(hidden)]
    pub fn has_buried_surface(&self) -> bool {
        self.boundary().is_some() && matches!(self.boundary.get(), Some(Some(_)))
    }

    /// Sets a function to call whenever the mesh is open, and something within its AABB is found not to
    /// be inside it.
    #[doc(hidden)]
    pub fn on_missing_inside(&self, report: impl Fn() + Send + Sync + 'static) {
        _ = self.on_missing_inside.set(Box::new(report));
    }

    /// Whether it has been found to have no solid, and nobody is to be told what it fails to hold.
    #[inline]
    pub(crate) fn is_known_to_hold_nothing(&self) -> bool {
        self.solid.get().is_some_and(|it| it.shell_faces.is_none() && !it.topology.has_solid)
            && self.on_missing_inside.get().is_none()
    }

    /// Something within its AABB was found not to be inside it.
    #[inline]
    pub(crate) fn note_outside(&self) {
        if let Some(report) = self.on_missing_inside.get().filter(|_| !self.is_closed()) {
            report();
        }
    }

    /// Some triangles of a closed mesh as a mesh of their own.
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

    /// The same mesh after a change of coordinates that does not mirror it.
    #[doc(hidden)]
    pub fn mapped(&self, change: impl Fn(&Vec3) -> Vec3) -> Self {
        self.with_vertices(self.vertices.iter().map(change).collect())
    }

    /// A triangle's vertices, wound to face outwards if it bounds the solid.
    #[inline]
    #[doc(hidden)]
    pub fn outward_corners(&self, face: u32) -> [u32; 3] {
        self.topology().outward_corners(self, face)
    }

    /// Whether it is one solid, with no dent deeper than 3% of its width.
    pub(crate) fn is_nearly_convex(&self) -> bool {
        *self.is_nearly_convex.get_or_init(|| {
            self.components.list.len() == 1
                && !self.is_points
                && convexity::is_nearly_convex(self, || self.topology())
        })
    }

    pub(crate) fn adjacency(&self) -> &Adjacency {
        self.adjacency.get_or_init(|| Adjacency::of(self, self.topology()))
    }

    pub(crate) fn insets(&self) -> &[Vec3] {
        self.insets.get_or_init(|| insets::of(self, self.topology(), self.adjacency()))
    }

    #[inline]
    #[doc(hidden)]
    pub fn features(&self) -> &Features {
        self.features.get_or_init(|| Features::of(self, self.topology(), self.insets()).into())
    }
}

impl std::fmt::Debug for Mesh {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Mesh").field("triangles", &self.faces.len()).finish_non_exhaustive()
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
