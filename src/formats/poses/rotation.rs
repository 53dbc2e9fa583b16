//! Which columns of a table give the rotation, and in which form.

use geometry::error::Result;

use super::angles::{ANGLES, Angles};
use crate::formats::table::Table;

const QUATERNION: [&str; 4] = ["qx", "qy", "qz", "qw"];
/// Columns that hold a rotation in some other form, and the beginnings of the names of more. They
/// are refused whatever their cells hold, since `pi/2` and `north` are not numbers.
const OTHER_FORMS: [&str; 16] = [
    "heading", "rx", "ry", "rz", "ox", "w", "q1", "qi", "r00", "r11", "m00", "m11", "alpha",
    "theta", "phi", "psi",
];
const OTHER_FORM_PREFIXES: [&str; 6] = ["quat", "rotat", "orient", "euler", "angle", "rpy"];
pub(super) const FORMS: &str = "give a rotation as qx,qy,qz,qw, or as roll_deg,pitch_deg,yaw_deg \
                                or roll_rad,pitch_rad,yaw_rad";

pub(super) enum Rotation {
    Quaternion([usize; 4]),
    /// A table of positions alone is one with none of the three angles.
    Angles(Angles),
}

impl Rotation {
    /// Refuses a rotation that would otherwise be ignored: part of a quaternion, a second one, or
    /// another form.
    pub fn find(table: &Table) -> Result<Self> {
        let names = table.names();
        let error = |cause: String| table.error_at(table.header_line(), cause).with_help(FORMS);
        let heading = |column| table.heading(column).trim().to_owned();
        let is_repeated = |name: &&&str| names.iter().filter(|it| it == *name).count() > 1;
        if let Some(name) = QUATERNION.iter().find(is_repeated) {
            return Err(error(format!("two columns are named {name}")));
        }
        if let Some(columns) = prefixed_quaternion(table) {
            let [x, y, z, w] = columns.map(heading);
            let cause = format_args!("the quaternion `{x}`, `{y}`, `{z}`, `{w}` would be ignored");
            return Err(table.error_at(table.header_line(), cause).with_help(
                "name the columns qx,qy,qz,qw if they are the pose's rotation, or else remove them",
            ));
        }
        let missing =
            Vec::from_iter(QUATERNION.into_iter().filter(|it| table.column(it).is_none()));
        match missing.len() {
            0 => Ok(Self::Quaternion(QUATERNION.map(|it| table.column(it).unwrap_or_default()))),
            4 => {
                let angles = Angles::find(table)?;
                let mut others = (0..names.len()).filter(|&k| angles.columns().all(|it| it != k));
                match others.find(|&column| is_other_form(&names[column])).map(heading) {
                    Some(name) => Err(error(format!(
                        "the column `{name}` looks like a rotation, which would be ignored"
                    ))),
                    None => Ok(Self::Angles(angles)),
                }
            }
            _ => Err(error(format!("the header has no column named {}", missing.join(", ")))),
        }
    }

    pub fn columns(&self) -> Vec<usize> {
        match self {
            Self::Quaternion(columns) => columns.to_vec(),
            Self::Angles(angles) => angles.columns().collect(),
        }
    }

    /// The current row's rotation, as `[x, y, z, w]`. It is not normalised.
    pub fn quaternion(&self, table: &Table) -> Result<[f64; 4]> {
        match self {
            Self::Quaternion(columns) => {
                let at = |k: usize| table.number(columns[k], QUATERNION[k]);
                Ok([at(0)?, at(1)?, at(2)?, at(3)?])
            }
            Self::Angles(angles) => angles.quaternion(table),
        }
    }
}

fn is_other_form(name: &str) -> bool {
    OTHER_FORMS.contains(&name)
        || ANGLES.contains(&name)
        || OTHER_FORM_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// Four columns such as `ee_qx`, `ee_qy`, `ee_qz` and `ee_qw`.
fn prefixed_quaternion(table: &Table) -> Option<[usize; 4]> {
    table.names().iter().find_map(|name| {
        let prefix = name.strip_suffix("qx").filter(|prefix| !prefix.is_empty())?;
        let [x, y, z, w] = QUATERNION.map(|part| table.column(&format!("{prefix}{part}")));
        Some([x?, y?, z?, w?])
    })
}
