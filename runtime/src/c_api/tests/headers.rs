//! Has bindgen translate the headers, and rustc compare the result with our own types.

use std::any::{type_name, type_name_of_val};
use std::collections::BTreeSet;
use std::fs;
use std::mem::offset_of;
use std::process::Command;

use crate::c_api::types::{Data2d, DataIo, Status};
use crate::c_api::{atomic::*, composite::*, data::*, draw::*, frames::*, lifecycle::*, packed::*};
use crate::error::Error;
use crate::helper_support::*;

/// Each symbol's name, and its type as rustc infers it from our definition.
fn definitions() -> Vec<(&'static str, &'static str)> {
    macro_rules! by_arity {
        ($($parameters:tt: [$($name:ident)+])+) => {
            vec![$($((stringify!($name), by_arity!(@type $name $parameters)),)+)+]
        };
        (@type $name:ident ($($parameter:ty),*)) => {
            type_name_of_val(&($name as unsafe extern "C" fn($($parameter),*) -> _))
        };
    }
    let mut all = by_arity! {
        (): [
            freia_shutdown freia_common_print_backtrace freia_rt_count_run
            freia_rt_count_guard_failure freia_rt_isa freia_rt_threads
        ]
        (_): [
            freia_common_alloc freia_common_free freia_common_destruct_data
            freia_common_destruct_buffer freia_common_create_data_link
            freia_common_destruct_data_link freia_common_reset_wa freia_common_print_data
            freia_common_check_image_not_null freia_common_close_input freia_common_close_output
            freia_rt_scratch freia_rt_lines
        ]
        (_, _): [
            freia_aipo_not freia_aipo_log2 freia_aipo_copy freia_aipo_cast freia_aipo_set_constant
            freia_aipo_global_min freia_aipo_global_max freia_aipo_global_vol freia_initialize
            freia_common_init_data_link freia_common_export freia_common_export_uint8_t
            freia_common_export_int16_t freia_common_import freia_common_import_uint8_t
            freia_common_import_int16_t freia_common_check_value_compat freia_common_open_input
            freia_common_rx_image freia_common_tx_image
        ]
        (_, _, _): [
            freia_rt_parallel
            freia_aipo_add freia_aipo_sub freia_aipo_mul freia_aipo_div freia_aipo_addsat
            freia_aipo_subsat freia_aipo_absdiff freia_aipo_inf freia_aipo_sup freia_aipo_and
            freia_aipo_or freia_aipo_xor freia_aipo_add_const freia_aipo_sub_const
            freia_aipo_mul_const freia_aipo_div_const freia_aipo_addsat_const
            freia_aipo_subsat_const freia_aipo_absdiff_const freia_aipo_inf_const
            freia_aipo_sup_const freia_aipo_and_const freia_aipo_or_const freia_aipo_xor_const
            freia_aipo_const_sub freia_aipo_const_subsat freia_aipo_const_div freia_aipo_erode_8c
            freia_aipo_dilate_8c freia_aipo_erode_6c freia_aipo_dilate_6c freia_aipo_median_8c
            freia_aipo_global_sad freia_register_init_shutdown freia_common_create_data
            freia_cipo_geodesic_reconstruct_dilate freia_cipo_geodesic_reconstruct_erode
            freia_cipo_geodesic_reconstruct_dual freia_cipo_global_sad freia_rt_parallel
        ]
        (_, _, _, _): [
            freia_aipo_replace_const freia_aipo_fast_correlation freia_aipo_global_min_coord
            freia_aipo_global_max_coord freia_cipo_erode freia_cipo_dilate freia_cipo_open
            freia_cipo_close freia_cipo_gradient freia_cipo_inner_gradient freia_cipo_outer_gradient
            freia_cipo_open_tophat freia_cipo_close_tophat freia_cipo_geodesic_reconstruct_open
            freia_cipo_geodesic_reconstruct_close freia_cipo_geodesic_reconstruct_open_tophat
            freia_cipo_geodesic_reconstruct_close_tophat freia_cipo_regional_hminima
            freia_cipo_regional_hmaxima freia_cipo_fast_correlation freia_rt_reconstruct
        ]
        (_, _, _, _, _): [
            freia_aipo_threshold freia_aipo_convolution freia_common_set_wa freia_common_get_wa
            freia_common_draw_circle freia_common_draw_disc freia_common_open_output
            freia_cipo_geodesic_dilate freia_cipo_geodesic_erode
        ]
        (_, _, _, _, _, _): [
            freia_common_init_data freia_common_draw_line freia_common_draw_rect
            freia_common_draw_filled_rect
        ]
    };
    all.extend([
        (
            "freia_morpho_kernel_4c",
            type_name_of_val(&freia_morpho_kernel_4c),
        ),
        (
            "freia_morpho_kernel_6c",
            type_name_of_val(&freia_morpho_kernel_6c),
        ),
        (
            "freia_morpho_kernel_8c",
            type_name_of_val(&freia_morpho_kernel_8c),
        ),
    ]);
    all
}

/// Rust items that compile only if the C struct has our size, offsets and field types.
macro_rules! layout {
    ($c_type:ident = $ours:ty { $($c_field:ident: $field:ident),+ }) => {{
        fn field_type<T>(_: fn($ours) -> T) -> &'static str {
            type_name::<T>()
        }
        let c_type = stringify!($c_type);
        let mut items = format!("const _: [(); {}] = [(); size_of::<{c_type}>()];\n", size_of::<$ours>());
        $(
            let (field, offset) = (stringify!($c_field), offset_of!($ours, $field));
            items += &format!("const _: [(); {offset}] = [(); core::mem::offset_of!({c_type}, {field})];\n");
            items += &format!("const _: fn({c_type}) -> {} = |c| c.{field};\n", field_type(|ours| ours.$field));
        )+
        items
    }};
}

fn bindings() -> String {
    bindgen::builder()
        .header(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/include/freia_helper.h"
        ))
        .allowlist_item("freia_.*")
        .prepend_enum_name(false)
        .formatter(bindgen::Formatter::None)
        .generate()
        .expect("bindgen reads the headers")
        .to_string()
}

#[test]
fn the_headers_and_the_rust_side_agree() {
    let mut source = bindings();
    let words: Vec<_> = source.split_whitespace().collect();
    let declarations = words
        .windows(3)
        .filter(|words| matches!(words, ["pub", "fn" | "static", _]));
    let declared: BTreeSet<_> = declarations.map(|words| words[2]).collect();
    let listed: BTreeSet<_> = definitions().iter().map(|(name, _)| *name).collect();
    let unmatched: Vec<_> = declared.symmetric_difference(&listed).collect();
    assert!(
        unmatched.is_empty(),
        "in only one of the headers and `definitions`: {unmatched:?}"
    );

    for (name, ours) in definitions() {
        source += &format!("\nconst _: unsafe fn() -> {ours} = || unsafe {{ {name} }};");
    }
    source += &layout!(
        freia_data2d = Data2d {
            raw: raw,
            row: row,
            bpp: bpp,
            width: width,
            height: height,
            xStartWa: x_start_wa,
            yStartWa: y_start_wa,
            widthWa: width_wa,
            heightWa: height_wa,
            originalWidth: original_width,
            clId: cl_id,
            mppa_ptr: mppa_ptr
        }
    );
    source += &layout!(
        freia_dataio = DataIo {
            frameindex: frameindex,
            framewidth: framewidth,
            frameheight: frameheight,
            framebpp: framebpp,
            framecount: framecount,
            vidchan: vidchan,
            isinput: isinput,
            extend: extend
        }
    );
    for (name, error) in [
        ("FREIA_INVALID_PARAM", Error::InvalidParam),
        ("FREIA_TRANSMIT_ERROR", Error::Transmit),
        ("FREIA_SIZE_ERROR", Error::Size),
        ("FREIA_NULL_PARAM", Error::NullParam),
        ("FREIA_UNDEF_ERROR", Error::Undefined),
        ("FREIA_POOL_EXHAUSTED", Error::OutOfMemory),
    ] {
        source += &format!("const _: () = assert!({name} == {});\n", error as Status);
    }
    let source = source
        .replace(type_name::<Data2d>(), "freia_data2d")
        .replace(type_name::<DataIo>(), "freia_dataio");

    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("agreement.rs"), source).unwrap();
    let rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()))
        .args([
            "--edition=2024",
            "--crate-type=lib",
            "--emit=metadata",
            "-Awarnings",
            "--out-dir",
        ])
        .args([dir.path(), &dir.path().join("agreement.rs")])
        .output()
        .expect("rustc runs");
    assert!(
        rustc.status.success(),
        "{}",
        String::from_utf8_lossy(&rustc.stderr)
    );
}
