//! The audit's true answers. It uses no precomputed structure, and culls only by comparing the very
//! f64 coordinates that the exact test reads, so it has no rounding to get wrong.

use super::enclosure::is_enclosed;
use geometry::math::aabb::Aabb;
use geometry::math::{Triangle, Vec3};
use geometry::query::intersect::Relation;
use geometry::query::pair::MeshPair;
use geometry::triangle::intersection::triangles_intersect;

type Item = (Aabb, Triangle);

/// The true relation between two meshes.
pub fn reference_relation(pair: &MeshPair) -> Relation {
    let item = |triangle: Triangle| (Aabb::around(triangle.map(Into::into)), triangle);
    let moved: Vec<Vec3> = pair.b.vertices.iter().map(|vertex| pair.to_a(vertex)).collect();
    let around_b = Aabb::around(moved.iter().map(|&vertex| vertex.into()));
    let mut a: Vec<_> = pair.a.corners().map(item).filter(|it| it.0.overlaps(&around_b)).collect();
    let (around_a, b) = (bounds(&a), pair.b.faces.iter());
    let b = b.map(|face| item(face.map(|corner| moved[corner as usize])));
    if any_intersect(&mut a, &mut b.filter(|it| it.0.overlaps(&around_a)).collect::<Vec<_>>()) {
        Relation::Crossing
    } else if pair.a.bounds().overlaps(&around_b) && is_enclosed(pair) {
        Relation::Inside
    } else {
        Relation::Apart
    }
}

fn bounds(items: &[Item]) -> Aabb {
    items.iter().fold(Aabb::EMPTY, |all, item| all.union(&item.0))
}

/// Halves the longer list, and pairs each half with the triangles that reach its AABB.
fn any_intersect(a: &mut [Item], b: &mut [Item]) -> bool {
    if a.len().min(b.len()) <= 4 {
        let meet = |p: &Item, q: &Item| p.0.overlaps(&q.0) && triangles_intersect(&p.1, &q.1);
        return a.iter().any(|p| b.iter().any(|q| meet(p, q)));
    }
    let (longer, shorter) = if a.len() >= b.len() { (a, b) } else { (b, a) };
    let (axis, middle) = (Vec3::from(bounds(longer).sides()).imax(), longer.len() / 2);
    longer.select_nth_unstable_by(middle, |p, q| p.0.min[axis].total_cmp(&q.0.min[axis]));
    <[_; 2]>::from(longer.split_at_mut(middle)).into_iter().any(|half| {
        let (around, mut near) = (bounds(half), 0);
        for index in 0..shorter.len() {
            if shorter[index].0.overlaps(&around) {
                shorter.swap(index, near);
                near += 1;
            }
        }
        any_intersect(half, &mut shorter[..near])
    })
}
