//! Proofs that a method call finds the method that the build script expects, and no trait's.
//!
//! rustc tries a receiver of type `R` as `R`, `&R` and `&mut R`, and then does the same with what
//! `R` points at. At each try a type's own method comes before a trait's. So the call means the own
//! method if no earlier try succeeds, and that shows in how a call like it uses its receiver:
//!
//! | Receiver | Method takes | Proof |
//! |---|---|---|
//! | the type itself | `&self` | [`borrowed`]: a trait's method that came first would take it by value |
//! | the type itself | `&mut self` | [`written`]: one that came first would not borrow it exclusively |
//! | a pointer | either | [`Reached`]: a method of ours for `&mut R` is found. Then as above |

#![forbid(unsafe_code)]

use core::future::{self, Pending};
use core::ops::{Index, IndexMut};

use super::pointers::*;
use super::proof::{Proof, Same, Tag, is_same, never, same, tag};
use crate::api::{Image, Pixel};

/// An image, or a pointer to one.
pub trait ImageHolder {
    /// The image's type of pixel.
    type Pixel: Pixel;
    /// What holds its pixels.
    type Storage;
    /// The pointer, or a stand-in where there is none that a trait's method could be for.
    type Pointer;
    /// The receiver that is tried after [`ImageHolder::Pointer`].
    type Inner;
    /// It is a lock's guard.
    const LOCKS: bool;
    /// It is a `&Image`, which an operation takes as it is.
    const IS_SHARED: bool = false;
    /// It is a `&mut Image`, which `copy_from` and `fill` take as it is.
    const IS_UNIQUE: bool = false;
}

/// The types for which inserted code defines the method that gives [`Reached`].
pub trait Indirect {}

impl<T: ?Sized> Indirect for &mut T {}

/// The [`ImageHolder::Pointer`] of a holder that needs no proof about a pointer.
pub struct NoPointer;

impl Indirect for NoPointer {}

macro_rules! holder {
    ($holder:ty, $pointer:ty, $inner:ty, $locks:expr $(, $flag:ident)?) => {
        impl<P: Pixel, S> ImageHolder for $holder {
            type Pixel = P;
            type Storage = S;
            type Pointer = $pointer;
            type Inner = $inner;
            const LOCKS: bool = $locks;
            $(const $flag: bool = true;)?
        }
    };
}

macro_rules! pointers {
    ($locks:expr; $($pointer:ty),*) => {$(
        holder!($pointer, Self, Image<P, S>, $locks);
        impl<P, S> Indirect for $pointer {}
    )*};
}

type I<P, S> = Image<P, S>;
holder!(I<P, S>, NoPointer, Self, false);
holder!(&I<P, S>, NoPointer, Self, false, IS_SHARED);
holder!(&mut I<P, S>, Self, I<P, S>, false, IS_UNIQUE);
pointers!(false; &&I<P, S>, &&mut I<P, S>, Box<I<P, S>>, Rc<I<P, S>>, Arc<I<P, S>>);
pointers!(false; &Box<I<P, S>>, &Rc<I<P, S>>, &Arc<I<P, S>>);
pointers!(true; Ref<'_, I<P, S>>, RefMut<'_, I<P, S>>, MutexGuard<'_, I<P, S>>);
pointers!(true; RwLockReadGuard<'_, I<P, S>>, RwLockWriteGuard<'_, I<P, S>>);

/// The tags of [`ImageHolder::Pointer`], of [`ImageHolder::Inner`], of a pixel and of an operand.
#[expect(
    clippy::type_complexity,
    reason = "inserted code takes it apart at once"
)]
pub fn parts<'a, R: ImageHolder>(
    _: Tag<R>,
) -> (
    Tag<R::Pointer>,
    Tag<R::Inner>,
    Tag<R::Pixel>,
    Tag<&'a Image<R::Pixel>>,
) {
    (tag(), tag(), tag(), tag())
}

/// The tag of what an `Option` holds.
pub fn held_by<T>(_: Tag<Option<T>>) -> Tag<T> {
    tag()
}

/// The tag of a function that makes that.
pub fn maker<T>(_: Tag<Option<T>>) -> Tag<fn() -> T> {
    tag()
}

/// The proof for a pointer and that for what it leads to, unless the method takes `R` as it is.
pub struct Either<R, Proofs, const WRITES: bool>(Tag<R>, Tag<Proofs>);

/// Makes an [`Either`].
pub fn either<const WRITES: bool, R, Proofs>(
    receiver: Tag<R>,
    _: Proofs,
) -> Either<R, Proofs, WRITES> {
    Either(receiver, tag())
}

impl<R: ImageHolder, Proofs: Proof, const WRITES: bool> Proof for Either<R, Proofs, WRITES> {
    fn holds() -> bool {
        let is_taken_as_it_is = if WRITES { R::IS_UNIQUE } else { R::IS_SHARED };
        is_taken_as_it_is || Proofs::holds()
    }
}

/// The result of the fallback method that inserted code defines. rustc picks that only if it finds
/// no other for the pointer.
pub struct Reached;

/// The proof that a call returned [`Reached`].
pub fn reached<T>(_: T) -> Same<T, Reached> {
    same(tag(), tag())
}

/// Far more than a future needs for the tags that it captures.
const PADDING: usize = 4096;

/// A receiver whose size shows in that of a future, if the future has to keep it.
pub struct Padded<R>(pub R, pub [u8; PADDING]);

/// Makes a [`Padded`], in code that never runs.
pub fn padded<R>(_: Tag<R>) -> Padded<R> {
    never()
}

/// Takes a call's result, so that the future does not keep that.
pub fn discard<T>(_: T) {}

/// Something to await.
pub fn pause() -> Pending<()> {
    future::pending()
}

/// The proof that [`borrowed`] makes.
pub struct Borrowed<F>(Tag<F>);

/// Proves that a call borrows its receiver. The future calls the method on a [`Padded`] temporary,
/// and awaits in the same statement. It keeps the temporary meanwhile only if that was borrowed.
pub fn borrowed<F>(_: F) -> Borrowed<F> {
    Borrowed(tag())
}

impl<F> Proof for Borrowed<F> {
    fn holds() -> bool {
        // A compiler that kept every temporary would prove nothing.
        let by_value = async { (discard(padded(tag::<u8>()).0), pause().await) };
        size_of::<F>() >= PADDING && size_of_val(&by_value) < PADDING
    }
}

/// A receiver that any number can index, but only a `u8` for writing.
pub struct Indexed<R>(Tag<R>);

/// Makes an [`Indexed`].
pub fn indexed<R>(receiver: Tag<R>) -> Indexed<R> {
    Indexed(receiver)
}

impl<R, N> Index<N> for Indexed<R> {
    type Output = R;

    fn index(&self, _: N) -> &R {
        never()
    }
}

impl<R> IndexMut<u8> for Indexed<R> {
    fn index_mut(&mut self, _: u8) -> &mut R {
        never()
    }
}

/// The proof that [`written`] makes.
pub struct Written<N>(Tag<N>);

/// Proves that a call borrows its receiver exclusively. The receiver is an element of an
/// [`Indexed`], and its index a literal without a type. rustc infers `u8` for that only if it needs
/// `IndexMut`.
pub fn written<N>(_: N) -> Written<N> {
    Written(tag())
}

impl<N> Proof for Written<N> {
    fn holds() -> bool {
        is_same::<N, u8>()
    }
}
