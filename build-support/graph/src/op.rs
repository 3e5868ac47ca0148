//! The operations, and the one table that describes them.
//!
//! Every operation is total: none traps or fails, so any may be moved or run speculatively.

use super::{Call, Combine, Freia, Int, Load, Prim, Real, Reduce, Taps, Window};

/// Arithmetic on two scalars. The exact result is converted to the node's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Arith {
    Add,
    Sub,
    Mul,
    /// Towards zero; 0 for a divisor of 0.
    Div,
    /// 0 for a divisor of 0.
    Rem,
    And,
    Or,
    Xor,
    /// The count is taken modulo the width of the node's type, as for `Shr`.
    Shl,
    Shr,
    Eq,
    Lt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Morph {
    Erode,
    Dilate,
}

/// Loops are numbered so that an inner one has a greater number than those around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LoopId(pub usize);

/// A 3×3 neighbourhood as an `i32` scalar: bit n is kernel entry n, row by row from north-west.
pub mod element {
    /// Set for the hexagonal grid. Bits 0 and 6 are then clear.
    pub const HEX: i128 = 1 << 9;
    pub const CENTRE: i128 = 1 << 4;
    pub const CONNEX_4: i128 = 0b010_111_010;
    pub const CONNEX_6: i128 = 0b110_111_110 | HEX;
    pub const CONNEX_8: i128 = 0b111_111_111;
}

/// Each variant's comment lists its operands. Any scalar operand may be known only at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Op {
    Const(i128),
    /// The scalar parameter of this number.
    Param(usize),
    /// `value`
    Convert,
    /// `left, right`
    Arith(Arith),
    /// One operand for a conversion or a root, otherwise two.
    Real(Real),
    /// `condition, if_true, if_false`, all scalars.
    Select,

    // The API level.
    /// What the image parameter of this number holds on entry.
    Input(usize),
    Freia(Freia),
    Call(Call),

    // The core level.
    Load(Load),
    /// Two to four planes, as the channels of one image. Only a store may take it.
    Interleave,
    Map(Prim),
    /// `plane, table`: the entry that each pixel is the index of. The plane is `u8` or `u16`, and
    /// the table has an entry for each value of that depth.
    Lookup,
    /// `plane`, then its [`Taps`].
    Window(Window),
    /// `plane`
    Reduce(Reduce),
    /// `entries…`, which are scalars.
    Table,
    /// The one row of the image parameter of this number, as a table. A guard must check that it is
    /// long enough.
    LoadTable(usize),
    /// `table, index`: a scalar. The index is a `u8`, and the table has 256 entries.
    Entry,

    // Both levels.
    /// `marker, mask, element`, for one of the three connexities: a step of the morphology
    /// bounded by the mask, at least once and until nothing changes.
    Reconstruct(Morph),

    /// What a slot of a loop holds when an iteration starts. The loop's body is whatever depends
    /// on such a node; all else is invariant.
    Carried {
        of: LoopId,
        slot: usize,
    },
    /// `first value of each slot…, next value of each slot…`. Slot 0 is a truth value, and
    /// iterations run while it holds, so there may be none.
    Loop(LoopId),
    /// `loop`: what this slot holds when the loop has ended.
    Exit(usize),
}

/// Which pixels of its operands one result depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Footprint {
    /// Not an image operation.
    None,
    Pixel,
    /// Pixels nearby.
    Neighbours,
    /// Every pixel.
    Frame,
}

/// What becomes of a result that does not fit its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overflow {
    Never,
    Wraps,
    Saturates,
    /// It depends on the primitive, the window or the definition.
    Varies,
}

/// What an operation takes in one position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Image,
    ImageOrI32,
    I32,
    U32,
    Bool,
    Scalar,
    Table,
    Any,
}

/// A row of the table of operations.
#[derive(Clone, Copy, Debug)]
pub struct Description {
    pub name: &'static str,
    pub operands: &'static [Operand],
    /// The kind of any further operands.
    pub rest: Option<Operand>,
    pub footprint: Footprint,
    pub overflow: Overflow,
    pub commutative: bool,
}

fn window_operands(window: Window) -> &'static [Operand] {
    use Operand::*;
    match (window.taps, window.combine) {
        (Taps::Grid, _) => &[Image, Table, I32, I32, I32, I32],
        (Taps::Element, Combine::Extreme(_)) => &[Image, I32, U32],
        (Taps::Element, _) => &[Image, I32],
    }
}

impl Op {
    #[rustfmt::skip]
    pub fn describe(self) -> Description {
        use {Footprint::{Frame, Neighbours, Pixel}, Operand::*, Overflow::*};
        const PAIR: &[Operand] = &[Scalar, Scalar];
        const NONE: Footprint = Footprint::None;
        let (name, operands, footprint, overflow, commutative): (_, &[_], _, _, _) = match self {
            Op::Const(_)                   => ("const",      &[],                        NONE,       Never,     false),
            Op::Param(_)                   => ("param",      &[],                        NONE,       Never,     false),
            Op::Convert                    => ("convert",    &[Scalar],                  NONE,       Wraps,     false),
            Op::Arith(Arith::Add)          => ("+",          PAIR,                       NONE,       Wraps,     true),
            Op::Arith(Arith::Sub)          => ("-",          PAIR,                       NONE,       Wraps,     false),
            Op::Arith(Arith::Mul)          => ("*",          PAIR,                       NONE,       Wraps,     true),
            Op::Arith(Arith::Div)          => ("/",          PAIR,                       NONE,       Wraps,     false),
            Op::Arith(Arith::Rem)          => ("rem",        PAIR,                       NONE,       Never,     false),
            Op::Arith(Arith::And)          => ("&",          PAIR,                       NONE,       Never,     true),
            Op::Arith(Arith::Or)           => ("|",          PAIR,                       NONE,       Never,     true),
            Op::Arith(Arith::Xor)          => ("^",          PAIR,                       NONE,       Never,     true),
            Op::Arith(Arith::Shl)          => ("<<",         PAIR,                       NONE,       Wraps,     false),
            Op::Arith(Arith::Shr)          => (">>",         PAIR,                       NONE,       Never,     false),
            Op::Arith(Arith::Eq)           => ("==",         PAIR,                       NONE,       Never,     true),
            Op::Arith(Arith::Lt)           => ("<",          PAIR,                       NONE,       Never,     false),
            Op::Real(Real::Add)            => ("f+",         PAIR,                       NONE,       Never,     false),
            Op::Real(Real::Sub)            => ("f-",         PAIR,                       NONE,       Never,     false),
            Op::Real(Real::Mul)            => ("f*",         PAIR,                       NONE,       Never,     false),
            Op::Real(Real::Div)            => ("f/",         PAIR,                       NONE,       Never,     false),
            Op::Real(Real::Sqrt)           => ("sqrt",       &[Scalar],                  NONE,       Never,     false),
            Op::Real(Real::Eq)             => ("f==",        PAIR,                       NONE,       Never,     false),
            Op::Real(Real::Lt)             => ("f<",         PAIR,                       NONE,       Never,     false),
            Op::Real(Real::FromInt)        => ("to_real",    &[Scalar],                  NONE,       Never,     false),
            Op::Real(Real::ToInt)          => ("truncate",   &[Scalar],                  NONE,       Never,     false),
            Op::Real(Real::Resize)         => ("resize",     &[Scalar],                  NONE,       Never,     false),
            Op::Real(Real::Pow)            => ("powf",       PAIR,                       NONE,       Never,     false),
            Op::Real(Real::Method(name))   => (name,         &[Scalar],                  NONE,       Never,     false),
            Op::Select                     => ("select",     &[Bool, Scalar, Scalar],    NONE,       Never,     false),
            Op::Input(_)                   => ("input",      &[],                        NONE,       Never,     false),
            Op::Freia(freia)               => return freia.describe(),
            Op::Call(Call(call))           => (call.name,    call.operands,              Pixel,      Varies,    false),
            Op::Load(_)                    => ("load",       &[],                        NONE,       Never,     false),
            Op::Interleave                 => ("interleave", &[Image, Image],            Pixel,      Never,     false),
            Op::Map(prim)                  => (prim.name(),  &[Any; 3][..prim.arity()],  Pixel,      Varies,    false),
            Op::Lookup                     => ("lookup",     &[Image, Table],            Pixel,      Never,     false),
            Op::Window(it)                 => (it.name(),    window_operands(it),        Neighbours, Varies,    false),
            Op::Reduce(it)                 => (it.name(),    &[Image],                   Frame,      Varies,    false),
            Op::Table                      => ("table",      &[Scalar],                  NONE,       Never,     false),
            Op::LoadTable(_)               => ("load_table", &[],                        NONE,       Never,     false),
            Op::Entry                      => ("entry",      &[Table, Scalar],           NONE,       Never,     false),
            Op::Reconstruct(Morph::Erode)  => ("erode_to",   &[Image, Image, I32],       Frame,      Never,     false),
            Op::Reconstruct(Morph::Dilate) => ("dilate_to",  &[Image, Image, I32],       Frame,      Never,     false),
            Op::Carried { .. }             => ("carried",    &[],                        NONE,       Never,     false),
            Op::Loop(_)                    => ("loop",       &[Bool],                    NONE,       Never,     false),
            Op::Exit(_)                    => ("exit",       &[Any],                     NONE,       Never,     false),
        };
        let rest = match self {
            Op::Interleave => Some(Image),
            Op::Table => Some(Scalar),
            Op::Loop(_) => Some(Any),
            _ => None,
        };
        Description { name, operands, rest, footprint, overflow, commutative }
    }

    /// Whether this reads or makes pixels, as opposed to scalars, inputs and loop structure.
    pub fn is_image_work(self) -> bool {
        self.describe().footprint != Footprint::None
    }

    /// Whether this makes a scalar or a table of a whole image, at either level.
    pub fn is_reduction(self) -> bool {
        self.describe().footprint == Footprint::Frame && !matches!(self, Op::Reconstruct(_))
    }

    /// Whether only the core level has it.
    pub fn is_core(self) -> bool {
        use Op::*;
        matches!(
            self,
            Load(_)
                | Interleave
                | Map(_)
                | Lookup
                | Window(_)
                | Reduce(_)
                | Table
                | LoadTable(_)
                | Entry
        )
    }

    /// Whether [`Graph::expand`](crate::Graph::expand) rewrites it.
    pub fn is_api(self) -> bool {
        matches!(self, Op::Input(_) | Op::Freia(_) | Op::Call(_))
    }
}

impl Morph {
    pub fn dual(self) -> Morph {
        match self {
            Morph::Erode => Morph::Dilate,
            Morph::Dilate => Morph::Erode,
        }
    }
}

impl Arith {
    /// The result as a value of `ty`.
    pub fn apply(self, ty: Int, left: i128, right: i128) -> i128 {
        let count = right.rem_euclid(ty.bits.into());
        ty.convert(match self {
            Arith::Add => left + right,
            Arith::Sub => left - right,
            Arith::Mul => left.wrapping_mul(right),
            Arith::Div => left.checked_div(right).unwrap_or(0),
            Arith::Rem => left.checked_rem(right).unwrap_or(0),
            Arith::And => left & right,
            Arith::Or => left | right,
            Arith::Xor => left ^ right,
            Arith::Shl => left << count,
            Arith::Shr => left >> count,
            Arith::Eq => (left == right).into(),
            Arith::Lt => (left < right).into(),
        })
    }
}
