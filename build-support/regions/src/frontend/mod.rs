//! Front ends: the only code that knows a source language's parser.

pub mod c;
pub mod cpp;
pub mod rust;
