//! `render`: a picture or a film of a scene, with no display.

use std::path::PathBuf;

use super::Outcome;
use super::look::LookOptions;
use super::options::SceneOptions;
use crate::base::error::{Error, Result};
use crate::base::text::grouped;
use crate::lab::output::extension;
use crate::scene::spec::Spec;

const MOST_PIXELS_A_SIDE: u32 = 4096;
const MOST_FRAMES: u64 = 2000;
/// Unless it is told otherwise, a film runs in real time with about this many seconds a frame.
const FRAME_SECONDS: f64 = 0.04;

#[derive(clap::Args)]
#[command(mut_arg("steps", |arg| arg.help("The step to draw, or a film's last [default: the scene's last]")))]
pub(super) struct Args {
    #[command(flatten)]
    options: SceneOptions,
    /// The picture to write: FILE.png, or FILE.gif for a film
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// A film's first step [default: 0]
    #[arg(long, value_name = "N")]
    from: Option<u64>,
    /// Film every Nth step [default: 25 frames a second]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    every: Option<u64>,
    #[command(flatten)]
    look: LookOptions,
    /// Pixels across and down [default: 1000x800, or 500x400 for a film]
    #[arg(long, value_name = "WxH", value_parser = size)]
    size: Option<[u32; 2]>,
    /// Trace paths of light, for shadows and soft light
    #[arg(long)]
    raytrace: bool,
    /// Paths to trace for each pixel
    #[arg(long, value_name = "N", default_value_t = 64, requires = "raytrace", value_parser = clap::value_parser!(u32).range(1..=10_000))]
    samples: u32,
}

fn size(text: &str) -> Result<[u32; 2], String> {
    let side = |text: &str| {
        text.trim().parse().ok().filter(|side| (16..=MOST_PIXELS_A_SIDE).contains(side))
    };
    let sides = text.split_once(['x', 'X', '×', ',']).and_then(|(w, h)| Some([side(w)?, side(h)?]));
    sides.ok_or(format!(
        "expected a size such as 800x600, each side from 16 to {MOST_PIXELS_A_SIDE}"
    ))
}

impl Args {
    /// The steps of a film, or nothing for one picture.
    fn film(&self, spec: &Spec) -> Result<Option<Vec<u64>>> {
        match extension(&self.output).as_str() {
            "gif" => {}
            "png" if self.from.is_none() && self.every.is_none() => return Ok(None),
            "png" => {
                return Err(Error::at(self.output.display(), "--from and --every are for a film")
                    .with_help("write a .gif, or choose the picture's step with --steps"));
            }
            _ => return Err(Error::at(self.output.display(), "the name must end in .png or .gif")),
        }
        let from = self.from.unwrap_or(0);
        let every = self.every.unwrap_or((FRAME_SECONDS / spec.dt).round().max(1.0) as u64);
        let length = spec.steps.checked_sub(from).ok_or_else(|| {
            Error::at("--from", format_args!("the scene ends at step {}", spec.steps))
                .with_help("raise --steps")
        })?;
        let frames = length.div_ceil(every) + 1;
        if frames > MOST_FRAMES {
            let [frames, most] = [frames, MOST_FRAMES].map(grouped);
            let cause =
                format_args!("the film would have {frames} frames, and the limit is {most}");
            return Err(
                Error::at(self.output.display(), cause).with_help("raise --every or lower --steps")
            );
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
    let (mut scene, look) = (whole.clone(), args.look.look());
    args.options.steps.iter().try_for_each(|steps| scene.set("steps", steps))?;
    let film = args.film(&scene.spec)?;
    let bodies = scene.spec.body_count();
    if look.shows(Overlay::Bvh) && look.body >= bodies {
        let cause =
            format_args!("there is no body {}: the scene has {bodies}, counted from 0", look.body);
        return Err(Error::at("--body", cause));
    }
    args.options.start_threads()?;
    let mut world = crate::sim::world::World::new(&scene)?;
    super::warn(scene.spec.warnings(&world));
    let size = args.size.unwrap_or(if film.is_some() { [500, 400] } else { [1000, 800] });
    let mut surface =
        Offscreen::new(size, args.look.camera, args.raytrace.then_some(args.samples))?;
    let seconds_a_frame = film
        .as_ref()
        .map(|steps| (steps[1.min(steps.len() - 1)] - steps[0]) as f64 * scene.spec.dt);
    let mut file = PictureFile::create(&args.output, seconds_a_frame)?;
    let drawer =
        DebugDrawer::new(&scene.spec, &world).revealing(&whole, &mut first_run(whole.steps()))?;

    let (steps, mut legend) = (film.unwrap_or(vec![scene.steps()]), Vec::new());
    let mut progress = Progress::new(scene.steps(), "steps");
    guarded(|| {
        for &step in &steps {
            while world.steps_done < step && !interrupt::pressed() {
                world.step()?;
                progress.set(world.steps_done);
            }
            let drawing = drawer.draw(&world, &look)?;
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
    args.film(&args.options.load()?.spec)?;
    Err(super::no_viewer())
}
