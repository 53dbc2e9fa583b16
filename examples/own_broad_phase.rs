//! Audits a broad phase of your own, and times it beside the lab's.
//!
//! `cargo run --release --no-default-features --example own_broad_phase -- [SCENE|TRACE]`

use std::process::ExitCode;

use collision_lab::{Aabb, BroadPhase, Error, Pairs, Workload, audit};

/// Sorts the AABBs along x, and pairs each with those that begin before it ends.
#[derive(Default)]
struct SweepAlongX {
    order: Vec<usize>,
}

impl BroadPhase for SweepAlongX {
    fn find_pairs(&mut self, aabbs: &[Aabb], pairs: &mut Pairs) {
        if self.order.len() != aabbs.len() {
            self.order = (0..aabbs.len()).collect();
        }
        self.order.sort_by(|&a, &b| aabbs[a].min[0].total_cmp(&aabbs[b].min[0]));
        for (rank, &a) in self.order.iter().enumerate() {
            // Try `aabbs[a].max[0] - 0.1` here, to see a miss found and shrunk.
            let reached = |&&b: &&usize| aabbs[b].min[0] <= aabbs[a].max[0];
            for &b in self.order[rank + 1..].iter().take_while(reached) {
                pairs.push(a, b);
            }
        }
    }
}

fn main() -> Result<ExitCode, Error> {
    let workload = Workload::open(std::env::args().nth(1).unwrap_or("dense".into()))?;
    let comparison = audit("sweep-along-x", SweepAlongX::default, &workload)?;
    print!("{comparison}");
    for path in comparison.save_misses(".")? {
        println!("A small trace that still fails: {}", path.display());
    }
    Ok(ExitCode::from(u8::from(comparison.missed_pairs() > 0)))
}
