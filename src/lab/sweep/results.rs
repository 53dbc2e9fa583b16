//! `results.csv`: one row per trial.

use std::collections::HashSet;
use std::path::Path;

use geometry::error::{Error, Result};
use serde_json::Value;

use super::design::Design;
use super::manifest::Sweep;
use super::trial::{Trial, TrialResult};
use crate::formats::records::{self, Record};
use crate::formats::table::Table;
use crate::lab::measure::Measurement;

pub(crate) const FILE: &str = "results.csv";

fn run_fields(measurement: &Measurement) -> Record {
    records::of(measurement).swap_remove(0)
}

/// The varied keys' values at a point, each under its key.
pub(crate) fn point_fields(design: &Design, point: usize) -> Record {
    let chosen = design.vary.iter().zip(design.choices(point));
    chosen.map(|(axis, choice)| (axis.key.clone(), axis.values[choice].clone())).collect()
}

impl Trial {
    pub fn record(&self, design: &Design) -> Record {
        let mut record = point_fields(design, self.point);
        let (status, detail) = self.status_and_detail();
        record.extend([("trial".into(), self.number.into()), ("status".into(), status.into())]);
        for (name, value) in run_fields(self.measurement().unwrap_or(&Measurement::default())) {
            // `steps` may be a varied key too, and has one column.
            record.entry(name).or_insert(if self.measurement().is_some() {
                value
            } else {
                Value::Null
            });
        }
        record.extend([
            ("timing".into(), if design.parallel { "parallel" } else { "serial" }.into()),
            ("point".into(), (self.point + 1).into()),
            ("trial_seed".into(), self.seed.into()),
            ("detail".into(), detail.replace(['\n', '\r'], " ").into()),
        ]);
        record
    }
}

/// The header alone, for a sweep that has no trial yet.
pub(crate) fn header(design: &Design) -> String {
    records::csv_header(
        &Trial { point: 0, number: 1, seed: 0, result: TrialResult::Timeout }.record(design),
    )
}

/// Adds the file's trials to the sweeps that its manifest lists.
pub(crate) fn read(path: &Path, sweeps: &mut [Sweep]) -> Result<()> {
    let mut table = Table::open(path, &["trial", "status", "point", "trial_seed", "detail"])?;
    table.may_be_cut_short = true;
    let fields = run_fields(&Measurement::default());
    let mut seen = HashSet::new();
    while table.advance()? {
        let column = |name: &str| {
            table
                .column(name)
                .ok_or_else(|| Error::at(path.display(), format_args!("there is no column {name}")))
        };
        // A row that a kill cut short is no trial. `detail` comes last, and may be cut harmlessly.
        if table.is_unfinished() && !table.has(column("detail")?) {
            break;
        }
        let whole = |name: &str| table.whole(column(name)?, name);
        let index = if sweeps.len() == 1 { 1 } else { whole("sweep_number")? };
        let point = whole("point")?;
        let number = whole("trial")?;
        let sweep = sweeps.get_mut(index.wrapping_sub(1) as usize).filter(|sweep| {
            (1..=sweep.design.points() as u64).contains(&point)
                && (1..=sweep.design.trials.into()).contains(&number)
        });
        let sweep = sweep.ok_or_else(|| {
            table.error(format_args!("the manifest has no point {point} with a trial {number}"))
        })?;
        if !seen.insert((index, point, number)) {
            return Err(
                table.error(format_args!("trial {number} of point {point} is in the file twice"))
            );
        }

        let detail = table.text(column("detail")?).into_owned();
        let result = match table.text(column("status")?).to_lowercase().as_str() {
            "failed" => TrialResult::Failed(detail),
            "timeout" => TrialResult::Timeout,
            "ok" => {
                let mut record = fields.clone();
                for (name, value) in &mut record {
                    let filled = table.column(name).filter(|&at| !table.text(at).is_empty());
                    *value = match (&value, filled) {
                        (Value::Null, None) => continue,
                        (Value::Null, Some(at))
                            if ["device", "adapter", "clock"]
                                .iter()
                                .any(|end| name.ends_with(end)) =>
                        {
                            table.text(at).into()
                        }
                        (Value::Null, Some(at)) => {
                            serde_json::from_str(&table.number(at, name)?.to_string())
                                .unwrap_or_default()
                        }
                        (Value::String(_), _) => table.text(column(name)?).into(),
                        (Value::Number(kind), _) if kind.is_u64() => whole(name)?.into(),
                        _ => table.number(column(name)?, name)?.into(),
                    };
                }
                TrialResult::Ok(
                    serde_json::from_value(record.into()).map_err(|cause| table.error(cause))?,
                    detail,
                )
            }
            other => {
                return Err(table.error(format_args!(
                    "status: expected ok, failed or timeout, found {other:?}"
                )));
            }
        };
        sweep.trials.push(Trial {
            point: point as usize - 1,
            number: number as u32,
            seed: whole("trial_seed")?,
            result,
        });
    }
    Ok(())
}
