//! Where the source languages differ. Analyses and the evaluator test a property, never a language.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Language {
    #[default]
    C,
    Rust,
}

pub struct LanguageProperties {
    /// An image is a value that a call returns, not an object behind a pointer.
    pub images_are_values: bool,
    /// Operands run from left to right. Otherwise their order is unspecified.
    pub operands_are_ordered: bool,
    /// In `place = value`, the value runs first.
    pub assigns_right_to_left: bool,
    /// A pointer may lead to an object that is also written under another name.
    pub pointers_may_alias: bool,
    /// A pointer may be null, or dangle.
    pub pointers_may_be_invalid: bool,
    /// An index out of bounds panics, even if the element is never used.
    pub indices_are_checked: bool,
    /// A pointer to an array of any length can stand for a slice.
    pub has_slices: bool,
    pub has_bit_fields: bool,
    /// A variable is dropped at the end of its scope, and must be initialised to be assigned later.
    pub has_destructors: bool,
    /// A block is an ordinary expression, so statements may be anywhere.
    pub blocks_are_expressions: bool,
    /// A loop that never ends has to go on. Otherwise the compiler may drop it.
    pub keeps_endless_loops: bool,
    /// Prints go to C's streams, which a helper has to check.
    pub prints_to_c_streams: bool,
    /// The root of a negative number sets `errno`.
    pub math_sets_errno: bool,
    /// The front end knows every type, so `Ty::Other` is an unsupported one and not an unknown one.
    pub types_are_known: bool,
    /// Every `return` is in the IR. Otherwise opaque code may hide one.
    pub returns_are_lowered: bool,
    /// Every function is searched for segments, not only those that are marked.
    pub searches_every_function: bool,
    /// A variable that was traced to a constant needs a guard, since the linker may replace it.
    pub constants_need_guards: bool,
}

impl Language {
    pub fn properties(self) -> &'static LanguageProperties {
        match self {
            Language::C => &C,
            Language::Rust => &RUST,
        }
    }
}

const C: LanguageProperties = LanguageProperties {
    images_are_values: false,
    operands_are_ordered: false,
    assigns_right_to_left: false,
    pointers_may_alias: true,
    pointers_may_be_invalid: true,
    indices_are_checked: false,
    has_slices: false,
    has_bit_fields: true,
    has_destructors: false,
    blocks_are_expressions: false,
    keeps_endless_loops: false,
    prints_to_c_streams: true,
    math_sets_errno: true,
    types_are_known: true,
    returns_are_lowered: true,
    searches_every_function: true,
    constants_need_guards: true,
};

const RUST: LanguageProperties = LanguageProperties {
    images_are_values: true,
    operands_are_ordered: true,
    assigns_right_to_left: true,
    pointers_may_alias: false,
    pointers_may_be_invalid: false,
    indices_are_checked: true,
    has_slices: true,
    has_bit_fields: false,
    has_destructors: true,
    blocks_are_expressions: true,
    keeps_endless_loops: true,
    prints_to_c_streams: false,
    math_sets_errno: false,
    types_are_known: false,
    returns_are_lowered: false,
    searches_every_function: false,
    constants_need_guards: false,
};
