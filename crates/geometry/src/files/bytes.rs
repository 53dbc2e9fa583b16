//! Reading a whole file within a limit on its size, and decoding it as text.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::error::{Error, Result};

/// Reads at most `limit` bytes, and refuses a file with more.
pub fn read(path: &Path, limit: u64) -> Result<String> {
    Ok(decode(&read_bytes(path, limit)?).into_owned())
}

pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let too_large = path.metadata().is_ok_and(|about| about.len() > limit);
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(if too_large { 0 } else { limit + 1 }).read_to_end(&mut bytes))
        .map_err(|cause| Error::io("read", path, &cause))?;
    if too_large || bytes.len() as u64 > limit {
        return Err(Error::at(
            path.display(),
            format_args!("the file is larger than the limit of {} MiB", limit >> 20),
        )
        .past_limit());
    }
    Ok(bytes)
}

/// UTF-16 by its byte-order mark, otherwise UTF-8; the mark is dropped. A byte from an older code
/// page becomes U+FFFD, which is harmless in a comment and an error anywhere else.
pub fn decode(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}
