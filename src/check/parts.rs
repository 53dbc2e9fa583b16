//! An assembly's parts, from files and folders.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use geometry::bvh::surface::Fit;
use geometry::error::{Error, Result};
use geometry::files::{MeshObject, is_mesh_file, read_objects};
use geometry::shape::mesh::Mesh;
use geometry::shape::mesh::soup::MAX_TRIANGLES;

use rayon::prelude::*;

use super::names::{Names, PartSource};
use super::offset::offset;
use crate::base::text::{counted, listed};

/// After this many repairs have been reported, the rest are only counted.
const MAX_NOTES: usize = 10;

pub(crate) struct Part {
    pub name: String,
    pub mesh: Arc<Mesh>,
    /// How far its export may have moved a vertex.
    pub rounding: f64,
    /// The most recently built inset meshes, with their depth.
    inset_meshes: Mutex<Option<(f64, Arc<[Mesh]>)>>,
}

pub(crate) struct Assembly {
    pub parts: Vec<Part>,
    pub files: Vec<PathBuf>,
    pub(super) names: Names,
    /// The files of each unit that a format states.
    pub units: BTreeMap<&'static str, Vec<String>>,
}

impl Part {
    fn new(name: String, mesh: Mesh) -> Self {
        // Text keeps about seven digits. Far from the origin that would be a large share of the
        // part, so there only the rounding of an f32 is allowed for.
        let reach = mesh.radius_about_origin;
        let size = 2.0 * mesh.radius;
        let rounding = (1e-6 * reach).min(1e-3 * size).max(f64::from(f32::EPSILON) * reach);
        Self { name, mesh: mesh.into(), rounding, inset_meshes: Mutex::default() }
    }

    /// Whether the whole part is a solid.
    pub(super) fn is_solid(&self) -> bool {
        self.mesh.is_closed()
    }

    /// The surface moved inwards by `depth`. A part that is not a solid gives two meshes, one
    /// offset to each side.
    pub(super) fn inset_meshes(&self, depth: f64) -> Arc<[Mesh]> {
        let kept = || self.inset_meshes.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, inset_meshes)) = kept().as_ref().filter(|it| it.0 == depth) {
            return inset_meshes.clone();
        }
        let ways = [false, true].into_iter().take(if self.is_solid() { 1 } else { 2 });
        let inset_meshes: Arc<[Mesh]> =
            ways.map(|is_reversed| offset(&self.mesh, depth, is_reversed)).collect();
        *kept() = Some((depth, inset_meshes.clone()));
        inset_meshes
    }
}

impl Assembly {
    /// Each path is a mesh file, or a folder that is searched to any depth.
    pub fn load(paths: &[PathBuf], fit: Fit, stop: fn() -> bool) -> Result<Self> {
        let files = find_files(paths)?;
        let triangles = AtomicU64::new(0);
        let load = |file: &PathBuf| -> Result<Vec<(String, Mesh)>> {
            let check = |more: u64| match triangles.fetch_add(more, Ordering::Relaxed) + more {
                _ if stop() => Err(Error::interrupted("interrupted")),
                0..=MAX_TRIANGLES => Ok(()),
                _ => Err(Error::new(
                    "the parts have more than 20,000,000 triangles, which is the limit",
                )
                .past_limit()),
            };
            check(0)?;
            let objects = read_objects(file)?;
            check(objects.iter().map(MeshObject::triangle_count).sum())?;
            objects.into_par_iter().map(|it| check(0).map(|()| it.build(fit))).collect()
        };
        // In order, so that the error is the same on any number of threads.
        let loaded: Vec<_> = files.par_iter().map(load).collect();
        let loaded = loaded.into_iter().collect::<Result<Vec<_>>>()?;

        let mut sources = Vec::new();
        let mut units = BTreeMap::<_, Vec<_>>::new();
        for (file, objects) in files.iter().zip(&loaded) {
            let is_alone = objects.len() == 1;
            sources.extend(objects.iter().map(|(object, _)| PartSource { file, object, is_alone }));
            if let Some(unit) = objects[0].1.unit() {
                units.entry(unit).or_default().push(file.display().to_string());
            }
        }
        let (chosen, names) = Names::of(&sources);
        let meshes = loaded.into_iter().flatten().map(|(_, mesh)| mesh);
        let parts = chosen.into_iter().zip(meshes).map(|(name, mesh)| Part::new(name, mesh));
        Ok(Self { parts: parts.collect(), files, names, units })
    }

    pub fn rounding(&self, [a, b]: [usize; 2]) -> f64 {
        self.parts[a].rounding + self.parts[b].rounding
    }

    pub fn warnings(&self) -> Vec<String> {
        let notes = self
            .parts
            .iter()
            .flat_map(|part| part.mesh.notes().iter().map(|note| format!("{}: {note}", part.name)));
        let mut warnings: Vec<_> = notes.clone().take(MAX_NOTES).collect();
        let more = notes.skip(MAX_NOTES).count() as u64;
        warnings.extend((more > 0).then(|| {
            format!(
                "{}; `collision-lab inspect` shows a file's",
                counted(more, "more repair was made", "more repairs were made")
            )
        }));
        if self.units.len() > 1 {
            let each =
                self.units.iter().map(|(unit, files)| format!("{unit} in {}", listed(files)));
            warnings.push(format!(
                "the files disagree on their unit, and nothing is converted: {}",
                each.collect::<Vec<_>>().join("; ")
            ));
        }
        let open = self.parts.iter().filter(|part| !part.mesh.is_closed());
        let open: Vec<_> = open.map(|part| part.name.clone()).collect();
        if !open.is_empty() {
            warnings.push(format!(
                "an open surface has no inside, so a part that is buried in {} is not found: {}",
                if open.len() == 1 { "this one" } else { "one of these" },
                listed(&open)
            ));
        }
        if let [only] = &self.parts[..] {
            warnings.push(format!("{} is the only part, so there is no pair to check", only.name));
        }
        warnings
    }
}

/// In the order given, and by name within a folder. A file or a folder that is met twice counts
/// once.
fn find_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    let mut seen = HashSet::new();
    for path in paths {
        let mut stack = vec![path.clone()];
        let before = files.len();
        let mut is_repeat = false;
        while let Some(path) = stack.pop() {
            if !seen.insert(identity(&path)?) {
                is_repeat = true;
            } else if path.is_dir() {
                stack.extend(entries(&path)?.into_iter().rev());
            } else {
                files.push(path);
            }
        }
        if files.len() == before && !is_repeat {
            return Err(Error::at(
                path.display(),
                "the folder has no OBJ, STL, PLY, glTF, 3MF or COLLADA file",
            ));
        }
    }
    Ok(files)
}

/// Links to one file under different names are different parts, as copies would be.
fn identity(path: &Path) -> Result<PathBuf> {
    let resolved = path.canonicalize().map_err(|cause| Error::io("read", path, &cause))?;
    Ok(path
        .file_name()
        .filter(|_| path.is_file())
        .map_or(resolved.clone(), |name| resolved.join(name)))
}

/// A folder's mesh files and folders, without hidden ones such as the `._part.stl` that macOS
/// leaves.
fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = folder.read_dir().and_then(|all| all.map(|it| Ok(it?.path())).collect());
    let mut entries: Vec<PathBuf> = entries.map_err(|cause| Error::io("read", folder, &cause))?;
    entries.retain(|path| {
        let is_hidden = path.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"."));
        !is_hidden && (path.is_dir() || is_mesh_file(path))
    });
    entries.sort();
    Ok(entries)
}
