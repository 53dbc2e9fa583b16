//! The part of a Verlet list that belongs to one run of the tree's leaves.

use std::ops::Range;

use super::plan::FatAabbKind;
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
    /// Empty if every AABB is quantised.
    kinds: &'a [FatAabbKind],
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
        kinds: &'a [FatAabbKind],
    ) -> Self {
        section.members.clear();
        section.members.extend_from_slice(&order[own.start as usize..own.end as usize]);
        section.quantized.clear();
        section.exact.clear();
        section.asleep.clear();
        Self { section, own, order, kinds, recent: [MemberOffset::default(); RECENT] }
    }

    pub fn extend(&mut self, lower: &[u32], higher: &[u32]) {
        let Range { start, end } = self.own;
        if !self.kinds.is_empty() || self.section.members.len() + higher.len() > MAX_MEMBERS {
            return lower.iter().zip(higher).for_each(|(&a, &b)| self.add(a, b));
        }
        // Most pairs are within the section, so all are written as such, and the rest corrected.
        for (lower, higher) in lower.chunks(64).zip(higher.chunks(64)) {
            let first = self.section.quantized.len();
            let places = |(&a, &b): (&u32, &u32)| {
                [MemberOffset::new(a - start), MemberOffset::new(b - start)]
            };
            self.section.quantized.extend(lower.iter().zip(higher).map(places));
            let ranks = higher.iter().enumerate();
            let outside = ranks.fold(0, |bits, (at, &rank)| bits | u64::from(rank >= end) << at);
            for at in set_bits(outside) {
                self.section.quantized[first + at][1] = self.neighbour(higher[at]);
            }
        }
    }

    #[inline]
    fn add(&mut self, a: u32, b: u32) {
        let pair = [self.order[a as usize], self.order[b as usize]];
        let kind =
            |index: u32| self.kinds.get(index as usize).copied().unwrap_or(FatAabbKind::Quantized);
        let Range { start, end } = self.own;
        match (kind(pair[0]), kind(pair[1])) {
            (FatAabbKind::Quantized, FatAabbKind::Quantized)
                if self.section.members.len() < MAX_MEMBERS =>
            {
                let other = if b < end { MemberOffset::new(b - start) } else { self.neighbour(b) };
                self.section.quantized.push([MemberOffset::new(a - start), other]);
            }
            (FatAabbKind::Asleep, FatAabbKind::Asleep) => self.section.asleep.push(pair),
            _ => self.section.exact.push(pair),
        }
    }

    /// The place among the members of a rank from a later section.
    #[inline]
    fn neighbour(&mut self, rank: u32) -> MemberOffset {
        let (index, members) = (self.order[rank as usize], &mut self.section.members);
        let place = &mut self.recent[rank as usize % RECENT];
        if place.of(members) != index {
            *place = MemberOffset::new(members.len() as u32);
            members.push(index);
        }
        *place
    }
}
