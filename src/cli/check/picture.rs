//! A check's result in a window, an image or an animation.

use std::path::{Path, PathBuf};

use geometry::error::{Error, Result};

use crate::base::text::grouped;
use crate::check::Slides;
use crate::cli::style::{LookOptions, MAX_FRAMES, size};
use crate::formats::output::{check_distinct, extension};

#[derive(clap::Args)]
#[command(next_help_heading = "Picture")]
pub(super) struct Options {
    /// Show the result in a window
    #[arg(long, conflicts_with = "render")]
    view: bool,
    /// Draw the worst frame in FILE.png, or every frame in FILE.gif
    #[arg(long, value_name = "FILE")]
    render: Option<PathBuf>,
    /// The width and height in pixels [default: 1000x800, or 500x400 for an animation]
    #[arg(long, value_name = "WxH", value_parser = size, requires = "render")]
    size: Option<[u32; 2]>,
    #[command(flatten)]
    look: LookOptions,
}

impl Options {
    pub fn is_wanted(&self) -> bool {
        self.view || self.render.is_some()
    }

    fn is_animation(&self) -> bool {
        self.render.as_ref().is_some_and(|path| extension(path) == "gif")
    }

    /// Validates the options that do not depend on the assembly, before any file is read.
    pub fn check(&self) -> Result<()> {
        if let Some(path) =
            self.render.as_ref().filter(|it| !self.is_animation() && extension(it) != "png")
        {
            return Err(Error::at(path.display(), "the file name must end in .png or .gif"));
        }
        #[cfg(feature = "viewer")]
        return if self.view { crate::viewer::graphics::check_display() } else { Ok(()) };
        #[cfg(not(feature = "viewer"))]
        if self.is_wanted() { Err(crate::cli::messages::no_viewer()) } else { Ok(()) }
    }

    /// Validates the options that depend on the assembly, before its parts are checked.
    pub fn check_against(&self, files: &[&Path], frames: usize) -> Result<()> {
        check_distinct(&[("--render", self.render.as_deref())], files)?;
        if self.is_animation() && frames as u64 > MAX_FRAMES {
            let [frames, limit] = [frames as u64, MAX_FRAMES].map(grouped);
            let cause =
                format_args!("the animation would have {frames} frames, and the limit is {limit}");
            return Err(Error::at("--render", cause)
                .with_help("write a .png, or use --view")
                .past_limit());
        }
        Ok(())
    }

    #[cfg(feature = "viewer")]
    pub fn show(&self, slides: &Slides) -> Result<()> {
        use crate::cli::interrupt;
        use crate::viewer::debug_draw::Look;
        use crate::viewer::debug_draw::assembly::AssemblyDrawer;
        use crate::viewer::graphics::{Offscreen, PictureFile, guarded, show_slides};

        const FRAME_SECONDS: f64 = 0.1;
        let drawer = AssemblyDrawer::new(slides, self.look.theme);
        let frames = slides.findings.len();
        let mut look = Look { has_floor: Some(false), ..self.look.look() };
        look.target =
            look.target.map(|it| (slides.upright * geometry::math::Vec3::from(it)).into());
        let worst = drawer.worst_frame();
        let Some(path) = &self.render else {
            let draw = |frame| drawer.draw(frame);
            return show_slides(
                "collision-lab: check",
                worst,
                frames,
                draw,
                look,
                interrupt::pressed,
            );
        };
        let (shown, size) = match self.is_animation() {
            true => (0..frames, [500, 400]),
            false => (worst..worst + 1, [1000, 800]),
        };
        let mut surface = Offscreen::new(self.size.unwrap_or(size), look, None)?;
        let mut file = PictureFile::create(path, self.is_animation().then_some(FRAME_SECONDS))?;
        guarded(|| {
            shown.into_iter().try_for_each(|frame| match interrupt::pressed() {
                true => Err(Error::interrupted("interrupted")),
                false => file.add(surface.picture(&drawer.draw(frame), interrupt::pressed)),
            })
        })?;
        file.finish()
    }

    #[cfg(not(feature = "viewer"))]
    pub fn show(&self, _: &Slides) -> Result<()> {
        Err(crate::cli::messages::no_viewer())
    }
}
