//! The support for the code that `accelerate` inserts. It may change with every version.
//!
//! The build script only guesses types. So everything here takes any type, which keeps the user's
//! type inference as it was, and gives `None` unless the type is the expected one.

mod buffers;
mod lend;
mod loan;
mod methods;
#[cfg(not(target_os = "none"))]
pub mod opencv;
mod pointers;
mod proof;
mod tables;

use core::any::TypeId;
use core::hash::{Hash, Hasher};
use core::marker::PhantomData;
use core::mem;

// Inserted code names these here, since the user's crate may be `no_std`.
pub use alloc::vec::Vec;
#[cfg(not(target_os = "none"))]
pub use std::sync::OnceLock;

pub use buffers::*;
pub use lend::{Backup, Lent};
pub use loan::{Lend, Loan, image, image_mut};
pub use methods::*;
pub use proof::*;
pub use tables::*;

use super::{Image, Kernel, Pixel};
use crate::ops::Connexity;

/// Adds one to `guard_failures`.
pub fn count_guard_failure() {
    crate::stats::GUARD_FAILURES.add(1);
}

/// `usize` and `isize` go by the names of the types that are as wide.
const WORD_KINDS: [&str; 2] = match usize::BITS {
    64 => ["u64", "i64"],
    32 => ["u32", "i32"],
    _ => ["u16", "i16"],
};

/// Expands `$each!(type, kind, to bits, from bits)` for every type of number.
macro_rules! for_each_number {
    ($each:ident) => {
        for_each_number!($each: u8 u16 u32 u64 i8 i16 i32 i64);
        $each!(usize, WORD_KINDS[0], |n| n as i128, |bits| bits as usize);
        $each!(isize, WORD_KINDS[1], |n| n as i128, |bits| bits as isize);
        $each!(bool, "u1", i128::from, |bits| bits != 0);
        $each!(f32, "f32", |n: f32| n.to_bits().into(), |bits| f32::from_bits(bits as u32));
        $each!(f64, "f64", |n: f64| n.to_bits().into(), |bits| f64::from_bits(bits as u64));
    };
    ($each:ident: $($int:ident)*) => {
        $($each!($int, stringify!($int), i128::from, |bits| bits as $int);)*
    };
}

/// Reads a value whose type is checked at run time. It may be a field of a packed struct.
pub struct Peek<'a> {
    id: TypeId,
    value: *const (),
    borrow: PhantomData<&'a ()>,
}

impl<'a> Peek<'a> {
    /// Peeks through a reference.
    pub fn of<T: ?Sized>(value: &'a T) -> Self {
        // SAFETY: the value is borrowed for as long.
        unsafe { Self::at(value) }
    }

    /// Peeks through a pointer that may not be aligned.
    ///
    /// # Safety
    /// The value stays as it is for as long as the result is used.
    pub unsafe fn at<T: ?Sized>(value: *const T) -> Self {
        Peek {
            id: typeid::of::<T>(),
            value: value.cast(),
            borrow: PhantomData,
        }
    }

    /// The value, if it is a `U`. `U` must have no lifetimes, since type ids ignore those.
    #[inline]
    fn downcast<U: Copy + 'static>(&self) -> Option<U> {
        // SAFETY: the value is still there, and is a `U`, which is `Copy`.
        (self.id == TypeId::of::<U>()).then(|| unsafe { self.value.cast::<U>().read_unaligned() })
    }

    /// The value of an integer, or the bits of a floating-point number, if `kind` names its type.
    #[inline]
    pub fn number(&self, kind: &str) -> Option<i128> {
        macro_rules! read {
            ($type:ty, $kind:expr, $to_bits:expr, $from_bits:expr) => {
                if let Some(number) = self.downcast::<$type>() {
                    return (kind == $kind).then_some(number).map($to_bits);
                }
            };
        }
        for_each_number!(read);
        None
    }

    /// An entry of a [`Kernel`].
    #[inline]
    pub fn kernel(&self, entry: usize) -> Option<i128> {
        Some((*self.downcast::<Kernel>()?.0.get(entry)?).into())
    }

    /// The number of neighbours of a [`Connexity`]: 4, 6 or 8.
    #[inline]
    pub fn connexity(&self) -> Option<i128> {
        Some(match self.downcast()? {
            Connexity::Four => 4,
            Connexity::Six => 6,
            Connexity::Eight => 8,
        })
    }
}

/// The discriminant of an enum without a `repr`, whose variants may be private.
pub fn variant<T>(value: &T) -> Option<i128> {
    struct DiscriminantHasher(Option<isize>);
    impl Hasher for DiscriminantHasher {
        fn write_isize(&mut self, number: isize) {
            self.0 = Some(number);
        }
        fn write(&mut self, _: &[u8]) {}
        fn finish(&self) -> u64 {
            0
        }
    }
    let mut hasher = DiscriminantHasher(None);
    mem::discriminant(value).hash(&mut hasher);
    hasher.0.map(|number| number as i128)
}

/// The same, if the value is an `E`.
pub fn variant_of<E, T>(value: &T) -> Option<i128> {
    variant(value).filter(|_| is_same::<E, T>())
}

/// A reference to a value, if that is a `U`.
pub fn as_type<U: 'static, T>(value: &T) -> Option<&U> {
    // SAFETY: `T` is `U`, which has no lifetimes.
    is_same::<T, U>().then(|| unsafe { &*core::ptr::from_ref(value).cast() })
}

/// The same for writing.
pub fn as_type_mut<U: 'static, T>(value: &mut T) -> Option<&mut U> {
    // SAFETY: as above.
    is_same::<T, U>().then(|| unsafe { &mut *core::ptr::from_mut(value).cast() })
}

/// A value on its way from a helper to the user's code, which decides what `T` is.
pub struct OutputSlot<T>(Option<T>);

impl<T> OutputSlot<T> {
    /// A slot without a value.
    pub fn empty() -> Self {
        OutputSlot(None)
    }

    /// Fills the slot, if `T` is `U`. `U` must have no lifetimes, since type ids ignore those.
    pub fn put<U: 'static>(&mut self, make: impl FnOnce() -> U) -> Option<&mut U> {
        if typeid::of::<T>() != typeid::of::<U>() {
            return None;
        }
        // SAFETY: `T` is `U`.
        let held = unsafe { &mut *(&raw mut self.0).cast::<Option<U>>() };
        Some(held.insert(make()))
    }

    /// Fills the slot with a number, given as by [`Peek::number`], if `kind` names its type.
    pub fn put_number(&mut self, bits: i128, kind: &str) -> Option<()> {
        macro_rules! write {
            ($type:ty, $kind:expr, $to_bits:expr, $from_bits:expr) => {
                if kind == $kind && self.put::<$type>(|| ($from_bits)(bits)).is_some() {
                    return Some(());
                }
            };
        }
        for_each_number!(write);
        None
    }

    /// Fills the slot with a new image, and lends that to a helper. The slot must not move until
    /// the helper has run.
    pub fn put_image(&mut self, bits: i128, width: i128, height: i128) -> Option<Lent> {
        fn put<P: Pixel, T>(slot: &mut OutputSlot<T>, width: u32, height: u32) -> Option<Lent> {
            slot.put(|| Image::<P>::new(width, height))
                .map(Lent::exclusive)
        }
        let (width, height) = (width.try_into().ok()?, height.try_into().ok()?);
        match bits {
            8 => put::<u8, T>(self, width, height),
            _ => put::<i16, T>(self, width, height),
        }
    }

    /// `None` unless `T` is `U`.
    pub fn accepts<U>(&self) -> Option<()> {
        is_same::<T, U>().then_some(())
    }

    /// Gives a value that the slot [accepts](Self::accepts) as a `T`.
    pub fn pass_on<U: 'static>(mut self, value: U) -> T {
        self.put(|| value);
        self.take()
    }

    /// Empties the slot unless `wanted`.
    pub fn keep_if(&mut self, wanted: bool) {
        self.0.take_if(|_| !wanted);
    }

    /// The value, if there is one.
    pub fn kept(self) -> Option<T> {
        self.0
    }

    /// The value.
    pub fn take(self) -> T {
        self.0
            .expect("inserted code fills a slot before it takes from it")
    }
}
