//! The live-out variables of a segment, and the values that they get.

use crate::analysis::StmtRange;
use crate::ir::{Program, Ty, Variable};
use crate::region::eval::memory::{Memory, pointers};
use crate::region::eval::path::PathState;
use crate::region::eval::stack::CallStack;
use crate::region::eval::{EvalResult, reals};
use crate::region::place::{Place, Root, Symbolic};
use crate::region::{Assignment, Reason, limits};
use freia_graph::{Op, Span};

/// Whether this is a field of an enum that is another variant.
fn is_absent(path: &PathState, place: &Place, value: &Symbolic) -> bool {
    *value == Symbolic::Unknown && place.is_in_variant(path.scope.program)
}

/// Stores to the live objects from before the segment, in the order of their last writes.
pub(super) fn external_stores(
    path: &PathState,
    memory: &Memory,
    range: StmtRange,
) -> Vec<Assignment> {
    let is_live = |place: &Place| match place.root {
        _ if place.is_pixels() => false,
        Root::Variable(var) => path.scope.facts.is_live_after(var, range),
        _ => place.is_external(),
    };
    let mut cells = Vec::from_iter(memory.cells.iter().filter(|(place, _)| is_live(place)));
    cells.retain(|(place, cell)| !is_absent(path, place, &cell.value));
    cells.sort_by_key(|(_, cell)| cell.written_at);
    let stores = cells.into_iter().map(|(place, cell)| Assignment {
        place: place.clone(),
        value: cell.value.clone(),
        when: cell.when,
    });
    stores.collect()
}

/// Stores to the live variables that the segment declares.
pub(super) fn declared_stores(
    path: &mut PathState,
    memory: &mut Memory,
    stack: &CallStack,
    range: StmtRange,
) -> EvalResult<Vec<Assignment>> {
    let (facts, program) = (path.scope.facts, path.scope.program);
    let mut live = Vec::from_iter(stack.locals().filter(|local| {
        let is_in_scope = (program[local.var].scopes.iter()).any(|it| it.end > range.span.end);
        is_in_scope && facts.is_live_after(local.var, range)
    }));
    live.sort_by_key(|local| local.var);
    let (mut stores, when) = (Vec::new(), path.graph.truth(true));
    for local in live {
        let variable = &program[local.var];
        path.at = declaration(variable).unwrap_or(path.at);
        let outlives = path.refusal(Reason::OutlivesRegion(variable.name.clone()));
        let mut parts = Vec::new();
        if variable.init.is_some() {
            let scalars = scalars_in(program, &variable.ty).filter(|_| !variable.read_only);
            let Some(scalars) = scalars else {
                return Err(outlives);
            };
            for numbers in scalars {
                let part = pointers::part(path, Root::Local(local), &variable.ty, &numbers);
                let (place, ty) = part.expect("the numbers come from the type");
                let value = memory.current(path, &place, &ty)?;
                parts.extend((!is_absent(path, &place, &value)).then_some((value, place.path)));
            }
        } else {
            let cells = memory.cells.within(Root::Local(local));
            parts.extend(cells.map(|(place, cell)| (cell.value.clone(), place.path.clone())));
        }
        if parts.len() > limits::SCALARS
            || (parts.iter()).any(|(value, _)| check_spellable(path, value).is_err())
        {
            return Err(outlives);
        }
        stores.extend(parts.into_iter().map(|(value, path)| {
            let root = Root::Variable(local.var);
            let place = Place { root, path };
            Assignment { place, value, when }
        }));
    }
    Ok(stores)
}

/// The end of a variable's declarator, for a refusal to point at.
fn declaration(variable: &Variable) -> Option<Span> {
    let end = variable.scopes.first()?.start;
    let start = end - 1;
    Some(Span { start, end })
}

/// The element and field numbers of each scalar in a type, if it holds nothing else and not too many.
fn scalars_in(program: &Program, ty: &Ty) -> Option<Vec<Vec<usize>>> {
    if ty.is_scalar() {
        return Some(vec![vec![]]);
    }
    let mut scalars = Vec::new();
    for (number, part) in (0..).map_while(|at| program.part_type(ty, at)).enumerate() {
        let inner = scalars_in(program, part)?.into_iter();
        scalars.extend(inner.map(|numbers| [vec![number], numbers].concat()));
        if scalars.len() > limits::SCALARS {
            return None;
        }
    }
    (!scalars.is_empty()).then_some(scalars)
}

/// Checks that inserted code can produce a value.
pub(super) fn check_spellable(path: &mut PathState, value: &Symbolic) -> EvalResult<()> {
    match value {
        _ if value.created_image().is_some() => Ok(()),
        Symbolic::Address(place, _) => {
            let Root::Local(local) = place.root else {
                return path.check_nameable(place);
            };
            let variable = &path.scope.program[local.var];
            path.at = declaration(variable).unwrap_or(path.at);
            path.refuse(Reason::OutlivesRegion(variable.name.clone()))
        }
        Symbolic::Real(id) if !matches!(path.graph[*id].op, Op::Param(_)) => {
            reals::check_rounded(path, *id)
        }
        // What is unknown there belongs to another variant.
        Symbolic::Parts(_) if path.scope.language.images_are_values => {
            let mut present = value
                .leaves()
                .into_iter()
                .filter(|it| **it != Symbolic::Unknown);
            present.try_for_each(|it| check_spellable(path, it))
        }
        Symbolic::Parts(_) | Symbolic::Function(_) => path.refuse(Reason::UnsupportedType),
        Symbolic::Unknown => path.refuse(Reason::LoopCarried),
        _ => Ok(()),
    }
}
