//! Finding the user's images behind references, pointers and guards, by their type ids.

use alloc::vec::Vec;
use core::any::TypeId;
use core::marker::PhantomData;
use core::ptr;

use super::Lent;
use super::pointers::*;
use crate::api::{Image, Pixel};

/// A borrowed value whose type is checked at run time.
pub struct Loan<'a> {
    id: TypeId,
    value: *mut (),
    is_exclusive: bool,
    borrow: PhantomData<&'a ()>,
}

/// Lends what may be an image, or lead to one, for reading.
#[inline]
pub fn image<T: ?Sized>(value: &T) -> Loan<'_> {
    Loan {
        id: typeid::of::<T>(),
        value: ptr::from_ref(value).cast_mut().cast(),
        is_exclusive: false,
        borrow: PhantomData,
    }
}

/// The same for writing.
#[inline]
pub fn image_mut<T: ?Sized>(value: &mut T) -> Loan<'_> {
    Loan {
        id: typeid::of::<T>(),
        value: ptr::from_mut(value).cast(),
        is_exclusive: true,
        borrow: PhantomData,
    }
}

/// [`image`] and [`image_mut`] as methods, which borrow their receiver just as an operation does.
pub trait Lend {
    /// As [`image`], but a closure captures what a reference leads to, and not the reference.
    fn __freia_look(&self) -> Loan<'_> {
        image(self)
    }

    /// As [`image_mut`].
    fn __freia_lend(&mut self) -> Loan<'_> {
        image_mut(self)
    }
}

impl<T: ?Sized> Lend for T {}

/// Expands `$each!` with the types that lead to a `$t` without running the user's code.
macro_rules! with_holders {
    ($each:ident, $t:ty) => {
        $each!(
            $t,
            &$t,
            &mut $t,
            &&$t,
            &&mut $t,
            &mut &mut $t,
            Box<$t>,
            Rc<$t>,
            Arc<$t>,
            &Box<$t>,
            &Rc<$t>,
            &Arc<$t>,
            Ref<$t>,
            RefMut<$t>,
            MutexGuard<$t>,
            RwLockReadGuard<$t>,
            RwLockWriteGuard<$t>
        )
    };
}

/// Whether [`Loan::get`] finds a `B` in a value of this type.
#[inline]
pub(super) fn is_holder<B: 'static>(id: TypeId) -> bool {
    macro_rules! is_one_of {
        ($($holder:ty),*) => { $(id == TypeId::of::<$holder>())||* };
    }
    with_holders!(is_one_of, B)
}

/// Type ids ignore lifetimes, so a `B` may really borrow for less than `'static`. Callers keep nothing
/// of it.
impl Loan<'_> {
    #[inline]
    pub(super) fn get<B: 'static>(&self) -> Option<&B> {
        macro_rules! through {
            ($($holder:ty),*) => {$(
                if self.id == TypeId::of::<$holder>() {
                    // SAFETY: that is the type of the value, which is still borrowed.
                    let target: &B = unsafe { &*self.value.cast::<$holder>() };
                    return Some(target);
                }
            )*};
        }
        with_holders!(through, B);
        None
    }

    #[inline]
    pub(super) fn get_mut<B: 'static>(&mut self) -> Option<&mut B> {
        macro_rules! through {
            ($($holder:ty),*) => {$(
                if self.is_exclusive && self.id == TypeId::of::<$holder>() {
                    // SAFETY: that is the type of the value, which is still borrowed exclusively.
                    let target: &mut B = unsafe { &mut *self.value.cast::<$holder>() };
                    return Some(target);
                }
            )*};
        }
        through!(
            B,
            &mut B,
            &mut &mut B,
            Box<B>,
            RefMut<B>,
            MutexGuard<B>,
            RwLockWriteGuard<B>
        );
        None
    }

    pub(super) fn is_exclusive(&self) -> bool {
        self.is_exclusive
    }

    /// Describes an [`Image`]. `None` if it is none, or was lent for writing and cannot be written.
    pub fn image(mut self) -> Option<Lent> {
        self.with_pixels::<u8>()
            .or_else(|| self.with_pixels::<i16>())
    }

    fn with_pixels<P: Pixel>(&mut self) -> Option<Lent> {
        macro_rules! first_of {
            ($get:ident, $lend:ident: $($storage:ty),*) => {{
                $(if let Some(image) = self.$get::<Image<P, $storage>>() {
                    return Some(Lent::$lend(image));
                })*
                None
            }};
        }
        match self.is_exclusive {
            true => first_of!(get_mut, exclusive: Vec<P>, &mut [P], &mut Vec<P>, Box<[P]>),
            false => {
                first_of!(get, shared: Vec<P>, &[P], &mut [P], &Vec<P>, &mut Vec<P>, Box<[P]>, Arc<[P]>)
            }
        }
    }
}
