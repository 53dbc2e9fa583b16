//! A row of a check's output.

use geometry::named::{Named, named_enum};
use serde_json::{Value, json};

use super::finding::{Finding, Verdict};
use crate::formats::records::Record;

named_enum! {
    /// How a row compares with the baseline.
    #[non_exhaustive]
    pub enum BaselineStatus {
        /// The baseline does not have the pair.
        New = "new",
        /// The pair has a worse result, a larger overlap or a smaller gap.
        Worse = "worse",
        /// It is no worse.
        Accepted = "accepted",
        /// What the baseline had is gone.
        Resolved = "resolved",
    }
}

/// What was found about two parts in one frame. The manual's page on `check` describes the fields.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CheckRow {
    /// The frame's number, which is 0 without poses.
    pub frame: u64,
    /// The first part's name.
    pub a: String,
    /// The second part's name.
    pub b: String,
    /// How they lie.
    pub result: Verdict,
    /// The gap, which is 0 in contact. There is none for a pair that is [`Verdict::Clear`].
    pub distance: Option<f64>,
    /// The length of a translation that separates them.
    pub depth: f64,
    /// The diameter of the largest ball that fits in both, if both are closed.
    pub thickness: Option<f64>,
    /// The volume that they share, if both are closed.
    pub overlap_volume: Option<f64>,
    /// The centre of that ball, a point of contact, or the middle of the gap.
    pub point: [f64; 3],
    /// The tolerance that applied to this pair.
    pub tolerance: f64,
    /// When the result first holds, from 0 at this frame to 1 at the next.
    pub time_of_impact: f64,
    /// When the measures were taken, on the same scale.
    pub time: f64,
    /// False if the search through the motion ran out of work.
    pub resolved: bool,
    /// There is none without a baseline.
    pub status: Option<BaselineStatus>,
}

/// Which of the optional fields a check's rows have.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Columns {
    pub unit: Option<&'static str>,
    pub is_continuous: bool,
    pub has_baseline: bool,
}

impl CheckRow {
    pub(super) fn new(
        frame: u64,
        [a, b]: [&str; 2],
        found: &Finding,
        status: Option<BaselineStatus>,
    ) -> Self {
        Self {
            frame,
            a: a.into(),
            b: b.into(),
            result: found.verdict,
            distance: (found.verdict != Verdict::Clear).then_some(found.distance),
            depth: found.depth,
            thickness: found.thickness,
            overlap_volume: found.overlap_volume,
            point: found.point.map(|it| it + 0.0),
            tolerance: found.tolerance,
            time_of_impact: found.time_of_impact,
            time: found.time,
            resolved: found.is_resolved,
            status,
        }
    }
}

impl Columns {
    pub fn names(&self) -> Vec<&'static str> {
        let mut names = vec!["frame", "a", "b", "result", "distance", "depth", "overlap_volume"];
        names.extend(["x", "y", "z", "tolerance"]);
        names.extend(["time_of_impact", "time", "resolved"].iter().filter(|_| self.is_continuous));
        names.extend(["thickness", "unit"]);
        names.extend(self.has_baseline.then_some("status"));
        names
    }

    pub fn record(&self, row: &CheckRow) -> Record {
        self.names().into_iter().map(|name| (name.into(), self.value(row, name))).collect()
    }

    pub fn value(&self, row: &CheckRow, name: &str) -> Value {
        match name {
            "frame" => json!(row.frame),
            "a" => json!(row.a),
            "b" => json!(row.b),
            "result" => json!(row.result.name()),
            "distance" => json!(row.distance),
            "depth" => json!(row.depth),
            "overlap_volume" => json!(row.overlap_volume),
            "x" => json!(row.point[0]),
            "y" => json!(row.point[1]),
            "z" => json!(row.point[2]),
            "tolerance" => json!(row.tolerance),
            "time_of_impact" => json!(row.time_of_impact),
            "time" => json!(row.time),
            "resolved" => json!(row.resolved),
            "thickness" => json!(row.thickness),
            "unit" => json!(self.unit),
            "status" => json!(row.status),
            _ => Value::Null,
        }
    }
}
