//! The ranges that users' lengths and points must be in.

use super::pose::check_range;
use crate::error::{Error, Result};

pub(crate) fn check_points(points: &[[f64; 3]]) -> Result<()> {
    // One pass with no branch, as nearly every batch is valid.
    if points.as_flattened().iter().fold(true, |all, part| all & (part.abs() <= 1e30)) {
        return Ok(());
    }
    let check = |(index, point)| {
        check_range(point).map_err(|error| error.placed(format_args!("point {index}")))
    };
    points.iter().enumerate().try_for_each(check)
}

pub(crate) fn check_length(name: &str, length: f64) -> Result<f64> {
    match (0.0..=1e30).contains(&length) {
        true => Ok(length),
        false => {
            Err(Error::new(format_args!("expected a {name} from 0 to 1e30, found {length:?}")))
        }
    }
}
