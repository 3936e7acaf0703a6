//! Adds what C requires of indices, pointers and copies to the checked program, as far as it counts.

use theta_core::Result;
use theta_core::syntax::Span;

use super::Checker;
use crate::c::rules::Check;
use crate::c::tree::{Expression, Kind, Operator};
use crate::c::types::{Length, Qualified, Type};

impl Checker<'_> {
    /// An error of some kind if a condition holds.
    pub(super) fn fail_if(&mut self, condition: Expression, check: Check, span: Span) -> Result<Expression> {
        let failure = self.node(Kind::Violate(check), Type::Void, span);
        self.when(condition, vec![failure], span)
    }

    /// An error of some kind, if that kind counts.
    pub(super) fn violation(&mut self, check: Check, span: Span) -> Option<Expression> {
        self.program.rules.counts(check).then(|| self.node(Kind::Violate(check), Type::Void, span))
    }

    /// Some steps that are taken if a condition holds.
    pub(super) fn when(&mut self, condition: Expression, steps: Vec<Expression>, span: Span) -> Result<Expression> {
        let (then, nothing) = (self.sequence(steps, span), self.sequence(Vec::new(), span));
        self.conditional(condition, then, nothing, span)
    }

    /// A pointer that the library promises not to be null, after the steps that take it to be so.
    pub(super) fn never_null(&mut self, pointer: Expression, steps: &mut Vec<Expression>) -> Result<Expression> {
        let span = pointer.span;
        let pointer = self.keep(pointer, steps);
        let is_set = self.convert(pointer.clone(), &Type::Bool)?;
        steps.push(self.node(Kind::Assume(is_set.into()), Type::Void, span));
        Ok(pointer)
    }

    /// An index that must lie in an array, or else be its length if it `may_be_past`.
    pub(super) fn within(
        &mut self,
        index: Expression,
        length: Length,
        may_be_past: bool,
        span: Span,
    ) -> Result<Expression> {
        if !self.program.rules.counts(Check::Bounds) || !index.ty.is_integer() {
            return Ok(index);
        }
        let length = match length {
            Length::Fixed(length) => self.integer(length.into(), self.size_type(), span),
            Length::Variable(length) => self.place(length, span),
            Length::Unknown => self.integer(i32::MAX.into(), self.size_type(), span),
        };
        let past = self.integer(may_be_past.into(), self.size_type(), span);
        let length = self.binary(Operator::Add, length, past, span)?;
        let long = self.program.types.model.long(true);
        let value = self.convert(index, &long)?;
        Ok(self.node(Kind::Index { value: value.into(), length: length.into() }, long, span))
    }

    /// A pointer that the program follows, and which must therefore be aligned for its type.
    pub(super) fn followed(&mut self, pointer: Expression) -> Expression {
        let alignment = match &pointer.ty {
            Type::Pointer(ty, qualifiers) => self.alignment(&Qualified { ty: (**ty).clone(), qualifiers: *qualifiers }),
            _ => 1,
        };
        if alignment == 1 || !self.program.rules.counts(Check::Alignment) || self.constant(&pointer).is_some() {
            return pointer;
        }
        let (ty, span) = (pointer.ty.clone(), pointer.span);
        self.node(Kind::Aligned(pointer.into(), alignment), ty, span)
    }

    /// The check of an access to some bytes. The operands must be ones that [`keep`](Self::keep) gave.
    pub(super) fn range(
        &mut self,
        pointer: &Expression,
        size: &Expression,
        writes: bool,
        span: Span,
    ) -> Option<Expression> {
        let kind = Kind::Range { pointer: pointer.clone().into(), size: size.clone().into(), writes };
        self.program.rules.tracks_objects().then(|| self.node(kind, Type::Void, span))
    }

    /// A use of some bytes, or of the whole object, that can race. The operands must be ones that `keep` gave.
    pub(super) fn touch(
        &mut self,
        pointer: &Expression,
        size: Option<&Expression>,
        writes: bool,
        span: Span,
    ) -> Option<Expression> {
        let kind = Kind::Touch { pointer: pointer.clone().into(), size: size.cloned().map(Box::new), writes };
        self.program.rules.watches_races().then(|| self.node(kind, Type::Void, span))
    }

    /// The check that two stretches of memory, each a pointer and a size, do not overlap.
    pub(super) fn apart(&mut self, stretches: [(&Expression, &Expression); 2], span: Span) -> Result<Expression> {
        if !self.program.rules.counts(Check::Overlap) {
            return Ok(self.sequence(Vec::new(), span));
        }
        let mut starts_inside = |(start, size): (&Expression, &Expression), other: &Expression| {
            let distance = Kind::Binary(Operator::Subtract, other.clone().into(), start.clone().into());
            let distance = self.node(distance, self.size_type(), span);
            // Two objects are apart wherever they lie.
            let distance = self.node(Kind::InRange(distance.into()), self.size_type(), span);
            self.binary(Operator::Less, distance, size.clone(), span).map(Box::new)
        };
        let [first, second] = stretches;
        let overlap = Kind::Or(starts_inside(first, second.0)?, starts_inside(second, first.0)?);
        let overlap = self.node(overlap, Type::Bool, span);
        self.fail_if(overlap, Check::Overlap, span)
    }
}
