//! Warnings about what reading or writing frames leaves out or changes.

use std::fmt::{self, Display};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use crate::environment::warn;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Loss {
    /// The file goes on after its first image.
    MoreImages,
    /// The file is missing, and this later one exists.
    Gap(PathBuf),
    Pipe,
    Replaced,
    /// A PNG of this many bits.
    Scaled(u8),
    TurnedNegative,
    TurnedPositive,
    Wrapped,
    OtherMaximum {
        read: u32,
        written: u32,
    },
}

impl Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const NUMBERED: &str = "a name with a number field such as %04d";
        match self {
            Self::MoreImages => write!(
                f,
                "only the first image is read, and the file holds more; give each frame a file, \
                 and use {NUMBERED}"
            ),
            Self::Gap(later) => write!(
                f,
                "the frames end here, since there is no such file; {} and any after it are not read",
                later.display()
            ),
            Self::Pipe => f.write_str(
                "this is no regular file, and it is opened again for each frame, so frames may be \
                 lost; save them to files",
            ),
            Self::Replaced => write!(
                f,
                "this frame replaces one that was written before; to keep all, open the output \
                 once and use {NUMBERED}"
            ),
            Self::Scaled(bits) => write!(f, "its {bits}-bit samples are scaled to 0-255"),
            Self::TurnedNegative => f.write_str(
                "samples from 32768 up become negative pixels, since 16-bit images are signed",
            ),
            Self::TurnedPositive => f.write_str(
                "negative pixels are written as samples from 32768 up, since files are unsigned",
            ),
            Self::Wrapped => f.write_str("values outside 0-255 keep only their low 8 bits"),
            Self::OtherMaximum { read, written } => write!(
                f,
                "the maximum is written as {written}, but an input's was {read}; samples are not \
                 rescaled, so the frame looks darker"
            ),
        }
    }
}

/// Hashes of what has been seen. It takes no lock, which `fork` could leave held.
pub(super) struct SeenHashes([AtomicUsize; 256]);

impl SeenHashes {
    pub(super) const fn new() -> Self {
        Self([const { AtomicUsize::new(0) }; 256])
    }

    /// Whether `key` is new. Once the set is full, all that it lacks stay new.
    pub(super) fn insert(&self, key: impl Hash) -> bool {
        let mut hasher = DefaultHasher::new();
        key.hash(&mut hasher);
        let hash = (hasher.finish() as usize).max(1);
        let place = |slot: &AtomicUsize| match slot.compare_exchange(0, hash, Relaxed, Relaxed) {
            Ok(_) => Some(true),
            Err(other) => (other == hash).then_some(false),
        };
        self.0.iter().find_map(place).unwrap_or(true)
    }
}

static IS_MUTE: AtomicBool = AtomicBool::new(false);

/// Turns these warnings off, for a tool that only looks at another program's files.
pub fn mute() {
    IS_MUTE.store(true, Relaxed);
}

impl Loss {
    /// Warns once for all the files of a `sequence`, which is any name for them.
    pub(super) fn report(&self, path: &Path, sequence: &Path) {
        static REPORTED: SeenHashes = SeenHashes::new();
        if !IS_MUTE.load(Relaxed) && REPORTED.insert((mem::discriminant(self), sequence)) {
            warn(format_args!("{}: {self}", path.display()));
        }
    }
}
