//! A particle or a boid, as everything outside its solver sees it.

use crate::mesh::Point;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Mote {
    /// From 0, and the same for a whole run.
    pub id: u32,
    pub position: Point,
    pub velocity: Point,
}

/// The motes in the order of their ids.
pub(crate) fn by_id(motes: impl Iterator<Item = Mote>) -> Vec<Mote> {
    let mut motes: Vec<_> = motes.collect();
    motes.sort_unstable_by_key(|mote| mote.id);
    motes
}
