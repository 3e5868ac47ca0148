//! The types of the `freia` crate, and its methods that are not operations.

use crate::library::{ApiConstructor, ApiMethod, ApiType, RustApi};

pub(super) const RUST_API: RustApi = RustApi {
    types: &[
        ("Image", ApiType::Image),
        ("View", ApiType::View),
        ("ViewMut", ApiType::View),
        ("Kernel", ApiType::Kernel),
        ("Connexity", ApiType::Connexity),
        ("Frames", ApiType::Other),
    ],
    connexities: &[("Four", 4), ("Six", 6), ("Eight", 8)],
    methods: &[
        ("clone", 0, ApiMethod::Clone),
        ("to_owned", 0, ApiMethod::Clone),
        ("to_image", 0, ApiMethod::ToImage),
        ("as_view", 0, ApiMethod::AsView),
        ("as_view_mut", 0, ApiMethod::AsViewMut),
        ("view", 4, ApiMethod::Window),
        ("view_mut", 4, ApiMethod::WindowMut),
        ("width", 0, ApiMethod::Width),
        ("height", 0, ApiMethod::Height),
        ("dimensions", 0, ApiMethod::Dimensions),
        ("get_pixel", 2, ApiMethod::ReadPixel),
        ("mirrored", 0, ApiMethod::Mirror),
    ],
    constructors: &[
        ("new", 2, ApiConstructor::Zeros),
        ("from_pixel", 3, ApiConstructor::Filled),
        ("from_fn", 3, ApiConstructor::Opaque),
        ("from_rows", 1, ApiConstructor::Opaque),
        ("load", 1, ApiConstructor::Load),
        ("new", 1, ApiConstructor::Kernel),
    ],
    other_methods: "as_c as_c_mut as_raw as_raw_mut as_view as_view_mut clone dimensions \
        draw_circle draw_disc draw_filled_rect draw_line draw_rect enumerate_pixels get_pixel height \
        into_raw pixels pixels_mut put_pixel rows rows_mut save stride to_image view view_mut width",
    common_names: "add sub mul div and or xor not log2 cast fill copy_from clone to_owned \
        width height dimensions view view_mut as_view as_view_mut to_image open close",
};
