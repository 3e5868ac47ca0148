//! The run-time support that an object with OpenCV helpers carries, so that it links with nothing
//! of ours.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use super::compiler::run;
use super::flags::system_header_flags;
use super::unit::CompilationUnit;
use crate::Error;
use freia_graph::digest::digest;

/// Each file of `runtime/support/`, with the start of the names that it defines.
const PARTS: [(&str, &str); 3] = [
    ("freia_support", "freia_rt_"),
    ("freia_reconstruct", "freia_rt_reconstruct"),
    ("freia_opencl", "freia_rt_cl_"),
];

/// The parts of the support that `helpers` call. The first is needed by the others too.
pub(super) fn parts_for(helpers: &str) -> impl Iterator<Item = &'static str> {
    let needed = PARTS
        .into_iter()
        .filter(|(_, names)| helpers.contains(names));
    needed.map(|(part, _)| part)
}

impl CompilationUnit<'_> {
    /// Compiles `part` into `object`, or copies it from `cache`.
    pub(super) fn compile_support(
        &self,
        part: &str,
        object: &Path,
        cache: Option<&Path>,
    ) -> Result<(), Error> {
        let toolchain = self.config.toolchain(self.compiler, self.flags)?;
        let settings = self.config.runtime_flags();
        let folders = system_header_flags(self.flags).map(OsStr::as_encoded_bytes);
        let key = digest(folders.chain(settings.iter().map(String::as_bytes))) ^ toolchain;
        let cached = cache.map(|folder| folder.join(format!("{part}-{key:016x}.o")));
        if cached
            .as_ref()
            .is_some_and(|it| fs::copy(it, object).is_ok())
        {
            return Ok(());
        }
        let folder = self.headers.with_file_name("support");
        let source = folder.join(part).with_extension("inc");
        // Debug information would name the folder of whichever build came first.
        run(self
            .helper_command(&source, object, &folder)
            .args(settings)
            .arg("-g0"))?;
        // A cache that cannot be written only costs time.
        cached.into_iter().for_each(|to| drop(publish(object, to)));
        Ok(())
    }
}

/// Copies a file so that other processes see all of it or none.
fn publish(from: &Path, to: PathBuf) -> std::io::Result<()> {
    let partial = to.with_extension(std::process::id().to_string());
    fs::create_dir_all(to.with_file_name(""))?;
    let mut file = fs::File::create_new(&partial)?;
    std::io::copy(&mut fs::File::open(from)?, &mut file)?;
    fs::rename(partial, to)
}
