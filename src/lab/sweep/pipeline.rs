//! The varied key `pipeline`, which sets the AABB test and the narrow phase together.

use geometry::error::{Error, Result};
use geometry::named::{Named, named_enum};

use super::design::Design;
use crate::scene::Override;
use crate::scene::document::Node;

named_enum! {
    pub(crate) enum Pipeline {
        /// Every candidate pair goes straight to binary OBB trees, as in PQP.
        Published = "published",
        /// The lab's defaults.
        Fast = "fast",
    }
}

impl Pipeline {
    pub const KEY: &str = "pipeline";
    /// The scene keys that it sets.
    pub const SETS: [&str; 2] = ["aabb_test", "narrow_phase"];

    pub fn read(node: &Node) -> Result<Self> {
        let word = node.text().map_or_else(|| node.to_string(), String::from);
        Self::from_name(&word, |cause| Error::at(&node.place, format_args!("pipeline: {cause}")))
    }

    /// The one at a point, if the sweep varies it.
    pub fn at(design: &Design, point: usize) -> Option<Self> {
        Self::from_name(&design.choice_of(Self::KEY, point)?, Error::new).ok()
    }

    pub fn overrides(self) -> Result<Vec<Override>> {
        let values = match self {
            Self::Published => ["false", "obb-tree"],
            Self::Fast => ["true", "mesh"],
        };
        let change = |(key, value)| Override::new(key, value, Self::KEY);
        Self::SETS.into_iter().zip(values).map(change).collect()
    }
}
