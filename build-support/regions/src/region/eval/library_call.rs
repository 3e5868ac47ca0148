//! Evaluates a call to an image library, by its row in the library's table.

use std::collections::BTreeSet;

use super::images::{self, DepthConversion};
use super::memory::pointers;
use super::path::PathState;
use super::{DepthHint, EvalResult, Evaluator, NodeCost};
use crate::frontend::rust::OVERFLOW;
use crate::ir::Ty;
use crate::library::{
    HeaderField, ImageShape, LibraryCall, Precondition, Role, Semantics, ShapePart,
};
use crate::region::place::{Projection, Symbolic};
use crate::region::{Reason, TableSource, limits};
use freia_graph::{Arith, Call, Depth, Graph, Id, Int, Op, Type};

type BuildNodes<'f> = &'f dyn Fn(&mut CallBuilder) -> EvalResult<()>;

/// How many images of unrelated shapes may each give a segment another version.
const FORKED_SHAPES: usize = 2;

/// What a row of a library's table works with, to add one call to the graph. Operands are named by
/// their positions in C, whichever language made the call. Its preconditions hold already.
pub struct CallBuilder<'e, 'a> {
    evaluator: &'e mut Evaluator<'a>,
    call: LibraryCall,
    operands: Vec<Symbolic>,
    /// For each operand with pixels, the number of its image.
    images: Vec<Option<usize>>,
    /// For each operand that is a number, its value.
    numbers: Vec<Option<Id>>,
    /// The numbers that a method returns.
    results: Vec<Symbolic>,
}

impl CallBuilder<'_, '_> {
    pub fn graph(&mut self) -> &mut Graph {
        &mut self.evaluator.path.graph
    }

    /// Leaves the call as written.
    pub fn refuse<T>(&self, reason: Reason) -> EvalResult<T> {
        self.evaluator.path.refuse(reason)
    }

    fn image(&self, at: usize) -> usize {
        self.images[at].expect("the row lists this operand as an image")
    }

    /// The pixels that an image holds now.
    pub fn read(&mut self, at: usize) -> Id {
        let (image, it) = (self.image(at), &mut *self.evaluator);
        it.images.read(&mut it.path, &mut it.memory, image)
    }

    pub fn write(&mut self, at: usize, pixels: Id) -> EvalResult<()> {
        let (image, it) = (self.image(at), &mut *self.evaluator);
        it.images.write(&it.path, &mut it.memory, image, pixels);
        Ok(())
    }

    pub fn number(&self, at: usize) -> Id {
        self.numbers[at].expect("the row lists this operand as a number")
    }

    /// The pixels of the inputs and the numbers, in their order.
    pub fn arguments(&mut self) -> Vec<Id> {
        let roles = self.call.operands().into_iter().enumerate();
        let argument = |(at, role)| match role {
            Role::Input | Role::InOut => Some(self.read(at)),
            _ => self.numbers[at],
        };

        roles.filter_map(argument).collect()
    }

    /// A number that says how often something repeats. It is 0 if a loop around the call has no
    /// iteration: the call may be hoisted out of that loop, and `n - 1` would then be 2³² − 1.
    pub fn trip_count(&mut self, at: usize) -> Id {
        let count = self.number(at);
        match self.graph().as_constant(count) {
            Some(_) => count,
            None => self.evaluator.path.zero_unless_entered(count),
        }
    }

    /// The value of a number, if it is known at build time.
    pub fn constant(&self, at: usize) -> Option<i128> {
        self.evaluator.path.known_constant(self.number(at))
    }

    /// Makes a condition a guard.
    pub fn require(&mut self, condition: Id) -> EvalResult<()> {
        self.evaluator.path.require(condition)
    }

    /// The same for a Rust method. If only the helper can test the condition, it is undone where
    /// that fails, and the statements run as written.
    pub fn require_or_undo(&mut self, condition: Id) -> EvalResult<()> {
        let it = &mut *self.evaluator;
        (it.overflow).require(&mut it.path, &mut it.memory, condition, OVERFLOW)
    }

    pub fn is_method(&self) -> bool {
        self.call.method.is_some()
    }

    pub fn shape(&self, at: usize) -> ImageShape {
        self.evaluator.images[self.image(at)].shape
    }

    /// The code of an image's depth, if it is known at build time.
    pub fn known_depth(&self, at: usize) -> Option<i128> {
        let it = &*self.evaluator;
        it.path.known_constant(it.images[self.image(at)].depth())
    }

    /// Gives the segment a version for the shapes of an image that pass a test, and tells whether
    /// this is that version. The other must be right for any shape, since versions are not to multiply.
    pub fn fork_on_shape(
        &mut self,
        at: usize,
        test: fn(&mut Graph, ImageShape) -> Id,
    ) -> EvalResult<bool> {
        let (own, it) = (self.shape(at), &mut *self.evaluator);
        let (mut passed, mut has_failed) = (BTreeSet::new(), false);
        let test = |path: &mut PathState, mut shape: ImageShape| {
            let depth = &mut shape[ShapePart::Depth as usize];
            if path.known_constant(*depth).is_some() {
                *depth = path.guards().representative(*depth);
            }
            test(&mut path.graph, shape)
        };
        for image in it.images.iter() {
            let passes = test(&mut it.path, image.shape);
            let class = |shape: ImageShape| shape.map(|id| it.path.guards().representative(id));
            match it.path.implied(passes) {
                Some(known) if class(image.shape) == class(own) => return Ok(known),
                Some(true) => drop(passed.insert(class(image.shape))),
                Some(false) => has_failed = true,
                None => {}
            }
        }
        if has_failed || passed.len() >= FORKED_SHAPES {
            return Ok(false);
        }
        let passes = test(&mut it.path, own);
        it.path.fork_on(passes)
    }

    /// Notes that the host computes this call so much faster than the library that it is worth a
    /// segment by itself.
    pub fn note_faster_on_host(&mut self) {
        if self.evaluator.path.scope.target.runs_on_host {
            self.evaluator.count.note_faster_call();
        }
    }

    /// Whether a row may add nodes of the core, which only some targets take.
    pub fn takes_core_nodes(&self) -> bool {
        self.evaluator.path.scope.target.takes_core_nodes
    }

    /// A number that must be known at build time, as one of the `usual` values if need be.
    pub fn specialize(&mut self, at: usize, usual: &[i128]) -> EvalResult<i128> {
        let number = self.number(at);
        self.evaluator.path.specialize(number, usual)
    }

    /// Whether an array of weights is a value, a local of the segment, or one that never changes.
    /// Its elements then cost nothing to read, however many there are.
    pub fn has_known_elements(&self, at: usize) -> bool {
        match &self.operands[at] {
            Symbolic::Address(place, _) => {
                !place.is_external() || self.evaluator.path.scope.is_fixed(place)
            }
            _ => true,
        }
    }

    /// A table with the first `length` weights of an array, and perhaps more. `None` if the array
    /// is not whole in memory, nor short enough to list.
    pub fn table(&mut self, at: usize, length: Id) -> EvalResult<Option<Id>> {
        let (int, ty) = (Ty::Int(Int::I32), Type::Table(Depth::I32));
        let it = &mut *self.evaluator;
        let (first, _) = pointers::element(&mut it.path, &self.operands[at], &int, 0)?;
        if it.memory.can_lend(&mut it.path, &first)? {
            let source = TableSource::Array { first, length };
            return Ok(Some(it.table_parameter(source, Depth::I32)));
        }
        let listed = pointers::elements_from(&mut it.path, &first);
        let Some(count) = listed.filter(|&count| count <= limits::SCALARS / 2) else {
            return Ok(None);
        };
        let beyond = self.graph().constant(Int::U32, count as i128 + 1);
        let fits = self.graph().arith(Arith::Lt, length, beyond);
        self.require(fits)?;
        let entries = self.elements(at, count)?;
        Ok(Some(self.graph().add(Op::Table, &entries, ty, None)))
    }

    /// The first `count` entries of a kernel or of weights.
    pub fn elements(&mut self, at: usize, count: usize) -> EvalResult<Vec<Id>> {
        let (array, it) = (&self.operands[at], &mut *self.evaluator);
        if let Symbolic::Parts(_) = array {
            let leaves = array.leaves().into_iter();
            return leaves.map(|leaf| it.int(leaf, Int::I32)).collect();
        }
        let element = |number| {
            let (place, ty) = pointers::element(&mut it.path, array, &Ty::Int(Int::I32), number)?;
            let value = it.read(&place, &ty)?;
            it.int(&value, Int::I32)
        };
        (0..count).map(element).collect()
    }

    /// Adds a node whose value is an image, with the shape of the call's first image.
    pub fn add_image(&mut self, op: Op, args: &[Id], cost: NodeCost) -> Id {
        self.add(op, args, images::type_like(self.image(0)), cost)
    }

    /// Adds a node that reduces images to a number.
    pub fn add_scalar(&mut self, op: Op, args: &[Id], ty: Int, cost: NodeCost) -> Id {
        self.add(op, args, Type::Scalar(ty), cost)
    }

    fn add(&mut self, op: Op, args: &[Id], ty: Type, cost: NodeCost) -> Id {
        self.evaluator.count.add_node(cost);
        let origin = Some(self.evaluator.path.at);
        self.graph().add(op, args, ty, origin)
    }

    /// Gives a value to a [`Role::Result`]. A row sets them in their order.
    pub fn set_result(&mut self, at: usize, value: Id) -> EvalResult<()> {
        let Role::Result(int) = self.call.operands()[at] else {
            unreachable!("the row lists this operand as a result")
        };
        let value = Symbolic::Int(self.graph().convert(int, value));
        if self.is_method() {
            self.results.push(value);
            return Ok(());
        }
        (self.evaluator).store(self.operands[at].clone(), &Ty::Int(int), value)
    }

    /// Helps to guess the depths of two images that no precondition ties together.
    pub fn hint_depths(&mut self, to: usize, from: usize, hint: DepthHint) {
        let (to, from) = (self.image(to), self.image(from));
        (self.evaluator.images).note_conversion(DepthConversion { from, to, hint });
    }

    pub fn header(&mut self, at: usize, field: &'static HeaderField) -> EvalResult<Id> {
        let (pointer, it) = (self.operands[at].clone(), &mut *self.evaluator);
        let (image, _) = pointers::dereference(&it.path, pointer, &Ty::Image(self.call.library))?;
        images::read_header(&mut it.path, &mut it.memory, &image, field)
    }

    pub fn is_non_null(&mut self, at: usize) -> EvalResult<Id> {
        let it = &mut *self.evaluator;
        (it.memory.live_ins).is_non_null(&mut it.path, &self.operands[at])
    }

    /// The position of the null or the 0 that ends a list of variadic arguments.
    pub fn first_null(&self) -> Option<usize> {
        self.operands.iter().position(|operand| match *operand {
            Symbolic::Int(id) => self.evaluator.path.graph.as_constant(id) == Some(0),
            ref pointer => *pointer == Symbolic::Null,
        })
    }
}

/// Evaluates a call, given its arguments as the program passes them.
pub(super) fn evaluate(
    evaluator: &mut Evaluator,
    call: LibraryCall,
    args: Vec<Symbolic>,
) -> EvalResult<Symbolic> {
    let (path, function) = (&evaluator.path, call.function);
    if args.len() != call.passed().len() && !function.prototype.is_variadic {
        return path.refuse(Reason::Opaque("a call with these arguments"));
    }
    evaluator.images.use_library(path, call.library)?;
    match function.semantics {
        Semantics::Compute(build) => compute(evaluator, call, args, &build),
        Semantics::Pointwise(definition) => compute(evaluator, call, args, &|call| {
            let args = call.arguments();
            let value = call.add_image(Op::Call(Call(definition)), &args, NodeCost::ONE);
            call.write(0, value)
        }),
        Semantics::Query(value) => {
            value(&mut CallBuilder::new(evaluator, call, args)?).map(Symbolic::Int)
        }
        Semantics::Create => {
            let image = create(evaluator, &args)?;
            Ok(evaluator.images.pointer(image))
        }
        Semantics::Destroy => destroy(evaluator, &args[0]).map(Symbolic::Int),
        Semantics::AccessPixels => path.refuse(Reason::TouchesPixels(function.c_name.into())),
    }
}

impl<'e, 'a> CallBuilder<'e, 'a> {
    /// Evaluates the operands from left to right, and makes the preconditions guards.
    fn new(
        it: &'e mut Evaluator<'a>,
        call: LibraryCall,
        operands: Vec<Symbolic>,
    ) -> EvalResult<Self> {
        let preconditions = call.function.prototype.preconditions;
        // Rust's types give `&mut self` the depth of the other images.
        let has_one_shape =
            preconditions.contains(&Precondition::SameShape) || call.writes_receiver();
        let (mut images, mut numbers) = (Vec::<Option<usize>>::new(), Vec::new());
        for (role, operand) in call.operands().iter().zip(&operands) {
            let resolve = || it.images.resolve(&mut it.path, &mut it.memory, operand);
            images.push(role.has_pixels().then(resolve).transpose()?);
            if let [Some(first), .., Some(last)] = images[..] {
                let (first, last) = (&it.images[first], &it.images[last]);
                if has_one_shape {
                    it.path.require_equal(&first.shape, &last.shape)?;
                } else if preconditions.contains(&Precondition::SameSize) {
                    it.path.require_equal(first.size(), last.size())?;
                }
            }
            let mut number = role.int().map(|int| it.int(operand, int)).transpose()?;
            // A size that is known gives much faster code. Other numbers gain little, and are often 0.
            if let (
                Some(size),
                Role::Number(Int::U32) | Role::Connexity | Role::Columns | Role::Rows,
            ) = (number, role)
            {
                number = Some(it.memory.live_ins.assume_setting(&mut it.path, size)?);
            }
            numbers.push(number);
        }
        let mut builder = CallBuilder {
            evaluator: it,
            call,
            operands,
            images,
            numbers,
            results: vec![],
        };
        for precondition in preconditions {
            if let Precondition::OneOf(at, values) = *precondition {
                let (number, graph) = (builder.number(at), builder.graph());
                let is_valid = values.iter().fold(graph.truth(false), |any, &value| {
                    let equal = graph.equals(number, value);
                    graph.arith(Arith::Or, any, equal)
                });
                builder.evaluator.path.require(is_valid)?;
            }
        }
        Ok(builder)
    }
}

fn compute(
    it: &mut Evaluator,
    call: LibraryCall,
    args: Vec<Symbolic>,
    build: BuildNodes,
) -> EvalResult<Symbolic> {
    it.path.require_unconditional()?;
    if it.count.stages() >= limits::STAGES {
        return it.path.refuse(Reason::TooLong);
    }
    it.count.add_call();
    if call.method.is_some() {
        return method(it, call, args, build);
    }
    build(&mut CallBuilder::new(it, call, args)?)?;
    let status = it.path.graph.constant(Int::I32, call.library.success);
    Ok(Symbolic::Int(status))
}

/// Evaluates a Rust method as the C function, on images that are created for this call alone.
fn method(
    it: &mut Evaluator,
    call: LibraryCall,
    args: Vec<Symbolic>,
    build: BuildNodes,
) -> EvalResult<Symbolic> {
    let (roles, receiver) = (call.operands(), args[0].clone());
    let mut operands = vec![Symbolic::Unknown; roles.len()];
    for (at, mut arg) in call.passed().into_iter().zip(args) {
        it.images
            .materialize(&mut it.path, &mut it.memory, &mut arg)?;
        operands[at] = arg;
    }
    // The place of a `&mut self` that gets a new value afterwards.
    let mut assigned = None;
    for (at, role) in roles.iter().enumerate() {
        operands[at] = match role {
            Role::Output if call.writes_receiver() => {
                let wanted = Ty::ImageValue(call.library, None);
                let (place, ty) = pointers::dereference(&it.path, receiver.clone(), &wanted)?;
                let mut old = it.read(&place, &ty)?;
                if it.memory.is_as_on_entry(&place) {
                    Symbolic::Address(place, Ty::Image(call.library))
                } else {
                    assigned = Some((place, ty));
                    it.images
                        .materialize(&mut it.path, &mut it.memory, &mut old)?;
                    old
                }
            }
            Role::Output => {
                let mut shape = it.images.shape_of(&mut it.path, &receiver)?;
                if call.has_depth_parameter() {
                    shape[ShapePart::Depth as usize] = it.int(&operands[at], Int::U32)?;
                }
                let image = it.images.temporary(&mut it.memory, shape);
                it.images.pointer(image)
            }
            Role::Columns | Role::Rows => {
                let mut weights = roles
                    .iter()
                    .zip(&operands)
                    .filter(|it| *it.0 == Role::Weights);
                let Some((_, Symbolic::Parts(rows))) = weights.next() else {
                    return it
                        .path
                        .refuse(Reason::Opaque("a call with these arguments"));
                };
                let length = match role {
                    Role::Rows => rows.len(),
                    _ => rows.first().map_or(0, |row| row.leaves().len()),
                };
                Symbolic::Int(it.path.graph.constant(Int::U32, length as i128))
            }
            _ => continue,
        };
    }
    let mut builder = CallBuilder::new(it, call, operands)?;
    build(&mut builder)?;
    match (call.output(), assigned) {
        (None, _) if builder.results.len() == 1 => Ok(builder.results.remove(0)),
        (None, _) => Ok(Symbolic::Parts(builder.results.into())),
        (Some(at), Some((place, ty))) => {
            let new = Symbolic::Image(builder.read(at));
            it.memory.write(&mut it.path, &place, &ty, new)?;
            Ok(Symbolic::Unknown)
        }
        (Some(_), None) if call.writes_receiver() => Ok(Symbolic::Unknown),
        (Some(at), None) => Ok(Symbolic::Image(builder.read(at))),
    }
}

/// A new image of the library in use. `shape` has its depth code, width and height.
pub(super) fn create(it: &mut Evaluator, shape: &[Symbolic]) -> EvalResult<usize> {
    it.path.require_unconditional()?;
    let mut part = |at: usize| it.int(&shape[at], Int::U32);
    let shape = [part(0)?, part(1)?, part(2)?];
    it.images.create(&mut it.path, &mut it.memory, shape)
}

/// Gives the call's status.
fn destroy(it: &mut Evaluator, pointer: &Symbolic) -> EvalResult<Id> {
    let non_null = it.memory.live_ins.is_non_null(&mut it.path, pointer)?;
    match pointer {
        Symbolic::Null => {}
        Symbolic::Address(_, Ty::Image(_)) if pointer.created_image().is_some() => {
            it.path.require_unconditional()?;
            let image = it.images.resolve(&mut it.path, &mut it.memory, pointer)?;
            it.images.destroy(&it.path, &mut it.memory, image);
        }
        Symbolic::Address(place, _) => {
            it.path.check_nameable(place)?;
            (it.memory.aliasing).log(Some(&place.then(Projection::Pixels)), true);
            it.effects.destroy(&it.path, pointer.clone());
        }
        _ => return it.path.refuse(Reason::UntracedPointer),
    }
    it.count.add_destruction();
    let library = it.images.library();
    let [succeeded, failed] = [library.success, library.image.null_status]
        .map(|status| it.path.graph.constant(Int::I32, status));
    Ok(match it.path.implied(non_null) {
        Some(true) => succeeded,
        _ => it.path.graph.select(non_null, succeeded, failed),
    })
}
