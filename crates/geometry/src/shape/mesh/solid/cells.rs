//! Cuts shells where they cross or lie flush, into cells with one winding number on each side.

use super::shells::Shells;
use crate::bvh::buffers::Traverser;
use crate::math::disjoint_sets::DisjointSets;
use crate::math::{Triangle, Vec3};
use crate::shape::mesh::edges::EdgeTable;
use crate::shape::mesh::self_intersection::{for_each_near_pair, intersect_beyond_shared};
use crate::triangle::frame::normal;
use crate::triangle::piercing::{pierce, piercings};

type Segment = [Vec3; 2];

pub(super) enum Extent {
    /// Whole triangles that are joined by their edges.
    Faces(Vec<u32>),
    /// A convex part of one triangle.
    Polygon(Vec<Vec3>),
}

pub(super) struct Cell {
    pub extent: Extent,
    /// A point well within it, and the face that it is on.
    pub point: Vec3,
    pub face: u32,
}

pub(super) struct Arrangement {
    /// It leaves out the slivers, whose sides cannot be told from those of their neighbours.
    pub cells: Vec<Cell>,
    /// For each face, the first that it is joined to by edges with exactly two.
    pub patches: Vec<u32>,
}

pub(super) fn cut(shells: &Shells) -> Arrangement {
    let surface = shells.surface;
    let all = 0..surface.faces.len() as u32;
    let mut edges = EdgeTable::of(&surface.faces);
    edges.retain(|face| shells.of(face as u32).sign != 0);
    let connect = |takes_part: &dyn Fn(u32) -> bool| {
        let mut sets = DisjointSets::new(surface.faces.len());
        for uses in edges.iter() {
            if let [a, b] = uses
                && takes_part(a.face)
                && takes_part(b.face)
            {
                sets.join(a.face, b.face);
            }
        }
        Vec::from_iter(all.clone().map(|face| sets.root(face)))
    };
    let patches = connect(&|_| true);

    let mut cuts: Vec<(u32, Segment)> = Vec::new();
    let is_kept = |face: u32| shells.of(face).sign != 0;
    for_each_near_pair(surface, is_kept, &mut Traverser::default(), &mut |[a, b]| {
        if patches[a as usize] != patches[b as usize] || intersect_beyond_shared(surface, [a, b]) {
            let flush = shells.flush_distance(a).min(shells.flush_distance(b));
            for (face, other) in [(a, b), (b, a)] {
                let (triangle, other) = (surface.triangle(face), surface.triangle(other));
                for_each_cut(&triangle, &other, flush, |segment| cuts.push((face, segment)));
            }
        }
        false
    });
    // The order of the cuts shapes the cells. A scrambled one keeps them few, and this one does not
    // depend on the order of the search.
    cuts.sort_by_cached_key(|(face, segment)| {
        let bits = segment.iter().flatten().map(|it| it.to_bits());
        let mix = |hash: u64, bits: u64| {
            (hash.rotate_left(29) ^ bits).wrapping_mul(0x9E37_79B9_7F4A_7C15)
        };
        (*face, bits.fold(0, mix))
    });

    let mut cells = Vec::new();
    // A needle cannot be cut, and may run on into the solid, so it is left out like any other sliver.
    let is_sliver =
        |face| !cuts.is_empty() && width(&surface.triangle(face)) <= shells.flush_distance(face);
    let mut is_cut: Vec<bool> = all.clone().map(is_sliver).collect();
    for own in cuts.chunk_by(|a, b| a.0 == b.0) {
        let face = own[0].0;
        is_cut[face as usize] = true;
        for polygon in split(&surface.triangle(face), own.iter().map(|it| it.1).collect()) {
            if width(&polygon) > shells.flush_distance(face) {
                let point = middle(&polygon);
                cells.push(Cell { extent: Extent::Polygon(polygon), point, face });
            }
        }
    }
    let regions =
        if cuts.is_empty() { patches.clone() } else { connect(&|it| !is_cut[it as usize]) };
    let mut whole: Vec<u32> = all.filter(|&it| is_kept(it) && !is_cut[it as usize]).collect();
    whole.sort_by_key(|&face| regions[face as usize]);
    for faces in whole.chunk_by(|&a, &b| regions[a as usize] == regions[b as usize]) {
        let widths = faces.iter().map(|&face| (width(&surface.triangle(face)), face));
        if let Some((width, face)) = widths.max_by(|a, b| a.0.total_cmp(&b.0))
            && width > shells.flush_distance(face)
        {
            let point = middle(&surface.triangle(face));
            cells.push(Cell { extent: Extent::Faces(faces.to_vec()), point, face });
        }
    }
    Arrangement { cells, patches }
}

/// Visits the segments in a triangle at which another one begins to cover it or passes through it.
fn for_each_cut(triangle: &Triangle, other: &Triangle, flush: f64, mut visit: impl FnMut(Segment)) {
    let heights = |corners: &Triangle, plane: &Triangle| {
        let up = normal(plane).try_normalize(0.0)?;
        let heights = corners.map(|corner| (corner - plane[0]).dot(&up));
        Some(heights.map(|height| if height.abs() <= flush { 0.0 } else { height }))
    };
    let (Some(ours), Some(theirs)) = (heights(triangle, other), heights(other, triangle)) else {
        return;
    };
    let up = normal(triangle).normalize();
    let mut clip = |segment: Segment| {
        let inside = (0..3).try_fold(segment, |segment, k| {
            let inwards = up.cross(&(triangle[(k + 1) % 3] - triangle[k])).normalize();
            let [kept, _] = halves(&segment, |point| (point - triangle[k]).dot(&inwards) + flush);
            kept
        });
        // The direction of the whole segment is the more exact.
        if inside.is_some_and(|[from, to]| (to - from).norm() > 4.0 * flush) {
            visit(segment);
        }
    };
    let is_one_sided = |heights: [f64; 3]| heights.iter().all(|it| it * heights[0] > 0.0);
    if ours == [0.0; 3] || theirs == [0.0; 3] {
        (0..3).for_each(|k| clip([other[k], other[(k + 1) % 3]]));
    } else if !is_one_sided(ours) {
        let mut points = piercings(other, theirs);
        if let Some(from) = points.next()
            && let Some(to) = points.find(|to| *to != from)
        {
            clip([from, to]);
        }
    }
}

/// The parts of a segment at which `height` is positive, and negative.
fn halves(&[from, to]: &Segment, height: impl Fn(&Vec3) -> f64) -> [Option<Segment>; 2] {
    let heights = [height(&from), height(&to)];
    let point = pierce([&from, &to], heights).map(|it| it.point);
    [1.0, -1.0].map(|sign| match heights.map(|height| height * sign > 0.0) {
        [true, true] => Some([from, to]),
        [true, false] => point.map(|point| [from, point]),
        [false, true] => point.map(|point| [point, to]),
        [false, false] => None,
    })
}

/// A binary space partition of a triangle by the lines of some segments.
fn split(triangle: &Triangle, segments: Vec<Segment>) -> Vec<Vec<Vec3>> {
    let up = normal(triangle).normalize();
    let rounding = 1e-14 * triangle.iter().map(Vec3::amax).fold(0.0, f64::max);
    let mut polygons = Vec::new();
    // Each segment has the part of it that is left, and the whole, which gives its line.
    let segments: Vec<_> = segments.into_iter().map(|it| (it, it)).collect();
    let mut stack = vec![(triangle.to_vec(), segments)];
    while let Some((polygon, mut segments)) = stack.pop() {
        let Some((_, [from, to])) = segments.pop() else {
            polygons.push(polygon);
            continue;
        };
        let across = up.cross(&(to - from)).try_normalize(0.0).unwrap_or_default();
        let height = |point: &Vec3| {
            Some((point - from).dot(&across)).filter(|it| it.abs() > rounding).unwrap_or(0.0)
        };
        let has_side = |sign: f64| polygon.iter().any(|corner| height(corner) * sign > 0.0);
        if !has_side(1.0) || !has_side(-1.0) {
            stack.push((polygon, segments));
            continue;
        }
        for (side, sign) in [1.0, -1.0].into_iter().enumerate() {
            let mut half = Vec::with_capacity(polygon.len() + 1);
            for (corner, next) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
                let heights = [height(corner), height(next)];
                half.extend((heights[0] * sign >= 0.0).then_some(corner));
                if heights[0] * heights[1] < 0.0 {
                    half.extend(pierce([corner, next], heights).map(|it| it.point));
                }
            }
            let part =
                |(left, whole): &(Segment, Segment)| Some((halves(left, height)[side]?, *whole));
            stack.push((half, segments.iter().filter_map(part).collect()));
        }
    }
    polygons
}

/// Twice a convex polygon's area over its perimeter, which for a triangle is its inradius.
fn width(polygon: &[Vec3]) -> f64 {
    let edges = polygon.iter().zip(polygon.iter().cycle().skip(1));
    let area: Vec3 = edges.clone().map(|(a, b)| (a - polygon[0]).cross(&(b - a))).sum();
    area.norm() / edges.map(|(a, b)| (b - a).norm()).sum::<f64>().max(f64::MIN_POSITIVE)
}

/// The corners have unequal weights, to stay off the lines of symmetry on which other faces tend to lie.
fn middle(polygon: &[Vec3]) -> Vec3 {
    let weights = (0..polygon.len()).map(|k| (7.0 + k as f64).sqrt());
    let sum: Vec3 =
        polygon.iter().zip(weights.clone()).map(|(it, by)| (it - polygon[0]) * by).sum();
    polygon[0] + sum / weights.sum::<f64>()
}
