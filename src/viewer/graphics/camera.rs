//! An orbiting camera that frames the arena in the part of the picture that nothing covers.

use kiss3d::glamx::{Mat4, Vec4};
use kiss3d::prelude::*;

use crate::viewer::debug_draw::{Drawing, Framing, Look, Viewpoint};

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
    pub fn framing(
        drawing: &Drawing,
        framing: &Framing,
        look: &Look,
        aspect: f32,
        insets: Insets,
    ) -> Self {
        let (yaw, pitch) = if drawing.half[2] == 0.0 { (0.0, 0.0) } else { (27.0, 20.0) };
        let Viewpoint { yaw, pitch, zoom } =
            look.viewpoint.unwrap_or(Viewpoint { yaw, pitch, zoom: 1.0 });
        let steepest = if look.is_orthographic { 89.4 } else { 89.0 };
        let turn = Quat::from_rotation_y(yaw.to_radians())
            * Quat::from_rotation_x(-pitch.clamp(-steepest, steepest).to_radians());
        let free = Vec2::new(aspect * (1.0 - insets.left), 1.0 - insets.top - insets.bottom);
        let slope = free * (FIELD_OF_VIEW / 2.0).tan() * 0.96;
        let half = Vec3::from(drawing.half);
        // A given zoom or target is relative to the arena, until the user fits the view.
        let is_aimed = look.is_aimed() && !matches!(framing, Framing::Fitted(_));
        let focus = drawing.focus.or(framing.corners().filter(|_| !is_aimed));
        let [min, max] = focus.map_or([-half, half], |it| it.map(Vec3::from));
        let corners =
            (0..8).map(|bits| Vec3::from([0, 1, 2].map(|k| [min[k], max[k]][bits >> k & 1])));
        let lines = drawing.lines.iter().filter(|_| focus.is_none());
        let points = corners.chain(lines.flat_map(|line| line.0.map(Vec3::from)));
        // Move each side plane of the frustum in until it touches a point, which centres the view
        // too.
        let mut above = Vec2::MIN;
        let mut below = Vec2::MIN;
        for point in points.map(|point| turn.inverse() * (point - min.midpoint(max))) {
            let nearness = if look.is_orthographic { Vec2::ZERO } else { slope * point.z };
            above = above.max(nearness + point.xy());
            below = below.max(nearness - point.xy());
        }
        let distance = ((above + below) / (2.0 * slope)).max_element().max(1e-3) / zoom;
        let middle = min.midpoint(max) + turn * ((above - below) / 2.0).extend(0.0);
        let at = look
            .target
            .map_or(middle, |it| Vec3::from(drawing.point(it.into())).clamp_length_max(1e3));
        let eye = at + turn * Vec3::Z * distance;
        // With a greater ratio of far to near, f32 could not invert the projection.
        let near = (distance / 20.0).clamp(4e-4, 0.05);
        let orbit = OrbitCamera3d::new_with_frustum(FIELD_OF_VIEW, near, 80_000.0 * near, eye, at);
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
        self.orbit.eye().distance(self.framed_at) > 1e-4 * self.orbit.dist()
    }

    /// Whether a drag with the left button orbits.
    pub fn set_orbiting(&mut self, orbits: bool) {
        self.orbit.rebind_rotate_button(orbits.then_some(MouseButton::Button1));
    }

    /// Where the point that it looks at is, in normalised device coordinates.
    fn centre(&self) -> Vec2 {
        Vec2::new(self.insets.left, self.insets.bottom - self.insets.top)
    }

    /// Keeps what is at `cursor`, in fractions of the picture, in its place. The orbit's own zoom
    /// knows neither the insets nor the moves of the cursor that the panel took.
    fn zoom(&mut self, factor: f32, cursor: Vec2) {
        let offset = Vec2::new(2.0 * cursor.x - 1.0, 1.0 - 2.0 * cursor.y) - self.centre();
        let slope = offset * Vec2::new(self.aspect, 1.0) * (FIELD_OF_VIEW / 2.0).tan();
        let aside = self.view_transform().rotation.inverse() * slope.extend(0.0);
        let before = self.orbit.dist();
        self.orbit.set_dist(before * factor);
        self.orbit.set_at(self.orbit.at() + aside * (before - self.orbit.dist()));
    }

    fn projection(&self) -> Mat4 {
        let shift = Mat4::from_translation(self.centre().extend(0.0));
        let distance = self.orbit.dist();
        if !self.is_orthographic {
            // The orbit learns the picture's shape only once a frame has been drawn.
            let mut perspective = self.orbit.view_transform_pair(0).1;
            perspective.x_axis.x = perspective.y_axis.y / self.aspect;
            return shift * perspective;
        }
        let half_height = distance * (FIELD_OF_VIEW / 2.0).tan();
        let depth = 2.0 * ORTHOGRAPHIC_DEPTH;
        let scale =
            Vec4::new(1.0 / (half_height * self.aspect), 1.0 / half_height, -1.0 / depth, 1.0);
        shift
            * Mat4::from_translation(Vec3::Z * (0.5 - distance / depth))
            * Mat4::from_diagonal(scale)
    }
}

impl Camera3d for Camera {
    fn handle_event(&mut self, canvas: &Canvas, event: &WindowEvent) {
        let WindowEvent::Scroll(_, turn, _) = *event else {
            return self.orbit.handle_event(canvas, event);
        };
        let size = Vec2::new(canvas.size().0 as f32, canvas.size().1 as f32).max(Vec2::ONE);
        let cursor = canvas
            .cursor_pos()
            .map_or(Vec2::splat(0.5), |(x, y)| Vec2::new(x as f32, y as f32) / size);
        // The panel claims the mouse only from the frame after it arrives.
        if cursor.x >= self.insets.left {
            self.zoom(WHEEL.powf(turn as f32), cursor);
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
