//! The C text that `freia-build` generates helpers from.
