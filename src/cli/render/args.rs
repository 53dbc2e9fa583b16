//! The arguments of `render`, and the frames that they select.

use std::path::PathBuf;

use geometry::error::{Error, Result};

use crate::base::text::grouped;
use crate::cli::options::SceneOptions;
use crate::cli::style::{MAX_FRAMES, StyleOptions, size};
use crate::formats::output::extension;
use crate::scene::spec::Spec;

/// By default, an animation plays in real time with about this many seconds per frame.
const FRAME_SECONDS: f64 = 0.04;

#[derive(clap::Args)]
#[command(mut_arg("steps", |arg| arg.help("The step to draw, or the last step of an animation [default: the scene's `steps`]")))]
pub(crate) struct Args {
    #[command(flatten)]
    pub(super) options: SceneOptions,
    /// The file to write: FILE.png for an image, FILE.gif for an animation, or FILE.glb for an animated 3D model
    #[arg(short, long, value_name = "FILE")]
    pub(super) output: PathBuf,
    /// The first step of an animation [default: 0]
    #[arg(long, value_name = "N")]
    pub(super) from: Option<u64>,
    /// Steps or stages per frame of an animation [default: 25 frames per second; for a model, every step that fits]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub(super) every: Option<u64>,
    /// The playback speed of an animation; 0.1 is slow motion [default: 1]
    #[arg(long, value_name = "FACTOR", value_parser = speed)]
    pub(super) speed: Option<f64>,
    #[command(flatten)]
    pub(super) style: StyleOptions,
    /// The width and height in pixels [default: 1000x800, or 500x400 for an animation]
    #[arg(long, value_name = "WxH", value_parser = size)]
    pub(super) size: Option<[u32; 2]>,
    /// Render with a path tracer, for shadows and soft lighting
    #[arg(long)]
    pub(super) raytrace: bool,
    /// Path-tracing samples per pixel
    #[arg(long, value_name = "N", default_value_t = 64, requires = "raytrace", value_parser = clap::value_parser!(u32).range(1..=10_000))]
    pub(super) samples: u32,
}

fn speed(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|it| (1e-6..=1e6).contains(it))
        .ok_or("expected a positive number, such as 0.25")
}

impl Args {
    pub(super) fn is_animation(&self) -> Result<bool> {
        let refuse = |cause| Error::at(self.output.display(), cause);
        match extension(&self.output).as_str() {
            "gif" => Ok(true),
            "png" if self.from.is_none() && self.every.is_none() && self.speed.is_none() => {
                Ok(false)
            }
            "png" => Err(refuse("--from, --every and --speed apply only to an animation")
                .with_help("write a .gif, or choose the image's step with --steps")),
            _ => Err(refuse("the file name must end in .png, .gif or .glb")),
        }
    }

    /// The step of each frame of a GIF.
    pub(super) fn film_steps(&self, spec: &Spec) -> Result<Vec<u64>> {
        self.steps(spec, |_| (FRAME_SECONDS * self.speed.unwrap_or(1.0) / spec.dt).round() as u64)
    }

    /// The step of each frame. `usual` gives the default steps per frame, from the steps in all.
    pub(super) fn steps(&self, spec: &Spec, usual: impl Fn(u64) -> u64) -> Result<Vec<u64>> {
        let from = self.from.unwrap_or(0);
        let length = spec.steps.checked_sub(from).ok_or_else(|| {
            Error::at("--from", format_args!("the scene ends at step {}", spec.steps))
                .with_help("raise --steps")
        })?;
        self.frames(from, length, self.every.unwrap_or(usual(length).max(1)))
    }

    /// From `from` to `length` past it, with both ends.
    pub(super) fn frames(&self, from: u64, length: u64, every: u64) -> Result<Vec<u64>> {
        let frames = length.div_ceil(every) + 1;
        if frames > MAX_FRAMES {
            let [frames, limit] = [frames, MAX_FRAMES].map(grouped);
            let cause =
                format_args!("the animation would have {frames} frames, and the limit is {limit}");
            return Err(Error::at(self.output.display(), cause)
                .with_help("raise --every or lower --steps")
                .past_limit());
        }
        Ok((0..frames).map(|frame| from + (frame * every).min(length)).collect())
    }
}
