//! Type inference by unification, for literals and for values of unknown type.
//!
//! A type variable is keyed by its node of the syntax, so each pass over the code adds to what the
//! last one found. A region checks at run time whatever was guessed about a value from outside it.

use std::collections::{HashMap, HashSet};

use super::{I32, RustType};
use crate::frontend::rust::syntax::address_of;
use freia_graph::Int;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum TypeVarKind {
    /// The type of a value that comes from opaque code. It is guessed from the value's uses.
    Guess,
    Pixel,
    /// The array inside a pixel of the `image` crate.
    Channels,
    /// What a variable that starts as `None` is later given.
    Payload,
    /// Any number, such as one of those channels.
    Sample,
    /// Any number, as the weight of a filter. A call may have a variable of each kind.
    Weight,
    Integer,
    Float,
}

#[derive(Default)]
pub struct Inference {
    numbers: HashMap<(usize, TypeVarKind), usize>,
    variables: Vec<(TypeVarKind, Option<RustType>)>,
    /// The variables that opaque code may decide, so that a literal's default type is not certain.
    escaped: HashSet<usize>,
    /// The same, as found so far in this pass.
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

    /// The representative of a variable's equivalence class.
    fn class(&self, ty: &RustType) -> Option<usize> {
        let RustType::Var(mut number) = *ty else {
            return None;
        };
        while let Some(RustType::Var(next)) = self.variables[number].1 {
            number = next;
        }
        Some(number)
    }

    /// Resolves only the outermost part of a type.
    pub fn shallow(&self, ty: &RustType) -> RustType {
        self.class(ty).map_or(ty.clone(), |it| {
            self.variables[it].1.clone().unwrap_or(RustType::Var(it))
        })
    }

    /// Resolves all parts of a type, and applies Rust's defaults for literals.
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
            RustType::Pixel(inner) => RustType::Pixel(boxed(&inner)),
            RustType::Weights(inner) => RustType::Weights(boxed(&inner)),
            RustType::Optional(inner) => RustType::Optional(boxed(&inner)),
            RustType::Ref(inner, unique) => self.resolved(&inner).reference(unique),
            RustType::Array(element, length) => RustType::Array(boxed(&element), length),
            RustType::Tuple(parts) => {
                RustType::Tuple(parts.iter().map(|part| self.resolved(part)).collect())
            }
            RustType::Fallible(inner, success) => RustType::Fallible(boxed(&inner), success),
            other => other,
        }
    }

    /// Whether the type is a guess, even if that guess has been decided.
    pub fn is_guess(&self, ty: &RustType) -> bool {
        matches!(*ty, RustType::Var(number) if self.variables[number].0 == TypeVarKind::Guess)
    }

    /// The kind of a type variable, even if it has been decided.
    pub fn kind(&self, ty: &RustType) -> Option<TypeVarKind> {
        match *ty {
            RustType::Var(number) => Some(self.variables[number].0),
            _ => None,
        }
    }

    /// Whether the type is a guess that no use has decided yet.
    pub fn is_open_guess(&self, ty: &RustType) -> bool {
        self.is_guess(&self.shallow(ty))
    }

    fn open_variables(&self, ty: &RustType) -> Vec<usize> {
        match self.shallow(ty) {
            RustType::Var(number) => vec![number],
            // A guard checks a pixel that is unknown, but not the default type of a literal in one.
            RustType::Image(pixel) | RustType::View { pixel, .. }
                if matches!(*pixel, RustType::Pixel(_)) =>
            {
                let mut inside = self.open_variables(&pixel);
                inside.retain(|&it| self.variables[it].0 >= TypeVarKind::Integer);
                inside
            }
            ty => ty
                .inner()
                .iter()
                .flat_map(|part| self.open_variables(part))
                .collect(),
        }
    }

    /// Notes that opaque code may decide the open variables in a type.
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

    /// Returns whether another pass could find more. Early passes understand less code and so see
    /// too many escapes. Those are forgotten unless `keep_escapes`.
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

    /// Takes a guessed view to be a `&mut` to such an image, since one is assigned through it.
    pub fn upgrade_pointer(&mut self, ty: &RustType) {
        if let (Some(number), RustType::View { pixel, held: true }) =
            (self.class(ty), self.shallow(ty))
        {
            self.variables[number].1 = Some(RustType::Image(pixel).reference(true));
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
                RustType::Image(_)
                | RustType::View { .. }
                | RustType::Kernel
                | RustType::Connexity
                | RustType::Foreign(_),
            ) => true,
            (TypeVarKind::Guess, RustType::Int(_))
            | (TypeVarKind::Guess | TypeVarKind::Float, RustType::Real(_)) => true,
            (TypeVarKind::Integer, RustType::Int(int)) => *int != Int::BOOL,
            (TypeVarKind::Pixel, _) => ty.depth().is_some(),
            (TypeVarKind::Payload, _) => ty.is_plain(),
            (TypeVarKind::Channels, RustType::Array(..)) => true,
            (TypeVarKind::Sample | TypeVarKind::Weight, _) => ty.is_number(),
            _ => false,
        };
        if fits {
            self.variables[number].1 = Some(ty);
            self.changed = true;
        }
        fits
    }

    /// Unifies two types. If that fails, it returns `false` and neither is certain any more.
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
                matches!(*one, RustType::Pixel(_)) == matches!(*other, RustType::Pixel(_))
            }
            (RustType::Pixel(one), RustType::Pixel(other))
            | (RustType::Optional(one), RustType::Optional(other))
            | (RustType::Weights(one), RustType::Weights(other)) => self.unify(&one, &other),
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
