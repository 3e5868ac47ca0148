//! What a library's Rust crate has besides its operations, which are rows of its table.

pub struct RustApi {
    /// The types at the crate's root. The first of each kind is the one that generated code names.
    pub types: &'static [(&'static str, ApiType)],
    /// The variants of its [`ApiType::Connexity`], each with its number of neighbours.
    pub connexities: &'static [(&'static str, i128)],
    /// Each with its number of arguments after `self`.
    pub methods: &'static [(&'static str, usize, ApiMethod)],
    /// Each with its number of arguments.
    pub constructors: &'static [(&'static str, usize, ApiConstructor)],
    /// The names of all the methods of an image that are not operations, separated by spaces.
    pub other_methods: &'static str,
    /// The names of methods that many other types have too, and so are no sign of an image.
    pub common_names: &'static str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ApiType {
    /// It takes the type of its pixels. It owns them, unless a second parameter says otherwise.
    Image,
    /// An image that borrows its pixels.
    View,
    /// A 3×3 structuring element.
    Kernel,
    Connexity,
    Other,
}

/// A method of an image, or for `Mirror` of a kernel.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ApiMethod {
    /// Gives a value of the receiver's own type.
    Clone,
    /// Copies the pixels into an image that owns them.
    ToImage,
    AsView,
    AsViewMut,
    /// Borrows a rectangle.
    Window,
    WindowMut,
    Width,
    Height,
    /// Gives the width and the height.
    Dimensions,
    ReadPixel,
    Mirror,
}

/// A function of [`ApiType::Image`], or for `Kernel` of that type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ApiConstructor {
    /// Takes a width and a height.
    Zeros,
    /// Takes a width, a height and a pixel.
    Filled,
    /// Gives pixels that no region can compute.
    Opaque,
    /// Gives a `Result` with an image from a file.
    Load,
    /// Takes three rows of three numbers.
    Kernel,
}

impl RustApi {
    pub const NONE: RustApi = RustApi {
        types: &[],
        connexities: &[],
        methods: &[],
        constructors: &[],
        other_methods: "",
        common_names: "",
    };

    pub fn type_named(&self, name: &str) -> Option<ApiType> {
        Some(self.types.iter().find(|it| it.0 == name)?.1)
    }

    pub fn name_of(&self, ty: ApiType) -> Option<&'static str> {
        Some(self.types.iter().find(|it| it.1 == ty)?.0)
    }

    pub fn connexity(&self, variant: &str) -> Option<i128> {
        Some(self.connexities.iter().find(|it| it.0 == variant)?.1)
    }

    /// The method of this name, with its number of arguments.
    pub fn method(&self, name: &str) -> Option<(ApiMethod, usize)> {
        let &(_, count, method) = self.methods.iter().find(|it| it.0 == name)?;
        Some((method, count))
    }
}
