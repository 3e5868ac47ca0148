//! What a call site needs in C++, where a `goto` may not pass the initialisation of a variable.
//!
//! The jump past a segment's statements then stops at each such declaration, and a flag keeps the
//! initialiser from running:
//!
//! ```cpp
//! { guards; helper; effects; fused = 1; goto skip0; }
//! /* statements */ fused = 0; skip0: int n = (fused ? 0 : (count())); if (fused) goto skip1;
//! /* statements */ fused = 0; skip1: int m = (fused ? 0 : (count())); if (fused == 1) goto done;
//! ```

use super::Insertion;
use crate::ir::{Expr, Part, Program, Stmt, StmtKind, Ty};
use crate::preprocessed::lines;
use crate::region::{Reason, Refusal, Segment};
use freia_backends::scalar::{c_type, real_type};
use freia_graph::{Int, Span};

/// The declarations with initialisers that a jump past a segment's statements would pass.
pub(super) fn initialisations<'p>(program: &'p Program, segment: &Segment) -> Vec<&'p Stmt> {
    let function = &program[segment.function];
    let body = function.body.iter().filter(|_| function.cpp.is_some());
    let (mut found, mut covered) = (Vec::new(), segment.span.start);
    for part in program.walk(body.flat_map(|it| it.parts())) {
        if let Part::Stmt(stmt) = part
            && stmt.span.start >= covered
            && segment.span.contains(stmt.span)
        {
            covered = stmt.span.end;
            found.extend(initial_values(program, stmt).is_some().then_some(stmt));
        }
    }
    found
}

/// `None` unless the statement initialises a variable.
fn initial_values<'p>(program: &'p Program, stmt: &Stmt) -> Option<Vec<&'p Expr>> {
    let StmtKind::Declare(variables) = &stmt.kind else {
        return None;
    };
    let initialisers = Vec::from_iter(variables.iter().flat_map(|&var| &program[var].init));
    let values = initialisers
        .iter()
        .copied()
        .flatten()
        .map(|(_, value)| value);
    (!initialisers.is_empty()).then(|| values.collect())
}

/// Refuses a shortcut around a declaration. Its stops would be mixed up with those of the segments
/// inside it.
pub fn check_call_site(program: &Program, segment: &Segment) -> Result<(), Refusal> {
    let first = segment
        .is_shortcut
        .then(|| initialisations(program, segment).first().copied());
    first
        .flatten()
        .map_or(Ok(()), |stmt| Err(Reason::Optional.at(stmt.span)))
}

/// The code around `declarations`. `prefix` starts the names of the flag and the labels, `last` runs
/// after the last declaration, and `text` gives the program's own code.
pub(super) fn stops<'t>(
    program: &Program,
    declarations: &[&Stmt],
    prefix: &str,
    last: &str,
    text: &dyn Fn(Span) -> &'t [u8],
) -> Vec<Insertion> {
    let mut insertions = Vec::new();
    let mut insert = |at, line: String| {
        insertions.push(Insertion {
            at,
            lines: vec![line],
        })
    };
    for (number, stmt) in declarations.iter().enumerate() {
        // A label of the user's may have been entered from outside, with the flag not yet set.
        insert(
            stmt.span.start,
            format!("{prefix}_fused = 0; {prefix}_skip{number}:;"),
        );
        for value in initial_values(program, stmt).into_iter().flatten() {
            if program.is_constant_expression(Part::Expr(value)) {
                continue;
            }
            // The type has to stay the same, for `auto`.
            let zero = match value.ty {
                Ty::Pointer(_) => "0".to_owned(),
                _ => format!("(__typeof__({}))0", on_one_line(text(value.span))),
            };
            insert(value.span.start, format!("({prefix}_fused ? {zero} : ("));
            insert(value.span.end, "))".to_owned());
        }
        insert(
            stmt.span.end,
            match number + 1 {
                next if next < declarations.len() => {
                    format!("if ({prefix}_fused) goto {prefix}_skip{next};")
                }
                _ => last.to_owned(),
            },
        );
    }
    insertions
}

fn on_one_line(code: &[u8]) -> String {
    let lines = lines(code)
        .map(<[u8]>::trim_ascii)
        .filter(|it| !it.starts_with(b"#"));
    String::from_utf8_lossy(&Vec::from_iter(lines).join(&b' ')).into_owned()
}

/// C++ lets no expression define a type. This names the unions in `expression` that reinterpret a
/// floating-point number, and returns their definitions.
pub(super) fn name_unions(expression: &mut String, prefix: &str) -> Vec<String> {
    let mut definitions = Vec::new();
    for bits in [Int::U32, Int::U64] {
        let (int, real) = (c_type(bits), real_type(bits));
        for (from, to) in [(&*int, real), (real, &*int)] {
            let (fields, name) = (
                format!("{{ {from} from; {to} to; }}"),
                format!("{prefix}from_{from}"),
            );
            if expression.contains(&fields) {
                *expression = expression.replace(&format!("union {fields}"), &name);
                definitions.push(format!("union {name} {fields};"));
            }
        }
    }
    definitions
}
