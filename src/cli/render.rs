//! `render`: an image or an animation of a scene, without a display.

use std::path::PathBuf;

use super::Outcome;
use super::options::SceneOptions;
use super::style::{MAX_FRAMES, StyleOptions, size};
use crate::base::error::{Error, Result};
use crate::base::text::grouped;
use crate::lab::output::extension;
use crate::scene::spec::Spec;

/// By default, an animation plays in real time with about this many seconds per frame.
const FRAME_SECONDS: f64 = 0.04;

#[derive(clap::Args)]
#[command(mut_arg("steps", |arg| arg.help("The step to draw, or the last step of an animation [default: the scene's `steps`]")))]
pub(super) struct Args {
    #[command(flatten)]
    options: SceneOptions,
    /// The file to write: FILE.png for an image, or FILE.gif for an animation
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The first step of an animation [default: 0]
    #[arg(long, value_name = "N")]
    from: Option<u64>,
    /// Steps per frame of an animation [default: enough for 25 frames per second]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    every: Option<u64>,
    #[command(flatten)]
    style: StyleOptions,
    /// The width and height in pixels [default: 1000x800, or 500x400 for an animation]
    #[arg(long, value_name = "WxH", value_parser = size)]
    size: Option<[u32; 2]>,
    /// Render with a path tracer, for shadows and soft lighting
    #[arg(long)]
    raytrace: bool,
    /// Path-tracing samples per pixel
    #[arg(long, value_name = "N", default_value_t = 64, requires = "raytrace", value_parser = clap::value_parser!(u32).range(1..=10_000))]
    samples: u32,
}

impl Args {
    /// The steps of an animation, or `None` for a single image.
    fn animation(&self, spec: &Spec) -> Result<Option<Vec<u64>>> {
        match extension(&self.output).as_str() {
            "gif" => {}
            "png" if self.from.is_none() && self.every.is_none() => return Ok(None),
            "png" => {
                return Err(Error::at(
                    self.output.display(),
                    "--from and --every apply only to an animation",
                )
                .with_help("write a .gif, or choose the image's step with --steps"));
            }
            _ => {
                return Err(Error::at(
                    self.output.display(),
                    "the file name must end in .png or .gif",
                ));
            }
        }
        let from = self.from.unwrap_or(0);
        let every = self.every.unwrap_or((FRAME_SECONDS / spec.dt).round().max(1.0) as u64);
        let length = spec.steps.checked_sub(from).ok_or_else(|| {
            Error::at("--from", format_args!("the scene ends at step {}", spec.steps))
                .with_help("raise --steps")
        })?;
        let frames = length.div_ceil(every) + 1;
        if frames > MAX_FRAMES {
            let [frames, limit] = [frames, MAX_FRAMES].map(grouped);
            let cause =
                format_args!("the animation would have {frames} frames, and the limit is {limit}");
            return Err(Error::at(self.output.display(), cause)
                .with_help("raise --every or lower --steps")
                .past_limit());
        }
        Ok(Some((0..frames).map(|frame| from + (frame * every).min(length)).collect()))
    }
}

#[cfg(feature = "viewer")]
pub(super) fn execute(args: &Args) -> Result<Outcome> {
    use super::interrupt;
    use super::progress::{Progress, first_run};
    use crate::viewer::debug_draw::{DebugDrawer, Overlay};
    use crate::viewer::graphics::{Offscreen, PictureFile, guarded};

    // A picture forms at the scene's own last step, whichever step is drawn.
    let whole = crate::scene::Scene::load_with(&args.options.scene, &args.options.changes()?)?;
    let (mut scene, style) = (whole.clone(), args.style.style());
    args.options.steps.iter().try_for_each(|steps| scene.set("steps", steps))?;
    let animation = args.animation(&scene.spec)?;
    crate::lab::output::check_distinct(&[("--output", Some(&args.output))], &scene.files())?;
    let bodies = scene.spec.body_count();
    if style.shows(Overlay::Bvh) && style.body >= bodies {
        let cause = format_args!(
            "there is no body {}: the scene has {bodies}, numbered from 0",
            style.body
        );
        return Err(Error::at("--body", cause));
    }
    args.options.start_threads()?;
    let mut world = crate::sim::world::World::new(&scene)?;
    super::warn(scene.spec.warnings(&world));
    let size = args.size.unwrap_or(if animation.is_some() { [500, 400] } else { [1000, 800] });
    let mut surface =
        Offscreen::new(size, args.style.look.look(), args.raytrace.then_some(args.samples))?;
    let seconds_per_frame = animation
        .as_ref()
        .map(|steps| (steps[1.min(steps.len() - 1)] - steps[0]) as f64 * scene.spec.dt);
    let mut file = PictureFile::create(&args.output, seconds_per_frame)?;
    let drawer =
        DebugDrawer::new(&scene.spec, &world).revealing(&whole, &mut first_run(whole.steps()))?;

    let (steps, mut legend) = (animation.unwrap_or(vec![scene.steps()]), Vec::new());
    let mut progress = Progress::new(scene.steps(), "steps");
    guarded(|| {
        for &step in &steps {
            while world.steps_done < step && !interrupt::pressed() {
                world.step()?;
                progress.set(world.steps_done);
            }
            let drawing = drawer.draw(&world, &style)?;
            let picture = surface.picture(&drawing, interrupt::pressed);
            if interrupt::pressed() {
                return Err(Error::interrupted(format_args!(
                    "interrupted at step {}",
                    world.steps_done
                )));
            }
            file.add(picture)?;
            legend = drawing.legend;
        }
        Ok(())
    })?;
    drop(progress);
    file.finish()?;
    let frames =
        if steps.len() > 1 { format!("{} frames to ", steps.len()) } else { String::new() };
    let (name, hash) = (args.output.display(), world.state_hash());
    legend.insert(0, format!("{name}: {frames}step {}, state hash {hash:016x}", world.steps_done));
    super::format::print(&(legend.join("\n") + "\n"))?;
    Ok(Outcome::Done)
}

#[cfg(not(feature = "viewer"))]
pub(super) fn execute(args: &Args) -> Result<Outcome> {
    args.animation(&args.options.load()?.spec)?;
    Err(super::no_viewer())
}
