//! Address arithmetic: which place a pointer, an index or a field leads to. Nothing here reads memory.

use crate::ir::{Member, Ty};
use crate::region::Reason;
use crate::region::eval::EvalResult;
use crate::region::eval::path::PathState;
use crate::region::place::{LocalId, Place, Projection, Root, Symbolic};
use freia_graph::{Arith, Graph, Id, Int};

const INDEX: Int = Int::I64;

pub fn index(graph: &mut Graph, number: i128) -> Projection {
    Projection::Index(graph.constant(INDEX, number))
}

/// A place's path as element and field numbers.
pub fn constant_path(graph: &Graph, place: &Place) -> Option<Vec<usize>> {
    let number = |projection: &Projection| match *projection {
        Projection::Index(index) => graph.as_constant(index)?.try_into().ok(),
        Projection::Member(Member::Field(_, number)) => Some(number),
        _ => None,
    };
    place.path.iter().map(number).collect()
}

/// The place and type that element and field `numbers` lead to, in an object of type `ty`.
pub fn part(path: &mut PathState, root: Root, ty: &Ty, numbers: &[usize]) -> Option<(Place, Ty)> {
    let whole = (Place::whole(root), ty.clone());
    (numbers.iter()).try_fold(whole, |(place, ty), &at| part_of(path, &place, &ty, at))
}

/// The place and type of an aggregate's element or field.
pub fn part_of(path: &mut PathState, place: &Place, ty: &Ty, number: usize) -> Option<(Place, Ty)> {
    let part = path.scope.program.part_type(ty, number)?.clone();
    let projection = match ty {
        Ty::Record(record) => Projection::Member(Member::Field(*record, number)),
        _ => index(&mut path.graph, number as i128),
    };
    Some((place.then(projection), part))
}

/// The object behind a pointer that is used as a pointer to `wanted`, and the object's own type.
pub fn dereference(path: &PathState, pointer: Symbolic, wanted: &Ty) -> EvalResult<(Place, Ty)> {
    let (place, ty) = cast(path, pointer, wanted)?;
    match overrun_length(path, &place) {
        Some(_) => path.refuse(Reason::UntracedPointer),
        None => Ok((place, ty)),
    }
}

/// As `dereference`, but the pointer may be past the end of its array.
fn cast(path: &PathState, pointer: Symbolic, wanted: &Ty) -> EvalResult<(Place, Ty)> {
    let scope = path.scope;
    let has_name = match wanted {
        Ty::Int(int) => *int != Int::BOOL,
        Ty::Image(_) => true,
        Ty::Record(record) => {
            let record = &scope.program[*record];
            record.spelling.is_some() && scope.is_within(&record.scopes)
        }
        _ => false,
    };
    match (pointer, wanted) {
        (Symbolic::Null, _) => path.refuse(Reason::AlwaysFails),
        (_, Ty::Other | Ty::Void) => path.refuse(Reason::UnsupportedType),
        (Symbolic::Address(place, ty), _) if is_compatible(path, &ty, wanted) => Ok((place, ty)),
        (Symbolic::Address(place, Ty::Int(held)), Ty::Int(int)) if held.bits == int.bits => {
            Ok((place, Ty::Int(held)))
        }
        // Inserted code casts a `void *` to the type that it is used as.
        (Symbolic::Address(mut place, Ty::Void), _) if has_name => {
            let Root::Pointee { view, .. } = &mut place.root else {
                return path.refuse(Reason::UntracedPointer);
            };
            *view = wanted.clone();
            Ok((place, wanted.clone()))
        }
        _ => path.refuse(Reason::UntracedPointer),
    }
}

/// Generic code takes an image of any depth, and a slice is any array.
fn is_compatible(path: &PathState, held: &Ty, wanted: &Ty) -> bool {
    match (held, wanted) {
        (Ty::ImageValue(held, _), Ty::ImageValue(wanted, _)) => held == wanted,
        (Ty::Array(held, _), Ty::Array(wanted, _)) if path.scope.language.has_slices => {
            is_compatible(path, held, wanted)
        }
        _ => held == wanted,
    }
}

/// The declared length of the first array that a constant index in this place is outside of.
fn overrun_length(path: &PathState, place: &Place) -> Option<usize> {
    let program = path.scope.program;
    let (mut ty, projections) = match &place.root {
        Root::Variable(var) => (&program[*var].ty, &place.path[..]),
        Root::Local(local) => (&program[local.var].ty, &place.path[..]),
        Root::Pointee { view, .. } => (view, &place.path[1..]),
        Root::Created(_) => return None,
    };
    for projection in projections {
        ty = match (*projection, ty) {
            (Projection::Index(index), Ty::Array(element, length)) => {
                let (index, length) = (path.graph.as_constant(index), length.unwrap_or(usize::MAX));
                if index.is_some_and(|index| !(0..length as i128).contains(&index)) {
                    return Some(length);
                }
                element
            }
            (Projection::Member(Member::Field(record, at)), _) => &program[record].fields[at].ty,
            _ => return None,
        };
    }
    None
}

/// A pointer to `pointee`, moved by a number of elements.
pub fn offset(
    path: &mut PathState,
    pointer: Symbolic,
    pointee: &Ty,
    arith: Arith,
    count: Id,
) -> EvalResult<Symbolic> {
    if path.graph.as_constant(count) == Some(0) {
        return Ok(pointer);
    }
    let (mut place, ty) = cast(path, pointer, pointee)?;
    let Some(Projection::Index(index)) = place.path.last_mut() else {
        return path.refuse(Reason::UntracedPointer);
    };
    let count = path.guards().representative(count);
    let count = path.graph.convert(INDEX, count);
    *index = match path.graph.as_constant(*index) {
        Some(0) if arith == Arith::Add => count,
        _ => path.graph.arith(arith, *index, count),
    };
    Ok(Symbolic::Address(place, ty))
}

/// Element `number` of the array that a pointer to `pointee` points at. A library reads an array of
/// arrays as one run of elements.
pub fn element(
    path: &mut PathState,
    pointer: &Symbolic,
    pointee: &Ty,
    number: usize,
) -> EvalResult<(Place, Ty)> {
    let count = path.graph.constant(INDEX, number as i128);
    let mut pointer = pointer.clone();
    while let Symbolic::Address(array, Ty::Array(element, _)) = &pointer {
        pointer = Symbolic::Address(array.then(index(&mut path.graph, 0)), Ty::clone(element));
    }
    let mut pointer = offset(path, pointer, pointee, Arith::Add, count)?;
    if let Symbolic::Address(place, _) = &mut pointer {
        carry_into_next_row(path, place);
    }
    dereference(path, pointer, pointee)
}

/// How many `int`s there are from this one to the end of the variable that it is in, if that is an
/// array of them, or of rows of them.
pub fn elements_from(path: &mut PathState, first: &Place) -> Option<usize> {
    let (Root::Variable(var) | Root::Local(LocalId { var, .. })) = first.root else {
        return None;
    };
    let (mut ty, mut count, mut skipped) = (&path.scope.program[var].ty, 1, 0);
    for index in constant_path(&path.graph, first)? {
        let Ty::Array(element, Some(length)) = ty else {
            return None;
        };
        (ty, count, skipped) = (element, count * length, skipped * length + index);
    }
    Some(count - skipped)
}

/// Turns `k[0][4]` into `k[1][1]` if the rows of `k` have three elements.
fn carry_into_next_row(path: &mut PathState, place: &mut Place) -> Option<()> {
    let length = overrun_length(path, place)? as i128;
    let [.., Projection::Index(row), Projection::Index(column)] = place.path[..] else {
        return None;
    };
    let (row, column) = (
        path.graph.as_constant(row)?,
        path.graph.as_constant(column)?,
    );
    let start = place.parent().then(index(&mut path.graph, 0));
    if overrun_length(path, &start).is_none() && column > 0 {
        place.path.truncate(place.path.len() - 2);
        let indices = [row + column / length, column % length];
        (place.path).extend(indices.map(|at| index(&mut path.graph, at)));
    }
    Some(())
}
