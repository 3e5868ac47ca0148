//! A library call that no rule and no accelerator knows. Its definition is all that there is to it.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use crate::{Expansion, Id, Operand};

/// A call that makes one image. Its images, and its result, all have one type.
pub struct Definition {
    /// The library's C function, which takes the image to write and then the operands. No two
    /// definitions have the same.
    pub name: &'static str,
    pub operands: &'static [Operand],
    /// Builds the core nodes that the call means, from its operands, and returns the last.
    pub expand: fn(&mut Expansion, &[Id]) -> Id,
}

/// A definition, told from others by its name.
#[derive(Clone, Copy)]
pub struct Call(pub &'static Definition);

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.0.name)
    }
}

impl PartialEq for Call {
    fn eq(&self, other: &Self) -> bool {
        self.0.name == other.0.name
    }
}

impl Eq for Call {}

impl Ord for Call {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.name.cmp(other.0.name)
    }
}

impl PartialOrd for Call {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Call {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.name.hash(state);
    }
}
