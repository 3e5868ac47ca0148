//! The functions of `support/` that the library calls. `include/freia_helper.h` and
//! `support/internal.h` describe them.

use std::ffi::{c_int, c_void};

use super::NeutralImage;

#[cfg(any(test, target_arch = "x86_64"))]
pub(crate) const FREIA_RT_AVX2: c_int = 2;
#[cfg(any(test, target_arch = "x86_64"))]
pub(crate) const FREIA_RT_AVX512: c_int = 3;

/// `freia_rt_thread_state`
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct ThreadState {
    pub error: c_int,
    pub cancellation: c_int,
}

/// `freia_rt_float_state`
#[repr(C)]
#[derive(Default)]
pub(crate) struct FloatState {
    pub room: [u64; 16],
}

/// `freia_rt_slot`
#[repr(C)]
pub(crate) struct ThreadSlot {
    pub value: *mut c_void,
    pub destroy: Option<unsafe extern "C" fn(*mut c_void)>,
    pub bytes: usize,
}

unsafe extern "C" {
    pub(crate) safe fn freia_rt_count(counter: c_int, amount: u64);
    #[cfg(any(test, target_arch = "x86_64"))]
    pub(crate) safe fn freia_rt_isa() -> c_int;
    pub(crate) safe fn freia_rt_enter() -> bool;
    pub(crate) fn freia_rt_leave(ran: bool) -> bool;
    pub(crate) fn freia_rt_reconstruct_2(
        marker: *const NeutralImage,
        mask: *const NeutralImage,
        connexity: i32,
        dilate: bool,
    );

    pub(crate) safe fn freia_rt_begin_unnoticed() -> ThreadState;
    pub(crate) fn freia_rt_end_unnoticed(saved: ThreadState);
    pub(crate) fn freia_rt_begin_default_floats(saved: *mut FloatState);
    pub(crate) fn freia_rt_end_default_floats(saved: *const FloatState);
    pub(crate) safe fn freia_rt_hold_slots() -> *mut ThreadSlot;
    pub(crate) fn freia_rt_release_slots();
}
