//! Graphics adapters, through wgpu.

#[cfg(feature = "gpu")]
mod adapter;
#[cfg(feature = "gpu")]
pub(crate) mod device;
#[cfg(feature = "gpu")]
pub(crate) mod readback;
#[cfg(feature = "gpu")]
pub(crate) mod timer;

#[cfg(feature = "gpu")]
pub(crate) use adapter::*;

#[derive(Clone, Debug)]
#[cfg_attr(not(feature = "gpu"), allow(dead_code, reason = "only an adapter makes one"))]
pub(crate) struct AdapterName {
    pub name: String,
    /// Whether it is a software adapter, which runs on the CPU.
    pub is_software: bool,
}

impl AdapterName {
    /// The `device` field of a result.
    pub fn kind(&self) -> &'static str {
        if self.is_software { "software" } else { "gpu" }
    }
}

/// Fails early if there is no adapter.
pub(crate) fn require() -> crate::base::error::Result<()> {
    #[cfg(feature = "gpu")]
    return Adapter::find().map(drop);
    #[cfg(not(feature = "gpu"))]
    Err(not_built())
}

#[cfg(not(feature = "gpu"))]
pub(crate) fn not_built() -> crate::base::error::Error {
    crate::base::error::Error::device("this build has no GPU support")
        .with_help("install it without --no-default-features, or set boids.device = \"cpu\"")
}
