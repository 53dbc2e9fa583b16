//! The numbers of a glTF file's accessors: strided, quantised, sparse or compressed.

use std::collections::HashMap;
use std::rc::Rc;

use super::buffers::Buffers;
use super::document::{Accessor, Document, Primitive, Whole};
use super::draco::DracoMesh;
use crate::files::parse::MAX_FILE_BYTES;
use crate::shape::mesh::soup::PAST_LIMIT;

/// An accessor's elements, each of `N` numbers.
pub(super) struct Elements<const N: usize>(Rc<Vec<f64>>);

impl<const N: usize> std::ops::Deref for Elements<N> {
    type Target = [[f64; N]];

    fn deref(&self) -> &[[f64; N]] {
        self.0.as_chunks().0
    }
}

#[derive(Clone, Copy)]
enum Component {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

impl Component {
    fn of(Whole(code): Whole) -> Result<Self, String> {
        Ok(match code {
            5120 => Self::I8,
            5121 => Self::U8,
            5122 => Self::I16,
            5123 => Self::U16,
            5125 => Self::U32,
            5126 => Self::F32,
            _ => return Err(format!("{code} is not one of glTF's component types")),
        })
    }

    fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }

    fn read(self, bytes: &[u8]) -> f64 {
        match self {
            Self::I8 => bytes[0].cast_signed().into(),
            Self::U8 => bytes[0].into(),
            Self::I16 => i16::from_le_bytes(bytes.as_chunks().0[0]).into(),
            Self::U16 => u16::from_le_bytes(bytes.as_chunks().0[0]).into(),
            Self::U32 => u32::from_le_bytes(bytes.as_chunks().0[0]).into(),
            Self::F32 => f32::from_le_bytes(bytes.as_chunks().0[0]).into(),
        }
    }

    fn normalize(self, values: &mut [f64]) {
        let greatest: f64 = match self {
            Self::I8 => i8::MAX.into(),
            Self::U8 => u8::MAX.into(),
            Self::I16 => i16::MAX.into(),
            Self::U16 => u16::MAX.into(),
            Self::U32 | Self::F32 => return,
        };
        values.iter_mut().for_each(|value| *value = (*value / greatest).max(-1.0));
    }
}

/// Where an array's numbers are.
struct Layout {
    view: Whole,
    offset: Whole,
    component: Component,
    count: usize,
    width: usize,
}

/// An accessor, and the Draco buffer view and attribute that hold its numbers, if any.
type Source = (usize, Option<[usize; 2]>);

pub(super) struct Accessors<'a> {
    document: &'a Document,
    buffers: Buffers<'a>,
    decoded: HashMap<Source, Rc<Vec<f64>>>,
    /// By buffer view.
    draco_meshes: HashMap<usize, Rc<DracoMesh>>,
    /// How many more numbers may be decoded.
    allowance: usize,
}

impl<'a> Accessors<'a> {
    pub fn new(document: &'a Document, buffers: Buffers<'a>) -> Self {
        let (decoded, draco_meshes) = (HashMap::new(), HashMap::new());
        let allowance = MAX_FILE_BYTES as usize / size_of::<f64>();
        Self { document, buffers, decoded, draco_meshes, allowance }
    }

    pub fn get<const N: usize>(&mut self, index: Whole) -> Result<Elements<N>, String> {
        self.numbers((index.0, None), N).map(Elements)
    }

    /// A vertex attribute, if the primitive has it.
    pub fn attribute<const N: usize>(
        &mut self,
        primitive: &Primitive,
        name: &str,
    ) -> Result<Option<Elements<N>>, String> {
        let draco = primitive.extensions.draco.as_ref();
        let packed = draco.and_then(|it| Some([it.buffer_view.0, it.attributes.get(name)?.0]));
        let index = primitive.attributes.get(name);
        index.map(|index| self.numbers((index.0, packed), N).map(Elements)).transpose()
    }

    pub fn draco_mesh(&mut self, view: usize) -> Result<Rc<DracoMesh>, String> {
        if !self.draco_meshes.contains_key(&view) {
            let mesh = DracoMesh::decode(self.buffers.view(view)?.0)?;
            self.spend(3 * mesh.triangles().len())?;
            self.draco_meshes.insert(view, mesh.into());
        }
        Ok(self.draco_meshes[&view].clone())
    }

    fn spend(&mut self, numbers: usize) -> Result<(), String> {
        let left = self.allowance.checked_sub(numbers);
        self.allowance =
            left.ok_or_else(|| format!("the decoded data pass 2 GiB, {PAST_LIMIT}"))?;
        Ok(())
    }

    fn numbers(&mut self, source: Source, width: usize) -> Result<Rc<Vec<f64>>, String> {
        let (index, packed) = source;
        let accessor = self.document.accessor(index)?;
        let expected = match width {
            1 => "SCALAR",
            3 => "VEC3",
            4 => "VEC4",
            _ => "MAT4",
        };
        if accessor.shape != expected {
            let found = accessor.shape;
            return Err(format!("accessor {index} has the wrong type: {found:?}, not {expected}"));
        }
        if !self.decoded.contains_key(&source) {
            let values = self.decode(&accessor, packed, width);
            let values = values.map_err(|cause| format!("accessor {index}: {cause}"))?;
            self.decoded.insert(source, values.into());
        }
        Ok(self.decoded[&source].clone())
    }

    fn decode(
        &mut self,
        accessor: &Accessor,
        packed: Option<[usize; 2]>,
        width: usize,
    ) -> Result<Vec<f64>, String> {
        let (component, count) = (Component::of(accessor.component_type)?, accessor.count.0);
        let mut values = if let Some([view, id]) = packed {
            let mesh = self.draco_mesh(view)?;
            self.spend(mesh.vertex_count().saturating_mul(width))?;
            mesh.attribute(id, width)?.into_iter().map(f64::from).collect()
        } else if let Some(view) = accessor.buffer_view {
            self.read(Layout { view, offset: accessor.byte_offset, component, count, width })?
        } else {
            self.spend(count.saturating_mul(width))?;
            vec![0.0; count * width]
        };
        if let Some(sparse) = &accessor.sparse {
            let count = sparse.count.0;
            let indices = self.read(Layout {
                view: sparse.indices.buffer_view,
                offset: sparse.indices.byte_offset,
                component: Component::of(sparse.indices.component_type)?,
                count,
                width: 1,
            })?;
            let (view, offset) = (sparse.values.buffer_view, sparse.values.byte_offset);
            let replacements = self.read(Layout { view, offset, component, count, width })?;
            for (&index, replacement) in indices.iter().zip(replacements.chunks(width)) {
                let start = width * checked_index("sparse", index, values.len() / width)?;
                values[start..start + width].copy_from_slice(replacement);
            }
        }
        if accessor.normalized {
            component.normalize(&mut values);
        }
        Ok(values)
    }

    fn read(&mut self, layout: Layout) -> Result<Vec<f64>, String> {
        let Layout { view, offset, component, count, width } = layout;
        self.spend(count.saturating_mul(width))?;
        let (bytes, stride) = self.buffers.view(view.0)?;
        let size = width * component.size();
        let stride = stride.max(size);
        let length =
            count.checked_sub(1).map_or(0, |it| it.saturating_mul(stride).saturating_add(size));
        let bytes = bytes.get(offset.0..).and_then(|rest| rest.get(..length));
        let bytes = bytes.ok_or("it runs past the end of its data, which may be truncated")?;
        let mut values = Vec::with_capacity(count * width);
        for element in bytes.chunks(stride) {
            values.extend(element[..size].chunks(component.size()).map(|it| component.read(it)));
        }
        Ok(values)
    }
}

/// A number from an accessor, as an index of one of `count` things.
pub(super) fn checked_index(kind: &str, index: f64, count: usize) -> Result<usize, String> {
    match (0.0..count as f64).contains(&index) && index.fract() == 0.0 {
        true => Ok(index as usize),
        false => Err(format!("{kind} index {index} is out of range: there are {count}")),
    }
}
