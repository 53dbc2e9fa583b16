//! Units of length and angle, as headers and rows of units spell them.

use std::fmt;

use crate::base::text::folded;

/// Each unit's symbol, and then its other spellings.
const LENGTHS: [&[&str]; 9] = [
    &["nm", "nanometre", "nanometer"],
    &["µm", "μm", "um", "micron", "micrometre", "micrometer"],
    &["mm", "millimetre", "millimeter"],
    &["cm", "centimetre", "centimeter"],
    &["dm", "decimetre", "decimeter"],
    &["m", "metre", "meter"],
    &["km", "kilometre", "kilometer"],
    &["in", "inch", "inches"],
    &["ft", "foot", "feet"],
];

/// The symbol of the unit of length in a cell such as `mm`, `[Metres]` or `x (in)`.
pub(crate) fn length_unit(cell: &str) -> Option<&'static str> {
    let bracketed = cell.split_once(['(', '[']).map_or(cell, |(_, rest)| rest);
    let word = bracketed.trim_matches([')', ']', '.', ' ']).to_lowercase();
    let singular = word.strip_suffix('s').filter(|it| it.len() > 3).unwrap_or(&word);
    let is_named = |names: &&[&str]| names.contains(&&*word) || names.contains(&singular);
    LENGTHS.into_iter().find(is_named).map(|names| names[0])
}

/// Whether a cell of a row of units is empty or a dash.
pub(crate) fn is_no_unit(cell: &str) -> bool {
    ["", "-"].contains(&cell.trim_matches(['[', ']', '(', ')']))
}

/// The letters and digits of a cell in lower case, with a degree sign spelled `deg`. Many
/// keyboards offer the ordinal sign `º` in its place.
pub(crate) fn unit_letters(cell: &str) -> String {
    folded(&cell.replace(['°', 'º'], "deg")).chars().filter(|c| c.is_alphanumeric()).collect()
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum AngleUnit {
    Degrees,
    Radians,
}

impl AngleUnit {
    /// The unit in a cell such as `deg`, `[°]` or `Radians`. `rad/s` is not one.
    pub fn named(cell: &str) -> Option<Self> {
        match unit_letters(cell).as_str() {
            "deg" | "degree" | "degrees" => Some(Self::Degrees),
            "rad" | "radian" | "radians" => Some(Self::Radians),
            _ => None,
        }
    }

    /// Less any whole turns.
    pub fn to_radians(self, angle: f64) -> f64 {
        match self {
            Self::Degrees => (angle % 360.0).to_radians(),
            Self::Radians => angle % std::f64::consts::TAU,
        }
    }
}

impl fmt::Display for AngleUnit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Degrees => "degrees",
            Self::Radians => "radians",
        })
    }
}
