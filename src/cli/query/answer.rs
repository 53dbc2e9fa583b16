//! The kinds of query that are made at each pose, and the row that reports their answers.

use geometry::error::{Error, Result};
use geometry::math::motion::Motion;
use geometry::math::pose::Pose;
use geometry::query::impact::options::{Continuous, Impact};
use geometry::query::intersect::Relation;
use geometry::query::pairwise::{Closest, Query};
use geometry::query::penetration::Penetration;
use serde_json::{Value, json};

use crate::formats::records::Record;

#[derive(Clone, Copy, clap::Args)]
pub(super) struct QueryKinds {
    /// Report the distance between the surfaces, and the closest points
    #[arg(long)]
    distance: bool,
    /// Report whether the surfaces are within this distance
    #[arg(long, value_name = "D", allow_negative_numbers = true)]
    within: Option<f64>,
    /// List every pair of intersecting triangles
    #[arg(long)]
    contacts: bool,
    /// Report a translation of B that separates the meshes, its depth, and the overlap's volume
    #[arg(long)]
    penetration: bool,
    /// Report the first time of impact on the way from each pose to the next
    #[arg(long, requires = "poses")]
    pub continuous: bool,
    /// With --continuous, count coming within this distance as a hit
    #[arg(long, value_name = "D", requires = "continuous", allow_negative_numbers = true)]
    margin: Option<f64>,
}

pub(super) struct Answer {
    pub relation: Relation,
    closest: Option<Closest>,
    within: Option<bool>,
    pairs: Option<Vec<[u32; 2]>>,
    overlap: Option<Overlap>,
    motion_result: Option<MotionResult>,
    volume_tests: u64,
    triangle_tests: u64,
}

/// The result of continuous detection from one pose to the next.
#[derive(Clone, Copy)]
enum MotionResult {
    LastPose,
    Clear,
    Hit(Impact),
}

struct Overlap {
    penetration: Penetration,
    signed_distance: f64,
    volume: Option<f64>,
}

impl QueryKinds {
    fn options(&self) -> Result<Continuous> {
        let options = Continuous::default().with_margin(self.margin.unwrap_or(0.0));
        options.map_err(|error| error.placed("--margin"))
    }

    pub fn check(&self) -> Result<()> {
        self.options()?;
        match self.within.is_some_and(|tolerance| !(0.0..f64::INFINITY).contains(&tolerance)) {
            true => Err(Error::at("--within", "expected a distance of 0 or more")),
            false => Ok(()),
        }
    }

    /// This is what the query time measures, so it formats nothing.
    pub fn answer(&self, query: &mut Query, pose: &Pose, next: Option<Pose>) -> Answer {
        query.set_pose(pose);
        let before = [query.volume_tests(), query.triangle_tests()];
        let relation = query.relation();
        let closest = self.distance.then(|| query.closest());
        let overlap = self.penetration.then(|| {
            let penetration = query.penetration();
            let volume = query.overlap_volume();
            let signed_distance = match relation {
                Relation::Apart => closest.unwrap_or_else(|| query.closest()).distance,
                _ => 0.0 - penetration.depth,
            };
            Overlap { penetration, signed_distance, volume }
        });
        let motion_result = self.continuous.then(|| {
            let Some(next) = next else { return MotionResult::LastPose };
            let motions = [Motion::default(), Motion::between(pose, &next)];
            let impact = query.time_of_impact(motions, self.options().unwrap_or_default());
            impact.map_or(MotionResult::Clear, MotionResult::Hit)
        });
        Answer {
            motion_result,
            relation,
            closest,
            overlap,
            within: self.within.map(|tolerance| query.within(tolerance)),
            pairs: self.contacts.then(|| query.crossing_pairs()),
            volume_tests: query.volume_tests() - before[0],
            triangle_tests: query.triangle_tests() - before[1],
        }
    }
}

impl Answer {
    pub fn warning(&self, row: u64) -> Option<String> {
        matches!(self.motion_result, Some(MotionResult::Hit(Impact { is_resolved: false, .. }))).then(|| {
            format!("row {row}: the search ran out of work, so the motion is clear only until the time given")
        })
    }

    pub fn record(&self, row: u64) -> Record {
        let mut record = Record::with_capacity(14);
        let mut put = |name: &str, value: Value| drop(record.insert(name.into(), value));
        let result = self.relation.name();
        put("row", json!(row));
        put("result", json!(result));
        put("distance", json!(self.closest.map(|closest| closest.distance)));
        if let Some(Closest { on_a, on_b, .. }) = self.closest {
            let names = ["a_x", "a_y", "a_z", "b_x", "b_y", "b_z"];
            for (name, value) in names.into_iter().zip(on_a.into_iter().chain(on_b)) {
                put(name, json!(value));
            }
        }
        if let Some(within) = self.within {
            put("within", json!(within));
        }
        if let Some(Overlap { penetration, signed_distance, volume }) = self.overlap {
            let names = ["separation_x", "separation_y", "separation_z"];
            names
                .into_iter()
                .zip(penetration.separation)
                .for_each(|(name, value)| put(name, json!(value)));
            put("depth", json!(penetration.depth));
            for (side, name) in ["witness_a", "witness_b"].into_iter().enumerate() {
                for (k, axis) in ["x", "y", "z"].into_iter().enumerate() {
                    put(&format!("{name}_{axis}"), json!(penetration.points.map(|it| it[side][k])));
                }
            }
            put("signed_distance", json!(signed_distance));
            put("overlap_volume", json!(volume));
        }
        if let Some(motion_result) = self.motion_result {
            let impact =
                if let MotionResult::Hit(impact) = motion_result { Some(impact) } else { None };
            put(
                "hit",
                json!(
                    (!matches!(motion_result, MotionResult::LastPose)).then_some(impact.is_some())
                ),
            );
            put("time_of_impact", json!(impact.map(|it| it.time)));
            let vectors = [
                ("impact", impact.map(|it| it.points[0])),
                ("normal", impact.and_then(|it| it.normal)),
            ];
            for (name, vector) in vectors {
                for (k, axis) in ["x", "y", "z"].into_iter().enumerate() {
                    put(&format!("{name}_{axis}"), json!(vector.map(|it| it[k])));
                }
            }
            put("resolved", json!(impact.map(|it| it.is_resolved)));
        }
        put("volume_tests", json!(self.volume_tests));
        put("triangle_tests", json!(self.triangle_tests));
        if let Some(pairs) = &self.pairs {
            put("contacts", json!(pairs.len()));
            put("triangle_pairs", json!(pairs));
        }
        record
    }
}
