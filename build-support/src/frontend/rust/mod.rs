//! Lowers a Rust crate to the IR.
//!
//! Spans here count ticks, not bytes: code is numbered in the order in which it is lowered, so an
//! image expression can be moved in front of its statement, and a constant to where it is used.

mod branch;
mod call;
mod expr;
mod hoist;
mod image;
mod infer;
mod items;
mod loops;
mod numbers;
mod opaque;
mod operator;
mod pattern;
mod resolve;
pub(crate) mod source;
mod stmt;
mod term;
mod types;
mod variables;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use crate::ir::{FnId, Function, Language, Program, RecordId, VarId};
use crate::span::Span;
use infer::{Inference, Type};
use items::{Context, Items};
use source::{Config, File};

/// Passes of inference that may still take back what they found. Later ones only add, so they end.
const FREE_PASSES: usize = 6;

#[derive(Default)]
pub(crate) struct Lowered {
    pub program: Program,
    /// The file and the offset of each tick.
    pub positions: Vec<(usize, usize)>,
    /// For each function of the program.
    pub hosts: Vec<Host>,
    /// For each variable.
    pub locals: Vec<Local>,
    /// For each record.
    pub records: Vec<RecordKind>,
    /// The statements that a region can start or end with, by their first tick.
    pub sites: BTreeMap<usize, Site>,
    /// In the order of their ticks.
    pub mentions: Vec<Mention>,
}

/// A function, as a place for regions.
#[derive(Default)]
pub(crate) struct Host {
    pub name: Span,
    pub marked: bool,
    /// No code can be inserted: it is `const`, or has macros that may name its variables.
    pub closed: bool,
    pub file: usize,
    /// With the braces.
    pub body: Range<usize>,
    /// The modules that it is in.
    pub scopes: Vec<usize>,
    /// The variant that its results are wrapped in.
    pub success: Option<&'static str>,
    /// The numbers of its variables.
    pub variables: Range<usize>,
}

#[derive(Default)]
pub(crate) struct Local {
    /// Where its name is written, if it has one.
    pub name: Option<usize>,
    pub mutable: bool,
    /// It is declared without a value, so a region that assigns it cannot look at it first.
    pub unset: bool,
    /// It is a `&mut`, or holds one.
    pub unique: bool,
    /// For a path of fields that is taken as a variable: where that starts.
    pub part_of: Option<Path>,
    /// What it may borrow, and whether it may do so exclusively.
    pub loans: Vec<(Path, bool)>,
    /// It holds any kind of image or reference to one, as far as is known.
    pub is_view: bool,
    /// A closure captures it.
    pub captured: bool,
    /// The ticks at which it or a part of it is moved, and at which all of it is assigned.
    pub moved: Vec<usize>,
    pub assigned: Vec<usize>,
}

/// A variable, and the fields that are taken from it in turn.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Path {
    pub var: VarId,
    pub fields: Vec<String>,
}

pub(crate) struct Mention {
    pub tick: usize,
    pub path: Path,
}

pub(crate) enum RecordKind {
    /// With the module that can see each field.
    Struct(Vec<usize>),
    Tuple,
    Kernel,
    Connexity,
    Enum,
}

/// The text that a statement of the IR stands for.
pub(crate) struct Site {
    pub span: Span,
    pub range: Range<usize>,
    pub kind: SiteKind,
}

pub(crate) enum SiteKind {
    Statement,
    /// An expression whose value is that of a block, or is used where it stands. The statement
    /// puts the value in a variable, unless it is `()`.
    Value {
        var: Option<VarId>,
        success: Option<&'static str>,
    },
    /// An expression of the statement that starts at `before`, which the IR has in a variable first.
    Hoisted {
        var: VarId,
        before: usize,
    },
}

/// The variable that is set when arithmetic on a measure would panic.
pub(crate) const OVERFLOW: VarId = VarId(0);

/// What passes over the code hand on, beside types.
#[derive(Default)]
struct Memory {
    /// The calls that were found to compute on images, by their addresses.
    image_calls: HashSet<usize>,
    /// Those of them that are to the crate's own functions, and give a plain value.
    plain_calls: HashSet<usize>,
    /// The arguments of macros. They are kept so that their addresses stay the same.
    arguments: HashMap<usize, Option<Rc<[syn::Expr]>>>,
}

struct Lowerer<'a> {
    items: &'a Items<'a>,
    inference: &'a mut Inference,
    memory: &'a mut Memory,
    lowered: Lowered,
    records: HashMap<Type, RecordId>,
    /// The item of each function. Those past the last host are still to be lowered.
    functions: Vec<usize>,
    numbers: HashMap<usize, FnId>,
    variable_types: Vec<Type>,

    context: Context<'a>,
    function: FnId,
    /// The bytes of the function's body.
    body: Range<usize>,
    /// `None` inside a closure.
    result: Option<Type>,
    /// The variables in scope, innermost last.
    names: Vec<(String, VarId)>,
    /// The function names something that only its own text can.
    is_local: bool,
    /// The expressions that are in variables already, by their addresses.
    hoisted: HashMap<usize, VarId>,
    /// The file and the bytes of the code at hand.
    here: (usize, Range<usize>),
    depth: usize,
    /// How many constants or types from elsewhere are being lowered.
    quoting: usize,
}

/// Lowers the marked functions, or all if `everything`, and those that they call.
pub(crate) fn lower(files: &[File], config: &Config, everything: bool) -> Lowered {
    let items = Items::collect(files, config);
    let (mut inference, mut memory) = (Inference::default(), Memory::default());
    for pass in 0.. {
        let mut lowerer = Lowerer::new(&items, &mut inference, &mut memory);
        for (item, (_, context)) in items.functions.iter().enumerate() {
            if context.marked || everything {
                lowerer.function_id(item);
            }
        }
        while let Some(&item) = lowerer.functions.get(lowerer.lowered.hosts.len()) {
            lowerer.function(item);
        }
        let lowered = lowerer.lowered;
        if !inference.end_pass(pass >= FREE_PASSES) {
            return lowered;
        }
    }
    unreachable!("inference ends")
}

/// The file and the offset of each tick.
pub(crate) struct Positions(Vec<(usize, usize)>);

impl Positions {
    /// The file and the bytes that a span stands for.
    pub fn locate(&self, span: Span) -> (usize, Range<usize>) {
        let ((file, start), (_, end)) = (self.0[span.start], self.0[span.end]);
        (file, start.min(end)..start.max(end))
    }
}

impl Lowered {
    pub fn into_positions(self) -> Positions {
        Positions(self.positions)
    }

    pub fn last_site(&self, span: Span) -> Option<&Site> {
        let mut inside = self.sites.range(span.range()).map(|(_, site)| site);
        inside.find(|site| site.span.end == span.end)
    }
}

impl<'a> Lowerer<'a> {
    fn new(items: &'a Items<'a>, inference: &'a mut Inference, memory: &'a mut Memory) -> Self {
        let mut lowerer = Lowerer {
            items,
            inference,
            memory,
            lowered: Lowered::default(),
            records: HashMap::new(),
            functions: vec![],
            numbers: HashMap::new(),
            variable_types: vec![],
            context: Context::default(),
            function: FnId(0),
            body: 0..0,
            result: None,
            names: vec![],
            is_local: false,
            hoisted: HashMap::new(),
            here: (0, 0..0),
            depth: 0,
            quoting: 0,
        };
        lowerer.lowered.program.language = Language::Rust;
        lowerer.declare_overflow();
        lowerer
    }

    fn function_id(&mut self, item: usize) -> FnId {
        *self.numbers.entry(item).or_insert_with(|| {
            self.functions.push(item);
            FnId(self.functions.len() - 1)
        })
    }

    /// The types of a function's parameters and of its result.
    fn signature(&mut self, item: usize) -> (Vec<Type>, Type) {
        let (function, context) = &self.items.functions[item];
        self.elsewhere(context, (vec![], Type::Other), |this| {
            let parameter = |input: &syn::FnArg| match input {
                syn::FnArg::Typed(typed) if typed.attrs.is_empty() => this.written(&typed.ty),
                syn::FnArg::Typed(_) => Type::Other,
                syn::FnArg::Receiver(receiver) => {
                    let own = context.self_type.map_or(Type::Other, |ty| this.written(ty));
                    match &receiver.kind {
                        syn::ReceiverKind::Value => own,
                        syn::ReceiverKind::Reference(.., unique) => own.reference(unique.is_some()),
                        _ => Type::Other,
                    }
                }
            };
            let parameters = function.signature.inputs.iter().map(parameter).collect();
            match function.signature.asyncness {
                Some(_) => (parameters, Type::Other),
                None => (parameters, this.result_type(&function.signature.output)),
            }
        })
    }

    fn function(&mut self, item: usize) {
        let items = self.items;
        let (function, context) = &items.functions[item];
        let body_range = function.body.brace_token.span.join().byte_range();
        (self.context, self.function) = (context.clone(), FnId(self.lowered.hosts.len()));
        (self.here, self.is_local) = ((context.file, body_range.clone()), false);
        self.body = body_range.clone();
        let (start, first_variable) = (self.tick(body_range.start), self.lowered.locals.len());
        let (types, result) = self.signature(item);
        let is_known = types.iter().chain([&result]).all(Type::is_known);
        let success = if let Type::Fallible(_, success) = result {
            Some(success)
        } else {
            None
        };
        self.result = Some(result);
        let (params, unpacking) = self.parameters(function.signature, types);
        let mut body = self.function_body(function.body, unpacking);
        self.close_scopes(0);
        let span = Span {
            start,
            end: self.tick(body_range.end),
        };
        body.span = span;

        let name = self.at(term::range_of(&function.signature.ident), Self::span);
        let has_macros = items.files[context.file]
            .words(&body_range)
            .any(|it| it == "macro_rules");
        self.lowered.hosts.push(Host {
            name,
            marked: context.marked,
            closed: has_macros || function.signature.constness.is_some(),
            file: context.file,
            body: body_range,
            scopes: (0..items.scopes.len())
                .filter(|&it| items.is_within(context.scope, it))
                .collect(),
            success,
            variables: first_variable..self.lowered.locals.len(),
        });
        self.lowered.program.functions.push(Function {
            name: function.signature.ident.to_string(),
            span,
            params,
            body: Ok(body),
            called_unseen: true,
            inlinable: is_known && !self.is_local && !context.may_change,
            replaceable: false,
            variadic: false,
            scopes: vec![],
            diverges: false,
            names_image_call: false,
        });
    }
}
