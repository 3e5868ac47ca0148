//! Images: their lives, their shapes and their pixels.
//!
//! Depths and sizes are scalars here, which the guards tie together. Until they are settled, a
//! node's type only names the image whose shape it has.

use std::collections::BTreeMap;

use super::{Effect, Evaluator, Outcome};
use crate::ir::{Header, Member, Ty};
use crate::region::place::{Place, Projection, Root, Symbolic};
use crate::region::{Destruction, Reason, limits};
use freia_graph::{Arith, Depth, Extent, Freia, Id, ImageType, Int, Op, Type};

const NULL_PARAM: i128 = -16;

pub(super) struct Image {
    pub place: Place,
    /// Bits, width and height.
    pub shape: [Id; 3],
    /// Times on the clock of [`Images`].
    pub first_write: Option<usize>,
    pub last_read: Option<usize>,
    /// How many guards it takes for the first write to happen.
    pub guards_of_first_write: usize,
}

#[derive(Default)]
pub(super) struct Images {
    pub list: Vec<Image>,
    pub external: BTreeMap<Place, usize>,
    /// The images at the two ends of each `cast`, whose depths probably differ.
    pub casts: Vec<(usize, usize)>,
    clock: usize,
}

impl Image {
    fn new(place: Place, shape: [Id; 3]) -> Image {
        Image {
            place,
            shape,
            first_write: None,
            last_read: None,
            guards_of_first_write: 0,
        }
    }

    pub fn is_used(&self) -> bool {
        self.first_write.or(self.last_read).is_some()
    }
}

fn provisional_type(image: usize) -> Type {
    Type::Image(ImageType {
        depth: Depth::U8,
        extent: Extent(image),
    })
}

impl Evaluator<'_> {
    pub(super) fn create(&mut self, args: [&Symbolic; 3]) -> Outcome<Symbolic> {
        self.require_certain()?;
        let shape = [
            self.int(args[0], Int::U32)?,
            self.int(args[1], Int::U32)?,
            self.int(args[2], Int::U32)?,
        ];
        let valid = self.is_one_of(shape[0], &[8, 16]);
        self.require(valid)?;
        for side in [shape[1], shape[2]] {
            let valid = self.is_valid_side(side);
            self.require(valid)?;
        }
        Ok(self.new_image(shape))
    }

    /// A side that is computed may be negative, and no image that large can be allocated.
    fn is_valid_side(&mut self, side: Id) -> Id {
        if matches!(self.graph[side].op, Op::Param(_)) {
            return self.graph.convert(Int::BOOL, side);
        }
        let (zero, signed) = (
            self.graph.constant(Int::I32, 0),
            self.graph.convert(Int::I32, side),
        );
        self.graph.arith(Arith::Lt, zero, signed)
    }

    /// A pointer to a new image of a shape that is known to be valid.
    pub(super) fn new_image(&mut self, shape: [Id; 3]) -> Symbolic {
        let place = Place::whole(Root::Created(self.images.list.len()));
        self.images.list.push(Image::new(place.clone(), shape));
        Symbolic::Address(place, Ty::Image)
    }

    pub(super) fn is_one_of(&mut self, value: Id, choices: &[i128]) -> Id {
        choices
            .iter()
            .fold(self.graph.truth(false), |any, &choice| {
                let equal = self.graph.equals(value, choice);
                self.graph.arith(Arith::Or, any, equal)
            })
    }

    /// Gives the call's status.
    pub(super) fn destroy(&mut self, image: &Symbolic) -> Outcome<Id> {
        let non_null = self.is_non_null(image)?;
        match image {
            Symbolic::Null => {}
            Symbolic::Address(place, Ty::Image) if image.created_image().is_some() => {
                self.require_certain()?;
                self.image(image)?;
                self.memory.log(Some(&place.then(Projection::Pixels)), true);
                self.memory.set(
                    place.then(Projection::Pixels),
                    Symbolic::Unknown,
                    self.active,
                );
            }
            Symbolic::Address(place, _) => {
                self.check_nameable(place)?;
                self.memory.log(Some(&place.then(Projection::Pixels)), true);
                self.effects.push(Effect::Destroy(Destruction {
                    image: image.clone(),
                    when: self.active,
                }));
            }
            _ => return self.refuse(Reason::UntracedPointer),
        }
        self.tally.destructions += 1;
        let [ok, failed] = [0, NULL_PARAM].map(|status| self.graph.constant(Int::I32, status));
        Ok(if self.settled(non_null) == Some(true) {
            ok
        } else {
            self.graph.select(non_null, ok, failed)
        })
    }

    pub(super) fn header(&mut self, image: &Symbolic, field: Header) -> Outcome<Id> {
        let (place, _) = self.target(image.clone(), &Ty::Image)?;
        let value = self.read(
            &place.then(Projection::Member(Member::Header(field))),
            &Ty::Int(Int::U32),
        )?;
        self.int(&value, Int::U32)
    }

    pub(super) fn created_header(&mut self, image: usize, field: &Place) -> Outcome<Symbolic> {
        let [bits, width, height] = self.images.list[image].shape;
        Ok(Symbolic::Int(match field.path[..] {
            [Projection::Member(Member::Header(Header::Bits))] => bits,
            [Projection::Member(Member::Header(Header::Width | Header::AreaWidth))] => width,
            [Projection::Member(Member::Header(Header::Height | Header::AreaHeight))] => height,
            [Projection::Member(Member::Header(Header::AreaX | Header::AreaY))] => {
                self.graph.constant(Int::U32, 0)
            }
            _ => return self.refuse(Reason::UntracedPointer),
        }))
    }

    /// Whether the segment has created an image and destroyed it again.
    pub(super) fn is_destroyed(&self, image: usize) -> bool {
        let pixels = self.images.list[image].place.then(Projection::Pixels);
        let cell = self.memory.cells.get(&pixels);
        cell.is_some_and(|cell| cell.value == Symbolic::Unknown)
    }

    /// The number of the image that a pointer points at.
    pub(super) fn image(&mut self, pointer: &Symbolic) -> Outcome<usize> {
        let (place, _) = self.target(pointer.clone(), &Ty::Image)?;
        if let Root::Created(image) = place.root {
            return match self.is_destroyed(image) {
                true => self.refuse(Reason::UntracedPointer),
                false => Ok(image),
            };
        }
        if let Some(&image) = self.images.external.get(&place) {
            return Ok(image);
        }
        if self.images.external.len() >= limits::IMAGES {
            return self.refuse(Reason::TooLong);
        }
        self.check_nameable(&place)?;
        let shape = [
            self.header(pointer, Header::Bits)?,
            self.header(pointer, Header::AreaWidth)?,
            self.header(pointer, Header::AreaHeight)?,
        ];
        if let Root::Pointee { pointer, .. } = place.root
            && let Some(depth) = self.entry.traced_depths.get(&pointer)
        {
            let as_traced = self.graph.equals(shape[0], depth.int().bits.into());
            self.require(as_traced)?;
        }
        self.images
            .external
            .insert(place.clone(), self.images.list.len());
        self.images.list.push(Image::new(place, shape));
        Ok(self.images.list.len() - 1)
    }

    /// The images of a call, which have to agree in the parts of their shapes from `first_part` on.
    pub(super) fn agreeing<const N: usize>(
        &mut self,
        pointers: [&Symbolic; N],
        first_part: usize,
    ) -> Outcome<[usize; N]> {
        let mut images = [0; N];
        for (at, pointer) in pointers.into_iter().enumerate() {
            images[at] = self.image(pointer)?;
            for part in first_part..3 {
                self.require_equal(
                    self.images.list[images[0]].shape[part],
                    self.images.list[images[at]].shape[part],
                )?;
            }
        }
        Ok(images)
    }

    pub(super) fn alike<const N: usize>(
        &mut self,
        pointers: [&Symbolic; N],
    ) -> Outcome<[usize; N]> {
        self.agreeing(pointers, 0)
    }

    /// What the pixels at this place are now.
    pub(super) fn pixels_at(&mut self, pixels: &Place) -> Symbolic {
        if let Some(cell) = self.memory.cells.get(pixels) {
            return cell.value.clone();
        }
        Symbolic::Image(match pixels.root {
            Root::Created(image) => {
                let zero = self.graph.constant(Int::I32, 0);
                self.graph.add(
                    Op::Freia(Freia::Fill),
                    &[zero],
                    provisional_type(image),
                    Some(self.at),
                )
            }
            _ => {
                let image = self.images.external[&pixels.parent()];
                self.graph
                    .add(Op::Input(image), &[], provisional_type(image), None)
            }
        })
    }

    /// Reads an image.
    pub(super) fn get(&mut self, image: usize) -> Id {
        self.images.clock += 1;
        self.images.list[image].last_read = Some(self.images.clock);
        let pixels = self.images.list[image].place.then(Projection::Pixels);
        self.memory.log(Some(&pixels), false);
        match self.pixels_at(&pixels) {
            Symbolic::Image(id) => id,
            _ => unreachable!("a destroyed image is refused when a call names it"),
        }
    }

    /// Writes an image.
    pub(super) fn put(&mut self, image: usize, value: Id) {
        self.images.clock += 1;
        let written = &mut self.images.list[image];
        if written.first_write.is_none() {
            written.first_write = Some(self.images.clock);
            written.guards_of_first_write = self.guards.conditions.len();
        }
        let pixels = written.place.then(Projection::Pixels);
        self.memory.log(Some(&pixels), true);
        self.memory.set(pixels, Symbolic::Image(value), self.active);
    }

    /// Adds an operation whose result has the shape of image `like`.
    pub(super) fn compute(&mut self, op: Op, args: &[Id], like: usize) -> Id {
        let steps = if let Op::Freia(Freia::Morph(_)) = op {
            self.graph.as_constant(args[2])
        } else {
            Some(1)
        };
        let mut source = args[0];
        while self.graph[source].op == Op::Freia(Freia::Cast) && op != Op::Freia(Freia::Cast) {
            source = self.graph[source].args[0];
        }
        let lengthens = matches!(op, Op::Freia(Freia::Morph(_)))
            && self.graph[source].op == op
            && self.graph[source].args[1] == args[1];
        self.tally.operations = self
            .tally
            .operations
            .saturating_add(steps.unwrap_or(1) as usize);
        self.tally.repeats |= steps.is_none();
        self.tally.stages += usize::from(op != Op::Freia(Freia::Cast) && !lengthens);
        let ty = if let Op::Freia(Freia::Measure(measure)) = op {
            Type::Scalar(measure.int())
        } else {
            provisional_type(like)
        };
        self.graph.add(op, args, ty, Some(self.at))
    }

    /// Puts in the first image the result of an operation on the others and some scalars.
    pub(super) fn apply(&mut self, op: Op, images: &[usize], scalars: &[Id]) {
        let args: Vec<Id> = images[1..]
            .iter()
            .map(|&image| self.get(image))
            .chain(scalars.iter().copied())
            .collect();
        let value = self.compute(op, &args, images[0]);
        self.put(images[0], value);
    }
}
