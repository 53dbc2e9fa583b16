//! One picture's content, as plain numbers.

use std::sync::Arc;

use geometry::bvh::recording::Outline;
use geometry::math::Vec3;
use geometry::math::aabb::Aabb;
use geometry::shape::placed::PlacedMesh;
use nalgebra::Matrix3;

use super::palette::{Rgb, Theme};
use crate::base::text::grouped;

/// Every arena is drawn with its longest side this long, so one camera and light suit them all.
pub(super) const ARENA_LENGTH: f64 = 10.0;

const CIRCLE_SIDES: u32 = 48;
/// The maximum number of bounding volumes, intervals, pairs or triangles that one overlay draws.
pub(super) const MAX_OVERLAY_ITEMS: usize = 20_000;

/// A mesh that instances share.
pub(crate) struct Model {
    /// Three for each triangle.
    pub corners: Vec<[f32; 3]>,
    /// One for each corner, for smooth shading. Without them each triangle is shaded flat.
    pub normals: Option<Vec<[f32; 3]>>,
    /// Whether the backs of its triangles are hidden.
    pub solid: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Instance {
    pub position: [f32; 3],
    /// The columns of its rotation times its scale.
    pub axes: [[f32; 3]; 3],
    pub color: Rgb,
    /// 1 hides what is behind it.
    pub opacity: f32,
}

/// Text that is centred on a point, over everything else.
pub(crate) struct Label {
    pub position: [f32; 3],
    pub text: String,
    pub color: Rgb,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Pen {
    pub color: Rgb,
    /// In pixels of a picture 800 high.
    pub width: f32,
    /// Drawn over the bodies, for a line that would be inside them.
    pub on_top: bool,
}

/// A flat graph below the picture. Its points are in a unit square, with y downwards.
#[derive(Default)]
pub(crate) struct Diagram {
    pub edges: Vec<([[f32; 2]; 2], Pen)>,
    /// A pen's width is a dot's diameter. Later ones are drawn over earlier ones.
    pub dots: Vec<([f32; 2], Pen)>,
}

pub(crate) struct Drawing {
    /// The same allocation for as long as the meshes stay the same.
    pub models: Arc<[Model]>,
    /// A list for each model.
    pub instances: Vec<Vec<Instance>>,
    pub lines: Vec<([[f32; 3]; 2], Pen)>,
    pub labels: Vec<Label>,
    /// What the colours and lines mean, and what was left out.
    pub legend: Vec<String>,
    /// Half the sides of the arena. The last is 0 for a flat scene.
    pub half: [f32; 3],
    /// The corners of what the camera should frame, if not the arena.
    pub focus: Option<[[f32; 3]; 2]>,
    /// Around the rigid bodies and their overlays, as they are drawn.
    pub content: Option<Aabb>,
    pub diagram: Option<Diagram>,
    /// The index of the algorithm's stage that is shown, and how many there are.
    pub stage: Option<[usize; 2]>,
    /// An instance of the first model whose radius is more pixels than this takes the second
    /// instead.
    pub detail_pixels: Option<f32>,
    /// Drawn length for each unit of the scene's.
    pub zoom: f64,
    /// The point of the scene that is drawn at the origin.
    center: Vec3,
    pub theme: Theme,
}

impl Drawing {
    pub(super) fn new(models: Arc<[Model]>, arena: &Aabb, theme: Theme) -> Self {
        let zoom = ARENA_LENGTH / arena.longest_side().max(1e-100);
        Self {
            instances: vec![Vec::new(); models.len()],
            models,
            lines: Vec::new(),
            labels: Vec::new(),
            legend: Vec::new(),
            half: arena.sides().map(|side| (side / 2.0 * zoom) as f32),
            focus: None,
            content: None,
            diagram: None,
            stage: None,
            detail_pixels: None,
            zoom,
            center: arena.center().into(),
            theme,
        }
    }

    /// Where a point of the scene is drawn.
    pub fn point(&self, point: Vec3) -> [f32; 3] {
        ((point - self.center) * self.zoom).cast().into()
    }

    pub(super) fn place(
        &mut self,
        model: usize,
        position: Vec3,
        axes: Matrix3<f64>,
        color: Rgb,
    ) -> &mut Instance {
        let position = self.point(position);
        let axes = (axes * self.zoom).cast().into();
        self.instances[model].push_mut(Instance { position, axes, color, opacity: 1.0 })
    }

    pub(super) fn line(&mut self, from: Vec3, to: Vec3, pen: Pen) {
        self.lines.push(([self.point(from), self.point(to)], pen));
    }

    pub(super) fn polyline(&mut self, points: &[Vec3], pen: Pen) {
        points.windows(2).for_each(|ends| self.line(ends[0], ends[1], pen));
    }

    /// Three lines that cross at a point, and reach this drawn length from it.
    pub(super) fn cross(&mut self, at: Vec3, reach: f64, pen: Pen) {
        for arm in [0, 1, 2].map(|k| Vec3::ith(k, reach / self.zoom)) {
            self.line(at - arm, at + arm, pen);
        }
    }

    pub(super) fn arrow(&mut self, from: Vec3, vector: Vec3, pen: Pen) {
        let Some(along) = vector.try_normalize(1e-5 / self.zoom) else { return };
        let tip = from + vector;
        let head = (0.3 * vector.norm()).min(0.15 / self.zoom);
        let side = Vec3::ith(along.iamin(), 1.0).cross(&along).normalize();
        self.line(from, tip, pen);
        for barb in [side, -side, along.cross(&side), side.cross(&along)] {
            self.line(tip, tip + (barb * 0.4 - along) * head, pen);
        }
    }

    pub(super) fn triangle(&mut self, placed: &PlacedMesh, face: u32, pen: Pen) {
        let [a, b, c] = placed.mesh.triangle(face).map(|corner| placed.to_world(&corner));
        self.polyline(&[a, b, c, a], pen);
    }

    /// A box's edges, or three great circles of a sphere.
    pub(super) fn outline(&mut self, placed: &PlacedMesh, outline: &Outline, pen: Pen) {
        match *outline {
            Outline::Box { center, half } => {
                self.frame(
                    placed.to_world(&center),
                    half.map(|it| placed.rotation * it * placed.scale),
                    pen,
                );
            }
            Outline::Sphere { center, radius } => {
                let center = placed.to_world(&center);
                let radius = radius * placed.scale;
                for axis in 0..3 {
                    let rim = (0..=CIRCLE_SIDES).map(|k| {
                        let (sine, cosine) = (std::f64::consts::TAU * f64::from(k)
                            / f64::from(CIRCLE_SIDES))
                        .sin_cos();
                        center
                            + (Vec3::ith(axis, cosine) + Vec3::ith((axis + 1) % 3, sine)) * radius
                    });
                    self.polyline(&rim.collect::<Vec<_>>(), pen);
                }
            }
        }
    }

    pub(super) fn set_focus(&mut self, aabb: &Aabb) {
        self.focus = Some([aabb.min, aabb.max].map(|corner| self.point(corner.into())));
    }

    /// From an AABB around the bodies, and the lines so far.
    pub(super) fn set_content(&mut self, bodies: &Aabb) {
        let corners = [bodies.min, bodies.max].map(|corner| self.point(corner.into()));
        let points = self.lines.iter().flat_map(|line| line.0).chain(corners);
        let has_bodies = bodies.min[0] <= bodies.max[0];
        self.content = has_bodies.then(|| Aabb::around(points.map(|it| it.map(f64::from))));
    }

    /// Gives the index of the stage to show, of `count`.
    pub(super) fn set_stage(
        &mut self,
        chosen: Option<usize>,
        count: usize,
        default: usize,
    ) -> usize {
        self.stage.insert([chosen.unwrap_or(default).min(count - 1), count])[0]
    }

    pub(super) fn label(&mut self, at: Vec3, text: String, color: Rgb) {
        self.labels.push(Label { position: self.point(at), text, color });
    }

    /// The edges of the OBB with half-extents `half` about `center`.
    fn frame(&mut self, center: Vec3, half: [Vec3; 3], pen: Pen) {
        let corner = |bits: usize| {
            (0..3)
                .fold(center, |at, k| if bits >> k & 1 == 1 { at + half[k] } else { at - half[k] })
        };
        let flat = (0..3).map(|k| usize::from(half[k] == Vec3::zeros()) << k).sum::<usize>();
        for (from, axis) in (0..8).flat_map(|from| [1, 2, 4].map(|axis| (from, axis))) {
            if from & axis == 0 && (from | axis) & flat == 0 {
                self.line(corner(from), corner(from | axis), pen);
            }
        }
    }

    pub(super) fn aabb(&mut self, aabb: &Aabb, pen: Pen) {
        let half = [0, 1, 2].map(|k| Vec3::ith(k, aabb.sides()[k] / 2.0));
        self.frame(aabb.center().into(), half, pen);
    }
}

/// As many of `items` as may be drawn. The legend says if some are left out.
pub(super) fn limit_items<'a, T>(drawing: &mut Drawing, what: &str, items: &'a [T]) -> &'a [T] {
    if items.len() > MAX_OVERLAY_ITEMS {
        let [limit, all] = [MAX_OVERLAY_ITEMS, items.len()].map(|count| grouped(count as u64));
        drawing.legend.push(format!("only {limit} of {all} {what} are drawn"));
    }
    &items[..items.len().min(MAX_OVERLAY_ITEMS)]
}
