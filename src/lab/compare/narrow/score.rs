//! One narrow phase's record in a comparison.

use std::sync::Arc;

use geometry::query::intersect::Relation;
use geometry::query::pairwise::Query;
use geometry::shape::mesh::Mesh;
use serde_json::json;

use super::queries::{PairQuery, QuerySet};
use crate::base::text::{counted, rounded};
use crate::formats::records::{self, Record};

#[derive(Clone, Debug, Default)]
pub(super) struct NarrowScore {
    pub name: String,
    pub is_conservative: bool,
    pub false_positives: u64,
    pub false_negatives: u64,
    pub build_seconds: Option<f64>,
    /// Empty for answers that came from a file.
    pub batch_seconds: Vec<f64>,
    pub test_counts: Option<[u64; 2]>,
    /// Why it did not run to the end.
    pub skipped: Option<String>,
    pub first_wrong: Option<WrongAnswer>,
}

#[derive(Clone, Debug)]
pub(super) struct WrongAnswer {
    pub description: String,
    meshes: [Arc<Mesh>; 2],
    query: PairQuery,
}

impl WrongAnswer {
    /// A set of this query alone.
    pub fn queries(&self) -> QuerySet {
        let queries = vec![PairQuery { meshes: [0, 1], ..self.query }];
        QuerySet { meshes: self.meshes.to_vec(), queries }
    }
}

impl NarrowScore {
    pub fn named(name: &str, is_conservative: bool) -> Self {
        Self { name: name.into(), is_conservative, ..Self::default() }
    }

    /// Counts the wrong answers, and keeps the first false negative or else the first false
    /// positive.
    pub fn check(&mut self, set: &QuerySet, truth: &[Relation], answers: &[bool]) {
        let wrong = |said: bool| {
            (0..answers.len())
                .filter(move |&at| answers[at] == said && (truth[at] == Relation::Apart) == said)
        };
        self.false_positives = wrong(true).count() as u64;
        self.false_negatives = wrong(false).count() as u64;
        let first = wrong(false).next().or(wrong(true).next().filter(|_| !self.is_conservative));
        let Some(at) = first else { return };
        let query = set.queries[at];
        let meshes = query.meshes.map(|mesh| set.meshes[mesh as usize].clone());
        let really = match truth[at] {
            Relation::Crossing => "the surfaces cross or touch".into(),
            Relation::Inside => "one mesh is inside the other".into(),
            _ => {
                let gap = Query::new(&meshes[0], &meshes[1], &query.pose).closest().distance;
                format!("the meshes are {} apart", rounded(gap))
            }
        };
        let origin = query
            .origin
            .map_or(String::new(), |(step, [a, b])| format!(" (step {step}, bodies {a} and {b})"));
        let description = format!(
            "{} has {} and {}; in query {}{origin}, {really}",
            self.name,
            counted(self.false_negatives, "false negative", "false negatives"),
            counted(self.false_positives, "false positive", "false positives"),
            query.number,
        );
        self.first_wrong = Some(WrongAnswer { description, meshes, query });
    }

    pub fn wrong_answers(&self) -> u64 {
        self.false_negatives + if self.is_conservative { 0 } else { self.false_positives }
    }

    pub fn status(&self) -> &'static str {
        match (self.wrong_answers(), &self.skipped) {
            (1.., _) => "wrong",
            (0, Some(_)) => "skipped",
            (0, None) => "ok",
        }
    }

    pub fn seconds(&self) -> Option<f64> {
        let is_whole = self.skipped.is_none() && !self.batch_seconds.is_empty();
        is_whole.then(|| self.batch_seconds.iter().sum())
    }

    /// What was not measured to the end is null, never zero.
    pub fn record(&self, queries: u64, contacts: u64) -> Record {
        let whole = self.skipped.is_none();
        let found = |count: u64| (whole || count > 0).then_some(count);
        let tests = self.test_counts.filter(|_| whole);
        let fields = json!({
            "narrow_phase": self.name,
            "conservative": self.is_conservative,
            "status": self.status(),
            "queries": queries,
            "contacts": contacts,
            "false_positives": found(self.false_positives),
            "false_negatives": found(self.false_negatives),
            "volume_tests": tests.map(|tests| tests[0]),
            "triangle_tests": tests.map(|tests| tests[1]),
            "build_seconds": self.build_seconds,
            "narrow_seconds": self.seconds(),
        });
        records::of(&fields).swap_remove(0)
    }
}
