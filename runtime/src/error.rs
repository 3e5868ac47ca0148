//! Why a call fails.

use alloc::vec::Vec;

/// Each value is the C status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Error {
    InvalidParam = -1,
    Size = -8,
    NullParam = -16,
    /// A bug in this library.
    Undefined = -32,
    OutOfMemory = -128,
}

pub(crate) type Result<T = ()> = core::result::Result<T, Error>;

/// An empty vector with room for `capacity` items. Unlike `Vec::with_capacity`, it never aborts.
pub(crate) fn try_with_capacity<T>(capacity: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items
        .try_reserve_exact(capacity)
        .map_err(|_| Error::OutOfMemory)?;
    Ok(items)
}

/// `vec![value; len]` that never aborts.
pub(crate) fn try_filled<T: Clone>(value: T, len: usize) -> Result<Vec<T>> {
    let mut items = try_with_capacity(len)?;
    items.resize(len, value);
    Ok(items)
}
