//! The accepted findings of an earlier check, matched to today's parts.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use geometry::error::{Error, Result};
use geometry::math::Vec3;
use geometry::named::Named;

use super::assembly::Assembly;
use super::finding::{Finding, PartIndices, Verdict};
use super::frames::Frames;
use super::row::BaselineStatus;
use crate::formats::table::{Table, length_unit};

/// A measure is worse once it has grown by this factor, which is the accuracy of a thickness.
const GROWTH: f64 = 1.1;

/// The worst that the baseline has for a pair.
pub(super) struct Accepted {
    pub names: [String; 2],
    pub frame: u64,
    /// Each of its measures is the worst of any frame.
    pub finding: Finding,
}

pub(super) struct Baseline {
    pub pairs: BTreeMap<PartIndices, Accepted>,
    /// Those with a part that is gone, by their names.
    pub unmatched: BTreeMap<[String; 2], Accepted>,
}

impl Accepted {
    fn merge_into<K: Ord>(self, all: &mut BTreeMap<K, Self>, key: K) {
        let (before, new) = (all.remove(&key), self.finding);
        let Some(before) = before else { return drop(all.insert(key, self)) };
        let old = before.finding;
        let mut worst = if new.severity(&old).is_gt() { self } else { before };
        let greater = |a: Option<f64>, b: Option<f64>| a.zip(b).map(|(a, b)| a.max(b));
        worst.finding.depth = old.depth.max(new.depth);
        worst.finding.overlap_volume = greater(old.overlap_volume, new.overlap_volume);
        all.insert(key, worst);
    }
}

impl Baseline {
    pub fn read(path: &Path, assembly: &Assembly, frames: &Frames) -> Result<Self> {
        let table = Table::open(path, &["a", "b", "result", "distance", "depth", "x", "y", "z"]);
        let mut table =
            table.map_err(|it| it.with_help("a baseline is the output of `check --format csv`"))?;
        let mut baseline = Self { pairs: BTreeMap::new(), unmatched: BTreeMap::new() };
        let mut matcher = Matcher { assembly, frames, candidates: HashMap::new() };
        while table.advance()? {
            let Some(row) = read_row(&table, assembly)? else { continue };
            match matcher.pair(&row) {
                Some(pair) => row.merge_into(&mut baseline.pairs, pair),
                None => {
                    let names = row.names.clone();
                    row.merge_into(&mut baseline.unmatched, names);
                }
            }
        }
        Ok(baseline)
    }

    pub fn status(
        &self,
        pair: PartIndices,
        found: &Finding,
        clearance: Option<f64>,
    ) -> BaselineStatus {
        let Some(Accepted { finding: old, .. }) = self.pairs.get(&pair) else {
            return BaselineStatus::New;
        };
        let slack = found.tolerance.max(old.tolerance);
        let has_grown = |new: f64, old: f64, slack: f64| new > GROWTH * old + slack;
        let is_larger = match (
            found.thickness.zip(old.thickness),
            found.overlap_volume.zip(old.overlap_volume),
        ) {
            (Some((new, old)), _) if has_grown(new, old, slack) => true,
            (thickness, Some((new, before))) => {
                // Rounding moves the walls of the overlap, whose area is about its volume over its thickness.
                let area = new
                    / found.thickness.unwrap_or(f64::INFINITY).max(slack).max(f64::MIN_POSITIVE);
                has_grown(new, before, slack * area)
                    || (thickness.is_none() && has_grown(found.depth, old.depth, slack))
            }
            (_, None) => has_grown(found.depth, old.depth, slack),
        };
        let is_nearer = found.distance < old.distance - slack
            || clearance.is_some_and(|it| found.distance <= it && it < old.distance - slack);
        let is_worse = match found.verdict {
            Verdict::Interfering => is_larger,
            _ => is_nearer,
        };
        match found.verdict.cmp(&old.verdict) {
            order if order.is_gt() || (order.is_eq() && is_worse) => BaselineStatus::Worse,
            _ => BaselineStatus::Accepted,
        }
    }
}

/// There is none for a pair that was already resolved.
fn read_row(table: &Table, assembly: &Assembly) -> Result<Option<Accepted>> {
    let text = |name: &str| {
        table.column(name).map(|column| table.text(column)).filter(|it| !it.is_empty())
    };
    let result = text("result").unwrap_or_default();
    let verdict =
        Verdict::from_name(&result, |cause| table.error(format_args!("result: {cause}")))?;
    if verdict == Verdict::Clear {
        return Ok(None);
    }
    let unit = text("unit").map(|it| {
        length_unit(&it)
            .ok_or_else(|| table.error(format_args!("unit: {it:?} is not a unit of length")))
    });
    let scale = assembly.coordinates.scale_from(unit.transpose()?);
    let needed = |name: &str| table.number(table.required_column(name)?, name);
    let optional = |name: &str| text(name).map(|_| needed(name)).transpose();
    let name = |heading: &str| {
        let name = text(heading).ok_or_else(|| {
            table.place(Error::new(format_args!("{heading}: a part's name is missing")))
        })?;
        let is_quoted = name.starts_with('\'') && name[1..].starts_with(['=', '+', '-', '@']);
        Ok::<_, Error>(name[usize::from(is_quoted)..].to_owned())
    };
    let finding = Finding {
        verdict,
        distance: needed("distance")? * scale,
        depth: needed("depth")? * scale,
        thickness: optional("thickness")?.map(|it| it * scale),
        overlap_volume: optional("overlap_volume")?.map(|it| it * scale.powi(3)),
        point: [needed("x")?, needed("y")?, needed("z")?].map(|it| it * scale),
        tolerance: optional("tolerance")?.unwrap_or(0.0) * scale,
        time_of_impact: 0.0,
        time: optional("time")?.unwrap_or(0.0).clamp(0.0, 1.0),
        is_resolved: true,
    };
    let frame = table.column("frame").map_or(Ok(0), |column| table.whole(column, "frame"))?;
    Ok(Some(Accepted { names: [name("a")?, name("b")?], frame, finding }))
}

/// Instances are numbered in the order of their file, which changes when one is added. So they are told
/// apart by where the finding was.
struct Matcher<'a> {
    assembly: &'a Assembly,
    frames: &'a Frames,
    candidates: HashMap<String, (Vec<usize>, bool)>,
}

impl Matcher<'_> {
    fn pair(&mut self, row: &Accepted) -> Option<PartIndices> {
        let [ours, theirs] = row.names.each_ref().map(|name| self.nearest(name, row));
        let pairs = ours.iter().flat_map(|a| theirs.iter().map(move |b| (a, b)));
        let pairs = pairs.filter(|(a, b)| a.1 != b.1);
        let (a, b) = pairs.min_by(|p, q| (p.0.0 + p.1.0).total_cmp(&(q.0.0 + q.1.0)))?;
        Some([a.1.min(b.1), a.1.max(b.1)])
    }

    /// The two likeliest parts for a name, each with its distance from the row's point.
    fn nearest(&mut self, name: &str, row: &Accepted) -> Vec<(f64, usize)> {
        let Self { assembly, frames, candidates } = self;
        let (parts, is_certain) =
            candidates.entry(name.into()).or_insert_with(|| assembly.names.candidates(name));
        if *is_certain {
            return parts.iter().map(|&part| (0.0, part)).collect();
        }
        let frame = frames.numbers.partition_point(|&it| it <= row.frame).saturating_sub(1);
        let gap = row.finding.distance / 2.0 + row.finding.tolerance;
        let distance = |&part: &usize| {
            let mesh = assembly.parts[part].mesh();
            let pose = frames.place(assembly, part, frame, row.finding.time);
            let point = pose.inverse().transform_point(row.finding.point);
            // A part that has moved by more than a tenth of its size is another part.
            let limit = gap + 0.2 * mesh.radius;
            let is_near = (Vec3::from(point) - mesh.center).norm() <= mesh.radius + limit;
            let distance = is_near.then(|| mesh.signed_distances(&[point]).ok()).flatten()?[0];
            (distance <= limit).then_some(((distance - gap).max(0.0), part))
        };
        let mut found = Vec::from_iter(parts.iter().filter_map(distance));
        let is_renamed = |part: usize| assembly.parts[part].name != name;
        found.sort_by(|a, b| a.0.total_cmp(&b.0).then(is_renamed(a.1).cmp(&is_renamed(b.1))));
        found.truncate(2);
        found
    }
}
