//! A window that steps through numbered drawings.

use geometry::error::Result;
use kiss3d::egui;
use kiss3d::prelude::*;

use super::startup;
use super::viewport::{Controls, Viewport};
use crate::viewer::debug_draw::{Drawing, Look};

const HELP: [&str; 2] = [
    "Drag orbit · Right-drag pan · Wheel zoom · F fit · Q or Esc quit",
    "Left and Right frame · Drag orbit · Right-drag pan · Wheel zoom · F fit · Q or Esc quit",
];

/// Starts at `first` of `count`, and runs until the window is closed or `interrupted` says to stop.
pub(crate) fn show_slides(
    title: &str,
    first: usize,
    count: usize,
    draw: impl Fn(usize) -> Drawing,
    look: Look,
    interrupted: fn() -> bool,
) -> Result<()> {
    let mut viewport = Viewport::open(None, look)?;
    startup::guarded(move || {
        viewport.window.set_title(title);
        let mut wanted = first;
        let mut shown = first;
        let mut drawing = draw(first);
        while !interrupted() {
            if wanted != shown {
                shown = wanted;
                drawing = draw(wanted);
                viewport.invalidate();
            }
            viewport.compose(&drawing, |context, _| {
                if count > 1 {
                    let area = egui::Area::new("frames".into())
                        .anchor(egui::Align2::LEFT_BOTTOM, [8.0, -40.0]);
                    area.show(context, |ui| {
                        ui.spacing_mut().slider_width = context.content_rect().width() - 16.0;
                        ui.add(egui::Slider::new(&mut wanted, 0..=count - 1).show_value(false));
                    });
                }
                Controls { panel_width: 0.0, help: HELP[usize::from(count > 1)] }
            });
            if !viewport.rasterise(&drawing) {
                break;
            }
            for event in viewport.events() {
                match event {
                    WindowEvent::Key(Key::Q | Key::Escape, Action::Press, _) => return Ok(()),
                    WindowEvent::Key(Key::Right | Key::N, Action::Press, _) => {
                        wanted = (wanted + 1).min(count - 1)
                    }
                    WindowEvent::Key(Key::Left | Key::P, Action::Press, _) => {
                        wanted = wanted.saturating_sub(1)
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    })
}
