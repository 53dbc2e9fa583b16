//! Settled piles: against a plain solver and LAMMPS, on two threads, at a million, and how many
//! particles each method holds at 60 frames per second.

#[path = "../common/mod.rs"]
mod common;
mod lammps;
mod plain;

use collision_lab::internal::measure_overlap;
use collision_lab::{Scene, World};
use common::{Outcome, median, pool, ratio, simd_level, timed, wanted};
use lammps::Lammps;
use plain::Plain;
use rayon::ThreadPool;

const ROUNDS: usize = 15;
const SUBSTEPS: usize = 8;
/// Particle-frames in one timing.
const WORK: usize = 2_000_000;

struct Pile {
    world: World,
    count: usize,
}

impl Pile {
    fn settled(name: &str, count: usize, sides: [f64; 3]) -> Outcome<Self> {
        let mut scene = Scene::load(name)?;
        scene.set("box", format!("{sides:?}"))?;
        scene.set("particles.count", count)?;
        let mut world = World::new(&scene)?;
        (0..scene.steps()).try_for_each(|_| world.step().map(drop))?;
        Ok(Self { world, count })
    }

    /// Time per particle per sub-step, in ns.
    fn time(&mut self, pool: &ThreadPool) -> Outcome<f64> {
        let frames = WORK / self.count;
        let (seconds, done) =
            pool.install(|| timed(|| (0..frames).try_for_each(|_| self.world.step().map(drop))));
        done?;
        Ok(1e9 * seconds / (frames * SUBSTEPS * self.count) as f64)
    }

    fn centres(&self) -> Vec<[f64; 3]> {
        self.world.particles().iter().map(|particle| particle.position).collect()
    }
}

fn overlaps(centres: &[[f64; 3]]) -> String {
    let overlap = measure_overlap(centres.len(), 1.0, |index| centres[index].into());
    let [mean, worst] = [overlap.mean, overlap.worst].map(|fraction| 100.0 * fraction);
    format!("mean penetration {mean:.2}%, maximum {worst:.1}%")
}

fn resident_bytes() -> Outcome<u64> {
    let (system, own) = (sysinfo::System::new_all()?, sysinfo::get_current_pid()?);
    Ok(system.process(own).ok_or("this process is not listed")?.memory())
}

fn piles(name: &str, sides: [f64; 3], [one, two]: &[ThreadPool; 2]) -> Outcome {
    let flat = sides[2] == 1.0;
    let mut million = None;
    if !common::flag("--no-million") {
        // Ten times the floor, so that the pile is as deep.
        let [x, y, z] = sides;
        let wider = if flat { [10.0 * x, y, z] } else { [4.0 * x, y, 2.5 * z] };
        let before = resident_bytes()?;
        million = Some(Pile::settled(name, 1_000_000, wider)?);
        println!(
            "{name}: {} bytes per particle at a million particles",
            (resident_bytes()? - before) / 1_000_000
        );
    }
    let mut pile = Pile::settled(name, 100_000, sides)?;
    let mut plain =
        flat.then(|| Plain::new([sides[0] as f32, sides[1] as f32], &pile.world.particles()));
    plain.iter_mut().for_each(|plain| (0..1500).for_each(|_| plain.substep()));
    let lammps = if flat { None } else { Lammps::new(sides, &pile.centres())? };

    let [mut single, mut double, mut peer, mut large] = [const { Vec::new() }; 4];
    let substeps = WORK / pile.count * SUBSTEPS;
    for _ in 0..ROUNDS {
        if let Some(plain) = &mut plain {
            let (seconds, ()) = timed(|| (0..substeps).for_each(|_| plain.substep()));
            peer.push(1e9 * seconds / (WORK * SUBSTEPS) as f64);
        }
        peer.extend(lammps.as_ref().map(|lammps| lammps.time(substeps)).transpose()?);
        single.push(pile.time(one)?);
        double.push(pile.time(two)?);
        large.extend(million.as_mut().map(|million| million.time(one)).transpose()?);
    }
    let rate = |times: &[f64]| 1e9 / (median(times) * (SUBSTEPS * pile.count) as f64);
    println!(
        "{name}: {:.1} ns, {:.0} frames per second, {}",
        median(&single),
        rate(&single),
        overlaps(&pile.centres())
    );
    println!(
        "  two threads: {:.1} ns, {:.0} frames per second, {} as fast",
        median(&double),
        rate(&double),
        ratio(&single, &double)
    );
    let plain = plain.map(|plain| ("plain", plain.centres()));
    if let Some((who, centres)) =
        plain.or(lammps.map(|lammps| lammps.centres()).transpose()?.map(|all| ("LAMMPS", all)))
    {
        println!(
            "  {who}: {:.1} ns, {} as long, {}",
            median(&peer),
            ratio(&peer, &single),
            overlaps(&centres)
        );
    }
    if million.is_some() {
        println!("  a million: {:.1} ns, {} as long", median(&large), ratio(&large, &single));
    }
    Ok(())
}

/// Pours particles in until the median of the last second's frames takes over a sixtieth.
fn capacity(phase: &str, rate: u32, pool: &ThreadPool) -> Outcome<f64> {
    let mut scene = Scene::load("pile")?;
    scene.set("broad_phase", phase)?;
    scene.set("particles.emit_rate", rate)?;
    let (most, sides) =
        if phase == "none" { (10_000, "[100, 100, 1]") } else { (300_000, "[1200, 240, 1]") };
    scene.set("particles.count", 0)?;
    scene.set("box", sides)?;
    scene.set("particles.count", most)?;
    let (mut world, mut times) = (World::new(&scene)?, Vec::new());
    while times.len() < 60 || median(&times[times.len() - 60..]) < 1.0 / 60.0 {
        if times.len() as u32 * rate > 60 * most {
            return Err(format!("{phase} holds all {most} particles: enlarge the arena").into());
        }
        times.push(pool.install(|| world.step())?.step_seconds);
    }
    Ok((times.len() - 30) as f64 * f64::from(rate) / 60.0)
}

fn main() -> Outcome {
    let pools = [pool(1)?, pool(2)?];
    println!(
        "time per particle per sub-step, in ns, on {}, median of {ROUNDS} rounds",
        simd_level()?
    );
    for (name, sides) in [("pile", [600.0, 240.0, 1.0]), ("pile-3d", [50.0; 3])] {
        if wanted(name) {
            piles(name, sides, &pools)?;
        }
    }
    if wanted("capacity") {
        let (all, [mut none, mut grid, mut threads]) = (pool(0)?, [const { Vec::new() }; 3]);
        for _ in 0..3 {
            none.push(capacity("none", 200, &pools[0])?);
            grid.push(capacity("grid", 3000, &pools[0])?);
            threads.push(capacity("grid", 3000, &all)?);
        }
        println!("capacity at 60 frames per second: all pairs {:.0}", median(&none));
        println!("  grid {:.0}, {}", median(&grid), ratio(&grid, &none));
        let count = all.current_num_threads();
        println!("  grid on {count} threads {:.0}, {}", median(&threads), ratio(&threads, &grid));
    }
    Ok(())
}
