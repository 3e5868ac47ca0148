//! The library's smart pointers that may lead to an image. Where a target lacks one, a type of which
//! there is no value stands for it.

pub(super) use alloc::boxed::Box;
pub(super) use alloc::rc::Rc;
#[cfg(target_has_atomic = "ptr")]
pub(super) use alloc::sync::Arc;
pub(super) use core::cell::{Ref, RefMut};
#[cfg(not(target_os = "none"))]
pub(super) use std::sync::{MutexGuard, RwLockReadGuard, RwLockWriteGuard};

#[cfg(target_os = "none")]
macro_rules! absent {
    ($($name:ident $(<$life:lifetime>)?),*) => {$(
        pub struct $name<$($life,)? T: ?Sized>(
            core::convert::Infallible,
            core::marker::PhantomData<($(&$life (),)? T,)>,
        );

        impl<$($life,)? T: ?Sized> core::ops::Deref for $name<$($life,)? T> {
            type Target = T;

            fn deref(&self) -> &T {
                match self.0 {}
            }
        }

        impl<$($life,)? T: ?Sized> core::ops::DerefMut for $name<$($life,)? T> {
            fn deref_mut(&mut self) -> &mut T {
                match self.0 {}
            }
        }

        impl<$($life,)? T: ?Sized> AsRef<T> for $name<$($life,)? T> {
            fn as_ref(&self) -> &T {
                self
            }
        }
    )*};
}

#[cfg(target_os = "none")]
absent!(MutexGuard<'a>, RwLockReadGuard<'a>, RwLockWriteGuard<'a>);
#[cfg(not(target_has_atomic = "ptr"))]
absent!(Arc);
