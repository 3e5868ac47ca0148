//! One call of the crate, whose arguments are noted as the user's code evaluates them.

use std::any::type_name;
use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr;

use super::names::{self, Layout};
use super::{Dead, Scope};

/// The most arguments of a call.
const OPERANDS: usize = 10;

/// As in `templates/cpp/crate.cpp.j2`.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum OperandKind {
    Numbers,
    Mat,
    Mats,
    Scalar,
    Double,
    Array,
    Expression,
}

/// An argument: numbers that are passed by value, or the address of an object.
#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub kind: OperandKind,
    pub object: *mut c_void,
    numbers: [f64; 4],
}

/// What a call returns, or throws.
#[repr(C)]
pub(super) struct Outcome {
    numbers: [f64; 4],
    image: *mut c_void,
    message: *const c_char,
    code: c_int,
}

impl Operand {
    const fn new(kind: OperandKind, object: *mut c_void) -> Self {
        let numbers = [0.0; 4];
        Operand {
            kind,
            object,
            numbers,
        }
    }

    /// Describes the value of type `name` at `at`, if it is one that the recorder takes.
    ///
    /// # Safety
    /// There is such a value. It need not be aligned.
    pub(super) unsafe fn of(name: &'static str, mut at: *const c_void) -> Option<Self> {
        let mut it = Self::new(OperandKind::Numbers, ptr::null_mut());
        // SAFETY: the name gives the type, and the crate's small types are `repr(C)`.
        unsafe {
            let integer = |index| f64::from(at.cast::<i32>().add(index).read_unaligned());
            match names::layout(name)? {
                Layout::Integer => it.numbers[0] = integer(0),
                Layout::Pair => it.numbers = [integer(0), integer(1), 0.0, 0.0],
                Layout::Bool => it.numbers[0] = at.cast::<bool>().read().into(),
                Layout::Real => it.numbers[0] = at.cast::<f64>().read_unaligned(),
                Layout::Scalar => it.numbers = at.cast::<[f64; 4]>().read_unaligned(),
                Layout::Pointers(kind, count) => {
                    for _ in 0..count {
                        at = at.cast::<*const c_void>().read_unaligned();
                    }
                    it = Self::new(kind, at.cast_mut());
                }
            }
        }
        Some(it)
    }
}

/// Names the crate's own types, which the inserted code knows and this crate does not.
pub struct Results<Error, Mat, Scalar> {
    /// `opencv::Error::new`.
    pub error: fn(i32, String) -> Error,
    /// `Mat::from_raw`.
    pub image: unsafe fn(*mut c_void) -> Mat,
    /// `Scalar::new`.
    pub scalar: fn(f64, f64, f64, f64) -> Scalar,
}

/// The arguments of a call so far.
pub struct Call<'a> {
    scope: &'a Scope,
    operands: [Cell<Operand>; OPERANDS],
    /// `None` once it is clear that the call runs as written.
    count: Cell<Option<usize>>,
    /// The first operand is a reference to a `Mat` itself.
    starts_with_owner: Cell<bool>,
}

impl<'a> Call<'a> {
    /// A call without arguments yet.
    pub fn new(scope: &'a Scope) -> Self {
        Call {
            scope,
            operands: [const { Cell::new(Operand::new(OperandKind::Numbers, ptr::null_mut())) };
                OPERANDS],
            count: Cell::new(Some(0)),
            starts_with_owner: Cell::new(false),
        }
    }

    /// Stands around the path of the function, which should be the crate's at `path`.
    #[inline]
    pub fn function<F>(&self, path: &'static str, function: F) -> F {
        self.scope
            .rely_on(|| names::is_image_call(type_name::<F>(), path));
        function
    }

    /// Stands around an argument, or a receiver that is no place.
    #[inline]
    pub fn argument<T>(&self, value: T) -> T {
        // SAFETY: the value is there.
        unsafe { self.place(|| &raw const value) };
        value
    }

    /// Notes a receiver.
    ///
    /// # Safety
    /// `place` gives the address of a value.
    #[inline]
    pub unsafe fn place<T: ?Sized>(&self, place: impl FnOnce() -> *const T) {
        if self.scope.recorder().is_some() {
            // SAFETY: as the caller promises.
            unsafe { self.add(type_name::<T>(), place().cast()) }
        }
    }

    unsafe fn add(&self, name: &'static str, at: *const c_void) {
        self.count.set(self.count.get().and_then(|count| {
            // SAFETY: as the caller promises.
            self.operands
                .get(count)?
                .set(unsafe { Operand::of(name, at) }?);
            if count == 0 {
                self.starts_with_owner.set(names::is_owner(name, 1));
            }
            Some(count + 1)
        }));
    }

    /// Follows the last argument. Gives the call's value if the recorder has taken it. Otherwise no
    /// call waits, and it must run as written. `dead` and a temporary are not read after a measure.
    ///
    /// # Safety
    /// The arguments are still there, and are those of the call with the number `site`. Each of `dead`
    /// is of a variable in scope.
    pub unsafe fn run<R, Error, Mat, Scalar>(
        &self,
        site: c_int,
        (dead, has_temporary): (&[Dead], bool),
        results: Results<Error, Mat, Scalar>,
    ) -> Option<R> {
        fn is<A, B>() -> bool {
            typeid::of::<A>() == typeid::of::<B>()
        }
        fn cast<A, R>(value: impl FnOnce() -> A) -> Option<R> {
            // SAFETY: `A` is `R`, and has no lifetimes.
            is::<A, R>()
                .then(|| unsafe { std::mem::transmute_copy(&std::mem::ManuallyDrop::new(value())) })
        }
        let is_expected = is::<R, Result<(), Error>>()
            || is::<R, Result<i32, Error>>()
            || is::<R, Result<f64, Error>>()
            || is::<R, Result<Scalar, Error>>()
            || is::<R, Result<Mat, Error>>()
            || is::<R, Mat>();
        self.scope.rely_on(|| is_expected);
        // SAFETY: as the caller promises.
        let outcome = unsafe { self.record(site, dead, has_temporary) }?;
        let [a, b, c, d] = outcome.numbers;
        // SAFETY: a call whose value is a `Mat` has made one with `new`, unless it has failed.
        let image = || unsafe { (results.image)(outcome.image) };
        let status = || match outcome.message.is_null() {
            true => Ok(()),
            false => {
                // SAFETY: the text stays until the thread's next call.
                let message = unsafe { CStr::from_ptr(outcome.message) }.to_string_lossy();
                Err((results.error)(outcome.code, message.into_owned()))
            }
        };
        None.or_else(|| cast(status))
            .or_else(|| cast(|| status().map(|()| a as i32)))
            .or_else(|| cast(|| status().map(|()| a)))
            .or_else(|| cast(|| status().map(|()| (results.scalar)(a, b, c, d))))
            .or_else(|| cast(|| status().map(|()| image())))
            // A `clone` that fails does so again as written, and panics in the crate.
            .or_else(|| status().ok().and_then(|()| cast(image)))
    }

    unsafe fn record(&self, site: c_int, dead: &[Dead], has_temporary: bool) -> Option<Outcome> {
        let recorder = self.scope.recorder()?;
        let mut outcome = Outcome {
            numbers: [0.0; 4],
            image: ptr::null_mut(),
            message: ptr::null(),
            code: 0,
        };
        let (operands, has_temporary) = (
            self.operands.as_ptr().cast(),
            has_temporary && self.starts_with_owner.get(),
        );
        // SAFETY: as the caller promises. A `Cell` is laid out as its contents are.
        let is_taken = self.count.get().is_some()
            && unsafe {
                (recorder.call)(
                    site,
                    operands,
                    dead.as_ptr(),
                    dead.len(),
                    has_temporary,
                    &mut outcome,
                )
            };
        if !is_taken {
            self.scope.flush();
            crate::api::glue::count_guard_failure();
        }
        is_taken.then_some(outcome)
    }
}
