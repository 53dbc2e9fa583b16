//! Runs a scene to each frame, and draws it.

use geometry::error::{Error, Result};

use super::args::Args;
use crate::cli::messages::warn;
use crate::cli::progress::{Progress, coloring_run};
use crate::cli::{format, interrupt};
use crate::formats::output::check_distinct;
use crate::scene::Scene;
use crate::sim::world::World;
use crate::viewer::control::LINGER_SECONDS;
use crate::viewer::debug_draw::{DebugDrawer, DrawStyle, Framing, Overlay};
use crate::viewer::graphics::{Offscreen, PictureFile, guarded};

/// The default limit on the frames of an algorithm's animation, and the seconds that each lasts.
const STAGE_FRAMES: u64 = 120;
const STAGE_SECONDS: f64 = 0.4;

struct Playback {
    world: World,
    drawer: DebugDrawer,
    style: DrawStyle,
    progress: Progress,
}

impl Playback {
    fn advance(&mut self, step: u64, stops_at_contact: bool) -> Result<()> {
        while self.world.steps_done < step
            && !(stops_at_contact && self.drawer.recent.has_new_contact)
        {
            self.check_interrupt()?;
            self.drawer.recent.step(&mut self.world, &self.style)?;
            self.progress.set(self.world.steps_done);
        }
        Ok(())
    }

    fn check_interrupt(&self) -> Result<()> {
        match interrupt::pressed() {
            true => Err(Error::interrupted(format_args!(
                "interrupted at step {}",
                self.world.steps_done
            ))),
            false => Ok(()),
        }
    }
}

/// Rehearses the run for as long as the bodies stay in a small part of the arena, so that the camera can
/// frame that part and stand still.
fn frame_whole_run(
    scene: &Scene,
    run: &Playback,
    steps: &[u64],
    framing: &mut Framing,
) -> Result<()> {
    framing.include(&run.drawer.draw(&run.world, &run.style)?);
    if *framing == Framing::Arena {
        return Ok(());
    }
    let world = World::new(scene)?;
    let drawer = DebugDrawer::new(&scene.spec, &world);
    let progress = Progress::new(scene.steps(), "steps");
    let mut rehearsal = Playback { world, drawer, style: run.style.clone(), progress };
    for &step in steps {
        rehearsal.advance(step, false)?;
        framing.include(&rehearsal.drawer.draw(&rehearsal.world, &rehearsal.style)?);
        if *framing == Framing::Arena {
            break;
        }
    }
    Ok(())
}

pub(super) fn make(args: &Args) -> Result<()> {
    // Particles take their colours from the scene's own last step, whichever step is drawn.
    let whole = Scene::load_with(&args.options.scene, &args.options.changes()?)?;
    let mut scene = whole.clone();
    let style = args.style.style()?;
    args.style.check_bodies(scene.spec.body_count())?;
    args.options.steps.iter().try_for_each(|steps| scene.set("steps", steps))?;
    let is_animation = args.is_animation()?;
    let speed = args.speed.unwrap_or(1.0);
    let has_stages =
        style.overlays.iter().any(|it| it.has_stages()) && !scene.spec.bodies.is_empty();
    let films_steps = is_animation && (args.from.is_some() || style.stage.is_some() || !has_stages);
    let steps = if films_steps { args.film_steps(&scene.spec)? } else { Vec::new() };
    check_distinct(&[("--output", Some(&args.output))], &scene.files())?;
    args.options.start_threads()?;
    let world = World::new(&scene)?;
    warn(scene.spec.warnings(&world));
    let size = args.size.unwrap_or(if is_animation { [500, 400] } else { [1000, 800] });
    let mut surface =
        Offscreen::new(size, args.style.look(), args.raytrace.then_some(args.samples))?;
    let stride = steps.get(1).map_or(0, |second| second - steps[0]);
    let seconds = if films_steps { stride as f64 * scene.spec.dt } else { STAGE_SECONDS };
    let mut file = PictureFile::create(&args.output, is_animation.then_some(seconds / speed))?;
    let drawer = DebugDrawer::new(&scene.spec, &world)
        .with_picture_colors(&whole, &mut coloring_run(whole.steps()))?;

    let mut run =
        Playback { world, drawer, style, progress: Progress::new(scene.steps(), "steps") };
    let mut frames: Vec<_> = steps.iter().map(|&step| (step, run.style.stage)).collect();
    if films_steps {
        let linger =
            ((LINGER_SECONDS * speed / scene.spec.dt) as u64).max(stride.saturating_sub(1));
        run.drawer.recent.set_linger(linger, &run.world);
        frame_whole_run(&scene, &run, &steps, surface.framing())?;
    } else {
        let picks_the_step = args.options.steps.is_none() && run.style.pair.is_none();
        run.advance(scene.steps(), picks_the_step && run.style.shows(Overlay::Traversal))?;
        let step = run.world.steps_done;
        frames = vec![(step, run.style.stage)];
        // Contact points are too small to read from outside the arena.
        if run.style.shows(Overlay::Manifolds) && !args.style.look().is_aimed() {
            surface.framing().fit(&run.drawer.draw(&run.world, &run.style)?, false);
        }
        if is_animation {
            let last =
                run.drawer.draw(&run.world, &run.style)?.stage.map_or(0, |it| it[1] as u64 - 1);
            let stages = args.frames(0, last, args.every.unwrap_or(last / STAGE_FRAMES + 1))?;
            frames = stages.into_iter().map(|stage| (step, Some(stage as usize))).collect();
        }
    }
    let mut legend = Vec::new();
    guarded(|| {
        frames.iter().try_for_each(|&(step, stage)| {
            run.advance(step, false)?;
            run.style.stage = stage;
            let drawing = run.drawer.draw(&run.world, &run.style)?;
            let picture = surface.picture(&drawing, interrupt::pressed);
            legend = drawing.legend;
            run.check_interrupt().and_then(|()| file.add(picture))
        })
    })?;
    let Playback { world, progress, .. } = run;
    drop(progress);
    file.finish()?;
    let frames = match frames.len() {
        1 => String::new(),
        count => format!("{count} frames {} ", if films_steps { "to" } else { "at" }),
    };
    let name = crate::base::text::printable(&args.output.to_string_lossy()).into_owned();
    let hash = world.state_hash();
    legend.insert(0, format!("{name}: {frames}step {}, state hash {hash:016x}", world.steps_done));
    format::print(&(legend.join("\n") + "\n"))
}
