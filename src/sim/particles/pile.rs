//! The particles' state, in two or three dimensions. Lengths are in diameters, and times in
//! sub-steps.

use std::ops::Range;

use super::cells::ParticleGrid;
use super::push::Padded;
use super::source::Emitter;

/// A vector, with the bits of an integer in its last lane.
pub(super) type Tagged = [f32; 4];

#[inline(always)]
pub(super) fn tag(vector: &Tagged) -> u32 {
    vector[3].to_bits()
}

/// The constants of one Verlet integration sub-step.
#[derive(Clone, Copy)]
pub(super) struct Verlet<const D: usize> {
    pub gravity_step: [f32; D],
    /// The fraction of its velocity that a particle keeps.
    pub damping_factor: f32,
    /// How far from the middle a centre may be.
    pub limits: [f32; D],
}

#[derive(Clone, Default)]
pub(super) struct Slab {
    /// Its particles' indices in sorted order.
    pub range: Range<usize>,
    /// Indices in the old order.
    pub leaving: Vec<u32>,
    pub arriving: Vec<u32>,
}

#[derive(Clone)]
pub(crate) struct Pile<const D: usize> {
    pub(super) verlet: Verlet<D>,
    pub(super) cells: ParticleGrid<D>,
    /// The positions at the last sort, in the order of the cells. There is one list per axis, padded
    /// with a SIMD vector of NaN.
    pub(super) sorted: [Vec<f32>; D],
    /// The same particles' positions after the contacts are solved.
    pub(super) solved: Vec<Padded>,
    /// Each particle's displacement in the last integration, tagged with its id.
    pub(super) steps: Vec<Tagged>,
    /// Where each cell's particles begin, then the end.
    pub(super) starts: Vec<u32>,
    pub(super) slabs: Vec<Slab>,
    /// The input of the next sort: the positions, tagged with their cell keys, and the displacements.
    pub(super) unsorted: [Vec<Tagged>; 2],
    pub(super) emitter: Option<Emitter<D>>,
}

impl<const D: usize> Pile<D> {
    pub(super) fn len(&self) -> usize {
        self.steps.len()
    }
}
