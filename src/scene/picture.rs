//! Loads the picture whose colours a settled pile of particles shows.

use std::io::Cursor;

use geometry::error::{Error, Result};
use image::{DynamicImage, ImageDecoder, ImageError, ImageReader, Limits, Rgb, RgbImage};

/// The name of the picture that the lab draws itself.
pub(crate) const BUILT_IN_PICTURE: &str = "sunset";
const MAX_FILE_BYTES: u64 = 64 << 20;
const MAX_PIXELS: u64 = 64_000_000;

/// Reads a PNG or a JPEG, whatever its extension, and applies its EXIF orientation.
pub(crate) fn load(name: &str) -> Result<RgbImage> {
    if name == BUILT_IN_PICTURE {
        return Ok(RgbImage::from_fn(600, 400, |x, y| {
            sunset(f64::from(x) / 400.0, f64::from(y) / 400.0)
        }));
    }
    let bytes = crate::base::text::read_bytes(name.as_ref(), MAX_FILE_BYTES)?;
    let refused = |cause: ImageError| match cause {
        ImageError::Unsupported(_) => {
            Error::at(name, "the file is not a PNG or JPEG in a supported format")
        }
        ImageError::Limits(_) => {
            Error::at(name, format_args!("cannot read the picture: {cause}")).past_limit()
        }
        _ => Error::at(name, format_args!("cannot read the picture: {cause}")),
    };
    let format = image::guess_format(&bytes).map_err(refused)?;
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    reader.limits(Limits::default());
    let mut decoder = reader.into_decoder().map_err(refused)?;
    let (width, height) = decoder.dimensions();
    if u64::from(width) * u64::from(height) > MAX_PIXELS {
        let cause =
            format_args!("the picture is {width} by {height}, and the limit is 64 million pixels");
        return Err(Error::at(name, cause).past_limit());
    }
    let orientation = decoder.orientation().map_err(refused)?;
    let mut picture = DynamicImage::from_decoder(decoder).map_err(refused)?;
    picture.apply_orientation(orientation);
    let picture = picture.into_rgba8();
    // Blend transparent pixels onto white.
    Ok(RgbImage::from_fn(picture.width(), picture.height(), |x, y| {
        let [red, green, blue, alpha] = picture[(x, y)].0.map(u32::from);
        Rgb([red, green, blue].map(|level| ((level * alpha) / 255 + 255 - alpha) as u8))
    }))
}

/// A sun going down behind hills and a lake. `x` runs to 1.5, and `y` down to 1.
fn sunset(x: f64, y: f64) -> Rgb<u8> {
    const SHORE: f64 = 0.66;
    let mix = |a: [f64; 3], b: [f64; 3], fraction: f64| {
        [0, 1, 2].map(|k| a[k] + (b[k] - a[k]) * fraction.clamp(0.0, 1.0))
    };
    let mirrored = y > SHORE;
    let (x, y) =
        if mirrored { (x + 0.012 * (90.0 * y).sin(), SHORE - 1.3 * (y - SHORE)) } else { (x, y) };
    let ridge = |top: f64, waves: f64| {
        y > top + 0.05 * (waves * x + 0.6).sin() + 0.02 * (2.7 * waves * x).cos()
    };
    let color = if ridge(0.6, 4.3) {
        [35.0, 50.0, 95.0]
    } else if ridge(0.5, 7.0) {
        [110.0, 70.0, 130.0]
    } else if (x - 0.62).hypot(y - 0.34) < 0.16 {
        [255.0, 240.0, 140.0]
    } else {
        mix(
            mix([40.0, 90.0, 190.0], [235.0, 110.0, 130.0], y / 0.3),
            [255.0, 170.0, 40.0],
            (y - 0.25) / 0.25,
        )
    };
    Rgb(mix(color, [10.0, 90.0, 150.0], if mirrored { 0.35 } else { 0.0 }).map(|level| level as u8))
}
