//! A run of rigid bodies as an animated binary glTF file: a node for each body, with keyframes of its pose.

use std::collections::HashMap;
use std::io::{self, Write};

use geometry::math::aabb::Aabb;
use serde_json::{Value, json};

use super::debug_draw::palette::Rgb;
use super::debug_draw::{Drawing, Model};
use crate::sim::rigid::Rigid;

const FLOAT: u32 = 5126;
const ARRAY_BUFFER: u32 = 34962;
const LINES: u32 = 1;

/// Each body's poses at some times.
pub(crate) struct Keyframes {
    times: Vec<[f32; 1]>,
    tracks: Vec<Track>,
}

#[derive(Clone, Default)]
struct Track {
    positions: Vec<[f32; 3]>,
    rotations: Vec<[f32; 4]>,
}

/// The arrays of numbers, and the JSON that describes them.
#[derive(Default)]
struct Arrays {
    bytes: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
}

impl Arrays {
    /// Returns the accessor's index.
    fn add<const N: usize>(&mut self, rows: &[[f32; N]], is_attribute: bool) -> usize {
        let mut view =
            json!({"buffer": 0, "byteOffset": self.bytes.len(), "byteLength": size_of_val(rows)});
        if is_attribute {
            view["target"] = ARRAY_BUFFER.into();
        }
        self.bytes.extend(rows.as_flattened().iter().flat_map(|it| it.to_le_bytes()));
        let [min, max] = [f32::min, f32::max].map(|pick| {
            Vec::from_iter((0..N).filter_map(|k| rows.iter().map(|row| row[k]).reduce(pick)))
        });
        let kind = if N == 1 { "SCALAR".into() } else { format!("VEC{N}") };
        self.accessors.push(json!({
            "bufferView": self.views.len(), "componentType": FLOAT, "count": rows.len(), "type": kind,
            "min": min, "max": max,
        }));
        self.views.push(view);
        self.accessors.len() - 1
    }

    /// A model without normals is shaded flat.
    fn attributes(&mut self, model: &Model) -> Value {
        let mut attributes = json!({"POSITION": self.add(&model.corners, true)});
        if let Some(normals) = &model.normals {
            attributes["NORMAL"] = self.add(normals, true).into();
        }
        attributes
    }
}

fn material(color: Rgb, is_solid: bool) -> Value {
    let [red, green, blue] = color.map(|level| (f64::from(level) / 255.0).powf(2.2));
    let surface = json!({"baseColorFactor": [red, green, blue, 1], "metallicFactor": 0, "roughnessFactor": 0.9});
    json!({"pbrMetallicRoughness": surface, "doubleSided": !is_solid})
}

/// Both ends of each of its twelve edges.
fn edges(Aabb { min, max, .. }: &Aabb) -> Vec<[f32; 3]> {
    let corner = |bits: usize| [0, 1, 2].map(|k| [min[k], max[k]][bits >> k & 1] as f32);
    let all = (0..8).flat_map(|from| [1, 2, 4].map(|axis| [from, from | axis]));
    all.filter(|[from, to]| from != to).flatten().map(corner).collect()
}

impl Keyframes {
    pub fn new(rigid: &Rigid) -> Self {
        Self { times: Vec::new(), tracks: vec![Track::default(); rigid.bodies.len()] }
    }

    pub fn add(&mut self, seconds: f64, rigid: &Rigid) {
        self.times.push([seconds as f32]);
        for (track, collider) in self.tracks.iter_mut().zip(rigid.colliders()) {
            track.positions.push(collider.pose.position().map(|it| it as f32));
            track.rotations.push(collider.pose.rotation().map(|it| it as f32));
        }
    }

    /// `drawing` gives the bodies' meshes and colours. The `arena` is drawn as lines.
    pub fn write(
        &self,
        rigid: &Rigid,
        drawing: &Drawing,
        arena: Option<&Aabb>,
        out: &mut impl Write,
    ) -> io::Result<()> {
        let mut arrays = Arrays::default();
        let times = arrays.add(&self.times, false);
        let attributes = Vec::from_iter(drawing.models.iter().map(|it| arrays.attributes(it)));
        let mut instances = Vec::from_iter(drawing.instances.iter().map(|it| it.iter()));
        let [mut nodes, mut meshes, mut materials, mut samplers, mut channels] =
            [const { Vec::new() }; 5];
        let mut add_mesh = |mut primitive: Value, material| {
            primitive["material"] = materials.len().into();
            materials.push(material);
            meshes.push(json!({"primitives": [primitive]}));
            meshes.len() - 1
        };
        let mut known = HashMap::new();
        for (node, track) in self.tracks.iter().enumerate() {
            let model = rigid.bodies[node].shape as usize;
            let color = instances[model].next().expect("every body is drawn").color;
            let mesh = *known.entry((model, color)).or_insert_with(|| {
                add_mesh(
                    json!({"attributes": attributes[model]}),
                    material(color, drawing.models[model].solid),
                )
            });
            let scale = [rigid.colliders()[node].scale; 3];
            nodes.push(json!({
                "name": format!("body {node}"), "mesh": mesh, "scale": scale,
                "translation": track.positions[0], "rotation": track.rotations[0],
            }));
            let translation = changes(&track.positions)
                .then(|| ("translation", arrays.add(&track.positions, false)));
            let rotation = changes(&track.rotations)
                .then(|| ("rotation", arrays.add(&track.rotations, false)));
            for (path, output) in translation.into_iter().chain(rotation) {
                channels.push(
                    json!({"sampler": samplers.len(), "target": {"node": node, "path": path}}),
                );
                samplers.push(json!({"input": times, "output": output}));
            }
        }
        if let Some(arena) = arena {
            let attributes = json!({"POSITION": arrays.add(&edges(arena), true)});
            let mesh = add_mesh(
                json!({"attributes": attributes, "mode": LINES}),
                material([140; 3], true),
            );
            nodes.push(json!({"name": "arena", "mesh": mesh}));
        }
        let mut document = json!({
            "asset": {"version": "2.0", "generator": "collision-lab"},
            "scene": 0, "scenes": [{"nodes": Vec::from_iter(0..nodes.len())}],
            "nodes": nodes, "meshes": meshes, "materials": materials,
            "accessors": arrays.accessors, "bufferViews": arrays.views,
            "buffers": [{"byteLength": arrays.bytes.len()}],
        });
        if !channels.is_empty() {
            document["animations"] =
                json!([{"name": "run", "samplers": samplers, "channels": channels}]);
        }
        write_container(serde_json::to_vec(&document)?, &arrays.bytes, out)
    }
}

fn changes<T: PartialEq>(values: &[T]) -> bool {
    values.iter().any(|it| *it != values[0])
}

fn write_container(mut json: Vec<u8>, binary: &[u8], out: &mut impl Write) -> io::Result<()> {
    json.resize(json.len().next_multiple_of(4), b' ');
    let length =
        |bytes: usize| u32::try_from(bytes).map(u32::to_le_bytes).map_err(io::Error::other);
    out.write_all(&[*b"glTF", length(2)?, length(28 + json.len() + binary.len())?].concat())?;
    for (kind, chunk) in [(b"JSON", &json[..]), (b"BIN\0", binary)] {
        out.write_all(&[length(chunk.len())?, *kind].concat())?;
        out.write_all(chunk)?;
    }
    Ok(())
}
