//! The kernels and the helper file of the `opencl` target.

use minijinja::context;

use crate::render::render;

macro_rules! source {
    ($name:literal) => {
        include_str!(concat!("../", $name))
    };
}

/// The text of a kernel, from its parameters on. Types are OpenCL's: `uchar` or `short` for pixels.
#[derive(Debug)]
pub enum KernelSource {
    /// Stages over one tile.
    Fused {
        /// The type of each frame that it reads or writes.
        frames: Vec<&'static str>,
        /// How many `int`s follow the frames.
        scalars: usize,
        /// The type of each array in local memory.
        planes: Vec<&'static str>,
        /// The pixels that a plane has to the left of the tile, to its right, above and below.
        halo: [i32; 4],
        /// Its statements.
        body: String,
    },
    /// One stage of an erosion, or of a dilation if true.
    Morph(&'static str, bool),
    /// One round of a reconstruction by erosion, or by dilation if true.
    Reconstruct(&'static str, bool),
    /// Any convolution, with the type of its sums.
    Convolve(&'static str, &'static str),
    /// How far a marker is from its mask.
    Distance(&'static str),
}

impl KernelSource {
    /// As OpenCL C.
    pub fn render(self) -> String {
        let morphology = |pixel: &str, dilates: bool| {
            let (mask, limits) = match pixel {
                "uchar" => ("char", [255, 0]),
                _ => ("short", [32767, -32768]),
            };
            let [extreme, limit] = if dilates {
                ["max", "min"]
            } else {
                ["min", "max"]
            };
            let identity = limits[usize::from(dilates)];
            context! { T => pixel, S => mask, extreme, limit, identity }
        };
        let text = match self {
            Self::Fused {
                frames,
                scalars,
                planes,
                halo,
                body,
            } => {
                let (halo, scalars) = (Vec::from(halo), Vec::from_iter(0..scalars));
                render(
                    source!("opencl/fused.cl.j2"),
                    context! { frames, scalars, planes, halo, body },
                )
            }
            Self::Morph(pixel, dilates) => {
                render(source!("opencl/morph.cl.j2"), morphology(pixel, dilates))
            }
            Self::Reconstruct(pixel, dilates) => render(
                source!("opencl/reconstruct.cl.j2"),
                morphology(pixel, dilates),
            ),
            Self::Convolve(pixel, sum) => render(
                source!("opencl/convolve.cl.j2"),
                context! { T => pixel, sum },
            ),
            Self::Distance(pixel) => {
                render(source!("opencl/distance.cl.j2"), context! { T => pixel })
            }
        };
        text + "\n"
    }
}

/// A `freia_rt_cl_kernel`, as `freia_helper.h` describes it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct OpenClKernel {
    /// What [`KernelSource::render`] gave.
    pub source: String,
    /// How many frames it takes.
    pub frames: usize,
    /// How many `int`s follow them.
    pub scalars: usize,
    /// Local memory for each pixel of a tile and its halo.
    pub pixel_bytes: usize,
    /// The halo's columns and rows.
    pub halo: [usize; 2],
    /// How many of its totals are sums.
    pub sums: usize,
    /// How many least keys follow them.
    pub keys: usize,
}

/// One routine of the `opencl` target.
#[derive(Debug)]
pub struct OpenClRoutine {
    /// The name of its C function.
    pub name: String,
    /// The function that does the same on the host.
    pub host: String,
    /// Without any, it always runs on the host.
    pub kernels: Vec<OpenClKernel>,
    /// The statements that launch them.
    pub body: String,
}

/// The kernels and the routines that launch them. It follows `freia_helper.h`,
/// [`OVERLAP`](crate::OVERLAP) and the host's routines. `device` is the setting of that name.
pub fn opencl_helper(device: &str, routines: &[OpenClRoutine]) -> String {
    let kernel = |it: &OpenClKernel| {
        let [columns, rows] = it.halo;
        let numbers = vec![
            it.frames,
            it.scalars,
            it.pixel_bytes,
            columns,
            rows,
            0,
            it.sums,
            it.keys,
        ];
        context! { source => it.source.clone(), numbers }
    };
    let routine = |it: &OpenClRoutine| {
        let kernels = Vec::from_iter(it.kernels.iter().map(kernel));
        context! { name => it.name.clone(), host => it.host.clone(), body => it.body.clone(), count => kernels.len(), kernels }
    };
    let pixels = render(source!("opencl/pixels.cl.j2"), context! {}) + "\n";
    let values = context! {
        driver => source!("c/opencl/driver.c"),
        common => source!("opencl/common.cl").to_owned() + &pixels,
        routines => Vec::from_iter(routines.iter().map(routine)),
        device,
    };
    render(source!("c/opencl/helper.c.j2"), values) + "\n"
}
