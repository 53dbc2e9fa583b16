//! A check's rows, and what they add up to.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::finding::{Finding, Limits, PartIndices, Verdict};
use super::parts::Assembly;
use crate::base::text::{counted, grouped, listed, printable, rounded};
use crate::formats::records::Record;

const FIELDS: [&str; 14] = [
    "frame",
    "a",
    "b",
    "result",
    "distance",
    "depth",
    "overlap_volume",
    "x",
    "y",
    "z",
    "tolerance",
    "time_of_impact",
    "time",
    "resolved",
];
/// The fields after this many are reported only by a continuous check.
const DISCRETE_FIELDS: usize = 11;
/// A default tolerance of this share of a part's size deserves a warning.
const COARSE_TOLERANCE: f64 = 0.01;

pub(crate) struct CheckSummary<'a> {
    assembly: &'a Assembly,
    limits: Limits,
    is_continuous: bool,
    /// Each reported pair's worst finding, with the first frame that has it.
    pub worst: BTreeMap<PartIndices, (u64, Finding)>,
    unresolved: u64,
}

impl<'a> CheckSummary<'a> {
    pub fn new(assembly: &'a Assembly, limits: Limits, is_continuous: bool) -> Self {
        Self { assembly, limits, is_continuous, worst: BTreeMap::new(), unresolved: 0 }
    }

    pub fn fields(&self) -> &'static [&'static str] {
        if self.is_continuous { &FIELDS } else { &FIELDS[..DISCRETE_FIELDS] }
    }

    /// Counts a finding, and gives its row.
    pub fn add(&mut self, frame: u64, pair: PartIndices, found: Finding) -> Record {
        let worst = self.worst.entry(pair).or_insert((frame, found));
        if found.severity(&worst.1).is_gt() {
            *worst = (frame, found);
        }
        self.unresolved += u64::from(!found.is_resolved);
        let [a, b] = self.names(pair);
        let [x, y, z] = found.point.map(|it| it + 0.0);
        let values: [Value; FIELDS.len()] = [
            json!(frame),
            json!(a),
            json!(b),
            json!(found.verdict.name()),
            json!(found.distance),
            json!(found.depth),
            json!(found.overlap_volume),
            json!(x),
            json!(y),
            json!(z),
            json!(found.tolerance),
            json!(found.time_of_impact),
            json!(found.time),
            json!(found.is_resolved),
        ];
        self.fields().iter().map(|&name| name.into()).zip(values).collect()
    }

    fn names(&self, pair: PartIndices) -> [&'a str; 2] {
        pair.map(|part| self.assembly.parts[part].name.as_str())
    }

    /// The worst finding of all, with its frame and its pair.
    pub fn worst_of_all(&self) -> Option<(u64, PartIndices, Finding)> {
        let all = self.worst.iter().map(|(&pair, &(frame, found))| (frame, pair, found));
        all.min_by(|a, b| b.2.severity(&a.2).then(a.0.cmp(&b.0)))
    }

    pub fn has_failed(&self) -> bool {
        let fails =
            |it: &Finding| it.verdict == Verdict::Interfering || self.limits.clearance.is_some();
        self.worst.values().any(|(_, found)| fails(found))
    }

    pub fn warnings(&self) -> Vec<String> {
        let coarse = self.worst.iter().find(|(pair, (_, found))| {
            let sizes = pair.map(|part| 2.0 * self.assembly.parts[part].mesh.radius);
            found.verdict == Verdict::Touching
                && found.tolerance > COARSE_TOLERANCE * sizes[0].min(sizes[1])
        });
        let coarse = coarse.filter(|_| self.limits.tolerance.is_none()).map(|(&pair, (_, found))| {
let [a, b] = self.names(pair);
let tolerance = rounded(found.tolerance);
            format!("the default tolerance for {a} and {b} is {tolerance}, over 1% of the smaller one's size; choose one with --tolerance")
        });
        let unresolved = (self.unresolved > 0).then(|| {
            let rows = counted(self.unresolved, "row", "rows");
            format!("the search ran out of work in {rows}, where the motion is clear only until the time of impact")
        });
        coarse.into_iter().chain(unresolved).collect()
    }

    pub fn text(&self, frames: usize, ignored: usize) -> String {
        let Assembly { parts, units, .. } = self.assembly;
        let triangles = parts.iter().map(|part| part.mesh.faces.len() as u64).sum();
        let mut text = format!(
            "Checked {} ({})",
            counted(parts.len() as u64, "part", "parts"),
            counted(triangles, "triangle", "triangles")
        );
        if frames > 1 {
            text += &format!(" in {} frames", grouped(frames as u64));
            text += if self.is_continuous { " and between them" } else { ", but not between them" };
        }
        if ignored > 0 {
            text += &format!(", ignoring {}", counted(ignored as u64, "pair", "pairs"));
        }
        text += ".\n";
        if !units.is_empty() {
            let units: Vec<_> = units.keys().map(|unit| unit.to_string()).collect();
            text += &format!("Unit stated in the files: {}.\n", listed(&units));
        }
        text += &match self.limits.tolerance {
            Some(tolerance) => format!("Tolerance: {tolerance}.\n"),
            None => {
                let most = parts.iter().map(|part| 2.0 * part.rounding).fold(0.0, f64::max);
                format!(
                    "Tolerance: the rounding of each pair's files, at most {}.\n",
                    rounded(most)
                )
            }
        };
        let count = |verdict| {
            grouped(self.worst.values().filter(|it| it.1.verdict == verdict).count() as u64)
        };
        text += &format!(
            "Pairs: {} interfering, {} touching",
            count(Verdict::Interfering),
            count(Verdict::Touching)
        );
        if let Some(clearance) = self.limits.clearance {
            text += &format!(", {} within {clearance}", count(Verdict::Near));
        }
        let Some((frame, pair, found)) = self.worst_of_all().filter(|_| self.has_failed()) else {
            return text + ".\nPassed.\n";
        };
        let how = match found.verdict {
            Verdict::Interfering => format!("interfere to a depth of {}", rounded(found.depth)),
            Verdict::Touching => "touch".into(),
            Verdict::Near => format!("are {} apart", rounded(found.distance)),
        };
        let when = match frames {
            1 => String::new(),
            _ if found.time > 0.0 => format!(" on the way from frame {frame}"),
            _ => format!(" in frame {frame}"),
        };
        let [a, b] = self.names(pair).map(printable);
        format!("{text}.\nFailed. At worst, {a} and {b} {how}{when}.\n")
    }
}
