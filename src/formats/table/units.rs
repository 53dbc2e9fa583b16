//! Units of length, as headers and rows of units spell them.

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
