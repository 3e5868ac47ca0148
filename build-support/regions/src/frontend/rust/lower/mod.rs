//! Walks the syntax of functions. Each file here handles one kind of node.

mod bodies;
mod branch;
mod buffer_calls;
mod call;
mod closure;
mod drops;
mod expr;
mod function;
mod hoist;
mod loops;
mod macros;
mod matching;
mod opaque;
mod options;
mod path;
mod pattern;
mod pixel_iterators;
mod pixel_loops;
mod pixel_methods;
mod print;
mod sequence;
mod statements;
mod stmt;

use std::ops::Range;

use super::LoweredCrate;
use super::builder::{IrBuilder, TypedExpr};
use super::claims::Claims;
use super::items::{ItemContext, Items};
use super::state::{Borrows, Env, Hints, ProgramPoints, Variables};
use super::types::{Inference, Records, RustType, TypeResolver};
use crate::ir::{Language, VarId};
use closure::KnownClosures;
use function::FunctionQueue;
use loops::LoopStack;
use statements::StatementBuilder;

/// One pass over a crate. All its state is in these parts.
pub struct Lowerer<'a> {
    items: &'a Items<'a>,
    inference: &'a mut Inference,
    hints: &'a mut Hints,

    env: Env<'a>,
    points: ProgramPoints,
    records: Records,
    claims: Claims,
    variables: Variables,
    borrows: Borrows,

    functions: FunctionQueue,
    statements: StatementBuilder,
    loops: LoopStack,
    closures: KnownClosures<'a>,
}

impl<'a> Lowerer<'a> {
    pub fn new(items: &'a Items<'a>, inference: &'a mut Inference, hints: &'a mut Hints) -> Self {
        Lowerer {
            items,
            inference,
            hints,
            env: Env::new(items),
            points: ProgramPoints::default(),
            records: Records::default(),
            claims: Claims::default(),
            variables: Variables::default(),
            borrows: Borrows::default(),
            functions: FunctionQueue::default(),
            statements: StatementBuilder::default(),
            loops: LoopStack::default(),
            closures: KnownClosures::default(),
        }
    }

    pub fn run(mut self, everything: bool) -> LoweredCrate {
        self.ir().declare_overflow();
        for (item, (_, context)) in self.items.functions.iter().enumerate() {
            if context.marked || everything {
                self.functions.request(item);
            }
        }
        while let Some((item, id)) = self.functions.next() {
            self.function(item, id);
        }

        let mut lowered = LoweredCrate::default();
        lowered.program.language = Language::Rust;
        (lowered.program.functions, lowered.sources) = self.functions.finish();
        (lowered.program.records, lowered.records) = self.records.finish();
        lowered.program.variables = self.variables.finish();
        (lowered.locals, lowered.uses) = self.borrows.finish();
        lowered.positions = self.points.finish();
        (lowered.claims, lowered.crates.image) = self.claims.finish();
        lowered.crates.releases = self.items.image_crates.releases;
        lowered.crates.imageproc = self.items.image_crates.imageproc().unwrap_or_default();
        self.statements.finish(&mut lowered);
        let options = self.items.survey.unset_options.iter();
        lowered.unset_options = options.map(|it| format!("{it},")).collect();
        lowered
    }

    fn types(&mut self) -> TypeResolver<'_, 'a> {
        TypeResolver {
            env: &self.env,
            inference: self.inference,
            records: &mut self.records,
            claims: &mut self.claims,
            points: &mut self.points,
        }
    }

    fn ir(&mut self) -> IrBuilder<'_, 'a> {
        IrBuilder {
            env: &self.env,
            inference: self.inference,
            records: &mut self.records,
            claims: &mut self.claims,
            points: &mut self.points,
            variables: &mut self.variables,
            borrows: &mut self.borrows,
        }
    }

    fn type_of(&self, value: &TypedExpr) -> RustType {
        self.inference.resolved(&value.ty)
    }

    /// Runs `lower` with these bytes as the current node. Inlined code stays at the place of its use.
    fn at<T>(&mut self, range: Range<usize>, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (!self.env.is_inlined()).then(|| self.points.set_range(range));
        self.env.descend();
        let lowered = lower(self);
        self.env.ascend();
        if let Some(outer) = outer {
            self.points.set_range(outer);
        }
        lowered
    }

    fn with_env<T>(&mut self, env: Env<'a>, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.env, env);
        let lowered = lower(self);
        self.env = outer;
        lowered
    }

    /// Runs `lower` on a definition that is written in `context`, and can name these variables.
    /// Returns `None` if that would nest too deeply.
    fn inline<T>(
        &mut self,
        context: &ItemContext<'a>,
        in_scope: Vec<VarId>,
        lower: impl FnOnce(&mut Self) -> T,
    ) -> Option<T> {
        let env = self.env.inlining(context)?;
        let outer = self.variables.replace_scope(in_scope);
        let lowered = self.with_env(env, lower);
        self.variables.replace_scope(outer);
        Some(lowered)
    }

    /// The tokens of the current node, without brackets.
    fn current_words(&self) -> Vec<&'a str> {
        let (file, range) = self.points.current();
        self.items.files[file].words(&range).collect()
    }

    /// Takes `var` to borrow what is used from `first_use` on, unless its type cannot borrow.
    fn add_loans(&mut self, var: VarId, first_use: usize) {
        if !self.inference.resolved(self.variables.ty(var)).is_plain() {
            self.borrows
                .add_loans(var, first_use, &self.current_words());
        }
    }
}
