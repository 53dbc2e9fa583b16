//! The face, edge or point of a convex shape that touches another, from which a manifold is made.

use nalgebra::Matrix3;

use crate::math::Vec3;

const MAX_CORNERS: usize = 8;

/// The region of a feature's plane that is its face.
#[derive(Clone, Copy)]
pub enum Outline {
    /// An edge or a point has no face.
    None,
    Polygon,
    /// The circle through the corners, which are evenly spaced.
    Circle,
    Unbounded,
}

#[derive(Clone, Copy)]
pub struct Feature {
    corners: [Vec3; MAX_CORNERS],
    count: usize,
    outline: Outline,
    /// A unit normal of its face, if it has one.
    pub normal: Option<Vec3>,
    /// Tells the features of one shape apart.
    pub id: u8,
}

impl Feature {
    /// The corners go round the face. Three of them span an unbounded one.
    pub fn new<const N: usize>(id: usize, outline: Outline, given: [Vec3; N]) -> Self {
        let mut corners = [Vec3::zeros(); MAX_CORNERS];
        corners[..N].copy_from_slice(&given);
        let [a, b, c, ..] = corners;
        let normal = (N > 2).then(|| (b - a).cross(&(c - a)).try_normalize(0.0)).flatten();
        Self { corners, count: N, outline, normal, id: id as u8 }
    }

    pub fn placed(mut self, rotation: &Matrix3<f64>, position: &Vec3) -> Self {
        self.corners[..self.count]
            .iter_mut()
            .for_each(|corner| *corner = position + rotation * *corner);
        Self { normal: self.normal.map(|normal| rotation * normal), ..self }
    }

    pub fn corners(&self) -> &[Vec3] {
        match self.outline {
            Outline::Unbounded => &[],
            _ => &self.corners[..self.count],
        }
    }

    /// Each edge's start and vector. Those of a circle are chords.
    pub fn edges(&self) -> impl Iterator<Item = (Vec3, Vec3)> + Clone {
        let corners = self.corners();
        let count = if corners.len() > 2 { corners.len() } else { corners.len() / 2 };
        (0..count).map(|k| (corners[k], corners[(k + 1) % corners.len()] - corners[k]))
    }

    /// The point of its face on the line through `point` along a unit direction, if there is one
    /// within `slack` of the outline.
    pub fn pierced(&self, point: &Vec3, direction: &Vec3, slack: f64) -> Option<Vec3> {
        let (a, normal) = (self.corners[0], self.normal?);
        let cosine = Some(direction.dot(&normal)).filter(|cosine| cosine.abs() > 1e-3)?;
        let found = point + direction * ((a - point).dot(&normal) / cosine);
        let is_inside = match self.outline {
            Outline::None => false,
            Outline::Polygon => self.edges().all(|(start, edge)| {
                edge.cross(&(found - start)).dot(&normal) >= -slack * edge.norm()
            }),
            Outline::Circle => {
                let center = (a + self.corners[self.count / 2]) / 2.0;
                (found - center).norm() <= (a - center).norm() + slack
            }
            Outline::Unbounded => true,
        };
        is_inside.then_some(found)
    }
}
