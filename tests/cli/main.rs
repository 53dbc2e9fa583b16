//! The program, used as people and scripts use it.

mod assemblies;
mod boids;
mod check;
mod compare;
mod contacts;
mod continuous;
mod fits;
mod gates;
mod integrators;
mod lasting;
mod meshes;
mod names;
mod narrow;
mod particles;
mod poses;
mod query;
#[cfg(feature = "viewer")]
mod render;
mod report;
mod robots;
mod run;
mod sweep;
mod trust;
#[cfg(feature = "viewer")]
mod view;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::{Duration, Instant};

use serde_json::Value;

/// A folder to run the program in.
struct Lab(tempfile::TempDir);

impl Lab {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// `line` is split at spaces.
    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_collision-lab"));
        command.args(line.split_whitespace()).current_dir(self.0.path());
        command
    }

    /// Standard output and standard error, once the exit status is as expected.
    fn expect(&self, status: i32, line: &str) -> (String, String) {
        texts(status, self.command(line).output().unwrap())
    }

    /// Runs the program with every graphics driver hidden from it.
    #[cfg(feature = "gpu")]
    fn without_adapter(&self, line: &str) -> Output {
        let mut command = self.command(line);
        for drivers in ["VK_ICD_FILENAMES", "VK_DRIVER_FILES", "__EGL_VENDOR_LIBRARY_FILENAMES"] {
            command.env(drivers, self.path("none.json"));
        }
        command.output().unwrap()
    }

    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.expect(0, &format!("{line} --format json")).0).unwrap()
    }

    /// The state hash, which must be the same on any threads and at any SIMD level.
    fn one_hash(&self, line: &str) -> String {
        let hash =
            self.json(&format!("{line} --threads 1"))["state_hash"].as_str().unwrap().to_owned();
        for (level, threads) in [("baseline", 2), ("sse4.2", 3), ("avx2", 5), ("avx512", 2)] {
            let mut command = self.command(&format!("{line} --threads {threads}"));
            let output = command.env("COLLISION_LAB_SIMD", level).output().unwrap();
            if level == "baseline"
                || !String::from_utf8_lossy(&output.stderr).contains("has no SIMD level")
            {
                assert!(texts(0, output).0.contains(&hash), "{line}: {level}");
            }
        }
        hash
    }

    fn refuses(&self, line: &str, words: &str) {
        let (out, error) = self.expect(2, line);
        assert!(
            out.is_empty() && error.starts_with("error: ") && error.contains(words),
            "{line}: {error}"
        );
    }
}

fn texts(status: i32, output: Output) -> (String, String) {
    let [out, error] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(status), "{out}{error}");
    (out, error)
}

fn wait_until(what: &str, mut ready: impl FnMut() -> bool) {
    let start = Instant::now();
    while !ready() {
        assert!(start.elapsed() < Duration::from_secs(180), "waited too long for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
