use std::sync::Arc;

use rand::RngExt;
use rand::seq::SliceRandom;

use super::node::{Content, VISITS};
use super::*;
use crate::math::aabb::Aabb;
use crate::testing::{cuboid, point, rng};
use crate::{Against, CollisionWorld, Continuous, Filter, Handle, Object, Pose, Ray};

fn cube(center: [f64; 3]) -> Summary {
    Summary { aabb: Aabb::cube(center, 0.5), filter: Filter::default(), has_moving: false }
}

fn half_space(top: f64) -> Summary {
    Summary { aabb: Aabb::new([-1e100; 3], [1e100, 1e100, top]), ..cube([0.0; 3]) }
}

fn lattice_point(at: usize, count: usize) -> [f64; 3] {
    let side = (count as f64).cbrt().ceil() as usize;
    [at % side, at / side % side, at / side / side].map(|it| 3.0 * it as f64)
}

/// Each node's depth and summary, and a leaf's index, in preorder.
fn outline(tree: TreeView) -> Vec<(usize, Summary, Option<u32>)> {
    let (mut outline, mut stack) = (Vec::new(), Vec::from_iter(tree.root.map(|root| (root, 0))));
    while let Some((node, depth)) = stack.pop() {
        let node = tree.node(node);
        match node.content {
            Content::Leaf { index, .. } => outline.push((depth, node.summary, Some(index))),
            Content::Branch { children, .. } => {
                outline.push((depth, node.summary, None));
                stack.extend(children.map(|child| (child, depth + 1)));
            }
        }
    }
    outline
}

#[test]
fn any_history_of_edits_gives_the_tree_that_a_build_gives() {
    let (rng, mut tree, mut objects) = (&mut rng(1), DynamicTree::default(), Vec::new());
    for step in 0..4000 {
        let center = point(rng, [0.0, 1.0, 100.0, 1e30][step % 4]).into();
        let summary = Summary {
            aabb: match rng.random_range(0..20) {
                0 => half_space(step as f64).aabb,
                size => Aabb::cube(center, 0.1 * f64::from(size - 1)),
            },
            filter: Filter::new(1 << rng.random_range(0..32), 1 << rng.random_range(0..32)),
            has_moving: rng.random_bool(0.2),
        };
        let index = rng.random_range(0..objects.len().max(1));
        // The tree grows and then empties, twice.
        let adds = if step % 2000 < 800 { 3 } else { 0 };
        match rng.random_range(0..6) {
            edit if edit < adds || objects.is_empty() => {
                objects.push((summary, step as u32));
                tree.push(summary, step as u32);
            }
            3 => {
                objects[index].0 = summary;
                tree.update(index, summary, objects[index].1);
            }
            4 => {
                objects[index].0.aabb.max[0] += 0.01;
                tree.update(index, objects[index].0, objects[index].1);
            }
            _ => {
                objects.swap_remove(index);
                tree.swap_remove(index);
            }
        }
        if step % 37 == 0 {
            let built = DynamicTree::new(objects.len(), |index| objects[index]);
            assert!(outline(tree.view()) == outline(built.view()), "step {step}");
            let kept = objects.len() * 3 / 4;
            let pruned = PrunedTree::new(&tree, &Vec::from_iter(kept as u32..objects.len() as u32));
            let built = DynamicTree::new(kept, |index| objects[index]);
            assert!(outline(pruned.view(&tree)) == outline(built.view()), "step {step}");
        }
    }
}

#[test]
fn the_tree_is_shallow_and_half_spaces_enlarge_only_its_top() {
    const COUNT: usize = 4096;
    let layouts: [fn(usize) -> [f64; 3]; 4] = [
        |at| lattice_point(at, COUNT),
        |at| [at as f64, 0.0, 0.0],
        |at| [1e9 * (at % 2) as f64 + at as f64, 0.0, 0.0],
        |_| [0.0; 3],
    ];
    for layout in layouts {
        let mut tree = DynamicTree::default();
        for at in 0..COUNT {
            let summary = if at % 1024 == 500 { half_space(at as f64) } else { cube(layout(at)) };
            tree.push(summary, at as u32);
        }
        let outline = outline(tree.view());
        assert!(outline.iter().all(|node| node.0 <= 2 * COUNT.ilog2() as usize));
        let huge = outline.iter().filter(|node| node.1.aabb.longest_side() > 1e50);
        assert_eq!(huge.count(), 4 + 3 + 1);
    }
}

/// The nodes that a few edits and each local question visit, among `count` objects that have been shuffled. Those are
/// static, or else have masks that keep them apart.
fn work(count: usize, is_static: bool) -> Vec<usize> {
    let at = |position| Pose::from_position(position).unwrap();
    let cube = Object::new(Arc::new(cuboid([0.5; 3])));
    let filter = if is_static { Filter::default() } else { Filter::new(1, 2) };
    let obstacle = cube.clone().with_static(is_static).with_filter(filter);
    let mut world = CollisionWorld::new();
    let mover = world.add(cube.clone()).unwrap();
    let add = |_| world.add(obstacle.clone()).unwrap();
    let mut handles: Vec<_> = (0..count).map(add).collect();
    handles.shuffle(&mut rng(2));
    for (place, &handle) in handles.iter().enumerate() {
        world.set_pose(handle, at(lattice_point(place, count))).unwrap();
        // A question now and then keeps the tree from being dropped and built afresh.
        if place % 16 == 0 {
            world.containing(&[[-9.0; 3]], Filter::default()).unwrap();
        }
    }
    let (start, ends) = (at([4.4, 4.3, 4.2]), [at([6.2, 6.1, 6.3])]);
    let (outside, mut small) = (cube.with_pose(ends[0]), CollisionWorld::new());
    small.add(outside.clone()).unwrap();
    let (options, ray) =
        (Continuous::default(), Ray::new([-9.0, 3.0, 3.0], [1.0, 0.0, 0.0]).unwrap());
    let mut visits = Vec::new();
    let mut record = |is_right: bool| {
        assert!(is_right, "question {}", visits.len());
        visits.push(VISITS.take());
    };
    VISITS.take();
    world.set_pose(mover, start).and(world.set_scale(mover, 1.01)).unwrap();
    world.remove(handles[0]).and_then(|removed| world.add(removed)).unwrap();
    world.set_static(handles[1], is_static).and(world.set_filter(handles[1], filter)).unwrap();
    record(world.nearest(Against::Itself).unwrap().is_some());
    record(world.batch(&[mover], &ends).unwrap().nearest(Against::Itself).unwrap()[0].is_some());
    record(world.contacts(Against::Object(&outside)).unwrap().len() == 1);
    record(world.nearest(Against::World(&small)).unwrap().is_some());
    record(world.cast_rays(&[ray], Filter::default())[0].is_some());
    record(world.closest_points(&[[0.0; 3]], Filter::new(0, 0)).unwrap()[0].is_none());
    let cast = world.impacts(&[Handle::OUTSIDE], &[start], Against::Object(&outside), options);
    record(cast.unwrap().len() == 2);
    if is_static {
        record(!world.any_contact(Against::Itself).unwrap());
        record(!world.pairs_within(Against::Itself, 1.0).unwrap().is_empty());
        record(world.impacts(&[mover], &ends, Against::Itself, options).unwrap().len() == 1);
        record(
            world.batch(&[mover], &ends).unwrap().clearance(Against::Itself).unwrap()[0].is_some(),
        );
    }
    visits
}

#[test]
fn a_local_question_visits_few_more_nodes_among_many_more_objects() {
    // The count of visits is per thread.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    for is_static in [true, false] {
        let [few, many] = [216, 8000].map(|count| pool.install(|| work(count, is_static)));
        let grows_slowly = |(&few, &many): (&usize, &usize)| few > 0 && many <= 3 * few;
        assert!(few.iter().zip(&many).all(grows_slowly), "{few:?} {many:?}");
    }
}
