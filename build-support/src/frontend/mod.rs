//! Front ends: the only code that knows a source language's parser or an image API's names.

pub(crate) mod c;
pub(crate) mod freia;
pub(crate) mod rust;
