//! Pixels are integers, but are divided as floats. The program's floating-point environment must
//! neither show that nor change the quotients.

use std::ffi::c_int;

/// Room for any system's `fenv_t`.
#[repr(C, align(16))]
#[derive(Default)]
struct Environment([u64; 8]);

unsafe extern "C" {
    fn feholdexcept(saved: *mut Environment) -> c_int;
    fn fesetenv(saved: *const Environment) -> c_int;
    safe fn fesetround(mode: c_int) -> c_int;
}

const TO_NEAREST: c_int = 0;

impl Drop for Environment {
    fn drop(&mut self) {
        // SAFETY: `feholdexcept` has filled it in.
        unsafe { fesetenv(self) };
    }
}

/// Runs `body` without traps and rounding to nearest, then restores traps, flags and rounding.
pub(crate) fn with_default_floats<T>(body: impl FnOnce() -> T) -> T {
    /// The compiler takes floating point to have no effects, but does not move it out of a call.
    #[inline(never)]
    fn apart<T>(body: impl FnOnce() -> T) -> T {
        body()
    }

    let mut saved = Environment::default();
    // SAFETY: there is room for it.
    unsafe { feholdexcept(&mut saved) };
    fesetround(TO_NEAREST);
    apart(body)
}
