//! A world under live control. It runs on a thread of its own, taking commands and posting frames,
//! so that no slow step can hold up a window.

mod hand;
mod history;
mod pace;
mod source;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use geometry::error::{Error, Result};
use geometry::math::Vec3;

use crate::base::gpu::AdapterName;
use crate::scene::Scene;
use crate::scene::spec::Spec;
use crate::sim::stats::StepStats;
use crate::sim::world::World;
use crate::viewer::debug_draw::{self, DebugDrawer, DrawStyle, Drawing, Overlay};
use hand::{BodyChange, Grip};
use history::History;
use pace::Pace;

pub(crate) use hand::CursorRay;
#[cfg_attr(not(feature = "viewer"), allow(unused_imports, reason = "for the viewer"))]
pub(crate) use source::{SceneSource, free_name};

/// How many steps the plots hold.
const MAX_SAMPLES: usize = 400;
const FILE_POLL: Duration = Duration::from_millis(150);
const IDLE: Duration = Duration::from_millis(2);
/// The keys that can change under a moving scene. Any other starts it again.
const LIVE_KEYS: [&str; 7] = [
    "boids.device",
    "broad_phase",
    "narrow_phase",
    "integrator",
    "response",
    "octree.depth",
    "grid.layout",
];
/// The further keys that can change under a moving scene of rigid bodies.
const LIVE_RIGID_KEYS: [&str; 6] =
    ["bodies.friction", "bodies.restitution", "continuous", "dt", "gravity", "substeps"];
/// While it plays, a contact stays in the picture for this many real seconds.
pub(crate) const LINGER_SECONDS: f64 = 0.2;

pub(crate) enum Command {
    PlayOrPause,
    Step,
    StepBack,
    /// Runs at full speed until two bodies come into contact.
    RunToContact,
    Reset,
    /// Opens a built-in scene, or with `None` the scene that the viewer began with.
    Open(Option<&'static str>),
    Speed(f64),
    /// A scene key and its value, as for `--set`.
    Set(&'static str, String),
    /// Moves a key of named choices on to its next.
    Cycle(&'static str, fn(&Spec) -> &'static str),
    DrawStyle(Box<dyn FnOnce(&mut DrawStyle) + Send>),
    Pick(CursorRay),
    /// Takes hold of the body under the cursor, which stays as it is until it is dragged.
    Grab(CursorRay),
    Drag(CursorRay),
    Release,
    /// Throws in a copy of the picked body.
    Throw(CursorRay),
    Save(PathBuf),
}

#[derive(Clone, Copy)]
pub(crate) struct Sample {
    pub step: u64,
    pub stats: StepStats,
    pub energy: f64,
    /// The revision of the [`Status`] when the sample was taken.
    pub revision: u64,
}

/// What a panel shows besides the world.
#[derive(Clone)]
pub(crate) struct Status {
    pub paused: bool,
    pub seeks_contact: bool,
    /// Counts the [`Command::Grab`]s that have found no body to hold.
    pub empty_grabs: u64,
    /// Counts the changes to the running scene.
    pub revision: u64,
    /// Simulated seconds per real second.
    pub speed: f64,
    pub pace: Pace,
    pub style: DrawStyle,
    pub samples: VecDeque<Sample>,
    pub warnings: Vec<String>,
    /// Why the last command or edit was refused, or else what it did.
    pub outcome: Option<Result<String>>,
}

pub(crate) struct ViewState {
    pub name: String,
    pub spec: Spec,
    pub step: u64,
    pub state_hash: u64,
    /// The GPU adapter that steps the world, if there is one.
    pub adapter: Option<AdapterName>,
    /// Linear and angular, of rigid bodies.
    pub momentum: Option<[Vec3; 2]>,
    pub status: Status,
    pub drawing: Drawing,
}

pub(crate) struct Controller {
    source: SceneSource,
    first_source: SceneSource,
    scene: Scene,
    world: World,
    drawer: DebugDrawer,
    history: History,
    grip: Option<Grip>,
    pause_at: Option<u64>,
    pub status: Status,
}

impl Controller {
    /// `on_step` is called in each step of the run that colours particles, and may cancel that run.
    pub fn new(
        source: SceneSource,
        scene: Scene,
        style: DrawStyle,
        paused: bool,
        pause_at: Option<u64>,
        on_step: &mut dyn FnMut(u64) -> Result<()>,
    ) -> Result<Self> {
        let world = World::new(&scene)?;
        let status = Status {
            paused: paused || pause_at == Some(0),
            seeks_contact: false,
            empty_grabs: 0,
            revision: 0,
            speed: 1.0,
            pace: Pace::default(),
            style,
            samples: VecDeque::new(),
            warnings: scene.spec.warnings(&world),
            outcome: None,
        };
        let drawer = DebugDrawer::new(&scene.spec, &world).with_picture_colors(&scene, on_step)?;
        let history = History::new(&scene, &world);
        Ok(Self {
            first_source: source.clone(),
            source,
            scene,
            world,
            drawer,
            history,
            grip: None,
            pause_at,
            status,
        })
    }

    /// Runs until the commands' sender is dropped. `latest` holds the newest frame not yet taken.
    pub fn serve(mut self, commands: &Receiver<Command>, latest: &Mutex<Option<ViewState>>) {
        let latest = || latest.lock().expect("no holder panics");
        let mut clock = Instant::now();
        let mut polled = Instant::now();
        let mut changed = false;
        let mut wait = IDLE;
        loop {
            match commands.recv_timeout(wait) {
                Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => {}
                Ok(command) => {
                    std::iter::once(command)
                        .chain(commands.try_iter())
                        .for_each(|command| self.execute(command));
                    changed = true;
                    clock = Instant::now();
                }
            }
            if polled.elapsed() > FILE_POLL {
                changed |= self.follow_file();
                polled = Instant::now();
            }
            let stepped = self.play(std::mem::replace(&mut clock, Instant::now()).elapsed());
            changed = changed || stepped;
            wait = if stepped { Duration::ZERO } else { IDLE };
            if changed && (self.status.paused || latest().is_none()) {
                let frame = self.frame();
                *latest() = frame.ok();
                changed = false;
            }
        }
    }

    pub fn frame(&mut self) -> Result<ViewState> {
        let Status { paused, seeks_contact, speed, .. } = self.status;
        let linger =
            if paused || seeks_contact { 0.0 } else { LINGER_SECONDS * speed / self.scene.spec.dt };
        self.drawer.recent.set_linger(linger as u64, &self.world);
        let drawing = self.drawer.draw(&self.world, &self.status.style).or_else(|error| {
            (self.status.outcome, self.status.style) = (
                Some(Err(error)),
                DrawStyle { theme: self.status.style.theme, ..DrawStyle::default() },
            );
            self.drawer.draw(&self.world, &self.status.style)
        })?;
        Ok(ViewState {
            name: self.source.name(),
            momentum: self.world.solver.rigid().map(|rigid| rigid.momentum()),
            spec: self.scene.spec.clone(),
            step: self.world.steps_done,
            state_hash: self.world.state_hash(),
            adapter: self.world.solver.boids().and_then(|boids| boids.adapter().cloned()),
            status: self.status.clone(),
            drawing,
        })
    }

    /// Lets real time pass, and takes a step if one is due.
    fn play(&mut self, elapsed: Duration) -> bool {
        if self.status.paused {
            return false;
        }
        let period = self.scene.spec.dt / self.status.speed;
        self.status.pace.pass(elapsed.as_secs_f64(), period);
        let due = self.status.pace.take(period) || self.status.seeks_contact;
        if due && let Err(error) = self.step() {
            self.status.paused = true;
            self.status.outcome = Some(Err(error));
        }
        due
    }

    fn step(&mut self) -> Result<()> {
        let start = Instant::now();
        // A step that fails has moved the world part of the way.
        let stats = self.drawer.recent.step(&mut self.world, &self.status.style);
        let stats = stats.or_else(|error| self.rewind(self.world.steps_done).and(Err(error)))?;
        let step = self.world.steps_done;
        let took = start.elapsed();
        self.status.paused |= self.pause_at == Some(step);
        self.status.paused |= self.status.seeks_contact && self.drawer.recent.has_new_contact;
        if self.status.samples.len() == MAX_SAMPLES {
            self.status.samples.pop_front();
        }
        let energy = self.world.energy();
        let revision = self.status.revision;
        self.status.samples.push_back(Sample { step, stats, energy, revision });
        self.history.stepped(&self.world, took);
        self.hold(Some(self.status.speed))
    }

    /// Moves the held body towards the cursor, as the scene plays at a speed or is paused.
    fn hold(&mut self, speed: Option<f64>) -> Result<()> {
        let change = self.grip.as_ref().and_then(|it| it.change(&self.world, speed));
        change.map_or(Ok(()), |it| self.history.change_body(&mut self.world, it))
    }

    fn follow_file(&mut self) -> bool {
        let edited = self.source.was_edited();
        if edited {
            let started = self.source.load().and_then(|scene| self.start(scene));
            self.status.outcome = Some(started.map(|()| format!("reloaded {}", self.scene.name)));
        }
        edited
    }

    /// A rejected command changes nothing but the outcome that is shown.
    fn execute(&mut self, command: Command) {
        if let Err(error) = self.try_execute(command) {
            self.status.outcome = Some(Err(error));
        }
    }

    fn try_execute(&mut self, command: Command) -> Result<()> {
        let status = &mut self.status;
        match command {
            Command::PlayOrPause => {
                (status.paused, status.seeks_contact, status.pace) =
                    (!status.paused, false, Pace::default())
            }
            Command::RunToContact => {
                self.scene.need_bodies("running to a contact")?;
                status.paused = false;
                status.seeks_contact = true;
                status.pace = Pace::default();
            }
            Command::Open(name) => {
                let source = name.map_or(self.first_source.clone(), |it| {
                    SceneSource::new(it.as_ref(), Vec::new())
                });
                let before = std::mem::replace(&mut self.source, source.fresh());
                let started = self.source.load().and_then(|scene| self.start(scene));
                started.inspect_err(|_| self.source = before)?;
                self.pause_at = None;
                self.status.style.pair = None;
                self.status.style.stage = None;
            }
            Command::Speed(speed) => (status.speed, status.pace) = (speed, Pace::default()),
            Command::Step => {
                status.paused = true;
                self.step()?;
            }
            Command::StepBack => {
                status.paused = true;
                self.rewind(self.world.steps_done.saturating_sub(1))?;
            }
            // A picture's colours take a whole run to find, and are still right.
            Command::Reset if self.scene.spec.picture().is_some() => self.rewind(0)?,
            Command::Reset => self.start(self.scene.clone())?,
            Command::Set(key, value) => self.set(key, &value)?,
            Command::Cycle(key, next) => self.set(key, next(&self.scene.spec))?,
            Command::DrawStyle(change) => change(&mut status.style),
            Command::Pick(CursorRay { origin, direction }) => {
                let rigid = self.world.solver.rigid();
                let body = rigid.and_then(|rigid| debug_draw::pick(rigid, origin, direction));
                let body = body.map(|hit| hit.0);
                let style = &mut status.style;
                if style.shows(Overlay::Traversal) {
                    let pair = body.map(|body| [style.body, body].map(|it| it as u32));
                    style.pair = pair.filter(|it| it[0] != it[1]);
                    style.stage = None;
                } else {
                    style.show(Overlay::Bvh, body.is_some());
                }
                style.body = body.unwrap_or(style.body);
            }
            Command::Grab(ray) => {
                self.grip = Grip::take(&self.world, ray);
                status.empty_grabs += u64::from(self.grip.is_none());
            }
            Command::Drag(ray) => {
                self.grip.iter_mut().for_each(|it| it.aim(ray));
                if status.paused {
                    self.hold(None)?;
                }
            }
            Command::Release => self.grip = None,
            Command::Throw(ray) => {
                let chosen = status.style.shows(Overlay::Bvh).then_some(status.style.body);
                let change = BodyChange::throw(&self.world, chosen, ray)?;
                self.history.change_body(&mut self.world, change)?;
            }
            Command::Save(path) => {
                source::save(&self.scene, &path)?;
                status.outcome = Some(Ok(format!("saved {}", path.display())));
            }
        }
        Ok(())
    }

    fn rewind(&mut self, step: u64) -> Result<()> {
        self.history.rewind(&mut self.world, step, &self.scene)?;
        self.drawer.recent.forget_contacts(&self.world);
        self.status.samples.retain(|sample| sample.step <= step);
        Ok(())
    }

    fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let mut scene = self.scene.clone();
        scene.set(key, value)?;
        self.status.outcome = None;
        let is_rigid = self.world.solver.rigid().is_some();
        if !(LIVE_KEYS.contains(&key) || is_rigid && LIVE_RIGID_KEYS.contains(&key)) {
            return self.start(scene);
        }
        scene.apply_to(&mut self.world)?;
        self.drawer.follow(&scene.spec, &self.world);
        self.history.changed(&scene, &self.world);
        self.status.warnings = scene.spec.warnings(&self.world);
        self.scene = scene;
        self.status.revision += 1;
        self.status.pace = Pace::default();
        Ok(())
    }

    fn start(&mut self, scene: Scene) -> Result<()> {
        let world = World::new(&scene)?;
        let mut on_step = |_| match self.source.is_stale() {
            true => Err(Error::new("the scene file changed again before its picture was ready")),
            false => Ok(()),
        };
        let drawer =
            DebugDrawer::new(&scene.spec, &world).with_picture_colors(&scene, &mut on_step)?;
        self.drawer = drawer;
        self.grip = None;
        self.history = History::new(&scene, &world);
        self.status.warnings = scene.spec.warnings(&world);
        self.status.pace = Pace::default();
        self.status.samples.clear();
        self.status.outcome = None;
        self.scene = scene;
        self.world = world;
        Ok(())
    }
}
