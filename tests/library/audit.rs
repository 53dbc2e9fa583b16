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

/// Gives one answer to every query.
struct Always(bool);

impl collision_lab::NarrowPhase for Always {
    type Model = ();

    fn build(&mut self, _: &collision_lab::Mesh) {}

    fn in_contact(&mut self, (): &(), (): &(), _: &collision_lab::Pose) -> bool {
        self.0
    }
}

#[test]
fn a_narrow_phase_that_always_gives_one_answer_is_wrong_on_the_other_kind_of_query() {
    let mut scene = Scene::load("dense").unwrap();
    scene.set("steps", 20).unwrap();
    let mut world = collision_lab::World::new(&scene).unwrap();
    let mut totals = collision_lab::StepStats::default();
    (0..20).for_each(|_| totals += world.step().unwrap());
    let (workload, folder) = (Workload::from(scene), tempfile::tempdir().unwrap());
    for (answer, wrong) in
        [(false, totals.contacts), (true, totals.overlapping_pairs - totals.contacts)]
    {
        let audit =
            |workload| collision_lab::audit_narrow_phase("mine", Always(answer), workload).unwrap();
        let comparison = audit(&workload);
        assert!(wrong > 0 && comparison.wrong_answers() == wrong, "{comparison}");
        let saved = Workload::open(&comparison.save_wrong_answers(&folder).unwrap()[0]).unwrap();
        assert_eq!(audit(&saved).wrong_answers(), 1);
    }
}
