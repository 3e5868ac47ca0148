//! The `freia_rt_cl_*` functions of `freia_helper.h`. Only generated helpers call them, with
//! descriptions that are static, and images whose guards have passed and that outlive the run.

use std::ffi::{CStr, c_char};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{ptr, slice};

use super::lifetime::{calling, precede_exit_of_main};
use super::loader::Lookup;
pub(crate) use super::run::DeviceRun;
use super::transfer::HostImage;
use super::{DeviceFault, Result};
use crate::process::unnoticed;
use crate::support::NeutralImage;

/// `freia_rt_cl_kernel`
#[repr(C)]
#[derive(Default)]
pub(crate) struct KernelSpec {
    pub source: *const c_char,
    pub frames: u32,
    pub scalars: u32,
    pub pixel_bytes: u32,
    pub halo_columns: u32,
    pub halo_rows: u32,
    pub sums: u32,
    pub keys: u32,
}

/// `freia_rt_cl_program`
#[repr(C)]
pub(crate) struct ProgramSpec {
    pub lookup: Option<Lookup>,
    pub device: *const c_char,
    pub common: *const c_char,
    pub kernels: *const KernelSpec,
    pub count: u32,
    pub key: *mut usize,
}

fn text(field: &*const c_char) -> &str {
    // SAFETY: this is only given fields of descriptions, which are string literals.
    unsafe { CStr::from_ptr(*field) }
        .to_str()
        .unwrap_or_default()
}

impl KernelSpec {
    pub(super) fn source(&self) -> &str {
        text(&self.source)
    }

    pub(super) fn totals(&self) -> usize {
        (self.sums + self.keys) as usize
    }
}

impl ProgramSpec {
    /// A hash of the kernels. Their address would not do: a plug-in that is loaded later may have
    /// other kernels there.
    pub(super) fn key(&self) -> usize {
        // SAFETY: a description leads to a static number, which only this function touches.
        let key = unsafe { AtomicUsize::from_ptr(self.key) };
        if key.load(Ordering::Relaxed) == 0 {
            let mut hasher = DefaultHasher::new();
            self.common().hash(&mut hasher);
            (self.kernels().iter()).for_each(|kernel| kernel.source().hash(&mut hasher));
            key.store(hasher.finish() as usize, Ordering::Relaxed);
        }
        key.load(Ordering::Relaxed)
    }

    pub(super) fn device(&self) -> &str {
        text(&self.device)
    }

    pub(super) fn common(&self) -> &str {
        text(&self.common)
    }

    pub(super) fn kernels(&self) -> &[KernelSpec] {
        // SAFETY: a description leads to a static array of that length.
        unsafe { slice::from_raw_parts(self.kernels, self.count as usize) }
    }
}

fn bug() -> DeviceFault {
    DeviceFault::Device("the runtime has a bug".to_owned())
}

/// Calls the driver. `None` after a panic, which must not reach C.
fn shielded<T>(body: impl FnOnce() -> T) -> Option<T> {
    calling(|| panic::catch_unwind(AssertUnwindSafe(body)).ok())
}

/// Takes a step, unless one has failed.
///
/// # Safety
/// `run` has begun on this thread, and has not ended.
unsafe fn attempt(run: *mut DeviceRun, step: impl FnOnce(&mut DeviceRun) -> Result) -> bool {
    // SAFETY: the caller's promise.
    let run = unsafe { &mut *run };
    run.attempt(|run| shielded(|| step(run)).ok_or_else(bug)?)
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn freia_rt_cl_start() {
    unnoticed(precede_exit_of_main);
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn freia_rt_cl_begin_2(program: *const ProgramSpec) -> *mut DeviceRun {
    // SAFETY: the description is static.
    let run = shielded(|| DeviceRun::begin(unsafe { &*program }).map(Box::new));
    run.flatten().map_or(ptr::null_mut(), Box::into_raw)
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn freia_rt_cl_frame_2(
    run: *mut DeviceRun,
    width: u32,
    height: u32,
    pixel_bytes: u32,
) -> i32 {
    let mut number = 0;
    let add = |run: &mut DeviceRun| {
        number = run.next_frame();
        run.add_frame(width, height, pixel_bytes)
    };
    // SAFETY: a helper passes its run.
    unsafe { attempt(run, add) };
    number as i32
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn freia_rt_cl_load_2(
    run: *mut DeviceRun,
    frame: i32,
    image: *const NeutralImage,
) -> bool {
    // SAFETY: a helper passes its run and a readable image.
    unsafe { attempt(run, |run| run.load(frame as usize, HostImage::new(image))) }
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn freia_rt_cl_launch_2(
    run: *mut DeviceRun,
    kernel: i32,
    width: u32,
    height: u32,
    arguments: *const i32,
    totals: *mut i64,
) -> bool {
    // SAFETY: a helper passes its run, and arrays as long as the kernel's description says.
    unsafe {
        attempt(run, |run| {
            let spec = &run.spec().kernels()[kernel as usize];
            let arguments = slice::from_raw_parts(arguments, (spec.frames + spec.scalars) as usize);
            let totals = match totals.is_null() {
                true => &mut [],
                false => slice::from_raw_parts_mut(totals, spec.totals()),
            };
            run.launch(kernel as usize, [width, height], arguments, totals)
        })
    }
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn freia_rt_cl_store_2(
    run: *mut DeviceRun,
    frame: i32,
    image: *const NeutralImage,
) {
    // SAFETY: a helper passes its run and a writable image, which outlives it.
    unsafe {
        attempt(run, |run| {
            run.store_at_end(frame as usize, HostImage::new(image));
            Ok(())
        })
    };
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn freia_rt_cl_end_2(run: *mut DeviceRun) -> bool {
    // SAFETY: the run came from `freia_rt_cl_begin_2`, and the helper does not use it again.
    let run = unsafe { Box::from_raw(run) };
    shielded(|| run.end()).unwrap_or(false)
}
