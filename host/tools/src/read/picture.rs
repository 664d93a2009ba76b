//! Makes an image file fit for a model: a format that every provider takes, and not too large.

use std::io::{self, BufRead, Cursor, Seek, SeekFrom};

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD};
use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, ImageResult};
use pinfold_ai::Image;

const MAX_SIDE: u32 = 2000;
/// Providers take 5 MB, counted after base64 has added a third.
const MAX_BYTES: usize = 3_500_000;
pub(super) const LARGEST_IMAGE: u64 = 32 << 20;
const JPEG_QUALITY: u8 = 80;

/// An image ready to be sent.
pub struct Picture {
    /// The encoded image.
    pub bytes: Vec<u8>,
    /// Its media type.
    pub mime_type: &'static str,
    /// The sizes before and after, if it was scaled down.
    pub scaled: Option<[(u32, u32); 2]>,
}

impl Picture {
    /// Whether a file that begins so is an image of a supported kind.
    pub fn is_image(start: &[u8]) -> bool {
        match image::guess_format(start) {
            // Text can begin with "BM" too, but has no zero bytes after it.
            Ok(ImageFormat::Bmp) => start.get(6..10) == Some(&[0; 4]),
            Ok(ImageFormat::Png | ImageFormat::Jpeg | ImageFormat::Gif | ImageFormat::WebP) => true,
            _ => false,
        }
    }

    /// Does to an image in a message what [`Self::prepare`] does to a file. Its stated type is not believed.
    pub fn mend(image: &mut Image, resize: bool) -> Result<(), String> {
        // Some send a whole `data:` URL, or break the lines.
        let data = image.data.rsplit(',').next().unwrap_or_default();
        if data.len() as u64 / 4 * 3 > LARGEST_IMAGE {
            return Err("it is larger than 32 MiB".into());
        }
        let data: String = data.split_ascii_whitespace().collect();
        let bytes = (BASE64_STANDARD_NO_PAD.decode(data.trim_end_matches('=')))
            .map_err(|_| "its data is not base64")?;
        if !Self::is_image(&bytes) {
            return Err("it is not of a known format".into());
        }
        let picture =
            Self::prepare(Cursor::new(bytes), resize).map_err(|error| error.to_string())?;
        (image.data, image.mime_type) = (
            BASE64_STANDARD.encode(picture.bytes),
            picture.mime_type.into(),
        );
        Ok(())
    }

    /// Decodes all of the image, since a vendor will, and passes it on untouched where that will do.
    /// `resize` allows scaling it down.
    pub fn prepare(mut source: impl BufRead + Seek, resize: bool) -> ImageResult<Self> {
        let length = source.seek(SeekFrom::End(0))?;
        source.rewind()?;
        let reader = ImageReader::new(&mut source).with_guessed_format()?;
        let format = reader.format().unwrap_or(ImageFormat::Bmp);
        let (mut image, orientation) = {
            let mut decoder = reader.into_decoder()?;
            image::Limits::default().reserve(decoder.total_bytes())?;
            let orientation = decoder.orientation()?;
            (DynamicImage::from_decoder(decoder)?, orientation)
        };
        if format == ImageFormat::Jpeg && is_cut_short(&all_of(&mut source)?) {
            return Err(io::Error::other("the file ends before the picture does").into());
        }
        let (width, height) = (image.width(), image.height());
        let small = width.max(height) <= MAX_SIDE && length <= MAX_BYTES as u64;
        // Gemini takes no GIF, and OpenAI none that moves.
        if ![ImageFormat::Bmp, ImageFormat::Gif].contains(&format) && (small || !resize) {
            return Ok(Self {
                bytes: all_of(&mut source)?,
                mime_type: format.to_mime_type(),
                scaled: None,
            });
        }

        image.apply_orientation(orientation);
        let before = (image.width(), image.height());
        if resize && width.max(height) > MAX_SIDE {
            image = image.thumbnail(MAX_SIDE, MAX_SIDE);
        }
        let mut bytes = Vec::new();
        let mut format = ImageFormat::Png;
        image.write_to(Cursor::new(&mut bytes), format)?;
        while resize && bytes.len() > MAX_BYTES {
            if format == ImageFormat::Jpeg {
                image = image.thumbnail(image.width() * 3 / 4, image.height() * 3 / 4);
            }
            format = ImageFormat::Jpeg;
            bytes.clear();
            JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY)
                .encode_image(&image.to_rgb8())?;
        }
        let after = (image.width(), image.height());
        Ok(Self {
            bytes,
            mime_type: format.to_mime_type(),
            scaled: (before != after).then_some([before, after]),
        })
    }
}

fn all_of(mut source: impl BufRead + Seek) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.rewind()?;
    source.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Whether a JPEG lacks the mark that ends it. Our decoder paints the rest grey, where others refuse the file.
fn is_cut_short(jpeg: &[u8]) -> bool {
    let mut rest = jpeg.get(2..).unwrap_or_default();
    // Headers are stepped over, since one may hold a thumbnail with an end of its own.
    while let [0xff, 0xc0..=0xcf | 0xdb..=0xfe, high, low, ..] = *rest {
        let length = usize::from(u16::from_be_bytes([high, low]));
        rest = rest.get(2 + length..).unwrap_or_default();
    }
    !rest.windows(2).any(|pair| pair == [0xff, 0xd9])
}
