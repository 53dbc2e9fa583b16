//! What a check's findings add up to.

use std::collections::BTreeMap;

use super::assembly::Assembly;
use super::finding::{Finding, PartIndices, Verdict};
use super::frames::Frames;
use super::options::Check;
use super::row::{BaselineStatus, CheckRow};
use crate::base::text::{counted, grouped, printable, rounded};

/// One pair over all the frames.
pub(crate) struct PairSummary {
    pub pair: PartIndices,
    /// Its worst finding, or its worst that fails if any does, and the index of the first frame with that.
    pub finding: Finding,
    pub frame: usize,
    pub status: Option<BaselineStatus>,
    pub fails: bool,
    /// How many frames have that finding's result, and the index of the first.
    pub count: u64,
    pub first: usize,
}

pub(crate) struct CheckSummary<'a> {
    pub check: &'a Check,
    pub assembly: &'a Assembly,
    pub frames: &'a Frames,
    pairs: BTreeMap<PartIndices, PairSummary>,
    /// The rows of the baseline's pairs that have no finding now.
    pub resolved: Vec<CheckRow>,
    /// How many ignored pairs were near enough to be judged.
    pub(super) skipped: usize,
    unresolved: u64,
}

impl<'a> CheckSummary<'a> {
    pub(super) fn new(check: &'a Check, assembly: &'a Assembly, frames: &'a Frames) -> Self {
        let (pairs, resolved) = Default::default();
        Self { check, assembly, frames, pairs, resolved, skipped: 0, unresolved: 0 }
    }

    /// Counts a finding in the frame of this index, and gives its row.
    pub(super) fn add(
        &mut self,
        frame: usize,
        pair: PartIndices,
        finding: Finding,
        status: Option<BaselineStatus>,
    ) -> CheckRow {
        let is_known = matches!(status, Some(BaselineStatus::Accepted | BaselineStatus::Resolved));
        let fails = finding.fails(self.check.clearance) && !(is_known && finding.is_resolved);
        let new = || PairSummary { pair, finding, frame, status, fails, count: 0, first: frame };
        let worst = self.pairs.entry(pair).or_insert_with(new);
        if fails.cmp(&worst.fails).then(finding.severity(&worst.finding)).is_gt() {
            *worst = match finding.verdict == worst.finding.verdict {
                true => PairSummary { count: worst.count, first: worst.first, ..new() },
                false => new(),
            };
        }
        worst.count += u64::from(finding.verdict == worst.finding.verdict);
        self.unresolved += u64::from(!finding.is_resolved);
        CheckRow::new(self.frames.numbers[frame], self.names(pair), &finding, status)
    }

    pub(super) fn has(&self, pair: &PartIndices) -> bool {
        self.pairs.contains_key(pair)
    }

    pub fn names(&self, pair: PartIndices) -> [&'a str; 2] {
        pair.map(|part| self.assembly.parts[part].name.as_str())
    }

    pub fn row(&self, it: &PairSummary) -> CheckRow {
        CheckRow::new(self.frames.numbers[it.frame], self.names(it.pair), &it.finding, it.status)
    }

    /// Those that fail first, and then the worst first.
    pub fn pairs(&self) -> Vec<&PairSummary> {
        let mut pairs = Vec::from_iter(self.pairs.values());
        pairs.sort_by(|a, b| {
            b.fails.cmp(&a.fails).then(b.finding.severity(&a.finding)).then(a.frame.cmp(&b.frame))
        });
        pairs
    }

    pub fn has_failed(&self) -> bool {
        self.pairs.values().any(|it| it.fails)
    }

    pub fn warnings(&self) -> Vec<String> {
        let unresolved = (self.unresolved > 0).then(|| {
            let rows = counted(self.unresolved, "row", "rows");
            format!("the search ran out of work in {rows}, where the motion is clear only until the time of impact")
        });
        Vec::from_iter(unresolved)
    }

    /// What was checked, and how many pairs have each result.
    pub fn facts(&self) -> Vec<String> {
        let mut lines = vec![self.scope()];
        let coordinates = self.assembly.coordinates;
        let most = self.pairs.values().map(|it| it.finding.tolerance).reduce(f64::max);
        let tolerance = match (self.check.tolerance, most) {
            (Some(tolerance), _) => coordinates.length(tolerance),
            (_, Some(most)) => {
                format!("the rounding of each pair's files, at most {}", coordinates.length(most))
            }
            _ => "the rounding of each pair's files".into(),
        };
        let unit = coordinates.unit.unwrap_or("that of the files, which do not state it");
        lines.push(match self.assembly.robot {
            Some(_) => format!("Unit: {unit}."),
            None => format!("Unit: {unit}. Tolerance: {tolerance}, and the sag of curved faces."),
        });

        let count = |is_counted: &dyn Fn(&PairSummary) -> bool| {
            self.pairs.values().filter(|it| is_counted(it)).count() as u64
        };
        let with = |verdict| count(&|it| it.finding.verdict == verdict);
        let mut line = format!("Pairs: {} interfering", grouped(with(Verdict::Interfering)));
        if with(Verdict::Undecided) > 0 {
            line += &format!(", {} undecided", grouped(with(Verdict::Undecided)));
        }
        line += &format!(", {} touching", grouped(with(Verdict::Touching)));
        if let Some(clearance) = self.check.clearance {
            line += &format!(
                ", {} more within {}",
                grouped(with(Verdict::Near)),
                coordinates.length(clearance)
            );
        }
        if self.check.ignore.is_some() {
            line += &format!(", {} ignored", grouped(self.skipped as u64));
        }
        lines.push(line + ".");
        if self.check.baseline.is_some() {
            let with = |status| count(&|it| it.status == Some(status));
            let [new, worse, accepted] =
                [BaselineStatus::New, BaselineStatus::Worse, BaselineStatus::Accepted]
                    .map(with)
                    .map(grouped);
            let resolved = grouped(with(BaselineStatus::Resolved) + self.resolved.len() as u64);
            lines.push(format!("Against the baseline: {new} new, {worse} worse, {accepted} accepted, {resolved} resolved."));
        }
        lines
    }

    fn scope(&self) -> String {
        let parts = &self.assembly.parts;
        let against = parts.iter().filter(|part| part.is_against).count();
        let [one, many] =
            if self.assembly.robot.is_some() { ["link", "links"] } else { ["part", "parts"] };
        let mut text = format!("Checked {}", counted((parts.len() - against) as u64, one, many));
        let others = counted(against as u64, "part", "parts");
        let triangles = counted(
            parts.iter().map(|part| part.mesh().faces.len() as u64).sum(),
            "triangle",
            "triangles",
        );
        text += &match (&self.assembly.robot, against) {
            (Some(_), 0) => " against each other".into(),
            (Some(_), _) => format!(" against each other and {others}"),
            (None, 0) => format!(" ({triangles})"),
            (None, _) => format!(" against {others} ({triangles})"),
        };
        if self.assembly.robot.is_some() && self.check.joints.is_none() {
            text += ", with each joint as near to 0 as its limits allow";
        }
        if self.frames.len() > 1 {
            text += &format!(" in {} frames", grouped(self.frames.len() as u64));
            text += if self.check.checks_motion() {
                " and between them"
            } else {
                ", but not between them"
            };
        }
        text + "."
    }

    /// A pair's finding in words, with no subject.
    pub fn describe(&self, &PairSummary { finding, frame, .. }: &PairSummary) -> String {
        let length = |value| self.assembly.coordinates.length(value);
        let how = match (finding.verdict, finding.thickness) {
            (Verdict::Interfering, Some(thickness)) => {
                format!("overlap with a thickness of {}", length(thickness))
            }
            (Verdict::Interfering, None) => {
                format!("collide to a depth of {}", length(finding.depth))
            }
            (Verdict::Undecided, _) => format!(
                "may interfere, but their files place them only to within {}",
                length(finding.tolerance)
            ),
            (Verdict::Touching, _) => "touch".into(),
            _ => format!("are {} apart", length(finding.distance)),
        };
        let number = self.frames.numbers[frame];
        match self.frames.len() {
            1 => how,
            _ if finding.time > 0.0 => format!(
                "{how}, {}% of the way from frame {number} to the next",
                rounded(100.0 * finding.time)
            ),
            _ => format!("{how} in frame {number}"),
        }
    }

    /// One or two sentences, of which the first is `Passed.` or `Failed.`
    pub fn verdict(&self) -> String {
        let Some(worst) = self.pairs().into_iter().find(|it| it.fails) else {
            return "Passed.".into();
        };
        let [a, b] = self.names(worst.pair).map(printable);
        let is_of_links = self.assembly.robot.is_some()
            && worst.pair.iter().all(|&part| !self.assembly.parts[part].is_against);
        let advice = match worst.finding.verdict {
            Verdict::Undecided => {
                " Export them nearer the origin or with more digits, or give --tolerance."
            }
            Verdict::Touching if self.check.baseline.is_none() => {
                " To allow the pairs that are meant to touch, give --ignore or --baseline."
            }
            _ if is_of_links && self.check.srdf.is_none() => {
                " If those links may touch, give the robot's SRDF file with --srdf."
            }
            _ => "",
        };
        format!("Failed. At worst, {a} and {b} {}.{advice}", self.describe(worst))
    }

    pub fn text(&self) -> String {
        self.facts().into_iter().chain([self.verdict()]).map(|line| line + "\n").collect()
    }
}
