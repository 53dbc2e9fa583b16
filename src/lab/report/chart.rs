//! What a chart shows, apart from how it is drawn.

use super::fields::Field;
use crate::lab::statistics::Estimate;

#[derive(Clone, Default)]
pub(super) struct Chart {
    /// For its file.
    pub name: String,
    /// A sweep's charts of one family share their y axis.
    pub family: String,
    /// The field, if it has one, with a line for each algorithm.
    pub field: Option<Field>,
    pub title: String,
    pub x_label: String,
    /// For an x axis of names, which stand at 1, 2, 3...
    pub x_names: Option<Vec<String>>,
    pub y_label: String,
    pub log_x: bool,
    /// Without this, the y axis is still logarithmic if the values call for it.
    pub log_y: bool,
    /// Whether all the lines are of the same trials, so that a failed point needs one mark.
    pub shared_trials: bool,
    pub lines: Vec<Line>,
}

impl Chart {
    /// Whether it has nothing to show but zeros.
    pub fn is_blank(&self) -> bool {
        let floor = self.field.map_or(0.0, |field| field.rounding(0.0));
        self.lines.iter().flat_map(|line| &line.points).all(|(_, y)| y.value.abs() <= floor)
    }
}

#[derive(Clone, Default)]
pub(super) struct Line {
    /// A line with no name only holds a place, so that the later ones keep their colours.
    pub name: String,
    pub is_published: bool,
    pub points: Vec<(f64, Estimate)>,
    pub fits: Vec<Vec<(f64, f64)>>,
    /// The x and status of each point whose trials did not all finish.
    pub failures: Vec<(f64, &'static str)>,
}
