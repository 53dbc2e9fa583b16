//! Opens a file for one writer. While another holds it, the error's kind is `WouldBlock`.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::Path;

use same_file::Handle;

/// A new, empty file at `path`.
///
/// What an ended run left there is unlinked rather than truncated, since the name may be a link to
/// a file of the user's, or a program may be reading it.
pub(super) fn new_file(path: &Path) -> io::Result<File> {
    // Each further attempt follows a change that another writer made to the name.
    for _ in 0..8 {
        match File::create_new(path) {
            Ok(file) if lock_at(&file, path)? => return Ok(file),
            Ok(_) => {}
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => match remove_stale(path) {
                Err(cause) if cause.kind() != ErrorKind::NotFound => return Err(cause),
                _ => {}
            },
            Err(cause) => return Err(cause),
        }
    }
    Err(ErrorKind::WouldBlock.into())
}

/// Opens a pipe or a device. Only a pipe is locked: any number of runs may share the null device.
pub(super) fn stream(path: &Path) -> io::Result<File> {
    let file = File::create(path)?;
    #[cfg(unix)]
    if std::os::unix::fs::FileTypeExt::is_fifo(&file.metadata()?.file_type()) {
        lock(&file)?;
    }
    Ok(file)
}

fn remove_stale(path: &Path) -> io::Result<()> {
    if !path.symlink_metadata()?.is_file() {
        return fs::remove_file(path);
    }
    let file = File::options().write(true).open(path)?;
    if lock_at(&file, path)? { fs::remove_file(path) } else { Ok(()) }
}

/// Locks `file`, and says whether `path` still names it: its last holder may have renamed it.
fn lock_at(file: &File, path: &Path) -> io::Result<bool> {
    lock(file)?;
    match Handle::from_path(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(false),
        named => Ok(named? == Handle::from_file(file.try_clone()?)?),
    }
}

fn lock(file: &File) -> io::Result<()> {
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Err(ErrorKind::WouldBlock.into()),
        // Some network file systems have no locks, which is no reason to refuse them.
        _ => Ok(()),
    }
}
