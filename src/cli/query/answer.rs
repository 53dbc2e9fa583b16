//! The questions that `query` asks at each pose, and the row that reports their answers.

use serde_json::{Value, json};

use crate::base::error::{Error, Result};
use crate::collision::narrow_phase::Relation;
use crate::collision::query::{Closest, Penetration, Query};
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
    /// Report a translation of B that separates the meshes, its depth, and the overlap's volume
    #[arg(long)]
    penetration: bool,
}

pub(super) struct Answer {
    pub relation: Relation,
    closest: Option<Closest>,
    within: Option<bool>,
    pairs: Option<Vec<[u32; 2]>>,
    overlap: Option<Overlap>,
    volume_tests: u64,
    triangle_tests: u64,
}

struct Overlap {
    penetration: Penetration,
    signed_distance: f64,
    volume: Option<f64>,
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
        let (relation, closest) = (query.relation(), self.distance.then(|| query.closest()));
        let overlap = self.penetration.then(|| {
            let (penetration, volume) = (query.penetration(), query.overlap_volume());
            let signed_distance = match relation {
                Relation::Apart => closest.unwrap_or_else(|| query.closest()).distance,
                _ => 0.0 - penetration.depth,
            };
            Overlap { penetration, signed_distance, volume }
        });
        Answer {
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
        if let Some(Overlap { penetration, signed_distance, volume }) = self.overlap {
            let names = ["separation_x", "separation_y", "separation_z"];
            names
                .into_iter()
                .zip(penetration.separation)
                .for_each(|(name, value)| put(name, json!(value)));
            put("depth", json!(penetration.depth));
            put("signed_distance", json!(signed_distance));
            put("overlap_volume", json!(volume));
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
