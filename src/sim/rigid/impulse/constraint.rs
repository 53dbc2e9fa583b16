//! Contact constraints, and one Gauss-Seidel sweep over them.
//!
//! Velocities are scaled by the square root of the mass matrix. A row of the Jacobian is then also
//! the effect of a unit impulse, and kinetic energy is half a squared length.

use geometry::math::Vec3;
use geometry::math::simd::{self, dispatch};
use nalgebra::{Matrix3, Vector6};

use super::contact_pair::ContactPair;
use super::participant::{Load, Participant};
use crate::sim::rigid::shape::BodyShape;

/// A body's scaled velocity: linear, and then angular about its principal axes.
pub(super) type Twist = Vector6<f64>;

/// In place of the second body, for what cannot move.
pub(super) const FIXED: u32 = u32::MAX;

/// In place of a point, for the constraint that resists a pair's rolling. It is the last of its group.
pub(super) const ROLLING: u32 = u32::MAX;

/// The inverse square root of a body's mass matrix. It is zero for what cannot move.
#[derive(Clone, Copy, Default)]
pub(super) struct InverseRootMass {
    linear: f64,
    /// From world axes to the principal ones. Its rows are orthogonal.
    angular: Matrix3<f64>,
}

#[inline(always)]
fn twist(linear: Vec3, angular: Vec3) -> Twist {
    Twist::new(linear.x, linear.y, linear.z, angular.x, angular.y, angular.z)
}

impl InverseRootMass {
    pub fn of(Participant { body, collider, .. }: &Participant, shapes: &[BodyShape]) -> Self {
        let (principal, linear) = (shapes[body.shape as usize].principal(), 1.0 / body.mass.sqrt());
        let axes = (collider.pose.rotation * principal.axes).inverse().to_rotation_matrix();
        let factors = principal.moments.map(|moment| linear / (collider.scale * moment.sqrt()));
        Self { linear, angular: Matrix3::from_fn(|row, column| axes[(row, column)] * factors[row]) }
    }

    pub fn scaled(&self, [linear, angular]: [Vec3; 2]) -> Twist {
        let squares = Vec3::from_fn(|row, _| self.angular.row(row).norm_squared());
        twist(linear / self.linear, (self.angular * angular).component_div(&squares))
    }

    pub fn unscaled(&self, twist: &Twist) -> [Vec3; 2] {
        let angular = Vec3::new(twist[3], twist[4], twist[5]);
        [twist.xyz() * self.linear, self.angular.tr_mul(&angular)]
    }

    /// What a load adds to a twist in a sub-step.
    pub fn falling(&self, load: &Load, dt: f64) -> Twist {
        twist(load.acceleration * (dt / self.linear), self.angular * load.torque * dt)
    }

    #[inline(always)]
    fn row(&self, arm: &Vec3, direction: &Vec3) -> Twist {
        twist(direction * self.linear, self.angular * arm.cross(direction))
    }
}

/// Non-penetration and Coulomb friction at one point. Each triple is along the normal and two tangents.
#[derive(Clone)]
pub(super) struct Constraint {
    /// For each direction, the row of each body.
    rows: [[Twist; 2]; 3],
    /// The least separating speed.
    pub target: f64,
    pub separation: f64,
    /// The velocity that a kinematic second body adds.
    drift: Vec3,
    normal_mass: f64,
    /// The accumulated impulse.
    pub impulse: Vec3,
    /// The last sweep's change of it, and the search direction that those add up to.
    change: Vec3,
    direction: Vec3,
    /// The change of slip for a unit impulse along the normal.
    coupling: [f64; 2],
    /// The upper triangle of the tangents' effective mass matrix, and a bound on its least eigenvalue.
    tangent_mass: [f64; 3],
    slip_mass: f64,
    /// The columns are the three directions.
    pub basis: Matrix3<f64>,
    /// Which point of its manifold it is for, or [`ROLLING`].
    pub point: u32,
    /// Whether it has no impulse, change or direction, as most speculative points never do.
    is_idle: bool,
}

/// The constraints of one manifold, which follow those of the last in their list.
#[derive(Clone, Copy)]
pub(super) struct ConstraintGroup {
    /// Places in a list of twists. Only the second may be [`FIXED`].
    pub bodies: [u32; 2],
    pub pair: u32,
    pub count: u32,
    pub friction: f64,
    pub slop: f64,
    /// The greatest torque against rolling per unit of normal force. It is 0 without such a constraint.
    pub rolling_arm: f64,
}

impl ConstraintGroup {
    pub fn new(bodies: [u32; 2], index: u32, pair: &ContactPair) -> Self {
        Self {
            bodies,
            pair: index,
            count: 0,
            friction: pair.material.friction,
            slop: pair.manifold.slop,
            rolling_arm: 0.0,
        }
    }
}

/// What a sweep solves for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum SolvedRows {
    Normal,
    /// Friction alone, within the normal impulses as they are.
    Tangents,
    All,
}

/// How much a sweep changed.
#[derive(Clone, Copy, Default)]
pub(super) struct Residual {
    /// The sum of each change's square over its effective mass.
    pub energy: f64,
    /// The square of the greatest change of a speed.
    pub worst: f64,
}

impl std::ops::Add for Residual {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { energy: self.energy + other.energy, worst: self.worst.max(other.worst) }
    }
}

/// The relative speed along one direction. The order of the sum suits two-lane SIMD.
#[inline(always)]
fn speed(rows: &[Twist; 2], twists: &[Twist; 2]) -> f64 {
    let sum = rows[0].component_mul(&twists[0]) + rows[1].component_mul(&twists[1]);
    (sum[0] + sum[2] + sum[4]) + (sum[1] + sum[3] + sum[5])
}

impl Constraint {
    /// `normal` leads from the first body to the second.
    #[inline(always)]
    pub fn new(masses: [&InverseRootMass; 2], arms: [Vec3; 2], normal: Vec3, point: u32) -> Self {
        Self::of_rows(normal, point, |side, direction| masses[side].row(&arms[side], direction))
    }

    /// On the relative angular velocity.
    pub fn rolling(masses: [&InverseRootMass; 2], normal: Vec3) -> Self {
        let row = |side: usize, axis: &Vec3| twist(Vec3::zeros(), masses[side].angular * axis);
        let mut it = Self::of_rows(normal, ROLLING, row);
        let row_sum = |i: usize| (0..3).map(|j| speed(&it.rows[i], &it.rows[j]).abs()).sum();
        it.slip_mass = 1.0 / (0..3).map(row_sum).fold(0.0, f64::max);
        it
    }

    /// For a second body that is fixed, and has this velocity.
    #[inline]
    pub fn set_drift(&mut self, velocity: &Vec3) {
        self.drift = self.basis.tr_mul(velocity);
    }

    #[inline(always)]
    fn of_rows(normal: Vec3, point: u32, row: impl Fn(usize, &Vec3) -> Twist) -> Self {
        // An orthonormal basis with no branch or square root (Duff et al. 2017).
        let sign = 1f64.copysign(normal.z);
        let x = normal.x;
        let y = normal.y;
        let factor = -1.0 / (sign + normal.z);
        let across = Vec3::new(1.0 + sign * x * x * factor, sign * x * y * factor, -sign * x);
        let directions = [normal, across, normal.cross(&across)];
        let row = |k: usize| [row(0, &-directions[k]), row(1, &directions[k])];
        let rows = [row(0), row(1), row(2)];
        let entry = |i: usize, j: usize| speed(&rows[i], &rows[j]);
        let (uu, uv, vv) = (entry(1, 1), entry(1, 2), entry(2, 2));
        let inverse = 1.0 / (uu * vv - uv * uv).max(1e-12 * uu * vv);
        Self {
            target: 0.0,
            separation: 0.0,
            drift: Vec3::zeros(),
            normal_mass: 1.0 / entry(0, 0),
            impulse: Vec3::zeros(),
            change: Vec3::zeros(),
            direction: Vec3::zeros(),
            coupling: [entry(0, 1), entry(0, 2)],
            tangent_mass: [vv * inverse, -uv * inverse, uu * inverse],
            slip_mass: 1.0 / (uu.max(vv) + uv.abs()),
            basis: Matrix3::from_columns(&directions),
            point,
            is_idle: true,
            rows,
        }
    }

    #[inline(always)]
    pub fn normal_speed(&self, twists: &[Twist; 2]) -> f64 {
        speed(&self.rows[0], twists) + self.drift.x
    }

    /// Changes the accumulated impulse, and forgets the search direction.
    #[inline]
    pub fn set(&mut self, impulse: Vec3, twists: &mut [Twist; 2]) {
        let change = impulse - self.impulse;
        if change != Vec3::zeros() {
            self.apply(&change, twists);
        }
        (self.impulse, self.is_idle) = (impulse, impulse == Vec3::zeros());
        (self.change, self.direction) = Default::default();
    }

    /// Starts again from no impulse, with another target.
    pub fn reset(&mut self, target: f64) {
        (self.target, self.is_idle) = (target, true);
        (self.impulse, self.change, self.direction, self.drift) = Default::default();
    }

    #[inline(always)]
    fn apply(&self, change: &Vec3, twists: &mut [Twist; 2]) {
        let [normal, u, v] = &self.rows;
        twists[0] += normal[0] * change.x + u[0] * change.y + v[0] * change.z;
        twists[1] += normal[1] * change.x + u[1] * change.y + v[1] * change.z;
    }

    /// `momentum` is the factor on the search direction that the twists have already been moved by.
    #[inline(always)]
    fn solve(
        &mut self,
        twists: &mut [Twist; 2],
        friction: f64,
        rows: SolvedRows,
        momentum: f64,
    ) -> Residual {
        let shortfall = self.target - self.normal_speed(twists);
        if self.is_idle && shortfall <= 0.0 {
            return Residual::default();
        }
        let start = self.impulse + self.direction * momentum;
        self.direction = self.direction * momentum + self.change;
        let mut end = start;
        if rows != SolvedRows::Tangents {
            end.x = (start.x + shortfall * self.normal_mass).max(0.0);
        }
        if rows != SolvedRows::Normal {
            let u =
                speed(&self.rows[1], twists) + self.drift.y + self.coupling[0] * (end.x - start.x);
            let v =
                speed(&self.rows[2], twists) + self.drift.z + self.coupling[1] * (end.x - start.x);
            let ([uu, uv, vv], limit) = (self.tangent_mass, friction * end.x);
            (end.y, end.z) = (start.y - (uu * u + uv * v), start.z - (uv * u + vv * v));
            if end.y * end.y + end.z * end.z > limit * limit {
                // One step size for both directions, so that a point is dragged against its slip.
                let (y, z) = (start.y - self.slip_mass * u, start.z - self.slip_mass * v);
                let share = (limit / (y * y + z * z).max(f64::MIN_POSITIVE).sqrt()).min(1.0);
                (end.y, end.z) = (y * share, z * share);
            }
        }
        (self.impulse, self.change) = (end, end - start);
        self.apply(&(end - start), twists);
        self.is_idle =
            (end.x == 0.0) & (self.change == Vec3::zeros()) & (self.direction == Vec3::zeros());
        let energy = self.change.norm_squared() / self.normal_mass;
        Residual { energy, worst: energy / self.normal_mass }
    }

    /// For a [`rolling`](Self::rolling) constraint, whose impulse is at most `arm` times the `load`.
    fn resist(&mut self, twists: &mut [Twist; 2], arm: f64, load: f64, momentum: f64) -> Residual {
        let start = self.impulse + self.direction * momentum;
        self.direction = self.direction * momentum + self.change;
        let spin = Vec3::from_fn(|k, _| speed(&self.rows[k], twists)) + self.drift;
        self.impulse = (start - spin * self.slip_mass).cap_magnitude(arm * load);
        self.change = self.impulse - start;
        self.apply(&self.change, twists);
        let energy = self.change.norm_squared() / self.slip_mass;
        Residual { energy, worst: energy / self.slip_mass * arm * arm }
    }
}

/// Visits each group with its constraints and its bodies' twists.
#[inline(always)]
pub(super) fn for_each_group(
    groups: &[ConstraintGroup],
    mut constraints: &mut [Constraint],
    twists: &mut [Twist],
    mut visit: impl FnMut(&ConstraintGroup, &mut [Constraint], &mut [Twist; 2]),
) {
    for group in groups {
        let own = constraints.split_off_mut(..group.count as usize).expect("the counts add up");
        let [a, b] = group.bodies.map(|place| place as usize);
        let mut pair = [twists[a], twists.get(b).copied().unwrap_or_default()];
        visit(group, own, &mut pair);
        twists[a] = pair[0];
        if let Some(twist) = twists.get_mut(b) {
            *twist = pair[1];
        }
    }
}

#[inline(always)]
fn solve_group(
    group: &ConstraintGroup,
    constraints: &mut [Constraint],
    twists: &mut [Twist; 2],
    rows: SolvedRows,
    momentum: f64,
) -> Residual {
    let (points, rolling) =
        constraints.split_at_mut(constraints.len() - usize::from(group.rolling_arm > 0.0));
    let mut total = Residual::default();
    for constraint in points.iter_mut() {
        total = total + constraint.solve(twists, group.friction, rows, momentum);
    }
    if let ([rolling], SolvedRows::All) = (rolling, rows) {
        let load = points.iter().map(|it| it.impulse.x).sum();
        total = total + rolling.resist(twists, group.rolling_arm, load, momentum);
    }
    total
}

pub(super) fn sweep(
    groups: &[ConstraintGroup],
    constraints: &mut [Constraint],
    twists: &mut [Twist],
    rows: SolvedRows,
    momentum: f64,
) -> Residual {
    let mut total = Residual::default();
    // Wider registers change no result, since nothing here is fused or summed in another order.
    dispatch!(simd::level(), _ => for_each_group(groups, constraints, twists, #[inline(always)] |group, constraints, twists| {
        total = total + solve_group(group, constraints, twists, rows, momentum)
    }));
    total
}

/// Gauss-Seidel sweeps, accelerated as a nonsmooth nonlinear conjugate gradient method
/// (Silcowitz-Hansen et al. 2010). That is what lets a light body carry a heavy one.
#[derive(Default)]
pub(super) struct ConjugateSweeps {
    before: Vec<Twist>,
    direction: Vec<Twist>,
}

impl ConjugateSweeps {
    /// Stops when no speed changes by more than `tolerance`. `sweep` takes the momentum.
    pub fn run(
        &mut self,
        twists: &mut [Twist],
        tolerance: f64,
        max_sweeps: usize,
        mut sweep: impl FnMut(&mut [Twist], f64) -> Residual,
    ) {
        self.before.clear();
        self.before.extend_from_slice(twists);
        self.direction.clear();
        self.direction.resize(twists.len(), Twist::zeros());
        let (mut momentum, mut last) = (0.0, 0.0);
        for done in 1..=max_sweeps {
            let Residual { energy, worst } = sweep(twists, momentum);
            if worst <= tolerance * tolerance || done == max_sweeps {
                return;
            }
            momentum = if energy < last { energy / last } else { 0.0 };
            last = energy;
            let all = twists.iter_mut().zip(&mut self.before).zip(&mut self.direction);
            for ((twist, before), direction) in all {
                let (change, carried) = (*twist - *before, *direction * momentum);
                *twist += carried;
                (*before, *direction) = (*twist, carried + change);
            }
        }
    }
}

/// The greatest fraction, up to 1, of the change from `start` to `end` that adds at most `allowance` to
/// twice the kinetic energy. It is 1 for a converged solution, and stops any other from adding energy.
pub(super) fn energy_limited_fraction(
    changes: impl Iterator<Item = [Twist; 2]>,
    allowance: f64,
) -> f64 {
    let (work, square) = changes.fold((0.0, 0.0), |(work, square), [start, end]| {
        (work + start.dot(&(end - start)), square + (end - start).norm_squared())
    });
    match 2.0 * work + square > allowance && square > 0.0 {
        true => ((work * work + square * allowance).sqrt() - work) / square,
        false => 1.0,
    }
}
