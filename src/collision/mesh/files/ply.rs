//! PLY, as text or binary of either byte order. Only the vertex positions and the faces are kept.

use super::{ParseError, Soup, lines, number, parse_error};

#[derive(Clone, Copy)]
enum Kind {
    Signed,
    Unsigned,
    Float,
}

/// A kind of number, and its bytes.
type Type = (Kind, usize);

struct Property {
    name: String,
    /// The type of a list's length, if this is a list.
    length: Option<Type>,
    value: Type,
}

struct Element {
    name: String,
    count: usize,
    properties: Vec<Property>,
}

enum Body<'a> {
    Text(Box<dyn Iterator<Item = (usize, &'a str)> + 'a>),
    Binary { rest: &'a [u8], big_endian: bool },
}

const TRUNCATED: &str = "the file is truncated";

impl Body<'_> {
    /// The next value. For text, `line` follows along.
    fn next(&mut self, (kind, size): Type, line: &mut usize) -> Result<f64, String> {
        match self {
            Self::Text(words) => {
                let (at, word) = words.next().ok_or(TRUNCATED)?;
                *line = at;
                number(Some(word))
            }
            Self::Binary { rest, big_endian } => {
                let bytes = rest.split_off(..size).ok_or(TRUNCATED)?;
                let push = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
                let bits = if *big_endian {
                    bytes.iter().fold(0, push)
                } else {
                    bytes.iter().rev().fold(0, push)
                };
                let spare = 64 - 8 * size;
                Ok(match kind {
                    Kind::Unsigned => bits as f64,
                    Kind::Signed => ((bits << spare) as i64 >> spare) as f64,
                    Kind::Float if size == 4 => f32::from_bits(bits as u32).into(),
                    Kind::Float => f64::from_bits(bits),
                })
            }
        }
    }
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
        "float" | "float32" => (Kind::Float, 4),
        "double" | "float64" => (Kind::Float, 8),
        _ => return None,
    })
}

/// The format's name, and the elements.
fn header(text: &str) -> Result<(String, Vec<Element>), ParseError> {
    let (mut format, mut elements) = (String::new(), Vec::<Element>::new());
    for (line, content) in lines(text) {
        let bad = || {
            (
                line,
                format!(
                    "cannot read the header line {:?}",
                    content.chars().take(60).collect::<String>()
                ),
            )
        };
        let (name, length, value) = match content.split_whitespace().collect::<Vec<_>>()[..] {
            ["property", "list", length, value, name] => (name, Some(length), value),
            ["property", value, name] => (name, None, value),
            ["element", name, count] => {
                elements.push(Element {
                    name: name.into(),
                    count: count.parse().map_err(|_| bad())?,
                    properties: Vec::new(),
                });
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
        let property =
            Property { name: name.into(), length, value: type_named(value).ok_or_else(bad)? };
        elements.last_mut().ok_or_else(bad)?.properties.push(property);
    }
    Ok((format, elements))
}

pub(super) fn parse(bytes: &[u8]) -> Result<Soup, ParseError> {
    if bytes.starts_with(&[0xFF, 0xFE]) || bytes.starts_with(&[0xFE, 0xFF]) {
        return parse(crate::base::text::decode(bytes).as_bytes());
    }
    const END: &[u8] = b"end_header";
    let is_end = |at: &usize| {
        bytes[*at..].len() >= END.len()
            && bytes[*at..][..END.len()].eq_ignore_ascii_case(END)
            && b"\r\n".contains(&bytes[at - 1])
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
    let head = String::from_utf8_lossy(&bytes[..end]).to_lowercase();
    let (format, elements) = header(&head)?;
    let rest = &bytes[end + END.len()..];
    let rest = &rest[rest.iter().take_while(|&&byte| byte == b' ').count()..];
    let rest = [&b"\r\n"[..], b"\n", b"\r"]
        .iter()
        .find_map(|ending| rest.strip_prefix(*ending))
        .unwrap_or(rest);
    let (text, above) =
        (String::from_utf8_lossy(if format == "ascii" { rest } else { &[] }), lines(&head).count());
    let mut body = match format.as_str() {
        "ascii" => Body::Text(Box::new(lines(&text).flat_map(|(line, content)| {
            content.split_whitespace().map(move |word| (above + line, word))
        }))),
        "binary_little_endian" | "binary_big_endian" => {
            Body::Binary { rest, big_endian: format.contains("big") }
        }
        _ => {
            return parse_error(
                0,
                "the header has no format: ascii, binary_little_endian or binary_big_endian",
            );
        }
    };
    read(&elements, &mut body)
}

/// Nothing is reserved from the header's counts: every item read uses up some of the file.
fn read(elements: &[Element], body: &mut Body) -> Result<Soup, ParseError> {
    let (mut soup, mut corners, mut faces, mut line) = (Soup::default(), Vec::new(), Vec::new(), 0);
    for Element { name, count, properties } in
        elements.iter().filter(|element| !element.properties.is_empty())
    {
        let place = |wanted: &[&str]| {
            properties.iter().position(|property| wanted.contains(&property.name.as_str()))
        };
        let axes = ["x", "y", "z"].map(|axis| place(&[axis]));
        let indices = place(&["vertex_indices", "vertex_index"]).filter(|_| name == "face");
        if (name == "vertex" && axes.contains(&None)) || (name == "face" && indices.is_none()) {
            return parse_error(
                0,
                "the header must declare x, y and z for vertices, and a vertex_indices list for faces",
            );
        }
        for item in 1..=*count {
            let mut vertex = [0.0; 3];
            let mut read_item = || {
                for (at, property) in properties.iter().enumerate() {
                    let length = property
                        .length
                        .map_or(Ok(1.0), |length| body.next(length, &mut line))
                        .and_then(whole)?;
                    for _ in 0..length {
                        let value = body.next(property.value, &mut line)?;
                        if Some(at) == indices {
                            corners.push(whole(value)?);
                        } else if let Some(k) = axes.iter().position(|&axis| axis == Some(at)) {
                            vertex[k] = value;
                        }
                    }
                }
                if name == "vertex" { soup.vertex(vertex) } else { Ok(()) }
            };
            let read = read_item();
            read.map_err(|cause: String| {
                (line, format!("{name} {item} of the {count} that the header declares: {cause}"))
            })?;
            faces.extend(indices.map(|_| (line, corners.len())));
        }
    }
    let more = match body {
        Body::Text(words) => words.next().map(|(line, _)| line),
        Body::Binary { rest, .. } => (!rest.trim_ascii().is_empty()).then_some(0),
    };
    if let Some(line) = more {
        return parse_error(line, "the file contains more than its header declares");
    }
    let mut first = 0;
    for (number, (line, end)) in (1..).zip(faces) {
        soup.face(&corners[first..end], 0)
            .map_err(|cause| (line, format!("face {number}: {cause}")))?;
        first = end;
    }
    Ok(soup)
}

fn whole(value: f64) -> Result<i64, String> {
    if value.fract() == 0.0 {
        Ok(value as i64)
    } else {
        Err(format!("expected a whole number, found {value}"))
    }
}
