//! The two pixel types.

/// A pixel type, as known at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PixelDepth {
    U8,
    I16,
}

impl PixelDepth {
    pub(crate) fn bytes(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::I16 => 2,
        }
    }

    pub(crate) fn bits(self) -> u32 {
        8 * self.bytes() as u32
    }
}
