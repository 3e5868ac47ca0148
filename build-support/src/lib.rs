//! Fuses and vectorises FREIA image calls from a build script.
