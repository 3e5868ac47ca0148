//! Everything that the user has chosen about how code is accelerated.

use std::env;

use super::compiler::{Compiler, run};
use super::flags::{ArgumentRole, CompilerArgument};
use super::targets::TargetName;
use crate::Error;
use crate::compile::BackEnd;
use freia_backends::Linking;
use freia_backends::settings::{RuntimeLibrary, TargetSettings};
use freia_graph::digest::digest;
use freia_graph::simplify::Passes;

/// The environment variable that lists settings as `KEY=VALUE`, separated by commas.
pub const SETTINGS_VARIABLE: &str = "FREIA_SETTINGS";

/// The environment variable that lists the passes to leave out, separated by commas.
pub(crate) const DISABLE_VARIABLE: &str = "FREIA_DISABLE";

/// The user's choices, from the manifest, the command line and the environment.
#[derive(Clone, Default)]
pub struct Configuration {
    /// What to accelerate for.
    pub target: TargetName,
    /// The settings of all targets.
    pub settings: TargetSettings,
    /// The passes of the simplifier that run.
    pub passes: Passes,
}

impl Configuration {
    /// Overrides `self` with the environment. `target` comes from a command line, and overrides both.
    pub fn with_environment(mut self, target: Option<TargetName>) -> Result<Self, Error> {
        self.target = match target {
            Some(target) => target,
            None => TargetName::from_environment()?.unwrap_or(self.target),
        };
        let list = env::var_os(SETTINGS_VARIABLE).unwrap_or_default();
        self.apply_settings(&list.to_string_lossy())?;
        if let Some(list) = env::var_os(DISABLE_VARIABLE).filter(|list| !list.is_empty()) {
            let list = list.to_string_lossy();
            let names = list.split(',').map(str::trim);
            self.passes = Passes::without(names.filter(|name| !name.is_empty()))
                .map_err(|cause| Error::new(format!("{DISABLE_VARIABLE}: {cause}")))?;
        }
        Ok(self)
    }

    /// Applies a list in the form of `FREIA_SETTINGS`.
    pub fn apply_settings(&mut self, list: &str) -> Result<(), Error> {
        let applied = self.settings.set_all(list);
        applied.map_err(|cause| Error::new(format!("{SETTINGS_VARIABLE}: {cause}")))
    }

    /// The flags that give the settings to the runtime's own C.
    pub fn runtime_flags(&self) -> Vec<String> {
        let only = self.settings.isa.only();
        Vec::from_iter(only.map(|isa| format!("-DFREIA_RT_ONLY_ISA={isa}")))
    }

    /// A digest of the target and the settings.
    pub fn digest(&self) -> u64 {
        let mut words = vec![self.target.to_string()];
        for (key, value) in self.settings.changed() {
            words.extend([key.to_owned(), value]);
        }
        digest(words)
    }

    /// A digest of the tools that are about to build the helpers. The predefined macros show the
    /// compiler's version, and what a flag such as `-march=native` resolves to.
    pub(crate) fn toolchain(
        &self,
        compiler: &Compiler,
        flags: &[CompilerArgument],
    ) -> Result<u64, Error> {
        // A folder's name must not reach the object.
        let shapes_code = |flag: &&CompilerArgument| match flag.role() {
            ArgumentRole::Machine | ArgumentRole::Instrumentation => {
                !flag.is("-ffile-prefix-* -fdebug-*")
            }
            ArgumentRole::Preprocessor => self.is_external() && flag.is("-D* -U*"),
            _ => false,
        };
        let words = Vec::from_iter(
            flags
                .iter()
                .filter(shapes_code)
                .flat_map(CompilerArgument::words),
        );
        let mut command = compiler.command();
        command
            .args(&words)
            .args(["-w", "-dM", "-E", "-xc", "/dev/null"]);
        let macros = run(&mut command)?.stdout;
        // GCC lists them in an order that may change from run to run.
        let mut parts = Vec::from_iter(macros.split(|&byte| byte == b'\n'));
        parts.sort();
        parts.extend(words.iter().map(|word| word.as_encoded_bytes()));
        Ok(digest(parts))
    }

    /// `None` if the target leaves programs as written. See [`Linking::toolchain`].
    pub(crate) fn back_end(&self, toolchain: Option<u64>) -> Option<BackEnd> {
        Some(BackEnd {
            target: self.target.back_end(&self.settings)?,
            linking: Linking {
                settings: self.digest(),
                toolchain,
                trusts_library: self.trusts_library(),
                is_external: self.is_external(),
                threads: self.settings.threads,
            },
        })
    }

    /// Whether helpers may replace the functions of a FREIA library that is not ours.
    pub fn trusts_library(&self) -> bool {
        self.is_external() || self.settings.trust_library
    }

    /// Whether programs are built for a board's own headers and library. A target that needs our
    /// runtime keeps it, so that one manifest serves the board and a workstation.
    pub fn is_external(&self) -> bool {
        self.settings.runtime == RuntimeLibrary::External
            && (self.target.back_end(&self.settings)).is_none_or(|it| it.is_portable())
    }

    /// A warning, if a program that asked for a board's library gets a simulator instead.
    pub fn ignored_runtime(&self) -> Option<String> {
        let target = self.target;
        let is_asked = self.settings.runtime == RuntimeLibrary::External;
        (is_asked && target.is_simulated() && !self.is_external()).then(|| {
            format!(
                "`runtime = \"external\"` is ignored: target {target} runs only on freia's simulator"
            )
        })
    }
}
