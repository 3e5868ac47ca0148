//! What the front end relies on and could not read, as code that has rustc check it.
//!
//! The code stands where a region starts, which is not known yet and may be in a caller. So it says
//! what it needs of that place, and may have alternatives.

use super::items::ScopeId;
use crate::ir::{FnId, VarId};

/// Something that has to be true of the code at a tick.
pub struct Claim {
    pub tick: usize,
    pub subject: Subject,
    pub check: Check,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Subject {
    /// A constant's value. It may reach a later region through a variable, as may a type.
    Constant,
    Type,
    Function,
    Method,
    Drop,
    Deref,
    Guess,
}

pub enum Check {
    /// A `bool`. If it is false, the region's statements run.
    Guard(Code),
    /// A `Proof` of the runtime's glue. If it fails, the whole function runs as written, since a
    /// region's braces alone change when its variables and temporaries are dropped.
    Proof(Code),
    All(Vec<Check>),
    /// The first that can be spelt. Without one there can be no region.
    First(Vec<Check>),
}

#[derive(Clone)]
pub enum Code {
    /// `$glue::` in it stands for the path of the runtime's glue.
    Text(String),
    Joined(Vec<Code>),
    /// The first that can be spelt.
    First(Vec<Code>),
    /// No text.
    Needs(Need),
    /// The name of a variable that exists where the region starts.
    Variable(VarId),
}

/// What has to be true of the place where a region starts.
#[derive(Clone, Copy)]
pub enum Need {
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

impl Check {
    pub(super) const NEEDLESS: Check = Check::All(vec![]);
    pub(super) const IMPOSSIBLE: Check = Check::First(vec![]);
}

impl Code {
    pub(super) const IMPOSSIBLE: Code = Code::First(vec![]);
}

impl Subject {
    /// What cannot be analysed, if its claim cannot be checked.
    pub fn describe(self) -> &'static str {
        match self {
            Subject::Constant => "a constant that a macro or a glob may hide",
            Subject::Type => "a type that a macro or a glob may hide",
            Subject::Function => "a function that a macro or a glob may hide",
            Subject::Method => "a method that an imported trait may also have",
            Subject::Drop => "a type that unread code may give a `Drop`",
            Subject::Deref => "a field that may be behind a `Deref`",
            Subject::Guess => "a value of unknown type",
        }
    }
}

impl From<&str> for Code {
    fn from(text: &str) -> Code {
        Code::Text(text.to_owned())
    }
}

impl From<String> for Code {
    fn from(text: String) -> Code {
        Code::Text(text)
    }
}

impl From<Need> for Code {
    fn from(need: Need) -> Code {
        Code::Needs(need)
    }
}

/// Joins texts, needs and other code.
macro_rules! code {
    ($($part:expr),* $(,)?) => {
        $crate::frontend::rust::Code::Joined(vec![$($part.into()),*])
    };
}

pub(super) use code;
