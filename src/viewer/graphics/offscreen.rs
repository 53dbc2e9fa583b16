//! Off-screen rendering, which needs no display.

use image::RgbImage;
use kiss3d::prelude::*;
use pollster::block_on;

use super::camera::Camera;
use super::stage::Stage;
use super::startup;
use crate::base::error::Result;
use crate::base::gpu::AdapterName;
use crate::lab::sweep::worker::Painter;
use crate::sim::world::World;
use crate::viewer::debug_draw::{DebugDrawer, DrawStyle, Drawing, Viewpoint};

pub(crate) struct Offscreen {
    pub adapter: AdapterName,
    stage: Stage,
    viewpoint: Option<Viewpoint>,
    /// Framed on the first drawing, so that it stands still through an animation.
    camera: Option<Camera>,
    /// With the number of samples per pixel.
    tracer: Option<(RayTracer, u32)>,
    surface: Window,
}

impl Offscreen {
    pub fn new(size: [u32; 2], viewpoint: Option<Viewpoint>, paths: Option<u32>) -> Result<Self> {
        let (mut surface, adapter) = startup::open(Some(size))?;
        let tracer = paths.map(|paths| {
            let mut tracer = RayTracer::new();
            tracer.set_interactive_scale(1.0);
            tracer.set_max_bounces(4);
            (tracer, paths)
        });
        Ok(Self {
            adapter,
            stage: Stage::new(&mut surface),
            viewpoint,
            camera: None,
            tracer,
            surface,
        })
    }

    /// Returns once the adapter has finished. Tracing ends early if `stop` says so.
    pub fn picture(&mut self, drawing: &Drawing, stop: fn() -> bool) -> RgbImage {
        let Self { stage, surface, .. } = self;
        let aspect = surface.width() as f32 / surface.height() as f32;
        let camera = self
            .camera
            .get_or_insert_with(|| Camera::framing(drawing, self.viewpoint, aspect, 0.0));
        stage.set_bodies(drawing);
        if let Some((tracer, paths)) = &mut self.tracer {
            stage.set_rods(drawing);
            tracer.mark_dirty();
            for _ in (0..*paths).take_while(|&done| done == 0 || !stop()) {
                block_on(surface.raytrace_3d(&mut stage.root, camera, tracer));
                // Otherwise every pass is queued at once, and none can be called off.
                let _ = Context::get().device.poll(wgpu::PollType::wait_indefinitely());
            }
        } else {
            stage.draw_lines(surface, drawing);
            block_on(surface.render_3d(&mut stage.root, camera));
        }
        surface.snap_image()
    }
}

/// Draws a sweep's trial as the window would, but off the screen.
pub(crate) fn painter(scene: &crate::scene::Scene, world: &World) -> Result<Painter> {
    thread_local! {
        /// kiss3d cannot open a second surface on a thread where it has closed one.
        static KEPT: RefCell<Option<Rc<RefCell<Offscreen>>>> = RefCell::default();
    }
    let open = || Offscreen::new([1000, 800], None, None).map(|surface| Rc::new(surface.into()));
    let surface: Rc<RefCell<Offscreen>> = KEPT.take().map_or_else(open, Ok)?;
    KEPT.set(Some(Rc::clone(&surface)));
    surface.borrow_mut().camera = None;
    let (adapter, drawer) =
        (surface.borrow().adapter.clone(), DebugDrawer::new(&scene.spec, world));
    let draw = move |world: &World| {
        let drawing = drawer.draw(world, &DrawStyle::default())?;
        startup::guarded(|| Ok(surface.borrow_mut().picture(&drawing, || false))).map(drop)
    };
    Ok(Painter { adapter, draw: Box::new(draw) })
}
