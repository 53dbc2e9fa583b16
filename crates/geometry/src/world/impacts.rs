//! Continuous collision detection between configurations.

use rayon::prelude::*;

use super::batch::{Batch, BatchPartition};
use super::collision_world::CollisionWorld;
use super::domain::PairDomain;
use super::engine::QueryEngine;
use super::handle::Handle;
use super::queries::Against;
use crate::broad_phase::Pair;
use crate::error::{Error, Result};
use crate::math::pose::Pose;
use crate::query::context::Context;
use crate::query::impact::moving::MovingShape;
use crate::query::impact::options::{Continuous, Impact};
use crate::query::impact::time_of_impact;

/// Pairs per task.
const TASK_SIZE: usize = 16;

/// Two objects, ordered as [`Against`] describes, and their first impact.
type PairImpact = ([Handle; 2], Impact);

#[derive(Clone, Copy, PartialEq)]
enum WantedImpacts {
    All,
    Earliest,
}

impl CollisionWorld {
    /// Every pair that hits as `objects` move from where they are to `ends`, the earliest first. Each
    /// makes the [`Motion`](crate::Motion) between its two poses, and the world is left as it is. Each counts as
    /// moving, even if it is static in the world.
    pub fn impacts(
        &self,
        objects: &[Handle],
        ends: &[Pose],
        against: Against,
        options: Continuous,
    ) -> Result<Vec<PairImpact>> {
        if objects.len() != ends.len() {
            return Err(Error::new(format_args!(
                "expected a pose for each of {} objects, found {}",
                objects.len(),
                ends.len()
            )));
        }
        let start = |&object: &Handle| match against {
            Against::Object(outside) if object == Handle::OUTSIDE => Ok(outside.pose),
            _ => Ok(self.set.colliders[self.handles.index(object)?].pose),
        };
        let poses = objects.iter().map(start).chain(ends.iter().copied().map(Ok));
        let poses = poses.collect::<Result<Vec<_>>>()?;
        Ok(self.batch(objects, &poses)?.impacts(against, options)?.remove(0))
    }
}

/// These take the configurations as waypoints, and give one answer for each [`Motion`](crate::Motion) from one to the
/// next. A pair that starts a motion in contact hits at time 0, whether or not it moves.
impl Batch<'_> {
    /// Every pair that hits, the earliest first.
    pub fn impacts(&self, against: Against, options: Continuous) -> Result<Vec<Vec<PairImpact>>> {
        self.sweep(against, options, WantedImpacts::All)
    }

    /// The first pair to hit, or one of them if several tie. It is faster than finding all.
    pub fn first_impact(
        &self,
        against: Against,
        options: Continuous,
    ) -> Result<Vec<Option<PairImpact>>> {
        let all = self.sweep(against, options, WantedImpacts::Earliest)?;
        Ok(all.into_iter().map(|hits| hits.first().copied()).collect())
    }

    fn sweep(
        &self,
        against: Against,
        options: Continuous,
        wanted: WantedImpacts,
    ) -> Result<Vec<Vec<PairImpact>>> {
        let partition = BatchPartition::new(*self, against)?;
        let world = self.world;
        let width = self.objects.len();
        let mut constant = Vec::new();
        if let Some(domain) = partition.constant() {
            world.new_engine().impacts(domain, options, wanted, &mut constant)?;
        }
        let count = (self.poses.len() / width).saturating_sub(1);
        partition.in_tasks(
            count,
            |_| false,
            |at, moving, engine| {
                let poses = &self.poses[at * width..];
                let mut found = constant.clone();
                partition.place(moving, |set, index, column| {
                    set.sweep(index, options.motion(&poses[column], &poses[width + column]));
                });
                for domain in partition.varying(moving) {
                    engine.impacts(domain, options, wanted, &mut found)?;
                }
                found.sort_unstable_by(|a, b| a.1.time.total_cmp(&b.1.time).then(a.0.cmp(&b.0)));
                found.dedup_by_key(|it| it.0);
                Ok(found
                    .iter()
                    .map(|&(slots, it)| (partition.other.handles(world, slots), it))
                    .collect())
            },
        )
    }
}

impl QueryEngine {
    /// Adds this domain's impacts to `found`. If only the earliest is wanted, `found` holds at most
    /// one.
    fn impacts(
        &mut self,
        domain: PairDomain,
        options: Continuous,
        wanted: WantedImpacts,
        found: &mut Vec<(Pair, Impact)>,
    ) -> Result<()> {
        // A shape's radius about its centre is less than twice the longest side of its AABB.
        self.find_candidates(domain, |side| options.reach(2.0 * side))?;
        let sets = domain.sides.map(|side| side.set);
        let test = |context: &mut Context, pair: Pair, limit: f64| {
            let ([first, _], slots) = domain.resolve(pair).filter(|_| !self.stop.is_set())?;
            let collider = |side: usize| &sets[side].colliders[pair[side] as usize];
            let mut shapes =
                [0, 1].map(|it| MovingShape::of(collider(it), sets[it].motion(pair[it] as usize)));
            shapes.swap(0, usize::from(!std::ptr::eq(first, collider(0))));
            Some((slots, time_of_impact(shapes, options, limit, context)?))
        };
        if wanted == WantedImpacts::All {
            let pairs = self.candidates.par_iter().with_min_len(TASK_SIZE);
            let hits = pairs.map_init(
                || self.narrow_phase.contexts.guard(),
                |context, &it| test(context, it, 1.0),
            );
            found.par_extend(hits.flatten_iter());
            return self.stop.check();
        }
        // The limit affects the rounding of later times, so the order must not be the broad phase's.
        self.candidates.sort_by_cached_key(|&pair| domain.resolve(pair).map(|(_, slots)| slots));
        let mut context = self.narrow_phase.contexts.guard();
        for &pair in &self.candidates {
            let limit = found.first().map_or(1.0, |it| it.1.time);
            if limit > 0.0
                && let Some(hit) = test(&mut context, pair, limit)
            {
                found.clear();
                found.push(hit);
            }
        }
        self.stop.check()
    }
}
