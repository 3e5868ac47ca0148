//! What is predicted of a program's objects. A part that was never looked at is made up when it is.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use super::folding::Expression;
use crate::frontend::cpp::tree::{Ty, VariableId};
use crate::library::opencv::{Image, Number, TypeSet, api};

/// A name for a value that follows from `parts`.
pub fn symbol(parts: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    parts.hash(&mut hasher);
    hasher.finish()
}

pub fn symbol_of(number: Number) -> u64 {
    match number {
        Number::Known(value) => symbol(value.to_bits()),
        Number::Unknown { symbol, .. } => symbol,
        Number::Of(view, property) => symbol((view, property)),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Root {
    Variable(VariableId),
    /// What a pointer of this symbol points to.
    Outside(u64),
    /// With the depth of calls at which it is made.
    Temporary(usize, usize),
    /// What the function at this depth returns.
    Returned(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Part {
    Field(VariableId),
    /// Also a number of a size, a point, a rectangle or a `Scalar`.
    Item(i64),
    UnknownItem(u64),
    Length,
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Place {
    pub root: Root,
    pub path: Vec<Part>,
}

impl From<Root> for Place {
    fn from(root: Root) -> Place {
        let path = Vec::new();
        Place { root, path }
    }
}

impl Place {
    pub fn part(&self, part: Part) -> Place {
        let mut place = self.clone();
        place.path.push(part);
        place
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Number(Number),
    /// `None` if it is empty.
    Image(Option<Image>),
    /// Also a reference, or an `InputArray`.
    Pointer(Place),
    /// The symbol tells apart what is made up for its other parts.
    Object(u64, BTreeMap<Part, Value>),
    Expression(Rc<Expression>),
}

impl Value {
    pub fn unknown(ty: &Ty, symbol: u64) -> Value {
        match ty {
            _ if ty.is_number() => Value::Number(Number::unknown(symbol)),
            _ if api::is_image(ty) => Value::Image(Some(Image {
                types: api::fixed_type(ty).map_or(TypeSet::ANY, |it| TypeSet::of([it])),
                ..Image::unknown(symbol)
            })),
            _ if *ty == Ty::Pointer || api::is_proxy(ty) => {
                Value::Pointer(Root::Outside(symbol).into())
            }
            _ => Value::Object(symbol, BTreeMap::new()),
        }
    }

    pub fn known(value: f64) -> Value {
        Value::Number(Number::Known(value))
    }

    pub fn items(all: impl IntoIterator<Item = Value>) -> Value {
        let mut parts = BTreeMap::from_iter((0..).map(Part::Item).zip(all));
        parts.insert(Part::Length, Value::known(parts.len() as f64));
        Value::Object(0, parts)
    }

    pub fn numbers(all: impl IntoIterator<Item = Number>) -> Value {
        Value::items(all.into_iter().map(Value::Number))
    }

    pub fn for_images(&self, visit: &mut dyn FnMut(&Image)) {
        match self {
            Value::Image(image) => image.iter().for_each(visit),
            Value::Object(_, parts) => parts.values().for_each(|it| it.for_images(visit)),
            Value::Expression(it) => it.images.iter().flatten().for_each(visit),
            Value::Number(_) | Value::Pointer(_) => {}
        }
    }

    pub fn change_images(&mut self, change: &mut dyn FnMut(&mut Option<Image>)) {
        match self {
            Value::Image(image) => change(image),
            Value::Object(_, parts) => parts.values_mut().for_each(|it| it.change_images(change)),
            Value::Expression(it) => Rc::make_mut(it).images.iter_mut().for_each(change),
            Value::Number(_) | Value::Pointer(_) => {}
        }
    }

    /// Turns what is known of its numbers into guesses.
    pub fn doubt(&mut self, salt: u64) {
        match self {
            Value::Number(Number::Known(value)) => {
                let (symbol, guesses) = (symbol((salt, value.to_bits())), [Some(*value); 2]);
                *self = Value::Number(Number::Unknown { symbol, guesses });
            }
            Value::Image(Some(image)) => image.entries = None,
            Value::Object(_, parts) => parts
                .iter_mut()
                .for_each(|(part, it)| it.doubt(symbol((salt, part)))),
            _ => {}
        }
    }

    fn has_images(&self) -> bool {
        let mut found = matches!(self, Value::Image(_));
        self.for_images(&mut |_| found = true);
        found
    }
}

#[derive(Clone, Default)]
pub struct Memory(pub BTreeMap<Root, Value>);

impl Memory {
    pub fn get(&self, place: &Place) -> Option<&Value> {
        place
            .path
            .iter()
            .try_fold(self.0.get(&place.root)?, |value, part| match value {
                Value::Object(_, parts) => parts.get(part),
                _ => None,
            })
    }

    /// What is at a place. If nothing is known there, `make` gets a symbol for it.
    pub fn entry(&mut self, place: &Place, make: impl FnOnce(u64) -> Value) -> &mut Value {
        let mut own = symbol(place.root);
        let Some((last, path)) = place.path.split_last() else {
            return self.0.entry(place.root).or_insert_with(|| make(own));
        };
        let empty = |symbol| Value::Object(symbol, BTreeMap::new());
        let mut value = self.0.entry(place.root).or_insert_with(|| empty(own));
        let mut make = Some(make);
        for (at, part) in path.iter().chain([last]).enumerate() {
            if !matches!(value, Value::Object(..)) {
                *value = empty(own);
            }
            let Value::Object(outer, parts) = value else {
                unreachable!("it was just made one");
            };
            own = symbol((*outer, part));
            let make = make.take_if(|_| at == path.len());
            value = parts
                .entry(*part)
                .or_insert_with(|| make.map_or(empty(own), |make| make(own)));
        }
        value
    }

    pub fn set(&mut self, place: &Place, value: Value) {
        *self.entry(place, |_| Value::known(0.0)) = value;
    }

    pub fn change_images(&mut self, mut change: impl FnMut(&mut Option<Image>)) {
        self.0
            .values_mut()
            .for_each(|it| it.change_images(&mut change));
    }

    /// Changes every header of a view.
    pub fn refine(&mut self, view: u64, change: impl Fn(&mut Image)) {
        self.change_images(|it| it.iter_mut().filter(|it| it.view == view).for_each(&change));
    }

    /// How many headers a buffer has.
    pub fn holders(&self, buffer: u64) -> usize {
        let mut count = 0;
        self.0.values().for_each(|it| {
            it.for_images(&mut |image| count += usize::from(image.buffer == buffer))
        });
        count
    }

    /// What holds on both paths. Fails if they differ in a header of one of `held`.
    pub fn join(&self, other: &Memory, held: &[u64]) -> Option<Memory> {
        join_maps(&self.0, &other.0, held).map(Memory)
    }
}

fn join_maps<K: Ord + Copy>(
    one: &BTreeMap<K, Value>,
    other: &BTreeMap<K, Value>,
    held: &[u64],
) -> Option<BTreeMap<K, Value>> {
    let mut joined = BTreeMap::new();
    for key in one
        .keys()
        .chain(other.keys().filter(|it| !one.contains_key(it)))
    {
        match (one.get(key), other.get(key)) {
            (Some(one), Some(other)) => joined.insert(*key, join(one, other, held)?),
            // The other path has not looked. Its guess at a type may as well be this one's.
            (Some(only), None) | (None, Some(only)) if only.has_images() => {
                let mut only = only.clone();
                only.doubt(0);
                joined.insert(*key, only)
            }
            _ => None,
        };
    }
    Some(joined)
}

fn join(one: &Value, other: &Value, held: &[u64]) -> Option<Value> {
    Some(match (one, other) {
        _ if one == other => one.clone(),
        (Value::Number(one), Value::Number(other)) => Value::Number(join_numbers(*one, *other)),
        (Value::Object(own, one), Value::Object(_, other)) => {
            Value::Object(*own, join_maps(one, other, held)?)
        }
        (Value::Image(one), Value::Image(other)) => {
            let both = Vec::from_iter([one, other].into_iter().flatten());
            let (first, last) = (both[0], both[both.len() - 1]);
            let is_same = both.len() == 2 && first.view == last.view;
            if !is_same && both.iter().any(|it| held.contains(&it.buffer)) {
                return None;
            }
            let view = if is_same {
                first.view
            } else {
                symbol((first.view, last.view))
            };
            Value::Image(Some(Image {
                view,
                buffer: if is_same { first.buffer } else { view },
                types: first.types.union(last.types),
                size: [0, 1].map(|at| join_numbers(first.size[at], last.size[at])),
                may_be_empty: both.len() < 2 || first.may_be_empty || last.may_be_empty,
                is_foreign: first.is_foreign || last.is_foreign,
                entries: first
                    .entries
                    .clone()
                    .filter(|_| both.len() == 2 && first.entries == last.entries),
            }))
        }
        // Each path goes on with the image that it has chosen.
        (Value::Pointer(_), Value::Pointer(_)) if !held.is_empty() => return None,
        _ => one.clone(),
    })
}

fn join_numbers(one: Number, other: Number) -> Number {
    let mut all = [one, other].into_iter().flat_map(Number::guesses).flatten();
    let first = all.next();
    match one == other {
        true => one,
        false => Number::Unknown {
            symbol: symbol((symbol_of(one), symbol_of(other))),
            guesses: [first, all.find(|&it| Some(it) != first).or(first)],
        },
    }
}
