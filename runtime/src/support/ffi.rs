//! The functions of `support/` that the library calls. `include/freia_helper.h` and
//! `support/internal.h` describe them.

use core::ffi::{c_int, c_uint, c_void};

/// `freia_rt_thread_state`
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct ThreadState {
    pub error: c_int,
    pub cancellation: c_int,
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
    pub(crate) safe fn freia_rt_enter() -> bool;
    pub(crate) fn freia_rt_leave(ran: bool) -> bool;

    pub(crate) safe fn freia_set_threads(count: c_uint);
    pub(crate) fn freia_set_scratch(memory: *mut c_void, bytes: usize) -> c_int;
    pub(crate) safe fn freia_scratch_peak() -> usize;
    pub(crate) safe fn freia_read_counter(counter: c_int) -> u64;
    pub(crate) safe fn freia_rt_begin_warm_up() -> usize;
    pub(crate) safe fn freia_rt_end_warm_up(earlier: usize, has_run_frame: bool) -> c_int;

    pub(crate) safe fn freia_rt_begin_unnoticed() -> ThreadState;
    pub(crate) fn freia_rt_end_unnoticed(saved: ThreadState);
    pub(crate) safe fn freia_rt_hold_slots() -> *mut ThreadSlot;
    pub(crate) fn freia_rt_release_slots();
}
