//! Times two stages of work on a device: by its timestamp queries, or else by the host's clock.

use std::time::Instant;

use geometry::error::{Error, Result};
use wgpu::{Buffer, BufferUsages as Usage, CommandEncoder, QuerySet};

use super::device::Device;
use super::readback::Readback;

const VARIABLE: &str = "COLLISION_LAB_GPU_CLOCK";
/// Before, between and after the stages.
const TIMESTAMPS: u32 = 3;

pub(crate) struct StageTimer(Option<Queries>);

struct Queries {
    set: QuerySet,
    resolved: Buffer,
    readback: Readback,
}

impl StageTimer {
    pub fn new(device: &Device) -> Result<Self> {
        let wants_host = match std::env::var_os(VARIABLE).filter(|name| !name.is_empty()) {
            None => false,
            Some(name) if name == "host" => true,
            Some(name) => {
                return Err(Error::at(VARIABLE, format_args!("expected host, found {name:?}"))
                    .with_help("unset it to use the adapter's timestamp queries"));
            }
        };
        let set = if wants_host { None } else { device.timestamps(TIMESTAMPS) };
        Ok(Self(set.map(|set| {
            let bytes = (TIMESTAMPS * wgpu::QUERY_SIZE) as usize;
            let resolved = device.buffer(bytes, Usage::QUERY_RESOLVE);
            Queries { set, readback: Readback::new(device, &resolved), resolved }
        })))
    }

    /// The `gpu_clock` field of a result.
    pub fn clock(&self) -> &'static str {
        if self.0.is_some() { "device" } else { "host" }
    }

    /// Runs the stages, makes `result` ready to take, and gives each stage's time in seconds.
    pub fn time(
        &self,
        device: &Device,
        [first, second]: [&dyn Fn(&mut CommandEncoder); 2],
        result: &Readback,
    ) -> Result<[f64; 2]> {
        let Some(Queries { set, resolved, readback }) = &self.0 else {
            let start = Instant::now();
            device.run(first)?;
            let between = Instant::now();
            device.run(|commands| {
                second(commands);
                result.request(commands);
            })?;
            return Ok([between - start, between.elapsed()].map(|time| time.as_secs_f64()));
        };
        device.run(|commands| {
            commands.write_timestamp(set, 0);
            first(commands);
            commands.write_timestamp(set, 1);
            second(commands);
            commands.write_timestamp(set, 2);
            commands.resolve_query_set(set, 0..TIMESTAMPS, resolved, 0);
            readback.request(commands);
            result.request(commands);
        })?;
        let ticks: Vec<u64> = readback.take()?;
        // A device's counter may wrap round, or be reset when the device changes power state.
        Ok([0, 1].map(|k| ticks[k + 1].saturating_sub(ticks[k]) as f64 * device.seconds_per_tick()))
    }
}
