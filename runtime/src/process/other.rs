//! Systems without POSIX signals, `fork` or `dlclose`, where the standard library does all.

use std::ffi::CStr;

pub(crate) mod per_thread {
    use std::any::Any;
    use std::cell::RefCell;
    use std::rc::Rc;

    pub(crate) fn enter() -> bool {
        true
    }

    pub(crate) unsafe fn leave() {}

    pub(crate) fn with<T: Default + 'static, R>(body: impl FnOnce(&T) -> R) -> Option<R> {
        thread_local!(static VALUES: RefCell<Vec<Rc<dyn Any>>> = const { RefCell::new(Vec::new()) });
        let value = VALUES.try_with(|values| {
            let mut values = values.borrow_mut();
            if !values.iter().any(|value| value.is::<T>()) {
                values.push(Rc::new(T::default()));
            }
            values.iter().find(|value| value.is::<T>()).cloned()
        });
        value.ok()??.downcast_ref().map(body)
    }
}

pub(crate) fn unnoticed<T>(body: impl FnOnce() -> T) -> T {
    body()
}

pub(crate) use unnoticed as with_default_floats;

#[derive(Clone, Copy)]
pub(crate) struct SignalMask;

impl SignalMask {
    pub(crate) fn all_but_faults() -> Self {
        Self
    }

    pub(crate) fn during<T>(&self, body: impl FnOnce() -> T) -> T {
        body()
    }
}

pub(crate) struct Thread;

impl Thread {
    pub(crate) fn start(name: &CStr, body: impl FnOnce() + Send + 'static) -> Option<Self> {
        let builder = std::thread::Builder::new().name(name.to_string_lossy().into());
        builder.spawn(body).ok().map(|_| Self)
    }

    /// Does not wait, since Windows deadlocks if a thread's destructors wait for another thread.
    pub(crate) fn join(self) {}
}
