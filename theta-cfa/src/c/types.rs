//! C's types, their layout under the System V ABIs of i386 and x86-64, and the conversions among them.

use std::sync::Arc;

use super::tree::VariableId;

/// The widths of `int`, `long` and pointers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DataModel {
    Ilp32,
    Lp64,
}

impl DataModel {
    pub fn named(name: &str) -> Option<Self> {
        [Self::Ilp32, Self::Lp64].into_iter().find(|model| model.name().eq_ignore_ascii_case(name))
    }

    pub fn name(self) -> &'static str {
        if self == Self::Ilp32 { "ILP32" } else { "LP64" }
    }

    /// The size of a pointer and of a `long`.
    pub fn word_bytes(self) -> u8 {
        if self == Self::Ilp32 { 4 } else { 8 }
    }

    /// `long` or `unsigned long`, which also stand for `ptrdiff_t` and `size_t`.
    pub fn long(self, signed: bool) -> Type {
        Type::Integer(Integer { bytes: self.word_bytes(), signed, is_long: true })
    }
}

/// An integer type other than `_Bool`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Integer {
    pub bytes: u8,
    pub signed: bool,
    /// Tells `long` from the `int` or `long long` of the same size.
    pub is_long: bool,
}

/// A floating-point format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Float {
    Single,
    Double,
    /// The x87's `long double`.
    Extended,
    Quadruple,
}

impl Float {
    /// The bits of the exponent, and of the significand with its hidden bit.
    pub fn widths(self) -> (u32, u32) {
        match self {
            Self::Single => (8, 24),
            Self::Double => (11, 53),
            Self::Extended => (15, 64),
            Self::Quadruple => (15, 113),
        }
    }
}

/// The length of an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Length {
    Fixed(u64),
    Unknown,
    /// Held by a hidden variable.
    Variable(VariableId),
}

/// The type of a function.
#[derive(Debug, PartialEq)]
pub(crate) struct Signature {
    pub result: Type,
    /// Empty also when there is no prototype.
    pub parameters: Vec<Type>,
    /// Which parameters point to `const`.
    pub read_only: Vec<bool>,
    pub is_variadic: bool,
}

impl Signature {
    /// The type of a function without a prototype.
    pub fn returning(result: Type) -> Self {
        Signature { result, parameters: Vec::new(), read_only: Vec::new(), is_variadic: false }
    }
}

/// A type without qualifiers. An enumeration is its integer type.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Type {
    Void,
    Bool,
    Integer(Integer),
    Float(Float),
    Pointer(Arc<Type>),
    Array(Arc<Type>, Length),
    /// A struct or union, by its index in [`Types::records`].
    Record(usize),
    Function(Arc<Signature>),
    /// A type that headers may mention, but that is refused under this name when it is used.
    Unsupported(&'static str),
}

impl Type {
    pub const CHAR: Type = Type::integer(1, true);
    pub const BYTE: Type = Type::integer(1, false);
    pub const INT: Type = Type::integer(4, true);
    pub const DOUBLE: Type = Type::Float(Float::Double);

    pub const fn integer(bytes: u8, signed: bool) -> Type {
        Type::Integer(Integer { bytes, signed, is_long: false })
    }

    pub fn pointer(&self) -> Type {
        Type::Pointer(Arc::new(self.clone()))
    }

    pub fn pointee(&self) -> Option<&Type> {
        if let Type::Pointer(pointee) = self { Some(pointee) } else { None }
    }

    pub fn is_integer(&self) -> bool {
        matches!(self, Type::Bool | Type::Integer(_))
    }

    pub fn is_signed(&self) -> bool {
        matches!(self, Type::Integer(Integer { signed: true, .. }))
    }

    pub fn is_float(&self) -> bool {
        matches!(self, Type::Float(_))
    }

    pub fn is_arithmetic(&self) -> bool {
        self.is_integer() || self.is_float()
    }

    pub fn is_scalar(&self) -> bool {
        self.is_arithmetic() || self.pointee().is_some()
    }

    /// The integer promotion.
    pub fn promoted(&self) -> Type {
        match self {
            Type::Bool | Type::Integer(Integer { bytes: ..4, .. }) => Type::INT,
            other => other.clone(),
        }
    }

    /// The result of the usual arithmetic conversions.
    pub fn common(&self, other: &Type) -> Type {
        match (self.promoted(), other.promoted()) {
            (Type::Float(left), Type::Float(right)) => Type::Float(left.max(right)),
            (Type::Integer(left), Type::Integer(right)) if left.bytes == right.bytes => {
                let is_long =
                    if left.bytes == 4 { left.is_long || right.is_long } else { left.is_long && right.is_long };
                Type::Integer(Integer { bytes: left.bytes, signed: left.signed && right.signed, is_long })
            }
            (Type::Integer(left), Type::Integer(right)) => {
                Type::Integer(if left.bytes > right.bytes { left } else { right })
            }
            (float @ Type::Float(_), _) | (_, float) => float,
        }
    }
}

/// Where a bit-field lies in the unsigned integer that holds it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BitField {
    pub container_bytes: u8,
    pub shift: u32,
    pub width: u32,
}

/// A member of a struct or union.
#[derive(Clone, Debug)]
pub(crate) struct Member {
    pub name: Option<String>,
    pub ty: Type,
    pub offset: u64,
    pub bits: Option<BitField>,
}

/// A member as it is declared.
pub(crate) struct MemberDeclaration {
    pub name: Option<String>,
    pub ty: Type,
    pub size: u64,
    pub width: Option<u32>,
    pub alignment: u64,
    pub is_packed: bool,
}

/// A complete struct or union.
#[derive(Debug)]
pub(crate) struct Record {
    pub is_union: bool,
    pub members: Vec<Member>,
    pub size: u64,
    pub alignment: u64,
}

impl Record {
    /// Places the members. Positions are counted in bits.
    pub fn lay_out(is_union: bool, declarations: Vec<MemberDeclaration>, mut alignment: u64) -> Record {
        let (mut members, mut next, mut end) = (Vec::new(), 0_u64, 0);
        for MemberDeclaration { name, ty, size, width, alignment: own, is_packed } in declarations {
            let (mut start, unit) = (if is_union { 0 } else { next }, 8 * own);
            let straddles = |width: u32| !is_packed && start % unit + u64::from(width) > 8 * size;
            if width.is_none_or(|width| width == 0 || straddles(width)) {
                start = start.next_multiple_of(unit);
            }
            next = start + width.map_or(8 * size, u64::from);
            end = end.max(next);
            if width.is_some() && name.is_none() {
                continue;
            }
            alignment = alignment.max(own);
            let bits = width.map(|width| {
                let container_bytes = (start % unit + u64::from(width)).next_multiple_of(unit) / 8;
                BitField { container_bytes: container_bytes as u8, shift: (start % unit) as u32, width }
            });
            members.push(Member { name, ty, offset: start / unit * own, bits });
        }
        Record { is_union, members, size: end.div_ceil(8).next_multiple_of(alignment), alignment }
    }
}

/// The largest object.
pub(crate) const MAX_OBJECT_BYTES: u64 = 1 << 40;

/// The data model and the structs and unions of a program.
pub(crate) struct Types {
    pub model: DataModel,
    /// `None` while incomplete.
    pub records: Vec<Option<Arc<Record>>>,
}

impl Types {
    pub fn record(&self, ty: &Type) -> Option<Arc<Record>> {
        if let Type::Record(index) = ty { self.records[*index].clone() } else { None }
    }

    /// The size in bytes, if it is known before the program runs. As in gcc, `void` and functions have size 1.
    pub fn size(&self, ty: &Type) -> Option<u64> {
        let word = u64::from(self.model.word_bytes());
        match ty {
            Type::Void | Type::Bool | Type::Function(_) => Some(1),
            Type::Integer(integer) => Some(integer.bytes.into()),
            Type::Float(Float::Single) => Some(4),
            Type::Float(Float::Double) => Some(8),
            Type::Float(Float::Extended) => Some(8 + word),
            Type::Float(Float::Quadruple) => Some(16),
            Type::Pointer(_) => Some(word),
            Type::Array(element, Length::Fixed(length)) => {
                self.size(element)?.checked_mul(*length).filter(|&size| size <= MAX_OBJECT_BYTES)
            }
            Type::Record(_) => Some(self.record(ty)?.size).filter(|&size| size <= MAX_OBJECT_BYTES),
            Type::Array(..) | Type::Unsupported(_) => None,
        }
    }

    /// The alignment of a member of this type.
    pub fn alignment(&self, ty: &Type) -> u64 {
        match ty {
            Type::Array(element, _) => self.alignment(element),
            Type::Record(_) => self.record(ty).map_or(1, |record| record.alignment),
            _ => match self.size(ty).unwrap_or(1) {
                8 | 12 if self.model == DataModel::Ilp32 => 4,
                size => size,
            },
        }
    }
}
