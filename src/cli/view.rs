//! `view`: a scene in a window.

use super::Outcome;
use super::options::SceneOptions;
use crate::error::Result;

#[derive(clap::Args)]
#[command(mut_arg("steps", |arg| arg.help("Pause after this many steps [default: never]")))]
pub(super) struct Args {
    #[command(flatten)]
    options: SceneOptions,
    /// Start paused
    #[arg(long)]
    paused: bool,
}

#[cfg(feature = "viewer")]
pub(super) fn execute(args: &Args) -> Result<Outcome> {
    let scene = args.options.load()?;
    args.options.start_threads()?;
    let mut world = crate::World::new(&scene)?;
    super::warn(world.warnings());
    let playback = crate::viewer::Playback::new(args.paused, args.options.steps);
    crate::viewer::show(&scene.name, &mut world, playback, super::interrupt::pressed)?;
    let ending = format!("step {}, state hash {:016x}", world.steps_done, world.state_hash());
    if super::interrupt::pressed() {
        return Err(crate::Error::interrupted(format_args!("interrupted at {ending}")));
    }
    super::format::print(&format!("closed at {ending}\n"))?;
    Ok(Outcome::Done)
}

#[cfg(not(feature = "viewer"))]
pub(super) fn execute(args: &Args) -> Result<Outcome> {
    args.options.load()?;
    Err(crate::Error::new("this build has no viewer")
        .with_help("install it without --no-default-features, or use `collision-lab run`"))
}
