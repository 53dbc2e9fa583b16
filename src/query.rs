//! Questions about two meshes: whether and where they cross, and how far apart they are.

use nalgebra::{Quaternion, UnitQuaternion};

use crate::error::{Error, Result};
use crate::mesh::{Mesh, Point};
use crate::narrow_phase::{MeshPair, Placed, Relation, TestCounts, Tuned};

/// A rotation about a mesh's own origin, and then a move.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pose {
    pub(crate) position: Point,
    pub(crate) rotation: UnitQuaternion<f64>,
}

impl Pose {
    /// `rotation` is a quaternion `[x, y, z, w]`, which is normalised. It fails if that is zero, or
    /// if a number is not from -1e30 to 1e30.
    pub fn new(position: [f64; 3], rotation: [f64; 4]) -> Result<Self> {
        if let Some(bad) =
            position.iter().chain(&rotation).find(|value| value.is_nan() || value.abs() > 1e30)
        {
            return Err(Error::new(format_args!(
                "expected a number from -1e30 to 1e30, found {bad:e}"
            )));
        }
        let rotation = UnitQuaternion::try_new(Quaternion::from(rotation), 1e-100);
        let rotation = rotation.ok_or_else(|| {
            Error::new("a quaternion of zero is no rotation; no turn at all is 0, 0, 0, 1")
        })?;
        Ok(Self { position: position.into(), rotation })
    }
}

/// The nearest points of two surfaces, both in the first mesh's coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Closest {
    /// How far apart the points are: 0 if the surfaces cross.
    pub distance: f64,
    /// The point on the first mesh.
    pub on_a: [f64; 3],
    /// The point on the second mesh.
    pub on_b: [f64; 3],
}

/// Two meshes in place, with a count of the tests that the questions about them have taken.
///
/// ```
/// use collision_lab::{Mesh, Pose, Query, Relation};
///
/// let triangle = Mesh::new(&[[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]], &[[0, 1, 2]])?;
/// let above = Pose::new([0.0, 0.0, 2.0], [0.0, 0.0, 0.0, 1.0])?;
/// let mut query = Query::new(&triangle, &triangle, &above);
/// assert_eq!(query.relation(), Relation::Apart);
/// assert_eq!(query.closest().distance, 2.0);
/// # Ok::<(), collision_lab::Error>(())
/// ```
pub struct Query<'a> {
    pair: MeshPair<'a>,
    counts: TestCounts,
}

impl<'a> Query<'a> {
    /// `a` stays where it is, and `b` is put at `pose`.
    pub fn new(a: &'a Mesh, b: &'a Mesh, pose: &Pose) -> Self {
        let placed = |mesh, pose: Pose| Placed {
            mesh,
            scale: 1.0,
            rotation: pose.rotation,
            position: pose.position,
        };
        Self {
            pair: MeshPair::new(&placed(a, Pose::default()), &placed(b, *pose)),
            counts: TestCounts::default(),
        }
    }

    /// Stops at the first contact.
    pub fn relation(&mut self) -> Relation {
        Tuned::with(|tuned| tuned.relation(&self.pair, &mut self.counts))
    }

    /// Every pair of a triangle of `a` and one of `b` that cross or touch, in order. Triangles are
    /// numbered from 0 as they were given.
    pub fn crossing_pairs(&mut self) -> Vec<[u32; 2]> {
        let mut pairs = Vec::new();
        Tuned::with(|tuned| tuned.crossing_faces(&self.pair, &mut self.counts, &mut pairs));
        pairs
    }

    /// The distance between the surfaces, even if one is inside the other.
    pub fn closest(&mut self) -> Closest {
        let nearest =
            Tuned::with(|tuned| tuned.nearest(&self.pair, f64::INFINITY, false, &mut self.counts));
        let [a, b] = nearest.expect("any two triangles are within an infinite distance");
        Closest { distance: (a - b).norm(), on_a: a.into(), on_b: b.into() }
    }

    /// Whether the surfaces come within `tolerance`. It is faster than [`closest`](Self::closest).
    pub fn within(&mut self, tolerance: f64) -> bool {
        tolerance >= 0.0
            && Tuned::with(|tuned| tuned.nearest(&self.pair, tolerance, true, &mut self.counts))
                .is_some()
    }

    /// The bounding volumes tested so far.
    pub fn volume_tests(&self) -> u64 {
        self.counts.volumes
    }

    /// The pairs of triangles tested so far.
    pub fn triangle_tests(&self) -> u64 {
        self.counts.triangles
    }
}
