//! Files that hold several objects: OBJ, glTF and 3MF.

use std::io::Write;

use base64::Engine;
use serde_json::{Value, json};

use super::Lab;
use super::check::{block, is_about, rows, verdicts};

/// Each file has three unit cubes. The second is mirrored and overlaps the first by a quarter, and the
/// third is twice the size and stands on the first.
fn assert_three_cubes(lab: &Lab, file: &str) {
    let found = rows(lab, 1, file);
    assert_eq!(verdicts(&found), ["left right interfering", "left top touching"], "{file}");
    assert!(is_about(&found[0]["overlap_volume"], 0.25), "{file}");
    assert!(is_about(&lab.json(&format!("inspect {file}"))["area"], 36.0), "{file}");
}

pub fn gltf(buffer: Value) -> (Value, Vec<u8>) {
    let corners = block([0.0; 3], 1.0).concat().concat();
    let bytes: Vec<u8> = corners.iter().flat_map(|&it| (it as f32).to_le_bytes()).collect();
    let mut buffer_entry = json!({"byteLength": bytes.len()});
    if !buffer.is_null() {
        buffer_entry["uri"] = buffer;
    }
    let root = json!({
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0, 1, 2]}],
        "nodes": [
            {"name": "left", "mesh": 0},
            {"name": "right", "mesh": 0, "translation": [1.75, 0, 0], "scale": [-1, 1, 1]},
            {"name": "top", "children": [3], "translation": [0.5, 0, 1], "rotation": [0, 0, 1, 1]},
            {"mesh": 0, "matrix": [2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 1]},
        ],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 36, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": bytes.len()}],
        "buffers": [buffer_entry],
    });
    (root, bytes)
}

fn glb() -> Vec<u8> {
    let (root, bytes) = gltf(Value::Null);
    let (text, word) = (root.to_string(), |it: usize| (it as u32).to_le_bytes());
    let text = format!("{text:0$}", text.len().next_multiple_of(4));
    let chunks =
        [&word(text.len()), b"JSON", text.as_bytes(), &word(bytes.len()), b"BIN\0", &bytes[..]]
            .concat();
    [b"glTF", &word(2), &word(chunks.len() + 12), &chunks[..]].concat()
}

/// The mesh is in an entry of its own, in another unit.
fn three_mf(change: impl Fn(String) -> String) -> Vec<u8> {
    let corners = block([0.0; 3], 10.0).concat();
    let vertices = corners.iter().map(|[x, y, z]| format!("<vertex x='{x}' y='{y}' z='{z}'/>"));
    let triangles = (0..12)
        .map(|k| format!("<triangle v1='{}' v2='{}' v3='{}'/>", 3 * k, 3 * k + 1, 3 * k + 2));
    let [vertices, triangles]: [String; 2] = [vertices.collect(), triangles.collect()];
    let cube = format!(
        "<model><resources><object id='1'><mesh><vertices>{vertices}</vertices>\
         <triangles>{triangles}</triangles></mesh></object></resources><build/></model>"
    );
    let objects = ["left", "right", "top"].iter().zip(1..).map(|(name, id)| {
        format!("<object id='{id}' name='{name}'><components><component p:path='/3D/cube.model' objectid='1'/></components></object>")
    });
    let root = format!(
        "<model unit='centimeter' \
         xmlns:p='http://schemas.microsoft.com/3dmanufacturing/production/2015/06'>\
         <metadata name='Title'>x</metadata><resources>\
         <basematerials id='9'/>{}</resources><build><item objectid='1'/>\
         <item objectid='2' transform='-1 0 0 0 1 0 0 0 1 1.75 0 0'/>\
         <item objectid='3' transform='0 2 0 -2 0 0 0 0 2 0.5 0 1'/></build></model>",
        objects.collect::<String>()
    );
    let start =
        "<Relationships><Relationship Target='/3D/a.model' Type='x/3dmodel'/></Relationships>";
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, text) in
        [("_rels/.rels", start.into()), ("3D/a.model", root), ("3D/cube.model", cube)]
    {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(change(text).as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn objects_are_parts_with_their_transforms_applied() {
    let lab = Lab::new();
    let cubes = [
        ("left", block([0.0; 3], 1.0)),
        ("right", block([0.75, 0.0, 0.0], 1.0)),
        ("top", block([-1.5, 0.0, 1.0], 2.0)),
    ];
    for (file, keyword) in [("objects.obj", "o"), ("groups.obj", "g")] {
        let object = |(name, triangles): &(&str, Vec<[[f64; 3]; 3]>)| {
            let face = |it: &[[f64; 3]; 3]| {
                it.map(|[x, y, z]| format!("v {x} {y} {z}\n")).concat() + "f -3 -2 -1\n"
            };
            format!("{keyword} {name}\n{}", triangles.iter().map(face).collect::<String>())
        };
        lab.write(file, cubes.iter().map(object).collect::<String>());
    }
    let (beside, bytes) = gltf(json!("the%20data.bin"));
    let embedded = format!(
        "data:application/octet-stream;base64,{}",
        base64::prelude::BASE64_STANDARD.encode(&bytes)
    );
    lab.write("beside.gltf", format!("\u{feff}{beside:#}"));
    lab.write("the data.bin", bytes);
    lab.write("embedded.gltf", gltf(json!(embedded)).0.to_string());
    lab.write("a.GLB", glb());
    lab.write("a.3mf", three_mf(|text| text));
    for file in ["objects.obj", "groups.obj", "beside.gltf", "embedded.gltf", "a.GLB", "a.3mf"] {
        assert_three_cubes(&lab, file);
    }
    assert_eq!(lab.json("inspect a.3mf")["unit"], "centimetre");
    lab.refuses("check a.GLB a.3mf", "cm in a.3mf; m in a.GLB");
    lab.refuses("check a.GLB a.3mf --unit cm", "--up");
    // The cubes of one centimetre lie in those of one metre.
    let found = rows(&lab, 1, "a.3mf --against a.GLB --unit mm --up y");
    let row = found.iter().find(|it| it["a"] == "a.3mf/left" && it["b"] == "a.GLB/left").unwrap();
    assert!(is_about(&row["overlap_volume"], 1000.0) && row["unit"] == "mm", "{row}");
    // With z up, the glTF cubes are at y below 0.
    assert!(
        rows(&lab, 0, "a.3mf --against a.GLB --unit mm --up z")
            .iter()
            .all(|it| it["result"] == "touching")
    );
}

#[test]
fn a_gltf_file_reads_no_buffer_from_outside_its_folder() {
    let lab = Lab::new();
    std::fs::create_dir(lab.path("inner")).unwrap();
    lab.write("data.bin", gltf(Value::Null).1);
    let mut names = vec![
        "../data.bin".into(),
        "%2e%2e/data.bin".into(),
        lab.path("data.bin").display().to_string(),
    ];
    #[cfg(unix)]
    names.extend(
        std::os::unix::fs::symlink("../data.bin", lab.path("inner/link.bin"))
            .map(|()| "link.bin".into()),
    );
    for name in names {
        lab.write("inner/a.gltf", gltf(json!(name)).0.to_string());
        lab.refuses("check inner/a.gltf", "not a file in the glTF file's own folder");
    }
}

#[test]
fn damaged_files_are_refused_with_the_cause() {
    let lab = Lab::new();
    lab.write("a.bin", gltf(Value::Null).1);
    for (place, value, words) in [
        ("/accessors/0/count", json!(39), "runs past the end"),
        ("/accessors/0/count", json!(u64::MAX), "20,000,000 triangles"),
        ("/nodes/2/children", json!([2]), "its own ancestor"),
        ("/nodes/0/mesh", json!(5), "no mesh 5"),
        ("/nodes/2/rotation", json!([0, 0, 0, 0]), "NaN"),
        ("/buffers/0/uri", json!("b.bin"), "b.bin"),
    ] {
        let mut root = gltf(json!("a.bin")).0;
        *root.pointer_mut(place).unwrap() = value;
        lab.write("a.gltf", root.to_string());
        lab.refuses("check a.gltf", words);
    }
    for (from, to, words) in [
        ("v3='35'", "v3='36'", "vertex index 36 is out of range"),
        ("p:path='/3D/cube.model' ", "", "contains itself"),
        ("1.75 0 0", "1.75", "12 numbers"),
        ("centimeter", "cubit", "cubit"),
    ] {
        lab.write("a.3mf", three_mf(|text| text.replace(from, to)));
        lab.refuses("check a.3mf", words);
    }
    for (name, bytes) in [("cut.glb", glb()), ("cut.3mf", three_mf(|text| text))] {
        for length in [0, 11, bytes.len() / 2, bytes.len() - 9] {
            lab.write(name, &bytes[..length]);
            lab.refuses(&format!("check {name}"), name);
        }
    }
}
