//! The entries in which slicers name the volumes of each object and say which are material.
//!
//! PrusaSlicer's volumes are ranges of an object's triangles. Those of Bambu Studio and OrcaSlicer
//! are its components.

use std::collections::HashMap;
use std::ops::Range;

use roxmltree::Node;

use super::model::Role;
use super::package::Package;
use crate::files::parse::ParseError;
use crate::files::xml;

const ENTRIES: [&str; 2] = ["Metadata/Slic3r_PE_model.config", "Metadata/model_settings.config"];

#[derive(Default)]
pub(super) struct ObjectSettings {
    pub name: String,
    /// Volumes that are ranges of triangles, in order.
    pub ranges: Vec<(Range<usize>, Volume)>,
    /// Volumes that are components, by the id of their object. Several may share one.
    pub parts: HashMap<usize, Vec<Volume>>,
}

pub(super) struct Volume {
    /// Empty for an object's only volume, which a slicer shows under the object's name.
    pub name: String,
    pub role: Role,
}

/// By the id of an object of the root model.
pub(super) type Settings = HashMap<usize, ObjectSettings>;

pub(super) fn read(package: &mut Package) -> Result<Settings, String> {
    let mut settings = Settings::new();
    for entry in ENTRIES {
        if package.has(entry) {
            package.read(entry, |text| add_objects(text, &mut settings))?;
        }
    }
    Ok(settings)
}

fn add_objects(text: &str, settings: &mut Settings) -> Result<(), ParseError> {
    let document = xml::parse(text)?;
    for object in xml::children(document.root_element(), "object") {
        let settings = settings.entry(required(object, "id")?).or_default();
        if let Some(name) = metadata(object, "name") {
            settings.name = name.into();
        }
        let volumes =
            Vec::from_iter(xml::children(object, "volume").chain(xml::children(object, "part")));
        let is_named_by_object = volumes.len() == 1 && !settings.name.is_empty();
        for element in volumes {
            let name = metadata(element, "name").filter(|_| !is_named_by_object);
            let volume = Volume { name: name.unwrap_or_default().into(), role: role(element)? };
            if let Some(first) = xml::whole(element, "firstid")? {
                settings
                    .ranges
                    .push((first..required(element, "lastid")?.saturating_add(1), volume));
            } else {
                settings.parts.entry(required(element, "id")?).or_default().push(volume);
            }
        }
        settings.ranges.sort_by_key(|it| it.0.start);
    }
    Ok(())
}

fn required(element: Node, name: &str) -> Result<usize, ParseError> {
    xml::whole(element, name)?.ok_or_else(|| xml::error(element, format_args!("it has no {name}")))
}

fn metadata<'a>(element: Node<'a, 'a>, key: &str) -> Option<&'a str> {
    let entry =
        xml::children(element, "metadata").find(|&it| xml::attribute(it, "key") == Some(key));
    xml::attribute(entry?, "value").map(str::trim)
}

fn role(volume: Node) -> Result<Role, ParseError> {
    let kind = xml::attribute(volume, "subtype")
        .or_else(|| metadata(volume, "volume_type"))
        .or_else(|| metadata(volume, "part_type"));
    Ok(match kind {
        None if metadata(volume, "modifier") == Some("1") => Role::Modifier,
        None | Some("ModelPart" | "normal_part") => Role::Material,
        Some("NegativeVolume" | "negative_part") => Role::Negative,
        Some("ParameterModifier" | "SupportBlocker" | "SupportEnforcer") => Role::Modifier,
        Some("modifier_part" | "support_blocker" | "support_enforcer") => Role::Modifier,
        Some(other) => {
            return Err(xml::error(
                volume,
                format_args!("the volume type {other:?} is not supported"),
            ));
        }
    })
}
