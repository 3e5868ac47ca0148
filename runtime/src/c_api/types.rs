//! The types of `freiaCommonTypes.h`.

use std::ffi::c_void;
use std::slice;

use crate::area::Area;
use crate::error::{Error, Result};
use crate::pixel::Depth;

/// `freia_status`
pub(crate) type Status = i32;

/// An image that a call writes.
pub(crate) type Out = *mut Data2d;
/// An image that a call only reads.
pub(crate) type In = *const Data2d;

/// `freia_data2d`
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct Data2d {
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
    pub(crate) mppa_ptr: *mut c_void,
}

impl Data2d {
    /// # Safety
    /// `row` is null, or leads to the working area's pixels during `'a`.
    pub(super) unsafe fn area<'a>(&self) -> Result<Area<'a>> {
        super::require(self.row)?;
        let depth = Depth::from_bits(self.bpp).ok_or(Error::InvalidParam)?;
        // SAFETY: the table has an entry for each row of the image, and each leads to its pixels.
        unsafe {
            let rows = slice::from_raw_parts(
                self.row.add(self.y_start_wa as usize),
                self.height_wa as usize,
            );
            Area::new(
                rows,
                self.x_start_wa as usize,
                self.width_wa as usize,
                depth,
            )
        }
    }
}

/// `freia_dataio`
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct DataIo {
    pub(crate) frameindex: u32,
    pub(crate) framewidth: u32,
    pub(crate) frameheight: u32,
    pub(crate) framebpp: u32,
    pub(crate) framecount: i32,
    pub(crate) vidchan: u32,
    pub(crate) isinput: bool,
    pub(crate) extend: *mut c_void,
}
