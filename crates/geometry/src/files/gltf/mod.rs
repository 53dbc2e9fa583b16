//! glTF 2.0, as JSON or GLB: the triangles of the default scene, with each node's transform applied.

mod buffers;
mod index;

use std::path::Path;

use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked::Valid;
use gltf::json::{Index, Node, Root};
use nalgebra::{Matrix4, Quaternion, UnitQuaternion, Vector3};

use super::builder::Builder;
use super::objects::check_size;
use super::parse::ParseError;
use crate::shape::mesh::soup::Soup;
use buffers::Buffers;
use index::get;

/// Extensions without which the triangles are missing. Only the last has no fallback.
const UNSUPPORTED: [&str; 4] = [
    "KHR_draco_mesh_compression",
    "EXT_meshopt_compression",
    "KHR_meshopt_compression",
    "EXT_mesh_gpu_instancing",
];

/// A node that has a mesh.
struct Instance<'a> {
    name: &'a str,
    mesh: usize,
    matrix: Matrix4<f64>,
}

/// Buffers outside the file must be in `folder` or below it.
pub(super) fn parse(bytes: &[u8], folder: &Path) -> Result<Soup, ParseError> {
    let is_binary = bytes.starts_with(b"glTF");
    let container = is_binary.then(|| container(bytes)).transpose().map_err(|cause| (0, cause))?;
    let json = crate::files::bytes::decode(container.as_ref().map_or(bytes, |it| &it.json));
    let root = Root::from_str(json.trim_end_matches('\0')).map_err(|cause| {
        (if is_binary { 0 } else { cause.line() }, format!("it is not valid glTF 2.0: {cause}"))
    })?;
    let chunk = container.as_ref().and_then(|it| it.bin.as_deref());
    read(&root, Buffers::new(&root, chunk, folder)).map_err(|cause| (0, cause))?.finish(0)
}

fn container(bytes: &[u8]) -> Result<gltf::Glb<'_>, String> {
    match bytes.get(8..12).map(|length| u32::from_le_bytes(length.as_chunks().0[0]) as usize) {
        Some(length @ 12..) if length <= bytes.len() => gltf::Glb::from_slice(&bytes[..length])
            .map_err(|cause| format!("it is not a valid GLB file: {cause}")),
        _ => Err("the file is truncated: it does not have the length that its header gives".into()),
    }
}

fn read(root: &Root, mut buffers: Buffers) -> Result<Builder, String> {
    let instancing = root.extensions_used.iter().filter(|name| *name == UNSUPPORTED[3]);
    let mut needed = root.extensions_required.iter().chain(instancing);
    if let Some(name) = needed.find(|name| UNSUPPORTED.contains(&name.as_str())) {
        return Err(format!("it needs {name}, which is not supported; export it without that"));
    }
    let instances = instances(root)?;
    let size = |mesh: &gltf::json::Mesh| {
        mesh.primitives
            .iter()
            .map(|it| triangle_count(root, it).max(1))
            .fold(0, u64::saturating_add)
    };
    let sizes: Vec<u64> = root.meshes.iter().map(size).collect();
    check_size(
        instances.len(),
        instances.iter().map(|it| sizes[it.mesh]).fold(0, u64::saturating_add),
    )?;

    let mut builder = Builder::default();
    builder.soup.unit = Some("metre");
    for Instance { name, mesh, matrix } in instances {
        builder.soup.begin_object(name);
        let starts = [builder.soup.vertices.len(), builder.soup.faces.len()];
        for (number, primitive) in root.meshes[mesh].primitives.iter().enumerate() {
            add_primitive(&mut builder, root, &mut buffers, primitive)
                .map_err(|cause| format!("mesh {mesh}, primitive {number}: {cause}"))?;
        }
        let transformed = builder.soup.transform_from(starts, &matrix);
        transformed.map_err(|cause| format!("mesh {mesh}, once transformed: {cause}"))?;
    }
    let is_morphed =
        root.meshes.iter().flat_map(|it| &it.primitives).any(|it| it.targets.is_some());
    if is_morphed || !root.skins.is_empty() || !root.animations.is_empty() {
        builder.soup.notes.push("its animations, skins and morph targets are ignored".into());
    }
    Ok(builder)
}

/// In depth-first order. A node with no name takes its mesh's, or else its parent's.
fn instances(root: &Root) -> Result<Vec<Instance<'_>>, String> {
    let named = |name: &&str| !name.trim().is_empty();
    let tops: Vec<Index<Node>> = match root.scene {
        Some(scene) => get(root, "scene", scene)?.nodes.clone(),
        None if root.scenes.is_empty() => {
            let children = root.nodes.iter().flat_map(|node| node.children.iter().flatten());
            let children: std::collections::HashSet<_> = children.collect();
            let all = (0..root.nodes.len() as u32).map(Index::new);
            all.filter(|node| !children.contains(node)).collect()
        }
        None => root.scenes[0].nodes.clone(),
    };
    let mut stack: Vec<_> =
        tops.into_iter().rev().map(|it| (it, "", Matrix4::identity())).collect();
    let (mut seen, mut instances) = (vec![false; root.nodes.len()], Vec::new());
    while let Some((index, above, parent)) = stack.pop() {
        let node = get(root, "node", index)?;
        if std::mem::replace(&mut seen[index.value()], true) {
            return Err(format!("node {index} has two parents, or is its own ancestor"));
        }
        let (own, matrix) = (node.name.as_deref().filter(named), parent * transform(node));
        if let Some(mesh) = node.mesh {
            let name = own.or(get(root, "mesh", mesh)?.name.as_deref().filter(named));
            instances.push(Instance { name: name.unwrap_or(above), mesh: mesh.value(), matrix });
        }
        let children = node.children.iter().flatten().rev();
        stack.extend(children.map(|&child| (child, own.unwrap_or(above), matrix)));
    }
    Ok(instances)
}

fn transform(node: &Node) -> Matrix4<f64> {
    if let Some(columns) = node.matrix {
        return Matrix4::from_column_slice(&columns).cast();
    }
    let vector =
        |given: Option<[f32; 3]>, or| Vector3::from(given.unwrap_or([or; 3])).cast::<f64>();
    let rotation = Quaternion::from(node.rotation.unwrap_or_default().0.map(f64::from));
    Matrix4::new_translation(&vector(node.translation, 0.0))
        * UnitQuaternion::new_normalize(rotation).to_homogeneous()
        * Matrix4::new_nonuniform_scaling(&vector(node.scale, 1.0))
}

fn positions(primitive: &Primitive) -> Option<Index<gltf::json::Accessor>> {
    primitive.attributes.get(&Valid(Semantic::Positions)).copied()
}

fn triangle_count(root: &Root, primitive: &Primitive) -> u64 {
    let accessor = primitive.indices.or(positions(primitive)).and_then(|it| root.get(it));
    let corners = accessor.map_or(0, |it| it.count.0);
    match primitive.mode {
        Valid(Mode::Triangles) => corners / 3,
        Valid(Mode::TriangleStrip | Mode::TriangleFan) => corners.saturating_sub(2),
        _ => 0,
    }
}

/// Each corner becomes a vertex, since many small primitives may share one large accessor.
fn add_primitive(
    builder: &mut Builder,
    root: &Root,
    buffers: &mut Buffers,
    primitive: &Primitive,
) -> Result<(), String> {
    let corners: fn(usize) -> [usize; 3] = match primitive.mode {
        Valid(Mode::Triangles) => |at| [3 * at, 3 * at + 1, 3 * at + 2],
        Valid(Mode::TriangleStrip) => |at| [at, at + 1 + at % 2, at + 2 - at % 2],
        Valid(Mode::TriangleFan) => |at| [at + 1, at + 2, 0],
        _ => {
            builder.lines_and_points += 1;
            return Ok(());
        }
    };
    let positions = positions(primitive).ok_or("it has no POSITION")?;
    [Some(positions), primitive.indices]
        .into_iter()
        .flatten()
        .try_for_each(|it| buffers.load(it))?;
    let positions = buffers.elements(positions, 3)?;
    let indices = primitive.indices.map(|it| buffers.elements(it, 1)).transpose()?;
    for triangle in 0..triangle_count(root, primitive) as usize {
        for corner in corners(triangle) {
            let index = indices.as_ref().map_or(corner as f64, |it| it.get(corner, 0));
            if !(0.0..positions.count as f64).contains(&index) {
                let count = positions.count;
                return Err(format!("vertex index {index} is out of range: there are {count}"));
            }
            builder.soup.vertex([0, 1, 2].map(|k| positions.get(index as usize, k)))?;
        }
        let end = builder.soup.vertices.len() as i64;
        builder.soup.face(&[end - 3, end - 2, end - 1], 0)?;
    }
    Ok(())
}
