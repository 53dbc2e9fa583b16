//! What one model entry of a 3MF package holds.

use std::collections::HashMap;
use std::rc::Rc;

use nalgebra::Matrix4;

/// What an object, or a slicer's volume within one, is for.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Role {
    #[default]
    Material,
    /// A region in which a slicer changes its settings, or blocks or enforces supports.
    Modifier,
    /// A support structure, or an object of the type `other`.
    Auxiliary,
    /// Subtracted from the material of its object.
    Negative,
}

#[derive(Clone, Copy)]
pub(super) struct Unit {
    /// As the manual spells it.
    pub name: &'static str,
    pub metres: f64,
}

pub(super) struct Model {
    pub unit: Unit,
    pub objects: HashMap<u32, Rc<Object>>,
    pub build: Vec<Reference>,
}

#[derive(Default)]
pub(super) struct Object {
    pub id: u32,
    pub name: String,
    pub role: Role,
    pub vertices: Vec<[f64; 3]>,
    pub triangles: Vec<[u32; 3]>,
    pub components: Vec<Reference>,
    /// A kind of shape that it has and that cannot be read. It is an error to build it.
    pub unsupported: Option<String>,
}

/// A build item or a component.
pub(super) struct Reference {
    pub id: u32,
    /// The entry that has the object, if it is another.
    pub path: Option<String>,
    pub transform: Matrix4<f64>,
    pub part_number: String,
}
