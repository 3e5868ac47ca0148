//! One row for each of FREIA's functions: its name in C, its operands and preconditions, what it
//! adds to the graph, and its method in Rust.

use super::image::{self, AREA_HEIGHT, AREA_WIDTH, BITS, HEIGHT, IMAGE, WIDTH};
use super::nodes::*;
use super::sums;
use crate::library::Precondition::{OneOf, SameShape, SameSize};
use crate::library::Role::*;
use crate::library::{LibraryFunction, Prototype, Role, Semantics};
use crate::region::{CallBuilder, DepthHint, EvalResult};
use freia_graph::Freia::{Fill, Log2, Not, Point, Replace, Threshold};
use freia_graph::Measure::*;
use freia_graph::Morph::{Dilate, Erode};
use freia_graph::Point::*;
use freia_graph::{Id, Int};
use prototypes::*;

#[rustfmt::skip]
pub(super) const FUNCTIONS: &[LibraryFunction] = &[
    // Atomic operations on single pixels.
    computes("freia_aipo_add",           BINARY,        |call| apply(call, Point(Add))).method("add"),
    computes("freia_aipo_sub",           BINARY,        |call| apply(call, Point(Sub))).method("sub"),
    computes("freia_aipo_mul",           BINARY,        |call| apply(call, Point(Mul))).method("mul"),
    computes("freia_aipo_div",           BINARY,        |call| apply(call, Point(Div))).method("div"),
    computes("freia_aipo_addsat",        BINARY,        |call| apply(call, Point(AddSat))).method("addsat"),
    computes("freia_aipo_subsat",        BINARY,        |call| apply(call, Point(SubSat))).method("subsat"),
    computes("freia_aipo_absdiff",       BINARY,        |call| apply(call, Point(AbsDiff))).method("absdiff"),
    computes("freia_aipo_inf",           BINARY,        |call| apply(call, Point(Inf))).method("inf"),
    computes("freia_aipo_sup",           BINARY,        |call| apply(call, Point(Sup))).method("sup"),
    computes("freia_aipo_and",           BINARY,        |call| apply(call, Point(And))).method("and"),
    computes("freia_aipo_or",            BINARY,        |call| apply(call, Point(Or))).method("or"),
    computes("freia_aipo_xor",           BINARY,        |call| apply(call, Point(Xor))).method("xor"),
    computes("freia_aipo_add_const",     WITH_CONSTANT, |call| apply(call, Point(Add))).method("add_const"),
    computes("freia_aipo_sub_const",     WITH_CONSTANT, |call| apply(call, Point(Sub))).method("sub_const"),
    computes("freia_aipo_mul_const",     WITH_CONSTANT, |call| apply(call, Point(Mul))).method("mul_const"),
    computes("freia_aipo_div_const",     WITH_CONSTANT, |call| apply(call, Point(Div))).method("div_const"),
    computes("freia_aipo_addsat_const",  WITH_CONSTANT, |call| apply(call, Point(AddSat))).method("addsat_const"),
    computes("freia_aipo_subsat_const",  WITH_CONSTANT, |call| apply(call, Point(SubSat))).method("subsat_const"),
    computes("freia_aipo_absdiff_const", WITH_CONSTANT, |call| apply(call, Point(AbsDiff))).method("absdiff_const"),
    computes("freia_aipo_inf_const",     WITH_CONSTANT, |call| apply(call, Point(Inf))).method("inf_const"),
    computes("freia_aipo_sup_const",     WITH_CONSTANT, |call| apply(call, Point(Sup))).method("sup_const"),
    computes("freia_aipo_and_const",     WITH_CONSTANT, |call| apply(call, Point(And))).method("and_const"),
    computes("freia_aipo_or_const",      WITH_CONSTANT, |call| apply(call, Point(Or))).method("or_const"),
    computes("freia_aipo_xor_const",     WITH_CONSTANT, |call| apply(call, Point(Xor))).method("xor_const"),
    computes("freia_aipo_const_sub",     WITH_CONSTANT, |call| constant_first(call, Sub)).method("const_sub"),
    computes("freia_aipo_const_subsat",  WITH_CONSTANT, |call| constant_first(call, SubSat)).method("const_subsat"),
    computes("freia_aipo_const_div",     WITH_CONSTANT, |call| constant_first(call, Div)).method("const_div"),
    computes("freia_aipo_not",           UNARY,         |call| apply(call, Not)).method("not"),
    computes("freia_aipo_log2",          UNARY,         |call| apply(call, Log2)).method("log2"),
    computes("freia_aipo_threshold",     THRESHOLD,     |call| apply(call, Threshold)).method("threshold"),
    computes("freia_aipo_replace_const", REPLACE,       |call| apply(call, Replace)).method_on(2, "replace_const"),
    computes("freia_aipo_set_constant",  FILL,          |call| apply(call, Fill)).method_on(0, "fill"),
    computes("freia_aipo_copy",          CONVERSION,    |call| convert(call, DepthHint::Same)).method_on(0, "copy_from"),
    computes("freia_aipo_cast",          CONVERSION,    |call| convert(call, DepthHint::Different)).method("cast").with_depth_parameter(),

    // Atomic operations on neighbourhoods.
    computes("freia_aipo_erode_8c",         WITH_KERNEL, |call| step(call, Erode, Tiling::Square)).method("erode_8c"),
    computes("freia_aipo_erode_6c",         WITH_KERNEL, |call| step(call, Erode, Tiling::Hexagonal)).method("erode_6c"),
    computes("freia_aipo_dilate_8c",        WITH_KERNEL, |call| step(call, Dilate, Tiling::Square)).method("dilate_8c"),
    computes("freia_aipo_dilate_6c",        WITH_KERNEL, |call| step(call, Dilate, Tiling::Hexagonal)).method("dilate_6c"),
    computes("freia_aipo_median_8c",        WITH_KERNEL, median).method("median_8c"),
    computes("freia_aipo_convolution",      CONVOLUTION, convolution).method("convolution"),
    computes("freia_aipo_fast_correlation", CORRELATION, correlation).method("fast_correlation"),
    computes("freia_cipo_fast_correlation", CORRELATION, correlation),

    // Measures.
    computes("freia_aipo_global_min",       MEASURE,  |call| measure(call, Min)).method("global_min"),
    computes("freia_aipo_global_max",       MEASURE,  |call| measure(call, Max)).method("global_max"),
    computes("freia_aipo_global_vol",       MEASURE,  |call| sums::in_32_bits(call, Vol)).method("global_vol"),
    computes("freia_aipo_global_min_coord", LOCATE,   |call| locate(call, Min, MinAt)).method("global_min_coord"),
    computes("freia_aipo_global_max_coord", LOCATE,   |call| locate(call, Max, MaxAt)).method("global_max_coord"),
    computes("freia_aipo_global_sad",       DISTANCE, |call| sums::in_32_bits(call, Sad)).method("global_sad"),
    computes("freia_cipo_global_sad",       DISTANCE, |call| measure(call, Sad)),

    // Composite operations.
    computes("freia_cipo_erode",            SIZED,    |call| sized(call, Erode)).method("erode"),
    computes("freia_cipo_dilate",           SIZED,    |call| sized(call, Dilate)).method("dilate"),
    computes("freia_cipo_inner_gradient",   SIZED,    |call| half_gradient(call, Erode)).method("inner_gradient"),
    computes("freia_cipo_outer_gradient",   SIZED,    |call| half_gradient(call, Dilate)).method("outer_gradient"),
    computes("freia_cipo_gradient",         SIZED,    gradient).method("gradient"),
    computes("freia_cipo_open",             SIZED,    |call| filter(call, Erode)).method("open"),
    computes("freia_cipo_open_tophat",      SIZED,    |call| top_hat(call, Erode, filter)).method("open_tophat"),
    computes("freia_cipo_close",            SIZED,    |call| filter(call, Dilate)).method("close"),
    computes("freia_cipo_close_tophat",     SIZED,    |call| top_hat(call, Dilate, filter)).method("close_tophat"),
    computes("freia_cipo_regional_hminima", REGIONAL, |call| regional(call, SubSat, Dilate)).method("regional_hminima"),
    computes("freia_cipo_regional_hmaxima", REGIONAL, |call| regional(call, AddSat, Erode)).method("regional_hmaxima"),

    // Composite operations under a mask.
    computes("freia_cipo_geodesic_erode",                    GEODESIC,       |call| geodesic(call, Erode)).method("geodesic_erode"),
    computes("freia_cipo_geodesic_dilate",                   GEODESIC,       |call| geodesic(call, Dilate)).method("geodesic_dilate"),
    computes("freia_cipo_geodesic_reconstruct_erode",        RECONSTRUCTION, |call| reconstruct(call, Erode)).method("geodesic_reconstruct_erode"),
    computes("freia_cipo_geodesic_reconstruct_dilate",       RECONSTRUCTION, |call| reconstruct(call, Dilate)).method("geodesic_reconstruct_dilate"),
    computes("freia_cipo_geodesic_reconstruct_dual",         RECONSTRUCTION, level).method("geodesic_reconstruct_dual"),
    computes("freia_cipo_geodesic_reconstruct_open",         SIZED,          |call| rebuild(call, Erode)).method("geodesic_reconstruct_open"),
    computes("freia_cipo_geodesic_reconstruct_open_tophat",  SIZED,          |call| top_hat(call, Erode, rebuild)).method("geodesic_reconstruct_open_tophat"),
    computes("freia_cipo_geodesic_reconstruct_close",        SIZED,          |call| rebuild(call, Dilate)).method("geodesic_reconstruct_close"),
    computes("freia_cipo_geodesic_reconstruct_close_tophat", SIZED,          |call| top_hat(call, Dilate, rebuild)).method("geodesic_reconstruct_close_tophat"),

    #[cfg(test)]
    super::tests::CLAMP,

    // Only Rust has these, so their names are none that C can spell. `==` gives 0 for equal images.
    computes("==",                   COMPARISON, greatest_difference).method("=="),
    computes("Image::global_sum",    SUM,        sums::in_64_bits).method("global_sum"),
    computes("Image::count_nonzero", COUNT,      sums::count_nonzero).method("count_nonzero"),

    // Images and their headers.
    LibraryFunction::new(IMAGE.create, SHAPE, Semantics::Create),
    LibraryFunction::new(IMAGE.destroy, ONE_HEADER, Semantics::Destroy),
    query("freia_common_get_wa",                    AREA,        image::read_area),
    query("freia_common_check_image_not_null",      ONE_HEADER,  |call| call.is_non_null(0)),
    query("freia_common_check_value_compat",        TWO_NUMBERS, image::are_equal),
    query("freia_common_check_image_window_compat", HEADERS,     |call| image::agree(call, &[AREA_WIDTH, AREA_HEIGHT])),
    query("freia_common_check_image_size_compat",   HEADERS,     |call| image::agree(call, &[WIDTH, HEIGHT])),
    query("freia_common_check_image_bpp_compat",    HEADERS,     |call| image::agree(call, &[BITS])),

    // Frames, drawing and single pixels.
    accessor("freia_common_rx_image"),
    accessor("freia_common_tx_image"),
    accessor("freia_common_print_data"),
    accessor("freia_common_draw_line"),
    accessor("freia_common_draw_rect"),
    accessor("freia_common_draw_filled_rect"),
    accessor("freia_common_draw_disc"),
    accessor("freia_common_draw_circle"),
    accessor("freia_common_export"),
    accessor("freia_common_export_uint8_t"),
    accessor("freia_common_export_int16_t"),
    accessor("freia_common_import"),
    accessor("freia_common_import_uint8_t"),
    accessor("freia_common_import_int16_t"),
    accessor("freia_common_get").inline(),
    accessor("freia_common_get_uint8_t").inline(),
    accessor("freia_common_get_int16_t").inline(),
    accessor("freia_common_set").inline(),
    accessor("freia_common_set_uint8_t").inline(),
    accessor("freia_common_set_int16_t").inline(),
    accessor("freia_common_getb").inline(),
    accessor("freia_common_getb_uint8_t").inline(),
    accessor("freia_common_getb_int16_t").inline(),
    accessor("freia_common_setb").inline(),
    accessor("freia_common_setb_uint8_t").inline(),
    accessor("freia_common_setb_int16_t").inline(),
    accessor("freia_common_getu").inline(),
    accessor("freia_common_getu_uint8_t").inline(),
    accessor("freia_common_getu_int16_t").inline(),
    accessor("freia_common_setu").inline(),
    accessor("freia_common_setu_uint8_t").inline(),
    accessor("freia_common_setu_int16_t").inline(),
];

#[rustfmt::skip]
mod prototypes {
    use super::*;

    const INT: Role = Number(Int::I32);
    const SIZE: Role = Number(Int::U32);
    const SIGNED: Role = Result(Int::I32);
    const UNSIGNED: Role = Result(Int::U32);
    const CONNEXITIES: &[i128] = &[4, 6, 8];

    pub const UNARY: Prototype =          Prototype::new(&[Output, Input], &[SameShape]);
    pub const BINARY: Prototype =         Prototype::new(&[Output, Input, Input], &[SameShape]);
    pub const WITH_CONSTANT: Prototype =  Prototype::new(&[Output, Input, INT], &[SameShape]);
    pub const THRESHOLD: Prototype =      Prototype::new(&[Output, Input, INT, INT, Number(Int::BOOL)], &[SameShape]);
    pub const REPLACE: Prototype =        Prototype::new(&[Output, Input, Input, INT], &[SameShape]);
    pub const FILL: Prototype =           Prototype::new(&[Output, Pixel], &[]);
    pub const CONVERSION: Prototype =     Prototype::new(&[Output, Input], &[SameSize]);
    pub const WITH_KERNEL: Prototype =    Prototype::new(&[Output, Input, Kernel], &[SameShape]);
    pub const CONVOLUTION: Prototype =    Prototype::new(&[Output, Input, Weights, Columns, Rows], &[SameShape]);
    pub const CORRELATION: Prototype =    Prototype::new(&[Output, Input, Input, SIZE], &[]);
    pub const MEASURE: Prototype =        Prototype::new(&[Input, SIGNED], &[]);
    pub const SUM: Prototype =            Prototype::new(&[Input, Result(Int::I64)], &[]);
    pub const COUNT: Prototype =          Prototype::new(&[Input, Result(Int::U64)], &[]);
    pub const LOCATE: Prototype =         Prototype::new(&[Input, SIGNED, UNSIGNED, UNSIGNED], &[]);
    pub const DISTANCE: Prototype =       Prototype::new(&[Input, Input, UNSIGNED], &[SameShape]);
    pub const COMPARISON: Prototype =     Prototype::new(&[Input, Input, SIGNED], &[SameShape]);
    pub const SIZED: Prototype =          Prototype::new(&[Output, Input, Connexity, SIZE], &[SameShape, OneOf(2, CONNEXITIES)]);
    pub const REGIONAL: Prototype =       Prototype::new(&[Output, Input, INT, Connexity], &[SameShape, OneOf(3, CONNEXITIES)]);
    pub const GEODESIC: Prototype =       Prototype::new(&[Output, Input, Input, Connexity, SIZE], &[SameShape, OneOf(3, CONNEXITIES)]);
    pub const RECONSTRUCTION: Prototype = Prototype::new(&[InOut, Input, Connexity], &[SameShape, OneOf(2, CONNEXITIES)]);
    pub const SHAPE: Prototype =          Prototype::new(&[SIZE, SIZE, SIZE], &[]);
    pub const AREA: Prototype =           Prototype::new(&[Header, UNSIGNED, UNSIGNED, UNSIGNED, UNSIGNED], &[]);
    pub const TWO_NUMBERS: Prototype =    Prototype::new(&[INT, INT], &[]);
    pub const ONE_HEADER: Prototype =     Prototype::new(&[Header], &[]);
    pub const HEADERS: Prototype =        Prototype { is_variadic: true, ..ONE_HEADER };
}

const fn computes(
    name: &'static str,
    prototype: Prototype,
    build: fn(&mut CallBuilder) -> EvalResult<()>,
) -> LibraryFunction {
    LibraryFunction::new(name, prototype, Semantics::Compute(build))
}

const fn query(
    name: &'static str,
    prototype: Prototype,
    value: fn(&mut CallBuilder) -> EvalResult<Id>,
) -> LibraryFunction {
    LibraryFunction::new(name, prototype, Semantics::Query(value))
}

/// Such a call is never evaluated, so its operands are not listed.
const fn accessor(name: &'static str) -> LibraryFunction {
    LibraryFunction::new(name, Prototype::new(&[], &[]), Semantics::AccessPixels)
}
