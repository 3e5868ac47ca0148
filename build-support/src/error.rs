//! Why a build failed.

use std::fmt;
use std::path::Path;

/// Why a build failed.
///
/// `Debug` prints the same message as `Display`, so that it reads well when `main` returns it.
pub struct Error(String);

impl Error {
    pub(crate) fn new(message: impl fmt::Display) -> Self {
        Self(message.to_string())
    }

    /// For `map_err`: puts the file's name before the cause.
    pub(crate) fn at<Cause: fmt::Display>(path: &Path) -> impl Fn(Cause) -> Self {
        move |cause| Self(format!("{}: {cause}", path.display()))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
