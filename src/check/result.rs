//! The library's entry point for a check, and its result.

use geometry::error::Result;

use super::job::Job;
use super::options::Check;
use super::row::{CheckRow, Columns};
use crate::formats::records::{self, Record};

/// What a [`Check`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CheckResult {
    /// Frame by frame, and the worst first within each.
    pub rows: Vec<CheckRow>,
    /// Whether the command's exit status would be 0.
    pub passed: bool,
    /// The lines that the command prints below its rows.
    pub summary: String,
    /// What was repaired or left out, for people to read.
    pub warnings: Vec<String>,
    /// The symbol of the unit of length, such as `"mm"`, unless nothing states one.
    pub unit: Option<&'static str>,
    columns: Columns,
}

impl Check {
    /// Reads the files and checks them, on all threads. It fails for bad input, and not because parts
    /// interfere.
    pub fn run(&self) -> Result<CheckResult> {
        self.run_until(&|| false)
    }

    /// The same, ending with an error once `stop` returns true.
    #[doc(hidden)]
    pub fn run_until(&self, stop: &(dyn Fn() -> bool + Sync)) -> Result<CheckResult> {
        let job = Job::open(self, stop)?;
        let mut rows = Vec::new();
        let summary = job.run(true, |frame| {
            rows.extend(frame.rows);
            Ok(())
        })?;
        job.write_report(&summary)?;
        rows.extend(summary.resolved.iter().cloned());
        let (columns, warnings) = (job.columns(), [job.warnings(), summary.warnings()].concat());
        let (passed, summary) = (!summary.has_failed(), summary.text());
        Ok(CheckResult { rows, passed, summary, warnings, unit: columns.unit, columns })
    }
}

impl CheckResult {
    fn records(&self) -> Vec<Record> {
        self.rows.iter().map(|row| self.columns.record(row)).collect()
    }

    /// The rows as `--format csv` prints them, which can serve as a baseline.
    pub fn to_csv(&self) -> String {
        match self.rows.is_empty() {
            true => self.columns.names().join(",") + "\n",
            false => records::csv(&self.records()),
        }
    }

    /// The rows as `--format json` prints them.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(&self.records()).expect("records are plain data")
    }
}
