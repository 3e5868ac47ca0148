//! The types and the functions, of OpenCV and of the standard library, that do no work on pixels.
//! Whatever is not listed here may do anything.

use super::expression::Context;
use super::{PixelType, Row, row};
use crate::frontend::cpp::Vocabulary;
use crate::frontend::cpp::tree::{Call, Expr, ExprKind, Origin, Ty};
use freia_graph::Int;

pub static VOCABULARY: Vocabulary = Vocabulary {
    is_header: |path| path.contains("opencv2/"),
    names: || Row::names().chain(["Mat"]).collect(),
    has_call: names_a_call,
    holds_images,
    is_value_type: |name| is_among(name, VALUE_TYPES) || is_among(name, PROXIES),
};

pub(super) const VALUE_TYPES: &str = "cv::Size_ cv::Point_ cv::Point3_ cv::Rect_ cv::Scalar_ cv::Vec cv::Matx \
    cv::Range cv::RotatedRect cv::MatSize cv::MatShape cv::TermCriteria";

const PROXIES: &str = "cv::_InputArray cv::_OutputArray cv::_InputOutputArray";

/// Methods of `Mat` that read only the header.
const QUERIES: &str =
    "empty size type depth channels total elemSize elemSize1 isContinuous isSubmatrix step1";

/// Methods of `Mat` that give another way to its pixels.
const VIEWS: &str = "operator() row col rowRange colRange reshape at";

/// Functions of numbers and of the types above.
const PURE: &str = "cv::getStructuringElement cv::morphologyDefaultBorderValue cv::noArray \
    cv::saturate_cast cvRound cvFloor cvCeil cv::operator+ cv::operator- cv::operator* cv::operator/ \
    cv::operator& cv::operator| cv::operator== cv::operator!= cv::operator+= cv::operator-= \
    cv::operator*= cv::operator/= cv::operator&= cv::operator|= cv::abs \
    std::min std::max std::clamp std::abs std::fabs std::sqrt std::pow std::floor std::ceil std::round \
    std::lround std::exp std::log std::sin std::cos std::tan std::atan std::atan2 std::hypot \
    std::numeric_limits::max std::numeric_limits::min std::numeric_limits::lowest \
    abs fabs fabsf fmin fmax sqrt sqrtf pow powf floor floorf ceil ceilf round roundf lround exp log sin \
    cos tan atan atan2 hypot __builtin_expect";

/// Methods of containers that leave their memory where it is.
const ACCESSORS: &str = "operator[] at front back size length empty";

/// Those that may free it.
const MUTATORS: &str = "operator= push_back emplace_back pop_back resize reserve clear";

/// With the iterators of vectors.
const SMART_POINTERS: &str = "std::shared_ptr std::__shared_ptr_access std::__shared_ptr \
    std::unique_ptr cv::Ptr boost::shared_ptr __gnu_cxx::__normal_iterator std::__wrap_iter";

/// Functions of OpenCV's whose output has the type of their first input, or else this type.
pub const KEEP_TYPE: &str = "resize flip rotate transpose warpAffine warpPerspective remap undistort pyrDown \
    pyrUp copyMakeBorder bilateralFilter fastNlMeansDenoising fastNlMeansDenoisingColored hconcat vconcat \
    magnitude pow sqrt divide";
pub const MAKE_GREY: &str = "Canny calcBackProject apply";
pub const MAKE_COLOUR: &str = "read retrieve operator>> applyColorMap";

/// Those that draw into an image, or only look at it.
pub const KEEP_IMAGE: &str = "line rectangle circle ellipse putText polylines fillPoly fillConvexPoly \
    drawContours arrowedLine drawMarker findContours floodFill randu randn";

/// More functions that only compute.
const OTHERS: &str = "calcHist moments boundingRect contourArea arcLength approxPolyDP convexHull minAreaRect \
    minEnclosingCircle connectedComponents connectedComponentsWithStats distanceTransform findNonZero \
    HoughLines HoughLinesP HoughCircles matchTemplate integral norm";

/// `all` is names with white space between them.
pub fn is_among(name: &str, all: &str) -> bool {
    all.split_whitespace().any(|it| it == name)
}

/// Whether some text has a call whose name is not one that any library might use.
pub fn names_a_call(text: &str) -> bool {
    const COMMON: &str =
        "min max sum add subtract multiply split merge clone mean compare normalize threshold";
    let mut names = Row::names().filter(|it| !is_among(it, COMMON));
    text.contains("Mat") && names.any(|it| text.contains(&format!("{it}(")))
        || text.contains("cv::") && Row::names().any(|it| text.contains(&format!("cv::{it}(")))
}

pub fn is_image(ty: &Ty) -> bool {
    ["cv::Mat", "cv::Mat_"].contains(&ty.name())
}

pub fn is_expression(ty: &Ty) -> bool {
    ty.name() == "cv::MatExpr"
}

/// `InputArray` and its like, which refer to what they are made from.
pub fn is_proxy(ty: &Ty) -> bool {
    is_among(ty.name(), PROXIES)
}

pub fn is_value_type(ty: &Ty) -> bool {
    is_among(ty.name(), VALUE_TYPES)
}

/// The items of an array, or of a vector with the standard allocator.
pub fn item(ty: &Ty) -> Option<&Ty> {
    match (ty, ty.name()) {
        (Ty::Array(item, _), _) => Some(item),
        (Ty::Class(class), "std::array" | "std::initializer_list") => class.arguments.first(),
        (Ty::Class(class), "std::vector") => match &class.arguments[..] {
            [item, allocator] if allocator.name() == "std::allocator" => Some(item),
            _ => None,
        },
        _ => None,
    }
}

/// An image, or an array or a vector of them.
pub fn holds_images(ty: &Ty) -> bool {
    is_image(
        item(ty)
            .filter(|_| ty.name() != "std::initializer_list")
            .unwrap_or(ty),
    )
}

fn is_string(ty: &Ty) -> bool {
    let arguments = ty.class().map(|it| &it.arguments[..]);
    ty.name() == "std::basic_string"
        && matches!(arguments, Some([Ty::Int(Int { bits: 8, .. }), _, allocator]) if allocator.name() == "std::allocator")
}

/// Whether its end, or its change, frees memory and does nothing else. The recorder can tell which.
pub fn owns_memory(ty: &Ty) -> bool {
    let is_plain = |it: &Ty| it.is_number() && *it != Ty::Int(Int::BOOL) || is_value_type(it);
    is_image(ty)
        || is_string(ty)
        || ty.name() != "std::initializer_list"
            && item(ty)
                .is_some_and(|it| owns_memory(it) || ty.name() == "std::vector" && is_plain(it))
}

/// Whether an object's end runs none of the program's code.
pub fn ends_quietly(ty: &Ty) -> bool {
    let is_comma_list = ["cv::MatCommaInitializer_", "cv::MatIterator_"].contains(&ty.name());
    ty.is_trivial()
        || owns_memory(ty)
        || is_expression(ty)
        || is_comma_list
        || ty.name() == "std::allocator"
}

/// The type of a `Mat_`'s pixels.
pub fn fixed_type(ty: &Ty) -> Option<PixelType> {
    let pixel = ty
        .class()
        .filter(|it| it.name == "cv::Mat_")?
        .arguments
        .first()?;
    let channel = match pixel.class() {
        Some(class) if class.name == "cv::Vec" => class.arguments.first()?,
        _ => pixel,
    };
    let depth = match channel {
        Ty::Int(Int {
            bits: 8,
            signed: false,
        }) => super::CvDepth::U8,
        Ty::Int(Int {
            bits: 16,
            signed: false,
        }) => super::CvDepth::U16,
        Ty::Int(Int {
            bits: 16,
            signed: true,
        }) => super::CvDepth::I16,
        Ty::Real(4) => super::CvDepth::F32,
        Ty::Real(8) => super::CvDepth::F64,
        _ => return None,
    };
    Some(PixelType::new(depth, pixel.bytes() / channel.bytes())).filter(|it| it.channels <= 4)
}

/// What a call of a function that is not the program's does.
#[derive(Clone, Copy)]
pub enum Meaning {
    Listed(&'static Row),
    /// It makes a `MatExpr`, and does this with any that it is given.
    Folds(Context),
    /// It makes an image of its `MatExpr`.
    Evaluates,
    /// It reads only the header of its image.
    Queries,
    /// It touches no pixels of an image that exists, though its result may lead to some.
    Inert,
    /// The same, but it may free memory that its operands hold.
    Frees,
    /// It makes a `Mat_` of an image that may have another type.
    Retypes,
    /// It writes numbers and literal text to a standard stream.
    Prints,
    Unknown,
}

/// The class and the last part of a callee's name.
pub fn name_parts(call: &Call) -> (&str, &str) {
    call.callee
        .name
        .rsplit_once("::")
        .unwrap_or(("", &call.callee.name))
}

pub fn without_casts(expr: &Expr) -> &Expr {
    match &expr.kind {
        ExprKind::Cast(inner) => without_casts(inner),
        _ => expr,
    }
}

/// Whether it throws, or ends the program.
pub fn never_returns(expr: &Expr) -> bool {
    let is_failure = |it: &Call| {
        it.callee.origin != Origin::Own
            && is_among(&it.callee.name, "cv::error abort std::abort __assert_fail")
    };
    matches!(expr.kind, ExprKind::Throw(_)) || expr.call().is_some_and(is_failure)
}

/// Whether it is a function of OpenCV's that runs none of the program's code.
pub fn never_calls_back(call: &Call) -> bool {
    let (class, name) = name_parts(call);
    let mut lists = [KEEP_TYPE, MAKE_GREY, KEEP_IMAGE, OTHERS].into_iter();
    call.callee.origin == Origin::Library && class == "cv" && lists.any(|it| is_among(name, it))
}

fn is_literal(expr: &Expr) -> bool {
    matches!(without_casts(expr).kind, ExprKind::Literal)
}

/// `result` is the type of the call.
pub fn meaning(call: &Call, result: &Ty) -> Meaning {
    let (class, name) = name_parts(call);
    let object = call.object.as_ref().map(|it| &it.ty);
    let is_list = |it: &Expr| matches!(without_casts(it).kind, ExprKind::List(_));
    if let Some(row) = row(&call.callee, object) {
        // Braces could also make the recorder's stand-in for the image.
        let is_ambiguous = name.starts_with("operator") && call.arguments.iter().any(is_list);
        return if is_ambiguous {
            Meaning::Unknown
        } else {
            Meaning::Listed(row)
        };
    }
    let types = || call.operands().map(|it| &it.ty);
    let is_plain = |ty: &Ty| ty.is_number() || is_value_type(ty) || *ty == Ty::Void;
    let is_own = call.callee.origin == Origin::Own;
    match class {
        _ if is_among(class, SMART_POINTERS) => {
            match is_among(name, "operator-> operator* operator get") {
                true => Meaning::Inert,
                false => Meaning::Unknown,
            }
        }
        _ if call.callee.is_memberwise
            && !is_image(result)
            && result.is_trivial()
            && result.may_be_pixels() =>
        {
            Meaning::Inert
        }
        _ if is_own => Meaning::Unknown,
        _ if types().any(is_expression) || is_expression(result) => of_expression(call, result),
        "cv::Mat" | "cv::Mat_" => of_image(call, result),
        _ if is_among(class, PROXIES) => {
            match call.callee.is_constructor || is_among(name, QUERIES) || name == "getMat" {
                true => Meaning::Inert,
                false => Meaning::Unknown,
            }
        }
        // Only a new image is filled by `<<` and commas.
        "cv" if name == "operator<<" && result.name() == "cv::MatCommaInitializer_" => {
            let image = without_casts(&call.arguments[0]).call();
            let is_new = |it: &Call| {
                it.callee.is_constructor && it.arguments.iter().all(|it| is_plain(&it.ty))
            };
            if image.is_some_and(is_new) {
                Meaning::Inert
            } else {
                Meaning::Unknown
            }
        }
        "cv::MatCommaInitializer_" => Meaning::Inert,
        "cv::MatSize" | "cv::MatShape" | "cv::MatStep" => Meaning::Inert,
        _ if is_among(class, VALUE_TYPES) || is_among(&call.callee.name, PURE) => {
            let result = item(result).unwrap_or(result);
            if types().all(is_plain) && (is_plain(result) || !is_among(class, VALUE_TYPES)) {
                Meaning::Inert
            } else {
                Meaning::Unknown
            }
        }
        "std" if name == "move" && call.arguments.len() == 1 => match owns_memory(result) {
            true => Meaning::Frees,
            false => Meaning::Inert,
        },
        "std" | "cv" if name == "swap" && types().all(is_image) => Meaning::Frees,
        "std::vector" | "std::array" | "std::basic_string" | "std::allocator" => {
            of_container(call, result)
        }
        "std"
            if is_among(name, "operator== operator!=")
                && call
                    .operands()
                    .all(|it| is_string(&it.ty) || is_literal(it)) =>
        {
            Meaning::Frees
        }
        _ if is_print(call) => Meaning::Prints,
        _ => Meaning::Unknown,
    }
}

fn of_expression(call: &Call, result: &Ty) -> Meaning {
    let (class, name) = name_parts(call);
    let is_matrix = |it: &&Expr| is_image(&it.ty) || is_expression(&it.ty);
    let (count, matrices) = (
        call.operands().count(),
        call.operands().filter(is_matrix).count(),
    );
    let is_usual = |it: &Expr| {
        is_matrix(&it)
            || it.ty.is_number()
            || is_proxy(&it.ty)
            || ["cv::Scalar_", "cv::Size_"].contains(&it.ty.name())
    };
    let is_temporary = |it: &Expr| !is_expression(&it.ty) || it.is_temporary();
    if !call.operands().all(|it| is_usual(it) && is_temporary(it)) {
        return Meaning::Unknown;
    }
    let starts_with_matrix = call.operands().next().is_some_and(|it| is_matrix(&it));
    Meaning::Folds(match (class, name) {
        ("cv::MatExpr", "operator") | ("cv::Mat_", "Mat_") | ("cv::_InputArray", "_InputArray") => {
            let is_typed = result.name() == "cv::Mat_";
            return match is_typed && fixed_type(result).is_none() {
                true => Meaning::Unknown,
                false => Meaning::Evaluates,
            };
        }
        ("cv::Mat" | "cv::Mat_", "zeros" | "ones") => Context::AsImage,
        ("cv::Mat" | "cv::MatExpr", "mul") => Context::AsFactor,
        ("cv", "operator+" | "operator-") if matrices == 2 => Context::AsTerm,
        ("cv", "operator+" | "operator-") => Context::UnderOffset,
        ("cv", "operator*") if matrices == 1 => Context::UnderScale,
        ("cv", "operator/") if matrices == 1 && starts_with_matrix => Context::UnderScale,
        ("cv", "abs") => Context::UnderAbs,
        ("cv", _)
            if count <= 2
                && is_among(
                    name,
                    "min max operator& operator| operator^ operator~ operator< operator<= operator> operator>= operator== operator!=",
                ) =>
        {
            Context::AsImage
        }
        _ => return Meaning::Unknown,
    })
}

fn of_image(call: &Call, result: &Ty) -> Meaning {
    let (class, name) = name_parts(call);
    let first = call.arguments.first().map(|it| &it.ty);
    let is_retyped = class == "cv::Mat_" && first.is_some_and(|it| it.name() == "cv::Mat");
    let is_plain = |it: &Expr| {
        it.ty.is_number()
            || it.ty == Ty::Pointer
            || is_value_type(&it.ty)
            || is_image(&it.ty)
            || it.ty.name() == "cv::MatCommaInitializer_"
    };
    // Another `Mat_` may have another type, and a `Vec` or a `Matx` is copied from.
    let is_converted =
        class == "cv::Mat_" && first.is_some_and(|it| it.name() == "cv::Mat_" && it != result);
    match name {
        _ if !call.arguments.iter().all(is_plain) || is_converted => Meaning::Unknown,
        "Mat_" | "operator=" if is_retyped => match fixed_type(result) {
            Some(_) if call.arguments.len() == 1 => Meaning::Retypes,
            _ => Meaning::Unknown,
        },
        _ if call.callee.is_constructor => Meaning::Inert,
        "operator=" if first.is_some_and(is_image) => Meaning::Frees,
        "release" | "create" => Meaning::Frees,
        _ if is_among(name, QUERIES) => Meaning::Queries,
        _ if is_among(name, VIEWS) => Meaning::Inert,
        _ => Meaning::Unknown,
    }
}

fn of_container(call: &Call, result: &Ty) -> Meaning {
    let (_, name) = name_parts(call);
    let container = call.object.as_ref().map_or(result, |it| &it.ty);
    let is_plain = |it: &Expr| {
        let is_list =
            it.ty.name() == "std::initializer_list" && item(&it.ty).is_some_and(ends_quietly);
        it.ty.is_number()
            || is_value_type(&it.ty)
            || owns_memory(&it.ty)
            || is_literal(it)
            || is_list
            || it.ty.name() == "std::allocator"
    };
    // An image that is made in place may be converted, and a string's bytes may be an image's.
    let is_item = |it: &Expr| !is_image(&it.ty) || item(container) == Some(&it.ty);
    match name {
        _ if !call.arguments.iter().all(|it| is_plain(it) && is_item(it)) => Meaning::Unknown,
        _ if is_among(name, ACCESSORS) => Meaning::Inert,
        "data" if holds_images(container) => Meaning::Inert,
        _ if !ends_quietly(container) => Meaning::Unknown,
        _ if call.callee.is_constructor || is_among(name, MUTATORS) => Meaning::Frees,
        _ => Meaning::Unknown,
    }
}

fn is_print(call: &Call) -> bool {
    let is_text = |it: &Expr| {
        it.ty.is_number()
            || is_literal(it)
            || ["cv::Size_", "cv::Point_", "cv::Rect_", "cv::Scalar_"].contains(&it.ty.name())
    };
    let operands = Vec::from_iter(call.operands());
    let is_stream = |it: &Expr| match &without_casts(it).kind {
        ExprKind::StandardStream => true,
        ExprKind::Call(earlier) => is_print(earlier),
        _ => false,
    };
    match (name_parts(call), &operands[..]) {
        (("", "printf" | "puts"), [format, rest @ ..]) => {
            is_literal(format) && rest.iter().all(|it| is_text(it))
        }
        (("", "fprintf"), [stream, format, rest @ ..]) => {
            is_stream(stream) && is_literal(format) && rest.iter().all(|it| is_text(it))
        }
        ((_, "operator<<"), [stream, value]) => {
            call.callee.origin != Origin::Own && is_stream(stream) && is_text(value)
        }
        _ => false,
    }
}
