//! The calls that are fused.

use freia_graph::Prim;

use super::arithmetic::Operation::{AbsDiff, Add, Multiply, Plain, Subtract};
use super::arithmetic::{Binary, binary, not};
use super::call::{Call, Expanded};
use super::numbers::At;
use super::{Argument, Image, Number, Operand, channels, colour, conversion, expression, filters};
use super::{CvDepth, PixelType, TypeSet, measures, morphology, smoothing, thresholds};
use crate::frontend::cpp::tree::{Declaration, Origin, Parameter, Passing, Ty};

type Expand = fn(&mut Call) -> Expanded;
type Record = fn(Vec<Argument>, Expand) -> Vec<Part>;

/// How the program's call is led to the recorder.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// By a wrapper that is made from the function's declaration.
    Generated,
    /// By one in `templates/cpp/calls/`.
    Written,
    /// By a stand-in for its first operand.
    Method,
}

pub struct Row {
    /// Without its namespace.
    pub name: &'static str,
    /// A letter for each operand, and first for a method's object.
    ///
    /// | Letter | Operand |
    /// |---|---|
    /// | `I`, `T`, `K` | An input; one that is a kernel or a table; a mask |
    /// | `O`, `U` | An output that is overwritten unless there is a mask; one that is read too |
    /// | `n`, `s`, `p`, `c`, `*` | A number, a size, a point, a `Scalar`, a pointer |
    /// | `E` | An expression |
    pub signature: &'static str,
    pub form: Form,
    /// Its value is that of a measure.
    pub is_measure: bool,
    expand: Expand,
    record: Option<Record>,
}

/// One recorded call. A call in the program may be a measure and then another.
pub struct Part {
    /// Added to the number of the call's site.
    pub site: usize,
    pub arguments: Vec<Argument>,
    pub(super) expand: Expand,
    /// Where the operand is that asks for an algorithm, if this version has one.
    pub(super) hint: Option<usize>,
}

impl Part {
    fn new(site: usize, arguments: Vec<Argument>, expand: Expand) -> Part {
        Part {
            site,
            arguments,
            expand,
            hint: None,
        }
    }
}

const fn function(name: &'static str, signature: &'static str, expand: Expand) -> Row {
    Row {
        name,
        signature,
        form: Form::Generated,
        is_measure: false,
        expand,
        record: None,
    }
}

const fn written(name: &'static str, signature: &'static str, expand: Expand) -> Row {
    Row {
        form: Form::Written,
        ..function(name, signature, expand)
    }
}

const fn measure(name: &'static str, signature: &'static str, expand: Expand) -> Row {
    Row {
        is_measure: true,
        ..written(name, signature, expand)
    }
}

const fn method(name: &'static str, signature: &'static str, expand: Expand) -> Row {
    Row {
        form: Form::Method,
        ..function(name, signature, expand)
    }
}

/// `a += b` and its like.
const fn update(name: &'static str, signature: &'static str, expand: Expand) -> Row {
    method(name, signature, expand).recorded(|it, expand| picked(&it, &[0, 1, 0], expand))
}

const PAIR: Binary = Binary::new(0, 1, 2);
const MASKED: Binary = Binary {
    mask: Some(3),
    ..PAIR
};
const TYPED: Binary = Binary {
    depth: Some(4),
    ..MASKED
};
const WEIGHTED: Binary = Binary {
    depth: Some(6),
    ..Binary::new(0, 2, 5)
};

/// The evaluation of a `MatExpr`, whose operands [`expression::operands`] gives.
pub static EXPRESSION: Row = method("Mat::operator=", "OE", expression::assign);

#[rustfmt::skip]
static ROWS: &[Row] = &[
    function("erode",              "IOTpnnc",   |it| morphology::morphology(it, morphology::ERODE, 2)),
    function("dilate",             "IOTpnnc",   |it| morphology::morphology(it, morphology::DILATE, 2)),
    function("morphologyEx",       "IOnTpnnc",  morphology::morphology_ex),
    function("cvtColor",           "IOnn",      colour::cvt_color),
    function("extractChannel",     "IOn",       channels::extract_channel),
    function("LUT",                "ITO",       channels::look_up),
    function("inRange",            "IIIO",      thresholds::in_range),
    function("compare",            "IIOn",      |it| thresholds::compare(it, [0, 1, 2], None, At(3, 0))),
    function("add",                "IIOKn",     |it| binary(it, Add, TYPED)),
    function("subtract",           "IIOKn",     |it| binary(it, Subtract, TYPED)),
    function("absdiff",            "IIO",       |it| binary(it, AbsDiff, PAIR)),
    function("multiply",           "IIOnn",     |it| binary(it, Multiply(3), Binary { depth: Some(4), ..PAIR })),
    function("min",                "IIO",       |it| binary(it, Plain(Prim::Min), PAIR)),
    function("max",                "IIO",       |it| binary(it, Plain(Prim::Max), PAIR)),
    function("bitwise_and",        "IIOK",      |it| binary(it, Plain(Prim::And), MASKED)),
    function("bitwise_or",         "IIOK",      |it| binary(it, Plain(Prim::Or), MASKED)),
    function("bitwise_xor",        "IIOK",      |it| binary(it, Plain(Prim::Xor), MASKED)),
    function("bitwise_not",        "IOK",       |it| not(it, 0, 1, Some(2))),
    function("addWeighted",        "InInnOn",   |it| conversion::add_weighted(it, WEIGHTED, [1, 3, 4].map(At::from), false)),
    function("accumulateWeighted", "IUnK",      conversion::accumulate_weighted),
    function("convertScaleAbs",    "IOnn",      conversion::convert_scale_abs),
    function("GaussianBlur",       "IOsnnn",    smoothing::gaussian_blur),
    function("blur",               "IOspn",     |it| smoothing::box_filter(it, 2, None, 4)),
    function("boxFilter",          "IOnspnn",   |it| smoothing::box_filter(it, 3, Some([2, 5]), 6)),
    function("medianBlur",         "IOn",       smoothing::median_blur),
    function("Sobel",              "IOnnnnnnn", |it| filters::sobel(it, Some(5), 6)),
    function("Scharr",             "IOnnnnnn",  |it| filters::sobel(it, None, 5)),
    function("Laplacian",          "IOnnnnn",   filters::laplacian),
    function("filter2D",           "IOnTpnn",   filters::filter_2d),

    written("adaptiveThreshold",   "IOnnnnn",   thresholds::adaptive_threshold),
    written("threshold",           "IOnnn",     thresholds::threshold).recorded(threshold),
    written("equalizeHist",        "IO",        channels::look_up).recorded(equalize_hist),
    written("normalize",           "IOnnnnK",   conversion::convert_to).recorded(normalize),
    written("split",               "IO",        channels::split).recorded(split),
    written("split",               "I*",        channels::split).recorded(split),
    written("merge",               "IO",        channels::merge).recorded(merge),
    written("merge",               "*nO",       channels::merge).recorded(merge),

    measure("countNonZero",        "I",         measures::count_non_zero),
    measure("sum",                 "I",         measures::sum),
    measure("mean",                "IK",        measures::mean),
    measure("meanStdDev",          "IUUK",      measures::mean_std_dev).recorded(mean_std_dev),
    measure("minMaxLoc",           "I****K",    measures::min_max_loc).recorded(min_max_loc),

    method("Mat::copyTo",          "IO",        channels::copy).recorded(unmasked),
    method("Mat::copyTo",          "IOK",       channels::copy),
    method("Mat::clone",           "I",         channels::copy).recorded(unmasked),
    method("Mat_::clone",          "I",         channels::copy).recorded(unmasked),
    method("Mat::convertTo",       "IOnnn",     conversion::convert_to),
    method("Mat::setTo",           "OIK",       channels::set_to),
    method("Mat::operator=",       "Oc",        channels::set_to).recorded(unmasked),
    update("operator+=",           "UI",        |it| binary(it, Add, PAIR)),
    update("operator-=",           "UI",        |it| binary(it, Subtract, PAIR)),
    update("operator&=",           "UI",        |it| binary(it, Plain(Prim::And), PAIR)),
    update("operator|=",           "UI",        |it| binary(it, Plain(Prim::Or), PAIR)),
    update("operator^=",           "UI",        |it| binary(it, Plain(Prim::Xor), PAIR)),
    method("operator*=",           "Un",        conversion::convert_to).recorded(|it, expand| scaled(it, |x| x, expand)),
    method("operator/=",           "Un",        conversion::convert_to).recorded(|it, expand| scaled(it, f64::recip, expand)),
];

/// The row of a function, or of a method on an object of type `object`.
pub fn row(callee: &Declaration, object: Option<&Ty>) -> Option<&'static Row> {
    let name = callee
        .name
        .strip_prefix("cv::")
        .filter(|_| callee.origin == Origin::Library)?;
    let parameters = &callee.parameters[..];
    if name.ends_with("::operator=") && parameters.first()?.ty.name() == "cv::MatExpr" {
        return object
            .is_some_and(super::api::is_image)
            .then_some(&EXPRESSION);
    }
    ROWS.iter().filter(|it| it.name == name).find(|row| {
        let letters = &row.signature.as_bytes()[usize::from(object.is_some())..];
        let is_image = super::api::is_image(
            object
                .or(parameters.first().map(|it| &it.ty))
                .unwrap_or(&Ty::Other),
        );
        let has_hint = row.form == Form::Generated
            && parameters.len() == letters.len() + 1
            && parameters[letters.len()].name == "hint";
        (parameters.len() == letters.len() || has_hint)
            && (row.form != Form::Method || is_image)
            && letters
                .iter()
                .zip(parameters)
                .all(|(&letter, it)| fits(letter, it, row))
    })
}

fn fits(letter: u8, parameter: &Parameter, row: &Row) -> bool {
    let is_image = super::api::is_image(&parameter.ty);
    match (letter, parameter.ty.name()) {
        (b'I', "cv::Scalar_" | "cv::MatExpr") => row.form == Form::Method,
        (b'I' | b'T' | b'K', name) => name == "cv::_InputArray" || is_image,
        (b'O' | b'U', "cv::_OutputArray" | "cv::_InputOutputArray") => true,
        (b'O', _) => is_image && parameter.passing == Passing::Reference,
        (b'U', _) => is_image,
        (b'n', _) => parameter.ty.is_number(),
        (b'*', _) => parameter.ty == Ty::Pointer,
        (letter, name) => [
            (b's', "cv::Size_"),
            (b'p', "cv::Point_"),
            (b'c', "cv::Scalar_"),
        ]
        .contains(&(letter, name)),
    }
}

impl Row {
    const fn recorded(self, record: Record) -> Row {
        Row {
            record: Some(record),
            ..self
        }
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        let last_words = ROWS.iter().filter_map(|it| it.name.rsplit("::").next());
        last_words.filter(|it| !it.starts_with("operator"))
    }

    /// Whether it returns a new image, which is then its last argument.
    pub fn returns_image(&self) -> bool {
        self.name.ends_with("clone")
    }

    /// Whether the recorder may run the waiting calls for it.
    pub fn may_measure(&self) -> bool {
        self.is_measure || ["threshold", "equalizeHist", "normalize"].contains(&self.name)
    }

    /// The types that its output may have, for a call that is left to OpenCV.
    pub fn result_types(&self, callee: &Declaration, arguments: &[Argument]) -> TypeSet {
        let source = arguments.iter().find_map(|it| match &it.operand {
            Operand::Image(image) => Some(image.types),
            _ => None,
        });
        let given = &arguments[usize::from(self.name.contains("::"))..];
        let mut named = callee.parameters.iter().zip(given);
        let code = named
            .find(|(it, _)| ["ddepth", "dtype", "rtype"].contains(&&*it.name))
            .map_or(Some(-1.0), |(_, it)| first_number(it).guess());
        let depth = match (self.name, code) {
            ("inRange", _) => return TypeSet::of([PixelType::GREY]),
            ("compare" | "convertScaleAbs", _) => Some(CvDepth::U8),
            ("cvtColor" | "split" | "merge" | "extractChannel" | "LUT", _) | (_, None) => None,
            (_, Some(..0.0)) => return source.unwrap_or(TypeSet::ANY),
            (_, Some(code)) => CvDepth::of_code(code as i64 & 7),
        };
        source.zip(depth).map_or(TypeSet::ANY, |(source, depth)| {
            TypeSet::of(source.iter().map(|it| PixelType::new(depth, it.channels)))
        })
    }

    /// What the recorder makes of the program's arguments.
    pub fn parts(&self, arguments: Vec<Argument>) -> Vec<Part> {
        match self.record {
            Some(record) => record(arguments, self.expand),
            None => vec![Part {
                hint: (self.form == Form::Generated).then_some(self.signature.len()),
                ..Part::new(0, arguments, self.expand)
            }],
        }
    }
}

fn pick(all: &[Argument], order: &[usize]) -> Vec<Argument> {
    order.iter().map(|&at| all[at].clone()).collect()
}

fn picked(all: &[Argument], order: &[usize], expand: Expand) -> Vec<Part> {
    vec![Part::new(0, pick(all, order), expand)]
}

fn known(value: f64) -> Argument {
    Argument::number(Number::Known(value), "")
}

fn first_number(argument: &Argument) -> Number {
    match &argument.operand {
        Operand::Numbers(all) => all[0],
        _ => Number::UNKNOWN,
    }
}

fn unmasked(mut all: Vec<Argument>, expand: Expand) -> Vec<Part> {
    all.push(Argument::new(Operand::Absent, ""));
    vec![Part::new(0, all, expand)]
}

fn scaled(all: Vec<Argument>, factor: fn(f64) -> f64, expand: Expand) -> Vec<Part> {
    let known_factor = first_number(&all[1]).known().map(factor);
    let factor = Argument::number(
        known_factor.map_or(Number::UNKNOWN, Number::Known),
        &all[1].name,
    );
    let arguments = vec![
        all[0].clone(),
        all[0].clone(),
        known(-1.0),
        factor,
        known(0.0),
    ];
    vec![Part::new(0, arguments, expand)]
}

fn threshold(mut all: Vec<Argument>, expand: Expand) -> Vec<Part> {
    let Some(kind) = first_number(&all[4])
        .guess()
        .map(|it| it as i64)
        .filter(|it| it & !7 != 0)
    else {
        return vec![Part::new(0, all, expand)];
    };
    let level = Part::new(1, pick(&all, &[0, 4]), measures::automatic_level);
    all[2] = Argument::number(Number::UNKNOWN, "the automatic level");
    all[4] = known((kind & 7) as f64);
    vec![level, Part::new(0, all, expand)]
}

fn equalize_hist(mut all: Vec<Argument>, expand: Expand) -> Vec<Part> {
    let table = Part::new(1, pick(&all, &[0]), measures::equalisation);
    all.insert(
        1,
        Argument::new(Operand::Image(Image::unknown(0)), "the equalising table"),
    );
    vec![table, Part::new(0, all, expand)]
}

fn normalize(all: Vec<Argument>, expand: Expand) -> Vec<Part> {
    let factors = Part::new(1, pick(&all, &[0, 2, 3, 4, 5, 6]), measures::normalisation);
    let mut arguments = pick(&all, &[0, 1, 5]);
    arguments
        .extend(["the scale", "the shift"].map(|name| Argument::number(Number::UNKNOWN, name)));
    vec![factors, Part::new(0, arguments, expand)]
}

fn items(list: &Argument) -> &[Argument] {
    match &list.operand {
        Operand::List(items) => items,
        _ => &[],
    }
}

fn split(all: Vec<Argument>, expand: Expand) -> Vec<Part> {
    vec![Part::new(0, [&all[..1], items(&all[1])].concat(), expand)]
}

fn merge(all: Vec<Argument>, expand: Expand) -> Vec<Part> {
    let (planes, result) = (items(&all[0]), &all[all.len() - 1..]);
    let count = first_number(&all[1])
        .known()
        .map_or(planes.len(), |it| it as usize);
    vec![Part::new(
        0,
        [result, planes.get(..count).unwrap_or_default()].concat(),
        expand,
    )]
}

fn mean_std_dev(mut all: Vec<Argument>, expand: Expand) -> Vec<Part> {
    all.push(known(0.0));
    picked(&all, &[0, 3, 4], expand)
}

fn min_max_loc(mut all: Vec<Argument>, expand: Expand) -> Vec<Part> {
    let has_places = all[3..5]
        .iter()
        .any(|it| !matches!(it.operand, Operand::Absent));
    all.push(known(has_places.into()));
    picked(&all, &[0, 5, 6], expand)
}
