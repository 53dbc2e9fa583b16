//! The bytes of a glTF file's buffer views, with every access checked against its bounds.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::{Component, Path};

use base64::Engine;

use super::document::{Document, Whole};
use super::meshopt;
use crate::error::ErrorKind;
use crate::files::parse::MAX_FILE_BYTES;
use crate::shape::mesh::soup::PAST_LIMIT;

pub(super) struct Buffers<'a> {
    document: &'a Document,
    /// Of a GLB file.
    chunk: Option<&'a [u8]>,
    folder: &'a Path,
    /// Only those that shape the mesh are read.
    loaded: HashMap<usize, Cow<'a, [u8]>>,
    /// The buffer views that were compressed.
    decompressed: HashMap<usize, Vec<u8>>,
    /// How many more bytes may come from other files or from decompression.
    allowance: u64,
}

impl<'a> Buffers<'a> {
    pub fn new(document: &'a Document, chunk: Option<&'a [u8]>, folder: &'a Path) -> Self {
        let (loaded, decompressed) = (HashMap::new(), HashMap::new());
        Self { document, chunk, folder, loaded, decompressed, allowance: MAX_FILE_BYTES }
    }

    /// A buffer view's bytes, and its stride, which is 0 if its elements are tightly packed.
    pub fn view(&mut self, index: usize) -> Result<(&[u8], usize), String> {
        let view = self.document.buffer_view(index)?;
        let in_view = |cause| format!("buffer view {index}: {cause}");
        let Some(packed) = view.extensions.meshopt else {
            let bytes = self.range(view.buffer, view.byte_offset, view.byte_length);
            return Ok((bytes.map_err(in_view)?, view.byte_stride.0));
        };
        if !self.decompressed.contains_key(&index) {
            let size = packed.count.0.saturating_mul(packed.byte_stride.0) as u64;
            let left = self.allowance.checked_sub(size);
            self.allowance =
                left.ok_or_else(|| in_view(format!("the buffers pass 2 GiB, {PAST_LIMIT}")))?;
            let bytes = self
                .range(packed.buffer, packed.byte_offset, packed.byte_length)
                .and_then(|source| meshopt::decode(&packed, source));
            self.decompressed.insert(index, bytes.map_err(in_view)?);
        }
        Ok((&self.decompressed[&index], view.byte_stride.0))
    }

    fn range(&mut self, Whole(index): Whole, start: Whole, length: Whole) -> Result<&[u8], String> {
        if !self.loaded.contains_key(&index) {
            let bytes = match self.document.buffer(index)?.uri {
                None => self.chunk.map(Cow::from).ok_or("it has no data and no URI".into()),
                Some(uri) if uri.starts_with("data:") => embedded(uri).map(Cow::from),
                Some(uri) => self.beside(uri).map(Cow::from),
            };
            self.loaded.insert(index, bytes.map_err(|cause| format!("buffer {index}: {cause}"))?);
        }
        let bytes = self.loaded[&index].get(start.0..).and_then(|rest| rest.get(..length.0));
        bytes.ok_or_else(|| {
            format!("it runs past the end of buffer {index}, which may be truncated")
        })
    }

    /// A file in the folder or below it, also after symbolic links are followed.
    fn beside(&mut self, uri: &str) -> Result<Vec<u8>, String> {
        let name = percent_encoding::percent_decode_str(uri).decode_utf8_lossy();
        let outside = || format!("{name:?} is not a file in the glTF file's own folder");
        let stays = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        if name.contains("://") || !Path::new(&*name).components().all(stays) {
            return Err(outside());
        }
        let resolved = |path: &Path| {
            path.canonicalize().map_err(|cause| format!("cannot read {name:?}: {cause}"))
        };
        let folder = resolved(&self.folder.join("."))?;
        let path = resolved(&folder.join(&*name))?;
        if !path.starts_with(&folder) || !path.is_file() {
            return Err(outside());
        }
        let bytes =
            crate::files::bytes::read_bytes(&path, self.allowance).map_err(|error| match error
                .kind()
            {
                ErrorKind::LimitExceeded => format!("the buffers pass 2 GiB, {PAST_LIMIT}"),
                _ => format!("{name:?}: {}", error.message()),
            })?;
        self.allowance -= bytes.len() as u64;
        Ok(bytes)
    }
}

fn embedded(uri: &str) -> Result<Vec<u8>, String> {
    let (_, data) = uri.split_once(";base64,").ok_or("its data URI is not base64")?;
    let decoded =
        base64::engine::general_purpose::STANDARD_NO_PAD.decode(data.trim_end_matches('='));
    decoded.map_err(|cause| format!("its data URI is not valid base64: {cause}"))
}
