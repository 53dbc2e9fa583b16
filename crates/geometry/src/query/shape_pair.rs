//! Any two shapes in place, as convex pieces in the coordinates of one of them.
//!
//! A primitive is one piece. A mesh has one per triangle, and a point cloud one per point.

use nalgebra::Matrix3;

use super::context::Context;
use super::pair::MeshPair;
use crate::bvh::buffers::Traverser;
use crate::bvh::swept_box::SweptBox;
use crate::math::{Pair, Vec3};
use crate::shape::any::Core;
use crate::shape::convex::piece::Piece;
use crate::shape::convex::table::Convex;
use crate::shape::mesh::Mesh;
use crate::shape::placed::{Placed, PlacedMesh};

/// A visitor's new limit that stops a search.
pub(crate) const STOP: f64 = -1.0;

#[derive(Clone, Copy)]
pub(crate) enum Cores<'a> {
    Convex([Piece; 2]),
    Mixed(&'a Mesh, Piece),
    Meshes(MeshPair<'a>),
}

impl Cores<'_> {
    /// The piece of each shape that is a primitive.
    fn primitives_mut(&mut self) -> [Option<&mut Piece>; 2] {
        match self {
            Self::Convex([a, b]) => [Some(a), Some(b)],
            Self::Mixed(_, b) => [None, Some(b)],
            Self::Meshes(_) => [None, None],
        }
    }
}

/// A mesh or a cloud comes before a primitive, and all lengths are in the first shape's units.
#[derive(Clone, Copy)]
pub(crate) struct ShapePair<'a> {
    pub cores: Cores<'a>,
    pub radii: [f64; 2],
    /// The first shape.
    pub frame: &'a Placed<'a>,
    /// Whether the caller gave the shapes in the other order.
    pub is_swapped: bool,
}

/// The two as meshes, if neither has a radius. Their queries are then exact, and have code of their own.
#[inline(always)]
pub(crate) fn plain_meshes<'a>(a: &Placed<'a>, b: &Placed<'a>) -> Option<MeshPair<'a>> {
    Some(MeshPair::new(&a.as_mesh()?, &b.as_mesh()?))
}

impl<'a> ShapePair<'a> {
    #[inline(always)]
    pub fn new(a: &'a Placed<'a>, b: &'a Placed<'a>) -> Self {
        let is_swapped = matches!((a.core, b.core), (Core::Convex(_), Core::Mesh(_)));
        let (a, b) = if is_swapped { (b, a) } else { (a, b) };
        let cores = match (a.core, b.core) {
            (_, Core::Convex(second)) => {
                let back = a.rotation.inverse();
                let position = back * (b.position - a.position) / a.scale;
                let second = second.piece(b.scale / a.scale, &(back * b.rotation).into(), position);
                match a.core {
                    Core::Mesh(mesh) => Cores::Mixed(mesh, second),
                    Core::Convex(first) => Cores::Convex([first.own_piece(), second]),
                }
            }
            (Core::Mesh(first), Core::Mesh(second)) => {
                let placed = |mesh, &Placed { scale, rotation, position, .. }| PlacedMesh {
                    mesh,
                    scale,
                    rotation,
                    position,
                };
                Cores::Meshes(MeshPair::new(&placed(first, a), &placed(second, b)))
            }
            (Core::Convex(_), Core::Mesh(_)) => unreachable!("the mesh is first"),
        };
        Self { cores, radii: [a.radius / a.scale, b.radius / a.scale], frame: a, is_swapped }
    }

    /// The cores' distance at which the shapes touch.
    #[inline]
    pub fn reach(&self) -> f64 {
        self.radii[0] + self.radii[1]
    }

    /// A point on each shape, in world coordinates and in the caller's order.
    #[inline]
    pub fn points_in_world(&self, [a, b]: [Vec3; 2]) -> [Vec3; 2] {
        (if self.is_swapped { [b, a] } else { [a, b] }).map(|point| self.frame.to_world(&point))
    }

    /// A direction from the first shape to the second, likewise.
    #[inline]
    pub fn normal_in_world(&self, normal: &Vec3) -> Vec3 {
        // Adding zero turns -0 into 0.
        (self.frame.rotation * if self.is_swapped { -normal } else { *normal }).add_scalar(0.0)
    }

    /// With the second shape translated.
    pub fn moved(mut self, offset: &Vec3) -> Self {
        match &mut self.cores {
            Cores::Convex([_, piece]) | Cores::Mixed(_, piece) => piece.position += offset,
            Cores::Meshes(pair) => *pair = pair.moved(offset),
        }
        self
    }

    /// With the surface of each shape moved inwards, unless it is a mesh with no radius.
    pub fn shrunk(mut self, inset: f64) -> Self {
        for (radius, piece) in self.radii.iter_mut().zip(self.cores.primitives_mut()) {
            let rest = (inset - *radius).max(0.0);
            *radius = (*radius - inset).max(0.0);
            match piece {
                Some(piece) if piece.core.is_half_space() => piece.position -= piece.axis() * rest,
                Some(piece) => piece.core = piece.core.resized(1.0, rest),
                None => {}
            }
        }
        self
    }

    /// With the edges of each bounded primitive rounded to at least this radius.
    pub fn rounded(mut self, least: f64) -> Self {
        for (radius, piece) in self.radii.iter_mut().zip(self.cores.primitives_mut()) {
            if let Some(piece) = piece.filter(|it| *radius == 0.0 && !it.core.is_half_space()) {
                (piece.core, *radius) = (piece.core.resized(1.0, least), least);
            }
        }
        self
    }

    /// The centre and the radius of a sphere around each core. A half-space's radius is 0.
    pub fn spheres(&self) -> [(Vec3, f64); 2] {
        match &self.cores {
            Cores::Convex(pieces) => pieces.each_ref().map(|it| (it.position, it.size())),
            Cores::Mixed(mesh, piece) => {
                [(mesh.center, mesh.radius), (piece.position, piece.size())]
            }
            Cores::Meshes(pair) => [
                (pair.a.center, pair.a.radius),
                (pair.to_a(&pair.b.center), pair.b.radius * pair.scale),
            ],
        }
    }

    /// The radius of the smaller bounded shape, or 1 if neither is bounded.
    pub fn smaller_size(&self) -> f64 {
        let sizes = self.spheres().into_iter().zip(self.radii).zip(self.are_half_spaces());
        let bounded = sizes.filter(|it| !it.1).map(|(((_, size), radius), _)| size + radius);
        bounded.reduce(f64::min).unwrap_or(1.0)
    }

    /// A bound on the coordinates that enter a query, and so on its rounding.
    pub fn extent(&self) -> f64 {
        self.reach() + self.spheres().iter().map(|(center, size)| center.norm() + size).sum::<f64>()
    }

    pub fn are_half_spaces(&self) -> [bool; 2] {
        match &self.cores {
            Cores::Convex(pieces) => pieces.each_ref().map(|it| it.core.is_half_space()),
            Cores::Mixed(_, piece) => [false, piece.core.is_half_space()],
            Cores::Meshes(_) => [false; 2],
        }
    }

    /// The second shape's axes.
    pub fn rotation(&self) -> Matrix3<f64> {
        match &self.cores {
            Cores::Convex([_, piece]) | Cores::Mixed(_, piece) => piece.rotation,
            Cores::Meshes(pair) => pair.rotation,
        }
    }

    /// One piece of each shape, by number.
    #[inline]
    pub fn pieces(&self, [a, b]: Pair) -> [Piece; 2] {
        match &self.cores {
            Cores::Convex(pieces) => *pieces,
            Cores::Mixed(mesh, piece) => [Piece::of_triangle(&mesh.triangle(a)), *piece],
            Cores::Meshes(pair) => {
                [pair.a.triangle(a), pair.triangle_of_b(b)].map(|it| Piece::of_triangle(&it))
            }
        }
    }

    /// The support point of the cores' Minkowski difference, in a unit direction.
    pub fn support(&self, direction: &Vec3, context: &mut Context) -> Vec3 {
        let [on_a, on_b] = self.support_points(direction, context);
        on_a - on_b
    }

    /// The point of each core that gives it.
    #[inline]
    pub fn support_points(&self, direction: &Vec3, context: &mut Context) -> [Vec3; 2] {
        match &self.cores {
            Cores::Convex([a, b]) => [a.support(direction), b.support(&-direction)],
            Cores::Mixed(mesh, piece) => {
                let vertex = context.traverser.support_vertex(mesh, direction);
                [mesh.vertices[vertex as usize], piece.support(&-direction)]
            }
            Cores::Meshes(pair) => pair.support_points(direction, context),
        }
    }

    /// Visits the pairs of pieces whose cores may be within `limit`, roughly the nearest first. `visit`
    /// returns the new limit, or [`STOP`].
    #[inline]
    pub fn near_pieces(
        &self,
        mut limit: f64,
        context: &mut Context,
        mut visit: impl FnMut(Pair, &Piece, &Piece) -> f64,
    ) {
        match &self.cores {
            Cores::Convex([a, b]) => _ = visit([0, 0], a, b),
            Cores::Mixed(mesh, piece) => {
                faces_near(mesh, piece, limit, context, |face, ours| visit([face, 0], ours, piece))
            }
            Cores::Meshes(pair) => {
                let bounds = pair.a.bounds();
                let (low, high) =
                    (Vec3::from(bounds.min) / pair.scale, Vec3::from(bounds.max) / pair.scale);
                let place = (&pair.rotation.transpose(), &pair.to_b(&Vec3::zeros()));
                let mut outer = Traverser::at_level(context.traverser.level);
                outer.faces_near_box(
                    pair.b,
                    &SweptBox { low, high, disc: 0.0 },
                    place,
                    limit / pair.scale,
                    |second| {
                        let theirs = Piece::of_triangle(&pair.triangle_of_b(second));
                        faces_near(pair.a, &theirs, limit, context, |first, ours| {
                            limit = visit([first, second], ours, &theirs);
                            limit
                        });
                        limit / pair.scale
                    },
                );
            }
        }
    }
}

/// Visits the faces of a mesh that may be within `limit` of a piece. `visit` returns the new limit.
#[inline]
fn faces_near(
    mesh: &Mesh,
    piece: &Piece,
    limit: f64,
    context: &mut Context,
    mut visit: impl FnMut(u32, &Piece) -> f64,
) {
    let (bounds, Context { traverser, counts, .. }) = (piece.core.bounds(), context);
    let reach = (mesh.radius + bounds.radius() + limit) * (1.0 + 1e-12) + mesh.margin();
    counts.volumes += 1;
    if (piece.position - mesh.center).norm_squared() > reach * reach {
        return;
    }
    let visit: &mut dyn FnMut(u32) -> f64 = &mut |face| {
        counts.triangles += 1;
        visit(face, &Piece::of_triangle(&mesh.triangle(face)))
    };
    match piece.core {
        Convex::Point(_) => traverser.faces_near(mesh, &piece.position, limit, visit),
        _ => traverser.faces_near_box(
            mesh,
            &bounds,
            (&piece.rotation, &piece.position),
            limit,
            visit,
        ),
    }
}
