//! The separate objects of one file.

use std::collections::HashMap;

use super::parse::MAX_NAME;
use super::plain_text::printable;
use crate::shape::mesh::edges::open_edges;
use crate::shape::mesh::soup::{
    Division, Hierarchy, MAX_TRIANGLES, Node, PAST_LIMIT, Soup, check_coordinates,
};

/// The most objects in one file, counting every instance and every level of an assembly.
const MAX_OBJECTS: usize = 1_000_000;

/// Refuses a file that would come to too much, before anything is made.
pub(super) fn check_size(objects: usize, triangles: u64) -> Result<(), String> {
    if objects > MAX_OBJECTS {
        Err(format!("there are more than 1,000,000 objects, {PAST_LIMIT}"))
    } else if triangles > MAX_TRIANGLES {
        Err(format!("there are more than 20,000,000 triangles, {PAST_LIMIT}"))
    } else {
        Ok(())
    }
}

impl Soup {
    /// The triangles that follow belong to a new object. Its name may be empty.
    pub(super) fn begin_object(&mut self, name: &str) {
        self.begin_object_at(self.faces.len(), name);
    }

    /// The same from an earlier triangle on, which is in the last object so far.
    pub(super) fn begin_object_at(&mut self, first: usize, name: &str) {
        self.objects.pop_if(|last| last.0 == first);
        let name: String = name.trim().chars().take(MAX_NAME).collect();
        self.objects.push((first, printable(&name)));
    }

    /// With a copy of each instance's triangles in its place. They keep facing outwards if it mirrors
    /// them.
    pub(super) fn flattened(mut self) -> Result<Self, String> {
        if self.hierarchy.nodes.is_empty() {
            return Ok(self);
        }
        let Hierarchy { nodes, shapes } = std::mem::take(&mut self.hierarchy);
        let instances = nodes.iter().filter_map(|node| Some((node, node.shape?)));
        check_size(0, instances.clone().map(|(_, shape)| shapes[shape].len() as u64).sum())?;
        let shapes =
            Vec::from_iter(shapes.into_iter().map(|it| self.subset(self.faces[it].to_vec())));
        (self.vertices, self.faces) = Default::default();
        for (node, shape) in instances {
            let first = self.vertices.len() as u32;
            for vertex in &shapes[shape].vertices {
                let placed = check_coordinates((node.matrix * vertex.push(1.0)).xyz().into());
                self.vertices.push(placed.map_err(|cause| once_placed(node, &cause))?.into());
            }
            let is_mirrored = node.matrix.fixed_view::<3, 3>(0, 0).determinant() < 0.0;
            let wound = |&[a, b, c]: &[u32; 3]| if is_mirrored { [a, c, b] } else { [a, b, c] };
            self.faces.extend(shapes[shape].faces.iter().map(|it| wound(it).map(|at| first + at)));
        }
        Ok(self)
    }

    /// Its shapes, not yet welded, and the nodes that place them. Every shape that is placed has triangles.
    pub(super) fn into_instances(mut self) -> Result<(Vec<Self>, Vec<Node>), String> {
        let mut hierarchy = std::mem::take(&mut self.hierarchy);
        if hierarchy.nodes.is_empty() {
            let shapes = self.split().into_iter().enumerate().map(|(shape, (name, soup))| {
                hierarchy.add_instance(None, &name, shape);
                soup
            });
            return Ok((shapes.collect(), hierarchy.nodes));
        }
        let Hierarchy { mut nodes, shapes } = hierarchy;
        let shapes =
            Vec::from_iter(shapes.into_iter().map(|it| self.subset(self.faces[it].to_vec())));
        let reach = |soup: &Self| soup.vertices.iter().map(|it| it.amax()).fold(0.0, f64::max);
        let reaches = Vec::from_iter(shapes.iter().map(reach));
        // Some exporters write a copy of a shape for each of its instances.
        let mut known = HashMap::new();
        let first_copy = |(index, soup): (usize, &Self)| {
            let bits = Vec::from_iter(
                soup.vertices
                    .iter()
                    .step_by(soup.vertices.len() / 16 + 1)
                    .map(|it| it.map(f64::to_bits)),
            );
            let first = *known.entry((soup.faces.len(), bits)).or_insert(index);
            let other: &Self = &shapes[first];
            if other.vertices == soup.vertices && other.faces == soup.faces { first } else { index }
        };
        let first_copies = Vec::from_iter(shapes.iter().enumerate().map(first_copy));
        for node in &mut nodes {
            node.shape = node.shape.map(|shape| first_copies[shape]);
            node.shape.take_if(|shape| shapes[*shape].faces.is_empty());
            if let Some(shape) = node.shape {
                let corner = crate::math::Vec3::repeat(reaches[shape]).push(1.0);
                check_coordinates((node.matrix.abs() * corner).xyz().into())
                    .map_err(|cause| once_placed(node, &cause))?;
            }
        }
        Ok((shapes, nodes))
    }

    /// Each object that has triangles, with its name, not yet welded.
    fn split(mut self) -> Vec<(String, Self)> {
        let mut starts = std::mem::take(&mut self.objects);
        starts.pop_if(|last| last.0 == self.faces.len());
        if starts.first().is_none_or(|first| first.0 > 0) {
            starts.insert(0, (0, String::new()));
        }
        if let [(_, name)] = &starts[..] {
            return vec![(name.clone(), self)];
        }
        let ends = starts.iter().skip(1).map(|next| next.0).chain([self.faces.len()]);
        let mut runs: Vec<_> =
            starts.iter().zip(ends).map(|(it, end)| (&it.1, it.0..end)).collect();
        let are_groups = self.division == Division::Groups;
        if are_groups {
            runs.sort_by_key(|run| run.0);
        }
        let objects = runs.chunk_by(|a, b| are_groups && a.0 == b.0).map(|runs| {
            let faces = runs.iter().flat_map(|run| &self.faces[run.1.clone()]);
            (runs[0].0.clone(), self.subset(faces.copied().collect()))
        });
        let mut objects: Vec<_> = objects.collect();
        // A group may be a body, but also one face of a body, or all that has one material.
        if are_groups && !objects.iter_mut().all(|(_, soup)| soup.is_closed()) {
            return vec![(String::new(), self)];
        }
        if self.division == Division::Solids {
            join_patches(&mut objects);
        }
        objects
    }

    fn subset(&self, mut faces: Vec<[u32; 3]>) -> Self {
        let corners = faces.as_flattened_mut();
        let first = corners.iter().copied().min().unwrap_or(0);
        let end = corners.iter().copied().max().map_or(0, |last| last + 1);
        let vertices = if (end - first) as usize <= corners.len() {
            corners.iter_mut().for_each(|corner| *corner -= first);
            self.vertices[first as usize..end as usize].to_vec()
        } else {
            let mut used = corners.to_vec();
            used.sort_unstable();
            used.dedup();
            corners.iter_mut().for_each(|at| *at = used.partition_point(|it| it < at) as u32);
            used.iter().map(|&old| self.vertices[old as usize]).collect()
        };
        Self { vertices, faces, unit: self.unit, ..Self::default() }
    }

    fn is_closed(&mut self) -> bool {
        *self = std::mem::take(self).welded();
        open_edges(&self.faces).is_empty()
    }
}

fn once_placed(node: &Node, cause: &str) -> String {
    format!("object {:?}: once transformed, {cause}", node.name)
}

/// Replaces the open objects by one with no name, if together they are closed. Meshes for CFD name
/// each patch of one body's boundary as a solid.
fn join_patches(objects: &mut Vec<(String, Soup)>) {
    let is_closed = Vec::from_iter(objects.iter_mut().map(|(_, soup)| soup.is_closed()));
    if is_closed.iter().filter(|is_closed| !**is_closed).count() < 2 {
        return;
    }
    let mut body = Soup::default();
    for ((_, patch), _) in objects.iter().zip(&is_closed).filter(|it| !it.1) {
        let first = body.vertices.len() as u32;
        body.vertices.extend(&patch.vertices);
        body.faces.extend(patch.faces.iter().map(|face| face.map(|corner| first + corner)));
    }
    if body.is_closed() {
        let mut is_closed = is_closed.into_iter();
        objects.retain(|_| is_closed.next() == Some(true));
        objects.push((String::new(), body));
    }
}
