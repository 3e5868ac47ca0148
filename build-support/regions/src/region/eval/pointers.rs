//! Places and pointer arithmetic.

use super::{Evaluator, Outcome};
use crate::ir::{Expr, ExprKind, Member, Ty};
use crate::region::Reason;
use crate::region::place::{LiveIn, Place, Projection, Root, Symbolic};
use freia_graph::{Arith, Id, Int};

const INDEX: Int = Int::I64;

impl Evaluator<'_> {
    pub(super) fn index(&mut self, number: i128) -> Projection {
        Projection::Index(self.graph.constant(INDEX, number))
    }

    /// A place's path as element and field numbers.
    pub(super) fn constant_path(&self, place: &Place) -> Option<Vec<usize>> {
        let number = |step: &Projection| match *step {
            Projection::Index(index) => self.graph.as_constant(index)?.try_into().ok(),
            Projection::Member(Member::Field(_, number)) => Some(number),
            _ => None,
        };
        place.path.iter().map(number).collect()
    }

    /// The place and type of the part at `path` in an object of type `ty`.
    pub(super) fn part(&mut self, root: Root, ty: &Ty, path: &[usize]) -> Option<(Place, Ty)> {
        let whole = (Place::whole(root), ty.clone());
        path.iter().try_fold(whole, |(place, ty), &number| {
            self.part_of(&place, &ty, number)
        })
    }

    /// The place and type of an aggregate's element or field.
    pub(super) fn part_of(&mut self, place: &Place, ty: &Ty, number: usize) -> Option<(Place, Ty)> {
        let part = self.program.part_type(ty, number)?.clone();
        let step = match ty {
            Ty::Record(record) => Projection::Member(Member::Field(*record, number)),
            _ => self.index(number as i128),
        };
        Some((place.then(step), part))
    }

    /// The object that a place expression denotes, and its type, which may differ from the
    /// expression's in being signed.
    pub(super) fn place(&mut self, expr: &Expr) -> Outcome<(Place, Ty)> {
        self.step(expr.span)?;
        let place = match &expr.kind {
            ExprKind::Var(var) => self.variable(*var),
            ExprKind::Temporary(var) => self.declare(*var)?,
            ExprKind::Member(object, member) => {
                self.place(object)?.0.then(Projection::Member(*member))
            }
            ExprKind::Deref(pointer) => {
                let pointer = self.value(pointer)?;
                self.at = expr.span;
                let (place, ty) = self.target(pointer, &expr.ty)?;
                return self.require_in_bounds(&place).map(|()| (place, ty));
            }
            ExprKind::Opaque { what, .. } => return self.refuse(Reason::Opaque(what)),
            _ => return self.refuse(Reason::UnsupportedType),
        };
        self.at = expr.span;
        Ok((place, expr.ty.clone()))
    }

    /// The object behind a pointer that is used as a pointer to `wanted`.
    pub(super) fn target(&mut self, pointer: Symbolic, wanted: &Ty) -> Outcome<(Place, Ty)> {
        let (place, ty) = self.viewed(pointer, wanted)?;
        if self.overrun_length(&place).is_some() {
            self.refuse(Reason::UntracedPointer)
        } else {
            Ok((place, ty))
        }
    }

    fn viewed(&mut self, pointer: Symbolic, wanted: &Ty) -> Outcome<(Place, Ty)> {
        let spellable = match wanted {
            Ty::Int(int) => *int != Int::BOOL,
            Ty::Image => true,
            Ty::Record(record) => {
                let record = &self.program[*record];
                record.spelling.is_some() && self.starts_within(&record.scopes)
            }
            _ => false,
        };
        match (pointer, wanted) {
            (Symbolic::Null, _) => self.refuse(Reason::AlwaysFails),
            (_, Ty::Other | Ty::Void) => self.refuse(Reason::UnsupportedType),
            (Symbolic::Address(place, ty), _) if self.is_viewable(&ty, wanted) => Ok((place, ty)),
            (Symbolic::Address(place, Ty::Int(held)), Ty::Int(int)) if held.bits == int.bits => {
                Ok((place, Ty::Int(held)))
            }
            (
                Symbolic::Address(
                    Place {
                        root: Root::Pointee { pointer, .. },
                        path,
                    },
                    Ty::Void,
                ),
                _,
            ) if spellable => Ok((
                Place {
                    root: Root::Pointee {
                        pointer,
                        view: wanted.clone(),
                    },
                    path,
                },
                wanted.clone(),
            )),
            _ => self.refuse(Reason::UntracedPointer),
        }
    }

    /// In Rust, generic code takes any depth, and a slice is any array.
    fn is_viewable(&self, held: &Ty, wanted: &Ty) -> bool {
        match (held, wanted) {
            (Ty::Pixels(_), Ty::Pixels(_)) => true,
            (Ty::Array(held, _), Ty::Array(wanted, _)) if self.program.is_rust() => {
                self.is_viewable(held, wanted)
            }
            _ => held == wanted,
        }
    }

    /// The length of the first array whose declared bounds a constant index leaves.
    fn overrun_length(&self, place: &Place) -> Option<usize> {
        let (mut ty, path) = match &place.root {
            Root::Variable(var) => (&self.program[*var].ty, &place.path[..]),
            Root::Local(local) => (
                &self.program[self.memory.locals[*local].var].ty,
                &place.path[..],
            ),
            Root::Pointee { view, .. } => (view, &place.path[1..]),
            Root::Created(_) => return None,
        };
        for step in path {
            ty = match (step, ty) {
                (&Projection::Index(index), Ty::Array(element, length)) => {
                    let length = length.unwrap_or(usize::MAX);
                    let bounds = 0..length as i128;
                    if self
                        .graph
                        .as_constant(index)
                        .is_some_and(|index| !bounds.contains(&index))
                    {
                        return Some(length);
                    }
                    element
                }
                (&Projection::Member(Member::Field(record, number)), _) => {
                    &self.program[record].fields[number].ty
                }
                _ => return None,
            };
        }
        None
    }

    /// A pointer to `pointee`, moved by a number of elements.
    pub(super) fn offset(
        &mut self,
        pointer: Symbolic,
        pointee: &Ty,
        arith: Arith,
        count: Id,
    ) -> Outcome<Symbolic> {
        if self.graph.as_constant(count) == Some(0) {
            return Ok(pointer);
        }
        let (mut place, ty) = self.viewed(pointer, pointee)?;
        let Some(Projection::Index(index)) = place.path.last_mut() else {
            return self.refuse(Reason::UntracedPointer);
        };
        let count = self.graph.convert(INDEX, self.representative(count));
        *index = if self.graph.as_constant(*index) == Some(0) && arith == Arith::Add {
            count
        } else {
            self.graph.arith(arith, *index, count)
        };
        Ok(Symbolic::Address(place, ty))
    }

    /// Element `number` of the array that a pointer to `pointee` points at. The library reads
    /// an array of arrays as one run of elements.
    pub(super) fn element(
        &mut self,
        pointer: &Symbolic,
        pointee: &Ty,
        number: usize,
    ) -> Outcome<(Place, Ty)> {
        let count = self.graph.constant(INDEX, number as i128);
        let mut pointer = pointer.clone();
        while let Symbolic::Address(array, Ty::Array(element, _)) = &pointer {
            pointer = Symbolic::Address(array.clone().then(self.index(0)), Ty::clone(element));
        }
        let mut pointer = self.offset(pointer, pointee, Arith::Add, count)?;
        if let Symbolic::Address(place, _) = &mut pointer {
            self.carry_into_next_row(place);
        }
        self.target(pointer, pointee)
    }

    /// Turns `k[0][4]` into `k[1][1]` if the rows of `k` have three elements.
    fn carry_into_next_row(&mut self, place: &mut Place) -> Option<()> {
        let length = self.overrun_length(place)? as i128;
        let [.., Projection::Index(row), Projection::Index(column)] = place.path[..] else {
            return None;
        };
        let (row, column) = (
            self.graph.as_constant(row)?,
            self.graph.as_constant(column)?,
        );
        let mut start = place.clone();
        *start.path.last_mut()? = self.index(0);
        if self.overrun_length(&start).is_none() && column > 0 {
            place.path.truncate(place.path.len() - 2);
            let steps = [row + column / length, column % length].map(|at| self.index(at));
            place.path.extend(steps);
        }
        Some(())
    }

    pub(super) fn is_non_null(&mut self, pointer: &Symbolic) -> Outcome<Id> {
        match pointer {
            Symbolic::Address(
                Place {
                    root: Root::Pointee { pointer, .. },
                    path,
                },
                _,
            ) if path[..] == [self.index(0)] => {
                self.entry_scalar(LiveIn::NonNull(*pointer), Int::BOOL)
            }
            Symbolic::Address(place, _) => self
                .check_accessible(place)
                .map(|()| self.graph.truth(true)),
            Symbolic::Null | Symbolic::Text(_) | Symbolic::Function(_) => {
                Ok(self.graph.truth(*pointer != Symbolic::Null))
            }
            _ => self.refuse(Reason::UnsupportedType),
        }
    }

    /// Compares two pointers.
    pub(super) fn relate(&mut self, arith: Arith, left: Symbolic, right: Symbolic) -> Outcome<Id> {
        match (left, right) {
            (Symbolic::Null, pointer) | (pointer, Symbolic::Null) if arith == Arith::Eq => {
                let non_null = self.is_non_null(&pointer)?;
                Ok(self.graph.negate(non_null))
            }
            (Symbolic::Address(left, left_type), Symbolic::Address(right, right_type)) => {
                let indices = match (left.path.split_last(), right.path.split_last()) {
                    (
                        Some((&Projection::Index(one), before)),
                        Some((&Projection::Index(other), other_before)),
                    ) => {
                        (left.root == right.root && before == other_before).then_some((one, other))
                    }
                    _ => None,
                };
                match (indices, arith) {
                    (Some((left, right)), Arith::Eq | Arith::Lt) => {
                        Ok(self.graph.arith(arith, left, right))
                    }
                    (None, Arith::Eq)
                        if left.is_external() && right.is_external() && left != right =>
                    {
                        self.entry_scalar(LiveIn::Same(left, right), Int::BOOL)
                    }
                    (None, Arith::Eq) if left_type == Ty::Image && right_type == Ty::Image => {
                        Ok(self.graph.truth(left == right))
                    }
                    _ => self.refuse(Reason::UntracedPointer),
                }
            }
            _ => self.refuse(Reason::UntracedPointer),
        }
    }
}
