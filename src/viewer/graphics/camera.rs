//! An orbiting camera that frames the arena in the part of the picture that no panel covers.

use kiss3d::glamx::Mat4;
use kiss3d::prelude::*;

use crate::viewer::debug_draw::{Drawing, Viewpoint};

const FIELD_OF_VIEW: f32 = 0.6;

pub(super) struct Camera {
    orbit: OrbitCamera3d,
    /// The fraction of the width, on the left, that the panel covers.
    pub covered: f32,
}

impl Camera {
    /// `aspect` is that of the whole picture. With no viewpoint, a flat scene is seen face on.
    pub fn framing(
        drawing: &Drawing,
        viewpoint: Option<Viewpoint>,
        aspect: f32,
        covered: f32,
    ) -> Self {
        let (yaw, pitch) = if drawing.half[2] == 0.0 { (0.0, 0.0) } else { (27.0, 20.0) };
        let Viewpoint { yaw, pitch, zoom } =
            viewpoint.unwrap_or(Viewpoint { yaw, pitch, zoom: 1.0 });
        let turn = Quat::from_rotation_y(yaw.to_radians())
            * Quat::from_rotation_x(-pitch.clamp(-89.0, 89.0).to_radians());
        let slope = Vec2::new(aspect * (1.0 - covered), 1.0) * (FIELD_OF_VIEW / 2.0).tan() * 0.96;
        let half = Vec3::from(drawing.half);
        let corners = (0..8).map(|bits| {
            half * Vec3::from([1, 2, 4].map(|bit| if bits & bit == 0 { -1.0 } else { 1.0 }))
        });
        let points = corners.chain(drawing.lines.iter().flat_map(|line| line.0.map(Vec3::from)));
        // The four planes of the view each come in until they touch, which centres the picture too.
        let (mut above, mut below) = (Vec2::MIN, Vec2::MIN);
        for point in points.map(|point| turn.inverse() * point) {
            above = above.max(slope * point.z + point.xy());
            below = below.max(slope * point.z - point.xy());
        }
        let distance = ((above + below) / (2.0 * slope)).max_element() / zoom;
        let at = turn * ((above - below) / 2.0).extend(0.0);
        let eye = at + turn * Vec3::Z * distance;
        Self {
            orbit: OrbitCamera3d::new_with_frustum(FIELD_OF_VIEW, 0.1, 4000.0, eye, at),
            covered,
        }
    }

    pub fn step_back(&mut self, factor: f32) {
        self.orbit.set_dist(self.orbit.dist() * factor);
    }

    fn shift(&self) -> Mat4 {
        Mat4::from_translation(Vec3::X * self.covered)
    }
}

impl Camera3d for Camera {
    fn handle_event(&mut self, canvas: &Canvas, event: &WindowEvent) {
        self.orbit.handle_event(canvas, event);
    }

    fn eye(&self) -> Vec3 {
        self.orbit.eye()
    }

    fn view_transform(&self) -> Pose3 {
        self.orbit.view_transform()
    }

    fn transformation(&self) -> Mat4 {
        self.shift() * self.orbit.transformation()
    }

    fn inverse_transformation(&self) -> Mat4 {
        self.orbit.inverse_transformation() * self.shift().inverse()
    }

    fn clip_planes(&self) -> (f32, f32) {
        self.orbit.clip_planes()
    }

    fn update(&mut self, canvas: &Canvas) {
        self.orbit.update(canvas);
    }

    fn view_transform_pair(&self, pass: usize) -> (Pose3, Mat4) {
        let (view, projection) = self.orbit.view_transform_pair(pass);
        (view, self.shift() * projection)
    }
}
