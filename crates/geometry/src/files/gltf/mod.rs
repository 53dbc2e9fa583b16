//! glTF 2.0, as JSON or GLB: the triangles of the default scene, as a viewer shows it at rest.

mod accessors;
mod buffers;
mod container;
mod document;
mod draco;
mod extensions;
mod meshopt;
mod primitives;
mod scene;
mod vertices;

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use nalgebra::Matrix4;

use super::builder::Builder;
use super::objects::check_size;
use super::parse::ParseError;
use crate::shape::mesh::soup::{PAST_LIMIT, Soup, Storage};
use accessors::Accessors;
use buffers::Buffers;
use document::{Document, Mesh, Node, entries};
use scene::{MeshNode, SceneGraph, instance_count, instance_transforms};
use vertices::Deformation;

/// The most triangles, counting each once for every morph target and set of joints that moves it.
const MAX_DEFORMED_TRIANGLES: u64 = 500_000_000;

/// Buffers outside the file must be in `folder` or below it.
pub(super) fn parse(bytes: &[u8], folder: &Path) -> Result<Soup, ParseError> {
    let is_binary = bytes.starts_with(b"glTF");
    let chunks =
        is_binary.then(|| container::split(bytes)).transpose().map_err(|cause| (0, cause))?;
    let json = crate::files::bytes::decode(chunks.as_ref().map_or(bytes, |it| it.json));
    let document: Document =
        serde_json::from_str(json.trim_end_matches('\0')).map_err(|cause| {
            (if is_binary { 0 } else { cause.line() }, format!("it is not valid glTF 2.0: {cause}"))
        })?;
    drop(json);
    let buffers = Buffers::new(&document, chunks.and_then(|it| it.binary), folder);
    read(&document, &mut Accessors::new(&document, buffers)).map_err(|cause| (0, cause))?.finish(0)
}

fn read(document: &Document, accessors: &mut Accessors) -> Result<Builder, String> {
    if let Some(version) = document.asset["version"].as_str().filter(|it| !it.starts_with('2')) {
        return Err(format!("it is glTF {version}, and only glTF 2 is supported"));
    }
    document
        .extensions_required
        .iter()
        .flatten()
        .try_for_each(|it| extensions::check_required(it))?;
    let mut builder = Builder::default();
    let graph = SceneGraph::new(document, &mut builder.soup.hierarchy)?;
    let meshes = meshes_within_limits(document, &graph)?;

    let (mut skins, mut shapes) = (HashMap::new(), HashMap::new());
    builder.soup.storage = Storage::F32;
    builder.soup.unit = Some("metre");
    for MeshNode { index, node, mesh: mesh_index, inherited_name, placed } in &graph.mesh_nodes {
        let in_node = |cause| format!("node {index}: {cause}");
        let mesh = &meshes[mesh_index];
        let instances = match &node.extensions.instancing {
            None => vec![Matrix4::identity()],
            Some(_) if node.skin.is_some() => {
                return Err(in_node("GPU instancing of a skinned mesh is not supported".into()));
            }
            Some(it) => {
                instance_transforms(accessors, &it.attributes, instance_count(document, node)?)
                    .map_err(in_node)?
            }
        };
        if let Some(Entry::Vacant(slot)) = node.skin.map(|skin| skins.entry(skin.0)) {
            let matrices = graph.joint_matrices(document, accessors, *slot.key())?;
            slot.insert(matrices);
        }
        let name = [node.name, mesh.name].into_iter().flatten().find(|it| !it.trim().is_empty());
        let key = shape_key(*index, node, *mesh_index);
        if let Entry::Vacant(slot) = shapes.entry(key) {
            let deformation = Deformation {
                morph_weights: node.weights.as_ref().unwrap_or(&mesh.weights),
                joint_matrices: node.skin.map(|skin| skins[&skin.0].as_slice()),
                transform: node.skin.map_or(Matrix4::identity(), |_| graph.world_transforms[index]),
            };
            let first = builder.soup.faces.len();
            for (number, primitive) in
                mesh.primitives.iter().enumerate().filter(|_| !instances.is_empty())
            {
                primitives::add(&mut builder, accessors, primitive, &deformation).map_err(
                    |cause| format!("node {index}, mesh {mesh_index}, primitive {number}: {cause}"),
                )?;
            }
            slot.insert(builder.soup.hierarchy.add_shape(first..builder.soup.faces.len()));
        }
        let hierarchy = &mut builder.soup.hierarchy;
        for instance in instances {
            let parent = hierarchy.add(Some(*placed), "", &instance);
            let added =
                hierarchy.add_instance(Some(parent), name.unwrap_or(inherited_name), shapes[&key]);
            if node.skin.is_some() {
                added.matrix = Matrix4::identity();
            }
        }
    }
    builder.skipped(graph.hidden_meshes, "hidden node", "hidden nodes");
    builder.skipped(graph.other_scenes, "other scene", "other scenes");
    builder.skipped(entries(&document.animations).len() as u64, "animation", "animations");
    Ok(builder)
}

/// Nodes with equal keys share a shape: they have one mesh, and nothing of their own that changes it.
fn shape_key(index: usize, node: &Node, mesh: usize) -> (usize, Option<usize>) {
    let is_special =
        node.skin.is_some() || node.weights.is_some() || node.extensions.instancing.is_some();
    (mesh, is_special.then_some(index))
}

/// The meshes that the scene uses, unless their shapes would come to too much.
fn meshes_within_limits<'a>(
    document: &'a Document,
    graph: &SceneGraph,
) -> Result<HashMap<usize, Mesh<'a>>, String> {
    let mut meshes = HashMap::new();
    let mut shapes = HashSet::new();
    let mut objects = 0usize;
    let mut triangles = 0u64;
    let mut deformed = 0u64;
    for MeshNode { index, node, mesh: mesh_index, .. } in &graph.mesh_nodes {
        let mesh = match meshes.entry(*mesh_index) {
            Entry::Occupied(slot) => slot.into_mut(),
            Entry::Vacant(slot) => slot.insert(document.mesh(*mesh_index)?),
        };
        let copies =
            instance_count(document, node).map_err(|cause| format!("node {index}: {cause}"))?;
        objects = objects.saturating_add(copies);
        let is_new = shapes.insert(shape_key(*index, node, *mesh_index));
        for (number, primitive) in mesh.primitives.iter().enumerate().filter(|_| is_new) {
            let count = primitives::triangle_count(document, primitive)
                .map_err(|cause| format!("mesh {mesh_index}, primitive {number}: {cause}"))?;
            let count = count.max(1);
            let weights = node.weights.as_ref().unwrap_or(&mesh.weights);
            let targets = weights.iter().take(primitive.targets.len()).filter(|it| **it != 0.0);
            let joint_sets = primitive.attributes.keys().filter(|it| it.starts_with("JOINTS_"));
            let passes = (targets.count() + joint_sets.count()) as u64;
            triangles = triangles.saturating_add(count);
            deformed = deformed.saturating_add(count.saturating_mul(passes));
        }
        check_size(objects, triangles)?;
        if deformed > MAX_DEFORMED_TRIANGLES {
            return Err(format!(
                "its morph targets and skins move more than 500,000,000 triangles, {PAST_LIMIT}"
            ));
        }
    }
    Ok(meshes)
}
