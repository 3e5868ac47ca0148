//! The objects and values that a segment's code works on, as seen from where it starts.

use std::rc::Rc;

use crate::ir::{Callee, Member, Program, Ty, VarId};
use freia_graph::{Id, Int};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Root {
    /// A variable that exists before the segment.
    Variable(VarId),
    /// What the pointer in this live-in points at, as an array of `view`.
    Pointee { pointer: usize, view: Ty },
    /// A variable that the segment declares.
    Local(LocalId),
    /// An image that the segment creates.
    Created(usize),
}

/// One instance of a variable. A declaration in a loop or in an inlined call makes several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LocalId {
    /// Instances are numbered in the order in which they are declared.
    pub number: usize,
    pub var: VarId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Projection {
    Index(Id),
    Member(Member),
    /// The pixels of an image, all as one value.
    Pixels,
    /// The rectangle of an image at `x` and `y` that has a width and a height, as an image of its own.
    Window([Id; 4]),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub root: Root,
    pub path: Vec<Projection>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Symbolic {
    Int(Id),
    /// The bits of a floating-point value.
    Real(Id),
    Null,
    Text(Rc<[u8]>),
    Function(Callee),
    /// The address of an object of this type. One that is read on entry may still be null.
    Address(Place, Ty),
    Image(Id),
    /// The elements or fields of an aggregate.
    Parts(Rc<[Symbolic]>),
    /// Nothing that may be used.
    Unknown,
}

/// Something that is read or tested when the segment starts. LiveIn n is the graph's `Param(n)`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LiveIn {
    Int(Place, Int),
    /// The bits of a floating-point value.
    Real(Place, Int),
    /// With the type that it is declared to point at.
    Pointer(Place, Ty),
    /// Whether the pointer in this live-in is not null.
    NonNull(usize),
    /// Whether an index is within its array, in a language that checks that.
    InBounds(Place),
    /// Whether two objects have one address.
    Same(Place, Place),
    /// Whether two objects share no byte.
    Apart(Place, Place),
    Glue(GlueCall),
}

/// Rust that asks the runtime's glue something. It gives an `Option`, and with `None` the statements
/// run as written.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct GlueCall {
    /// `$0`, `$1`, … stand for the scalars, and `$place` for a reference to the place. `$glue`,
    /// `$image` and `$imageproc` stand for the paths of that module and those crates.
    pub code: &'static str,
    pub scalars: Vec<Id>,
    pub place: Option<Place>,
}

impl GlueCall {
    pub fn new(code: &'static str, scalars: impl Into<Vec<Id>>) -> GlueCall {
        GlueCall {
            code,
            scalars: scalars.into(),
            place: None,
        }
    }

    pub fn about(self, place: Place) -> GlueCall {
        let place = Some(place);
        GlueCall { place, ..self }
    }
}

impl Symbolic {
    /// The number of the image that it points at, if the segment creates that.
    pub fn created_image(&self) -> Option<usize> {
        match self {
            &Symbolic::Address(
                Place {
                    root: Root::Created(image),
                    ref path,
                },
                _,
            ) if path.is_empty() => Some(image),
            _ => None,
        }
    }

    /// Its node, if it is an integer or an image, which are what a loop of the graph can carry.
    pub fn node(&self) -> Option<Id> {
        match *self {
            Symbolic::Int(id) | Symbolic::Image(id) => Some(id),
            _ => None,
        }
    }

    /// The values in it that have no parts, in order.
    pub fn leaves(&self) -> Vec<&Symbolic> {
        match self {
            Symbolic::Parts(parts) => parts.iter().flat_map(Symbolic::leaves).collect(),
            leaf => vec![leaf],
        }
    }
}

impl Place {
    pub fn whole(root: Root) -> Place {
        Place { root, path: vec![] }
    }

    pub fn then(&self, step: Projection) -> Place {
        let mut longer = self.clone();
        longer.path.push(step);
        longer
    }

    /// The number of the live-in pointer that leads to it.
    pub fn pointer(&self) -> Option<usize> {
        match self.root {
            Root::Pointee { pointer, .. } => Some(pointer),
            _ => None,
        }
    }

    pub fn is_pixels(&self) -> bool {
        self.path.last() == Some(&Projection::Pixels)
    }

    pub fn is_in_descriptor(&self) -> bool {
        matches!(
            self.path.last(),
            Some(Projection::Member(Member::Header(_)))
        )
    }

    /// The object that this is a part of.
    pub fn parent(&self) -> Place {
        let mut shorter = self.clone();
        shorter.path.pop();
        shorter
    }

    /// Whether the object exists before the segment.
    pub fn is_external(&self) -> bool {
        matches!(self.root, Root::Variable(_) | Root::Pointee { .. })
    }

    /// Whether the object existed when the segment had made so many locals and images.
    pub fn is_older_than(&self, locals: usize, images: usize) -> bool {
        match self.root {
            Root::Local(local) => local.number < locals,
            Root::Created(image) => image < images,
            _ => true,
        }
    }

    /// Whether it is, or is in, a field of an enum's variant.
    pub fn is_in_variant(&self, program: &Program) -> bool {
        self.path.iter().any(|step| match *step {
            Projection::Member(Member::Field(record, at)) => {
                at > 0 && !program[record].variants.is_empty()
            }
            _ => false,
        })
    }

    /// The image that this is a window in, or else itself.
    pub fn whole_image(&self) -> Place {
        let is_window = |step: &Projection| matches!(step, Projection::Window(_));
        let length = self
            .path
            .iter()
            .position(is_window)
            .unwrap_or(self.path.len());
        let (root, path) = (self.root.clone(), self.path[..length].to_vec());
        Place { root, path }
    }

    /// A bit field can be read, but has no address.
    pub fn is_bit_field(&self, program: &Program) -> bool {
        let Some(&Projection::Member(Member::Field(record, number))) = self.path.last() else {
            return false;
        };
        program.language.properties().has_bit_fields
            && program[record].fields[number].ty == Ty::Other
    }

    pub fn indices(&self) -> impl Iterator<Item = Id> + '_ {
        self.path.iter().filter_map(|step| {
            if let Projection::Index(index) = step {
                Some(*index)
            } else {
                None
            }
        })
    }
}
