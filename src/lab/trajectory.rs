//! Records every body's state, step by step, as CSV or extended XYZ.

use std::io::{self, Write};
use std::path::Path;

use super::output::{OutputFile, extension};
use crate::World;
use crate::error::{Error, Result};
use crate::mote::{Mote, by_id};
use crate::rigid::Body;

pub(crate) struct Trajectory {
    pub file: OutputFile,
    xyz: bool,
}

impl Trajectory {
    pub fn create(path: &Path) -> Result<Self> {
        let xyz = match extension(path).as_str() {
            "csv" => false,
            "xyz" | "extxyz" => true,
            _ => {
                return Err(Error::at(
                    path.display(),
                    "a trajectory's name must end in .csv or .xyz",
                ));
            }
        };
        let mut file = OutputFile::create(path)?;
        if !xyz {
            file.record(|out| {
                writeln!(out, "step,time,id,x,y,z,qx,qy,qz,qw,vx,vy,vz,wx,wy,wz,radius")
            })?;
        }
        Ok(Self { file, xyz })
    }

    pub fn record(&mut self, world: &World) -> Result<()> {
        let xyz = self.xyz;
        self.file.record(|out| write_frame(out, world, xyz))
    }
}

fn write_frame(out: &mut impl Write, world: &World, xyz: bool) -> io::Result<()> {
    let step = world.steps_done;
    let time = step as f64 * world.spec.dt;
    if xyz {
        let wraps = if world.spec.boids.is_some() { 'T' } else { 'F' };
        let ([x, y, z], [left, bottom, back]) =
            (world.spec.sides, world.spec.sides.map(|side| -side / 2.0));
        writeln!(
            out,
            "{}\nLattice=\"{x:?} 0.0 0.0 0.0 {y:?} 0.0 0.0 0.0 {z:?}\" Origin=\"{left:?} {bottom:?} {back:?}\" \
             Properties=species:S:1:pos:R:3:orientation:R:4:velo:R:3:angular_velocity:R:3:radius:R:1 \
             pbc=\"{wraps} {wraps} {wraps}\" step={step} time={time:?}",
            world.count()
        )?;
    }
    let mut row = |id: usize, values: &mut dyn Iterator<Item = f64>| {
        // X is the chemists' symbol for a site that is no element.
        if xyz { write!(out, "X") } else { write!(out, "{step},{time:?},{id}") }?;
        for value in values {
            write!(out, "{}{value:?}", if xyz { ' ' } else { ',' })?;
        }
        writeln!(out)
    };
    let Some(rigid) = world.solver.rigid() else {
        let radius = world.spec.particles.as_ref().map_or(0.0, |own| own.radius);
        return by_id(world.motes()).into_iter().try_for_each(
            |Mote { id, position: p, velocity: v }| {
                let values =
                    [p.x, p.y, p.z, 0.0, 0.0, 0.0, 1.0, v.x, v.y, v.z, 0.0, 0.0, 0.0, radius];
                row(id as usize, &mut values.into_iter())
            },
        );
    };
    rigid.bodies.iter().enumerate().try_for_each(|(id, body)| {
        // The place of the mesh's own origin, so that a row is a pose for the user's file.
        let body = Body { position: body.placed(&rigid.shapes).position, ..body.clone() };
        row(id, &mut body.state().chain([body.scale]))
    })
}
