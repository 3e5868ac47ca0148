//! `cvtColor`, on bytes.

use freia_graph::{Depth, Id, Load, Op, Prim};

use super::call::{Call, Declined, Expanded, supports, throws_unless};
use super::planes::Planes;
use super::{CvDepth, Number, PixelType};

/// Where blue is among three channels.
const BGR: usize = 0;
const RGB: usize = 2;

#[derive(Clone, Copy)]
enum Conversion {
    /// Puts the channel at this place first.
    Reorder(usize),
    ToGrey(usize),
    FromGrey,
    ToYCrCb(usize),
    FromYCrCb(usize),
    /// With the range of hues.
    ToHsv(usize, i128),
    /// With the place of U among the two samples of chroma.
    From420(usize, usize),
    /// With the places of the first Y, of U and of V among four samples.
    From422(usize, [usize; 3]),
    LumaOf420,
    LumaOf422(usize),
}

const UYVY: [usize; 3] = [1, 0, 2];
const YUYV: [usize; 3] = [0, 1, 3];
const YVYU: [usize; 3] = [0, 3, 1];

/// What a code does, the channels that its name gives its source, and those of its result.
#[rustfmt::skip]
fn conversion(code: i64) -> Option<(Conversion, usize, usize)> {
    use Conversion::*;
    Some(match code {
        0 => (Reorder(BGR), 3, 4),          1 => (Reorder(BGR), 4, 3),
        2 => (Reorder(RGB), 3, 4),          3 => (Reorder(RGB), 4, 3),
        4 => (Reorder(RGB), 3, 3),          5 => (Reorder(RGB), 4, 4),
        6 => (ToGrey(BGR), 3, 1),           7 => (ToGrey(RGB), 3, 1),
        8 => (FromGrey, 1, 3),              9 => (FromGrey, 1, 4),
        10 => (ToGrey(BGR), 4, 1),          11 => (ToGrey(RGB), 4, 1),
        36 => (ToYCrCb(BGR), 3, 3),         37 => (ToYCrCb(RGB), 3, 3),
        38 => (FromYCrCb(BGR), 3, 3),       39 => (FromYCrCb(RGB), 3, 3),
        40 => (ToHsv(BGR, 180), 3, 3),      41 => (ToHsv(RGB, 180), 3, 3),
        66 => (ToHsv(BGR, 256), 3, 3),      67 => (ToHsv(RGB, 256), 3, 3),
        90 => (From420(RGB, 0), 1, 3),      91 => (From420(BGR, 0), 1, 3),
        92 => (From420(RGB, 1), 1, 3),      93 => (From420(BGR, 1), 1, 3),
        94 => (From420(RGB, 0), 1, 4),      95 => (From420(BGR, 0), 1, 4),
        96 => (From420(RGB, 1), 1, 4),      97 => (From420(BGR, 1), 1, 4),
        107 => (From422(RGB, UYVY), 2, 3),  108 => (From422(BGR, UYVY), 2, 3),
        111 => (From422(RGB, UYVY), 2, 4),  112 => (From422(BGR, UYVY), 2, 4),
        115 => (From422(RGB, YUYV), 2, 3),  116 => (From422(BGR, YUYV), 2, 3),
        117 => (From422(RGB, YVYU), 2, 3),  118 => (From422(BGR, YVYU), 2, 3),
        119 => (From422(RGB, YUYV), 2, 4),  120 => (From422(BGR, YUYV), 2, 4),
        121 => (From422(RGB, YVYU), 2, 4),  122 => (From422(BGR, YVYU), 2, 4),
        106 => (LumaOf420, 1, 1),           123 => (LumaOf422(1), 2, 1),
        124 => (LumaOf422(0), 2, 1),
        _ => return None,
    })
}

pub(super) fn cvt_color(call: &mut Call) -> Expanded {
    use Conversion::*;
    call.may_replace_input = true;
    let code = conversion(call.constant(2, &[])?);
    let (conversion, from, to) = code.ok_or(Declined::Unsupported("this colour conversion"))?;
    let channels = call.constant(3, &[0])?;
    supports(
        channels == 0 || channels == to as i64,
        "this number of channels",
    )?;
    let mut alpha = None;
    let mut planes = match conversion {
        FromGrey => vec![source(call, from)?[0]; 3],
        LumaOf422(at) => {
            require_even_width(call);
            vec![source(call, from)?[at]]
        }
        LumaOf420 => vec![planar(call, 0)?[0]],
        From420(blue, u) => {
            let yuv = planar(call, u)?;
            ordered(from_yuv(call, yuv), blue).into()
        }
        From422(blue, places) => {
            let yuv = packed(call, places)?;
            ordered(from_yuv(call, yuv), blue).into()
        }
        FromYCrCb(blue) => {
            let planes = source(call, from)?;
            throws_unless(planes.len() == 3)?;
            ordered(from_ycrcb(call, [planes[0], planes[1], planes[2]]), blue).into()
        }
        Reorder(blue) | ToGrey(blue) | ToYCrCb(blue) | ToHsv(blue, _) => {
            let planes = source(call, from)?;
            let bgr = ordered([planes[0], planes[1], planes[2]], blue);
            alpha = planes.get(3).copied();
            match conversion {
                ToGrey(_) => vec![rounded_sum(call, &bgr, &[3735, 19235, 9798], 15, 0)],
                ToYCrCb(_) => to_ycrcb(call, bgr).into(),
                ToHsv(_, range) => {
                    call.probe(&format!("cv_has_hsv(@, {blue}, {range})"));
                    to_hsv(call, bgr, range).into()
                }
                _ => bgr.into(),
            }
        }
    };
    if to == 4 {
        let opaque = call.int(255);
        planes.push(alpha.unwrap_or_else(|| call.fill(Depth::U8, opaque)));
    }
    call.output(1, Planes::new(CvDepth::U8, planes))
}

fn ordered([blue, green, red]: [Id; 3], blue_at: usize) -> [Id; 3] {
    if blue_at == BGR {
        [blue, green, red]
    } else {
        [red, green, blue]
    }
}

/// Every code that takes three channels also takes four, and the other way round.
fn source(call: &mut Call, channels: usize) -> Expanded<Vec<Id>> {
    let mut usual = vec![PixelType::bytes(channels)];
    usual.extend((channels >= 3).then(|| PixelType::bytes(7 - channels)));
    let image = call.image(0, &usual)?;
    throws_unless(usual.iter().any(|it| it.channels == image.ty.channels))?;
    supports(
        image.ty.depth == CvDepth::U8,
        "a colour conversion of other pixels than 8U",
    )?;
    Ok(image.planes)
}

/// `(Σ plane × weight + half) >> bits`, plus an offset, as a byte.
fn rounded_sum(call: &mut Call, planes: &[Id], weights: &[i128], bits: u32, offset: i128) -> Id {
    let terms = Vec::from_iter(planes.iter().copied().zip(weights.iter().copied()));
    let sum = call.weighted(&terms, (offset << bits) + (1 << (bits - 1)));
    let shifted = call.with(Prim::Shr, sum, bits.into());
    call.saturated(shifted, Depth::U8)
}

fn difference(call: &mut Call, left: Id, right: Id) -> Id {
    let pair = [left, right].map(|it| call.widened(it, Depth::I16));
    call.map(Prim::Sub, &pair)
}

fn centred(call: &mut Call, plane: Id) -> Id {
    let wide = call.widened(plane, Depth::I16);
    call.with(Prim::Sub, wide, 128)
}

fn to_ycrcb(call: &mut Call, bgr: [Id; 3]) -> [Id; 3] {
    let luma = rounded_sum(call, &bgr, &[1868, 9617, 4899], 14, 0);
    let [red, blue] = [(bgr[2], 11682), (bgr[0], 9241)].map(|(plane, weight)| {
        let excess = difference(call, plane, luma);
        rounded_sum(call, &[excess], &[weight], 14, 128)
    });
    [luma, red, blue]
}

fn from_ycrcb(call: &mut Call, [luma, red, blue]: [Id; 3]) -> [Id; 3] {
    let [red, blue] = [red, blue].map(|it| centred(call, it));
    [
        rounded_sum(call, &[luma, blue], &[1 << 14, 29049], 14, 0),
        rounded_sum(call, &[luma, blue, red], &[1 << 14, -5636, -11698], 14, 0),
        rounded_sum(call, &[luma, red], &[1 << 14, 22987], 14, 0),
    ]
}

/// `plane × top / divisor`, by OpenCV's table of reciprocals with 12 bits after the point.
fn quotient(call: &mut Call, plane: Id, top: f64, divisor: Id) -> Id {
    // Where the divisor is 0 so is the plane, and any entry serves.
    let reciprocal = |it: u8| (top * 4096.0 / f64::from(it.max(1))).round_ties_even() as i128;
    let table = call.constant_table(Depth::I32, &Vec::from_iter((0..=255).map(reciprocal)));
    let factor = call.plane(Depth::I32, Op::Lookup, &[divisor, table]);
    let wide = call.widened(plane, Depth::I32);
    let product = call.map(Prim::Mul, &[wide, factor]);
    // Rounding in 16 bits takes half as many instructions.
    let halves = call.with(Prim::Shr, product, 11);
    let halves = call.saturated(halves, Depth::I16);
    let raised = call.weighted(&[(halves, 1)], 1);
    let rounded = call.with(Prim::Shr, raised, 1);
    call.saturated(rounded, Depth::I16)
}

fn to_hsv(call: &mut Call, [blue, green, red]: [Id; 3], range: i128) -> [Id; 3] {
    let [value, least] = [Prim::Max, Prim::Min].map(|prim| {
        let of_two = call.map(prim, &[blue, green]);
        call.map(prim, &[of_two, red])
    });
    let spread = call.map(Prim::SubSat, &[value, least]);
    let saturation = quotient(call, spread, 255.0, value);

    // The greatest channel says which two are subtracted, and whether one or two thirds of a turn are added.
    let [is_red, is_green] = [red, green].map(|it| call.map(Prim::Eq, &[value, it]));
    let none = call.int(0);
    let choices = [
        [green, blue, red],
        [blue, red, green],
        [none, spread, spread],
        [none, none, spread],
    ];
    let [next, last, first_third, second_third] = choices.map(|[if_red, if_green, if_blue]| {
        let otherwise = call.select(Depth::U8, is_green, if_green, if_blue);
        call.select(Depth::U8, is_red, if_red, otherwise)
    });
    let turn = call.weighted(
        &[(next, 1), (last, -1), (first_third, 2), (second_third, 2)],
        0,
    );
    let hue = quotient(call, turn, range as f64 / 6.0, spread);
    let sign = call.with(Prim::Shr, hue, 15);
    let whole_turn = call.with(Prim::And, sign, range);
    let hue = call.map(Prim::Add, &[hue, whole_turn]);
    [hue, saturation, value].map(|it| call.saturated(it, Depth::U8))
}

fn from_yuv(call: &mut Call, [y, u, v]: [Id; 3]) -> [Id; 3] {
    const LUMA: i128 = 1220542;
    let (y, u, v) = (
        call.with(Prim::SubSat, y, 16),
        centred(call, u),
        centred(call, v),
    );
    [
        rounded_sum(call, &[y, u], &[LUMA, 2116026], 20, 0),
        rounded_sum(call, &[y, u, v], &[LUMA, -409993, -852492], 20, 0),
        rounded_sum(call, &[y, v], &[LUMA, 1673527], 20, 0),
    ]
}

fn require_even_width(call: &mut Call) {
    call.require("@->operand[0].image.cols % 2 == 0");
}

/// Y, U and V of a 4:2:2 image.
fn packed(call: &mut Call, [y, u, v]: [usize; 3]) -> Expanded<[Id; 3]> {
    let ty = PixelType::bytes(2);
    throws_unless(call.input_type(0, &[ty])? == ty)?;
    require_even_width(call);
    let luma = source(call, 2)?[y];
    let image = call.image_parameter(0, "cv_image(&@->operand[0].image)");
    let extent = call.extent().0;
    let [u, v] = [u, v].map(|channel| {
        let load = Load {
            image,
            channel,
            channels: 4,
            subsampled: [true, false],
        };
        call.load(load, Depth::U8, extent)
    });
    Ok([luma, u, v])
}

/// Y, U and V of a 4:2:0 image, whose last third has the chroma in pairs.
fn planar(call: &mut Call, u: usize) -> Expanded<[Id; 3]> {
    throws_unless(call.input_type(0, &[PixelType::GREY])? == PixelType::GREY)?;
    require_even_width(call);
    let it = "@->operand[0].image";
    call.require(format!("{it}.rows % 3 == 0"));
    call.output_size = Some(format!("{it}.rows / 3 * 2, {it}.cols"));
    let [luma, image] =
        [0, 1].map(|part| call.image_parameter(0, &format!("cv_part_of_420(&{it}, {part})")));
    let width = call.header(0).map_or(Number::UNKNOWN, |it| it.size[0]);
    call.set_shape(0, luma, [width, Number::unknown(call.site.symbol)]);
    call.forbid_reuse(0);
    let [u, v] = [u, 1 - u].map(|channel| {
        let load = Load {
            image,
            channel,
            channels: 2,
            subsampled: [true; 2],
        };
        call.load(load, Depth::U8, luma)
    });
    Ok([call.load(Load::whole(luma), Depth::U8, luma), u, v])
}
