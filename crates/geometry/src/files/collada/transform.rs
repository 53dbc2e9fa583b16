//! The transform of a COLLADA node, and the document's unit.

use nalgebra::{Matrix4, Rotation3, Unit};
use roxmltree::Node;

use crate::files::parse::{ParseError, number};
use crate::files::xml;
use crate::math::Vec3;

/// The product of a node's transformation elements, in their order.
pub(super) fn local_transform(node: Node) -> Result<Matrix4<f64>, ParseError> {
    let mut product = Matrix4::identity();
    for element in xml::elements(node) {
        product *= match element.tag_name().name() {
            "matrix" => Matrix4::from_row_slice(&numbers::<16>(element)?),
            "translate" => Matrix4::new_translation(&numbers::<3>(element)?.into()),
            "scale" => Matrix4::new_nonuniform_scaling(&numbers::<3>(element)?.into()),
            "rotate" => rotation(numbers(element)?),
            "lookat" => look_at(numbers(element)?),
            "skew" => return Err(xml::error(element, "it is not supported; export matrices")),
            _ => continue,
        };
    }
    Ok(product)
}

fn numbers<const N: usize>(element: Node) -> Result<[f64; N], ParseError> {
    let numbers = xml::words(element).take(N + 1).map(|word| number(Some(word)));
    let numbers = numbers.collect::<Result<Vec<_>, _>>().map_err(|it| xml::error(element, it))?;
    numbers.try_into().map_err(|_| xml::error(element, format_args!("expected {N} numbers")))
}

/// Exporters write `0 0 0 0` for no rotation.
fn rotation([x, y, z, degrees]: [f64; 4]) -> Matrix4<f64> {
    Unit::try_new(Vec3::new(x, y, z), 0.0).map_or(Matrix4::identity(), |axis| {
        Rotation3::from_axis_angle(&axis, degrees.to_radians()).to_homogeneous()
    })
}

/// The node is at the eye, and its −z axis points at the target.
fn look_at(numbers: [f64; 9]) -> Matrix4<f64> {
    let [eye, target, up] = [0, 3, 6].map(|at| Vec3::from_column_slice(&numbers[at..at + 3]));
    Rotation3::face_towards(&(eye - target), &up).to_homogeneous().append_translation(&eye)
}

/// The length in metres of the unit that an element's own `<asset>` states.
pub(super) fn stated_unit(element: Node) -> Result<Option<f64>, ParseError> {
    let unit = xml::child(element, "asset").and_then(|asset| xml::child(asset, "unit"));
    let Some(unit) = unit else { return Ok(None) };
    match xml::attribute(unit, "meter").map_or(Ok(1.0), |text| number(Some(text.trim()))) {
        Ok(metres) if metres > 0.0 && metres.is_finite() => Ok(Some(metres)),
        _ => Err(xml::error(unit, "meter must be a positive number")),
    }
}

/// Programs disagree on what a unit within a document means, so it must be the document's.
pub(super) fn check_unit(element: Node, document_unit: f64) -> Result<(), ParseError> {
    match stated_unit(element)? {
        Some(unit) if unit != document_unit => {
            Err(xml::error(element, "a unit that differs from the document's is not supported"))
        }
        _ => Ok(()),
    }
}
