//! The support for functions that call the `opencv` crate. `docs/internals/traces.md` gives the design.
//!
//! The user's code still runs, but its image calls go to a recorder in C++, where they wait. What is
//! here makes sure that only harmless code runs meanwhile. Like the rest of the glue it takes any
//! type, and runs the waiting calls if that is not what the build script guessed.

mod call;
mod names;

use std::any::type_name;
use std::ffi::{c_int, c_void};
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::Poll;

use super::{Proof, Tag};
pub use call::{Call, Results};
use call::{Operand, OperandKind, Outcome};

/// The functions of a crate's recorder, as in `templates/cpp/crate.cpp.j2`.
#[repr(C)]
pub struct Recorder {
    enter: extern "C" fn(may_nest: bool) -> bool,
    nest: extern "C" fn(bool),
    flush: extern "C" fn(),
    print: extern "C" fn(),
    /// With a `Mat` that is about to end, or with null for any memory that the program owns.
    touch: unsafe extern "C" fn(*const c_void),
    discard: unsafe extern "C" fn(*const Dead, usize),
    call:
        unsafe extern "C" fn(c_int, *const Operand, *const Dead, usize, bool, *mut Outcome) -> bool,
}

/// The first variable of a function. Calls go on waiting after it ends only if its caller knows of them.
pub struct Scope {
    /// `None` if it was compiled for another OpenCV than the crate was.
    recorder: Option<&'static Recorder>,
    is_nested: bool,
    /// No guess has been wrong. Once one is, the rest of the function runs as written. It is atomic only
    /// so that a future stays `Send`.
    is_on: AtomicBool,
    /// The statement has a temporary whose end may free memory, and one whose end may run any code.
    temporaries: [AtomicBool; 2],
}

impl Scope {
    /// `defers` is false if the function only has to take care of its caller's calls.
    #[inline]
    pub fn new(recorder: Option<&'static Recorder>, defers: bool, may_nest: bool) -> Self {
        if recorder.is_none() && defers {
            super::count_guard_failure();
        }
        // A panic's hook runs in the middle of any statement.
        let is_nested =
            recorder.is_some_and(|it| (it.enter)(may_nest && !std::thread::panicking()));
        let is_on = AtomicBool::new(defers || is_nested);
        Scope {
            recorder,
            is_nested,
            is_on,
            temporaries: Default::default(),
        }
    }

    #[inline]
    fn recorder(&self) -> Option<&'static Recorder> {
        self.recorder.filter(|_| self.is_on.load(Relaxed))
    }

    /// Stands before any code that could see pixels.
    #[inline]
    pub fn flush(&self) {
        self.recorder().inspect(|it| (it.flush)());
    }

    /// Stands before a statement that calls functions which have a `Scope`.
    #[inline]
    pub fn nest(&self) {
        self.recorder().inspect(|it| (it.nest)(true));
    }

    /// Stands before a print.
    pub fn print(&self) {
        self.recorder().inspect(|it| (it.print)());
    }

    #[inline]
    fn rely_on(&self, holds: impl FnOnce() -> bool) {
        if self.recorder().is_some() && !holds() {
            self.flush();
            self.is_on.store(false, Relaxed);
            super::count_guard_failure();
        }
    }

    /// Stands before a statement that is harmless if the proof holds. If `is_relied_on`, the statement
    /// defers calls itself, or later ones count on it.
    #[inline]
    pub fn require<P: Proof>(&self, _: Tag<P>, is_relied_on: bool) {
        match is_relied_on {
            true => self.rely_on(P::holds),
            false if self.recorder().is_some() && !P::holds() => self.flush(),
            false => {}
        }
    }

    /// The same for a call of a method, whose receiver should be the type at `path` in the crate of `module`.
    #[inline]
    pub fn require_own<T: ?Sized>(
        &self,
        _: Tag<Known<T>>,
        module: &'static str,
        path: &'static str,
    ) {
        self.rely_on(|| names::is_own(type_name::<T>(), module, path));
    }

    /// Stands around the path of a function that should be the user's at `path`.
    #[inline]
    pub fn own<F>(&self, module: &'static str, path: &'static str, function: F) -> F {
        self.rely_on(|| names::is_own(type_name::<F>(), module, path));
        function
    }

    /// Stands around the path of a function that touches no pixels, such as `Size::new`.
    #[inline]
    pub fn inert<F>(&self, owner: &'static str, name: &'static str, function: F) -> F {
        self.rely_on(|| names::is_library_function(type_name::<F>(), owner, name));
        function
    }

    /// Stands around a value that `question`, such as [`plain`], is about.
    #[inline]
    pub fn checked<T, P: Proof>(&self, _question: fn(Tag<T>) -> P, value: T) -> T {
        self.rely_on(P::holds);
        value
    }

    /// Stands around a call whose value goes to code that could see pixels.
    #[inline]
    pub fn flushed<T>(&self, value: T) -> T {
        self.flush();
        value
    }

    /// Stands around a value that other code gives for an argument of a call that may be left waiting.
    #[inline]
    pub fn temporary<T>(&self, value: T) -> T {
        let is_trivial = !std::mem::needs_drop::<T>() && size_of::<T>() <= names::SMALL;
        if !is_trivial && self.recorder().is_some() && !names::is_plain::<T>() {
            self.temporaries[usize::from(!names::is_known::<T>())].store(true, Relaxed);
        }
        value
    }

    /// Follows that call, before those values end.
    pub fn end_temporaries(&self) {
        let [frees, runs_code] = self
            .temporaries
            .each_ref()
            .map(|it| it.swap(false, Relaxed));
        if runs_code {
            self.flush();
        } else if frees {
            self.replacing_any();
        }
    }

    /// Stands around the operand of `?`, since converting an error may run any code.
    #[inline]
    pub fn tried<T: Fallible>(&self, value: T) -> T {
        if value.may_have_failed() {
            self.flush();
        }
        value
    }

    /// Spares the stores to buffers that only these variables have.
    ///
    /// # Safety
    /// Each is of a variable in scope.
    #[inline]
    pub unsafe fn discard(&self, dead: &[Dead]) {
        // SAFETY: as the caller promises.
        self.recorder()
            .inspect(|it| unsafe { (it.discard)(dead.as_ptr(), dead.len()) });
    }

    /// Stands before an assignment, whose old value may own memory that a waiting call borrows.
    ///
    /// # Safety
    /// `place` gives the address of a value.
    #[inline]
    pub unsafe fn replacing<Mat, T>(&self, place: impl FnOnce() -> *const T) {
        if !std::mem::needs_drop::<T>() || self.recorder().is_none() {
            return;
        }
        // SAFETY: as the caller promises, and the type is tested.
        unsafe {
            match typeid::of::<T>() == typeid::of::<Option<Mat>>() {
                true => drop(
                    (*place().cast::<Option<Mat>>())
                        .as_ref()
                        .map(|it| self.local(it)),
                ),
                false => drop(self.local(&*place())),
            }
        }
    }

    /// Stands around a value that is taken out of a place, and may be dropped at once.
    #[inline]
    pub fn taken<Mat, T>(&self, value: T) -> T {
        // SAFETY: the value is there.
        unsafe { self.replacing::<Mat, T>(|| &raw const value) };
        value
    }

    /// As [`Self::replacing`], where the old value cannot be looked at.
    pub fn replacing_any(&self) {
        drop(Local {
            scope: self,
            contents: Contents::Memory,
        });
    }

    /// Follows a variable that could see pixels at its end.
    #[inline]
    pub fn barrier(&self) -> Local<'_> {
        Local {
            scope: self,
            contents: Contents::Code,
        }
    }

    /// Follows any other variable.
    #[inline]
    pub fn local<T>(&self, value: &T) -> Local<'_> {
        let mut local = Local {
            scope: self,
            contents: Contents::Nothing,
        };
        local.note(value);
        local
    }
}

impl Drop for Scope {
    #[inline]
    fn drop(&mut self) {
        match self.recorder {
            Some(it) if self.is_nested => (it.nest)(false),
            _ => self.flush(),
        }
    }
}

/// What happens when a variable ends.
#[derive(Clone, Copy)]
enum Contents {
    Nothing,
    /// The `Mat`, or the vector of them, at this address ends.
    Images {
        address: usize,
        is_list: bool,
    },
    /// Memory may be freed that a borrowed image lies in.
    Memory,
    /// Code runs that could see pixels.
    Code,
}

/// Stands for the variable that was declared just before it, and so ends just after it.
pub struct Local<'a> {
    scope: &'a Scope,
    contents: Contents,
}

/// A variable whose pixels will not be read again.
#[repr(C)]
pub struct Dead {
    /// Zero if it is not known to be images.
    address: usize,
    is_list: bool,
    may_be_shared: bool,
    is_finished: bool,
}

impl Local<'_> {
    /// Follows a statement that may have given the variable another value.
    #[inline]
    pub fn note<T>(&mut self, value: &T) {
        let is_trivial = !std::mem::needs_drop::<T>() && size_of::<T>() <= names::SMALL;
        if !is_trivial && self.scope.recorder().is_some() {
            let at = std::ptr::from_ref(value).cast();
            // SAFETY: the value is there.
            self.contents = unsafe { Self::contents(type_name::<T>(), at, names::is_quiet::<T>) };
        }
    }

    unsafe fn contents(name: &'static str, at: *const c_void, is_quiet: fn() -> bool) -> Contents {
        // SAFETY: as the caller promises.
        match unsafe { Operand::of(name, at) } {
            Some(it) if names::is_owner(name, 0) => Contents::Images {
                address: it.object.expose_provenance(),
                is_list: it.kind == OperandKind::Mats,
            },
            // What a window or a view borrows from ends later.
            Some(it) if it.kind == OperandKind::Array || name.contains("::BoxedRef") => {
                Contents::Nothing
            }
            _ if is_quiet() => Contents::Memory,
            _ => Contents::Code,
        }
    }

    /// Stands before a statement that may do anything with the variable.
    #[inline]
    pub fn escape(&mut self) {
        if let Contents::Images { .. } = self.contents {
            self.contents = Contents::Memory;
        }
    }

    /// Stands before a statement that moves it.
    #[inline]
    pub fn moved(&mut self) {
        if let Contents::Images { .. } = self.contents {
            self.contents = Contents::Nothing;
        }
    }

    /// Stands before a statement that drops it.
    pub fn dropped(&mut self) {
        self.end();
        self.moved();
    }

    /// Stands before an assignment to it.
    pub fn replacing(&mut self) {
        self.end();
        if !matches!(self.contents, Contents::Code) {
            self.contents = Contents::Memory;
        }
    }

    /// `may_be_shared` says that there may be pointers into its buffer, unless that is new.
    /// `is_finished` says that it will not be written either.
    #[inline]
    pub fn dead(&self, may_be_shared: bool, is_finished: bool) -> Dead {
        let (address, is_list) = match self.contents {
            Contents::Images { address, is_list } => (address, is_list),
            _ => (0, false),
        };
        Dead {
            address,
            is_list,
            may_be_shared,
            is_finished,
        }
    }

    #[inline]
    fn end(&self) {
        let image = match self.contents {
            Contents::Nothing => return,
            Contents::Code => return self.scope.flush(),
            Contents::Images {
                address,
                is_list: false,
            } => address,
            Contents::Images { .. } | Contents::Memory => 0,
        };
        let image = std::ptr::with_exposed_provenance(image);
        // SAFETY: the variable still has this header, or it would have escaped or been moved.
        self.scope
            .recorder()
            .inspect(|it| unsafe { (it.touch)(image) });
    }
}

impl Drop for Local<'_> {
    #[inline]
    fn drop(&mut self) {
        self.end();
    }
}

/// Gives `value`, once the expression after it has been evaluated too.
#[inline]
pub fn then<T>(value: T, (): ()) -> T {
    value
}

macro_rules! questions {
    ($($(#[$doc:meta])* $function:ident, $proof:ident<T $(: ?$sized:ident)?>, $test:ident;)*) => {$(
        $(#[$doc])*
        pub struct $proof<T: ?Sized>(Tag<T>);

        /// Asks that of a type.
        pub fn $function<T $(: ?$sized)?>(tag: Tag<T>) -> $proof<T> {
            $proof(tag)
        }

        impl<T $(: ?$sized)?> Proof for $proof<T> {
            #[inline]
            fn holds() -> bool {
                names::$test::<T>()
            }
        }
    )*};
}

questions! {
    /// The proof that a type is made of numbers, text and OpenCV's small types.
    plain, Plain<T: ?Sized>, is_plain;
    /// The proof that it is made of those and of images.
    known, Known<T: ?Sized>, is_known;
    /// The proof that it can be moved and dropped while calls wait.
    quiet, Quiet<T>, is_quiet;
}

/// The types that `?` takes.
pub trait Fallible {
    /// False if `?` is sure to go on.
    fn may_have_failed(&self) -> bool {
        true
    }
}

impl<T, E> Fallible for Result<T, E> {
    fn may_have_failed(&self) -> bool {
        self.is_err()
    }
}

impl<T> Fallible for Option<T> {
    fn may_have_failed(&self) -> bool {
        self.is_none()
    }
}

impl<B, C> Fallible for ControlFlow<B, C> {}
impl<T> Fallible for Poll<T> {}
