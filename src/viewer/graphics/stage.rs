//! A drawing as kiss3d nodes: one for each model, and so one draw call however many instances.

use std::sync::Arc;

use kiss3d::post_processing::Tonemap;
use kiss3d::prelude::*;

use crate::viewer::debug_draw::palette::{self, Rgb, Theme};
use crate::viewer::debug_draw::{Drawing, Instance, Model};

/// A node is translucent if its own alpha is less than 1. Its instances then give the real value.
const TRANSLUCENT: Color = Color::new(1.0, 1.0, 1.0, 0.99);

pub(super) struct Stage {
    pub root: SceneNode3d,
    models: Arc<[Model]>,
    nodes: Vec<ModelNodes>,
    floor: SceneNode3d,
    rods: Option<SceneNode3d>,
    /// The renderer takes linear light.
    linear: [f32; 256],
}

/// A model's mesh, and the nodes of its opaque and its translucent instances once it has any.
type ModelNodes = (Rc<RefCell<GpuMesh3d>>, [Option<SceneNode3d>; 2]);

fn mesh(model: &Model) -> Rc<RefCell<GpuMesh3d>> {
    let corners: Vec<_> = model.corners.iter().copied().map(Vec3::from).collect();
    let normals = model.normals.as_ref().map(|all| all.iter().copied().map(Vec3::from).collect());
    let faces = (0..corners.len() as u32 / 3).map(|face| [0, 1, 2].map(|k| 3 * face + k)).collect();
    Rc::new(RefCell::new(GpuMesh3d::new(corners, faces, normals, None, false)))
}

impl Stage {
    pub fn new(window: &mut Window) -> Self {
        window.set_tonemap(Tonemap::None);
        window.set_shadow_distance(60.0);
        let mut root = SceneNode3d::empty();
        root.add_light(Light::directional(Vec3::new(0.35, -0.8, -0.5)).with_intensity(2.6));
        let fill = Light::directional(Vec3::new(-0.5, 0.1, -0.85)).with_intensity(1.1);
        root.add_light(fill.with_casts_shadows(false));
        // It faces up only, so it hides nothing from below.
        let corners = [[-1., -1.], [-1., 1.], [1., 1.], [1., 1.], [1., -1.], [-1., -1.]];
        let square =
            Model { corners: corners.map(|[x, z]| [x, 0.0, z]).into(), normals: None, solid: true };
        let floor =
            SceneNode3d::mesh(mesh(&square), Vec3::ONE).set_roughness(1.0).set_casts_shadows(false);
        root.add_child(floor.clone());
        let linear = std::array::from_fn(|level| (level as f32 / 255.0).powf(2.2));
        Self { root, models: Arc::new([]), nodes: Vec::new(), floor, rods: None, linear }
    }

    fn color(&self, color: Rgb, opacity: f32) -> Color {
        let [red, green, blue] = color.map(|level| self.linear[usize::from(level)]);
        Color::new(red, green, blue, opacity)
    }

    /// `is_close` says which instances of the first model take the second instead.
    pub fn set_bodies(&mut self, drawing: &Drawing, is_close: impl Fn(&Instance) -> bool) {
        // In linear light, white shows through far more than black does.
        let fading = if drawing.theme == Theme::Light { 0.6 } else { 1.0 };
        let split: Option<[Vec<Instance>; 2]> = drawing.detail_pixels.map(|_| {
            let lists: (Vec<_>, Vec<_>) = drawing.instances[0].iter().partition(|it| !is_close(it));
            lists.into()
        });
        if !Arc::ptr_eq(&self.models, &drawing.models) {
            self.nodes
                .iter_mut()
                .flat_map(|it| it.1.iter_mut().flatten())
                .for_each(SceneNode3d::remove);
            self.models = drawing.models.clone();
            self.nodes = self.models.iter().map(|model| (mesh(model), [None, None])).collect();
        }
        for (model, instances) in
            split.as_ref().map_or(&drawing.instances[..], |it| it).iter().enumerate()
        {
            for is_translucent in [false, true] {
                let instance =
                    |&Instance { position, axes, color, opacity }: &Instance| InstanceData3d {
                        position: position.into(),
                        deformation: Mat3::from_cols_array_2d(&axes),
                        color: self.color(color, opacity.powf(fading)),
                        ..InstanceData3d::default()
                    };
                let chosen = instances.iter().filter(|it| (it.opacity < 1.0) == is_translucent);
                let data: Vec<_> = chosen.map(instance).collect();
                let (mesh, nodes) = &mut self.nodes[model];
                let node = &mut nodes[usize::from(is_translucent)];
                if node.is_none() && !data.is_empty() {
                    let mut new = SceneNode3d::mesh(mesh.clone(), Vec3::ONE).set_roughness(0.9);
                    new.enable_backface_culling(self.models[model].solid);
                    if is_translucent {
                        new.set_color(TRANSLUCENT).set_casts_shadows(false);
                    }
                    self.root.add_child(node.insert(new).clone());
                }
                node.iter_mut()
                    .for_each(|it| drop(it.set_instances(&data).set_visible(!data.is_empty())));
            }
        }
    }

    pub fn set_surroundings(&mut self, window: &mut Window, drawing: &Drawing, has_floor: bool) {
        let [x, y, z] = drawing.half;
        let is_dark = drawing.theme == Theme::Dark;
        window.set_background_color(self.color(drawing.theme.background(), 1.0));
        window.set_ambient(if is_dark { 0.14 } else { 0.25 });
        window.set_shadows_enabled(has_floor && z > 0.0);
        let color = self.color(if is_dark { [70, 74, 82] } else { [235; 3] }, 1.0);
        self.floor.set_visible(has_floor && z > 0.0).set_color(color);
        self.floor.set_local_scale(x, 1.0, z.max(0.1)).set_position(Vec3::new(
            0.0,
            -y - 0.002,
            0.0,
        ));
    }

    /// Lines last for one frame only.
    pub fn draw_lines(&self, window: &mut Window, drawing: &Drawing) {
        let mut line = Polyline3d::default();
        let scale = window.height() as f32 / 800.0;
        for (ends, pen) in &drawing.lines {
            line.vertices.splice(.., ends.map(Vec3::from));
            line.color = self.color(drawing.theme.stroke(pen.color), 1.0);
            line.width = (pen.width * scale).max(1.0);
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
                color: self.color(drawing.theme.stroke(pen.color), 1.0),
                ..InstanceData3d::default()
            })
        });
        let [x, y, z] = drawing.half;
        let floor = InstanceData3d {
            position: Vec3::new(0.0, -y - 0.06, 0.0),
            deformation: Mat3::from_diagonal(Vec3::new(2.0 * x, 0.1, (2.0 * z).max(0.1))),
            color: self.color(palette::GREY, 1.0),
            ..InstanceData3d::default()
        };
        let rods: Vec<_> = rods.chain([floor]).collect();
        self.rods.get_or_insert_with(|| self.root.add_cube(1.0, 1.0, 1.0)).set_instances(&rods);
    }
}
