//! The list of narrow phases. To add one, implement [`Model`](super::model::Model) in a file of its
//! own, and name it here.

use geometry::named::{Named, named_enum};
use geometry::shape::collider::Collider;

use super::brute::Brute;
use super::gjk::Hull;
use super::model::{Models, models};
use super::parry::ParryMesh;
use super::textbook::{AabbTree, ObbTree, SphereTree};

named_enum! {
    pub(crate) enum NarrowPhaseKind {
        Mesh = "mesh",
        Parry = "parry",
        Brute = "brute",
        Sphere = "sphere",
        SphereTree = "sphere-tree",
        AabbTree = "aabb-tree",
        ObbTree = "obb-tree",
        Gjk = "gjk",
    }
}

impl NarrowPhaseKind {
    /// `mesh` and `sphere` need only what every collider has.
    pub(super) fn models(self, colliders: &[Collider]) -> Option<Box<dyn Models>> {
        Some(match self {
            Self::Mesh | Self::Sphere => return None,
            Self::Parry => models::<ParryMesh>(colliders),
            Self::Brute => models::<Brute>(colliders),
            Self::SphereTree => models::<SphereTree>(colliders),
            Self::AabbTree => models::<AabbTree>(colliders),
            Self::ObbTree => models::<ObbTree>(colliders),
            Self::Gjk => models::<Hull>(colliders),
        })
    }

    /// Whether a pair's bounding spheres are tested before it.
    pub(super) fn tests_spheres_first(self) -> bool {
        matches!(self, Self::Mesh | Self::Parry | Self::Brute | Self::Sphere)
    }

    /// Whether it has false positives by design, and never a false negative.
    pub fn is_conservative(self) -> bool {
        matches!(self, Self::Sphere | Self::Gjk)
    }

    /// Whether the viewer can show its descent.
    pub fn shows_descent(self) -> bool {
        matches!(self, Self::Mesh | Self::SphereTree | Self::AabbTree | Self::ObbTree)
    }

    /// parry does not say what it tested.
    pub fn counts_tests(self) -> bool {
        !matches!(self, Self::Parry | Self::Gjk)
    }

    /// Its name, with a mark if it is conservative.
    pub fn label(self) -> String {
        format!("{}{}", self.name(), if self.is_conservative() { " (conservative)" } else { "" })
    }
}
