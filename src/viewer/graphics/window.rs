//! The window's loop: show the newest frame, and pass on what the user asks for.

use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use kiss3d::prelude::*;

use super::camera::Camera;
use super::panel::Panel;
use super::stage::Stage;
use super::{keys, startup};
use crate::base::Vec3;
use crate::base::error::{Error, Result};
use crate::base::named::Named;
use crate::viewer::control::{Command, Controller, Frame};
use crate::viewer::debug_draw::Viewpoint;

/// A press and a release this few pixels apart are a click, and no drag.
const CLICK: f32 = 4.0;
/// A window with nothing new to show slows down once the panel has had these frames to settle.
const SETTLING: u32 = 4;
const IDLE: Duration = Duration::from_millis(50);

struct Viewer<'a> {
    name: &'a str,
    viewpoint: Option<Viewpoint>,
    frame: Frame,
    panel: Panel,
    camera: Camera,
    stage: Stage,
    cursor: Vec2,
    pressed_at: Option<Vec2>,
    window: Window,
}

/// Shows the controller, which runs on `pool`, until the window is closed or `interrupted` says to
/// stop. It gives the last frame shown.
pub(crate) fn show(
    name: &str,
    mut controller: Controller,
    pool: &rayon::ThreadPool,
    viewpoint: Option<Viewpoint>,
    interrupted: fn() -> bool,
) -> Result<Frame> {
    let (mut window, _) = startup::open(None)?;
    let frame = pool.install(|| controller.frame())?;
    let ((commands, inbox), latest) = (mpsc::channel(), Arc::new(Mutex::new(None)));
    let outbox = Arc::clone(&latest);
    pool.spawn(move || controller.serve(&inbox, &outbox));

    startup::guarded(|| {
        let (panel, stage) = (Panel::new(name), Stage::new(&mut window));
        let camera = framed(&window, &panel, &frame, viewpoint);
        let (cursor, pressed_at) = (Vec2::ZERO, None);
        let mut viewer =
            Viewer { name, viewpoint, frame, panel, camera, stage, cursor, pressed_at, window };
        viewer.stage.set_bodies(&viewer.frame.drawing);
        let (mut title, mut quiet) = (String::new(), 0);
        while viewer.draw() && !interrupted() {
            if title != viewer.title() {
                title = viewer.title();
                viewer.window.set_title(&title);
            }
            let events: Vec<_> = viewer.window.events().iter().map(|event| event.value).collect();
            if !events.iter().all(|&event| viewer.handle(event)) {
                break;
            }
            let sent =
                viewer.panel.commands.drain(..).try_for_each(|command| commands.send(command));
            sent.map_err(|_| Error::new("the simulation has stopped"))?;
            quiet = if events.is_empty() { quiet + 1 } else { 0 };
            if quiet > SETTLING {
                std::thread::sleep(IDLE);
            }
            if let Some(frame) = latest.lock().ok().and_then(|mut latest| latest.take()) {
                viewer.take(frame);
                quiet = 0;
            }
        }
        Ok(viewer.frame)
    })
}

fn covered(window: &Window, panel: &Panel) -> f32 {
    (panel.width() * window.scale_factor() as f32 / window.width().max(1) as f32).min(0.8)
}

fn framed(window: &Window, panel: &Panel, frame: &Frame, viewpoint: Option<Viewpoint>) -> Camera {
    let size = window.size().as_vec2().max(Vec2::ONE);
    let mut camera =
        Camera::framing(&frame.drawing, viewpoint, size.x / size.y, covered(window, panel));
    // Room for the text above and below.
    camera.step_back(1.15);
    camera
}

impl Viewer<'_> {
    fn take(&mut self, frame: Frame) {
        let old = std::mem::replace(&mut self.frame, frame);
        self.stage.set_bodies(&self.frame.drawing);
        if old.drawing.half != self.frame.drawing.half {
            self.frame_arena();
        }
    }

    fn frame_arena(&mut self) {
        self.camera = framed(&self.window, &self.panel, &self.frame, self.viewpoint);
    }

    /// False once the window is closed.
    fn draw(&mut self) -> bool {
        self.camera.covered = covered(&self.window, &self.panel);
        self.stage.draw_lines(&mut self.window, &self.frame.drawing);
        self.window.draw_ui(|context| self.panel.show(context, &self.frame));
        pollster::block_on(self.window.render_3d(&mut self.stage.root, &mut self.camera))
    }

    fn title(&self) -> String {
        let Frame { spec, step, status, .. } = &self.frame;
        let state = match status.pace.lag() {
            _ if status.paused => format!("paused at step {step}"),
            Some(_) => "falling behind".into(),
            None => "playing".into(),
        };
        let problem = if matches!(status.outcome, Some(Err(_))) { ", see the error" } else { "" };
        format!("collision-lab: {}, {}, {state}{problem}", self.name, spec.broad_phase.name())
    }

    /// False if the event says to quit.
    fn handle(&mut self, event: WindowEvent) -> bool {
        match event {
            WindowEvent::Key(key, Action::Press, _)
                if !self.window.is_egui_capturing_keyboard() =>
            {
                match key {
                    Key::Q | Key::Escape => return false,
                    Key::H => self.panel.hidden ^= true,
                    Key::F => self.frame_arena(),
                    _ => self.panel.commands.extend(keys::command(key, self.name, &self.frame)),
                }
            }
            WindowEvent::CursorPos(x, y, _) => self.cursor = Vec2::new(x as f32, y as f32),
            WindowEvent::MouseButton(MouseButton::Button1, Action::Press, _) => {
                let clear = self.cursor.x > self.camera.covered * self.window.width() as f32;
                self.pressed_at = clear.then_some(self.cursor);
            }
            WindowEvent::MouseButton(MouseButton::Button1, Action::Release, _)
                if self.pressed_at.take().is_some_and(|at| at.distance(self.cursor) < CLICK) =>
            {
                let (origin, direction) =
                    self.camera.unproject(self.cursor, self.window.size().as_vec2());
                let [origin, direction] =
                    [origin, direction].map(|v| Vec3::from(v.as_dvec3().to_array()));
                self.panel
                    .commands
                    .push(Command::Pick(origin / self.frame.drawing.zoom, direction));
            }
            _ => {}
        }
        true
    }
}
