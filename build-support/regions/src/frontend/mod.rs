//! Front ends: the only code that knows a source language's parser or an image API's names.

pub mod c;
pub mod freia;
pub mod rust;
