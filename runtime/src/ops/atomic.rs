//! Atomic operations. Each that succeeds counts once in `library_ops`.

use super::check_alike;
use crate::area::{Area, Buffer};
use crate::error::{Error, Result};
use crate::kernels::convolution::{self, Weights};
use crate::kernels::measure::{self, Extremum};
use crate::kernels::pointwise::{self, Binary, Unary};
use crate::kernels::rank::{self, Neighbourhood, PixelGrid};
use crate::kernels::{Connexity, Extreme};
use crate::pixel::{Integer, with_pixel};
use crate::stats::LIBRARY_OPS;
use crate::support;

fn counted<R>(result: Result<R>) -> Result<R> {
    result.inspect(|_| LIBRARY_OPS.add(1))
}

/// Checks that the areas are alike, and runs a kernel that may fail on their pixel type.
macro_rules! compute {
    ($out:ident, [$($input:ident),*] => $kernel:expr) => {{
        check_alike(&[$out, $($input),*])?;
        counted(with_pixel!($out.depth(), T => {
            $out.compute::<T, T, _>([$($input),*], |$out, [$($input),*]| $kernel)
        }))
    }};
}

pub(crate) fn binary(op: Binary, out: Area, a: Area, b: Area) -> Result {
    compute!(out, [a, b] => {
        pointwise::binary(op, out, [a, b]);
        Ok(())
    })
}

pub(crate) fn unary(op: Unary, out: Area, input: Area) -> Result {
    compute!(out, [input] => {
        pointwise::unary(op, out, input);
        Ok(())
    })
}

pub(crate) fn select(out: Area, mask: Area, input: Area, constant: i32) -> Result {
    compute!(out, [mask, input] => {
        pointwise::select(out, [mask, input], constant);
        Ok(())
    })
}

pub(crate) fn fill(out: Area, constant: i32) -> Result {
    overwrite(out, constant);
    counted(Ok(()))
}

/// A fill that is not counted.
pub(crate) fn overwrite(out: Area, constant: i32) {
    with_pixel!(out.depth(), T => out.write(|out| pointwise::fill::<T>(out, constant.cast())));
}

pub(crate) fn cast(out: Area, input: Area) -> Result {
    counted(transfer(out, input))
}

/// A cast that moves pixels in or out of the program, and so is not counted.
pub(crate) fn transfer(out: Area, input: Area) -> Result {
    if out.size() != input.size() {
        return Err(Error::Size);
    }
    with_pixel!(out.depth(), T => with_pixel!(input.depth(), S => {
        out.compute([input], |out, [input]| {
            pointwise::cast::<T, S>(out, input);
            Ok(())
        })
    }))
}

/// Erodes or dilates.
pub(crate) fn extreme(
    which: Extreme,
    grid: PixelGrid,
    out: Area,
    input: Area,
    kernel: &[i32; 9],
) -> Result {
    let neighbourhood = Neighbourhood::new(kernel, grid);
    compute!(out, [input] => rank::extreme(which, out, input, &neighbourhood))
}

pub(crate) fn median(out: Area, input: Area, kernel: &[i32; 9]) -> Result {
    let neighbourhood = Neighbourhood::new(kernel, PixelGrid::Square);
    compute!(out, [input] => rank::median(out, input, &neighbourhood))
}

pub(crate) fn convolve(out: Area, input: Area, weights: &Weights) -> Result {
    compute!(out, [input] => convolution::convolve(out, input, weights))
}

/// One pass of its own algorithm, so it counts once however far values spread.
pub(crate) fn reconstruct(
    which: Extreme,
    marker: Area,
    mask: Area,
    connexity: Connexity,
) -> Result {
    check_alike(&[marker, mask])?;
    counted(with_pixel!(marker.depth(), T => {
        marker.update::<T>(mask, |marker, mask| support::reconstruct(which, marker, mask, connexity))
    }))
}

pub(crate) fn extremum(which: Extreme, input: Area) -> Result<Extremum> {
    counted(Ok(
        with_pixel!(input.depth(), T => Area::read([input], |[input]| measure::extremum::<T>(which, input))),
    ))
}

pub(crate) fn volume(input: Area) -> Result<i64> {
    counted(Ok(
        with_pixel!(input.depth(), T => Area::read([input], |[input]| measure::volume::<T>(input))),
    ))
}

pub(crate) fn count_nonzero(input: Area) -> Result<u64> {
    counted(Ok(
        with_pixel!(input.depth(), T => Area::read([input], |[input]| measure::count_nonzero::<T>(input))),
    ))
}

pub(crate) fn absolute_difference(a: Area, b: Area) -> Result<i64> {
    check_alike(&[a, b])?;
    counted(Ok(
        with_pixel!(a.depth(), T => Area::read([a, b], |[a, b]| measure::absolute_difference::<T>(a, b))),
    ))
}

pub(crate) fn correlate(out: Area, pattern: Area, reference: Area, horizon: u32) -> Result {
    let span = 2 * u64::from(horizon);
    let exceeds = |(width, height): (usize, usize), (by_x, by_y): (usize, usize)| {
        width as u64 == by_x as u64 + span && height as u64 == by_y as u64 + span
    };
    let one_depth = out.depth() == pattern.depth() && out.depth() == reference.depth();
    if !one_depth || !exceeds(out.size(), (1, 1)) || !exceeds(reference.size(), pattern.size()) {
        return Err(Error::Size);
    }
    // The output is small, and may overlap the inputs.
    let means = Buffer::like(out)?;
    with_pixel!(out.depth(), T => means.area().write(|means| {
        Area::read([pattern, reference], |[pattern, reference]| measure::correlate::<T>(means, pattern, reference));
    }));
    cast(out, means.area())
}
