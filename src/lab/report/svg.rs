//! Draws one chart as SVG.

use std::sync::Arc;

use kuva::plot::legend::{LegendEntry, LegendPosition, LegendShape};
use kuva::plot::scatter::MarkerShape;
use kuva::plot::{LinePlot, ScatterPlot};
use kuva::render::layout::{Layout, TickFormat};
use kuva::render::plots::Plot;

use super::axes::Range;
use super::chart::{Chart, Line};
use super::text::printable;

const WIDTH: f64 = 520.0;
/// Okabe and Ito's colours. The markers differ too, so that colour is never the only cue.
const COLORS: [&str; 8] =
    ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c6d31", "#000000"];
const MARKERS: [MarkerShape; 5] = [
    MarkerShape::Circle,
    MarkerShape::Square,
    MarkerShape::Triangle,
    MarkerShape::Diamond,
    MarkerShape::TriangleDown,
];
/// Markers closer than this fraction of the y axis would hide each other.
const COINCIDENT: f64 = 0.012;
/// The fraction of the x axis by which such markers are set apart.
const DODGE: f64 = 0.016;
const LONGEST_LABEL: usize = 56;

/// A chart as it is put together, in the units of [`Range::unit`].
struct Canvas<'a> {
    chart: &'a Chart,
    x: Range,
    y: Range,
    curves: Vec<Plot>,
    markers: Vec<Plot>,
    legend: Vec<LegendEntry>,
}

fn label(text: &str) -> String {
    // The plotting crate would read what is between two dollar signs as mathematics.
    let text = printable(text).replace('$', "\u{ff04}");
    match text.char_indices().nth(LONGEST_LABEL) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

impl Canvas<'_> {
    fn place(&self, (x, y): (f64, f64)) -> (f64, f64) {
        (x / self.x.unit(), y.max(self.y.low) / self.y.unit())
    }

    fn explain(&mut self, text: &str, color: &str, shape: LegendShape, dashes: Option<&str>) {
        let dasharray = dashes.map(String::from);
        self.legend.push(LegendEntry { label: label(text), color: color.into(), shape, dasharray });
    }

    /// The lines that have a marker on top of this one, itself included.
    fn coinciding(&self, x: f64, y: f64) -> Vec<usize> {
        let is_there = |line: &Line| {
            let point =
                line.points.binary_search_by(|it| it.0.total_cmp(&x)).map(|at| line.points[at].1);
            point
                .is_ok_and(|it| (self.y.fraction(it.value) - self.y.fraction(y)).abs() < COINCIDENT)
        };
        (0..self.chart.lines.len()).filter(|&index| is_there(&self.chart.lines[index])).collect()
    }

    fn draw(&mut self, index: usize, line: &Line) {
        let color = match line.is_published {
            true => ["#444444", "#999999"][index % 2],
            false => COLORS[index % COLORS.len()],
        };
        // Markers that coincide stand side by side. A line that later ones cover all the way is
        // wider, so that its edges show.
        let mut covered_by = 3;
        let mut dodged = Vec::new();
        for (x, y) in &line.points {
            let group = self.coinciding(*x, y.value);
            let rank = group.iter().filter(|&&other| other < index).count();
            let shift = (rank as f64 - (group.len() as f64 - 1.0) / 2.0)
                * DODGE.min(0.07 / group.len().max(1) as f64);
            dodged.push(
                self.place((self.x.at((self.x.fraction(*x) + shift).clamp(0.0, 1.0)), y.value)),
            );
            covered_by = covered_by.min(group.len().saturating_sub(rank + 1));
        }
        let curve = |points: Vec<(f64, f64)>| LinePlot::new().with_data(points).with_color(color);
        if self.chart.x_names.is_none() && line.points.len() > 1 {
            let points = line.points.iter().map(|(x, y)| self.place((*x, y.value))).collect();
            let joined = curve(points).with_stroke_width(1.3 + 2.0 * covered_by as f64);
            self.curves.push(Plot::Line(if line.is_published {
                joined.with_dashed()
            } else {
                joined
            }));
        }
        for fit in &line.fits {
            let points =
                fit.iter().filter(|point| point.1 >= self.y.low).map(|&point| self.place(point));
            self.curves
                .push(Plot::Line(curve(points.collect()).with_stroke_width(2.0).with_dotted()));
        }

        let marker = MARKERS[index % MARKERS.len()];
        let size = if line.points.len() > 30 { 2.6 } else { 3.6 };
        let dots = ScatterPlot::new()
            .with_data(dodged)
            .with_color(color)
            .with_marker(marker)
            .with_size(size);
        // A bar that leaves the chart ends outside it, where its cap is clipped.
        let bars = line.points.iter().map(|(_, y)| {
            let [low, high] =
                [y.low(), y.high()].map(|y| y.clamp(self.y.at(-0.02), self.y.at(1.02)));
            let middle = y.value.max(self.y.low);
            ((middle - low).max(0.0) / self.y.unit(), (high - middle).max(0.0) / self.y.unit())
        });
        let has_bars = line.points.iter().any(|(_, y)| y.low() < y.high());
        self.markers.push(Plot::Scatter(if has_bars {
            dots.with_y_err_asymmetric(bars)
        } else {
            dots
        }));
        self.explain(&line.name, color, LegendShape::Marker(marker), None);
        if index == 0 || !self.chart.shared_trials {
            self.mark_failures(index, line, color);
        }
    }

    /// A failed point is a mark along the top, each line's in a row of its own.
    fn mark_failures(&mut self, index: usize, line: &Line, color: &str) {
        let height = self.y.at(0.98 - 0.03 * (index % 10) as f64);
        for (status, mark) in [
            ("failed", MarkerShape::Cross),
            ("timeout", MarkerShape::Cross),
            ("missing", MarkerShape::Plus),
        ] {
            let failures = line.failures.iter().filter(|failure| failure.1 == status);
            let at: Vec<_> = failures.map(|failure| self.place((failure.0, height))).collect();
            if !at.is_empty() {
                let marks = ScatterPlot::new().with_data(at).with_color(color).with_marker(mark);
                self.markers.push(Plot::Scatter(marks.with_size(5.0)));
                let owner = if self.chart.shared_trials {
                    String::new()
                } else {
                    format!("{}: ", line.name)
                };
                self.explain(&(owner + status), color, LegendShape::Marker(mark), None);
            }
        }
    }
}

impl Chart {
    /// `id` keeps this chart's element ids apart from others' on one page.
    pub fn svg(&self, id: &str, y: Range) -> String {
        let x = Range::along_x(self);
        let mut canvas = Canvas {
            chart: self,
            x,
            y,
            curves: Vec::new(),
            markers: Vec::new(),
            legend: Vec::new(),
        };
        self.lines
            .iter()
            .enumerate()
            .filter(|(_, line)| !line.name.is_empty())
            .for_each(|(index, line)| canvas.draw(index, line));
        if self.lines.iter().any(|line| !line.fits.is_empty()) {
            canvas.explain("fitted curve", "#444444", LegendShape::Line, Some("2 4"));
        }
        let has_zero =
            self.lines.iter().flat_map(|line| &line.points).any(|point| point.1.value <= 0.0);
        let foot = if y.is_logarithmic && has_zero { " (0 is on the x axis)" } else { "" };

        let longest =
            canvas.legend.iter().map(|entry| entry.label.chars().count()).max().unwrap_or(0);
        let rows = canvas.legend.len().div_ceil((420 / (38 + 7 * longest)).max(1));
        let names = self.x_names.iter().flatten();
        let widest = names
            .clone()
            .map(|name| name.chars().count().min(LONGEST_LABEL) + 2)
            .max()
            .unwrap_or(0);
        let is_crowded = widest * names.count() > 56;
        let height = (380 + 20 * rows + if is_crowded { 4 * widest } else { 0 }) as f64;

        let [(left, bottom), (right, top)] =
            [(x.low, y.low), (x.high, y.high)].map(|it| canvas.place(it));
        let ticks = |range: Range| {
            TickFormat::Custom(Arc::new(move |value| range.tick(value * range.unit())))
        };
        let mut layout = Layout::new((left, right), (bottom, top))
            .with_x_axis_min(left)
            .with_x_axis_max(right)
            .with_y_axis_min(bottom)
            .with_y_axis_max(top)
            .with_width(WIDTH)
            .with_height(height)
            .with_title(label(&self.title))
            .with_title_size(16)
            .with_x_label(label(&self.x_label))
            .with_y_label(label(&self.y_label) + foot)
            .with_font_family("sans-serif")
            .with_tick_size(14)
            .with_body_size(14)
            .with_label_size(15)
            .with_x_tick_format(ticks(x))
            .with_y_tick_format(ticks(y))
            .with_legend_entries(canvas.legend)
            .with_legend_box(false)
            .with_legend_position(LegendPosition::OutsideBottomColumns);
        layout.log_x = x.is_logarithmic;
        layout.log_y = y.is_logarithmic;
        if let Some(names) = &self.x_names {
            layout = layout.with_x_categories(names.iter().map(|name| label(name)).collect());
            layout.x_tick_rotate = is_crowded.then_some(-40.0);
        }
        let plots = canvas.curves.into_iter().chain(canvas.markers).collect();
        // Without a view box, a page narrower than the chart would crop it instead of shrinking it.
        let svg = kuva::render_to_svg(plots, layout).replace("kuva-clip", &format!("clip-{id}"));
        svg.replacen("<svg ", &format!("<svg viewBox=\"0 0 {WIDTH} {height}\" "), 1)
    }
}
