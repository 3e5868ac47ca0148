//! The types of `terapix.h`. Helpers leave unused fields uninitialised, so each is read on its own,
//! and only when it is needed.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::slice;

use super::TerapixSimulator;
use super::pass::{BufferSet, PassProgram};
use crate::c_api::require;
use crate::simulator::{Result, refuse};

/// The most inputs, and the most outputs, of a pass.
const MAX_IMAGES: i32 = 9;

/// `terapix_mcu_macrocode`
#[repr(C)]
pub(crate) struct Macrocode {
    pub(crate) xmin1: i32,
    pub(crate) ymin1: i32,
    pub(crate) xmin2: i32,
    pub(crate) ymin2: i32,
    pub(crate) xmin3: i32,
    pub(crate) ymin3: i32,
    pub(crate) iter1: i32,
    pub(crate) iter2: i32,
    pub(crate) iter3: i32,
    pub(crate) iter4: i32,
    pub(crate) addr_start: i32,
}

/// `terapix_gram`
#[repr(C)]
pub(crate) struct Gram {
    pub(crate) xoffset: i32,
    pub(crate) yoffset: i32,
    pub(crate) width: i32,
    pub(crate) height: i32,
    pub(crate) params: *mut i16,
}

/// `terapix_tile_info`
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct CellAddress {
    pub(crate) x: i32,
    pub(crate) y: i32,
}

/// `terapix_mcu_instr`
#[repr(C)]
pub(crate) struct McuInstr {
    pub(crate) border_top: i32,
    pub(crate) border_bottom: i32,
    pub(crate) border_left: i32,
    pub(crate) border_right: i32,
    pub(crate) imagelet_width: i32,
    pub(crate) imagelet_height: i32,
    pub(crate) nbin: i32,
    pub(crate) in0: *mut CellAddress,
    pub(crate) in1: *mut CellAddress,
    pub(crate) nbout: i32,
    pub(crate) out0: *mut CellAddress,
    pub(crate) out1: *mut CellAddress,
    pub(crate) nbinstr: i32,
    pub(crate) instr0: *mut Macrocode,
    pub(crate) instr1: *mut Macrocode,
}

/// `terapix_reduction`
#[repr(C)]
pub(crate) struct ReductionRequest {
    pub(crate) xres: i32,
    pub(crate) yres: i32,
    pub(crate) width: i32,
    pub(crate) height: i32,
    pub(crate) macroid: i32,
    pub(crate) imgwidth: u32,
    pub(crate) imgheight: u32,
    pub(crate) subimgwidth: u32,
    pub(crate) subimgheight: u32,
    pub(crate) result: *mut c_void,
}

/// Reads the fields of a macrocode.
#[derive(Clone, Copy)]
pub(in crate::simulator) struct Fields<'a>(*const Macrocode, PhantomData<&'a Macrocode>);

macro_rules! field {
    ($fields:expr, $name:ident) => {{
        let macrocode = $fields.0;
        // SAFETY: `Macrocode::fields` was promised the fields that the entry uses.
        unsafe { (*macrocode).$name }
    }};
}

impl Macrocode {
    /// # Safety
    /// During `'a`, the macrocode has its entry and the fields that the entry uses.
    pub(in crate::simulator) unsafe fn fields<'a>(this: *const Self) -> Fields<'a> {
        Fields(this, PhantomData)
    }
}

impl Fields<'_> {
    pub(super) fn entry(self) -> i32 {
        field!(self, addr_start)
    }

    /// Operand 1, 2 or 3.
    pub(super) fn operand(self, number: usize) -> CellAddress {
        let (x, y) = match number {
            1 => (field!(self, xmin1), field!(self, ymin1)),
            2 => (field!(self, xmin2), field!(self, ymin2)),
            _ => (field!(self, xmin3), field!(self, ymin3)),
        };
        CellAddress { x, y }
    }

    /// PEs and rows.
    pub(super) fn size(self) -> (i32, i32) {
        (field!(self, iter1), field!(self, iter2))
    }

    pub(super) fn kernel_size(self) -> (i32, i32) {
        (field!(self, iter3), field!(self, iter4))
    }
}

impl Gram {
    /// # Safety
    /// `params` is null, or has `width * height` values.
    pub(in crate::simulator) unsafe fn write_to(&self, terapix: &mut TerapixSimulator) -> Result {
        require(self.params)?;
        let corner = CellAddress {
            x: self.xoffset,
            y: self.yoffset,
        };
        // SAFETY: as the caller promises.
        let values = |count| unsafe { slice::from_raw_parts(self.params, count) };
        terapix
            .gram
            .write(corner, (self.width, self.height), values)
    }
}

impl McuInstr {
    /// # Safety
    /// During `'a` the arrays are null or as long as their counts say, and their macrocodes are
    /// as [`Macrocode::fields`] needs.
    pub(in crate::simulator) unsafe fn program<'a>(this: *const Self) -> Result<PassProgram<'a>> {
        // SAFETY: as the caller promises. The pointer to an empty array is not read.
        unsafe {
            let (inputs, outputs, length) = ((*this).nbin, (*this).nbout, (*this).nbinstr);
            if [inputs, outputs]
                .iter()
                .any(|count| !(0..=MAX_IMAGES).contains(count))
            {
                refuse!(
                    "a pass has {inputs} inputs and {outputs} outputs, and takes 0 to {MAX_IMAGES} of each"
                );
            }
            if length < 0 {
                refuse!("a pass has {length} macrocodes");
            }
            let places = |array: *const *mut CellAddress, count| -> Result<Vec<CellAddress>> {
                (0..count as usize)
                    .map(|at| Ok(*item(*array, at)?))
                    .collect()
            };
            let set = |ins, outs, code: *const *mut Macrocode| -> Result<BufferSet> {
                let code = (0..length as usize).map(|at| Ok(Macrocode::fields(item(*code, at)?)));
                Ok(BufferSet {
                    inputs: places(ins, inputs)?,
                    outputs: places(outs, outputs)?,
                    code: code.collect::<Result<_>>()?,
                })
            };
            Ok(PassProgram {
                size: ((*this).imagelet_width, (*this).imagelet_height),
                left_right: [(*this).border_left, (*this).border_right],
                top_bottom: [(*this).border_top, (*this).border_bottom],
                sets: [
                    set(
                        &raw const (*this).in0,
                        &raw const (*this).out0,
                        &raw const (*this).instr0,
                    )?,
                    set(
                        &raw const (*this).in1,
                        &raw const (*this).out1,
                        &raw const (*this).instr1,
                    )?,
                ],
            })
        }
    }
}

fn item<T>(array: *mut T, index: usize) -> Result<*mut T> {
    require(array)?;
    Ok(array.wrapping_add(index))
}

impl ReductionRequest {
    /// # Safety
    /// The request has its accumulator, `height` and `macroid`, and `result` is null or has room
    /// for the answer.
    pub(in crate::simulator) unsafe fn answer(
        this: *const Self,
        terapix: &mut TerapixSimulator,
    ) -> Result {
        // SAFETY: as the caller promises.
        unsafe {
            let result = (*this).result.cast::<i32>();
            require(result)?;
            let accumulator = CellAddress {
                x: (*this).xres,
                y: (*this).yres,
            };
            let answer = terapix.combine((*this).macroid, accumulator, (*this).height)?;
            result.copy_from_nonoverlapping(answer.as_ptr(), answer.len());
        }
        Ok(())
    }
}
