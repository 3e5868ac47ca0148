//! The releases whose results are known. The tests have been run against each of them.

const IMAGEPROC: [&str; 5] = ["0.25.0", "0.25.1", "0.26.1", "0.26.2", "0.27.0"];
const IMAGE: [&str; 9] = [
    "0.25.0", "0.25.1", "0.25.2", "0.25.4", "0.25.5", "0.25.6", "0.25.8", "0.25.9", "0.25.10",
];

/// What a package is built with, as far as a function's meaning depends on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Releases {
    /// The `x` of `0.x.y`.
    pub imageproc: u32,
    /// The `y` of `0.25.y`.
    pub image: u32,
    /// The target multiplies and adds with one rounding, which `image` then uses.
    pub has_fma: bool,
}

/// The latest.
impl Default for Releases {
    fn default() -> Self {
        Releases {
            imageproc: 27,
            image: 10,
            has_fma: false,
        }
    }
}

impl Releases {
    /// The number that stands for a version of one of the two packages, if it has been tested.
    pub fn number(package: &str, version: &str) -> Option<u32> {
        let part = match package {
            "imageproc" if IMAGEPROC.contains(&version) => 1,
            "image" if IMAGE.contains(&version) => 2,
            _ => return None,
        };
        version.split('.').nth(part)?.parse().ok()
    }

    /// Whether each image carries a colour space.
    pub fn has_colour_spaces(self) -> bool {
        self.image >= 8
    }
}
