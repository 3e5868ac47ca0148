//! Where the pointers of a C program may point: an inclusion-based analysis that tells fields apart,
//! but neither elements, calls nor moments.
//!
//! A location is *exposed* if code that is not followed may use it. It may then hold a pointer to any
//! exposed object, and whatever it points at is exposed too.

mod solver;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use super::Facts;
use crate::ir::{Expr, FnId, Program, RecordId, Ty, VarId};
use crate::library::{LibraryCall, Role};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Object {
    /// Any that is exposed.
    Foreign,
    Variable(VarId),
    /// What a function returns.
    Result(FnId),
    /// What `malloc` returns at a position, used as this type.
    Block(usize, Ty),
    /// An image that has just been created, and is not yet stored.
    NewImage,
    /// The images that were first stored in this location.
    Image(Rc<Location>),
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    pub object: Object,
    fields: Vec<(RecordId, usize)>,
}

pub type Locations = BTreeSet<Location>;

/// What a function does, itself or through its callees.
#[derive(Clone, Default)]
pub struct ModRefSummary {
    /// Other than the locals that it assigns by name.
    pub writes: Locations,
    /// The images whose pixels it uses, or that it destroys.
    pub images: Locations,
    statics: BTreeSet<VarId>,
    /// It runs code that is not followed, or may let another thread go on.
    pub calls_unknown: bool,
    pub may_exit: bool,
}

#[derive(Default)]
pub struct PointsTo {
    contents: BTreeMap<Location, Locations>,
    exposed: Locations,
    /// The locations that are given pointers which some other location holds too.
    copies: Locations,
    /// The numbers other than 0 that are put in each field. `None` stands for any.
    numbers: BTreeMap<Location, BTreeSet<Option<i128>>>,
    /// For a place its locations, and for a pointer its targets.
    of_exprs: HashMap<*const Expr, Locations>,
    pub summaries: Vec<ModRefSummary>,
    /// The functions that code which is not followed may call.
    pub entries: BTreeSet<FnId>,
    /// The objects that those can reach through static variables. Even `main` may be called again.
    shared: BTreeSet<Object>,
}

impl Location {
    pub fn whole(object: Object) -> Location {
        let fields = vec![];
        Location { object, fields }
    }

    /// Whether one of the two is the other, or a part of it.
    pub fn overlaps(&self, other: &Location) -> bool {
        self.object == other.object && self.fields.iter().zip(&other.fields).all(|(a, b)| a == b)
    }

    fn ty<'p>(&'p self, program: &'p Program) -> Option<&'p Ty> {
        match (&self.object, self.fields.last()) {
            (_, Some(&(record, number))) => Some(&program[record].fields[number].ty),
            (Object::Variable(var), _) => Some(&program[*var].ty),
            (Object::Block(_, ty), _) => Some(ty),
            _ => None,
        }
    }

    /// Whether it may be accessed as this type.
    fn holds(&self, program: &Program, wanted: &Ty) -> bool {
        match (self.ty(program).map(element), element(wanted)) {
            (Some(Ty::Int(held)), Ty::Int(wanted)) => held.bits == wanted.bits,
            (Some(held), wanted) => held == wanted,
            (None, wanted) => matches!(self.object, Object::Image(_)) && wanted.is_image(),
        }
    }
}

pub fn only(object: Object) -> Locations {
    Locations::from([Location::whole(object)])
}

fn element(ty: &Ty) -> &Ty {
    match ty {
        Ty::Array(inner, _) => element(inner),
        _ => ty,
    }
}

/// A field of each of some structs.
pub fn field_of(program: &Program, structs: Locations, record: RecordId, at: usize) -> Locations {
    let field = |mut location: Location| {
        if !location.holds(program, &Ty::Record(record)) {
            return Location::whole(Object::Foreign);
        }
        location.fields.push((record, at));
        location
    };
    structs.into_iter().map(field).collect()
}

/// The role of a library call's argument, if its row lists one.
pub fn role_of(call: LibraryCall, at: usize) -> Option<Role> {
    call.operands().get(at).copied()
}

impl PointsTo {
    pub(super) fn new(facts: &Facts) -> PointsTo {
        let mut found = solver::solve(facts);
        found.find_shared();
        found
    }

    pub fn of(&self, expr: &Expr) -> Locations {
        let found = self.of_exprs.get(&std::ptr::from_ref(expr));
        found.cloned().unwrap_or_default()
    }

    /// What the pointers in these locations may point at.
    pub fn load(&self, from: &Locations) -> Locations {
        let held = from.iter().filter_map(|it| self.contents.get(it)).flatten();
        let mut targets = Locations::from_iter(held.cloned());
        if from.iter().any(|it| self.is_exposed(it)) {
            targets.insert(Location::whole(Object::Foreign));
        }
        targets
    }

    pub fn is_exposed(&self, location: &Location) -> bool {
        let whole = Location::whole(location.object.clone());
        let mut outer = self.exposed.range(whole..=location.clone());
        location.object == Object::Foreign || outer.any(|it| it.overlaps(location))
    }

    /// Whether all uses of an image are in sight. Its header then never changes, and no other image
    /// has its pixels.
    pub fn is_private_image(&self, location: &Location) -> bool {
        matches!(location.object, Object::Image(_)) && !self.is_exposed(location)
    }

    /// Whether each of some structs has such an image in it.
    pub fn holds_private_images(&self, structs: &Locations) -> bool {
        !structs.is_empty()
            && structs.iter().all(|outer| {
                let parts = self.contents.range(outer.clone()..);
                let mut held = parts
                    .take_while(|it| it.0.overlaps(outer))
                    .flat_map(|it| it.1);
                held.any(|it| self.is_private_image(it))
            })
    }

    /// Whether a location is only ever given new images, so that no other such location has the same.
    pub fn owns_its_image(&self, location: &Location) -> bool {
        !self.copies.contains(location) && !self.is_exposed(location)
    }

    /// The one number that the program gives to these fields. They may still hold 0.
    pub fn only_number(&self, fields: &Locations) -> Option<i128> {
        let mut all = BTreeSet::new();
        for field in fields {
            all.extend(
                self.numbers
                    .get(field)
                    .filter(|_| !self.is_exposed(field))?,
            );
        }
        all.pop_first().filter(|_| all.is_empty())?
    }

    /// Whether unknown code may call a function that reaches it.
    pub fn is_shared(&self, location: &Location) -> bool {
        self.shared.contains(&location.object)
    }

    fn find_shared(&mut self) {
        let statics = self
            .entries
            .iter()
            .flat_map(|id| &self.summaries[id.0].statics);
        let mut pending = Vec::from_iter(statics.map(|&var| Object::Variable(var)));
        while let Some(object) = pending.pop() {
            if self.shared.insert(object.clone()) {
                let parts = self.contents.range(Location::whole(object.clone())..);
                let held = parts.take_while(|(part, _)| part.object == object);
                pending.extend(held.flat_map(|it| it.1).map(|it| it.object.clone()));
            }
        }
    }
}

impl ModRefSummary {
    fn include(&mut self, other: &ModRefSummary) {
        self.writes.extend(other.writes.iter().cloned());
        self.images.extend(other.images.iter().cloned());
        self.statics.extend(&other.statics);
        self.calls_unknown |= other.calls_unknown;
        self.may_exit |= other.may_exit;
    }

    fn size(&self) -> usize {
        let flags = usize::from(self.calls_unknown) + usize::from(self.may_exit);
        self.writes.len() + self.images.len() + self.statics.len() + flags
    }
}

/// Whether a call with so many arguments is sure to run a body that is in sight.
pub fn is_followed(program: &Program, id: FnId, arguments: usize) -> bool {
    let function = &program[id];
    function.inlinable && function.body.is_ok() && function.params.len() == arguments
}
