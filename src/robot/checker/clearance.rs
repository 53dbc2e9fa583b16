//! The least signed distance of a configuration, and its gradient.

use geometry::bvh::front::FrontCache;
use geometry::error::Result;
use geometry::math::Vec3;
use geometry::query::distance::distance;
use geometry::query::hull::SeparatingPlane;
use geometry::query::penetration::penetration;
use geometry::world::CollisionWorld;

use super::scene::{Scene, with_scene};
use super::settings::{RobotChecker, RobotPart};
use super::spheres::Pair;
use crate::robot::kinematics::chain;

/// The pairs within each of these distances are searched in turn, until one is found. They are multiples
/// of the bodies' mean radius.
const REACHES: [f64; 5] = [0.2, 0.8, 3.0, 16.0, f64::INFINITY];

/// The nearest pair of a configuration, or the one that overlaps most deeply.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Clearance {
    /// In contact, it is minus the penetration depth.
    pub distance: f64,
    /// The first is of the robot.
    pub pair: [RobotPart; 2],
    /// The closest point of each, or the witness points of the penetration, in world coordinates.
    pub points: [[f64; 3]; 2],
    /// The unit direction in which moving the second raises the distance.
    pub normal: [f64; 3],
    /// The derivative of the distance with respect to each number of `q`, with these points held on the pair.
    pub gradient: Vec<f64>,
}

struct Nearest {
    pair: Pair,
    distance: f64,
    points: [Vec3; 2],
    normal: Vec3,
}

impl RobotChecker {
    /// There is none if no pair is tested.
    pub fn clearance(&self, world: &CollisionWorld, q: &[f64]) -> Result<Option<Clearance>> {
        self.clearance_among(world, q, &|_| true)
    }

    /// The same, of only the pairs that are `wanted`.
    pub(crate) fn clearance_among(
        &self,
        world: &CollisionWorld,
        q: &[f64],
        wanted: &dyn Fn([RobotPart; 2]) -> bool,
    ) -> Result<Option<Clearance>> {
        self.robot.check_configuration(q)?;
        let size =
            self.bodies.iter().map(|it| it.radius).sum::<f64>() / self.bodies.len().max(1) as f64;
        Ok(with_scene(self, world, |scene| {
            scene.place(q);
            let mut reaches = REACHES.into_iter().filter(|_| size > 0.0);
            let Nearest { pair, distance, points, normal } =
                reaches.find_map(|it| scene.nearest_within(it * size, wanted))?;
            let mut gradient = vec![0.0; q.len()];
            let bodies = match pair {
                Pair::Bodies([a, b]) => [Some(a), Some(b)],
                Pair::Obstacle { body, .. } => [Some(body), None],
            };
            for ((body, point), sign) in bodies.into_iter().zip(&points).zip([-1.0, 1.0]) {
                let frame = body.map_or(0, |it| self.bodies[it as usize].frame);
                for index in chain(&self.robot.tree, frame) {
                    let joint = &self.robot.tree[index];
                    let speed = joint.velocity_at(&scene.frames[index + 1], point).dot(&normal);
                    gradient[joint.coordinate] += sign * joint.multiplier * speed;
                }
            }
            Some(Clearance {
                distance,
                pair: scene.parts(pair),
                points: points.map(Into::into),
                normal: normal.into(),
                gradient,
            })
        }))
    }
}

impl Scene<'_, '_> {
    /// The pair with the least bound gets its next test, until no bound is below the best distance.
    fn nearest_within(
        &mut self,
        reach: f64,
        wanted: &dyn Fn([RobotPart; 2]) -> bool,
    ) -> Option<Nearest> {
        self.find_near(reach);
        self.planes.clear();
        for index in 0..self.pairs.len() {
            let pair = self.pairs[index];
            let plane = self.first_plane(pair, reach);
            if plane.gap <= reach && wanted(self.parts(pair)) {
                self.planes.push((plane, pair));
            }
        }
        // Both lists have their least bound last.
        self.planes.sort_unstable_by(|a, b| b.0.gap.total_cmp(&a.0.gap));
        let mut improved = Vec::<(SeparatingPlane, Pair)>::new();
        let mut best = None::<Nearest>;
        loop {
            let limit = best.as_ref().map_or(reach, |it| it.distance);
            let [rough, tight] =
                [&*self.planes, &improved].map(|it| it.last().map_or(f64::INFINITY, |it| it.0.gap));
            if rough.min(tight) > limit || rough.min(tight) == f64::INFINITY {
                return best;
            } else if rough < tight {
                let (plane, pair) = self.planes.pop()?;
                let plane = self.improved_plane(pair, plane, [f64::MIN, limit]);
                improved.insert(improved.partition_point(|it| it.0.gap > plane.gap), (plane, pair));
            } else {
                let (plane, pair) = improved.pop()?;
                best = self
                    .measure(pair, limit, plane.normal)
                    .filter(|it| best.is_none() || it.distance < limit)
                    .or(best);
            }
        }
    }

    /// A pair's signed distance, unless they are apart by more than `limit`. A pair that only touches gets
    /// the given normal.
    fn measure(&mut self, pair: Pair, limit: f64, normal: Vec3) -> Option<Nearest> {
        let [a, b] = self.shapes(pair);
        let found = distance(&a, &b, limit.max(0.0), &mut FrontCache::default(), self.context)?;
        let overlap = (found.distance == 0.0).then(|| penetration(&a, &b, self.context));
        let (distance, points, along) = match overlap.and_then(|it| Some((it, it.points?))) {
            Some((it, points)) => (-it.depth, points.map(Vec3::from), it.separation.into()),
            None => (found.distance, found.points, found.points[1] - found.points[0]),
        };
        Some(Nearest { pair, distance, points, normal: along.try_normalize(0.0).unwrap_or(normal) })
    }
}
