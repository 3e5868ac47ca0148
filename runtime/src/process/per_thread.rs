//! Values of which each thread has its own, one of each type.
//!
//! A `thread_local!` with a destructor keeps `dlclose` from unloading the library for as long as
//! the thread lives. These values are in a slot of the support instead, and are dropped when their
//! thread ends or when the library is unloaded, whichever comes first.

use std::any::Any;
use std::cell::RefCell;
use std::ffi::c_void;

use super::unnoticed;
use crate::support::ffi::{self, ThreadSlot};

type ThreadValues = RefCell<Vec<Box<dyn Any>>>;

/// Keeps the library's slot of this thread alive.
struct HeldSlot(*mut ThreadSlot);

impl HeldSlot {
    fn new() -> Option<Self> {
        let first = ffi::freia_rt_hold_slots();
        (!first.is_null()).then(|| Self(first))
    }

    fn values(&self) -> &ThreadValues {
        unsafe extern "C" fn destroy(values: *mut c_void) {
            // SAFETY: the slot's value is the box made below, and the slot is emptied once.
            drop(unsafe { Box::from_raw(values.cast::<ThreadValues>()) });
        }
        // SAFETY: the slot is held, it is this thread's, and only this function fills it.
        unsafe {
            if (*self.0).value.is_null() {
                (*self.0).value = Box::into_raw(unnoticed(Box::<ThreadValues>::default)).cast();
                (*self.0).destroy = Some(destroy);
            }
            &*(*self.0).value.cast()
        }
    }
}

impl Drop for HeldSlot {
    fn drop(&mut self) {
        // SAFETY: this matches the hold in `new`.
        unsafe { ffi::freia_rt_release_slots() };
    }
}

/// Lends this thread's value of a type, which starts as the default. `None` once it is gone.
pub(crate) fn with<T: Default + 'static, R>(body: impl FnOnce(&T) -> R) -> Option<R> {
    let slot = HeldSlot::new()?;
    // Borrowing fails only in a signal handler that has interrupted these lines.
    let mut values = slot.values().try_borrow_mut().ok()?;
    if !values.iter().any(|value| value.is::<T>()) {
        unnoticed(|| values.push(Box::new(T::default())));
    }
    let value: *const T = values.iter().find_map(|value| value.downcast_ref::<T>())?;
    drop(values);
    // SAFETY: a box does not move, and is dropped only with all the thread's values.
    Some(body(unsafe { &*value }))
}
