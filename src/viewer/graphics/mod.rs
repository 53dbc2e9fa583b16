//! Drawings on the screen or in a file, through kiss3d.

mod camera;
mod captions;
mod fields;
mod keys;
mod offscreen;
mod panel;
mod picture_file;
mod plots;
mod slides;
mod stage;
mod startup;
mod viewport;
mod window;

pub(crate) use offscreen::{Offscreen, trial_renderer};
pub(crate) use picture_file::PictureFile;
pub(crate) use slides::show_slides;
pub(crate) use startup::{check_display, guarded};
pub(crate) use window::show;
