//! The parts of glTF's JSON that shape a mesh.
//!
//! An entry is checked against its type only when it is used, so the rest cannot refuse a file. The
//! `gltf` crate checks every section, and rounds transforms to f32.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Document {
    pub asset: Value,
    pub extensions_required: Option<Vec<String>>,
    pub scene: Value,
    pub scenes: Value,
    pub nodes: Value,
    pub animations: Value,
    meshes: Value,
    skins: Value,
    accessors: Value,
    buffer_views: Value,
    buffers: Value,
}

/// An index or a size. JSON may write 36 as `36.0` or `3.6e1`.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(try_from = "f64")]
pub(super) struct Whole(pub usize);

impl TryFrom<f64> for Whole {
    type Error = String;

    fn try_from(value: f64) -> Result<Self, String> {
        match value >= 0.0 && value.fract() == 0.0 {
            true => Ok(Self(value as usize)),
            false => Err(format!("expected a whole number, found {value}")),
        }
    }
}

/// Each attribute's accessor, by the attribute's name.
pub(super) type Attributes = HashMap<String, Whole>;

#[derive(Deserialize)]
pub(super) struct Scene {
    #[serde(default)]
    pub nodes: Vec<Whole>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Node<'a> {
    pub name: Option<&'a str>,
    pub children: Vec<Whole>,
    pub mesh: Option<Whole>,
    pub skin: Option<Whole>,
    pub weights: Option<Vec<f64>>,
    pub matrix: Option<[f64; 16]>,
    pub translation: Option<[f64; 3]>,
    pub rotation: Option<[f64; 4]>,
    pub scale: Option<[f64; 3]>,
    pub extensions: NodeExtensions,
}

#[derive(Default, Deserialize)]
pub(super) struct NodeExtensions {
    #[serde(rename = "KHR_node_visibility")]
    pub visibility: Option<Visibility>,
    #[serde(rename = "EXT_mesh_gpu_instancing")]
    pub instancing: Option<Instancing>,
}

#[derive(Deserialize)]
pub(super) struct Visibility {
    pub visible: Option<bool>,
}

#[derive(Deserialize)]
pub(super) struct Instancing {
    pub attributes: Attributes,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Mesh<'a> {
    pub name: Option<&'a str>,
    pub primitives: Vec<Primitive>,
    pub weights: Vec<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Primitive {
    pub attributes: Attributes,
    pub indices: Option<Whole>,
    pub mode: Option<Whole>,
    pub targets: Vec<Attributes>,
    pub extensions: PrimitiveExtensions,
}

#[derive(Default, Deserialize)]
pub(super) struct PrimitiveExtensions {
    #[serde(rename = "KHR_draco_mesh_compression")]
    pub draco: Option<Draco>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Draco {
    pub buffer_view: Whole,
    /// Each attribute's id in the compressed mesh.
    pub attributes: Attributes,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Skin {
    pub joints: Vec<Whole>,
    pub inverse_bind_matrices: Option<Whole>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Accessor<'a> {
    pub buffer_view: Option<Whole>,
    #[serde(default)]
    pub byte_offset: Whole,
    pub component_type: Whole,
    #[serde(default)]
    pub normalized: bool,
    pub count: Whole,
    #[serde(rename = "type")]
    pub shape: &'a str,
    pub sparse: Option<Sparse>,
}

#[derive(Deserialize)]
pub(super) struct Sparse {
    pub count: Whole,
    pub indices: SparseArray,
    pub values: SparseArray,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SparseArray {
    pub buffer_view: Whole,
    #[serde(default)]
    pub byte_offset: Whole,
    /// Only the indices have their own.
    #[serde(default)]
    pub component_type: Whole,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct BufferView<'a> {
    pub buffer: Whole,
    #[serde(default)]
    pub byte_offset: Whole,
    pub byte_length: Whole,
    #[serde(default)]
    pub byte_stride: Whole,
    #[serde(default, borrow)]
    pub extensions: ViewExtensions<'a>,
}

#[derive(Default, Deserialize)]
pub(super) struct ViewExtensions<'a> {
    #[serde(borrow, rename = "EXT_meshopt_compression", alias = "KHR_meshopt_compression")]
    pub meshopt: Option<Meshopt<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Meshopt<'a> {
    pub buffer: Whole,
    #[serde(default)]
    pub byte_offset: Whole,
    pub byte_length: Whole,
    pub byte_stride: Whole,
    pub count: Whole,
    pub mode: &'a str,
    pub filter: Option<&'a str>,
}

#[derive(Deserialize)]
pub(super) struct Buffer<'a> {
    pub uri: Option<&'a str>,
}

fn entry<'a, T: Deserialize<'a>>(list: &'a Value, kind: &str, index: usize) -> Result<T, String> {
    let value = list.get(index).ok_or_else(|| format!("there is no {kind} {index}"))?;
    serde_path_to_error::deserialize(value).map_err(|cause| format!("{kind} {index}: {cause}"))
}

/// The entries of a section that may be absent.
pub(super) fn entries(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

impl Document {
    pub fn scene(&self, index: usize) -> Result<Scene, String> {
        entry(&self.scenes, "scene", index)
    }

    pub fn node(&self, index: usize) -> Result<Node<'_>, String> {
        entry(&self.nodes, "node", index)
    }

    pub fn mesh(&self, index: usize) -> Result<Mesh<'_>, String> {
        entry(&self.meshes, "mesh", index)
    }

    pub fn skin(&self, index: usize) -> Result<Skin, String> {
        entry(&self.skins, "skin", index)
    }

    pub fn accessor(&self, index: usize) -> Result<Accessor<'_>, String> {
        entry(&self.accessors, "accessor", index)
    }

    pub fn buffer_view(&self, index: usize) -> Result<BufferView<'_>, String> {
        entry(&self.buffer_views, "buffer view", index)
    }

    pub fn buffer(&self, index: usize) -> Result<Buffer<'_>, String> {
        entry(&self.buffers, "buffer", index)
    }
}
