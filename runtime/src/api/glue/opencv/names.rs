//! What the name of a type says about it.
//!
//! A function item has a type of its own, whose name is the path of its definition. Comparing names,
//! and not type ids, needs no instance of a generic function, and no path that a feature or a
//! version may lack. So a wrong guess is never a compile error. A name that is not understood only
//! makes the code run as written.

#![forbid(unsafe_code)]

use std::any::type_name;
use std::cell::Cell;
use std::mem::needs_drop;

use super::call::OperandKind;

/// No image that the recorder holds lies in a value of up to this many bytes.
pub(super) const SMALL: usize = 1024;

/// The paths, keywords and numbers in a name.
fn words(name: &str) -> impl Iterator<Item = &str> {
    let is_between = |c: char| !(c.is_alphanumeric() || c == '_' || c == ':');
    (name.split(is_between)).filter(|it| !matches!(*it, "" | "_" | "mut"))
}

/// The last part of a path into OpenCV's crate or the standard library. A primitive type is its own.
fn item(word: &str) -> Option<&str> {
    match word.split_once("::") {
        Some(("opencv" | "core" | "alloc", rest)) => rest.rsplit("::").next(),
        Some(_) => None,
        None => Some(word),
    }
}

/// A name without the references around it, and how many those are.
fn referent(mut name: &str) -> (&str, usize) {
    let mut count = 0;
    while let Some(rest) = name.strip_prefix('&') {
        (name, count) = (rest.strip_prefix("mut ").unwrap_or(rest), count + 1);
    }
    (name, count)
}

/// The first items in the name of one of OpenCV's types, such as `["Vector", "Mat", ""]`.
fn of_opencv(name: &str) -> Option<[&str; 3]> {
    let mut items = words(name).map(|it| item(it).unwrap_or("?"));
    (name.starts_with("opencv::")).then(|| [(); 3].map(|()| items.next().unwrap_or_default()))
}

/// Remembers answers by the addresses of the texts that they follow from. Reading a name takes as long
/// as recording a call does.
struct Answers<T>([Cell<Option<(Key, T)>>; 64]);

type Key = [(usize, usize); 3];

impl<T: Copy> Answers<T> {
    const fn new() -> Self {
        Answers([const { Cell::new(None) }; 64])
    }

    fn get(&self, texts: [&'static str; 3], work_out: impl FnOnce() -> T) -> T {
        let key = texts.map(|it| (it.as_ptr().addr(), it.len()));
        let mixed = (key[0].0 ^ (key[1].0 << 1) ^ (key[2].0 << 2)) as u32;
        let first = (mixed.wrapping_mul(0x9e37_79b9) >> 26) as usize;
        let near = || (first..first + 4).map(|at| &self.0[at % self.0.len()]);
        if let Some((_, known)) = near().find_map(|it| it.get().filter(|it| it.0 == key)) {
            return known;
        }
        let (answer, free) = (work_out(), near().find(|it| it.get().is_none()));
        free.unwrap_or(&self.0[first]).set(Some((key, answer)));
        answer
    }
}

thread_local! {
    static TESTS: Answers<bool> = const { Answers::new() };
    static LAYOUTS: Answers<Option<Layout>> = const { Answers::new() };
}

/// The texts after the name must tell the test from all others.
fn remembered(texts: [&'static str; 3], test: impl FnOnce() -> bool) -> bool {
    TESTS.with(|it| it.get(texts, test))
}

/// How an operand lies in memory.
#[derive(Clone, Copy)]
pub(super) enum Layout {
    Integer,
    Pair,
    Bool,
    Real,
    Scalar,
    /// So many pointers lead to an object. Each of the crate's classes is one, and nothing else.
    Pointers(OperandKind, usize),
}

/// `None` for a type that the recorder does not take.
pub(super) fn layout(name: &'static str) -> Option<Layout> {
    let work_out = || {
        let (name, references) = referent(name);
        let class = |kind| Layout::Pointers(kind, references + 1);
        let optional = name.strip_prefix("core::option::Option<&mut ");
        Some(match (of_opencv(name), name, references) {
            (Some(["Mat" | "Mat_", ..] | ["BoxedRef" | "BoxedRefMut", "Mat", _]), ..) => {
                class(OperandKind::Mat)
            }
            (Some(["Vector", "Mat", _]), ..) => class(OperandKind::Mats),
            (Some(["_InputOutputArray", ..]), ..) => class(OperandKind::Array),
            (Some(["MatExpr", ..]), ..) => class(OperandKind::Expression),
            (Some(["VecN", "f64", "4"]), _, 1..) => {
                Layout::Pointers(OperandKind::Scalar, references)
            }
            (_, "f64", 1..) => Layout::Pointers(OperandKind::Double, references),
            (_, _, 1..) => return None,
            (Some(["VecN", "f64", "4"]), ..) => Layout::Scalar,
            (Some(["Size_" | "Point_", "i32", _]), ..) => Layout::Pair,
            (Some(["AlgorithmHint", ..]), ..) | (_, "i32", _) => Layout::Integer,
            (_, "f64", _) => Layout::Real,
            (_, "bool", _) => Layout::Bool,
            _ if optional? == "f64>" || of_opencv(optional?)? == ["Point_", "i32", ""] => {
                Layout::Pointers(OperandKind::Numbers, 1)
            }
            _ => return None,
        })
    };
    LAYOUTS.with(|it| it.get([name, "", ""], work_out))
}

/// Whether so many references lead to a `Mat`, or a vector of them, that borrows from no other.
pub(super) fn is_owner(name: &'static str, references: usize) -> bool {
    let owns = || {
        matches!(
            of_opencv(referent(name).0),
            Some(["Mat", ..] | ["Vector", "Mat", _])
        )
    };
    referent(name).1 == references && remembered([name, "an owner", ""], owns)
}

/// Whether it is the function `path` of OpenCV's crate, such as `::imgproc::erode`.
pub(super) fn is_image_call(name: &'static str, path: &'static str) -> bool {
    remembered([name, "an image call", path], || {
        let defined = name.split('<').next().unwrap_or_default();
        defined.starts_with("opencv::") && defined.ends_with(path)
    })
}

/// Whether it is the function `last` of the type or module `owner`, and none of the user's code.
pub(super) fn is_library_function(
    name: &'static str,
    owner: &'static str,
    last: &'static str,
) -> bool {
    remembered([name, owner, last], || {
        // An empty vector runs nothing of its items' type.
        let is_empty_vector = name.starts_with("alloc::vec::Vec<") && last == "new";
        (is_empty_vector || words(name).all(|it| it.starts_with("::") || item(it).is_some()))
            && words(name).any(|it| it.rsplit("::").next() == Some(last))
            && words(name).any(|it| it.split("::").any(|it| it == owner))
    })
}

/// Whether it is, or refers to, the item at `path` in the crate of `module`. Generic arguments do not
/// count, and `<impl a::B>` stands for `a::B`.
pub(super) fn is_own(name: &'static str, module: &'static str, path: &'static str) -> bool {
    remembered([name, module, path], || {
        let name = name
            .split_once("<impl ")
            .map_or(referent(name).0, |it| it.1);
        let mut depth = 0_usize;
        let outside = name.bytes().filter(|&byte| {
            depth += usize::from(byte == b'<');
            let is_outside = depth == 0 && byte != b'>';
            depth = depth.saturating_sub(usize::from(byte == b'>'));
            is_outside
        });
        let root = module.split("::").next().unwrap_or_default();
        outside.eq(root.bytes().chain(path.bytes()))
    })
}

fn is_plain_item(item: &str) -> bool {
    let is_number = |it: &str| it.parse::<usize>().is_ok() || it == "size";
    is_number(item.strip_prefix(['i', 'u', 'f']).unwrap_or(item))
        || matches!(
            item,
            "bool" | "char" | "str" | "String" | "Option" | "Result"
        )
        || matches!(item, "Size_" | "Point_" | "Rect_" | "VecN")
        // OpenCV's enums.
        || ["Types", "Shapes", "Codes", "Flags", "Hint"].iter().any(|it| item.ends_with(it))
}

fn is_image_item(item: &str) -> bool {
    matches!(item, "Mat" | "Mat_" | "MatExpr" | "_InputOutputArray")
        || matches!(item, "BoxedRef" | "BoxedRefMut" | "Vector" | "Vec")
}

/// A `Result`'s name without its error. Whatever makes an error has run the waiting calls.
fn without_error(name: &str) -> &str {
    let Some(rest) = referent(name).0.strip_prefix("core::result::Result<") else {
        return name;
    };
    let mut depth = 0;
    let ends = |c: char| {
        depth += i32::from("<([".contains(c)) - i32::from(">)]".contains(c));
        depth == 0 && c == ','
    };
    rest.split(ends).next().unwrap_or(rest)
}

/// Whether a type is built only of the `allowed` ones, and leads to no numbers that may be pixels.
fn is_built_of(name: &str, allowed: fn(&str) -> bool) -> bool {
    let name = without_error(name);
    let mut lists = ["[", "::Vec<", "::Vector<"]
        .iter()
        .flat_map(|it| name.split(it).skip(1));
    let is_small_array = || {
        let lengths = words(name).filter_map(|it| it.parse().ok());
        let is_inline = !["&", "::Vec<", "::Vector<"]
            .iter()
            .any(|it| name.contains(it));
        is_inline && name.contains(';') && lengths.fold(32, usize::saturating_mul) <= SMALL
    };
    !name.contains('*')
        && words(name).all(|it| item(it).is_some_and(allowed))
        && (lists.all(|it| words(it).next().and_then(item) == Some("Mat")) || is_small_array())
}

fn has_numbers_only(name: &'static str) -> bool {
    remembered([name, "plain", ""], || is_built_of(name, is_plain_item))
}

fn has_images_only(name: &'static str) -> bool {
    remembered([name, "known", ""], || {
        is_built_of(name, |it| is_plain_item(it) || is_image_item(it))
    })
}

/// Whether it is made of numbers, text and OpenCV's small types. Its operators touch no pixels.
#[inline]
pub(super) fn is_plain<T: ?Sized>() -> bool {
    matches!(type_name::<T>(), "i32" | "f64" | "bool" | "usize")
        || has_numbers_only(type_name::<T>())
}

/// Whether it is made of those and of images. None of the user's code is behind its methods.
#[inline]
pub(super) fn is_known<T: ?Sized>() -> bool {
    has_images_only(type_name::<T>())
}

/// Whether it can be moved and dropped while calls wait.
#[inline]
pub(super) fn is_quiet<T>() -> bool {
    (!needs_drop::<T>() && size_of::<T>() <= SMALL) || is_known::<T>()
}

#[cfg(test)]
mod tests {
    use super::*;

    const MAT: &str = "opencv::opencv::hub::core::Mat";

    struct Own<T>(T);

    impl<T> Own<T> {
        fn method() {}
    }

    fn name_of<T>(_: T) -> &'static str {
        type_name::<T>()
    }

    #[test]
    fn types_are_told_apart_by_what_may_see_pixels() {
        assert!(is_plain::<(u8, &f32, Option<&str>)>() && is_plain::<[[i64; 3]; 3]>());
        assert!(is_plain::<Result<(i32, u8), Box<dyn std::error::Error>>>());
        assert!(!is_known::<Result<Own<u8>, ()>>() && !is_known::<Option<Own<u8>>>());
        assert!(!is_known::<&[u8]>() && !is_known::<Vec<u8>>() && !is_known::<&[u8; 4]>());
        assert!(!is_known::<*const u8>() && !is_quiet::<[u8; 2000]>());
        assert!(is_quiet::<&Own<Vec<u8>>>() && !is_quiet::<Own<String>>());
        let images = format!("core::option::Option<&mut alloc::vec::Vec<{MAT}>>").leak();
        assert!(has_images_only(images) && !has_numbers_only(images));
        assert!(!has_images_only("mine::opencv::core::Mat"));
    }

    #[test]
    fn functions_are_known_by_where_they_are_defined() {
        let swap = name_of(std::mem::swap::<u8>);
        assert!(is_library_function(swap, "mem", "swap"));
        assert!(!is_library_function(swap, "mem", "take"));
        assert!(is_library_function(
            name_of(<f64 as From<i32>>::from),
            "f64",
            "from"
        ));
        assert!(!is_library_function(
            name_of(std::mem::swap::<Own<u8>>),
            "mem",
            "swap"
        ));
        let path = "::api::glue::opencv::names::tests::Own::method";
        assert!(is_own(
            name_of(Own::<Vec<u8>>::method),
            module_path!(),
            path
        ));
        assert!(!is_own(name_of(Own::<u8>::method), "other::tests", path));
        assert!(is_image_call(
            format!("opencv::hub::core::add<{MAT}>").leak(),
            "::core::add"
        ));
        assert!(!is_image_call(
            format!("mine::core::add<{MAT}>").leak(),
            "::core::add"
        ));
    }
}
