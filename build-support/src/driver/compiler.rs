//! The user's C compiler.

use std::env;
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use super::flags::{ArgumentRole, CompilerArgument, select};
use crate::Error;

/// Counts the drivers above a process, so that one called as the C compiler does not call itself.
pub const NESTING_VARIABLE: &str = "__FREIA_NESTING";

/// How many of our drivers are waiting for this process.
pub fn nesting() -> u32 {
    let count = env::var(NESTING_VARIABLE).ok();
    count.and_then(|count| count.parse().ok()).unwrap_or(0)
}

/// A C compiler that takes GCC's flags.
#[derive(Clone, Debug, Hash)]
pub struct Compiler {
    /// The first word of its command line.
    pub program: OsString,
    /// Words that belong to the program's name, as in `ccache gcc`.
    pub leading: Vec<OsString>,
    /// Variables to set for it.
    pub environment: Vec<(OsString, OsString)>,
    /// Where it runs. Empty for the working directory.
    pub folder: PathBuf,
}

/// A compiler, with the flags for the files of one language.
#[derive(Clone, Hash)]
pub struct Toolchain {
    /// The user's compiler.
    pub compiler: Compiler,
    /// The user's flags.
    pub flags: Vec<CompilerArgument>,
}

impl Compiler {
    /// The compiler that `program` and the `leading` words start.
    pub fn new(program: OsString, leading: Vec<OsString>) -> Self {
        Self {
            program,
            leading,
            environment: Vec::new(),
            folder: PathBuf::new(),
        }
    }

    /// The same compiler, working in `folder`.
    pub fn within(self, folder: PathBuf) -> Self {
        Self { folder, ..self }
    }

    /// The compiler that the `cc` crate chose, without its flags.
    pub(crate) fn from_tool(tool: &cc::Tool) -> Self {
        let command = tool.to_command();
        let leading = command.get_args().len() - tool.args().len();
        let variables = tool.get_envs();
        Self {
            program: command.get_program().into(),
            leading: command.get_args().take(leading).map(Into::into).collect(),
            environment: variables.map(|(k, v)| (k.into(), v.into())).collect(),
            folder: PathBuf::new(),
        }
    }

    /// Whether it is named like `g++`, which takes even a `.c` file for C++.
    pub fn is_for_cpp(&self) -> bool {
        let words = std::iter::once(&self.program).chain(&self.leading);
        let mut names = words.filter_map(|word| Path::new(word).file_name()?.to_str());
        names.any(|name| !name.starts_with('-') && name.contains("++"))
    }

    /// A command that has no flags yet.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command
            .args(&self.leading)
            .envs(self.environment.iter().cloned())
            .env(NESTING_VARIABLE, (nesting() + 1).to_string());
        if !self.folder.as_os_str().is_empty() {
            command.current_dir(&self.folder);
        }
        command
    }

    /// Whether the compiler builds for an operating system under `flags`, as its macros tell.
    pub fn has_operating_system(&self, flags: &[CompilerArgument]) -> Result<bool, Error> {
        let mut command = self.command();
        command.args(select(flags, &[ArgumentRole::Machine]));
        let macros = run(command.args(["-w", "-dM", "-E", "-xc", "/dev/null"]))?.stdout;
        let macros = String::from_utf8_lossy(&macros);
        let is_defined = |name| macros.contains(&format!("#define {name} "));
        Ok(["__unix__", "__APPLE__", "_WIN32"]
            .into_iter()
            .any(is_defined))
    }

    /// The triple that the compiler builds for under `flags`, in its own spelling.
    pub fn machine(&self, flags: &[CompilerArgument]) -> Result<String, Error> {
        let mut command = self.command();
        command.args(select(flags, &[ArgumentRole::Machine]));
        let answer = run(command.arg("-dumpmachine"))?.stdout;
        let machine = String::from_utf8_lossy(&answer);
        // GCC answers with its default, whatever the flags.
        let widths = ["-m32", "-m64", "-mx32"];
        let width = command.get_args().filter_map(OsStr::to_str);
        let width = width.filter(|word| widths.contains(word)).last();
        Ok(match (machine.trim().split_once('-'), width) {
            (Some(("x86_64", system)), Some("-m32")) => format!("i686-{system}"),
            (Some(("x86_64", system)), Some("-mx32")) if system.ends_with("gnu") => {
                format!("x86_64-{system}x32")
            }
            (Some(("i386" | "i586" | "i686", system)), Some("-m64")) => format!("x86_64-{system}"),
            _ => machine.trim().to_owned(),
        })
    }
}

/// Runs a compiler to its end. If it fails, its own messages are the error.
pub fn run(command: &mut Command) -> Result<Output, Error> {
    let program = command.get_program().display().to_string();
    let output = command
        .output()
        .map_err(|cause| Error::new(format!("cannot run the C compiler `{program}`: {cause}")))?;
    if output.status.success() {
        return Ok(output);
    }
    let messages = String::from_utf8_lossy(&output.stderr);
    Err(Error::new(format!(
        "`{program}` failed ({}):\n{}",
        output.status,
        messages.trim_end()
    )))
}

/// Runs a compiler on `input`, and gives its output or its messages.
pub(super) fn run_on(command: &mut Command, input: &[u8]) -> Result<Vec<u8>, String> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let child = command.stderr(Stdio::piped()).spawn();
    let mut child = child.map_err(|cause| cause.to_string())?;
    let stdin = child.stdin.take();
    let output = std::thread::scope(|scope| {
        // A compiler that stops reading says why itself.
        scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
        child.wait_with_output()
    });
    match output.map_err(|cause| cause.to_string())? {
        output if output.status.success() => Ok(output.stdout),
        output => Err(String::from_utf8_lossy(&output.stderr).into_owned()),
    }
}
