//! Bounds on differences of clocks, and the integers that hold them.

use std::fmt::Debug;
use std::hash::Hash;
use std::ops::Add;

use crate::{Error, Reason};

/// `< c` or `<= c`, ordered by how much they allow.
///
/// It is stored as `2c` when strict and `2c + 1` when not, so that the order is that of the integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bound(pub(super) i64);

impl Bound {
    /// `<= 0`.
    pub const ZERO: Bound = Bound(1);
    /// No bound.
    pub const INFINITY: Bound = Bound(i64::MAX);

    /// `< value` or `<= value`.
    pub fn new(value: i64, strict: bool) -> Self {
        Bound(value * 2 + i64::from(!strict))
    }

    /// The constant of a finite bound.
    pub fn value(self) -> i64 {
        self.0 >> 1
    }

    /// Whether the constant itself is excluded.
    pub fn is_strict(self) -> bool {
        self.0 & 1 == 0
    }

    /// For a finite bound on `d`, the bound on `-d` that holds exactly where it does not.
    pub fn complement(self) -> Self {
        Bound(1 - self.0)
    }

    /// A finite bound with `amount` added to its constant.
    pub fn shifted(self, amount: i64) -> Self {
        Bound(self.0 + 2 * amount)
    }
}

impl Add for Bound {
    type Output = Bound;

    #[inline]
    fn add(self, other: Bound) -> Bound {
        if self == Bound::INFINITY || other == Bound::INFINITY { Bound::INFINITY } else { Bound(self.0.plus(other.0)) }
    }
}

/// `left - right` is within `bound`, which is finite.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Constraint {
    /// The clock that is bounded from above.
    pub left: u32,
    /// The clock that is bounded from below.
    pub right: u32,
    /// The bound.
    pub bound: Bound,
}

impl Constraint {
    /// The constraint that holds exactly where this one does not.
    pub fn negated(self) -> Self {
        Constraint { left: self.right, right: self.left, bound: self.bound.complement() }
    }

    /// Its truth value, if that is the same for all non-negative clocks.
    pub fn truth(self) -> Option<bool> {
        let holds_at_zero = self.bound >= Bound::ZERO;
        let decided = self.left == self.right || if holds_at_zero { self.left == 0 } else { self.right == 0 };
        decided.then_some(holds_at_zero)
    }

    /// Whether it compares two clocks.
    pub fn is_diagonal(self) -> bool {
        self.left != 0 && self.right != 0
    }

    /// What must hold before a simultaneous assignment to every clock for this to hold after it.
    pub fn before(self, assigned: impl Fn(u32) -> Assignment) -> Self {
        let (left, right) = (assigned(self.left), assigned(self.right));
        Constraint { left: left.clock, right: right.clock, bound: self.bound.shifted(right.offset - left.offset) }
    }
}

/// The new value of a clock: the old value of `clock`, plus `offset`. A reset takes it from clock 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Assignment {
    /// The clock that is read.
    pub clock: u32,
    /// What is added.
    pub offset: i64,
}

/// A bound does not fit the chosen [`Width`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Overflow;

impl Overflow {
    const DETAIL: &str = "a clock bound is too large for the integers of a zone";

    /// Whether an error was made from an overflow, so that a wider integer may help.
    pub fn caused(error: &Error) -> bool {
        matches!(error, Error::Unknown(Reason::Incomplete, detail) if detail == Self::DETAIL)
    }
}

impl From<Overflow> for Error {
    #[cold]
    fn from(_: Overflow) -> Self {
        Error::incomplete(Overflow::DETAIL)
    }
}

mod sealed {
    pub trait Sealed {}
}

/// An integer type that holds encoded [`Bound`]s: `i16`, `i32` or `i64`.
pub trait Width: sealed::Sealed + Copy + Ord + Hash + Debug + Default + 'static {
    /// No bound.
    const INFINITY: Self;
    /// `<= 0`.
    const ZERO: Self;
    /// The largest magnitude of a finite code. It leaves room to add any two without wrapping.
    const LIMIT: i64;

    /// The code of a bound that is known to fit.
    fn truncate(bound: Bound) -> Self;

    /// The bound that a code stands for.
    fn widen(self) -> Bound;

    /// The sum of two finite codes. It is meaningless, but does not panic, for infinite ones.
    fn plus(self, other: Self) -> Self;

    /// The code of a finite bound.
    #[inline]
    fn narrow(bound: Bound) -> Result<Self, Overflow> {
        if (-Self::LIMIT..=Self::LIMIT).contains(&bound.0) { Ok(Self::truncate(bound)) } else { Err(Overflow) }
    }
}

macro_rules! width {
    ($($integer:ty => $limit:expr),*) => {$(
        impl sealed::Sealed for $integer {}

        impl Width for $integer {
            const INFINITY: Self = <$integer>::MAX;
            const ZERO: Self = 1;
            const LIMIT: i64 = $limit;

            #[inline(always)]
            fn truncate(bound: Bound) -> Self {
                bound.0 as Self
            }

            #[inline(always)]
            fn widen(self) -> Bound {
                if self == Self::INFINITY { Bound::INFINITY } else { Bound(self.into()) }
            }

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other).wrapping_sub((self | other) & 1)
            }
        }
    )*};
}
// The widest leaves room for the long sums of interpolation too.
width!(i16 => (1 << 14) - 1, i32 => (1 << 30) - 1, i64 => 1 << 50);
