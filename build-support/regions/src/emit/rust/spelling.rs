//! Spells a version's places and scalars as Rust. Every scalar is an `i128` in a variable.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use super::body::BodyTokens;
use super::borrows::indices_at_root;
use crate::frontend::rust::source::LexemeKind;
use crate::frontend::rust::{
    FunctionSource, LoweredCrate, RecordKind, Requirement, Snippet, VariableEvent,
};
use crate::ir::{FnId, Member, RecordId, VarId};
use crate::region::place::{LiveIn, Place, Projection, Root};
use crate::region::{Reason, SegmentVersion};
use freia_graph::Span;
use freia_graph::{Arith, Id, Int, Op, Real};

pub(super) const SOME: &str = "::core::option::Option::Some";
const ABSENT: &str = "break '__freia_field ::core::option::Option::Some(0)";
const SCALAR: &str = "::core::primitive::i128";

/// What inserted code does with a place. That matters where it is in a variant of an enum.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Read,
    /// It reads a number, which is 0 while the enum is another variant.
    Number,
    Write,
    /// It writes after the helper has run, unless the enum is another variant.
    Assign,
}

/// Whether a spelt place is reached through a field of a variant.
pub(super) fn passes_variant(place: &str) -> bool {
    place.contains("__freia_field")
}

/// What all the versions of a segment share.
pub(super) struct SegmentContext<'a> {
    pub lowered: &'a LoweredCrate,
    pub function: FnId,
    pub source: &'a FunctionSource,
    pub tokens: BodyTokens<'a>,
    pub span: Span,
    /// The bytes of the statements.
    pub range: Range<usize>,
    /// The path of the runtime's glue. Methods that borrow are called by their paths, since a trait
    /// of the user's that takes `self` would be found first.
    pub glue: String,
}

pub(super) struct RustSpeller<'a> {
    pub context: &'a SegmentContext<'a>,
    pub version: &'a SegmentVersion,
    /// The statements so far. They run in a block that `break '__freia_version` leaves.
    pub lines: Vec<String>,
    pub scalars: HashMap<Id, String>,
    entries: HashMap<usize, String>,
    /// The variable that describes each image which has been lent.
    pub lent: BTreeMap<Place, String>,
}

/// How the glue names a type of number.
pub(super) fn kind(int: Int, is_real: bool) -> String {
    if is_real {
        format!("\"f{}\"", int.bits)
    } else {
        format!("\"{int}\"")
    }
}

/// Applies `operator` to a place. If the place starts with one of the user's tokens, the result
/// gets that token's span. rustc reports only the first use of a moved value, and this use comes
/// first.
pub(super) fn prefixed(operator: &str, place: &str) -> String {
    let first = place.split(' ').next().unwrap_or_default();
    match first.strip_prefix("__freia_token_") {
        Some(number) => format!("__freia_span_{number}[{operator} {place}]"),
        None => format!("{operator} {place}"),
    }
}

fn wrapped(value: &str, int: Int) -> String {
    match int {
        Int::BOOL => format!("({value} != 0) as {SCALAR}"),
        _ => format!("{value} as ::core::primitive::{int} as {SCALAR}"),
    }
}

impl SegmentContext<'_> {
    /// Fills in the paths that `$glue`, `$image` and `$imageproc` stand for.
    pub fn expand(&self, code: &str) -> String {
        let function = self.lowered.program[self.function].span;
        let [image, imageproc] = self.lowered.crates.paths_in(function);
        let code = code.replace("$glue", &self.glue);
        code.replace("$imageproc", &imageproc)
            .replace("$image", &image)
    }

    /// The path of one of the crate's types, if it can be named here.
    pub fn path(&self, path: &Option<Snippet>) -> Result<String, Reason> {
        fn spelt(context: &SegmentContext, part: &Snippet) -> Option<String> {
            match part {
                Snippet::Text(text) => Some(text.clone()),
                Snippet::Joined(parts) => parts.iter().map(|it| spelt(context, it)).collect(),
                Snippet::Requires(Requirement::Inside(module)) => {
                    context.source.scopes.contains(module).then(String::new)
                }
                _ => None,
            }
        }
        let found = path.as_ref().and_then(|it| spelt(self, it));
        found.ok_or(Reason::Opaque(
            "a value of a type that is private, local or generic",
        ))
    }

    fn may_be_unset(&self, var: VarId) -> bool {
        let local = &self.lowered.locals[var.0];
        local.uninitialised && local.has(VariableEvent::Assigned, self.span)
    }

    /// A variable's name, with the span of its first use in the statements, so that errors about
    /// it point there.
    pub fn name(&self, var: VarId) -> String {
        let (name, file) = (&self.lowered.program[var].name, self.tokens.file);
        let (start, rest) = name.split_at(name.find('.').unwrap_or(name.len()));
        let is_it =
            |&at: &usize| matches!(&file.tokens[at].kind, LexemeKind::Word(word) if word == start);
        let first = (file.token_at(self.range.start)..file.token_at(self.range.end)).find(is_it);
        first
            .and_then(|at| self.tokens.copy(at))
            .map_or(name.clone(), |copy| format!("{copy} {rest}"))
    }
}

impl<'a> RustSpeller<'a> {
    pub fn new(context: &'a SegmentContext<'a>, version: &'a SegmentVersion) -> Self {
        let results = version
            .work
            .iter()
            .flat_map(|work| work.results.iter().enumerate());
        let result = |(at, &id)| {
            let value = wrapped(&format!("__freia_result[{at}]"), version.scalars.int(id));
            (id, format!("({value})"))
        };
        RustSpeller {
            context,
            version,
            lines: vec![],
            scalars: results.map(result).collect(),
            entries: HashMap::new(),
            lent: BTreeMap::new(),
        }
    }

    /// Binds what an `Option` holds, and abandons the version if it is `None`.
    pub fn bind(&mut self, option: String) -> String {
        let name = format!("__freia_in{}", self.lines.len());
        self.lines.push(format!(
            "let {SOME}({name}) = {option} else {{ break '__freia_version }};"
        ));
        name
    }

    pub fn give_up_if(&mut self, condition: String) {
        self.lines
            .push(format!("if {condition} {{ break '__freia_version }}"));
    }

    pub fn scalar(&mut self, id: Id) -> Result<String, Reason> {
        let graph = &self.version.scalars;
        if let Some(known) = self.scalars.get(&id) {
            return Ok(known.clone());
        }
        for next in graph.needed_by([id]) {
            let text = match graph[next].op {
                _ if self.scalars.contains_key(&next) => continue,
                Op::Param(number) => self.entry(number)?,
                Op::Const(value) => format!("({value}i128)"),
                _ => {
                    let name = format!("__freia_scalar{}", next.index());
                    self.lines
                        .push(format!("let {name} = {};", self.expression(next)));
                    name
                }
            };
            self.scalars.insert(next, text);
        }
        Ok(self.scalars[&id].clone())
    }

    /// A scalar as a number of its own type.
    pub fn typed(&mut self, id: Id, is_real: bool) -> Result<String, Reason> {
        let (value, int) = (self.scalar(id)?, self.version.scalars.int(id));
        Ok(match int {
            _ if is_real => format!("::core::primitive::f{}::from_bits({value} as _)", int.bits),
            Int::BOOL => format!("{value} != 0"),
            _ => format!("{value} as ::core::primitive::{int}"),
        })
    }

    fn expression(&self, id: Id) -> String {
        let graph = &self.version.scalars;
        let (int, args) = (graph.int(id), &graph[id].args);
        let arg = |at: usize| &self.scalars[&args[at]];
        let real = |at: usize| {
            let bits = graph.int(args[at]).bits;
            format!("::core::primitive::f{bits}::from_bits({} as _)", arg(at))
        };
        let sign = graph[id].op.describe().name;
        let bits_of =
            |real: String| format!("(({real}) as ::core::primitive::f{}).to_bits()", int.bits);
        let count = || format!("({} & {})", arg(1), int.bits - 1);
        let exact = match graph[id].op {
            Op::Select => format!("if {} != 0 {{ {} }} else {{ {} }}", arg(0), arg(1), arg(2)),
            Op::Arith(Arith::Eq | Arith::Lt) => {
                return format!("({} {sign} {}) as {SCALAR}", arg(0), arg(1));
            }
            Op::Arith(Arith::Mul) => format!("{}.wrapping_mul({})", arg(0), arg(1)),
            Op::Arith(Arith::Div) => format!("{}.checked_div({}).unwrap_or(0)", arg(0), arg(1)),
            Op::Arith(Arith::Rem) => format!("{}.checked_rem({}).unwrap_or(0)", arg(0), arg(1)),
            Op::Arith(Arith::Shl | Arith::Shr) => format!("{} {sign} {}", arg(0), count()),
            Op::Arith(_) => format!("{} {sign} {}", arg(0), arg(1)),
            Op::Real(Real::Eq | Real::Lt) => {
                return format!("({} {} {}) as {SCALAR}", real(0), &sign[1..], real(1));
            }
            Op::Real(Real::FromInt) => bits_of(arg(0).clone()),
            Op::Real(Real::Resize) => bits_of(real(0)),
            Op::Real(Real::Sqrt | Real::Method(_)) => bits_of(format!("{}.{sign}()", real(0))),
            Op::Real(Real::Pow) => bits_of(format!("{}.powf({})", real(0), real(1))),
            Op::Real(Real::ToInt) => real(0),
            Op::Real(_) => bits_of(format!("{} {} {}", real(0), &sign[1..], real(1))),
            _ => arg(0).clone(),
        };
        wrapped(&format!("({exact})"), int)
    }

    /// Reads an entry, which also checks its type.
    pub fn entry(&mut self, number: usize) -> Result<String, Reason> {
        if let Some(known) = self.entries.get(&number) {
            return Ok(known.clone());
        }
        let text = match &self.version.live_ins[number] {
            LiveIn::Int(place, int) => self.integer(place, *int)?,
            LiveIn::Real(place, bits) => self.peek(place, "number", &kind(*bits, true))?,
            LiveIn::InBounds(place) if self.is_kernel_entry(place) => "(1i128)".to_owned(),
            LiveIn::InBounds(place) => self.place(place).map(|_| "(1i128)".to_owned())?,
            LiveIn::Pointer(..) | LiveIn::NonNull(_) => "(1i128)".to_owned(),
            LiveIn::Glue(question) => self.answer(question)?,
            LiveIn::Same(..) | LiveIn::Apart(..) => return Err(Reason::UntracedPointer),
        };
        self.entries.insert(number, text.clone());
        Ok(text)
    }

    fn is_kernel_entry(&self, place: &Place) -> bool {
        matches!(place.path[..], [.., Projection::Member(Member::Field(record, _)), Projection::Index(_)]
            if matches!(self.context.lowered.records[record.0], RecordKind::Kernel))
    }

    /// Reads a place with a method of the glue's `Peek`.
    fn peek(&mut self, place: &Place, method: &str, argument: &str) -> Result<String, Reason> {
        let SegmentContext { glue, lowered, .. } = self.context;
        let text = self.spelt_place(place, Access::Number)?;
        // A struct of unknown type may be packed.
        let peek = match place.root {
            Root::Variable(var) if lowered.locals[var.0].part_of.is_some() => {
                format!(
                    "unsafe {{ {glue}::Peek::at({}) }}",
                    prefixed("&raw const", &text)
                )
            }
            _ => format!("{glue}::Peek::of({})", prefixed("&", &text)),
        };
        Ok(self.bind_number(format!("{glue}::Peek::{method}(&{peek}, {argument})")))
    }

    fn bind_number(&mut self, option: String) -> String {
        match option.contains(ABSENT) {
            true => self.bind(format!("('__freia_field: {{ {option} }})")),
            false => self.bind(option),
        }
    }

    fn integer(&mut self, place: &Place, int: Int) -> Result<String, Reason> {
        let around = |steps: usize| Place {
            root: place.root.clone(),
            path: place.path[..place.path.len() - steps].to_vec(),
        };
        let record = match place.path.last() {
            Some(Projection::Member(Member::Field(record, _))) => {
                Some(&self.context.lowered.records[record.0])
            }
            _ => None,
        };
        match (place.path.last(), record) {
            (Some(Projection::Member(Member::Header(field))), _) => {
                Ok(self.image(&around(1))? + "." + field.glue_name)
            }
            (Some(&Projection::Index(at)), _) if self.is_kernel_entry(place) => {
                let entry = self.scalar(at)? + " as _";
                self.peek(&around(2), "kernel", &entry)
            }
            (_, Some(RecordKind::Connexity)) => self.peek(&around(1), "connexity", ""),
            (
                Some(Projection::Member(Member::Field(_, 0))),
                Some(RecordKind::Enum(..) | RecordKind::Option),
            ) => {
                let value = prefixed("&", &self.spelt_place(&around(1), Access::Number)?);
                Ok(self.bind_number(format!("{}::variant({value})", self.context.glue)))
            }
            (_, Some(RecordKind::ForeignEnum(path))) => {
                let (ty, value) = (format!("${path}"), prefixed("&", &self.place(&around(1))?));
                let ty = self.context.expand(&ty);
                Ok(self.bind(format!(
                    "{}::variant_of::<{ty}, _>({value})",
                    self.context.glue
                )))
            }
            _ => self.peek(place, "number", &kind(int, false)),
        }
    }

    pub fn place(&mut self, place: &Place) -> Result<String, Reason> {
        self.spelt_place(place, Access::Read)
    }

    /// The place of field `at` in the enum at the place `whole`.
    fn in_variant(
        &self,
        whole: &str,
        (record, at): (RecordId, usize),
        access: Access,
    ) -> Result<String, Reason> {
        let SegmentContext { lowered, glue, .. } = self.context;
        let number = lowered.program[record]
            .variants
            .iter()
            .position(|it| it.contains(&at));
        let (number, name) = (
            number.ok_or(Reason::UnsupportedType)?,
            &lowered.program[record].fields[at].name,
        );
        let (sign, suffix) = if matches!(access, Access::Write | Access::Assign) {
            ("&mut", "_mut")
        } else {
            ("&", "")
        };
        let (whole, field) = (
            prefixed(sign, whole),
            format!("{{ {name}: __freia_field, .. }}"),
        );
        let (scrutinee, pattern) = match &lowered.records[record.0] {
            RecordKind::Enum(names, path) => {
                let path = self.context.path(path)?;
                (
                    format!("{glue}::as_type{suffix}::<{path}, _>({whole})"),
                    format!("{SOME}({path}::{} {field})", names[number]),
                )
            }
            _ => (whole, format!("{SOME} {field}")),
        };
        let otherwise = match access {
            Access::Number => ABSENT,
            Access::Assign => "break '__freia_store",
            _ => "break '__freia_version",
        };
        Ok(format!(
            "(*match {scrutinee} {{ {pattern} => __freia_field, _ => {otherwise} }})"
        ))
    }

    /// Spells a place. An index that is out of bounds abandons the version.
    pub fn spelt_place(&mut self, place: &Place, access: Access) -> Result<String, Reason> {
        let SegmentContext {
            lowered, source, ..
        } = self.context;
        let mut text = match place.root {
            Root::Variable(var) if self.context.may_be_unset(var) => {
                return Err(Reason::OutOfScope(lowered.program[var].name.clone()));
            }
            // The statements may have moved a `&mut` out of it, which needs no `mut`.
            Root::Variable(var)
                if matches!(access, Access::Write | Access::Assign)
                    && place.is_in_variant(&lowered.program)
                    && !lowered.locals[var.0].mutable =>
            {
                return Err(Reason::Borrowed(lowered.program[var].name.clone()));
            }
            Root::Variable(var) => self.context.name(var),
            Root::Pointee { pointer, .. } => match &self.version.live_ins[pointer] {
                LiveIn::Pointer(holder, _) => format!("(*{})", self.spelt_place(holder, access)?),
                _ => return Err(Reason::UntracedPointer),
            },
            _ => return Err(Reason::UntracedPointer),
        };
        for step in &place.path[indices_at_root(place)..] {
            text = match *step {
                Projection::Index(_) if passes_variant(&text) && access != Access::Read => {
                    return Err(Reason::Opaque("an element of an array in an enum"));
                }
                Projection::Member(Member::Field(record, at))
                    if !lowered.program[record].variants.is_empty() =>
                {
                    self.in_variant(&text, (record, at), access)?
                }
                Projection::Index(index) => {
                    let number = self.scalar(index)?;
                    self.give_up_if(format!(
                        "{number} < 0 || {number} >= <[_]>::len(&{text}) as {SCALAR}"
                    ));
                    format!("{text}[{number} as ::core::primitive::usize]")
                }
                Projection::Member(Member::Field(record, at)) => {
                    let name = &lowered.program[record].fields[at].name;
                    match &lowered.records[record.0] {
                        RecordKind::Struct(scopes, _)
                            if scopes.get(at).is_some_and(|it| source.scopes.contains(it)) => {}
                        RecordKind::Tuple => {}
                        RecordKind::Struct(..) => return Err(Reason::OutOfScope(name.clone())),
                        _ => return Err(Reason::UnsupportedType),
                    }
                    format!("{text} .{name} ")
                }
                _ => return Err(Reason::UntracedPointer),
            };
        }
        Ok(text)
    }
}
