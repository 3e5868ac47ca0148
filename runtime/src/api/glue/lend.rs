//! Describing the user's images to a helper, whatever holds their pixels.

use std::any::TypeId;
use std::ffi::c_void;
use std::ops::Deref;
use std::rc::Rc;
use std::sync::Arc;
use std::{ptr, slice};

use crate::api::ffi::Descriptor;
use crate::api::{Image, Pixel, depth_of};

/// An image that is no longer borrowed. It is valid until the image is next used.
pub struct Lent {
    descriptor: Descriptor<'static>,
    first: *mut u8,
    /// From the first pixel to the last.
    bytes: usize,
    /// Of a pixel.
    pub bits: i128,
    /// In pixels, as is the height.
    pub width: i128,
    /// In pixels, as is the width.
    pub height: i128,
    /// The width, if a new image of these pixels could not be told from this one. Otherwise 0.
    pub packed_width: i128,
}

/// What an image held before a helper ran.
pub struct Backup(Vec<u8>);

impl Lent {
    /// `first` is asked last, since any later use of the image would end a pointer for writing.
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
pub fn image<T>(value: &T) -> Option<Lent> {
    // SAFETY: the pointer is to a `T`, and is borrowed for the call.
    unsafe { lend_shared(typeid::of::<T>(), ptr::from_ref(value).cast()) }
}

/// Lends an image for writing. As a method, it borrows its receiver just as `copy_from` does.
pub trait Lend: Sized {
    /// As [`image`], but a closure captures what a reference leads to, and not the reference.
    fn __freia_look(&self) -> Option<Lent> {
        image(self)
    }

    /// `None` unless this is an image that can be written.
    fn __freia_lend(&mut self) -> Option<Lent> {
        // SAFETY: the pointer is to a `Self`, and is borrowed exclusively for the call.
        unsafe { lend_exclusive(typeid::of::<Self>(), ptr::from_mut(self).cast()) }
    }
}

impl<T> Lend for T {}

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

/// `value` points at something of the type `id`, but for its lifetimes. None of those is relied on.
unsafe fn lend_shared(id: TypeId, value: *const ()) -> Option<Lent> {
    unsafe fn lend<P: Pixel, S: AsRef<[P]> + 'static>(
        id: TypeId,
        value: *const (),
    ) -> Option<Lent> {
        macro_rules! through {
            ($($holder:ty),*) => {$(
                if id == TypeId::of::<$holder>() {
                    // SAFETY: that is the type of `value`.
                    let image: &Image<P, S> = unsafe { &*value.cast::<$holder>() };
                    return Some(Lent::new(image, |it| it.as_raw().as_ptr().cast_mut()));
                }
            )*};
        }
        through!(Image<P, S>, &Image<P, S>, &mut Image<P, S>);
        through!(&&Image<P, S>, &&mut Image<P, S>, &mut &mut Image<P, S>);
        through!(Box<Image<P, S>>, Rc<Image<P, S>>, Arc<Image<P, S>>);
        None
    }
    // SAFETY: the caller's promise is passed on.
    unsafe {
        first_of!(lend(id, value): Vec<P>, &[P], &mut [P], &Vec<P>, &mut Vec<P>, Box<[P]>, Arc<[P]>)
    }
}

/// As `lend_shared`, for a `value` that is borrowed exclusively.
unsafe fn lend_exclusive(id: TypeId, value: *mut ()) -> Option<Lent> {
    unsafe fn lend<P: Pixel, S: AsRef<[P]> + AsMut<[P]> + 'static>(
        id: TypeId,
        value: *mut (),
    ) -> Option<Lent> {
        macro_rules! through {
            ($($holder:ty),*) => {$(
                if id == TypeId::of::<$holder>() {
                    // SAFETY: that is the type of `value`.
                    let image: &mut Image<P, S> = unsafe { &mut *value.cast::<$holder>() };
                    return Some(Lent::new(image, |it| it.as_raw_mut().as_mut_ptr()));
                }
            )*};
        }
        through!(Image<P, S>, &mut Image<P, S>, &mut &mut Image<P, S>, Box<Image<P, S>>);
        None
    }
    // SAFETY: the caller's promise is passed on.
    unsafe { first_of!(lend(id, value): Vec<P>, &mut [P], &mut Vec<P>, Box<[P]>) }
}
