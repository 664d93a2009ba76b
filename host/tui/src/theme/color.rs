//! The colour notations of Pi's theme files, and fitting colours to what a terminal can show.

use palette::convert::FromColorUnclamped;
use palette::{FromColor, IsWithinBounds, Okhsl, Oklch, Srgb};
use ratatui::style::Color;

/// Reads `""`, `#rgb`, `#rrggbb`, `oklch(…)` or `okhsl(…)`.
pub fn parse(text: &str) -> Option<Color> {
    let text = text.trim().to_ascii_lowercase();
    if text.is_empty() {
        return Some(Color::Reset);
    }
    let color: Srgb<u8> = if text.starts_with('#') && text.is_ascii() {
        text.parse().ok()?
    } else {
        let (function, arguments) = text.strip_suffix(')')?.split_once('(')?;
        let numbers: Option<Vec<f32>> = arguments.split_whitespace().map(number).collect();
        match (function, numbers?.as_slice()) {
            ("okhsl", &[hue, saturation, lightness]) => {
                Srgb::from_color(Okhsl::new(hue, saturation, lightness)).into_format()
            }
            ("oklch", &[lightness, chroma, hue]) => within_gamut(lightness, chroma, hue),
            _ => return None,
        }
    };
    Some(Color::Rgb(color.red, color.green, color.blue))
}

fn number(text: &str) -> Option<f32> {
    let value: f32 = text
        .trim_end_matches("deg")
        .trim_end_matches('%')
        .parse()
        .ok()?;
    value.is_finite().then_some(if text.ends_with('%') {
        value / 100.0
    } else {
        value
    })
}

/// Gives up chroma until the colour fits, since clipping the channels would change its hue.
fn within_gamut(lightness: f32, chroma: f32, hue: f32) -> Srgb<u8> {
    (0..=100u8)
        .rev()
        .map(|percent| Oklch::new(lightness, chroma * f32::from(percent) / 100.0, hue))
        .map(Srgb::from_color_unclamped)
        .find(|color: &Srgb| color.is_within_bounds())
        .unwrap_or_else(|| Srgb::from_color(Oklch::new(lightness, 0.0, hue)))
        .into_format()
}

/// How many colours the terminal shows.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    None,
    Indexed,
    True,
}

impl Depth {
    /// Reads `NO_COLOR` and `COLORTERM`.
    pub fn from_environment(is_true: Option<bool>) -> Self {
        if std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty()) {
            return Self::None;
        }
        let is_told = matches!(
            std::env::var("COLORTERM").as_deref(),
            Ok("truecolor" | "24bit")
        );
        if is_true.unwrap_or(is_told) {
            Self::True
        } else {
            Self::Indexed
        }
    }

    /// The nearest colour that can be shown.
    pub fn fit(self, color: Color) -> Color {
        match (self, color) {
            (Self::None, _) => Color::Reset,
            (Self::Indexed, Color::Rgb(red, green, blue)) => nearest_index([red, green, blue]),
            _ => color,
        }
    }
}

/// The closer of the nearest cell in the 6×6×6 cube and the nearest step of the grey ramp.
fn nearest_index(channels: [u8; 3]) -> Color {
    const LEVELS: [u8; 6] = [0, 95, 135, 175, 215, 255];
    let distance = |other: [u8; 3]| -> u32 {
        channels
            .iter()
            .zip(other)
            .map(|(a, b)| u32::from(a.abs_diff(b)).pow(2))
            .sum()
    };
    let cell = channels.map(|channel| match channel {
        0..48 => 0,
        48..115 => 1,
        _ => (channel - 35) / 40,
    });
    let mean = channels.iter().map(|channel| channel / 3).sum::<u8>();
    let step = (mean.saturating_sub(3) / 10).min(23);
    if distance([8 + 10 * step; 3]) < distance(cell.map(|level| LEVELS[usize::from(level)])) {
        Color::Indexed(232 + step)
    } else {
        Color::Indexed(16 + 36 * cell[0] + 6 * cell[1] + cell[2])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_notation() {
        assert_eq!(parse("#0af"), Some(Color::Rgb(0, 0xaa, 0xff)));
        assert_eq!(parse(" #00AAFF "), Some(Color::Rgb(0, 0xaa, 0xff)));
        assert_eq!(parse("oklch(100% 0 0)"), Some(Color::Rgb(255, 255, 255)));
        assert_eq!(parse("okhsl(250deg 0% 0%)"), Some(Color::Rgb(0, 0, 0)));
        assert!(matches!(
            parse("oklch(62% 0.4 29)"),
            Some(Color::Rgb(240.., ..30, ..30))
        ));
        assert_eq!(parse("#0ä"), None);
    }

    #[test]
    fn fits_to_256_colours() {
        assert_eq!(
            Depth::Indexed.fit(Color::Rgb(255, 0, 0)),
            Color::Indexed(196)
        );
        assert_eq!(
            Depth::Indexed.fit(Color::Rgb(38, 38, 40)),
            Color::Indexed(235)
        );
    }
}
