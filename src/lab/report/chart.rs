//! Draws one chart as SVG.

use std::sync::Arc;

use kuva::plot::legend::{LegendEntry, LegendPosition, LegendShape};
use kuva::plot::scatter::MarkerShape;
use kuva::plot::{LinePlot, ScatterPlot};
use kuva::render::layout::{Layout, TickFormat};
use kuva::render::plots::Plot;

use crate::base::text::rounded;
use crate::lab::statistics::Estimate;

const WIDTH: f64 = 520.0;
/// Okabe and Ito's colours. The markers differ too, so that colour is never the only cue.
const COLORS: [&str; 7] =
    ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c6d31"];
const MARKERS: [MarkerShape; 4] =
    [MarkerShape::Circle, MarkerShape::Square, MarkerShape::Triangle, MarkerShape::Diamond];

#[derive(Clone, Default)]
pub(super) struct Chart {
    /// For its file.
    pub name: String,
    pub title: String,
    pub x_label: String,
    /// For an x axis of names, which stand at 1, 2, 3...
    pub x_names: Option<Vec<String>>,
    pub y_label: String,
    pub log_y: bool,
    /// Whether all the lines are of the same trials, so that a failed point needs one mark.
    pub shared_trials: bool,
    pub lines: Vec<Line>,
}

#[derive(Clone)]
pub(super) struct Line {
    pub name: String,
    pub style: LineStyle,
    pub points: Vec<(f64, Estimate)>,
    /// The x and status of each point whose trials did not all finish.
    pub failures: Vec<(f64, &'static str)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum LineStyle {
    Measured,
    Published,
}

fn extent(values: impl Iterator<Item = f64>) -> Option<(f64, f64)> {
    values.fold(None, |ends, value| {
        Some(
            ends.map_or((value, value), |(low, high): (f64, f64)| {
                (low.min(value), high.max(value))
            }),
        )
    })
}

fn tick(value: f64) -> String {
    let (unit, mark) = match value.abs() {
        1e9.. => (1e9, "G"),
        1e6.. => (1e6, "M"),
        1e3.. => (1e3, "k"),
        1e-4.. => (1.0, ""),
        1e-15.. => (1e-6, "µ"),
        _ => return "0".into(),
    };
    let digits = rounded(value / unit);
    let plain = digits.contains('.') && !digits.contains('e');
    format!(
        "{}{mark}",
        if plain { digits.trim_end_matches('0').trim_end_matches('.') } else { &digits }
    )
}

impl Chart {
    /// `id` keeps this chart's element ids apart from others' on one page.
    pub fn svg(&self, id: &str) -> String {
        let points = || self.lines.iter().flat_map(|line| &line.points);
        let failures = self.lines.iter().flat_map(|line| &line.failures);
        let (left, right) =
            extent(points().map(|point| point.0).chain(failures.map(|failure| failure.0)))
                .unwrap_or((0.0, 1.0));
        let log_x = self.x_names.is_none() && left > 0.0 && right / left >= 500.0;
        let positive = extent(points().map(|point| point.1.value).filter(|&y| y > 0.0));
        let log_y =
            positive.is_some_and(|(low, high)| self.log_y || (log_x && high / low >= 100.0));
        let highest = points().map(|point| point.1.high()).fold(0.0, f64::max);
        let (bottom, top) = match positive.filter(|_| log_y) {
            Some((low, _)) => (
                10f64.powf((low / 1.2).log10().floor()),
                10f64.powf((highest * 1.5).log10().ceil()),
            ),
            None => (0.0, if highest > 0.0 { highest * 1.08 } else { 1.0 }),
        };

        let (mut plots, mut legend) = (Vec::new(), Vec::new());
        for (index, line) in self.lines.iter().enumerate() {
            let published = line.style == LineStyle::Published;
            let color = if published {
                ["#444444", "#999999"][index % 2]
            } else {
                COLORS[index % COLORS.len()]
            };
            let marker = MARKERS[index % MARKERS.len()];
            // A zero has no place on a logarithmic axis.
            let shown: Vec<_> =
                line.points.iter().filter(|point| !log_y || point.1.value > 0.0).collect();
            let data = || shown.iter().map(|(x, y)| (*x, y.value));
            if self.x_names.is_none() && shown.len() > 1 {
                let joined =
                    LinePlot::new().with_data(data()).with_color(color).with_stroke_width(1.5);
                plots.push(Plot::Line(if published { joined.with_dashed() } else { joined }));
            }
            let bars =
                shown.iter().map(|(_, y)| (y.value - y.low().max(bottom), y.high() - y.value));
            // Later marks are smaller, so that equal values do not hide each other.
            let size = (4.6 - 0.6 * index as f64).max(2.6);
            let dots = ScatterPlot::new()
                .with_data(data())
                .with_color(color)
                .with_marker(marker)
                .with_size(size);
            plots.push(Plot::Scatter(if published {
                dots
            } else {
                dots.with_y_err_asymmetric(bars)
            }));
            let entry =
                |label, shape| LegendEntry { label, color: color.into(), shape, dasharray: None };
            legend.push(entry(line.name.clone(), LegendShape::Marker(marker)));

            // A failed point is a mark along the top, each line's in a row of its own.
            let fraction = 0.98 - 0.03 * (index % 10) as f64;
            let height =
                if log_y { bottom * (top / bottom).powf(fraction) } else { top * fraction };
            for (status, mark) in [
                ("failed", MarkerShape::Cross),
                ("timeout", MarkerShape::Cross),
                ("missing", MarkerShape::Plus),
            ] {
                let at: Vec<_> = line
                    .failures
                    .iter()
                    .filter(|failure| failure.1 == status)
                    .map(|failure| (failure.0, height))
                    .collect();
                if !at.is_empty() && (index == 0 || !self.shared_trials) {
                    plots.push(Plot::Scatter(
                        ScatterPlot::new()
                            .with_data(at)
                            .with_color(color)
                            .with_marker(mark)
                            .with_size(5.0),
                    ));
                    legend.push(entry(
                        if self.shared_trials {
                            status.into()
                        } else {
                            format!("{}: {status}", line.name)
                        },
                        LegendShape::Marker(mark),
                    ));
                }
            }
        }

        let (left, right) = match &self.x_names {
            Some(names) => (0.5, names.len() as f64 + 0.5),
            None if log_x => (left / 1.3, right * 1.3),
            None if left > 0.0 && left < 0.25 * right => (0.0, right * 1.03),
            None => (
                left - 0.03 * (right - left) * f64::from(left != 0.0),
                right + 0.03 * (right - left).max(1e-12),
            ),
        };
        let height = 380.0 + 20.0 * legend.len().div_ceil(2) as f64;
        let mut layout = Layout::new((left, right), (bottom, top))
            .with_x_axis_min(left)
            .with_x_axis_max(right)
            .with_y_axis_min(bottom)
            .with_y_axis_max(top)
            .with_width(WIDTH)
            .with_height(height)
            .with_title(&self.title)
            .with_x_label(&self.x_label)
            .with_y_label(&self.y_label)
            .with_font_family("sans-serif")
            .with_tick_size(14)
            .with_body_size(14)
            .with_label_size(15)
            .with_tick_format(TickFormat::Custom(Arc::new(tick)))
            .with_legend_entries(legend)
            .with_legend_box(false)
            .with_legend_position(LegendPosition::OutsideBottomColumns);
        (layout.log_x, layout.log_y) = (log_x, log_y);
        if let Some(names) = &self.x_names {
            let crowded =
                names.iter().map(|name| name.len() + 2).max().unwrap_or(0) * names.len() > 50;
            layout = layout.with_x_categories(names.clone());
            layout.x_tick_rotate = crowded.then_some(-40.0);
        }
        // Without a view box, a page narrower than the chart would crop it instead of shrinking it.
        let svg = kuva::render_to_svg(plots, layout).replace("kuva-clip", &format!("clip-{id}"));
        svg.replacen("<svg ", &format!("<svg viewBox=\"0 0 {WIDTH} {height}\" "), 1)
    }
}
