//! Writes a file so that its name never holds half a result, and so that it has one writer.

mod lock;
mod paths;

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use geometry::error::{Error, Result};

pub(crate) use paths::{check_distinct, extension, is_partial};

/// Data goes to `name.partial.ext`, which takes the real name once it is whole. Until then an
/// earlier file of that name is untouched, and a run that is cut short leaves what it had.
pub(crate) struct OutputFile {
    path: PathBuf,
    /// Absent for a pipe or a device, which cannot be replaced and is written directly.
    partial: Option<PathBuf>,
    /// Its file is locked for as long as it is open.
    writer: BufWriter<File>,
}

/// Waits until no file holds half a record, and keeps it so while the guard lives.
pub(crate) fn between_records() -> MutexGuard<'static, ()> {
    static WRITING: Mutex<()> = Mutex::new(());
    WRITING.lock().unwrap_or_else(PoisonError::into_inner)
}

impl OutputFile {
    /// Fails if this process or another is writing the same file, under any spelling of its path.
    pub fn create(name: &Path) -> Result<Self> {
        let is_stream = name.exists() && !name.is_file();
        let path = if is_stream { name.into() } else { paths::follow_links(name) };
        // Otherwise finishing this file would replace the unfinished file of another run.
        if !is_stream && is_partial(&path) {
            return Err(Error::at(path.display(), "`.partial` marks a file that is unfinished")
                .with_help("choose a name without it"));
        }
        let partial = (!is_stream).then(|| paths::partial(&path));
        let file = partial.as_deref().map_or_else(|| lock::stream(&path), lock::new_file);
        let file = file.map_err(|cause| match cause.kind() {
            io::ErrorKind::WouldBlock => {
                let busy = io::Error::new(cause.kind(), "another run is writing this file");
                Error::io("write", name, &busy).with_help("wait for it, or choose another name")
            }
            _ => Error::io("write", name, &cause),
        })?;
        Ok(Self { path, partial, writer: BufWriter::with_capacity(1 << 16, file) })
    }

    /// Writes one whole record, such as a frame, through to the file.
    pub fn record(
        &mut self,
        write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<()> {
        // A pipe's reader may stall for ever, so nothing waits for a pipe's record.
        let _writing = self.is_seekable().then(between_records);
        write(&mut self.writer)
            .and_then(|()| self.writer.flush())
            .map_err(|cause| Error::io("write", &self.path, &cause))
    }

    /// False for a pipe or a device.
    pub fn is_seekable(&self) -> bool {
        self.partial.is_some()
    }

    /// Where the records are so far.
    pub fn so_far(&self) -> &Path {
        self.partial.as_ref().unwrap_or(&self.path)
    }

    /// Removes what was written, and leaves any earlier file of the name.
    pub fn discard(self) {
        self.partial.map(fs::remove_file);
    }

    /// The lock outlasts the renaming, so that no other run can take the partial file first.
    pub fn finish(self) -> Result<()> {
        let renamed = self.partial.map_or(Ok(()), |partial| fs::rename(partial, &self.path));
        renamed.map_err(|cause| Error::io("write", &self.path, &cause))
    }
}

pub(crate) fn write_whole(path: &Path, text: &str) -> Result<()> {
    let mut file = OutputFile::create(path)?;
    file.record(|out| out.write_all(text.as_bytes()))?;
    file.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn writers_that_race_for_one_name_never_mix_their_records() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("raced.txt");
        let race = |letter: u8| {
            let mut wins = 0;
            while wins < 100 {
                match OutputFile::create(&path) {
                    Ok(mut file) => {
                        (0..8).for_each(|_| file.record(|out| out.write_all(&[letter])).unwrap());
                        file.finish().unwrap();
                        let held = fs::read(&path).unwrap();
                        assert_eq!(held, [held[0]; 8]);
                        wins += 1;
                    }
                    Err(error) => assert!(error.message().contains("another run"), "{error}"),
                }
            }
        };
        std::thread::scope(|scope| {
            b"abc".iter().for_each(|&letter| _ = scope.spawn(move || race(letter)))
        });
    }
}
