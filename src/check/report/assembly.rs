//! What the report says about an assembly's check.

use geometry::named::Named;

use super::page::{Exhibit, Report};
use super::picture::Subject;
use crate::base::text::{counted, listed, rounded};
use crate::check::finding::Verdict;
use crate::check::summary::{CheckSummary, PairSummary};

impl Report {
    pub(in crate::check) fn of_assembly(summary: &CheckSummary, warnings: Vec<String>) -> Self {
        let CheckSummary { check, assembly, .. } = summary;
        let roles =
            if assembly.robot.is_some() { ["Robot", "Obstacles"] } else { ["Parts", "Against"] };
        let files = assembly.files.iter().map(|file| {
            let unit = file.unit.map_or("no stated unit".into(), |unit| format!("unit: {unit}"));
            let remark = format!("{}, {unit}", counted(file.parts as u64, "part", "parts"));
            [roles[usize::from(file.is_against)].into(), file.path.display().to_string(), remark]
        });
        let tables = [
            ("SRDF", &check.srdf),
            ("Waypoints", &check.joints),
            ("Poses", &check.poses),
            ("Ignored", &check.ignore),
            ("Baseline", &check.baseline),
        ];
        let tables = tables.into_iter().filter_map(|(role, path)| {
            Some([role.into(), path.as_ref()?.display().to_string(), String::new()])
        });
        let resolved = summary.resolved.iter().map(|row| Exhibit {
            names: [row.a.clone(), row.b.clone()],
            result: "resolved".into(),
            fails: false,
            description: "were in the baseline, and are now clear or gone".into(),
            facts: Vec::new(),
            subject: None,
        });
        let given = check.urdf().map_or(&check.paths[..], std::slice::from_ref);
        let given = given.iter().map(|it| it.file_name().unwrap_or(it.as_os_str()));
        Self {
            title: listed(&Vec::from_iter(given.map(|it| it.to_string_lossy().into_owned()))),
            has_failed: summary.has_failed(),
            verdict: summary.verdict(),
            facts: summary.facts(),
            warnings,
            inputs: files.chain(tables).collect(),
            exhibits: summary
                .pairs()
                .into_iter()
                .map(|it| exhibit(summary, it))
                .chain(resolved)
                .collect(),
            coordinates: assembly.coordinates,
        }
    }
}

fn exhibit(
    summary: &CheckSummary,
    it @ PairSummary { pair, finding, .. }: &PairSummary,
) -> Exhibit {
    let CheckSummary { assembly, frames, .. } = summary;
    let coordinates = assembly.coordinates;
    let decimals = (-finding.tolerance.max(1e-9).log10()).clamp(0.0, 6.0) as usize;
    let [x, y, z] = finding.point.map(|it| format!("{it:.decimals$}"));
    let mut facts = vec![format!("At ({x}, {y}, {z})")];
    if let Some(volume) = finding.overlap_volume.filter(|&it| it > 0.0) {
        let unit = coordinates.unit.map(|unit| format!(" {unit}³")).unwrap_or_default();
        facts.push(format!("shared volume {}{unit}", rounded(volume)));
    }
    facts.push(format!("tolerance {}", coordinates.length(finding.tolerance)));
    if frames.len() > 1 {
        let count = counted(it.count, "frame", "frames");
        facts.push(format!(
            "{} in {count}, first in frame {}",
            finding.verdict.name(),
            frames.numbers[it.first]
        ));
    }
    let status = it.status.map(|status| format!(", {}", status.name())).unwrap_or_default();
    let extent = match finding.verdict {
        Verdict::Interfering => finding.thickness.unwrap_or(finding.depth),
        Verdict::Near => finding.distance,
        _ => 0.0,
    };
    let place = |part| frames.place(assembly, part, it.frame, finding.time);
    let links = (0..assembly.robot.as_ref().map_or(0, |it| it.links.len()))
        .filter(|part| !pair.contains(part));
    Exhibit {
        names: summary.names(*pair).map(Into::into),
        result: format!("{}{status}", finding.verdict.name()),
        fails: it.fails,
        description: summary.describe(it),
        facts,
        subject: Some(Subject {
            meshes: pair.map(|part| assembly.parts[part].shape.mesh.clone()),
            poses: pair.map(place),
            context: links
                .map(|part| (assembly.parts[part].shape.mesh.clone(), place(part)))
                .collect(),
            point: finding.point.into(),
            extent,
            is_interfering: finding.verdict == Verdict::Interfering,
        }),
    }
}
