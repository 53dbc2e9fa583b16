//! What all three solvers are told: the time step, the arena and the algorithms.

use geometry::broad_phase::{self, BroadPhaseKind, Keep};
use geometry::named::named_enum;

use crate::contenders::kind::NarrowPhaseKind;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    pub seed: u64,
    pub dt: f64,
    pub substeps: u32,
    /// Of the arena, which is centred on the origin.
    pub sides: [f64; 3],
    pub gravity: [f64; 3],
    pub broad_phase: BroadPhaseKind,
    pub broad_settings: broad_phase::BroadPhaseOptions,
    pub aabb_test: bool,
    pub narrow_phase: NarrowPhaseKind,
    pub integrator: Integrator,
    pub response: Response,
    pub reverse_spin: bool,
    pub sleep: bool,
    pub continuous: bool,
    pub audit_tunnelling: bool,
}

named_enum! {
    pub(crate) enum Integrator {
        Euler = "euler",
        Midpoint = "midpoint",
        SemiImplicit = "semi-implicit",
        Rk4 = "rk4",
    }
}

named_enum! {
    pub(crate) enum Response {
        Reflect = "reflect",
        Impulse = "impulse",
    }
}

impl Settings {
    /// The length of a sub-step, in seconds.
    pub fn substep(&self) -> f64 {
        self.dt / f64::from(self.substeps)
    }

    /// Whether the motion within a sub-step matters.
    pub fn tracks_motions(&self) -> bool {
        self.continuous || self.audit_tunnelling
    }

    /// Which of the broad phase's candidates go on to the narrow phase.
    pub fn kept_pairs(&self) -> Keep {
        if self.aabb_test { Keep::Overlapping } else { Keep::Candidates }
    }

    pub fn tests_all_pairs(&self) -> bool {
        self.broad_phase == BroadPhaseKind::None
    }
}
