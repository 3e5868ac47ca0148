//! The variables that a segment has to leave values in.

use std::collections::BTreeMap;

use super::{Evaluator, Outcome};
use crate::analysis::StmtRange;
use crate::ir::{Ty, VarId};
use crate::region::place::{Place, Root, Symbolic};
use crate::region::{Assignment, Reason, limits};
use freia_graph::Op;
use freia_graph::Span;

impl Evaluator<'_> {
    /// The live objects from before the segment, in the order of their last writes.
    pub(super) fn external_stores(&mut self, stretch: StmtRange) -> Vec<Assignment> {
        let live = |place: &Place| match place.root {
            _ if place.is_pixels() => false,
            Root::Variable(var) => self.facts.is_live_after(var, stretch),
            _ => place.is_external(),
        };
        let mut cells: Vec<_> = self
            .memory
            .cells
            .iter()
            .filter(|(place, _)| live(place))
            .collect();
        cells.sort_by_key(|(_, cell)| cell.order);
        cells
            .into_iter()
            .map(|(place, cell)| Assignment {
                place: place.clone(),
                value: cell.value.clone(),
                when: cell.when,
            })
            .collect()
    }

    /// The live variables that the segment declares.
    pub(super) fn declared_stores(&mut self, stretch: StmtRange) -> Outcome<Vec<Assignment>> {
        let in_scope = |var: VarId| {
            self.program[var]
                .scopes
                .iter()
                .any(|scope| scope.end > stretch.span.end)
        };
        let locals = self.frames[0]
            .locals
            .iter()
            .map(|(&var, &local)| (var, local));
        let live: BTreeMap<VarId, usize> = locals
            .filter(|&(var, _)| in_scope(var) && self.facts.is_live_after(var, stretch))
            .collect();
        let (mut stores, when) = (Vec::new(), self.graph.truth(true));
        for (var, local) in live {
            let variable = &self.program[var];
            self.at = Span {
                start: variable.scopes[0].start - 1,
                end: variable.scopes[0].start,
            };
            let outlives = self.refusal(Reason::OutlivesRegion(variable.name.clone()));
            let mut parts = Vec::new();
            if variable.init.is_some() {
                let Some(paths) = self
                    .scalar_paths(&variable.ty)
                    .filter(|_| !variable.read_only)
                else {
                    return Err(outlives);
                };
                for path in paths {
                    let (place, ty) = self
                        .part(Root::Local(local), &variable.ty, &path)
                        .expect("the path is the type's own");
                    parts.push((self.current(&place, &ty)?, place.path));
                }
            } else {
                let cells = self
                    .memory
                    .cells
                    .range(Place::whole(Root::Local(local))..Place::whole(Root::Local(local + 1)));
                parts.extend(cells.map(|(place, cell)| (cell.value.clone(), place.path.clone())));
            }
            if parts.len() > limits::SCALARS
                || parts
                    .iter()
                    .any(|(value, _)| self.check_spellable(value).is_err())
            {
                return Err(outlives);
            }
            stores.extend(parts.into_iter().map(|(value, path)| Assignment {
                place: Place {
                    root: Root::Variable(var),
                    path,
                },
                value,
                when,
            }));
        }
        Ok(stores)
    }

    /// The paths of all scalars in a type, if they are all that it holds and not too many.
    fn scalar_paths(&self, ty: &Ty) -> Option<Vec<Vec<usize>>> {
        if ty.is_scalar() {
            return Some(vec![vec![]]);
        }
        let mut paths = Vec::new();
        for (number, part) in (0..)
            .map_while(|number| self.program.part_type(ty, number))
            .enumerate()
        {
            paths.extend(
                self.scalar_paths(part)?
                    .into_iter()
                    .map(|path| [vec![number], path].concat()),
            );
            if paths.len() > limits::SCALARS {
                return None;
            }
        }
        (!paths.is_empty()).then_some(paths)
    }

    /// Checks that inserted code can produce a value.
    pub(super) fn check_spellable(&mut self, value: &Symbolic) -> Outcome<()> {
        match value {
            _ if value.created_image().is_some() => Ok(()),
            Symbolic::Address(
                Place {
                    root: Root::Local(local),
                    ..
                },
                _,
            ) => {
                let variable = &self.program[self.memory.locals[*local].var];
                self.at = variable.scopes.first().map_or(self.at, |scope| Span {
                    start: scope.start - 1,
                    end: scope.start,
                });
                self.refuse(Reason::OutlivesRegion(variable.name.clone()))
            }
            Symbolic::Address(place, _) => self.check_nameable(place),
            Symbolic::Real(id) if !matches!(self.graph[*id].op, Op::Param(_)) => {
                self.check_rounded(*id)
            }
            Symbolic::Parts(_) | Symbolic::Function(_) => self.refuse(Reason::UnsupportedType),
            Symbolic::Unknown => self.refuse(Reason::LoopCarried),
            _ => Ok(()),
        }
    }
}
