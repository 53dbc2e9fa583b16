//! The window's loop: show the newest frame, and pass on what the user asks for.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, mpsc};

use geometry::error::{Error, Result};
use geometry::math::Vec3;
use geometry::named::Named;
use kiss3d::prelude::*;

use super::camera::Camera;
use super::panel::Panel;
use super::viewport::Viewport;
use super::{keys, startup};
use crate::viewer::control::{Command, Controller, CursorRay, ViewState};
use crate::viewer::debug_draw::{Framing, Look};

/// A press and a release this few pixels apart are a click, and no drag.
const CLICK: f32 = 4.0;

struct Viewer {
    frame: ViewState,
    panel: Panel,
    cursor: Vec2,
    /// Where the left button went down, while that may still be a click.
    pressed_at: Option<Vec2>,
    /// While the left button may be holding a body, how many grabs had found none before it.
    grabbing: Option<u64>,
    viewport: Viewport,
}

/// Shows the controller, which runs on `pool`, until the window is closed or `interrupted` says to
/// stop. It gives the last frame shown.
pub(crate) fn show(
    mut controller: Controller,
    pool: &rayon::ThreadPool,
    look: Look,
    interrupted: fn() -> bool,
) -> Result<ViewState> {
    let viewport = Viewport::open(None, look)?;
    let frame = pool.install(|| controller.frame())?;
    let (commands, inbox) = mpsc::channel();
    let latest = Arc::new(Mutex::new(None));
    let outbox = Arc::clone(&latest);
    pool.spawn(move || controller.serve(&inbox, &outbox));

    startup::guarded(|| {
        let panel = Panel::new(&frame.name);
        let mut viewer =
            Viewer { frame, panel, cursor: Vec2::ZERO, pressed_at: None, grabbing: None, viewport };
        let mut title = String::new();
        while viewer.draw() && !interrupted() {
            if title != viewer.title() {
                title = viewer.title();
                viewer.viewport.window.set_title(&title);
            }
            if viewer
                .viewport
                .events()
                .into_iter()
                .try_for_each(|event| viewer.handle(event))
                .is_break()
            {
                break;
            }
            let sent =
                viewer.panel.commands.drain(..).try_for_each(|command| commands.send(command));
            sent.map_err(|_| Error::new("the simulation has stopped"))?;
            if let Some(frame) = latest.lock().ok().and_then(|mut latest| latest.take()) {
                viewer.take(frame);
            }
        }
        Ok(viewer.frame)
    })
}

impl Viewer {
    fn take(&mut self, frame: ViewState) {
        let old = std::mem::replace(&mut self.frame, frame);
        let ViewState { drawing, status, name, .. } = &self.frame;
        self.viewport.invalidate();
        // Some overlays reach outside the arena, and a traversal is framed on its pair.
        let has_new_subject = old.status.style.overlays != status.style.overlays
            || (status.paused && old.drawing.focus != drawing.focus);
        let is_new_scene = old.drawing.half != drawing.half || old.name != *name;
        let is_new = is_new_scene || old.drawing.focus.is_some() != drawing.focus.is_some();
        let is_reframed = |camera: &mut Camera| {
            is_new || (has_new_subject && !camera.has_moved() && self.grabbing.is_none())
        };
        self.viewport.camera.take_if(is_reframed);
        if is_new_scene {
            self.viewport.framing = Framing::default();
        }
        self.grabbing.take_if(|before| *before != status.empty_grabs);
    }

    /// False once the window is closed.
    fn draw(&mut self) -> bool {
        let Self { viewport, frame, panel, grabbing, .. } = self;
        viewport.camera.iter_mut().for_each(|it| it.set_orbiting(grabbing.is_none()));
        viewport.compose(&frame.drawing, |context, settings| panel.show(context, frame, settings));
        viewport.rasterise(&frame.drawing)
    }

    fn title(&self) -> String {
        let ViewState { name, spec, step, status, .. } = &self.frame;
        let state = match status.pace.lag() {
            _ if status.paused => format!("paused at step {step}"),
            _ if status.seeks_contact => "running to a contact".into(),
            Some(_) => "falling behind".into(),
            None => "playing".into(),
        };
        let problem = if matches!(status.outcome, Some(Err(_))) { ", see the error" } else { "" };
        format!("collision-lab: {name}, {}, {state}{problem}", spec.broad_phase.name())
    }

    /// The ray through the cursor, unless that is on the panel.
    fn cursor_ray(&self) -> Option<CursorRay> {
        let (camera, size) =
            (self.viewport.camera.as_ref()?, self.viewport.window.size().as_vec2());
        let ray: [_; 2] = camera.unproject(self.cursor, size).into();
        let [origin, direction] = ray.map(|it| Vec3::from(it.as_dvec3().to_array()));
        (self.cursor.x > camera.insets.left * size.x)
            .then(|| CursorRay { origin: origin / self.frame.drawing.zoom, direction })
    }

    /// Breaks if the event says to quit.
    fn handle(&mut self, event: WindowEvent) -> ControlFlow<()> {
        if let WindowEvent::CursorPos(x, y, _) = event {
            self.cursor = Vec2::new(x as f32, y as f32);
            self.pressed_at.take_if(|at| at.distance(self.cursor) >= CLICK);
        }
        let ray = self.cursor_ray();
        let commands = &mut self.panel.commands;
        match event {
            WindowEvent::Key(key, Action::Press, _) => match key {
                Key::Q | Key::Escape => return ControlFlow::Break(()),
                Key::H => self.panel.hidden ^= true,
                Key::X => commands.extend(ray.map(Command::Throw)),
                _ => commands.extend(keys::command(key, &self.frame)),
            },
            WindowEvent::CursorPos(..) if self.grabbing.is_some() && self.pressed_at.is_none() => {
                commands.extend(ray.map(Command::Drag))
            }
            WindowEvent::MouseButton(MouseButton::Button1, Action::Press, _) => {
                self.pressed_at = ray.map(|_| self.cursor);
                if let Some(ray) = ray.filter(|_| !self.frame.spec.bodies.is_empty()) {
                    self.grabbing = Some(self.frame.status.empty_grabs);
                    commands.push(Command::Grab(ray));
                }
            }
            WindowEvent::MouseButton(MouseButton::Button1, Action::Release, _) => {
                self.grabbing = None;
                commands.push(Command::Release);
                commands.extend(self.pressed_at.take().and(ray).map(Command::Pick));
            }
            _ => {}
        }
        ControlFlow::Continue(())
    }
}
