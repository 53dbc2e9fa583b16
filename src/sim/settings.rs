//! What all three solvers are told: the time step, the arena and the algorithms.

use geometry::broad_phase::{self, BroadPhaseKind, Keep};
use geometry::named::named_enum;

use crate::contenders::kind::NarrowPhaseKind;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    pub seed: u64,
    pub dt: f64,
    /// The equal parts of a step, each with a broad phase of its own.
    pub substeps: u32,
    /// Under `impulse`, whether each region divides those further as it needs.
    pub adapts_substeps: bool,
    /// Of the arena, which is centred on the origin. They are infinite if there is none.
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
    pub continuous: Continuity,
    pub audit_tunnelling: bool,
}

/// Which pairs get continuous collision detection.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Continuity {
    /// Those that could pass through each other in a sub-step.
    Auto,
    Always,
    Never,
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

    /// Which of the broad phase's candidates go on to the narrow phase.
    pub fn kept_pairs(&self) -> Keep {
        if self.aabb_test { Keep::Overlapping } else { Keep::Candidates }
    }

    pub fn tests_all_pairs(&self) -> bool {
        self.broad_phase == BroadPhaseKind::None
    }
}
