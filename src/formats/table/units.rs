//! Units of length and angle, as headers and rows of units spell them.

use std::fmt;

use crate::base::text::folded;

/// Each unit's length in nanometres, its symbol, and then its other spellings.
const LENGTHS: [(f64, &[&str]); 9] = [
    (1.0, &["nm", "nanometre", "nanometer"]),
    (1e3, &["µm", "μm", "um", "micron", "micrometre", "micrometer"]),
    (1e6, &["mm", "millimetre", "millimeter"]),
    (1e7, &["cm", "centimetre", "centimeter"]),
    (1e8, &["dm", "decimetre", "decimeter"]),
    (1e9, &["m", "metre", "meter"]),
    (1e12, &["km", "kilometre", "kilometer"]),
    (25.4e6, &["in", "inch", "inches"]),
    (304.8e6, &["ft", "foot", "feet"]),
];

/// How many of one unit make another. Both are symbols from [`length_unit`].
pub(crate) fn length_ratio(from: &str, to: &str) -> f64 {
    let length = |symbol| LENGTHS.iter().find(|it| it.1[0] == symbol).expect("a known symbol").0;
    length(from) / length(to)
}

/// The symbol of the unit of length in a cell such as `mm`, `[Metres]` or `x (in)`.
pub(crate) fn length_unit(cell: &str) -> Option<&'static str> {
    let bracketed = cell.split_once(['(', '[']).map_or(cell, |(_, rest)| rest);
    let word = bracketed.trim_matches([')', ']', '.', ' ']).to_lowercase();
    let singular = word.strip_suffix('s').filter(|it| it.len() > 3).unwrap_or(&word);
    let is_named = |names: &&[&str]| names.contains(&&*word) || names.contains(&singular);
    LENGTHS.into_iter().map(|it| it.1).find(is_named).map(|names| names[0])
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
