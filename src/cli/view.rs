//! `view`: a scene in a window.

use geometry::error::Result;

use super::options::SceneOptions;
use super::outcome::Outcome;
use super::style::StyleOptions;

#[derive(clap::Args)]
#[command(mut_arg("steps", |arg| arg.help("Pause after this many steps [default: never]")))]
pub(super) struct Args {
    #[command(flatten)]
    options: SceneOptions,
    /// Start paused
    #[arg(long)]
    paused: bool,
    #[command(flatten)]
    style: StyleOptions,
}

#[cfg(feature = "viewer")]
pub(super) fn execute(Args { options, paused, style }: &Args) -> Result<Outcome> {
    use super::interrupt;
    use crate::viewer::control::{Controller, SceneSource};

    let source = SceneSource::new(&options.scene, options.changes()?);
    let pool = options.pool()?;
    let scene = source.load()?;
    let (style, look) = (style.style()?, style.look());
    let mut coloring_run = super::progress::coloring_run(scene.steps());
    crate::viewer::graphics::check_display()?;
    let controller = pool.install(|| {
        Controller::new(source, scene, style, *paused, options.steps, &mut coloring_run)
    })?;
    drop(coloring_run);
    super::messages::warn(&controller.status.warnings);
    let last = crate::viewer::graphics::show(controller, &pool, look, interrupt::pressed)?;
    let ending = format!("step {}, state hash {:016x}", last.step, last.state_hash);
    if interrupt::pressed() {
        return Err(geometry::error::Error::interrupted(format_args!("interrupted at {ending}")));
    }
    if let Some(Err(error)) = last.status.outcome
        && error.kind() == geometry::error::ErrorKind::Diverged
    {
        return Err(error);
    }
    super::format::print(&format!("closed at {ending}\n"))?;
    Ok(Outcome::Done)
}

#[cfg(not(feature = "viewer"))]
pub(super) fn execute(args: &Args) -> Result<Outcome> {
    args.options.load()?;
    Err(super::messages::no_viewer())
}
