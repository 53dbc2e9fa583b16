//! Hands meshes and poses to the FCL driver, in the form that `benches/peers/fcl.cpp` describes.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use collision_lab::{Mesh, Pose};

use super::{Outcome, output, scratch};

/// Two meshes by index, each with its pose.
pub type Placement = [(usize, Pose); 2];

/// Each mesh comes with its scale.
pub fn write(meshes: &[(&Mesh, f64)], queries: &[Placement]) -> Outcome<PathBuf> {
    let path = scratch("queries.txt");
    let mut out = BufWriter::new(std::fs::File::create(&path)?);
    writeln!(out, "{}", meshes.len())?;
    for &(mesh, scale) in meshes {
        writeln!(out, "{} {}", mesh.vertices().len(), mesh.triangles().len())?;
        for [x, y, z] in mesh.vertices().iter().map(|vertex| vertex.map(|c| c * scale)) {
            writeln!(out, "{x} {y} {z}")?;
        }
        mesh.triangles().iter().try_for_each(|[a, b, c]| writeln!(out, "{a} {b} {c}"))?;
    }
    writeln!(out, "{}", queries.len())?;
    for (mesh, pose) in queries.as_flattened() {
        let ([x, y, z], [qx, qy, qz, qw]) = (pose.position(), pose.rotation());
        writeln!(out, "{mesh} {x} {y} {z} {qx} {qy} {qz} {qw}")?;
    }
    out.flush()?;
    Ok(path)
}

/// The seconds for one pass over the queries, and each one's answer to `contact`, `distance` or `impact`.
pub fn ask(program: &Path, queries: &Path, question: &str) -> Outcome<(f64, Vec<f64>)> {
    let text = output(Command::new(program).arg(queries).arg(question))?;
    let mut numbers = text.split_whitespace().map(str::parse);
    Ok((
        numbers.next().ok_or("the FCL driver printed nothing")??,
        numbers.collect::<Result<_, _>>()?,
    ))
}
