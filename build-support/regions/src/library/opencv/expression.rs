//! `MatExpr`: how OpenCV folds operators into one expression, and the call that it then makes.

use freia_graph::Prim;

use super::arithmetic::{Binary, Operation, binary, not};
use super::call::{BYTES, Call, Declined, Expanded, supports};
use super::channels::filled;
use super::conversion::{Scaling, add_weighted, scale};
use super::numbers::At;
use super::thresholds::compare;
use super::{Argument, CvDepth, Number, Operand, PixelType};

/// OpenCV's classes of expression, numbered as in the recorder.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Identity,
    /// `a * alpha + b * beta + s`
    Linear,
    /// The operation is a character in the flags.
    Binary,
    Comparison,
    /// `zeros` or `ones`, times `alpha`. Its `a` is the rows, columns, depth and channels.
    Initialiser,
}

/// What is done with an expression next, as in the recorder.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Context {
    AsImage,
    AsTerm,
    UnderOffset,
    UnderScale,
    UnderAbs,
    AsFactor,
}

impl Context {
    pub fn name(self) -> &'static str {
        [
            "AS_IMAGE",
            "AS_TERM",
            "UNDER_OFFSET",
            "UNDER_SCALE",
            "UNDER_ABS",
            "AS_FACTOR",
        ][self as usize]
    }
}

/// The operands of the recorded call.
const KIND: usize = 0;
const A: usize = 1;
const B: usize = 2;
const FACTORS: usize = 3;
const S: usize = 4;
const RESULT: usize = 5;
const ALPHA: At = At(FACTORS, 0);
const BETA: At = At(FACTORS, 1);

/// An expression as the recorder describes it.
pub fn operands(
    kind: Kind,
    flags: u8,
    images: [Argument; 2],
    numbers: [Number; 6],
    result: Argument,
) -> Vec<Argument> {
    let list = |numbers: &[Number]| Argument::new(Operand::Numbers(numbers.to_vec()), "a number");
    let [a, b] = images;
    let code = [kind as u8, flags].map(|it| Number::Known(it.into()));
    vec![
        list(&code),
        a,
        b,
        list(&numbers[..2]),
        list(&numbers[2..]),
        result,
    ]
}

/// Whether a number has this value. One that is not known is guessed not to.
fn is(call: &mut Call, at: At, value: f64) -> bool {
    let holds = call.number(at).known() == Some(value);
    call.require(format!(
        "{} {}= {value:?}",
        at.text(),
        if holds { '=' } else { '!' }
    ));
    holds
}

pub(super) fn assign(call: &mut Call) -> Expanded {
    call.may_replace_input = true;
    let kind = call.constant(At(KIND, 0), &[])?;
    let flags = call.constant(At(KIND, 1), &[])? as u8;
    let has_b = call.header(B).is_some();
    if !has_b {
        call.is_given(B);
    }
    let on = |right| Binary::new(A, if has_b { B } else { right }, RESULT);
    let operation = match (kind, flags) {
        _ if kind == Kind::Linear as i64 => return linear(call, has_b),
        _ if kind == Kind::Initialiser as i64 => return initialise(call, flags),
        _ if kind == Kind::Comparison as i64 => {
            return compare(call, [A, B, RESULT], (!has_b).then_some(ALPHA), At(KIND, 1));
        }
        (_, b'~') => return not(call, A, RESULT, None),
        (_, b'*') => Operation::Multiply(FACTORS),
        (_, b'a') => Operation::AbsDiff,
        (_, b'&') => Operation::Plain(Prim::And),
        (_, b'|') => Operation::Plain(Prim::Or),
        (_, b'^') => Operation::Plain(Prim::Xor),
        (_, b'm' | b'n') => Operation::Plain(Prim::Min),
        (_, b'M' | b'N') => Operation::Plain(Prim::Max),
        _ => return Err(Declined::Unsupported("this expression")),
    };
    // The minimum and the maximum with a number apply it to every channel.
    call.first_number_serves_all = matches!(flags, b'n' | b'N');
    binary(call, operation, on(S))
}

fn linear(call: &mut Call, has_b: bool) -> Expanded {
    let rest = [1, 2, 3].map(|at| call.number(At(S, at)).known());
    let is_real = rest == [Some(0.0); 3];
    let rest_is_zero = [1, 2, 3]
        .map(|at| format!("{} == 0", At(S, at).text()))
        .join(" && ");
    let [alpha_is_1, alpha_is_minus_1] = [1.0, -1.0].map(|it| is(call, ALPHA, it));
    if !has_b && (alpha_is_1 || alpha_is_minus_1) {
        return match alpha_is_1 {
            true => binary(call, Operation::Add, Binary::new(A, S, RESULT)),
            false => binary(call, Operation::Subtract, Binary::new(S, A, RESULT)),
        };
    }
    supports(
        is_real,
        "an expression that scales, and adds a number for each channel",
    )?;
    call.require(rest_is_zero);
    let has_offset = !is(call, At(S, 0), 0.0);
    if !has_b {
        let image = call.image(A, BYTES)?;
        let scaling = Scaling {
            source: A,
            result: RESULT,
            alpha: ALPHA,
            beta: At(S, 0),
            takes_magnitude: false,
        };
        return scale(call, &image, image.ty.depth, &scaling);
    }
    let [beta_is_1, beta_is_minus_1] = [1.0, -1.0].map(|it| is(call, BETA, it));
    let pair = Binary::new(A, B, RESULT);
    match (has_offset, alpha_is_1, beta_is_1) {
        (false, true, true) => binary(call, Operation::Add, pair),
        (false, true, _) if beta_is_minus_1 => binary(call, Operation::Subtract, pair),
        (false, _, true) if alpha_is_minus_1 => {
            binary(call, Operation::Subtract, Binary::new(B, A, RESULT))
        }
        _ => add_weighted(
            call,
            pair,
            [ALPHA, BETA, At(S, 0)],
            !has_offset && alpha_is_1,
        ),
    }
}

fn initialise(call: &mut Call, flags: u8) -> Expanded {
    call.require(format!("cv_has_numbers(@, {A}, 4)"));
    let depth = CvDepth::of_code(call.constant(At(A, 2), &[])?);
    let depth = depth.ok_or(Declined::Unsupported("an image of this type"))?;
    let ty = PixelType::new(depth, call.constant(At(A, 3), &[])? as usize);
    let [rows, columns] = [At(A, 0), At(A, 1)];
    call.output_size = Some(format!("(int){}, (int){}", rows.text(), columns.text()));
    let parameter = call.image_parameter(RESULT, &format!("cv_image(&@->operand[{RESULT}].made)"));
    call.set_shape(RESULT, parameter, [call.number(columns), call.number(rows)]);
    // `ones` sets only the first channel.
    let image = filled(call, ty, if flags == b'1' { &[ALPHA] } else { &[] })?;
    call.output(RESULT, image)
}
