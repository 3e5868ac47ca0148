//! What rustc is asked about the user's code, and how its answers reach a guard.
//!
//! The questions stand in code that never runs, and that follows a call that never returns, so that
//! it is checked for types but not for borrows. Each answer is a type that is a [`Proof`].
//! Inference carries it back to the start of the function, where [`holds`] chooses between the
//! function with its regions and the function as written.
//!
//! A method of [`Tag`] whose `impl` has a bound tests that bound: where it fails, the method of
//! [`Otherwise`] is found instead. In generic code that happens before types are filled in, as it
//! does for the user's calls. Such names have a prefix, so that no trait of the user's has them.

#![forbid(unsafe_code)]

use alloc::vec::Vec;
use core::any::TypeId;
use core::marker::PhantomData;
use core::mem;
use core::ops::Deref;

use super::Peek;
use super::methods::ImageHolder;
use super::pointers::*;
use crate::api::{Image, Kernel};
use crate::ops::Connexity;

/// A type, as a value.
pub struct Tag<T: ?Sized>(PhantomData<fn(&T)>);

impl<T: ?Sized> Clone for Tag<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Tag<T> {}

/// The tag of a type that is written out, or inferred.
pub fn tag<T: ?Sized>() -> Tag<T> {
    Tag(PhantomData)
}

/// The tag of the type of a value.
pub fn tag_of<T>(_: T) -> Tag<T> {
    tag()
}

/// The tag of the type of a place, which may not be aligned.
pub fn tag_at<T: ?Sized>(_: *const T) -> Tag<T> {
    tag()
}

pub(super) fn never() -> ! {
    unreachable!("this code is only for rustc to read")
}

/// A function whose result is later inferred to be `!`. The code after its call is then checked for
/// types but not for borrows.
pub fn some_function<T>() -> fn() -> T {
    never()
}

/// Fixes that result as `!`. This comes after the code, or rustc would warn that the code is
/// unreachable.
pub fn never_returns(function: fn() -> !) -> ! {
    function()
}

/// A value, in code that never runs.
pub fn any<T>(_: Tag<T>) -> T {
    never()
}

impl<T> Tag<T> {
    /// As [`any`], but the value may be coerced. A function would take `T` to be what is expected.
    pub fn argument(self) -> T {
        never()
    }
}

/// An answer from rustc.
pub trait Proof {
    /// Whether the answer is the one that the build script expected.
    fn holds() -> bool;
}

/// Gives a tag at the start of the function its type.
pub fn state<T: Proof>(_: Tag<T>, _: T) {}

/// Calls [`Proof::holds`], and counts a proof that fails as a failed guard.
#[inline]
pub fn holds<T: Proof>(_: Tag<T>) -> bool {
    let holds = T::holds();
    if !holds {
        super::count_guard_failure();
    }
    holds
}

impl<A: Proof, B: Proof> Proof for (A, B) {
    fn holds() -> bool {
        A::holds() && B::holds()
    }
}

/// Whether a bound was met.
pub struct Answer<const HOLDS: bool>;

impl<const HOLDS: bool> Proof for Answer<HOLDS> {
    fn holds() -> bool {
        HOLDS
    }
}

/// The proof that two types are the same. It also compares functions, since each has a type of its
/// own.
pub struct Same<A: ?Sized, B: ?Sized>(Tag<A>, Tag<B>);

/// Makes a [`Same`].
pub fn same<A: ?Sized, B: ?Sized>(one: Tag<A>, other: Tag<B>) -> Same<A, B> {
    Same(one, other)
}

/// Whether two types are the same, as a guard.
#[inline]
pub fn is_same<A: ?Sized, B: ?Sized>() -> bool {
    typeid::of::<A>() == typeid::of::<B>()
}

/// Whether a constant is an `A`.
#[inline]
pub fn is_of_type<A, B: ?Sized>(_: &B) -> bool {
    is_same::<A, B>()
}

impl<A: ?Sized, B: ?Sized> Proof for Same<A, B> {
    fn holds() -> bool {
        is_same::<A, B>()
    }
}

/// Whether a constant needs no drop, so that reading it once more has no effect. The closure is
/// never called.
#[inline]
pub fn is_inert<T: ?Sized>(_: impl FnOnce() -> Tag<T>) -> bool {
    !mem::needs_drop::<T>()
}

/// Whether a constant has this type and this value.
#[inline]
pub fn equals<T: ?Sized, U: Copy + PartialEq + 'static>(constant: &T, expected: U) -> bool {
    Peek::of(constant).downcast() == Some(expected)
}

/// The proof that dropping a temporary which holds an image releases no lock and runs none of the
/// user's code.
pub struct TrivialDrop<T>(Tag<T>);

impl<T: ImageHolder> Proof for TrivialDrop<T> {
    fn holds() -> bool {
        let buffers = [
            TypeId::of::<Vec<T::Pixel>>(),
            TypeId::of::<Box<[T::Pixel]>>(),
            TypeId::of::<Arc<[T::Pixel]>>(),
        ];
        !mem::needs_drop::<T>() || (!T::LOCKS && buffers.contains(&typeid::of::<T::Storage>()))
    }
}

/// A number or a parameter of an operation, or a reference to one.
pub trait Scalar {}

impl<T: Scalar> Scalar for &T {}
impl<T: Scalar> Scalar for &mut T {}

macro_rules! scalars {
    ($($scalar:ty)*) => { $(impl Scalar for $scalar {})* };
}

scalars!(bool u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64 Kernel Connexity);

/// A pointer whose `Deref` has no effects.
pub trait PlainPointer: Deref {}

macro_rules! pointers {
    ($($pointer:ty),*) => { $(impl<T: ?Sized> PlainPointer for $pointer {})* };
}

pointers!(&T, &mut T, Box<T>, Rc<T>, Arc<T>, Ref<'_, T>, RefMut<'_, T>);
pointers!(
    MutexGuard<'_, T>,
    RwLockReadGuard<'_, T>,
    RwLockWriteGuard<'_, T>
);

impl<T: Scalar> Tag<T> {
    /// Whether the type is a [`Scalar`].
    pub fn __freia_is_scalar(self) -> Answer<true> {
        Answer
    }
}

impl<T: ImageHolder> Tag<T> {
    /// Whether the type is an image, or holds one.
    pub fn __freia_is_image(self) -> Answer<true> {
        Answer
    }

    /// Whether its drop has no effect that can be noticed.
    pub fn __freia_has_trivial_drop(self) -> TrivialDrop<T> {
        TrivialDrop(self)
    }

    /// The type itself if it holds an image. Any other is replaced by one that does, so that a
    /// probe can call operations on it.
    pub fn __freia_as_image(self) -> Self {
        self
    }
}

impl<T: PlainPointer> Tag<T> {
    /// The type that it points at, if it is a [`PlainPointer`]. Any other type stays as it is.
    pub fn __freia_pointee(self) -> Tag<T::Target> {
        tag()
    }
}

impl<T: Deref + ?Sized> Tag<T> {
    /// Whether the type has no `Deref`.
    pub fn __freia_has_no_deref(self) -> Answer<false> {
        Answer
    }
}

#[expect(
    drop_bounds,
    reason = "only a type's own `Drop` is meant, not its fields'"
)]
impl<T: Drop> Tag<T> {
    /// Whether the type has no `Drop` of its own.
    pub fn __freia_has_no_drop(self) -> Answer<false> {
        Answer
    }
}

/// What the methods of [`Tag`] give where their bounds are not met.
#[expect(missing_docs, reason = "each is described there")]
pub trait Otherwise: Sized {
    fn __freia_is_scalar(self) -> Answer<false> {
        Answer
    }

    fn __freia_is_image(self) -> Answer<false> {
        Answer
    }

    fn __freia_has_trivial_drop(self) -> Answer<false> {
        Answer
    }

    fn __freia_as_image(self) -> Tag<&'static mut Image<u8>> {
        tag()
    }

    fn __freia_pointee(self) -> Self {
        self
    }

    fn __freia_has_no_deref(self) -> Answer<true> {
        Answer
    }

    fn __freia_has_no_drop(self) -> Answer<true> {
        Answer
    }
}

impl<T: ?Sized> Otherwise for Tag<T> {}

/// Takes the tag of a variable that a closure captures.
pub trait Tagged {
    /// As [`tag_at`], but it captures what a reference leads to, as the user's statements do.
    fn __freia_tag(&self) -> Tag<Self> {
        tag()
    }
}

impl<T: ?Sized> Tagged for T {}
