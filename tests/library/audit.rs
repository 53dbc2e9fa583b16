//! The library, as a researcher with an algorithm of their own uses it.

use collision_lab::{Aabb, BroadPhase, Pairs, Scene, Workload, audit};

/// Tests each pair where it was in the frame before, so it is late to every new overlap.
#[derive(Default)]
struct Stale(Vec<Aabb>);

impl BroadPhase for Stale {
    fn find_pairs(&mut self, aabbs: &[Aabb], pairs: &mut Pairs) {
        let seen = if self.0.len() == aabbs.len() { &self.0 } else { aabbs };
        for a in 0..aabbs.len() {
            (0..a).filter(|&b| seen[a].overlaps(&seen[b])).for_each(|b| pairs.push(a, b));
        }
        self.0 = aabbs.to_vec();
    }
}

struct OutOfRange;

impl BroadPhase for OutOfRange {
    fn find_pairs(&mut self, aabbs: &[Aabb], pairs: &mut Pairs) {
        pairs.push(0, aabbs.len());
    }
}

fn workload(steps: u32) -> Workload {
    let mut scene = Scene::load("demo").unwrap();
    scene.set("steps", steps).unwrap();
    scene.into()
}

#[test]
fn a_fault_that_needs_history_shrinks_to_two_bodies_in_two_frames() {
    assert_eq!(audit("stale", Stale::default, &workload(1)).unwrap().missed_pairs(), 0);
    let comparison = audit("stale", Stale::default, &workload(200)).unwrap();
    assert!(comparison.missed_pairs() > 0 && comparison.to_string().contains("stale missed"));

    let folder = tempfile::tempdir().unwrap();
    let saved = comparison.save_misses(&folder).unwrap();
    assert_eq!(std::fs::read_to_string(&saved[0]).unwrap().lines().count(), 1 + 2 * 2);
    let again = audit("stale", Stale::default, &Workload::open(&saved[0]).unwrap()).unwrap();
    assert_eq!(again.missed_pairs(), 1);
}

#[test]
fn an_index_out_of_range_is_an_error_and_not_a_panic() {
    let error = audit("wild", || OutOfRange, &workload(1)).unwrap_err().to_string();
    assert!(error.contains("(0, 30)") && error.contains("wild in frame 1"), "{error}");
}
