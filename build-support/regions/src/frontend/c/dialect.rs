//! What the compiler's flags do to the meaning of C. One that is not listed may do anything.

/// Gives the messages of the user's compiler if it finds an error in some preprocessed text.
pub type SyntaxCheck = Box<dyn Fn(Vec<u8>) -> Result<(), String> + Sync>;

/// How a file has to be read to mean what it does to the user's compiler.
#[derive(Default)]
pub struct Dialect {
    /// For libclang: the target triple, the language standard and flags that change types.
    pub arguments: Vec<String>,
    pub is_cpp: bool,
    /// Floating point may be rounded otherwise than as written, or its traps and flags may matter.
    pub has_loose_reals: bool,
    /// A name such as `abs` or `memcpy` need not mean the standard's function.
    pub lacks_builtins: bool,
    /// A helper cannot see whether `printf` is the C library's own.
    pub hides_c_library: bool,
    /// The library's inline functions come from a header that is not ours, and may mean other things.
    pub has_foreign_accessors: bool,
    pub check: Option<SyntaxCheck>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// It changes only the code, the messages, or what shows in the preprocessed text.
    Unchanged,
    /// It changes types or syntax, and libclang has to be told.
    Types,
    LooseReals,
    NoBuiltins,
    HiddenCLibrary,
    /// The program is instrumented for coverage or profiling, or is optimised with a profile.
    Coverage,
    Unknown,
}

/// The first match decides, and `*` stands for any text. The opposite of a flag that
/// is listed changes nothing.
pub const MEANINGS: &[(Meaning, &str)] = &[
    (
        Meaning::Coverage,
        "--coverage -coverage -ftest-coverage -fcondition-coverage -fpath-coverage \
         -fcoverage-mapping -fprofile-arcs -fbranch-probabilities -fsanitize-coverage=* \
         -fsanitize=fuzzer* -finstrument-function*",
    ),
    // These report or trap on arithmetic that a region would do silently.
    (
        Meaning::Unknown,
        "-ftrapv -fsanitize=integer -fsanitize=unsigned-* -fsanitize=implicit-* \
         -fsanitize=float-divide-by-zero",
    ),
    (
        Meaning::Types,
        "-fshort-enums -fno-short-enums -fshort-wchar -fms-extensions -fpack-struct* -fwrapv \
         -fgnu89-inline -fno-asm -mlong-double-* -malign-double -mms-bitfields -fchar8_t \
         -fno-char8_t -fno-operator-names -fno-access-control",
    ),
    (
        Meaning::LooseReals,
        "-Ofast -ffast-math -funsafe-math-optimizations -fassociative-math -freciprocal-math \
         -ffinite-math-only -fno-signed-zeros -fno-honor-* -fapprox-func -frounding-math \
         -fsignaling-nans -ffp-model=* -ffp-exception-behavior=* -ffp-eval-method=* \
         -fdenormal-fp-math* -fsingle-precision-constant -fnon-call-exceptions \
         -fno-strict-float-cast-overflow",
    ),
    (
        Meaning::NoBuiltins,
        "-fno-builtin* -ffreestanding -fno-hosted",
    ),
    (
        Meaning::HiddenCLibrary,
        "-static -static-pie -fsanitize=*address -fsanitize=thread -fsanitize=memory",
    ),
    (Meaning::Unchanged, include_str!("neutral_flags.txt")),
];

impl Meaning {
    pub fn of(flag: &str) -> Meaning {
        let listed = |flag: &str| {
            let lists = |patterns: &str| patterns.split_whitespace().any(|it| matches(it, flag));
            let row = MEANINGS.iter().find(|(_, patterns)| lists(patterns));
            row.map(|&(meaning, _)| meaning)
        };
        match (listed(flag), opposite(flag)) {
            (Some(meaning), _) => meaning,
            (None, Some(other)) if flag.starts_with("-f") && listed(&other).is_none() => {
                Meaning::Unknown
            }
            // If an `-m` flag changes a type, the static checks find the difference.
            _ => Meaning::Unchanged,
        }
    }
}

fn matches(pattern: &str, flag: &str) -> bool {
    match pattern.split_once('*') {
        Some((start, end)) => flag.starts_with(start) && flag.ends_with(end),
        None => flag == pattern,
    }
}

/// `-fno-wrapv` for `-fwrapv`, and the other way round.
pub fn opposite(flag: &str) -> Option<String> {
    let (kind, name) = flag.split_at_checked(2)?;
    matches!(kind, "-f" | "-m").then(|| match name.strip_prefix("no-") {
        Some(name) => format!("{kind}{name}"),
        None => format!("{kind}no-{name}"),
    })
}

/// The flags that no later one undoes. `-fsanitize=a,b` counts as one flag for each sanitizer.
fn in_force(flags: &[String]) -> Vec<String> {
    let mut kept = Vec::<String>::new();
    let apart = flags.iter().flat_map(|flag| match flag.split_once('=') {
        Some((name, list)) if name.ends_with("sanitize") => {
            Vec::from_iter(list.split(',').map(|one| format!("{name}={one}")))
        }
        _ => vec![flag.clone()],
    });
    for flag in apart {
        let undone = opposite(&flag).unwrap_or_default();
        kept.retain(|it| *it != undone && it.split('=').next() != Some(&undone));
        kept.push(flag);
    }
    kept
}

impl Dialect {
    /// Fails with the reason if a file that is compiled with `flags` has to stay as written.
    pub fn of(flags: &[String]) -> Result<Dialect, String> {
        let mut dialect = Dialect::default();
        for flag in in_force(flags) {
            match Meaning::of(&flag) {
                Meaning::Unchanged => {}
                Meaning::Types => dialect.arguments.push(flag),
                Meaning::LooseReals => dialect.has_loose_reals = true,
                Meaning::NoBuiltins => dialect.lacks_builtins = true,
                Meaning::HiddenCLibrary => dialect.hides_c_library = true,
                Meaning::Coverage => {
                    return Err(format!(
                        "`{flag}` counts on each statement running as written"
                    ));
                }
                Meaning::Unknown => {
                    return Err(format!("`{flag}` may change what the code means"));
                }
            }
        }
        Ok(dialect)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn dialect(line: &str) -> Result<Dialect, String> {
        Dialect::of(&Vec::from_iter(line.split(' ').map(String::from)))
    }

    #[test]
    fn the_last_of_two_opposites_wins() {
        let flags = "-fpack-struct=2 -fno-ms-extensions -fno-pack-struct -fms-extensions";
        assert_eq!(dialect(flags).unwrap().arguments, ["-fms-extensions"]);
        let is_loose = |flags| dialect(flags).unwrap().has_loose_reals;
        assert!(is_loose("-fno-rounding-math -frounding-math"));
        assert!(!is_loose("-fno-signed-zeros -fsigned-zeros"));
        assert!(dialect("-ftrapv -fno-trapv -fprofile-arcs -fno-profile-arcs").is_ok());
        assert!(dialect("-fsanitize=undefined,fuzzer -fno-sanitize=undefined").is_err());
    }

    #[test]
    fn the_flags_of_distributions_are_known_and_others_are_not() {
        let usual = "-O2 -g -pipe -fPIC -fno-plt -fexceptions -fstack-protector-strong \
            -fstack-clash-protection -fcf-protection=full -fasynchronous-unwind-tables -flto=auto \
            -ffat-lto-objects -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer -fcommon \
            -ffile-prefix-map=a=b -fcanon-prefix-map -feliminate-unused-debug-types \
            -fno-strict-aliasing -fvisibility=hidden -fdiagnostics-color=always -funroll-loops \
            -fno-tree-vectorize -fsigned-char -fno-caller-saves -fhonour-copts -march=native";
        assert!(dialect(usual).is_ok_and(|it| it.arguments.is_empty()));
        for flag in ["-fexec-charset=IBM1047", "-fplugin=a.so", "-fno-such-thing"] {
            assert!(dialect(flag).is_err_and(|why| why.contains(flag)));
        }
    }
}
