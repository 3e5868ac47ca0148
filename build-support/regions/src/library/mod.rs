//! The image libraries whose calls can be fused.
//!
//! Each is one folder that fills in a [`ImageLibrary`]: a table with a [`LibraryFunction`] for each call,
//! and an [`ImageStruct`] for its image type. The rest of the crate reads only those, and names no
//! library. To add one, write its folder and list it in `LIBRARIES`.

mod freia;
mod function;
mod image;
pub mod imageproc;
pub mod opencv;
mod planes;
mod rust_api;

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::LazyLock;

pub use function::{
    LibraryCall, LibraryFunction, Precondition, Prototype, Role, RustMethod, Semantics,
};
pub use image::{HeaderField, ImageShape, ImageStruct, Layout, ShapePart};
pub use planes::{ExpandPlanes, Format, PlaneFunction};
pub use rust_api::{ApiConstructor, ApiMethod, ApiType, RustApi};

/// Those that C can call.
static LIBRARIES: [&ImageLibrary; 1] = [&freia::LIBRARY];

pub struct ImageLibrary {
    /// Unique among libraries, and the name of its Rust crate.
    pub name: &'static str,
    pub functions: &'static [LibraryFunction],
    pub image: ImageStruct,
    pub rust_api: RustApi,
    pub kernels: &'static [NamedKernel],
    /// The C header that defines some of its functions inline.
    pub inline_header: &'static str,
    /// What a C function that computes on images returns when it succeeds.
    pub success: i128,
}

/// A 3×3 kernel that a library defines as a constant.
pub struct NamedKernel {
    pub c_name: Option<&'static str>,
    pub rust_name: &'static str,
    pub entries: [i128; 9],
}

/// The library that is this Rust crate.
pub fn named(name: &str) -> Option<&'static ImageLibrary> {
    LIBRARIES.into_iter().find(|library| library.name == name)
}

/// The library whose images have this C type.
pub fn with_image_type(c_type: &str) -> Option<&'static ImageLibrary> {
    LIBRARIES.into_iter().find(|it| it.image.c_type == c_type)
}

/// A call to the C function of this name.
pub fn c_function(name: &str) -> Option<LibraryCall> {
    // Every word of a file is looked up here.
    static BY_NAME: LazyLock<BTreeMap<&str, LibraryCall>> = LazyLock::new(|| {
        let calls = LIBRARIES.into_iter().flat_map(|library| {
            let functions = library.functions.iter();
            functions.map(move |function| LibraryCall::in_c(library, function))
        });
        calls.map(|call| (call.function.c_name, call)).collect()
    });
    BY_NAME.get(name).copied()
}

/// The entries of the kernel that C knows by this name.
pub fn c_kernel(name: &str) -> Option<[i128; 9]> {
    let mut kernels = LIBRARIES.into_iter().flat_map(|library| library.kernels);
    Some(kernels.find(|kernel| kernel.c_name == Some(name))?.entries)
}

impl ImageLibrary {
    /// A call to the Rust method of this name.
    pub fn method(&'static self, name: &str) -> Option<LibraryCall> {
        let is_named = |it: &&LibraryFunction| it.method.is_some_and(|it| it.name == name);
        let function = self.functions.iter().find(is_named)?;
        Some(LibraryCall::as_method(self, function))
    }

    pub fn rust_kernel(&self, name: &str) -> Option<[i128; 9]> {
        Some(self.kernels.iter().find(|it| it.rust_name == name)?.entries)
    }
}

// The IR's types hold references to libraries, and are compared and sorted.

impl PartialEq for ImageLibrary {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for ImageLibrary {}

impl PartialOrd for ImageLibrary {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for ImageLibrary {
    fn cmp(&self, other: &Self) -> Ordering {
        self.name.cmp(other.name)
    }
}

impl Hash for ImageLibrary {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl fmt::Debug for ImageLibrary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}
