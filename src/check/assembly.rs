//! An assembly's parts, from files and folders.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use geometry::bvh::surface::Fit;
use geometry::error::{Error, Result};
use geometry::files::{FileAssembly, FileShape, read_assembly};
use geometry::math::Vec3;
use geometry::shape::mesh::soup::MAX_TRIANGLES;
use rayon::prelude::*;

use super::files::{find_files, identity};
use super::finding::PartIndices;
use super::instances::MeshPlan;
use super::links::RobotLinks;
use super::names::Names;
use super::options::{Check, Stop, is_urdf};
use super::part::Part;
use super::units::Coordinates;
use crate::base::text::{counted, listed};

/// After this many repairs have been reported, the rest are only counted.
const MAX_NOTES: usize = 10;
/// An obstacle that reaches this many times as far as its robot is probably not in metres.
const MAX_OBSTACLE_REACH: f64 = 30.0;
const MAX_PARTS: usize = 1_000_000;

/// A transform in the assembly tree, in the check's coordinates.
struct Node {
    parent: Option<usize>,
    origin: Vec3,
    translation_rounding: f64,
    rotation_rounding: f64,
}

pub(crate) struct InputFile {
    pub path: PathBuf,
    pub unit: Option<&'static str>,
    pub parts: usize,
    pub is_against: bool,
    notes: Vec<String>,
}

pub(crate) struct Assembly {
    pub parts: Vec<Part>,
    pub files: Vec<InputFile>,
    pub coordinates: Coordinates,
    pub(super) names: Names,
    pub(super) robot: Option<RobotLinks>,
    nodes: Vec<Node>,
}

fn check_triangles(count: u64) -> Result<()> {
    let cause = "the distinct parts have more than 20,000,000 triangles, which is the limit";
    if count > MAX_TRIANGLES { Err(Error::new(cause).past_limit()) } else { Ok(()) }
}

/// The files of both sets, and how many are in the first.
fn files_of(check: &Check) -> Result<(Vec<PathBuf>, usize)> {
    if let Some(urdf) = check.urdf() {
        let obstacles = check.paths.iter().chain(&check.against).filter(|path| !is_urdf(path));
        return Ok((
            [vec![urdf.clone()], find_files(&Vec::from_iter(obstacles.cloned()))?].concat(),
            1,
        ));
    }
    let [first, second] = [find_files(&check.paths)?, find_files(&check.against)?];
    let identities = first.iter().map(|it| identity(it)).collect::<Result<HashSet<_>>>()?;
    for file in &second {
        if identities.contains(&identity(file)?) {
            return Err(Error::at(file.display(), "the file is on both sides of --against"));
        }
    }
    let count = first.len();
    Ok(([first, second].concat(), count))
}

fn read_all(paths: &[PathBuf], stop: Stop) -> Result<Vec<FileAssembly>> {
    let triangles = AtomicU64::new(0);
    let read = |path: &PathBuf| {
        if stop() {
            return Err(Error::interrupted("interrupted"));
        }
        check_triangles(triangles.load(Ordering::Relaxed))?;
        let file = read_assembly(path)?;
        triangles
            .fetch_add(file.shapes.iter().map(FileShape::triangle_count).sum(), Ordering::Relaxed);
        Ok(file)
    };
    // In order, so that the error is the same on any number of threads.
    let all: Vec<_> = paths.par_iter().map(read).collect();
    all.into_iter().collect()
}

impl Assembly {
    /// `tables` are the units that the check's tables state.
    pub(super) fn load(
        check: &Check,
        tables: &[(&Path, &'static str)],
        stop: Stop,
    ) -> Result<Self> {
        let (paths, first_set) = files_of(check)?;
        let robot = check.urdf().map(|urdf| RobotLinks::load(urdf, check)).transpose()?;
        let mut contents = Vec::from_iter(robot.as_ref().map(RobotLinks::content));
        let robots = contents.len();
        contents.extend(read_all(&paths[robots..], stop)?);
        let stated =
            Vec::from_iter(paths.iter().zip(&contents).map(|(path, it)| (path.as_path(), it.unit)));
        let coordinates = Coordinates::choose(check, &stated, tables)?;
        let conversions =
            Vec::from_iter(stated.iter().map(|&(path, unit)| coordinates.conversion(path, unit)));
        let plans = Vec::from_iter(
            contents.iter().zip(&conversions).skip(robots).map(|(it, to)| MeshPlan::new(it, *to)),
        );
        check_triangles(plans.iter().map(MeshPlan::triangle_count).sum())?;
        let fit = if check.poses.is_some() { Fit::Refined } else { Fit::Quick };
        let built: Vec<_> =
            plans.par_iter().map(|plan| plan.build(fit, check.split, stop)).collect();

        let links = robot.as_ref().map(|it| it.instances(coordinates.scale_from(Some("m"))));

        let (mut parts, mut files, mut nodes) = (Vec::new(), Vec::new(), Vec::new());
        let mut names = Names::default();
        for (index, instances) in links.into_iter().chain(built).enumerate() {
            let (path, content) = (&paths[index], &contents[index]);
            let instances = instances.map_err(|error| error.placed(path.display()))?;
            if parts.len() + instances.len() > MAX_PARTS {
                return Err(Error::new("there are more than 1,000,000 parts, which is the limit")
                    .past_limit());
            }
            names.add_file(
                path,
                &content.nodes,
                &Vec::from_iter(instances.iter().map(|it| it.node)),
            );
            let (first_node, is_against) = (nodes.len(), index >= first_set);
            nodes.extend(content.nodes.iter().map(|node| Node {
                parent: node.parent.map(|parent| first_node + parent),
                origin: (conversions[index] * node.matrix.column(3)).xyz(),
                translation_rounding: node.translation_rounding
                    * coordinates.scale_from(content.unit),
                rotation_rounding: node.rotation_rounding,
            }));
            let (unit, notes) = (content.unit, content.notes.clone());
            files.push(InputFile {
                path: path.clone(),
                unit,
                parts: instances.len(),
                is_against,
                notes,
            });
            parts.extend(instances.into_iter().map(|it| Part {
                name: String::new(),
                shape: it.shape,
                placement: it.placement,
                rounding: it.rounding,
                node: first_node + it.node,
                is_against,
            }));
        }
        parts.iter_mut().zip(names.finish()).for_each(|(part, name)| part.name = name);
        let assembly = Self { parts, files, coordinates, names, robot, nodes };
        assembly.check_can_be_judged(check).map(|()| assembly)
    }

    fn check_can_be_judged(&self, check: &Check) -> Result<()> {
        let Some(robot) = &self.robot else {
            let [only] = &self.parts[..] else { return Ok(()) };
            let error = Error::new(format_args!(
                "`{}` is the only part, so there is no pair to check",
                only.name
            ));
            return Err(error.with_help(match check.split {
                true => "it has one shell; give more files",
                false => "give more files, or make each of its shells a part with --split",
            }));
        };
        let (mut parts, limit) = (self.parts.iter(), MAX_OBSTACLE_REACH * robot.size());
        for file in &self.files {
            let reach = parts
                .by_ref()
                .take(file.parts)
                .map(|it| it.reach_from(&Vec3::zeros()))
                .fold(0.0, f64::max);
            if file.unit.is_none() && check.unit.is_none() && reach > limit {
                let cause = format_args!(
                    "it states no unit, and in metres it would reach {}",
                    self.coordinates.length(reach)
                );
                return Err(
                    Error::at(file.path.display(), cause).with_help("give its unit with --unit")
                );
            }
        }
        Ok(())
    }

    /// The parts that are not a robot's links.
    fn own_meshes(&self) -> &[Part] {
        &self.parts[self.robot.as_ref().map_or(0, |it| it.links.len())..]
    }

    /// The nearest node that holds both.
    fn common_ancestor(&self, mut a: Option<usize>, mut b: Option<usize>) -> Option<usize> {
        while a != b {
            let later = if a > b { &mut a } else { &mut b };
            *later = self.nodes[(*later)?].parent;
        }
        a
    }

    /// How far a part's file may have moved its vertices, relative to one of the nodes that hold it.
    fn rounding_within(&self, part: &Part, holder: Option<usize>) -> f64 {
        let chain = std::iter::successors(Some(part.node), |&node| self.nodes[node].parent);
        let chain = chain.take_while(|&node| Some(node) != holder).map(|node| &self.nodes[node]);
        let of_node = |it: &Node| {
            it.translation_rounding + it.rotation_rounding * part.reach_from(&it.origin)
        };
        part.rounding + chain.map(of_node).sum::<f64>()
    }

    /// How far the files may have moved one of two parts relative to the other.
    pub(super) fn rounding(&self, pair: PartIndices) -> f64 {
        let [a, b] = pair.map(|part| &self.parts[part]);
        let holder = self.common_ancestor(Some(a.node), Some(b.node));
        self.rounding_within(a, holder) + self.rounding_within(b, holder)
    }

    /// A bound on each part's share in the rounding of any pair.
    pub(super) fn rounding_bounds(&self) -> impl Iterator<Item = f64> {
        let nodes = self.parts.iter().map(|part| Some(part.node));
        let root = nodes.reduce(|a, b| self.common_ancestor(a, b)).flatten();
        self.parts.iter().map(move |part| self.rounding_within(part, root))
    }

    pub(super) fn warnings(&self) -> Vec<String> {
        let of_files = self.files.iter().flat_map(|file| {
            file.notes.iter().map(|note| format!("{}: {note}", file.path.display()))
        });
        let mut shapes = HashSet::new();
        let distinct = Vec::from_iter(
            self.own_meshes().iter().filter(|it| shapes.insert(Arc::as_ptr(&it.shape))),
        );
        distinct.par_iter().for_each(|part| _ = part.mesh().notes());
        let mut by_note = Vec::<(&String, Vec<String>)>::new();
        let mut more = 0;
        for (part, note) in
            distinct.iter().flat_map(|it| it.mesh().notes().iter().map(move |note| (it, note)))
        {
            match by_note.iter().position(|it| it.0 == note) {
                Some(known) => by_note[known].1.push(part.name.clone()),
                None if by_note.len() < MAX_NOTES => by_note.push((note, vec![part.name.clone()])),
                None => more += 1,
            }
        }
        let of_parts = by_note.iter().map(|(note, names)| {
            format!("{}{}: {note}", if names.len() > 1 { "each of " } else { "" }, listed(names))
        });
        let mut warnings = Vec::from_iter(of_files.chain(of_parts));
        warnings.extend((more > 0).then(|| {
            let repairs = counted(more, "more repair was made", "more repairs were made");
            format!("{repairs}; `collision-lab inspect` shows a file's")
        }));
        let open = self.own_meshes().iter().filter(|part| !part.mesh().is_closed());
        let open = Vec::from_iter(open.map(|part| part.name.clone()));
        if !open.is_empty() {
            warnings.push(format!(
                "an open surface has no inside, so a part that is buried in {} is not found: {}",
                if open.len() == 1 { "this one" } else { "one of these" },
                listed(&open)
            ));
        }
        warnings
    }
}
