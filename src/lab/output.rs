//! Writes a file so that its name never holds half a result.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::base::error::{Error, Result};

/// Data goes to `name.partial.ext`, which takes the real name once it is whole. Until then an
/// earlier file of that name is untouched, and a run that is cut short leaves what it had.
pub(crate) struct OutputFile {
    path: PathBuf,
    /// Absent for a pipe or a device, which cannot be replaced and is written directly.
    partial: Option<PathBuf>,
    writer: BufWriter<File>,
}

/// A path's extension in lower case.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

impl OutputFile {
    pub fn create(name: &Path) -> Result<Self> {
        // A link is followed, so that the file it points to is the one replaced.
        let path =
            if name.is_symlink() && name.is_file() { name.canonicalize().ok() } else { None };
        let path = path.unwrap_or_else(|| name.into());
        let special = path.exists() && !path.is_file();
        let partial =
            (!special).then(|| path.with_extension(format!("partial.{}", extension(&path))));
        let file = File::create(partial.as_ref().unwrap_or(&path))
            .map_err(|cause| Error::io("write", name, &cause))?;
        Ok(Self { path, partial, writer: BufWriter::with_capacity(1 << 16, file) })
    }

    /// Writes one whole record, such as a frame, through to the file.
    pub fn record(
        &mut self,
        write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<()> {
        write(&mut self.writer)
            .and_then(|()| self.writer.flush())
            .map_err(|cause| Error::io("write", &self.path, &cause))
    }

    /// Where the records are so far.
    pub fn so_far(&self) -> &Path {
        self.partial.as_ref().unwrap_or(&self.path)
    }

    /// Removes what was written, and leaves any earlier file of the name.
    #[cfg(feature = "viewer")]
    pub fn discard(self) {
        drop(self.writer);
        self.partial.map(fs::remove_file);
    }

    pub fn finish(self) -> Result<()> {
        drop(self.writer);
        let renamed = self.partial.map_or(Ok(()), |partial| fs::rename(partial, &self.path));
        renamed.map_err(|cause| Error::io("write", &self.path, &cause))
    }
}

pub(crate) fn write_whole(path: &Path, text: &str) -> Result<()> {
    let mut file = OutputFile::create(path)?;
    file.record(|out| out.write_all(text.as_bytes()))?;
    file.finish()
}
