//! Types, as far as they can be told, and inference for literals and for values of unknown type.
//!
//! A variable is known by the node that it is for, so each pass over the code adds to what the last
//! one found. What it guesses about a value from outside a region, the region checks at run time.

use std::collections::{HashMap, HashSet};

use super::term::address_of;
use freia_graph::{Depth, Int};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Type {
    Var(usize),
    Int(Int),
    /// With the integer type of its bits.
    Real(Int),
    /// One that owns a `Vec`, with the type of its pixels.
    Image(Box<Type>),
    /// Any other image, or references to one. `held` is false if it is known to be a reference.
    View {
        pixel: Box<Type>,
        held: bool,
    },
    Kernel,
    Connexity,
    /// With whether it is `&mut`.
    Ref(Box<Type>, bool),
    /// Without a length for a slice or a `Vec`.
    Array(Box<Type>, Option<usize>),
    Tuple(Vec<Type>),
    Struct(usize),
    Enum(usize),
    /// A `Result` or an `Option` that a call gives, which a region takes to be a success. With the
    /// path of that variant.
    Fallible(Box<Type>, &'static str),
    Never,
    Other,
}

pub(super) const UNIT: Type = Type::Tuple(vec![]);
pub(super) const BOOL: Type = Type::Int(Int::BOOL);
pub(super) const I32: Type = Type::Int(Int::I32);
pub(super) const U32: Type = Type::Int(Int::U32);
pub(super) const OK: &str = "::core::result::Result::Ok";
pub(super) const SOME: &str = "::core::option::Option::Some";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Kind {
    /// Of a value that comes from code that is not followed.
    Guess,
    Pixel,
    Integer,
    Float,
}

#[derive(Default)]
pub(super) struct Inference {
    numbers: HashMap<(usize, Kind), usize>,
    variables: Vec<(Kind, Option<Type>)>,
    /// Code that is not followed may decide these, so a literal's default is only a guess.
    escaped: HashSet<usize>,
    /// The same, found in this pass.
    escaping: HashSet<usize>,
    changed: bool,
}

impl Type {
    pub fn depth(&self) -> Option<Depth> {
        Depth::FREIA
            .into_iter()
            .find(|depth| *self == Type::Int(depth.int()))
    }

    pub fn is_image(&self) -> bool {
        matches!(self, Type::Image(_) | Type::View { .. })
    }

    pub fn reference(self, unique: bool) -> Type {
        match self {
            Type::View { pixel, .. } => Type::View { pixel, held: false },
            Type::Other => Type::Other,
            _ => Type::Ref(Box::new(self), unique),
        }
    }

    /// A value of this type borrows nothing, and a region can hand it on.
    pub fn is_plain(&self) -> bool {
        match self {
            Type::Int(_) | Type::Real(_) | Type::Image(_) => true,
            Type::Tuple(parts) => !parts.is_empty() && parts.iter().all(Type::is_plain),
            _ => false,
        }
    }

    fn inner(&self) -> &[Type] {
        match self {
            Type::Ref(inner, _) | Type::Array(inner, _) | Type::Fallible(inner, _) => {
                std::slice::from_ref(inner)
            }
            Type::Tuple(parts) => parts,
            _ => &[],
        }
    }

    /// Whether it or a part of it, other than a pixel type or a field, passes `test`.
    pub fn contains(&self, test: &impl Fn(&Type) -> bool) -> bool {
        test(self) || self.inner().iter().any(|part| part.contains(test))
    }

    pub fn is_known(&self) -> bool {
        !self.contains(&|part| matches!(part, Type::Var(_) | Type::Other | Type::Never))
    }
}

impl Inference {
    pub fn variable<N>(&mut self, node: &N, kind: Kind) -> Type {
        self.keyed(address_of(node), kind)
    }

    /// The type of the pixels of a value that is guessed to be an image.
    pub fn pixel_of(&mut self, guess: &Type) -> Type {
        // No node lies at an address this high.
        self.keyed(usize::MAX - self.class(guess).unwrap_or(0), Kind::Pixel)
    }

    fn keyed(&mut self, key: usize, kind: Kind) -> Type {
        let (key, next) = ((key, kind), self.variables.len());
        let number = *self.numbers.entry(key).or_insert(next);
        if number == next {
            self.variables.push((kind, None));
        }
        Type::Var(number)
    }

    /// Follows a variable to the last one of its class.
    fn class(&self, ty: &Type) -> Option<usize> {
        let Type::Var(mut number) = *ty else {
            return None;
        };
        while let Some(Type::Var(next)) = self.variables[number].1 {
            number = next;
        }
        Some(number)
    }

    /// The type as far as its outermost part is known.
    pub fn shallow(&self, ty: &Type) -> Type {
        self.class(ty).map_or(ty.clone(), |it| {
            self.variables[it].1.clone().unwrap_or(Type::Var(it))
        })
    }

    /// The type with all that is known, and Rust's defaults for literals.
    pub fn settled(&self, ty: &Type) -> Type {
        let boxed = |inner: &Type| Box::new(self.settled(inner));
        match self.shallow(ty) {
            Type::Var(number) => match self.variables[number].0 {
                Kind::Integer => I32,
                Kind::Float => Type::Real(Int::U64),
                _ => Type::Var(number),
            },
            Type::Image(pixel) => Type::Image(boxed(&pixel)),
            Type::View { pixel, held } => Type::View {
                pixel: boxed(&pixel),
                held,
            },
            Type::Ref(inner, unique) => self.settled(&inner).reference(unique),
            Type::Array(element, length) => Type::Array(boxed(&element), length),
            Type::Tuple(parts) => {
                Type::Tuple(parts.iter().map(|part| self.settled(part)).collect())
            }
            Type::Fallible(inner, success) => Type::Fallible(boxed(&inner), success),
            other => other,
        }
    }

    /// Whether it is that of a value from code that is not followed, whatever has been guessed.
    pub fn is_guess(&self, ty: &Type) -> bool {
        matches!(*ty, Type::Var(number) if self.variables[number].0 == Kind::Guess)
    }

    /// That of the variable that a type is, whatever it has been found to be.
    pub fn kind(&self, ty: &Type) -> Option<Kind> {
        match *ty {
            Type::Var(number) => Some(self.variables[number].0),
            _ => None,
        }
    }

    pub fn is_open_guess(&self, ty: &Type) -> bool {
        self.is_guess(&self.shallow(ty))
    }

    fn open_variables(&self, ty: &Type) -> Vec<usize> {
        match self.shallow(ty) {
            Type::Var(number) => vec![number],
            ty => ty
                .inner()
                .iter()
                .flat_map(|part| self.open_variables(part))
                .collect(),
        }
    }

    pub fn escape(&mut self, ty: &Type) {
        self.escaping.extend(self.open_variables(ty));
    }

    /// Whether a value of this type can be computed without asking rustc.
    pub fn is_certain(&self, ty: &Type) -> bool {
        self.settled(ty).is_known()
            && !self
                .open_variables(ty)
                .iter()
                .any(|it| self.escaped.contains(it))
    }

    /// Tells whether another pass could find more. Early passes follow less, and so see too many
    /// escapes: those are forgotten unless `keep_escapes`.
    pub fn end_pass(&mut self, keep_escapes: bool) -> bool {
        let mut escaped = std::mem::take(&mut self.escaping);
        escaped.extend(self.escaped.iter().filter(|_| keep_escapes));
        let escaped: HashSet<_> = escaped
            .into_iter()
            .filter_map(|it| self.class(&Type::Var(it)))
            .collect();
        let changed = std::mem::take(&mut self.changed) || escaped != self.escaped;
        self.escaped = escaped;
        changed
    }

    pub fn note_change(&mut self) {
        self.changed = true;
    }

    /// Takes a guessed view to be an image with its own pixels, since one is assigned to it.
    pub fn upgrade(&mut self, ty: &Type) {
        if let (Some(number), Type::View { pixel, held: true }) = (self.class(ty), self.shallow(ty))
        {
            self.variables[number].1 = Some(Type::Image(pixel));
            self.changed = true;
        }
    }

    fn bind(&mut self, number: usize, ty: Type) -> bool {
        let fits = match (self.variables[number].0, &ty) {
            (kind, &Type::Var(other)) => {
                if kind <= Kind::Pixel {
                    self.escaping.insert(other);
                }
                kind != Kind::Integer || self.variables[other].0 != Kind::Float
            }
            // Only what a region can check may be guessed.
            (Kind::Guess, Type::Image(_) | Type::View { .. } | Type::Kernel | Type::Connexity) => {
                true
            }
            (Kind::Guess, Type::Int(_)) | (Kind::Guess | Kind::Float, Type::Real(_)) => true,
            (Kind::Integer, Type::Int(int)) => *int != Int::BOOL,
            (Kind::Pixel, _) => ty.depth().is_some(),
            _ => false,
        };
        if fits {
            self.variables[number].1 = Some(ty);
            self.changed = true;
        }
        fits
    }

    /// Makes two types the same if they can be. Otherwise neither is certain any more.
    pub fn unify(&mut self, one: &Type, other: &Type) -> bool {
        let agree = match (self.shallow(one), self.shallow(other)) {
            (Type::Never, _) | (_, Type::Never) => true,
            (Type::Other, _) | (_, Type::Other) => false,
            (Type::Var(one), Type::Var(other)) if one == other => true,
            (Type::Var(one), Type::Var(other))
                if self.variables[one].0 > self.variables[other].0 =>
            {
                self.bind(other, Type::Var(one))
            }
            (Type::Var(number), ty) | (ty, Type::Var(number)) => self.bind(number, ty),
            (Type::Image(one), Type::Image(other))
            | (Type::View { pixel: one, .. }, Type::View { pixel: other, .. }) => {
                // The guards compare depths, so these need not be known.
                self.unify(&one, &other);
                true
            }
            (Type::Ref(one, _), Type::Ref(other, _)) => self.unify(&one, &other),
            (Type::Fallible(one, _), Type::Fallible(other, _)) => self.unify(&one, &other),
            (Type::Array(one, length), Type::Array(other, other_length)) => {
                self.unify(&one, &other) && length == other_length
            }
            (Type::Tuple(one), Type::Tuple(other)) => {
                let pairs = one.iter().zip(&other);
                pairs.fold(one.len() == other.len(), |all, (a, b)| {
                    self.unify(a, b) & all
                })
            }
            (one, other) => one == other,
        };
        if !agree {
            self.escape(one);
            self.escape(other);
        }
        agree
    }
}
