//! Records every body's state, step by step, as CSV or extended XYZ.

use std::io::{self, Write};
use std::path::Path;

use geometry::error::{Error, Result};
use geometry::named::named_enum;

use super::output::{OutputFile, extension};
use crate::sim::world::{Solver, World};

pub(crate) struct Trajectory {
    pub file: OutputFile,
    xyz: bool,
    origin: Origin,
}

named_enum! {
    /// Where in the arena a trajectory's positions are measured from.
    pub(crate) enum Origin {
        Center = "center",
        /// ASE's cell always starts at zero.
        Corner = "corner",
    }
}

impl Trajectory {
    pub fn create(path: &Path, origin: Origin) -> Result<Self> {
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
        Ok(Self { file, xyz, origin })
    }

    pub fn record(&mut self, world: &World) -> Result<()> {
        let Self { xyz, origin, .. } = *self;
        self.file.record(|out| write_frame(out, world, xyz, origin))
    }
}

fn write_frame(out: &mut impl Write, world: &World, xyz: bool, origin: Origin) -> io::Result<()> {
    let step = world.steps_done;
    let time = world.time();
    let shift =
        world.settings.sides.map(|side| if origin == Origin::Corner { side / 2.0 } else { 0.0 });
    if xyz {
        let wraps = if world.solver.boids().is_some() { 'T' } else { 'F' };
        let [x, y, z] = world.settings.sides;
        let [left, bottom, back] = [0, 1, 2].map(|k| shift[k] - world.settings.sides[k] / 2.0);
        writeln!(
            out,
            "{}\nLattice=\"{x:?} 0.0 0.0 0.0 {y:?} 0.0 0.0 0.0 {z:?}\" Origin=\"{left:?} {bottom:?} {back:?}\" \
             Properties=species:S:1:pos:R:3:orientation:R:4:velo:R:3:angular_velocity:R:3:radius:R:1\
             :masses:R:1:momenta:R:3:omega:R:3 \
             pbc=\"{wraps} {wraps} {wraps}\" step={step} time={time:?}",
            world.count()
        )?;
    }
    let mut row = |id: usize, values: [&[f64]; 5], mass: f64| {
        // X is the chemists' symbol for a site that is no element.
        if xyz { write!(out, "X") } else { write!(out, "{step},{time:?},{id}") }?;
        let position = [0, 1, 2]
            .map(|k| if origin == Origin::Corner { values[0][k] + shift[k] } else { values[0][k] });
        // ASE takes a velocity from a mass and a momentum, and OVITO has its own name for the spin.
        let momentum = [0, 1, 2].map(|k| mass * values[2][k]);
        let more = [&[mass][..], &momentum, values[3]];
        for value in [&position[..]]
            .iter()
            .chain(&values[1..])
            .chain(more.iter().filter(|_| xyz))
            .copied()
            .flatten()
        {
            write!(out, "{}{value:?}", if xyz { ' ' } else { ',' })?;
        }
        writeln!(out)
    };
    let radius = if let Solver::Particles(all) = &world.solver { all.diameter / 2.0 } else { 0.0 };
    for (id, state) in world.particles().into_iter().chain(world.boids()).enumerate() {
        let parts =
            [&state.position[..], &[0.0, 0.0, 0.0, 1.0], &state.velocity, &[0.0; 3], &[radius]];
        row(id, parts, 1.0)?;
    }
    // The pose is of the mesh's own origin, so that a row places the user's file.
    world.bodies().enumerate().try_for_each(|(id, body)| {
        let position = body.pose.position();
        let rotation = body.pose.rotation();
        row(
            id,
            [&position, &rotation, &body.velocity, &body.angular_velocity, &[body.scale]],
            body.mass,
        )
    })
}
