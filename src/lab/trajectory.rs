//! Records every body's state, step by step, as CSV or extended XYZ.

use std::io::{self, Write};
use std::path::Path;

use super::output::{OutputFile, extension};
use crate::World;
use crate::error::{Error, Result};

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
    let (step, bodies) = (world.steps_done, &world.rigid.bodies);
    let time = step as f64 * world.spec.dt;
    if xyz {
        let ([x, y, z], [left, bottom, back]) = (world.spec.sides, world.spec.walls().min);
        writeln!(
            out,
            "{}\nLattice=\"{x:?} 0.0 0.0 0.0 {y:?} 0.0 0.0 0.0 {z:?}\" Origin=\"{left:?} {bottom:?} {back:?}\" \
             Properties=species:S:1:pos:R:3:orientation:R:4:velo:R:3:angular_velocity:R:3:radius:R:1 \
             pbc=\"F F F\" step={step} time={time:?}",
            bodies.len()
        )?;
    }
    for (id, body) in bodies.iter().enumerate() {
        // X is the chemists' symbol for a site that is no element.
        if xyz { write!(out, "X") } else { write!(out, "{step},{time:?},{id}") }?;
        // The place of the mesh's own origin, so that a row is a pose for the user's file.
        let body = crate::rigid::Body {
            position: body.placed(&world.rigid.shapes).position,
            ..body.clone()
        };
        for value in body.state().chain([body.scale]) {
            write!(out, "{}{value:?}", if xyz { ' ' } else { ',' })?;
        }
        writeln!(out)?;
    }
    Ok(())
}
