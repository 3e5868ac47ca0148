//! Erosion, dilation and what is made of them.

use freia_graph::{Arith, Border, Combine, Depth, Id, Int, Morph, Op, Prim, Window};

use super::call::{BYTES, Call, Declined, Expanded, supports, throws_unless};
use super::numbers::At;
use super::planes::{Grid, Planes};
use super::{CvDepth, Operand, PixelType};

pub(super) const ERODE: i64 = 0;
pub(super) const DILATE: i64 = 1;
const OPEN: i64 = 2;
const CLOSE: i64 = 3;
const GRADIENT: i64 = 4;
const TOPHAT: i64 = 5;
const BLACKHAT: i64 = 6;
const HITMISS: i64 = 7;

const LONGEST: usize = freia_graph::Grid::LONGEST_SIDE as usize;

/// More steps than this, of an element that does not simply grow, are left to OpenCV.
const MOST_STEPS: i64 = 12;

/// The entries of `getStructuringElement`, for a rectangle, a cross or an ellipse.
pub fn structuring_element(
    shape: i64,
    [width, height]: [usize; 2],
    anchor: [i64; 2],
) -> Option<Vec<f64>> {
    let (width, height) = (width as i64, height as i64);
    let centred = |anchor: i64, side: i64| if anchor < 0 { side / 2 } else { anchor };
    let (across, down) = (centred(anchor[0], width), centred(anchor[1], height));
    let (radius, centre) = (height / 2, width / 2);
    let unit = if radius > 0 {
        1.0 / (radius * radius) as f64
    } else {
        0.0
    };
    let entry = |at: i64| {
        let (x, y) = (at % width, at / width);
        let rest = (radius * radius - (y - radius).pow(2)) as f64;
        let reach = (centre as f64 * (rest * unit).sqrt()).round_ties_even() as i64;
        f64::from(match shape {
            0 => true,
            1 => x == across || y == down,
            _ => (x - centre).abs() <= reach,
        })
    };
    let is_known = (0..=2).contains(&shape) && width.max(height) <= LONGEST as i64;
    is_known.then(|| (0..width * height).map(entry).collect())
}

/// A kernel that is known: its entries, then its width, height and anchor.
pub(super) type Kernel = (Vec<f64>, [usize; 4]);

/// Operand `k` is a kernel, and the next its anchor.
pub(super) fn known_kernel(call: &mut Call, k: usize) -> Expanded<Option<Kernel>> {
    let known = call
        .header(k)
        .and_then(|it| it.entries.clone().zip(it.known_size()));
    let anchor = [0, 1].map(|at| call.number(At(k + 1, at)).known());
    let (Some((entries, [width, height])), [Some(x), Some(y)]) = (known, anchor) else {
        return Ok(None);
    };
    supports(width.max(height) <= LONGEST, "a kernel as large as this")?;
    throws_unless((-1.0..width as f64).contains(&x) && (-1.0..height as f64).contains(&y))?;
    (0..2).for_each(|at| _ = call.known(At(k + 1, at)));
    let listed = Vec::from_iter(entries.iter().map(|it| format!("{it:?}"))).join(", ");
    call.require(match entries.iter().all(|&it| it == 1.0) {
        true => format!("cv_is_all_ones(@, {k}, {width}, {height})"),
        false => format!("cv_has_entries(@, {k}, {width}, {height}, (const double[]){{{listed}}})"),
    });
    let centred = |anchor: f64, side: usize| {
        if anchor < 0.0 {
            side / 2
        } else {
            anchor as usize
        }
    };
    Ok(Some((
        entries.to_vec(),
        [width, height, centred(x, width), centred(y, height)],
    )))
}

/// The width, height and anchor of the kernel that is operand `k`, which is known only at run time.
pub(super) fn run_time_shape(call: &mut Call, k: usize) -> [Id; 4] {
    let name = call.name(k).to_owned();
    let side = |axis: usize| format!("cv_grid_side(@, {k}, {axis})");
    let anchor = |axis: usize| format!("cv_anchor({}, {})", At(k + 1, axis).text(), side(axis));
    let parts = [
        (side(0), "width"),
        (side(1), "height"),
        (anchor(0), "x"),
        (anchor(1), "y"),
    ];
    parts.map(|(text, part)| call.parameter(Int::I32, &text, &format!("{name}.{part}")))
}

/// What one erosion or dilation of the call does.
#[derive(Clone, Copy)]
enum Steps {
    /// A 3×3 element and a count, which skip what is outside.
    Element(Id, Id),
    /// So many times.
    Grid(Grid, i64),
}

/// Operand `k` is the element. The anchor, the count, the border and its value follow it.
struct Morphology {
    k: usize,
    border: Border,
    /// The value outside the image for each channel, unless it takes no part.
    outside: Option<Vec<i32>>,
}

impl Morphology {
    fn new(call: &mut Call, k: usize, ty: PixelType) -> Expanded<Morphology> {
        let (mut border, is_isolated) = call.border(k + 3, 0)?;
        if !is_isolated {
            // Passes after the first read the pixels around the output.
            call.require_whole(1)?;
        }
        let mut outside = None;
        if border == Border::Constant(0) {
            let values = [0, 1, 2, 3].map(|at| call.known(At(k + 4, at)));
            let depth = ty.depth.stored().unwrap_or(Depth::U8).int();
            let pixel = |it: Option<f64>| {
                let whole = it.filter(|it| it.abs() < 1e9)?.round_ties_even() as i128;
                Some(whole.clamp(depth.lowest(), depth.highest()) as i32)
            };
            if values == [Some(f64::MAX); 4] {
                border = Border::Skip;
            } else {
                let pixels = Option::from_iter(values.map(pixel));
                outside = Some(pixels.ok_or(Declined::Unsupported("this value of a border"))?);
            }
        }
        Ok(Morphology { k, border, outside })
    }

    /// OpenCV grows a rectangle instead of repeating it, which differs only at a reflected border.
    fn is_reflected(&self) -> bool {
        matches!(self.border, Border::Reflect | Border::Reflect101)
    }

    fn steps(&self, call: &mut Call) -> Expanded<Steps> {
        let k = self.k;
        let kernel = match call.operand(k) {
            Operand::Absent => {
                call.require(format!("@->operand[{k}].kind == FREIA_ABSENT"));
                let anchor = [0, 1].map(|at| call.known(At(k + 1, at)));
                let is_centred = anchor.iter().all(|&it| it == Some(-1.0) || it == Some(1.0));
                supports(is_centred, "an anchor without an element")?;
                Some((vec![1.0; 9], [3, 3, 1, 1]))
            }
            Operand::Image(_) => known_kernel(call, k)?,
            _ => None,
        };
        if let Some(kernel) = kernel {
            if kernel.0.contains(&0.0) {
                call.require(format!("@->operand[{k}].image.depth == CV_8U"));
            }
            return self.known_steps(call, kernel);
        }
        call.require(format!("cv_is_element(@, {k}, {})", k + 1));
        let count = self.count(call)?;
        if count > 1 && self.is_reflected() {
            call.require(format!("!cv_is_rectangle(@, {k})"));
        }
        let table = call.table(
            k,
            Depth::U8,
            "CV_MOST_TAPS",
            &format!("cv_element(#, @, {k})"),
        );
        let [width, height, x, y] = run_time_shape(call, k);
        Ok(Steps::Grid([table, width, height, x, y], count))
    }

    fn count(&self, call: &mut Call) -> Expanded<i64> {
        let count = call.constant(self.k + 2, &[1, 2, 3])?;
        supports((0..=MOST_STEPS).contains(&count), "so many iterations").map(|()| count)
    }

    fn known_steps(&self, call: &mut Call, (entries, shape): Kernel) -> Expanded<Steps> {
        let taps = Vec::from_iter(entries.iter().map(|&it| i128::from(it != 0.0)));
        supports(taps.contains(&1), "an element of zeros")?;
        let count = At(self.k + 2, 0);
        if shape == [3, 3, 1, 1] && self.border == Border::Skip {
            let bits = taps.iter().enumerate().map(|(at, tap)| tap << at).sum();
            let count = call.integer(count, 0..=1 << 16)?;
            let count = call.recording.graph.convert(Int::U32, count);
            return Ok(Steps::Element(call.int(bits), count));
        }
        if taps.contains(&0) {
            let grid = call.constant_grid(Depth::U8, &taps, shape);
            return Ok(Steps::Grid(grid, self.count(call)?));
        }
        let growth = (shape[0].max(shape[1]) - 1).max(1);
        let count = call.integer(count, 0..=((LONGEST - 1) / growth) as i64)?;
        let [width, height, x, y] = [shape[0] - 1, shape[1] - 1, shape[2], shape[3]].map(|it| {
            let step = call.int(it as i128);
            call.arith(Arith::Mul, count, step)
        });
        let [width, height] = [width, height].map(|it| call.offset(it, 1));
        let area = call.arith(Arith::Mul, width, height);
        let table = match call.recording.graph.as_constant(area) {
            Some(area) => call.constant_table(Depth::U8, &vec![1; area as usize]),
            None => call.table(
                self.k,
                Depth::U8,
                "CV_MOST_TAPS",
                "cv_ones(#, CV_MOST_TAPS)",
            ),
        };
        Ok(Steps::Grid([table, width, height, x, y], 1))
    }

    fn apply(&self, call: &mut Call, steps: Steps, morph: Morph, channel: usize, plane: Id) -> Id {
        let depth = call.depth_of(plane);
        let outside = self
            .outside
            .as_ref()
            .map(|it| Border::Constant(it[channel]));
        match steps {
            Steps::Element(element, count) => call.plane(
                depth,
                Op::Window(Window::steps(morph)),
                &[plane, element, count],
            ),
            Steps::Grid(grid, count) => (0..count).fold(plane, |plane, _| {
                let border = outside.unwrap_or(self.border);
                call.window(plane, Combine::Extreme(morph), grid, border, depth)
            }),
        }
    }
}

pub(super) fn morphology_ex(call: &mut Call) -> Expanded {
    let operation = call.constant(2, &[OPEN, CLOSE, GRADIENT, TOPHAT, BLACKHAT])?;
    morphology(call, operation, 3)
}

/// Operand `k` is the element.
pub(super) fn morphology(call: &mut Call, operation: i64, k: usize) -> Expanded {
    use Morph::{Dilate, Erode};
    throws_unless((ERODE..=HITMISS).contains(&operation))?;
    let image = call.image(0, BYTES)?;
    supports(!image.ty.depth.is_real(), "morphology on floats")?;
    let it = Morphology::new(call, k, image.ty)?;
    if operation == HITMISS {
        return hit_or_miss(call, &it, image);
    }
    let steps = it.steps(call)?;
    let result = call.each(&image.planes, image.ty.depth, |call, channel, plane| {
        let mut after = |morphs: &[Morph]| {
            let apply = |plane, &morph| it.apply(call, steps, morph, channel, plane);
            morphs.iter().fold(plane, apply)
        };
        let pair = match operation {
            ERODE => return Ok(after(&[Erode])),
            DILATE => return Ok(after(&[Dilate])),
            OPEN => return Ok(after(&[Erode, Dilate])),
            CLOSE => return Ok(after(&[Dilate, Erode])),
            GRADIENT => [after(&[Dilate]), after(&[Erode])],
            TOPHAT => [plane, after(&[Erode, Dilate])],
            _ => [after(&[Dilate, Erode]), plane],
        };
        Ok(call.map(Prim::SubSat, &pair))
    })?;
    call.output(1, result)
}

fn hit_or_miss(call: &mut Call, it: &Morphology, image: Planes) -> Expanded {
    throws_unless(image.ty == PixelType::GREY)?;
    let kernel = known_kernel(call, it.k)?;
    let (entries, shape) =
        kernel.ok_or(Declined::Unsupported("hit-or-miss with an unknown kernel"))?;
    let inverse = call.with(Prim::Xor, image.planes[0], 255);
    let mut result = None;
    for (wanted, plane) in [(1.0, image.planes[0]), (-1.0, inverse)] {
        if entries.contains(&wanted) {
            let taps = entries.iter().map(|&it| f64::from(it == wanted)).collect();
            let steps = it.known_steps(call, (taps, shape))?;
            let eroded = it.apply(call, steps, Morph::Erode, 0, plane);
            result = Some(result.map_or(eroded, |hit| call.map(Prim::And, &[hit, eroded])));
        }
    }
    let result = result.ok_or(Declined::Unsupported("hit-or-miss with this kernel"))?;
    call.output(1, Planes::new(CvDepth::U8, vec![result]))
}
