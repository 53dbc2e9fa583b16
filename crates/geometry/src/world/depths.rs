//! Penetrations and signed distances of the pairs of a domain.

use rayon::prelude::*;

use super::batch::Batch;
use super::collision_world::CollisionWorld;
use super::domain::PairDomain;
use super::engine::{PairResult, QueryEngine, QueryKind};
use super::handle::Handle;
use super::queries::{Against, OtherSide, Proximity};
use crate::broad_phase::Pair;
use crate::error::Result;
use crate::query::penetration::{Penetration, penetration};

/// Two objects, ordered as [`Against`] describes, and a translation of the second that separates them.
type PairPenetration = ([Handle; 2], Penetration);

impl CollisionWorld {
    /// The pair with the least signed distance. If no pair overlaps, that is
    /// [`nearest`](Self::nearest). Otherwise it is the deepest of the
    /// [`penetrations`](Self::penetrations), with minus its depth and with its witness points.
    pub fn clearance(&mut self, against: Against) -> Result<Option<Proximity>> {
        Ok(self.ask(against, QueryEngine::clearance)?.pop())
    }
}

impl Batch<'_> {
    /// See [`CollisionWorld::clearance`].
    pub fn clearance(&self, against: Against) -> Result<Vec<Option<Proximity>>> {
        let finish = |other: &OtherSide, found| other.answer(self.world, found).pop();
        self.ask(against, false, QueryEngine::clearance, finish, |_| false)
    }

    /// See [`CollisionWorld::penetrations`].
    pub fn penetrations(&self, against: Against) -> Result<Vec<Vec<PairPenetration>>> {
        let finish = |other: &OtherSide, mut found: Vec<(Pair, Penetration)>| {
            found.sort_unstable_by_key(|it| it.0);
            found.dedup_by_key(|it| it.0);
            found.into_iter().map(|(slots, it)| (other.handles(self.world, slots), it)).collect()
        };
        self.ask(against, true, QueryEngine::penetrations, finish, |_| false)
    }
}

impl QueryEngine {
    /// Adds the slots and the penetration of each of this domain's pairs in contact to `found`.
    fn penetrations(
        &mut self,
        domain: PairDomain,
        found: &mut Vec<(Pair, Penetration)>,
    ) -> Result<()> {
        self.find_contacts(domain)?;
        let contacts = self.contacts.par_iter().filter_map(|&pair| domain.resolve(pair));
        let depths = contacts.map_init(
            || self.narrow_phase.contexts.guard(),
            |context, ([a, b], slots)| {
                self.stop.check()?;
                Ok((slots, penetration(&a.placed(), &b.placed(), context).finite()?))
            },
        );
        found.extend(depths.collect::<Result<Vec<_>>>()?);
        Ok(())
    }

    /// Leaves in `found` the least signed distance of this domain and of the pair that it holds.
    fn clearance(&mut self, domain: PairDomain, found: &mut Vec<PairResult>) -> Result<()> {
        self.ask(QueryKind::Nearest, domain, found)?;
        let Some(best) = found.first_mut().filter(|best| best.distance <= 0.0) else {
            return Ok(());
        };
        let mut overlaps = Vec::new();
        self.penetrations(domain, &mut overlaps)?;
        for (slots, Penetration { depth, points, .. }) in overlaps {
            if let Some(points) = points
                && (-depth, slots) < (best.distance, best.slots)
            {
                *best = PairResult { slots, distance: -depth, points: points.map(Into::into) };
            }
        }
        Ok(())
    }
}
