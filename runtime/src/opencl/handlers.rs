//! Puts back the signal handlers and the alternate stack that a driver replaces. PoCL takes
//! `SIGFPE` when it opens a device, and LLVM a dozen signals when it first compiles.

use std::ffi::{CStr, c_int, c_void};
use std::ops::Range;
use std::sync::{Mutex, PoisonError};
use std::{mem, ptr, slice};

use super::loader;

/// A segment of an executable or a shared library.
#[derive(PartialEq)]
struct LoadedSegment {
    addresses: Range<usize>,
    /// Empty for the executable.
    file: String,
}

/// The segments that were loaded during a call of the driver, and so count as its code.
static DRIVER_SEGMENTS: Mutex<Vec<LoadedSegment>> = Mutex::new(Vec::new());

fn loaded_segments() -> Vec<LoadedSegment> {
    unsafe extern "C" fn add(info: *mut libc::dl_phdr_info, _: usize, all: *mut c_void) -> c_int {
        // SAFETY: the C library describes an object, and passes on the vector.
        let (info, all) = unsafe { (&*info, &mut *all.cast::<Vec<LoadedSegment>>()) };
        // SAFETY: it has that many segments, and a name that is null or a C string.
        let (segments, name) = unsafe {
            (
                slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()),
                info.dlpi_name.as_ref().map(|name| CStr::from_ptr(name)),
            )
        };
        let base = info.dlpi_addr as usize;
        let loaded = segments.iter().filter(|it| it.p_type == libc::PT_LOAD);
        all.extend(loaded.map(|segment| {
            let start = base.wrapping_add(segment.p_vaddr as usize);
            LoadedSegment {
                addresses: start..start.wrapping_add(segment.p_memsz as usize),
                file: name.unwrap_or_default().to_string_lossy().into(),
            }
        }));
        0
    }
    let mut all = Vec::new();
    // SAFETY: the callback takes this vector.
    unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut all).cast()) };
    all
}

#[cfg(target_env = "gnu")]
pub(super) fn is_in_executable(address: usize) -> bool {
    (loaded_segments().iter()).any(|it| it.file.is_empty() && it.addresses.contains(&address))
}

fn action(signal: c_int) -> libc::sigaction {
    // SAFETY: an action is plain data, and without a new one this only reads.
    unsafe {
        let mut action = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action);
        action
    }
}

fn alternate_stack() -> libc::stack_t {
    // SAFETY: as in `action`.
    unsafe {
        let mut stack = mem::zeroed();
        libc::sigaltstack(ptr::null(), &mut stack);
        stack
    }
}

/// Runs `body`, and undoes what the driver has changed meanwhile. A handler outside the driver's
/// code was installed by another of the program's threads, and stays.
pub(super) fn keeping_handlers<T>(body: impl FnOnce() -> T) -> T {
    let actions = Vec::from_iter((1..=libc::SIGRTMAX()).map(|signal| (signal, action(signal))));
    let (stack, before) = (alternate_stack(), loaded_segments());
    let result = body();

    let loaded = loaded_segments();
    // A driver may have been loaded already: by the program, or by an earlier copy of a plug-in.
    let is_drivers = |segment: &LoadedSegment| {
        let has_api = || loader::addresses().any(|at| segment.addresses.contains(&at));
        !before.contains(segment) || segment.file.contains("libLLVM") || has_api()
    };
    let mut known = DRIVER_SEGMENTS
        .lock()
        .unwrap_or_else(PoisonError::into_inner);
    let new = Vec::from_iter(
        loaded
            .into_iter()
            .filter(|it| is_drivers(it) && !known.contains(it)),
    );
    known.extend(new);
    for (signal, kept) in actions {
        let handler = action(signal).sa_sigaction;
        if handler != kept.sa_sigaction && known.iter().any(|it| it.addresses.contains(&handler)) {
            // SAFETY: the program had installed this action.
            unsafe { libc::sigaction(signal, &kept, ptr::null_mut()) };
        }
    }
    if alternate_stack().ss_sp != stack.ss_sp {
        // SAFETY: the thread had this stack, or none.
        unsafe { libc::sigaltstack(&stack, ptr::null_mut()) };
    }
    result
}

/// Frees the list, before the library is unloaded.
pub(super) fn forget_segments() {
    DRIVER_SEGMENTS
        .try_lock()
        .map(|mut it| mem::take(&mut *it))
        .ok();
}
