//! Reads a file from memory, and checks its parts.

use std::path::Path;

use crate::files::parser;
use crate::math::Vec3;
use crate::shape::mesh::soup::Soup;

/// A part's name, and the two corners of its AABB.
pub type Part<'a> = (&'a str, [f64; 3], [f64; 3]);

pub fn read(format: &str, bytes: impl AsRef<[u8]>) -> Result<Soup, (usize, String)> {
    parser(format).unwrap()(bytes.as_ref(), Path::new(""))
}

/// Returns the notes.
#[track_caller]
pub fn has_parts(format: &str, bytes: impl AsRef<[u8]>, expected: &[Part]) -> String {
    let parts = read(format, bytes).unwrap().split();
    let names = Vec::from_iter(parts.iter().map(|it| it.0.as_str()));
    assert_eq!(names, Vec::from_iter(expected.iter().map(|it| it.0)));
    for ((name, soup), &(_, low, high)) in parts.iter().zip(expected) {
        let used = || soup.faces.as_flattened().iter().map(|&at| soup.vertices[at as usize]);
        let found = [Vec3::inf, Vec3::sup].map(|pick| used().reduce(|a, b| pick(&a, &b)).unwrap());
        let error = (found[0] - Vec3::from(low)).norm() + (found[1] - Vec3::from(high)).norm();
        assert!(error < 1e-6, "{name}: {found:?}");
    }
    parts[0].1.notes.join("; ")
}

/// Returns the line.
#[track_caller]
pub fn refuses(format: &str, bytes: impl AsRef<[u8]>, words: &str) -> usize {
    let (line, cause) = read(format, bytes).err().expect("an error");
    assert!(cause.contains(words), "{cause}");
    line
}
