//! The panel's live plots.

use egui_plot::{GridInput, GridMark, Line, Plot};
use kiss3d::egui::{Label, Sense, Ui};

use super::captions::color;
use crate::base::text::{duration, grouped, rounded};
use crate::viewer::control::{Sample, ViewState};
use crate::viewer::debug_draw::palette::{GREEN, ORANGE, PINK, Rgb, SKY, YELLOW};
use crate::viewer::debug_draw::vector_text;

type Series = (&'static str, Rgb, fn(&Sample) -> f64);

const FUNNEL: [Series; 4] = [
    ("possible", PINK, |sample| sample.stats.possible_pairs as f64),
    ("candidates", SKY, |sample| sample.stats.candidate_pairs as f64),
    ("overlapping", GREEN, |sample| sample.stats.overlapping_pairs as f64),
    ("contacts", ORANGE, |sample| sample.stats.contacts as f64),
];
const STAGES: [Series; 5] = [
    ("broad", SKY, |sample| sample.stats.broad_seconds),
    ("narrow", ORANGE, |sample| sample.stats.narrow_seconds),
    ("manifolds", PINK, |sample| sample.stats.manifold_seconds),
    ("solver", YELLOW, |sample| sample.stats.solver_seconds),
    ("other", GREEN, |Sample { stats, .. }| {
        let response = stats.manifold_seconds + stats.solver_seconds;
        (stats.step_seconds - stats.broad_seconds - stats.narrow_seconds - response).max(0.0)
    }),
];
const ENERGY: [Series; 1] = [("energy", YELLOW, |sample| sample.energy)];

/// The last step's sample, unless the scene has changed since.
fn current(ViewState { status, .. }: &ViewState) -> Option<&Sample> {
    status.samples.back().filter(|last| last.revision == status.revision)
}

pub(super) fn show(ui: &mut Ui, frame: &ViewState) {
    let samples = &frame.status.samples;
    let has_aabbs = !frame.spec.bodies.is_empty();
    let heading = match (current(frame), frame.spec.settings().substeps) {
        (None, _) => "Take a step to measure these settings.".into(),
        (_, 1) => "In the last step:".into(),
        (_, substeps) => format!("Summed over the last step's {substeps} sub-steps:"),
    };
    ui.add(Label::new(heading).truncate());
    let counts: Vec<_> =
        FUNNEL.into_iter().filter(|(name, ..)| has_aabbs || *name != "overlapping").collect();
    // Counts go on a logarithmic axis, where 0 is drawn just below 1.
    let funnel = plot("funnel").include_y(0.0).y_grid_spacer(|input| marks(input, 1.0));
    let funnel =
        funnel.y_axis_formatter(|mark, _| format!("{:e}", 10_f64.powf(mark.value).round()));
    draw(ui, funnel, frame, &counts, |count| count.max(0.5).log10(), |count| grouped(count as u64));

    let stages = plot("stages").include_y(0.0).include_y(1e-6).y_grid_spacer(|input| {
        marks(GridInput { bounds: (input.bounds.0.max(0.0), input.bounds.1), ..input }, 0.0)
    });
    let stages = stages.y_axis_formatter(|mark, _| duration(mark.value));
    draw(ui, stages, frame, &STAGES, |seconds| seconds, duration);

    // A minimum range keeps the last digits of a conserved energy from looking like noise.
    let last = samples.back().map_or(0.0, |sample| sample.energy);
    let energy = plot("energy").include_y(last * 0.95).include_y(last * 1.05);
    let energy = energy.y_axis_formatter(|mark, _| rounded(mark.value));
    draw(ui, energy, frame, &ENERGY, |energy| energy, rounded);
    for (name, vector) in ["momentum", "angular"].iter().zip(frame.momentum.iter().flatten()) {
        ui.label(format!("{name} {}", vector_text(vector)));
    }
}

/// Two to four round values within the bounds, at least `least` apart.
fn marks(GridInput { bounds: (low, high), .. }: GridInput, least: f64) -> Vec<GridMark> {
    let rough = ((high - low) / 4.0).max(least);
    let power = 10_f64.powf(rough.log10().floor());
    let strides = [1.0, 2.0, 5.0].map(|digit| digit * power);
    let stride = strides.into_iter().find(|&stride| stride >= rough).unwrap_or(10.0 * power);
    let values = (0..5).map(|k| ((low / stride).ceil() + f64::from(k)) * stride);
    // The plot fades a mark whose stride is short.
    let step_size = high - low;
    values.filter(|&value| value <= high).map(|value| GridMark { value, step_size }).collect()
}

fn plot(name: &str) -> Plot<'static> {
    let plot = Plot::new(name).height(80.0).show_axes([false, true]).show_grid([false, true]);
    plot.y_axis_min_width(48.0)
        .y_grid_spacer(|input| marks(input, 0.0))
        .sense(Sense::hover())
        .allow_scroll(false)
        .allow_zoom(false)
        .show_x(false)
        .show_y(false)
}

fn draw(
    ui: &mut Ui,
    plot: Plot,
    frame: &ViewState,
    series: &[Series],
    height: fn(f64) -> f64,
    written: fn(f64) -> String,
) {
    let samples = &frame.status.samples;
    let color = |rgb| color(frame.drawing.theme, rgb);
    for &(name, rgb, of) in series {
        let value = current(frame).map_or("–".into(), |last| written(of(last)));
        kiss3d::egui::Sides::new().show(
            ui,
            |ui| ui.colored_label(color(rgb), name),
            |ui| ui.colored_label(color(rgb), value),
        );
    }
    plot.show(ui, |plot| {
        for &(name, rgb, of) in series {
            let points = samples.iter().map(|sample| [sample.step as f64, height(of(sample))]);
            plot.line(Line::new(name, points.collect::<Vec<_>>()).color(color(rgb)));
        }
    });
}
