//! Records every body's state, step by step, as CSV or extended XYZ.

use std::io::{self, Write};
use std::path::Path;

use super::output::{OutputFile, extension};
use crate::base::error::{Error, Result};
use crate::sim::world::{Solver, World};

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
                    "a trajectory's file name must end in .csv or .xyz",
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
    let time = world.time();
    if xyz {
        let wraps = if world.solver.boids().is_some() { 'T' } else { 'F' };
        let ([x, y, z], [left, bottom, back]) =
            (world.settings.sides, world.settings.sides.map(|side| -side / 2.0));
        writeln!(
            out,
            "{}\nLattice=\"{x:?} 0.0 0.0 0.0 {y:?} 0.0 0.0 0.0 {z:?}\" Origin=\"{left:?} {bottom:?} {back:?}\" \
             Properties=species:S:1:pos:R:3:orientation:R:4:velo:R:3:angular_velocity:R:3:radius:R:1 \
             pbc=\"{wraps} {wraps} {wraps}\" step={step} time={time:?}",
            world.count()
        )?;
    }
    let mut row = |id: usize, values: [&[f64]; 5]| {
        // X is the chemists' symbol for a site that is no element.
        if xyz { write!(out, "X") } else { write!(out, "{step},{time:?},{id}") }?;
        for value in values.into_iter().flatten() {
            write!(out, "{}{value:?}", if xyz { ' ' } else { ',' })?;
        }
        writeln!(out)
    };
    let radius = if let Solver::Particles(all) = &world.solver { all.diameter / 2.0 } else { 0.0 };
    for (id, state) in world.particles().into_iter().chain(world.boids()).enumerate() {
        let parts =
            [&state.position[..], &[0.0, 0.0, 0.0, 1.0], &state.velocity, &[0.0; 3], &[radius]];
        row(id, parts)?;
    }
    // The pose is of the mesh's own origin, so that a row places the user's file.
    world.bodies().enumerate().try_for_each(|(id, body)| {
        let (position, rotation) = (body.pose.position(), body.pose.rotation());
        row(id, [&position, &rotation, &body.velocity, &body.angular_velocity, &[body.scale]])
    })
}
