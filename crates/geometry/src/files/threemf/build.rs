//! Follows a 3MF package's build items through their components to the meshes that they place.

use std::collections::HashMap;
use std::rc::Rc;

use nalgebra::Matrix4;

use super::model::{Model, Object, Reference, Role};
use super::model_reader;
use super::package::{Package, key};
use super::slicer::{ObjectSettings, Settings, Volume};
use crate::files::objects::check_size;
use crate::files::parse::MAX_NAME;
use crate::shape::mesh::soup::Hierarchy;

/// Components nested deeper than this are taken for a cycle.
const MAX_DEPTH: usize = 100;

/// What an object passes on to its components.
pub(super) struct Placement {
    pub name: String,
    pub role: Role,
    /// Its node in the hierarchy.
    pub node: Option<usize>,
}

/// An object that has a mesh, in one place.
pub(super) struct Instance<'a> {
    pub object: Rc<Object>,
    pub settings: Option<&'a ObjectSettings>,
    pub placement: Placement,
}

struct Traversal<'a, 'b, 'p> {
    package: Package<'b>,
    root: Rc<Model>,
    settings: &'a Settings,
    /// By their entry's [`key`].
    models: HashMap<String, Rc<Model>>,
    instances: Vec<Instance<'a>>,
    hierarchy: &'p mut Hierarchy,
    visited: usize,
}

/// The root model, and the instances that it builds.
pub(super) fn instances<'a>(
    mut package: Package,
    settings: &'a Settings,
    hierarchy: &mut Hierarchy,
) -> Result<(Rc<Model>, Vec<Instance<'a>>), String> {
    let name = package.root_model()?;
    let root = Rc::new(package.read(&name, model_reader::parse)?);
    let mut traversal = Traversal {
        package,
        root: root.clone(),
        settings,
        models: HashMap::from([(key(&name), root.clone())]),
        instances: Vec::new(),
        hierarchy,
        visited: 0,
    };
    let top = Placement { name: String::new(), role: Role::Material, node: None };
    root.build.iter().try_for_each(|item| traversal.visit(item, None, &root, &top, 0))?;
    Ok((root, traversal.instances))
}

impl Traversal<'_, '_, '_> {
    fn model(&mut self, name: &str) -> Result<Rc<Model>, String> {
        let key = key(name);
        if !self.models.contains_key(&key) {
            let model = self.package.read(name, model_reader::parse)?;
            self.models.insert(key.clone(), model.into());
        }
        Ok(self.models[&key].clone())
    }

    /// `volume` is what a slicer says of the reference, and `from` is the model that has it.
    fn visit(
        &mut self,
        reference: &Reference,
        volume: Option<&Volume>,
        from: &Rc<Model>,
        parent: &Placement,
        depth: usize,
    ) -> Result<(), String> {
        let id = reference.id;
        let model = reference.path.as_ref().map_or(Ok(from.clone()), |name| self.model(name))?;
        let object = model.objects.get(&id).ok_or_else(|| format!("there is no object {id}"))?;
        if depth > MAX_DEPTH {
            return Err(format!("object {id} contains itself, or is over {MAX_DEPTH} levels deep"));
        }
        let settings = self.settings.get(&(id as usize)).filter(|_| Rc::ptr_eq(&model, &self.root));
        let parts = |id: u32| settings.and_then(|it| it.parts.get(&(id as usize)));
        // An object with a mesh of its own may be listed as its own part.
        let volume = volume.or_else(|| parts(id)?.first().filter(|_| object.components.is_empty()));
        let names = [
            volume.map(|it| &it.name),
            volume.map(|_| &parent.name),
            settings.map(|it| &it.name),
            Some(&object.name),
            Some(&reference.part_number),
            Some(&parent.name),
        ];
        let name = names.into_iter().flatten().map(|it| it.trim()).find(|it| !it.is_empty());
        let scaling = Matrix4::new_scaling(model.unit.metres / from.unit.metres);
        let name: String = name.unwrap_or_default().chars().take(MAX_NAME).collect();
        let placement = Placement {
            node: Some(self.hierarchy.add(parent.node, &name, &(reference.transform * scaling))),
            name,
            role: match parent.role {
                Role::Material => volume.map_or(object.role, |it| it.role),
                inherited => inherited,
            },
        };
        if let Some(shape) =
            object.unsupported.as_ref().filter(|_| placement.role == Role::Material)
        {
            return Err(format!(
                "object {id} has {shape}, which is not supported; export it as a plain mesh"
            ));
        }
        self.visited += settings.map_or(0, |it| it.ranges.len()).max(1);
        check_size(self.visited, 0)?;

        let mut occurrences = HashMap::new();
        for component in &object.components {
            let earlier: &mut usize = occurrences.entry(component.id).or_default();
            let volume = parts(component.id).and_then(|it| it.get(*earlier).or(it.last()));
            *earlier += 1;
            self.visit(component, volume, &model, &placement, depth + 1)?;
        }
        if !object.vertices.is_empty() || !object.triangles.is_empty() {
            self.instances.push(Instance { object: object.clone(), settings, placement });
        }
        Ok(())
    }
}
