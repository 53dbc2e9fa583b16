//! The triangles of one COLLADA `<geometry>`.

use roxmltree::Node;

use super::library::Library;
use crate::files::builder::Builder;
use crate::files::parse::{ParseError, number};
use crate::files::xml;

pub(super) fn read<'a>(
    library: &Library<'a>,
    geometry: Node<'a, 'a>,
) -> Result<Builder, ParseError> {
    let mut builder = Builder::default();
    for shape in xml::elements(geometry) {
        match shape.tag_name().name() {
            "mesh" => add_mesh(&mut builder, library, shape)?,
            "spline" => builder.lines_and_points += 1,
            "asset" | "extra" => {}
            _ => return Err(xml::error(shape, "it is not supported; export it as a plain mesh")),
        }
    }
    Ok(builder)
}

fn add_mesh<'a>(
    builder: &mut Builder,
    library: &Library<'a>,
    mesh: Node<'a, 'a>,
) -> Result<(), ParseError> {
    for primitive in xml::elements(mesh) {
        match primitive.tag_name().name() {
            "triangles" | "polylist" | "polygons" | "tristrips" | "trifans" => {
                if builder.soup.vertices.is_empty() && xml::child(primitive, "p").is_some() {
                    add_vertices(builder, library, mesh)?;
                }
                add_faces(builder, primitive)?;
            }
            "lines" | "linestrips" => builder.lines_and_points += 1,
            _ => {}
        }
    }
    Ok(())
}

fn input<'a>(parent: Node<'a, 'a>, semantic: &str) -> Result<Node<'a, 'a>, ParseError> {
    xml::children(parent, "input")
        .find(|&it| xml::attribute(it, "semantic") == Some(semantic))
        .ok_or_else(|| xml::error(parent, format_args!("it has no {semantic} input")))
}

fn required<'a>(parent: Node<'a, 'a>, name: &str) -> Result<Node<'a, 'a>, ParseError> {
    xml::child(parent, name).ok_or_else(|| xml::error(parent, format_args!("it has no <{name}>")))
}

fn add_vertices<'a>(
    builder: &mut Builder,
    library: &Library<'a>,
    mesh: Node<'a, 'a>,
) -> Result<(), ParseError> {
    let source =
        library.follow(input(required(mesh, "vertices")?, "POSITION")?, "source", "source")?;
    let accessor = required(required(source, "technique_common")?, "accessor")?;
    let own_array = xml::child(source, "float_array").or_else(|| xml::child(source, "int_array"));
    let array = own_array.map_or_else(|| library.follow(accessor, "source", "float_array"), Ok)?;
    // A parameter with no name is a value to pass over.
    let parameters = xml::children(accessor, "param").enumerate();
    let mut columns = parameters.filter(|it| xml::attribute(it.1, "name").is_some()).map(|it| it.0);
    let stride = xml::whole(accessor, "stride")?.unwrap_or(1);
    let columns = match [columns.next(), columns.next(), columns.next()] {
        [Some(x), Some(y), Some(z)] => [x, y, z],
        _ => [0, 1, 2],
    };
    if columns[2] >= stride {
        return Err(xml::error(accessor, "its stride is too small for x, y and z"));
    }
    let mut words = xml::words(array).skip(xml::whole(accessor, "offset")?.unwrap_or(0));
    let count = xml::whole(accessor, "count")?;
    let count = count.ok_or_else(|| xml::error(accessor, "it has no count"))?;
    for index in 0..count {
        let mut position = [0.0; 3];
        let mut found = 0;
        for (column, word) in words.by_ref().take(stride).enumerate() {
            if let Some(axis) = columns.iter().position(|&it| it == column) {
                position[axis] = number(Some(word)).map_err(|cause| xml::error(array, cause))?;
                found += 1;
            }
        }
        let added = match found {
            3 => builder.soup.vertex(position),
            _ => Err(format!("the array ends, and its accessor declares {count} vertices")),
        };
        added.map_err(|cause| xml::error(array, format_args!("vertex {index}: {cause}")))?;
    }
    Ok(())
}

fn index(list: Node, word: &str) -> Result<u32, ParseError> {
    word.parse()
        .map_err(|_| xml::error(list, format_args!("expected a whole number, found {word:.30}")))
}

/// The vertex of each corner of a `<p>`, in which a corner has `stride` indices.
fn corners(list: Node, offset: usize, stride: usize) -> Result<Vec<i64>, ParseError> {
    let (mut corners, mut column) = (Vec::new(), 0);
    for word in xml::words(list) {
        if column == offset {
            corners.push(index(list, word)?.into());
        }
        column = (column + 1) % stride;
    }
    if column != 0 {
        return Err(xml::error(list, format_args!("it ends within a corner of {stride} indices")));
    }
    Ok(corners)
}

fn add_faces(builder: &mut Builder, primitive: Node) -> Result<(), ParseError> {
    if let Some(holed) = xml::child(primitive, "ph") {
        return Err(xml::error(holed, "a polygon with holes is not supported; export triangles"));
    }
    let declared = xml::whole(primitive, "count")?.unwrap_or(0);
    if declared == 0 && xml::child(primitive, "p").is_none() {
        return Ok(());
    }
    let offset = xml::whole(input(primitive, "VERTEX")?, "offset")?.unwrap_or(0);
    let mut stride = 1;
    for input in xml::children(primitive, "input") {
        stride = stride.max(xml::whole(input, "offset")?.unwrap_or(0).saturating_add(1));
    }
    let kind = primitive.tag_name().name();
    let counts = xml::child(primitive, "vcount");
    let mut sizes =
        counts.into_iter().flat_map(|list| xml::words(list).map(move |it| index(list, it)));
    let mut found = 0;
    for list in xml::children(primitive, "p") {
        let corners = corners(list, offset, stride)?;
        let mut face = |it: &[i64]| builder.face(it, 0, 0).map_err(|it| xml::error(list, it.1));
        match kind {
            "triangles" | "polylist" => {
                let mut rest = &corners[..];
                while !rest.is_empty() {
                    let size =
                        if kind == "triangles" { Some(3) } else { sizes.next().transpose()? };
                    let polygon = size.and_then(|size| rest.split_off(..size as usize));
                    let mismatch = || xml::error(list, "its indices do not make whole faces");
                    face(polygon.ok_or_else(mismatch)?)?;
                    found += 1;
                }
                continue;
            }
            "tristrips" if corners.len() > 3 => {
                for (at, &[a, b, c]) in corners.array_windows().enumerate() {
                    // A repeated index only joins two strips.
                    if a != b && b != c && a != c {
                        face(&if at % 2 == 0 { [a, b, c] } else { [b, a, c] })?;
                    }
                }
            }
            "trifans" if corners.len() > 3 => {
                corners[1..].array_windows().try_for_each(|&[b, c]| face(&[corners[0], b, c]))?;
            }
            _ => face(&corners)?,
        }
        found += 1;
    }
    if found < declared && matches!(kind, "triangles" | "polylist" | "polygons") {
        return Err(xml::error(
            primitive,
            format_args!("it declares {declared} faces, and holds {found}"),
        ));
    }
    Ok(())
}
