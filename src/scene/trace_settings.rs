//! The keys that can be set for a trace, which has AABBs but no scene.

use geometry::broad_phase::{BroadPhaseOptions, GridOptions};
use geometry::error::{Error, Result};

use super::document::Node;
use super::keys::reader::{ReadContext, TableReader};
use super::keys::table::Table;
use super::overrides::Override;
use super::spec::{Octree, Spec};
use crate::base::text::listed;

const TABLES: [&str; 2] = ["octree", "grid"];

/// The broad phases' settings, from overrides alone.
pub(crate) fn broad_settings(overrides: &[Override]) -> Result<BroadPhaseOptions> {
    let mut document = Node::empty_table();
    for change in overrides {
        if !TABLES.contains(&change.key.split('.').next().unwrap_or("")) {
            let cause = format_args!("{}: a trace has no such setting", change.key);
            return Err(Error::at(&change.node.place, cause)
                .with_help(format_args!("only {} apply to a trace", listed(&key_paths()))));
        }
        change.apply(&mut document)?;
    }
    let top = TableReader::top_level(&document);
    let context = ReadContext::without_files(Spec::keys());
    Ok(BroadPhaseOptions {
        arena: None,
        octree_depth: Octree::read_child(&top, "octree", &context)?.depth,
        grid: GridOptions::read_child(&top, "grid", &context)?,
    })
}

fn key_paths() -> Vec<String> {
    let tables = Spec::keys().iter().filter(|table| TABLES.contains(&table.name));
    tables
        .flat_map(|table| table.children.iter().map(|key| format!("{}.{}", table.name, key.name)))
        .collect()
}
