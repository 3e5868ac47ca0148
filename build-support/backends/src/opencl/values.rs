//! What one kernel computes, as vectors of 16 pixels at fixed offsets.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::ops::Index;

use freia_graph::Depth;

/// The type of a lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Uchar,
    Short,
    Ushort,
    Int,
}

impl Kind {
    pub fn name(self) -> &'static str {
        ["uchar", "short", "ushort", "int"][self as usize]
    }

    pub fn bytes(self) -> usize {
        [1, 2, 2, 4][self as usize]
    }
}

impl From<Depth> for Kind {
    fn from(depth: Depth) -> Kind {
        match depth {
            Depth::U8 => Kind::Uchar,
            _ => Kind::Short,
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A value's number. It is displayed as its variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Ref(usize);

impl fmt::Display for Ref {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "v{}", self.0)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Offset {
    pub dx: i32,
    pub dy: i32,
    /// One pixel further left on odd rows, as on the hexagonal grid.
    pub slanted: bool,
}

impl Offset {
    pub fn new(dx: i32, dy: i32) -> Offset {
        let slanted = false;
        Offset { dx, dy, slanted }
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
    pub fn shifted(self, Offset { dx, dy, slanted }: Offset) -> Halo {
        let [left, right, up, down] = self.0;
        let moved = [
            left - dx + i32::from(slanted),
            right + dx,
            up - dy,
            down + dy,
        ];
        Halo(moved).union(Halo::default())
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
pub(super) enum Source {
    /// One of the kernel's frames, and what stands for the pixels outside it.
    Frame(usize, i128),
    Plane(Ref),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Value {
    Tap(Source, Offset),
    /// A value in local memory. Outside the image it holds the pad, if it has one, and otherwise
    /// what its taps find there.
    Plane(Ref, Option<i128>),
    /// An expression, and the values that it names.
    Code(String, Vec<Ref>),
}

/// Operands first. Equal values are shared.
#[derive(Default)]
pub(super) struct Values {
    list: Vec<(Value, Kind)>,
    known: HashMap<(Value, Kind), Ref>,
}

impl Values {
    pub fn add(&mut self, value: Value, kind: Kind) -> Ref {
        *self.known.entry((value.clone(), kind)).or_insert_with(|| {
            self.list.push((value, kind));
            Ref(self.list.len() - 1)
        })
    }

    pub fn code(&mut self, kind: Kind, operands: &[Ref], text: String) -> Ref {
        self.add(Value::Code(text, operands.to_vec()), kind)
    }

    pub fn plane(&mut self, value: Ref, pad: Option<i128>) -> Source {
        Source::Plane(self.add(Value::Plane(value, pad), self.kind(value)))
    }

    pub fn convert(&mut self, value: Ref, kind: Kind) -> Ref {
        match self.kind(value) == kind {
            true => value,
            false => self.code(kind, &[value], format!("CONVERT({kind}, {value})")),
        }
    }

    pub fn kind(&self, value: Ref) -> Kind {
        self.list[value.0].1
    }

    pub fn len(&self) -> usize {
        self.list.len()
    }

    /// What a loop computes on the way to `roots`. It ends at taps.
    pub fn cone(&self, roots: impl IntoIterator<Item = Ref>) -> BTreeSet<Ref> {
        let (mut pending, mut found) = (Vec::from_iter(roots), BTreeSet::new());
        while let Some(value) = pending.pop() {
            if let (true, Value::Code(_, operands)) = (found.insert(value), &self[value]) {
                pending.extend(operands);
            }
        }
        found
    }

    /// The taps among some values.
    pub fn taps<'a>(
        &'a self,
        values: &'a BTreeSet<Ref>,
    ) -> impl Iterator<Item = (Ref, Source, Offset)> + 'a {
        values.iter().filter_map(|&value| match self[value] {
            Value::Tap(source, offset) => Some((value, source, offset)),
            _ => None,
        })
    }
}

impl Index<Ref> for Values {
    type Output = Value;

    fn index(&self, value: Ref) -> &Value {
        &self.list[value.0].0
    }
}
