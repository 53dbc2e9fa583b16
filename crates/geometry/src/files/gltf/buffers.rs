//! A glTF file's binary data, with every access checked against its bounds.

use std::borrow::Cow;
use std::path::{Component, Path};

use base64::Engine;
use gltf::json::accessor::{ComponentType, GenericComponentType};
use gltf::json::buffer::View;
use gltf::json::validation::Checked::Valid;
use gltf::json::{Accessor, Index, Root};

use super::index::get;
use crate::error::ErrorKind;
use crate::files::parse::MAX_FILE_BYTES;
use crate::shape::mesh::soup::PAST_LIMIT;

pub(super) struct Buffers<'a> {
    root: &'a Root,
    /// Of a GLB file.
    chunk: Option<&'a [u8]>,
    folder: &'a Path,
    /// Only those that hold triangles are read.
    loaded: Vec<Option<Cow<'a, [u8]>>>,
    /// How many more bytes may come from other files.
    allowance: u64,
}

/// An accessor's scalars or vectors.
pub(super) struct Elements<'a> {
    pub count: usize,
    bytes: &'a [u8],
    stride: usize,
    kind: ComponentType,
    is_normalized: bool,
}

impl<'a> Buffers<'a> {
    pub fn new(root: &'a Root, chunk: Option<&'a [u8]>, folder: &'a Path) -> Self {
        let loaded = vec![None; root.buffers.len()];
        Self { root, chunk, folder, loaded, allowance: MAX_FILE_BYTES }
    }

    fn view(&self, index: Index<Accessor>) -> Result<(&'a Accessor, &'a View), String> {
        let accessor = get(self.root, "accessor", index)?;
        let view = accessor.buffer_view.filter(|_| accessor.sparse.is_none());
        let view = view.ok_or(format!("accessor {index} is sparse, which is not supported"))?;
        Ok((accessor, get(self.root, "buffer view", view)?))
    }

    /// Reads the buffer that an accessor is in.
    pub fn load(&mut self, accessor: Index<Accessor>) -> Result<(), String> {
        let index = self.view(accessor)?.1.buffer;
        let uri = get(self.root, "buffer", index)?.uri.as_deref();
        if self.loaded[index.value()].is_none() {
            let bytes = match uri {
                None => self.chunk.map(Cow::from).ok_or("it has no data and no URI".into()),
                Some(uri) if uri.starts_with("data:") => embedded(uri).map(Cow::from),
                Some(uri) => self.beside(uri).map(Cow::from),
            };
            self.loaded[index.value()] =
                Some(bytes.map_err(|cause| format!("buffer {index}: {cause}"))?);
        }
        Ok(())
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

    /// Of an accessor that has been loaded, and must have `width` components.
    pub fn elements(&self, index: Index<Accessor>, width: usize) -> Result<Elements<'_>, String> {
        let (accessor, view) = self.view(index)?;
        let kind = match (accessor.component_type, accessor.type_) {
            (Valid(GenericComponentType(kind)), Valid(shape)) if shape.multiplicity() == width => {
                kind
            }
            _ => return Err(format!("accessor {index} has the wrong type")),
        };
        let size = width * kind.size();
        let stride = view.byte_stride.map_or(size, |it| it.0.max(size));
        let whole = |number: u64| usize::try_from(number).unwrap_or(usize::MAX);
        let [start, skip] =
            [view.byte_offset, accessor.byte_offset].map(|it| it.map_or(0, |it| whole(it.0)));
        let count = whole(accessor.count.0);
        let within = || {
            let length = count
                .checked_sub(1)
                .map_or(Some(0), |it| it.checked_mul(stride)?.checked_add(size))?;
            let view = self.loaded[view.buffer.value()]
                .as_ref()?
                .get(start..)?
                .get(..whole(view.byte_length.0))?;
            view.get(skip..)?.get(..length)
        };
        let bytes = within().ok_or_else(|| {
            format!("accessor {index} runs past the end of its data, which may be truncated")
        })?;
        Ok(Elements { count, bytes, stride, kind, is_normalized: accessor.normalized })
    }
}

fn embedded(uri: &str) -> Result<Vec<u8>, String> {
    let (_, data) = uri.split_once(";base64,").ok_or("its data URI is not base64")?;
    let decoded =
        base64::engine::general_purpose::STANDARD_NO_PAD.decode(data.trim_end_matches('='));
    decoded.map_err(|cause| format!("its data URI is not valid base64: {cause}"))
}

impl Elements<'_> {
    pub fn get(&self, element: usize, component: usize) -> f64 {
        let bytes = &self.bytes[element * self.stride + component * self.kind.size()..];
        let (value, greatest): (f64, f64) = match self.kind {
            ComponentType::I8 => (bytes[0].cast_signed().into(), i8::MAX.into()),
            ComponentType::U8 => (bytes[0].into(), u8::MAX.into()),
            ComponentType::I16 => {
                (i16::from_le_bytes(bytes.as_chunks().0[0]).into(), i16::MAX.into())
            }
            ComponentType::U16 => {
                (u16::from_le_bytes(bytes.as_chunks().0[0]).into(), u16::MAX.into())
            }
            ComponentType::U32 => return u32::from_le_bytes(bytes.as_chunks().0[0]).into(),
            ComponentType::F32 => return f32::from_le_bytes(bytes.as_chunks().0[0]).into(),
        };
        if self.is_normalized { (value / greatest).max(-1.0) } else { value }
    }
}
