//! `manifest.json`: what a folder's results are of, and what they were measured on.

use std::fmt::{self, Display};
use std::path::Path;
use std::process::Command;

use geometry::error::{Error, Result};
use serde::{Deserialize, Serialize};

use super::design::{Design, MAX_TRIALS, Shard, first_physics};
use super::trial::Trial;
use crate::formats::output::write_whole;
use crate::scene::saved;

pub(crate) const FILE: &str = "manifest.json";
const FORMAT: u64 = 1;

#[derive(Serialize, Deserialize)]
pub(crate) struct Manifest {
    format: u64,
    /// True if `report` put the folder together from others. False if its trials are the originals.
    pub merged: bool,
    /// The heading of a page of several sweeps.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    pub sweeps: Vec<Sweep>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Sweep {
    pub name: String,
    /// The report's heading and extra fields. They may change when the sweep is resumed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub plot: Vec<String>,
    #[serde(flatten)]
    pub design: Design,
    pub runs: Vec<RunInfo>,
    #[serde(skip)]
    pub trials: Vec<Trial>,
}

/// Where some of the trials ran.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct RunInfo {
    pub shard: Shard,
    pub version: String,
    pub machine: Machine,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Machine {
    cpu: String,
    /// The threads that a trial has unless the sweep says otherwise.
    threads: usize,
    simd: String,
    system: String,
}

impl Sweep {
    /// Makes a field the first of those that are plotted, which leads the report.
    pub fn plot_first(&mut self, field: &str) {
        self.plot.retain(|known| known != field);
        self.plot.insert(0, field.into());
    }

    pub fn to_scene_file(&self) -> String {
        self.design.to_scene_file(self.title.as_deref(), &self.plot)
    }
}

impl RunInfo {
    pub fn here(shard: Shard) -> Result<Self> {
        let machine = Machine {
            cpu: processor_name().unwrap_or_else(|| "an unknown processor".into()),
            threads: rayon::current_num_threads(),
            simd: geometry::math::simd::chosen()?.0.into(),
            system: format!("{} {}", std::env::consts::OS, std::env::consts::ARCH),
        };
        Ok(Self { shard, version: env!("CARGO_PKG_VERSION").into(), machine })
    }
}

fn processor_name() -> Option<String> {
    let name = match std::env::consts::OS {
        "windows" => std::env::var("PROCESSOR_IDENTIFIER").ok()?,
        "macos" => {
            let output = Command::new("sysctl").args(["-n", "machdep.cpu.brand_string"]).output();
            String::from_utf8(output.ok()?.stdout).ok()?
        }
        _ => name_in_cpuinfo(&std::fs::read_to_string("/proc/cpuinfo").ok()?)?,
    };
    Some(name.trim().to_owned()).filter(|name| !name.is_empty())
}

/// Linux names an x86 processor, but gives only the numbers of an Arm processor's maker and core.
fn name_in_cpuinfo(text: &str) -> Option<String> {
    let value = |key: &str| {
        let mut fields = text.lines().filter_map(|line| line.split_once(':'));
        fields.find(|(name, _)| name.trim() == key).map(|(_, value)| value.trim())
    };
    value("model name").map(String::from).or_else(|| {
        Some(format!("Arm implementer {} part {}", value("CPU implementer")?, value("CPU part")?))
    })
}

impl Display for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let threads = crate::base::text::counted(self.threads as u64, "thread", "threads");
        write!(f, "{}, {threads}, {}, {}", self.cpu, self.simd, self.system)
    }
}

impl Manifest {
    pub fn new(merged: bool, sweeps: Vec<Sweep>) -> Self {
        Self { format: FORMAT, merged, title: None, sweeps }
    }

    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        let text = crate::base::text::read(&path, 64 << 20)?;

        let invalid = |cause| {
            Error::at(path.display(), format_args!("this is not a sweep's manifest: {cause}"))
        };
        let loose: serde_json::Value = serde_json::from_str(&text).map_err(invalid)?;
        if loose["format"].as_u64() > Some(FORMAT) {
            let cause = format_args!(
                "the format is {}, and this program reads up to {FORMAT}",
                loose["format"]
            );
            return Err(Error::at(path.display(), cause).with_help("install a newer collision-lab"));
        }
        let mut manifest: Self = serde_json::from_str(&text).map_err(invalid)?;
        for Sweep { design, .. } in &mut manifest.sweeps {
            design.scene = match design.physics == first_physics() {
                true => saved::with_first_defaults(&design.scene),
                false => saved::migrate(&design.scene),
            };
        }
        let sound = |Sweep { design, runs, .. }: &Sweep| {
            (1..=MAX_TRIALS).contains(&design.points().saturating_mul(design.trials as usize))
                && !runs.is_empty()
                && runs.iter().all(|run| run.shard.is_valid())
        };
        if manifest.sweeps.is_empty() || !manifest.sweeps.iter().all(sound) {
            return Err(Error::at(
                path.display(),
                "a sweep's points, trials or shards are missing or out of range",
            ));
        }
        Ok(manifest)
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        write_whole(
            &folder.join(FILE),
            &(serde_json::to_string_pretty(self).map_err(Error::new)? + "\n"),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cpuinfo_names_x86_and_arm_processors() {
        let x86 = "model\t\t: 17\nmodel name\t: AMD EPYC 9654\n";
        assert_eq!(name_in_cpuinfo(x86).unwrap(), "AMD EPYC 9654");
        let arm = "CPU implementer\t: 0x41\nCPU part\t: 0xd0c\n";
        assert_eq!(name_in_cpuinfo(arm).unwrap(), "Arm implementer 0x41 part 0xd0c");
        assert_eq!(name_in_cpuinfo("processor\t: 0\n"), None);
    }
}
