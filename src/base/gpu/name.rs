//! What a result says about the adapter that produced it.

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
