//! OpenCV's types of pixel, and guesses at the type of an image.

use std::fmt;

use freia_graph::Depth;

/// The depths that calls take, with OpenCV's codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CvDepth {
    U8 = 0,
    U16 = 2,
    I16 = 3,
    F32 = 5,
    /// Only for whole numbers that a trace makes and uses up, since no plane has this depth.
    F64 = 6,
}

impl CvDepth {
    pub fn of_code(code: i64) -> Option<CvDepth> {
        use CvDepth::*;
        [U8, U16, I16, F32, F64]
            .into_iter()
            .find(|&it| it as i64 == code)
    }

    pub fn is_real(self) -> bool {
        matches!(self, CvDepth::F32 | CvDepth::F64)
    }

    /// The depth of its planes in memory.
    pub fn stored(self) -> Option<Depth> {
        Some(match self {
            CvDepth::U8 => Depth::U8,
            CvDepth::U16 => Depth::U16,
            CvDepth::I16 => Depth::I16,
            CvDepth::F32 => Depth::F32,
            CvDepth::F64 => return None,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PixelType {
    pub depth: CvDepth,
    pub channels: usize,
}

impl PixelType {
    pub const GREY: PixelType = PixelType::bytes(1);
    pub const COLOUR: PixelType = PixelType::bytes(3);

    pub const fn new(depth: CvDepth, channels: usize) -> PixelType {
        PixelType { depth, channels }
    }

    pub const fn bytes(channels: usize) -> PixelType {
        PixelType::new(CvDepth::U8, channels)
    }

    pub fn of_code(code: i64, channel_shift: u32) -> Option<PixelType> {
        let depth = CvDepth::of_code(code & ((1 << channel_shift) - 1))?;
        let channels = usize::try_from(code >> channel_shift).ok()? + 1;
        (channels <= 4).then_some(PixelType { depth, channels })
    }

    pub fn code(self, channel_shift: u32) -> i64 {
        self.depth as i64 + ((self.channels as i64 - 1) << channel_shift)
    }

    /// The likeliest first.
    fn all() -> impl Iterator<Item = PixelType> {
        use CvDepth::*;
        let of = |depth| [1, 3, 4, 2].map(|channels| PixelType { depth, channels });
        [U8, F32, I16, U16, F64].into_iter().flat_map(of)
    }
}

/// As in `8UC3`.
impl fmt::Display for PixelType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let depth = ["8U", "", "16U", "16S", "", "32F", "64F"][self.depth as usize];
        write!(f, "{depth}C{}", self.channels)
    }
}

/// The types that an image may have. None, if it has one that no call takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeSet(u32);

impl TypeSet {
    pub const ANY: TypeSet = TypeSet((1 << 20) - 1);
    pub const NONE: TypeSet = TypeSet(0);

    pub fn of(types: impl IntoIterator<Item = PixelType>) -> TypeSet {
        let bit = |ty| {
            PixelType::all()
                .position(|it| it == ty)
                .map_or(0, |at| 1 << at)
        };
        TypeSet(types.into_iter().map(bit).fold(0, |all, bit| all | bit))
    }

    /// The likeliest first.
    pub fn iter(self) -> impl Iterator<Item = PixelType> {
        let numbered = PixelType::all().enumerate();
        numbered.filter_map(move |(at, ty)| (self.0 >> at & 1 == 1).then_some(ty))
    }

    pub fn only(self) -> Option<PixelType> {
        self.iter().next().filter(|_| self.0.count_ones() == 1)
    }

    pub fn contains(self, ty: PixelType) -> bool {
        self.0 & TypeSet::of([ty]).0 != 0
    }

    pub fn union(self, other: TypeSet) -> TypeSet {
        TypeSet(self.0 | other.0)
    }

    /// The guesses that are worth a trace: those of `usual` that it allows, or else its likeliest.
    pub fn guesses(self, usual: &[PixelType]) -> Vec<PixelType> {
        match Vec::from_iter(usual.iter().copied().filter(|&it| self.contains(it))) {
            allowed if allowed.is_empty() => self.iter().take(2).collect(),
            allowed => allowed,
        }
    }
}
