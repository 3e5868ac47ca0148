//! Values of which each thread has its own, one of each type.
//!
//! A `thread_local!` with a destructor keeps `dlclose` from unloading the library for as long as
//! the thread lives. These values are dropped when their thread ends or when the library is
//! unloaded, whichever comes first.
//!
//! Nothing here waits for a lock, so `fork` and `exit` may come at any moment.

use std::any::Any;
use std::cell::{Cell, RefCell, UnsafeCell};
use std::ffi::c_void;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};
use std::time::Duration;
use std::{hint, iter, ptr, thread};

use super::unnoticed;
use crate::process::at_unload;

/// One thread's values. When that thread ends, it is emptied and left for another.
struct Store {
    next: *mut Store,
    is_taken: AtomicBool,
    values: RefCell<Vec<Box<dyn Any>>>,
}

/// The first of all stores. The list only grows, until the library is unloaded.
static STORES: AtomicPtr<Store> = AtomicPtr::new(ptr::null_mut());
/// One more than the key whose destructor tells that a thread ends, or 0.
static KEY: AtomicUsize = AtomicUsize::new(0);
/// How many threads are in that destructor.
static ENDING: AtomicUsize = AtomicUsize::new(0);

/// Read-locked while a thread uses its values, and write-locked for good before they are freed.
/// It is the C library's lock, so that ThreadSanitizer sees that order too.
struct Gate(UnsafeCell<libc::pthread_rwlock_t>);
// SAFETY: it is made to be shared.
unsafe impl Sync for Gate {}
static GATE: Gate = Gate(UnsafeCell::new(libc::PTHREAD_RWLOCK_INITIALIZER));

thread_local! {
    static OWN: Cell<*const Store> = const { Cell::new(ptr::null()) };
    static HAS_ENDED: Cell<bool> = const { Cell::new(false) };
}

/// Keeps this thread's values alive until [`leave`]. False if they are gone already.
pub(crate) fn enter() -> bool {
    // SAFETY: the lock is initialised.
    !HAS_ENDED.get() && unsafe { libc::pthread_rwlock_tryrdlock(GATE.0.get()) } == 0
}

/// # Safety
/// This matches an [`enter`] on this thread that returned true.
pub(crate) unsafe fn leave() {
    // SAFETY: the thread holds the lock.
    unsafe { libc::pthread_rwlock_unlock(GATE.0.get()) };
}

fn entered<R>(body: impl FnOnce() -> Option<R>) -> Option<R> {
    struct Entered;
    impl Drop for Entered {
        fn drop(&mut self) {
            // SAFETY: one is made only after entering.
            unsafe { leave() };
        }
    }
    let _entered = enter().then(|| Entered)?;
    body()
}

/// Lends this thread's value of a type, which starts as the default. `None` once it is gone.
pub(crate) fn with<T: Default + 'static, R>(body: impl FnOnce(&T) -> R) -> Option<R> {
    entered(|| {
        if OWN.get().is_null() {
            OWN.set(unnoticed(take_store)?);
        }
        // SAFETY: the store is this thread's, and is not freed while a thread has entered.
        let store = unsafe { &*OWN.get() };
        // Borrowing fails only in a signal handler that has interrupted these lines.
        let mut values = store.values.try_borrow_mut().ok()?;
        if !values.iter().any(|value| value.is::<T>()) {
            unnoticed(|| values.push(Box::new(T::default())));
        }
        let value: *const T = values.iter().find_map(|value| value.downcast_ref::<T>())?;
        drop(values);
        // SAFETY: a box does not move, and is dropped only with all the thread's values.
        Some(body(unsafe { &*value }))
    })
}

fn key() -> Option<libc::pthread_key_t> {
    if KEY.load(SeqCst) == 0 {
        // A linker takes from a static library only the objects that something refers to.
        hint::black_box(&UNLOAD);
        let mut new = 0;
        // SAFETY: the destructor is given stores, and no thread uses a key that lost the race.
        unsafe {
            if libc::pthread_key_create(&mut new, Some(end_thread)) == 0
                && (KEY.compare_exchange(0, new as usize + 1, SeqCst, SeqCst)).is_err()
            {
                libc::pthread_key_delete(new);
            }
        }
    }
    Some(KEY.load(SeqCst).checked_sub(1)? as libc::pthread_key_t)
}

/// The caller has entered, or has locked all others out.
fn stores() -> impl Iterator<Item = *mut Store> {
    let mut next = STORES.load(SeqCst);
    iter::from_fn(move || {
        let store = Some(next).filter(|store| !store.is_null())?;
        // SAFETY: a store is freed only after it has been yielded, and `next` never changes.
        next = unsafe { (*store).next };
        Some(store)
    })
}

fn take_store() -> Option<*const Store> {
    let key = key()?;
    // SAFETY: stores in the list are valid.
    let free = stores().find(|&store| !unsafe { &(*store).is_taken }.swap(true, SeqCst));
    let store = free.unwrap_or_else(|| {
        let store = Box::into_raw(Box::new(Store {
            next: ptr::null_mut(),
            is_taken: AtomicBool::new(true),
            values: RefCell::default(),
        }));
        let _ = STORES.fetch_update(SeqCst, SeqCst, |first| {
            // SAFETY: no other thread sees it yet.
            unsafe { (*store).next = first };
            Some(store)
        });
        store
    });
    // SAFETY: the key exists.
    (unsafe { libc::pthread_setspecific(key, store.cast()) } == 0).then_some(store.cast_const())
}

unsafe extern "C" fn end_thread(store: *mut c_void) {
    ENDING.fetch_add(1, SeqCst);
    entered(|| {
        // The program's own destructors may still call helpers, which then run as written.
        HAS_ENDED.set(true);
        // SAFETY: the key's value is this thread's store, which is not freed while it has entered.
        let store = unsafe { &*store.cast::<Store>() };
        unnoticed(|| drop(store.values.take()));
        store.is_taken.store(false, SeqCst);
        Some(())
    });
    ENDING.fetch_sub(1, SeqCst);
}

at_unload!(UNLOAD = unload);

extern "C" fn unload() {
    unnoticed(|| {
        if let Some(key) = KEY.swap(0, SeqCst).checked_sub(1) {
            // SAFETY: the key exists. From now on, no thread that ends comes into this library.
            unsafe { libc::pthread_key_delete(key as libc::pthread_key_t) };
        }
        // It gives up after a second, since a `fork` may have left such a thread behind.
        for _ in (0..1000).take_while(|_| ENDING.load(SeqCst) > 0) {
            thread::sleep(Duration::from_millis(1));
        }
        // If a thread is still in a helper, this is `exit`, and there is no need to free anything.
        // SAFETY: the lock is initialised.
        if unsafe { libc::pthread_rwlock_trywrlock(GATE.0.get()) } == 0 {
            // SAFETY: they came from boxes, and no thread can enter again.
            stores().for_each(|store| drop(unsafe { Box::from_raw(store) }));
        }
    });
}
