//! The scenes in `scenes/`, built into the program.

use geometry::error::{Error, Result};

macro_rules! scenes {
    ($($name:literal),+ $(,)?) => {
        &[$(($name, include_str!(concat!("../../scenes/", $name, ".toml")))),+]
    };
}

/// Each scene's name and text. The first line of the text is a comment that describes it.
pub(crate) const ALL: &[(&str, &str)] = scenes![
    "demo",
    "head-on",
    "gravity",
    "mixed",
    "fine",
    "dense",
    "crowd",
    "tori",
    "stack",
    "pyramid",
    "dominoes",
    "cradle",
    "slope",
    "chain",
    "bullet",
    "million",
    "pile",
    "pile-3d",
    "reveal",
    "flock",
    "uniform",
    "mixed-sizes",
    "clusters",
    "resting",
    "plane",
    "giants",
    "fast",
    "nested",
    "graded",
    "teleporting",
    "homework",
    "count-small",
    "degree-fine",
    "radius-few",
    "octree",
    "count-large",
    "degree-coarse",
    "radius-many",
    "sweep-and-prune",
    "bounding-volumes",
    "integrators",
    "tunnelling",
    "pile-substeps",
    "flock-count",
    "flock-drawn",
    "flock-layout",
    "flock-cells",
    "flock-workgroup"
];

pub(crate) fn names() -> Vec<&'static str> {
    ALL.iter().map(|(name, _)| *name).collect()
}

pub(crate) fn text(name: &str) -> Result<&'static str> {
    let found = ALL.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
    found.map(|(_, text)| *text).ok_or_else(|| {
        Error::at(name, "there is no such built-in scene").suggesting(name, &names())
    })
}

pub(crate) fn description(text: &str) -> &str {
    text.lines().next().unwrap_or("").trim_start_matches(['#', ' '])
}
