use std::io::{Cursor, Write};

use super::reading::{Part, has_parts, refuses};

const URI: &str = "http://schemas.microsoft.com/3dmanufacturing";
/// Two triangles: one that spans 0 to 1 on each axis, and one that spans 0 to 2.
const MESH: &str = "<mesh><vertices><vertex x='0' y='0' z='0'/><vertex x='1' y='0' z='0'/>\
    <vertex x='0' y='1' z='1'/><vertex x='2' y='2' z='2'/></vertices><triangles>\
    <triangle v1='0' v2='1' v3='2'/><triangle v1='0' v2='1' v3='3'/></triangles></mesh>";

fn part(name: &str, size: f64) -> Part<'_> {
    (name, [0.0; 3], [size; 3])
}

/// It builds object 1.
fn model(attributes: &str, objects: &str) -> String {
    format!(
        "<model xmlns='{URI}/core/2015/02' xmlns:q='{URI}/production/2015/06' xmlns:p='vendor' \
         xmlns:b='{URI}/beamlattice/2017/02' {attributes}><resources>{objects}</resources>\
         <build><item objectid='1' p:path='/none'/></build></model>"
    )
}

fn package(model: &str, others: &[(&str, &str)]) -> Vec<u8> {
    let start =
        "<Relationships><Relationship Target='./3D/a.model' Type='/3dmodel'/></Relationships>";
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in [("_rels/.rels", start), ("3D/a.model", model)].iter().chain(others) {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn other_namespaces_are_ignored_unless_they_are_required_or_hold_a_shape() {
    let object = format!("<p:object id='1'/><object p:name='x' id='1' name='a'>{MESH}</object>");
    has_parts("3mf", package(&model("requiredextensions='q'", &object), &[]), &[part("a", 2.0)]);
    refuses("3mf", package(&model("requiredextensions='q p'", &object), &[]), "extension vendor");
    let lattice = object.replace("</mesh>", "<b:beamlattice/></mesh>");
    refuses("3mf", package(&model("", &lattice), &[]), "beam lattice");
    let boolean = "<object id='1'><p:booleanshape/></object>";
    refuses("3mf", package(&model("", boolean), &[]), "booleanshape");
}

#[test]
fn supports_and_cura_modifiers_are_not_material() {
    let objects = format!(
        "<object id='2' name='a'>{MESH}</object><object id='3' type='support'>{MESH}</object>\
         <object id='4'><metadatagroup><metadata name='cura:infill_mesh'>True</metadata>\
         </metadatagroup>{MESH}</object><object id='1'><components><component objectid='2'/>\
         <component objectid='3'/><component objectid='4'/></components></object>"
    );
    let notes = has_parts("3mf", package(&model("", &objects), &[]), &[part("a", 2.0)]);
    assert!(notes.contains("1 modifier") && notes.contains("`support`"), "{notes}");
}

#[test]
fn prusaslicer_volumes_are_ranges_of_triangles() {
    let file = |kind: &str| {
        let config = format!(
            "<config><object id='1'><metadata key='name' value='whole'/>\
             <volume firstid='0' lastid='0'/><volume firstid='1' lastid='1'>\
             <metadata key='name' value='boss'/><metadata key='volume_type' value='{kind}'/>\
             </volume></object></config>"
        );
        let model = model("", &format!("<object id='1'>{MESH}</object>"));
        package(&model, &[("Metadata/Slic3r_PE_model.config", &config)])
    };
    has_parts("3mf", file("ModelPart"), &[part("whole", 1.0), part("boss", 2.0)]);
    has_parts("3mf", file("SupportBlocker"), &[part("whole", 1.0)]);
    refuses("3mf", file("NegativeVolume"), "negative volume");
    refuses("3mf", file("Novel"), "Novel");
}

#[test]
fn bambu_studio_volumes_are_components_that_may_share_a_mesh() {
    let file = |kind: &str| {
        let config = format!(
            "<config><object id='1'><part id='1' subtype='normal_part'>\
             <metadata key='name' value='body'/></part><part id='1' subtype='{kind}'>\
             <metadata key='name' value='boss'/></part></object></config>"
        );
        let components = "<component q:path='/3D/b.model' objectid='1'/>".repeat(2);
        let root =
            model("", &format!("<object id='1'><components>{components}</components></object>"));
        let other = model("", &format!("<object id='1'>{MESH}</object>"));
        package(&root, &[("3D/b.model", &other), ("Metadata/model_settings.config", &config)])
    };
    has_parts("3mf", file("normal_part"), &[part("body", 2.0), part("boss", 2.0)]);
    has_parts("3mf", file("modifier_part"), &[part("body", 2.0)]);
    refuses("3mf", file("negative_part"), "negative volume");
}
