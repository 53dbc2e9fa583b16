//! A device that runs compute shaders, and reports its faults as errors.

use std::sync::{Arc, OnceLock};

use geometry::error::{Error, Result};
use wgpu::{Buffer, BufferUsages as Usage, CommandEncoder, ShaderModule};

use super::adapter::Adapter;

pub(crate) struct Device {
    device: wgpu::Device,
    queue: wgpu::Queue,
    /// The first thing that went wrong. wgpu would otherwise panic.
    fault: Arc<OnceLock<String>>,
}

/// A shader's entry point, with its buffers and its size.
pub(crate) struct Kernel {
    pipeline: wgpu::ComputePipeline,
    buffers: wgpu::BindGroup,
    groups: [u32; 2],
}

/// A stage starts with clears and copies, so its timestamps must go outside any pass.
pub(super) const TIMER_FEATURES: wgpu::Features =
    wgpu::Features::TIMESTAMP_QUERY.union(wgpu::Features::TIMESTAMP_QUERY_INSIDE_ENCODERS);

pub(super) fn failed(cause: impl std::fmt::Display) -> Error {
    Error::device(format_args!("the graphics adapter failed: {cause}"))
}

impl Device {
    pub fn new(Adapter(adapter): &Adapter) -> Result<Self> {
        let wanted = wgpu::DeviceDescriptor {
            required_limits: adapter.limits(),
            required_features: adapter.features() & TIMER_FEATURES,
            ..Default::default()
        };
        let (device, queue) =
            pollster::block_on(adapter.request_device(&wanted)).map_err(failed)?;
        let fault = Arc::new(OnceLock::new());
        let [on_error, on_loss] = [(); 2].map(|()| Arc::clone(&fault));
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            _ = on_error.set(error.to_string())
        }));
        device.set_device_lost_callback(move |_, cause| _ = on_loss.set(cause));
        Ok(Self { device, queue, fault })
    }

    pub fn buffer(&self, bytes: usize, usage: Usage) -> Buffer {
        let copies = if usage == Usage::MAP_READ {
            Usage::COPY_DST
        } else {
            Usage::COPY_DST | Usage::COPY_SRC
        };
        let (size, usage) = (bytes as u64, usage | copies);
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        })
    }

    pub fn uniform(&self, bytes: &[u8]) -> Buffer {
        let buffer = self.buffer(bytes.len(), Usage::UNIFORM);
        self.write(&buffer, bytes);
        buffer
    }

    pub fn write(&self, buffer: &Buffer, bytes: &[u8]) {
        self.queue.write_buffer(buffer, 0, bytes);
    }

    pub fn shader(&self, text: &str) -> ShaderModule {
        let source = wgpu::ShaderSource::Wgsl(text.into());
        self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source })
    }

    /// `buffers` are by binding, and must be just those that the entry point names. More `groups`
    /// than one row may hold go in several rows, the last of which may be partly idle.
    pub fn kernel(
        &self,
        module: &ShaderModule,
        entry: &str,
        constants: &[(&str, f64)],
        groups: usize,
        buffers: &[(u32, &Buffer)],
    ) -> Kernel {
        let pipeline = self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(entry),
            layout: None,
            module,
            entry_point: Some(entry),
            compilation_options: wgpu::PipelineCompilationOptions {
                constants,
                ..Default::default()
            },
            cache: None,
        });
        let entry = |&(binding, buffer): &(u32, _)| wgpu::BindGroupEntry {
            binding,
            resource: Buffer::as_entire_binding(buffer),
        };
        let (layout, entries) =
            (&pipeline.get_bind_group_layout(0), &buffers.iter().map(entry).collect::<Vec<_>>());
        let buffers = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries,
        });
        let rows = (groups as u32)
            .div_ceil(self.device.limits().max_compute_workgroups_per_dimension)
            .max(1);
        Kernel { pipeline, buffers, groups: [(groups as u32).div_ceil(rows), rows] }
    }

    /// Returns once the device has done what `record` asks.
    pub fn run(&self, record: impl FnOnce(&mut CommandEncoder)) -> Result<()> {
        let mut commands = self.device.create_command_encoder(&Default::default());
        record(&mut commands);
        self.queue.submit([commands.finish()]);
        self.device.poll(wgpu::PollType::wait_indefinitely()).map_err(failed)?;
        self.fault.get().map_or(Ok(()), |fault| Err(failed(fault)))
    }

    /// A set of timestamp queries, if the adapter has them.
    pub(super) fn timestamps(&self, count: u32) -> Option<wgpu::QuerySet> {
        let wanted =
            wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count };
        let has_them = self.device.features().contains(TIMER_FEATURES);
        has_them.then(|| self.device.create_query_set(&wanted))
    }

    pub(super) fn seconds_per_tick(&self) -> f64 {
        1e-9 * f64::from(self.queue.get_timestamp_period())
    }
}

impl Kernel {
    pub fn dispatch(&self, commands: &mut CommandEncoder) {
        let mut pass = commands.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.buffers, &[]);
        pass.dispatch_workgroups(self.groups[0], self.groups[1], 1);
    }
}
