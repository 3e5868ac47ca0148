//! A call's images as planes, and the arithmetic that several calls share.

use freia_graph::range::{Range, Ranges};
use freia_graph::{Border, Combine, Depth, Id, ImageType, Int, Op, Prim, Taps, Type, Window};

use super::call::{Call, Declined, Expanded, supports, throws_unless};
use super::{CvDepth, PixelType};

/// A plane for each channel. Those of a 32F or 64F image are integers if it holds only whole numbers.
#[derive(Clone)]
pub(super) struct Planes {
    pub ty: PixelType,
    pub planes: Vec<Id>,
}

impl Planes {
    pub fn new(depth: CvDepth, planes: Vec<Id>) -> Planes {
        let ty = PixelType::new(depth, planes.len());
        Planes { ty, planes }
    }
}

/// A float holds every whole number up to this.
pub(super) const EXACT_IN_FLOATS: i128 = 1 << 24;

/// A table of weights, its width and height, and its anchor.
pub(super) type Grid = [Id; 5];

/// The least count of bits by which all these become whole numbers, if it is at most 8.
pub(super) fn binary_places(numbers: &[f64]) -> Option<u32> {
    let is_whole = |it: f64| it.fract() == 0.0 && it.abs() <= EXACT_IN_FLOATS as f64;
    (0..=8).find(|&places| {
        numbers
            .iter()
            .all(|it| is_whole(it * f64::from(1 << places)))
    })
}

impl Call<'_, '_> {
    pub fn depth_of(&self, plane: Id) -> Depth {
        self.recording.graph.image_type(plane).depth
    }

    pub fn are_integers(&self, image: &Planes) -> bool {
        image
            .planes
            .iter()
            .all(|&it| self.depth_of(it) != Depth::F32)
    }

    pub fn range(&self, id: Id) -> Range {
        Ranges::of(&self.recording.graph)[id]
    }

    pub fn plane(&mut self, depth: Depth, op: Op, operands: &[Id]) -> Id {
        let extent = self.extent();
        let ty = Type::Image(ImageType { depth, extent });
        (self.recording.graph).add(op, operands, ty, Some(self.site.origin))
    }

    /// A primitive on planes of one depth.
    pub fn map(&mut self, prim: Prim, operands: &[Id]) -> Id {
        let depth = match prim {
            Prim::Gt | Prim::Eq | Prim::InRange => Some(Depth::Bool),
            _ => self.recording.graph.operand_depth(prim, operands),
        };
        self.plane(depth.expect("one is a plane"), Op::Map(prim), operands)
    }

    /// A primitive on a plane of integers and a constant.
    pub fn with(&mut self, prim: Prim, plane: Id, constant: i128) -> Id {
        let constant = self.int(constant);
        self.map(prim, &[plane, constant])
    }

    pub fn select(&mut self, depth: Depth, condition: Id, yes: Id, no: Id) -> Id {
        self.plane(depth, Op::Map(Prim::Select), &[condition, yes, no])
    }

    pub fn zero(&mut self, depth: Depth) -> Id {
        self.recording.graph.constant(depth.scalar(), 0)
    }

    pub fn fill(&mut self, depth: Depth, value: Id) -> Id {
        self.plane(depth, Op::Map(Prim::Fill), &[value])
    }

    /// 255 where a condition is `wanted`, and 0 elsewhere.
    pub fn mask(&mut self, condition: Id, wanted: bool) -> Id {
        let [yes, no] = [wanted, !wanted].map(|it| self.int(255 * i128::from(it)));
        self.select(Depth::U8, condition, yes, no)
    }

    /// To a depth that holds its values, or to floats.
    pub fn widened(&mut self, plane: Id, depth: Depth) -> Id {
        match self.depth_of(plane) == depth {
            true => plane,
            false => self.plane(depth, Op::Map(Prim::Convert), &[plane]),
        }
    }

    pub fn saturated(&mut self, plane: Id, depth: Depth) -> Id {
        match self.depth_of(plane) == depth {
            true => plane,
            false => self.plane(depth, Op::Map(Prim::Saturate), &[plane]),
        }
    }

    /// The planes of an image in the depth that it has in memory.
    pub fn as_stored(&mut self, image: &Planes) -> Expanded<(Depth, Vec<Id>)> {
        let depth = image.ty.depth.stored();
        let depth = depth.ok_or(Declined::Unsupported("a 64F image"))?;
        let planes = image.planes.iter().map(|&it| self.widened(it, depth));
        Ok((depth, planes.collect()))
    }

    /// Applies `make` to each plane, for an image of this depth.
    pub fn each(
        &mut self,
        planes: &[Id],
        depth: CvDepth,
        mut make: impl FnMut(&mut Self, usize, Id) -> Expanded<Id>,
    ) -> Expanded<Planes> {
        let made = planes
            .iter()
            .enumerate()
            .map(|(at, &it)| make(self, at, it));
        Ok(Planes::new(depth, made.collect::<Expanded<_>>()?))
    }

    /// An integer plane that has `places` bits after the point, as OpenCV stores that value.
    pub fn rounded_fixed_point(&mut self, plane: Id, places: u32, to: CvDepth) -> Expanded<Id> {
        if places > 0 {
            self.require_standard_floats();
        }
        let Some(depth) = to.stored().filter(|_| !to.is_real()) else {
            if places == 0 && to == CvDepth::F64 {
                return Ok(plane);
            }
            supports(to == CvDepth::F32, "a 64F image with fractions")?;
            if places == 0 && self.range(plane).magnitude() <= EXACT_IN_FLOATS {
                return Ok(plane);
            }
            let unit = self.single(0.5f64.powi(places as i32));
            let floats = self.widened(plane, Depth::F32);
            return Ok(self.map(Prim::Mul, &[floats, unit]));
        };
        if places == 0 {
            return Ok(self.saturated(plane, depth));
        }
        // A tie goes up only from an odd number.
        let wide = self.widened(plane, Depth::I32);
        let floor = self.with(Prim::Shr, wide, places.into());
        let parity = self.with(Prim::And, floor, 1);
        let raised = self.with(Prim::Add, wide, (1 << (places - 1)) - 1);
        let raised = self.map(Prim::Add, &[raised, parity]);
        let rounded = self.with(Prim::Shr, raised, places.into());
        Ok(self.saturated(rounded, depth))
    }

    /// A plane of floats as OpenCV stores it. Unless `fits_int`, it may hold anything.
    pub fn rounded_floats(&mut self, mut plane: Id, fits_int: bool, to: CvDepth) -> Expanded<Id> {
        self.require_standard_floats();
        let depth = to.stored();
        let depth = depth.ok_or(Declined::Unsupported("a 64F image with fractions"))?;
        if depth == Depth::F32 {
            return Ok(plane);
        }
        if !fits_int {
            self.require_last("cv_knows_overflow(@)");
            let large = self.parameter(Int::U32, "CV_TOO_LARGE", "overflow");
            let greatest = self.single(2f64.powi(31) - 128.0);
            let overflows = self.map(Prim::Gt, &[plane, greatest]);
            plane = self.select(Depth::F32, overflows, large, plane);
            // Any processor takes a NaN to 0 in an unsigned depth, as `Round` does.
            if depth == Depth::I16 {
                let not_a_number = self.parameter(Int::U32, "CV_NOT_A_NUMBER", "NaN");
                let is_number = self.map(Prim::Eq, &[plane, plane]);
                plane = self.select(Depth::F32, is_number, plane, not_a_number);
            }
        }
        Ok(self.plane(depth, Op::Map(Prim::Round), &[plane]))
    }

    /// The sum of some planes of integers times whole factors, and of an offset.
    pub fn weighted(&mut self, terms: &[(Id, i128)], offset: i128) -> Id {
        let mut sum = self.int(offset);
        for (at, &(plane, factor)) in terms.iter().enumerate() {
            let wide = self.widened(plane, Depth::I32);
            let term = match factor {
                1 => wide,
                _ => self.with(Prim::Mul, wide, factor),
            };
            sum = match (at, offset) {
                (0, 0) => term,
                _ => self.map(Prim::Add, &[term, sum]),
            };
        }
        sum
    }

    /// The same for any factors, in fixed point, if floats would work it out exactly.
    pub fn exactly_weighted(&mut self, terms: &[(Id, f64)], offset: f64) -> Option<(Id, u32)> {
        let numbers = Vec::from_iter(terms.iter().map(|it| it.1).chain([offset]));
        let places = binary_places(&numbers).filter(|_| offset.to_bits() != (-0f64).to_bits())?;
        let scaled = |it: f64| (it * f64::from(1 << places)) as i128;
        let mut most = scaled(offset).abs();
        for &(plane, factor) in terms {
            (self.depth_of(plane) != Depth::F32).then_some(())?;
            most += self.range(plane).magnitude() * scaled(factor).abs();
        }
        let terms = Vec::from_iter(terms.iter().map(|&(plane, it)| (plane, scaled(it))));
        (most <= EXACT_IN_FLOATS).then(|| (self.weighted(&terms, scaled(offset)), places))
    }

    pub fn constant_grid(&mut self, depth: Depth, weights: &[i128], shape: [usize; 4]) -> Grid {
        let [width, height, x, y] = shape.map(|it| self.int(it as i128));
        [self.constant_table(depth, weights), width, height, x, y]
    }

    pub fn window(
        &mut self,
        plane: Id,
        combine: Combine,
        grid: Grid,
        border: Border,
        to: Depth,
    ) -> Id {
        let taps = Taps::Grid;
        let op = Op::Window(Window {
            combine,
            taps,
            border,
        });
        self.plane(to, op, &[&[plane], &grid[..]].concat())
    }

    /// Operand `k` is the border of a filter on operand 0. Returns it, and whether it is isolated.
    pub fn border(&mut self, k: usize, usual: i64) -> Expanded<(Border, bool)> {
        const ISOLATED: i64 = 16;
        let code = self.constant(k, &[usual])?;
        let is_isolated = code & ISOLATED != 0;
        if !is_isolated {
            self.require_whole(0)?;
        }
        let border = match code & !ISOLATED {
            0 => Border::Constant(0),
            1 => Border::Replicate,
            2 => Border::Reflect,
            4 => Border::Reflect101,
            _ => return Err(Declined::Unsupported("this border")),
        };
        Ok((border, is_isolated))
    }

    /// OpenCV's filters read the pixels around a window.
    pub fn require_whole(&mut self, k: usize) -> Expanded {
        const WINDOW: &str = "a filter on a window of a larger image";
        self.require(format!("!@->operand[{k}].is_window"));
        let is_first_input = k == 0 && self.recording.steps.is_empty();
        if is_first_input && self.header(k).is_some_and(|it| it.is_foreign) {
            self.doubt = Some(WINDOW);
        }
        supports(!self.header(k).is_some_and(|it| it.is_window()), WINDOW)
    }

    /// Where operand `k` selects each channel, if it is given. It may have `channels` of its own.
    pub fn selection(&mut self, k: usize, channels: usize) -> Expanded<Option<Vec<Id>>> {
        if !self.is_given(k) {
            return Ok(None);
        }
        let mask = self.image(k, &[PixelType::GREY])?;
        throws_unless([PixelType::GREY, PixelType::bytes(channels)].contains(&mask.ty))?;
        let is_set = Vec::from_iter(mask.planes.iter().map(|&it| self.with(Prim::Gt, it, 0)));
        Ok(Some(is_set.into_iter().cycle().take(4).collect()))
    }

    /// Writes operand `k` where `selection` says, or everywhere.
    pub fn output_where(
        &mut self,
        k: usize,
        image: Planes,
        selection: Option<Vec<Id>>,
    ) -> Expanded {
        let Some(selection) = selection else {
            return self.output(k, image);
        };
        let (depth, new) = self.as_stored(&image)?;
        let old = match self.old_pixels(k, image.ty)? {
            Some(old) => self.as_stored(&old)?.1,
            None => vec![self.zero(depth); new.len()],
        };
        let merged = self.each(&new, image.ty.depth, |call, at, plane| {
            Ok(call.select(depth, selection[at], plane, old[at]))
        })?;
        self.output(k, merged)
    }
}
