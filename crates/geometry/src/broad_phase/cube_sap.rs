//! `cube-sap`: sweep and prune with every body in a cube of one size.
//!
//! Equal cubes are located by their lower endpoints alone, so each axis needs only one endpoint per
//! body. The size is the largest body's, which keeps the sweep complete for mixed sizes, at the
//! cost of false positives.

use super::algorithm::BroadPhase;
use super::memory::bytes;
use super::pairs::Pairs;
use crate::math::aabb::Aabb;

#[derive(Clone, Copy)]
pub(super) struct Endpoint {
    pub at: f64,
    pub body: u32,
}

/// A sorted list of endpoints for each axis, kept between steps.
#[derive(Default)]
pub(super) struct EndpointLists {
    pub endpoints: [Vec<Endpoint>; 3],
    /// Each body's index in each list.
    pub ranks: Vec<[u32; 3]>,
    pub side: f64,
}

impl EndpointLists {
    pub fn update(&mut self, aabbs: &[Aabb]) {
        // Rounded up, so that `endpoint + side` never falls short of an AABB's far face.
        self.side = aabbs.iter().map(Aabb::longest_side).fold(0.0, f64::max).next_up();
        self.ranks.resize(aabbs.len(), [0; 3]);
        for (axis, endpoints) in self.endpoints.iter_mut().enumerate() {
            endpoints.retain(|endpoint| (endpoint.body as usize) < aabbs.len());
            endpoints.extend(
                (endpoints.len()..aabbs.len()).map(|body| Endpoint { at: 0.0, body: body as u32 }),
            );
            for endpoint in endpoints.iter_mut() {
                endpoint.at = aabbs[endpoint.body as usize].min[axis];
            }
            resort(endpoints);
            for (rank, endpoint) in endpoints.iter().enumerate() {
                self.ranks[endpoint.body as usize][axis] = rank as u32;
            }
        }
    }

    /// Whether the cubes of two bodies overlap along an axis.
    #[inline]
    pub fn overlap_on_axis(&self, axis: usize, a: u32, b: u32) -> bool {
        let [a, b] =
            [a, b].map(|body| self.endpoints[axis][self.ranks[body as usize][axis] as usize].at);
        (a <= b + self.side) & (b <= a + self.side)
    }

    pub fn bytes(&self) -> usize {
        self.endpoints.iter().map(bytes).sum::<usize>() + bytes(&self.ranks)
    }
}

/// Insertion sort, which is linear while bodies move little. It falls back to a full sort when they
/// have moved far, as on the first step.
fn resort(endpoints: &mut [Endpoint]) {
    let mut moves_left = 16 * endpoints.len();
    for next in 1..endpoints.len() {
        let mut index = next;
        while index > 0 && endpoints[index - 1].at > endpoints[index].at {
            if moves_left == 0 {
                return endpoints
                    .sort_unstable_by(|a, b| a.at.total_cmp(&b.at).then(a.body.cmp(&b.body)));
            }
            endpoints.swap(index - 1, index);
            (index, moves_left) = (index - 1, moves_left - 1);
        }
    }
}

#[derive(Default)]
pub(super) struct CubeSap(EndpointLists);

impl BroadPhase for CubeSap {
    fn find_pairs(&mut self, aabbs: &[Aabb], pairs: &mut Pairs) {
        self.0.update(aabbs);
        let lists = &self.0;
        for (rank, a) in lists.endpoints[0].iter().enumerate() {
            if pairs.should_stop() {
                return;
            }
            let later = lists.endpoints[0][rank + 1..].iter();
            for b in later.take_while(|b| b.at <= a.at + lists.side) {
                if lists.overlap_on_axis(1, a.body, b.body)
                    & lists.overlap_on_axis(2, a.body, b.body)
                {
                    pairs.push(a.body as usize, b.body as usize);
                }
            }
        }
    }

    fn memory_bytes(&self) -> Option<usize> {
        Some(self.0.bytes())
    }
}
