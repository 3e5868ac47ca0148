//! Adds one call to a recording: its images, its outputs and its guards.
//!
//! Operands go by their numbers. In C text, `@` stands for a pointer to the call.

use freia_graph::{Depth, Extent, Id, ImageType, Load, Op, Span, Type};
use freia_templates::opencv::OPERANDS;

use super::gain::{Gain, gain};
use super::planes::Planes;
use super::recording::Contents;
use super::{Argument, Image, Number, Operand, Part, PixelType, Recording, Row, Step, TypeSet};

/// Why a call does not join a recording.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Declined {
    /// OpenCV throws, so the guesses that led here were wrong.
    Throws,
    /// It shares part of an image with a waiting call.
    Overlaps,
    /// This is left to OpenCV.
    Unsupported(&'static str),
}

pub(super) type Expanded<T = ()> = Result<T, Declined>;

pub(super) fn throws_unless(holds: bool) -> Expanded {
    holds.then_some(()).ok_or(Declined::Throws)
}

pub(super) fn supports(holds: bool, otherwise: &'static str) -> Expanded {
    holds.then_some(()).ok_or(Declined::Unsupported(otherwise))
}

pub(super) const BYTES: &[PixelType] = &[PixelType::GREY, PixelType::COLOUR, PixelType::bytes(4)];

/// One run of a call in the program.
pub struct CallSite<'a> {
    pub number: usize,
    pub origin: Span,
    /// A symbol that nothing else has, for new images.
    pub symbol: u64,
    pub channel_shift: u32,
    /// Picks one of some guesses, of which the first is the likeliest.
    pub choose: &'a mut dyn FnMut(usize) -> usize,
}

/// What a call does to headers.
#[derive(Default)]
pub struct Written {
    /// The views whose type had to be guessed.
    pub guessed: Vec<(u64, PixelType)>,
    /// By the place of the argument.
    pub outputs: Vec<(usize, Image)>,
}

pub(super) struct Call<'a, 'b> {
    pub recording: &'a mut Recording,
    pub site: &'a mut CallSite<'b>,
    arguments: &'a [Argument],
    guards: Vec<String>,
    /// These come after the outputs have their shapes.
    last_guards: Vec<String>,
    /// Numbers that must have these values.
    pub constants: Vec<(String, f64)>,
    has_reals: bool,
    /// The operand that gives the outputs their size, and that size.
    shape: Option<(usize, Extent, [Number; 2])>,
    /// The C for the rows and the columns of the outputs, if not that operand's.
    pub output_size: Option<String>,
    /// OpenCV takes hold of its input before it replaces an output that is the same `Mat`.
    pub may_replace_input: bool,
    /// Of a `Scalar`, OpenCV gives every channel the first number.
    pub first_number_serves_all: bool,
    /// What may well fail its guards. The calls after it then need a trace of their own.
    pub doubt: Option<&'static str>,
    /// The guess that [`Call::choose_once`] has made.
    chosen: Option<usize>,
    /// A view that no output can keep, since it has another size.
    unfit: Option<u64>,
    written: Written,
}

impl Recording {
    /// After an error, the recording is of no more use.
    pub fn add(&mut self, row: &Row, part: &Part, site: &mut CallSite) -> Expanded<Written> {
        let first = self.graph.ids().count();
        let mut call = Call {
            recording: self,
            site,
            arguments: &part.arguments,
            guards: Vec::new(),
            last_guards: Vec::new(),
            constants: Vec::new(),
            has_reals: false,
            shape: None,
            output_size: None,
            may_replace_input: false,
            first_number_serves_all: false,
            doubt: None,
            chosen: None,
            unfit: None,
            written: Written::default(),
        };
        (part.expand)(&mut call)?;
        // Newer versions let some calls ask for approximate results.
        for hint in part
            .hint
            .into_iter()
            .filter(|&it| it < part.arguments.len())
        {
            supports(call.constant(hint, &[0])? <= 1, "an approximate algorithm")?;
        }
        if let Some(what) = call.doubt {
            supports(call.choose(&[true, false]), what)?;
        }
        let gain = gain(row, part, call.recording, first);
        Ok(call.finish(gain))
    }
}

impl Call<'_, '_> {
    fn finish(mut self, gain: Gain) -> Written {
        for (text, value) in std::mem::take(&mut self.constants) {
            self.guards.push(match self.has_reals && value == 0.0 {
                true => format!("cv_has_bits_of({text}, {value:?})"),
                false => format!("{text} == {value:?}"),
            });
        }
        if self.has_reals {
            self.require("cv_keeps_denormals()");
            self.require_standard_floats();
        }
        let mut guards = Vec::<String>::new();
        for guard in self.guards.iter().chain(&self.last_guards) {
            let guard = guard.replace('@', "c");
            guards.extend((!guards.contains(&guard)).then_some(guard));
        }
        self.recording.steps.push(Step {
            site: self.site.number,
            origin: self.site.origin,
            guards,
            gain,
        });
        self.written
    }

    pub fn operand_count(&self) -> usize {
        self.arguments.len()
    }

    pub fn operand(&self, k: usize) -> &Operand {
        &self.arguments[k].operand
    }

    pub fn name(&self, k: usize) -> &str {
        &self.arguments[k].name
    }

    pub fn header(&self, k: usize) -> Option<&Image> {
        match self.operand(k) {
            Operand::Image(image) => Some(image),
            _ => None,
        }
    }

    pub fn choose<T: Copy>(&mut self, guesses: &[T]) -> T {
        guesses[(self.site.choose)(guesses.len())]
    }

    /// The same, for a guess that all channels share.
    pub fn choose_once<T: Copy>(&mut self, guesses: &[T]) -> T {
        let choose = &mut self.site.choose;
        guesses[*self.chosen.get_or_insert_with(|| choose(guesses.len()))]
    }

    pub fn require(&mut self, condition: impl Into<String>) {
        self.guards.push(condition.into());
    }

    /// For a call that OpenCV computes in floats, or rounds. Its NEON code for 32-bit ARM does both otherwise.
    pub fn require_standard_floats(&mut self) {
        self.require("cv_has_standard_floats()");
    }

    /// A guard that needs the shapes of the outputs.
    pub fn require_last(&mut self, condition: impl Into<String>) {
        self.last_guards.push(condition.into());
    }

    /// Requires that the linked library passes a probe, which runs once.
    pub fn probe(&mut self, probe: &str) {
        self.require_last(format!("CV_PROBED(@, 0, {probe})"));
    }

    /// `text`, as it stands in the function that calls the routine.
    pub fn when_run(&self, text: &str) -> String {
        text.replace('@', &format!("(c + {})", self.recording.steps.len()))
    }

    /// Whether an optional image is there. If that is not known, it is the likelier guess.
    pub fn is_given(&mut self, k: usize) -> bool {
        let is_given = match self.operand(k) {
            Operand::Absent => false,
            Operand::Image(image) if image.may_be_empty => self.choose(&[true, false]),
            _ => true,
        };
        if !is_given {
            self.require(format!("@->operand[{k}].kind == FREIA_ABSENT"));
        }
        is_given
    }

    fn types(&self, image: &Image) -> TypeSet {
        let mut guessed = self.written.guessed.iter();
        let guess = guessed.find(|(view, _)| *view == image.view);
        guess.map_or(image.types, |&(_, ty)| TypeSet::of([ty]))
    }

    fn guess_type(&mut self, image: &Image, usual: &[PixelType]) -> Expanded<PixelType> {
        let guesses = self.types(image).guesses(usual);
        supports(!guesses.is_empty(), "an image of this type")?;
        let ty = self.choose(&guesses);
        self.written.guessed.push((image.view, ty));
        Ok(ty)
    }

    fn given_header(&self, k: usize) -> Expanded<Image> {
        match self.operand(k) {
            Operand::Image(image) => Ok(image.clone()),
            Operand::Absent => Err(Declined::Throws),
            _ => Err(Declined::Unsupported("an operand that is not a `Mat`")),
        }
    }

    fn require_apart(&self, image: &Image, from_inputs_too: bool) -> Expanded {
        let mut all = self.recording.contents.iter();
        match all.any(|(&view, it)| {
            view != image.view && it.buffer == image.buffer && (it.is_written || from_inputs_too)
        }) {
            true => Err(Declined::Overlaps),
            false => Ok(()),
        }
    }

    /// The planes of an operand. If its type is not known, it is guessed to be one of `usual`.
    pub fn image(&mut self, k: usize, usual: &[PixelType]) -> Expanded<Planes> {
        let (image, step) = (self.given_header(k)?, self.recording.steps.len());
        self.require_apart(&image, false)?;
        let planes = match self.recording.contents.get(&image.view).cloned() {
            Some(known) => {
                let (first, j) = known.operand;
                self.require(match known.is_written {
                    true => format!("cv_is_result(@, {k}, {})", first * OPERANDS + j),
                    false => format!("cv_is_input_of(@, {k}, @ - {}, {j})", step - first),
                });
                known.planes
            }
            None => {
                let ty = self.input_type(k, usual)?;
                let depth = ty.depth.stored();
                let depth = depth.ok_or(Declined::Unsupported("a 64F image"))?;
                let parameter =
                    self.image_parameter(k, &format!("cv_image(&@->operand[{k}].image)"));
                let load = |channel| Load {
                    channel,
                    channels: ty.channels,
                    ..Load::whole(parameter)
                };
                let planes = (0..ty.channels).map(|it| self.load(load(it), depth, parameter));
                let planes = Planes {
                    ty,
                    planes: planes.collect(),
                };
                self.hold(k, &image, planes.clone(), false);
                planes
            }
        };
        self.has_reals |= planes.ty.depth.is_real();
        let extent = self.recording.graph.image_type(planes.planes[0]).extent;
        match self.shape {
            None => self.shape = Some((k, extent, image.size)),
            Some((first, shared, _)) => {
                self.require(format!("cv_have_one_size(@, {first}, {k})"));
                self.recording.unify(shared, extent);
            }
        }
        Ok(planes)
    }

    /// An operand that must have this type.
    pub fn image_of(&mut self, k: usize, ty: PixelType) -> Expanded<Planes> {
        let image = self.image(k, &[ty])?;
        throws_unless(image.ty == ty).map(|()| image)
    }

    /// The type of an operand that no waiting call writes.
    pub fn input_type(&mut self, k: usize, usual: &[PixelType]) -> Expanded<PixelType> {
        let image = self.given_header(k)?;
        let is_written = |it: &Contents| it.buffer == image.buffer && it.is_written;
        if self.recording.contents.values().any(is_written) {
            return Err(Declined::Overlaps);
        }
        let ty = self.guess_type(&image, usual)?;
        let PixelType { depth, channels } = ty;
        self.require(format!("cv_is_input(@, {k}, {}, {channels})", depth as u8));
        self.recording.inputs.push((self.name(k).to_owned(), ty));
        Ok(ty)
    }

    pub fn image_parameter(&mut self, k: usize, text: &str) -> usize {
        let text = self.when_run(text);
        self.recording.add_image(text, &self.arguments[k].name)
    }

    pub fn load(&mut self, load: Load, depth: Depth, extent: usize) -> Id {
        let extent = Extent(extent);
        let ty = Type::Image(ImageType { depth, extent });
        self.recording.graph.add(Op::Load(load), &[], ty, None)
    }

    /// For a call whose size is not that of an image that [`Call::image`] reads.
    pub fn set_shape(&mut self, k: usize, parameter: usize, size: [Number; 2]) {
        self.shape = Some((k, Extent(parameter), size));
    }

    /// For an input that is not as large as the outputs.
    pub fn forbid_reuse(&mut self, k: usize) {
        self.unfit = self.header(k).map(|it| it.view);
    }

    pub fn extent(&self) -> Extent {
        self.shape.expect("the call has read an image").1
    }

    /// For a call that fills an image which exists, and never looks at its pixels.
    pub fn shape_of(&mut self, k: usize) -> Expanded<PixelType> {
        let image = self.given_header(k)?;
        let ty = self.guess_type(&image, BYTES)?;
        let (depth, channels) = (ty.depth as u8, ty.channels);
        let it = format!("@->operand[{k}].image");
        self.require(format!(
            "{it}.depth == {depth} && {it}.channels == {channels}"
        ));
        let parameter = self.image_parameter(k, &format!("cv_image(&{it})"));
        self.set_shape(k, parameter, image.size);
        Ok(ty)
    }

    fn hold(&mut self, k: usize, image: &Image, planes: Planes, is_written: bool) {
        let contents = Contents {
            buffer: image.buffer,
            planes,
            operand: (self.recording.steps.len(), k),
            is_written,
            is_kept: false,
            name: self.name(k).to_owned(),
        };
        self.recording.contents.insert(image.view, contents);
    }

    /// Has an operand stored, for OpenCV to be asked about it.
    pub fn keep(&mut self, k: usize) {
        let view = self.header(k).map(|it| it.view);
        if let Some(contents) = view.and_then(|it| self.recording.contents.get_mut(&it)) {
            contents.is_kept = true;
        }
    }

    /// The header of an output, if it may have that type and the call's size.
    fn reusable(&self, k: usize, ty: PixelType) -> Option<Image> {
        let sides = self.shape?.2.into_iter().zip(self.header(k)?.size);
        let mut known = sides.filter_map(|(one, other)| one.known().zip(other.known()));
        let fits = known.all(|(one, other)| one == other);
        (self.header(k).cloned())
            .filter(|it| fits && Some(it.view) != self.unfit && self.types(it).contains(ty))
    }

    /// What a masked call leaves where the mask is 0: an output's pixels, or `None` if it is new.
    pub fn old_pixels(&mut self, k: usize, ty: PixelType) -> Expanded<Option<Planes>> {
        let is_reused = match self.reusable(k, ty) {
            Some(it) if it.may_be_empty && self.types(&it).only().is_none() => {
                self.choose(&[true, false])
            }
            reusable => reusable.is_some(),
        };
        if is_reused {
            return self.image_of(k, ty).map(Some);
        }
        self.require_last(format!("cv_clears(@, {k})"));
        Ok(None)
    }

    pub fn output(&mut self, k: usize, planes: Planes) -> Expanded {
        let is_image = matches!(self.operand(k), Operand::Image(_) | Operand::Absent);
        let place = self.arguments[k].place.filter(|_| is_image);
        let place = place.ok_or(Declined::Unsupported("an output that is not a `Mat`"))?;
        let (first, _, size) = self.shape.expect("the call has a size");
        let (ty, types) = (planes.ty, TypeSet::of([planes.ty]));
        let image = match self.reusable(k, ty) {
            Some(old) => Image {
                types,
                size,
                may_be_empty: false,
                entries: None,
                ..old
            },
            None => {
                let old = self.header(k).map(|it| it.view);
                let is_input = |j: usize| j != k && self.header(j).map(|it| it.view) == old;
                let replaces_input = old.is_some() && (0..self.arguments.len()).any(is_input);
                supports(
                    self.may_replace_input || !replaces_input,
                    "this call in place, with another type",
                )?;
                Image::new(self.site.symbol.wrapping_add(8 * k as u64), types, size)
            }
        };
        self.require_apart(&image, true)?;
        let like = format!("@->operand[{first}].image");
        let size = (self.output_size.clone()).unwrap_or(format!("{like}.rows, {like}.cols"));
        let (depth, channels) = (ty.depth as u8, ty.channels);
        self.require(format!("cv_makes(@, {k}, {depth}, {channels}, {size})"));
        if !self.may_replace_input {
            self.require_last(format!("!cv_replaces_input(@, {k})"));
        }
        self.has_reals |= ty.depth.is_real();
        self.hold(k, &image, planes, true);
        self.written.outputs.push((place, image));
        Ok(())
    }

    /// Ends a measure. `answer` is the C that turns the results into its value.
    pub fn measure(&mut self, results: Vec<Id>, answer: &str) -> Expanded {
        self.recording.graph.results = results;
        self.recording.answer = Some(self.when_run(answer));
        Ok(())
    }
}
