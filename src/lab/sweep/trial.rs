//! One trial of one point, and how it ended.

use crate::lab::measure::Measurement;

#[derive(Clone)]
pub(crate) struct Trial {
    /// From 0. The file numbers points from 1, like trials.
    pub point: usize,
    pub number: u32,
    pub seed: u64,
    pub result: TrialResult,
}

#[derive(Clone)]
pub(crate) enum TrialResult {
    /// With any warning.
    Ok(Box<Measurement>, String),
    Failed(String),
    Timeout,
}

impl Trial {
    pub fn measurement(&self) -> Option<&Measurement> {
        if let TrialResult::Ok(measurement, _) = &self.result { Some(measurement) } else { None }
    }

    pub fn status_and_detail(&self) -> (&'static str, &str) {
        match &self.result {
            TrialResult::Ok(_, warning) => ("ok", warning),
            TrialResult::Failed(cause) => ("failed", cause),
            TrialResult::Timeout => ("timeout", "passed the time limit"),
        }
    }
}
