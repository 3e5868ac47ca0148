//! How helpers are named, and which library they are linked with.

use freia_graph::digest::digest;

/// How a target's helpers meet the rest of a program.
#[derive(Clone, Copy, Default)]
pub struct Linking {
    /// The digest of the target's name and settings.
    pub settings: u64,
    /// The digest of the C compiler and its flags. `None` for code that is compiled later, by tools
    /// that are not known yet.
    pub toolchain: Option<u64>,
    /// The user says that any FREIA library computes what ours does.
    pub trusts_library: bool,
    /// Helpers are linked with a board's own library, and not with the runtime.
    pub is_external: bool,
    /// How many threads helpers use by default, or 0 for one on each processor.
    pub threads: usize,
}

impl Linking {
    /// The C that gives helpers what they need of the runtime.
    pub fn runtime_header(self) -> String {
        let header = "#include \"freia_helper.h\"\n";
        match (self.is_external, self.threads) {
            (true, _) => freia_templates::EXTERNAL.to_owned(),
            (false, 0) => header.to_owned(),
            (false, count) => header.to_owned() + &freia_templates::default_threads(count),
        }
    }

    /// Equal names are merged by the linker, so a name covers all that shapes the machine code.
    pub fn helper_name<'a>(self, contents: impl IntoIterator<Item = &'a String>) -> String {
        let (version, toolchain) = (env!("CARGO_PKG_VERSION"), self.toolchain.unwrap_or(0));
        let build = format!("{version} {} {toolchain}", self.settings);
        let number = digest([build, digest(contents).to_string()]);
        format!("freia_helper_{number:016x}")
    }
}
