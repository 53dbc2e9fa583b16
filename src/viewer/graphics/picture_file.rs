//! Writes a PNG, or a GIF frame by frame. Nothing is left of one that is not finished.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use geometry::error::Result;
use image::codecs::gif::{GifEncoder, Repeat};
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{Delay, DynamicImage, Frame, ImageResult, RgbImage};

use crate::formats::output::OutputFile;

/// Browsers slow down a GIF whose frames are any shorter, and the format holds none longer.
const FRAME_SECONDS: [f64; 2] = [0.02, 600.0];

pub(crate) struct PictureFile {
    /// With the hundredths of a second that a frame lasts, which a GIF holds only whole.
    animation: Option<(GifEncoder<File>, f64)>,
    frames: u32,
    file: Option<OutputFile>,
}

impl PictureFile {
    /// It is an animation if its frames have a length.
    pub fn create(path: &Path, frame_seconds: Option<f64>) -> Result<Self> {
        let mut file = OutputFile::create(path)?;
        let mut animation = None;
        if let Some(seconds) = frame_seconds {
            file.record(|out| {
                let mut encoder = GifEncoder::new_with_speed(out.get_ref().try_clone()?, 10);
                encoder.set_repeat(Repeat::Infinite).map_err(io::Error::other)?;
                animation =
                    Some((encoder, 100.0 * seconds.clamp(FRAME_SECONDS[0], FRAME_SECONDS[1])));
                Ok(())
            })?;
        }
        Ok(Self { animation, frames: 0, file: Some(file) })
    }

    pub fn add(&mut self, picture: RgbImage) -> Result<()> {
        self.frames += 1;
        let ends = [self.frames - 1, self.frames].map(f64::from);
        let picture = DynamicImage::from(picture);
        let animation = &mut self.animation;
        let write = |out: &mut dyn Write| -> ImageResult<()> {
            match animation {
                Some((encoder, length)) => {
                    let [from, to] = ends.map(|frames| (frames * *length).round() as u32);
                    let delay = Delay::from_numer_denom_ms(10 * (to - from), 1);
                    encoder.encode_frame(Frame::from_parts(picture.into(), 0, 0, delay))
                }
                None => picture.write_with_encoder(PngEncoder::new_with_quality(
                    out,
                    CompressionType::Best,
                    FilterType::Adaptive,
                )),
            }
        };
        let file = self.file.as_mut().expect("only finishing takes the file");
        file.record(|out| write(out).map_err(io::Error::other))
    }

    pub fn finish(mut self) -> Result<()> {
        // The encoder writes an animation's end as it is dropped.
        self.animation = None;
        self.file.take().map_or(Ok(()), OutputFile::finish)
    }
}

impl Drop for PictureFile {
    fn drop(&mut self) {
        self.file.take().into_iter().for_each(OutputFile::discard);
    }
}
