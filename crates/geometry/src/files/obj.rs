//! Wavefront OBJ: vertices, faces, and the names of objects or groups.

use super::builder::Builder;
use super::parse::{ParseError, lines, number, parse_error};
use super::plain_text::parse_lines;
use crate::shape::mesh::soup::{Division, Soup};

pub(super) fn parse(bytes: &[u8]) -> Result<Soup, ParseError> {
    parse_lines(bytes, read)
}

fn read(text: &str) -> Result<Soup, ParseError> {
    let mut mesh = Builder::default();
    let mut faces = Faces::default();
    let (mut corners, mut joined) = (Vec::new(), String::new());
    let (mut curved, mut after_backslash) = (false, false);
    let (mut objects, mut groups) = (Vec::new(), Vec::new());
    let mut lines = lines(text).peekable();
    while let Some((line, uncut)) = lines.next() {
        if joined.is_empty() && !after_backslash {
            // Nearly every line is one of these, and needs none of the care below.
            if let Some(position) = plain_vertex(uncut) {
                mesh.vertex(Ok(position), line).map_err(|cause| (line, cause))?;
                continue;
            } else if let Some(corners) = plain_triangle(uncut) {
                faces.add(&corners, line, &mut mesh)?;
                continue;
            }
        }
        let content = without_comment(uncut);
        // A `#` within a word is part of a name, as in `Component#2`.
        let name = || uncut.split(" #").next().and_then(|it| it.get(1..)).unwrap_or_default();
        if let Some(start) = content
            .strip_suffix('\\')
            .filter(|_| !joined.is_empty() || content.starts_with(['v', 'f', 'V', 'F']))
        {
            joined.extend([start, " "]);
            continue;
        }
        // After a name, `\` may continue the line or end a Windows path. The next line counts
        // only if it is a whole vertex or face.
        let may_be_name = std::mem::replace(&mut after_backslash, content.ends_with('\\'));
        // A last line with no line ending may have been cut short, so it must be whole.
        let may_be_cut = lines.peek().is_none();
        let whole =
            if joined.is_empty() { None } else { Some(std::mem::take(&mut joined) + content) };
        let mut words = whole.as_deref().unwrap_or(content).split_ascii_whitespace();
        match words.next() {
            Some("v" | "V") => match position(words) {
                Err(_) if may_be_name => {}
                Err(cause) if may_be_cut => return parse_error(line, cause),
                read => mesh.vertex(read, line).map_err(|cause| (line, cause))?,
            },
            Some("f" | "F") => {
                let vertices = mesh.soup.vertices.len() as i64;
                corners.clear();
                let read = words.try_for_each(|it| index(it, vertices).map(|it| corners.push(it)));
                let short = corners.len() < 3;
                match read {
                    _ if may_be_name && (short || read.is_err()) => {}
                    Err(cause) => return parse_error(line, cause),
                    Ok(()) if short && may_be_cut => {
                        return parse_error(line, "the file is truncated within its last face");
                    }
                    Ok(()) => faces.add(&corners, line, &mut mesh)?,
                }
            }
            Some("l" | "L" | "p" | "P") if !may_be_name => mesh.lines_and_points += 1,
            Some("o" | "O") if !may_be_name => objects.push((faces.place(&mesh), name())),
            Some("g" | "G") if !may_be_name => groups.push((faces.place(&mesh), name())),
            Some("surf") => curved = true,
            Some(word) if !may_be_name && hides_keyword(word) => {
                let start: String = word.chars().take(30).collect();
                return parse_error(line, format_args!("expected `v` or `f`, found {start:?}"));
            }
            _ => {}
        }
    }
    if !joined.is_empty() {
        return parse_error(0, "the last line ends in `\\`, so the file is truncated");
    }
    mesh.soup.division = if objects.is_empty() { Division::Groups } else { Division::Objects };
    faces.finish(if objects.is_empty() { groups } else { objects }, &mut mesh)?;
    mesh.soup.notes.extend(curved.then(|| "its free-form surfaces are ignored".into()));
    mesh.finish(1)
}

/// A face may name a vertex that comes later. It then waits for the end of the file, as do all after it.
#[derive(Default)]
struct Faces {
    corners: Vec<i64>,
    /// Each one's line, and where its corners end.
    waiting: Vec<(usize, usize)>,
}

/// A place among the faces.
#[derive(Clone, Copy)]
struct Place {
    triangles: usize,
    waiting: usize,
}

impl Faces {
    #[inline]
    fn add(&mut self, corners: &[i64], line: usize, mesh: &mut Builder) -> Result<(), ParseError> {
        let known = 1..=mesh.soup.vertices.len() as i64;
        if self.waiting.is_empty() && corners.iter().all(|it| known.contains(it)) {
            return mesh.face(corners, 1, line);
        }
        self.corners.extend_from_slice(corners);
        self.waiting.push((line, self.corners.len()));
        Ok(())
    }

    fn place(&self, mesh: &Builder) -> Place {
        Place { triangles: mesh.soup.faces.len(), waiting: self.waiting.len() }
    }

    /// Adds the faces that wait, and begins an object at each name.
    fn finish(self, names: Vec<(Place, &str)>, mesh: &mut Builder) -> Result<(), ParseError> {
        let mut names = names.into_iter().peekable();
        while let Some((place, name)) = names.next_if(|it| it.0.triangles < mesh.soup.faces.len()) {
            mesh.soup.begin_object_at(place.triangles, name);
        }
        let mut first = 0;
        for (face, &(line, end)) in self.waiting.iter().enumerate() {
            while let Some((_, name)) = names.next_if(|it| it.0.waiting == face) {
                mesh.soup.begin_object(name);
            }
            mesh.face(&self.corners[first..end], 1, line)?;
            first = end;
        }
        Ok(())
    }
}

/// A line of `v` and three ordinary numbers.
#[inline]
fn plain_vertex(line: &str) -> Option<[f64; 3]> {
    let mut words = line.strip_prefix("v ")?.split_ascii_whitespace();
    let mut next = || words.next()?.parse().ok();
    Some([next()?, next()?, next()?]).filter(|_| words.next().is_none())
}

/// A line of `f` and three corners, such as `7` or `7/1/2`, with one space before each.
#[inline]
fn plain_triangle(line: &str) -> Option<[i64; 3]> {
    let mut rest = line.as_bytes().strip_prefix(b"f")?;
    let mut corners = [0; 3];
    for corner in &mut corners {
        rest = rest.strip_prefix(b" ").filter(|it| it.first().is_some_and(u8::is_ascii_digit))?;
        while let [digit @ b'0'..=b'9', after @ ..] = rest
            && *corner < 1 << 40
        {
            (*corner, rest) = (10 * *corner + i64::from(digit - b'0'), after);
        }
        if rest.first() == Some(&b'/') {
            rest = &rest[rest.iter().take_while(|it| matches!(it, b'/'..=b'9')).count()..];
        }
    }
    rest.is_empty().then_some(corners)
}

/// Whether a word is `v` or `f` joined to something such as a no-break space, so that ignoring its
/// line would lose a vertex or a face.
fn hides_keyword(word: &str) -> bool {
    let is_foreign = |character: char| !character.is_ascii();
    let keyword = word.trim_start_matches(is_foreign).split(is_foreign).next();
    matches!(keyword, Some("v" | "V" | "f" | "F"))
}

fn position<'a>(mut words: impl Iterator<Item = &'a str>) -> Result<[f64; 3], String> {
    Ok([number(words.next())?, number(words.next())?, number(words.next())?])
}

/// The vertex of a corner such as `7/1/2`. A negative index counts back from the last of `vertices`.
fn index(word: &str, vertices: i64) -> Result<i64, String> {
    let digits = &word[..word.bytes().position(|byte| byte == b'/').unwrap_or(word.len())];
    // Scripts that hold their indices as floats write `7.0`.
    let as_float = || number(Some(digits)).ok().filter(|it| it.fract() == 0.0).map(|it| it as i64);
    let index = digits.parse().ok().or_else(as_float).ok_or_else(|| {
        format!("expected a vertex index, found {:?}", word.chars().take(30).collect::<String>())
    })?;
    let counted_back = (vertices + 1).saturating_add(index);
    Ok(if index < 0 && counted_back > 0 { counted_back } else { index })
}

/// Microsoft's C library wrote NaN and infinity as `1.#QNAN` and `1.#INF`, which are not 1.
fn without_comment(line: &str) -> &str {
    match line.split_once('#') {
        Some((start, rest)) if !(start.ends_with("1.") && rest.starts_with(['I', 'Q', 'S'])) => {
            start
        }
        _ => line,
    }
}
