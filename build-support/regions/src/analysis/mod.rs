//! Facts about a whole program that hold wherever a segment starts or ends.

mod flow;
mod invariance;
mod liveness;
mod points_to;
mod stale;
mod trace;
mod uses;
mod visit;

pub use liveness::{AliasClass, ImageLiveness, StmtRange};
pub use points_to::{Location, Locations, Object, PointsTo, field_of, only};
pub use trace::KnownValue;

use std::collections::HashMap;

use crate::ir::{FnId, Program, Storage, VarId};

pub struct Facts<'p> {
    pub program: &'p Program,
    pub flow: flow::Flow,
    pub uses: uses::Uses<'p>,
    traced: trace::TraceCache,
    stores: stale::StoreProofs,
    /// Locals are kept apart by function, since many functions use the same names.
    by_name: HashMap<(&'p str, Option<FnId>), Vec<VarId>>,
}

impl<'p> Facts<'p> {
    pub fn new(program: &'p Program) -> Self {
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for (number, variable) in program.variables.iter().enumerate() {
            let owner = if let Storage::Automatic(function) = variable.storage {
                Some(function)
            } else {
                None
            };
            by_name
                .entry((variable.name.as_str(), owner))
                .or_default()
                .push(VarId(number));
        }
        Facts {
            program,
            flow: flow::Flow::new(program),
            uses: uses::Uses::new(program),
            traced: Default::default(),
            stores: Default::default(),
            by_name,
        }
    }

    /// The variable that a name refers to at a position in a function.
    pub fn named(&self, name: &str, function: FnId, position: usize) -> Option<VarId> {
        let same_name = [Some(function), None]
            .into_iter()
            .filter_map(|owner| self.by_name.get(&(name, owner)));
        let declarations = same_name.flatten().flat_map(|&var| {
            self.program[var]
                .scopes
                .iter()
                .map(move |scope| (scope, var))
        });
        let open = declarations.filter(|(scope, _)| (scope.start..=scope.end).contains(&position));
        open.max_by_key(|(scope, _)| scope.start)
            .map(|(_, var)| var)
    }
}
