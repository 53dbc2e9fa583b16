//! Random robots, against their links' shapes placed one by one and tested pair by pair.

use std::fmt::Write;

use collision_lab::*;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

/// An L, which is not convex.
const BRACKET: &str = "v 0 0 0\nv 3 0 0\nv 3 1 0\nv 1 1 0\nv 1 3 0\nv 0 3 0\nv 0 0 1\nv 3 0 1\nv 3 1 1\nv 1 1 1\n\
    v 1 3 1\nv 0 3 1\nf 6 5 4 3 2 1\nf 7 8 9 10 11 12\nf 1 2 8 7\nf 2 3 9 8\nf 3 4 10 9\nf 4 5 11 10\nf 5 6 12 11\nf 6 1 7 12\n";
const LINKS: usize = 7;

struct Cell {
    checker: RobotChecker,
    world: CollisionWorld,
    /// Each link's parent, whether their joint is fixed, and its shape with the pose of that.
    links: Vec<(usize, bool, Shape, Pose)>,
    padding: f64,
}

fn numbers(rng: &mut ChaCha8Rng, size: f64) -> [f64; 3] {
    [(); 3].map(|()| size * rng.random_range(-1.0..1.0))
}

fn words(numbers: [f64; 3]) -> String {
    numbers.map(|it| it.to_string()).join(" ")
}

fn load(text: &str) -> Result<Robot, Error> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("bracket.obj"), BRACKET).unwrap();
    std::fs::write(folder.path().join("robot.urdf"), format!("<robot name='r'>\n{text}</robot>"))
        .unwrap();
    Robot::load(folder.path().join("robot.urdf"))
}

fn shape(kind: usize) -> (&'static str, Shape) {
    let bracket = || {
        let file = tempfile::Builder::new().suffix(".obj").tempfile().unwrap();
        std::fs::write(file.path(), BRACKET).unwrap();
        Mesh::load(file.path()).unwrap().scaled([-0.07, 0.07, 0.03]).unwrap().into()
    };
    match kind % 5 {
        0 => ("box size='0.3 0.02 0.05'", Shape::cuboid([0.3, 0.02, 0.05]).unwrap()),
        1 => ("cylinder radius='0.08' length='0.03'", Shape::cylinder(0.08, 0.03).unwrap()),
        2 => ("sphere radius='0.05'", Shape::sphere(0.05).unwrap()),
        3 => ("capsule radius='0.01' length='0.3'", Shape::capsule(0.01, 0.3).unwrap()),
        _ => ("mesh filename='package://any/bracket.obj' scale='-0.07 0.07 0.03'", bracket()),
    }
}

impl Cell {
    fn random(rng: &mut ChaCha8Rng) -> Self {
        let (mut text, mut links) = (String::new(), Vec::new());
        for link in 0..LINKS {
            let ((geometry, shape), at) = (shape(rng.random_range(0..5)), numbers(rng, 0.1));
            let origin = format!("<origin xyz='{}'/>", words(at));
            writeln!(text, "<link name='{link}'><collision>{origin}<geometry><{geometry}/></geometry></collision></link>").unwrap();
            let parent = link.saturating_sub(rng.random_range(1..3));
            let kind = ["revolute", "continuous", "revolute", "prismatic", "fixed"]
                [rng.random_range(0..5) * usize::from(link > 1)];
            let mimic =
                if link == 4 { "<mimic joint='j1' multiplier='-0.4' offset='0.1'/>" } else { "" };
            let [xyz, rpy, axis] = [0.25, 3.0, 1.0].map(|size| words(numbers(rng, size)));
            if link > 0 {
                writeln!(text, "<joint name='j{link}' type='{kind}'><parent link='{parent}'/><child link='{link}'/>").unwrap();
                writeln!(
                    text,
                    "<origin xyz='{xyz}' rpy='{rpy}'/><axis xyz='{axis}'/>{mimic}</joint>"
                )
                .unwrap();
            }
            links.push((parent, kind == "fixed", shape, Pose::from_position(at).unwrap()));
        }
        let (mut checker, mut world) =
            (RobotChecker::new(&load(&text).unwrap()), CollisionWorld::new());
        let padding = [0.0, 0.01][rng.random_range(0..2)];
        (0..LINKS).for_each(|link| checker.set_padding(&link.to_string(), padding).unwrap());
        let cloud =
            Shape::point_cloud(&Vec::from_iter((0..30).map(|_| numbers(rng, 0.2))), 0.005).unwrap();
        for shape in (0..5).map(|kind| shape(kind).1).chain([cloud]) {
            let pose = Pose::new(numbers(rng, 0.7), [(); 4].map(|()| rng.random_range(-1.0..1.0)))
                .unwrap();
            world.add(Object::new(shape).with_pose(pose).with_scale(1.5)).unwrap();
        }
        let floor = Object::new(Shape::half_space([0.1, 0.2, 1.0]).unwrap());
        world.add(floor.with_pose(Pose::from_position([0.0, 0.0, -0.6]).unwrap())).unwrap();
        Self { checker, world, links, padding }
    }

    fn random_configuration(&self, rng: &mut ChaCha8Rng) -> Vec<f64> {
        self.checker.robot().joints().iter().map(|_| rng.random_range(-0.8..0.8)).collect()
    }

    /// It is 0 in contact.
    fn distance(&self, q: &[f64]) -> f64 {
        let (robot, mut own) = (self.checker.robot(), CollisionWorld::new());
        let poses = robot.link_poses(q).unwrap();
        let handles = self.links.iter().enumerate().map(|(link, (_, _, shape, at))| {
            let pose = poses[robot.links().iter().position(|it| *it == link.to_string()).unwrap()];
            own.add(Object::new(shape.clone()).with_pose(pose * *at).with_padding(self.padding))
                .unwrap()
        });
        let handles = Vec::from_iter(handles);
        let rigid = |link| {
            std::iter::successors(Some(link), |&it: &usize| {
                self.links[it].1.then(|| self.links[it].0)
            })
            .last()
        };
        for (a, b) in (0..LINKS).flat_map(|b| (0..b).map(move |a| (a, b))) {
            own.set_ignored(handles[a], handles[b], self.links[b].0 == a || rigid(a) == rigid(b))
                .unwrap();
        }
        let nearest =
            [Against::Itself, Against::World(&self.world)].map(|it| own.nearest(it).unwrap());
        nearest.into_iter().flatten().map(|it| it.distance).fold(f64::INFINITY, f64::min)
    }
}

#[test]
fn collision_and_clearance_agree_with_every_pair_and_the_gradient_with_differences() {
    let (rng, mut smooth, mut counts) = (&mut ChaCha8Rng::seed_from_u64(1), [0; 2], [0; 2]);
    for _ in 0..40 {
        let cell @ Cell { checker, world, .. } = &Cell::random(rng);
        for _ in 0..12 {
            let q = cell.random_configuration(rng);
            let (expected, found) =
                (cell.distance(&q), checker.clearance(world, &q).unwrap().unwrap());
            assert_eq!(checker.in_collision(world, &q).unwrap(), expected == 0.0);
            assert!((found.distance.max(0.0) - expected).abs() < 1e-9, "{found:?} {expected}");
            let moved = |joint: usize, by: f64| {
                let q = Vec::from_iter(
                    q.iter().enumerate().map(|(k, it)| if k == joint { it + by } else { *it }),
                );
                checker.clearance(world, &q).unwrap().unwrap().distance
            };
            let error = |joint| {
                ((moved(joint, 1e-5) - moved(joint, -1e-5)) / 2e-5 - found.gradient[joint]).abs()
            };
            counts[usize::from(expected == 0.0)] += 1;
            smooth[usize::from(expected == 0.0)] +=
                usize::from((0..q.len()).all(|joint| error(joint) < 2e-3));
        }
    }
    // A shape that is not convex can be held at several points at once, of which the gradient has one.
    assert!(
        counts[0].min(counts[1]) > 80 && smooth[0] == counts[0] && smooth[1] * 10 > counts[1] * 9,
        "{smooth:?} {counts:?}"
    );
}

#[test]
fn no_sample_before_a_hit_collides_and_a_hit_is_within_the_tolerance() {
    let (rng, mut counts) = (&mut ChaCha8Rng::seed_from_u64(2), [0; 2]);
    for _ in 0..120 {
        let cell @ Cell { checker, world, .. } = &Cell::random(rng);
        let mut free = (0..40)
            .map(|_| cell.random_configuration(rng))
            .filter(|q| !checker.in_collision(world, q).unwrap());
        while let Some((start, end)) = free.next().zip(free.next()) {
            let at =
                |time: f64| Vec::from_iter(start.iter().zip(&end).map(|(a, b)| a + (b - a) * time));
            let found = checker.check_motion(world, &start, &end).unwrap();
            let times = (0..=400).map(|step| found.time.min(1.0) * f64::from(step) / 400.0);
            assert!(
                found.is_resolved
                    && times.into_iter().all(|it| !checker.in_collision(world, &at(it)).unwrap())
            );
            assert!(found.is_free || cell.distance(&at(found.time)) <= 1e-4, "{found:?}");
            counts[usize::from(found.is_free)] += 1;
        }
    }
    assert!(counts[0].min(counts[1]) > 100, "{counts:?}");
}

/// A ball of radius 0.1 at the end of an arm of length 1, which turns about z.
const ARM: &str = "<link name='base'/>\n<link name='arm'><collision><origin xyz='1 0 0'/>\
    <geometry><sphere radius='0.1'/></geometry></collision></link>\n\
    <joint name='turn' type='continuous'><parent link='base'/><child link='arm'/><axis xyz='0 0 1'/></joint>\n";

#[test]
fn a_grasped_object_a_second_robot_and_an_ignored_pair_change_the_answer() {
    let (arm, mut world) = (load(ARM).unwrap(), CollisionWorld::new());
    let ball = Shape::sphere(0.1).unwrap();
    let post = world
        .add(Object::new(ball.clone()).with_pose(Pose::from_position([0.0, 2.0, 0.0]).unwrap()))
        .unwrap();
    let mut checker = RobotChecker::new(&arm);
    let time = |checker: &RobotChecker| checker.check_motion(&world, &[0.0], &[3.0]).unwrap().time;
    assert_eq!(time(&checker), f64::INFINITY);
    checker.attach("cup", ball, "arm", Pose::from_position([2.0, 0.0, 0.0]).unwrap(), &[]).unwrap();
    let early = (std::f64::consts::FRAC_PI_2 - 2.0 * 0.05_f64.asin()) / 3.0 - time(&checker);
    assert!((0.0..2e-5).contains(&early), "{early}");
    checker.set_ignored(checker.part("cup").unwrap(), RobotPart::Obstacle(post), true);
    assert_eq!(time(&checker), f64::INFINITY);
    checker.detach("cup").unwrap();
    assert_eq!(checker.names(), arm.links());

    let cell = Robot::combine(&[
        ("left", &arm, Pose::default()),
        ("right", &arm, Pose::from_position([2.1, 0.0, 0.0]).unwrap()),
    ])
    .unwrap();
    let found =
        RobotChecker::new(&cell).clearance(&world, &[0.0, std::f64::consts::PI]).unwrap().unwrap();
    assert!(
        cell.joints() == ["left/turn", "right/turn"] && (found.distance + 0.1).abs() < 1e-12,
        "{found:?}"
    );
}

#[test]
fn a_search_that_runs_out_of_work_is_not_free() {
    let mut world = CollisionWorld::new();
    let floor = Object::new(Shape::half_space([0.0, 0.0, 1.0]).unwrap());
    world.add(floor.with_pose(Pose::from_position([0.0, 0.0, -0.1002]).unwrap())).unwrap();
    let checker = RobotChecker::new(&load(ARM).unwrap());
    assert!(checker.check_motion(&world, &[0.0], &[100.0]).unwrap().is_free);
    let found = checker.check_motion(&world, &[0.0], &[1e8]).unwrap();
    assert!(!found.is_free && !found.is_resolved && found.time > 0.0, "{found:?}");
}

#[test]
fn a_bad_file_is_refused_with_its_line() {
    for (from, to, words) in [
        (
            "sphere radius='0.1'",
            "mesh filename='package://p/gone.stl'",
            "robot.urdf:3: link `arm`: the collision mesh",
        ),
        ("radius='0.1'", "radius='${r}'", "xacro"),
        ("radius='0.1'", "radius='-1'", "robot.urdf:3"),
        (
            "child link='arm'",
            "child link='leg'",
            "robot.urdf:4: joint `turn`: there is no link named `leg`",
        ),
        ("xyz='0 0 1'", "xyz='0 0'", "robot.urdf:4"),
        ("xyz='0 0 1'", "xyz='0 0 0'", "no direction"),
        ("<axis", "<mimic joint='turn'/><axis", "mimics itself"),
        ("<link name='base'/>", "<link name='base'/><link name='loose'/>", "no joint joins"),
    ] {
        let error = load(&ARM.replace(from, to)).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
    let visual =
        "<visual><geometry><mesh filename='gone.dae'/></geometry></visual><inertial/><collision>";
    assert!(load(&ARM.replace("<collision>", visual)).is_ok());
}
