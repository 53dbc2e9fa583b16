//! The contact manifold of any two shapes, found afresh.

use super::features::Tolerances;
use super::pieces::{self, Search};
use super::reduce::reduce;
use crate::bvh::front::FrontCache;
use crate::error::Result;
use crate::math::Vec3;
use crate::math::limits::check_length;
use crate::query::contact_point::Candidate;
use crate::query::context::{Context, ManifoldBuffers};
use crate::query::convex::gap::{DistanceGoal, Gap};
use crate::query::distance::pieces::{closest_cores, closest_of_solids, contained_point};
use crate::query::shape_pair::{Cores, ShapePair, plain_meshes};
use crate::query::{convex, penetration};
use crate::shape::placed::Placed;

/// Points that are within this fraction of the smaller shape's radius are one.
const SLOP: f64 = 1e-6;

/// One point of a contact manifold.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Contact {
    /// A point on each shape.
    pub points: [[f64; 3]; 2],
    /// A unit vector from the first shape towards the second.
    pub normal: [f64; 3],
    /// The distance between the points along the normal. It is negative if they penetrate.
    pub separation: f64,
}

/// The points at which two shapes are within `margin`, in world coordinates, the deepest first.
pub fn manifold(
    a: &Placed,
    b: &Placed,
    margin: f64,
    context: &mut Context,
) -> Result<Vec<Contact>> {
    let pair = ShapePair::new(a, b);
    let margin = (check_length("margin", margin)? / pair.frame.scale).min(2.0 * pair.extent());
    if pair.are_half_spaces() == [true; 2] {
        return Err(penetration::unbounded_overlap("two half-spaces have no contact manifold"));
    }
    let slop = SLOP * pair.smaller_size() + 1e-13 * pair.extent();
    let mut buffers = context.manifold.take().unwrap_or_default();
    match plain_meshes(a, b) {
        Some(_) => of_meshes(&pair, margin, slop, &mut buffers, context),
        None => {
            let search = Search { margin, slop, step: None };
            of_shapes(&pair, search, &mut buffers.candidates, context);
        }
    }
    reduce(&mut buffers.candidates, slop, Candidate::separation, |_| false);
    let contact = |it: &Candidate| Contact {
        points: pair.points_in_world(it.points).map(Into::into),
        normal: pair.normal_in_world(&it.normal).into(),
        separation: it.separation() * pair.frame.scale + 0.0,
    };
    let mut contacts: Vec<_> = buffers.candidates.iter().map(contact).collect();
    contacts.sort_by(|a, b| a.separation.total_cmp(&b.separation));
    context.manifold = Some(buffers);
    Ok(contacts)
}

/// For shapes that are not both plain meshes. The pieces of a mesh give reliable normals only from
/// outside, so a shape that reaches its core is first translated out of it. For what it returns, see
/// [`pieces::search`].
pub(super) fn of_shapes(
    pair: &ShapePair,
    search @ Search { margin, slop, .. }: Search,
    found: &mut Vec<Candidate>,
    context: &mut Context,
) -> f64 {
    found.clear();
    let touch = DistanceGoal { limit: 0.0, any: true };
    let is_deep = !matches!(pair.cores, Cores::Convex(_))
        && !pair.are_half_spaces()[1]
        && (closest_cores(pair, touch, &mut FrontCache::default(), context).is_some()
            || contained_point(pair, context).is_some());
    if !is_deep {
        return pieces::search(
            pair,
            Search { margin: margin + 1e-3 * slop, ..search },
            found,
            context,
        );
    }
    let gap = penetration::pieces::overlap(pair, true, context);
    let offset = gap.map_or_else(Vec3::zeros, |gap| gap.normal * (slop - gap.distance));
    let outside = Search { margin: margin + offset.norm() + slop, slop, step: None };
    pieces::search(&pair.moved(&offset), outside, found, context);
    move_back(found, &offset, gap, margin, slop);
    0.0
}

fn of_meshes(
    pair: &ShapePair,
    margin: f64,
    slop: f64,
    buffers: &mut ManifoldBuffers,
    context: &mut Context,
) {
    buffers.candidates.clear();
    let (goal, cache) =
        (DistanceGoal { limit: margin + slop, any: false }, &mut FrontCache::default());
    let (Cores::Meshes(meshes), Some(nearest)) =
        (&pair.cores, closest_of_solids(pair, goal, cache, context))
    else {
        return;
    };
    let deep = (nearest.distance == 0.0)
        .then(|| penetration::meshes::overlap(meshes, None, context))
        .flatten();
    let offset = deep.map_or_else(Vec3::zeros, |gap| gap.normal * -gap.distance);
    let tolerances =
        Tolerances { margin: margin + offset.norm() + slop, max_depth: 4.0 * slop, slop };
    buffers.search(&meshes.moved(&offset), tolerances, context);
    let is_known = nearest.distance > slop || buffers.candidates.is_empty();
    let apart = is_known.then(|| {
        let normal = || {
            let [a, b] = pair.pieces(cache.faces.unwrap_or_default());
            convex::signed_distance(&a, &b).normal
        };
        Gap { normal: if nearest.distance > slop { nearest.normal } else { normal() }, ..nearest }
    });
    move_back(&mut buffers.candidates, &offset, deep.or(apart), margin, slop);
}

/// Takes the points of a search at an offset back to the true pose. `deepest` is added if they miss it.
fn move_back(
    found: &mut Vec<Candidate>,
    offset: &Vec3,
    deepest: Option<Gap>,
    margin: f64,
    slop: f64,
) {
    found.iter_mut().for_each(|it| it.points[1] -= offset);
    if let Some(Gap { distance, normal, points }) = deepest
        && found.iter().all(|it| it.separation() > distance + 2.0 * slop)
    {
        found.push(Candidate { id: u64::MAX, points, normal, face_side: 1, radii: [0.0; 2] });
    }
    found.retain(|it| it.separation() <= margin + 1e-3 * slop);
}
