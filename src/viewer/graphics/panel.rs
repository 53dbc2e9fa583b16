//! The side panel.

use kiss3d::egui::{self, DragValue, Id, Ui};

use super::viewport::Controls;
use super::{keys, plots};
use crate::base::named::Named;
use crate::base::text::{counted, duration, rounded};
use crate::scene::spec::{Kind, Spec};
use crate::viewer::control::{Command, Frame, free_name};
use crate::viewer::debug_draw::{Coloring, DrawStyle, Overlay, palette};

const WIDTH: f32 = 330.0;
const MARGIN: f32 = 8.0;

pub(super) struct Panel {
    pub hidden: bool,
    /// What the user has asked for since they were last taken.
    pub commands: Vec<Command>,
    name: String,
    save_as: String,
    /// A number that is still being dragged or typed. Each change would start the scene again.
    draft: Option<(Id, f64)>,
}

impl Panel {
    pub fn new(name: &str) -> Self {
        let save_as = free_name(name);
        Self { hidden: false, commands: Vec::new(), name: name.into(), save_as, draft: None }
    }

    pub fn show(&mut self, context: &egui::Context, frame: &Frame) -> Controls {
        if self.hidden {
            return Controls::default();
        }
        // In an area of its own, the panel keeps the mouse from the camera.
        egui::Area::new(Id::new("panel")).fixed_pos([0.0, 0.0]).fade_in(false).show(
            context,
            |ui| {
                egui::Frame::new().fill(ui.visuals().panel_fill).inner_margin(MARGIN).show(
                    ui,
                    |ui| {
                        ui.set_width(WIDTH - 2.0 * MARGIN);
                        ui.set_height(context.content_rect().height() - 2.0 * MARGIN);
                        ui.visuals_mut().override_text_color =
                            Some(super::captions::color(frame.drawing.theme, palette::INK));
                        egui::ScrollArea::vertical().show(ui, |ui| self.contents(ui, frame));
                    },
                );
            },
        );
        Controls { panel_width: WIDTH, help: keys::HELP }
    }

    fn contents(&mut self, ui: &mut Ui, frame: &Frame) {
        self.transport(ui, frame);
        messages(ui, frame);
        ui.separator();
        egui::Grid::new("scene").num_columns(2).show(ui, |ui| self.scene(ui, &frame.spec));
        ui.horizontal(|ui| {
            ui.add(egui::TextEdit::singleline(&mut self.save_as).desired_width(200.0));
            if ui.button("Save scene").clicked() {
                self.commands.push(Command::Save(self.save_as.clone().into()));
            }
        });
        ui.separator();
        self.style(ui, &frame.status.style);
        ui.separator();
        plots::show(ui, &frame.status.samples, !frame.spec.bodies.is_empty());
    }

    fn transport(&mut self, ui: &mut Ui, Frame { status, drawing, step, spec, .. }: &Frame) {
        let [one, many] = spec.nouns();
        let lists = drawing.instances.iter().filter(|list| !list.is_empty());
        ui.label(format!(
            "{}, step {step}: {} in {}",
            self.name,
            counted(lists.clone().map(|list| list.len() as u64).sum(), one, many),
            counted(lists.count() as u64, "draw call", "draw calls")
        ));
        ui.horizontal(|ui| {
            let buttons = [
                (if status.paused { "Play" } else { "Pause" }, Command::PlayOrPause),
                ("Step back", Command::StepBack),
                ("Step", Command::Step),
                ("Reset", Command::Reset),
            ];
            for (label, command) in buttons {
                if ui.add_sized([70.0, 22.0], egui::Button::new(label)).clicked() {
                    self.commands.push(command);
                }
            }
        });
        let mut speed = status.speed;
        let slider = egui::Slider::new(&mut speed, keys::SPEEDS).logarithmic(true).suffix("×");
        if ui.add(slider.text("speed")).changed() {
            self.commands.push(Command::Speed(speed));
        }
    }

    fn scene(&mut self, ui: &mut Ui, spec: &Spec) {
        self.choice(ui, "broad_phase", spec.broad_phase, spec.broad_phases());
        match spec.kind() {
            Kind::Bodies => {
                self.choice(ui, "narrow_phase", spec.narrow_phase, Named::ALL);
                self.choice(ui, "integrator", spec.integrator, Named::ALL);
                self.choice(ui, "response", spec.response, Named::ALL);
                self.numbers(ui, "octree.depth", [spec.octree.depth.into()], 0);
                let group = &spec.bodies[0];
                self.numbers(ui, "bodies.0.count", [group.count as f64], 0);
                if group.mesh.is_none() {
                    self.numbers(ui, "bodies.0.degree", [group.degree.into()], 0);
                    self.numbers(ui, "bodies.0.radius", group.radius.0, 4);
                }
            }
            Kind::Particles(own) => {
                self.numbers(ui, "particles.count", [own.count as f64], 0);
                self.numbers(ui, "particles.radius", [own.radius], 4);
                self.numbers(ui, "substeps", [spec.substeps.into()], 0);
            }
            Kind::Boids(own) => {
                self.choice(ui, "grid.layout", spec.grid.layout, Named::ALL);
                self.choice(ui, "boids.device", own.device, Named::ALL);
                self.numbers(ui, "boids.count", [own.count as f64], 0);
            }
        }
        self.numbers(ui, "seed", [spec.seed as f64], 0);
    }

    fn choice<T: Named + PartialEq>(
        &mut self,
        ui: &mut Ui,
        key: &'static str,
        now: T,
        choices: &[T],
    ) {
        ui.label(key);
        self.commands.extend(
            menu(ui, key, now, choices).map(|chosen| Command::Set(key, chosen.name().into())),
        );
        ui.end_row();
    }

    fn numbers<const N: usize>(
        &mut self,
        ui: &mut Ui,
        key: &'static str,
        now: [f64; N],
        decimals: usize,
    ) {
        ui.label(key);
        ui.horizontal(|ui| {
            for k in 0..N {
                let id = Id::new((key, k));
                let mut value =
                    self.draft.filter(|draft| draft.0 == id).map_or(now[k], |draft| draft.1);
                let speed = (now[k] / 100.0).max(if decimals == 0 { 0.1 } else { 1e-4 });
                let field = DragValue::new(&mut value).range(0.0..=f64::MAX).speed(speed);
                let field = ui.add(field.max_decimals(decimals));
                if field.dragged() || field.has_focus() {
                    self.draft = Some((id, value));
                } else if self.draft.take_if(|draft| draft.0 == id).is_some() && value != now[k] {
                    // One end of a range pushes the other before it.
                    let mut all = now;
                    all[..k].iter_mut().for_each(|low| *low = low.min(value));
                    all[k..].iter_mut().for_each(|high| *high = high.max(value));
                    all[k] = value;
                    let text =
                        if N == 1 { format!("{value:.decimals$}") } else { format!("{all:?}") };
                    self.commands.push(Command::Set(key, text));
                }
            }
        });
        ui.end_row();
    }

    fn style(&mut self, ui: &mut Ui, style: &DrawStyle) {
        ui.horizontal(|ui| {
            ui.label("colour by");
            let chosen = menu(ui, "coloring", style.coloring, Coloring::ALL);
            self.commands
                .extend(chosen.map(|coloring| keys::style(move |style| style.coloring = coloring)));
            let mut level = style.level;
            ui.label("BVH level");
            if ui
                .add(DragValue::new(&mut level).range(0..=DrawStyle::MAX_BVH_LEVEL).speed(0.05))
                .changed()
            {
                self.commands.push(keys::style(move |style| style.level = level));
            }
        });
        egui::Grid::new("overlays").min_col_width(96.0).show(ui, |ui| {
            for (index, &overlay) in Overlay::ALL.iter().enumerate() {
                let mut shown = style.shows(overlay);
                if ui.checkbox(&mut shown, format!("{} {}", index + 1, overlay.name())).changed() {
                    self.commands.push(keys::style(move |style| style.show(overlay, shown)));
                }
                if index % 3 == 2 {
                    ui.end_row();
                }
            }
        });
    }
}

/// A drop-down list, and the choice if it is a new one.
fn menu<T: Named + PartialEq>(ui: &mut Ui, id: &str, now: T, choices: &[T]) -> Option<T> {
    let mut chosen = now;
    egui::ComboBox::from_id_salt(id).selected_text(now.name()).height(400.0).show_ui(ui, |ui| {
        for &choice in choices {
            ui.selectable_value(&mut chosen, choice, choice.name());
        }
    });
    (chosen != now).then_some(chosen)
}

fn messages(ui: &mut Ui, Frame { status, adapter, .. }: &Frame) {
    let mut say = |color, text: String| drop(ui.colored_label(plots::color(color), text));
    match status.pace.lag() {
        _ if status.paused => say(palette::INK, "paused".into()),
        None => say(palette::INK, "running at the chosen speed".into()),
        Some((behind, fraction)) => say(
            palette::YELLOW,
            format!(
                "{} behind: running at {}× real time",
                duration(behind),
                rounded(fraction * status.speed)
            ),
        ),
    }
    adapter.iter().for_each(|adapter| {
        say(palette::INK, format!("simulated on {} ({})", adapter.name, adapter.kind()))
    });
    status.warnings.iter().for_each(|warning| say(palette::YELLOW, warning.clone()));
    match &status.outcome {
        Some(Ok(done)) => say(palette::SKY, done.clone()),
        Some(Err(error)) => say(palette::ORANGE, format!("error: {error}")),
        None => {}
    }
}
