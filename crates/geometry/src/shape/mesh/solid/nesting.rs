//! Tells what each closed piece is from the pieces around it.
//!
//! A piece that faces inwards within the solid is a cavity. One that faces inwards anywhere else is
//! a mirrored part, and is turned over with all that it contains. One that faces outwards within the
//! solid adds nothing to it.

use super::faces::{area_vector, beside, is_needle};
use super::winding::Pieces;
use crate::bvh::aabb_tree::AabbTree;
use crate::bvh::surface::Surface;
use crate::math::Vec3;
use crate::math::aabb::Aabb;
use crate::math::predicates::{AxisRay, sign};
use crate::shape::mesh::topology::{NO_PIECE, Role};

pub(super) struct Nesting {
    pub mirrored: u64,
    pub buried: u64,
    /// Whether every piece was turned.
    pub is_inside_out: bool,
}

#[derive(Clone)]
struct Piece {
    aabb: Aabb,
    /// Six times the signed volume, about `origin`.
    volume: f64,
    origin: Vec3,
    /// The triangles that reach farthest along and against each axis, and how far their centroids are.
    outermost: [(f64, u32); 6],
    is_turned: bool,
    is_buried: bool,
    /// The winding number just inside it, from itself and all the pieces around it.
    depth: i32,
}

pub(super) fn resolve(mesh: &Surface, pieces: &mut Pieces, roles: &mut [Role]) -> Nesting {
    let mut all = measure(mesh, pieces);
    let tree = AabbTree::new(
        &all.iter().map(|it| it.aabb.inflated(1e-9 * mesh.radius)).collect::<Vec<_>>(),
    );
    let mut order: Vec<usize> = (0..all.len()).collect();
    order.sort_by(|&a, &b| all[b].volume.abs().total_cmp(&all[a].volume.abs()));
    let (mut mirrored, mut buried, mut around, mut stack) = (0, 0, Vec::new(), Vec::new());
    for index in order {
        let piece = &all[index];
        around.clear();
        tree.any(&|node| node.contains(&piece.aabb), &mut |other| {
            around.extend(
                (piece.volume.abs() < all[other].volume.abs() * (1.0 - 1e-9)).then_some(other),
            );
            false
        });
        // The smallest piece around it comes first.
        around.sort_by(|&a, &b| all[a].volume.abs().total_cmp(&all[b].volume.abs()));
        let holds = |&other: &usize| {
            piece.outermost.iter().all(|&(_, face)| {
                let start =
                    beside(mesh, face, -piece.volume.signum() * f64::from(pieces.sign(face)));
                pieces.winding(
                    mesh,
                    other as u32,
                    &shortest_ray_out(&all[other].aabb, start),
                    &mut stack,
                ) != 0
            })
        };
        let parent = around.iter().copied().find(holds);
        let (mut is_turned, in_buried, outside) = parent
            .map_or((false, false, 0), |at| (all[at].is_turned, all[at].is_buried, all[at].depth));
        let mut facing = i32::from(sign(piece.volume)) * if is_turned { -1 } else { 1 };
        if facing < 0 && outside == 0 {
            (facing, is_turned, mirrored) = (1, !is_turned, mirrored + 1);
        }
        let is_buried = in_buried || (facing > 0 && outside > 0);
        buried += u64::from(is_buried && !in_buried);
        all[index] = Piece { is_turned, is_buried, depth: outside + facing, ..piece.clone() };
    }
    for (face, piece) in pieces.of_face.iter_mut().enumerate().filter(|it| *it.1 != NO_PIECE) {
        pieces.is_turned[face] ^= all[*piece as usize].is_turned;
        if all[*piece as usize].is_buried {
            (roles[face], *piece) = (Role::Inner, NO_PIECE);
        }
    }
    Nesting { mirrored, buried, is_inside_out: mirrored > 0 && all.iter().all(|it| it.is_turned) }
}

fn measure(mesh: &Surface, pieces: &Pieces) -> Vec<Piece> {
    let (outermost, origin) = ([(f64::MIN, 0); 6], Vec3::zeros());
    let empty = Piece {
        aabb: Aabb::EMPTY,
        volume: 0.0,
        origin,
        outermost,
        is_turned: false,
        is_buried: false,
        depth: 0,
    };
    let mut all = vec![empty; pieces.count];
    for (face, &number) in (0..).zip(&pieces.of_face).filter(|it| *it.1 != NO_PIECE) {
        let (piece, corners, normal) =
            (&mut all[number as usize], mesh.triangle(face), area_vector(mesh, face));
        if piece.aabb == Aabb::EMPTY {
            (piece.origin, piece.outermost) = (corners[0], [(f64::MIN, face); 6]);
        }
        piece.aabb = piece.aabb.union(&Aabb::around(corners.map(Into::into)));
        piece.volume += f64::from(pieces.sign(face)) * normal.dot(&(corners[0] - piece.origin));
        let centroid = corners.iter().sum::<Vec3>();
        for (k, best) in piece.outermost.iter_mut().enumerate() {
            let extent = if k < 3 { centroid[k] } else { -centroid[k - 3] };
            if extent > best.0 && !is_needle(mesh, face) {
                *best = (extent, face);
            }
        }
    }
    all
}

/// A ray towards the nearest face of an AABB.
fn shortest_ray_out(aabb: &Aabb, start: Vec3) -> AxisRay {
    let (below, above) = (start - Vec3::from(aabb.min), Vec3::from(aabb.max) - start);
    let axis = below.inf(&above).imin();
    AxisRay { start, axis, way: if below[axis] < above[axis] { -1 } else { 1 }, perturbed: 1 }
}
