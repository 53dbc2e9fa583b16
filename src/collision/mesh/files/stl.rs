//! STL, text or binary. The stored normals are ignored: the winding order gives the orientation.

use super::{ParseError, Soup, lines, number, parse_error};

const HEADER: usize = 84;
const RECORD: usize = 50;

pub(super) fn parse(bytes: &[u8]) -> Result<Soup, ParseError> {
    // Many binary files begin with "solid" too, so it is the size and the zero bytes that tell.
    let declared =
        bytes.get(80..HEADER).map(|count| u32::from_le_bytes(count.as_chunks().0[0]) as usize);
    let held = bytes.len().saturating_sub(HEADER) / RECORD;
    let utf16 = bytes.starts_with(&[0xFF, 0xFE]) || bytes.starts_with(&[0xFE, 0xFF]);
    let exact = declared.is_some_and(|count| HEADER + count * RECORD == bytes.len());
    let is_text = utf16 || !bytes.iter().take(512).any(|&byte| byte == 0);
    match declared {
        _ if is_text && !exact => text(&crate::base::text::decode(bytes)),
        None => parse_error(0, "the file is truncated within its 84-byte header"),
        Some(count) if count > held => parse_error(
            0,
            format_args!(
                "the file is truncated: its header declares {count} triangles, and it holds {held}"
            ),
        ),
        Some(count) if count < held => parse_error(
            0,
            format_args!("the header declares {count} triangles, but the file holds {held}"),
        ),
        Some(_) => binary(&bytes[HEADER..]),
    }
}

fn binary(records: &[u8]) -> Result<Soup, ParseError> {
    let mut soup = Soup::default();
    for (index, record) in records.as_chunks::<RECORD>().0.iter().enumerate() {
        let at_triangle = |cause| (0, format!("triangle {}: {cause}", index + 1));
        for corner in record[12..48].as_chunks::<12>().0 {
            soup.vertex([0, 1, 2].map(|k| f32::from_le_bytes(corner.as_chunks().0[k]).into()))
                .map_err(at_triangle)?;
        }
        soup.face(&[0, 1, 2].map(|k| 3 * index as i64 + k), 0).map_err(at_triangle)?;
    }
    Ok(soup)
}

fn text(text: &str) -> Result<Soup, ParseError> {
    let (mut soup, mut corners, mut open, mut last) = (Soup::default(), Vec::new(), false, 0);
    for (line, content) in lines(text).filter(|(_, content)| !content.is_empty()) {
        let (mut words, at_line) = (content.split_whitespace(), |cause| (line, cause));
        last = line;
        // A solid's name may be any words, so they count only once a facet has begun.
        let mut naming = false;
        while let Some(word) = words.next() {
            let is = |keyword: &str| word.eq_ignore_ascii_case(keyword);
            let ends = is("endsolid")
                || (is("end")
                    && words.clone().next().is_some_and(|next| next.eq_ignore_ascii_case("solid")));
            if ends || (is("solid") && !naming) {
                (open, naming) = (!ends, true);
            } else if is("facet")
                && (!naming
                    || words.clone().next().is_some_and(|next| next.eq_ignore_ascii_case("normal")))
            {
                (open, naming) = (true, false);
            } else if is("vertex") && !naming {
                corners.push(soup.vertices.len() as i64);
                let mut next = || number(words.next()).map_err(at_line);
                soup.vertex([next()?, next()?, next()?]).map_err(at_line)?;
            } else if is("endloop") && !naming {
                soup.face(&corners, 0).map_err(at_line)?;
                corners.clear();
            }
        }
    }
    if open || !corners.is_empty() {
        return parse_error(last, "the file is truncated: it ends before `endsolid`");
    }
    Ok(soup)
}
