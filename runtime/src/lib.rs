//! The FREIA image library.
