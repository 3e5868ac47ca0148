//! Only Linux has the means to confine a command.

use std::io;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Result, bail};

use super::{Layer, Setup};

pub enum Confinement {}

impl Confinement {
    pub fn overlay(_: &mut Layer, _: &Setup) -> Result<Self> {
        bail!("this is not Linux")
    }

    pub fn copy(layer: &mut Layer, setup: &Setup) -> Result<Self> {
        Self::overlay(layer, setup)
    }

    pub fn is_overlay(&self) -> bool {
        match *self {}
    }

    pub fn apply(&self, _: &mut Command, _: &Path) -> io::Result<()> {
        match *self {}
    }
}

pub fn hold_namespace() -> Result<ExitCode> {
    bail!("this is not Linux")
}

pub fn is_opaque(_: &Path) -> bool {
    false
}
