//! Cuts shells where they cross or lie flush, into cells with one winding number on each side.

use super::polygons::{Cut, for_each_cut, middle, split, width};
use super::shells::Shells;
use crate::bvh::buffers::Traverser;
use crate::math::Vec3;
use crate::math::disjoint_sets::DisjointSets;
use crate::shape::mesh::edges::EdgeTable;
use crate::shape::mesh::self_intersection::{for_each_near_pair, intersect_beyond_shared};

/// With fewer cuts left in a polygon, making them costs less than a test for its being buried.
const MIN_CUTS_TO_TEST: usize = 6;

pub(super) enum CellExtent {
    /// Whole triangles that are joined by their edges.
    Faces(Vec<u32>),
    /// A convex part of one triangle.
    Polygon(Vec<Vec3>),
}

pub(super) struct Cell {
    pub extent: CellExtent,
    /// A point well within it, and the face that it is on.
    pub point: Vec3,
    pub face: u32,
}

pub(super) struct Arrangement {
    /// It leaves out the slivers, whose sides cannot be told from those of their neighbours.
    pub cells: Vec<Cell>,
    /// For each face, the first that it is joined to by edges with exactly two.
    pub patches: Vec<u32>,
    /// Whether any buried cells were left out.
    pub has_skipped: bool,
}

/// Whether the cells that are certainly buried are wanted. In a heap of shells they are nearly all.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Buried {
    Keep,
    Skip,
}

pub(super) fn cut(shells: &mut Shells, buried: Buried) -> Arrangement {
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

    let mut cuts: Vec<(u32, Cut)> = Vec::new();
    for_each_near_pair(
        surface,
        |face| shells.of(face).sign != 0,
        &mut Traverser::default(),
        &mut |[a, b]| {
            if patches[a as usize] != patches[b as usize]
                || intersect_beyond_shared(surface, [a, b])
            {
                let flush = shells.flush_distance(a).min(shells.flush_distance(b));
                for (face, other) in [(a, b), (b, a)] {
                    let shell = shells.of_face[other as usize];
                    for_each_cut(
                        &surface.triangle(face),
                        &surface.triangle(other),
                        flush,
                        |whole| {
                            cuts.push((face, Cut { shell, whole, part: whole }));
                        },
                    );
                }
            }
            false
        },
    );
    // The order of the cuts shapes the cells. A scrambled one keeps them few, and this one does not
    // depend on the order of the search. One shell at a time buries a polygon soonest.
    cuts.sort_by_cached_key(|(face, cut)| {
        let bits = cut.whole.iter().flatten().map(|it| it.to_bits());
        let mix = |hash: u64, bits: u64| {
            (hash.rotate_left(29) ^ bits).wrapping_mul(0x9E37_79B9_7F4A_7C15)
        };
        (*face, mix(1, cut.shell.into()), bits.fold(0, mix))
    });

    let mut cells = Vec::new();
    let mut has_skipped = false;
    // A needle cannot be cut, and may run on into the solid, so it is left out like any other sliver.
    let is_sliver =
        |face| !cuts.is_empty() && width(&surface.triangle(face)) <= shells.flush_distance(face);
    let mut is_cut: Vec<bool> = all.clone().map(is_sliver).collect();
    for own in cuts.chunk_by(|a, b| a.0 == b.0) {
        let face = own[0].0;
        is_cut[face as usize] = true;
        let is_skipped = |polygon: &[Vec3], cuts: &[Cut]| {
            let is_skipped = buried == Buried::Skip
                && cuts.len() >= MIN_CUTS_TO_TEST
                && is_buried(shells, face, polygon, cuts);
            has_skipped |= is_skipped;
            is_skipped
        };
        for polygon in
            split(&surface.triangle(face), own.iter().map(|it| it.1).collect(), is_skipped)
        {
            if width(&polygon) > shells.flush_distance(face) {
                let point = middle(&polygon);
                cells.push(Cell { extent: CellExtent::Polygon(polygon), point, face });
            }
        }
    }
    let regions =
        if cuts.is_empty() { patches.clone() } else { connect(&|it| !is_cut[it as usize]) };
    let mut whole: Vec<u32> =
        all.filter(|&it| shells.of(it).sign != 0 && !is_cut[it as usize]).collect();
    whole.sort_by_key(|&face| regions[face as usize]);
    for faces in whole.chunk_by(|&a, &b| regions[a as usize] == regions[b as usize]) {
        let widths = faces.iter().map(|&face| (width(&surface.triangle(face)), face));
        if let Some((width, face)) = widths.max_by(|a, b| a.0.total_cmp(&b.0))
            && width > shells.flush_distance(face)
        {
            let point = middle(&surface.triangle(face));
            cells.push(Cell { extent: CellExtent::Faces(faces.to_vec()), point, face });
        }
    }
    Arrangement { cells, patches, has_skipped }
}

/// Whether a polygon of a face has solid on both sides, whatever the shells that still cut it add.
/// Every other shell has one winding number over all of it.
fn is_buried(shells: &mut Shells, face: u32, polygon: &[Vec3], cuts: &[Cut]) -> bool {
    // The cuts are in order of their shells.
    let cutting: Vec<u32> =
        cuts.chunk_by(|a, b| a.shell == b.shell).map(|it| it[0].shell).collect();
    let outwards = if shells.of(face).volume < 0.0 { -1 } else { 1 };
    let is_opposed =
        |&&shell: &&u32| shells.list[shell as usize].volume * f64::from(outwards) < 0.0;
    let may_cancel = cutting.iter().filter(is_opposed).count() as i32;
    let sample = shells.sample(face, middle(polygon));
    let sides = shells
        .weighted_sides(&sample, |shell, _| if cutting.contains(&shell) { 0 } else { outwards });
    sides.front.min(sides.back) > may_cancel && width(polygon) > sample.flush_distance
}
