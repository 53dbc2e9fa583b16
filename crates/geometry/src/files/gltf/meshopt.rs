//! Decompresses a buffer view of `EXT_meshopt_compression` or `KHR_meshopt_compression`.

use meshoptimizer_rs::codec::{self, Filter, Mode};
use meshoptimizer_rs::{Error, Limits, Workspace};

use super::document::Meshopt;

/// The caller has checked the decompressed size against its limit.
pub(super) fn decode(view: &Meshopt, source: &[u8]) -> Result<Vec<u8>, String> {
    let unknown = |kind: &str, name: &str| format!("the meshopt {kind} {name:?} is not supported");
    let mode = Mode::parse(view.mode).map_err(|_| unknown("mode", view.mode))?;
    let filter = view.filter.unwrap_or("NONE");
    let filter = Filter::parse(filter).map_err(|_| unknown("filter", filter))?;
    run(mode, filter, view.count.0, view.byte_stride.0, source)
        .map_err(|cause| format!("its meshopt data cannot be decompressed: {cause}"))
}

/// The crate's `decode_buffer_view` refuses the newer vertex format, which the KHR extension allows.
fn run(
    mode: Mode,
    filter: Filter,
    count: usize,
    stride: usize,
    source: &[u8],
) -> Result<Vec<u8>, Error> {
    let workspace = &mut Workspace::new(Limits { max_bytes: usize::MAX, ..Limits::default() });
    let mut bytes = match mode {
        Mode::Attributes => codec::decode_vertex_buffer(count, stride, source, workspace),
        Mode::Triangles => codec::decode_index_buffer(count, stride, source, workspace),
        Mode::Indices => codec::decode_index_sequence(count, stride, source, workspace),
    }?;
    match filter {
        Filter::None => Ok(()),
        Filter::Octahedral => codec::decode_filter_oct(&mut bytes, count, stride, workspace),
        Filter::Quaternion => codec::decode_filter_quat(&mut bytes, count, stride, workspace),
        Filter::Exponential => codec::decode_filter_exp(&mut bytes, count, stride, workspace),
    }?;
    Ok(bytes)
}
