//! An orbiting camera that frames the arena in the part of the picture that nothing covers.

use kiss3d::glamx::{Mat4, Vec4};
use kiss3d::prelude::*;

use crate::viewer::debug_draw::{Drawing, Look, Viewpoint};

const FIELD_OF_VIEW: f32 = 0.6;
/// How far an orthographic view reaches before and behind the point that it looks at.
const ORTHOGRAPHIC_DEPTH: f32 = 80.0;
/// The factor on the distance per unit that the wheel turns away from the user.
const WHEEL: f32 = 0.988;

/// The fractions of the picture that a panel or text covers.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Insets {
    pub left: f32,
    pub top: f32,
    pub bottom: f32,
}

pub(super) struct Camera {
    orbit: OrbitCamera3d,
    pub is_orthographic: bool,
    pub insets: Insets,
    /// Width over height, of the whole picture.
    pub aspect: f32,
    /// Where the eye was when it was framed.
    framed_at: Vec3,
}

impl Camera {
    pub fn framing(drawing: &Drawing, look: &Look, aspect: f32, insets: Insets) -> Self {
        let (yaw, pitch) = if drawing.half[2] == 0.0 { (0.0, 0.0) } else { (27.0, 20.0) };
        let Viewpoint { yaw, pitch, zoom } =
            look.viewpoint.unwrap_or(Viewpoint { yaw, pitch, zoom: 1.0 });
        let steepest = if look.is_orthographic { 89.4 } else { 89.0 };
        let turn = Quat::from_rotation_y(yaw.to_radians())
            * Quat::from_rotation_x(-pitch.clamp(-steepest, steepest).to_radians());
        let free = Vec2::new(aspect * (1.0 - insets.left), 1.0 - insets.top - insets.bottom);
        let slope = free * (FIELD_OF_VIEW / 2.0).tan() * 0.96;
        let half = Vec3::from(drawing.half);
        let [min, max] = drawing.focus.map_or([-half, half], |it| it.map(Vec3::from));
        let corners =
            (0..8).map(|bits| Vec3::from([0, 1, 2].map(|k| [min[k], max[k]][bits >> k & 1])));
        let lines = drawing.lines.iter().filter(|_| drawing.focus.is_none());
        let points = corners.chain(lines.flat_map(|line| line.0.map(Vec3::from)));
        // The four planes of the view each come in until they touch, which centres the picture too.
        let (mut above, mut below) = (Vec2::MIN, Vec2::MIN);
        for point in points.map(|point| turn.inverse() * point) {
            let nearness = if look.is_orthographic { Vec2::ZERO } else { slope * point.z };
            (above, below) = (above.max(nearness + point.xy()), below.max(nearness - point.xy()));
        }
        let distance = ((above + below) / (2.0 * slope)).max_element().max(0.2) / zoom;
        let middle = turn * ((above - below) / 2.0).extend(0.0);
        let at = look
            .target
            .map_or(middle, |it| Vec3::from(drawing.point(it.into())).clamp_length_max(1e3));
        let eye = at + turn * Vec3::Z * distance;
        let mut orbit = OrbitCamera3d::new_with_frustum(FIELD_OF_VIEW, 0.05, 4000.0, eye, at);
        orbit.set_dist_step(WHEEL);
        Self {
            framed_at: orbit.eye(),
            orbit,
            is_orthographic: look.is_orthographic,
            insets,
            aspect,
        }
    }

    /// Whether the user has moved it since it was framed.
    pub fn has_moved(&self) -> bool {
        self.orbit.eye().distance(self.framed_at) > 1e-3
    }

    fn projection(&self) -> Mat4 {
        let (Insets { left, top, bottom }, distance) = (self.insets, self.orbit.dist());
        let shift = Mat4::from_translation(Vec3::new(left, bottom - top, 0.0));
        if !self.is_orthographic {
            // The orbit learns the picture's shape only once a frame has been drawn.
            let mut perspective = self.orbit.view_transform_pair(0).1;
            perspective.x_axis.x = perspective.y_axis.y / self.aspect;
            return shift * perspective;
        }
        let (half_height, depth) =
            (distance * (FIELD_OF_VIEW / 2.0).tan(), 2.0 * ORTHOGRAPHIC_DEPTH);
        let scale =
            Vec4::new(1.0 / (half_height * self.aspect), 1.0 / half_height, -1.0 / depth, 1.0);
        shift
            * Mat4::from_translation(Vec3::Z * (0.5 - distance / depth))
            * Mat4::from_diagonal(scale)
    }
}

impl Camera3d for Camera {
    fn handle_event(&mut self, canvas: &Canvas, event: &WindowEvent) {
        // The panel claims the mouse only from the frame after it arrives.
        let edge = f64::from(self.insets.left) * f64::from(canvas.size().0);
        let is_over_panel = canvas.cursor_pos().is_some_and(|at| at.0 < edge);
        if !(is_over_panel && matches!(event, WindowEvent::Scroll(..))) {
            self.orbit.handle_event(canvas, event);
        }
    }

    fn eye(&self) -> Vec3 {
        self.orbit.eye()
    }

    fn view_transform(&self) -> Pose3 {
        self.orbit.view_transform()
    }

    fn transformation(&self) -> Mat4 {
        self.projection() * self.view_transform().to_mat4()
    }

    fn inverse_transformation(&self) -> Mat4 {
        self.transformation().inverse()
    }

    fn clip_planes(&self) -> (f32, f32) {
        self.orbit.clip_planes()
    }

    fn update(&mut self, canvas: &Canvas) {
        self.orbit.update(canvas);
    }

    fn view_transform_pair(&self, _: usize) -> (Pose3, Mat4) {
        (self.view_transform(), self.projection())
    }
}
