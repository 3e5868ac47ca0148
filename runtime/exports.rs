//! The public names of the C API, as a crate that `build.rs` makes into an archive.
//!
//! Each name is a member of its own, and a linker takes a member only for a name that nothing
//! before it has defined. So a program's own FREIA library keeps every function that it has, even
//! as a shared library, which a weak definition would hide.
//!
//! `NAME` jumps to the runtime's `__NAME`. Its alias `__freia_own_NAME` lets a helper tell whether
//! the name has resolved to it.

#![no_std]
#![allow(non_upper_case_globals)]

/// An object whose own headers declare too small a struct for a call defines this symbol as well,
/// and so cannot be linked with our function.
#[allow(unused_macros)]
macro_rules! clash {
    ($name:ident) => {
        concat!("__", stringify!($name), "_needs_our_structs")
    };
}

/// A module becomes an object, so an alias must stand in the module of its function.
macro_rules! alias {
    ($name:ident) => {
        #[cfg(all(unix, not(target_vendor = "apple")))]
        #[cfg(any(
            target_arch = "x86",
            target_arch = "x86_64",
            target_arch = "arm",
            target_arch = "aarch64",
            target_arch = "riscv32",
            target_arch = "riscv64",
            target_arch = "loongarch64",
            target_arch = "s390x",
        ))]
        core::arch::global_asm!(
            concat!(".globl __freia_own_", stringify!($name)),
            concat!(".set __freia_own_", stringify!($name), ", {0}"),
            concat!(".globl ", clash!($name)),
            concat!(".hidden ", clash!($name)),
            concat!(".set ", clash!($name), ", {0}"),
            sym $name,
        );
    };
}

/// No function takes more than six arguments, and each argument and result fits in a word, so
/// passing six words on serves every signature.
macro_rules! function {
    ($name:ident) => {
        mod $name {
            unsafe extern "C" {
                #[link_name = concat!("__", stringify!($name))]
                fn body(a: usize, b: usize, c: usize, d: usize, e: usize, f: usize) -> usize;
            }

            #[unsafe(no_mangle)]
            pub unsafe extern "C" fn $name(
                a: usize,
                b: usize,
                c: usize,
                d: usize,
                e: usize,
                f: usize,
            ) -> usize {
                // SAFETY: the caller has passed what the body expects.
                unsafe { body(a, b, c, d, e, f) }
            }
            alias!($name);
        }
    };
}

/// Stable Rust cannot define a variadic function. On Linux, variadic pointers arrive where fixed
/// ones would, so this takes 32 and the body stops at the first null.
macro_rules! variadic_function {
    ($name:ident) => {
        variadic_function!($name: a0 a1 a2 a3 a4 a5 a6 a7 b0 b1 b2 b3 b4 b5 b6 b7
            c0 c1 c2 c3 c4 c5 c6 c7 d0 d1 d2 d3 d4 d5 d6 d7);
    };
    ($name:ident: $($word:ident)+) => {
        mod $name {
            unsafe extern "C" {
                #[link_name = concat!("__", stringify!($name))]
                fn body(words: *const usize, count: usize) -> bool;
            }

            #[unsafe(no_mangle)]
            pub unsafe extern "C" fn $name($($word: usize),+) -> bool {
                let words = [$($word),+];
                // SAFETY: the caller has passed images, and then a null.
                unsafe { body(words.as_ptr(), words.len()) }
            }
            alias!($name);
        }
    };
}

/// C compilers for x86-64 take a global array to be aligned so, and load it with `movaps`.
#[repr(C, align(16))]
pub struct Aligned<T>(T);

macro_rules! exports {
    (
        functions { $($function:ident)+ }
        variadic { $($variadic:ident)+ }
        objects { $($object:ident: $type:ty = $value:expr;)+ }
    ) => {
        $(function!($function);)+
        $(variadic_function!($variadic);)+
        $(mod $object {
            #[unsafe(no_mangle)]
            pub static mut $object: super::Aligned<$type> = super::Aligned($value);
        })+

        /// The runtime refers to this, so that whatever carries it has the whole API.
        mod all {
            pub struct Addresses(#[allow(dead_code)] &'static [*const ()]);
            // SAFETY: nothing is read through them.
            unsafe impl Sync for Addresses {}

            #[unsafe(no_mangle)]
            pub static __freia_exports: Addresses = Addresses(&[
                $(super::$function::$function as *const (),)+
                $(super::$variadic::$variadic as *const (),)+
                $((&raw const super::$object::$object).cast(),)+
            ]);
        }
    };
}

exports! {
    functions {
        freia_aipo_absdiff freia_aipo_absdiff_const freia_aipo_add freia_aipo_add_const
        freia_aipo_addsat freia_aipo_addsat_const freia_aipo_and freia_aipo_and_const
        freia_aipo_cast freia_aipo_const_div freia_aipo_const_sub freia_aipo_const_subsat
        freia_aipo_convolution freia_aipo_copy freia_aipo_dilate_6c freia_aipo_dilate_8c
        freia_aipo_div freia_aipo_div_const freia_aipo_erode_6c freia_aipo_erode_8c
        freia_aipo_fast_correlation freia_aipo_global_max freia_aipo_global_max_coord
        freia_aipo_global_min freia_aipo_global_min_coord freia_aipo_global_sad
        freia_aipo_global_vol freia_aipo_inf freia_aipo_inf_const freia_aipo_log2
        freia_aipo_median_8c freia_aipo_mul freia_aipo_mul_const freia_aipo_not freia_aipo_or
        freia_aipo_or_const freia_aipo_replace_const freia_aipo_set_constant freia_aipo_sub
        freia_aipo_sub_const freia_aipo_subsat freia_aipo_subsat_const freia_aipo_sup
        freia_aipo_sup_const freia_aipo_threshold freia_aipo_xor freia_aipo_xor_const
        freia_cg_read_reduction_results freia_cg_template_process_2i_2o freia_cg_write_dynamic_param
        freia_cg_write_microcode freia_cipo_close freia_cipo_close_tophat freia_cipo_dilate
        freia_cipo_erode freia_cipo_fast_correlation freia_cipo_geodesic_dilate
        freia_cipo_geodesic_erode freia_cipo_geodesic_reconstruct_close
        freia_cipo_geodesic_reconstruct_close_tophat freia_cipo_geodesic_reconstruct_dilate
        freia_cipo_geodesic_reconstruct_dual freia_cipo_geodesic_reconstruct_erode
        freia_cipo_geodesic_reconstruct_open freia_cipo_geodesic_reconstruct_open_tophat
        freia_cipo_global_sad freia_cipo_gradient freia_cipo_inner_gradient freia_cipo_open
        freia_cipo_open_tophat freia_cipo_outer_gradient freia_cipo_regional_hmaxima
        freia_cipo_regional_hminima freia_common_alloc freia_common_check_image_not_null
        freia_common_check_value_compat freia_common_close_input freia_common_close_output
        freia_common_create_data freia_common_create_data_link freia_common_destruct_buffer
        freia_common_destruct_data freia_common_destruct_data_link freia_common_draw_circle
        freia_common_draw_disc freia_common_draw_filled_rect freia_common_draw_line
        freia_common_draw_rect freia_common_export freia_common_export_int16_t
        freia_common_export_uint8_t freia_common_free freia_common_get_wa freia_common_getb
        freia_common_getb_int16_t freia_common_getb_uint8_t freia_common_getu
        freia_common_getu_int16_t freia_common_getu_uint8_t freia_common_import
        freia_common_import_int16_t freia_common_import_uint8_t freia_common_init_data
        freia_common_init_data_link freia_common_open_input freia_common_open_output
        freia_common_print_backtrace freia_common_print_data freia_common_protect_coord
        freia_common_reset_wa freia_common_rx_image freia_common_set_wa freia_common_setu
        freia_common_setu_int16_t freia_common_setu_uint8_t freia_common_tx_image
        freia_debug_print_backtrace freia_initialize freia_mg_end_work freia_mg_work
        freia_mg_write_dynamic_param freia_mg_write_microcode freia_register_init_shutdown
        freia_shutdown mppa_compute se2scal spoc_init_pipe
    }
    variadic {
        freia_common_check_image_bpp_compat freia_common_check_image_size_compat
        freia_common_check_image_window_compat
    }
    objects {
        freia_morpho_kernel_4c: [i32; 9] = [0, 1, 0, 1, 1, 1, 0, 1, 0];
        freia_morpho_kernel_6c: [i32; 9] = [0, 1, 1, 1, 1, 1, 0, 1, 1];
        freia_morpho_kernel_8c: [i32; 9] = [1; 9];
        terapix_ucode_array: [u8; 4] = *b"TRPX";
    }
}
