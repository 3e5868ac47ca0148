//! The front end for marked functions that call the `opencv` crate. `docs/internals/traces.md` gives the design.
//!
//! One walk over a function makes two things. The [wraps](Wrap) put its calls through the recorder, and
//! run the waiting ones before any code that is not proved harmless: results depend on those. A model
//! of it in [the tree of C++](crate::frontend::cpp::tree) is for the predictor, and only speed depends on that.

mod blocks;
mod branches;
mod calls;
mod expr;
mod guess;
mod hooks;
mod image_calls;
mod inert;
mod locals;
mod loops;
mod macros;
mod methods;
mod model;
mod names;
mod patterns;
mod places;
mod statement;

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use freia_graph::Span;

use self::guess::Guess;
use self::locals::{Local, Mentions};
use self::names::Names;
use self::statement::Statement;
use super::items::{ItemContext, Items};
use super::source::{Config, SourceFile};
use super::syntax::range_of;
use crate::frontend::cpp::tree::{Binding, Function, FunctionId, Stmt, StmtKind, Unit, VariableId};
use crate::library::opencv::Version;
use crate::library::opencv::bindings::{BoundCall, Constants};
use crate::region::{Reason, Refusal};
pub use hooks::{MOST_DEAD, RECORDER};
pub use model::note_of;

/// Text to put around some of a function's tokens.
#[derive(Clone)]
pub struct Wrap {
    pub range: Range<usize>,
    pub before: String,
    pub after: String,
    /// It makes the tokens an argument of a call.
    pub is_call: bool,
}

/// A variable whose pixels will not be read again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct DeadLocal {
    pub variable: VariableId,
    /// Its bit among those that may have escaped.
    pub bit: u64,
    pub may_be_shared: bool,
    pub is_finished: bool,
}

/// What the wraps do around a statement of the model, which [names it](note_of).
#[derive(Default)]
pub struct Note {
    pub dead: Vec<DeadLocal>,
    pub escapes: u64,
    /// Why the waiting calls are run before it.
    pub flush: Option<Refusal>,
    /// Why they are run at the end of its block, or of the variable that it declares.
    pub barrier: Option<Refusal>,
}

/// A call that goes to the recorder. Its number is twice its place in the list.
pub struct CallSite {
    pub span: Span,
    pub function: FunctionId,
    pub call: BoundCall,
    /// What is dead once it has measured.
    pub dead: Vec<DeadLocal>,
}

/// Where a function or a closure of the model is written, and how it changes.
#[derive(Default)]
pub struct FunctionChanges {
    pub file: usize,
    /// The bytes of the body of the function that it is, or is in.
    pub body: Range<usize>,
    pub wraps: Vec<Wrap>,
    /// Those in which calls go on waiting, and which must therefore change too.
    pub callees: BTreeSet<FunctionId>,
}

/// Spans are of `text`, which is all the crate's files in turn.
#[derive(Default)]
pub struct LoweredCalls {
    pub text: String,
    pub file_starts: Vec<usize>,
    pub unit: Unit,
    pub notes: Vec<Note>,
    pub sites: Vec<CallSite>,
    pub changes: Vec<FunctionChanges>,
    /// The calls and the functions that are left as written, each with its function's name.
    pub left_alone: Vec<(String, Span, Refusal)>,
    /// As a `cfg` spells them, each with a comma after it.
    pub unset_options: String,
}

/// What is known of the OpenCV that the crate is built with.
pub struct Headers<'a> {
    pub version: Version,
    pub constants: Constants<'a>,
}

/// What the package calls the `opencv` crate, if it may use that in a marked function.
pub fn crate_name<'c>(files: &[SourceFile], config: &'c Config) -> Option<&'c str> {
    let has = |word| {
        files
            .iter()
            .any(|it| it.has_word(&(0..it.text.len()), word))
    };
    let mut all = config
        .dependencies
        .iter()
        .filter(|it| it.package == "opencv");
    all.find(|it| has(&it.name) && has("accelerate"))
        .map(|it| &*it.name)
}

/// If `headers` is an error, that is why every function stays as written. `is_taken` says whether the
/// body at an offset of a file has been given regions of another library.
pub fn lower(
    files: &[SourceFile],
    config: &Config,
    headers: Result<&Headers, Reason>,
    is_taken: &dyn Fn(usize, usize) -> bool,
) -> LoweredCalls {
    let items = Items::collect(files, config);
    let names = Names::new(&items, crate_name(files, config).unwrap_or_default());
    let pass = |mentions: &Mentions| {
        let mut lowered = LoweredCalls::default();
        for file in files {
            lowered.file_starts.push(lowered.text.len());
            lowered.text += &file.text;
        }
        lowered.unset_options = items
            .survey
            .unset_options
            .iter()
            .map(|it| format!("{it},"))
            .collect();
        let editable = editable_functions(&names, &headers, is_taken, &mut lowered);
        let Ok(headers) = headers else {
            return (lowered, Mentions::new());
        };
        let mut lowerer = Lowerer {
            names: &names,
            headers,
            ids: HashMap::from_iter(
                editable
                    .iter()
                    .zip(0..)
                    .map(|(&item, id)| (item, FunctionId(id))),
            ),
            mentions,
            found: Mentions::new(),
            fields: HashMap::new(),
            followed: HashMap::new(),
            lowered,
            at: Cursor::new(FunctionId(0), ItemContext::default()),
        };
        lowerer.functions(&editable);
        (lowerer.lowered, lowerer.found)
    };
    // The first pass finds where each variable is named, and the second needs that beforehand.
    pass(&pass(&Mentions::new()).1).0
}

/// The numbers of the functions that may change. Any other that has image calls gets a remark.
fn editable_functions(
    names: &Names,
    headers: &Result<&Headers, Reason>,
    is_taken: &dyn Fn(usize, usize) -> bool,
    lowered: &mut LoweredCalls,
) -> Vec<usize> {
    let mut editable = Vec::new();
    for (number, (function, context)) in names.items.functions.iter().enumerate() {
        let (file, body) = (&names.items.files[context.file], range_of(function.body));
        let is_fixed = context.may_change_late
            || function.signature.constness.is_some()
            || file.has_word(&body, "macro_rules");
        let reason = match headers {
            _ if !context.marked => Reason::Unmarked,
            Err(reason) => reason.clone(),
            _ if is_fixed => Reason::UnsupportedFunction(
                "a function that is `const`, defines a macro, or has an attribute macro after its mark",
            ),
            _ if is_taken(context.file, body.start) => Reason::Worded(
                "other-library",
                "this function has regions of another library".to_owned(),
                "move the OpenCV calls to a marked function of their own",
            ),
            _ => {
                editable.extend((!function.body.stmts.is_empty()).then_some(number));
                continue;
            }
        };
        if names.image_calls(context, &body) > usize::from(!context.marked) {
            let (name, base) = (&function.signature.ident, lowered.file_starts[context.file]);
            let span = Span {
                start: base + range_of(name).start,
                end: base + range_of(name).end,
            };
            lowered
                .left_alone
                .push((name.to_string(), span, reason.at(span)));
        }
    }
    editable
}

struct Lowerer<'a> {
    names: &'a Names<'a>,
    headers: &'a Headers<'a>,
    /// Of the functions that may change, by their numbers among the items.
    ids: HashMap<usize, FunctionId>,
    /// What the last pass found, and what this one has.
    mentions: &'a Mentions,
    found: Mentions,
    fields: HashMap<String, VariableId>,
    /// How many calls of each function were followed.
    followed: HashMap<FunctionId, usize>,
    lowered: LoweredCalls,
    at: Cursor<'a>,
}

/// The state within one function or closure.
struct Cursor<'a> {
    function: FunctionId,
    context: ItemContext<'a>,
    /// The variables in scope, the innermost last.
    locals: Vec<Local>,
    /// The model of the innermost block so far.
    model: Vec<Stmt>,
    statement: Statement,
    /// The loops around, each with how many statements are around its body.
    loops: Vec<(Range<usize>, usize)>,
    depth: usize,
    is_unsafe: bool,
    /// It is in the condition of an assertion, whose message shows its tokens.
    is_quoted: bool,
    /// How many constants lead here.
    constants: usize,
    /// A closure in it may be returned, and so must capture no more than it does.
    may_return_closure: bool,
    /// What the last `discard` named, unless a call has been deferred since.
    discarded: Vec<DeadLocal>,
    /// How many calls so far may have been left waiting.
    deferrals: usize,
    changes: FunctionChanges,
}

impl<'a> Cursor<'a> {
    fn new(function: FunctionId, context: ItemContext<'a>) -> Self {
        Cursor {
            function,
            changes: FunctionChanges {
                file: context.file,
                ..FunctionChanges::default()
            },
            context,
            locals: Vec::new(),
            model: Vec::new(),
            statement: Statement::default(),
            loops: Vec::new(),
            depth: 0,
            is_unsafe: false,
            is_quoted: false,
            constants: 0,
            may_return_closure: false,
            discarded: Vec::new(),
            deferrals: 0,
        }
    }
}

impl<'a> Lowerer<'a> {
    fn file(&self) -> &'a SourceFile {
        &self.names.items.files[self.at.context.file]
    }

    fn span(&self, range: &Range<usize>) -> Span {
        let base = self.lowered.file_starts[self.at.context.file];
        Span {
            start: base + range.start,
            end: base + range.end,
        }
    }

    fn add_function(&mut self, name: String) -> FunctionId {
        self.lowered.changes.push(FunctionChanges::default());
        self.lowered.unit.functions.push(Function {
            name,
            span: Span::default(),
            parameters: Vec::new(),
            returns_reference: false,
            binding: Binding::Internal,
            is_constexpr: false,
            is_called_elsewhere: true,
            has_known_callers: false,
            body: Err(Reason::Unreached.at(Span::default())),
        });
        FunctionId(self.lowered.changes.len() - 1)
    }

    fn functions(&mut self, editable: &[usize]) {
        let items = self.names.items;
        for &item in editable {
            self.add_function(items.functions[item].0.signature.ident.to_string());
        }
        editable.iter().for_each(|&item| self.function(item));
        for &item in editable {
            let (id, (function, context)) = (self.ids[&item], &items.functions[item]);
            let calls = self.followed.get(&id).copied().unwrap_or(0);
            self.lowered.unit.functions[id.0].is_called_elsewhere = calls == 0
                || self
                    .names
                    .may_have_other_callers(function.signature, context, calls);
        }
    }

    fn function(&mut self, item: usize) {
        let (function, context) = &self.names.items.functions[item];
        let signature = function.signature;
        self.at = Cursor::new(self.ids[&item], context.clone());
        self.at.changes.body = range_of(function.body);
        self.at.is_unsafe = matches!(signature.safety, syn::Safety::Unsafe(_));
        let mut result = self.file().words(&range_of(&signature.output));
        self.at.may_return_closure =
            result.any(|it| it.starts_with("Fn") || it.ends_with("Iterator") || it == "Future");

        let (mut parameters, mut prologue) = (Vec::new(), String::new());
        for input in &signature.inputs {
            let (variable, hooks) = self.parameter(input);
            parameters.push(variable);
            prologue += &hooks;
        }
        self.returning(|this, result| this.block(function.body, Some(result)));
        let range = blocks::interior(function.body).expect("it has statements");
        prologue.insert_str(0, &self.scope_hook(signature.asyncness.is_none()));
        self.wrap(&range, prologue, "");
        self.finish_function(&function.range(), parameters);
    }

    /// Models a body, which puts its value in the variable that it is given.
    fn returning(&mut self, body: impl FnOnce(&mut Self, VariableId) -> blocks::Branch) {
        let result = self.temporary(None);
        body(self, result);
        self.emit(StmtKind::Return(Some(model::variable(
            result,
            &Guess::Unknown,
        ))));
    }

    fn finish_function(&mut self, range: &Range<usize>, parameters: Vec<VariableId>) {
        let (id, span) = (self.at.function, self.span(range));
        let kind = StmtKind::Block(std::mem::take(&mut self.at.model));
        let function = &mut self.lowered.unit.functions[id.0];
        (function.span, function.parameters, function.body) =
            (span, parameters, Ok(Stmt { kind, span }));
        self.lowered.changes[id.0] = std::mem::take(&mut self.at.changes);
    }

    /// A closure or an `async` block with image calls is a function of its own, whose calls wait for no other's.
    fn closure(
        &mut self,
        range: &Range<usize>,
        inputs: &[&syn::Pat],
        moves: bool,
        body: blocks::Body,
    ) {
        if !self.names.may_defer(&self.at.context, range) || (self.at.may_return_closure && !moves)
        {
            return;
        }
        let id = self.add_function(self.lowered.unit[self.at.function].name.clone());
        let mut inner = Cursor::new(id, self.at.context.clone());
        inner.locals = self.at.locals.iter().map(Local::captured).collect();
        (inner.is_unsafe, inner.may_return_closure) =
            (self.at.is_unsafe, self.at.may_return_closure);
        inner.changes.body = self.at.changes.body.clone();
        let outer = std::mem::replace(&mut self.at, inner);
        // Its parameters end after its scope does, which has run the waiting calls.
        inputs
            .iter()
            .for_each(|it| self.bind_unknown(it, &Guess::Unknown));
        self.returning(|this, result| this.body(body, Some(result), Vec::new()));
        self.prologue(body, &self.scope_hook(false));
        self.finish_function(range, Vec::new());
        self.at = outer;
    }
}
