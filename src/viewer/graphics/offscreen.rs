//! Off-screen rendering, which needs no display.

use geometry::error::Result;
use image::RgbImage;
use kiss3d::prelude::*;
use pollster::block_on;

use super::startup;
use super::viewport::{Controls, Viewport};
use crate::lab::sweep::worker::TrialRenderer;
use crate::sim::world::World;
use crate::viewer::debug_draw::{DebugDrawer, DrawStyle, Drawing, Framing, Look};

pub(crate) struct Offscreen {
    /// With the number of samples per pixel.
    tracer: Option<(RayTracer, u32)>,
    viewport: Viewport,
}

impl Offscreen {
    pub fn new(size: [u32; 2], look: Look, paths: Option<u32>) -> Result<Self> {
        // The path tracer has a floor of its own.
        let look = Look { has_floor: paths.map(|_| false).or(look.has_floor), ..look };
        let viewport = Viewport::open(Some(size), look)?;
        let tracer = paths.map(|paths| {
            let mut tracer = RayTracer::new();
            tracer.set_interactive_scale(1.0);
            tracer.set_max_bounces(4);
            (tracer, paths)
        });
        Ok(Self { tracer, viewport })
    }

    /// What the camera frames. It should have included every drawing of an animation beforehand.
    pub fn framing(&mut self) -> &mut Framing {
        &mut self.viewport.framing
    }

    /// Returns once the adapter has finished. Tracing ends early if `stop` says so.
    pub fn picture(&mut self, drawing: &Drawing, stop: fn() -> bool) -> RgbImage {
        let viewport = &mut self.viewport;
        viewport.invalidate();
        if let Some((tracer, paths)) = &mut self.tracer {
            viewport.stage.set_rods(drawing);
            tracer.mark_dirty();
            for _ in (0..*paths).take_while(|&done| done == 0 || !stop()) {
                viewport.compose(drawing, |_, _| Controls::default());
                if let Viewport { window, stage, camera: Some(camera), .. } = viewport {
                    block_on(window.raytrace_3d(&mut stage.root, camera, tracer));
                }
                // Otherwise every pass is queued at once, and none can be called off.
                let _ = Context::get().device.poll(wgpu::PollType::wait_indefinitely());
            }
        } else {
            viewport.compose(drawing, |_, _| Controls::default());
            viewport.rasterise(drawing);
        }
        viewport.window.snap_image()
    }
}

/// Draws a sweep's trial as the window would, but off the screen.
pub(crate) fn trial_renderer(scene: &crate::scene::Scene, world: &World) -> Result<TrialRenderer> {
    thread_local! {
        /// kiss3d cannot open a second surface on a thread where it has closed one.
        static KEPT: RefCell<Option<Rc<RefCell<Offscreen>>>> = RefCell::default();
    }
    // The same work on every adapter.
    let look = Look { has_floor: Some(false), ..Look::default() };
    let open = || Offscreen::new([1000, 800], look, None).map(|surface| Rc::new(surface.into()));
    let surface: Rc<RefCell<Offscreen>> = KEPT.take().map_or_else(open, Ok)?;
    KEPT.set(Some(Rc::clone(&surface)));
    surface.borrow_mut().viewport.camera = None;
    surface.borrow_mut().viewport.framing = Framing::Arena;
    let adapter = surface.borrow().viewport.adapter.clone();
    let drawer = DebugDrawer::new(&scene.spec, world);
    let draw = move |world: &World| {
        let drawing = drawer.draw(world, &DrawStyle::default())?;
        startup::guarded(|| Ok(surface.borrow_mut().picture(&drawing, || false))).map(drop)
    };
    Ok(TrialRenderer { adapter, draw: Box::new(draw) })
}
