//! A window or an off-screen surface, with what shows a drawing on it.

use std::time::Duration;

use geometry::error::Result;
use kiss3d::egui;
use kiss3d::glamx::Mat4;
use kiss3d::prelude::*;
use pollster::block_on;

use super::camera::{Camera, Insets};
use super::captions::{Captions, MAX_BLOCK_HEIGHT};
use super::stage::Stage;
use super::startup;
use crate::base::gpu::AdapterName;
use crate::viewer::debug_draw::palette::Theme;
use crate::viewer::debug_draw::{Drawing, Framing, Look};

/// A window with nothing new to show slows down once its controls have had these frames to settle.
const SETTLING: u32 = 4;
const IDLE: Duration = Duration::from_millis(50);
/// In points, at a text scale of 1.
pub(super) const TEXT_SIZE: f32 = 15.0;

pub(super) struct Viewport {
    pub adapter: AdapterName,
    pub settings: DisplaySettings,
    pub stage: Stage,
    /// Framed on the first drawing, so that it stands still through an animation.
    pub camera: Option<Camera>,
    pub framing: Framing,
    /// Whether F was pressed since the last frame.
    fits: bool,
    is_window: bool,
    /// The camera's matrix when the stage was given the drawing's bodies, if it has been.
    staged_for: Option<Mat4>,
    quiet_frames: u32,
    is_control_held: bool,
    /// Whether Ctrl+A was pressed since the last frame.
    selects_all: bool,
    pub window: Window,
}

/// What a window's controls may change.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct DisplaySettings {
    pub look: Look,
    pub has_floor: bool,
    pub is_smooth: bool,
}

/// What a window's controls take up.
#[derive(Default)]
pub(super) struct Controls {
    /// In points.
    pub panel_width: f32,
    /// Shown at the bottom.
    pub help: &'static str,
}

impl Viewport {
    /// With no `size` it is a window.
    pub fn open(size: Option<[u32; 2]>, look: Look) -> Result<Self> {
        let (mut window, adapter) = startup::open(size)?;
        window.rebind_close_key(None);
        let has_floor = look.has_floor.unwrap_or(!adapter.is_software);
        let settings = DisplaySettings { look, has_floor, is_smooth: window.samples() > 1 };
        let stage = Stage::new(&mut window);
        let is_window = size.is_none();
        Ok(Self {
            adapter,
            settings,
            stage,
            camera: None,
            framing: Framing::default(),
            fits: false,
            is_window,
            staged_for: None,
            quiet_frames: 0,
            is_control_held: false,
            selects_all: false,
            window,
        })
    }

    /// Marks the drawing as changed, so that its bodies are uploaded again.
    pub fn invalidate(&mut self) {
        self.staged_for = None;
        self.quiet_frames = 0;
    }

    /// Everything for one frame but the lines.
    pub fn compose(
        &mut self,
        drawing: &Drawing,
        controls: impl FnOnce(&egui::Context, &mut DisplaySettings) -> Controls,
    ) {
        let has_moved = self.camera.as_ref().is_some_and(Camera::has_moved);
        if std::mem::take(&mut self.fits) {
            self.framing.fit(drawing, has_moved);
            self.camera = None;
        } else if self.framing.include(drawing) && !has_moved {
            self.camera = None;
        }
        let Self { settings, window, camera, framing, is_window, selects_all, .. } = self;
        let size = window.size().as_vec2().max(Vec2::ONE);
        // egui does not know the size in its first pass, which for an image is the only one.
        let points = size / window.scale_factor() as f32;
        let smoothed = settings.is_smooth;
        window.draw_ui(|context| {
            // kiss3d gives egui the modifiers of a frame's end, by when Ctrl may be up again.
            if std::mem::take(selects_all) {
                let key = egui::Key::A;
                let modifiers = egui::Modifiers::COMMAND;
                let event = egui::Event::Key {
                    key,
                    physical_key: None,
                    pressed: true,
                    repeat: false,
                    modifiers,
                };
                context.input_mut(|input| input.events.push(event));
            }
            context.set_theme(if drawing.theme == Theme::Dark {
                egui::Theme::Dark
            } else {
                egui::Theme::Light
            });
            let Controls { panel_width, help } = controls(context, settings);
            let look = settings.look;
            let free = egui::Rect::from_x_y_ranges(panel_width..=points.x, 0.0..=points.y);
            let text_size =
                if *is_window { TEXT_SIZE } else { (size.min_element() / 42.0).max(12.0) };
            let captions = Captions::new(context, free, text_size * look.text_scale, drawing.theme);
            let legend = if look.has_legend { drawing.legend.join("\n") } else { String::new() };
            // A window keeps room for two lines, so that a legend does not move the picture.
            let room = if *is_window { 3.0 * text_size * look.text_scale } else { 0.0 };
            let below = captions.block(help, false);
            let diagram = drawing.diagram.as_ref().filter(|_| look.has_legend);
            let below = below + diagram.map_or(0.0, |it| captions.diagram(it, below));
            let insets = Insets {
                left: (panel_width / points.x).min(0.8),
                top: (captions.block(&legend, true).max(room) / points.y).min(MAX_BLOCK_HEIGHT),
                bottom: below / points.y,
            };
            let aspect = size.x / size.y;
            camera.take_if(|it| {
                let shape = (it.aspect, it.insets.left, it.insets.bottom, it.is_orthographic);
                !it.has_moved()
                    && shape != (aspect, insets.left, insets.bottom, look.is_orthographic)
            });
            let camera = camera
                .get_or_insert_with(|| Camera::framing(drawing, framing, &look, aspect, insets));
            camera.aspect = aspect;
            camera.insets.left = insets.left;
            camera.is_orthographic = look.is_orthographic;
            captions.labels(drawing, camera.transformation());
        });
        if settings.is_smooth != smoothed {
            window.set_samples(if settings.is_smooth { NumSamples::Four } else { NumSamples::One });
        }
        self.stage.set_surroundings(window, drawing, settings.has_floor);
        let Some(camera) = camera else { return };
        let matrix = camera.transformation();
        let before = self.staged_for;
        if before.is_none_or(|it| it != matrix && drawing.detail_pixels.is_some()) {
            let per_pixel = 2.0 / (camera.view_transform_pair(0).1.y_axis.y * size.y);
            let least = drawing.detail_pixels.unwrap_or_default() * per_pixel;
            self.stage.set_bodies(drawing, |it| {
                let clip = matrix * Vec3::from(it.position).extend(1.0);
                it.axes[0][0] > least * clip.w && clip.x.abs().max(clip.y.abs()) < 1.5 * clip.w
            });
            self.staged_for = Some(matrix);
        }
    }

    /// Shows what was composed. False once the window is closed.
    pub fn rasterise(&mut self, drawing: &Drawing) -> bool {
        self.stage.draw_lines(&mut self.window, drawing);
        let Self { window, stage, camera, .. } = self;
        camera.as_mut().is_some_and(|camera| block_on(window.render_3d(&mut stage.root, camera)))
    }

    /// The events since the last frame, without the keys that the controls take. It sleeps while
    /// nothing happens.
    pub fn events(&mut self) -> Vec<WindowEvent> {
        let is_typing = self.window.is_egui_capturing_keyboard()
            || egui::Popup::is_any_open(self.window.egui_context());
        let mut events = Vec::new();
        let mut held = Vec::new();
        for mut event in self.window.events().iter() {
            match event.value {
                WindowEvent::Key(Key::LControl | Key::RControl, action, _) => {
                    self.is_control_held = action == Action::Press
                }
                // Under X11, kiss3d reports the letter of a shortcut as typed text too.
                WindowEvent::Char(letter) if self.is_control_held => {
                    (event.inhibited, self.selects_all) = (true, letter == 'a')
                }
                WindowEvent::Key(..) if is_typing || self.is_control_held => {}
                WindowEvent::Key(Key::F, Action::Press, _) => self.fits = true,
                // A key that goes down in the frame that gains the focus is reported twice.
                WindowEvent::Key(key, Action::Press, _) if held.contains(&key) => {}
                value @ WindowEvent::Key(key, action, _) => {
                    held.retain(|it| *it != key);
                    held.extend((action == Action::Press).then_some(key));
                    events.push(value)
                }
                value => events.push(value),
            }
            self.quiet_frames = 0;
        }
        self.quiet_frames += 1;
        if self.quiet_frames > SETTLING {
            std::thread::sleep(IDLE);
        }
        events
    }
}
