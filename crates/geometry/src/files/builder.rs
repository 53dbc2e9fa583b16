//! Collects what a reader finds, and leaves out, with a note, whatever cannot shape the mesh.

use super::parse::ParseError;
use crate::shape::mesh::soup::{Soup, check_coordinates};
use crate::text::counted;

/// A scan may have millions of invalid vertices, so only the first few keep their own message.
const MAX_CAUSES: usize = 1000;

#[derive(Default)]
pub(super) struct Builder {
    pub soup: Soup,
    /// The index and line of each vertex with no valid position. It is an error to use one.
    invalid: Vec<(i64, usize)>,
    causes: Vec<String>,
    /// Faces with fewer than three corners.
    pub short_faces: u64,
    /// Elements that the file itself calls lines or points.
    pub lines_and_points: u64,
}

impl Builder {
    /// Adds a vertex. One that could not be read still takes its place in the numbering.
    #[inline]
    pub fn vertex(&mut self, read: Result<[f64; 3], String>, line: usize) -> Result<(), String> {
        let position = read.and_then(check_coordinates).unwrap_or_else(|cause| {
            self.invalid.push((self.soup.vertices.len() as i64, line));
            self.causes.extend((self.causes.len() < MAX_CAUSES).then_some(cause));
            [0.0; 3]
        });
        self.soup.vertex(position)
    }

    /// Adds a polygon, whose corners are numbered from `base`. The error for an invalid vertex has
    /// that vertex's line.
    #[inline]
    pub fn face(&mut self, corners: &[i64], base: i64, line: usize) -> Result<(), ParseError> {
        if corners.len() < 3 {
            self.short_faces += 1;
            return Ok(());
        }
        self.soup.face(corners, base).map_err(|cause| (line, cause))?;
        let find = |corner: &i64| self.invalid.binary_search_by_key(&(corner - base), |it| it.0);
        corners.iter().find_map(|it| find(it).ok()).map_or(Ok(()), |at| Err(self.fault(at, base)))
    }

    fn fault(&self, at: usize, base: i64) -> ParseError {
        let (index, line) = self.invalid[at];
        let cause =
            self.causes.get(at).map_or("a coordinate is not a number from -1e30 to 1e30", |it| it);
        (line, format!("vertex {}: {cause}", index + base))
    }

    /// Notes that `count` things were left out, if any were.
    pub fn skipped(&mut self, count: u64, one: &str, many: &str) {
        if count > 0 {
            let verb = if count == 1 { "was" } else { "were" };
            self.soup.notes.push(format!("{} {verb} skipped", counted(count, one, many)));
        }
    }

    pub fn finish(mut self, base: i64) -> Result<Soup, ParseError> {
        if self.soup.faces.is_empty() && !self.invalid.is_empty() {
            return Err(self.fault(0, base));
        }
        self.skipped(
            self.invalid.len() as u64,
            "unused vertex with no valid position",
            "unused vertices with no valid position",
        );
        self.skipped(
            self.short_faces,
            "face with fewer than 3 vertices",
            "faces with fewer than 3 vertices",
        );
        self.skipped(self.lines_and_points, "line or point element", "line or point elements");
        Ok(self.soup)
    }
}
