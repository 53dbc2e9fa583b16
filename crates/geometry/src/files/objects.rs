//! The separate objects of one file.

use nalgebra::Matrix4;

use super::parse::MAX_NAME;
use super::plain_text::printable;
use crate::shape::mesh::edges::open_edges;
use crate::shape::mesh::soup::{Division, MAX_TRIANGLES, PAST_LIMIT, Soup, check_coordinates};

/// The most objects in one file, counting every instance and every level of an assembly.
const MAX_OBJECTS: usize = 1_000_000;

/// Refuses a file whose instances would come to too much, before any is made.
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
        self.objects.pop_if(|last| last.0 == self.faces.len());
        let name: String = name.trim().chars().take(MAX_NAME).collect();
        self.objects.push((self.faces.len(), printable(&name)));
    }

    /// Transforms the last vertices and triangles, which keep facing outwards if it mirrors them.
    pub(super) fn transform_from(
        &mut self,
        [vertex, face]: [usize; 2],
        matrix: &Matrix4<f64>,
    ) -> Result<(), String> {
        for vertex in &mut self.vertices[vertex..] {
            *vertex = (matrix * vertex.push(1.0)).xyz();
            check_coordinates((*vertex).into())?;
        }
        if matrix.fixed_view::<3, 3>(0, 0).determinant() < 0.0 {
            self.faces[face..].iter_mut().for_each(|corners| corners.swap(1, 2));
        }
        Ok(())
    }

    /// Each object that has triangles, with its name, not yet welded. The first takes the notes.
    pub(super) fn split(mut self) -> Vec<(String, Self)> {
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
        objects[0].1.notes.append(&mut self.notes);
        objects
    }

    fn subset(&self, mut faces: Vec<[u32; 3]>) -> Self {
        let mut used = faces.as_flattened().to_vec();
        used.sort_unstable();
        used.dedup();
        for corner in faces.as_flattened_mut() {
            *corner = used.partition_point(|it| it < corner) as u32;
        }
        let vertices = used.iter().map(|&old| self.vertices[old as usize]).collect();
        Self { vertices, faces, unit: self.unit, ..Self::default() }
    }

    fn is_closed(&mut self) -> bool {
        *self = std::mem::take(self).welded();
        open_edges(&self.faces).is_empty()
    }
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
