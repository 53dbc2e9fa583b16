//! Finds the files of a check in the paths that it is given.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use geometry::error::{Error, Result};
use geometry::files::{FORMATS, is_mesh_file};

use crate::base::text::listed;

/// Formats that hold parts, and that are not read. A check that passed over one would be incomplete.
const UNREAD_FORMATS: &str = "3dm 3ds 3dxml amf asm blend brep brp catpart catproduct cgr dgn dwg dxf \
    f3d f3z fbx fcstd iam ifc iges igs ipt jt off p21 par prt psm rfa rvt sab sat scad scdoc skp sldasm \
    sldprt smt stpz stpx usd usda usdc usdz urdf vrml vtk vtp wrl x3d x_b x_t xmt_txt";

/// In the order given, and by name within a folder. A file or a folder that is met twice counts
/// once.
pub(super) fn find_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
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
                format_args!("the folder has no {FORMATS} file"),
            ));
        }
    }
    let unread = files.iter().filter(|it| is_unread_model(it));
    let unread = Vec::from_iter(unread.map(|it| it.display().to_string()));
    match unread.is_empty() {
        true => Ok(files),
        false => Err(Error::new(format_args!("the parts in {} cannot be read", listed(&unread)))
            .with_help("export them as STEP, or name only the files to check")),
    }
}

/// Links to one file under different names are different parts, as copies would be.
pub(super) fn identity(path: &Path) -> Result<PathBuf> {
    let resolved = path.canonicalize().map_err(|cause| Error::io("read", path, &cause))?;
    Ok(path
        .file_name()
        .filter(|_| path.is_file())
        .map_or(resolved.clone(), |name| resolved.join(name)))
}

/// Also one with a version or a compression after its format, such as `shaft.prt.3` or `shaft.stl.gz`.
fn is_unread_model(path: &Path) -> bool {
    let ending = crate::formats::output::extension(path);
    let is_suffix = ["gz", "zip", "xz"].contains(&ending.as_str()) || ending.parse::<u32>().is_ok();
    let inner = path.with_extension("");
    UNREAD_FORMATS.split_whitespace().any(|format| format == ending)
        || (is_suffix && (is_mesh_file(&inner) || is_unread_model(&inner)))
}

/// A folder's models and folders, without hidden ones such as the `._part.stl` that macOS leaves, or
/// the lock files of CAD programs.
fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = folder.read_dir().and_then(|all| all.map(|it| Ok(it?.path())).collect());
    let mut entries: Vec<PathBuf> = entries.map_err(|cause| Error::io("read", folder, &cause))?;
    entries.retain(|path| {
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        let is_hidden = name.starts_with(b".") || name.starts_with(b"~$");
        !is_hidden && (path.is_dir() || is_mesh_file(path) || is_unread_model(path))
    });
    entries.sort();
    Ok(entries)
}
