//! The relative motion of two meshes, and bounds on how far it is from linear.
//!
//! Let the reference mesh have angular velocity w and the other w', with u = w' - w. Let d lead
//! from the first pivot to the second, and z from the second to one of its points. Seen from the
//! reference, that point's acceleration is w × (w × d - 2 d' - u × z) + u × (w' × z). The first
//! term is perpendicular to w and the second to u, so rotation about a separating axis does not
//! reduce the gap along that axis.

use super::moving::MovingMesh;
use super::options::{Impact, ImpactTolerances, MIN_TOLERANCE};
use crate::math::{Triangle, Vec3};
use crate::query::pair::MeshPair;
use crate::shape::mesh::features::MAX_INSET;
use crate::shape::placed::PlacedMesh;
use crate::triangle::distance::ClosestPoints;

/// The motion of the second shape relative to the first. Lengths are in the first mesh's units.
pub(crate) struct RelativeMotion<'a> {
    shapes: &'a [MovingMesh<'a>; 2],
    /// From the first pivot to the second at time 0, and its change, in world axes.
    between: Vec3,
    translation: Vec3,
    /// The times between which the bounding spheres are near enough.
    pub span: [f64; 2],
    pub margin: f64,
    pub tolerance: f64,
    inset: f64,
    /// The lengths of d', of each w and of u, and the greatest length of d within the span.
    pub(super) speed: f64,
    pub(super) angular_speeds: [f64; 2],
    pub(super) relative_angular_speed: f64,
    pub(super) distance: f64,
    /// A unit vector along u, and the sine of each w's angle to it.
    axis: Vec3,
    sines: [f64; 2],
}

/// The two meshes at one time. Everything is in the first one's coordinates.
pub(crate) struct MotionState<'a> {
    pub time: f64,
    pub pair: MeshPair<'a>,
    pub pivots: [Vec3; 2],
    /// Each mesh's w, and the unit vector along u.
    pub angular_velocities: [Vec3; 2],
    pub axis: Vec3,
    /// The velocity of the second pivot, relative to the first mesh.
    linear_velocity: Vec3,
}

/// How far points may be from where the linearised motion puts them: within a disc perpendicular to
/// [`MotionState::axis`], plus a ball. The disc's radius grows by `sweep` times a point's distance
/// from the centre.
#[derive(Clone, Copy)]
pub(crate) struct ErrorBound {
    pub disc: f64,
    pub sweep: f64,
    pub ball: f64,
}

impl MotionState<'_> {
    /// How fast a point that is fixed to the second mesh moves relative to the first.
    #[inline(always)]
    pub fn velocity_at(&self, point: &Vec3) -> Vec3 {
        self.linear_velocity
            + (self.angular_velocities[1] - self.angular_velocities[0])
                .cross(&(point - self.pivots[1]))
    }
}

impl<'a> RelativeMotion<'a> {
    /// Returns `None` if the bounding spheres stay too far apart.
    #[inline]
    pub fn new(
        shapes @ [a, b]: &'a [MovingMesh<'a>; 2],
        tolerances: ImpactTolerances,
    ) -> Option<Self> {
        let per_unit = 1.0 / a.scale;
        let between = (b.motion.start.position - a.motion.start.position) * per_unit;
        let translation = (b.motion.translation - a.motion.translation) * per_unit;
        let speed = translation.norm();
        let ratio = b.scale * per_unit;
        let extent = between.norm()
            + speed
            + a.mesh.radius_about_origin
            + b.mesh.radius_about_origin * ratio;
        // Any margin past the extent is met at once, and a far larger one would overflow the f32
        // culls.
        let [margin, tolerance, inset] =
            [tolerances.margin, tolerances.tolerance, tolerances.inset]
                .map(|it| (it * per_unit).min(2.0 * extent));
        let tolerance = tolerance.max(MIN_TOLERANCE * (extent + margin));
        let reach = a.radius + b.radius * ratio + margin + 2.0 * (tolerance + MAX_INSET * inset);
        let middle = if speed > 0.0 { -between.dot(&translation) / (speed * speed) } else { 0.0 };
        let room = reach * reach - (between + translation * middle).norm_squared();
        let half = room.sqrt() / speed;
        let span = [(middle - half).max(0.0), (middle + half).min(1.0)];
        if room <= 0.0 || span[0] > span[1] {
            return None;
        }
        let angular_velocities = [a.motion.rotation, b.motion.rotation];
        let angular_speeds = angular_velocities.map(|it| it.norm());
        let relative_angular_speed = (angular_velocities[1] - angular_velocities[0]).norm();
        let axis = match relative_angular_speed > 0.0 {
            true => (angular_velocities[1] - angular_velocities[0]) / relative_angular_speed,
            false => angular_velocities[0] / angular_speeds[0].max(f64::MIN_POSITIVE),
        };
        let sine = |side: usize| {
            angular_velocities[side].cross(&axis).norm() / angular_speeds[side].max(1e-300)
        };
        let [near, far] = span.map(|time| (between + translation * time).norm());
        Some(Self {
            shapes,
            between,
            translation,
            span,
            margin,
            tolerance,
            inset,
            speed,
            angular_speeds,
            relative_angular_speed,
            distance: near.max(far),
            axis,
            sines: [sine(0), sine(1)],
        })
    }

    /// The second pivot's translation relative to the first, in the first mesh's axes at time 0.
    pub(super) fn translation_at_start(&self) -> Vec3 {
        self.shapes[0].motion.start.rotation.inverse() * self.translation
    }

    pub(super) fn face_count(&self) -> u64 {
        self.shapes.iter().map(|it| it.mesh.faces.len() as u64).sum()
    }

    pub fn total_angle(&self) -> f64 {
        self.angular_speeds[0] + self.angular_speeds[1]
    }

    /// The meshes' own surfaces are within this distance at any impact.
    pub fn reach(&self) -> f64 {
        self.margin + self.tolerance + 2.0 * MAX_INSET * self.inset
    }

    #[inline]
    pub fn at(&self, time: f64) -> MotionState<'a> {
        let [a, b] = self.shapes;
        let back = a.motion.at(time).rotation.inverse();
        let rotation = (back * b.motion.at(time).rotation).to_rotation_matrix().into_inner();
        let back = back.to_rotation_matrix();
        let scale = b.scale / a.scale;
        let between = back * (self.between + self.translation * time);
        let angular_velocities = [back * a.motion.rotation, back * b.motion.rotation];
        let shift = a.pivot + between - rotation * b.pivot * scale;
        MotionState {
            time,
            pair: MeshPair::with_transform([a.mesh, b.mesh], scale, rotation, shift),
            pivots: [a.pivot, a.pivot + between],
            angular_velocities,
            axis: back * self.axis,
            linear_velocity: back * self.translation - angular_velocities[0].cross(&between),
        }
    }

    /// For the points of one mesh within `radius` of `center`, seen from the other, which is on the
    /// side `reference`. They are compared with the linear motion of `center`, up to `duration`
    /// either way.
    #[inline(always)]
    pub fn error_bound(
        &self,
        now: &MotionState,
        reference: usize,
        (center, radius): (&Vec3, f64),
        duration: f64,
    ) -> ErrorBound {
        let (own, other) = (self.angular_speeds[reference], self.angular_speeds[1 - reference]);
        let swing =
            self.relative_angular_speed * ((center - now.pivots[1 - reference]).norm() + radius);
        // The last factor allows for a direction in the reference rotating away from u.
        let across_own =
            own * (2.0 * self.speed + own * self.distance + swing * (1.0 + duration * other));
        let half_square = duration * duration / 2.0;
        ErrorBound {
            sweep: self.relative_angular_speed * duration,
            disc: half_square * (across_own + swing * other),
            ball: half_square * across_own * self.sines[reference],
        }
    }

    /// A face in its mesh's own coordinates, after the inset.
    pub(super) fn triangle(&self, side: usize, face: u32) -> Triangle {
        let MovingMesh { mesh, scale, .. } = self.shapes[side];
        if self.inset == 0.0 {
            return mesh.triangle(face);
        }
        let insets = &mesh.features().insets;
        let length = self.inset * self.shapes[0].scale / scale;
        mesh.faces[face as usize]
            .map(|at| mesh.vertices[at as usize] + insets[at as usize] * length)
    }

    /// Converts an impact of two triangles to world coordinates.
    pub fn impact(&self, &TriangleImpact { time, points, is_resolved }: &TriangleImpact) -> Impact {
        let MovingMesh { mesh, scale, pivot, motion, .. } = self.shapes[0];
        let pose = motion.at(time);
        let placed = PlacedMesh { mesh, scale, rotation: pose.rotation, position: pose.position };
        let normal = (points[1] - points[0]).try_normalize(0.0);
        Impact {
            time,
            points: points.map(|point| placed.to_world(&(point - pivot)).into()),
            normal: normal.map(|normal| (pose.rotation * normal).add_scalar(0.0).into()),
            is_resolved,
        }
    }
}

/// When and where two triangles come within the margin.
#[derive(Clone, Copy)]
pub(crate) struct TriangleImpact {
    pub time: f64,
    /// In the first mesh's coordinates at that time.
    pub points: ClosestPoints,
    pub is_resolved: bool,
}

impl Default for TriangleImpact {
    fn default() -> Self {
        Self { time: 0.0, points: Default::default(), is_resolved: true }
    }
}
