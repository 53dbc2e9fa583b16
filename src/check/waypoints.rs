//! The table of a robot's waypoints, with a column for each joint.

use std::f64::consts::TAU;
use std::path::Path;

use geometry::error::Result;

use crate::base::text::rounded;
use crate::formats::table::{AngleUnit, Table, is_no_unit, length_ratio, length_unit};
use crate::robot::Robot;

/// Each waypoint's configuration, and a warning if one is past a limit.
pub(super) struct Waypoints {
    pub configurations: Vec<Vec<f64>>,
    pub warning: Option<String>,
}

/// The factor to radians or metres, if a heading or a cell states a unit.
fn stated_factor(cell: &str, is_prismatic: bool) -> Option<f64> {
    let unit = cell.split_once(['(', '[']).map_or(cell, |it| it.1);
    match is_prismatic {
        true => length_unit(unit).map(|unit| length_ratio(unit, "m")),
        false => AngleUnit::named(unit).map(|unit| unit.to_radians(1.0)),
    }
}

impl Waypoints {
    /// One waypoint, with each joint as near to 0 as its limits allow.
    pub fn at_rest(robot: &Robot) -> Self {
        let q = robot.limits().iter().map(|&[low, high]| low.max(0.0).min(high)).collect();
        Self { configurations: vec![q], warning: None }
    }

    /// A length with no stated unit is in `unit`, and such an angle in radians.
    pub fn read(path: &Path, robot: &Robot, unit: &str) -> Result<Self> {
        let names = Vec::from_iter(robot.joints().iter().map(String::as_str));
        let mut table = match path == "-" {
            true => Table::read(Path::new("standard input"), std::io::stdin(), &names)?,
            false => Table::open(path, &names)?,
        };
        let columns =
            names.iter().map(|name| table.required_column(name)).collect::<Result<Vec<_>>>()?;
        let joints = 0..names.len();
        let usual = |joint| if robot.is_prismatic(joint) { length_ratio(unit, "m") } else { 1.0 };
        let (mut factors, mut header) = (Vec::from_iter(joints.clone().map(usual)), 0);
        let mut found = Self { configurations: Vec::new(), warning: None };
        while table.advance()? {
            let factor = |joint: usize, cell: &str| stated_factor(cell, robot.is_prismatic(joint));
            if std::mem::replace(&mut header, table.header_line()) != table.header_line() {
                for joint in joints.clone() {
                    let heading = table.heading(columns[joint]);
                    if let Some(at) = heading.find(['(', '[']) {
                        let cause = format_args!(
                            "the unit in `{heading}` is not one of that joint's value"
                        );
                        factors[joint] = factor(joint, &heading[at..])
                            .ok_or_else(|| table.error_at(header, cause))?;
                    }
                }
            }
            let units = Vec::from_iter(
                joints.clone().map(|joint| factor(joint, &table.text(columns[joint]))),
            );
            let is_unit =
                |joint: usize| units[joint].is_some() || is_no_unit(&table.text(columns[joint]));
            if units.iter().any(Option::is_some) && joints.clone().all(is_unit) {
                joints
                    .clone()
                    .for_each(|joint| factors[joint] = units[joint].unwrap_or(factors[joint]));
                continue;
            }
            let value =
                |joint: usize| Ok(table.number(columns[joint], names[joint])? * factors[joint]);
            let q = joints.clone().map(value).collect::<Result<Vec<f64>>>()?;
            found.check_limits(&table, robot, &q)?;
            found.configurations.push(q);
        }
        if found.configurations.is_empty() {
            Err(table.error("the table has no waypoints"))
        } else {
            Ok(found)
        }
    }

    /// A value that is far past its limits is in another unit, and would check another path.
    fn check_limits(&mut self, table: &Table, robot: &Robot, q: &[f64]) -> Result<()> {
        for (joint, (&value, &[low, high])) in q.iter().zip(robot.limits()).enumerate() {
            let excess = (low - value).max(value - high);
            if value.abs() <= 1e9 && (excess <= 1e-3 || low >= high) {
                continue;
            }
            let [name, value, low, high] =
                [robot.joints()[joint].clone(), rounded(value), rounded(low), rounded(high)];
            let error = table
                .error(format_args!("{name} is {value}, outside its limits of {low} to {high}"));
            let (is_far, unit) = if robot.is_prismatic(joint) {
                (excess > 1.0, "mm")
            } else {
                (excess > TAU / 2.0, "deg")
            };
            if is_far || q[joint].abs() > 1e9 {
                return Err(error
                    .with_help(format_args!("state the column's unit, as in `{name} ({unit})`")));
            }
            self.warning.get_or_insert_with(|| error.to_string());
        }
        Ok(())
    }
}
