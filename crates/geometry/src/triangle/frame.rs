//! A triangle's normal, and coordinates in its plane.

use crate::math::{Triangle, Vec3};

/// A triangle in its own plane, with its longest edge along the first axis. A normal would lose
/// half its digits on a sliver; these axes are exact for a triangle within rounding of the real one.
pub(crate) struct TriangleFrame {
    pub origin: Vec3,
    /// Orthogonal. The first spans the longest edge, and the second reaches the apex's height.
    pub axes: [Vec3; 2],
    inverse_squares: [f64; 2],
    /// How far along the longest edge the apex is, from 0 to 1.
    pub apex: f64,
}

impl TriangleFrame {
    #[inline(always)]
    pub fn of(&[a, b, c]: &Triangle) -> Self {
        let (ab, bc, ca) = ((b - a).norm_squared(), (c - b).norm_squared(), (a - c).norm_squared());
        let (square, first) = std::hint::select_unpredictable(bc > ab, (bc, 1), (ab, 0));
        let (square, first) =
            std::hint::select_unpredictable(ca > square, (ca, 2), (square, first));
        let corners = [&a, &b, &c, &a, &b];
        let origin = *corners[first];
        let per_square = 1.0 / square;
        let (base, apex) = (corners[first + 1] - origin, corners[first + 2] - origin);
        let along = apex.dot(&base) * per_square;
        let height = apex - base * along;
        let height = height - base * (height.dot(&base) * per_square);
        Self {
            origin,
            axes: [base, height],
            inverse_squares: [per_square, 1.0 / height.norm_squared()],
            apex: along,
        }
    }

    /// The orthogonal projection of `point` onto the face, if it has an area and that falls inside.
    #[inline(always)]
    pub fn projection(&self, point: &Vec3) -> Option<Vec3> {
        let x = (point - self.origin).dot(&self.axes[0]) * self.inverse_squares[0];
        let y = (point - self.origin).dot(&self.axes[1]) * self.inverse_squares[1];
        let is_inside =
            (0.0..=1.0).contains(&y) & (x >= y * self.apex) & (1.0 - x >= y * (1.0 - self.apex));
        is_inside.then(|| self.origin + self.axes[0] * x + self.axes[1] * y)
    }
}

/// The unnormalised normal, whose length is twice the triangle's area.
pub fn normal([a, b, c]: &Triangle) -> Vec3 {
    (b - a).cross(&(c - a))
}
