//! The panel's live plots.

use std::collections::VecDeque;

use egui_plot::{GridInput, GridMark, Line, Plot};
use kiss3d::egui::{Color32, Label, RichText, Sense, Ui};

use crate::base::text::{duration, grouped, rounded};
use crate::viewer::control::Sample;
use crate::viewer::debug_draw::palette::{GREEN, ORANGE, PINK, Rgb, SKY, YELLOW};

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
        stats.step_seconds - stats.broad_seconds - stats.narrow_seconds - response
    }),
];
const ENERGY: [Series; 1] = [("energy", YELLOW, |sample| sample.energy)];

pub(super) fn color([red, green, blue]: Rgb) -> Color32 {
    Color32::from_rgb(red, green, blue)
}

pub(super) fn show(ui: &mut Ui, samples: &VecDeque<Sample>, has_aabbs: bool) {
    let counts: Vec<_> =
        FUNNEL.into_iter().filter(|(name, ..)| has_aabbs || *name != "overlapping").collect();
    // Counts span many powers of ten, and none at all is drawn just below one.
    let funnel = plot("funnel").include_y(0.0).y_grid_spacer(|input| marks(input, 1.0));
    let funnel =
        funnel.y_axis_formatter(|mark, _| format!("{:e}", 10_f64.powf(mark.value).round()));
    draw(
        ui,
        funnel,
        samples,
        &counts,
        |count| count.max(0.5).log10(),
        |count| grouped(count as u64),
    );

    let stages = plot("stages").include_y(0.0).y_axis_formatter(|mark, _| duration(mark.value));
    draw(ui, stages, samples, &STAGES, |seconds| seconds, duration);

    // A least range keeps the last digits of a conserved energy from looking like noise.
    let last = samples.back().map_or(0.0, |sample| sample.energy);
    let energy = plot("energy").include_y(last * 0.95).include_y(last * 1.05);
    let energy = energy.y_axis_formatter(|mark, _| rounded(mark.value));
    draw(ui, energy, samples, &ENERGY, |energy| energy, rounded);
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
    let plot = Plot::new(name).height(100.0).show_axes([false, true]).show_grid([false, true]);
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
    samples: &VecDeque<Sample>,
    series: &[Series],
    height: fn(f64) -> f64,
    written: fn(f64) -> String,
) {
    for row in series.chunks(2) {
        ui.columns(2, |columns| {
            for (ui, &(name, rgb, of)) in columns.iter_mut().zip(row) {
                let value = samples.back().map_or(String::new(), |last| written(of(last)));
                ui.add(
                    Label::new(RichText::new(format!("{name} {value}")).color(color(rgb)))
                        .truncate(),
                );
            }
        });
    }
    plot.show(ui, |plot| {
        for &(name, rgb, of) in series {
            let points = samples.iter().map(|sample| [sample.step as f64, height(of(sample))]);
            plot.line(Line::new(name, points.collect::<Vec<_>>()).color(color(rgb)));
        }
    });
}
