//! The kernels and the helper file of the `opencl` target.

use minijinja::{Value, context};

use crate::render::render;

macro_rules! source {
    ($name:literal) => {
        include_str!(concat!("../", $name))
    };
}

/// The kinds of border, for kernels and for the host.
const BORDERS: &str = "enum { FC_CONSTANT, FC_REPLICATE, FC_REFLECT, FC_REFLECT_101 };\n";

/// How a kernel compares pixels.
#[derive(Clone, Copy, Debug)]
pub struct LaneOrder {
    /// Their type.
    pub lanes: &'static str,
    /// They are the bits of floats, and are compared as keys.
    pub is_float: bool,
    /// It seeks the greatest, and otherwise the least.
    pub dilates: bool,
}

impl LaneOrder {
    fn names(self) -> Value {
        let (lanes, is_float) = (self.lanes, self.is_float);
        let (extreme, limit, identity) = match self.dilates {
            true => ("max", "min", format!("LOWEST_{lanes}")),
            false => ("min", "max", format!("HIGHEST_{lanes}")),
        };
        let (key, pad) = match is_float {
            true => ("sort_key", format!("SORT_KEY({identity})")),
            false => ("", identity.clone()),
        };
        let signed = lanes.trim_start_matches('u');
        context! { T => lanes, S => signed, extreme, limit, identity, key, pad }
    }
}

/// What a kernel makes of a list of taps.
#[derive(Debug)]
pub enum TapsCombine {
    /// The least or the greatest.
    Extreme(LaneOrder),
    /// The upper of two middle ones.
    Median(LaneOrder),
    /// A weighted sum, with the type of its lanes and that of its arithmetic.
    Sum(&'static str, &'static str),
}

/// The text of a kernel, from its parameters on. Types are OpenCL's, and floats are in `int` lanes.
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
    /// One stage of repeated steps of an element.
    Morph(LaneOrder),
    /// One round of a reconstruction.
    Reconstruct(LaneOrder),
    /// Any mean, with the type of its sums.
    Convolve(&'static str, &'static str),
    /// Copies a plane, and puts a border around it.
    Border {
        /// The type of its pixels.
        from: &'static str,
        /// The type that they are converted to.
        to: &'static str,
        /// They are masks, which count as 0 or 1.
        counts: bool,
    },
    /// Any other window, on a plane that has its border.
    Taps(TapsCombine),
    /// How far a marker is from its mask.
    Distance(&'static str),
}

impl KernelSource {
    /// As OpenCL C.
    pub fn render(self) -> String {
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
            Self::Morph(order) => render(source!("opencl/morph.cl.j2"), order.names()),
            Self::Reconstruct(order) => render(source!("opencl/reconstruct.cl.j2"), order.names()),
            Self::Border { from, to, counts } => render(
                source!("opencl/border.cl.j2"),
                context! { T => from, R => to, counts },
            ),
            Self::Taps(combine) => {
                let (combine, names) = match combine {
                    TapsCombine::Extreme(order) => ("extreme", order.names()),
                    TapsCombine::Median(order) => ("median", order.names()),
                    TapsCombine::Sum(lanes, arithmetic) => {
                        ("sum", context! { T => lanes, arithmetic, key => "" })
                    }
                };
                render(source!("opencl/taps.cl.j2"), context! { combine, ..names })
            }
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
    /// Local memory that does not grow with the tile.
    pub other_bytes: usize,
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
    /// The number of an image that has the size of its work.
    pub like: usize,
    /// Without any, it always runs on the host.
    pub kernels: Vec<OpenClKernel>,
    /// The `FREIA_RT_CL_EXACT_` names of what they need.
    pub floats: Vec<&'static str>,
    /// The statements that launch them.
    pub body: String,
}

/// The kernels and the routines that launch them. It follows `freia_helper.h`,
/// [`OVERLAP`](crate::OVERLAP) and the host's routines. `device` and `always` are the settings of those names.
pub fn opencl_helper(device: &str, always: bool, routines: &[OpenClRoutine]) -> String {
    let kernel = |it: &OpenClKernel| {
        let [columns, rows] = it.halo;
        let numbers = vec![
            it.frames,
            it.scalars,
            it.pixel_bytes,
            columns,
            rows,
            it.other_bytes,
            it.sums,
            it.keys,
        ];
        context! { source => it.source.clone(), numbers }
    };
    let routine = |it: &OpenClRoutine| {
        let kernels = Vec::from_iter(it.kernels.iter().map(kernel));
        let floats = [&["0"], &it.floats[..]].concat().join(" | ");
        context! { name => it.name.clone(), host => it.host.clone(), body => it.body.clone(), count => kernels.len(), kernels, floats, like => it.like }
    };
    let pixels = render(source!("opencl/pixels.cl.j2"), context! {}) + "\n";
    let values = context! {
        driver => [BORDERS, source!("c/opencl/driver.c"), source!("c/opencl/grid.c")].join("\n"),
        common => [BORDERS, source!("opencl/common.cl"), &pixels, source!("opencl/floats.cl")].join("\n"),
        routines => Vec::from_iter(routines.iter().map(routine)),
        device,
        always,
    };
    render(source!("c/opencl/helper.c.j2"), values) + "\n"
}
