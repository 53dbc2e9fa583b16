//! The three searches as compute shaders. The flock stays on the device, and is sorted there: count
//! each cell's boids, sum the counts, place the boids, steer.

use std::sync::OnceLock;

use geometry::error::{Error, Result};
use wgpu::{Buffer, BufferUsages as Usage, CommandEncoder};

use super::cells::BoidGrid;
use super::rules::{Boid, SteeringRules};
use super::search::{NeighborSearch, count_pairs};
use super::settings::{AtKey, BoidSettings};
use crate::base::gpu::device::{Device, Kernel};
use crate::base::gpu::readback::Readback;
use crate::base::gpu::timer::StageTimer;
use crate::base::gpu::{Adapter, AdapterName};
use crate::base::text::size;
use crate::sim::stats::StepStats;

/// As in the shader.
const CHUNK: usize = 64;
const STRIPES: usize = 64;

pub(super) struct Gpu {
    pub adapter: AdapterName,
    pub timer: StageTimer,
    device: Device,
    count: usize,
    flock: Buffer,
    before: Buffer,
    counts: Buffer,
    starts: Buffer,
    tally: Buffer,
    tally_readback: Readback,
    /// The count, then the rest of the sort. The naive search has neither.
    sort: Option<(Kernel, Vec<Kernel>)>,
    steer: Kernel,
    fetched: OnceLock<Vec<Boid>>,
}

fn check_limits(
    at_key: AtKey,
    own: &BoidSettings,
    name: &AdapterName,
    limits: &wgpu::Limits,
) -> Result<()> {
    let widest =
        limits.max_compute_workgroup_size_x.min(limits.max_compute_invocations_per_workgroup);
    if own.workgroup_size > widest {
        let cause = format_args!(
            "{} exceeds the limit of {widest} threads per workgroup on {}",
            own.workgroup_size, name.name
        );
        return Err(at_key("workgroup_size", &cause).past_limit());
    }
    // No other buffer is larger than the flock's, once that is anywhere near a limit.
    let (bytes, limit) = (
        own.count * size_of::<Boid>(),
        limits.max_storage_buffer_binding_size.min(limits.max_buffer_size) as usize,
    );
    if bytes > limit {
        let cause = format_args!(
            "the flock takes {}, which exceeds the limit of {} for a storage buffer on {}",
            size(bytes),
            size(limit),
            name.name
        );
        return Err(at_key("count", &cause)
            .past_limit()
            .with_help("lower count, or set device = \"cpu\""));
    }
    Ok(())
}

impl Gpu {
    pub fn new(
        at_key: AtKey,
        own: &BoidSettings,
        boids: &[Boid],
        rules: &SteeringRules,
        cells: &BoidGrid,
        search: NeighborSearch,
    ) -> Result<Self> {
        let adapter = Adapter::find()?;
        check_limits(at_key, own, &adapter.name(), &adapter.0.limits())?;
        let device = Device::new(&adapter)?;
        let (count, entries) = (boids.len(), cells.total as usize + 1);
        // Each level of the prefix sum is its first entry and its length. The last is one sum.
        let mut levels = vec![[0, entries]];
        while let Some(&[first, length]) = levels.last().filter(|level| level[1] > 1) {
            levels.push([first + length, length.div_ceil(CHUNK)]);
        }
        let [flock, before] =
            [(); 2].map(|()| device.buffer(count.max(1) * size_of::<Boid>(), Usage::STORAGE));
        let words = [count.max(1), entries, levels[levels.len() - 1][0] + 1, 5 * STRIPES];
        let [order, counts, starts, tally] =
            words.map(|words| device.buffer(4 * words, Usage::STORAGE));
        let settings =
            device.uniform(&[bytemuck::bytes_of(rules), bytemuck::bytes_of(cells)].concat());

        let shader = device.shader(include_str!("flock.wgsl"));
        let constants = [
            ("WORKGROUP", own.workgroup_size.into()),
            ("SEARCH", f64::from(search as u8)),
            ("COUNT", count as f64),
        ];
        let kernel = |entry: &str, threads: usize, buffers: &[(u32, &Buffer)]| {
            device.kernel(
                &shader,
                entry,
                &constants,
                threads.div_ceil(own.workgroup_size as usize),
                buffers,
            )
        };
        let summing = |entry: &str, level: &[[usize; 2]], threads: usize| {
            let level = [level[0][0], level[0][1], level[1][0], 0].map(|word| word as u32);
            kernel(
                entry,
                threads,
                &[(4, &starts), (7, &device.uniform(bytemuck::bytes_of(&level)))],
            )
        };
        let all =
            [(0, &settings), (1, &flock), (2, &before), (3, &order), (4, &starts), (6, &tally)];
        let sort = (search != NeighborSearch::Naive).then(|| {
            let up = levels.windows(2).map(|level| summing("up_sweep", level, level[1][1]));
            let down = levels
                .windows(2)
                .rev()
                .skip(1)
                .map(|level| summing("down_sweep", level, level[0][1]));
            let rest = up.chain(down).chain([kernel("place", count, &all[..5])]);
            (kernel("count", count, &[(0, &settings), (1, &flock), (5, &counts)]), rest.collect())
        });
        let steer = kernel("steer", count, &all);
        let (adapter, fetched) = (adapter.name(), OnceLock::new());
        let mut gpu = Self {
            adapter,
            timer: StageTimer::new(&device)?,
            tally_readback: Readback::new(&device, &tally),
            device,
            count,
            flock,
            before,
            counts,
            starts,
            tally,
            sort,
            steer,
            fetched,
        };
        // Some drivers compile a shader when it first runs, which must be outside the clock.
        gpu.restore(boids);
        gpu.substep(&mut StepStats::default())?;
        gpu.restore(boids);
        gpu.device.run(|_| {})?;
        Ok(gpu)
    }

    fn prepare(&self, commands: &mut CommandEncoder) {
        commands.clear_buffer(&self.tally, 0, None);
        let Some((count, rest)) = &self.sort else {
            return commands.copy_buffer_to_buffer(&self.flock, 0, &self.before, 0, None);
        };
        commands.clear_buffer(&self.counts, 0, None);
        count.dispatch(commands);
        commands.copy_buffer_to_buffer(&self.counts, 0, &self.starts, 0, None);
        rest.iter().for_each(|kernel| kernel.dispatch(commands));
    }

    pub fn substep(&mut self, stats: &mut StepStats) -> Result<()> {
        self.fetched.take();
        let [sorting, steering] = self.timer.time(
            &self.device,
            [&|commands| self.prepare(commands), &|commands| self.steer.dispatch(commands)],
            &self.tally_readback,
        )?;
        stats.broad_seconds += sorting;
        stats.narrow_seconds += steering;
        stats.step_seconds += sorting + steering;

        let tally: Vec<[u32; 5]> = self.tally_readback.take()?;
        if tally.iter().any(|stripe| stripe[4] > 0) {
            let cause = format_args!(
                "one boid's neighbour search exceeds the shader loop limit on {}",
                self.adapter.name
            );
            return Err(Error::device(cause)
                .with_help("use the grid, lower count or the distances, or set device = \"cpu\""));
        }
        let total = |low: usize| {
            tally
                .iter()
                .map(|stripe| u64::from(stripe[low]) + (u64::from(stripe[low + 1]) << 32))
                .sum()
        };
        count_pairs(stats, self.count, total(0), total(2));
        Ok(())
    }

    /// It is empty if the device was lost, which the next sub-step reports.
    pub fn flock(&self) -> &[Boid] {
        self.fetched.get_or_init(|| {
            let readback = Readback::new(&self.device, &self.flock);
            let ran = self.device.run(|commands| readback.request(commands));
            let mut flock = ran.and_then(|()| readback.take()).unwrap_or_default();
            flock.truncate(self.count);
            flock
        })
    }

    pub fn restore(&mut self, boids: &[Boid]) {
        self.device.write(&self.flock, bytemuck::cast_slice(boids));
        self.fetched = boids.to_vec().into();
    }
}
