//! What each argument of a GCC-style command line is for, so that every step gets only its own.

use std::ffi::{OsStr, OsString};

use freia_regions::frontend::c::opposite;

/// What an argument is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgumentRole {
    /// A source, an object or an archive.
    Input,
    /// `-o`.
    Output,
    /// `-x`, which holds for the inputs after it.
    Language,
    /// Says where to stop, as `-c` does, or asks a question, as `--version` does.
    Stage,
    /// Asks for a dependency file.
    Dependencies,
    /// Asks for other files or messages on the side, or for another form of preprocessed text.
    SideOutput,
    /// Has done its work once the text is preprocessed.
    Preprocessor,
    /// Chooses the machine, the ABI or the tools, and so holds for every step.
    Machine,
    /// Debug information, sanitizers and hardening, which helpers get too.
    Instrumentation,
    /// Link-time optimisation.
    LinkTime,
    /// Matters only to the linker.
    Linker,
    /// Optimisation, warnings, dialect and anything unknown: for the user's own code only.
    Code,
}

/// A flag with its value, or an input.
#[derive(Clone, Debug, Hash)]
pub struct CompilerArgument {
    word: OsString,
    /// The next words of the command line, where they belong to this one.
    values: Vec<OsString>,
}

/// Flags whose value is the next word.
const TAKE_A_VALUE: &str = "-o -x -D -U -I -A -L -l -T -u -e -z -B -F -MF -MT -MQ -MJ -include \
    -imacros -isystem -iquote -idirafter -iprefix -iwithprefix -iwithprefixbefore -isysroot \
    -imultilib -iframework -include-pch --sysroot -target -arch -specs -framework -rpath \
    -install_name -Xlinker -Xassembler -Xpreprocessor -Xclang -mllvm --param -aux-info -dumpbase \
    -dumpbase-ext -dumpdir -wrapper --output --serialize-diagnostics --specs \
    -iwithsysroot -isystem-after -resource-dir --config";

/// The first match decides. A pattern that ends in `*` is a prefix.
const ROLES: &[(ArgumentRole, &str)] = &[
    (
        ArgumentRole::Stage,
        "-c -S -E -M -MM -fsyntax-only -emit-llvm -### --version --help* -print-* --print-* \
         -dumpmachine -dumpversion -dumpfullversion -dumpspecs",
    ),
    (ArgumentRole::Dependencies, "-M* -Wp,-M*"),
    (
        ArgumentRole::SideOutput,
        "-v -H -P -C -CC -dD -dM -dI -dN -save-temps* -aux-info --serialize-diagnostics",
    ),
    (ArgumentRole::Code, "-mllvm -undef"),
    // Helpers never compute on the x87 unit of x86-64, whose traps and rounding they leave alone.
    (
        ArgumentRole::Code,
        "-mfpmath=387* -mfpmath=sse,387 -mfpmath=sse+387 -mfpmath=both",
    ),
    (
        ArgumentRole::Machine,
        "-m* -target --target=* -arch --sysroot* -isysroot* -B* --gcc-toolchain=* -specs* \
         --specs* -Wa,* -Xassembler -fshort-enums -fshort-wchar -ffixed-* \
         -fcall-saved-* -fcall-used-* -fpcc-struct-return -freg-struct-return -femulated-tls \
         --gcc-install-dir=* -resource-dir* --config --config=* --no-sysroot-suffix -fropi -frwpi \
         -DFREIA_RT_BARE -DFREIA_RT_BARE=*",
    ),
    (
        ArgumentRole::Preprocessor,
        "-D* -U* -I* -A* -F* -i* -Wp,* -Xpreprocessor -nostdinc* -nostdlibinc -nobuiltininc \
         -stdlib* -finput-charset=*",
    ),
    (ArgumentRole::LinkTime, "-flto* -ffat-lto-objects"),
    (ArgumentRole::Code, "-gsplit-dwarf*"),
    (
        ArgumentRole::Instrumentation,
        "-g* -fsanitize* -fomit-frame-pointer -fdebug-* -ffile-prefix-map=* -fstack-protector* \
         -fstack-check* -fsplit-stack -fzero-call-used-regs=* -fhardened -fplt \
         -fstack-clash-protection -fcf-protection* -ffunction-sections -fdata-sections \
         -funwind-tables -fasynchronous-unwind-tables -pthread",
    ),
    (
        ArgumentRole::Linker,
        "-l* -L* -Wl,* -Xlinker -T* -u -e -z -r -s -shared* -static* -pie -no-pie -rdynamic \
         -nostdlib -nodefaultlibs -nostartfiles -framework -rpath -install_name -dynamiclib \
         -fuse-ld=* -rtlib=* --rtlib=* -unwindlib=* --unwindlib=*",
    ),
    (ArgumentRole::Output, "-o* --output --output=*"),
    (ArgumentRole::Language, "-x*"),
];

impl CompilerArgument {
    /// Pairs each flag of a command line with its value.
    pub fn parse(words: impl IntoIterator<Item = OsString>) -> Vec<Self> {
        let mut words = words.into_iter();
        let mut arguments = Vec::new();
        while let Some(word) = words.next() {
            let takes_value = TAKE_A_VALUE.split(' ').any(|flag| word == flag);
            let mut values = Vec::from_iter(words.by_ref().take(takes_value.into()));
            // As in `-Xclang -include -Xclang FILE`, which CMake writes for a precompiled header.
            if word == "-Xclang"
                && values
                    .iter()
                    .any(|it| it == "-include" || it == "-include-pch")
            {
                values.extend(words.by_ref().take(2));
            }
            arguments.push(Self { word, values });
        }
        arguments
    }

    /// What the argument is for.
    pub fn role(&self) -> ArgumentRole {
        if self.is("-") || !self.is("-*") {
            return ArgumentRole::Input;
        }
        if self.values.len() > 1 {
            return ArgumentRole::Preprocessor;
        }
        // Opposite flags go to the same steps, where the last of them wins.
        let opposite = self.word.to_str().and_then(opposite).unwrap_or_default();
        let found = ROLES
            .iter()
            .find(|(_, patterns)| self.is(patterns) || matches(opposite.as_bytes(), patterns));
        found.map_or(ArgumentRole::Code, |&(role, _)| role)
    }

    /// Whether the argument matches one of `patterns`, which spaces separate and `*` leaves open.
    pub fn is(&self, patterns: &str) -> bool {
        matches(self.word.as_encoded_bytes(), patterns)
    }

    /// The input, or the flag without a separate value.
    pub fn word(&self) -> &OsStr {
        &self.word
    }

    /// The value of a one-letter flag, as in `-o FILE` or `-oFILE`.
    pub fn value(&self) -> Option<&OsStr> {
        let joined = || {
            let word = self.word.to_str()?;
            word.strip_prefix("--output=")
                .or(word.get(2..))
                .map(OsStr::new)
        };
        self.values.first().map(OsString::as_os_str).or_else(joined)
    }

    /// The argument as it stands on a command line.
    pub fn words(&self) -> impl Iterator<Item = &OsStr> {
        std::iter::once(self.word()).chain(self.values.iter().map(OsString::as_os_str))
    }
}

fn matches(word: &[u8], patterns: &str) -> bool {
    patterns
        .split(' ')
        .any(|pattern| match pattern.strip_suffix('*') {
            Some(prefix) => word.starts_with(prefix.as_bytes()),
            None => word == pattern.as_bytes(),
        })
}

/// The words of the arguments that have one of `roles`, in their order.
pub(crate) fn select<'a>(
    arguments: &'a [CompilerArgument],
    roles: &'a [ArgumentRole],
) -> impl Iterator<Item = &'a OsStr> {
    arguments
        .iter()
        .filter(|argument| roles.contains(&argument.role()))
        .flat_map(CompilerArgument::words)
}

/// The words that tell the compiler where its own headers and the C library's are. The C that we bring needs
/// them, but not the user's macros or the folders of the user's own headers.
pub fn system_header_flags(arguments: &[CompilerArgument]) -> impl Iterator<Item = &OsStr> {
    const NO_DEFAULTS: &str = "-nostdinc -nostdlibinc -nobuiltininc";
    const FOLDERS: &str =
        "-isystem* -idirafter* -iprefix* -iwithprefix* -iwithsysroot* -imultilib*";
    // Without the default folders, any folder may be the one.
    let any_folder = arguments.iter().any(|it| it.is(NO_DEFAULTS));
    let is_needed = move |it: &&CompilerArgument| {
        it.is(NO_DEFAULTS) || it.is(FOLDERS) || any_folder && it.is("-I*")
    };
    arguments
        .iter()
        .filter(is_needed)
        .flat_map(CompilerArgument::words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn helpers_find_the_c_library_as_the_users_code_does() {
        let kept = |line: &str| {
            let arguments = CompilerArgument::parse(line.split(' ').map(OsString::from));
            Vec::from_iter(system_header_flags(&arguments)).join(OsStr::new(" "))
        };
        assert_eq!(
            kept("-Iown -isystem libc -DN -include a.h -iquote q -idirafterlate -nostdinc++"),
            "-isystem libc -idirafterlate"
        );
        assert_eq!(kept("-I libc -DN -nostdinc"), "-I libc -nostdinc");
    }

    #[test]
    fn helpers_keep_the_machine_and_instrumentation_only() {
        let line = "-O0 -std=c89 -Wall -D N=1 -include a.h -I inc -m32 --sysroot /s -g \
                    -fsanitize=address -fno-inline -ffast-math -MF d -lm -flto a.c -o a";
        let arguments = CompilerArgument::parse(line.split(' ').map(OsString::from));
        let kept: Vec<_> = select(
            &arguments,
            &[ArgumentRole::Machine, ArgumentRole::Instrumentation],
        )
        .collect();
        assert_eq!(
            kept,
            ["-m32", "--sysroot", "/s", "-g", "-fsanitize=address"]
        );
        let inputs: Vec<_> = select(&arguments, &[ArgumentRole::Input]).collect();
        assert_eq!(inputs, ["a.c"]);
    }
}
