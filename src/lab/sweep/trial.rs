//! One trial of one point, and how it ended.

use crate::lab::measure::Measurement;

#[derive(Clone)]
pub(crate) struct Trial {
    /// From 0. The file numbers points from 1, like trials.
    pub point: usize,
    pub number: u32,
    pub seed: u64,
    pub ending: Ending,
}

#[derive(Clone)]
pub(crate) enum Ending {
    /// With any warning.
    Ok(Box<Measurement>, String),
    Failed(String),
    Timeout,
}

impl Trial {
    pub fn measurement(&self) -> Option<&Measurement> {
        if let Ending::Ok(measurement, _) = &self.ending { Some(measurement) } else { None }
    }

    pub fn status_and_detail(&self) -> (&'static str, &str) {
        match &self.ending {
            Ending::Ok(_, warning) => ("ok", warning),
            Ending::Failed(cause) => ("failed", cause),
            Ending::Timeout => ("timeout", "passed the time limit"),
        }
    }
}
