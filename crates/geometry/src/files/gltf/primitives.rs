//! The triangles of a glTF primitive.

use super::accessors::Accessors;
use super::document::{Document, Primitive};
use super::vertices::{Deformation, Vertices};
use crate::files::builder::Builder;

#[derive(Clone, Copy)]
enum Mode {
    LinesOrPoints,
    Triangles,
    Strip,
    Fan,
}

impl Mode {
    fn of(primitive: &Primitive) -> Result<Self, String> {
        match primitive.mode.map_or(4, |it| it.0) {
            0..=3 => Ok(Self::LinesOrPoints),
            4 => Ok(Self::Triangles),
            5 => Ok(Self::Strip),
            6 => Ok(Self::Fan),
            other => Err(format!("{other} is not one of glTF's primitive modes")),
        }
    }

    fn triangle_count(self, corners: usize) -> usize {
        match self {
            Self::LinesOrPoints => 0,
            Self::Triangles => corners / 3,
            Self::Strip | Self::Fan => corners.saturating_sub(2),
        }
    }

    fn corners(self, at: usize) -> [usize; 3] {
        match self {
            Self::Strip => [at, at + 1 + at % 2, at + 2 - at % 2],
            Self::Fan => [at + 1, at + 2, 0],
            _ => [3 * at, 3 * at + 1, 3 * at + 2],
        }
    }
}

/// As the file declares it, so no buffer is read.
pub(super) fn triangle_count(document: &Document, primitive: &Primitive) -> Result<u64, String> {
    let Some(&positions) = primitive.attributes.get("POSITION") else { return Ok(0) };
    let corners = document.accessor(primitive.indices.unwrap_or(positions).0)?.count.0;
    Ok(Mode::of(primitive)?.triangle_count(corners) as u64)
}

/// Each corner becomes a vertex, since many small primitives may share one large accessor.
pub(super) fn add(
    builder: &mut Builder,
    accessors: &mut Accessors,
    primitive: &Primitive,
    deformation: &Deformation,
) -> Result<(), String> {
    let mode = Mode::of(primitive)?;
    if let Mode::LinesOrPoints = mode {
        builder.lines_and_points += 1;
        return Ok(());
    }
    let Some(vertices) = Vertices::new(accessors, primitive, deformation)? else {
        builder.short_faces += 1;
        return Ok(());
    };
    if let Some(draco) = &primitive.extensions.draco {
        let mesh = accessors.draco_mesh(draco.buffer_view.0)?;
        return mesh
            .triangles()
            .try_for_each(|it| add_triangle(builder, &vertices, it.map(f64::from)));
    }
    let indices = primitive.indices.map(|it| accessors.get::<1>(it)).transpose()?;
    let count = indices.as_ref().map_or(vertices.count(), |it| it.len());
    builder.short_faces += u64::from(match mode {
        Mode::Triangles => count % 3 != 0,
        _ => count < 3,
    });
    let index = |corner: usize| indices.as_ref().map_or(corner as f64, |it| it[corner][0]);
    (0..mode.triangle_count(count))
        .try_for_each(|at| add_triangle(builder, &vertices, mode.corners(at).map(index)))
}

fn add_triangle(
    builder: &mut Builder,
    vertices: &Vertices,
    indices: [f64; 3],
) -> Result<(), String> {
    let first = builder.soup.vertices.len() as i64;
    let mut mirrored_corners = 0;
    for index in indices {
        let (position, is_mirrored) = vertices.place(index)?;
        builder.soup.vertex(position.into())?;
        mirrored_corners += u8::from(is_mirrored);
    }
    let order = if mirrored_corners >= 2 { [0, 2, 1] } else { [0, 1, 2] };
    builder.soup.face(&order.map(|corner| first + corner), 0)
}
