//! The types of `spoc.h`.

pub(crate) const MAX_DEPTH: usize = 32;

pub(crate) const POC_NOP: i32 = 0;
pub(crate) const POC_ERODE: i32 = 1;
pub(crate) const POC_DILATE: i32 = 2;
pub(crate) const POC_CONV: i32 = 3;
pub(crate) const POC_8_CONNEX: i32 = 0;
pub(crate) const POC_6_CONNEX: i32 = 1;
pub(crate) const TH_NOP: i32 = 0;
pub(crate) const TH_BINARIZE: i32 = 1;
pub(crate) const TH_NO_BINARIZE: i32 = 2;
pub(crate) const MUX_IN0: i32 = 0;
pub(crate) const MUX_IN1: i32 = 1;

macro_rules! c_structs {
    ($($name:ident { $($field:ident: $type:ty),+ })+) => {$(
        #[repr(C)]
        #[derive(Clone, Copy, Default)]
        pub(crate) struct $name {
            $(pub(crate) $field: $type),+
        }
    )+};
}

/// `N` units in each stage.
type Units<T, const N: usize> = [[T; N]; MAX_DEPTH];

c_structs! {
    PocInstr { op: i32, grid: i32 }
    UnitInstr { op: i32 }
    Instr {
        poc: Units<PocInstr, 2>, alu: Units<UnitInstr, 1>, mux: Units<UnitInstr, 4>,
        th: Units<UnitInstr, 2>
    }
    PocParam { kernel: [i32; 9] }
    AluParam { constant: i32 }
    ThParam { boundmin: i32, boundmax: i32 }
    Param { poc: Units<PocParam, 2>, alu: Units<AluParam, 1>, th: Units<ThParam, 2> }
    StageMeasure {
        minimum: i32, maximum: i32, volume: i32,
        min_coord_x: u32, min_coord_y: u32, max_coord_x: u32, max_coord_y: u32
    }
    Measures { measure: Units<StageMeasure, 2> }
}

impl Instr {
    /// The instruction in which every stage passes both sides through.
    pub(crate) fn idle() -> Self {
        let straight = [MUX_IN0, MUX_IN0, MUX_IN1, MUX_IN1].map(|op| UnitInstr { op });
        Self {
            mux: [straight; MAX_DEPTH],
            ..Self::default()
        }
    }

    pub(super) fn is_idle(&self, stage: usize) -> bool {
        self.poc[stage].iter().all(|poc| poc.op == POC_NOP)
            && self.alu[stage][0].op == 0
            && (self.mux[stage][0].op, self.mux[stage][3].op) == (MUX_IN0, MUX_IN1)
            && self.th[stage].iter().all(|th| th.op == TH_NOP)
    }
}
