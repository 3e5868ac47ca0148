//! The parameters of `freia_simulator.h`.

use std::cell::{Cell, RefCell};
use std::ops::RangeInclusive;

use super::{Result, refuse, spoc};

/// In the order of [`PARAMETERS`].
#[derive(Clone, Copy)]
pub(super) enum MachineParameter {
    SpocDepth,
    TerapixPes,
    TerapixMemory,
    TerapixGramWidth,
    TerapixGramHeight,
    TerapixDmaCycles,
    TerapixFullDuplex,
    MppaClusters,
    MppaCores,
    MppaMemory,
    SigmacCores,
}

/// The constants `FREIA_SIM_*`, indexed by their values, each with its default and its range.
pub(crate) const PARAMETERS: [(&str, usize, RangeInclusive<usize>); 11] = [
    ("SPOC_DEPTH", 8, 1..=spoc::types::MAX_DEPTH),
    ("TERAPIX_PES", 128, 1..=4096),
    ("TERAPIX_MEMORY", 1024, 1..=65536),
    ("TERAPIX_GRAM_WIDTH", 64, 1..=1024),
    ("TERAPIX_GRAM_HEIGHT", 32, 1..=1024),
    ("TERAPIX_DMA_CYCLES", 24, 0..=65536),
    ("TERAPIX_FULL_DUPLEX", 0, 0..=1),
    ("MPPA_CLUSTERS", 16, 1..=256),
    ("MPPA_CORES", 16, 1..=256),
    ("MPPA_MEMORY", 2 << 20, 1..=1 << 30),
    ("SIGMAC_CORES", 256, 1..=4096),
];

type ParameterValues = [Cell<usize>; PARAMETERS.len()];

thread_local! {
    static VALUES: ParameterValues = PARAMETERS.map(|(_, default, _)| default.into());
    /// The program's own values, while a helper runs with those that it was compiled for.
    static SET_ASIDE: RefCell<Option<ParameterValues>> = const { RefCell::new(None) };
}

pub(super) fn set_aside() {
    SET_ASIDE.set(Some(VALUES.with(ParameterValues::clone)));
}

pub(super) fn are_set_aside() -> bool {
    SET_ASIDE.with_borrow(Option::is_some)
}

pub(super) fn restore() {
    let kept = SET_ASIDE.take().into_iter().flatten();
    VALUES.with(|values| kept.zip(values).for_each(|(kept, value)| value.swap(&kept)));
}

impl MachineParameter {
    pub(super) fn get(self) -> usize {
        VALUES.with(|values| values[self as usize].get())
    }
}

pub(super) fn set(parameter: i32, value: i32) -> Result {
    let Some((name, _, range)) = PARAMETERS.get(parameter as usize) else {
        refuse!("there is no parameter {parameter}");
    };
    if !range.contains(&(value as usize)) {
        let (least, most) = (range.start(), range.end());
        refuse!("FREIA_SIM_{name} is {value}, and has to be from {least} to {most}");
    }
    VALUES.with(|values| values[parameter as usize].set(value as usize));
    Ok(())
}
