//! The names of output files, and which names mean one file.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use geometry::error::{Error, Result};

const PARTIAL: &str = "partial";
/// As in Linux. It ends a loop of links.
const MAX_LINKS: usize = 40;

/// A path's extension in lower case.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// `name.partial.ext` for `name.ext`.
pub(super) fn partial(path: &Path) -> PathBuf {
    path.with_extension(PARTIAL).with_added_extension(path.extension().unwrap_or_default())
}

/// Whether it is the name that some output has until it is whole.
pub(crate) fn is_partial(path: &Path) -> bool {
    let inner = path.file_stem().and_then(|stem| Path::new(stem).extension());
    let is_mark = |part: &OsStr| part.eq_ignore_ascii_case(PARTIAL);
    inner.into_iter().chain(path.extension()).any(is_mark)
}

/// The file that a symbolic link points to, which need not exist yet.
pub(super) fn follow_links(name: &Path) -> PathBuf {
    let mut path = name.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(target) = path.read_link() else { break };
        path.pop();
        path.push(target);
    }
    path
}

/// Rejects two outputs that are one file, and an output that would replace one of `inputs`. Each
/// output comes with the option that names it.
pub(crate) fn check_distinct(outputs: &[(&str, Option<&Path>)], inputs: &[&Path]) -> Result<()> {
    let outputs: Vec<_> =
        outputs.iter().filter_map(|&(option, path)| Some((option, path?))).collect();
    for (index, &(option, path)) in outputs.iter().enumerate() {
        if let Some((other, _)) = outputs[..index].iter().find(|other| is_same(other.1, path)) {
            return Err(Error::at(option, format_args!("{other} names the same file")));
        }
        let unfinished = partial(&follow_links(path));
        let is_replaced = |input: &&&Path| is_same(input, path) || is_same(input, &unfinished);
        if let Some(input) = inputs.iter().find(is_replaced) {
            let cause = format_args!(
                "writing {} would replace {}, which this run reads",
                path.display(),
                input.display()
            );
            return Err(Error::at(option, cause).with_help("choose another name"));
        }
    }
    Ok(())
}

fn is_same(a: &Path, b: &Path) -> bool {
    // Comparing opens the files, and opening a pipe would wait for its other end.
    if a.is_file() && b.is_file() {
        return same_file::is_same_file(a, b).unwrap_or(false);
    }
    let resolved = |path: &Path| {
        let path = std::path::absolute(follow_links(path)).ok()?;
        Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
    };
    resolved(a).is_some_and(|a| Some(a) == resolved(b))
}
