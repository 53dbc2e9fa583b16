//! A sweep's folder: locking it, resuming in it, and adding to it a trial at a time.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

use geometry::error::{Error, Result};

use super::design::{Design, first_physics};
use super::manifest::{self, Manifest, Sweep};
use super::trial::Trial;
use super::{inputs, results};
use crate::formats::output::write_whole;
use crate::formats::records;
use crate::scene::saved;

const SCENE_FILE: &str = "sweep.toml";
const ELSEWHERE: &str = "choose another folder with -o, or delete this one";

/// The right to write in a folder, held until this is dropped or the process ends.
pub(crate) struct FolderLock {
    _lock: File,
    /// What the folder holds already.
    pub manifest: Option<Manifest>,
}

impl FolderLock {
    /// Rejects a folder that is in use, or that has files with a sweep's names but no manifest.
    pub fn acquire(folder: &Path) -> Result<Self> {
        let failed = |cause| Error::io("write", folder, &cause);
        let has_manifest = || folder.join(manifest::FILE).exists();
        let ours = [results::FILE, SCENE_FILE, "summary.csv", "report.html", "charts"];
        if let Some(name) = ours.iter().find(|name| folder.join(name).exists() && !has_manifest()) {
            return Err(Error::at(
                folder.display(),
                format_args!("the folder has a {name} that was not written by a sweep"),
            )
            .with_help(ELSEWHERE));
        }
        fs::create_dir_all(folder).map_err(failed)?;
        let lock = File::create(folder.join(".lock")).map_err(failed)?;
        // Some network file systems have no locks, which is no reason to refuse them.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Error::at(
                folder.display(),
                "a sweep or report is writing to this folder now",
            )
            .with_help("wait for it, or give each shard a folder of its own"));
        }
        Ok(Self {
            _lock: lock,
            manifest: has_manifest().then(|| Manifest::read(folder)).transpose()?,
        })
    }
}

/// A folder's sweeps with their trials.
pub(crate) fn load(folder: &Path) -> Result<Vec<Sweep>> {
    if !folder.join(manifest::FILE).exists() {
        let cause = if folder.is_dir() {
            "the folder has no manifest.json"
        } else {
            "there is no such folder"
        };
        return Err(Error::at(folder.display(), cause)
            .with_help("name a folder that `collision-lab sweep -o` wrote"));
    }
    let mut sweeps = Manifest::read(folder)?.sweeps;
    let path = folder.join(results::FILE);
    if path.exists() {
        results::read(&path, &mut sweeps)?;
    }
    Ok(sweeps)
}

pub(crate) struct Folder {
    pub sweep: Sweep,
    path: PathBuf,
    /// Open only while rows are appended: some file systems refuse to replace an open file.
    results: Option<File>,
    _folder_lock: FolderLock,
}

impl Folder {
    /// Starts `sweep`, which has one run and no trials, or picks up where the same sweep stopped.
    /// If it `has_first_physics` at every point, it may continue one from that revision.
    pub fn open(folder: &Path, mut sweep: Sweep, has_first_physics: bool) -> Result<Self> {
        let mut folder_lock = FolderLock::acquire(folder)?;
        let path = folder.join(results::FILE);
        if let Some(before) = folder_lock.manifest.take() {
            match_stored_picture_digests(&before.sweeps[0].design, &mut sweep.design);
            if before.sweeps[0].design.physics == first_physics() && has_first_physics {
                sweep.design.physics = first_physics();
                sweep.design.scene = saved::with_first_defaults(&sweep.design.scene);
            }
            if let Some(difference) = difference(&before, &sweep) {
                let cause = format_args!("the folder holds a different sweep: {difference}");
                return Err(Error::at(folder.display(), cause).with_help(ELSEWHERE));
            }
            let here = std::mem::replace(&mut sweep.runs, before.sweeps[0].runs.clone()).remove(0);
            if path.exists() {
                results::read(&path, std::slice::from_mut(&mut sweep))?;
            }
            let points =
                (0..sweep.design.points()).filter(|&point| sweep.design.is_on(here.shard, point));
            if !sweep.runs.contains(&here)
                && sweep.trials.len() < points.count() * sweep.design.trials as usize
            {
                sweep.runs.push(here);
            }
        }
        Manifest::new(false, vec![sweep.clone()]).write(folder)?;
        write_whole(&folder.join(SCENE_FILE), &sweep.to_scene_file())?;
        // Rewrite the whole table, since a spreadsheet may have saved it in another dialect of CSV.
        write_whole(&path, &table(&sweep))?;
        Ok(Self { sweep, path, results: None, _folder_lock: folder_lock })
    }

    pub fn add(&mut self, trial: Trial) -> Result<()> {
        let row = records::csv_row(&trial.record(&self.sweep.design));
        let failed = |cause| Error::io("write", &self.path, &cause);
        let open = || OpenOptions::new().append(true).open(&self.path);
        let results = self.results.take().map_or_else(open, Ok).map_err(failed)?;
        self.results.insert(results).write_all(row.as_bytes()).map_err(failed)?;
        self.sweep.trials.push(trial);
        Ok(())
    }

    /// Puts the rows in order of point and trial, however often the sweep was resumed.
    pub fn sort(&mut self) -> Result<()> {
        self.results = None;
        self.sweep.trials.sort_by_key(|trial| (trial.point, trial.number));
        write_whole(&self.path, &table(&self.sweep))
    }
}

/// Format 1 allows a manifest without the digests of its pictures. Such a sweep resumes without
/// them too, so that its design stays equal to that of its other shards.
fn match_stored_picture_digests(stored: &Design, planned: &mut Design) {
    if stored.pictures.is_empty() {
        planned.pictures.clear();
    }
}

fn table(sweep: &Sweep) -> String {
    let rows = sweep.trials.iter().map(|trial| records::csv_row(&trial.record(&sweep.design)));
    results::header(&sweep.design) + &rows.collect::<String>()
}

fn difference(before: &Manifest, now: &Sweep) -> Option<String> {
    let old = &before.sweeps[0].design;
    let new = &now.design;
    let old_run = &before.sweeps[0].runs[0];
    let new_run = &now.runs[0];
    let scene_line = old.scene.lines().zip(new.scene.lines()).find(|(old, new)| old != new);
    let differences = [
        (before.merged, "`report` merged it from other folders".into()),
        (old.physics != new.physics, "its trials had the physics of another release".into()),
        (
            old.scene != new.scene,
            scene_line.map_or("its scene has other keys".into(), |(old, new)| {
                format!("its scene has `{old}`, not `{new}`")
            }),
        ),
        (old.vary != new.vary, "it varies other keys or values".into()),
        (
            (&old.meshes, &old.pictures) != (&new.meshes, &new.pictures),
            inputs::replaced(old, new)
                .map_or("it reads other files".into(), |path| format!("{path} has changed")),
        ),
        (old.trials != new.trials, format!("it has {} trials, not {}", old.trials, new.trials)),
        (old != new, "its time limit, threads, --parallel or published figures differ".into()),
        (
            old_run.shard != new_run.shard,
            format!("it is shard {}, not {}", old_run.shard, new_run.shard),
        ),
        (
            old_run.version != new_run.version,
            format!("version {} of the program made it", old_run.version),
        ),
    ];
    differences.into_iter().find(|(differs, _)| *differs).map(|(_, how)| how)
}
