//! Roll, pitch and yaw as ROS defines them: rotations about the fixed X, Y and Z axes, in that
//! order.

use geometry::error::{Error, Result};
use geometry::math::pose::rotation_by;
use nalgebra::{UnitQuaternion, Vector3};

use crate::formats::table::{AngleUnit, Table, is_no_unit, unit_letters};

/// In the order of their axes, which is also the order in which they apply.
pub(super) const ANGLES: [&str; 3] = ["roll", "pitch", "yaw"];

struct AngleColumn {
    column: usize,
    /// The heading, as it was written.
    name: String,
    unit: Option<AngleUnit>,
}

/// The column for each axis. An angle that has no column is 0.
pub(super) struct Angles([Option<AngleColumn>; 3]);

/// The axis of a heading such as `yaw`, `yaw_deg` or `Yaw Angle (°)`, and its unit if it has one.
fn parse_heading(heading: &str) -> Option<(usize, Option<AngleUnit>)> {
    let letters = unit_letters(heading);
    let (axis, rest) = (0..3).find_map(|axis| Some((axis, letters.strip_prefix(ANGLES[axis])?)))?;
    match rest.strip_prefix("angle").unwrap_or(rest) {
        "" => Some((axis, None)),
        unit => Some((axis, Some(AngleUnit::named(unit.strip_prefix("in").unwrap_or(unit))?))),
    }
}

impl AngleColumn {
    /// `unit` was read from `cell`, on the current line. A column must keep to one unit.
    fn set_unit(&mut self, unit: Option<AngleUnit>, cell: &str) -> Result<()> {
        let name = &self.name;
        let Some(unit) = unit else {
            return Err(Error::new(format_args!(
                "the unit of `{name}` must be degrees or radians, and is given as `{cell}`"
            )));
        };
        let first = *self.unit.get_or_insert(unit);
        if first != unit {
            let cause = format_args!("`{name}` is in {unit} here, but was in {first}");
            return Err(Error::new(cause).with_help("give each angle in one unit"));
        }
        Ok(())
    }
}

impl Angles {
    pub fn find(table: &Table) -> Result<Self> {
        let mut angles = [None, None, None];
        for column in 0..table.names().len() {
            let name = table.heading(column).trim().to_owned();
            let Some((axis, unit)) = parse_heading(&name) else { continue };
            if let Some(AngleColumn { name: first, .. }) = &angles[axis] {
                let cause = format_args!("`{first}` and `{name}` both give the {}", ANGLES[axis]);
                return Err(table.error_at(table.header_line(), cause).with_help("remove one"));
            }
            angles[axis] = Some(AngleColumn { column, name, unit });
        }
        Ok(Self(angles))
    }

    pub fn columns(&self) -> impl Iterator<Item = usize> {
        self.0.iter().flatten().map(|angle| angle.column)
    }

    /// Takes the units from the latest repeat of the header.
    pub fn read_header_units(&mut self, table: &Table) -> Result<()> {
        for angle in self.0.iter_mut().flatten() {
            let heading = table.heading(angle.column);
            let parsed = parse_heading(&heading);
            if !matches!(parsed, Some((_, None))) {
                let unit = parsed.and_then(|(_, unit)| unit);
                let placed = |error| table.place_at(table.header_line(), error);
                angle.set_unit(unit, &heading).map_err(placed)?;
            }
        }
        Ok(())
    }

    /// Takes the units from the current row, which is a row of units.
    pub fn read_row_of_units(&mut self, table: &Table) -> Result<()> {
        for angle in self.0.iter_mut().flatten() {
            let cell = table.text(angle.column);
            if !is_no_unit(&cell) {
                angle.set_unit(AngleUnit::named(&cell), &cell).map_err(|it| table.place(it))?;
            }
        }
        Ok(())
    }

    /// The current row's rotation, as `[x, y, z, w]`.
    pub fn quaternion(&self, table: &Table) -> Result<[f64; 4]> {
        let mut rotation = UnitQuaternion::identity();
        for (axis, angle) in self.0.iter().enumerate() {
            let Some(AngleColumn { column, name, unit }) = angle else { continue };
            let Some(unit) = unit else {
                let cause = format_args!("the column `{name}` does not state its unit");
                return Err(table.error_at(table.header_line(), cause).with_help(format_args!(
                    "name it `{0}_deg` or `{0}_rad`; roll, pitch and yaw turn about the fixed \
                     X, Y and Z axes in that order, as in ROS",
                    ANGLES[axis]
                )));
            };
            let radians = unit.to_radians(table.number(*column, name)?);
            rotation = rotation_by(Vector3::ith(axis, radians)) * rotation;
        }
        Ok(rotation.coords.into())
    }
}
