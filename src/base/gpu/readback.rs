//! Brings a buffer's contents from the device to the host.

use bytemuck::Pod;
use geometry::error::Result;
use wgpu::{Buffer, BufferUsages as Usage, CommandEncoder};

use super::device::{Device, failed};

/// A buffer with a staging copy that the host can map. It serves any number of reads.
pub(crate) struct Readback {
    source: Buffer,
    staging: Buffer,
}

impl Readback {
    pub fn new(device: &Device, source: &Buffer) -> Self {
        let staging = device.buffer(source.size() as usize, Usage::MAP_READ);
        Self { source: source.clone(), staging }
    }

    pub fn request(&self, commands: &mut CommandEncoder) {
        commands.copy_buffer_to_buffer(&self.source, 0, &self.staging, 0, None);
        commands.map_buffer_on_submit(&self.staging, wgpu::MapMode::Read, .., |_| {});
    }

    /// What was requested, once the device has run the request.
    pub fn take<T: Pod>(&self) -> Result<Vec<T>> {
        let bytes = self.staging.get_mapped_range(..).map_err(failed)?;
        let items = bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect();
        drop(bytes);
        self.staging.unmap();
        Ok(items)
    }
}
