//! The files that a sweep's trials read, and the digests that show when one has been replaced.

use std::collections::BTreeMap;

use geometry::error::{Error, Result};
use geometry::shape::mesh::Mesh;
use serde::{Deserialize, Serialize};

use super::design::Design;
use crate::scene::picture;
use crate::scene::spec::Spec;
use crate::sim::world::{World, digest};

/// Digests by path.
type Digests = BTreeMap<String, String>;

/// One trial's files, each with the digest that it had when the sweep began. A path has none if it
/// was not in use then, as when a symbolic link has been pointed elsewhere.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Inputs {
    meshes: BTreeMap<String, Option<String>>,
    picture: Option<(String, Option<String>)>,
}

pub(super) fn mesh_digest(mesh: &Mesh) -> String {
    format!("{:016x}", digest(mesh.corners().flatten().flat_map(<[f64; 3]>::from)))
}

pub(super) fn picture_digest(name: &str) -> Result<String> {
    let picture = picture::load(name)?;
    let pixels =
        picture.pixels().map(|pixel| u32::from_le_bytes([pixel[0], pixel[1], pixel[2], 0]));
    Ok(format!("{:016x}", digest(pixels.chain([picture.width()]).map(f64::from))))
}

/// The first file that both designs use, and that had other contents in each.
pub(crate) fn replaced<'a>(old: &'a Design, new: &Design) -> Option<&'a str> {
    let among = |old: &'a Digests, new: &Digests| {
        old.iter().find(|(path, then)| new.get(*path).is_some_and(|now| now != *then))
    };
    among(&old.meshes, &new.meshes).or(among(&old.pictures, &new.pictures)).map(|file| &**file.0)
}

impl Inputs {
    pub fn of(spec: &Spec, design: &Design) -> Self {
        let entry = |path: &str, all: &Digests| (path.to_owned(), all.get(path).cloned());
        let meshes = spec.bodies.iter().filter_map(|group| group.mesh.as_deref());
        Self {
            meshes: meshes.map(|path| entry(path, &design.meshes)).collect(),
            picture: spec.picture().map(|path| entry(path, &design.pictures)),
        }
    }

    /// Checks the very meshes that `world` was built from, whatever their files hold by now.
    pub fn check_world(&self, spec: &Spec, world: &World) -> Result<()> {
        let colliders = world.solver.rigid().map_or(&[][..], |rigid| rigid.colliders());
        let mut first = 0;
        for group in spec.bodies.iter().filter(|group| group.count > 0) {
            if let Some(path) = &group.mesh {
                let then = self.meshes.get(path).and_then(Option::as_deref);
                check(path, then, Some(mesh_digest(colliders[first].shape.mesh())))?;
            }
            first += group.count;
        }
        self.check_picture()
    }

    /// Reads the files again. One that can no longer be read has changed too.
    pub fn check_files(&self) -> Result<()> {
        for (path, then) in &self.meshes {
            check(path, then.as_deref(), Mesh::load(path).ok().as_ref().map(mesh_digest))?;
        }
        self.check_picture()
    }

    fn check_picture(&self) -> Result<()> {
        let mut picture = self.picture.iter();
        picture.try_for_each(|(path, then)| check(path, then.as_deref(), picture_digest(path).ok()))
    }
}

fn check(path: &str, then: Option<&str>, now: Option<String>) -> Result<()> {
    if then.is_some() && then == now.as_deref() {
        return Ok(());
    }
    Err(Error::new(format_args!("{path} has changed since the sweep began")).with_help(
        "restore the file and run the same command to resume, or choose another folder with -o",
    ))
}
