//! What is known about functions of the C library.

use crate::ir::{Callee, Intrinsic, Returns};
use freia_graph::Span;

/// What `FILE` stands for in glibc and musl. Its fields change with each print, and are not read.
pub const STREAM_TYPE: &str = "struct _IO_FILE";

fn plain(name: &str) -> &str {
    name.strip_prefix("__builtin_").unwrap_or(name)
}

/// Whether a call to the C library's function of this name would be followed.
pub(super) fn is_known(name: &str) -> bool {
    (evaluated(name).or(heap(name)))
        .or(print(name, Span::default()))
        .is_some()
}

pub(super) fn heap(name: &str) -> Option<Callee> {
    matches!(plain(name), "malloc" | "calloc" | "free").then(|| Callee::Heap(name.to_owned()))
}

/// A function whose call is put off, so that its type does not matter.
pub(super) fn print(name: &str, declared: Span) -> Option<Callee> {
    Some(match plain(name) {
        "printf" | "fprintf" | "puts" | "fputs" | "putchar" | "putc" | "fputc" | "fflush"
        | "__printf_chk" | "__fprintf_chk" => Callee::Print {
            name: name.to_owned(),
            declared,
        },
        "va_start" | "va_end" | "vprintf" | "vfprintf" | "__vprintf_chk" | "__vfprintf_chk" => {
            Callee::PassArguments(name.to_owned())
        }
        _ => return None,
    })
}

/// Where a print takes its format and its stream, if it does.
pub fn print_arguments(name: &str) -> (Option<usize>, Option<usize>) {
    match plain(name) {
        "printf" | "vprintf" => (Some(0), None),
        "__printf_chk" | "__vprintf_chk" => (Some(1), None),
        "fprintf" | "vfprintf" => (Some(1), Some(0)),
        "__fprintf_chk" | "__vfprintf_chk" => (Some(2), Some(0)),
        "fputs" | "putc" | "fputc" => (None, Some(1)),
        "fflush" => (None, Some(0)),
        _ => (None, None),
    }
}

/// A function whose call is left as written, and does not return just once. `is_standard` says
/// that it is a builtin or from a system header, which matters for the names that C does not reserve.
pub(super) fn with_effects(name: &str, is_standard: bool) -> Option<Callee> {
    let unknown = |returns| Callee::Unknown {
        name: Some(name.to_owned()),
        returns,
    };
    Some(match plain(name) {
        "exit" | "_exit" | "_Exit" | "abort" | "longjmp" | "__assert_fail" | "__assert_func"
        | "__assert_rtn" => unknown(Returns::Never),
        "trap" | "unreachable" | "err" | "errx" if is_standard => unknown(Returns::Never),
        other if other.ends_with("setjmp") || other == "getcontext" || other == "vfork" => {
            unknown(Returns::Repeatedly)
        }
        _ => return None,
    })
}

/// A function that is evaluated with the code around it.
pub fn evaluated(name: &str) -> Option<Callee> {
    Some(match plain(name) {
        "abs" | "labs" | "llabs" | "fabs" | "fabsf" => Callee::Abs,
        "floor" | "floorf" => Callee::Floor,
        "ceil" | "ceilf" => Callee::Ceiling,
        "round" | "roundf" | "lround" | "lroundf" => Callee::Intrinsic(Intrinsic::Round),
        "sqrt" | "sqrtf" => Callee::SquareRoot,
        "memcpy" | "memmove" => Callee::CopyBytes,
        "memset" => Callee::SetBytes,
        _ => return None,
    })
}
