//! A world as kiss3d nodes: one for each shape, with an instance for each body.

use kiss3d::prelude::*;

use crate::World;
use crate::mesh::{Point, Triangle};
use crate::rigid::{Body, Shape};
use crate::scene::spec::rgb;

/// Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
const PALETTE: [[u8; 3]; 6] =
    [[86, 180, 233], [230, 159, 0], [0, 158, 115], [204, 121, 167], [240, 228, 66], [213, 94, 0]];

pub(super) struct Stage {
    pub root: SceneNode3d,
    pub camera: OrbitCamera3d,
    shapes: Vec<(SceneNode3d, Vec<InstanceData3d>)>,
    /// Every box is drawn with its longest side 10 long, so one camera and light suit them all.
    zoom: f64,
}

fn vec3(point: Point) -> Vec3 {
    Vec3::from_array(point.cast::<f32>().into())
}

/// Each triangle gets its own corners, and so its own normal: flat shading shows the bumps.
fn faceted(Shape { mesh, pivot, facing, .. }: &Shape) -> Rc<RefCell<GpuMesh3d>> {
    let outwards = |[a, b, c]: Triangle| if *facing < 0.0 { [c, b, a] } else { [a, b, c] };
    let corners = mesh.triangles().flat_map(outwards).map(|corner| vec3(corner - pivot)).collect();
    let faces =
        (0..mesh.faces.len() as u32).map(|face| [3 * face, 3 * face + 1, 3 * face + 2]).collect();
    Rc::new(RefCell::new(GpuMesh3d::new(corners, faces, None, None, false)))
}

fn color(world: &World, index: usize, body: &Body) -> Color {
    let groups = &world.spec.bodies;
    let turn = if groups.len() == 1 { index } else { body.group as usize };
    let own = groups[body.group as usize].color.as_deref().and_then(rgb);
    // The renderer takes linear light.
    let [red, green, blue] =
        own.unwrap_or(PALETTE[turn % PALETTE.len()]).map(|c| (f32::from(c) / 255.0).powf(2.2));
    Color::new(red, green, blue, 1.0)
}

impl Stage {
    pub fn new(window: &mut Window, world: &World) -> Self {
        window.set_background_color(Color::new(0.02, 0.025, 0.035, 1.0));
        window.set_shadows_enabled(false);
        window.set_ambient(0.25);
        let mut root = SceneNode3d::empty();
        root.add_light(Light::directional(Vec3::new(-0.3, -0.8, -0.6)).with_intensity(2.5));
        root.add_light(Light::directional(Vec3::new(0.6, 0.4, -0.7)).with_intensity(0.8));
        let shapes = world
            .rigid
            .shapes
            .iter()
            .map(|shape| {
                (
                    root.add_mesh(faceted(shape), Vec3::ONE)
                        .enable_backface_culling(shape.facing != 0.0)
                        .set_roughness(0.8),
                    Vec::new(),
                )
            })
            .collect();
        let camera = OrbitCamera3d::new(Vec3::new(10.0, 7.5, 19.5), Vec3::new(0.0, -0.6, 0.0));
        Self { root, camera, shapes, zoom: 10.0 / world.spec.walls().longest_side() }
    }

    pub fn update(&mut self, window: &mut Window, world: &World) {
        self.shapes.iter_mut().for_each(|(_, instances)| instances.clear());
        for (index, body) in world.rigid.bodies.iter().enumerate() {
            let turn =
                body.orientation.to_rotation_matrix().into_inner() * (body.scale * self.zoom);
            self.shapes[body.shape as usize].1.push(InstanceData3d {
                position: vec3(body.position * self.zoom),
                deformation: Mat3::from_cols_slice(turn.cast::<f32>().as_slice()),
                color: color(world, index, body),
                ..InstanceData3d::default()
            });
        }
        for (node, instances) in &mut self.shapes {
            node.set_instances(instances);
        }

        let half = Point::from(world.spec.sides) * (self.zoom / 2.0);
        let corner = |bits: usize| {
            vec3(Point::from_fn(|k, _| if bits >> k & 1 == 1 { half[k] } else { -half[k] }))
        };
        for (from, axis) in (0..8).flat_map(|from| (0..3).map(move |axis| (from, axis))) {
            if from >> axis & 1 == 0 {
                window.draw_line(
                    corner(from),
                    corner(from | 1 << axis),
                    Color::new(0.5, 0.5, 0.5, 1.0),
                    1.5,
                    false,
                );
            }
        }
    }
}
