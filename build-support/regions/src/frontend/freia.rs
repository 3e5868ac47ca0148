//! The names of the FREIA API.

use crate::ir::{Callee, Check, Header, ImageCall, SizedCall};
use freia_graph::{Measure, Morph, Point};

pub const IMAGE_TYPE: &str = "freia_data2d";

const HEADER_FIELDS: [(&str, Header); 7] = [
    ("bpp", Header::Bits),
    ("width", Header::Width),
    ("height", Header::Height),
    ("xStartWa", Header::AreaX),
    ("yStartWa", Header::AreaY),
    ("widthWa", Header::AreaWidth),
    ("heightWa", Header::AreaHeight),
];

pub fn header_field(name: &str) -> Option<Header> {
    HEADER_FIELDS
        .iter()
        .find(|field| field.0 == name)
        .map(|field| field.1)
}

pub fn header_name(header: Header) -> &'static str {
    HEADER_FIELDS
        .iter()
        .find(|field| field.1 == header)
        .expect("every field is listed")
        .0
}

/// The entries of a kernel that the library defines.
pub fn kernel(name: &str) -> Option<[i128; 9]> {
    match name {
        "freia_morpho_kernel_4c" => Some([0, 1, 0, 1, 1, 1, 0, 1, 0]),
        "freia_morpho_kernel_6c" => Some([0, 1, 1, 1, 1, 1, 0, 1, 1]),
        "freia_morpho_kernel_8c" => Some([1; 9]),
        _ => None,
    }
}

pub fn callee(name: &str) -> Option<Callee> {
    match name.strip_prefix("freia_")?.split_once('_')? {
        ("aipo", operation) => atomic(operation).map(Callee::Image),
        ("cipo", operation) => composite(operation).map(Callee::Image),
        ("common", service) => common(service, name),
        _ => None,
    }
}

/// The operation of a method of the Rust API, which has the C name without its prefix.
pub fn operation(name: &str) -> Option<ImageCall> {
    atomic(name).or_else(|| composite(name))
}

fn point(name: &str) -> Option<Point> {
    Some(match name {
        "add" => Point::Add,
        "sub" => Point::Sub,
        "mul" => Point::Mul,
        "div" => Point::Div,
        "addsat" => Point::AddSat,
        "subsat" => Point::SubSat,
        "absdiff" => Point::AbsDiff,
        "inf" => Point::Inf,
        "sup" => Point::Sup,
        "and" => Point::And,
        "or" => Point::Or,
        "xor" => Point::Xor,
        _ => return None,
    })
}

fn atomic(name: &str) -> Option<ImageCall> {
    let step = |morph, hexagonal| ImageCall::Step { morph, hexagonal };
    Some(match name {
        "const_sub" => ImageCall::ConstPoint(Point::Sub),
        "const_subsat" => ImageCall::ConstPoint(Point::SubSat),
        "const_div" => ImageCall::ConstPoint(Point::Div),
        "not" => ImageCall::Not,
        "log2" => ImageCall::Log2,
        "copy" => ImageCall::Copy,
        "cast" => ImageCall::Cast,
        "set_constant" => ImageCall::Fill,
        "threshold" => ImageCall::Threshold,
        "replace_const" => ImageCall::Replace,
        "erode_8c" => step(Morph::Erode, false),
        "erode_6c" => step(Morph::Erode, true),
        "dilate_8c" => step(Morph::Dilate, false),
        "dilate_6c" => step(Morph::Dilate, true),
        "median_8c" => ImageCall::Median,
        "convolution" => ImageCall::Convolve,
        "global_min" => ImageCall::Measure(Measure::Min),
        "global_max" => ImageCall::Measure(Measure::Max),
        "global_vol" => ImageCall::Measure(Measure::Vol),
        "global_sad" => ImageCall::Measure(Measure::Sad),
        "global_min_coord" => ImageCall::Locate {
            value: Measure::Min,
            position: Measure::MinAt,
        },
        "global_max_coord" => ImageCall::Locate {
            value: Measure::Max,
            position: Measure::MaxAt,
        },
        "fast_correlation" => ImageCall::Correlate,
        _ => match name.strip_suffix("_const") {
            Some(name) => ImageCall::PointConst(point(name)?),
            None => ImageCall::Point(point(name)?),
        },
    })
}

fn composite(name: &str) -> Option<ImageCall> {
    use Morph::{Dilate, Erode};
    let filter = |by_reconstruction| SizedCall::Filter { by_reconstruction };
    let top_hat = |by_reconstruction| SizedCall::TopHat { by_reconstruction };
    Some(match name {
        "erode" => ImageCall::Sized(SizedCall::Alone, Erode),
        "dilate" => ImageCall::Sized(SizedCall::Alone, Dilate),
        "inner_gradient" => ImageCall::Sized(SizedCall::Residue, Erode),
        "outer_gradient" => ImageCall::Sized(SizedCall::Residue, Dilate),
        "gradient" => ImageCall::Sized(SizedCall::Gradient, Dilate),
        "open" => ImageCall::Sized(filter(false), Erode),
        "close" => ImageCall::Sized(filter(false), Dilate),
        "open_tophat" => ImageCall::Sized(top_hat(false), Erode),
        "close_tophat" => ImageCall::Sized(top_hat(false), Dilate),
        "geodesic_reconstruct_open" => ImageCall::Sized(filter(true), Erode),
        "geodesic_reconstruct_close" => ImageCall::Sized(filter(true), Dilate),
        "geodesic_reconstruct_open_tophat" => ImageCall::Sized(top_hat(true), Erode),
        "geodesic_reconstruct_close_tophat" => ImageCall::Sized(top_hat(true), Dilate),
        "geodesic_erode" => ImageCall::Geodesic(Erode),
        "geodesic_dilate" => ImageCall::Geodesic(Dilate),
        "geodesic_reconstruct_erode" => ImageCall::Reconstruct(Erode),
        "geodesic_reconstruct_dilate" => ImageCall::Reconstruct(Dilate),
        "geodesic_reconstruct_dual" => ImageCall::ReconstructDual,
        "regional_hminima" => ImageCall::Regional(Dilate),
        "regional_hmaxima" => ImageCall::Regional(Erode),
        "global_sad" | "fast_correlation" => atomic(name)?,
        _ => return None,
    })
}

fn common(service: &str, name: &str) -> Option<Callee> {
    const TOUCHING: &str = "rx_image tx_image print_data get set getb setb getu setu export import \
        draw_line draw_rect draw_filled_rect draw_disc draw_circle";
    let typed = |suffix| service.strip_suffix(suffix);
    let untyped = typed("_uint8_t").or(typed("_int16_t")).unwrap_or(service);
    Some(match service {
        "create_data" => Callee::Create,
        "destruct_data" => Callee::Destroy,
        "check_image_not_null" => Callee::Check(Check::NotNull),
        "check_value_compat" => Callee::Check(Check::SameValue),
        "check_image_window_compat" => Callee::Check(Check::SameArea),
        "check_image_size_compat" => Callee::Check(Check::SameSize),
        "check_image_bpp_compat" => Callee::Check(Check::SameDepth),
        "get_wa" => Callee::ReadArea,
        _ if TOUCHING.split(' ').any(|it| it == untyped) => Callee::Touch(name.to_owned()),
        _ => return None,
    })
}
