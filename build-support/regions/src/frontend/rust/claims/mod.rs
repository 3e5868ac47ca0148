//! Claims: what the front end assumes about code that it cannot read. Each comes with code that
//! makes rustc check it.
//!
//! That code is inserted where a region starts, which is not known yet and may be in a caller. So
//! it lists what it requires of that place, and may have alternatives.

mod buffers;
mod probes;
mod spell;
mod values;

pub(super) use buffers::{ForeignCall, buffer_guess_check};
pub(super) use probes::{MethodCall, Prober, SelfKind};
pub(super) use spell::Speller;
pub(super) use values::{binding_check, guess_check, inert_check, plain_deref_check};

use super::items::ScopeId;
use crate::ir::{FnId, VarId};

/// An assumption about the code at a program point.
pub struct Claim {
    pub point: usize,
    pub subject: ClaimSubject,
    pub check: ClaimCheck,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ClaimSubject {
    /// A constant's value. It may reach a later region through a variable, as may a type.
    Constant,
    Type,
    Function,
    Method,
    Drop,
    Deref,
    Guess,
}

pub enum ClaimCheck {
    /// A `bool`. If it is false, the region's statements run.
    Guard(Snippet),
    /// A `Proof` of the runtime's glue. If it fails, the whole function runs as written, since a
    /// region's braces alone change when its variables and temporaries are dropped.
    Proof(Snippet),
    All(Vec<ClaimCheck>),
    /// The first of these that can be spelt. If none can, there is no region.
    First(Vec<ClaimCheck>),
}

#[derive(Clone)]
pub enum Snippet {
    /// `$glue`, `$image` and `$imageproc` in it stand for the paths of that module and those crates.
    Text(String),
    Joined(Vec<Snippet>),
    /// The first that can be spelt.
    First(Vec<Snippet>),
    /// No text, but it can be spelt only where this holds.
    Requires(Requirement),
    /// The name of a variable that exists where the region starts.
    Variable(VarId),
}

/// What has to be true of the place where a region starts.
#[derive(Clone, Copy)]
pub enum Requirement {
    /// It can see what is private to this module.
    Inside(ScopeId),
    /// It can use the names and traits of this block or module.
    Names(ScopeId),
    /// It is in this function.
    Function(FnId),
    /// The claim is about the region's own statements, or about a function that they call.
    Used,
    /// No closure around it has to capture this variable.
    Uncaptured(VarId),
}

/// The claims of one pass, in the order of their points.
#[derive(Default)]
pub(super) struct Claims {
    list: Vec<Claim>,
    /// How the `image` crate can be named at some points.
    image_crate: Vec<(usize, String)>,
}

impl Claims {
    pub fn add(&mut self, point: usize, subject: ClaimSubject, check: ClaimCheck) {
        self.list.push(Claim {
            point,
            subject,
            check,
        });
    }

    pub fn count(&self) -> usize {
        self.list.len()
    }

    /// Removes the claims from number `first` on, and returns their checks.
    pub fn take_since(&mut self, first: usize) -> Vec<ClaimCheck> {
        self.list.drain(first..).map(|it| it.check).collect()
    }

    /// Removes those of the claims from number `first` on that have this subject.
    pub fn discard_since(&mut self, first: usize, subject: ClaimSubject) {
        self.list
            .extract_if(first.., |it| it.subject == subject)
            .for_each(drop);
    }

    pub fn note_image_crate(&mut self, point: usize, path: &str) {
        self.image_crate.push((point, path.to_owned()));
    }

    pub fn finish(self) -> (Vec<Claim>, Vec<(usize, String)>) {
        (self.list, self.image_crate)
    }
}

impl ClaimCheck {
    const NEEDLESS: ClaimCheck = ClaimCheck::All(vec![]);
    pub(super) const IMPOSSIBLE: ClaimCheck = ClaimCheck::First(vec![]);
}

impl Snippet {
    pub(super) const IMPOSSIBLE: Snippet = Snippet::First(vec![]);
}

impl ClaimSubject {
    /// What cannot be analysed, if its claim cannot be checked.
    pub fn describe(self) -> &'static str {
        match self {
            ClaimSubject::Constant => "a constant that a macro or a glob may hide",
            ClaimSubject::Type => "a type that a macro or a glob may hide",
            ClaimSubject::Function => "a function that a macro or a glob may hide",
            ClaimSubject::Method => "a method that an imported trait may also have",
            ClaimSubject::Drop => "a type that unread code may give a `Drop`",
            ClaimSubject::Deref => "a field that may be behind a `Deref`",
            ClaimSubject::Guess => "a variable without a stated type",
        }
    }
}

impl From<&str> for Snippet {
    fn from(text: &str) -> Snippet {
        Snippet::Text(text.to_owned())
    }
}

impl From<String> for Snippet {
    fn from(text: String) -> Snippet {
        Snippet::Text(text)
    }
}

impl From<Requirement> for Snippet {
    fn from(need: Requirement) -> Snippet {
        Snippet::Requires(need)
    }
}

/// Joins texts, needs and other code.
macro_rules! snippet {
    ($($part:expr),* $(,)?) => {
        $crate::frontend::rust::Snippet::Joined(vec![$($part.into()),*])
    };
}

use snippet;
