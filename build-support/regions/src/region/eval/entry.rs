//! What is read when the segment starts.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{Evaluator, Outcome};
use crate::analysis::KnownValue;
use crate::ir::{Member, Storage, Ty, VarId};
use crate::region::place::{LiveIn, Place, Projection, Root, Symbolic};
use crate::region::{Reason, limits};
use freia_graph::{Depth, Id, Int, Op, Type};

#[derive(Default)]
pub(super) struct Entries {
    pub entries: Vec<LiveIn>,
    numbers: BTreeMap<LiveIn, usize>,
    /// Objects that the statements are sure to access.
    accessed: BTreeSet<Place>,
    /// The depths that pointer entries were traced to.
    pub traced_depths: HashMap<usize, Depth>,
    /// Whether variables that other files could change are taken to hold their initial values.
    trusts_initial: Option<bool>,
}

impl Evaluator<'_> {
    fn entry_number(&mut self, entry: LiveIn) -> Outcome<usize> {
        if let Some(&number) = self.entry.numbers.get(&entry) {
            return Ok(number);
        }
        match &entry {
            _ if self.entry.entries.len() >= limits::SCALARS => {
                return self.refuse(Reason::TooLong);
            }
            LiveIn::Int(place, _)
            | LiveIn::Real(place, _)
            | LiveIn::Pointer(place, _)
            | LiveIn::InBounds(place) => self.check_nameable(place)?,
            LiveIn::Same(one, other) | LiveIn::Apart(one, other) => {
                self.check_nameable(one)?;
                self.check_nameable(other)?;
            }
            LiveIn::NonNull(_) => {}
        }
        self.entry.entries.push(entry.clone());
        self.entry
            .numbers
            .insert(entry, self.entry.entries.len() - 1);
        Ok(self.entry.entries.len() - 1)
    }

    pub(super) fn entry_scalar(&mut self, entry: LiveIn, ty: Int) -> Outcome<Id> {
        let number = self.entry_number(entry)?;
        Ok(self
            .graph
            .add(Op::Param(number), &[], Type::Scalar(ty), None))
    }

    /// What a name means where the segment starts.
    pub(super) fn named(&self, name: &str) -> Option<VarId> {
        self.facts.named(name, self.frames[0].function, self.start)
    }

    /// Checks that code inserted before the segment can spell a place.
    pub(super) fn check_nameable(&mut self, place: &Place) -> Outcome<()> {
        let out_of_scope = |name: &str| Reason::OutOfScope(name.to_owned());
        match &place.root {
            Root::Variable(var) if self.named(&self.program[*var].name) != Some(*var) => {
                return self.refuse(out_of_scope(&self.program[*var].name));
            }
            Root::Local(_) | Root::Created(_) => return self.refuse(Reason::UntracedPointer),
            _ => {}
        }
        for step in &place.path {
            match *step {
                Projection::Index(index) if !self.is_early(index) => {
                    return self.refuse(self.too_late());
                }
                Projection::Member(Member::Field(record, number))
                    if !self.starts_within(&self.program[record].scopes) =>
                {
                    return self.refuse(out_of_scope(&self.program[record].fields[number].name));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Makes sure that an object that the statements access here can be accessed at the start.
    pub(super) fn check_accessible(&mut self, place: &Place) -> Outcome<()> {
        if self.program.is_rust() {
            return Ok(());
        }
        // Within the declared bounds, any part of an object is as accessible as any other.
        let is_open = |(at, step): (usize, &Projection)| match step {
            Projection::Index(index) => {
                self.graph.as_constant(*index).is_none()
                    || (at == 0 && matches!(place.root, Root::Pointee { .. }))
            }
            _ => false,
        };
        let Some(last_open) = place.path.iter().enumerate().rposition(is_open) else {
            return Ok(());
        };
        let object = Place {
            root: place.root.clone(),
            path: place.path[..=last_open].to_vec(),
        };
        if self.entry.accessed.contains(&object) {
            return Ok(());
        }
        if self.is_speculative() {
            return Err(self.doubt());
        }
        if let Root::Pointee { pointer, .. } = place.root {
            let non_null = self.entry_scalar(LiveIn::NonNull(pointer), Int::BOOL)?;
            self.require(non_null)?;
        }
        self.entry.accessed.insert(object);
        Ok(())
    }

    /// What an object holds when the segment starts.
    pub(super) fn entry_value(&mut self, place: &Place, ty: &Ty) -> Outcome<Symbolic> {
        let traced = match (&place.root, self.constant_path(place)) {
            (&Root::Variable(var), Some(path)) => match self.facts.origin(var, &path) {
                None if ty.int().is_some() => self.guess(place, ty, var, &path)?,
                origin => origin,
            },
            (&Root::Variable(var), None) => self.facts.depth_of_images(var).map(KnownValue::Image),
            _ => None,
        };
        if let (Some(KnownValue::Element(var, path)), Ty::Pointer(_)) = (&traced, ty)
            && let Some((element, ty)) =
                self.part(Root::Variable(*var), &self.program[*var].ty, path)
        {
            return Ok(self.fold(place, Symbolic::Address(element, ty)));
        }
        match (traced, ty) {
            (Some(KnownValue::Int(value)), &Ty::Int(int)) => {
                let value = Symbolic::Int(self.graph.constant(int, value));
                Ok(self.fold(place, value))
            }
            (Some(KnownValue::Null), Ty::Pointer(_)) => Ok(self.fold(place, Symbolic::Null)),
            (Some(KnownValue::Function(callee)), Ty::Pointer(_)) => {
                Ok(self.fold(place, Symbolic::Function(callee)))
            }
            (_, &Ty::Int(int)) => self
                .entry_scalar(LiveIn::Int(place.clone(), int), int)
                .map(Symbolic::Int),
            (_, &Ty::Real(bits)) => self
                .entry_scalar(LiveIn::Real(place.clone(), bits), bits)
                .map(Symbolic::Real),
            (traced, Ty::Pointer(pointee)) => {
                let pointer =
                    self.entry_number(LiveIn::Pointer(place.clone(), Ty::clone(pointee)))?;
                if let Some(KnownValue::Image(depth)) = traced {
                    self.entry.traced_depths.insert(pointer, depth);
                }
                let view = Ty::clone(pointee);
                Ok(Symbolic::Address(
                    Place::whole(Root::Pointee {
                        pointer,
                        view: view.clone(),
                    })
                    .then(self.index(0)),
                    view,
                ))
            }
            _ => self.refuse(Reason::UnsupportedType),
        }
    }

    /// The initial value of a global that no file at hand changes. One version of the segment
    /// relies on that, under a guard, and another does not.
    fn guess(
        &mut self,
        place: &Place,
        ty: &Ty,
        var: VarId,
        path: &[usize],
    ) -> Outcome<Option<KnownValue>> {
        let (Storage::Shared, Some(KnownValue::Int(value)), Some(int)) = (
            self.program[var].storage,
            self.facts.initial(var, path),
            ty.int(),
        ) else {
            return Ok(None);
        };
        if self.entry.trusts_initial.is_none() {
            self.entry.trusts_initial = Some(self.answer().map_err(super::Stop::Split)?);
        }
        if self.entry.trusts_initial == Some(false) {
            return Ok(None);
        }
        let held = self.entry_scalar(LiveIn::Int(place.clone(), int), int)?;
        let unchanged = self.graph.equals(held, value);
        self.require_always(unchanged)?;
        Ok(Some(KnownValue::Int(value)))
    }
}
