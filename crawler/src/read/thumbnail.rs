//! A small JPEG of a product's image.

use std::io::{BufReader, Read, Seek};
use std::sync::{Mutex, PoisonError};

use image::codecs::jpeg::JpegEncoder;
use image::{ImageError, ImageReader, Limits, Rgb, RgbImage};
use mannerly_extract::Error;

const SIDE: u32 = 160;
const LARGEST_SIDE: u32 = 8192;
const MOST_DECODED_BYTES: u64 = 96 << 20;

pub fn make(image: impl Read + Seek) -> Result<Vec<u8>, Error> {
    // One at a time, so that the memory limit holds for the whole crawl.
    static DECODING: Mutex<()> = Mutex::new(());
    let _turn = DECODING.lock().unwrap_or_else(PoisonError::into_inner);
    let mut limits = Limits::default();
    (limits.max_image_width, limits.max_image_height) = (Some(LARGEST_SIDE), Some(LARGEST_SIDE));
    limits.max_alloc = Some(MOST_DECODED_BYTES);
    let mut reader = ImageReader::new(BufReader::new(image)).with_guessed_format()?;
    reader.limits(limits);
    let mut picture = reader.decode().map_err(explain)?;
    if picture.width().max(picture.height()) > SIDE {
        picture = picture.thumbnail(SIDE, SIDE);
    }
    let picture = picture.into_rgba8();
    // JPEG has no transparency, and products are drawn for a white page.
    let on_white = RgbImage::from_fn(picture.width(), picture.height(), |x, y| {
        let [red, green, blue, alpha] = picture.get_pixel(x, y).0;
        Rgb([red, green, blue].map(|value| 255 - (u16::from(255 - value) * u16::from(alpha) / 255) as u8))
    });
    let mut jpeg = Vec::new();
    JpegEncoder::new_with_quality(&mut jpeg, 80).encode_image(&on_white).map_err(explain)?;
    Ok(jpeg)
}

fn explain(error: ImageError) -> Error {
    match error {
        ImageError::Limits(_) => Error::Limit(format!(
            "an image of more than {LARGEST_SIDE} pixels a side or {} MiB decoded",
            MOST_DECODED_BYTES >> 20
        )),
        _ => Error::Malformed(format!("not a readable JPEG, PNG, WebP or GIF image: {error}")),
    }
}
