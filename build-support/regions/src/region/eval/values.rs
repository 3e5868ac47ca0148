//! Images as values, which is how Rust has them.
//!
//! An image value is a node of the graph, held in a cell like a number. Each call runs on images
//! that are created for it alone, and only the values that outlive the segment are ever allocated.

use super::{Evaluator, Outcome};
use crate::ir::{Header, ImageCall, Intrinsic, Ty};
use crate::region::Reason;
use crate::region::place::{LiveIn, Place, Projection, Root, Symbolic};
use freia_graph::{Depth, Freia, Id, Int, Op};

impl Evaluator<'_> {
    /// In Rust, an index is checked even if the element is never used.
    pub(super) fn require_in_bounds(&mut self, place: &Place) -> Outcome<()> {
        let is_pointee = matches!(place.root, Root::Pointee { .. }) && place.path.len() == 1;
        match place.path.last() {
            Some(&Projection::Index(index)) if self.program.is_rust() && !is_pointee => {
                if place.is_external() {
                    self.entry_scalar(LiveIn::InBounds(place.clone()), Int::BOOL)?;
                } else if self.graph.as_constant(index).is_none() {
                    return self.refuse(Reason::UntracedPointer);
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// The value of an image that exists before the segment and has not been replaced.
    pub(super) fn entry_image(&mut self, place: &Place, depth: Option<Depth>) -> Outcome<Symbolic> {
        let image = self.image(&Symbolic::Address(place.clone(), Ty::Image))?;
        if let Some(depth) = depth {
            let bits = self.images.list[image].shape[0];
            let as_declared = self.graph.equals(bits, depth.int().bits.into());
            self.require_always(as_declared)?;
        }
        Ok(Symbolic::Image(self.get(image)))
    }

    fn is_as_on_entry(&self, place: &Place) -> bool {
        place.is_external() && !self.memory.cells.contains_key(place)
    }

    pub(super) fn take(&mut self, place: &Place, ty: &Ty) -> Outcome<Symbolic> {
        let value = self.read(place, ty)?;
        if self.is_as_on_entry(place) {
            let image = Symbolic::Address(place.clone(), Ty::Image);
            let whole = self.header(&image, Header::Width)?;
            let area = self.header(&image, Header::AreaWidth)?;
            self.require_equal(whole, area)?;
        }
        Ok(value)
    }

    /// What a variable that a loop assigns holds. One that is never read may have been moved.
    pub(super) fn held_image(&mut self, place: &Place) -> Outcome<Symbolic> {
        if self.is_as_on_entry(place) && !self.images.external.contains_key(place) {
            return self.refuse(Reason::LoopCarried);
        }
        self.take(place, &Ty::Pixels(None))
    }

    fn shape_of(&self, value: Id) -> Option<[Id; 3]> {
        Some(self.images.list[self.graph[value].ty.image()?.extent.0].shape)
    }

    pub(super) fn require_same_shape(&mut self, one: Id, other: Id) -> Outcome<()> {
        let shapes = self.shape_of(one).zip(self.shape_of(other));
        let shapes = shapes.filter(|_| self.program.is_rust());
        for (one, other) in shapes.into_iter().flat_map(|(a, b)| a.into_iter().zip(b)) {
            self.require_equal(one, other)?;
        }
        Ok(())
    }

    fn image_value(&self, value: &Symbolic) -> Outcome<(Id, [Id; 3])> {
        match *value {
            Symbolic::Image(id) => self.shape_of(id).map(|shape| (id, shape)),
            _ => None,
        }
        .ok_or_else(|| self.refusal(Reason::UnsupportedType))
    }

    /// Turns an image value into a pointer to a new image that holds it.
    pub(super) fn allocate(&mut self, value: &mut Symbolic) -> Outcome<()> {
        if let Symbolic::Image(_) = value {
            let (pixels, shape) = self.image_value(value)?;
            *value = self.new_image(shape);
            self.put(self.images.list.len() - 1, pixels);
        }
        Ok(())
    }

    fn pixels_in(&mut self, pointer: &Symbolic) -> Outcome<Symbolic> {
        let image = self.image(pointer)?;
        Ok(Symbolic::Image(self.get(image)))
    }

    pub(super) fn call_on_values(
        &mut self,
        call: ImageCall,
        args: &[Symbolic],
    ) -> Outcome<Symbolic> {
        self.require_certain()?;
        let mut operands = args.to_vec();
        for operand in &mut operands {
            self.allocate(operand)?;
        }
        if matches!(call, ImageCall::Copy | ImageCall::Fill) {
            return self.overwrite(call, operands).map(|()| Symbolic::Unknown);
        }
        if let ImageCall::Measure(_) | ImageCall::Locate { .. } = call {
            return self.measured(call, &operands);
        }
        let (_, mut shape) = self.image_value(&args[0])?;
        if call == ImageCall::Cast {
            shape[0] = self.int(&args[1], Int::U32)?;
            operands.truncate(1);
        }
        if !call.reads_first() {
            operands.insert(0, self.new_image(shape));
        }
        if call == ImageCall::Replace {
            operands.swap(1, 2);
        }
        if let (ImageCall::Convolve, Some(Symbolic::Parts(rows))) = (call, args.last()) {
            let width = rows.first().map_or(0, |row| row.leaves().len());
            let sides = [width, rows.len()].map(|side| self.graph.constant(Int::U32, side as i128));
            operands.extend(sides.map(Symbolic::Int));
        }
        self.image_call(call, &operands)?;
        self.pixels_in(&operands[0])
    }

    /// Writes into the image that the first operand points at.
    fn overwrite(&mut self, call: ImageCall, mut operands: Vec<Symbolic>) -> Outcome<()> {
        let (place, ty) = self.target(operands[0].clone(), &Ty::Pixels(None))?;
        let mut old = self.read(&place, &ty)?;
        let in_place = self.is_as_on_entry(&place);
        operands[0] = match in_place {
            true => Symbolic::Address(place.clone(), Ty::Image),
            false => self.allocate(&mut old).map(|()| old)?,
        };
        if call == ImageCall::Copy {
            self.alike([&operands[0], &operands[1]])?;
        }
        self.image_call(call, &operands)?;
        if in_place {
            return Ok(());
        }
        let new = self.pixels_in(&operands[0])?;
        self.write(&place, &ty, new)
    }

    fn measured(&mut self, call: ImageCall, operands: &[Symbolic]) -> Outcome<Symbolic> {
        self.count_call()?;
        let images: Vec<usize> = match operands {
            [left, right] => self.alike([left, right])?.into(),
            _ => self.alike([&operands[0]])?.into(),
        };
        let (value, position) = match call {
            ImageCall::Locate { value, position } => (value, position),
            ImageCall::Measure(measure) => {
                return Ok(Symbolic::Int(self.measure(measure, &images)));
            }
            _ => return self.refuse(Reason::Opaque("a call with these arguments")),
        };
        let parts = self.locate(value, position, &images).map(Symbolic::Int);
        Ok(Symbolic::Parts(parts.into()))
    }

    pub(super) fn intrinsic(
        &mut self,
        which: Intrinsic,
        args: &[Symbolic],
        ty: &Ty,
    ) -> Outcome<Symbolic> {
        match (which, args, ty) {
            (Intrinsic::Blank, [bits, width, height, pixel], _) => {
                let pointer = self.create([bits, width, height])?;
                let (image, pixel) = (self.image(&pointer)?, self.int(pixel, Int::I32)?);
                let zeros = self.get(image);
                let (ty, at) = (self.graph[zeros].ty, Some(self.at));
                Ok(Symbolic::Image(self.graph.add(
                    Op::Freia(Freia::Fill),
                    &[pixel],
                    ty,
                    at,
                )))
            }
            (Intrinsic::Dimensions, [image], _) => {
                let (_, [_, width, height]) = self.image_value(image)?;
                Ok(Symbolic::Parts([width, height].map(Symbolic::Int).into()))
            }
            (Intrinsic::Take, [Symbolic::Address(place, _)], _) => self.take(place, ty),
            (
                Intrinsic::Length,
                [Symbolic::Address(_, Ty::Array(_, Some(length)))],
                &Ty::Int(int),
            ) => Ok(Symbolic::Int(self.graph.constant(int, *length as i128))),
            (Intrinsic::Checked(arith, flag), &[Symbolic::Int(left), Symbolic::Int(right)], _) => {
                self.checked(arith, left, right, flag).map(Symbolic::Int)
            }
            (Intrinsic::Saturate, &[Symbolic::Real(real)], &Ty::Int(int)) => {
                Ok(Symbolic::Int(self.saturated(real, int)))
            }
            (Intrinsic::Round, &[Symbolic::Real(real)], _) => {
                Ok(Symbolic::Real(self.rounded(real)))
            }
            (Intrinsic::Length, ..) => self.refuse(Reason::Opaque("the length of a slice")),
            _ => self.refuse(Reason::UnsupportedType),
        }
    }
}
