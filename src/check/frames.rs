//! The table of poses, and where it puts each part in each frame.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use geometry::error::{Error, Result};
use geometry::files::rounding::decimal_rounding;
use geometry::math::Vec3;
use geometry::math::motion::Motion;
use geometry::math::pose::Pose;

use super::assembly::Assembly;
use super::names::find_in_cell;
use crate::formats::poses::PoseTable;

/// The rows of a table of poses. They are read before the parts, whose unit they may decide.
pub(super) struct PoseRows {
    path: PathBuf,
    names: Vec<String>,
    rows: Vec<Row>,
}

struct Row {
    line: u64,
    frame: u64,
    name: usize,
    pose: Pose,
    /// The stated units of x, y and z.
    units: [Option<&'static str>; 3],
}

/// The poses of one part or sub-assembly, each with the index of the frame that sets it.
struct Track {
    parts: Vec<usize>,
    poses: Vec<(usize, Pose)>,
}

pub(crate) struct Frames {
    /// In order.
    pub numbers: Vec<u64>,
    tracks: Vec<Track>,
    /// The tracks that move each part, the outermost first.
    of_parts: Vec<Vec<usize>>,
    /// The tracks that each frame sets.
    of_frames: Vec<Vec<usize>>,
    /// How far the table's digits may have moved a position.
    pub(super) rounding: f64,
    /// A robot's configuration in each frame.
    waypoints: Vec<Vec<f64>>,
}

impl PoseRows {
    pub fn read(path: &Path) -> Result<Self> {
        let mut poses = PoseTable::open(path)?.with_mixed_units();
        let [frame, part] = ["frame", "part"].map(|name| poses.table().required_column(name));
        let [frame, part] = [frame?, part?];
        let (mut rows, mut numbers) = (Vec::new(), HashMap::new());
        while let Some(row) = poses.next().transpose()? {
            let (table, count) = (poses.table(), numbers.len());
            let name = table.text(part);
            if name.is_empty() {
                return Err(table.bad_cell(part, "part", "a part's name"));
            }
            let name = *numbers.entry(name.into_owned()).or_insert(count);
            let (line, frame) = (table.line(), table.whole(frame, "frame")?);
            rows.push(Row { line, frame, name, pose: row.pose, units: poses.units() });
        }
        let mut names = vec![String::new(); numbers.len()];
        numbers.into_iter().for_each(|(name, number)| names[number] = name);
        Ok(Self { path: path.into(), names, rows })
    }

    pub fn stated_units(&self) -> Vec<(&Path, &'static str)> {
        let units = self.rows.iter().flat_map(|row| row.units).flatten();
        let units = std::collections::BTreeSet::from_iter(units).into_iter();
        units.map(|unit| (self.path.as_path(), unit)).collect()
    }

    /// In order of their numbers, whatever the order of the rows.
    pub fn frames(&self, assembly: &Assembly) -> Result<Frames> {
        let mut numbers = Vec::from_iter(self.rows.iter().map(|row| row.frame));
        numbers.sort_unstable();
        numbers.dedup();
        let mut items = vec![None; self.names.len()];
        let mut poses = BTreeMap::<usize, BTreeMap<usize, Pose>>::new();
        let mut greatest_scale = 0.0_f64;
        for row in &self.rows {
            let at_row =
                |error: Error| error.placed(format_args!("{}:{}", self.path.display(), row.line));
            let name = &self.names[row.name];
            if items[row.name].is_none() {
                items[row.name] = Some(find_in_cell(&assembly.names, name).map_err(at_row)?);
            }
            let scales = Vec3::from(row.units.map(|unit| assembly.coordinates.scale_from(unit)));
            greatest_scale = greatest_scale.max(scales.max());
            let pose = Pose { position: row.pose.position.component_mul(&scales), ..row.pose };
            let frame = numbers.partition_point(|&it| it < row.frame);
            for &item in items[row.name].iter().flatten() {
                if poses.entry(item).or_default().insert(frame, pose).is_some_and(|it| it != pose) {
                    let cause =
                        format_args!("`{name}` already has another pose in frame {}", row.frame);
                    return Err(at_row(Error::new(cause)));
                }
            }
        }
        let tracks = poses.into_iter().map(|(item, poses)| Track {
            parts: assembly.names.parts_of(item).to_vec(),
            poses: poses.into_iter().collect(),
        });
        let positions = Vec::from_iter(self.rows.iter().map(|row| row.pose.position));
        let rounding = decimal_rounding(&positions) * greatest_scale;
        Ok(Frames { rounding, ..Frames::new(numbers, tracks.collect(), assembly.parts.len()) })
    }
}

impl Frames {
    fn new(numbers: Vec<u64>, tracks: Vec<Track>, parts: usize) -> Self {
        let (mut of_parts, mut of_frames) =
            (vec![Vec::new(); parts], vec![Vec::new(); numbers.len()]);
        for (index, track) in tracks.iter().enumerate() {
            track.parts.iter().for_each(|&part| of_parts[part].push(index));
            track.poses.iter().for_each(|&(frame, _)| of_frames[frame].push(index));
        }
        Self { numbers, tracks, of_parts, of_frames, rounding: 0.0, waypoints: Vec::new() }
    }

    /// One frame, with every part where its file puts it.
    pub(super) fn still(parts: usize) -> Self {
        Self::new(vec![0], Vec::new(), parts)
    }

    pub(super) fn of_waypoints(waypoints: Vec<Vec<f64>>, parts: usize) -> Self {
        let frames = Self::new((0..waypoints.len() as u64).collect(), Vec::new(), parts);
        Self { waypoints, ..frames }
    }

    /// A robot's configurations in the frame of this index, and in the next if there is one.
    pub(super) fn waypoints(&self, frame: usize) -> [&[f64]; 2] {
        [frame, (frame + 1).min(self.len() - 1)].map(|it| self.waypoints[it].as_slice())
    }

    /// Where a part's mesh is, at a time from 0 at a frame to 1 at the next.
    pub(super) fn place(&self, assembly: &Assembly, part: usize, frame: usize, time: f64) -> Pose {
        let Some((robot, &link)) =
            assembly.robot.as_ref().and_then(|it| Some((&it.robot, it.links.get(part)?)))
        else {
            return self.motion(assembly, part, frame).at(time);
        };
        let [start, end] = self.waypoints(frame);
        let q = Vec::from_iter(start.iter().zip(end).map(|(from, to)| from + (to - from) * time));
        let pose = robot.link_poses(&q).expect("the waypoints were checked")[link];
        Pose { position: pose.position * assembly.coordinates.scale_from(Some("m")), ..pose }
    }

    pub fn len(&self) -> usize {
        self.numbers.len()
    }

    /// What the table does to a part in the frame of this index, on top of its place in its file.
    pub(super) fn pose(&self, part: usize, frame: usize) -> Pose {
        let latest = |&track: &usize| {
            let poses = &self.tracks[track].poses;
            Some(poses[poses.partition_point(|it| it.0 <= frame).checked_sub(1)?].1)
        };
        self.of_parts[part]
            .iter()
            .filter_map(latest)
            .reduce(|outer, inner| outer * inner)
            .unwrap_or_default()
    }

    pub(super) fn is_posed(&self, part: usize) -> bool {
        !self.of_parts[part].is_empty()
    }

    /// The parts whose pose in a frame differs from that in the frame before, in order.
    pub(super) fn moved(&self, frame: usize) -> Vec<usize> {
        let parts = self.of_frames[frame].iter().flat_map(|&track| &self.tracks[track].parts);
        let mut parts = Vec::from_iter(parts.copied());
        parts.sort_unstable();
        parts.dedup();
        parts.retain(|&part| self.pose(part, frame) != self.pose(part, frame - 1));
        parts
    }

    /// The motion of a part's mesh from one frame to the next. After the last frame it is still.
    pub(super) fn motion(&self, assembly: &Assembly, part: usize, frame: usize) -> Motion {
        let [start, end] =
            [frame, frame + 1].map(|it| self.pose(part, it) * assembly.parts[part].placement);
        Motion::screw(&start, &end)
    }
}
