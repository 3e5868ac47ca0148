//! What is known about functions of the C library.

use crate::ir::{Callee, Returns};
use crate::span::Span;

pub(super) fn callee(name: &str, declared: Span) -> Option<Callee> {
    let unknown = |returns| Callee::Unknown {
        name: Some(name.to_owned()),
        returns,
    };
    Some(match name.strip_prefix("__builtin_").unwrap_or(name) {
        "printf" | "fprintf" | "puts" | "fputs" | "putchar" | "fputc" | "fflush"
        | "__printf_chk" | "__fprintf_chk" => Callee::Print {
            name: name.to_owned(),
            declared,
        },
        "va_start" | "va_end" | "vprintf" | "vfprintf" | "__vprintf_chk" | "__vfprintf_chk" => {
            Callee::PassArguments
        }
        "abs" | "labs" | "llabs" | "fabs" | "fabsf" => Callee::Abs,
        "floor" | "floorf" => Callee::Floor,
        "ceil" | "ceilf" => Callee::Ceiling,
        "memcpy" | "memmove" => Callee::CopyBytes,
        "memset" => Callee::SetBytes,
        "exit" | "_exit" | "_Exit" | "abort" | "trap" | "unreachable" | "longjmp" | "err"
        | "errx" | "__assert_fail" | "__assert_func" | "__assert_rtn" => unknown(Returns::Never),
        other if other.ends_with("setjmp") || other == "getcontext" || other == "vfork" => {
            unknown(Returns::Repeatedly)
        }
        _ => return None,
    })
}
