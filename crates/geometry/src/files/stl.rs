//! STL, text or binary. The stored normals are ignored: the winding order gives the orientation.

use super::builder::Builder;
use super::parse::{MAX_NAME, ParseError, lines, number, parse_error};
use super::plain_text::parse_lines;
use crate::shape::mesh::edges::open_edges;
use crate::shape::mesh::soup::{Division, Soup, Storage, check_coordinates};
use crate::shape::mesh::weld::merge_equal;
use crate::text::{counted, grouped};

const HEADER: usize = 84;
const RECORD: usize = 50;
/// What programs fill the rest of a block with. 0x1A is the DOS end-of-file mark.
const PADDING: &[u8] = b"\0 \r\n\x1a\xff";

type Record = [u8; RECORD];

pub(super) fn parse(bytes: &[u8]) -> Result<Soup, ParseError> {
    // Many binary files begin with "solid" too, so it is the size and the zero bytes that tell.
    let declared =
        bytes.get(80..HEADER).map(|count| u32::from_le_bytes(count.as_chunks().0[0]) as usize);
    let utf16 = bytes.starts_with(&[0xFF, 0xFE]) || bytes.starts_with(&[0xFE, 0xFF]);
    let exact = declared.is_some_and(|count| HEADER + count * RECORD == bytes.len());
    let start = &bytes[..bytes.len().min(512)];
    // A text file may pad its name with zero bytes.
    let has_keyword = start.windows(7).skip(HEADER).any(|it| it.eq_ignore_ascii_case(b"vertex "));
    match declared {
        _ if !exact && (utf16 || has_keyword || !start.contains(&0)) => parse_lines(bytes, text),
        None => parse_error(0, "the file is truncated within its 84-byte header"),
        Some(declared) => binary(declared, &bytes[HEADER..]),
    }
}

fn binary(declared: usize, body: &[u8]) -> Result<Soup, ParseError> {
    let records = body.as_chunks::<RECORD>().0;
    let truncated = || {
        let held = records.len();
        let cause = format!(
            "the file is truncated: its header declares {declared} triangles, and it holds {held}"
        );
        (0, cause)
    };
    // A program that cannot seek back to the header leaves one of these in it.
    let unset = declared == 0 || declared == u32::MAX as usize;
    let count = if unset {
        triangle_count(0, body)?
    } else if declared <= records.len() {
        triangle_count(declared, body)?
    } else if body.len().is_multiple_of(RECORD) && !body.is_empty() {
        records.len()
    } else {
        return Err(truncated());
    };
    let mut mesh = Builder::default();
    mesh.soup.storage = Storage::F32;
    for (index, record) in records[..count].iter().enumerate() {
        let at_triangle = |cause| (0, format!("triangle {}: {cause}", index + 1));
        for corner in corners(record) {
            mesh.soup.vertex(corner).map_err(at_triangle)?;
        }
        mesh.soup.face(&[0, 1, 2].map(|k| 3 * index as i64 + k), 0).map_err(at_triangle)?;
    }
    if count < declared && !unset {
        // Only a closed surface shows that the count is wrong, and that nothing is missing.
        merge_equal(&mut mesh.soup);
        if !open_edges(&mesh.soup.faces).is_empty() {
            return Err(truncated());
        }
    }
    if count != declared {
        mesh.soup.notes.push(format!(
            "the header declares {}, but the file holds {}, which were all read",
            counted(declared as u64, "triangle", "triangles"),
            grouped(count as u64)
        ));
    }
    let rest = (body.len() - count * RECORD) as u64;
    mesh.skipped(rest, "byte after the last triangle", "bytes after the last triangle");
    mesh.finish(0)
}

fn corners(record: &Record) -> [[f64; 3]; 3] {
    let floats = record[12..48].as_chunks::<4>().0;
    [0, 3, 6].map(|first| [0, 1, 2].map(|k| f32::from_le_bytes(floats[first + k]).into()))
}

/// How many triangles `body` holds, given that the first `known` records are triangles. What
/// follows those may be more triangles, padding, or a trailer such as a name or a thumbnail.
fn triangle_count(known: usize, body: &[u8]) -> Result<usize, ParseError> {
    let records = body.as_chunks::<RECORD>().0;
    let is_filler = |bytes: &[u8]| {
        let text = bytes.iter().rposition(|byte| !PADDING.contains(byte)).map_or(0, |at| at + 1);
        bytes[..text].iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace())
    };
    let end = records[known..].iter().rposition(|it| !is_filler(it)).map_or(0, |at| at + 1) + known;
    if known > 0 && end == known {
        return Ok(known);
    }
    // Other data, read as floats, soon has a value out of all proportion to the mesh.
    let extent =
        |record: &Record| corners(record).as_flattened().iter().fold(0.0, |a, b| b.abs().max(a));
    let limit = 1e6 * records[..known].iter().map(extent).fold(0.0, f64::max);
    let is_triangle = |record: &Record| {
        extent(record) <= limit
            && corners(record).into_iter().all(|it| check_coordinates(it).is_ok())
    };
    if known > 0 && !records[known..end].iter().all(is_triangle) {
        Ok(known)
    } else if is_filler(body.as_chunks::<RECORD>().1) {
        Ok(end)
    } else {
        parse_error(0, format_args!("the file is truncated within triangle {}", records.len() + 1))
    }
}

fn text(text: &str) -> Result<Soup, ParseError> {
    let mut mesh = Builder::default();
    let mut corners = Vec::new();
    let mut open = false;
    let mut last = 0;
    for (line, content) in lines(text).filter(|(_, content)| !content.is_empty()) {
        let is_space = |c: char| c.is_whitespace() || c == '\0' || c == '\x1a';
        let mut words = content.split(is_space).filter(|word| !word.is_empty());
        let at_line = |cause| (line, cause);
        last = line;
        // A solid's name may be any words, so they count only once a facet has begun.
        let mut naming = false;
        while let Some(word) = words.next() {
            let is = |keyword: &str| word.eq_ignore_ascii_case(keyword);
            let before = |keyword: &str| {
                words.clone().next().is_some_and(|it| it.eq_ignore_ascii_case(keyword))
            };
            let ends = is("endsolid") || (is("end") && before("solid"));
            let begins_facet = is("facet") && (!naming || before("normal"));
            // Some programs leave out `endloop`, or write it as two words.
            let ends_facet = begins_facet || (!naming && (is("endloop") || is("endfacet")));
            if ends_facet && !corners.is_empty() {
                mesh.face(&corners, 0, line)?;
                corners.clear();
            }
            if is("solid") && !naming {
                mesh.soup.begin_object(&solid_name(words.clone()));
            }
            if ends || (is("solid") && !naming) {
                (open, naming) = (!ends, true);
            } else if begins_facet {
                (open, naming) = (true, false);
            } else if is("vertex") && !naming {
                corners.push(mesh.soup.vertices.len() as i64);
                let mut next = || number(words.next()).map_err(at_line);
                mesh.soup.vertex([next()?, next()?, next()?]).map_err(at_line)?;
            }
        }
    }
    if open || !corners.is_empty() {
        return parse_error(last, "the file is truncated: it ends before `endsolid`");
    }
    mesh.soup.division = Division::Solids;
    // A lone solid is often named after the program that wrote it, so its file's name is better.
    if mesh.soup.objects.iter().filter(|it| it.0 < mesh.soup.faces.len()).count() < 2 {
        mesh.soup.objects.clear();
    }
    mesh.finish(0)
}

/// The words after `solid`, up to the first facet if that is on the same line.
fn solid_name<'a>(words: impl Iterator<Item = &'a str>) -> String {
    let words = Vec::from_iter(words.take(MAX_NAME));
    let facet = words.array_windows().position(|[first, second]| {
        first.eq_ignore_ascii_case("facet") && second.eq_ignore_ascii_case("normal")
    });
    words[..facet.unwrap_or(words.len())].join(" ")
}
