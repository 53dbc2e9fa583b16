//! Reads a file from memory, and checks its parts.

use std::path::Path;

use crate::files::parser;
use crate::math::Vec3;
use crate::shape::mesh::soup::Soup;

/// A part's name, and the two corners of its AABB.
pub type Part<'a> = (&'a str, [f64; 3], [f64; 3]);

pub fn read(format: &str, bytes: impl AsRef<[u8]>) -> Result<Soup, (usize, String)> {
    parser(format).unwrap()(bytes.as_ref(), Path::new(""))?.flattened().map_err(|cause| (0, cause))
}

/// Returns the notes.
#[track_caller]
pub fn has_parts(format: &str, bytes: impl AsRef<[u8]>, expected: &[Part]) -> String {
    let mut soup = parser(format).unwrap()(bytes.as_ref(), Path::new("")).unwrap();
    let notes = std::mem::take(&mut soup.notes);
    let (shapes, nodes) = soup.into_instances().unwrap();
    let parts = Vec::from_iter(nodes.iter().filter_map(|it| Some((it, &shapes[it.shape?]))));
    let names = Vec::from_iter(parts.iter().map(|it| it.0.name.as_str()));
    assert_eq!(names, Vec::from_iter(expected.iter().map(|it| it.0)));
    for ((node, soup), &(name, low, high)) in parts.iter().zip(expected) {
        let placed = |&at: &u32| (node.matrix * soup.vertices[at as usize].push(1.0)).xyz();
        let used = || soup.faces.as_flattened().iter().map(placed);
        let found = [Vec3::inf, Vec3::sup].map(|pick| used().reduce(|a, b| pick(&a, &b)).unwrap());
        let error = (found[0] - Vec3::from(low)).norm() + (found[1] - Vec3::from(high)).norm();
        assert!(error < 1e-6, "{name}: {found:?}");
    }
    notes.join("; ")
}

/// Returns the line.
#[track_caller]
pub fn refuses(format: &str, bytes: impl AsRef<[u8]>, words: &str) -> usize {
    let (line, cause) = read(format, bytes).err().expect("an error");
    assert!(cause.contains(words), "{cause}");
    line
}
