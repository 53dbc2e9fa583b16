//! A rigid transform.

use std::array::from_fn;
use std::hint::select_unpredictable;
use std::ops::Mul;

use nalgebra::{Matrix3, Quaternion, UnitQuaternion};

use super::Vec3;
use crate::error::{Error, Result};

/// A matrix this near to a rigid one is taken as it is. It admits f32 matrices, and six decimals.
const MATRIX_TOLERANCE: f64 = 1e-5;
/// How far a matrix may be from the nearest rotation, in the Frobenius norm. Rounding nine entries
/// to three decimals moves it this far at most, and a scale of 1.001 moves it further.
const ROUNDING_TOLERANCE: f64 = 1.5e-3;

/// A rigid transform: a rotation about a mesh's own origin, and then a translation.
///
/// `a * b` is the pose that applies `b` first and then `a`, as with matrices.
///
/// ```
/// use collision_lab_geometry::Pose;
///
/// let quarter_turn = Pose::from_matrix([
///     [0.0, -1.0, 0.0, 5.0],
///     [1.0, 0.0, 0.0, 0.0],
///     [0.0, 0.0, 1.0, 0.0],
///     [0.0, 0.0, 0.0, 1.0],
/// ])?;
/// let [x, y, _] = quarter_turn.transform_point([1.0, 0.0, 0.0]);
/// assert!((x - 5.0).abs() < 1e-12 && (y - 1.0).abs() < 1e-12);
/// assert!((quarter_turn.inverse() * quarter_turn).position()[0].abs() < 1e-12);
/// # Ok::<(), collision_lab_geometry::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)] // `Collider` needs the position to be first.
pub struct Pose {
    #[doc(hidden)]
    pub position: Vec3,
    #[doc(hidden)]
    pub rotation: UnitQuaternion<f64>,
}

/// Refuses numbers whose products could overflow in the exact tests.
pub(crate) fn check_range<'a>(values: impl IntoIterator<Item = &'a f64>) -> Result<()> {
    match values.into_iter().find(|value| value.is_nan() || value.abs() > 1e30) {
        Some(bad) => {
            Err(Error::new(format_args!("expected a number from -1e30 to 1e30, found {bad:e}")))
        }
        None => Ok(()),
    }
}

/// Refuses a uniform scale that is not positive, or whose ratio to another could overflow.
pub fn check_scale(scale: f64) -> Result<f64> {
    match (1e-9..=1e9).contains(&scale) {
        true => Ok(scale),
        false => Err(Error::new(format_args!("expected a scale from 1e-9 to 1e9, found {scale}"))),
    }
}

fn is_affine(last_row: [f64; 4]) -> bool {
    (0..4).all(|k| (last_row[k] - f64::from(k == 3)).abs() <= MATRIX_TOLERANCE)
}

/// The nearest rotation, if rounding could have made `linear` of it. That is the orthogonal factor
/// of the polar decomposition, which the Newton–Schulz iteration finds with quadratic convergence.
fn nearest_rotation(linear: &Matrix3<f64>) -> Option<Matrix3<f64>> {
    let excess = |it: &Matrix3<f64>| it.tr_mul(it) - Matrix3::identity();
    let rotation = (0..3).fold(*linear, |it, _| it - it * excess(&it) / 2.0);
    let is_rotation = excess(&rotation).norm() <= MATRIX_TOLERANCE && rotation.determinant() > 0.0;
    (is_rotation && (rotation - linear).norm() <= ROUNDING_TOLERANCE).then_some(rotation)
}

fn why_not_rigid(linear: &Matrix3<f64>, last_row: [f64; 4]) -> Error {
    let not_rigid = |cause: &str| Error::new(format_args!("the matrix is not rigid: {cause}"));
    let products = linear.tr_mul(linear);
    let square = products.trace() / 3.0;
    if !is_affine(last_row) {
        not_rigid(&format!("its last row is {last_row:?}, not [0, 0, 0, 1]"))
            .with_help("if the translation is in the last row, transpose the matrix")
    } else if linear.determinant() < 0.0 {
        not_rigid("it mirrors").with_help("mirror the mesh's vertices instead")
    } else if (products - Matrix3::identity() * square).amax() > 2.0 * MATRIX_TOLERANCE * square {
        let may_be_rounded = (products - Matrix3::identity()).amax() < 0.02;
        not_rigid("it shears, or scales its axes unequally").with_help(match may_be_rounded {
            true => "if it is a rounded rotation, give it three decimals or more",
            false => "apply it to the mesh's vertices instead",
        })
    } else {
        not_rigid(&format!("it scales by {}", products[(0, 0)].sqrt()))
            .with_help("give the object a scale, and the pose only a rotation")
    }
}

/// The rotation about a vector by its length. libm gives the same bits on every platform.
pub fn rotation_by(vector: Vec3) -> UnitQuaternion<f64> {
    let angle = vector.norm();
    let (sine, cosine) = libm::sincos(angle / 2.0);
    let per_angle = if angle > 0.0 { sine / angle } else { 0.0 };
    UnitQuaternion::new_unchecked(Quaternion::from_parts(cosine, vector * per_angle))
}

impl Pose {
    /// `rotation` is a quaternion `[x, y, z, w]`, which is normalised. It fails if that is zero, or
    /// if a number is not from -1e30 to 1e30.
    #[inline]
    pub fn new(position: [f64; 3], rotation: [f64; 4]) -> Result<Self> {
        let squares =
            Vec3::from(position).norm_squared() + Quaternion::from(rotation).norm_squared();
        if !(0.0..1e59).contains(&squares) {
            check_range(position.iter().chain(&rotation))?;
        }
        let rotation = UnitQuaternion::try_new(Quaternion::from(rotation), 1e-100);
        let rotation = rotation.ok_or_else(|| {
            Error::new("a quaternion of zero is not a rotation; the identity is 0, 0, 0, 1")
        })?;
        Ok(Self { position: position.into(), rotation })
    }

    /// The pose that gave this [`position`](Self::position) and [`rotation`](Self::rotation), bit for
    /// bit. Normalising a unit quaternion again, as [`new`](Self::new) does, can change its last bits.
    #[doc(hidden)]
    pub fn restored(position: [f64; 3], rotation: [f64; 4]) -> Result<Self> {
        let pose = Self::new(position, rotation)?;
        let saved = UnitQuaternion::new_unchecked(Quaternion::from(rotation));
        let is_unit = (saved.coords - pose.rotation.coords).amax() < 1e-12;
        Ok(if is_unit { Self { rotation: saved, ..pose } } else { pose })
    }

    /// A translation with no rotation.
    pub fn from_position(position: [f64; 3]) -> Result<Self> {
        Self::new(position, [0.0, 0.0, 0.0, 1.0])
    }

    /// From the rows of a homogeneous matrix, whose last column is the translation. A rotation that
    /// was rounded to three decimals or more becomes the nearest rotation. It fails if the matrix
    /// scales or shears by more than such rounding can, or if it mirrors or projects.
    #[inline]
    pub fn from_matrix(rows: [[f64; 4]; 4]) -> Result<Self> {
        let linear = Matrix3::from_fn(|row, column| rows[row][column]);
        // With no branch, since a batch converts millions. A NaN fails every comparison.
        let within = |limit: f64, values: &[f64]| {
            values.iter().fold(true, |all, it| all & (it.abs() <= limit))
        };
        let position = Vec3::from_fn(|k, _| rows[k][3]);
        let [a, b, c, d] = rows[3];
        let is_rigid = within(
            2.0 * MATRIX_TOLERANCE,
            (linear.tr_mul(&linear) - Matrix3::identity()).as_slice(),
        ) & within(MATRIX_TOLERANCE, &[a, b, c, d - 1.0])
            & within(1e30, position.as_slice())
            & (linear.determinant() > 0.0);
        if !is_rigid {
            return Self::from_rounded_matrix(rows);
        }
        // Row k is the quaternion times 4 of its own component k, so the largest is the most exact.
        let m = |row, column| linear[(row, column)];
        let [xy, xz, yz] = [m(0, 1) + m(1, 0), m(0, 2) + m(2, 0), m(1, 2) + m(2, 1)];
        let [xw, yw, zw] = [m(2, 1) - m(1, 2), m(0, 2) - m(2, 0), m(1, 0) - m(0, 1)];
        let [xx, yy, zz] = from_fn(|k| 1.0 + 2.0 * m(k, k) - linear.trace());
        let multiples = [
            [xx, xy, xz, xw],
            [xy, yy, yz, yw],
            [xz, yz, zz, zw],
            [xw, yw, zw, 1.0 + linear.trace()],
        ];
        let best = (0..3).fold(3, |best, k| {
            select_unpredictable(multiples[k][k] > multiples[best][best], k, best)
        });
        Ok(Self { position, rotation: UnitQuaternion::new_normalize(multiples[best].into()) })
    }

    #[cold]
    #[inline(never)]
    fn from_rounded_matrix(mut rows: [[f64; 4]; 4]) -> Result<Self> {
        check_range(rows.as_flattened())?;
        let linear = Matrix3::from_fn(|row, column| rows[row][column]);
        let rotation = nearest_rotation(&linear).filter(|_| is_affine(rows[3]));
        let rotation = rotation.ok_or_else(|| why_not_rigid(&linear, rows[3]))?;
        for (row, exact) in rows.iter_mut().zip(rotation.row_iter()) {
            row[..3].copy_from_slice(&[exact[0], exact[1], exact[2]]);
        }
        Self::from_matrix(rows)
    }

    /// The translation: where the mesh's origin goes.
    pub fn position(&self) -> [f64; 3] {
        self.position.into()
    }

    /// The rotation, as a unit quaternion `[x, y, z, w]`.
    pub fn rotation(&self) -> [f64; 4] {
        self.rotation.coords.into()
    }

    /// The rows of the homogeneous matrix.
    pub fn matrix(&self) -> [[f64; 4]; 4] {
        let mut matrix = self.rotation.to_homogeneous();
        matrix.fixed_view_mut::<3, 1>(0, 3).copy_from(&self.position);
        matrix.transpose().into()
    }

    /// The pose that undoes this one.
    pub fn inverse(&self) -> Self {
        let rotation = self.rotation.inverse();
        Self { position: rotation * -self.position, rotation }
    }

    /// After a translation, and a rotation about its own position by an axis times an angle.
    #[inline]
    #[doc(hidden)]
    pub fn moved(&self, translation: Vec3, rotation: Vec3) -> Self {
        Self {
            position: self.position + translation,
            rotation: rotation_by(rotation) * self.rotation,
        }
    }

    /// This pose in the coordinates of another.
    #[inline]
    #[doc(hidden)]
    pub fn seen_from(&self, other: &Self) -> Self {
        let back = other.rotation.inverse();
        Self { position: back * (self.position - other.position), rotation: back * self.rotation }
    }

    /// A bound on how far apart this pose and another put any point within `radius` of the origin.
    #[inline]
    #[doc(hidden)]
    pub fn displacement(&self, other: &Self, radius: f64) -> f64 {
        let chord = 2.0 * (self.rotation.inverse() * other.rotation).imag().norm();
        (other.position - self.position).norm() + chord * radius
    }

    /// Where the pose takes a point.
    pub fn transform_point(&self, point: [f64; 3]) -> [f64; 3] {
        (self.position + self.rotation * Vec3::from(point)).into()
    }
}

impl Mul for Pose {
    type Output = Self;

    fn mul(self, first: Self) -> Self {
        Self {
            position: self.transform_point(first.position()).into(),
            // Renormalised, so that a long chain of products stays rigid.
            rotation: UnitQuaternion::new_normalize(*(self.rotation * first.rotation)),
        }
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::Matrix4;

    use super::*;
    use crate::testing::{pose, rng};

    fn matrix(pose: Pose) -> Matrix4<f64> {
        Matrix4::from(pose.matrix()).transpose()
    }

    #[test]
    fn composing_and_inverting_agree_with_matrix_arithmetic() {
        let rng = &mut rng(1);
        for _ in 0..300 {
            let (a, b) = (pose(rng, 5.0), pose(rng, 5.0));
            assert!((matrix(a * b) - matrix(a) * matrix(b)).amax() < 1e-13);
            assert!((matrix(a.inverse()) - matrix(a).try_inverse().unwrap()).amax() < 1e-13);
            let moved = matrix(a) * b.position.push(1.0);
            assert!((Vec3::from(a.transform_point(b.position())) - moved.xyz()).amax() < 1e-13);
            assert!((matrix(Pose::from_matrix(a.matrix()).unwrap()) - matrix(a)).amax() < 1e-14);
            let single = a.matrix().map(|row| row.map(|entry| f64::from(entry as f32)));
            assert!((matrix(Pose::from_matrix(single).unwrap()) - matrix(a)).amax() < 1e-6);
        }
    }

    #[test]
    fn a_rounded_rotation_becomes_the_nearest_rotation() {
        let rng = &mut rng(2);
        for unit in [1e3, 1e4].repeat(500) {
            let rows = pose(rng, 5.0).matrix().map(|row| row.map(|it| (it * unit).round() / unit));
            let svd = Matrix3::from_fn(|row, column| rows[row][column]).svd(true, true);
            let found = matrix(Pose::from_matrix(rows).unwrap());
            let error = found.fixed_view::<3, 3>(0, 0) - svd.u.unwrap() * svd.v_t.unwrap();
            assert!(error.amax() < 2.0 * MATRIX_TOLERANCE && (unit > 1e3 || error.amax() < 1e-9));
        }
    }

    #[test]
    fn a_matrix_that_is_not_rigid_is_refused_with_the_reason() {
        for (changes, reason) in [
            (&[(0, 1, 0.003)][..], "shears"),
            (&[(0, 0, 0.71), (0, 1, -0.71), (1, 0, 0.71), (1, 1, 0.71)], "three decimals"),
            (&[(0, 0, 1.001), (1, 1, 1.001), (2, 2, 1.001)], "scales by 1.001"),
            (&[(1, 1, 1.002)], "unequally"),
            (&[(1, 1, 1e30)], "unequally"),
            (&[(1, 1, 2.0)], "unequally"),
            (&[(2, 2, 0.0)], "unequally"),
            (&[(2, 2, -1.0)], "mirrors"),
            (&[(0, 0, 2.0), (1, 1, 2.0), (2, 2, 2.0)], "scales by 2"),
            (&[(0, 0, 0.0), (1, 1, 0.0), (2, 2, 0.0)], "scales by 0"),
            (&[(3, 0, 4.0)], "transpose"),
            (&[(0, 3, f64::NAN)], "NaN"),
        ] {
            let mut rows = Pose::default().matrix();
            changes.iter().for_each(|&(row, column, value)| rows[row][column] = value);
            let message = Pose::from_matrix(rows).unwrap_err().to_string();
            assert!(message.contains(reason), "{message}");
        }
    }
}
