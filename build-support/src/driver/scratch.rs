//! The scratch memory that the routines of the `cpu` target need on the compiler's machine.
//!
//! Routines plan their memory at run time, and that machine may not be at hand. So its compiler only
//! tells a few sizes, with which the same planning runs here.

use std::env;
use std::path::Path;

use freia_graph::Graph;

use super::compiler::{Compiler, run};
use super::recipe::Recipe;
use super::write_if_changed;
use crate::Error;

impl Recipe {
    /// The bytes for each graph, if all images have the size `settings.frame`. `None` where they depend
    /// on values that are known only at run time. It works in `folder`.
    pub fn scratch_bytes(
        &self,
        graphs: &[&Graph],
        folder: &Path,
    ) -> Result<Vec<Option<u64>>, Error> {
        let settings = &self.config.settings;
        let planner = freia_backends::cpu::planner(graphs, settings.isa.only());
        let [probe, assembly, source, program] =
            ["probe.c", "probe.s", "planner.c", "planner"].map(|name| folder.join(name));

        write_if_changed(&probe, planner.probe().as_bytes())?;
        let unit = self.unit(self.sources.first().unwrap_or(&probe));
        run(unit
            .helper_command(&probe, &assembly, folder)
            .args(["-S", "-w"]))?;
        let assembly = std::fs::read(&assembly).map_err(Error::at(&assembly))?;
        let text = planner.render(&String::from_utf8_lossy(&assembly));
        write_if_changed(&source, text.as_bytes())?;

        let host = Compiler::new(env::var_os("HOST_CC").unwrap_or("cc".into()), vec![]);
        let mut command = host.command();
        command.args(["-std=gnu99", "-w", "-I"]).arg(&self.headers);
        run(command.arg(&source).arg("-o").arg(&program))?;

        let (width, height) = settings.frame;
        let mut command = std::process::Command::new(program);
        let printed = run(command.args([width, height].map(|side| side.to_string())))?.stdout;
        let printed = String::from_utf8_lossy(&printed);
        Ok(printed.lines().map(|line| line.parse().ok()).collect())
    }
}
