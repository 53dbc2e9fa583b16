//! Writes a run as an animated glTF model. It needs no adapter.

use geometry::error::{Error, Result};

use super::args::Args;
use crate::base::text::{counted, grouped, printable};
use crate::cli::messages::warn;
use crate::cli::progress::Progress;
use crate::cli::style::MAX_FRAMES;
use crate::cli::{format, interrupt};
use crate::formats::output::{OutputFile, check_distinct};
use crate::sim::rigid::Rigid;
use crate::sim::world::World;
use crate::viewer::debug_draw::{Coloring, DebugDrawer, Overlay};
use crate::viewer::gltf::Keyframes;

/// A browser would not play more.
const MAX_BODIES: u64 = 20_000;
/// Bodies times frames, at 28 bytes each: the most by default, and the most of all.
const USUAL_POSES: u64 = 1_000_000;
const MAX_POSES: u64 = 10_000_000;

fn rigid(world: &World) -> &Rigid {
    world.solver.rigid().expect("the scene has bodies")
}

pub(super) fn make(args: &Args) -> Result<()> {
    let (scene, style) = (args.options.load()?, args.style.style()?);
    let refuse = |cause: &str| Error::at(args.output.display(), cause);
    scene.need_bodies("a glTF model")?;
    let has_overlays = style.overlays.iter().any(|&it| it != Overlay::Box);
    let has_changing_colors = !matches!(style.coloring, Coloring::Scene | Coloring::Group);
    if has_overlays || has_changing_colors || args.size.is_some() || args.raytrace {
        return Err(refuse("a glTF model has no overlays, changing colours, size or ray tracing")
            .with_help("write a .gif, or leave out --overlay, --color-by, --size and --raytrace"));
    }
    let bodies = scene.spec.body_count() as u64;
    if !(1..=MAX_BODIES).contains(&bodies) {
        let [bodies, limit] = [bodies, MAX_BODIES].map(grouped);
        let cause =
            format!("the scene has {bodies} bodies, and a glTF model takes from 1 to {limit}");
        return Err(refuse(&cause).past_limit());
    }
    // Every step if there is room, since a body bounces and spins between any two.
    let frames = (USUAL_POSES / bodies).min(MAX_FRAMES);
    let steps = args.steps(&scene.spec, |length| length.div_ceil(frames - 1))?;
    if steps.len() as u64 * bodies > MAX_POSES {
        let cause =
            format!("the model would have over {} poses, which is the limit", grouped(MAX_POSES));
        return Err(refuse(&cause).with_help("raise --every or lower --steps").past_limit());
    }
    check_distinct(&[("--output", Some(&args.output))], &scene.files())?;
    args.options.start_threads()?;
    let mut world = World::new(&scene)?;
    warn(scene.spec.warnings(&world));
    let drawing = DebugDrawer::new(&scene.spec, &world).draw(&world, &style)?;
    let mut file = OutputFile::create(&args.output)?;
    let mut keyframes = Keyframes::new(rigid(&world));
    let mut progress = Progress::new(scene.steps(), "steps");
    let recorded = steps.iter().try_for_each(|&step| {
        while world.steps_done < step {
            if interrupt::pressed() {
                let step = world.steps_done;
                return Err(Error::interrupted(format_args!("interrupted at step {step}")));
            }
            world.step()?;
            progress.set(world.steps_done);
        }
        let seconds = (step - steps[0]) as f64 * scene.spec.dt / args.speed.unwrap_or(1.0);
        keyframes.add(seconds, rigid(&world));
        Ok(())
    });
    drop(progress);
    let arena = style.shows(Overlay::Box).then(|| scene.spec.arena());
    let write = |out: &mut _| keyframes.write(rigid(&world), &drawing, arena.as_ref(), out);
    match recorded.and_then(|()| file.record(write)) {
        Ok(()) => file.finish()?,
        Err(error) => {
            file.discard();
            return Err(error);
        }
    }
    format::print(&format!(
        "{}: {} to step {}, state hash {:016x}\n",
        printable(&args.output.to_string_lossy()),
        counted(steps.len() as u64, "keyframe", "keyframes"),
        world.steps_done,
        world.state_hash()
    ))
}
