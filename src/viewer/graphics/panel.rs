//! The side panel.

use geometry::named::Named;
use kiss3d::egui::{self, DragValue, Id, Label, Ui};

use super::fields::{Fields, menu};
use super::viewport::{Controls, DisplaySettings};
use super::{captions, keys, plots};
use crate::base::text::{counted, duration, rounded};
use crate::scene::builtin;
use crate::viewer::control::{Command, ViewState, free_name};
use crate::viewer::debug_draw::palette::{self, Rgb, Theme};
use crate::viewer::debug_draw::{Coloring, DrawStyle, Overlay};

/// In points, at a text scale of 1.
const WIDTH: f32 = 338.0;
const LABEL_WIDTH: f32 = 124.0;
const FIELD_WIDTH: f32 = 180.0;
const ROW_HEIGHT: f32 = 18.0;
/// The panel's text grows only while the panel takes less than this fraction of the window.
const MAX_SHARE: f32 = 0.36;
const MARGIN: f32 = 8.0;
const TEXT_SIZE: f32 = 14.0;
/// With less room than this beside the panel, the keys are listed only within it.
const ROOM_FOR_HELP: f32 = 760.0;

pub(super) struct Panel {
    pub hidden: bool,
    /// What the user has asked for since they were last taken.
    pub commands: Vec<Command>,
    /// The scene that the viewer began with.
    first: String,
    /// The file name, and the scene that it was suggested for.
    save_as: [String; 2],
    draft: Option<(Id, f64)>,
}

impl Panel {
    pub fn new(name: &str) -> Self {
        Self {
            hidden: false,
            commands: Vec::new(),
            first: name.into(),
            save_as: Default::default(),
            draft: None,
        }
    }

    pub fn show(
        &mut self,
        context: &egui::Context,
        frame: &ViewState,
        settings: &mut DisplaySettings,
    ) -> Controls {
        if self.hidden {
            return Controls::default();
        }
        let screen = context.content_rect();
        let scale = settings.look.text_scale.min((MAX_SHARE * screen.width() / WIDTH).max(1.0));
        let growth = scale.max(1.0);
        let width = WIDTH * growth;
        context.all_styles_mut(|style| {
            style.text_styles.values_mut().for_each(|font| font.size = TEXT_SIZE * scale);
            style.spacing.combo_width = FIELD_WIDTH * growth;
            style.spacing.interact_size.y = ROW_HEIGHT * growth;
        });
        // In an area of its own, the panel keeps the mouse from the camera.
        egui::Area::new(Id::new("panel"))
            .fixed_pos([0.0, 0.0])
            .constrain(false)
            .fade_in(false)
            .show(context, |ui| {
                egui::Frame::new().fill(ui.visuals().panel_fill).inner_margin(MARGIN).show(
                    ui,
                    |ui| {
                        ui.set_width(width - 2.0 * MARGIN);
                        ui.set_height(screen.height() - 2.0 * MARGIN);
                        ui.visuals_mut().override_text_color =
                            Some(captions::color(frame.drawing.theme, palette::INK));
                        // Messages grow upwards from the bottom, so they move no control.
                        ui.with_layout(egui::Layout::bottom_up(egui::Align::Min), |ui| {
                            for (color, text) in messages(frame).into_iter().rev() {
                                ui.colored_label(captions::color(frame.drawing.theme, color), text);
                            }
                            ui.separator();
                            ui.with_layout(egui::Layout::top_down(egui::Align::Min), |ui| {
                                self.transport(ui, frame);
                                ui.separator();
                                ui.spacing_mut().scroll.floating_allocated_width = MARGIN;
                                let area = egui::ScrollArea::vertical().auto_shrink(false);
                                area.show(ui, |ui| self.contents(ui, frame, settings));
                            });
                        });
                    },
                );
            });
        let has_room = screen.width() - width >= ROOM_FOR_HELP * settings.look.text_scale;
        Controls { panel_width: width, help: if has_room { keys::HELP } else { "" } }
    }

    fn contents(&mut self, ui: &mut Ui, frame: &ViewState, settings: &mut DisplaySettings) {
        let section = |name: &str, is_open| egui::CollapsingHeader::new(name).default_open(is_open);
        section("Overlays", true).show_unindented(ui, |ui| self.overlays(ui, frame));
        section("Scene", true).show_unindented(ui, |ui| self.scene(ui, frame));
        section("Look", false)
            .show_unindented(ui, |ui| self.look(ui, &frame.status.style, settings));
        section("Measurements", true).show_unindented(ui, |ui| plots::show(ui, frame));
        section("Keys", false).show_unindented(ui, |ui| ui.label(keys::HELP.replace(" · ", "\n")));
    }

    fn transport(
        &mut self,
        ui: &mut Ui,
        ViewState { name, status, drawing, step, spec, .. }: &ViewState,
    ) {
        let [one, many] = spec.nouns();
        let count = drawing.instances.iter().map(Vec::len).sum::<usize>();
        ui.add(
            Label::new(format!("step {step}, {}: {name}", counted(count as u64, one, many)))
                .truncate(),
        );
        let buttons = [
            (if status.paused { "Play" } else { "Pause" }, Command::PlayOrPause),
            ("Step back", Command::StepBack),
            ("Step", Command::Step),
            ("Reset", Command::Reset),
        ];
        let size = [ui.available_width() / 4.0 - ui.spacing().item_spacing.x, 22.0];
        ui.horizontal(|ui| {
            for (label, command) in buttons {
                if ui.add_sized(size, egui::Button::new(label)).clicked() {
                    self.commands.push(command);
                }
            }
        });
        ui.horizontal(|ui| {
            if ui.add_enabled(!spec.bodies.is_empty(), egui::Button::new("Next contact")).clicked()
            {
                self.commands.push(Command::RunToContact);
            }
            let mut speed = status.speed;
            if ui
                .add(
                    egui::Slider::new(&mut speed, keys::SPEEDS)
                        .logarithmic(true)
                        .suffix("×")
                        .text("speed"),
                )
                .changed()
            {
                self.commands.push(Command::Speed(speed));
            }
        });
    }

    fn scene(&mut self, ui: &mut Ui, frame: &ViewState) {
        rows(ui, "scene").show(ui, |ui| {
            ui.label("open");
            let picker = egui::ComboBox::from_id_salt("open").selected_text(&frame.name).truncate();
            picker.height(500.0).show_ui(ui, |ui| {
                if ui.selectable_label(frame.name == self.first, &self.first).clicked() {
                    self.commands.push(Command::Open(None));
                }
                let scenes = builtin::ALL
                    .iter()
                    .filter(|it| it.0 != self.first && !it.1.contains("\n[sweep]"));
                for &(name, text) in scenes {
                    if ui
                        .selectable_label(frame.name == name, name)
                        .on_hover_text(builtin::description(text))
                        .clicked()
                    {
                        self.commands.push(Command::Open(Some(name)));
                    }
                }
            });
            ui.end_row();
            Fields { commands: &mut self.commands, draft: &mut self.draft }.show(ui, &frame.spec);
        });
        if self.save_as[1] != frame.name {
            self.save_as = [free_name(&frame.name), frame.name.clone()];
        }
        ui.horizontal(|ui| {
            ui.add(
                egui::TextEdit::singleline(&mut self.save_as[0])
                    .desired_width(ui.spacing().combo_width * 1.1),
            );
            if ui.button("Save scene").clicked() {
                self.commands.push(Command::Save(self.save_as[0].clone().into()));
            }
        });
    }

    fn overlays(&mut self, ui: &mut Ui, ViewState { status, drawing, .. }: &ViewState) {
        let style = &status.style;
        egui::Grid::new("overlays")
            .spacing([4.0, 2.0])
            .min_col_width(ui.available_width() / 3.0 - 4.0)
            .show(ui, |ui| {
                for (index, (&overlay, (_, key))) in
                    Overlay::ALL.iter().zip(keys::OVERLAY_KEYS).enumerate()
                {
                    if ui
                        .checkbox(&mut style.shows(overlay), format!("{key} {}", overlay.name()))
                        .changed()
                    {
                        self.commands.push(keys::style(move |style| style.toggle(overlay)));
                    }
                    if index % 3 == 2 {
                        ui.end_row();
                    }
                }
            });
        ui.horizontal(|ui| {
            let [shown, count] = drawing.stage.unwrap_or([0, 1]);
            let mut level = style.level;
            let mut stage = shown + 1;
            ui.label("stage");
            if ui.add_enabled(count > 1, egui::Slider::new(&mut stage, 1..=count)).changed() {
                self.commands.push(keys::style(move |style| style.stage = Some(stage - 1)));
            }
            ui.label("BVH level");
            if ui
                .add(DragValue::new(&mut level).range(0..=DrawStyle::MAX_BVH_LEVEL).speed(0.05))
                .changed()
            {
                self.commands.push(keys::style(move |style| style.level = level));
            }
        });
    }

    fn look(&mut self, ui: &mut Ui, style: &DrawStyle, settings: &mut DisplaySettings) {
        rows(ui, "look").show(ui, |ui| {
            ui.label("colour by");
            let chosen = menu(ui, "coloring", style.coloring, Coloring::ALL);
            self.commands.extend(chosen.map(|it| keys::style(move |style| style.coloring = it)));
            ui.end_row();
            ui.label("theme");
            let chosen = menu(ui, "theme", style.theme, Theme::ALL);
            self.commands.extend(chosen.map(|it| keys::style(move |style| style.theme = it)));
            ui.end_row();
            ui.label("text size");
            ui.horizontal(|ui| {
                for scale in [1.0, 1.25, 1.5, 2.0] {
                    ui.selectable_value(&mut settings.look.text_scale, scale, format!("{scale}×"));
                }
            });
        });
        ui.checkbox(&mut settings.look.is_orthographic, "orthographic");
        ui.checkbox(&mut settings.has_floor, "floor and shadows");
        ui.checkbox(&mut settings.is_smooth, "smooth lines and edges");
    }
}

/// Rows of a label and a field, which line up with those of the other sections.
fn rows(ui: &Ui, name: &str) -> egui::Grid {
    let growth = ui.spacing().combo_width / FIELD_WIDTH;
    egui::Grid::new(name).num_columns(2).min_col_width(LABEL_WIDTH * growth)
}

fn messages(ViewState { status, adapter, .. }: &ViewState) -> Vec<(Rgb, String)> {
    let mut all: Vec<_> = status.warnings.iter().map(|it| (palette::YELLOW, it.clone())).collect();
    all.extend(status.outcome.iter().map(|outcome| match outcome {
        Ok(done) => (palette::SKY, done.clone()),
        Err(error) => (palette::ORANGE, format!("error: {error}")),
    }));
    all.extend(
        adapter
            .iter()
            .map(|it| (palette::INK, format!("simulated on {} ({})", it.name, it.kind()))),
    );
    all.push(match status.pace.lag() {
        _ if status.paused => (palette::INK, "paused".into()),
        _ if status.seeks_contact => (palette::INK, "running to the next contact".into()),
        None => (palette::INK, "running at the chosen speed".into()),
        Some((behind, fraction)) => {
            let behind = duration(behind);
            let speed = rounded(fraction * status.speed);
            (palette::YELLOW, format!("{behind} behind: running at {speed}× real time"))
        }
    });
    all
}
