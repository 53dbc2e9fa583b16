//! Runs the trials that a folder still lacks.

use std::collections::HashSet;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::mpsc;

use geometry::error::Result;

use super::design::Axis;
use super::plan::Plan;
use super::trial::{Trial, TrialResult};
use super::worker::{Job, Worker};
use crate::lab::measure::Measurement;

/// How often a disturbed trial may be repeated, and for how many seconds in all.
const MAX_REPEATS: usize = 4;
const REPEAT_BUDGET: f64 = 0.5;
/// Where the system does not tell of preemptions, any trial shorter than this is repeated.
const TIME_SLICE: f64 = 0.01;

/// Hands each finished trial to `keep`, and returns early, with no error, once `interrupted`.
pub(crate) fn run(
    plan: &Plan,
    pending: &[(usize, u32)],
    interrupted: fn() -> bool,
    mut keep: impl FnMut(Trial) -> Result<()>,
) -> Result<()> {
    // Unlike the count of cores, this follows RAYON_NUM_THREADS, as a trial's threads do.
    let cores = rayon::current_num_threads();
    let runners = if plan.design.parallel {
        (cores / plan.design.threads.map_or(1, usize::from)).max(1)
    } else {
        1
    };
    let next = AtomicUsize::new(0);
    let failed = AtomicBool::new(false);
    let stop = || interrupted() || failed.load(Relaxed);
    std::thread::scope(|scope| {
        // Each runner waits until its trial is on disk, so that writing never disturbs a timed run.
        let (sender, finished) = mpsc::channel();
        for _ in 0..runners {
            let sender = sender.clone();
            let next = &next;
            let stop = &stop;
            scope.spawn(move || {
                let mut runner = TrialRunner { plan, worker: None, warmed: HashSet::new(), stop };
                while let Some(&(point, number)) = pending.get(next.fetch_add(1, Relaxed)) {
                    let Some(trial) = runner.trial(point, number).transpose() else { return };
                    let (receipt, kept) = mpsc::channel::<()>();
                    let _ = sender.send((trial, receipt));
                    let _ = kept.recv();
                }
            });
        }
        drop(sender);
        finished
            .into_iter()
            .try_for_each(|(trial, _receipt)| trial.and_then(&mut keep))
            .inspect_err(|_| failed.store(true, Relaxed))
    })
}

struct TrialRunner<'a> {
    plan: &'a Plan,
    worker: Option<Worker>,
    /// The algorithms that the present worker has run.
    warmed: HashSet<usize>,
    stop: &'a (dyn Fn() -> bool + Sync),
}

impl TrialRunner<'_> {
    fn trial(&mut self, point: usize, number: u32) -> Result<Option<Trial>> {
        let design = &self.plan.design;
        let job = self.plan.job(point, number)?;
        if !design.parallel && self.warmed.insert(design.number_among(point, Axis::is_algorithm)) {
            self.perform(&Job { warm_up: true, ..job.clone() })?;
        }
        let mut result = self.perform(&job)?;
        // A signal that is ending the whole sweep may reach the worker first, so retry once
        // before recording a dead worker as a failed trial.
        if self.worker.is_none() && matches!(result, Some(TrialResult::Failed(_))) {
            result = self.perform(&job)?;
        }
        if let Some(TrialResult::Ok(best, _)) = result.as_mut().filter(|_| !design.parallel) {
            self.repeat_if_disturbed(&job, best)?;
        }
        // A replaced file ends the sweep and leaves no row, so the trial runs again on resuming.
        if matches!(result, Some(TrialResult::Failed(_) | TrialResult::Timeout)) {
            job.inputs.check_files()?;
        }
        Ok(result.map(|result| Trial { point, number, seed: job.seed, result }))
    }

    /// One preemption can multiply a short trial's time. The same seed gives the same work, slow
    /// steps included, so the fastest attempt is the least disturbed.
    fn repeat_if_disturbed(&mut self, job: &Job, best: &mut Measurement) -> Result<()> {
        let mut spent = 0.0;
        for _ in 0..MAX_REPEATS {
            spent += best.setup_seconds + best.step_seconds;
            let is_in_doubt = best.preempted_seconds.is_none()
                && best.step_seconds < TIME_SLICE
                && !job.draw
                && best.adapter.is_none();
            if spent > REPEAT_BUDGET || !(best.is_disturbed() || is_in_doubt) {
                break;
            }
            let Some(TrialResult::Ok(again, _)) = self.perform(job)? else { break };
            if again.step_seconds < best.step_seconds {
                *best = *again;
            }
        }
        Ok(())
    }

    fn perform(&mut self, job: &Job) -> Result<Option<TrialResult>> {
        let worker = self.worker.take().map_or_else(Worker::start, Ok)?;
        let Some((result, worker)) = worker.perform(job, self.plan.design.time_limit, self.stop)
        else {
            return Ok(None);
        };
        if worker.is_none() {
            self.warmed.clear();
        }
        self.worker = worker;
        Ok(Some(result))
    }
}
