//! `render`: an image, an animation or an animated model of a scene, without a display.

mod args;
#[cfg(feature = "viewer")]
mod film;
mod model;

use geometry::error::Result;

use super::outcome::Outcome;
use crate::formats::output::extension;
pub(super) use args::Args;
#[cfg(feature = "viewer")]
use film::make as make_picture;

pub(super) fn execute(args: &Args) -> Result<Outcome> {
    let make = if extension(&args.output) == "glb" { model::make } else { make_picture };
    make(args).map(|()| Outcome::Done)
}

#[cfg(not(feature = "viewer"))]
fn make_picture(args: &Args) -> Result<()> {
    let scene = args.options.load()?;
    if args.is_animation()? {
        args.film_steps(&scene.spec)?;
    }
    Err(super::messages::no_viewer())
}
