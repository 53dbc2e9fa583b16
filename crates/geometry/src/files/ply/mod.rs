//! PLY, as text or binary. Only the vertex positions, the faces and the triangle strips are kept.

mod body;
mod header;

use super::builder::Builder;
use super::parse::{ParseError, parse_error};
use crate::shape::mesh::soup::{Soup, Storage};
use body::{Binary, Body, Layout, Text};
use header::{Element, Kind, Property};

/// What a property is used for.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Coordinate(usize),
    Indices,
    Unused,
}

/// The index that ends one triangle strip and begins the next.
const RESTART: i64 = -1;

pub(super) fn parse(bytes: &[u8]) -> Result<Soup, ParseError> {
    if bytes.starts_with(&[0xFF, 0xFE]) || bytes.starts_with(&[0xFE, 0xFF]) {
        return parse(crate::files::bytes::decode(bytes).as_bytes());
    }
    let (header, rest) = header::split(bytes)?;
    let (mesh, surplus) = match header.format.as_str() {
        "ascii" => {
            let text = String::from_utf8_lossy(rest);
            let read = |layout| read(&header.elements, Text::new(&text, header.lines, layout));
            match read(Layout::Free) {
                Ok((mesh, None)) if mesh.short_faces == 0 => (mesh, None),
                mismatch => {
                    drop(mismatch);
                    read(Layout::ItemPerLine)?
                }
            }
        }
        format @ ("binary_little_endian" | "binary_big_endian") => {
            let (mut mesh, surplus) =
                read(&header.elements, Binary { rest, big_endian: format.contains("big") })?;
            let mut properties = header.elements.iter().flat_map(|it| &it.properties);
            if properties.any(|it| it.name == "x" && it.value == (Kind::Float, 4)) {
                mesh.soup.storage = Storage::F32;
            }
            (mesh, surplus)
        }
        _ => {
            return parse_error(
                0,
                "the header has no format: ascii, binary_little_endian or binary_big_endian",
            );
        }
    };
    // Surplus data together with missing faces means that the header does not describe the file.
    match surplus.filter(|_| mesh.short_faces > 0 || mesh.soup.faces.is_empty()) {
        Some(line) => parse_error(line, "the file contains more than its header declares"),
        None => mesh.finish(0),
    }
}

fn roles(Element { name, properties, .. }: &Element) -> Result<Vec<Role>, ParseError> {
    let place = |wanted: &[&str]| properties.iter().position(|it| wanted.contains(&&*it.name));
    let is_index_list = |it: &Property| it.length.is_some() && it.value.0 != Kind::Float;
    let used = match name.as_str() {
        "vertex" => {
            Vec::from_iter((0..3).map(|k| (place(&[["x", "y", "z"][k]]), Role::Coordinate(k))))
        }
        "face" | "tristrips" => {
            let named = place(&["vertex_indices", "vertex_index"]);
            vec![(named.or_else(|| properties.iter().position(is_index_list)), Role::Indices)]
        }
        _ => Vec::new(),
    };
    let mut roles = vec![Role::Unused; properties.len()];
    for (place, role) in used {
        let cause =
            "the header must declare x, y and z for vertices, and a vertex_indices list for faces";
        roles[place.ok_or((0, cause.into()))?] = role;
    }
    Ok(roles)
}

/// The mesh, and the line of any data past the last item. Nothing is reserved from the header's
/// counts: every item read uses up some of the file.
fn read(elements: &[Element], mut body: impl Body) -> Result<(Builder, Option<usize>), ParseError> {
    // The faces may come before the vertices, so they wait.
    let mut mesh = Builder::default();
    let mut corners = Vec::new();
    let mut lists = Vec::new();
    for element in elements.iter().filter(|it| it.count > 0 && !it.properties.is_empty()) {
        let (Element { name, count, .. }, roles) = (element, roles(element)?);
        let (has_indices, strips) = (roles.contains(&Role::Indices), name == "tristrips");
        for item in 1..=*count {
            let read = read_item(element, &roles, &mut body, &mut corners);
            let line = body.line();
            read.and_then(|it| if name == "vertex" { mesh.vertex(it, line) } else { Ok(()) })
                .map_err(|cause| {
                    (
                        line,
                        format!("{name} {item} of the {count} that the header declares: {cause}"),
                    )
                })?;
            lists.extend(has_indices.then_some((line, corners.len(), strips)));
        }
        mesh.lines_and_points += if name == "edge" { *count as u64 } else { 0 };
    }
    let (surplus, mut first) = (body.finish(&mut mesh), 0);
    for (number, (line, end, strips)) in (1..).zip(lists) {
        let (name, added) = match strips {
            true => ("strip", add_strips(&mut mesh, &corners[first..end], line)),
            false => ("face", mesh.face(&corners[first..end], 0, line)),
        };
        added.map_err(|(line, cause)| (line, format!("{name} {number}: {cause}")))?;
        first = end;
    }
    Ok((mesh, surplus))
}

/// Appends an item's vertex indices to `corners`, and returns its position or why it has none.
fn read_item(
    element: &Element,
    roles: &[Role],
    body: &mut impl Body,
    corners: &mut Vec<i64>,
) -> Result<Result<[f64; 3], String>, String> {
    body.begin_item()?;
    let mut position = Ok([0.0; 3]);
    for (property, &role) in element.properties.iter().zip(roles) {
        if role == Role::Unused && body.item_has_ended() {
            continue;
        }
        let length = property.length.map_or(Ok(1), |length| whole(body.value(length)??))?;
        let length = u64::try_from(length).map_err(|_| format!("a list's length is {length}"))?;
        for _ in 0..length {
            match role {
                Role::Unused => body.skip(property.value)?,
                Role::Coordinate(k) => match (body.value(property.value)?, &mut position) {
                    (Ok(value), Ok(position)) => position[k] = value,
                    (Err(cause), Ok(_)) => position = Err(cause),
                    (_, Err(_)) => {}
                },
                Role::Indices => {
                    let index = whole(body.value(property.value)??)?;
                    // An unsigned type stores -1 as its largest value.
                    let wraps = matches!(
                        (property.value, index),
                        ((Kind::Unsigned, 2), 0xFFFF) | ((Kind::Unsigned, 4), 0xFFFF_FFFF)
                    );
                    corners.push(if wraps && element.name == "tristrips" {
                        RESTART
                    } else {
                        index
                    });
                }
            }
        }
    }
    Ok(position)
}

fn add_strips(mesh: &mut Builder, indices: &[i64], line: usize) -> Result<(), ParseError> {
    for strip in indices.split(|&index| index == RESTART).filter(|strip| !strip.is_empty()) {
        mesh.short_faces += u64::from(strip.len() < 3);
        for (at, &[a, b, c]) in strip.array_windows().enumerate() {
            // A repeated index only joins two strips, or changes the direction of one.
            if a != b && b != c && a != c {
                mesh.face(&if at % 2 == 0 { [a, b, c] } else { [b, a, c] }, 0, line)?;
            }
        }
    }
    Ok(())
}

fn whole(value: f64) -> Result<i64, String> {
    if value.fract() == 0.0 {
        Ok(value as i64)
    } else {
        Err(format!("expected a whole number, found {value}"))
    }
}
