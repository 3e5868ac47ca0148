//! What the templates call each lane operation.

use super::super::lanes::{LaneType, Simd};

/// For operands of this type.
pub(super) fn name(op: Simd, ty: LaneType) -> String {
    let (stem, typed) = match op {
        Simd::And => ("and", false),
        Simd::Or => ("or", false),
        Simd::Xor => ("xor", false),
        Simd::AndNot => ("andnot", false),
        Simd::Select => ("blend", false),
        Simd::Add => ("add", true),
        Simd::Sub => ("sub", true),
        Simd::Mul => ("mul", true),
        Simd::AddSat => ("addsat", true),
        Simd::SubSat => ("subsat", true),
        Simd::AbsDiff => ("absdiff", true),
        Simd::Abs => ("abs", true),
        Simd::Average => ("average", true),
        Simd::RoundingShr(_) => ("rounding_shr", true),
        Simd::Min => ("min", true),
        Simd::Max => ("max", true),
        Simd::Eq => ("eq", true),
        Simd::Gt => ("gt", true),
        Simd::Ge => ("ge", true),
        Simd::Log2 => ("log2", true),
        Simd::MulHigh => ("mulhi", true),
        Simd::MulHighUnsigned => ("mulhi_u16", false),
        Simd::RoundingMulHigh => ("rounding_mulhi", true),
        Simd::RoundToByte => ("round_to_byte", false),
        Simd::Shr(_) => ("shr", true),
        Simd::ShrUnsigned(_) => ("shr_u16", false),
        Simd::ShrBy => ("shr_by", false),
        Simd::Dot(_) => ("dot", true),
        Simd::WidenUnsigned => ("widen_u16", false),
        Simd::FloatDiv => ("div_f32", false),
        Simd::Scale => ("scale", false),
        Simd::DivSmall => ("div_small", false),
        Simd::DivLarge => ("div_large", false),
        Simd::Widen => ("widen", true),
        Simd::WidenMask => ("widen_mask", false),
        Simd::Narrow => ("narrow", true),
        Simd::NarrowMask => ("narrow_mask", false),
        Simd::ToFloat => ("to_f32", false),
        Simd::Round => ("round_f32", false),
        Simd::Truncate => ("truncate_f32", false),
        Simd::FloatAdd => ("add_f32", false),
        Simd::FloatSub => ("sub_f32", false),
        Simd::FloatMul => ("mul_f32", false),
        Simd::Fma => ("fma_f32", false),
        Simd::Sqrt => ("sqrt_f32", false),
        Simd::FloatGt => ("gt_f32", false),
        Simd::FloatEq => ("eq_f32", false),
        Simd::FloatMin => ("min_f32", false),
        Simd::FloatMax => ("max_f32", false),
    };
    if typed {
        format!("{stem}_{}", ty.suffix())
    } else {
        stem.to_owned()
    }
}
