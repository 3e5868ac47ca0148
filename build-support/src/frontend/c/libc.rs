//! What is known about functions of the C library.

use crate::ir::{Callee, Intrinsic, Returns};
use crate::span::Span;

/// A function whose call is put off or left as written, so that its type does not matter.
pub(super) fn with_effects(name: &str, declared: Span) -> Option<Callee> {
    let unknown = |returns| Callee::Unknown {
        name: Some(name.to_owned()),
        returns,
    };
    Some(match name.strip_prefix("__builtin_").unwrap_or(name) {
        "printf" | "fprintf" | "puts" | "fputs" | "putchar" | "putc" | "fputc" | "fflush"
        | "__printf_chk" | "__fprintf_chk" => Callee::Print {
            name: name.to_owned(),
            declared,
        },
        "va_start" | "va_end" | "vprintf" | "vfprintf" | "__vprintf_chk" | "__vfprintf_chk" => {
            Callee::PassArguments
        }
        "exit" | "_exit" | "_Exit" | "abort" | "trap" | "unreachable" | "longjmp" | "err"
        | "errx" | "__assert_fail" | "__assert_func" | "__assert_rtn" => unknown(Returns::Never),
        other if other.ends_with("setjmp") || other == "getcontext" || other == "vfork" => {
            unknown(Returns::Repeatedly)
        }
        _ => return None,
    })
}

/// A function that is evaluated with the code around it. That takes its declaration from a system
/// header: without one, compilers disagree on its types, and the name may be the program's own.
pub(super) fn evaluated(name: &str, in_system_header: bool) -> Option<Callee> {
    let standard = in_system_header.then_some(name);
    Some(match name.strip_prefix("__builtin_").or(standard)? {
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
