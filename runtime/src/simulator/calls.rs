//! The C functions of the simulators. They keep the contract of [`crate::c_api`].

use std::ffi::c_void;
use std::slice;

use super::spoc::SpocSimulator;
use super::spoc::types::{Instr, Measures, Param};
use super::terapix::types::{Gram, Macrocode, McuInstr, ReductionRequest};
use super::terapix::{TerapixSimulator, pass};
use super::{Result, parameters, refuse, with_machine};
use crate::area::Area;
use crate::c_api::types::{In, Out, Status};
use crate::c_api::{require, status, working_area};
use crate::environment::warn;
use crate::process::unnoticed;
use crate::support::ffi::{freia_rt_enter, freia_rt_leave};

/// `freia_microcode`, and the types like it.
#[repr(C)]
pub(crate) struct Payload {
    pub(crate) raw: *mut c_void,
    pub(crate) size: i32,
}

unsafe extern "C" {
    static mut terapix_ucode_array: [u8; 4];
}

/// Runs the body of a C function, and prints why it was refused.
pub(super) fn reporting(machine: &str, body: &mut dyn FnMut() -> Result) -> Status {
    status(|| {
        unnoticed(body).map_err(|fault| {
            warn(format_args!("{machine}: {}", fault.message));
            fault.status
        })
    })
}

fn on_spoc(mut body: impl FnMut(&mut SpocSimulator) -> Result) -> Status {
    reporting("SPoC", &mut || with_machine(&mut body))
}

fn on_terapix(mut body: impl FnMut(&mut TerapixSimulator) -> Result) -> Status {
    reporting("Terapix", &mut || with_machine(&mut body))
}

/// What a payload points at, which is not null.
///
/// # Safety
/// `payload` is null, or its `raw` can be read.
unsafe fn contents<T>(payload: *const Payload) -> Result<*mut T> {
    require(payload)?;
    // SAFETY: as the caller promises.
    let raw = unsafe { (*payload).raw };
    require(raw)?;
    Ok(raw.cast())
}

/// # Safety
/// As for [`working_area`].
pub(super) unsafe fn area<'a>(image: In) -> Result<Area<'a>> {
    // SAFETY: as the caller promises.
    Ok(unsafe { working_area(image) }?)
}

#[unsafe(export_name = "freia_simulated_freia_rt_sim_enter")]
pub(crate) extern "C" fn freia_rt_sim_enter() -> bool {
    let entered = freia_rt_enter();
    if entered {
        parameters::set_aside();
    }
    entered
}

#[unsafe(export_name = "freia_simulated_freia_rt_sim_leave")]
pub(crate) unsafe extern "C" fn freia_rt_sim_leave(ran: bool) -> bool {
    parameters::restore();
    // SAFETY: a helper calls this once for each time that it has entered.
    unsafe { freia_rt_leave(ran) }
}

#[unsafe(export_name = "freia_simulated_freia_sim_set")]
pub(crate) extern "C" fn freia_sim_set(parameter: i32, value: i32) -> Status {
    reporting("freia_sim_set", &mut || parameters::set(parameter, value))
}

#[unsafe(export_name = "freia_simulated_spoc_init_pipe")]
pub(crate) unsafe extern "C" fn spoc_init_pipe(instr: *mut Instr, param: *mut Param, _bpp: i32) {
    if !instr.is_null() && !param.is_null() {
        // SAFETY: C passes places for both.
        unsafe { (*instr, *param) = (Instr::idle(), Param::default()) };
    }
}

#[unsafe(export_name = "freia_simulated_freia_cg_write_microcode")]
pub(crate) unsafe extern "C" fn freia_cg_write_microcode(instr: *const Payload) -> Status {
    on_spoc(|spoc| {
        // SAFETY: the payload is a `spoc_instr` that `spoc_init_pipe` has filled.
        spoc.instr = Some(Box::new(unsafe { *contents(instr)? }));
        Ok(())
    })
}

#[unsafe(export_name = "freia_simulated_freia_cg_write_dynamic_param")]
pub(crate) unsafe extern "C" fn freia_cg_write_dynamic_param(param: *const Payload) -> Status {
    on_spoc(|spoc| {
        // SAFETY: the payload is a `spoc_param` that `spoc_init_pipe` has filled.
        spoc.param = Some(Box::new(unsafe { *contents(param)? }));
        Ok(())
    })
}

#[unsafe(export_name = "freia_simulated_freia_cg_template_process_2i_2o")]
pub(crate) unsafe extern "C" fn freia_cg_template_process_2i_2o(
    _unused: *mut Payload,
    out0: Out,
    out1: Out,
    in0: In,
    in1: In,
) -> Status {
    let side = |image: In| match image.is_null() {
        true => Ok(None),
        // SAFETY: C keeps the contract for the length of the call.
        false => unsafe { area(image) }.map(Some),
    };
    on_spoc(|spoc| spoc.pass([side(out0)?, side(out1)?], [side(in0)?, side(in1)?]))
}

#[unsafe(export_name = "freia_simulated_freia_cg_read_reduction_results")]
pub(crate) unsafe extern "C" fn freia_cg_read_reduction_results(results: *const Payload) -> Status {
    // SAFETY: the pointer is null or leads to a payload.
    match unsafe { results.as_ref() }.map(|payload| payload.size as usize) {
        Some(size) if size == size_of::<Measures>() => on_spoc(|spoc| {
            // SAFETY: the payload is a place for a `spoc_reduction`.
            unsafe { *contents(results)? = *spoc.measures()? };
            Ok(())
        }),
        Some(size) if size == size_of::<ReductionRequest>() => on_terapix(|terapix| {
            // SAFETY: the payload is a `terapix_reduction`, whose result has room for the answer.
            unsafe { ReductionRequest::answer(contents(results)?, terapix) }
        }),
        _ => reporting("freia_cg_read_reduction_results", &mut || {
            require(results)?;
            refuse!("the size is that of neither a spoc_reduction nor a terapix_reduction")
        }),
    }
}

#[unsafe(export_name = "freia_simulated_freia_mg_write_microcode")]
pub(crate) unsafe extern "C" fn freia_mg_write_microcode(microcode: *const Payload) -> Status {
    on_terapix(|terapix| {
        // SAFETY: the pointer is null or leads to a payload.
        terapix.has_microcode = unsafe { contents(microcode) }? == &raw mut terapix_ucode_array;
        if !terapix.has_microcode {
            refuse!("the only microcode that is simulated is terapix_ucode_array");
        }
        Ok(())
    })
}

#[unsafe(export_name = "freia_simulated_freia_mg_write_dynamic_param")]
pub(crate) unsafe extern "C" fn freia_mg_write_dynamic_param(block: *const Payload) -> Status {
    // SAFETY: the payload is a `terapix_gram` with as many values as it says.
    on_terapix(|terapix| unsafe { (*contents::<Gram>(block)?).write_to(terapix) })
}

#[unsafe(export_name = "freia_simulated_freia_mg_work")]
pub(crate) unsafe extern "C" fn freia_mg_work(macrocode: *const Payload) -> Status {
    // SAFETY: the payload is a macrocode, with the fields that its entry uses.
    on_terapix(|terapix| terapix.work(unsafe { Macrocode::fields(contents(macrocode)?) }))
}

/// Work is done by the time that [`freia_mg_work`] returns.
#[unsafe(export_name = "freia_simulated_freia_mg_end_work")]
pub(crate) extern "C" fn freia_mg_end_work() -> Status {
    status(|| Ok(()))
}

#[unsafe(export_name = "freia_simulated_freia_rt_terapix_process")]
pub(crate) unsafe extern "C" fn freia_rt_terapix_process(
    instr: *const Payload,
    images: *const In,
) -> Status {
    on_terapix(|terapix| {
        require(images)?;
        // SAFETY: the payload is a `terapix_mcu_instr`, and `images` has those that it counts.
        let (program, images) = unsafe {
            let program = McuInstr::program(contents(instr)?)?;
            let images = slice::from_raw_parts(images, program.images());
            let images: Result<Vec<_>> = images.iter().map(|&image| area(image)).collect();
            (program, images?)
        };
        pass::run(terapix, &program, &images)
    })
}
