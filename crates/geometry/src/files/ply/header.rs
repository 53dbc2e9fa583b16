//! A PLY header: the format, and the elements with their properties.

use crate::files::parse::{ParseError, lines, parse_error};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Signed,
    Unsigned,
    Float,
}

/// A kind of number, and its bytes.
pub(super) type Type = (Kind, usize);

pub(super) struct Property {
    pub name: String,
    /// The type of a list's length, if this is a list.
    pub length: Option<Type>,
    pub value: Type,
}

pub(super) struct Element {
    pub name: String,
    pub count: usize,
    pub properties: Vec<Property>,
}

pub(super) struct Header {
    pub format: String,
    pub elements: Vec<Element>,
    /// How many lines it has, `end_header` included.
    pub lines: usize,
}

fn type_named(name: &str) -> Option<Type> {
    Some(match name {
        "char" | "int8" => (Kind::Signed, 1),
        "uchar" | "uint8" => (Kind::Unsigned, 1),
        "short" | "int16" => (Kind::Signed, 2),
        "ushort" | "uint16" => (Kind::Unsigned, 2),
        "int" | "int32" => (Kind::Signed, 4),
        "uint" | "uint32" => (Kind::Unsigned, 4),
        "int64" => (Kind::Signed, 8),
        "uint64" => (Kind::Unsigned, 8),
        "float16" => (Kind::Float, 2),
        "float" | "float32" => (Kind::Float, 4),
        "double" | "float64" => (Kind::Float, 8),
        _ => return None,
    })
}

/// The header, and the bytes that follow it.
pub(super) fn split(bytes: &[u8]) -> Result<(Header, &[u8]), ParseError> {
    const END: &[u8] = b"end_header";
    let is_blank = |byte: &&u8| b" \t".contains(byte);
    let is_end = |&at: &usize| {
        bytes[at..].get(..END.len()).is_some_and(|word| word.eq_ignore_ascii_case(END))
            && bytes[..at].iter().rfind(|it| !is_blank(it)).is_some_and(|it| b"\r\n".contains(it))
    };
    let Some(end) = (1..bytes.len()).find(is_end) else {
        return parse_error(
            0,
            if bytes.is_empty() {
                "the file is empty"
            } else {
                "there is no `end_header`: the file is truncated, or is not PLY"
            },
        );
    };
    let rest = &bytes[end + END.len()..];
    let rest = &rest[rest.iter().take_while(is_blank).count()..];
    let rest = [&b"\r\n"[..], b"\n", b"\r"]
        .iter()
        .find_map(|ending| rest.strip_prefix(*ending))
        .unwrap_or(rest);
    Ok((parse(&String::from_utf8_lossy(&bytes[..end]).to_lowercase())?, rest))
}

fn parse(text: &str) -> Result<Header, ParseError> {
    let (mut format, mut elements) = (String::new(), Vec::<Element>::new());
    for (line, content) in lines(text) {
        let bad = || {
            let start: String = content.chars().take(60).collect();
            (line, format!("cannot read the header line {start:?}"))
        };
        // A property's name may have spaces in it, as CloudCompare's scalar fields do.
        let (name, length, value) = match content.split_whitespace().collect::<Vec<_>>()[..] {
            ["property", "list", length, value, ref name @ ..] if !name.is_empty() => {
                (name.join(" "), Some(length), value)
            }
            ["property", value, ref name @ ..] if !name.is_empty() => (name.join(" "), None, value),
            ["element", name, count] => {
                let count = count.parse().map_err(|_| bad())?;
                elements.push(Element { name: name.into(), count, properties: Vec::new() });
                continue;
            }
            ["format", name, ..] => {
                format = name.into();
                continue;
            }
            ["property" | "element", ..] => return Err(bad()),
            _ => continue,
        };
        let length = length.map(|length| type_named(length).ok_or_else(bad)).transpose()?;
        let property = Property { name, length, value: type_named(value).ok_or_else(bad)? };
        elements.last_mut().ok_or_else(bad)?.properties.push(property);
    }
    Ok(Header { format, elements, lines: lines(text).count() })
}
