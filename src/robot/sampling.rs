//! Finds by sampling the pairs of links that need no test, and writes them as an SRDF file.

use std::collections::BTreeSet;
use std::f64::consts::PI;

use geometry::error::{Error, Result};
use geometry::world::CollisionWorld;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::checker::{RobotChecker, RobotPart, Sweep};
use super::model::Robot;
use crate::base::text::escaped_html;

/// A pair can never collide if no sample brings it within this share of the largest shape's size. The
/// margin stands in for the configurations between the samples.
const MARGIN: f64 = 0.1;
const MAX_SAMPLES: usize = 100_000_000;

type Pairs = BTreeSet<[RobotPart; 2]>;

impl Robot {
    /// The text of an SRDF file that skips the links of each joint, the pairs that collide in every one of
    /// `samples` random configurations, and those that come near in none. Sampling proves nothing, so take
    /// 10,000 or more. It runs on all threads, and the same `seed` gives the same file.
    pub fn sample_srdf(&self, samples: usize, seed: u64) -> Result<String> {
        if !(100..=MAX_SAMPLES).contains(&samples) {
            return Err(Error::new(format_args!(
                "expected from 100 to 100,000,000 samples, found {samples}"
            )));
        }
        let checker = RobotChecker::new(&Self { skipped: self.adjacent.clone(), ..self.clone() });
        let sizes =
            self.links.iter().flat_map(|it| &it.shapes).map(|it| it.0.bounds().longest_side());
        let (margin, world) = (MARGIN * sizes.fold(0.0, f64::max), CollisionWorld::new());
        let within = |margin: f64, sample: usize, wanted: &dyn Fn([RobotPart; 2]) -> bool| {
            let q = self.random_configuration(seed, sample);
            let hits = checker.sweep(
                &world,
                [&q; 2],
                Sweep { margin, finds_all: true, wanted: Some(wanted) },
            )?;
            Ok::<Pairs, Error>(hits.iter().filter_map(|it| it.pair).collect())
        };
        let add_near = |mut near: Pairs, sample| {
            near.extend(within(margin, sample, &|pair| !near.contains(&pair))?);
            Ok(near)
        };
        let near = (0..samples).into_par_iter().try_fold(Pairs::new, add_near);
        let near = near.try_reduce(Pairs::new, |a, b| Ok::<_, Error>(&a | &b))?;
        let mut always = near.clone();
        for sample in 0..samples {
            if !always.is_empty() {
                always = within(0.0, sample, &|pair| always.contains(&pair))?;
            }
        }
        Ok(self.srdf(&near, &always))
    }

    /// A joint with no limits goes from -π to π.
    fn random_configuration(&self, seed: u64, sample: usize) -> Vec<f64> {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        rng.set_stream(sample as u64);
        let value = |&[low, high]: &[f64; 2]| match (high - low).is_finite() {
            true => low + (high - low) * rng.random::<f64>(),
            false => rng.random_range(-PI..PI),
        };
        self.limits.iter().map(value).collect()
    }

    fn srdf(&self, near: &Pairs, always: &Pairs) -> String {
        let mut text =
            format!("<?xml version=\"1.0\"?>\n<robot name=\"{}\">\n", escaped_html(&self.name));
        let solid =
            Vec::from_iter((0..self.links.len()).filter(|&it| !self.links[it].shapes.is_empty()));
        for pair in
            solid.iter().flat_map(|&a| solid.iter().filter(move |&&b| a < b).map(move |&b| [a, b]))
        {
            let is_rigid = self.links[pair[0]].frame == self.links[pair[1]].frame;
            let reason = match pair.map(RobotPart::Link) {
                _ if is_rigid || self.adjacent.contains(&pair) => "Adjacent",
                parts if always.contains(&parts) => "Always",
                parts if !near.contains(&parts) => "Never",
                _ => continue,
            };
            let [a, b] = pair.map(|link| escaped_html(&self.link_names[link]));
            text += &format!(
                "  <disable_collisions link1=\"{a}\" link2=\"{b}\" reason=\"{reason}\"/>\n"
            );
        }
        text + "</robot>\n"
    }
}
