//! A check's rows as a table for people: one line for each pair, whatever the number of frames.

use serde_json::{Value, json};

use crate::check::{CheckRow, CheckSummary, Columns, Verdict};
use crate::formats::records::Record;

pub(super) fn records(summary: &CheckSummary, columns: Columns) -> Vec<Record> {
    let numbers = &summary.frames.numbers;
    let pairs = summary
        .pairs()
        .into_iter()
        .map(|it| (summary.row(it), Some([it.count, numbers[it.first]])));
    let resolved = summary.resolved.iter().map(|row| (row.clone(), None));
    let record = |(row, frames): (CheckRow, Option<[u64; 2]>)| {
        let mut names =
            vec!["a", "b", "result", "status", "thickness", "distance", "overlap_volume"];
        // A sheet has no thickness.
        names.push("depth");
        if numbers.len() > 1 {
            names.extend(["frames", "first_frame", "worst_frame"]);
            names.extend(columns.is_continuous.then_some("time_of_impact"));
        }
        names.extend(["x", "y", "z"]);
        let value = |name: &str| match name {
            "frames" => json!(frames.map(|it| it[0])),
            "first_frame" => json!(frames.map(|it| it[1])),
            "worst_frame" => json!(row.frame),
            "depth" if row.thickness.is_some() || row.result != Verdict::Interfering => Value::Null,
            _ => for_reading(name, columns.value(&row, name), row.tolerance),
        };
        names.into_iter().map(|name| (name.into(), value(name))).collect()
    };
    pairs.chain(resolved).map(record).collect()
}

/// A coordinate loses the digits that are within the tolerance, and other numbers keep a few significant
/// digits.
fn for_reading(name: &str, value: Value, tolerance: f64) -> Value {
    let Some(number) = value.as_f64().filter(|_| value.is_f64()) else { return value };
    let decimals = (-tolerance.max(1e-12).log10() - 1.0).floor().clamp(2.0, 9.0) as usize;
    match name {
        "x" | "y" | "z" => {
            let text = format!("{number:.decimals$}");
            json!(
                text.strip_prefix('-')
                    .filter(|it| it.trim_matches(['0', '.']).is_empty())
                    .unwrap_or(&text)
            )
        }
        _ => json!(format!("{number:.3e}").parse().unwrap_or(number)),
    }
}
