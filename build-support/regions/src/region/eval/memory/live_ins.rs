//! What is read or tested when the segment starts.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::constants::FoldedConstants;
use super::pointers;
use crate::analysis::{KnownValue, Locations, Object, field_of, only};
use crate::ir::{Member, Storage, Ty, VarId};
use crate::region::eval::EvalResult;
use crate::region::eval::path::PathState;
use crate::region::eval::scope::EntryScope;
use crate::region::place::{LiveIn, Place, Projection, Root, Symbolic};
use crate::region::{FoldedConstant, Reason, limits};
use freia_graph::{Arith, Depth, Id, Int, Op, Type};

#[derive(Default)]
pub struct LiveIns {
    list: Vec<LiveIn>,
    numbers: BTreeMap<LiveIn, usize>,
    constants: FoldedConstants,
    /// Objects that the statements are sure to access.
    pub accessed: BTreeSet<Place>,
    /// The depths of the images that pointers were traced to.
    traced_depths: HashMap<usize, Depth>,
    /// Whether this path assumes that globals hold their initial values, once it has chosen.
    assumes_initial_values: Option<bool>,
}

impl LiveIns {
    pub fn get(&self, number: usize) -> &LiveIn {
        &self.list[number]
    }

    pub fn into_parts(self) -> (Vec<LiveIn>, Vec<FoldedConstant>) {
        (self.list, self.constants.into_list())
    }

    /// The place that a pointer is read from.
    pub fn source_of(&self, pointer: usize) -> Option<&Place> {
        match &self.list[pointer] {
            LiveIn::Pointer(source, _) => Some(source),
            _ => None,
        }
    }

    /// The place that the pointer to an object is read from.
    pub fn pointer_to(&self, object: &Place) -> Option<&Place> {
        self.source_of(object.pointer()?)
    }

    /// Where an object from before the segment may lie, in the terms of the points-to analysis.
    pub fn locations(&self, scope: EntryScope, object: &Place) -> Locations {
        let whole = match (
            &object.root,
            self.pointer_to(object),
            scope.facts.points_to(),
        ) {
            (&Root::Variable(var), ..) => only(Object::Variable(var)),
            (_, Some(pointer), Some(points_to)) => points_to.load(&self.locations(scope, pointer)),
            _ => only(Object::Foreign),
        };
        object.path.iter().fold(whole, |outer, step| match *step {
            Projection::Member(Member::Field(record, at)) => {
                field_of(scope.program, outer, record, at)
            }
            _ => outer,
        })
    }

    /// If a number is read from a field that the program only ever sets to one constant, makes that
    /// a guard and gives the constant.
    pub fn assume_setting(&self, path: &mut PathState, number: Id) -> EvalResult<Id> {
        let mut read = number;
        while path.graph[read].op == Op::Convert {
            read = path.graph[read].args[0];
        }
        let Op::Param(at) = path.graph[read].op else {
            return Ok(number);
        };
        let setting = match &self.list[at] {
            LiveIn::Int(place, _)
                if matches!(
                    place.path.last(),
                    Some(Projection::Member(Member::Field(..)))
                ) =>
            {
                let points_to = path.scope.facts.points_to();
                points_to.and_then(|it| it.only_number(&self.locations(path.scope, place)))
            }
            _ => None,
        };
        let int = path.graph.int(number);
        let Some(value) = setting.map(|it| int.convert(it)) else {
            return Ok(number);
        };
        let is_set = path.graph.equals(number, value);
        if path.implied(is_set) == Some(false) || path.is_speculative() {
            return Ok(number);
        }
        path.require(is_set)?;
        Ok(path.graph.constant(int, value))
    }

    /// The depth that an image was created with. A guard has to check it.
    pub fn traced_depth(&self, image: &Place) -> Option<Depth> {
        self.traced_depths.get(&image.pointer()?).copied()
    }

    fn number(&mut self, path: &mut PathState, live_in: LiveIn) -> EvalResult<usize> {
        if let Some(&number) = self.numbers.get(&live_in) {
            return Ok(number);
        }
        match &live_in {
            _ if self.list.len() >= limits::SCALARS => return path.refuse(Reason::TooLong),
            LiveIn::Int(place, _)
            | LiveIn::Real(place, _)
            | LiveIn::Pointer(place, _)
            | LiveIn::InBounds(place) => path.check_nameable(place)?,
            LiveIn::Same(one, other) | LiveIn::Apart(one, other) => {
                path.check_nameable(one)?;
                path.check_nameable(other)?;
            }
            LiveIn::Glue(question) => path.check_askable(question)?,
            LiveIn::NonNull(_) => {}
        }
        self.numbers.insert(live_in.clone(), self.list.len());
        self.list.push(live_in);
        Ok(self.list.len() - 1)
    }

    pub fn scalar(&mut self, path: &mut PathState, live_in: LiveIn, ty: Int) -> EvalResult<Id> {
        let parameter = Op::Param(self.number(path, live_in)?);
        Ok(path.graph.add(parameter, &[], Type::Scalar(ty), None))
    }

    /// The value of a live-in that is true or false.
    pub fn test(&mut self, path: &mut PathState, live_in: LiveIn) -> EvalResult<Id> {
        self.scalar(path, live_in, Int::BOOL)
    }

    /// Makes sure that an object that the statements access here can be accessed on entry.
    pub fn check_accessible(&mut self, path: &mut PathState, place: &Place) -> EvalResult<()> {
        // Within the declared bounds, any part of an object is as accessible as any other.
        let may_be_invalid = |(at, projection): (usize, &Projection)| match *projection {
            Projection::Index(index) => {
                path.graph.as_constant(index).is_none() || (at == 0 && place.pointer().is_some())
            }
            _ => false,
        };
        let last = place.path.iter().enumerate().rposition(may_be_invalid);
        let Some(last) = last.filter(|_| path.scope.language.pointers_may_be_invalid) else {
            return Ok(());
        };
        let object = Place {
            root: place.root.clone(),
            path: place.path[..=last].to_vec(),
        };
        if self.accessed.contains(&object) {
            return Ok(());
        }
        if path.is_speculative() {
            return Err(path.cannot_speculate());
        }
        if let Some(pointer) = place.pointer() {
            let non_null = self.test(path, LiveIn::NonNull(pointer))?;
            path.require(non_null)?;
        }
        self.accessed.insert(object);
        Ok(())
    }

    /// Where an index is checked, that happens even if the element is never used.
    pub fn check_index(&mut self, path: &mut PathState, place: &Place) -> EvalResult<()> {
        let is_pointee = place.pointer().is_some() && place.path.len() == 1;
        match place.path.last() {
            _ if is_pointee || !path.scope.language.indices_are_checked => Ok(()),
            Some(Projection::Index(_)) if place.is_external() => {
                self.test(path, LiveIn::InBounds(place.clone())).map(drop)
            }
            Some(&Projection::Index(index)) if path.graph.as_constant(index).is_none() => {
                path.refuse(Reason::UntracedPointer)
            }
            _ => Ok(()),
        }
    }

    /// What an object holds when the segment starts.
    pub fn value(&mut self, path: &mut PathState, place: &Place, ty: &Ty) -> EvalResult<Symbolic> {
        let (facts, program) = (path.scope.facts, path.scope.program);
        let known = match (&place.root, pointers::constant_path(&path.graph, place)) {
            (&Root::Variable(var), Some(numbers)) => match (facts.known_value(var, &numbers), ty) {
                (None, &Ty::Int(int)) => self.assume_initial(path, place, int, var, &numbers)?,
                (known, _) => known,
            },
            (&Root::Variable(var), None) => facts.depth_of_images(var).map(KnownValue::Image),
            _ => None,
        };
        let constant = match (&known, ty) {
            (&Some(KnownValue::Int(value)), &Ty::Int(int)) => {
                Some(Symbolic::Int(path.graph.constant(int, value)))
            }
            (Some(KnownValue::Null), Ty::Pointer(_)) => Some(Symbolic::Null),
            (Some(KnownValue::Function(callee)), Ty::Pointer(_)) => {
                Some(Symbolic::Function(callee.clone()))
            }
            (Some(KnownValue::Element(var, numbers)), Ty::Pointer(_)) => {
                let element =
                    pointers::part(path, Root::Variable(*var), &program[*var].ty, numbers);
                element.map(|(place, ty)| Symbolic::Address(place, ty))
            }
            _ => None,
        };
        if let Some(constant) = constant {
            self.constants.add(path, place, &constant);
            return Ok(constant);
        }
        let place = place.clone();
        match ty {
            &Ty::Int(int) => (self.scalar(path, LiveIn::Int(place, int), int)).map(Symbolic::Int),
            &Ty::Real(int) => {
                (self.scalar(path, LiveIn::Real(place, int), int)).map(Symbolic::Real)
            }
            Ty::Pointer(pointee) => {
                let view = Ty::clone(pointee);
                let pointer = self.number(path, LiveIn::Pointer(place, view.clone()))?;
                if let Some(KnownValue::Image(depth)) = known {
                    self.traced_depths.insert(pointer, depth);
                }
                let first = pointers::index(&mut path.graph, 0);
                let array = Place::whole(Root::Pointee { pointer, view });
                Ok(Symbolic::Address(array.then(first), Ty::clone(pointee)))
            }
            _ => path.refuse(Reason::UnsupportedType),
        }
    }

    /// The initial value of a global that only other files could change. One version of the segment
    /// assumes that they have not, under a guard, and another reads the variable.
    fn assume_initial(
        &mut self,
        path: &mut PathState,
        place: &Place,
        int: Int,
        var: VarId,
        numbers: &[usize],
    ) -> EvalResult<Option<KnownValue>> {
        let initial = path.scope.facts.initial(var, numbers);
        let (Storage::Shared, Some(KnownValue::Int(value))) =
            (path.scope.program[var].storage, initial)
        else {
            return Ok(None);
        };
        if self.assumes_initial_values.is_none() {
            self.assumes_initial_values = Some(path.fork()?);
        }
        if self.assumes_initial_values == Some(false) {
            return Ok(None);
        }
        let held = self.scalar(path, LiveIn::Int(place.clone(), int), int)?;
        let unchanged = path.graph.equals(held, value);
        path.require_always(unchanged)?;
        Ok(Some(KnownValue::Int(value)))
    }

    pub fn is_non_null(&mut self, path: &mut PathState, pointer: &Symbolic) -> EvalResult<Id> {
        match pointer {
            Symbolic::Address(place, _) => match place.pointer() {
                Some(pointer) if place.path == [pointers::index(&mut path.graph, 0)] => {
                    self.test(path, LiveIn::NonNull(pointer))
                }
                _ => (self.check_accessible(path, place)).map(|()| path.graph.truth(true)),
            },
            Symbolic::Null => Ok(path.graph.truth(false)),
            Symbolic::Text(_) | Symbolic::Function(_) => Ok(path.graph.truth(true)),
            _ => path.refuse(Reason::UnsupportedType),
        }
    }

    pub fn compare_pointers(
        &mut self,
        path: &mut PathState,
        arith: Arith,
        sides: [Symbolic; 2],
    ) -> EvalResult<Id> {
        let (left, right, are_images) = match sides {
            [Symbolic::Null, pointer] | [pointer, Symbolic::Null] if arith == Arith::Eq => {
                let non_null = self.is_non_null(path, &pointer)?;
                return Ok(path.graph.negate(non_null));
            }
            [
                Symbolic::Address(left, one),
                Symbolic::Address(right, other),
            ] => (left, right, one.is_image() && other.is_image()),
            _ => return path.refuse(Reason::UntracedPointer),
        };
        match (left.path.last(), right.path.last(), arith) {
            (
                Some(&Projection::Index(one)),
                Some(&Projection::Index(other)),
                Arith::Eq | Arith::Lt,
            ) if left.parent() == right.parent() => Ok(path.graph.arith(arith, one, other)),
            (.., Arith::Eq) if left.is_external() && right.is_external() && left != right => {
                self.test(path, LiveIn::Same(left, right))
            }
            (.., Arith::Eq) if are_images => Ok(path.graph.truth(left == right)),
            _ => path.refuse(Reason::UntracedPointer),
        }
    }
}
