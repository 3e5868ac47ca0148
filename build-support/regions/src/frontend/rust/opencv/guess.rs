//! Guesses at types. They choose what to ask rustc, and what to predict.

use freia_graph::Int;
use syn::Type;

use super::names::Names;
use crate::frontend::cpp::tree::Ty;
use crate::frontend::rust::items::{Def, ItemContext, Namespace};
use crate::frontend::rust::syntax::{range_of, type_arguments};
use crate::library::opencv::bindings::class;

#[derive(Clone, Debug, PartialEq)]
pub enum Guess {
    Unknown,
    /// Also `bool`.
    Number(Ty),
    /// One without fields.
    Enum,
    Text,
    Size,
    Point,
    Rect,
    Scalar,
    /// Also a window of one, and `no_array()`.
    Mat,
    /// What `Mat::zeros` and its like make.
    Initialiser,
    /// An array, a `Vec` or a `Vector`.
    List(Box<Guess>),
    Tuple(Vec<Guess>),
    /// One of the crate's, with whether it is `Copy`.
    Struct(usize, bool),
    /// Some other type that is known by name, such as a lock.
    Other,
    Reference(Box<Guess>),
    Option(Box<Guess>),
    Result(Box<Guess>),
}

/// What rustc can be asked of a type. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TypeClass {
    /// Numbers, text and OpenCV's small types.
    Plain,
    /// Those and images.
    Known,
    /// Whatever can be moved and dropped while calls wait.
    Quiet,
}

pub const INTEGER: Guess = Guess::Number(Ty::Int(Int::I32));
pub const REAL: Guess = Guess::Number(Ty::Real(8));
pub const BOOL: Guess = Guess::Number(Ty::Int(Int::BOOL));
pub const UNIT: Guess = Guess::Tuple(Vec::new());

impl Guess {
    pub fn primitive(name: &str) -> Option<Guess> {
        let bits = || {
            name[1..]
                .parse()
                .ok()
                .or((&name[1..] == "size").then_some(64))
        };
        Some(Guess::Number(match name.as_bytes() {
            b"bool" => return Some(BOOL),
            b"f32" => Ty::Real(4),
            b"f64" => Ty::Real(8),
            [sign @ (b'i' | b'u'), ..] => Ty::Int(Int {
                bits: bits().filter(|it| *it <= 64)?,
                signed: *sign == b'i',
            }),
            _ => return None,
        }))
    }

    /// One of OpenCV's types, by its name or an alias.
    pub fn of_opencv(name: &str) -> Option<Guess> {
        Some(match name {
            "Mat" | "Mat_" => Guess::Mat,
            "Size" | "Size2i" | "Size_" => Guess::Size,
            "Point" | "Point2i" | "Point_" => Guess::Point,
            "Rect" | "Rect2i" | "Rect_" => Guess::Rect,
            "Scalar" | "Scalar_" | "VecN" => Guess::Scalar,
            "VectorOfMat" => Guess::List(Box::new(Guess::Mat)),
            _ => return None,
        })
    }

    pub fn within(self, wrapper: fn(Box<Guess>) -> Guess) -> Guess {
        wrapper(Box::new(self))
    }

    /// Without the references around it.
    pub fn referent(&self) -> &Guess {
        match self {
            Guess::Reference(inner) => inner.referent(),
            _ => self,
        }
    }

    /// What `?` or `unwrap` gives.
    pub fn payload(&self) -> Guess {
        match self {
            Guess::Option(inner) | Guess::Result(inner) => (**inner).clone(),
            _ => Guess::Unknown,
        }
    }

    fn any(&self, holds: &dyn Fn(&Guess) -> bool) -> bool {
        match self {
            _ if holds(self) => true,
            Guess::List(it) | Guess::Reference(it) | Guess::Option(it) | Guess::Result(it) => {
                it.any(holds)
            }
            Guess::Tuple(all) => all.iter().any(|it| it.any(holds)),
            _ => false,
        }
    }

    pub fn is_partly_unknown(&self) -> bool {
        self.any(&|it| *it == Guess::Unknown)
    }

    /// Whether it owns images.
    pub fn has_images(&self) -> bool {
        match self {
            Guess::List(it) | Guess::Option(it) | Guess::Result(it) => it.has_images(),
            Guess::Tuple(all) => all.iter().any(Guess::has_images),
            _ => *self == Guess::Mat,
        }
    }

    pub fn is_plain(&self) -> bool {
        self.may_be(TypeClass::Plain) && !self.is_partly_unknown()
    }

    /// False if rustc is sure to say no.
    pub fn may_be(&self, class: TypeClass) -> bool {
        let is_foreign = |it: &Guess| matches!(it, Guess::Struct(..) | Guess::Enum | Guess::Other);
        match (class, self) {
            (TypeClass::Plain, _) => {
                !self.any(&|it| is_foreign(it) || matches!(it, Guess::Mat | Guess::Initialiser))
            }
            (TypeClass::Known, _) => !self.any(&is_foreign),
            // What has a destructor passes only by its name.
            (_, Guess::Result(_)) => self.may_be(TypeClass::Known),
            (_, it) if it.has_images() => self.may_be(TypeClass::Known),
            (_, Guess::List(it) | Guess::Option(it)) => it.may_be(class),
            (_, Guess::Tuple(all)) => all.iter().all(|it| it.may_be(class)),
            (_, it) => !matches!(it, Guess::Struct(_, false) | Guess::Other),
        }
    }

    /// Its type in the model, where a `Result` has not failed and `None` is an empty image.
    pub fn ty(&self) -> Ty {
        let int = Ty::Int(Int::I32);
        match self {
            Guess::Number(ty) => ty.clone(),
            Guess::Enum => int,
            Guess::Size => class("cv::Size_", &[int]),
            Guess::Point => class("cv::Point_", &[int]),
            Guess::Rect => class("cv::Rect_", &[int]),
            Guess::Scalar => class("cv::Scalar_", &[Ty::Real(8)]),
            Guess::Mat | Guess::Initialiser => class("cv::Mat", &[]),
            Guess::List(item) => class("std::vector", &[item.ty(), class("std::allocator", &[])]),
            Guess::Reference(_) => Ty::Pointer,
            Guess::Option(inner) | Guess::Result(inner) => inner.ty(),
            _ => Ty::Other,
        }
    }
}

impl Names<'_> {
    pub fn guess(&self, ty: &Type, context: &ItemContext) -> Guess {
        self.guess_within(ty, context, 8)
    }

    /// `depth` ends aliases that name each other.
    fn guess_within(&self, ty: &Type, context: &ItemContext, depth: usize) -> Guess {
        let inner = |ty: &Type| self.guess_within(ty, context, depth);
        let names_arrays = |range| {
            let mut words = self.items.files[context.file].words(&range);
            words.any(|it| {
                it.starts_with("MatTrait") || (it.starts_with("To") && it.ends_with("putArray"))
            })
        };
        let path = match ty {
            Type::Reference(it) => return inner(&it.elem).within(Guess::Reference),
            Type::Paren(it) => return inner(&it.elem),
            Type::Array(syn::TypeArray { elem, .. }) => return inner(elem).within(Guess::List),
            Type::Slice(it) if inner(&it.elem) == Guess::Mat => {
                return Guess::Mat.within(Guess::List);
            }
            Type::Tuple(it) => return Guess::Tuple(it.elems.iter().map(inner).collect()),
            Type::ImplTrait(it) if names_arrays(range_of(it)) => return Guess::Mat,
            Type::Path(it) if it.qself.is_none() => &it.path,
            Type::Infer(_) => return Guess::Unknown,
            _ => return Guess::Other,
        };
        let last = path.segments.last().expect("a path has a segment");
        if let Some(at) = self.own_struct(path, path.segments.len(), context) {
            return self.of_struct(at);
        }
        let mut parameters = context.generics.iter().flat_map(|it| it.type_params());
        if parameters.any(|it| it.ident == last.ident && names_arrays(range_of(it))) {
            return Guess::Mat;
        }
        let argument = || {
            type_arguments(&last.arguments)
                .first()
                .map_or(Guess::Unknown, |it| inner(it))
        };
        let name = match self
            .items
            .resolve(path, path.segments.len(), Namespace::Types, context)
            .0
        {
            _ if last.ident.to_string().ends_with("Result") => {
                return argument().within(Guess::Result);
            }
            Def::Alias(at) if depth > 0 => {
                let (ty, context) = &self.items.aliases[at];
                return self.guess_within(ty, context, depth - 1);
            }
            Def::Enum(at) if self.is_bare_enum(at) => return Guess::Enum,
            Def::Enum(_) => return Guess::Other,
            Def::External(parts) => parts.last().cloned().unwrap_or_default(),
            _ => return Guess::Unknown,
        };
        match (&*name, argument()) {
            ("Option", inner) => inner.within(Guess::Option),
            ("BoxedRef" | "BoxedRefMut", inner) => inner,
            ("Vec" | "Vector", item @ (Guess::Mat | Guess::Unknown)) => item.within(Guess::List),
            ("str" | "String", _) => Guess::Text,
            (
                "Vec" | "Vector" | "VecDeque" | "HashMap" | "BTreeMap" | "UMat" | "Ptr" | "PathBuf",
                _,
            ) => Guess::Other,
            ("Duration" | "Instant" | "Mutex" | "RwLock" | "RefCell" | "LazyLock" | "Lazy", _) => {
                Guess::Other
            }
            _ => Guess::primitive(&name)
                .or(Guess::of_opencv(&name))
                .unwrap_or(Guess::Unknown),
        }
    }

    pub fn of_struct(&self, at: usize) -> Guess {
        Guess::Struct(
            at,
            self.items
                .survey
                .derives(&self.items.structs[at].0.attrs, "Copy"),
        )
    }

    /// `None` unless the struct has such a field.
    pub fn field(&self, at: usize, name: &str) -> Option<Guess> {
        let (item, context) = &self.items.structs[at];
        let mut fields = item.fields.iter().enumerate();
        let (_, field) = fields.find(|(at, it)| {
            it.ident
                .as_ref()
                .map_or(at.to_string(), ToString::to_string)
                == name
        })?;
        Some(self.guess(&field.ty, context))
    }
}
