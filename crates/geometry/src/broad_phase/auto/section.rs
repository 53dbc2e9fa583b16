//! The part of a Verlet list that belongs to one run of the tree's leaves.

use std::ops::Range;

use super::quantized::{MAX_MEMBERS, MemberOffset};
use crate::broad_phase::memory::bytes;
use crate::broad_phase::pairs::Pair;
use crate::math::simd::set_bits;

/// The pairs, by how they are tested.
#[derive(Default)]
pub(super) struct Section {
    /// The indices of its own AABBs, then of the neighbours that they are paired with. Their
    /// quantised AABBs are gathered once per frame, and then stay in the cache.
    pub members: Vec<u32>,
    pub quantized: Vec<[MemberOffset; 2]>,
    pub exact: Vec<Pair>,
    /// They overlap for as long as neither moves.
    pub asleep: Vec<Pair>,
}

impl Section {
    pub fn len(&self) -> usize {
        self.quantized.len() + self.exact.len() + self.asleep.len()
    }

    pub fn bytes(&self) -> usize {
        bytes(&self.members) + bytes(&self.quantized) + bytes(&self.exact) + bytes(&self.asleep)
    }
}

const RECENT: usize = 1024;

/// Fills a section from pairs of ranks.
pub(super) struct SectionBuilder<'a> {
    pub section: Section,
    /// The section's own ranks, which include the lower one of each pair.
    own: Range<u32>,
    order: &'a [u32],
    /// By rank. It is empty if every AABB is quantised.
    is_exact: &'a [bool],
    /// A direct-mapped cache from a neighbour's rank to its place among the members. A neighbour
    /// that was evicted is listed a second time, which is harmless.
    recent: [MemberOffset; RECENT],
}

impl<'a> SectionBuilder<'a> {
    /// Reuses the memory of `section`.
    pub fn new(
        mut section: Section,
        own: Range<u32>,
        order: &'a [u32],
        is_exact: &'a [bool],
    ) -> Self {
        section.members.clear();
        section.members.extend_from_slice(&order[own.start as usize..own.end as usize]);
        section.quantized.clear();
        section.exact.clear();
        section.asleep.clear();
        Self { section, own, order, is_exact, recent: [MemberOffset::default(); RECENT] }
    }

    pub fn extend_asleep(&mut self, lower: &[u32], higher: &[u32]) {
        let indices = |(&a, &b): (&u32, &u32)| [self.order[a as usize], self.order[b as usize]];
        self.section.asleep.extend(lower.iter().zip(higher).map(indices));
    }

    /// Most pairs are quantised and within the section, so all are written as such, and the rest corrected.
    pub fn extend(&mut self, lower: &[u32], higher: &[u32]) {
        let Range { start, end } = self.own;
        for (lower, higher) in lower.chunks(64).zip(higher.chunks(64)) {
            let (first, ranks) = (self.section.quantized.len(), || lower.iter().zip(higher));
            let places = |(&a, &b): (&u32, &u32)| {
                [MemberOffset::new(a - start), MemberOffset::new(b - start)]
            };
            self.section.quantized.extend(ranks().map(places));
            let mut exact = 0;
            if !self.is_exact.is_empty() {
                let is_exact = |(&a, &b)| self.is_exact[a as usize] | self.is_exact[b as usize];
                exact = bits(ranks().map(is_exact));
            }
            for at in set_bits(bits(higher.iter().map(|&rank| rank >= end)) & !exact) {
                match self.neighbour(higher[at]) {
                    Some(place) => self.section.quantized[first + at][1] = place,
                    None => exact |= 1 << at,
                }
            }
            // From the last, so that what fills each gap is to be kept.
            for at in set_bits(exact.reverse_bits()).map(|bit| 63 - bit) {
                self.section.quantized.swap_remove(first + at);
                self.section.exact.push([lower[at], higher[at]].map(|it| self.order[it as usize]));
            }
        }
    }

    /// The place among the members of a rank from a later section, unless they are full.
    #[inline]
    fn neighbour(&mut self, rank: u32) -> Option<MemberOffset> {
        let (index, members) = (self.order[rank as usize], &mut self.section.members);
        let place = &mut self.recent[rank as usize % RECENT];
        if place.of(members) != index {
            if members.len() == MAX_MEMBERS {
                return None;
            }
            *place = MemberOffset::new(members.len() as u32);
            members.push(index);
        }
        Some(*place)
    }
}

#[inline(always)]
fn bits(flags: impl Iterator<Item = bool>) -> u64 {
    flags.enumerate().fold(0, |bits, (at, flag)| bits | u64::from(flag) << at)
}
