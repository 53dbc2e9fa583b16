//! The tables of poses and of ignored pairs.

use std::collections::BTreeMap;
use std::path::Path;

use geometry::error::Result;
use geometry::math::pose::Pose;

use super::finding::PartIndices;
use super::parts::Assembly;
use crate::formats::poses::PoseTable;
use crate::formats::table::Table;

#[derive(Default)]
pub(crate) struct Keyframe {
    pub number: u64,
    /// The parts that it places. The others stay where they were.
    pub poses: Vec<(usize, Pose)>,
}

impl Assembly {
    /// In order of their numbers, whatever the order of the rows.
    pub fn read_frames(&self, path: &Path) -> Result<Vec<Keyframe>> {
        let mut rows = PoseTable::open(path)?;
        let mut poses = BTreeMap::new();
        let [frame, part] = ["frame", "part"].map(|name| rows.table().required_column(name));
        let frame = frame?;
        let part = part?;
        while let Some(row) = rows.next().transpose()? {
            let table = rows.table();
            let key @ (frame, part) =
                (table.whole(frame, "frame")?, self.part_in(table, part, "part")?);
            if poses.insert(key, row.pose).is_some_and(|before| before != row.pose) {
                let name = &self.parts[part].name;
                return Err(
                    table.error(format_args!("`{name}` already has another pose in frame {frame}"))
                );
            }
        }
        let mut frames = Vec::<Keyframe>::new();
        for ((number, part), pose) in poses {
            match frames.last_mut().filter(|last| last.number == number) {
                Some(last) => last.poses.push((part, pose)),
                None => frames.push(Keyframe { number, poses: vec![(part, pose)] }),
            }
        }
        Ok(frames)
    }

    pub fn read_ignored(&self, path: &Path) -> Result<Vec<PartIndices>> {
        let mut table = Table::open(path, &["a", "b"])?;
        let mut pairs = Vec::new();
        // With parts of these names, a row `a,b` is a pair.
        table.skips_repeated_headers = self.names.find("a").and(self.names.find("b")).is_err();
        let [a, b] = [table.required_column("a")?, table.required_column("b")?];
        while table.advance()? {
            let a = self.part_in(&table, a, "a")?;
            let b = self.part_in(&table, b, "b")?;
            pairs.extend((a != b).then_some([a.min(b), a.max(b)]));
        }
        pairs.sort_unstable();
        pairs.dedup();
        Ok(pairs)
    }

    fn part_in(&self, table: &Table, column: usize, heading: &str) -> Result<usize> {
        let name = table.text(column);
        if name.is_empty() {
            return Err(table.bad_cell(column, heading, "a part's name"));
        }
        // Our own CSV output puts a quote before a name that a spreadsheet would run.
        let unquoted = || self.names.find(name.strip_prefix('\'')?).ok();
        self.names.find(&name).or_else(|error| unquoted().ok_or_else(|| table.place(error)))
    }
}
