//! The program as seen from where a segment starts. Nothing here changes during evaluation.

use crate::analysis::Facts;
use crate::frontend::c::STREAM_TYPE;
use crate::ir::{FnId, LanguageProperties, Program, Storage, Ty, VarId};
use crate::region::TargetProperties;
use crate::region::place::{Place, Root};
use freia_graph::Span;

#[derive(Clone, Copy)]
pub(super) struct EntryScope<'a> {
    pub facts: &'a Facts<'a>,
    pub program: &'a Program,
    pub language: &'static LanguageProperties,
    pub target: TargetProperties,
    pub function: FnId,
    /// The position of the first statement.
    pub start: usize,
}

impl<'a> EntryScope<'a> {
    pub fn new(
        facts: &'a Facts<'a>,
        target: TargetProperties,
        function: FnId,
        start: usize,
    ) -> Self {
        EntryScope {
            facts,
            program: facts.program,
            language: facts.program.language.properties(),
            target,
            function,
            start,
        }
    }

    /// The variable that a name refers to here.
    pub fn named(self, name: &str) -> Option<VarId> {
        self.facts.named(name, self.function, self.start)
    }

    pub fn is_within(self, scopes: &[Span]) -> bool {
        scopes.iter().any(|it| it.range().contains(&self.start))
    }

    pub fn is_automatic(self, var: VarId) -> bool {
        matches!(self.program[var].storage, Storage::Automatic(_))
    }

    /// Whether a pointer that exists on entry might lead to this place.
    pub fn has_escaped(self, place: &Place) -> bool {
        self.language.pointers_may_alias
            && match place.root {
                Root::Variable(var) => self.facts.uses.is_aliased(var),
                Root::Pointee { .. } => true,
                Root::Local(_) | Root::Created(_) => false,
            }
    }

    /// Whether code outside this call of the function can reach a place.
    pub fn is_shared(self, place: &Place) -> bool {
        self.has_escaped(place)
            || matches!(place.root, Root::Variable(var) if !self.is_automatic(var))
    }

    /// Whether a place is in a variable that always keeps its initial value.
    pub fn is_fixed(self, place: &Place) -> bool {
        matches!(place.root, Root::Variable(var) if self.facts.is_fixed(var))
    }

    pub fn is_stream(self, ty: &Ty) -> bool {
        let Ty::Record(record) = ty else { return false };
        self.program[*record].spelling.as_deref() == Some(STREAM_TYPE)
    }

    pub fn is_standard_stream(self, var: VarId) -> bool {
        let variable = &self.program[var];
        variable.storage == Storage::Shared && matches!(&*variable.name, "stdout" | "stderr")
    }
}
