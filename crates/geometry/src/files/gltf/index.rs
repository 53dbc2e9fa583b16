//! Follows one section's reference to another.

use gltf::json::root::Get;
use gltf::json::{Index, Root};

pub(super) fn get<'a, T>(root: &'a Root, kind: &str, index: Index<T>) -> Result<&'a T, String>
where
    Root: Get<T>,
{
    root.get(index).ok_or_else(|| format!("there is no {kind} {index}"))
}
