//! Wavefront OBJ: `v` and `f` lines. Textures, normals, groups and materials do not shape a mesh.

use super::{ParseError, Soup, lines, number, parse_error};

pub(super) fn parse(bytes: &[u8]) -> Result<Soup, ParseError> {
    let (text, mut soup) = (crate::base::text::decode(bytes), Soup::default());
    // A face may name a vertex that comes later, so the faces wait: each with its line and its end.
    let (mut corners, mut faces, mut joined) = (Vec::new(), Vec::new(), String::new());
    let mut curved = false;
    for (line, content) in lines(&text) {
        let content = before(content, b'#');
        if let Some(start) = content
            .strip_suffix('\\')
            .filter(|_| !joined.is_empty() || content.starts_with(['v', 'f']))
        {
            joined.extend([start, " "]);
            continue;
        }
        let whole =
            if joined.is_empty() { None } else { Some(std::mem::take(&mut joined) + content) };
        let mut words = whole.as_deref().unwrap_or(content).split_ascii_whitespace();
        let at_line = |cause| (line, cause);
        match words.next() {
            Some("v" | "V") => {
                let mut next = || number(words.next()).map_err(at_line);
                soup.vertex([next()?, next()?, next()?]).map_err(at_line)?;
            }
            Some("f" | "F") => {
                for word in words {
                    let Ok(index) = before(word, b'/').parse::<i64>() else {
                        return parse_error(
                            line,
                            format_args!(
                                "expected a vertex index, found {:?}",
                                word.chars().take(30).collect::<String>()
                            ),
                        );
                    };
                    let counted_back = (soup.vertices.len() as i64 + 1).saturating_add(index);
                    corners.push(if index < 0 && counted_back > 0 { counted_back } else { index });
                }
                faces.push((line, corners.len()));
            }
            Some("surf") => curved = true,
            _ => {}
        }
    }
    if !joined.is_empty() {
        return parse_error(0, "the last line ends in `\\`, so the file is truncated");
    }
    let mut first = 0;
    for (line, end) in faces {
        soup.face(&corners[first..end], 1).map_err(|cause| (line, cause))?;
        first = end;
    }
    soup.notes.extend(curved.then(|| "its free-form surfaces are ignored".into()));
    Ok(soup)
}

fn before(text: &str, mark: u8) -> &str {
    &text[..text.bytes().position(|byte| byte == mark).unwrap_or(text.len())]
}
