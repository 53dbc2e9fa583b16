//! Checks `CollisionWorld` against a loop over all pairs.

use std::collections::{BTreeMap, BTreeSet};

use rand::seq::{IndexedRandom, IteratorRandom};

use super::*;

/// Every pair that passes the filters, with its distance.
type Truth = BTreeMap<[Handle; 2], f64>;

/// A world, and a plain record of what it should hold.
struct Model {
    world: CollisionWorld,
    objects: BTreeMap<Handle, Object>,
    ignored: BTreeSet<[Handle; 2]>,
}

fn meshes() -> Vec<Arc<Mesh>> {
    let sheet = Mesh::new(&[[0.0; 3], [2.0, 0.0, 0.0], [0.0, 0.0, 1.0]], &[[0, 1, 2]]).unwrap();
    vec![
        sphere(4, 0.1),
        torus(3),
        cuboid([-1.0; 3], [1.0; 3]),
        cuboid([1.0, 1.0, 1.0], [3.0, 1.01, 1.1]),
        sheet.into(),
    ]
}

fn random_object(rng: &mut ChaCha8Rng, meshes: &[Arc<Mesh>]) -> Object {
    let filter = Filter::new(rng.random_range(1..4), rng.random_range(0..4));
    Object::new(meshes.choose(rng).unwrap().clone())
        .with_pose(random_pose(rng, 3.0))
        .with_scale(*[0.05, 0.3, 0.5, 1.0, 2.0].choose(rng).unwrap())
        .with_static(rng.random_bool(0.3))
        .with_filter(if rng.random_bool(0.3) { filter } else { Filter::default() })
}

/// The mesh with its scale and pose applied to the vertices.
fn baked(object: &Object) -> Mesh {
    let place = |vertex: &[f64; 3]| object.pose.transform_point(vertex.map(|c| c * object.scale));
    let mesh = object.shape.as_mesh().unwrap();
    Mesh::new(&Vec::from_iter(mesh.vertices().iter().map(place)), mesh.triangles()).unwrap()
}

fn all_pairs(ours: &BTreeMap<Handle, Object>, theirs: &BTreeMap<Handle, Object>) -> Truth {
    let (mut truth, others) = (Truth::new(), Vec::from_iter(theirs.values().map(baked)));
    for (&a, first) in ours {
        let mesh = baked(first);
        for ((&b, second), other) in theirs.iter().zip(&others) {
            let (f, g) = (first.filter, second.filter);
            if a != b && f.groups & g.mask != 0 && g.groups & f.mask != 0 {
                let mut query = Query::new(&mesh, other, &Pose::default());
                let apart = query.relation() == Relation::Apart;
                truth.insert([a, b], if apart { query.closest().distance } else { 0.0 });
            }
        }
    }
    truth
}

impl Model {
    fn new(
        world: CollisionWorld,
        count: usize,
        rng: &mut ChaCha8Rng,
        meshes: &[Arc<Mesh>],
    ) -> Self {
        let mut model = Self { world, objects: BTreeMap::new(), ignored: BTreeSet::new() };
        (0..count).for_each(|_| model.add(random_object(rng, meshes)));
        model
    }

    fn add(&mut self, object: Object) {
        assert!(self.objects.insert(self.world.add(object.clone()).unwrap(), object).is_none());
    }

    fn change(&mut self, rng: &mut ChaCha8Rng, meshes: &[Arc<Mesh>]) {
        let [a, b] = [(); 2].map(|()| *self.objects.keys().choose(rng).unwrap());
        let (new, object) = (random_object(rng, meshes), self.objects.get_mut(&a).unwrap());
        match rng.random_range(0..12) {
            0 => self.add(new),
            1 if a != b => {
                assert_eq!(self.world.remove(a).unwrap().pose, object.pose);
                self.objects.remove(&a);
            }
            2 | 3 => {
                let pair = [a.min(b), a.max(b)];
                let ignored = !self.ignored.remove(&pair) && self.ignored.insert(pair);
                self.world.set_ignored(a, b, ignored).unwrap();
            }
            4 => {
                (object.scale, object.is_static, object.filter) =
                    (new.scale, new.is_static, new.filter);
                self.world.set_scale(a, new.scale).unwrap();
                self.world.set_static(a, new.is_static).unwrap();
                self.world.set_filter(a, new.filter).unwrap();
            }
            _ => {
                object.pose = new.pose;
                self.world.set_pose(a, new.pose).unwrap();
            }
        }
    }

    fn own_pairs(&self) -> Truth {
        let mut truth = all_pairs(&self.objects, &self.objects);
        let is_static = |handle| self.objects[&handle].is_static;
        truth.retain(|&[a, b], _| {
            a < b && !(is_static(a) && is_static(b)) && !self.ignored.contains(&[a, b])
        });
        truth
    }
}

const MARGIN: f64 = 0.6;

/// Checks the four answers, and returns the number of contacts.
fn check(
    truth: &Truth,
    any: bool,
    contacts: &[[Handle; 2]],
    near: &[Proximity],
    nearest: Option<Proximity>,
) -> usize {
    let within =
        |limit: f64| Vec::from_iter(truth.keys().copied().filter(|pair| truth[pair] <= limit));
    assert_eq!((any, contacts), (!within(0.0).is_empty(), &within(0.0)[..]));
    assert_eq!(Vec::from_iter(near.iter().map(|pair| pair.objects)), within(MARGIN));
    assert_eq!(nearest.is_none(), truth.is_empty());
    for Proximity { objects, distance, points: [p, q], .. } in near.iter().chain(&nearest) {
        let between = (0..3).map(|k| (p[k] - q[k]).powi(2)).sum::<f64>().sqrt();
        assert!((distance - truth[objects]).abs() < 1e-9 && (distance - between).abs() < 1e-9);
    }
    assert!(nearest.is_none_or(|it| truth.values().all(|&other| it.distance < other + 1e-9)));
    contacts.len()
}

fn check_world(world: &mut CollisionWorld, against: Against, truth: &Truth) -> usize {
    let (any, contacts) = (world.any_contact(against).unwrap(), world.contacts(against).unwrap());
    let near = world.pairs_within(against, MARGIN).unwrap();
    check(truth, any, &contacts, &near, world.nearest(against).unwrap())
}

/// Returns every pair twice, and asks a question of its own from inside the callback.
struct Repeating(CollisionWorld);

impl BroadPhase for Repeating {
    fn find_pairs(&mut self, aabbs: &[Aabb], pairs: &mut Pairs) {
        assert!(self.0.any_contact(Against::Itself).unwrap());
        for (a, b) in (0..aabbs.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
            pairs.push(a, b);
            pairs.push(b, a);
        }
    }
}

fn worlds() -> Vec<CollisionWorld> {
    let custom = CollisionWorld::with_custom_broad_phase(|| {
        let mut inner = CollisionWorld::new();
        (0..2).for_each(|_| _ = inner.add(Object::new(cuboid([0.0; 3], [1.0; 3]))).unwrap());
        Repeating(inner)
    });
    BroadPhaseKind::complete()
        .into_iter()
        .map(CollisionWorld::with_broad_phase)
        .chain([custom])
        .collect()
}

#[test]
fn answers_are_those_of_all_pairs_through_adds_moves_and_removals() {
    let (rng, meshes, mut seen) = (&mut rng(1), meshes(), [0; 2]);
    for (world, count) in worlds().into_iter().zip([3, 20, 4, 25, 80, 12, 80, 10]) {
        let mut ours = Model::new(world, count, rng, &meshes);
        let mut theirs = Model::new(CollisionWorld::new(), 5, rng, &meshes);
        for _ in 0..if count > 50 { 8 } else { 25 } {
            (0..6).for_each(|_| ours.change(rng, &meshes));
            theirs.change(rng, &meshes);
            let outside = random_object(rng, &meshes);
            for (against, truth) in [
                (Against::Itself, ours.own_pairs()),
                (Against::World(&theirs.world), all_pairs(&ours.objects, &theirs.objects)),
                (
                    Against::Object(&outside),
                    all_pairs(&ours.objects, &[(Handle::OUTSIDE, outside.clone())].into()),
                ),
            ] {
                seen[check_world(&mut ours.world, against, &truth).min(1)] += 1;
            }
            assert!(ours.objects.keys().eq(&BTreeSet::from_iter(ours.world.handles())));
        }
    }
    assert!(seen.iter().all(|&count| count > 80), "{seen:?}");
}

#[test]
fn a_batch_answers_as_all_pairs_do_and_the_same_on_any_threads() {
    let (rng, meshes, mut seen) = (&mut rng(2), meshes(), [0; 2]);
    let pools = [1, 3].map(|n| rayon::ThreadPoolBuilder::new().num_threads(n).build().unwrap());
    for (trial, world) in worlds().into_iter().enumerate() {
        let mut ours = Model::new(world, 8, rng, &meshes);
        (0..12).for_each(|_| ours.change(rng, &meshes));
        let (theirs, outside) =
            (Model::new(CollisionWorld::new(), 4, rng, &meshes), random_object(rng, &meshes));
        let against =
            [Against::Itself, Against::World(&theirs.world), Against::Object(&outside)][trial % 3];
        let mut moved = ours.objects.keys().copied().sample(rng, 1 + trial % 5);
        moved.splice(1..1, (trial == 2).then_some(Handle::OUTSIDE));
        let poses = Vec::from_iter((0..30 * moved.len()).map(|_| random_pose(rng, 3.0)));
        let batch = ours.world.batch(&moved, &poses).unwrap();
        let [one, three] = pools.each_ref().map(|pool| {
            pool.install(|| {
                let near = batch.pairs_within(against, MARGIN).unwrap();
                let (any, contacts) = (batch.any_contact(against), batch.contacts(against));
                (any.unwrap(), contacts.unwrap(), near, batch.nearest(against).unwrap())
            })
        });
        assert!(one == three && one.0.len() == 30);
        assert!(
            ours.objects
                .iter()
                .all(|(&it, object)| ours.world.object(it).unwrap().pose == object.pose)
        );
        let mut lone = BTreeMap::from([(Handle::OUTSIDE, outside.clone())]);
        for (row, poses) in poses.chunks(moved.len()).enumerate() {
            for (handle, &pose) in moved.iter().zip(poses) {
                let object = ours.objects.get_mut(handle).or(lone.get_mut(handle)).unwrap();
                (object.pose, object.is_static) = (pose, false);
            }
            let truth = match against {
                Against::Itself => ours.own_pairs(),
                Against::World(_) => all_pairs(&ours.objects, &theirs.objects),
                _ => all_pairs(&ours.objects, &lone),
            };
            seen[check(&truth, one.0[row], &one.1[row], &one.2[row], one.3[row]).min(1)] += 1;
        }
    }
    assert!(seen.iter().all(|&count| count > 30), "{seen:?}");
}

#[test]
fn flush_buried_and_far_away_objects_have_their_closed_form_answers() {
    for origin in [0.0, 1e9] {
        let (mut world, cube) = (CollisionWorld::new(), cuboid([0.0; 3], [1.0; 3]));
        let mut add = |x: f64, side: f64, scale| {
            let pose = at(origin + x, origin + side, origin + side);
            world.add(Object::new(cube.clone()).with_pose(pose).with_scale(scale)).unwrap()
        };
        let [big, buried, corner, away] =
            [add(0.0, 0.0, 4.0), add(1.0, 1.0, 1e-6), add(4.0, 4.0, 1.0), add(-3.0, 0.0, 0.5)];
        assert_eq!(world.contacts(Against::Itself).unwrap(), [[big, buried], [big, corner]]);
        let mut count = |limit| world.pairs_within(Against::Itself, limit).unwrap().len();
        assert_eq!([0.0, 2.4999999, 2.5, f64::INFINITY].map(&mut count), [2, 2, 3, 6]);
        world.set_ignored(corner, big, true).unwrap();
        world.remove(buried).unwrap();
        let nearest = world.nearest(Against::Itself).unwrap().unwrap();
        assert_eq!((nearest.objects, nearest.distance), ([big, away], 2.5));
        assert_eq!(nearest.points.map(|point| point[0] - origin), [0.0, -2.5]);
    }
}

#[test]
fn a_stale_or_foreign_handle_and_a_bad_argument_are_errors() {
    let (mut world, object) = (CollisionWorld::new(), Object::new(cuboid([0.0; 3], [1.0; 3])));
    assert_eq!(world.nearest(Against::Itself).unwrap(), None);
    let foreign = CollisionWorld::new().add(object.clone()).unwrap();
    let [kept, stale] = [(); 2].map(|()| world.add(object.clone()).unwrap());
    world.set_ignored(kept, stale, true).unwrap();
    world.set_filter(stale, Filter::new(0, 0)).unwrap();
    world.remove(stale).unwrap();
    let replacement = world.add(object.clone()).unwrap();
    assert_eq!(world.contacts(Against::Itself).unwrap(), [[kept, replacement]]);
    for bad in [stale, foreign] {
        for result in [
            world.set_pose(bad, Pose::default()),
            world.set_ignored(kept, bad, true),
            world.set_filter(bad, Filter::default()),
            world.remove(bad).map(drop),
            world.batch(&[bad], &[]).map(drop),
        ] {
            assert_eq!(result.unwrap_err().kind(), ErrorKind::StaleHandle);
        }
    }
    for result in [
        world.add(object.with_scale(0.0)).map(drop),
        world.set_scale(kept, f64::NAN),
        world.pairs_within(Against::Itself, -1.0).map(drop),
        world.batch(&[], &[]).map(drop),
        world.batch(&[kept, kept], &[]).map(drop),
        world.batch(&[kept, replacement], &[Pose::default()]).map(drop),
        world.batch(&[Handle::OUTSIDE], &[]).unwrap().contacts(Against::Itself).map(drop),
    ] {
        assert_eq!(result.unwrap_err().kind(), ErrorKind::InvalidInput);
    }
    assert_eq!(world.len(), 2);
}
