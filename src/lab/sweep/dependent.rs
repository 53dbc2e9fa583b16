//! Keys that only one algorithm reads. Under any other, their values all give the same point.

use super::design::Design;

struct Dependency {
    /// A key, or the start of several.
    prefix: &'static str,
    /// The key that chooses the algorithm, and the choice that reads `prefix`.
    chooser: &'static str,
    reader: &'static str,
}

const DEPENDENCIES: [Dependency; 3] = [
    Dependency { prefix: "octree.", chooser: "broad_phase", reader: "octree" },
    Dependency { prefix: "grid.", chooser: "broad_phase", reader: "grid" },
    Dependency { prefix: "boids.workgroup_size", chooser: "boids.device", reader: "gpu" },
];

impl Design {
    /// Whether an axis has no effect at a point because of the value of another axis.
    pub fn has_no_effect(&self, key: &str, point: usize) -> bool {
        let mut dependencies = DEPENDENCIES.iter().filter(|it| key.starts_with(it.prefix));
        dependencies.any(|Dependency { chooser, reader, .. }| {
            self.choice_of(chooser, point).is_some_and(|choice| {
                // For boids, `auto` is the grid.
                let is_grid = choice == "auto" && self.scene.contains("\n[boids]");
                !reader.eq_ignore_ascii_case(if is_grid { "grid" } else { choice.trim() })
            })
        })
    }

    /// The first point that differs from this one only in keys without effect. Only that one is
    /// run.
    pub fn original(&self, point: usize) -> usize {
        self.vary.iter().zip(self.choices(point)).fold(0, |number, (axis, choice)| {
            number * axis.values.len()
                + if self.has_no_effect(&axis.key, point) { 0 } else { choice }
        })
    }

    /// The points that are run.
    pub fn distinct_points(&self) -> impl Iterator<Item = usize> {
        (0..self.points()).filter(|&point| self.original(point) == point)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use crate::lab::measure::Run;
    use crate::lab::sweep::plan::Plan;
    use crate::scene::Scene;

    /// Runs every point, to see that the table above tells the truth about the algorithms.
    #[test]
    fn a_point_that_is_left_out_would_repeat_the_counts_of_its_original() {
        for (scene, phases, distinct) in [
            ("[[bodies]]\ncount = 60", "none,octree,sap,grid,auto", 7),
            ("[boids]\ncount = 900", "none,grid,auto", 5),
        ] {
            let vary = format!(
                "grid.neighbors = [27, 8]\nbroad_phase = '{phases}'\noctree.depth = [1, 3]"
            );
            let scene =
                Scene::parse(&format!("version = 1\nsteps = 2\n{scene}\n[sweep.vary]\n{vary}"))
                    .unwrap();
            let plan = Plan::new(scene.clone(), scene.experiment, None, false).unwrap();
            let mut counts = HashMap::new();
            for point in 0..plan.design.points() {
                let mut run =
                    Run::start(&Scene::parse(&plan.job(point, 1).unwrap().scene).unwrap()).unwrap();
                run.step(|_| Ok(())).unwrap();
                counts.insert(point, run.totals.candidate_pairs);
                assert_eq!(counts[&point], counts[&plan.design.original(point)], "{point}");
            }
            assert_eq!(plan.design.distinct_points().count(), distinct);
        }
    }
}
