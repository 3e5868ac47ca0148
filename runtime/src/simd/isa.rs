//! Which vector instructions the library and helpers use.

use std::sync::OnceLock;

use crate::environment::{setting, warn};

/// Numbered as in `freia_helper.h`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Isa {
    Plain,
    Sse2,
    Avx2,
    Avx512,
    Neon,
}

#[cfg(target_arch = "x86_64")]
fn x86_has() -> [bool; 3] {
    use std::arch::is_x86_feature_detected as has;
    let avx512 = has!("avx512f") && has!("avx512bw") && has!("avx512vbmi") && has!("avx512vbmi2");
    [true, has!("avx2"), has!("avx2") && avx512]
}

#[cfg(not(target_arch = "x86_64"))]
fn x86_has() -> [bool; 3] {
    [false; 3]
}

/// What this processor runs, best last.
fn available() -> Vec<(&'static str, Isa)> {
    let [sse2, avx2, avx512] = x86_has();
    let neon = cfg!(all(target_arch = "aarch64", target_feature = "neon"));
    [
        ("plain", Isa::Plain, true),
        ("sse2", Isa::Sse2, sse2),
        ("avx2", Isa::Avx2, avx2),
        ("avx512", Isa::Avx512, avx512),
        ("neon", Isa::Neon, neon),
    ]
    .into_iter()
    .filter_map(|(name, isa, present)| present.then_some((name, isa)))
    .collect()
}

/// The set to use, and a warning if it is not the one asked for.
fn choose(available: &[(&str, Isa)], wanted: &str) -> (Isa, Option<String>) {
    let &(best, fallback) = available.last().unwrap_or(&("plain", Isa::Plain));
    match available
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(wanted))
    {
        Some(&(_, isa)) => (isa, None),
        None if wanted.is_empty() => (fallback, None),
        None => {
            let names: Vec<&str> = available.iter().map(|&(name, _)| name).collect();
            let names = names.join(", ");
            let warning =
                format!("FREIA_ISA is {wanted:?}, but this processor has {names}; using {best}");
            (fallback, Some(warning))
        }
    }
}

/// Always a set that the processor has.
#[inline]
pub(crate) fn chosen() -> Isa {
    static CHOSEN: OnceLock<Isa> = OnceLock::new();
    *CHOSEN.get_or_init(|| {
        let (isa, warning) = choose(&available(), &setting("FREIA_ISA"));
        warning.into_iter().for_each(warn);
        isa
    })
}

#[test]
fn only_a_set_that_the_processor_has_can_be_forced() {
    let available = [("plain", Isa::Plain), ("sse2", Isa::Sse2)];
    assert_eq!(choose(&available, ""), (Isa::Sse2, None));
    assert_eq!(choose(&available, "PLAIN"), (Isa::Plain, None));
    let warning = "FREIA_ISA is \"avx2\", but this processor has plain, sse2; using sse2";
    assert_eq!(
        choose(&available, "avx2"),
        (Isa::Sse2, Some(warning.to_owned()))
    );
}
