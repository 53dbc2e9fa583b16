//! What counts as an impact between two bodies, for continuous detection.
//!
//! Touching bodies would always report an impact at time 0, and never move. So both are shrunk
//! slightly, and the shrunken shapes, their cores, are tested.

use geometry::query::impact::options::ImpactTolerances;
use geometry::shape::collider::Collider;

/// The insets to try, in contact margins. The deepest is at most a sixth of the thickness.
const INSETS: [f64; 8] = [0.0, 0.5, 1.0, 2.0, 3.0, 4.0, 6.0, 8.0];
/// Two shells cannot be shrunk, and are kept these many contact margins apart instead.
const CLEARANCES: [f64; 6] = [0.25, 0.2, 0.15, 0.1, 0.05, 0.01];
/// The tolerance of a time of impact, as a distance in contact margins.
const TOLERANCE: f64 = 0.02;

/// The first inset to try. Each is an index into [`INSETS`].
#[derive(Clone, Copy)]
pub(super) enum Inset {
    None = 0,
    /// Surfaces can touch and slide.
    Slight = 1,
    /// Only a pair that is on its way through is found.
    Deep = 5,
}

pub(super) fn margin([a, b]: [&Collider; 2]) -> f64 {
    a.contact_margin().min(b.contact_margin())
}

fn are_shells(colliders: [&Collider; 2]) -> bool {
    colliders.iter().all(|it| it.thickness() == 0.0)
}

/// A relative motion within which neither body can pass the other's middle.
pub(super) fn safe_travel(colliders: [&Collider; 2]) -> f64 {
    let solids = colliders.into_iter().map(Collider::thickness).filter(|&it| it > 0.0);
    solids.reduce(f64::min).map_or_else(|| CLEARANCES[0] * margin(colliders), |it| it / 4.0)
}

/// A relative motion within which the bodies' middles cannot pass each other.
pub(super) fn safe_travel_together(colliders @ [a, b]: [&Collider; 2]) -> f64 {
    safe_travel(colliders) * if a.thickness().min(b.thickness()) > 0.0 { 2.0 } else { 1.0 }
}

/// The criteria for an impact, from the strictest to the loosest. The first at which the pair starts
/// apart is the one to use.
pub(super) fn criteria(
    colliders: [&Collider; 2],
    first: Inset,
) -> impl Iterator<Item = ImpactTolerances> + use<> {
    let (are_shells, unit) = (are_shells(colliders), margin(colliders));
    let levels = if are_shells { &CLEARANCES[..] } else { &INSETS[first as usize..] };
    let tolerance = TOLERANCE * unit;
    levels.iter().map(move |level| match are_shells {
        true => ImpactTolerances { margin: level * unit, tolerance, inset: 0.0 },
        false => ImpactTolerances { margin: 0.0, tolerance, inset: level * unit },
    })
}
