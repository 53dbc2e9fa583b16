use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::reading::{Part, has_parts, read, refuses};

const LOW: [f64; 3] = [0.0; 3];

struct File(Value);

impl File {
    /// One node, with a triangle that spans 0 to 1 on each axis.
    fn new() -> Self {
        let mut file = Self(json!({
            "scenes": [{"nodes": [0]}],
            "nodes": [{"name": "a", "mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
            "accessors": [], "bufferViews": [], "buffers": [],
        }));
        file.floats("VEC3", 3, &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 1.0]);
        file
    }

    fn push(&mut self, section: &str, entry: Value) -> usize {
        let list = self.0[section].as_array_mut().unwrap();
        list.push(entry);
        list.len() - 1
    }

    fn view(&mut self, bytes: &[u8]) -> usize {
        let uri = format!("data:;base64,{}", BASE64_STANDARD.encode(bytes));
        let buffer = self.push("buffers", json!({"uri": uri}));
        self.push("bufferViews", json!({"buffer": buffer, "byteLength": bytes.len()}))
    }

    fn accessor(&mut self, shape: &str, component: u32, count: usize, bytes: &[u8]) -> usize {
        let view = self.view(bytes);
        let entry =
            json!({"bufferView": view, "type": shape, "componentType": component, "count": count});
        self.push("accessors", entry)
    }

    fn floats(&mut self, shape: &str, count: usize, values: &[f32]) -> usize {
        self.accessor(
            shape,
            5126,
            count,
            &Vec::from_iter(values.iter().flat_map(|it| it.to_le_bytes())),
        )
    }

    fn primitive(&mut self) -> &mut Value {
        &mut self.0["meshes"][0]["primitives"][0]
    }

    #[track_caller]
    fn has(&self, parts: &[Part]) -> String {
        has_parts("gltf", self.0.to_string(), parts)
    }

    #[track_caller]
    fn is_refused(&self, words: &str) {
        refuses("gltf", self.0.to_string(), words);
    }
}

#[test]
fn transforms_keep_their_digits_and_hidden_nodes_hide_their_children() {
    let mut file = File::new();
    file.0["nodes"] = json!([
        {"translation": [-5_400_000, 0, 0], "children": [1, 2]},
        {"name": "a", "mesh": 0, "translation": [5_400_000.24, 0, 0]},
        {"children": [3], "extensions": {"KHR_node_visibility": {"visible": false}}},
        {"mesh": 0},
    ]);
    assert_eq!(file.has(&[("a", [0.24, 0.0, 0.0], [1.24, 1.0, 1.0])]), "1 hidden node was skipped");
}

#[test]
fn only_what_shapes_the_mesh_can_refuse_a_file() {
    let mut file = File::new();
    file.0["materials"] = json!("nonsense");
    file.push("accessors", json!({"componentType": "nonsense"}));
    file.0["accessors"][0]["count"] = json!(3.0);
    file.0["extensionsRequired"] = json!(["KHR_texture_basisu", "KHR_materials_unlit"]);
    file.has(&[("a", LOW, [1.0; 3])]);
    file.push("extensionsRequired", json!("EXT_novel_shape"));
    file.is_refused("EXT_novel_shape");
}

#[test]
fn a_node_overrides_the_weights_of_a_sparse_morph_target() {
    let mut file = File::new();
    let (indices, values) = (file.view(&[1]), file.view(&[127, 0, 0]));
    let sparse = json!({
        "count": 1,
        "indices": {"bufferView": indices, "componentType": 5121},
        "values": {"bufferView": values},
    });
    let target = json!({"type": "VEC3", "componentType": 5120, "normalized": true, "count": 3, "sparse": sparse});
    let target = file.push("accessors", target);
    file.primitive()["targets"] = json!([{"POSITION": target}]);
    file.0["meshes"][0]["weights"] = json!([0.5]);
    file.has(&[("a", LOW, [1.5, 1.0, 1.0])]);
    file.0["nodes"][0]["weights"] = json!([2]);
    file.has(&[("a", LOW, [3.0, 1.0, 1.0])]);
    file.0["accessors"][target]["count"] = json!(1);
    file.is_refused("sparse index 1 is out of range");
    file.0["accessors"][target]["count"] = json!(1e15);
    file.is_refused("which is the limit");
}

#[test]
fn a_skin_blends_its_joints_and_ignores_the_transform_of_its_node() {
    let mut file = File::new();
    let joints = file.accessor("VEC4", 5121, 3, &[0, 1, 0, 0].repeat(3));
    let weights =
        file.floats("VEC4", 3, &[1.0, 0.0, 0.0, 0.0, 0.5, 0.5, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0]);
    let binds = [0.0, -1.0].map(|x| nalgebra::Matrix4::new_translation(&[x, 0.0, 0.0].into()));
    let binds = file.floats("MAT4", 2, &[binds[0].as_slice(), binds[1].as_slice()].concat());
    file.primitive()["attributes"] =
        json!({"POSITION": 0, "JOINTS_0": joints, "WEIGHTS_0": weights});
    file.0["skins"] = json!([{"joints": [1, 2], "inverseBindMatrices": binds}]);
    file.0["scenes"][0]["nodes"] = json!([0, 1]);
    file.0["nodes"] = json!([
        {"name": "a", "mesh": 0, "skin": 0, "scale": [9, 9, 9]},
        {"translation": [0, 0, 2], "children": [2]},
        {"translation": [5, 0, 0]},
    ]);
    file.has(&[("a", [0.0, 0.0, 2.0], [3.0, 1.0, 3.0])]);
    file.0["skins"][0]["joints"] = json!([1]);
    file.is_refused("joint index 1 is out of range");
}

#[test]
fn instances_are_placed_within_their_node() {
    let mut file = File::new();
    let translations = file.floats("VEC3", 2, &[0.0, 0.0, 0.0, 4.0, 0.0, 0.0]);
    let rotations = file.floats("VEC4", 2, &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 0.0]);
    let attributes = json!({"TRANSLATION": translations, "ROTATION": rotations});
    file.0["nodes"][0]["extensions"] =
        json!({"EXT_mesh_gpu_instancing": {"attributes": attributes}});
    file.0["nodes"][0]["scale"] = json!([2, 2, 2]);
    file.has(&[("a", LOW, [2.0; 3]), ("a", [6.0, -2.0, 0.0], [8.0, 0.0, 2.0])]);
    file.0["accessors"][translations]["count"] = json!(1e9);
    file.is_refused("differ in length");
    file.0["accessors"][rotations]["count"] = json!(1e9);
    file.is_refused("1,000,000 objects");
}

/// The unit tetrahedron, as the reference encoders of Draco and meshoptimizer compress it.
const DRACO: &str = "RFJBQ08CAgEBAAAABAQAAwAAAS8BARAB/wAAAQAJAwAAAgEBAQADAwEQATADAFCCJJEEAAAAAP8/AAAAAAAAAAAAAAAAAAAAAIA/Dg==";
const MESHOPT: &str = "oAAAATwAAAD//wE8AAAAfn0AAAEPAAAA//8BDwAAAH59AAABAwAAAP8BAwAAAH4AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAADh/g4CEfAEAHaHVmd4qYZliWiYAWkAAAA=";

fn with_draco(bytes: &[u8]) -> File {
    let mut file = File::new();
    let draco = json!({"bufferView": file.view(bytes), "attributes": {"POSITION": 0}});
    file.0["accessors"] = json!([{"type": "VEC3", "componentType": 5126, "count": 4}]);
    file.primitive()["extensions"] = json!({"KHR_draco_mesh_compression": draco});
    file
}

fn with_meshopt(bytes: &[u8]) -> File {
    let mut file = File::new();
    file.view(bytes);
    let views = [
        json!({"buffer": 1, "byteLength": 79, "mode": "ATTRIBUTES", "byteStride": 12, "count": 4}),
        json!({"buffer": 1, "byteOffset": 80, "byteLength": 23, "mode": "TRIANGLES", "byteStride": 2, "count": 12}),
    ];
    file.0["bufferViews"] = json!(views.map(|view| {
        json!({"buffer": 9, "byteLength": 48, "extensions": {"EXT_meshopt_compression": view}})
    }));
    file.0["accessors"][0]["count"] = json!(4);
    let indices = json!({"bufferView": 1, "type": "SCALAR", "componentType": 5123, "count": 12});
    file.primitive()["indices"] = json!(file.push("accessors", indices));
    file
}

#[test]
fn compressed_meshes_are_read_and_damage_to_them_does_not_panic() {
    for (encoded, make) in [(DRACO, with_draco as fn(&[u8]) -> File), (MESHOPT, with_meshopt)] {
        let bytes = BASE64_STANDARD.decode(encoded).unwrap();
        make(&bytes).has(&[("a", LOW, [1.0; 3])]);
        let soup = read("gltf", make(&bytes).0.to_string()).unwrap();
        let corners = soup.faces.iter().map(|face| face.map(|at| soup.vertices[at as usize]));
        let volume: f64 = corners.map(|[a, b, c]| a.dot(&b.cross(&c)) / 6.0).sum();
        assert!(soup.faces.len() == 4 && (volume - 1.0 / 6.0).abs() < 1e-6);
        assert!(read("gltf", make(&bytes[..40]).0.to_string()).is_err());
        for at in 0..bytes.len() {
            for value in [0, 1, 0x7F, 0xFF] {
                let mut damaged = bytes.clone();
                damaged[at] = value;
                drop(read("gltf", make(&damaged).0.to_string()));
            }
        }
    }
}
