//! Calls that copy, fill, look up and rearrange pixels.

use freia_graph::{Depth, Op};

use super::call::{BYTES, Call, Declined, Expanded, supports, throws_unless};
use super::numbers::At;
use super::planes::Planes;
use super::{CvDepth, PixelType};

pub(super) const COLOURS: &[PixelType] = &[PixelType::COLOUR, PixelType::bytes(4)];

pub(super) fn copy(call: &mut Call) -> Expanded {
    let is_masked = call.header(2).is_some();
    let colour_first = [PixelType::COLOUR, PixelType::GREY, PixelType::bytes(4)];
    let image = call.image(0, if is_masked { &colour_first } else { BYTES })?;
    let selection = call.selection(2, image.ty.channels)?;
    call.output_where(1, image, selection)
}

/// An image of this type, with a number in each channel that has one, and 0 in the rest.
pub(super) fn filled(call: &mut Call, ty: PixelType, numbers: &[At]) -> Expanded<Planes> {
    let depth = ty
        .depth
        .stored()
        .ok_or(Declined::Unsupported("a 64F image"))?;
    let mut planes = Vec::new();
    for channel in 0..ty.channels {
        let value = match numbers.get(channel) {
            Some(&at) => call.pixel(at, depth)?,
            None => call.zero(depth),
        };
        planes.push(call.fill(depth, value));
    }
    Ok(Planes { ty, planes })
}

pub(super) fn set_to(call: &mut Call) -> Expanded {
    supports(call.header(0).is_some(), "filling an empty image")?;
    let ty = match call.header(2) {
        Some(_) => {
            call.image(
                0,
                &[PixelType::COLOUR, PixelType::GREY, PixelType::bytes(4)],
            )?
            .ty
        }
        None => call.shape_of(0)?,
    };
    let numbers = call.per_channel(1, ty.channels)?;
    let image = filled(call, ty, &numbers)?;
    let selection = call.selection(2, ty.channels)?;
    for at in numbers.iter().filter(|_| selection.is_some()) {
        // IPP rounds a tie away from zero.
        let is_clear = format!("cv_is_far_from_a_tie({})", at.text());
        call.require(format!("(!@->uses_ipp || {is_clear})"));
    }
    call.output_where(0, image, selection)
}

pub(super) fn split(call: &mut Call) -> Expanded {
    let image = call.image(0, COLOURS)?;
    supports(
        image.ty.channels < call.operand_count(),
        "splitting into these images",
    )?;
    call.require(format!("@->operands == {}", image.ty.channels + 1));
    let mut planes = image.planes.iter().zip(1..);
    planes.try_for_each(|(&plane, k)| call.output(k, Planes::new(image.ty.depth, vec![plane])))
}

pub(super) fn merge(call: &mut Call) -> Expanded {
    call.may_replace_input = true;
    let count = call.operand_count();
    supports(
        (2..=5).contains(&count),
        "merging an unknown number of images",
    )?;
    call.require(format!("@->operands == {count}"));
    let first = call.image(1, &[PixelType::GREY])?;
    let (depth, mut planes) = (first.ty.depth, first.planes);
    for k in 2..count {
        let next = call.image(k, &[PixelType::new(depth, 1)])?;
        throws_unless(next.ty.depth == depth)?;
        planes.extend(next.planes);
    }
    supports(planes.len() <= 4, "more than four channels")?;
    call.output(0, Planes::new(depth, planes))
}

pub(super) fn extract_channel(call: &mut Call) -> Expanded {
    let image = call.image(0, COLOURS)?;
    let channel = call.constant(2, &[0, 1, 2])?;
    let plane = usize::try_from(channel)
        .ok()
        .and_then(|it| image.planes.get(it));
    let plane = *plane.ok_or(Declined::Throws)?;
    call.output(1, Planes::new(image.ty.depth, vec![plane]))
}

pub(super) fn look_up(call: &mut Call) -> Expanded {
    let image = call.image(0, BYTES)?;
    supports(
        image.ty.depth == CvDepth::U8,
        "a table for other pixels than 8U",
    )?;
    let has_bytes = call
        .header(1)
        .is_none_or(|it| it.types.iter().any(|ty| ty.depth == CvDepth::U8));
    supports(has_bytes, "a table of other entries than 8U")?;
    call.require(format!("cv_is_lookup_table(@, 1, {})", image.ty.channels));
    let result = call.each(&image.planes, CvDepth::U8, |call, channel, plane| {
        let table = call.table(
            1,
            Depth::U8,
            "256",
            &format!("cv_lookup_table(#, @, 1, {channel})"),
        );
        Ok(call.plane(Depth::U8, Op::Lookup, &[plane, table]))
    })?;
    call.output(2, result)
}
