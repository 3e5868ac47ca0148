//! The types of `freiaCommonTypes.h`.

use core::ffi::c_void;
use core::ptr;

use crate::pixel::PixelDepth;

/// `freia_status`
pub(crate) type Status = i32;

/// An image that a call writes.
pub(crate) type Out = *mut Data2d;
/// An image that a call only reads.
pub(crate) type In = *const Data2d;

/// An image as C sees it. Rust gets one from [`Image::as_c`](crate::Image::as_c).
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Data2d {
    pub(crate) raw: *mut c_void,
    pub(crate) row: *mut *mut c_void,
    pub(crate) bpp: u32,
    pub(crate) width: u32,
    pub(crate) height: u32,
    pub(crate) x_start_wa: u32,
    pub(crate) y_start_wa: u32,
    pub(crate) width_wa: u32,
    pub(crate) height_wa: u32,
    pub(crate) original_width: u32,
    pub(crate) cl_id: u32,
    /// The image itself, as `freia_mppa.h` says, if the library has allocated it.
    pub(crate) mppa_ptr: *mut c_void,
}

impl Data2d {
    /// An image whose working area is all of it.
    pub(crate) fn whole(
        raw: *mut c_void,
        row: *mut *mut c_void,
        depth: PixelDepth,
        width: u32,
        height: u32,
    ) -> Self {
        Self {
            raw,
            row,
            bpp: depth.bits(),
            width,
            height,
            x_start_wa: 0,
            y_start_wa: 0,
            width_wa: width,
            height_wa: height,
            original_width: width,
            cl_id: 0,
            mppa_ptr: ptr::null_mut(),
        }
    }
}

/// A channel of frames as C sees it. Rust only passes it on.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct DataIo {
    pub(crate) frameindex: u32,
    pub(crate) framewidth: u32,
    pub(crate) frameheight: u32,
    pub(crate) framebpp: u32,
    pub(crate) framecount: i32,
    pub(crate) vidchan: u32,
    pub(crate) isinput: bool,
    pub(crate) extend: *mut c_void,
}
