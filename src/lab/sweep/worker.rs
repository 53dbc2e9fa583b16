//! Trials run in a second process, so that one can be stopped in the middle of a step, and so that
//! running out of memory fails one trial and not the sweep. A job and its answer are a line of
//! JSON.

use std::collections::hash_map::{Entry, HashMap};
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use geometry::error::{Error, Result};
use serde::{Deserialize, Serialize};

use super::inputs::Inputs;
use super::trial::TrialResult;
use crate::base::gpu::AdapterName;
use crate::lab::interference::Interference;
use crate::lab::measure::{Measurement, Run};
use crate::scene::Scene;
use crate::sim::world::World;

/// The hidden command that runs [`serve`].
pub(crate) const COMMAND: &str = "sweep-worker";
/// The command that starts this program, if that is not the running executable.
pub(crate) static PROGRAM: OnceLock<Vec<OsString>> = OnceLock::new();
const WARM_UP: Duration = Duration::from_millis(50);
const POLL: Duration = Duration::from_millis(100);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Job {
    pub scene: String,
    pub inputs: Inputs,
    pub seed: u64,
    pub threads: Option<u16>,
    /// Whether each step is drawn too.
    pub draw: bool,
    /// Run only for a moment, to bring the code into the caches and the processor up to speed.
    pub warm_up: bool,
}

pub(crate) struct TrialRenderer {
    pub adapter: AdapterName,
    /// Returns once the picture is whole.
    pub draw: Draw,
}

type Draw = Box<dyn FnMut(&World) -> Result<()>>;
type NewRenderer = fn(&Scene, &World) -> Result<TrialRenderer>;

/// A measurement and the warnings that go with it, or why there is none.
type Answer = Result<(Measurement, Vec<String>), String>;

fn lines(source: impl io::Read + Send + 'static, at_end: fn()) -> Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let _ = BufReader::new(source)
            .lines()
            .map_while(io::Result::ok)
            .try_for_each(|line| sender.send(line));
        at_end();
    });
    receiver
}

/// The worker's side. It ends the moment its input closes, so it cannot outlive a killed sweep.
pub(crate) fn serve(trial_renderer: NewRenderer) -> Result<()> {
    let mut pools = HashMap::new();
    for line in lines(io::stdin(), || std::process::exit(0)) {
        let job: Job = serde_json::from_str(&line).map_err(Error::new)?;
        let pool = match pools.entry(job.threads) {
            Entry::Occupied(pool) => pool.into_mut(),
            Entry::Vacant(slot) => slot.insert(
                rayon::ThreadPoolBuilder::new()
                    .num_threads(job.threads.map_or(0, usize::from))
                    .build()
                    .map_err(Error::new)?,
            ),
        };
        // The place in an error would be in the job's text, which the user never sees.
        let answer: Answer =
            pool.install(|| perform(&job, trial_renderer)).map_err(|error| error.message().into());
        writeln!(io::stdout(), "{}", serde_json::to_string(&answer).map_err(Error::new)?)
            .map_err(Error::new)?;
    }
    Ok(())
}

fn perform(job: &Job, trial_renderer: NewRenderer) -> Result<(Measurement, Vec<String>)> {
    let scene = Scene::parse(&job.scene)?;
    let mut run = Run::start(&scene)?;
    job.inputs.check_world(&scene.spec, &run.world)?;
    let mut trial_renderer = job.draw.then(|| trial_renderer(&scene, &run.world)).transpose()?;
    let mut draw = |world: &World| {
        trial_renderer.iter_mut().try_for_each(|trial_renderer| (trial_renderer.draw)(world))
    };
    // The first picture compiles the shaders.
    draw(&run.world)?;
    let mut drawing = Duration::ZERO;
    let start = Instant::now();
    let warnings = scene.spec.short_warnings(&run.world);
    let interference = Interference::start();
    while !(run.is_done() || job.warm_up && start.elapsed() > WARM_UP) {
        run.step(|_| Ok(()))?;
        let start = Instant::now();
        draw(&run.world)?;
        drawing += start.elapsed();
    }
    let waited = interference.waited_seconds();
    let mut measurement = run.measurement();
    // A graphics driver has threads of its own, which ours may have waited for.
    let is_alone = !job.draw && measurement.adapter.is_none();
    measurement.preempted_seconds = waited.filter(|_| is_alone && measurement.steps > 0);
    if let Some(TrialRenderer { adapter, .. }) = trial_renderer {
        measurement.draw_seconds = Some(drawing.as_secs_f64());
        measurement.draw_device = Some(adapter.kind().into());
        measurement.draw_adapter = Some(adapter.name);
    }
    Ok((measurement, warnings))
}

pub(super) struct Worker {
    child: Child,
    answers: Receiver<String>,
}

impl Worker {
    pub fn start() -> Result<Self> {
        let own = || std::env::current_exe().map(|program| vec![program.into()]);
        let started = PROGRAM.get().cloned().map_or_else(own, Ok).and_then(|words| {
            Command::new(&words[0])
                .args(&words[1..])
                .arg(COMMAND)
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::null())
                .spawn()
        });
        let mut child =
            started.map_err(|cause| Error::at("cannot start a process for the trials", cause))?;
        let answers = lines(child.stdout.take().expect("the output is piped"), || {});
        Ok(Self { child, answers })
    }

    /// Runs a job. The worker comes back too if it can take another; without it, a failure means
    /// that its process died. Returns `None` once `stop` says so.
    pub fn perform(
        mut self,
        job: &Job,
        limit: Option<f64>,
        stop: &dyn Fn() -> bool,
    ) -> Option<(TrialResult, Option<Self>)> {
        let line = serde_json::to_string(job).expect("a job is plain data") + "\n";
        // If the process has died, the wait below finds that out.
        let _ = self.child.stdin.as_mut().map(|input| input.write_all(line.as_bytes()));
        let start = Instant::now();
        let limit = limit.map_or(Duration::MAX, Duration::from_secs_f64);
        while !stop() {
            let Some(left) = limit.checked_sub(start.elapsed()) else {
                return Some((TrialResult::Timeout, None));
            };
            let answer = match self.answers.recv_timeout(left.min(POLL)) {
                Err(RecvTimeoutError::Timeout) => continue,
                answer => answer.ok().and_then(|line| serde_json::from_str::<Answer>(&line).ok()),
            };
            return Some(match answer {
                Some(Ok((measurement, warnings))) => {
                    (TrialResult::Ok(Box::new(measurement), warnings.join("; ")), Some(self))
                }
                Some(Err(cause)) => (TrialResult::Failed(cause), Some(self)),
                None => (
                    TrialResult::Failed("the trial's process died, possibly out of memory".into()),
                    None,
                ),
            });
        }
        None
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
