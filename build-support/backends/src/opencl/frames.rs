//! The frames that a routine has on the device, and their transfers.

use super::channels::ParameterLayout;
use crate::intern;
use freia_graph::{Id, ImageType};

/// What a frame on the device is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum FrameRole {
    Input(usize),
    Output(usize),
    Buffer(usize),
    /// A table that the host has worked out.
    Table(Id),
    /// What a chain of launches alternates with.
    Spare,
    /// A byte for each block of a reconstruction. There are two, side by side.
    Blocks(usize),
    /// A plane with the border of a window around it, and then its levels of chords.
    Bordered,
    /// The taps or the weights of a window that has kernels of its own.
    Taps,
}

/// A frame's width and height, as C expressions, and the bytes of a pixel.
#[derive(Clone, PartialEq)]
pub(super) struct FrameSize(String, String, usize);

impl FrameSize {
    pub fn of_plane(ty: ImageType) -> FrameSize {
        FrameSize::of_channels(ty, 1)
    }

    pub fn of_channels(ty: ImageType, channels: usize) -> FrameSize {
        let [width, height] = ["width", "height"].map(|it| format!("image[{}].{it}", ty.extent.0));
        FrameSize(width, height, channels * ty.depth.bytes())
    }

    pub fn of_parameter(layout: ParameterLayout) -> FrameSize {
        let FrameSize(width, height, bytes) = FrameSize::of_channels(layout.ty, layout.samples);
        let half = if layout.has_half_height { " / 2" } else { "" };
        FrameSize(width, height + half, bytes)
    }

    pub fn of_blocks(ty: ImageType) -> FrameSize {
        let FrameSize(width, height, _) = FrameSize::of_plane(ty);
        FrameSize(
            format!("({width} + 15) / 16"),
            format!("({height} + 15) / 16"),
            1,
        )
    }

    /// Room for `levels` planes with the border of a grid of these sides, and a row after each.
    pub fn with_border(ty: ImageType, [columns, rows]: [usize; 2], levels: usize) -> FrameSize {
        let FrameSize(width, height, bytes) = FrameSize::of_plane(ty);
        let height = format!("({height} + {rows}) * {levels}");
        FrameSize(format!("{width} + {}", columns - 1), height, bytes)
    }

    pub fn of_bytes(bytes: usize) -> FrameSize {
        FrameSize(bytes.to_string(), "1".to_owned(), 1)
    }
}

#[derive(Default)]
pub(super) struct DeviceFrames(Vec<(FrameRole, FrameSize)>);

impl DeviceFrames {
    /// The C variable that holds a frame's number.
    pub fn get(&mut self, role: FrameRole, size: FrameSize) -> String {
        format!("f[{}]", intern(&mut self.0, (role, size)))
    }

    pub fn declarations(&self) -> Vec<String> {
        let make = |(at, (_, FrameSize(width, height, bytes))): (usize, &(_, _))| {
            format!("f[{at}] = freia_rt_cl_frame(cl, {width}, {height}, {bytes});")
        };
        let array = format!("FREIA_SPARE int32_t f[{}];", self.0.len().max(1));
        let frames = self.0.iter().enumerate().map(make);
        [array].into_iter().chain(frames).collect()
    }

    /// The statements that send the inputs, and those that fetch the outputs.
    pub fn transfers(&self) -> [Vec<String>; 2] {
        let (mut loads, mut stores) = (vec![], vec![]);
        for (at, (role, _)) in self.0.iter().enumerate() {
            let (list, function, image) = match role {
                FrameRole::Input(image) => (&mut loads, "load", image),
                FrameRole::Output(image) => (&mut stores, "store", image),
                _ => continue,
            };
            list.push(format!(
                "freia_rt_cl_{function}(cl, f[{at}], &image[{image}]);"
            ));
        }
        [loads, stores]
    }
}
