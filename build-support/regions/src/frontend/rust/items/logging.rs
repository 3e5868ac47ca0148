//! The macros of `log` and `tracing`. While its level is off, one evaluates nothing.

use crate::frontend::rust::source::Config;

/// For each macro of a crate, the Rust that tells whether it may do anything.
macro_rules! tests {
    ($test:ident: $($name:literal $level:literal)*) => {
        [$(($name, concat!("::core::option::Option::Some((", $test!($level), ") as ::core::primitive::i128)"))),*]
    };
}

macro_rules! of_log {
    ($level:literal) => {
        concat!(
            "::log::Level::",
            $level,
            " <= ::log::STATIC_MAX_LEVEL && ::log::Level::",
            $level,
            " <= ::log::max_level()"
        )
    };
}

/// With its feature `log`, an event that no subscriber takes may become a record of that crate.
macro_rules! of_tracing {
    ($level:literal) => {
        concat!(
            "::tracing::level_enabled!(::tracing::Level::",
            $level,
            ") || ::tracing::if_log_enabled!(::tracing::Level::",
            $level,
            ", { true } else { false })"
        )
    };
}

const LOG: [(&str, &str); 5] =
    tests!(of_log: "error" "Error" "warn" "Warn" "info" "Info" "debug" "Debug" "trace" "Trace");
const TRACING: [(&str, &str); 5] =
    tests!(of_tracing: "error" "ERROR" "warn" "WARN" "info" "INFO" "debug" "DEBUG" "trace" "TRACE");

/// That test for a macro of a crate, if the package has a release of it whose macros are known.
pub fn level_test(config: &Config, crate_name: &str, name: &str) -> Option<&'static str> {
    let (macros, series, first) = match crate_name {
        "log" => (LOG, "0.4.", 0),
        "tracing" => (TRACING, "0.1.", 30),
        _ => return None,
    };
    let mut releases = config
        .dependencies
        .iter()
        .filter(|it| it.name == crate_name)
        .map(|it| it.release.as_ref());
    let is_known = releases.next().flatten().is_some_and(|it| {
        let patch = it
            .version
            .strip_prefix(series)
            .and_then(|it| it.parse::<u32>().ok());
        it.package == crate_name && it.is_published && patch >= Some(first)
    });
    // A file that is explained by itself has no manifest.
    let found = macros.iter().find(|it| it.0 == name)?;
    (is_known || config.dependencies.is_empty()).then_some(found.1)
}
