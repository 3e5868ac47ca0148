//! The `opencv` crate: which of its functions stand for the rows of the table, and how to call those.

use std::collections::HashMap;
use std::rc::Rc;

use freia_graph::{Int, Span};

use super::{Form, Row, Version, api, row};
use crate::frontend::cpp::tree::{Class, Declaration, Origin, Parameter, Passing, Ty};

/// The last release of each series of the crate that was tested, as `0.minor.patch`. The earlier ones of
/// a series have the same interface.
const RELEASES: &[(u32, u32)] = &[
    (94, 4),
    (95, 1),
    (96, 0),
    (97, 2),
    (98, 2),
    (99, 1),
    (100, 1),
    (101, 1),
];

/// What to do about any other.
pub const TESTED: &str = "use a version from 0.94.0 to 0.101.1";

pub fn is_tested(version: &str) -> bool {
    let numbers = Option::<Vec<u32>>::from_iter(version.split('.').map(|it| it.parse().ok()));
    matches!(numbers.as_deref(), Some(&[0, minor, patch]) if RELEASES.iter().any(|it| it.0 == minor && patch <= it.1))
}

/// A function or a method of the crate. Its form that ends in `_def` leaves out those with defaults.
pub struct Binding {
    /// With its module, or `Mat` for a method.
    pub path: &'static str,
    /// The name of its row.
    name: &'static str,
    /// As a row's signature, but a number is `i` for an `int`, `t` for a type's code, `d` or `b`, and a
    /// pointer is `*` to a `double` or `P` to a point.
    letters: &'static str,
    /// Those of the last parameters. One value serves for all the numbers of a point or a `Scalar`, and a
    /// mask or a pointer is left out.
    defaults: &'static [f64],
    pub result: Returned,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Returned {
    Nothing,
    Integer,
    Real,
    Scalar,
    Image,
}

const fn binding(
    path: &'static str,
    name: &'static str,
    letters: &'static str,
    defaults: &'static [f64],
) -> Binding {
    Binding {
        path,
        name,
        letters,
        defaults,
        result: Returned::Nothing,
    }
}

const NONE: f64 = 0.0;
const BORDER_DEFAULT: f64 = 4.0;
const MORPHOLOGY: &[f64] = &[-1.0, 1.0, 0.0, f64::MAX];
const DERIVATIVE: &[f64] = &[1.0, 0.0, BORDER_DEFAULT];

#[rustfmt::skip]
static BINDINGS: &[Binding] = &[
    binding("imgproc::erode",               "erode",              "IOTpiic",   MORPHOLOGY),
    binding("imgproc::dilate",              "dilate",             "IOTpiic",   MORPHOLOGY),
    binding("imgproc::morphology_ex",       "morphologyEx",       "IOiTpiic",  MORPHOLOGY),
    binding("imgproc::cvt_color",           "cvtColor",           "IOii",      &[0.0]),
    binding("imgproc::accumulate_weighted", "accumulateWeighted", "IUdK",      &[NONE]),
    binding("imgproc::gaussian_blur",       "GaussianBlur",       "IOsddi",    &[0.0, BORDER_DEFAULT]),
    binding("imgproc::blur",                "blur",               "IOspi",     &[-1.0, BORDER_DEFAULT]),
    binding("imgproc::box_filter",          "boxFilter",          "IOtspbi",   &[-1.0, 1.0, BORDER_DEFAULT]),
    binding("imgproc::median_blur",         "medianBlur",         "IOi",       &[]),
    binding("imgproc::sobel",               "Sobel",              "IOtiiiddi", &[3.0, 1.0, 0.0, BORDER_DEFAULT]),
    binding("imgproc::scharr",              "Scharr",             "IOtiiddi",  DERIVATIVE),
    binding("imgproc::laplacian",           "Laplacian",          "IOtiddi",   &[1.0, 1.0, 0.0, BORDER_DEFAULT]),
    binding("imgproc::filter_2d",           "filter2D",           "IOtTpdi",   &[-1.0, 0.0, BORDER_DEFAULT]),
    binding("imgproc::adaptive_threshold",  "adaptiveThreshold",  "IOdiiid",   &[]),
    binding("imgproc::threshold",           "threshold",          "IOddi",     &[]).gives(Returned::Real),
    binding("imgproc::equalize_hist",       "equalizeHist",       "IO",        &[]),

    binding("core::extract_channel",        "extractChannel",     "IOi",       &[]),
    binding("core::lut",                    "LUT",                "ITO",       &[]),
    binding("core::in_range",               "inRange",            "IIIO",      &[]),
    binding("core::compare",                "compare",            "IIOi",      &[]),
    binding("core::add",                    "add",                "IIOKt",     &[NONE, -1.0]),
    binding("core::subtract",               "subtract",           "IIOKt",     &[NONE, -1.0]),
    binding("core::absdiff",                "absdiff",            "IIO",       &[]),
    binding("core::multiply",               "multiply",           "IIOdt",     &[1.0, -1.0]),
    binding("core::min",                    "min",                "IIO",       &[]),
    binding("core::max",                    "max",                "IIO",       &[]),
    binding("core::bitwise_and",            "bitwise_and",        "IIOK",      &[NONE]),
    binding("core::bitwise_or",             "bitwise_or",         "IIOK",      &[NONE]),
    binding("core::bitwise_xor",            "bitwise_xor",        "IIOK",      &[NONE]),
    binding("core::bitwise_not",            "bitwise_not",        "IOK",       &[NONE]),
    binding("core::add_weighted",           "addWeighted",        "IdIddOt",   &[-1.0]),
    binding("core::convert_scale_abs",      "convertScaleAbs",    "IOdd",      &[1.0, 0.0]),
    binding("core::normalize",              "normalize",          "IOdditK",   &[1.0, 0.0, 4.0, -1.0, NONE]),
    binding("core::split",                  "split",              "IO",        &[]),
    binding("core::merge",                  "merge",              "IO",        &[]),
    binding("core::count_non_zero",         "countNonZero",       "I",         &[]).gives(Returned::Integer),
    binding("core::sum_elems",              "sum",                "I",         &[]).gives(Returned::Scalar),
    binding("core::mean",                   "mean",               "IK",        &[NONE]).gives(Returned::Scalar),
    binding("core::mean_std_dev",           "meanStdDev",         "IUUK",      &[NONE]),
    binding("core::min_max_loc",            "minMaxLoc",          "I**PPK",    &[NONE; 4]),

    binding("Mat::copy_to",                 "Mat::copyTo",        "IO",        &[]),
    binding("Mat::copy_to_masked",          "Mat::copyTo",        "IOK",       &[]),
    binding("Mat::clone",                   "Mat::clone",         "I",         &[]).gives(Returned::Image),
    binding("Mat::try_clone",               "Mat::clone",         "I",         &[]).gives(Returned::Image),
    binding("Mat::convert_to",              "Mat::convertTo",     "IOtdd",     &[1.0, 0.0]),
    binding("Mat::set_to",                  "Mat::setTo",         "OIK",       &[NONE]).gives(Returned::Image),
    binding("Mat::set_scalar",              "Mat::operator=",     "Oc",        &[]),
];

/// One call of a [`Binding`].
#[derive(Clone, Copy)]
pub struct BoundCall {
    pub binding: &'static Binding,
    /// How many operands it is given, with the receiver.
    pub given: usize,
}

impl Binding {
    const fn gives(self, result: Returned) -> Binding {
        Binding { result, ..self }
    }

    /// The module or the type, and the name.
    pub fn parts(&self) -> (&'static str, &'static str) {
        self.path.split_once("::").expect("it has both")
    }

    /// By a name that may end in `_def`.
    pub fn named(name: &str) -> Option<&'static Binding> {
        let short = name.strip_suffix("_def");
        let fits = |it: &&Binding| it.parts().1 == short.unwrap_or(name);
        let found = BINDINGS.iter().find(fits)?;
        (short.is_none() || !found.defaults.is_empty()).then_some(found)
    }

    pub fn is_method(&self) -> bool {
        self.parts().0 == "Mat"
    }

    /// `None` unless a call by this name takes so many operands.
    pub fn call(&'static self, name: &str, given: usize, version: Version) -> Option<BoundCall> {
        let has_hint = ["cvtColor", "GaussianBlur"].contains(&self.name)
            && (version.major, version.minor) >= (4, 11);
        let expected = match name.ends_with("_def") {
            true => self.letters.len() - self.defaults.len(),
            false => self.letters.len() + usize::from(has_hint),
        };
        (given == expected).then_some(BoundCall {
            binding: self,
            given,
        })
    }
}

/// One of OpenCV's classes, as the front end for C++ would give it.
pub fn class(name: &str, arguments: &[Ty]) -> Ty {
    let has_pointer = !api::is_among(name, api::VALUE_TYPES);
    Ty::Class(Rc::new(Class {
        name: name.to_owned(),
        arguments: arguments.to_vec(),
        bytes: 0,
        has_pointer,
        is_trivial: !has_pointer,
    }))
}

/// A function of OpenCV's or of the standard library, likewise.
pub fn declaration(name: &str, parameters: Vec<Parameter>) -> Declaration {
    let mut parts = name.rsplit("::");
    Declaration {
        name: name.to_owned(),
        origin: Origin::Library,
        parameters,
        parameter_list: Span::default(),
        returns_reference: false,
        is_constructor: parts.next() == parts.next(),
        is_const_method: false,
        is_memberwise: false,
        symbol: None,
    }
}

/// A parameter's type in C++ and in the tree.
fn parameter_type(letter: u8) -> (&'static str, Ty) {
    let int = Ty::Int(Int::I32);
    match letter {
        b'I' | b'T' | b'K' => ("InputArray", class("cv::_InputArray", &[])),
        b'O' => ("OutputArray", class("cv::_OutputArray", &[])),
        b'U' => ("InputOutputArray", class("cv::_InputOutputArray", &[])),
        b's' => ("Size", class("cv::Size_", &[int])),
        b'p' => ("Point", class("cv::Point_", &[int])),
        b'c' => ("Scalar", class("cv::Scalar_", &[Ty::Real(8)])),
        b'*' => ("double *", Ty::Pointer),
        b'P' => ("Point *", Ty::Pointer),
        b'd' => ("double", Ty::Real(8)),
        b'b' => ("bool", Ty::Int(Int::BOOL)),
        b'h' => ("AlgorithmHint", int),
        _ => ("int", int),
    }
}

impl BoundCall {
    /// The letter of each operand in C++, with its default if the call leaves it out.
    pub fn operands(&self) -> impl Iterator<Item = (u8, Option<f64>)> + use<> {
        let (
            Binding {
                letters, defaults, ..
            },
            given,
        ) = (self.binding, self.given);
        let hint = (given > letters.len()).then_some(b'h');
        let default =
            move |at: usize| (at >= given).then(|| defaults[at + defaults.len() - letters.len()]);
        (letters.bytes().chain(hint).enumerate()).map(move |(at, letter)| (letter, default(at)))
    }

    fn parameters(&self) -> impl Iterator<Item = (String, &'static str, Ty)> {
        let all = self
            .operands()
            .enumerate()
            .skip(self.binding.is_method().into());
        all.map(|(at, (letter, _))| {
            let name = match letter {
                b't' => "dtype".to_owned(),
                b'h' => "hint".to_owned(),
                _ => format!("operand{at}"),
            };
            let (spelling, ty) = parameter_type(letter);
            (name, spelling, ty)
        })
    }

    pub fn declaration(&self) -> Declaration {
        let parameter = |(name, _, ty)| Parameter {
            name,
            ty,
            passing: Passing::ConstReference,
        };
        let name = format!("cv::{}", self.binding.name);
        declaration(&name, self.parameters().map(parameter).collect())
    }

    /// The text between the parentheses of that.
    pub fn parameter_list(&self) -> String {
        let all = self
            .parameters()
            .map(|(name, spelling, _)| format!("{spelling} {name}"));
        Vec::from_iter(all).join(", ")
    }

    pub fn row(&self) -> &'static Row {
        let object = self.binding.is_method().then(|| class("cv::Mat", &[]));
        row(&self.declaration(), object.as_ref()).expect("each binding names a row")
    }

    /// The name of the wrapper that leads it to the recorder.
    pub fn wrapper(&self) -> String {
        match self.row().form {
            Form::Generated => format!("{}_of_{}", self.binding.name, self.operands().count()),
            _ => self.binding.name.to_owned(),
        }
    }

    /// The C++ that makes it, on the operands `a`, and puts its value in `outcome`.
    pub fn text(&self) -> String {
        let operand = |(at, (letter, default)): (usize, (u8, Option<f64>))| {
            let ty = parameter_type(letter).0;
            match (letter, default) {
                (b'I' | b'T' | b'K', None) => format!("a[{at}].input()"),
                (b'O' | b'U', None) => format!("a[{at}].output()"),
                (b's' | b'p' | b'c', None) => format!("a[{at}].{}()", ty.to_lowercase()),
                (b'*' | b'P', None) => format!("static_cast<{ty}>(a[{at}].object)"),
                (b'h', None) => format!("{ty}(int(a[{at}].numbers[0]))"),
                (_, None) => format!("{ty}(a[{at}].numbers[0])"),
                (b'K', _) => "noArray()".to_owned(),
                (b'*' | b'P', _) => "nullptr".to_owned(),
                (b'p', Some(it)) => format!("Point({it}, {it})"),
                (b'c', Some(it)) => format!("Scalar::all({it:e})"),
                (_, Some(it)) => format!("{ty}({it})"),
            }
        };
        let operands = Vec::from_iter(self.operands().enumerate().map(operand));
        let call = match self.binding.name.strip_prefix("Mat::") {
            Some(method) => format!(
                "on(site, a[0].as<Mat>()).{method}({})",
                operands[1..].join(", ")
            ),
            None => format!("{}(site, {})", self.wrapper(), operands.join(", ")),
        };
        match self.binding.result {
            Returned::Nothing => call,
            _ => format!("outcome = {call}"),
        }
    }
}

/// The values of OpenCV's constants, which the crate has under the same names.
pub struct Constants<'a> {
    values: HashMap<&'a str, f64>,
    channel_shift: u32,
}

impl<'a> Constants<'a> {
    /// Reads the lines of preprocessed headers that give an enumerator or a macro a number or a name.
    pub fn of(headers: &'a str, version: Version) -> Self {
        let mut values = HashMap::new();
        let definitions = headers
            .lines()
            .flat_map(|line| match line.strip_prefix("#define ") {
                Some(rest) => Vec::from_iter(rest.split_once(' ')),
                None => Vec::from_iter(
                    line.split([',', '{', '}'])
                        .filter_map(|it| it.split_once('=')),
                ),
            });
        for (name, value) in definitions.filter(|it| it.0.trim().starts_with(char::is_uppercase)) {
            let value = value.trim();
            let number = value.parse::<i32>().ok().map(f64::from);
            values.extend(
                number
                    .or(values.get(value).copied())
                    .map(|it| (name.trim(), it)),
            );
        }
        Constants {
            values,
            channel_shift: version.channel_shift,
        }
    }

    pub fn get(&self, name: &str) -> Option<f64> {
        let with_channels = || {
            let (depth, channels) = name.rsplit_once('C')?;
            let more = (channels.parse::<u32>().ok()?.checked_sub(1)?) << self.channel_shift;
            Some(self.values.get(depth)? + f64::from(more))
        };
        self.values.get(name).copied().or_else(with_channels)
    }
}
