//! The panel's rows of scene keys.

use geometry::named::Named;
use kiss3d::egui::{self, DragValue, Id, Ui};

use crate::scene::spec::{Kind, Spec};
use crate::sim::settings::{Integrator, Response};
use crate::viewer::control::Command;

#[derive(Clone, Copy, PartialEq)]
enum Number {
    Whole,
    Positive,
    /// Two that are positive, and in order.
    Range,
    Signed,
    /// Of the order of 1, and not negative.
    Fraction,
}

pub(super) struct Fields<'a> {
    pub commands: &'a mut Vec<Command>,
    /// A number that is still being dragged or typed. Each change might start the scene again.
    pub draft: &'a mut Option<(Id, f64)>,
}

impl Fields<'_> {
    pub fn show(&mut self, ui: &mut Ui, spec: &Spec) {
        use Number::*;
        self.choice(ui, "broad_phase", spec.broad_phase, spec.broad_phases());
        match spec.kind() {
            Kind::Bodies => {
                self.choice(ui, "narrow_phase", spec.narrow_phase, Named::ALL);
                let integrators = Vec::from_iter(Integrator::ALL.iter().map(|it| it.name()));
                self.or_auto(
                    ui,
                    "integrator",
                    spec.integrator.map(|it| it.name().into()),
                    &integrators,
                );
                self.choice(ui, "response", spec.response, Named::ALL);
                self.or_auto(
                    ui,
                    "continuous",
                    spec.continuous.map(|it| it.to_string()),
                    &["true", "false"],
                );
                if spec.response == Response::Impulse {
                    // They show the first group's values, and set every group's.
                    self.numbers(ui, "bodies.friction", [spec.bodies[0].friction], Fraction);
                    self.numbers(ui, "bodies.restitution", [spec.bodies[0].restitution], Fraction);
                }
                self.numbers(ui, "octree.depth", [spec.octree.depth.into()], Whole);
                let group = &spec.bodies[0];
                self.numbers(ui, "bodies.0.count", [group.count as f64], Whole);
                if group.mesh.is_none() && group.size.is_none() {
                    self.numbers(ui, "bodies.0.degree", [group.degree().into()], Whole);
                    self.numbers(ui, "bodies.0.radius", group.radius.0, Range);
                }
            }
            Kind::Particles(own) => {
                self.numbers(ui, "particles.count", [own.count as f64], Whole);
                self.numbers(ui, "particles.radius", [own.radius], Positive);
            }
            Kind::Boids(own) => {
                self.choice(ui, "grid.layout", spec.grid.layout, Named::ALL);
                self.choice(ui, "boids.device", own.device, Named::ALL);
                self.numbers(ui, "boids.count", [own.count as f64], Whole);
            }
        }
        self.numbers(ui, "dt", [spec.dt], Positive);
        let counts = ["1", "2", "4", "8", "16", "32", "64"];
        self.or_auto(ui, "substeps", spec.substeps.map(|it| it.to_string()), &counts);
        if !matches!(spec.kind(), Kind::Boids(_)) {
            self.numbers(ui, "gravity", spec.gravity, Signed);
        }
        self.numbers(ui, "seed", [spec.seed as f64], Whole);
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

    /// A drop-down list of `"auto"` and some other values.
    fn or_auto(&mut self, ui: &mut Ui, key: &'static str, now: Option<String>, others: &[&str]) {
        let now = now.unwrap_or("auto".into());
        ui.label(key);
        egui::ComboBox::from_id_salt(key).selected_text(&now).show_ui(ui, |ui| {
            for &choice in ["auto"].iter().chain(others) {
                if ui.selectable_label(choice == now, choice).clicked() && choice != now {
                    self.commands.push(Command::Set(key, choice.into()));
                }
            }
        });
        ui.end_row();
    }

    fn numbers<const N: usize>(
        &mut self,
        ui: &mut Ui,
        key: &'static str,
        now: [f64; N],
        kind: Number,
    ) {
        ui.label(key);
        ui.horizontal(|ui| {
            // Together they are as wide as a drop-down list.
            let (spacing, gap) = (ui.spacing(), ui.spacing().item_spacing.x);
            let size = [(spacing.combo_width + gap) / N as f32 - gap, spacing.interact_size.y];
            for k in 0..N {
                let id = Id::new((key, k));
                let mut value =
                    self.draft.filter(|draft| draft.0 == id).map_or(now[k], |draft| draft.1);
                let (least, slowest, decimals) = match kind {
                    Number::Whole => (0.0, 0.1, 0),
                    Number::Signed => (f64::MIN, 0.1, 6),
                    Number::Fraction => (0.0, 0.005, 3),
                    _ => (0.0, 1e-5, 9),
                };
                let field = DragValue::new(&mut value)
                    .range(least..=f64::MAX)
                    .speed((now[k].abs() / 100.0).max(slowest));
                let field = ui.add_sized(size, field.custom_formatter(|it, _| plain(it, decimals)));
                if field.dragged() || field.has_focus() {
                    *self.draft = Some((id, value));
                } else if self.draft.take_if(|draft| draft.0 == id).is_some() && value != now[k] {
                    let mut all = now;
                    if kind == Number::Range {
                        // One end pushes the other before it.
                        all[..k].iter_mut().for_each(|low| *low = low.min(value));
                        all[k..].iter_mut().for_each(|high| *high = high.max(value));
                    }
                    all[k] = value;
                    let text = if N == 1 { plain(value, decimals) } else { format!("{all:?}") };
                    self.commands.push(Command::Set(key, text));
                }
            }
        });
        ui.end_row();
    }
}

/// With no trailing zeros.
fn plain(value: f64, decimals: usize) -> String {
    format!("{value:.decimals$}").parse().unwrap_or(value).to_string()
}

/// A drop-down list, and the choice if it is a new one.
pub(super) fn menu<T: Named + PartialEq>(
    ui: &mut Ui,
    id: &str,
    now: T,
    choices: &[T],
) -> Option<T> {
    let mut chosen = now;
    egui::ComboBox::from_id_salt(id).selected_text(now.name()).height(400.0).show_ui(ui, |ui| {
        for &choice in choices {
            ui.selectable_value(&mut chosen, choice, choice.name());
        }
    });
    (chosen != now).then_some(chosen)
}
