//! C's types, their layout under the ABIs of x86 and ARM, and the conversions among them.

use std::sync::Arc;

/// An index in the program's variables. A type names the one that holds the length of an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct VariableId(pub usize);

/// The ABI: the widths of `long` and pointers, and what else differs between processors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DataModel {
    /// i386.
    Ilp32,
    /// x86-64.
    Lp64,
    /// 32-bit ARM without an operating system, where an enumeration has the smallest type that holds it.
    ArmEabi,
    /// 32-bit ARM under Linux.
    Arm32,
    Arm64,
}

impl DataModel {
    pub fn named(name: &str) -> Option<Self> {
        let all = [Self::Ilp32, Self::Lp64, Self::ArmEabi, Self::Arm32, Self::Arm64];
        all.into_iter().find(|model| model.name().eq_ignore_ascii_case(name))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Ilp32 => "ILP32",
            Self::Lp64 => "LP64",
            Self::ArmEabi => "arm-eabi",
            Self::Arm32 => "arm32",
            Self::Arm64 => "arm64",
        }
    }

    /// What the names of gcc's programs start with, for a processor that is not x86.
    pub fn toolchain(self) -> &'static str {
        match self {
            Self::Ilp32 | Self::Lp64 => "",
            Self::ArmEabi => "arm-none-eabi-",
            Self::Arm32 => "arm-linux-gnueabihf-",
            Self::Arm64 => "aarch64-linux-gnu-",
        }
    }

    pub fn is_arm(self) -> bool {
        !matches!(self, Self::Ilp32 | Self::Lp64)
    }

    /// The size of a pointer and of a `long`.
    pub fn word_bytes(self) -> u8 {
        if matches!(self, Self::Lp64 | Self::Arm64) { 8 } else { 4 }
    }

    /// The alignment of an allocated block, and of a bare `aligned` attribute.
    pub fn largest_alignment(self) -> u64 {
        if matches!(self, Self::ArmEabi | Self::Arm32) { 8 } else { 16 }
    }

    /// Plain `char`.
    pub fn char(self) -> Type {
        Type::Integer(Integer { is_plain: true, ..Integer::new(1, !self.is_arm()) })
    }

    pub fn long_double(self) -> Float {
        match self {
            Self::Ilp32 | Self::Lp64 => Float::Extended,
            Self::ArmEabi | Self::Arm32 => Float::Double,
            Self::Arm64 => Float::Quadruple,
        }
    }

    /// The indices of so many arguments, in the order in which gcc evaluates them.
    pub fn argument_order(self, count: usize) -> impl DoubleEndedIterator<Item = usize> {
        (0..count).map(move |turn| if self.is_arm() { turn } else { count - 1 - turn })
    }

    /// `long` or `unsigned long`, which also stand for `ptrdiff_t` and `size_t`.
    pub fn long(self, signed: bool) -> Type {
        Type::Integer(Integer { is_long: true, ..Integer::new(self.word_bytes(), signed) })
    }
}

/// An integer type other than `_Bool`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Integer {
    pub bytes: u8,
    pub signed: bool,
    /// Tells `long` from the `int` or `long long` of the same size.
    pub is_long: bool,
    /// Tells `char` from `signed char`.
    pub is_plain: bool,
    /// The bits that take part in arithmetic. They are fewer than its size holds in the type of a wide bit-field.
    pub precision: u8,
}

impl Integer {
    pub const fn new(bytes: u8, signed: bool) -> Self {
        Integer { bytes, signed, is_long: false, is_plain: false, precision: 8 * bytes }
    }
}

/// What a declaration says of an object besides its type. Those of an array are those of its elements.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Qualifiers {
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_atomic: bool,
    /// Its alignment, if that is not the one of its type.
    pub alignment: Option<u64>,
}

impl Qualifiers {
    /// These and those of a part or a further specifier, whose alignment comes first.
    pub fn with(self, other: Qualifiers) -> Qualifiers {
        Qualifiers {
            is_const: self.is_const || other.is_const,
            is_volatile: self.is_volatile || other.is_volatile,
            is_atomic: self.is_atomic || other.is_atomic,
            alignment: other.alignment.or(self.alignment),
        }
    }

    pub fn are_like(self, other: Qualifiers) -> bool {
        (self.is_const, self.is_volatile) == (other.is_const, other.is_volatile)
    }
}

/// A type with its qualifiers.
#[derive(Clone, Debug)]
pub(crate) struct Qualified {
    pub ty: Type,
    pub qualifiers: Qualifiers,
}

impl From<Type> for Qualified {
    fn from(ty: Type) -> Self {
        Qualified { ty, qualifiers: Qualifiers::default() }
    }
}

impl Qualified {
    pub fn pointer(&self) -> Type {
        Type::Pointer(Arc::new(self.ty.clone()), self.qualifiers)
    }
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
#[derive(Clone, Debug, PartialEq)]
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

/// A type without qualifiers of its own. An enumeration is its integer type.
#[derive(Clone, Debug)]
pub(crate) enum Type {
    Void,
    Bool,
    Integer(Integer),
    Float(Float),
    /// With the qualifiers of what it points to.
    Pointer(Arc<Type>, Qualifiers),
    Array(Arc<Type>, Length),
    /// A struct or union, by its index in [`Types::records`].
    Record(usize),
    Function(Arc<Signature>),
    /// A type that headers may mention, but that is refused under this name when it is used.
    Unsupported(&'static str),
}

/// Types are equal if their values are held and computed alike. [`Type::is_compatible`] is stricter.
impl PartialEq for Type {
    fn eq(&self, other: &Type) -> bool {
        let essence = |integer: &Integer| (integer.bytes, integer.signed, integer.is_long, integer.precision);
        match (self, other) {
            (Type::Void, Type::Void) | (Type::Bool, Type::Bool) => true,
            (Type::Integer(a), Type::Integer(b)) => essence(a) == essence(b),
            (Type::Float(a), Type::Float(b)) => a == b,
            (Type::Pointer(a, _), Type::Pointer(b, _)) => a == b,
            (Type::Array(a, own), Type::Array(b, others)) => a == b && own == others,
            (Type::Record(a), Type::Record(b)) => a == b,
            (Type::Function(a), Type::Function(b)) => a == b,
            (Type::Unsupported(a), Type::Unsupported(b)) => a == b,
            _ => false,
        }
    }
}

impl Type {
    pub const CHAR: Type = Type::Integer(Integer { is_plain: true, ..Integer::new(1, true) });
    pub const BYTE: Type = Type::integer(1, false);
    pub const INT: Type = Type::integer(4, true);
    pub const DOUBLE: Type = Type::Float(Float::Double);

    pub const fn integer(bytes: u8, signed: bool) -> Type {
        Type::Integer(Integer::new(bytes, signed))
    }

    pub fn pointer(&self) -> Type {
        Qualified::from(self.clone()).pointer()
    }

    pub fn pointee(&self) -> Option<&Type> {
        if let Type::Pointer(pointee, _) = self { Some(pointee) } else { None }
    }

    /// The qualifiers of what this points to.
    pub fn pointee_qualifiers(&self) -> Qualifiers {
        if let Type::Pointer(_, qualifiers) = self { *qualifiers } else { Qualifiers::default() }
    }

    /// Whether C takes two types for the same, as `_Generic` does.
    pub fn is_compatible(&self, other: &Type) -> bool {
        match (self, other) {
            (Type::Integer(a), Type::Integer(b)) => self == other && a.is_plain == b.is_plain,
            (Type::Pointer(a, own), Type::Pointer(b, others)) => a.is_compatible(b) && own.are_like(*others),
            (Type::Array(a, Length::Fixed(own)), Type::Array(b, Length::Fixed(others))) => {
                a.is_compatible(b) && own == others
            }
            (Type::Array(a, _), Type::Array(b, _)) => a.is_compatible(b),
            (Type::Function(a), Type::Function(b)) => {
                let mut pairs = a.parameters.iter().zip(&b.parameters).chain([(&a.result, &b.result)]);
                (a.parameters.len(), a.is_variadic) == (b.parameters.len(), b.is_variadic)
                    && pairs.all(|(a, b)| a.is_compatible(b))
            }
            _ => self == other,
        }
    }

    /// The type in which gcc computes with a bit-field of this type.
    pub fn of_bit_field(&self, width: u32) -> Type {
        match self {
            _ if width < 32 => Type::INT,
            Type::Integer(integer) if width == 32 && integer.bytes > 4 => Type::integer(4, integer.signed),
            Type::Integer(integer) => Type::Integer(Integer { precision: width as u8, ..*integer }),
            _ => self.clone(),
        }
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
            (Type::Integer(left), Type::Integer(right)) if left.precision == right.precision => {
                let is_long =
                    if left.bytes == 4 { left.is_long || right.is_long } else { left.is_long && right.is_long };
                Type::Integer(Integer { signed: left.signed && right.signed, is_long, ..left })
            }
            (Type::Integer(left), Type::Integer(right)) => {
                Type::Integer(if left.precision > right.precision { left } else { right })
            }
            (float @ Type::Float(_), _) | (_, float) => float,
        }
    }
}

/// Where a bit-field lies in the unsigned integer that holds it.
#[derive(Clone, Copy, Debug, PartialEq)]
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
    pub qualifiers: Qualifiers,
    pub offset: u64,
    pub bits: Option<BitField>,
}

impl Member {
    /// A whole object, seen as a part of itself.
    pub fn whole(ty: Type) -> Member {
        Member { name: None, ty, qualifiers: Qualifiers::default(), offset: 0, bits: None }
    }
}

/// A member as it is declared.
pub(crate) struct MemberDeclaration {
    pub name: Option<String>,
    pub ty: Type,
    pub qualifiers: Qualifiers,
    pub size: u64,
    pub width: Option<u32>,
    /// The alignment of its type, as far as packing leaves that.
    pub natural: u64,
    /// The alignment that an attribute asks for.
    pub requested: Option<u64>,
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
    pub fn lay_out(
        is_union: bool,
        declarations: Vec<MemberDeclaration>,
        mut alignment: u64,
        model: DataModel,
    ) -> Record {
        let (mut members, mut next, mut end) = (Vec::new(), 0_u64, 0);
        for MemberDeclaration { name, ty, qualifiers, size, width, natural, requested, is_packed } in declarations {
            let mut start = if is_union { 0 } else { next.next_multiple_of(requested.map_or(1, |bytes| 8 * bytes)) };
            let unit = 8 * natural;
            let straddles = |width: u32| !is_packed && start % unit + u64::from(width) > 8 * size;
            if width.is_none_or(|width| width == 0 || straddles(width)) {
                start = start.next_multiple_of(unit);
            }
            next = start + width.map_or(8 * size, u64::from);
            end = end.max(next);
            let (own, is_padding) = (natural.max(requested.unwrap_or(1)), width.is_some() && name.is_none());
            if !is_padding || model.is_arm() {
                alignment = alignment.max(own);
            }
            if is_padding {
                continue;
            }
            let bits = width.map(|width| {
                let container_bytes = (start % unit + u64::from(width)).next_multiple_of(unit) / 8;
                BitField { container_bytes: container_bytes as u8, shift: (start % unit) as u32, width }
            });
            let qualifiers = Qualifiers { alignment: Some(own), ..qualifiers };
            members.push(Member { name, ty, qualifiers, offset: start / unit * natural, bits });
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
            Type::Pointer(..) => Some(word),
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
