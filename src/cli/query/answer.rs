//! The questions that `query` asks at each pose, and the row that reports their answers.

use serde_json::{Value, json};

use crate::base::error::{Error, Result};
use crate::collision::narrow_phase::Relation;
use crate::collision::query::{Closest, Query};
use crate::lab::records::Record;

#[derive(Clone, Copy, clap::Args)]
pub(super) struct Questions {
    /// Report the distance between the surfaces, and the closest points
    #[arg(long)]
    distance: bool,
    /// Report whether the surfaces are within this distance
    #[arg(long, value_name = "D", allow_negative_numbers = true)]
    within: Option<f64>,
    /// List every pair of intersecting triangles
    #[arg(long)]
    contacts: bool,
}

pub(super) struct Answer {
    pub relation: Relation,
    closest: Option<Closest>,
    within: Option<bool>,
    pairs: Option<Vec<[u32; 2]>>,
    volume_tests: u64,
    triangle_tests: u64,
}

impl Questions {
    pub fn check(&self) -> Result<()> {
        match self.within.is_some_and(|tolerance| !(0.0..f64::INFINITY).contains(&tolerance)) {
            true => Err(Error::at("--within", "expected a distance of 0 or more")),
            false => Ok(()),
        }
    }

    /// This is what the query time measures, so it formats nothing.
    pub fn answer(&self, query: &mut Query) -> Answer {
        let before = [query.volume_tests(), query.triangle_tests()];
        Answer {
            relation: query.relation(),
            closest: self.distance.then(|| query.closest()),
            within: self.within.map(|tolerance| query.within(tolerance)),
            pairs: self.contacts.then(|| query.crossing_pairs()),
            volume_tests: query.volume_tests() - before[0],
            triangle_tests: query.triangle_tests() - before[1],
        }
    }
}

impl Answer {
    pub fn record(&self, row: u64) -> Record {
        let mut record = Record::with_capacity(14);
        let mut put = |name: &str, value: Value| drop(record.insert(name.into(), value));
        let result = match self.relation {
            Relation::Apart => "apart",
            Relation::Crossing => "crossing",
            Relation::Inside => "inside",
        };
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
        put("volume_tests", json!(self.volume_tests));
        put("triangle_tests", json!(self.triangle_tests));
        if let Some(pairs) = &self.pairs {
            put("contacts", json!(pairs.len()));
            put("triangle_pairs", json!(pairs));
        }
        record
    }
}
