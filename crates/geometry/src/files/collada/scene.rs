//! The node hierarchy of a COLLADA document's visual scene.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use nalgebra::Matrix4;
use roxmltree::{Node, NodeId};

use super::library::Library;
use super::transform::{check_unit, local_transform};
use crate::files::objects::check_size;
use crate::files::parse::ParseError;
use crate::files::xml;
use crate::shape::mesh::soup::Hierarchy;

/// Nodes nested deeper than this are taken for a cycle.
const MAX_DEPTH: usize = 1000;

/// A node that has geometry, in one place.
pub(super) struct Instance<'a> {
    pub name: &'a str,
    pub geometries: Vec<Node<'a, 'a>>,
    /// Its node in the hierarchy, whose matrix gives metres.
    pub node: usize,
}

/// What a node holds. It is read once, however many instances the node has.
struct Content<'a> {
    transform: Matrix4<f64>,
    geometries: Vec<Node<'a, 'a>>,
    children: Vec<Node<'a, 'a>>,
}

fn name<'a>(element: Node<'a, 'a>) -> Option<&'a str> {
    xml::attribute(element, "name").filter(|it| !it.trim().is_empty())
}

/// In depth-first order. A document with no visual scene gives each of its geometries once.
pub(super) fn instances<'a>(
    library: &Library<'a>,
    root: Node<'a, 'a>,
    unit: f64,
    hierarchy: &mut Hierarchy,
) -> Result<Vec<Instance<'a>>, ParseError> {
    let listed = |list, tag| xml::children(root, list).flat_map(move |it| xml::children(it, tag));
    let node = hierarchy.add(None, "", &Matrix4::new_scaling(unit));
    for list in xml::elements(root) {
        if let "library_geometries" | "library_nodes" | "library_visual_scenes" =
            list.tag_name().name()
        {
            check_unit(list, unit)?;
        }
    }
    let chosen = listed("scene", "instance_visual_scene").next();
    let chosen = chosen.map(|it| library.follow(it, "url", "visual_scene")).transpose()?;
    match chosen.or_else(|| listed("library_visual_scenes", "visual_scene").next()) {
        Some(scene) => traverse(library, scene, unit, hierarchy),
        None => Ok(Vec::from_iter(listed("library_geometries", "geometry").map(|it| {
            let name = name(it).or(xml::attribute(it, "id")).unwrap_or_default();
            Instance { name, geometries: vec![it], node }
        }))),
    }
}

/// The hierarchy's first node holds the unit. A node with no name takes its geometry's, or else its parent's, or else its own id.
fn traverse<'a>(
    library: &Library<'a>,
    scene: Node<'a, 'a>,
    unit: f64,
    hierarchy: &mut Hierarchy,
) -> Result<Vec<Instance<'a>>, ParseError> {
    let (mut instances, mut contents) = (Vec::new(), HashMap::<NodeId, Content>::new());
    let (mut stack, mut visited) = (vec![(scene, None, 0, 0)], 0);
    while let Some((node, inherited_name, parent, depth)) = stack.pop() {
        if depth > MAX_DEPTH {
            return Err(xml::error(node, "it contains itself, or is over 1,000 levels deep"));
        }
        let content = match contents.entry(node.id()) {
            Entry::Occupied(slot) => slot.into_mut(),
            Entry::Vacant(slot) => slot.insert(content(library, node, unit)?),
        };
        visited += content.children.len() + content.geometries.len().saturating_sub(1);
        check_size(visited, 0).map_err(|cause| (0, cause))?;
        let own_name = name(node).filter(|_| depth > 0);
        let placed = hierarchy.add(Some(parent), own_name.unwrap_or_default(), &content.transform);
        if let Some(&first) = content.geometries.first() {
            let name = own_name.or(name(first)).or(inherited_name).or(xml::attribute(node, "id"));
            let geometries = content.geometries.clone();
            instances.push(Instance { name: name.unwrap_or_default(), geometries, node: placed });
        }
        let children = content.children.iter().rev();
        stack.extend(children.map(|&it| (it, own_name.or(inherited_name), placed, depth + 1)));
    }
    Ok(instances)
}

fn content<'a>(
    library: &Library<'a>,
    node: Node<'a, 'a>,
    unit: f64,
) -> Result<Content<'a>, ParseError> {
    let (mut geometries, mut children) = (Vec::new(), Vec::new());
    for element in xml::elements(node) {
        match element.tag_name().name() {
            "node" => children.push(element),
            "instance_node" => children.push(library.follow(element, "url", "node")?),
            "instance_geometry" => geometries.push(library.follow(element, "url", "geometry")?),
            "instance_controller" => {
                let cause = "a skin or morph controller is not supported; apply it, or export glTF";
                return Err(xml::error(element, cause));
            }
            _ => {}
        }
    }
    // The node of a camera or a light cannot refuse a file.
    let mut transform = Matrix4::identity();
    if !geometries.is_empty() || !children.is_empty() {
        check_unit(node, unit)?;
        transform = local_transform(node)?;
    }
    Ok(Content { transform, geometries, children })
}
