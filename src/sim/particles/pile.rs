//! The particles' state, in two or three dimensions. Lengths are in diameters, and times in
//! sub-steps.

use std::ops::Range;

use super::cells::Cells;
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
    pub(super) cells: Cells<D>,
    /// In the order of the cells: the positions as sorted, one list per axis with a vector of NaN
    /// to spare at the end; the same after solving; and how far each moved to get there, tagged
    /// with its id.
    pub(super) sorted: [Vec<f32>; D],
    pub(super) solved: Vec<Padded>,
    pub(super) steps: Vec<Tagged>,
    /// Where each cell's particles begin, then the end.
    pub(super) starts: Vec<u32>,
    pub(super) slabs: Vec<Slab>,
    /// On the way from one order to the next: the positions, tagged with their keys, and the steps.
    pub(super) unsorted: [Vec<Tagged>; 2],
    pub(super) emitter: Option<Emitter<D>>,
}

impl<const D: usize> Pile<D> {
    pub(super) fn len(&self) -> usize {
        self.steps.len()
    }
}
