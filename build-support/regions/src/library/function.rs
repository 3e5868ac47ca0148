//! One row of a library's table, and a call to it.

use std::fmt;

use super::ImageLibrary;
use crate::region::{CallBuilder, EvalResult};
use freia_graph::{Definition, Id, Int, Operand};

/// All that the compiler knows about one function of a library.
#[derive(Clone, Copy)]
pub struct LibraryFunction {
    /// Unique among all libraries.
    pub c_name: &'static str,
    pub method: Option<RustMethod>,
    pub prototype: Prototype,
    pub semantics: Semantics,
    /// The library's header defines it, so the linker never sees a call to it.
    pub is_inline: bool,
}

/// How Rust calls a function. The method takes the receiver, and then the other operands in their
/// order in C. It returns what C writes to its [`Role::Output`] or to each [`Role::Result`].
#[derive(Clone, Copy)]
pub struct RustMethod {
    pub name: &'static str,
    /// The operand that is `self`. If that is an output, it is `&mut self` and is written in place.
    pub receiver: usize,
    /// The depth of the result is a type parameter, as in `cast::<i16>()`.
    pub has_depth_parameter: bool,
}

#[derive(Clone, Copy)]
pub struct Prototype {
    /// In the order of the C parameters.
    pub operands: &'static [Role],
    /// The last operand repeats.
    pub is_variadic: bool,
    /// What it takes for a call to succeed. Each becomes a guard, unless it is known to hold.
    pub preconditions: &'static [Precondition],
}

/// What a function does with one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// An image that is wholly overwritten.
    Output,
    Input,
    /// An image that is read and then overwritten. In Rust, the receiver and the result.
    InOut,
    /// An image whose pixels are not used. It may be null.
    Header,
    Number(Int),
    /// An `int` in C, and a value of the image's pixel type in Rust.
    Pixel,
    /// How many neighbours a pixel has: an `int` in C, and an enum in Rust.
    Connexity,
    /// Nine `int`s, row by row, which are only read.
    Kernel,
    /// A matrix of `int`s, which is only read. Its `Columns` and `Rows` follow it in C, and are part
    /// of its type in Rust.
    Weights,
    Columns,
    Rows,
    /// A pointer to a number that is written.
    Result(Int),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Precondition {
    /// All images have one depth and one size.
    SameShape,
    /// All images have one size.
    SameSize,
    /// The operand at this position has one of these values.
    OneOf(usize, &'static [i128]),
}

#[derive(Clone, Copy)]
pub enum Semantics {
    /// Computes on images. The function adds the call's nodes to the graph.
    Compute(fn(&mut CallBuilder) -> EvalResult<()>),
    /// Computes each pixel from the same pixel of its inputs, as a node that carries its own meaning.
    Pointwise(&'static Definition),
    /// Looks only at headers and numbers. The function gives the call's value.
    Query(fn(&mut CallBuilder) -> EvalResult<Id>),
    /// Returns a new image of zeros, given its [`ImageShape`](super::ImageShape).
    Create,
    /// Frees its one operand.
    Destroy,
    /// Reads or writes pixels in memory, so it ends a region. It keeps no pointer and changes no
    /// header.
    AccessPixels,
}

impl Prototype {
    pub const fn new(operands: &'static [Role], preconditions: &'static [Precondition]) -> Self {
        Prototype {
            operands,
            is_variadic: false,
            preconditions,
        }
    }
}

impl Role {
    pub fn has_pixels(self) -> bool {
        matches!(self, Role::Output | Role::Input | Role::InOut)
    }

    /// The C type of an operand that is a number.
    pub fn int(self) -> Option<Int> {
        match self {
            Role::Number(int) => Some(int),
            Role::Pixel | Role::Connexity => Some(Int::I32),
            Role::Columns | Role::Rows => Some(Int::U32),
            _ => None,
        }
    }
}

impl LibraryFunction {
    /// A function that only C has.
    pub const fn new(c_name: &'static str, prototype: Prototype, semantics: Semantics) -> Self {
        LibraryFunction {
            c_name,
            method: None,
            prototype,
            semantics,
            is_inline: false,
        }
    }

    /// A function that takes an output and then the definition's operands, with images of one shape.
    pub const fn pointwise(definition: &'static Definition) -> Self {
        let prototype = Prototype::new(&[Role::Output], &[Precondition::SameShape]);
        Self::new(definition.name, prototype, Semantics::Pointwise(definition))
    }

    pub const fn inline(mut self) -> Self {
        self.is_inline = true;
        self
    }

    /// Makes it also a Rust method, whose receiver is its first input.
    pub const fn method(self, name: &'static str) -> Self {
        let has_output = matches!(self.prototype.operands[0], Role::Output);
        self.method_on(has_output as usize, name)
    }

    /// Makes it also a Rust method, whose receiver is the operand at this position.
    pub const fn method_on(mut self, receiver: usize, name: &'static str) -> Self {
        self.method = Some(RustMethod {
            name,
            receiver,
            has_depth_parameter: false,
        });
        self
    }

    pub const fn with_depth_parameter(mut self) -> Self {
        if let Some(method) = &mut self.method {
            method.has_depth_parameter = true;
        }
        self
    }
}

/// The callee of a call to a library, as the IR holds it.
#[derive(Clone, Copy)]
pub struct LibraryCall {
    pub library: &'static ImageLibrary,
    pub function: &'static LibraryFunction,
    /// Set if the arguments are those of the Rust method, whose images are values.
    pub method: Option<RustMethod>,
}

impl LibraryCall {
    pub(super) fn in_c(library: &'static ImageLibrary, function: &'static LibraryFunction) -> Self {
        LibraryCall {
            library,
            function,
            method: None,
        }
    }

    pub(super) fn as_method(
        library: &'static ImageLibrary,
        function: &'static LibraryFunction,
    ) -> Self {
        LibraryCall {
            method: function.method,
            ..Self::in_c(library, function)
        }
    }

    /// In the order of the C parameters.
    pub fn operands(self) -> Vec<Role> {
        let mut roles = self.function.prototype.operands.to_vec();
        if let Semantics::Pointwise(definition) = self.function.semantics {
            roles.extend(definition.operands.iter().map(|operand| match operand {
                Operand::Image => Role::Input,
                Operand::U32 => Role::Number(Int::U32),
                Operand::Bool => Role::Number(Int::BOOL),
                _ => Role::Number(Int::I32),
            }));
        }
        roles
    }

    /// For each argument, the position of the operand that it gives. A method's depth parameter is
    /// its last argument, and stands for the output.
    pub fn passed(self) -> Vec<usize> {
        let roles = self.operands();
        let positions = 0..roles.len();
        let Some(method) = self.method else {
            return positions.collect();
        };
        let is_implied = |role| {
            matches!(
                role,
                Role::Output | Role::Result(_) | Role::Columns | Role::Rows
            )
        };
        let others = positions.filter(|&at| at != method.receiver && !is_implied(roles[at]));
        let depth = self.output().filter(|_| self.has_depth_parameter());
        [method.receiver]
            .into_iter()
            .chain(others)
            .chain(depth)
            .collect()
    }

    /// What a method takes in parentheses.
    pub fn method_parameters(self) -> Vec<Role> {
        let roles = self.operands();
        let passed = self.passed().into_iter().skip(1).map(|at| roles[at]);
        passed.filter(|&role| role != Role::Output).collect()
    }

    pub fn has_depth_parameter(self) -> bool {
        self.method.is_some_and(|method| method.has_depth_parameter)
    }

    /// The types of the numbers that it writes, or that the method returns.
    pub fn results(self) -> Vec<Int> {
        let result = |role| match role {
            Role::Result(int) => Some(int),
            _ => None,
        };
        self.operands().into_iter().filter_map(result).collect()
    }

    /// The position of the image that it writes.
    pub fn output(self) -> Option<usize> {
        let is_written = |role: &Role| matches!(role, Role::Output | Role::InOut);
        self.operands().iter().position(is_written)
    }

    /// Whether it is a method on `&mut self`.
    pub fn writes_receiver(self) -> bool {
        (self.method).is_some_and(|method| self.operands()[method.receiver] == Role::Output)
    }
}

impl PartialEq for LibraryCall {
    fn eq(&self, other: &Self) -> bool {
        self.function.c_name == other.function.c_name
            && self.method.is_some() == other.method.is_some()
    }
}

impl Eq for LibraryCall {}

impl fmt::Debug for LibraryCall {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.function.c_name)
    }
}
