//! Counts the contacts that fall between two sub-steps, and changes no motion.

use geometry::broad_phase::Pair;
use geometry::error::Result;
use geometry::query::impact::repeatable_impact;
use geometry::query::intersect::{Relation, relation};
use geometry::query::pool::{ContextGuard, ContextPool};
use rayon::prelude::*;

use super::motions::{ClampedMotions, SweptBroadPhase};
use super::time_of_impact::ImpactFinder;

/// Pairs per task.
const TASK_SIZE: usize = 256;

#[derive(Default)]
pub(crate) struct TunnellingAudit {
    /// The first missed contact, and its time in sub-steps from the start.
    pub first: Option<(Pair, f64)>,
    /// Those of the last sub-step, each with its time as a fraction of that.
    pub last: Vec<(Pair, f64)>,
    substeps: u64,
    swept_broad_phase: SweptBroadPhase,
}

impl TunnellingAudit {
    /// How many pairs were apart before and after this sub-step, touched during it, and are not among
    /// its sorted `contacts`. The pairs of a body that `was_divided` have been audited in its own sub-steps,
    /// which found `misses`.
    pub(crate) fn count(
        &mut self,
        finder: ImpactFinder,
        motions: &ClampedMotions,
        contacts: &[Pair],
        contexts: &ContextPool,
        was_divided: impl Fn(u32) -> bool + Sync,
        mut misses: Vec<(Pair, f64)>,
    ) -> Result<u64> {
        let miss = |context: &mut ContextGuard, &[a, b]: &Pair| {
            let pair = [a.min(b), a.max(b)];
            contacts.binary_search(&pair).err().filter(|_| !was_divided(a) && !was_divided(b))?;
            let time = finder.intervals(motions, pair, 0.0).find_map(|([from, to], moving)| {
                let gap = finder.gaps(pair, &moving).next()?;
                Some(from + (to - from) * repeatable_impact(&moving, gap, context)?.time)
            })?;
            let [a, b] = pair.map(|body| finder.colliders[body as usize].placed());
            let end = relation(&a, &b, context);
            (time > 0.0 && end == Relation::Apart).then_some((pair, time))
        };
        let pairs = self
            .swept_broad_phase
            .pairs(motions, finder.colliders)?
            .par_iter()
            .with_min_len(TASK_SIZE);
        misses.retain(|(pair, _)| contacts.binary_search(pair).is_err());
        misses.par_extend(pairs.map_init(|| contexts.guard(), miss).flatten_iter());
        misses.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        misses.dedup_by_key(|miss| miss.0);
        let first = misses.iter().min_by(|a, b| a.1.total_cmp(&b.1).then(a.0.cmp(&b.0)));
        self.first = self.first.or(first.map(|&(pair, time)| (pair, self.substeps as f64 + time)));
        self.substeps += 1;
        self.last = misses;
        Ok(self.last.len() as u64)
    }
}
