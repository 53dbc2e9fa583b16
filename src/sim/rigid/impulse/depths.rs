//! How many contacts a body's weight passes through on its way to something fixed.

use super::contact_pair::ContactPair;

const UNSUPPORTED: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct SupportDepths {
    depths: Vec<u32>,
    /// The places of each loaded pair of moving bodies.
    links: Vec<[u32; 2]>,
}

impl SupportDepths {
    /// By the forces of the last sub-step or, if there are none yet, by what touches.
    pub fn find(&mut self, pairs: &[&mut ContactPair], bodies: usize) {
        self.depths.clear();
        self.depths.resize(bodies, UNSUPPORTED);
        self.links.clear();
        let has_forces = pairs.iter().any(|pair| pair.is_loaded);
        let carries = |pair: &ContactPair| {
            if has_forces { pair.is_loaded } else { pair.touching().next().is_some() }
        };
        for pair in pairs.iter().filter(|pair| carries(pair)) {
            match pair.has_fixed_side {
                true => self.depths[pair.places[0] as usize] = 1,
                false => self.links.push(pair.places),
            }
        }
        // Each pass drops the links whose ends are settled, and settles one more level.
        for level in 1.. {
            let before = self.links.len();
            self.links.retain(|&[a, b]| {
                let [a, b] = [a as usize, b as usize];
                if self.depths[a].min(self.depths[b]) > level {
                    return true;
                }
                [a, b]
                    .into_iter()
                    .for_each(|end| self.depths[end] = self.depths[end].min(level + 1));
                false
            });
            if self.links.len() == before {
                break;
            }
        }
    }

    /// It is 0 for a body that nothing fixed holds.
    pub fn of(&self, place: u32) -> usize {
        Some(self.depths[place as usize]).filter(|&it| it != UNSUPPORTED).unwrap_or(0) as usize
    }
}
