//! The entries of a 3MF package, which is a ZIP archive.

use std::collections::HashMap;
use std::io::{Cursor, Read};

use crate::files::parse::{MAX_FILE_BYTES, ParseError};
use crate::files::xml;
use crate::shape::mesh::soup::PAST_LIMIT;

pub(super) struct Package<'a> {
    archive: zip::ZipArchive<Cursor<&'a [u8]>>,
    /// Each entry's index, by its [`key`].
    indices: HashMap<String, usize>,
    /// How many more bytes may be unpacked.
    allowance: u64,
}

/// The same text for every spelling of an entry's name.
pub(super) fn key(name: &str) -> String {
    let name = percent_encoding::percent_decode_str(name).decode_utf8_lossy().to_lowercase();
    let mut segments = Vec::new();
    for segment in name.split(['/', '\\']) {
        match segment {
            "" | "." => {}
            ".." => drop(segments.pop()),
            _ => segments.push(segment),
        }
    }
    segments.join("/")
}

impl<'a> Package<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, String> {
        let archive = zip::ZipArchive::new(Cursor::new(bytes))
            .map_err(|cause| format!("it is truncated, or is not a 3MF package: {cause}"))?;
        let names = archive.file_names().zip(0..);
        let indices = names.filter_map(|(name, index)| Some((key(&name.ok()?), index))).collect();
        Ok(Self { archive, indices, allowance: MAX_FILE_BYTES })
    }

    pub fn has(&self, name: &str) -> bool {
        self.indices.contains_key(&key(name))
    }

    /// Unpacks an entry and parses its text. An error names the entry and the line.
    pub fn read<T>(
        &mut self,
        name: &str,
        parse: impl FnOnce(&str) -> Result<T, ParseError>,
    ) -> Result<T, String> {
        let index = *self.indices.get(&key(name)).ok_or(format!("the package has no {name}"))?;
        let entry = self.archive.by_index(index).map_err(|cause| format!("{name}: {cause}"))?;
        let (size, mut bytes) = (entry.size(), Vec::new());
        let left = self.allowance.checked_sub(size);
        self.allowance = left.ok_or(format!("it unpacks to more than 2 GiB, {PAST_LIMIT}"))?;
        entry.take(size).read_to_end(&mut bytes).map_err(|cause| format!("{name}: {cause}"))?;
        parse(&crate::files::bytes::decode(&bytes)).map_err(|(line, cause)| match line {
            0 => format!("{name}: {cause}"),
            _ => format!("{name}:{line}: {cause}"),
        })
    }

    /// The name of the entry whose build is the package's.
    pub fn root_model(&mut self) -> Result<String, String> {
        self.read("_rels/.rels", |text| {
            let document = xml::parse(text)?;
            let target = xml::children(document.root_element(), "Relationship")
                .find(|&it| xml::attribute(it, "Type").is_some_and(|it| it.ends_with("/3dmodel")))
                .and_then(|it| xml::attribute(it, "Target"));
            target.map(String::from).ok_or((0, "it names no 3D model".into()))
        })
    }
}
