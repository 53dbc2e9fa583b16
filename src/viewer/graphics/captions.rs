//! Text over the picture: the legend, the labels and the list of keys.

use kiss3d::egui::{self, Color32, FontId, Painter, Pos2, Rect};
use kiss3d::glamx::Mat4;
use kiss3d::prelude::Vec3;

use crate::viewer::debug_draw::palette::{self, Rgb, Theme};
use crate::viewer::debug_draw::{Diagram, Drawing};

const MARGIN: f32 = 8.0;
/// The largest fraction of the picture's height that a block of text may cover.
pub(super) const MAX_BLOCK_HEIGHT: f32 = 1.0 / 3.0;
/// The fraction of the picture's height that a diagram takes.
const DIAGRAM_HEIGHT: f32 = 0.22;
/// In points. Smaller text cannot be read.
const MIN_TEXT_SIZE: f32 = 6.0;

pub(super) struct Captions {
    painter: Painter,
    /// The part of the picture that no panel covers.
    free: Rect,
    font: FontId,
    theme: Theme,
}

pub(super) fn color(theme: Theme, color: Rgb) -> Color32 {
    let [red, green, blue] = theme.stroke(color);
    Color32::from_rgb(red, green, blue)
}

impl Captions {
    pub fn new(context: &egui::Context, free: Rect, text_size: f32, theme: Theme) -> Self {
        let painter = context.layer_painter(egui::LayerId::background());
        Self { painter, free, font: FontId::proportional(text_size), theme }
    }

    fn backing(&self, around: Rect) {
        let [red, green, blue] = self.theme.background();
        self.painter.rect_filled(
            around.expand(2.0),
            3.0,
            Color32::from_rgba_unmultiplied(red, green, blue, 170),
        );
    }

    /// Wraps the text, and gives the height that it covers from its edge of the picture. Text that
    /// would cover too much is made smaller, or else is left out.
    pub fn block(&self, text: &str, is_at_top: bool) -> f32 {
        if text.is_empty() {
            return 0.0;
        }
        let ink = color(self.theme, palette::INK);
        let room = self.free.shrink(MARGIN);
        let fitting = std::iter::successors(Some(self.font.size), |size| Some(size * 0.9))
            .take_while(|&size| size >= MIN_TEXT_SIZE)
            .map(|size| {
                self.painter.layout(text.into(), FontId::proportional(size), ink, room.width())
            })
            .find(|laid| laid.size().y + MARGIN <= MAX_BLOCK_HEIGHT * self.free.height());
        let Some(laid) = fitting else { return 0.0 };
        let size = laid.size();
        let top = if is_at_top { room.top() } else { room.bottom() - laid.size().y };
        let corner = Pos2::new(room.left(), top);
        self.backing(Rect::from_min_size(corner, size));
        self.painter.galley(corner, laid, ink);
        size.y + MARGIN
    }

    /// Draws it `above` the bottom, and gives the height that it covers.
    pub fn diagram(&self, diagram: &Diagram, above: f32) -> f32 {
        let (height, scale) = (DIAGRAM_HEIGHT * self.free.height(), self.free.height() / 800.0);
        let bottom = self.free.bottom() - above;
        let area = Rect::from_x_y_ranges(self.free.x_range(), bottom - height..=bottom);
        self.backing(area.shrink(2.0));
        let at = |[x, y]: [f32; 2]| area.shrink(16.0 * scale).lerp_inside(egui::vec2(x, y));
        for (ends, pen) in &diagram.edges {
            let stroke = ((pen.width * scale).max(1.0), color(self.theme, pen.color));
            self.painter.line_segment(ends.map(at), stroke);
        }
        for &(place, pen) in &diagram.dots {
            self.painter.circle_filled(
                at(place),
                pen.width * scale / 2.0,
                color(self.theme, pen.color),
            );
        }
        height
    }

    /// A label that would cover an earlier label moves aside, or else is left out.
    pub fn labels(&self, drawing: &Drawing, view_projection: Mat4) {
        let screen = self.free.max;
        let mut taken = Vec::<Rect>::new();
        for label in &drawing.labels {
            let clip = view_projection * Vec3::from(label.position).extend(1.0);
            let at =
                Pos2::new((1.0 + clip.x / clip.w) * screen.x, (1.0 - clip.y / clip.w) * screen.y)
                    * 0.5;
            let color = color(self.theme, label.color);
            let laid = self.painter.layout_no_wrap(label.text.clone(), self.font.clone(), color);
            let size = laid.size();
            // A number stays level with its interval, and a name above or below its part.
            let step = if size.x < 2.0 * size.y {
                egui::vec2(size.x + 4.0, 0.0)
            } else {
                egui::vec2(0.0, size.y + 1.0)
            };
            let mut places =
                [0.0, 1.0, -1.0].into_iter().map(|it| Rect::from_center_size(at + step * it, size));
            if let Some(place) = places.find(|place| !taken.iter().any(|it| it.intersects(*place)))
                && clip.w > 0.0
            {
                self.backing(place.shrink(1.0));
                self.painter.galley(place.min, laid, color);
                taken.push(place.shrink(2.0));
            }
        }
    }
}
