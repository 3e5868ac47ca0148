//! Why code is left as written.

use crate::ir::{NESTING_LIMIT, Program, Unread};
use freia_graph::Span;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub reason: Reason,
    /// The cause, which may be inside a function that the refused statement calls.
    pub at: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    Alone,
    AlwaysFails,
    Borrowed(String),
    ChangesDescriptor,
    Directive,
    LoopCarried,
    LongLoop,
    MeasureDecides,
    NoBudget,
    NoSizedImage,
    Opaque(&'static str),
    Optional,
    Overlaps,
    /// Only targets that compute from the core of the graph take the calls of this library.
    OtherTarget(&'static str),
    OutOfScope(String),
    OutlivesRegion(String),
    /// With the message of libclang.
    ParseError(String),
    /// Code that runs at each pixel does this.
    PixelCode(&'static str),
    PossiblePixels,
    Recursion,
    Rounding,
    Template,
    TooDeep,
    TooLong,
    TooManyPaths,
    TouchesPixels(String),
    Unfollowed(&'static str),
    UnknownAnnotation,
    UnknownVersion,
    UnknownCall(Option<String>),
    /// In C++, whose files are read one at a time. It is one of the program's own, if `true`.
    UnknownCppCall(String, bool),
    Unmarked,
    Unparsed,
    Unreached,
    Unsequenced,
    Unstructured,
    UnsupportedCall(&'static str),
    UnsupportedFunction(&'static str),
    UnsupportedType,
    /// With the package's name.
    UntestedRelease(String),
    UntracedPointer,
    /// With what [`Reason::describe`] gives.
    Worded(&'static str, String, &'static str),
}

impl Refusal {
    /// `None` for a function that is merely defined elsewhere.
    pub fn of_unread(program: &Program, unread: Unread) -> Option<Refusal> {
        match unread {
            Unread::Absent => None,
            Unread::Unparsed(at) => {
                let message = program.parse_errors.get(&at.start).cloned();
                Some(message.map_or(Reason::Unparsed, Reason::ParseError).at(at))
            }
            Unread::Annotated(at) => Some(Reason::UnknownAnnotation.at(at)),
            Unread::Unsupported(what, at) => Some(Reason::UnsupportedFunction(what).at(at)),
            Unread::TooDeep(at) => Some(Reason::TooDeep.at(at)),
        }
    }
}

impl Reason {
    pub fn at(self, at: Span) -> Refusal {
        Refusal { reason: self, at }
    }

    /// As `describe`, in the terms of Rust.
    pub fn describe_in_rust(&self) -> (&'static str, String, &'static str) {
        let (code, message, help) = self.describe();
        match self {
            Reason::OutlivesRegion(name) => (
                code,
                format!(
                    "`{name}` is used later, and only images, numbers and plain data of them can leave a region"
                ),
                "declare it before the image calls, or after them",
            ),
            Reason::UnknownCall(Some(path)) if path.contains("::") => (
                code,
                format!("`{path}` is in another crate, whose functions are not followed from here"),
                "if it is marked there it fuses on its own; move it to this crate to fuse it with these calls",
            ),
            Reason::UnknownCall(_) => (
                code,
                message,
                "give it parameters of this crate's types, or move it before or after the image calls",
            ),
            Reason::Unstructured => (
                code,
                "this jumps out of the middle of an expression".into(),
                "make the jump a statement of its own",
            ),
            Reason::UnsupportedType => (
                code,
                "a value of this type cannot be followed".into(),
                "name its type in a `let` before the image calls",
            ),
            _ => (code, message, help),
        }
    }

    /// A stable name for tools, what is wrong, and what to change.
    pub fn describe(&self) -> (&'static str, String, &'static str) {
        use super::limits::*;
        const MOVE_IT: &str = "move it before or after the image calls";
        match self {
            Reason::Alone => (
                "alone",
                "there is no other operation to fuse it with".into(),
                "bring other image calls next to it",
            ),
            Reason::Worded(code, message, help) => (code, message.clone(), help),
            Reason::AlwaysFails => (
                "always-fails",
                "this fails whenever it is reached".into(),
                "check the depths, sizes and parameters",
            ),
            Reason::Borrowed(name) => (
                "borrowed",
                format!("`{name}` may borrow something else that these statements use"),
                "make the borrow where it is used",
            ),
            Reason::ChangesDescriptor => (
                "changes-descriptor",
                "this changes an image's descriptor".into(),
                MOVE_IT,
            ),
            Reason::Directive => (
                "directive",
                "a `#pragma` governs this statement".into(),
                "put the image calls in a braced block inside it",
            ),
            Reason::LoopCarried => (
                "loop-carried",
                "this differs between the iterations of a loop that cannot be unrolled".into(),
                "give the loop a constant bound, or let only numbers and pixels change in it",
            ),
            Reason::LongLoop => (
                "long-loop",
                "this loop is too long to unroll".into(),
                "shorten it if its iterations should be fused with each other",
            ),
            Reason::MeasureDecides => (
                "measure-decides",
                "whether this runs, or on what, depends on a value computed in the region".into(),
                "use the value only to compute the parameters of later calls",
            ),
            Reason::NoSizedImage => (
                "no-sized-image",
                "no image that goes in or comes out has this size".into(),
                "compute on an image that the region receives",
            ),
            Reason::Opaque(what) => ("opaque", format!("{what} cannot be analysed"), MOVE_IT),
            Reason::Optional => (
                "optional",
                "when this runs, the statements are cut here, into the regions that follow".into(),
                "keep it switched off where speed matters",
            ),
            Reason::OutOfScope(name) => (
                "out-of-scope",
                format!("`{name}` cannot be named where the region starts"),
                "declare it earlier, or pass it as an argument",
            ),
            Reason::OutlivesRegion(name) => (
                "outlives-region",
                format!("`{name}` is used later, and cannot be given its value afterwards"),
                "declare it before the image calls, or without `const`",
            ),
            Reason::ParseError(message) => (
                "unparsed",
                format!("libclang cannot read this, so its function is left alone: {message}"),
                "correct that, or move the image calls to a function that Clang accepts",
            ),
            Reason::PossiblePixels => (
                "possible-pixels",
                "this 8-bit or 16-bit element may be a pixel".into(),
                "read it into a variable before the image calls",
            ),
            Reason::Recursion => (
                "recursion",
                format!("calls nest more than {CALL_DEPTH} deep"),
                "use a loop",
            ),
            Reason::Rounding => (
                "rounding",
                "the C compiler may round this floating-point value together with a sum".into(),
                "compute it before the image calls, or in integers",
            ),
            Reason::NoBudget => (
                "no-budget",
                "this file has more runs of image calls than are compiled for one".into(),
                "move some of its functions to another file",
            ),
            Reason::Overlaps => (
                "overlaps",
                "this works on part of an image that the calls before it use whole".into(),
                "take the window before those calls, or apply them to the window",
            ),
            Reason::Template => (
                "template",
                "the calls in a template are not known until it is used".into(),
                "move the image calls to a function that is no template, and call that",
            ),
            Reason::Unfollowed(what) => (
                "unfollowed",
                format!("{what} is left alone"),
                "move the image calls to a function of their own",
            ),
            Reason::OtherTarget(library) => (
                "other-target",
                format!("this target does not take the calls of {library}"),
                "build for `cpu` or `opencl`",
            ),
            Reason::PixelCode(what) => (
                "pixel-code",
                format!("the code that runs at each pixel {what}"),
                "compute each pixel, or a sum, from the pixels at the same place and nothing else",
            ),
            Reason::UntestedRelease(package) => (
                "unknown-version",
                format!(
                    "the results of this release of `{package}` are not known, or it is patched"
                ),
                "depend on `image` 0.25 and `imageproc` 0.25 to 0.27, from crates.io",
            ),
            Reason::UnknownVersion => (
                "unknown-version",
                "the arithmetic of this version of OpenCV is not known".into(),
                "build with OpenCV 4.6 to 4.13, 5.0 or 5.1",
            ),
            Reason::TooDeep => (
                "too-deep",
                format!("the code nests more than {NESTING_LIMIT} deep"),
                "move the image calls to a function of their own",
            ),
            Reason::TooLong => (
                "too-long",
                "there is too much here for one region".into(),
                "split it into shorter functions or loops",
            ),
            Reason::TooManyPaths => (
                "too-many-paths",
                format!("there are more than {VERSIONS} ways through the image calls"),
                "test each option once, around the calls that it affects",
            ),
            Reason::TouchesPixels(name) => (
                "touches-pixels",
                format!("`{name}` needs the whole image in memory"),
                MOVE_IT,
            ),
            Reason::UnknownAnnotation => (
                "unknown-annotation",
                "the effects of the pragma before this, or of an attribute on it, are unknown"
                    .into(),
                "remove it, or move the image calls to a file without it",
            ),
            Reason::UnknownCall(Some(name)) => (
                "unknown-call",
                format!("the effects of `{name}` are unknown"),
                "define it in a file of the same build, or move it before or after the image calls",
            ),
            Reason::UnknownCall(None) => (
                "unknown-call",
                "the effects of a call through a pointer are unknown".into(),
                "call the function by name",
            ),
            Reason::UnknownCppCall(name, true) => (
                "unknown-call",
                format!("the effects of `{name}` are unknown"),
                "define it in this file, as no template and not `virtual`, or move it before or after the image calls",
            ),
            Reason::UnknownCppCall(name, false) => (
                "unknown-call",
                format!("`{name}` is not fused, and could see pixels"),
                "if it does not need their results, move it before the image calls or after them",
            ),
            Reason::Unmarked => (
                "unmarked",
                "this function has operations to fuse, but is not marked".into(),
                "put `#[freia::accelerate]` on it, its `impl` or its module",
            ),
            Reason::Unparsed => (
                "unparsed",
                "libclang cannot read this as the compiler does, so its function is left alone"
                    .into(),
                "move the image calls to a function without compiler extensions",
            ),
            Reason::Unreached => (
                "unreached",
                "the statements before it never lead here".into(),
                "remove it, or check the conditions around it",
            ),
            Reason::Unsequenced => (
                "unsequenced",
                "C leaves the order of these side effects open".into(),
                "write them as separate statements",
            ),
            Reason::Unstructured => (
                "unstructured",
                "this jumps backwards or into a block".into(),
                "use a loop or a branch",
            ),
            Reason::UnsupportedCall(what) => (
                "unsupported-call",
                format!("only the library handles {what}"),
                "keep it outside chains of other image calls",
            ),
            Reason::UnsupportedFunction(what) => (
                "unsupported-function",
                format!("{what} cannot be analysed"),
                "move the image calls to an ordinary function or method",
            ),
            Reason::UnsupportedType => (
                "unsupported-type",
                "only plain numbers and pointers that are not `volatile` are followed".into(),
                MOVE_IT,
            ),
            Reason::UntracedPointer => (
                "untraced-pointer",
                "what this refers to cannot be traced".into(),
                "compute it before the image calls",
            ),
        }
    }
}
