//! A drawing as kiss3d nodes: one for each model, and so one draw call however many instances.

use std::sync::Arc;

use kiss3d::post_processing::Tonemap;
use kiss3d::prelude::*;

use crate::viewer::debug_draw::palette::{self, Rgb};
use crate::viewer::debug_draw::{Drawing, Instance, Model};

pub(super) struct Stage {
    pub root: SceneNode3d,
    models: Arc<[Model]>,
    nodes: Vec<SceneNode3d>,
    rods: Option<SceneNode3d>,
    /// The renderer takes linear light.
    linear: [f32; 256],
}

fn node(model: &Model) -> SceneNode3d {
    let corners: Vec<_> = model.corners.iter().copied().map(Vec3::from).collect();
    let normals = model.round.then(|| corners.iter().map(|corner| corner.normalize()).collect());
    let faces = (0..corners.len() as u32 / 3).map(|face| [0, 1, 2].map(|k| 3 * face + k)).collect();
    let mesh = Rc::new(RefCell::new(GpuMesh3d::new(corners, faces, normals, None, false)));
    SceneNode3d::mesh(mesh, Vec3::ONE).enable_backface_culling(model.solid).set_roughness(0.9)
}

impl Stage {
    pub fn new(window: &mut Window) -> Self {
        window.set_background_color(Color::new(0.006, 0.008, 0.012, 1.0));
        window.set_shadows_enabled(false);
        window.set_tonemap(Tonemap::None);
        window.set_ambient(0.14);
        let mut root = SceneNode3d::empty();
        root.add_light(Light::directional(Vec3::new(0.35, -0.8, -0.5)).with_intensity(2.6));
        root.add_light(Light::directional(Vec3::new(-0.5, 0.1, -0.85)).with_intensity(1.1));
        let linear = std::array::from_fn(|level| (level as f32 / 255.0).powf(2.2));
        Self { root, models: Arc::new([]), nodes: Vec::new(), rods: None, linear }
    }

    fn color(&self, color: Rgb) -> Color {
        let [red, green, blue] = color.map(|level| self.linear[usize::from(level)]);
        Color::new(red, green, blue, 1.0)
    }

    pub fn set_bodies(&mut self, drawing: &Drawing) {
        if !Arc::ptr_eq(&self.models, &drawing.models) {
            self.nodes.iter_mut().for_each(SceneNode3d::remove);
            self.models = drawing.models.clone();
            self.nodes = self.models.iter().map(node).collect();
            self.nodes.iter().for_each(|node| self.root.add_child(node.clone()));
        }
        for (model, instances) in drawing.instances.iter().enumerate() {
            let instance = |&Instance { position, axes, color }: &Instance| InstanceData3d {
                position: position.into(),
                deformation: Mat3::from_cols_array_2d(&axes),
                color: self.color(color),
                ..InstanceData3d::default()
            };
            let data: Vec<_> = instances.iter().map(instance).collect();
            self.nodes[model].set_instances(&data).set_visible(!data.is_empty());
        }
    }

    /// Lines last for one frame only.
    pub fn draw_lines(&self, window: &mut Window, drawing: &Drawing) {
        let (mut line, scale) = (Polyline3d::default(), window.height() as f32 / 800.0);
        for (ends, pen) in &drawing.lines {
            line.vertices.splice(.., ends.map(Vec3::from));
            (line.color, line.width) = (self.color(pen.color), (pen.width * scale).max(1.0));
            line.depth_bias = if pen.on_top { 0.5 + pen.width / 100.0 } else { 0.0 };
            window.draw_polyline(&line);
        }
    }

    /// The path tracer sees no lines, so it is given them as thin rods, and a floor for shadows.
    pub fn set_rods(&mut self, drawing: &Drawing) {
        let rods = drawing.lines.iter().filter_map(|(ends, pen)| {
            let [from, to] = ends.map(Vec3::from);
            let (side, up) = (to - from).try_normalize()?.any_orthonormal_pair();
            let width = 0.02 * pen.width;
            Some(InstanceData3d {
                position: from.midpoint(to),
                deformation: Mat3::from_cols(side * width, up * width, to - from),
                color: self.color(pen.color),
                ..InstanceData3d::default()
            })
        });
        let [x, y, z] = drawing.half;
        let floor = InstanceData3d {
            position: Vec3::new(0.0, -y - 0.06, 0.0),
            deformation: Mat3::from_diagonal(Vec3::new(2.0 * x, 0.1, (2.0 * z).max(0.1))),
            color: self.color(palette::GREY),
            ..InstanceData3d::default()
        };
        let rods: Vec<_> = rods.chain([floor]).collect();
        self.rods.get_or_insert_with(|| self.root.add_cube(1.0, 1.0, 1.0)).set_instances(&rods);
    }
}
