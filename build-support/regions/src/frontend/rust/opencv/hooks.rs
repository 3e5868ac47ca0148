//! Spells the inserted code. `runtime/src/api/glue/opencv/` has what it calls.

use std::ops::Range;

use super::blocks::{Body, interior};
use super::guess::TypeClass;
use super::{DeadLocal, Lowerer, Wrap};
use crate::frontend::cpp::tree::VariableId;
use crate::frontend::rust::syntax::range_of;

/// Stands for the recorder's symbol, until that is known.
pub const RECORDER: &str = "__freia_recorder_of_this_crate";

/// The most variables that one list of dead ones names.
pub const MOST_DEAD: usize = 16;

pub const SCOPE: &str = "__freia_scope";
pub const FLUSH: &str = "__freia_scope.flush();";
pub const NEST: &str = "__freia_scope.nest();";
pub const END_TEMPORARIES: &str = "__freia_scope.end_temporaries();";
pub const BARRIER: &str = "let __freia_barrier = __freia_scope.barrier();";

/// A name as the inserted code, whose edition may have more keywords, has to write it.
pub fn spelt(name: &str) -> String {
    match name {
        "gen" | "async" | "await" | "dyn" | "try" => format!("r#{name}"),
        _ => name.to_owned(),
    }
}

/// What stands for a variable in the inserted code.
pub fn local(variable: VariableId) -> String {
    format!("__freia_local{}", variable.0)
}

pub fn dead_list(all: &[DeadLocal]) -> String {
    let item = |it: &DeadLocal| {
        format!(
            "{}.dead({}, {}),",
            local(it.variable),
            it.may_be_shared,
            it.is_finished
        )
    };
    format!("&[{}]", String::from_iter(all.iter().map(item)))
}

impl Lowerer<'_> {
    fn runtime_glue(&self) -> String {
        format!("::{}::__glue", self.names.items.config.runtime)
    }

    pub(super) fn glue(&self) -> String {
        self.runtime_glue() + "::opencv"
    }

    pub(super) fn wrap(
        &mut self,
        range: &Range<usize>,
        before: impl Into<String>,
        after: impl Into<String>,
    ) {
        let wrap = Wrap {
            range: range.clone(),
            before: before.into(),
            after: after.into(),
            is_call: false,
        };
        self.at
            .changes
            .wraps
            .extend((!wrap.before.is_empty() || !wrap.after.is_empty()).then_some(wrap));
    }

    /// Makes an expression an argument of `function`, between two lists of others.
    pub(super) fn pass(&mut self, range: &Range<usize>, function: &str, before: &str, after: &str) {
        let (before, after) = (format!("({function})({before}"), format!("{after})"));
        self.at.changes.wraps.push(Wrap {
            range: range.clone(),
            before,
            after,
            is_call: true,
        });
    }

    /// Passes an expression through a method of the scope, after these arguments.
    pub(super) fn pass_to_scope(&mut self, range: &Range<usize>, method: &str, arguments: &str) {
        let function = format!("{}::Scope::{method}", self.glue());
        self.pass(range, &function, &format!("&{SCOPE}, {arguments}"), "");
    }

    /// Runs a statement once an expression has been evaluated.
    pub(super) fn then(&mut self, range: &Range<usize>, statement: &str) {
        self.pass(
            range,
            &format!("{}::then", self.glue()),
            "",
            &format!(", {{ {statement} }}"),
        );
    }

    /// Puts statements first in a block, or before an expression whose temporaries end with it.
    pub(super) fn prologue(&mut self, body: Body, statements: &str) {
        match body {
            _ if statements.is_empty() => {}
            Body::Block(block) => interior(block)
                .into_iter()
                .for_each(|it| self.wrap(&it, statements, "")),
            Body::Expr(expr) => self.wrap(&range_of(expr), format!("{{ {statements}"), "}"),
        }
    }

    /// Declares the scope. Its recorder is linked only if the crate was built for the same version of OpenCV.
    pub(super) fn scope_hook(&self, may_nest: bool) -> String {
        let (glue, core, version) = (
            self.glue(),
            format!("::{}::core", self.names.opencv),
            self.headers.version,
        );
        format!(
            "let {SCOPE} = {{ unsafe extern \"C\" {{ safe static {RECORDER}: {glue}::Recorder; }} \
             {glue}::Scope::new(if const {{ {core}::CV_VERSION_MAJOR == {0} && {core}::CV_VERSION_MINOR == {1} }} \
             {{ ::core::option::Option::Some(&{RECORDER}) }} else {{ ::core::option::Option::None }}, {2}, {may_nest}) }};",
            version.major,
            version.minor,
            self.at.deferrals > 0
        )
    }

    pub(super) fn question_function(&self, class: TypeClass) -> String {
        format!("{}::{}", self.glue(), format!("{class:?}").to_lowercase())
    }

    /// The tag of the type of a place. One in a constant has no address of its own.
    pub(super) fn tag(&self, place: &str, is_item: bool) -> String {
        let borrow = if is_item { "&" } else { "&raw const " };
        format!("{}::tag_at({borrow}{place})", self.runtime_glue())
    }

    /// Has rustc answer questions in code that never runs, and gives the answers to a method of the scope.
    pub(super) fn proof(&self, questions: &[&str], method: &str, arguments: &str) -> String {
        let glue = self.runtime_glue();
        let asking = crate::emit::rust::proof_block(&glue, "__freia_proof", questions);
        format!(
            "let __freia_proof = {glue}::tag(); {asking} {SCOPE}.{method}(__freia_proof, {arguments});"
        )
    }

    /// Leaves the call at `site` with its value, if the recorder takes it.
    pub(super) fn leave_call(
        &self,
        site: usize,
        dead: &[DeadLocal],
        has_temporary: bool,
    ) -> String {
        let (glue, opencv, dead) = (self.glue(), self.names.opencv, dead_list(dead));
        // The temporaries of its arguments end at the `break`.
        let flush = match &self.at.statement {
            own if own.may_end_opaquely() => FLUSH,
            own if own.settled.is_some() => END_TEMPORARIES,
            _ => "",
        };
        format!(
            "if let ::core::option::Option::Some(__freia_value) = unsafe {{ __freia_call.run({site}, ({dead}, {has_temporary}), \
             {glue}::Results {{ error: ::{opencv}::Error::new, scalar: ::{opencv}::core::Scalar::new, \
             image: <::{opencv}::core::Mat as ::{opencv}::traits::Boxed>::from_raw }}) }} {{ {flush} break '__freia_call{site} __freia_value; }}"
        )
    }
}
