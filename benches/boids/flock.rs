//! A flock under the lab's steering rules, with the neighbour search left to the caller.

use collision_lab::World;
use collision_lab::internal::{Boid, SteeringRules, raw_flock};
use geometry::math::simd::{dispatch, level};

pub struct Flock {
    rules: SteeringRules,
    boids: Vec<Boid>,
}

impl Flock {
    /// A copy of a world's boids, in the order in which it stores them.
    pub fn of(world: &World) -> Option<Self> {
        raw_flock(world).map(|(rules, boids)| Self { rules, boids: boids.into() })
    }

    /// Relative to the arena's centre, in units of the largest perception radius.
    pub fn positions(&self) -> Vec<[f32; 3]> {
        let along =
            |boid: &Boid, k: usize| (boid.at[k] ^ 1 << 31) as i32 as f32 * self.rules.unit[k];
        self.boids.iter().map(|boid| [0, 1, 2].map(|k| along(boid, k))).collect()
    }

    /// `search` lists a boid's neighbours, itself among them, and their squared distances.
    pub fn step(&mut self, mut search: impl FnMut(usize, &mut Vec<u32>, &mut Vec<f32>)) {
        let mut near = Vec::new();
        let mut distances_squared = Vec::new();
        let mut next = self.boids.clone();
        dispatch!(level(), simd => for (index, boid) in next.iter_mut().enumerate() {
            near.clear();
            distances_squared.clear();
            search(index, &mut near, &mut distances_squared);
            *boid = self.rules.steer(simd, boid, &self.boids, &near, &distances_squared);
        });
        self.boids = next;
    }
}
