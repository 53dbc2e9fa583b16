//! Records every point of contact, sub-step by sub-step, as CSV.

use std::io::Write;
use std::path::Path;

use geometry::error::{Error, Result};

use super::output::{OutputFile, extension};
use crate::sim::rigid::Rigid;
use crate::sim::rigid::impulse::{ContactPartner, ContactPoint, RecordedPoint};
use crate::sim::settings::Settings;

const HEADER: &str = "step,substep,time,a,b,wall,x,y,z,normal_x,normal_y,normal_z,separation,\
                      impulse,friction_x,friction_y,friction_z";

pub(crate) struct ContactLog {
    pub file: OutputFile,
    substeps: u64,
    /// Whether each region numbers sub-steps of its own.
    is_adaptive: bool,
    dt: f64,
    /// How many sub-steps have been done.
    done: u64,
}

impl ContactLog {
    pub fn create(path: &Path, settings: &Settings) -> Result<Self> {
        if extension(path) != "csv" {
            return Err(Error::at(
                path.display(),
                "the name of a file of contacts must end in .csv",
            ));
        }
        let mut file = OutputFile::create(path)?;
        file.record(|out| writeln!(out, "{HEADER}"))?;
        Ok(Self {
            file,
            substeps: settings.substeps.into(),
            is_adaptive: settings.adapts_substeps,
            dt: settings.dt,
            done: 0,
        })
    }

    /// Records the previous sub-step. Call it before each sub-step, and once after the last.
    pub fn record(&mut self, rigid: &Rigid) -> Result<()> {
        let end = self.done as f64 / self.substeps as f64 * self.dt;
        let length = self.dt / self.substeps as f64;
        let step = self.done.div_ceil(self.substeps);
        let before = (self.done + self.substeps - 1) % self.substeps;
        self.done += 1;
        let mut contacts = rigid.dynamics.iter().flat_map(|it| it.recorded());
        self.file.record(|out| {
            contacts.try_for_each(|RecordedPoint { substep, time, point }| {
                let ContactPoint { body, other, point, normal, separation, impulse } = point;
                let substep = before + if self.is_adaptive { substep.into() } else { 1 };
                let time = end - (length - time);
                write!(out, "{step},{substep},{time:?},{body},")?;
                match other {
                    ContactPartner::Body(other) => write!(out, "{other},"),
                    ContactPartner::Wall(wall) => {
                        let end = if wall.outwards > 0.0 { "max" } else { "min" };
                        write!(out, ",{}_{end}", ['x', 'y', 'z'][wall.axis])
                    }
                }?;
                let along = impulse.dot(&normal);
                let friction = impulse - normal * along;
                let numbers = [
                    point.as_slice(),
                    normal.as_slice(),
                    &[separation, along],
                    friction.as_slice(),
                ];
                numbers.into_iter().flatten().try_for_each(|number| write!(out, ",{number:?}"))?;
                writeln!(out)
            })
        })
    }
}
