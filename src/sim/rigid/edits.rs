//! What a user may do to the bodies between two steps. The values have been checked.

use geometry::error::{Error, ErrorKind, Result};
use geometry::math::Vec3;
use geometry::math::pose::Pose;
use geometry::shape::any::Shape;
use geometry::shape::collider::Collider;
use geometry::world::Filter;

use super::impulse::Edit;
use super::{Body, BodyShape, Material, Rigid, collision_world, reflect};
use crate::contenders::detector::Detector;
use crate::sim::settings::Settings;

impl Rigid {
    pub fn index_of(&self, id: u32) -> Result<usize> {
        let missing =
            |_| Error::new(format_args!("there is no body {id}")).of_kind(ErrorKind::StaleHandle);
        self.ids.binary_search(&id).map_err(missing)
    }

    /// The index of a shape, if some body has it.
    pub fn shape_index(&self, shape: &Shape) -> Option<usize> {
        self.shapes.iter().rposition(|it| it.geometry.source.is_same(shape))
    }

    /// `shape` is given if `body` names one that is new. Returns the body's id.
    pub fn add(
        &mut self,
        collider: Collider,
        body: Body,
        material: Material,
        shape: Option<BodyShape>,
    ) -> Result<u32> {
        let id = self.next_id;
        let too_many =
            || Error::new("a world can be given at most 4,294,967,295 bodies").past_limit();
        self.next_id = id.checked_add(1).ok_or_else(too_many)?;
        let slot = self.bodies.len() as u32;
        self.world.add_collider(Collider { slot, ..collider }, Filter::default());
        self.shapes.extend(shape);
        self.bodies.push(body);
        self.materials.extend(self.dynamics.is_some().then_some(material));
        self.ids.push(id);
        self.edits.push((slot, Edit::Placed));
        Ok(id)
    }

    /// Adds a body like the one at an index.
    pub fn add_copy(&mut self, at: usize) -> Result<u32> {
        let material = self.materials.get(at).copied().unwrap_or_default();
        self.add(self.colliders()[at].clone(), self.bodies[at].clone(), material, None)
    }

    /// Puts a body's centre of mass somewhere, ready for a query before the next step.
    pub fn place(&mut self, at: usize, position: Vec3, settings: &Settings) {
        self.world.colliders_mut().0[at].pose.position = position;
        self.edits.push((at as u32, Edit::Placed));
        self.apply_edits(settings);
        self.world.set_aabbs(|it| (it.slot as usize == at).then(|| it.aabb()));
    }

    /// The bodies after it move up. It takes time in proportion to the bodies.
    pub fn remove(&mut self, at: usize, settings: &Settings) {
        self.apply_edits(settings);
        let mut colliders = self.colliders().to_vec();
        colliders.remove(at);
        self.world = collision_world(settings, colliders);
        self.ids.remove(at);
        if at < self.forces.len() {
            self.forces.remove(at);
        }
        let shape = self.bodies.remove(at).shape;
        if self.bodies.iter().all(|it| it.shape != shape) {
            self.shapes.remove(shape as usize);
            self.bodies.iter_mut().for_each(|it| it.shape -= u32::from(it.shape > shape));
        }
        let index = at as u32;
        self.contacts.retain(|pair| !pair.contains(&index));
        self.contacts.as_flattened_mut().iter_mut().for_each(|it| *it -= u32::from(*it > index));
        if let Some(dynamics) = &mut self.dynamics {
            self.materials.remove(at);
            dynamics.remove(index, self.world.colliders(), &self.bodies);
        }
        self.reconsider(settings);
    }

    /// `pose` is of its shape's own origin.
    pub fn set_pose(&mut self, at: usize, pose: Pose) {
        let collider = &mut self.world.colliders_mut().0[at];
        let position = pose.position + pose.rotation * collider.shape.pivot * collider.scale;
        collider.pose = Pose { position, ..pose };
        self.edits.push((at as u32, Edit::Placed));
    }

    /// For a change of its velocities.
    pub fn body_mut(&mut self, at: usize) -> &mut Body {
        self.edits.push((at as u32, Edit::Pushed));
        &mut self.bodies[at]
    }

    /// It has no effect on a fixed body.
    pub fn add_impulse(&mut self, at: usize, [linear, angular]: [Vec3; 2]) {
        let (body, collider) = (&mut self.bodies[at], &self.world.colliders()[at]);
        if !collider.is_static {
            body.velocity += linear / body.mass;
            body.add_angular_impulse(collider, &self.shapes[body.shape as usize], &angular);
            self.edits.push((at as u32, Edit::Pushed));
        }
    }

    /// It acts throughout the next step, and has no effect on a fixed body.
    pub fn add_force(&mut self, at: usize, [force, torque]: [Vec3; 2]) {
        if !self.colliders()[at].is_static {
            self.forces.resize(self.bodies.len(), Default::default());
            self.forces[at] = [self.forces[at][0] + force, self.forces[at][1] + torque];
            self.edits.push((at as u32, Edit::Pushed));
        }
    }

    /// Call it at the end of a step. A body that loses a force may no longer be in equilibrium.
    pub fn clear_forces(&mut self) {
        let pushed = self.forces.drain(..).zip(0..).filter(|(it, _)| *it != [Vec3::zeros(); 2]);
        self.edits.extend(pushed.map(|(_, at)| (at, Edit::Pushed)));
    }

    /// Brings all that is derived from the bodies up to date, once for any number of edits.
    pub(super) fn apply_edits(&mut self, settings: &Settings) {
        if self.edits.is_empty() {
            return;
        }
        if let Some(dynamics) = &mut self.dynamics {
            dynamics.apply_edits(&self.edits, self.world.colliders(), &self.bodies);
        }
        self.world.set_aabbs(|it| it.is_static.then(|| it.aabb()));
        let is_placed = self.edits.drain(..).any(|(_, edit)| edit == Edit::Placed);
        match is_placed {
            true => self.reconsider(settings),
            false => self.survey(settings),
        }
    }

    fn reconsider(&mut self, settings: &Settings) {
        self.detector = Detector::new(settings.narrow_phase, self.world.colliders());
        self.needs_normals =
            self.dynamics.is_none() && self.colliders().iter().any(reflect::needs_normal);
        self.survey(settings);
    }
}
