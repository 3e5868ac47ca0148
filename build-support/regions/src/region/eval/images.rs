//! The images that a segment uses: their shapes, their pixels, and when they are read and written.
//!
//! Depths and sizes are scalars here, which the guards tie together. Until `finish` fixes them, a
//! node's type only names the image whose shape it has. Interleaved planes have their own depths
//! from the start, and the value of such an image is the node that interleaves them.
//!
//! Where images are values, a memory cell holds a node of the graph as it would a number. Each call
//! runs on images that are created for it alone, and only those that outlive the segment are ever
//! allocated.

use std::collections::BTreeMap;
use std::ops::Index;

use super::EvalResult;
use super::memory::{Memory, pointers};
use super::path::PathState;
use super::planes::{format_of, interleaved};
use crate::ir::{Member, Ty};
use crate::library::{Format, HeaderField, ImageLibrary, ImageShape, ShapePart};
use crate::region::place::{Place, Projection, Root, Symbolic};
use crate::region::{Reason, limits};
use freia_graph::{Depth, Extent, Graph, Id, ImageType, Int, Load, Op, Type};

pub(super) struct TrackedImage {
    pub place: Place,
    pub shape: ImageShape,
    /// Times on the clock of [`Images`].
    pub first_write: Option<usize>,
    pub last_read: Option<usize>,
    /// How many guards it takes for the first write to happen.
    pub guards_of_first_write: usize,
}

/// What a call that allows any two depths suggests about them.
#[derive(Clone, Copy, PartialEq)]
pub enum DepthHint {
    Same,
    Different,
}

/// A call that takes pixels from one image to another, whose depth may differ.
#[derive(Clone, Copy)]
pub(super) struct DepthConversion {
    pub from: usize,
    pub to: usize,
    pub hint: DepthHint,
}

#[derive(Default)]
pub(super) struct Images {
    library: Option<&'static ImageLibrary>,
    list: Vec<TrackedImage>,
    /// The numbers of those that exist before the segment.
    external: BTreeMap<Place, usize>,
    /// Of those that are interleaved, with whether it is a guess.
    formats: BTreeMap<Place, (Format, bool)>,
    conversions: Vec<DepthConversion>,
    clock: usize,
}

impl TrackedImage {
    pub fn depth(&self) -> Id {
        self.shape[ShapePart::Depth as usize]
    }

    pub fn size(&self) -> &[Id] {
        &self.shape[ShapePart::Width as usize..]
    }

    pub fn pixels(&self) -> Place {
        self.place.then(Projection::Pixels)
    }

    pub fn is_used(&self) -> bool {
        self.first_write.or(self.last_read).is_some()
    }
}

impl Index<usize> for Images {
    type Output = TrackedImage;

    fn index(&self, image: usize) -> &TrackedImage {
        &self.list[image]
    }
}

/// The type of a node that has the shape of this image.
pub(super) fn type_like(image: usize) -> Type {
    Type::Image(ImageType {
        depth: Depth::U8,
        extent: Extent(image),
    })
}

/// The image whose shape a node has, unless it is a scalar.
pub(super) fn image_like(graph: &Graph, node: Id) -> Option<usize> {
    Some(graph[node].ty.image()?.extent.0)
}

/// What an interleaved image holds on entry.
fn loaded(graph: &mut Graph, image: usize, Format { channels, depth }: Format) -> Id {
    let extent = Extent(image);
    let planes = (0..channels).map(|channel| {
        let load = Load {
            channel,
            channels,
            ..Load::whole(image)
        };
        graph.add(
            Op::Load(load),
            &[],
            Type::Image(ImageType { depth, extent }),
            None,
        )
    });
    let planes = Vec::from_iter(planes);
    interleaved(graph, &planes)
}

pub(super) fn read_header(
    path: &mut PathState,
    memory: &mut Memory,
    image: &Place,
    field: &'static HeaderField,
) -> EvalResult<Id> {
    let place = image.then(Projection::Member(Member::Header(field)));
    match memory.read(path, &place, &Ty::Int(Int::U32))? {
        Symbolic::Int(value) => Ok(value),
        _ => path.refuse(Reason::UnsupportedType),
    }
}

impl Images {
    /// A helper takes one type of image, so a segment keeps to the first library that it meets.
    pub fn use_library(
        &mut self,
        path: &PathState,
        library: &'static ImageLibrary,
    ) -> EvalResult<()> {
        match *self.library.get_or_insert(library) == library {
            true => Ok(()),
            false => path.refuse(Reason::Opaque("a second image library")),
        }
    }

    pub fn library(&self) -> &'static ImageLibrary {
        self.library.expect("every image comes from a library")
    }

    pub fn count(&self) -> usize {
        self.list.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &TrackedImage> {
        self.list.iter()
    }

    pub fn into_formats(self) -> BTreeMap<Place, (Format, bool)> {
        self.formats
    }

    pub fn conversions(&self) -> &[DepthConversion] {
        &self.conversions
    }

    pub fn note_conversion(&mut self, conversion: DepthConversion) {
        self.conversions.push(conversion);
    }

    fn push(&mut self, place: Place, shape: ImageShape) -> usize {
        self.list.push(TrackedImage {
            place,
            shape,
            first_write: None,
            last_read: None,
            guards_of_first_write: 0,
        });
        self.list.len() - 1
    }

    pub fn pointer(&self, image: usize) -> Symbolic {
        Symbolic::Address(self[image].place.clone(), Ty::Image(self.library()))
    }

    /// A new image, with the guards that make its shape valid.
    pub fn create(
        &mut self,
        path: &mut PathState,
        memory: &mut Memory,
        shape: ImageShape,
    ) -> EvalResult<usize> {
        for condition in (self.library().image.is_valid)(&mut path.graph, shape) {
            path.require(condition)?;
        }
        Ok(self.temporary(memory, shape))
    }

    /// A new image, of a shape that is known to be valid.
    pub fn temporary(&mut self, memory: &mut Memory, shape: ImageShape) -> usize {
        self.push(memory.new_image(self.count(), shape), shape)
    }

    /// Ends the life of an image that the segment created.
    pub fn destroy(&self, path: &PathState, memory: &mut Memory, image: usize) {
        let pixels = self[image].pixels();
        memory.aliasing.log(Some(&pixels), true);
        (memory.cells).set(pixels, Symbolic::Unknown, path.predicate());
    }

    pub fn is_destroyed(&self, memory: &Memory, image: usize) -> bool {
        let cell = memory.cells.get(&self[image].pixels());
        cell.is_some_and(|cell| cell.value == Symbolic::Unknown)
    }

    /// The number of the image that a pointer points at.
    pub fn resolve(
        &mut self,
        path: &mut PathState,
        memory: &mut Memory,
        pointer: &Symbolic,
    ) -> EvalResult<usize> {
        let library = self.library();
        let (place, _) = pointers::dereference(path, pointer.clone(), &Ty::Image(library))?;
        if let Root::Created(image) = place.root {
            return match self.is_destroyed(memory, image) {
                true => path.refuse(Reason::UntracedPointer),
                false => Ok(image),
            };
        }
        if let Some(&image) = self.external.get(&place) {
            memory.live_ins.check_accessible(path, &place)?;
            return Ok(image);
        }
        if self.external.len() >= limits::IMAGES {
            return path.refuse(Reason::TooLong);
        }
        path.check_nameable(&place)?;
        let mut header = |part: usize| read_header(path, memory, &place, library.image.shape[part]);
        let shape = [header(0)?, header(1)?, header(2)?];
        let image = self.push(place.clone(), shape);
        let traced = memory.live_ins.traced_depth(&place);
        if let Some(code) = traced.and_then(|depth| library.image.code(depth)) {
            let as_traced = path.graph.equals(self[image].depth(), code);
            path.require(as_traced)?;
        }
        self.external.insert(place, image);
        Ok(image)
    }

    /// What the pixels at this place are now, without counting that as a read.
    pub fn pixels_at(&self, path: &mut PathState, memory: &Memory, pixels: &Place) -> Symbolic {
        if let Some(cell) = memory.cells.get(pixels) {
            return cell.value.clone();
        }
        Symbolic::Image(match pixels.root {
            Root::Created(image) => self.zeros(path, type_like(image)),
            _ => {
                let image = self.external[&pixels.parent()];
                match self.formats.get(&self[image].place) {
                    Some(&(format, _)) => loaded(&mut path.graph, image, format),
                    None => (path.graph).add(Op::Input(image), &[], type_like(image), None),
                }
            }
        })
    }

    pub fn zeros(&self, path: &mut PathState, ty: Type) -> Id {
        let zero = path.graph.constant(Int::I32, 0);
        self.library()
            .image
            .fill(&mut path.graph, zero, ty, path.at)
    }

    /// What the segment has put in an image, unless it has destroyed it.
    pub fn written_pixels(&self, memory: &Memory, image: usize) -> Option<Id> {
        match memory.cells.get(&self[image].pixels())?.value {
            Symbolic::Image(id) => Some(id),
            _ => None,
        }
    }

    pub fn clock(&self) -> usize {
        self.clock
    }

    /// The two sides of a branch start at one time, since neither comes after the other.
    pub fn set_clock(&mut self, time: usize) {
        self.clock = time;
    }

    /// Notes that the first writes since some time happen only if all the guards so far hold.
    pub fn wait_for_all_guards(&mut self, path: &PathState, time: usize) {
        for image in self
            .list
            .iter_mut()
            .filter(|it| it.first_write > Some(time))
        {
            image.guards_of_first_write = path.guards().conditions().len();
        }
    }

    pub fn read(&mut self, path: &mut PathState, memory: &mut Memory, image: usize) -> Id {
        self.clock += 1;
        self.list[image].last_read = self[image].last_read.max(Some(self.clock));
        let pixels = self[image].pixels();
        memory.aliasing.log(Some(&pixels), false);
        match self.pixels_at(path, memory, &pixels) {
            Symbolic::Image(id) => id,
            _ => unreachable!("`resolve` refuses a destroyed image"),
        }
    }

    pub fn write(&mut self, path: &PathState, memory: &mut Memory, image: usize, value: Id) {
        self.clock += 1;
        let written = &mut self.list[image];
        if written.first_write.is_none_or(|first| first > self.clock) {
            written.first_write = Some(self.clock);
            written.guards_of_first_write = path.guards().conditions().len();
        }
        let pixels = written.pixels();
        memory.aliasing.log(Some(&pixels), true);
        (memory.cells).set(pixels, Symbolic::Image(value), path.predicate());
    }
}

/// Images as values.
impl Images {
    /// Reads a place of any scalar type, which may hold an image.
    pub fn read_value(
        &mut self,
        path: &mut PathState,
        memory: &mut Memory,
        place: &Place,
        ty: &Ty,
    ) -> EvalResult<Symbolic> {
        let (&Ty::ImageValue(library, code), true) = (ty, memory.is_as_on_entry(place)) else {
            return memory.read(path, place, ty);
        };
        memory.prepare_read(path, place, ty)?;
        self.use_library(path, library)?;
        let pointer = Symbolic::Address(place.clone(), Ty::Image(library));
        let image = self.resolve(path, memory, &pointer)?;
        if let Some(code) = code {
            let as_declared = path.graph.equals(self[image].depth(), code);
            path.require_always(as_declared)?;
        }
        if library.image.is_interleaved() && !self.formats.contains_key(place) {
            let found = path.specialize(self[image].depth(), &Format::GUESSES.map(Format::code))?;
            let as_found = path.graph.equals(self[image].depth(), found);
            path.require_always(as_found)?;
            (self.formats).insert(place.clone(), (Format::of_code(found), code.is_none()));
        }
        Ok(Symbolic::Image(self.read(path, memory, image)))
    }

    /// Reads a value that moves to a new owner. A helper's images have no gaps between their rows,
    /// and the owner could tell, so an image from before the segment must have none either.
    pub fn move_value(
        &mut self,
        path: &mut PathState,
        memory: &mut Memory,
        place: &Place,
        ty: &Ty,
    ) -> EvalResult<Symbolic> {
        let value = self.read_value(path, memory, place, ty)?;
        if let (Ty::ImageValue(library, _), true) = (ty, memory.is_as_on_entry(place)) {
            let width = library.image.shape[ShapePart::Width as usize];
            let row_length = read_header(path, memory, place, library.image.row_length)?;
            let width = read_header(path, memory, place, width)?;
            path.require_equal(&[row_length], &[width])?;
        }
        Ok(value)
    }

    /// The image in a variable that a loop assigns.
    pub fn carried_value(
        &mut self,
        path: &mut PathState,
        memory: &mut Memory,
        place: &Place,
    ) -> EvalResult<Symbolic> {
        // If the statements never read it, its old value may have been moved out.
        let is_unread = memory.is_as_on_entry(place) && !self.external.contains_key(place);
        if is_unread || self.library().image.is_interleaved() {
            return path.refuse(Reason::LoopCarried);
        }
        self.move_value(path, memory, place, &Ty::ImageValue(self.library(), None))
    }

    pub fn shape_of(&self, path: &mut PathState, value: &Symbolic) -> EvalResult<ImageShape> {
        let image = value
            .node()
            .and_then(|id| Some((id, image_like(&path.graph, id)?)));
        let (id, image) = image.ok_or_else(|| path.refusal(Reason::UnsupportedType))?;
        let mut shape = self[image].shape;
        if self.library().image.is_interleaved() {
            let code = format_of(&path.graph, id).code();
            shape[ShapePart::Depth as usize] = path.graph.constant(Int::U32, code);
        }
        Ok(shape)
    }

    /// A variable can be assigned an image of any shape, but a slot of a loop has only one.
    pub fn require_same_shape(&self, path: &mut PathState, one: Id, other: Id) -> EvalResult<()> {
        match [one, other].map(|node| image_like(&path.graph, node)) {
            [Some(_), _] if self.library().image.is_interleaved() => Err(path.unknown_on_entry()),
            [Some(one), Some(other)] if path.scope.language.images_are_values => {
                path.require_equal(&self[one].shape, &self[other].shape)
            }
            _ => Ok(()),
        }
    }

    /// Turns an image value into a pointer to a new image that holds it. Other values stay.
    pub fn materialize(
        &mut self,
        path: &mut PathState,
        memory: &mut Memory,
        value: &mut Symbolic,
    ) -> EvalResult<()> {
        if let Symbolic::Parts(parts) = value {
            let mut each = parts.to_vec();
            each.iter_mut()
                .try_for_each(|it| self.materialize(path, memory, it))?;
            *parts = each.into();
        }
        if let Symbolic::Image(pixels) = *value {
            let image = self.temporary(memory, self.shape_of(path, value)?);
            self.write(path, memory, image, pixels);
            *value = self.pointer(image);
        }
        Ok(())
    }
}
