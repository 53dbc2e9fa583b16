//! Graphics adapters, through wgpu.

#[cfg(feature = "gpu")]
mod adapter;
#[cfg(feature = "gpu")]
pub(crate) mod device;
mod name;
#[cfg(feature = "gpu")]
pub(crate) mod readback;
#[cfg(feature = "gpu")]
pub(crate) mod timer;

#[cfg(feature = "gpu")]
pub(crate) use adapter::*;
pub(crate) use name::AdapterName;

/// Fails early if there is no adapter.
pub(crate) fn require() -> geometry::error::Result<()> {
    #[cfg(feature = "gpu")]
    return Adapter::find().map(drop);
    #[cfg(not(feature = "gpu"))]
    Err(not_built())
}

#[cfg(not(feature = "gpu"))]
pub(crate) fn not_built() -> geometry::error::Error {
    geometry::error::Error::device("this build has no GPU support")
        .with_help("install it without --no-default-features, or set boids.device = \"cpu\"")
}
