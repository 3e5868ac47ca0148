//! What one kernel computes, as vectors of 16 pixels at fixed offsets.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::ops::Index;

use crate::scalar;
use freia_graph::{Border, Depth, Int, Morph};

/// The pixels of a vector.
pub(super) const LANES: usize = 16;

/// The type of a lane. A `bool` is a `uchar` of all ones or all zeros, and an `f32` an `int` of its bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum ClType {
    Uchar,
    Short,
    Ushort,
    Int,
}

impl ClType {
    pub fn name(self) -> &'static str {
        ["uchar", "short", "ushort", "int"][self as usize]
    }

    pub fn bytes(self) -> usize {
        [1, 2, 2, 4][self as usize]
    }

    /// The lane that leaves an erosion or a dilation as it is.
    pub fn identity(self, morph: Morph) -> i32 {
        let int = [Depth::U8, Depth::I16, Depth::U16, Depth::I32][self as usize].int();
        match morph {
            Morph::Erode => int.highest() as i32,
            Morph::Dilate => int.lowest() as i32,
        }
    }

    /// The end of the names of the functions that add and multiply pixels of a depth.
    pub fn arithmetic(depth: Depth) -> &'static str {
        match depth {
            Depth::F32 => "float",
            _ => ClType::from(depth).name(),
        }
    }

    /// An `int` constant.
    pub fn literal(value: i32) -> String {
        scalar::literal(Int::I32, value.into())
    }
}

impl From<Depth> for ClType {
    fn from(depth: Depth) -> ClType {
        match depth {
            Depth::Bool | Depth::U8 => ClType::Uchar,
            Depth::I16 => ClType::Short,
            Depth::U16 => ClType::Ushort,
            Depth::I32 | Depth::F32 => ClType::Int,
        }
    }
}

impl fmt::Display for ClType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A value's number. It is displayed as its variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct ValueId(usize);

impl fmt::Display for ValueId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "v{}", self.0)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct TapOffset {
    pub dx: i32,
    pub dy: i32,
    /// One pixel further left on odd rows, as on the hexagonal grid.
    pub slanted: bool,
}

impl TapOffset {
    pub fn new(dx: i32, dy: i32) -> TapOffset {
        let slanted = false;
        TapOffset { dx, dy, slanted }
    }
}

/// Pixels to the left, to the right, above and below.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Halo(pub [i32; 4]);

impl Halo {
    pub fn union(self, other: Halo) -> Halo {
        Halo(std::array::from_fn(|side| self.0[side].max(other.0[side])))
    }

    /// What a tap reads while its reader covers this halo.
    pub fn shifted(self, TapOffset { dx, dy, slanted }: TapOffset) -> Halo {
        let [left, right, up, down] = self.0;
        let moved = [
            left - dx + i32::from(slanted),
            right + dx,
            up - dy,
            down + dy,
        ];
        Halo(moved).union(Halo::default())
    }

    pub fn symmetric(self) -> Halo {
        let [left, right, up, down] = self.0;
        self.union(Halo([right, left, down, up]))
    }

    pub fn in_vectors(self) -> Halo {
        let [left, right, up, down] = self.0;
        Halo([(left + 15) & !15, (right + 15) & !15, up, down])
    }

    /// The columns and rows that it adds.
    pub fn size(self) -> [usize; 2] {
        let [left, right, up, down] = self.0;
        [(left + right) as usize, (up + down) as usize]
    }
}

impl fmt::Display for Halo {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [left, right, up, down] = self.0;
        write!(f, "{left}, {right}, {up}, {down}")
    }
}

/// What taps read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum TapSource {
    /// One of the kernel's frames, and what stands for the pixels outside it.
    Frame(usize, Border),
    Plane(ValueId),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum KernelValue {
    Tap(TapSource, TapOffset),
    /// A value in local memory. Outside the image it holds its border, if it has one, and otherwise
    /// what its taps find there.
    Plane(ValueId, Option<Border>),
    /// An expression, and the values that it names.
    Code(String, Vec<ValueId>),
}

/// Operands first. Equal values are shared.
#[derive(Default)]
pub(super) struct KernelValues {
    list: Vec<(KernelValue, ClType)>,
    known: HashMap<(KernelValue, ClType), ValueId>,
}

impl KernelValues {
    pub fn add(&mut self, value: KernelValue, ty: ClType) -> ValueId {
        *self.known.entry((value.clone(), ty)).or_insert_with(|| {
            self.list.push((value, ty));
            ValueId(self.list.len() - 1)
        })
    }

    pub fn code(&mut self, ty: ClType, operands: &[ValueId], text: String) -> ValueId {
        self.add(KernelValue::Code(text, operands.to_vec()), ty)
    }

    pub fn plane(&mut self, value: ValueId, border: Option<Border>) -> TapSource {
        TapSource::Plane(self.add(KernelValue::Plane(value, border), self.ty(value)))
    }

    pub fn taps_at(
        &mut self,
        source: TapSource,
        ty: ClType,
        offsets: Vec<TapOffset>,
    ) -> Vec<ValueId> {
        let tap = |offset| self.add(KernelValue::Tap(source, offset), ty);
        offsets.into_iter().map(tap).collect()
    }

    /// Pixels of this depth as integers: a `bool` as 0 or 1, and an `f32` as a key that sorts as it does.
    pub fn as_numbers(&mut self, value: ValueId, depth: Depth) -> ValueId {
        match depth {
            Depth::Bool => self.code(ClType::Uchar, &[value], format!("{value} & (uchar)1")),
            Depth::F32 => self.code(ClType::Int, &[value], format!("sort_key({value})")),
            _ => value,
        }
    }

    pub fn convert(&mut self, value: ValueId, ty: ClType) -> ValueId {
        match self.ty(value) == ty {
            true => value,
            false => self.code(ty, &[value], format!("CONVERT({ty}, {value})")),
        }
    }

    pub fn ty(&self, value: ValueId) -> ClType {
        self.list[value.0].1
    }

    pub fn len(&self) -> usize {
        self.list.len()
    }

    /// What a loop computes on the way to `roots`. It ends at taps.
    pub fn cone(&self, roots: impl IntoIterator<Item = ValueId>) -> BTreeSet<ValueId> {
        let (mut pending, mut found) = (Vec::from_iter(roots), BTreeSet::new());
        while let Some(value) = pending.pop() {
            if let (true, KernelValue::Code(_, operands)) = (found.insert(value), &self[value]) {
                pending.extend(operands);
            }
        }
        found
    }

    /// The taps among some values.
    pub fn taps<'a>(
        &'a self,
        values: &'a BTreeSet<ValueId>,
    ) -> impl Iterator<Item = (ValueId, TapSource, TapOffset)> + 'a {
        values.iter().filter_map(|&value| match self[value] {
            KernelValue::Tap(source, offset) => Some((value, source, offset)),
            _ => None,
        })
    }
}

impl Index<ValueId> for KernelValues {
    type Output = KernelValue;

    fn index(&self, value: ValueId) -> &KernelValue {
        &self.list[value.0].0
    }
}
