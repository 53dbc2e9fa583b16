//! The unit and the up axis into which all of a check's files are converted.

use std::collections::BTreeMap;
use std::path::Path;

use geometry::error::{Error, Result};
use geometry::named::Named;
use nalgebra::{Matrix3, Matrix4};

use super::options::{Check, UpAxis};
use crate::base::text::listed;
use crate::formats::output::extension;
use crate::formats::table::{length_ratio, length_unit};

#[derive(Clone, Copy)]
pub(crate) struct Coordinates {
    /// The symbol of the unit. There is none if nothing states one.
    pub unit: Option<&'static str>,
    pub up: UpAxis,
}

fn is_gltf(file: &Path) -> bool {
    ["gltf", "glb"].contains(&extension(file).as_str())
}

impl Coordinates {
    /// `files` have the units that they state, and `tables` list only stated ones.
    pub(super) fn choose(
        check: &Check,
        files: &[(&Path, Option<&str>)],
        tables: &[(&Path, &'static str)],
    ) -> Result<Self> {
        let mut by_unit = BTreeMap::<_, Vec<_>>::new();
        for (file, unit) in files {
            by_unit.entry(unit.and_then(length_unit)).or_default().push(file.display().to_string());
        }
        // A table is converted to the files' unit, if they have one.
        if by_unit.keys().all(Option::is_none) {
            for &(table, unit) in tables {
                by_unit.entry(Some(unit)).or_default().push(table.display().to_string());
            }
        }
        let unit = match (check.unit, &Vec::from_iter(by_unit.keys().copied())[..]) {
            (Some(unit), _) => Some(Some(unit.name())),
            (_, &[unit] | &[None, unit @ Some("mm")]) => Some(unit),
            // As in ROS.
            (_, &[None, unit @ Some("m")]) if check.urdf().is_some() => Some(unit),
            _ => None,
        };
        let gltf_count = files.iter().filter(|it| is_gltf(it.0)).count();
        let is_z_up =
            |file: &Path| ["step", "stp", "3mf", "urdf"].contains(&extension(file).as_str());
        let usual = if files.iter().any(|it| is_z_up(it.0)) { UpAxis::Z } else { UpAxis::Y };
        let up = check.up.or((gltf_count == 0 || gltf_count == files.len()).then_some(usual));
        if let (Some(unit), Some(up)) = (unit, up) {
            return Ok(Self { unit, up });
        }

        let (mut causes, mut helps) = (Vec::new(), Vec::new());
        if unit.is_none() {
            let each = by_unit.iter().map(|(unit, files)| {
                format!("{} in {}", unit.unwrap_or("none is stated"), listed(files))
            });
            causes.push(format!(
                "the files differ in their unit ({})",
                Vec::from_iter(each).join("; ")
            ));
            helps
                .push("--unit mm|cm|m|in|ft, the unit of the results and of files that state none");
        }
        if up.is_none() {
            causes.push("glTF has y up, and the other files do not say which axis is up".into());
            helps.push("--up y|z, the up axis of the files that are not glTF");
        }
        Err(Error::new(causes.join(", and "))
            .with_help(format_args!("give {}", helps.join(", and "))))
    }

    /// The factor that converts a length from a stated unit.
    pub fn scale_from(&self, stated: Option<&str>) -> f64 {
        stated.and_then(length_unit).zip(self.unit).map_or(1.0, |(from, to)| length_ratio(from, to))
    }

    /// From a file's coordinates to these.
    pub(super) fn conversion(&self, file: &Path, stated: Option<&str>) -> Matrix4<f64> {
        let rotation = if is_gltf(file) { self.upright().transpose() } else { Matrix3::identity() };
        (rotation * self.scale_from(stated)).to_homogeneous()
    }

    /// The rotation after which y is up.
    pub fn upright(&self) -> Matrix3<f64> {
        match self.up {
            UpAxis::Y => Matrix3::identity(),
            UpAxis::Z => Matrix3::new(1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, -1.0, 0.0),
        }
    }

    /// A length for people to read.
    pub fn length(&self, value: f64) -> String {
        let number = crate::base::text::rounded(value);
        self.unit.map_or_else(|| number.clone(), |unit| format!("{number} {unit}"))
    }
}
