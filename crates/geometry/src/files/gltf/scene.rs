//! The node hierarchy of a glTF file's default scene.

use std::collections::{HashMap, HashSet};

use nalgebra::{Matrix4, Quaternion, UnitQuaternion};
use serde::Deserialize;

use super::accessors::Accessors;
use super::document::{Attributes, Document, Node, Whole, entries};
use crate::shape::mesh::soup::Hierarchy;

/// A visible node that has a mesh.
pub(super) struct MeshNode<'a> {
    pub index: usize,
    pub node: Node<'a>,
    pub mesh: usize,
    /// The name of its nearest named ancestor.
    pub inherited_name: &'a str,
    /// Its node in the hierarchy.
    pub placed: usize,
}

#[derive(Default)]
pub(super) struct SceneGraph<'a> {
    /// In depth-first order.
    pub mesh_nodes: Vec<MeshNode<'a>>,
    /// Of every node in the scene, since a hidden node may be a joint.
    pub world_transforms: HashMap<usize, Matrix4<f64>>,
    pub hidden_meshes: u64,
    /// Scenes that are not empty and were not read.
    pub other_scenes: u64,
}

impl<'a> SceneGraph<'a> {
    pub fn new(document: &'a Document, hierarchy: &mut Hierarchy) -> Result<Self, String> {
        let mut graph = Self::default();
        let scenes = entries(&document.scenes);
        let chosen = Option::<Whole>::deserialize(&document.scene)
            .map_err(|cause| format!("the default scene: {cause}"))?;
        let roots = if chosen.is_none() && scenes.is_empty() {
            parentless_nodes(document)?
        } else {
            let chosen = chosen.unwrap_or_default().0;
            let is_other = |&at: &usize| at != chosen && !entries(&scenes[at]["nodes"]).is_empty();
            graph.other_scenes = (0..scenes.len()).filter(is_other).count() as u64;
            document.scene(chosen)?.nodes
        };
        let mut stack = Vec::from_iter(roots.iter().rev().map(|it| (it.0, "", None, true)));
        while let Some((index, inherited_name, parent, is_parent_visible)) = stack.pop() {
            let node = document.node(index)?;
            let placed =
                hierarchy.add(parent, node.name.unwrap_or_default(), &local_transform(&node));
            let matrix = hierarchy.nodes[placed].matrix;
            if graph.world_transforms.insert(index, matrix).is_some() {
                return Err(format!("node {index} has two parents, or is its own ancestor"));
            }
            let flag = node.extensions.visibility.as_ref().and_then(|it| it.visible);
            let is_visible = is_parent_visible && flag != Some(false);
            let name = node.name.filter(|it| !it.trim().is_empty()).unwrap_or(inherited_name);
            stack.extend(
                node.children.iter().rev().map(|it| (it.0, name, Some(placed), is_visible)),
            );
            match node.mesh {
                Some(Whole(mesh)) if is_visible => {
                    graph.mesh_nodes.push(MeshNode { index, node, mesh, inherited_name, placed });
                }
                Some(_) => graph.hidden_meshes += 1,
                None => {}
            }
        }
        Ok(graph)
    }

    /// For each joint of a skin, the transform from the mesh's bind pose to the world.
    pub fn joint_matrices(
        &self,
        document: &Document,
        accessors: &mut Accessors,
        skin: usize,
    ) -> Result<Vec<Matrix4<f64>>, String> {
        let in_skin = |cause| format!("skin {skin}: {cause}");
        let skin = document.skin(skin)?;
        let inverse_binds = skin.inverse_bind_matrices.map(|it| accessors.get::<16>(it));
        let inverse_binds = inverse_binds.transpose().map_err(in_skin)?;
        let matrix = |(at, Whole(node)): (usize, &Whole)| {
            let world = self.world_transforms.get(node);
            let world =
                world.ok_or_else(|| format!("its joint, node {node}, is not in the scene"))?;
            let Some(inverse_binds) = &inverse_binds else { return Ok(*world) };
            let columns = inverse_binds.get(at).ok_or("it has too few inverse bind matrices")?;
            Ok(world * Matrix4::from_column_slice(columns))
        };
        skin.joints.iter().enumerate().map(matrix).collect::<Result<_, String>>().map_err(in_skin)
    }
}

fn parentless_nodes(document: &Document) -> Result<Vec<Whole>, String> {
    let all = 0..entries(&document.nodes).len();
    let mut children = HashSet::new();
    for index in all.clone() {
        children.extend(document.node(index)?.children.iter().map(|child| child.0));
    }
    Ok(all.filter(|index| !children.contains(index)).map(Whole).collect())
}

fn local_transform(node: &Node) -> Matrix4<f64> {
    match node.matrix {
        Some(columns) => Matrix4::from_column_slice(&columns),
        None => compose(node.translation, node.rotation, node.scale),
    }
}

fn compose(
    translation: Option<[f64; 3]>,
    rotation: Option<[f64; 4]>,
    scale: Option<[f64; 3]>,
) -> Matrix4<f64> {
    let rotation = rotation.map_or(Quaternion::identity(), Quaternion::from);
    UnitQuaternion::new_normalize(rotation)
        .to_homogeneous()
        .prepend_nonuniform_scaling(&scale.unwrap_or([1.0; 3]).into())
        .append_translation(&translation.unwrap_or_default().into())
}

/// How many copies of its mesh a node has.
pub(super) fn instance_count(document: &Document, node: &Node) -> Result<usize, String> {
    let Some(instancing) = &node.extensions.instancing else { return Ok(1) };
    let counts = instancing.attributes.values().map(|it| Ok(document.accessor(it.0)?.count.0));
    match Vec::from_iter(counts.collect::<Result<HashSet<_>, String>>()?)[..] {
        [] => Ok(1),
        [count] => Ok(count),
        _ => Err("its instancing attributes differ in length".into()),
    }
}

/// Each instance's transform within its node. `count` is from [`instance_count`].
pub(super) fn instance_transforms(
    accessors: &mut Accessors,
    attributes: &Attributes,
    count: usize,
) -> Result<Vec<Matrix4<f64>>, String> {
    let translations = attributes.get("TRANSLATION").map(|&it| accessors.get(it)).transpose()?;
    let rotations = attributes.get("ROTATION").map(|&it| accessors.get(it)).transpose()?;
    let scales = attributes.get("SCALE").map(|&it| accessors.get(it)).transpose()?;
    let transform = |at: usize| {
        compose(
            translations.as_ref().map(|it| it[at]),
            rotations.as_ref().map(|it| it[at]),
            scales.as_ref().map(|it| it[at]),
        )
    };
    Ok((0..count).map(transform).collect())
}
