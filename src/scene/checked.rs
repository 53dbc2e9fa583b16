//! A scene that has been read and checked.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use geometry::error::{Error, ErrorKind, Result, closest};
use geometry::shape::mesh::Mesh;

use super::document::Node;
use super::experiment::Experiment;
use super::keys::reader::{Meshes, TableReader};
use super::overrides::Override;
use super::spec::Spec;
use super::{builtin, read};

const MAX_FILE_BYTES: u64 = 16 << 20;

/// A checked scene: the arena, its bodies, particles or boids, and the algorithms that move them.
///
/// ```
/// let mut scene = collision_lab::Scene::parse("version = 1\n[boids]\ncount = 200")?;
/// scene.set("steps", 50)?;
/// let refusal = scene.set("boids.cuont", 5).unwrap_err();
/// assert!(refusal.to_string().contains("did you mean `count`?") && scene.steps() == 50);
/// # Ok::<(), collision_lab::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Scene {
    pub(crate) name: String,
    pub(crate) spec: Spec,
    pub(crate) experiment: Experiment,
    document: Node,
    meshes: Meshes,
}

impl Scene {
    /// Reads a scene file or, if there is no such file, the built-in scene of that name.
    pub fn load(file_or_name: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(file_or_name.as_ref(), &[])
    }

    /// Reads a scene from the text of a scene file.
    pub fn parse(text: &str) -> Result<Self> {
        Self::checked("scene".into(), Node::parse("scene", text)?, Meshes::new(), &[])
    }

    /// Like [`parse`](Self::parse), but a group's `mesh` may name one of `meshes` instead of a
    /// file.
    ///
    /// ```
    /// use collision_lab::{Mesh, Scene, World};
    ///
    /// let corners = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
    /// let part = Mesh::new(&corners, &[[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]])?;
    /// let text = "version = 1\n[[bodies]]\nmesh = 'part'\ncount = 5\ndensity = 6";
    /// let world = World::new(&Scene::parse_with_meshes(text, [("part", part)])?)?;
    /// assert!(world.bodies().len() == 5 && world.bodies().all(|body| (body.mass - 1.0).abs() < 1e-12));
    /// # Ok::<(), collision_lab::Error>(())
    /// ```
    pub fn parse_with_meshes(
        text: &str,
        meshes: impl IntoIterator<Item = (impl Into<String>, impl Into<Arc<Mesh>>)>,
    ) -> Result<Self> {
        Self::parse_as("scene", text, meshes)
    }

    /// Reads text as if from the file `name`, which errors name and relative paths start from.
    #[doc(hidden)]
    pub fn parse_as(
        name: &str,
        text: &str,
        meshes: impl IntoIterator<Item = (impl Into<String>, impl Into<Arc<Mesh>>)>,
    ) -> Result<Self> {
        let meshes = meshes.into_iter().map(|(name, mesh)| (name.into(), mesh.into())).collect();
        Self::checked(name.into(), Node::parse(name, text)?, meshes, &[])
    }

    /// The name and the text that it was read from, before any [`set`](Self::set).
    #[doc(hidden)]
    pub fn source(&self) -> (&str, &str) {
        (&self.name, self.document.place.file_text().unwrap_or_default())
    }

    /// The text of a scene file with the current value of every key, without `[sweep]`.
    pub fn to_toml(&self) -> String {
        self.spec.to_toml()
    }

    /// The mesh that a checked `mesh` key names.
    pub(super) fn mesh(&self, name: &str) -> Result<Arc<Mesh>> {
        let loaded = self.meshes.get(name).cloned();
        let mesh = loaded.map_or_else(|| Mesh::load(name).map(Arc::new), Ok)?;
        mesh.refine();
        Ok(mesh)
    }

    /// The files that the scene is read from: the scene file, its meshes and its picture.
    pub(crate) fn files(&self) -> Vec<&Path> {
        let meshes = self.spec.bodies.iter().filter_map(|group| group.mesh.as_deref());
        let names = meshes.chain(self.spec.picture()).chain([self.name.as_str()]);
        names.map(Path::new).filter(|path| path.is_file()).collect()
    }

    /// Changes one key, as `--set KEY=VALUE` does. An error leaves the scene unchanged.
    pub fn set(&mut self, key: &str, value: impl Display) -> Result<()> {
        let change = Override::new(key, &value.to_string(), &self.name)?;
        *self = Self::checked(
            self.name.clone(),
            self.document.clone(),
            self.meshes.clone(),
            &[change],
        )?;
        Ok(())
    }

    /// How many steps the scene asks for.
    pub fn steps(&self) -> u64 {
        self.spec.steps
    }

    /// The overrides are applied before the checks, so they can correct a file's invalid values.
    pub(crate) fn load_with(path: &Path, overrides: &[Override]) -> Result<Self> {
        let name = path.display().to_string();
        let text = match builtin::text(&name) {
            Ok(text) if !path.is_file() => text.into(),
            _ if matches!(path.try_exists(), Ok(false)) => return Err(not_found(path)),
            _ => super::file::read_text(path, MAX_FILE_BYTES)?,
        };
        let document = Node::parse(&name, &text)?;
        Self::checked(name, document, Meshes::new(), overrides)
    }

    /// The checked values after `overrides`. It skips `[sweep]`, which is the same at every point.
    pub(crate) fn spec_with(&self, overrides: &[Override]) -> Result<Spec> {
        let mut document = self.document.without("sweep");
        overrides.iter().try_for_each(|change| change.apply(&mut document))?;
        read::spec(&document, folder_of(&self.name), &self.meshes)
    }

    fn checked(
        name: String,
        mut document: Node,
        meshes: Meshes,
        overrides: &[Override],
    ) -> Result<Self> {
        overrides.iter().try_for_each(|change| change.apply(&mut document))?;
        Ok(Self {
            spec: read::spec(&document, folder_of(&name), &meshes)?,
            name,
            experiment: read::experiment(&document)?,
            document,
            meshes,
        })
    }

    /// Rejects particles and boids, which the feature named by `what` does not support.
    pub(crate) fn need_bodies(&self, what: &str) -> Result<()> {
        if self.spec.bodies.is_empty() {
            let cause = format_args!(
                "{what} needs [[bodies]], and this scene has {}",
                self.spec.nouns()[1]
            );
            return Err(Error::at(&self.name, cause).with_help("to time its neighbour searches: collision-lab sweep SCENE --vary broad_phase=none,grid -o out"));
        }
        Ok(())
    }

    /// An error at one key of `[boids]`, for limits that are known only once a GPU is open.
    pub(crate) fn boids_error(&self, key: &str, cause: impl Display) -> Error {
        let top = TableReader::top_level(&self.document);
        top.child("boids").unwrap_or(top).error(key, cause)
    }

    /// An error at one key of one group, for faults that only show once the bodies are generated.
    pub(crate) fn group_error(&self, group: usize, key: &str, cause: impl Display) -> Error {
        TableReader::top_level(&self.document).numbered_children("bodies")[group].error(key, cause)
    }
}

fn folder_of(name: &str) -> &Path {
    Path::new(name).parent().unwrap_or(Path::new(""))
}

fn not_found(path: &Path) -> Error {
    let error = Error::at(path.display(), "there is no such file or built-in scene")
        .of_kind(ErrorKind::Io(std::io::ErrorKind::NotFound));
    let with_ending = path.with_added_extension("toml");
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    match closest(&stem, &builtin::names()) {
        _ if with_ending.is_file() => {
            error.with_help(format_args!("did you mean `{}`?", with_ending.display()))
        }
        Some(name) => error.with_help(format_args!("did you mean `{name}`?")),
        None => error.with_help("`collision-lab scenes` lists the built-in scenes"),
    }
}
