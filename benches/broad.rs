//! The broad phases and Bullet's, frame by frame on the stress scenes, with exact pairs out.

mod common;

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use collision_lab::{Aabb, PairFinder, Scene, World};
use common::{Outcome, flag, median, peer, pool, timed, wanted};

const SCENES: [&str; 10] = [
    "uniform",
    "mixed-sizes",
    "clusters",
    "resting",
    "plane",
    "giants",
    "fast",
    "nested",
    "graded",
    "teleporting",
];
/// AABBs and frames. Trees decay, so a short run would flatter them.
const SIZES: [(usize, usize); 3] = [(10_000, 600), (100_000, 600), (1_000_000, 60)];
/// After this many frames, an algorithm other than `bvh` is stopped if it takes more than this many
/// seconds per AABB per frame.
const TOO_SLOW: (usize, f64) = (15, 1.5e-6);

/// A frame's seconds, and its number of pairs with a checksum of them.
type Timing = (f64, [u64; 2]);

type Finder<'a> = Box<dyn FnMut(&[Aabb]) -> Outcome<Timing> + 'a>;

struct Bullet(Child);

impl Bullet {
    fn frame(&mut self, aabbs: &[Aabb]) -> Outcome<Timing> {
        let bytes: Vec<u8> = aabbs
            .iter()
            .flat_map(|aabb| [aabb.min, aabb.max])
            .flatten()
            .flat_map(f64::to_ne_bytes)
            .collect();
        self.0.stdin.as_mut().ok_or("no input")?.write_all(&bytes)?;
        let mut line = String::new();
        BufReader::new(self.0.stdout.as_mut().ok_or("no output")?).read_line(&mut line)?;
        let [seconds, count, sum] = line.split_whitespace().collect::<Vec<_>>()[..] else {
            return Err("the Bullet driver stopped".into());
        };
        Ok((seconds.parse()?, [count.parse()?, sum.parse()?]))
    }
}

struct Entry<'a> {
    name: &'static str,
    frame: Finder<'a>,
    seconds: Vec<f64>,
}

impl Entry<'_> {
    fn mean(&self) -> f64 {
        self.seconds.iter().sum::<f64>() / self.seconds.len() as f64
    }

    /// The 99th-percentile frame over the median frame.
    fn spikiness(&self) -> f64 {
        let mut sorted = self.seconds.clone();
        sorted.sort_by(f64::total_cmp);
        sorted[(99 * sorted.len()).div_ceil(100) - 1] / median(&sorted)
    }
}

/// [`PairFinder::find_unsorted`] without its check of the input, which no peer makes either.
fn unchecked_pairs<'a>(finder: &'a mut PairFinder, aabbs: &[Aabb]) -> Outcome<&'a [[u32; 2]]> {
    finder.run(aabbs)?;
    Ok(&finder.pairs)
}

fn main() -> Outcome {
    let bullet = peer("bullet")?.filter(|_| !flag("--only-bvh"));
    println!(
        "mean time per AABB per frame, in ns, including the first frame; * marks a run stopped early"
    );
    for scene in SCENES {
        for (count, frames) in SIZES {
            if wanted(&format!("{scene} {count}"))
                && (count < 1_000_000 || SCENES[..3].contains(&scene))
            {
                // At a million Bullet takes minutes per scene, so it gets one.
                let bullet = bullet.as_deref().filter(|_| count < 1_000_000 || scene == "uniform");
                measure(scene, count, frames, bullet)?;
            }
        }
    }
    Ok(())
}

/// The number of pairs, and the sum of (a + 1)(b + 1) over them.
fn checksum(pairs: &[[u32; 2]]) -> [u64; 2] {
    let products = pairs.iter().map(|&[a, b]| u64::from(a + 1) * u64::from(b + 1));
    [pairs.len() as u64, products.fold(0, u64::wrapping_add)]
}

/// A built-in scene with more or fewer bodies, at the same density.
fn scaled(name: &str, bodies: usize) -> Outcome<Scene> {
    #[derive(serde::Deserialize)]
    struct Group {
        count: f64,
        region: Option<[f64; 3]>,
    }
    #[derive(serde::Deserialize)]
    struct Sizes {
        r#box: [f64; 3],
        bodies: Vec<Group>,
    }
    let mut scene = Scene::load(name)?;
    let sizes: Sizes = toml::from_str(&scene.to_toml())?;
    let factor = bodies as f64 / sizes.bodies.iter().map(|group| group.count).sum::<f64>();
    let flat =
        sizes.bodies[0].region.map(|region| region.map(|side| side == 0.0)).unwrap_or_default();
    let longer = factor.powf(1.0 / flat.iter().filter(|&&flat| !flat).count() as f64);
    let stretched = |sides: [f64; 3]| {
        format!("{:?}", [0, 1, 2].map(|k| if flat[k] { sides[k] } else { sides[k] * longer }))
    };
    scene.set("box", stretched(sizes.r#box))?;
    for (index, group) in sizes.bodies.iter().enumerate() {
        scene.set(&format!("bodies.{index}.count"), (group.count * factor).round())?;
        if let Some(region) = group.region {
            scene.set(&format!("bodies.{index}.region"), stretched(region))?;
        }
    }
    Ok(scene)
}

fn measure(scene: &str, count: usize, frames: usize, bullet: Option<&Path>) -> Outcome {
    let pools = [pool(1)?, pool(2)?];
    let mut entries = Vec::new();
    let ours = [
        ("auto", "auto", 0),
        ("auto×2", "auto", 1),
        ("grid", "grid", 0),
        ("bvh", "bvh", 0),
        ("sap", "sap", 0),
        ("octree", "octree", 0),
    ];
    let taking_part = if flag("--no-peers") {
        3
    } else if count < 1_000_000 && !flag("--only-bvh") {
        6
    } else {
        4
    };
    let ours = ours.into_iter().take(taking_part);
    for (name, algorithm, pool) in ours.filter(|it| it.0 != "grid" || !flag("--only-bvh")) {
        let (mut finder, pool) = (PairFinder::new(algorithm.parse()?), &pools[pool]);
        let frame = move |aabbs: &[Aabb]| {
            let (seconds, pairs) = pool.install(|| timed(|| unchecked_pairs(&mut finder, aabbs)));
            Ok((seconds, checksum(pairs?)))
        };
        entries.push(Entry { name, frame: Box::new(frame), seconds: Vec::new() });
    }
    if let Some(program) = bullet {
        let mut driver = Bullet(
            Command::new(program)
                .arg(count.to_string())
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .spawn()?,
        );
        entries.push(Entry {
            name: "Bullet",
            frame: Box::new(move |aabbs| driver.frame(aabbs)),
            seconds: Vec::new(),
        });
    }

    let mut source = World::new(&scaled(scene, count)?)?;
    let mut pairs = 0;
    for frame in 0..frames {
        source.step()?;
        let (aabbs, mut agreed) = (source.aabbs(), None);
        for turn in 0..entries.len() {
            let index = (turn + frame) % entries.len();
            let entry = &mut entries[index];
            // Sweeps and octrees keep nothing between frames, so a short run measures them well.
            let is_stateless = ["sap", "octree"].contains(&entry.name);
            let is_slow = is_stateless || entry.mean() > TOO_SLOW.1 * count as f64;
            let stopped = entry.seconds.len() < frame || (frame >= TOO_SLOW.0 && is_slow);
            if !stopped || entry.name == "bvh" {
                let (seconds, found) = (entry.frame)(aabbs)?;
                entry.seconds.push(seconds);
                if *agreed.get_or_insert(found) != found {
                    return Err(format!(
                        "{} disagrees with the others on the pairs in frame {frame}",
                        entry.name
                    )
                    .into());
                }
            }
        }
        pairs += agreed.map_or(0, |found| found[0]);
    }

    print!("{scene} {count}, {:.2} pairs per AABB:", pairs as f64 / (count * frames) as f64);
    for entry in &entries {
        let mark = if entry.seconds.len() < frames { "*" } else { "" };
        print!(
            "  {} {:.1}{mark} ({:.2}×)",
            entry.name,
            1e9 * entry.mean() / count as f64,
            entry.mean() / entries[0].mean()
        );
    }
    println!("  auto p99/median {:.1}", entries[0].spikiness());
    Ok(())
}
