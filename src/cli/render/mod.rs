//! `render`: an image or an animation of a scene, without a display.

mod args;
#[cfg(feature = "viewer")]
mod film;

use geometry::error::Result;

use super::outcome::Outcome;
pub(super) use args::Args;

#[cfg(feature = "viewer")]
pub(super) fn execute(args: &Args) -> Result<Outcome> {
    film::make(args).map(|()| Outcome::Done)
}

#[cfg(not(feature = "viewer"))]
pub(super) fn execute(args: &Args) -> Result<Outcome> {
    let scene = args.options.load()?;
    if args.is_animation()? {
        args.steps(&scene.spec)?;
    }
    Err(super::messages::no_viewer())
}
