//! Checks edited, cloned and interrupted worlds of upright cubes, whose answers have closed forms.

use std::sync::atomic::{AtomicBool, Ordering};

use rand::seq::IteratorRandom;

use super::*;

fn cube() -> Object {
    Object::new(cuboid([-0.5; 3], [0.5; 3]))
}

fn random_place(rng: &mut ChaCha8Rng) -> Pose {
    Pose::from_position(random_pose(rng, 5.0).position()).unwrap()
}

fn signed_distance(a: &Object, b: &Object) -> f64 {
    let gap =
        |k: usize| (a.pose.position()[k] - b.pose.position()[k]).abs() - (a.scale + b.scale) / 2.0;
    let gaps = [0, 1, 2].map(gap);
    let outside = gaps.iter().map(|gap| gap.max(0.0).powi(2)).sum::<f64>().sqrt();
    outside + gaps.into_iter().fold(f64::MIN, f64::max).min(0.0)
}

/// Every pair that passes the filters, sorted, with its signed distance.
fn all_pairs(world: &CollisionWorld) -> Vec<([Handle; 2], f64)> {
    let mut objects = Vec::from_iter(world.handles().map(|it| (it, world.object(it).unwrap())));
    objects.sort_by_key(|it| it.0);
    let (ignored, mut pairs) = (Vec::from_iter(world.ignored_pairs()), Vec::new());
    for (at, (a, first)) in objects.iter().enumerate() {
        for (b, second) in &objects[at + 1..] {
            if !(first.is_static && second.is_static)
                && first.filter.allows(second.filter)
                && !ignored.contains(&[*a, *b])
            {
                pairs.push(([*a, *b], signed_distance(first, second)));
            }
        }
    }
    pairs
}

fn within(truth: &[([Handle; 2], f64)], limit: f64) -> Vec<[Handle; 2]> {
    truth.iter().filter(|it| it.1 <= limit).map(|it| it.0).collect()
}

fn check_clearance(truth: &[([Handle; 2], f64)], found: Option<Proximity>) {
    assert_eq!(found.is_none(), truth.is_empty());
    let Some(Proximity { objects, distance, points: [p, q], .. }) = found else { return };
    let between = (0..3).map(|k| (p[k] - q[k]).powi(2)).sum::<f64>().sqrt();
    assert!((between - distance.abs()).abs() < 1e-6);
    assert!(truth.iter().any(|it| it.0 == objects && (it.1 - distance).abs() < 1e-6));
    assert!(truth.iter().all(|it| distance < it.1 + 1e-6));
}

/// One edit, which leaves only a few objects moving.
fn edit(world: &mut CollisionWorld, cube: &Object, rng: &mut ChaCha8Rng) {
    let any = world.handles().choose(rng).unwrap();
    let moving = Vec::from_iter(world.handles().filter(|&it| !world.object(it).unwrap().is_static));
    let (pose, filter) =
        (random_place(rng), Filter::new(rng.random_range(1..4), rng.random_range(0..4)));
    match rng.random_range(0..8) {
        0 => {
            world.add(cube.clone().with_pose(pose).with_static(true).with_filter(filter)).map(drop)
        }
        1 => world.remove(any).map(drop),
        2 => world.set_filter(any, filter),
        3 => world.set_scale(any, rng.random_range(0.2..2.0)),
        4 if moving.len() < 3 => world.set_static(any, false),
        4 => world.set_static(moving[0], true),
        5 if !moving.is_empty() => world.set_ignored(moving[0], any, true),
        _ => world.set_pose(any, pose),
    }
    .unwrap()
}

fn static_cubes(cube: &Object, rng: &mut ChaCha8Rng) -> CollisionWorld {
    let mut world = CollisionWorld::new();
    for _ in 0..70 {
        world.add(cube.clone().with_pose(random_place(rng)).with_static(true)).unwrap();
    }
    world
}

#[test]
fn few_movers_among_static_objects_answer_as_all_pairs_do_after_any_edits() {
    let (rng, cube, mut seen) = (&mut rng(1), cube(), [0; 2]);
    let mut world = static_cubes(&cube, rng);
    for round in 0..60 {
        // A long run of edits drops the tree.
        (0..if round % 20 == 19 { 300 } else { 8 }).for_each(|_| edit(&mut world, &cube, rng));
        if round % 7 == 0 {
            world = world.clone();
        }
        let truth = all_pairs(&world);
        let contacts = world.contacts(Against::Itself).unwrap();
        assert_eq!(contacts, within(&truth, 0.0));
        let near = world.pairs_within(Against::Itself, 0.7).unwrap();
        assert_eq!(Vec::from_iter(near.iter().map(|it| it.objects)), within(&truth, 0.7));
        check_clearance(&truth, world.clearance(Against::Itself).unwrap());
        seen[contacts.len().min(1)] += 1;
    }
    assert!(seen.iter().all(|&count| count > 5), "{seen:?}");
}

#[test]
fn a_batch_of_static_objects_answers_as_a_world_in_which_they_move() {
    let (rng, cube, mut seen) = (&mut rng(2), cube(), [0; 2]);
    let mut world = static_cubes(&cube, rng);
    for _ in 0..4 {
        let moved = world.handles().sample(rng, 2);
        let poses = Vec::from_iter((0..2 * 9).map(|_| random_place(rng)));
        let batch = world.batch(&moved, &poses).unwrap();
        let clearances = batch.clearance(Against::Itself).unwrap();
        let penetrations = batch.penetrations(Against::Itself).unwrap();
        let (mut copy, mut first) = (world.clone(), None);
        for (row, poses) in poses.chunks(2).enumerate() {
            for (&object, &pose) in moved.iter().zip(poses) {
                copy.set_pose(object, pose).and(copy.set_static(object, false)).unwrap();
            }
            let mut truth = all_pairs(&copy);
            check_clearance(&truth, clearances[row]);
            truth.retain(|it| it.1 <= 0.0);
            assert_eq!(penetrations[row].len(), truth.len());
            for (found, truth) in penetrations[row].iter().zip(&truth) {
                assert!(found.0 == truth.0 && (found.1.depth + truth.1).abs() < 1e-6);
            }
            first = first.or(truth.first().map(|it| (row, it.0)));
            seen[truth.len().min(1)] += 1;
        }
        assert_eq!(batch.first_contact(Against::Itself).unwrap(), first);
        (0..20).for_each(|_| edit(&mut world, &cube, rng));
    }
    assert!(seen.iter().all(|&count| count > 3), "{seen:?}");
}

#[test]
fn a_static_object_that_is_cast_hits_another_and_a_huge_object_does_not_widen_the_margin() {
    let mut world = CollisionWorld::new();
    let mut add = |object: Object| world.add(object.with_static(true)).unwrap();
    let [cast, target] = [0.0, 3.0].map(|x| add(cube().with_pose(at(x, 0.0, 0.0))));
    add(cube().with_scale(1e9).with_pose(at(0.0, 0.0, -5e8 - 0.6)));
    let hits = world.impacts(&[cast], &[at(4.0, 0.0, 0.0)], Against::Itself, Continuous::default());
    let [(pair, impact)] = hits.unwrap()[..] else { panic!() };
    assert!(pair == [cast, target] && (impact.time - 0.5).abs() < 1e-5);
}

#[test]
fn the_first_contact_is_the_same_on_any_threads_and_ends_the_batch() {
    let searches = Arc::new(std::sync::atomic::AtomicUsize::new(0));
    let counter = searches.clone();
    let mut world = CollisionWorld::with_custom_broad_phase(move || {
        let counter = counter.clone();
        Observed(move || _ = counter.fetch_add(1, Ordering::Relaxed))
    });
    let objects = [(); 2].map(|()| world.add(cube()).unwrap());
    let row =
        |row: usize| [at(0.0, 0.0, 0.0), at(if row % 50 == 37 { 0.5 } else { 5.0 }, 0.0, 0.0)];
    let poses = Vec::from_iter((0..2000).flat_map(row));
    for threads in [1, 3] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let first = |poses| {
            pool.install(|| world.batch(&objects, poses)?.first_contact(Against::Itself)).unwrap()
        };
        assert_eq!(first(&poses), Some((37, objects)));
        assert!(threads > 1 || searches.load(Ordering::Relaxed) == 38);
        assert_eq!([first(&poses[..2 * 37]), first(&[])], [None; 2]);
    }
}

/// Calls a function, and then gives every pair.
struct Observed<F>(F);

impl<F: Fn()> BroadPhase for Observed<F> {
    fn find_pairs(&mut self, aabbs: &[Aabb], pairs: &mut Pairs) {
        self.0();
        (0..aabbs.len()).for_each(|a| (0..a).for_each(|b| pairs.push(a, b)));
    }
}

#[test]
fn a_stop_flag_interrupts_a_question_that_has_begun() {
    let stop = Arc::new(AtomicBool::new(false));
    let flag = stop.clone();
    let mut world = CollisionWorld::with_custom_broad_phase(move || {
        let flag = flag.clone();
        Observed(move || flag.store(true, Ordering::Relaxed))
    });
    let objects = [(); 2].map(|()| world.add(cube()).unwrap());
    let (poses, itself) = ([Pose::default(); 2], Against::Itself);
    world.set_stop(Some(stop.clone()));
    let check = |result: Result<(), Error>| {
        assert_eq!(result.unwrap_err().kind(), ErrorKind::Interrupted);
        stop.store(false, Ordering::Relaxed);
    };
    check(world.any_contact(itself).map(drop));
    check(world.contacts(itself).map(drop));
    check(world.pairs_within(itself, 1.0).map(drop));
    check(world.clearance(itself).map(drop));
    check(world.impacts(&objects, &poses, itself, Continuous::default()).map(drop));
    check(world.batch(&objects, &poses).unwrap().penetrations(itself).map(drop));
    stop.store(true, Ordering::Relaxed);
    check(world.nearest(itself).map(drop));
    assert_eq!(world.clone().contacts(itself).unwrap(), [objects]);
    world.set_stop(None);
    assert_eq!(world.contacts(itself).unwrap(), [objects]);
}

#[test]
fn a_clone_accepts_the_handles_from_before_it_and_no_later_ones() {
    let mut world = CollisionWorld::new();
    let [a, b, removed] = [(); 3].map(|()| world.add(cube()).unwrap());
    world.set_ignored(b, a, true).and(world.set_ignored(a, removed, true)).unwrap();
    world.remove(removed).unwrap();
    let mut copy = world.clone();
    assert!(copy.handles().eq([a, b]) && copy.ignored_pairs().eq([[a, b]]));
    let ours = [(); 2].map(|()| world.add(cube()).unwrap());
    assert!(!ours.iter().any(|&it| copy.contains(it)) && !copy.contains(removed));
    let theirs = [(); 2].map(|()| copy.add(cube()).unwrap());
    assert!(
        !ours.iter().any(|&it| copy.contains(it)) && !theirs.iter().any(|&it| world.contains(it))
    );
    copy.remove(a).unwrap();
    assert!(world.contains(a) && !copy.contains(a) && world.ignored_pairs().eq([[a, b]]));
}
