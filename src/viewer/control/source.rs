//! The scene file behind a controller: noticing edits, and saving under a new name.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use geometry::error::{Error, Result};

use crate::formats::output::write_whole;
use crate::scene::{Override, Scene};

type Stamp = Option<(SystemTime, u64)>;

#[derive(Clone)]
pub(crate) struct SceneSource {
    path: PathBuf,
    /// The command line's overrides, which are applied again on every reload.
    overrides: Vec<Override>,
    loaded: Stamp,
    seen: Stamp,
}

fn stamp(path: &Path) -> Stamp {
    let about = path.metadata().ok().filter(|about| about.is_file())?;
    Some((about.modified().ok()?, about.len()))
}

impl SceneSource {
    pub fn new(path: &Path, overrides: Vec<Override>) -> Self {
        Self { path: path.into(), overrides, loaded: stamp(path), seen: stamp(path) }
    }

    /// The same source, with the file's present state taken as loaded.
    pub(super) fn fresh(self) -> Self {
        Self::new(&self.path, self.overrides)
    }

    pub(super) fn name(&self) -> String {
        self.path.display().to_string()
    }

    pub fn load(&self) -> Result<Scene> {
        Scene::load_with(&self.path, &self.overrides)
    }

    pub(super) fn is_stale(&self) -> bool {
        stamp(&self.path) != self.loaded
    }

    /// Whether the file has changed, and was the same at the last poll, so that a save is over.
    pub(super) fn was_edited(&mut self) -> bool {
        let now = stamp(&self.path);
        let edited = std::mem::replace(&mut self.seen, now) == now && now != self.loaded;
        if edited {
            self.loaded = now;
        }
        edited
    }
}

/// A file name like the scene's that is not yet taken in the working folder.
pub(crate) fn free_name(scene: &str) -> String {
    let stem = Path::new(scene).file_stem().unwrap_or_default().to_string_lossy();
    let mut names = (1..).map(|number| format!("{stem}-{number}.toml"));
    names.find(|name| !Path::new(name).exists()).unwrap_or_default()
}

pub(super) fn save(scene: &Scene, path: &Path) -> Result<()> {
    if path.exists() {
        return Err(Error::at(path.display(), "the file exists").with_help("choose another name"));
    }
    write_whole(path, &scene.spec.to_toml())
}
