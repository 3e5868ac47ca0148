//! Lowers a Rust crate to the IR.
//!
//! Spans here count ticks, not bytes: code is numbered in the order in which it is lowered, so an
//! image expression can be moved in front of its statement, and a constant to where it is used.

mod assign;
mod attributes;
mod bodies;
mod branch;
mod call;
mod check;
mod claims;
mod closure;
mod expr;
mod guards;
mod hoist;
mod image;
mod infer;
mod items;
mod lazy;
mod loans;
mod loops;
mod lowered;
mod macros;
mod methods;
mod numbers;
mod opaque;
mod operator;
mod parameters;
mod path;
mod pattern;
mod print;
mod probes;
mod resolve;
mod sequence;
pub mod source;
mod spell;
mod stmt;
mod survey;
mod term;
mod types;
mod variables;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

pub use bodies::Body;
pub use check::{Check, Claim, Code, Need, Subject};
pub use lowered::*;
pub use print::PRINTED;

use crate::ir::{FnId, Function, Language, RecordId, VarId};
use freia_graph::Span;
use infer::{Inference, Type};
use items::{Context, Items};
use source::{Config, File};

/// Passes of inference that may still take back what they found. Later ones only add, so they end.
const FREE_PASSES: usize = 6;

/// What passes over the code hand on, beside types.
#[derive(Default)]
struct Memory {
    /// The calls that were found to compute on images, by their addresses.
    image_calls: HashSet<usize>,
    /// Those of them that are not written as an operation's method, and give a plain value.
    plain_calls: HashSet<usize>,
    /// The method calls whose results are used as only an image is.
    image_chains: HashSet<usize>,
    /// The calls whose results have nothing to do when they end.
    quiet_values: HashSet<usize>,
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
    /// The function is `unsafe`, or has such a block.
    is_unsafe: bool,
    /// The function may come by a value whose `Deref` has effects.
    meets_lazy: bool,
    /// The body of the function or closure at hand can be written twice.
    is_copyable: bool,
    /// `None` inside a closure.
    result: Option<Type>,
    /// The variables in scope, innermost last.
    names: Vec<(String, VarId)>,
    /// The function names something that only its own text can.
    is_local: bool,
    /// The expressions that are in variables already, by their addresses.
    hoisted: HashMap<usize, VarId>,
    /// The loops and labelled blocks around the code at hand, innermost last.
    loops: Vec<loops::Breakable>,
    /// The variables that hold a closure whose calls are followed.
    closures: HashMap<VarId, closure::Callable<'a>>,
    /// Where the statement starts whose attributes were last found to be harmless.
    excused: Option<usize>,
    /// The file and the bytes of the code at hand.
    here: (usize, Range<usize>),
    /// How deep the code at hand is nested.
    depth: usize,
    /// How many constants, types or closures from elsewhere are being lowered.
    quoting: usize,
}

/// Lowers the marked functions, or all if `everything`, and those that they call.
pub fn lower(files: &[File], config: &Config, everything: bool) -> Lowered {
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
        let mut lowered = lowerer.lowered;
        lowered.unset_options = items
            .survey
            .unset_options
            .iter()
            .map(|it| it.clone() + ",")
            .collect();
        if !inference.end_pass(pass >= FREE_PASSES) {
            return lowered;
        }
    }
    unreachable!("inference ends")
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
            is_unsafe: false,
            meets_lazy: false,
            is_copyable: false,
            result: None,
            names: vec![],
            is_local: false,
            hoisted: HashMap::new(),
            loops: vec![],
            closures: HashMap::new(),
            excused: None,
            here: (0, 0..0),
            depth: 0,
            quoting: 0,
        };
        lowerer.lowered.program.language = Language::Rust;
        lowerer.declare_overflow();
        lowerer
    }

    /// The file that the code at hand is written in.
    fn file(&self) -> &'a File {
        &self.items.files[self.context.file]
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
        self.excused = None;
        let text = term::range_of(function.signature).start..body_range.end;
        self.is_unsafe = self.file().has_word(&text, "unsafe");
        let mut inputs = function.signature.inputs.iter();
        self.meets_lazy = items.lazy.has_any(self.file().words(&text))
            || inputs.any(|input| self.is_lazy_parameter(input));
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
        let mut body = self.whole_body(function, start, |this| {
            this.function_body(function.body, unpacking)
        });
        self.close_scopes(0);
        let span = Span {
            start,
            end: self.tick(body_range.end),
        };
        body.span = span;

        let name = self.at(term::range_of(&function.signature.ident), Self::span);
        let has_macros = self.file().has_word(&body_range, "macro_rules");
        self.lowered.hosts.push(Host {
            name,
            marked: context.marked,
            closed: has_macros || context.may_change_late || function.signature.constness.is_some(),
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
