//! What comparisons and arithmetic mean. A `double` is an exact rational.

use std::cmp::Ordering;

use dashu_base::BitTest;
use theta_core::expr::Rational;

use crate::number::Number;

/// The most bits in the result of a power, and in a number that is worked on.
const MAX_BITS: u64 = 1 << 20;

/// Why an expression has no value.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Fault {
    Overflow,
    DivisionByZero,
    Modulus,
    NegativeExponent,
    NotReal,
}

impl std::fmt::Display for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Fault::Overflow => "a number overflows",
            Fault::DivisionByZero => "there is a division by zero",
            Fault::Modulus => "`mod` is given a modulus below 1",
            Fault::NegativeExponent => "an integer is raised to a negative power",
            Fault::NotReal => "`pow` or `log` has no finite real value",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Comparison {
    Equal,
    Unequal,
    Below,
    AtMost,
    AtLeast,
    Above,
}

impl Comparison {
    pub fn from_text(text: &str) -> Option<Self> {
        Some(match text {
            "=" => Self::Equal,
            "!=" => Self::Unequal,
            "<" => Self::Below,
            "<=" => Self::AtMost,
            ">=" => Self::AtLeast,
            ">" => Self::Above,
            _ => return None,
        })
    }

    #[inline]
    pub fn admits(self, order: Ordering) -> bool {
        match self {
            Self::Equal => order.is_eq(),
            Self::Unequal => order.is_ne(),
            Self::Below => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::AtLeast => order.is_ge(),
            Self::Above => order.is_gt(),
        }
    }

    /// The same relation with its sides exchanged.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Below => Self::Above,
            Self::AtMost => Self::AtLeast,
            Self::AtLeast => Self::AtMost,
            Self::Above => Self::Below,
            symmetric => symmetric,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Min,
    Max,
    Modulo,
    Logarithm,
}

impl Arithmetic {
    pub fn keeps_integers(self) -> bool {
        !matches!(self, Self::Divide | Self::Logarithm)
    }

    #[inline]
    pub fn on_integers(self, left: i64, right: i64) -> Result<i64, Fault> {
        match self {
            Self::Add => left.checked_add(right),
            Self::Subtract => left.checked_sub(right),
            Self::Multiply => left.checked_mul(right),
            Self::Min => Some(left.min(right)),
            Self::Max => Some(left.max(right)),
            Self::Modulo if right < 1 => return Err(Fault::Modulus),
            Self::Modulo => Some(left.rem_euclid(right)),
            Self::Power if right < 0 => return Err(Fault::NegativeExponent),
            Self::Power => u32::try_from(right).ok().and_then(|exponent| left.checked_pow(exponent)),
            Self::Divide | Self::Logarithm => unreachable!("typing makes these real"),
        }
        .ok_or(Fault::Overflow)
    }

    pub fn on_reals(self, left: Rational, right: Rational) -> Result<Rational, Fault> {
        let rounded = |value: f64| Rational::try_from(value).map_err(|_| Fault::NotReal);
        match self {
            _ if bits(&left).max(bits(&right)) > MAX_BITS => Err(Fault::Overflow),
            Self::Add => Ok(left + right),
            Self::Subtract => Ok(left - right),
            Self::Multiply => Ok(left * right),
            Self::Min => Ok(left.min(right)),
            Self::Max => Ok(left.max(right)),
            Self::Divide if right.is_zero() => Err(Fault::DivisionByZero),
            Self::Divide => Ok(left / right),
            Self::Power if right.is_int() => power(left, right.trunc().try_into().map_err(|_| Fault::Overflow)?),
            Self::Power => rounded(left.to_float().powf(right.to_float())),
            Self::Logarithm => rounded(left.to_float().ln() / right.to_float().ln()),
            Self::Modulo => unreachable!("typing gives `mod` integers"),
        }
    }
}

fn bits(number: &Rational) -> u64 {
    number.numerator().bit_len().max(number.denominator().bit_len()).saturating_sub(1) as u64
}

fn power(base: Rational, exponent: i32) -> Result<Rational, Fault> {
    if bits(&base) * u64::from(exponent.unsigned_abs()) > MAX_BITS {
        return Err(Fault::Overflow);
    }
    let power = base.pow(exponent.unsigned_abs() as isize);
    if exponent < 0 { Arithmetic::Divide.on_reals(Rational::ONE, power) } else { Ok(power) }
}
