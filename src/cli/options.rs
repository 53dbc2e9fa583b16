//! The options of every command that runs a scene.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use geometry::error::{Error, Result};
use geometry::named::Named;

use crate::lab::sweep::plan::MAX_THREADS;
use crate::scene::{Override, Scene};

#[derive(clap::Args)]
pub(super) struct SceneOptions {
    /// A scene file, or the name of a built-in scene
    pub scene: PathBuf,
    /// Override a scene key, as in bodies.count=50 or broad_phase=octree (repeatable)
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// The number of steps to run [default: the scene's `steps`]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub steps: Option<u64>,
    /// The number of threads [default: one per core]
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = thread_count())]
    pub threads: Option<u16>,
}

pub(super) fn thread_count() -> clap::builder::RangedI64ValueParser<u16> {
    clap::value_parser!(u16).range(1..=i64::from(MAX_THREADS))
}

fn pool_of(threads: Option<u16>) -> rayon::ThreadPoolBuilder {
    rayon::ThreadPoolBuilder::new().num_threads(threads.map_or(0, usize::from))
}

/// Makes this thread one of the workers, so that a small step wakes no other thread.
pub(super) fn start_threads(threads: Option<u16>) -> Result<()> {
    let started = pool_of(threads).use_current_thread().build_global();
    started.map_err(|cause| Error::at("--threads", cause))
}

/// The two sides of an argument such as `--set KEY=VALUE`.
pub(super) fn key_and_value<'a>(flag: &str, argument: &'a str) -> Result<(&'a str, &'a str)> {
    argument.split_once('=').filter(|(key, _)| !key.trim().is_empty()).ok_or_else(|| {
        Error::at(format_args!("{flag} {argument}"), "expected KEY=VALUE")
            .with_help(format_args!("for example: {flag} bodies.count=50"))
    })
}

impl SceneOptions {
    pub fn load(&self) -> Result<Scene> {
        Scene::load_with(&self.scene, &self.overrides()?)
    }

    /// The overrides of `--set`, without that of `--steps`.
    pub fn changes(&self) -> Result<Vec<Override>> {
        let change = |argument: &String| {
            let (key, value) = key_and_value("--set", argument)?;
            Override::new(key, value, format_args!("--set {argument}"))
        };
        self.set.iter().map(change).collect()
    }

    pub fn overrides(&self) -> Result<Vec<Override>> {
        let steps = self.steps.map(|steps| Override::new("steps", &steps.to_string(), "--steps"));
        Ok(self.changes()?.into_iter().chain(steps.transpose()?).collect())
    }

    pub fn start_threads(&self) -> Result<()> {
        start_threads(self.threads)
    }

    /// A thread pool that does not include the calling thread.
    #[cfg(feature = "viewer")]
    pub fn pool(&self) -> Result<rayon::ThreadPool> {
        pool_of(self.threads).build().map_err(|cause| Error::at("--threads", cause))
    }
}

pub(super) fn named<T: Named + Send + Sync>() -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(T::ALL.iter().map(|choice| choice.name()))
        .try_map(|word| T::from_name(&word, Error::new))
}
