//! The C side of `freia_mppa.h`. It keeps the contract of [`crate::c_api`].

use std::cell::Cell;
use std::ffi::c_void;

use super::{MAX_COMMANDS, MppaCommand, run};
use crate::c_api::require;
use crate::c_api::types::Status;
use crate::simulator::calls::{area, reporting};
use crate::simulator::kalray::{KalrayKernel, MPPA_KERNELS};
use crate::simulator::{Result, refuse};

pub(crate) const GET_IO_TILE: i32 = 0;
pub(crate) const PUT_IO_TILE: i32 = 1;
pub(crate) const EXECUTE_KERNEL: i32 = 2;

#[repr(C)]
pub(crate) struct CTransfer {
    pub(crate) io_pos: *const c_void,
    pub(crate) cc_pos: i32,
}

#[repr(C)]
pub(crate) struct CExecution {
    pub(crate) kernel: i32,
    pub(crate) pos: [i32; 3],
    pub(crate) scalars: [i32; 2],
    pub(crate) red_dst: [*mut c_void; 2],
}

#[repr(C)]
pub(crate) struct CCommand {
    pub(crate) kind: i32,
    pub(crate) com: CTransfer,
    pub(crate) opr: CExecution,
}

#[repr(C)]
pub(crate) struct CCommandList {
    pub(crate) instrs: [CCommand; MAX_COMMANDS],
}

thread_local! {
    static SLOTS: Cell<i32> = const { Cell::new(4) };
}

#[unsafe(export_name = "freia_simulated_freia_rt_mppa_slots")]
pub(crate) extern "C" fn freia_rt_mppa_slots() -> *mut i32 {
    SLOTS.with(Cell::as_ptr)
}

#[unsafe(export_name = "freia_simulated_se2scal")]
pub(crate) unsafe extern "C" fn se2scal(kernel: *const i32) -> i32 {
    // SAFETY: C passes nine entries, or null.
    let entries = unsafe { kernel.cast::<[i32; 9]>().as_ref() };
    (entries.into_iter().flatten()).fold(0, |mask, &entry| mask << 1 | i32::from(entry != 0))
}

/// Reads only the fields that the command uses, and adds where its results go to `places`.
///
/// # Safety
/// Those fields are initialised, and an `io_pos` is null or an image that outlives `'a`.
unsafe fn decode<'a>(
    instr: *const CCommand,
    places: &mut Vec<*mut i32>,
) -> Result<MppaCommand<'a>> {
    // SAFETY: as the caller promises.
    unsafe {
        let image = || area((*instr).com.io_pos.cast());
        Ok(match (*instr).kind {
            GET_IO_TILE => MppaCommand::Get((*instr).com.cc_pos, image()?),
            PUT_IO_TILE => MppaCommand::Put((*instr).com.cc_pos, image()?),
            EXECUTE_KERNEL => {
                let opr = &raw const (*instr).opr;
                let kernel = KalrayKernel::decode((*opr).kernel, MPPA_KERNELS)?;
                let output = if let KalrayKernel::Reduce(reduction) = kernel {
                    for at in 0..reduction.results().min(2) {
                        require((*opr).red_dst[at])?;
                        places.push((*opr).red_dst[at].cast());
                    }
                    None
                } else {
                    Some((*opr).pos[0])
                };
                MppaCommand::Execute {
                    kernel,
                    output,
                    inputs: (1..=kernel.inputs()).map(|at| (*opr).pos[at]).collect(),
                    scalars: (0..kernel.scalars()).map(|at| (*opr).scalars[at]).collect(),
                }
            }
            kind => refuse!("there is no command of kind {kind}"),
        })
    }
}

#[unsafe(export_name = "freia_simulated_mppa_compute")]
pub(crate) unsafe extern "C" fn mppa_compute(count: u32, list: *const CCommandList) -> Status {
    reporting("MPPA", &mut || {
        require(list)?;
        if count as usize > MAX_COMMANDS {
            refuse!("the list has {count} commands, and holds at most {MAX_COMMANDS}");
        }
        let (mut commands, mut places) = (vec![], vec![]);
        for at in 0..count as usize {
            // SAFETY: C has filled in `count` commands.
            let command = unsafe { decode(&raw const (*list).instrs[at], &mut places) };
            commands.push(command.map_err(|why| why.within(format_args!("command {at}")))?);
        }
        for (place, result) in places.into_iter().zip(run(&commands, SLOTS.get())?) {
            // SAFETY: C passes places for 32-bit numbers.
            unsafe { place.write(result) };
        }
        Ok(())
    })
}
