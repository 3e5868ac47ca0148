//! What to say when a link fails for a machine without an operating system.

/// Parts of the names that a linker may miss, and what to do about them.
const ADVICE: [(&str, &str); 5] = [
    (
        "freia_simulated_ freia_rt_cl_",
        "simulators and OpenCL need an operating system: build with `--target cpu`, `aipo` or `none`",
    ),
    (
        "freia_common_open_ freia_common_close_ freia_common_rx_ freia_common_tx_",
        "channels need an operating system: describe your own buffers with `freia_common_init_data`",
    ),
    (
        "malloc calloc _sbrk",
        "`freia_common_create_data` needs a heap: link `malloc`, `calloc` and `free` (with newlib, \
         define `_sbrk` or add `--specs=nosys.specs`), or use `freia_common_init_data`",
    ),
    (
        "memcpy memmove memset memcmp",
        "the library needs `memcpy`, `memmove`, `memset` and `memcmp`: define them, or link a C library",
    ),
    (
        "__aeabi_ __gnu_thumb __udiv __div __mul __clz __ctz",
        "the library needs the compiler's own routines: with `-nostdlib`, add `-lgcc`",
    ),
];

/// A line for each cause in a linker's messages.
pub(super) fn advice(messages: &str) -> impl Iterator<Item = &'static str> {
    let missing = messages
        .lines()
        .filter_map(|it| it.split_once("undefined "));
    let missing = String::from_iter(missing.map(|(_, rest)| rest));
    let causes = ADVICE.into_iter();
    let causes = causes.filter(move |(names, _)| names.split(' ').any(|it| missing.contains(it)));
    causes.map(|(_, advice)| advice)
}
