//! The code around a segment. The user's statements stay, and run whenever no version applies:
//!
//! ```c
//! { guards; if (!helper(…)) goto next; effects; goto done; } next:;
//! /* the user's statements */
//! if (0) { done: /* the variables that they declare */ }
//! ```

use super::spelling::CSpelling;
use super::{Signature, cpp};
use crate::frontend::c::Preprocessed;
use crate::ir::{CppFunction, Jump, Program};
use crate::library::ImageStruct;
use crate::region::place::Symbolic;
use crate::region::{FoldedConstant, FusedWork, Segment, SegmentExit, SegmentVersion, TableSource};
use freia_backends::scalar::{c_type, real_type};
use freia_graph::{Id, Span};

/// Lines of C to insert at a position.
#[derive(Clone)]
pub struct Insertion {
    pub at: usize,
    pub lines: Vec<String>,
}

/// `signatures` has the helper of each version that has one. `number` is unique in the function.
pub fn call_site(
    program: &Program,
    source: &Preprocessed,
    segment: &Segment,
    signatures: &[Option<Signature>],
    number: usize,
) -> Vec<Insertion> {
    // The semicolon lets declarations follow a label.
    let (mut before, mut versions, mut after) = (vec![";".to_owned()], Vec::new(), Vec::new());
    let as_written = format!("freia_{number}_as_written");
    let cpp = program[segment.function].cpp.as_ref();
    let (declarations, name) = (
        cpp::initialisations(program, segment),
        format!("freia_{number}"),
    );
    let mut resumptions = String::new();
    for (at, (version, signature)) in segment.versions.iter().zip(signatures).enumerate() {
        let mut writer = CallSiteWriter {
            spelling: CSpelling::new(program, version, cpp.is_some()),
            version,
            prefix: format!("{name}_{at}"),
            source,
            cpp,
            first_stop: (!declarations.is_empty())
                .then(|| format!("{name}_fused = {}; goto {name}_skip0;", at + 1)),
            has_done: false,
        };
        for (count, &guard) in version.guards.iter().enumerate() {
            writer.constants(count);
            writer.guard(guard);
        }
        writer.constants(version.guards.len());
        match version.work.as_ref().zip(signature.as_ref()) {
            Some((work, signature)) => writer.work(work, signature, &mut before, &mut after),
            None => writer.spelling.lines.push(format!("goto {as_written};")),
        }
        if writer.has_done {
            resumptions += &format!(
                "if ({name}_fused == {}) goto {}_done; ",
                at + 1,
                writer.prefix
            );
        }
        versions.extend(
            [
                vec!["{".to_owned()],
                writer.spelling.lines,
                vec![format!("}} {}_next:;", writer.prefix)],
            ]
            .concat(),
        );
    }
    // A shortcut counts no failure: the regions inside it run next, and count their own.
    if !segment.is_shortcut {
        versions.push(format!("{{ {} }}", count_guard_failure(source)));
    }
    versions.push(format!("{as_written}:;"));

    before.extend((!declarations.is_empty()).then(|| format!("int {name}_fused;")));
    let mut insertions = vec![Insertion {
        at: segment.span.start,
        lines: [before, versions].concat(),
    }];
    let file = program
        .files
        .iter()
        .find(|file| file.contains(segment.span));
    let base = file.map_or(0, |file| file.start);
    let text = |span: Span| &source.text[span.start - base..span.end - base];
    insertions.extend(cpp::stops(
        program,
        &declarations,
        &name,
        &resumptions,
        &text,
    ));
    insertions.push(Insertion {
        at: segment.span.end,
        lines: after,
    });
    if let Some(block) = segment.needs_braces {
        insertions.insert(
            0,
            Insertion {
                at: block.start,
                lines: vec!["{".to_owned()],
            },
        );
        insertions.push(Insertion {
            at: block.end,
            lines: vec!["}".to_owned()],
        });
    }
    insertions
}

/// Declares a function of the helpers or the runtime inside a block, and gives the name to call it
/// by. There, C++ can be told the name for the linker only by a label.
pub(super) fn declare_external(
    source: &Preprocessed,
    result: &str,
    name: &str,
    parameters: &str,
) -> (String, String) {
    if !source.dialect.is_cpp {
        return (
            format!("extern {result} {name}({parameters});"),
            name.to_owned(),
        );
    }
    let underscore = if super::links::is_elf(source) {
        ""
    } else {
        "_"
    };
    let label = format!("__asm__(\"{underscore}{name}\")");
    (
        format!("extern {result} {name}_c({parameters}) {label};"),
        format!("{name}_c"),
    )
}

pub(super) fn count_guard_failure(source: &Preprocessed) -> String {
    let (declaration, name) =
        declare_external(source, "void", "freia_rt_count_guard_failure", "void");
    format!("{declaration} {name}();")
}

struct CallSiteWriter<'a> {
    spelling: CSpelling<'a>,
    version: &'a SegmentVersion,
    /// Starts the names that are seen outside the version's own block.
    prefix: String,
    source: &'a Preprocessed<'a>,
    cpp: Option<&'a CppFunction>,
    /// The jump past the user's statements, if it has to stop at declarations.
    first_stop: Option<String>,
    /// Whether the version goes on at a label after those statements.
    has_done: bool,
}

impl CallSiteWriter<'_> {
    /// Checks the constants that may be read once so many guards hold.
    fn constants(&mut self, guards: usize) {
        const PER_LINE: usize = 9;
        let due = self.version.folded.iter();
        let differs = |folded: &FoldedConstant| {
            let place = self.spelling.place(&folded.place);
            match &folded.value {
                Some(value) => self.spelling.differs(&place, value),
                None => format!("!{place}"),
            }
        };
        let tests = Vec::from_iter(due.filter(|it| it.guards_before == guards).map(differs));
        for line in tests.chunks(PER_LINE) {
            let test = format!("if ({}) goto {}_next;", line.join(" || "), self.prefix);
            self.spelling.lines.push(test);
        }
    }

    fn guard(&mut self, condition: Id) {
        let fails = match self.version.scalars.negated(condition) {
            Some(opposite) => self.spelling.scalar(opposite),
            None => format!("!{}", self.spelling.scalar(condition)),
        };
        self.spelling
            .lines
            .push(format!("if ({fails}) goto {}_next;", self.prefix));
    }

    fn when(&mut self, condition: Id, statement: String) -> String {
        match self.version.scalars.as_constant(condition) {
            Some(1) => statement,
            _ => format!("if ({}) {statement}", self.spelling.scalar(condition)),
        }
    }

    /// `before` takes declarations for the whole segment, and `after` what follows it.
    fn work(
        &mut self,
        work: &FusedWork,
        signature: &Signature,
        before: &mut Vec<String>,
        after: &mut Vec<String>,
    ) {
        // Spelling a value declares the variables that it loads, and those must precede the call.
        let call = self.call(work, signature);
        let mut effects = self.effects(work);
        let exit = match &work.exit {
            SegmentExit::FallThrough => None,
            SegmentExit::Jump(Jump::Break) => Some("break;".to_owned()),
            SegmentExit::Jump(Jump::Continue) => Some("continue;".to_owned()),
            SegmentExit::Jump(Jump::Goto(label)) => Some(format!("goto {label};")),
            SegmentExit::Return(value) => {
                let value = value.as_ref().map(|value| self.spelling.value(value));
                let cast = self.cpp.and_then(|it| it.result_type.as_ref());
                let cast = String::from_iter(cast.map(|ty| format!("({ty})")));
                Some(format!("return {cast}{};", value.unwrap_or_default()))
            }
        };
        // The user's label may lie behind a declaration.
        let must_stop =
            self.first_stop.is_some() && matches!(work.exit, SegmentExit::Jump(Jump::Goto(_)));
        match exit {
            Some(exit) if work.declared.is_empty() && !must_stop => effects.push(exit),
            exit => {
                after.push(format!("if (0) {{ {}_done:;", self.prefix));
                for (at, store) in work.declared.iter().enumerate() {
                    let name = format!("{}_out{at}", self.prefix);
                    let ty = match store.value {
                        Symbolic::Int(id) => c_type(self.version.scalars.int(id)),
                        Symbolic::Real(id) => real_type(self.version.scalars.int(id)).to_owned(),
                        _ => "void *".to_owned(),
                    };
                    before.push(format!("{ty} {name};"));
                    effects.push(format!("{name} = {};", self.spelling.value(&store.value)));
                    let place = self.spelling.place(&store.place);
                    after.push(self.spelling.assignment(&place, &name));
                }
                let jump = self.first_stop.clone();
                effects.push(jump.unwrap_or_else(|| format!("goto {}_done;", self.prefix)));
                self.has_done = true;
                after.extend(exit.into_iter().chain(["}".to_owned()]));
            }
        }
        let (results, count) = (self.spelling.results(), work.results.len().max(1));
        self.spelling
            .lines
            .insert(0, format!("int64_t {results}[{count}];"));
        self.spelling.lines.extend(call.into_iter().chain(effects));
    }

    /// Creates the images that outlive the segment and runs the helper, or does neither.
    fn call(&mut self, work: &FusedWork, signature: &Signature) -> Vec<String> {
        let (declaration, helper) =
            declare_external(self.source, "int", &signature.name, &signature.parameters);
        let mut lines = vec![declaration];
        let ImageStruct {
            c_type,
            create,
            destroy,
            ..
        } = work.library.image;
        let [create, destroy] = [create, destroy].map(|name| self.spelling.global(name));
        let (mut tests, mut undo) = (String::new(), String::new());
        for creation in &work.creations {
            let (name, shape) = (
                self.spelling.created(creation.image),
                creation.shape.map(|part| self.spelling.scalar(part)),
            );
            lines.push(format!(
                "{c_type} *{name} = {create}({});",
                shape.join(", ")
            ));
            tests += &format!("!{name} || ");
            undo += &format!("{destroy}({name}); ");
        }
        let mut args: Vec<String> = work
            .images
            .iter()
            .map(|image| self.spelling.address(image))
            .collect();
        for table in &work.tables {
            let TableSource::Array { first, length } = &table.source else {
                unreachable!("only Rust computes tables")
            };
            let first = self.spelling.address(first);
            args.push(format!("(const int32_t *){first}"));
            args.push(self.spelling.scalar(*length));
        }
        args.extend(
            work.arguments
                .iter()
                .map(|&argument| self.spelling.scalar(argument)),
        );
        for watched in &work.watched {
            let address = self.spelling.address(&watched.first);
            args.push(match watched.count {
                Some(count) => format!("{address}, {count} * sizeof *{address}"),
                None => format!("{address}, __builtin_strlen((const char *){address}) + 1"),
            });
        }
        args.extend(work.streams().into_iter().map(|it| self.spelling.value(it)));
        args.push(self.spelling.results());
        lines.push(format!(
            "if ({tests}!{helper}({})) {{ {undo}goto {}_next; }}",
            args.join(", "),
            self.prefix
        ));
        lines
    }

    fn effects(&mut self, work: &FusedWork) -> Vec<String> {
        let mut lines = Vec::new();
        for print in &work.prints {
            let mut argument = |value: &Symbolic| match *value {
                Symbolic::Int(id) => format!(
                    "({}){}",
                    c_type(self.version.scalars.int(id)),
                    self.spelling.scalar(id)
                ),
                _ => self.spelling.argument(value),
            };
            let args: Vec<String> = print.args.iter().map(&mut argument).collect();
            lines.push(self.when(
                print.when,
                format!(
                    "{}({});",
                    self.spelling.global(&print.function),
                    args.join(", ")
                ),
            ));
        }
        for store in &work.stores {
            let place = self.spelling.place(&store.place);
            let value = self.spelling.value(&store.value);
            let assignment = self.spelling.assignment(&place, &value);
            lines.push(self.when(store.when, assignment));
        }
        for destruction in &work.destructions {
            let ImageStruct {
                c_type, destroy, ..
            } = work.library.image;
            let cast = String::from_iter(self.cpp.map(|_| format!("({c_type} *)")));
            let image = self.spelling.value(&destruction.image);
            let call = format!("{}({cast}{image});", self.spelling.global(destroy));
            lines.push(self.when(destruction.when, call));
        }
        lines
    }
}
