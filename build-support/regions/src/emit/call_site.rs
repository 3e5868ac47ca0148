//! The code around a segment. The user's statements stay, and run whenever no version applies:
//!
//! ```c
//! { guards; if (!helper(…)) goto next; effects; goto done; } next:;
//! /* the user's statements */
//! if (0) { done: /* the variables that they declare */ }
//! ```

use super::Signature;
use super::spelling::CSpelling;
use crate::ir::{Jump, Program};
use crate::library::ImageStruct;
use crate::region::place::Symbolic;
use crate::region::{FoldedConstant, FusedWork, Segment, SegmentExit, SegmentVersion};
use freia_backends::scalar::{c_type, real_type};
use freia_graph::Id;

/// Lines of C to insert at a position.
#[derive(Clone)]
pub struct Insertion {
    pub at: usize,
    pub lines: Vec<String>,
}

/// `signatures` has the helper of each version that has one. `number` is unique in the function.
pub fn call_site(
    program: &Program,
    segment: &Segment,
    signatures: &[Option<Signature>],
    number: usize,
) -> Vec<Insertion> {
    // The semicolon lets declarations follow a label.
    let (mut before, mut versions, mut after) = (vec![";".to_owned()], Vec::new(), Vec::new());
    let as_written = format!("freia_{number}_as_written");
    for (at, (version, signature)) in segment.versions.iter().zip(signatures).enumerate() {
        let mut writer = CallSiteWriter {
            spelling: CSpelling::new(program, version),
            version,
            prefix: format!("freia_{number}_{at}"),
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
        let count = "freia_rt_count_guard_failure";
        versions.push(format!("{{ extern void {count}(void); {count}(); }}"));
    }
    versions.push(format!("{as_written}:;"));

    let mut insertions = vec![
        Insertion {
            at: segment.span.start,
            lines: [before, versions].concat(),
        },
        Insertion {
            at: segment.span.end,
            lines: after,
        },
    ];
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

struct CallSiteWriter<'a> {
    spelling: CSpelling<'a>,
    version: &'a SegmentVersion,
    /// Starts the names that are seen outside the version's own block.
    prefix: String,
}

impl CallSiteWriter<'_> {
    /// Checks the constants that may be read once so many guards hold.
    fn constants(&mut self, guards: usize) {
        const PER_LINE: usize = 9;
        let due = self.version.folded.iter();
        let differs = |folded: &FoldedConstant| {
            let place = self.spelling.place(&folded.place);
            match &folded.value {
                Some(value) => format!("{place} != {}", self.spelling.value(value)),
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
            SegmentExit::Return(value) => Some(format!(
                "return {};",
                value
                    .as_ref()
                    .map(|value| self.spelling.value(value))
                    .unwrap_or_default()
            )),
        };
        match exit {
            Some(exit) if work.declared.is_empty() => effects.push(exit),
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
                    after.push(format!("{} = {name};", self.spelling.place(&store.place)));
                }
                effects.push(format!("goto {}_done;", self.prefix));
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
        let mut lines = vec![format!(
            "extern int {}({});",
            signature.name, signature.parameters
        )];
        let ImageStruct {
            c_type,
            create,
            destroy,
            ..
        } = work.library.image;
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
            "if ({tests}!{}({})) {{ {undo}goto {}_next; }}",
            signature.name,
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
                _ => self.spelling.value(value),
            };
            let args: Vec<String> = print.args.iter().map(&mut argument).collect();
            lines.push(self.when(
                print.when,
                format!("{}({});", print.function, args.join(", ")),
            ));
        }
        for store in &work.stores {
            let assignment = format!(
                "{} = {};",
                self.spelling.place(&store.place),
                self.spelling.value(&store.value)
            );
            lines.push(self.when(store.when, assignment));
        }
        for destruction in &work.destructions {
            let call = format!(
                "{}({});",
                work.library.image.destroy,
                self.spelling.value(&destruction.image)
            );
            lines.push(self.when(destruction.when, call));
        }
        lines
    }
}
