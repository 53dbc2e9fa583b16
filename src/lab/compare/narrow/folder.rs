//! A set of queries as a folder: `queries.csv`, and the mesh files that it names.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::io::Write;
use std::path::{Component, Path, PathBuf};

use geometry::error::{Error, Result};
use geometry::shape::mesh::Mesh;
use geometry::shape::mesh::soup::MAX_TRIANGLES;

use super::queries::{MAX_QUERIES, PairQuery, QuerySet};
use crate::base::text::composed;
use crate::formats::output::OutputFile;
use crate::formats::poses::{self, PoseRow, PoseTable};

const TABLE: &str = "queries.csv";

/// Refuses a folder whose files an export could overwrite, or be confused with.
pub(crate) fn check_unused(folder: &Path) -> Result<()> {
    let mut entries = match std::fs::read_dir(folder) {
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => return Ok(()),
        other => other.map_err(|cause| Error::io("write", folder, &cause))?,
    };
    match entries.next() {
        Some(_) => Err(Error::at(folder.display(), "the folder is not empty")
            .with_help("name a new folder for the queries, or empty this one")),
        None => Ok(()),
    }
}

impl QuerySet {
    /// The table is written last, so a folder that has one is complete.
    pub(crate) fn save(&self, folder: &Path) -> Result<()> {
        check_unused(folder)?;
        std::fs::create_dir_all(folder).map_err(|cause| Error::io("write", folder, &cause))?;
        let mut table = OutputFile::create(&folder.join(TABLE))?;
        for (index, mesh) in self.meshes.iter().enumerate() {
            write_obj(mesh, &folder.join(format!("mesh-{index}.obj")))?;
        }
        table.record(|out| {
            writeln!(out, "query,a,b,{},step,body_a,body_b", poses::NAMES.join(","))?;
            for PairQuery { number, meshes: [a, b], pose, origin } in &self.queries {
                write!(out, "{number},mesh-{a}.obj,mesh-{b}.obj")?;
                let mut numbers = pose.position().into_iter().chain(pose.rotation());
                numbers.try_for_each(|number| write!(out, ",{number:?}"))?;
                match origin {
                    Some((step, [a, b])) => writeln!(out, ",{step},{a},{b}")?,
                    None => writeln!(out, ",,,")?,
                }
            }
            Ok(())
        })?;
        table.finish()
    }

    pub(super) fn load(folder: &Path) -> Result<Self> {
        let mut rows = PoseTable::open_with(&folder.join(TABLE), &["a", "b"])?;
        let table = rows.table();
        let column = |name| table.column(name).expect("the header has every required name");
        let files = ["a", "b"].map(column);
        let numbered = table.column("query");
        let mut set = Self::default();
        let mut indices = HashMap::new();
        let mut numbers = HashSet::new();
        let mut triangles = 0;
        while let Some(PoseRow { pose, .. }) = rows.next_row()? {
            let table = rows.table();
            let row = set.queries.len();
            let number = numbered.map_or(Ok(row as u64), |column| table.whole(column, "query"))?;
            if row == MAX_QUERIES {
                let cause = "there are more than 5,000,000 queries, which is the limit";
                return Err(table.error(cause).past_limit());
            } else if !numbers.insert(number) {
                return Err(table.error(format_args!("query {number} is listed twice")));
            }
            let mut meshes = [0; 2];
            for (index, column) in meshes.iter_mut().zip(files) {
                let name = table.text(column);
                if !indices.contains_key(&*name) {
                    let mesh = load_mesh(folder, &name).map_err(|error| {
                        error.noting(format_args!("named on line {} of {TABLE}", table.line()))
                    })?;
                    triangles += mesh.faces.len() as u64;
                    if triangles > MAX_TRIANGLES {
                        let cause =
                            "the meshes have more than 20,000,000 triangles, which is the limit";
                        return Err(table.error(cause).past_limit());
                    }
                    indices.insert(name.to_string(), set.meshes.len() as u32);
                    set.meshes.push(mesh.into());
                }
                *index = indices[&*name];
            }
            set.queries.push(PairQuery { number, meshes, pose, origin: None });
        }
        if set.queries.is_empty() {
            return Err(Error::at(folder.join(TABLE).display(), "the table has no queries")
                .with_help("write one row per query below the header"));
        }
        Ok(set)
    }
}

fn load_mesh(folder: &Path, name: &str) -> Result<Mesh> {
    let is_plain = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    if name.is_empty() || !Path::new(name).components().all(is_plain) {
        let cause = format_args!("expected the name of a mesh file in this folder, found {name:?}");
        return Err(Error::at(folder.display(), cause));
    }
    let path = Path::new(name).iter().fold(folder.into(), |path: PathBuf, part| entry(&path, part));
    Mesh::load(path).inspect(Mesh::refine)
}

/// The entry of `folder` that is called `name` in any Unicode normal form.
fn entry(folder: &Path, name: &OsStr) -> PathBuf {
    let path = folder.join(name);
    if path.exists() {
        return path;
    }
    let key = |name: &OsStr| composed(&name.to_string_lossy());
    let mut entries = folder.read_dir().into_iter().flatten().flatten();
    entries.find(|entry| key(&entry.file_name()) == key(name)).map_or(path, |entry| entry.path())
}

/// With every digit, so that the mesh reads back exactly.
fn write_obj(mesh: &Mesh, path: &Path) -> Result<()> {
    let mut file = OutputFile::create(path)?;
    file.record(|out| {
        mesh.vertices().iter().try_for_each(|[x, y, z]| writeln!(out, "v {x:?} {y:?} {z:?}"))?;
        mesh.faces.iter().try_for_each(|[a, b, c]| writeln!(out, "f {} {} {}", a + 1, b + 1, c + 1))
    })?;
    file.finish()
}
