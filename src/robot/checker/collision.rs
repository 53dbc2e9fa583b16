//! Whether a configuration collides.

use geometry::error::Result;
use geometry::query::intersect::in_contact;
use geometry::world::CollisionWorld;

use super::scene::with_scene;
use super::settings::RobotChecker;

impl RobotChecker {
    /// Whether any tested pair shares a point at `q`. The answer is exact.
    pub fn in_collision(&self, world: &CollisionWorld, q: &[f64]) -> Result<bool> {
        self.robot.check_configuration(q)?;
        Ok(with_scene(self, world, |scene| {
            scene.place(q);
            scene.find_near(0.0);
            scene.planes.clear();
            for index in 0..scene.pairs.len() {
                let pair = scene.pairs[index];
                let plane = scene.first_plane(pair, 0.0);
                scene.planes.extend((plane.gap <= 0.0).then_some((plane, pair)));
            }
            // The deepest is the likeliest to collide.
            scene.planes.sort_unstable_by(|a, b| a.0.gap.total_cmp(&b.0.gap));
            (0..scene.planes.len()).any(|index| {
                let (plane, pair) = scene.planes[index];
                scene.improved_plane(pair, plane, [0.0; 2]).gap <= 0.0 && {
                    let [a, b] = scene.shapes(pair);
                    in_contact(&a, &b, scene.context)
                }
            })
        }))
    }
}
