//! What a sweep consists of, and how its points are numbered and shared out.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::scene::MAX_SEED;
use crate::scene::experiment::Published;

pub(super) const MAX_TRIALS: usize = 1_000_000;
/// Raise it whenever a change makes some scene move differently.
pub(super) const PHYSICS: u32 = 2;

pub(super) fn first_physics() -> u32 {
    1
}

/// Two folders hold parts of one sweep exactly when their designs are equal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Design {
    /// The scene as TOML, with every default filled in, before any key is varied.
    pub scene: String,
    /// The revision of the physics. Trials of different revisions are not of one sweep.
    #[serde(default = "first_physics")]
    pub physics: u32,
    /// A digest of each mesh file that some point uses, by its path.
    pub meshes: BTreeMap<String, String>,
    /// The same for each picture. It is optional in format 1.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub pictures: BTreeMap<String, String>,
    pub vary: Vec<Axis>,
    pub trials: u32,
    pub time_limit: Option<f64>,
    /// Whether trials ran in parallel, which makes their times unreliable.
    pub parallel: bool,
    /// Absent for one per core.
    pub threads: Option<u16>,
    pub published: Vec<Published>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Axis {
    pub key: String,
    pub values: Vec<Value>,
}

/// Shard `index` of `count`, numbered from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Shard {
    pub index: u32,
    pub count: u32,
}

impl Axis {
    /// Whether the key chooses how the work is done, rather than what the work is.
    pub fn is_algorithm(&self) -> bool {
        let table = self.key.split('.').next().unwrap_or("");
        ["broad_phase", "narrow_phase", "integrator", "threads", "octree", "grid"].contains(&table)
            || ["aabb_test", "pipeline", "continuous", "boids.device", "boids.workgroup_size"]
                .contains(&self.key.as_str())
    }

    pub fn label(&self, choice: usize) -> String {
        match &self.values[choice] {
            Value::String(word) => word.clone(),
            other => other.to_string(),
        }
    }
}

impl Design {
    pub fn points(&self) -> usize {
        self.vary.iter().fold(1, |count, axis| count.saturating_mul(axis.values.len()))
    }

    /// Which value each axis has at a point. The last axis changes fastest.
    pub fn choices(&self, mut point: usize) -> Vec<usize> {
        let mut choices = vec![0; self.vary.len()];
        for (choice, axis) in choices.iter_mut().zip(&self.vary).rev() {
            *choice = point % axis.values.len();
            point /= axis.values.len();
        }
        choices
    }

    /// A key's value at a point, if the key is varied.
    pub fn choice_of(&self, key: &str, point: usize) -> Option<String> {
        let mut chosen = self.vary.iter().zip(self.choices(point));
        chosen.find(|(axis, _)| axis.key == key).map(|(axis, choice)| axis.label(choice))
    }

    /// Numbers the combinations of the axes that `counts` accepts, and returns this point's.
    pub fn number_among(&self, point: usize, counts: impl Fn(&Axis) -> bool) -> usize {
        let chosen = self.vary.iter().zip(self.choices(point)).filter(|(axis, _)| counts(axis));
        chosen.fold(0, |number, (axis, choice)| number * axis.values.len() + choice)
    }

    /// Points with one workload differ only in their algorithms.
    pub fn workload(&self, point: usize) -> usize {
        self.number_among(point, |axis| !axis.is_algorithm())
    }

    /// Whether a shard runs a point. Workloads are dealt out in turn, so that each shard gets small
    /// and large ones. None runs a point that repeats another.
    pub fn is_on(&self, shard: Shard, point: usize) -> bool {
        self.workload(point) % shard.count as usize + 1 == shard.index as usize
            && self.original(point) == point
    }

    /// `key = value` for each axis that `counts` accepts.
    pub fn describe(&self, point: usize, counts: impl Fn(&Axis) -> bool) -> String {
        let chosen = self.vary.iter().zip(self.choices(point)).filter(|(axis, _)| counts(axis));
        chosen
            .map(|(axis, choice)| format!("{} = {}", axis.key, axis.label(choice)))
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// A scene file that repeats this sweep.
    pub fn to_scene_file(&self, title: Option<&str>, plot: &[String]) -> String {
        #[derive(Serialize)]
        struct Sweep<'a> {
            title: Option<&'a str>,
            #[serde(skip_serializing_if = "<[_]>::is_empty")]
            plot: &'a [String],
            trials: u32,
            time_limit: Option<f64>,
            vary: serde_json::Map<String, Value>,
            #[serde(skip_serializing_if = "<[_]>::is_empty")]
            published: &'a [Published],
        }
        let vary =
            self.vary.iter().map(|axis| (axis.key.clone(), axis.values.clone().into())).collect();
        let sweep = Sweep {
            title,
            plot,
            trials: self.trials,
            time_limit: self.time_limit,
            vary,
            published: &self.published,
        };
        let table = toml::to_string(&BTreeMap::from([("sweep", sweep)])).unwrap_or_default();
        let threads =
            self.threads.map(|threads| format!(" --threads {threads}")).unwrap_or_default();
        let parallel = if self.parallel { " --parallel" } else { "" };
        format!(
            "# To repeat: collision-lab sweep sweep.toml{threads}{parallel} -o again\n{}\n{table}",
            self.scene
        )
    }
}

/// Trial 1 is the scene as `run` has it. The stride keeps nearby seeds' trials distinct.
pub(crate) fn trial_seed(seed: u64, trial: u32) -> u64 {
    (seed + u64::from(trial - 1) * 1_000_000) & MAX_SEED
}

impl Shard {
    pub const WHOLE: Self = Self { index: 1, count: 1 };

    pub fn is_valid(self) -> bool {
        (1..=self.count).contains(&self.index) && self.count <= 100_000
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text
            .split_once('/')
            .and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        let shard =
            parts.map(|(index, count)| Self { index, count }).filter(|shard| shard.is_valid());
        shard.ok_or("expected I/N with I from 1 to N, such as 2/8, and N at most 100,000")
    }
}

impl Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}
