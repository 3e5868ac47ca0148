//! Inserted code borrows all that a region uses at once, where the statements borrow one thing
//! after another. That must neither upset the borrow checker nor hide that two names are one image.

use crate::frontend::rust::{FieldPath, LoweredCrate};
use crate::ir::{Member, VarId};
use crate::region::place::{LiveIn, Place, Projection, Root};
use crate::region::{Segment, SegmentVersion};

/// The variable and the fields that a place is reached through.
pub(super) fn origin(
    lowered: &LoweredCrate,
    version: &SegmentVersion,
    place: &Place,
) -> Option<FieldPath> {
    let mut path = match place.root {
        Root::Variable(var) => lowered.locals[var.0].part_of.clone().unwrap_or(FieldPath {
            var,
            fields: vec![],
        }),
        Root::Pointee { pointer, .. } => match &version.live_ins[pointer] {
            LiveIn::Pointer(holder, _) if holder.indices().count() <= indices_at_root(holder) => {
                origin(lowered, version, holder)?
            }
            LiveIn::Pointer(holder, _) => return origin(lowered, version, holder),
            _ => return None,
        },
        _ => return None,
    };
    let fields = place.path[indices_at_root(place)..]
        .iter()
        .map_while(|step| match *step {
            Projection::Member(Member::Field(record, at)) => {
                Some(lowered.program[record].fields[at].name.clone())
            }
            _ => None,
        });
    path.fields.extend(fields);
    Some(path)
}

/// How many indices start a place's path: the target of a pointer is element 0 of it.
pub(super) fn indices_at_root(place: &Place) -> usize {
    matches!(place.root, Root::Pointee { .. }).into()
}

fn overlap(one: &FieldPath, other: &FieldPath) -> bool {
    one.var == other.var
        && one
            .fields
            .iter()
            .zip(&other.fields)
            .all(|(one, other)| one == other)
}

/// Finds a variable from before the segment whose loans may conflict with what the version borrows.
pub(super) fn conflict(
    lowered: &LoweredCrate,
    segment: &Segment,
    version: &SegmentVersion,
    is_one_statement: bool,
) -> Option<VarId> {
    let work = version.work.as_ref()?;
    let read = version.live_ins.iter().filter_map(|entry| match entry {
        LiveIn::Int(place, _) | LiveIn::Real(place, _) => Some((place, false)),
        _ => None,
    });
    let images = work.images.iter().zip(work.helper.written.iter().copied());
    let used = read
        .chain(images)
        .chain(work.stores.iter().map(|store| (&store.place, true)));
    let used: Vec<_> = used
        .filter_map(|(place, written)| Some((origin(lowered, version, place)?, written)))
        .collect();

    let clashes = |borrower: VarId| {
        let is_written = used
            .iter()
            .any(|(path, written)| path.var == borrower && *written);
        let (mut pending, mut seen) = (vec![(borrower, false)], vec![]);
        while let Some((var, through_exclusive)) = pending.pop() {
            for (loan, exclusive) in &lowered.locals[var.0].loans {
                let writes_lender = is_written && !lowered.locals[loan.var.0].shared_only;
                // What one statement reads together cannot be borrowed exclusively.
                let exclusive =
                    (*exclusive || through_exclusive || writes_lender) && !is_one_statement;
                let is_used = |(path, written): &(FieldPath, bool)| {
                    overlap(loan, path) && (exclusive || *written)
                };
                if loan.var != borrower && used.iter().any(is_used) {
                    return true;
                }
                if !seen.contains(&(loan.var, exclusive)) {
                    seen.push((loan.var, exclusive));
                    pending.push((loan.var, exclusive));
                }
            }
        }
        false
    };
    let is_older = |var: &VarId| {
        lowered.program[*var]
            .scopes
            .iter()
            .all(|it| it.start <= segment.span.start)
    };
    lowered
        .uses_in(segment.span)
        .map(|it| it.path.var)
        .filter(is_older)
        .find(|&var| clashes(var))
}
