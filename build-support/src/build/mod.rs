//! The API for build scripts.

#[cfg(feature = "bindgen")]
mod bindings;
mod cargo;
mod crates;
mod libraries;
mod manifest;
mod objects;
mod rust;
mod sources;

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::Error;
use crate::driver::compiler::{Compiler, Toolchain};
use crate::driver::configuration::{DISABLE_VARIABLE, SETTINGS_VARIABLE};
use crate::driver::flags::{ArgumentRole, CompilerArgument};
use crate::driver::language::SourceLanguage;
use crate::driver::own_library::{WARNED_VARIABLE, warning_of_own_library};
use crate::driver::recipe::Recipe;
use crate::driver::targets::TARGET_VARIABLE;
use cargo::Package;
use libraries::SystemLibraries;
use manifest::ManifestSettings;
use objects::Objects;

/// Compiles a package's C and C++, with its FREIA and OpenCV calls accelerated, and links it into the
/// package. It also accelerates the Rust that is marked with `#[freia::accelerate]`.
///
/// The methods mean what those of `cc::Build` do, and so do `CC`, `CFLAGS`, `CXX`, `CXXFLAGS`, `AR` and their forms
/// for cross builds. The target comes from `FREIA_TARGET`, or else `[package.metadata.freia]`.
///
/// ```no_run
/// # fn main() -> Result<(), freia_build::Error> {
/// freia_build::Build::new()
///     .file("legacy/detect.c")
///     .include("legacy/include")
///     .define("RADIUS", "3")
///     .compile("vision")
/// # }
/// ```
#[derive(Clone, Debug, Default)]
pub struct Build {
    /// Holds the flags and chooses the tools.
    cc: cc::Build,
    /// `None` until the user names files, even an empty list of them.
    files: Option<Vec<PathBuf>>,
    /// At most one for each language.
    standards: Vec<String>,
    c_compiler: Option<PathBuf>,
    cpp_compiler: Option<PathBuf>,
    /// Names for `pkg-config`.
    libraries: Vec<String>,
    /// The headers to make bindings for.
    #[cfg(feature = "bindgen")]
    headers: Vec<PathBuf>,
}

impl Build {
    /// A build of every C and C++ file in the package, unless [`file`](Self::file) or
    /// [`files`](Self::files) names some.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a C or C++ file.
    pub fn file(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.files([path])
    }

    /// Adds C or C++ files.
    pub fn files(&mut self, paths: impl IntoIterator<Item: AsRef<Path>>) -> &mut Self {
        let paths = paths.into_iter().map(|path| path.as_ref().to_owned());
        self.files.get_or_insert_default().extend(paths);
        self
    }

    /// Adds a folder of headers. FREIA's own are always found.
    pub fn include(&mut self, folder: impl AsRef<Path>) -> &mut Self {
        self.includes([folder])
    }

    /// Adds folders of headers.
    pub fn includes(&mut self, folders: impl IntoIterator<Item: AsRef<Path>>) -> &mut Self {
        self.cc.includes(folders);
        self
    }

    /// Defines a macro, as `-DNAME=VALUE` or, with `None`, as `-DNAME`.
    pub fn define<'a>(&mut self, name: &str, value: impl Into<Option<&'a str>>) -> &mut Self {
        self.cc.define(name, value);
        self
    }

    /// Adds a flag for the C compiler.
    pub fn flag(&mut self, flag: impl AsRef<OsStr>) -> &mut Self {
        self.flags([flag])
    }

    /// Adds flags for the C compiler.
    pub fn flags(&mut self, flags: impl IntoIterator<Item: AsRef<OsStr>>) -> &mut Self {
        self.cc.flags(flags);
        self
    }

    /// Adds a flag if the C compiler accepts it.
    pub fn flag_if_supported(&mut self, flag: impl AsRef<OsStr>) -> &mut Self {
        self.cc.flag_if_supported(flag);
        self
    }

    /// Uses a library that `pkg-config` knows, such as `opencv4`: finds its headers, and links it.
    pub fn pkg_config(&mut self, name: &str) -> &mut Self {
        self.libraries.push(name.to_owned());
        self
    }

    /// Sets a standard, such as `gnu11` or `c++17`, for the files of its language.
    pub fn std(&mut self, standard: &str) -> &mut Self {
        self.standards
            .retain(|it| it.contains("++") != standard.contains("++"));
        self.standards.push(standard.to_owned());
        self
    }

    /// Sets how much the package's own C is optimised, in place of the profile's level.
    /// Generated helpers are always optimised.
    pub fn opt_level(&mut self, level: u32) -> &mut Self {
        self.cc.opt_level(level);
        self
    }

    /// Turns debug information on or off, in place of the profile's choice.
    pub fn debug(&mut self, enabled: bool) -> &mut Self {
        self.cc.debug(enabled);
        self
    }

    /// Turns `-Wall` on, or all warnings off.
    pub fn warnings(&mut self, enabled: bool) -> &mut Self {
        self.cc.warnings(enabled);
        self
    }

    /// Turns `-Wextra` on or off.
    pub fn extra_warnings(&mut self, enabled: bool) -> &mut Self {
        self.cc.extra_warnings(enabled);
        self
    }

    /// Turns `-Werror` on or off.
    pub fn warnings_into_errors(&mut self, enabled: bool) -> &mut Self {
        self.cc.warnings_into_errors(enabled);
        self
    }

    /// Names the C compiler, in place of `CC` and the default for the Cargo target.
    pub fn compiler(&mut self, program: impl AsRef<Path>) -> &mut Self {
        self.c_compiler = Some(program.as_ref().into());
        self
    }

    /// Names the C++ compiler, in place of `CXX` and the default for the Cargo target.
    pub fn cpp_compiler(&mut self, program: impl AsRef<Path>) -> &mut Self {
        self.cpp_compiler = Some(program.as_ref().into());
        self
    }

    /// Builds the static library `name` and tells Cargo to link it and when to build it again.
    ///
    /// # Errors
    ///
    /// If a setting is wrong, the package does not depend on `freia`, or the C does not compile.
    /// C that cannot be accelerated is no error: it is compiled as written, with a warning.
    #[track_caller]
    pub fn compile(&self, name: &str) -> Result<(), Error> {
        let script = Path::new(std::panic::Location::caller().file());
        // Rust code includes them, so documenting it needs them too.
        #[cfg(feature = "bindgen")]
        self.write_bindings(name)?;
        if cargo::variable("DOCS_RS").is_some() {
            return Ok(());
        }
        let package = Package::from_environment()?;
        let folder = package.folder_for(name)?;
        let settings = ManifestSettings::read(&package)?;
        for name in [TARGET_VARIABLE, SETTINGS_VARIABLE, DISABLE_VARIABLE] {
            cargo::watch_variable(name);
        }
        let mut config = settings.config.with_environment(None)?;
        if let Some(warning) = config.ignored_runtime() {
            cargo::warn(&warning);
        }
        if !config.is_external() {
            package.require_runtime()?;
            if config.target.accelerates() && !package.runtime_matches() {
                config.target = "none".parse()?;
                config.settings = Default::default();
            }
        }

        let mut libraries = SystemLibraries::find(&self.libraries)?;
        let cc = self.cc_in(&folder, SourceLanguage::C, &libraries);
        let sources = match &self.files {
            Some(files) => files.clone(),
            None => sources::find(&package, &settings.exclude)?,
        };
        let has_cpp = sources
            .iter()
            .any(|it| SourceLanguage::of(it) == Some(SourceLanguage::Cpp));
        let cpp = has_cpp.then(|| self.cc_in(&folder, SourceLanguage::Cpp, &libraries));
        libraries.cpp = has_cpp.then(libraries::cpp_standard_library).flatten();
        let c = toolchain(&cc, SourceLanguage::C)?;
        let mut crates = crates::find(&package, script, &settings.exclude)?;
        if crates
            .config
            .dependencies
            .iter()
            .any(|it| it.package == "opencv")
        {
            crates.opencv = self.opencv_toolchain(&folder);
        }
        let recipe = Recipe {
            cpp: cpp
                .map(|cc| toolchain(&cc, SourceLanguage::Cpp))
                .transpose()?,
            c,
            headers: package.headers.clone(),
            sources: Vec::new(),
            crates,
            config,
        };
        let objects = Objects {
            package: &package,
            toolchain: (recipe.config).toolchain(&recipe.c.compiler, &recipe.c.flags)?,
            recipe,
            folder: &folder,
            sources_were_found: self.files.is_none(),
        };
        let Some(archive) = objects.archive(&cc, name, &sources)? else {
            // There is nothing to link, but this is how `cargo freia` finds the report.
            println!("cargo::rustc-link-search=native={}", folder.display());
            return Ok(());
        };
        if let Some(warning) = warning_of_own_library(&archive) {
            cargo::warn(&warning);
            println!("cargo::rustc-env={WARNED_VARIABLE}=1");
        }
        cc::try_emit_link_directives(&cc, &archive).map_err(Error::new)?;
        libraries.link(settings.has_library.then_some(&archive));
        Ok(())
    }

    /// For the recorder of Rust that calls the `opencv` crate. The package's own flags are for its own files.
    fn opencv_toolchain(&self, folder: &Path) -> Option<Toolchain> {
        let mut cc = cc::Build::new();
        cc.out_dir(folder)
            .cpp(true)
            .std("c++17")
            .opt_level(1)
            .debug(false)
            .warnings(false)
            .pic(true);
        self.cpp_compiler.iter().for_each(|it| _ = cc.compiler(it));
        toolchain(
            cc.includes(libraries::opencv_headers()?),
            SourceLanguage::Cpp,
        )
        .ok()
    }

    /// The tools and flags for a library that is built in `folder`.
    fn cc_in(
        &self,
        folder: &Path,
        language: SourceLanguage,
        libraries: &SystemLibraries,
    ) -> cc::Build {
        let (mut cc, is_cpp) = (self.cc.clone(), language == SourceLanguage::Cpp);
        cc.out_dir(folder).cpp(is_cpp);
        if let Some(program) = if is_cpp {
            &self.cpp_compiler
        } else {
            &self.c_compiler
        } {
            cc.compiler(program);
        }
        if let Some(standard) = self.standards.iter().find(|it| it.contains("++") == is_cpp) {
            cc.std(standard);
        }
        if self.files.is_none() && Path::new("include").is_dir() {
            cc.include("include");
        }
        libraries.add_flags(&mut cc);
        cc
    }
}

fn toolchain(cc: &cc::Build, language: SourceLanguage) -> Result<Toolchain, Error> {
    let tool = cc.try_get_compiler().map_err(Error::new)?;
    if tool.is_like_msvc() {
        return Err(Error::new("freia-build needs GCC or Clang, not MSVC"));
    }
    let mut flags = language.own_flags(&CompilerArgument::parse(tool.args().iter().cloned()));
    // Rust's linker reads a C compiler's intermediate code only if it is told to.
    let rust_flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    if !rust_flags.contains("linker-plugin-lto") {
        flags.retain(|flag| flag.role() != ArgumentRole::LinkTime);
    }
    let compiler = Compiler::from_tool(&tool);
    Ok(Toolchain { compiler, flags })
}
