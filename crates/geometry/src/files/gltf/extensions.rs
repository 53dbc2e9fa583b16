//! Which of the extensions that a glTF file requires allow it to be read.

/// These are applied, or have no effect on the shape of a scene at rest.
const UNDERSTOOD: [&str; 12] = [
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "KHR_draco_mesh_compression",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "EXT_mesh_features",
    "EXT_instance_features",
    "EXT_structural_metadata",
    "KHR_node_hoverability",
    "KHR_node_selectability",
    "MSFT_lod",
];

/// An extension's name is `VENDOR_scope_feature`. These scopes have no effect on the shape.
const OTHER_SCOPES: [&str; 11] = [
    "animation",
    "audio",
    "blend",
    "interactivity",
    "lights",
    "material",
    "materials",
    "packing",
    "techniques",
    "texture",
    "xmp",
];

pub(super) fn check_required(name: &str) -> Result<(), String> {
    let has_other_scope = name.split('_').nth(1).is_some_and(|it| OTHER_SCOPES.contains(&it));
    if UNDERSTOOD.contains(&name) || (has_other_scope && !name.contains("displacement")) {
        return Ok(());
    }
    Err(format!("it requires the extension {name}, which is not supported; export it without that"))
}
