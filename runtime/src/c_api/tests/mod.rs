//! The C functions against the headers, and against a model that works one pixel at a time.

mod headers;
mod model;
mod operations;
mod scene;
