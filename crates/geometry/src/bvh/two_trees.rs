//! Chooses among the traversals of two trees, by the surfaces' sizes and how far their bounds
//! overlap.

use super::buffers::Traverser;
use super::counts::TestCounts;
use super::pair::{FaceVisitor, SurfacePair};
use super::recording::{Observer, Recording, Stage, Unobserved};
use super::size_mismatch::SizeMismatch;
use super::surface::Surface;
use super::transform::{BoundsOverlap, RelativeTransforms};
use super::tree::LEAF;
use super::{descent, separating_plane};
use crate::math::simd::*;

/// Whether a search must visit the same faces in the same order each time.
#[derive(Clone, Copy)]
pub(crate) enum Order {
    Repeatable,
    Any,
}

impl Traverser {
    /// Visits the pairs of faces that may intersect, and returns whether `visit` stopped it.
    /// Returns `None` if a plane separates the meshes.
    pub fn search(
        &mut self,
        pair: &SurfacePair,
        order: Order,
        counts: &mut TestCounts,
        visit: FaceVisitor,
    ) -> Option<bool> {
        dispatch!(self.level, simd => self.search_with(simd, pair, order, counts, visit, Unobserved))
    }

    /// Records the search that a test for intersection makes.
    pub fn record(&mut self, pair: &SurfacePair, recording: &Recording) {
        let counts = &mut TestCounts::default();
        let visit = &mut |a, b| {
            let is_hit = pair.faces_intersect(a, b);
            recording.see(|| Stage::of_triangles([a, b], is_hit));
            is_hit
        };
        if dispatch!(self.level, simd => self.search_with(simd, pair, Order::Repeatable, counts, visit, recording))
            .is_none()
        {
            recording.see(|| Stage {
                what: "a plane separates them",
                ..Stage::default()
            });
        }
    }

    #[inline(always)]
    fn search_with<'a, S: Simd>(
        &mut self,
        simd: S,
        pair: &'a SurfacePair,
        order: Order,
        counts: &mut TestCounts,
        visit: FaceVisitor,
        observer: impl Observer,
    ) -> Option<bool> {
        counts.volumes += 1;
        let transforms = RelativeTransforms::of(pair)?;
        if separating_plane::is_found(simd, pair, &transforms.from_a, counts) {
            return None;
        }
        let overlap = transforms.overlap(pair);
        if matches!(overlap, BoundsOverlap::None) {
            return None;
        }
        let trees = &match order {
            Order::Repeatable => pair.trees(),
            Order::Any => pair.trees_for_contact(),
        };
        let nearby = |it: SizeMismatch<'a>| self.nearby(it, trees.trees[1 - it.side]);
        if let Some(nearby) = SizeMismatch::of(pair).and_then(nearby) {
            return Some(self.search_nearby(&nearby, trees, counts, observer, visit));
        }
        let shallow = match &overlap {
            BoundsOverlap::Shallow(caps) if pair.a.is_round && pair.b.is_round => self
                .lens
                .get_or_insert_default()
                .search(simd, trees, &transforms, caps, counts, observer, visit),
            _ => None,
        };
        if shallow.is_some() {
            return shallow;
        }
        Some(descent::search(simd, trees, &transforms, &mut self.pairs, counts, observer, visit))
    }

    /// Visits the pairs of faces of one mesh that may intersect, the lower face first. It prunes the
    /// pairs of slots for which `skips` returns true.
    pub fn search_within(
        &mut self,
        mesh: &Surface,
        skips: impl Fn([u32; 2]) -> bool,
        visit: FaceVisitor,
    ) {
        let pair = SurfacePair::aligned(mesh, mesh);
        let transforms = RelativeTransforms::at_any_distance(&pair);
        let counts = &mut TestCounts::default();
        // The descent would meet each pair in both orders. Only that of the leaves' numbers is followed.
        let (ranges, leaves) = leaf_numbers(mesh);
        let skips = |slots @ [a, b]: [u32; 2]| {
            ranges[a as usize][0] > ranges[b as usize][1] || skips(slots)
        };
        let ordered = &mut |a: u32, b: u32| {
            (leaves[a as usize], a) < (leaves[b as usize], b) && visit(a.min(b), a.max(b))
        };
        dispatch!(self.level, simd => descent::search(simd, &pair.trees(), &transforms, &mut self.pairs, counts, Skipping(&skips), ordered));
    }
}

/// The least and the greatest number of a leaf below each slot, and the number of each face's leaf.
fn leaf_numbers(mesh: &Surface) -> (Vec<[u32; 2]>, Vec<u32>) {
    let mut ranges = vec![[u32::MAX, 0]; mesh.tree().nodes.len() * LANES];
    let mut of_faces = vec![0; mesh.faces.len()];
    // A node comes before those below it.
    for slot in (0..ranges.len()).rev().filter(|&slot| mesh.tree().is_used(slot)) {
        let child = mesh.tree().nodes[slot / LANES].children[slot % LANES];
        ranges[slot] = if child & LEAF != 0 {
            for &face in &mesh.tree().leaves[(child ^ LEAF) as usize].faces {
                of_faces.get_mut(face as usize).into_iter().for_each(|it| *it = child);
            }
            [child; 2]
        } else {
            let below = ranges[child as usize * LANES..][..LANES].iter();
            below.fold([u32::MAX, 0], |all, it| [all[0].min(it[0]), all[1].max(it[1])])
        };
    }
    (ranges, of_faces)
}

/// Prunes the pairs of slots for which a function returns true.
#[derive(Clone, Copy)]
struct Skipping<F>(F);

impl<F: Fn([u32; 2]) -> bool + Copy> Observer for Skipping<F> {
    #[inline(always)]
    fn see(self, _: impl FnOnce() -> Stage) {}

    #[inline(always)]
    fn skips(self, slots: [u32; 2]) -> bool {
        self.0(slots)
    }
}
