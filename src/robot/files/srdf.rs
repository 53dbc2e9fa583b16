//! The pairs of links that an SRDF file says to skip.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use geometry::error::{Error, Result};

use super::urdf::with_root;
use crate::robot::model::Robot;

/// A link that the robot lacks is passed over, since one SRDF file often serves several variants.
pub(super) fn skipped_pairs(path: &Path, robot: &Robot) -> Result<BTreeSet<[usize; 2]>> {
    let links: HashMap<_, _> = robot.link_names.iter().map(String::as_str).zip(0..).collect();
    with_root(path, |root| {
        if root.children().any(|it| it.has_tag_name("link") && it.has_children()) {
            return Err(Error::at(path.display(), "expected an SRDF file, found a URDF file"));
        }
        let elements = |name: &'static str| root.children().filter(move |it| it.has_tag_name(name));
        let link = |node: roxmltree::Node, name: &str| links.get(node.attribute(name)?).copied();
        let pair =
            |node| link(node, "link1").zip(link(node, "link2")).map(|(a, b)| [a.min(b), a.max(b)]);
        let mut skipped = BTreeSet::new();
        for a in elements("disable_default_collisions").filter_map(|it| link(it, "link")) {
            skipped.extend((0..links.len()).map(|b| [a.min(b), a.max(b)]));
        }
        elements("enable_collisions").filter_map(pair).for_each(|it| _ = skipped.remove(&it));
        let disabled = Vec::from_iter(elements("disable_collisions").filter_map(pair));
        if disabled.is_empty() && elements("disable_collisions").next().is_some() {
            return Err(Error::at(
                path.display(),
                "none of its pairs names two links of this robot",
            ));
        }
        skipped.extend(disabled);
        Ok(skipped)
    })
}
