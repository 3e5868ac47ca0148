//! Types, as far as they can be told, and inference for literals and for values of unknown type.
//!
//! A variable is known by the node that it is for, so each pass over the code adds to what the last
//! one found. What it guesses about a value from outside a region, the region checks at run time.

use std::collections::{HashMap, HashSet};

use super::{I32, RustType};
use crate::frontend::rust::syntax::address_of;
use freia_graph::Int;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum TypeVarKind {
    /// Of a value that comes from code that is not followed.
    Guess,
    Pixel,
    Integer,
    Float,
}

#[derive(Default)]
pub struct Inference {
    numbers: HashMap<(usize, TypeVarKind), usize>,
    variables: Vec<(TypeVarKind, Option<RustType>)>,
    /// Code that is not followed may decide these, so a literal's default is only a guess.
    escaped: HashSet<usize>,
    /// The same, found in this pass.
    escaping: HashSet<usize>,
    changed: bool,
}

impl Inference {
    pub fn variable<N>(&mut self, node: &N, kind: TypeVarKind) -> RustType {
        self.keyed(address_of(node), kind)
    }

    /// The type of the pixels of a value that is guessed to be an image.
    pub fn pixel_of(&mut self, guess: &RustType) -> RustType {
        // No node lies at an address this high.
        self.keyed(
            usize::MAX - self.class(guess).unwrap_or(0),
            TypeVarKind::Pixel,
        )
    }

    fn keyed(&mut self, key: usize, kind: TypeVarKind) -> RustType {
        let (key, next) = ((key, kind), self.variables.len());
        let number = *self.numbers.entry(key).or_insert(next);
        if number == next {
            self.variables.push((kind, None));
        }
        RustType::Var(number)
    }

    /// Follows a variable to the last one of its class.
    fn class(&self, ty: &RustType) -> Option<usize> {
        let RustType::Var(mut number) = *ty else {
            return None;
        };
        while let Some(RustType::Var(next)) = self.variables[number].1 {
            number = next;
        }
        Some(number)
    }

    /// The type as far as its outermost part is known.
    pub fn shallow(&self, ty: &RustType) -> RustType {
        self.class(ty).map_or(ty.clone(), |it| {
            self.variables[it].1.clone().unwrap_or(RustType::Var(it))
        })
    }

    /// The type with all that is known, and Rust's defaults for literals.
    pub fn resolved(&self, ty: &RustType) -> RustType {
        let boxed = |inner: &RustType| Box::new(self.resolved(inner));
        match self.shallow(ty) {
            RustType::Var(number) => match self.variables[number].0 {
                TypeVarKind::Integer => I32,
                TypeVarKind::Float => RustType::Real(Int::U64),
                _ => RustType::Var(number),
            },
            RustType::Image(pixel) => RustType::Image(boxed(&pixel)),
            RustType::View { pixel, held } => RustType::View {
                pixel: boxed(&pixel),
                held,
            },
            RustType::Ref(inner, unique) => self.resolved(&inner).reference(unique),
            RustType::Array(element, length) => RustType::Array(boxed(&element), length),
            RustType::Tuple(parts) => {
                RustType::Tuple(parts.iter().map(|part| self.resolved(part)).collect())
            }
            RustType::Fallible(inner, success) => RustType::Fallible(boxed(&inner), success),
            other => other,
        }
    }

    /// Whether it is that of a value from code that is not followed, whatever has been guessed.
    pub fn is_guess(&self, ty: &RustType) -> bool {
        matches!(*ty, RustType::Var(number) if self.variables[number].0 == TypeVarKind::Guess)
    }

    /// That of the variable that a type is, whatever it has been found to be.
    pub fn kind(&self, ty: &RustType) -> Option<TypeVarKind> {
        match *ty {
            RustType::Var(number) => Some(self.variables[number].0),
            _ => None,
        }
    }

    pub fn is_open_guess(&self, ty: &RustType) -> bool {
        self.is_guess(&self.shallow(ty))
    }

    fn open_variables(&self, ty: &RustType) -> Vec<usize> {
        match self.shallow(ty) {
            RustType::Var(number) => vec![number],
            ty => ty
                .inner()
                .iter()
                .flat_map(|part| self.open_variables(part))
                .collect(),
        }
    }

    pub fn escape(&mut self, ty: &RustType) {
        self.escaping.extend(self.open_variables(ty));
    }

    /// Whether a value of this type can be computed without asking rustc.
    pub fn is_certain(&self, ty: &RustType) -> bool {
        self.resolved(ty).is_known()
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
            .filter_map(|it| self.class(&RustType::Var(it)))
            .collect();
        let changed = std::mem::take(&mut self.changed) || escaped != self.escaped;
        self.escaped = escaped;
        changed
    }

    /// Takes a guessed view to be an image with its own pixels, since one is assigned to it.
    pub fn upgrade(&mut self, ty: &RustType) {
        if let (Some(number), RustType::View { pixel, held: true }) =
            (self.class(ty), self.shallow(ty))
        {
            self.variables[number].1 = Some(RustType::Image(pixel));
            self.changed = true;
        }
    }

    fn bind(&mut self, number: usize, ty: RustType) -> bool {
        let fits = match (self.variables[number].0, &ty) {
            (kind, &RustType::Var(other)) => {
                if kind <= TypeVarKind::Pixel {
                    self.escaping.insert(other);
                }
                kind != TypeVarKind::Integer || self.variables[other].0 != TypeVarKind::Float
            }
            // Only what a region can check may be guessed.
            (
                TypeVarKind::Guess,
                RustType::Image(_) | RustType::View { .. } | RustType::Kernel | RustType::Connexity,
            ) => true,
            (TypeVarKind::Guess, RustType::Int(_))
            | (TypeVarKind::Guess | TypeVarKind::Float, RustType::Real(_)) => true,
            (TypeVarKind::Integer, RustType::Int(int)) => *int != Int::BOOL,
            (TypeVarKind::Pixel, _) => ty.depth().is_some(),
            _ => false,
        };
        if fits {
            self.variables[number].1 = Some(ty);
            self.changed = true;
        }
        fits
    }

    /// Makes two types the same if they can be. Otherwise neither is certain any more.
    pub fn unify(&mut self, one: &RustType, other: &RustType) -> bool {
        let agree = match (self.shallow(one), self.shallow(other)) {
            (RustType::Never, _) | (_, RustType::Never) => true,
            (RustType::Other, _) | (_, RustType::Other) => false,
            (RustType::Var(one), RustType::Var(other)) if one == other => true,
            (RustType::Var(one), RustType::Var(other))
                if self.variables[one].0 > self.variables[other].0 =>
            {
                self.bind(other, RustType::Var(one))
            }
            (RustType::Var(number), ty) | (ty, RustType::Var(number)) => self.bind(number, ty),
            (RustType::Image(one), RustType::Image(other))
            | (RustType::View { pixel: one, .. }, RustType::View { pixel: other, .. }) => {
                // The guards compare depths, so these need not be known.
                self.unify(&one, &other);
                true
            }
            (RustType::Ref(one, _), RustType::Ref(other, _)) => self.unify(&one, &other),
            (RustType::Fallible(one, _), RustType::Fallible(other, _)) => self.unify(&one, &other),
            (RustType::Array(one, length), RustType::Array(other, other_length)) => {
                self.unify(&one, &other) && length == other_length
            }
            (RustType::Tuple(one), RustType::Tuple(other)) => {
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
