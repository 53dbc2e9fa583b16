//! Finds and reads the meshes that a URDF file names.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use geometry::error::{Error, Result};
use geometry::shape::mesh::Mesh;

pub(super) struct Meshes {
    /// The URDF file's.
    folder: PathBuf,
    package_dirs: Vec<PathBuf>,
    /// By path, and by the bits of their scale.
    loaded: HashMap<(PathBuf, [u64; 3]), Arc<Mesh>>,
}

impl Meshes {
    pub fn new(urdf: &Path, package_dirs: &[PathBuf]) -> Self {
        let file = std::path::absolute(urdf).unwrap_or_else(|_| urdf.into());
        let folder = file.parent().unwrap_or(&file).into();
        Self { folder, package_dirs: package_dirs.to_vec(), loaded: HashMap::new() }
    }

    pub fn get(&mut self, name: &str, scale: [f64; 3]) -> Result<Arc<Mesh>> {
        let path = self.find(name)?;
        let [plain, scaled] = [[1.0; 3], scale].map(|it| (path.clone(), it.map(f64::to_bits)));
        if !self.loaded.contains_key(&plain) {
            self.loaded.insert(plain.clone(), Mesh::load(&path)?.into());
        }
        if !self.loaded.contains_key(&scaled) {
            self.loaded.insert(scaled.clone(), self.loaded[&plain].scaled(scale)?.into());
        }
        Ok(self.loaded[&scaled].clone())
    }

    fn find(&self, name: &str) -> Result<PathBuf> {
        let name = name.trim().replace('\\', "/");
        let candidates = match name.split_once("://") {
            Some(("package" | "model", path)) => self.in_packages(path.trim_start_matches('/')),
            Some(("file", path)) => vec![self.folder.join(path)],
            _ => [&self.folder]
                .into_iter()
                .chain(&self.package_dirs)
                .map(|it| it.join(&name))
                .collect(),
        };
        candidates.into_iter().find(|it| it.is_file()).ok_or_else(|| {
            Error::new(format_args!("the collision mesh `{name}` was not found"))
                .of_kind(geometry::ErrorKind::Io(std::io::ErrorKind::NotFound))
                .with_help(
                    "give the folder of its package: --package-dir in the shell, or package_dirs",
                )
        })
    }

    /// Where `package/rest` may be, the likeliest first. A package's folder may have another name.
    fn in_packages(&self, path: &str) -> Vec<PathBuf> {
        let rest = path.split_once('/').map_or(path, |it| it.1);
        let listed = |variable: &str| {
            Vec::from_iter(std::env::split_paths(&std::env::var_os(variable).unwrap_or_default()))
        };
        let installed = listed("AMENT_PREFIX_PATH")
            .into_iter()
            .map(|it| it.join("share"))
            .chain(listed("ROS_PACKAGE_PATH"));
        let given = [path, rest]
            .into_iter()
            .flat_map(|end| self.package_dirs.iter().map(move |it| it.join(end)));
        let resolved = self.folder.canonicalize().unwrap_or_else(|_| self.folder.clone());
        let beside = self.folder.ancestors().chain(resolved.ancestors()).map(|it| it.join(path));
        let renamed = self.folder.ancestors().take(3).map(|it| it.join(rest));
        given
            .chain(beside)
            .chain(installed.filter(|it| it.is_absolute()).map(|it| it.join(path)))
            .chain(renamed)
            .collect()
    }
}
