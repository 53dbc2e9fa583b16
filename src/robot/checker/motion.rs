//! Certifies a motion, by adaptive bisection after Schwarzer, Saha and Latombe (2005).
//!
//! A pair is free over an interval if its distance in the middle is more than it can travel in half of it.
//! The other pairs go on to both halves, the earlier first. So every time before a hit has been certified.

use geometry::error::Result;
use geometry::math::simd::{LANES, set_bits};
use geometry::query::distance::are_within;
use geometry::world::CollisionWorld;

use super::scene::{Scene, with_scene};
use super::settings::{RobotChecker, RobotPart};
use super::spheres::Pair;
use super::travel::{RateTable, Travel};
use crate::robot::kinematics::{Twist, common_frame, differentiate};

/// A motion is given up after this many tests of a pair, where an exact one counts as several.
const MAX_TESTS: u32 = 4_000_000;
const EXACT_TEST_COST: u32 = 20;
/// While a pair's hulls are apart by this share of its travel, splitting is cheaper than an exact test.
const MIN_HULL_SHARE: f64 = 0.125;

/// What was found along the straight line between two configurations.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MotionCheck {
    /// Whether the whole motion is proved free of collision.
    pub is_free: bool,
    /// From 0 to 1. The motion is free before it, and the pair is within the tolerance at it. It is infinite
    /// for a free motion.
    pub time: f64,
    /// The pair that hits, unless the motion is free.
    pub pair: Option<[RobotPart; 2]>,
    /// False if the search ran out of work. The motion is then free before `time`, and unknown after it.
    pub is_resolved: bool,
}

/// What to look for in a motion.
#[derive(Clone, Copy)]
pub(crate) struct Sweep<'a> {
    /// Coming within this distance is a hit.
    pub margin: f64,
    /// Whether to go on after a hit, to find the first hit of every other pair.
    pub finds_all: bool,
    pub wanted: Option<&'a dyn Fn([RobotPart; 2]) -> bool>,
}

/// A pair that is not yet certified. Each body is `depths` joints from the frame `reference`.
#[derive(Clone, Copy)]
struct OpenPair {
    pair: Pair,
    reference: usize,
    depths: [usize; 2],
}

struct Bisection<'s, 'a, 'b> {
    scene: &'s mut Scene<'a, 'b>,
    sweep: Sweep<'s>,
    start: &'s [f64],
    change: Vec<f64>,
    rates: RateTable,
    q: Vec<f64>,
    twists: Vec<Twist>,
    /// The open pairs of each interval from the whole motion to the current one, in turn.
    open: Vec<OpenPair>,
    work: u32,
    hits: Vec<MotionCheck>,
}

enum PairState {
    Free,
    Open,
    Hit,
}

impl RobotChecker {
    /// Checks every configuration on the straight line from `start` to `end`. It never misses a collision, and
    /// reports a hit only where a pair comes within the tolerance.
    pub fn check_motion(
        &self,
        world: &CollisionWorld,
        start: &[f64],
        end: &[f64],
    ) -> Result<MotionCheck> {
        let hits =
            self.sweep(world, [start, end], Sweep { margin: 0.0, finds_all: false, wanted: None })?;
        let free =
            MotionCheck { is_free: true, time: f64::INFINITY, pair: None, is_resolved: true };
        Ok(hits.first().copied().unwrap_or(free))
    }

    /// The hits, the earliest first.
    pub(crate) fn sweep(
        &self,
        world: &CollisionWorld,
        ends @ [start, end]: [&[f64]; 2],
        sweep: Sweep,
    ) -> Result<Vec<MotionCheck>> {
        ends.iter().try_for_each(|q| self.robot.check_configuration(q))?;
        Ok(with_scene(self, world, |scene| {
            let mut search = Bisection {
                scene,
                sweep,
                start,
                change: start.iter().zip(end).map(|(from, to)| to - from).collect(),
                rates: RateTable::new(&self.robot.tree, &self.bodies, ends),
                q: Vec::with_capacity(start.len()),
                twists: Vec::with_capacity(self.robot.tree.len() + 1),
                open: Vec::with_capacity(256),
                work: 0,
                hits: Vec::new(),
            };
            search.place(0.5);
            search.list_pairs();
            search.certify(0, [0.0, 1.0]);
            search.hits
        }))
    }
}

impl Bisection<'_, '_, '_> {
    fn place(&mut self, time: f64) {
        self.q.clear();
        self.q
            .extend(self.start.iter().zip(&self.change).map(|(from, change)| from + change * time));
        self.scene.place(&self.q);
        differentiate(
            &self.scene.checker.robot.tree,
            self.scene.frames,
            &self.change,
            &mut self.twists,
        );
    }

    /// Opens every pair whose spheres may meet. The robot is in the middle of the motion.
    fn list_pairs(&mut self) {
        let Self { scene, rates, sweep, .. } = self;
        let RobotChecker { bodies, robot, pairs, .. } = scene.checker;
        scene.pairs.clear();
        for block in pairs {
            let others = set_bits(block.lanes).map(|lane| block.block * LANES + lane);
            scene.pairs.extend(others.map(|other| Pair::Bodies([block.body as u32, other as u32])));
        }
        scene.add_obstacles_within(|body| rates.in_world(body).speed * 0.500_001 + sweep.margin);
        let wanted =
            scene.pairs.iter().filter(|&&pair| sweep.wanted.is_none_or(|it| it(scene.parts(pair))));
        self.open.extend(wanted.map(|&pair| {
            let (reference, depths) = match pair {
                Pair::Bodies(both) => {
                    common_frame(&robot.tree, both.map(|it| bodies[it as usize].frame))
                }
                Pair::Obstacle { .. } => (0, [0; 2]),
            };
            OpenPair { pair, reference, depths }
        }));
    }

    fn is_over(&self) -> bool {
        self.hits.last().is_some_and(|it| !self.sweep.finds_all || !it.is_resolved)
    }

    /// Tests the open pairs from `first` on. The robot is in the middle of the interval.
    fn certify(&mut self, first: usize, [from, to]: [f64; 2]) {
        let (end, middle) = (self.open.len(), from.midpoint(to));
        for index in first..end {
            let open = self.open[index];
            let is_known = |it: &MotionCheck| it.pair == Some(self.scene.parts(open.pair));
            if self.hits.iter().any(is_known) {
                continue;
            }
            let is_resolved = self.work < MAX_TESTS && from < middle && middle < to;
            match if is_resolved { self.test(open, (to - from) / 2.0) } else { PairState::Hit } {
                PairState::Free => {}
                PairState::Open => self.open.push(open),
                PairState::Hit => {
                    let pair = Some(self.scene.parts(open.pair));
                    self.hits.push(MotionCheck { is_free: false, time: from, pair, is_resolved });
                    if self.is_over() {
                        return;
                    }
                }
            }
        }
        for half @ [from, to] in [[from, middle], [middle, to]] {
            if self.open.len() > end && !self.is_over() {
                self.place(from.midpoint(to));
                self.certify(end, half);
            }
        }
        self.open.truncate(end);
    }

    /// Over the times within `duration` of the robot's.
    fn test(&mut self, OpenPair { pair, reference, depths }: OpenPair, duration: f64) -> PairState {
        let Self { scene, rates, twists, .. } = self;
        let (bodies, tolerance, margin) =
            (&scene.checker.bodies, scene.checker.tolerance, self.sweep.margin);
        self.work += 1;
        let travel = |body: usize, rates| {
            Travel::new(&bodies[body], &scene.centers[body], reference, rates, scene.frames, twists)
        };
        let (travels, size) = match pair {
            Pair::Bodies(both) => {
                let [a, b] = both.map(|it| it as usize);
                let [ours, theirs] = [rates.get(a, depths[0]), rates.get(b, depths[1])];
                let gap = (scene.centers[a] - scene.centers[b]).norm()
                    - bodies[a].radius
                    - bodies[b].radius;
                if gap > (ours.speed + theirs.speed) * duration * (1.0 + 1e-9) + margin {
                    return PairState::Free;
                }
                ([travel(a, ours), travel(b, theirs)], bodies[a].radius.max(bodies[b].radius))
            }
            Pair::Obstacle { body, .. } => {
                let body = body as usize;
                ([travel(body, rates.in_world(body)), Travel::default()], bodies[body].radius)
            }
        };
        let reach = travels[0].within(duration) + travels[1].within(duration);
        let needed = |normal| {
            margin + travels[0].along(&normal, duration) + travels[1].along(&normal, duration)
        };
        let plane = scene.first_plane(pair, margin + reach);
        if plane.gap > needed(plane.normal) {
            return PairState::Free;
        }
        // At the start of so short an interval, a pair that fails is within the tolerance.
        let is_shortest = 2.0 * reach <= 0.99 * tolerance;
        if reach > size && !is_shortest {
            return PairState::Open;
        }
        let goals = [margin + MIN_HULL_SHARE * reach, margin + reach];
        let plane = scene.improved_plane(pair, plane, goals);
        if plane.gap > needed(plane.normal) {
            return PairState::Free;
        } else if plane.gap > goals[0] && !is_shortest {
            return PairState::Open;
        }
        self.work += EXACT_TEST_COST;
        let [a, b] = scene.shapes(pair);
        match are_within(&a, &b, margin + reach, scene.context) {
            false => PairState::Free,
            true if is_shortest => PairState::Hit,
            true => PairState::Open,
        }
    }
}
