//! What the benchmarks share: timing, choosing cases, and building a peer's driver.
#![allow(dead_code, reason = "each benchmark uses its own part of this module")]

pub mod fcl;
pub mod poses;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

pub fn timed<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let start = Instant::now();
    let result = std::hint::black_box(work());
    (start.elapsed().as_secs_f64(), result)
}

pub fn median(samples: &[f64]) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[sorted.len() / 2]
}

/// The median of the round-by-round ratios, with the least and the greatest.
pub fn ratio(slower: &[f64], faster: &[f64]) -> String {
    let mut ratios: Vec<f64> = slower.iter().zip(faster).map(|(s, f)| s / f).collect();
    ratios.sort_by(f64::total_cmp);
    format!("{:.2}× ({:.2}–{:.2})", median(&ratios), ratios[0], ratios[ratios.len() - 1])
}

/// Whether a case's name has every word given after `cargo bench --`.
pub fn wanted(case: &str) -> bool {
    let mut words = std::env::args().skip(1).filter(|word| !word.starts_with('-'));
    words.all(|word| case.split([' ', ',']).any(|part| part == word))
}

pub fn flag(name: &str) -> bool {
    std::env::args().any(|word| word == name)
}

pub fn scratch(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

/// The name of the instruction set in use.
pub fn simd_level() -> Outcome<&'static str> {
    Ok(geometry::math::simd::chosen()?.0)
}

pub fn pool(threads: usize) -> Outcome<rayon::ThreadPool> {
    Ok(rayon::ThreadPoolBuilder::new().num_threads(threads).build()?)
}

/// A command's standard output, or an error with what it said if it failed.
pub fn output(command: &mut Command) -> Outcome<String> {
    let done = command.output()?;
    if !done.status.success() {
        return Err(format!("{command:?}: {}", String::from_utf8_lossy(&done.stderr)).into());
    }
    Ok(String::from_utf8(done.stdout)?)
}

/// Compiles `benches/peers/NAME.cpp`, if pkg-config knows the library of that name.
pub fn peer(name: &str) -> Outcome<Option<PathBuf>> {
    let flags = output(Command::new("pkg-config").args(["--cflags", "--libs", name]));
    let Some(flags) = flags.ok().filter(|_| !flag("--no-peers")) else {
        println!("{name} is skipped: it needs lib{name}-dev, pkg-config and a C++ compiler");
        return Ok(None);
    };
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("benches/peers/{name}.cpp"));
    let program = scratch(name);
    let modified = |path: &Path| path.metadata().and_then(|about| about.modified()).ok();
    if modified(&program) < modified(&source) {
        let mut compile = Command::new("c++");
        compile.arg(&source).args(flags.split_whitespace());
        output(compile.args(["-std=c++17", "-O3", "-DNDEBUG", "-o"]).arg(&program))?;
    }
    Ok(Some(program))
}
