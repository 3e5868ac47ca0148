//! Describing the user's images to a helper, whatever holds their pixels.

use std::any::TypeId;
use std::cell::{Ref, RefMut};
use std::ffi::c_void;
use std::ops::Deref;
use std::rc::Rc;
use std::sync::{Arc, MutexGuard, RwLockReadGuard, RwLockWriteGuard};
use std::{ptr, slice};

use crate::api::ffi::Descriptor;
use crate::api::{Image, Pixel, depth_of};

/// An image's description for a helper. It holds no borrow, and is valid until the image is next
/// used.
pub struct Lent {
    descriptor: Descriptor<'static>,
    first: *mut u8,
    /// The size of the memory from the first pixel to the last.
    bytes: usize,
    /// The bits of a pixel.
    pub bits: i128,
    /// The width in pixels.
    pub width: i128,
    /// The height in pixels.
    pub height: i128,
    /// The width if the rows are packed, so that a fresh copy would have the same layout. Otherwise
    /// 0.
    pub packed_width: i128,
}

/// What an image held before a helper ran.
pub struct Backup(Vec<u8>);

impl Lent {
    /// Not inlined, so that it is compiled once for all the types that may hold such an image.
    #[inline(never)]
    fn shared<P: Pixel, S: AsRef<[P]>>(image: &Image<P, S>) -> Lent {
        Lent::new(image, |it| it.as_raw().as_ptr().cast_mut())
    }

    #[inline(never)]
    fn exclusive<P: Pixel, S: AsRef<[P]> + AsMut<[P]>>(image: &mut Image<P, S>) -> Lent {
        Lent::new(image, |it| it.as_raw_mut().as_mut_ptr())
    }

    /// `first` is called last, since any later use of the image would invalidate a pointer for
    /// writing.
    fn new<P: Pixel, S: AsRef<[P]>, I: Deref<Target = Image<P, S>>>(
        image: I,
        first: impl FnOnce(I) -> *mut P,
    ) -> Lent {
        let ((width, height), stride) = (image.dimensions(), image.stride());
        let (bytes, packed) = (size_of_val(image.as_raw()), image.is_packed());
        let first = first(image);
        Lent {
            descriptor: Descriptor::new(first.cast(), (width, height), stride, depth_of::<P>()),
            first: first.cast(),
            bytes,
            bits: 8 * size_of::<P>() as i128,
            width: width.into(),
            height: height.into(),
            packed_width: if packed { width.into() } else { 0 },
        }
    }

    /// The `freia_data2d *` for a helper.
    pub fn as_ptr(&self) -> *const c_void {
        self.descriptor.as_ptr().cast()
    }

    /// A copy of the pixels.
    ///
    /// # Safety
    /// The image has not been used since it was lent.
    pub unsafe fn back_up(&self) -> Backup {
        // SAFETY: these bytes are the image's own slice.
        Backup(unsafe { slice::from_raw_parts(self.first, self.bytes) }.to_vec())
    }

    /// Undoes what a helper wrote.
    ///
    /// # Safety
    /// As for `back_up`, which made `backup` from this image. It was lent for writing.
    pub unsafe fn restore(&self, backup: &Backup) {
        // SAFETY: the backup is as long as the image's slice, and apart from it.
        unsafe { ptr::copy_nonoverlapping(backup.0.as_ptr(), self.first, self.bytes) }
    }
}

/// Lends an image, or one behind references, for reading.
pub fn image<T: ?Sized>(value: &T) -> Option<Lent> {
    // SAFETY: the pointer is to a `T`, and is borrowed for the call.
    unsafe { lend_shared(typeid::of::<T>(), ptr::from_ref(value).cast()) }
}

/// `None` unless this is an image that can be written.
pub fn image_mut<T: ?Sized>(value: &mut T) -> Option<Lent> {
    // SAFETY: the pointer is to a `T`, and is borrowed exclusively for the call.
    unsafe { lend_exclusive(typeid::of::<T>(), ptr::from_mut(value).cast()) }
}

/// [`image`] and [`image_mut`] as methods, which borrow their receiver just as an operation does.
pub trait Lend {
    /// As [`image`], but a closure captures what a reference leads to, and not the reference.
    fn __freia_look(&self) -> Option<Lent> {
        image(self)
    }

    /// As [`image_mut`].
    fn __freia_lend(&mut self) -> Option<Lent> {
        image_mut(self)
    }
}

impl<T: ?Sized> Lend for T {}

/// Tries `$try::<P, S>` for both depths and each kind of storage.
macro_rules! first_of {
    ($try:ident($id:ident, $value:ident): $($storage:ty),*) => {
        first_of!(@ u8, $try, $id, $value, $($storage),*)
            .or_else(|| first_of!(@ i16, $try, $id, $value, $($storage),*))
    };
    (@ $pixel:ty, $try:ident, $id:ident, $value:ident, $($storage:ty),*) => {{
        type P = $pixel;
        None$(.or_else(|| $try::<P, $storage>($id, $value)))*
    }};
}

/// `value` must point at a value of the type `id`. Type ids ignore lifetimes, and nothing here
/// relies on one.
unsafe fn lend_shared(id: TypeId, value: *const ()) -> Option<Lent> {
    macro_rules! through {
        ($name:ident: $($holder:ty),*) => {
            unsafe fn $name<P: Pixel, S>(id: TypeId, value: *const ()) -> Option<Lent>
            where
                S: AsRef<[P]> + 'static,
            {
                $(if id == TypeId::of::<$holder>() {
                    // SAFETY: that is the type of `value`.
                    let image: &Image<P, S> = unsafe { &*value.cast::<$holder>() };
                    return Some(Lent::shared(image));
                })*
                None
            }
        };
    }
    type I<P, S> = Image<P, S>;
    through!(plain: I<P, S>, &I<P, S>, &mut I<P, S>, &&I<P, S>, &&mut I<P, S>, &mut &mut I<P, S>);
    through!(held: Box<I<P, S>>, Rc<I<P, S>>, Arc<I<P, S>>,
        &Box<I<P, S>>, &Rc<I<P, S>>, &Arc<I<P, S>>);
    through!(locked: Ref<I<P, S>>, RefMut<I<P, S>>, MutexGuard<I<P, S>>,
        RwLockReadGuard<I<P, S>>, RwLockWriteGuard<I<P, S>>);
    // SAFETY: the caller's promise is passed on.
    unsafe {
        first_of!(plain(id, value): Vec<P>, &[P], &mut [P], &Vec<P>, &mut Vec<P>, Box<[P]>, Arc<[P]>)
            .or_else(|| first_of!(held(id, value): Vec<P>, Box<[P]>, Arc<[P]>))
            .or_else(|| first_of!(locked(id, value): Vec<P>))
    }
}

/// As `lend_shared`, for a `value` that is borrowed exclusively.
unsafe fn lend_exclusive(id: TypeId, value: *mut ()) -> Option<Lent> {
    macro_rules! through {
        ($name:ident: $($holder:ty),*) => {
            unsafe fn $name<P: Pixel, S>(id: TypeId, value: *mut ()) -> Option<Lent>
            where
                S: AsRef<[P]> + AsMut<[P]> + 'static,
            {
                $(if id == TypeId::of::<$holder>() {
                    // SAFETY: that is the type of `value`.
                    let image: &mut Image<P, S> = unsafe { &mut *value.cast::<$holder>() };
                    return Some(Lent::exclusive(image));
                })*
                None
            }
        };
    }
    type I<P, S> = Image<P, S>;
    through!(plain: I<P, S>, &mut I<P, S>, &mut &mut I<P, S>, Box<I<P, S>>);
    through!(locked: RefMut<I<P, S>>, MutexGuard<I<P, S>>, RwLockWriteGuard<I<P, S>>);
    // SAFETY: the caller's promise is passed on.
    unsafe {
        first_of!(plain(id, value): Vec<P>, &mut [P], &mut Vec<P>, Box<[P]>)
            .or_else(|| first_of!(locked(id, value): Vec<P>))
    }
}
