//! The window's loop: show the newest frame, and pass on what the user asks for.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, mpsc};

use geometry::error::{Error, Result};
use geometry::math::Vec3;
use geometry::named::Named;
use kiss3d::prelude::*;

use super::panel::Panel;
use super::viewport::Viewport;
use super::{keys, startup};
use crate::viewer::control::{Command, Controller, ViewState};
use crate::viewer::debug_draw::Look;

/// A press and a release this few pixels apart are a click, and no drag.
const CLICK: f32 = 4.0;

struct Viewer {
    frame: ViewState,
    panel: Panel,
    cursor: Vec2,
    pressed_at: Option<Vec2>,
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
        let mut viewer = Viewer { frame, panel, cursor: Vec2::ZERO, pressed_at: None, viewport };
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
        let is_new = old.drawing.half != drawing.half
            || old.name != *name
            || old.drawing.focus.is_some() != drawing.focus.is_some();
        self.viewport.camera.take_if(|camera| is_new || (has_new_subject && !camera.has_moved()));
    }

    /// False once the window is closed.
    fn draw(&mut self) -> bool {
        let Self { viewport, frame, panel, .. } = self;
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

    /// Breaks if the event says to quit.
    fn handle(&mut self, event: WindowEvent) -> ControlFlow<()> {
        let size = self.viewport.window.size().as_vec2();
        match (event, &self.viewport.camera) {
            (WindowEvent::Key(key, Action::Press, _), _) => match key {
                Key::Q | Key::Escape => return ControlFlow::Break(()),
                Key::H => self.panel.hidden ^= true,
                _ => self.panel.commands.extend(keys::command(key, &self.frame)),
            },
            (WindowEvent::CursorPos(x, y, _), _) => self.cursor = Vec2::new(x as f32, y as f32),
            (WindowEvent::MouseButton(MouseButton::Button1, Action::Press, _), Some(camera)) => {
                self.pressed_at =
                    (self.cursor.x > camera.insets.left * size.x).then_some(self.cursor);
            }
            (WindowEvent::MouseButton(MouseButton::Button1, Action::Release, _), Some(camera))
                if self.pressed_at.take().is_some_and(|at| at.distance(self.cursor) < CLICK) =>
            {
                let ray: [_; 2] = camera.unproject(self.cursor, size).into();
                let [origin, direction] = ray.map(|it| Vec3::from(it.as_dvec3().to_array()));
                self.panel
                    .commands
                    .push(Command::Pick(origin / self.frame.drawing.zoom, direction));
            }
            _ => {}
        }
        ControlFlow::Continue(())
    }
}
