//! Lowers expressions: their effects become steps, from left to right, and their values become terms.

use theta_core::Result;
use theta_core::automaton::Statement;
use theta_core::expr::{Expr, Var};
use theta_core::syntax::Span;

use super::access::Location;
use super::graph::{ERROR, Place, Wording};
use super::{Event, Lowerer, MAX_DEPTH, Note};
use crate::c::doubt::Doubt;
use crate::c::memory::Object;
use crate::c::operators;
use crate::c::rules::Check;
use crate::c::tree::{Expression, Kind, Operator, Unary};
use crate::c::types::Type;

impl Lowerer<'_> {
    /// Lowers an expression whose value is not used.
    pub(super) fn discard(&mut self, expression: &Expression) -> Result<()> {
        match &expression.kind {
            _ if self.at.is_none() || (!expression.has_effects && !self.sees_loads()) => Ok(()),
            Kind::Variable(_)
                if expression.ty.is_scalar()
                    && !self.program.threads.is_empty()
                    && self.program.is_in_memory(expression) =>
            {
                let location = self.locate(expression)?;
                let value = self.read(&location, expression.span)?;
                self.fetch(&location, value, expression.span);
                Ok(())
            }
            Kind::Variable(_) => Ok(()),
            Kind::InRange(inner) => self.in_range(|this| this.discard(inner)),
            Kind::Guess(inner) if !inner.has_effects => Ok(()),
            Kind::Sequence(items) => items.iter().try_for_each(|item| self.discard(item)),
            Kind::Dereference(_) | Kind::Unary(..) if expression.ty.is_scalar() && self.sees_loads() => {
                self.value(expression).map(drop)
            }
            Kind::Dereference(inner) | Kind::Unary(Unary::Convert, inner) => self.discard(inner),
            Kind::Assign { place, value, .. } => self.assign(place, value, None, expression.span).map(drop),
            Kind::Call(..) => self.call(expression, None).map(drop),
            Kind::Arbitrary(None) => Ok(()),
            Kind::And(..) | Kind::Or(..) => {
                let end = self.graph.place();
                self.branch(expression, end, end)?;
                self.at = self.graph.if_reached(end);
                Ok(())
            }
            _ => self.value(expression).map(drop),
        }
    }

    /// Lowers an expression whose value goes straight into a variable, without a temporary.
    pub(super) fn value_into(&mut self, expression: &Expression, target: Var, span: Span) -> Result<Expr> {
        match &expression.kind {
            Kind::Call(..) => self.call(expression, Some(target)),
            Kind::Arbitrary(function) => {
                self.notes.push(function.map_or(Note::Indeterminate, Note::Input));
                self.emit(vec![Statement::Havoc(target)], expression.span);
                if self.memory.margin > 0 && expression.ty.pointee().is_some() {
                    self.receive_pointer(target.expr(), *function, expression.span);
                    self.note_returned(target.expr(), &expression.ty, *function, expression.span);
                }
                Ok(target.expr())
            }
            Kind::Sequence(items) if !items.is_empty() => {
                items[..items.len() - 1].iter().try_for_each(|item| self.discard(item))?;
                self.value_into(&items[items.len() - 1], target, span)
            }
            Kind::Unary(Unary::Convert, inner)
                if self.sort(&inner.ty) == target.sort() && !self.is_skewed(expression, inner) =>
            {
                let value = self.value_into(inner, target, span)?;
                self.note_conversion(expression, inner, value, span);
                Ok(value)
            }
            _ => {
                let value = self.value(expression)?;
                self.emit(vec![Statement::Assign(target, value)], span);
                Ok(if value.value().is_some() { value } else { target.expr() })
            }
        }
    }

    /// Leaves the current place for one of two, as a condition says.
    pub(super) fn branch(&mut self, condition: &Expression, then: Place, otherwise: Place) -> Result<()> {
        match &condition.kind {
            Kind::Unary(Unary::Not, inner) if inner.has_effects => self.branch(inner, otherwise, then),
            Kind::And(left, right) | Kind::Or(left, right) if right.has_effects => {
                let undecided = self.graph.place();
                let (on_true, on_false) =
                    if let Kind::And(..) = condition.kind { (undecided, otherwise) } else { (then, undecided) };
                self.branch(left, on_true, on_false)?;
                self.at = self.graph.if_reached(undecided);
                self.branch(right, then, otherwise)
            }
            _ => {
                let formula = self.value(condition)?;
                self.fork(formula, then, otherwise, condition.span);
                Ok(())
            }
        }
    }

    /// A term that keeps this one's present value while other functions run.
    pub(super) fn hold(&mut self, value: Expr, signed: bool, span: Span) -> Expr {
        if value.vars().iter().all(|var| self.private.contains(var)) {
            value
        } else {
            self.snapshot(value, signed, span)
        }
    }

    /// A term that keeps this one's present value whatever is assigned.
    pub(super) fn snapshot(&mut self, value: Expr, signed: bool, span: Span) -> Expr {
        if value.value().is_some() {
            return value;
        }
        let temporary = self.temporary(value.sort(), signed);
        self.emit(vec![Statement::Assign(temporary, value)], span);
        temporary.expr()
    }

    /// The value of an expression, which must outlast the effects of the one evaluated after it.
    pub(super) fn value_before(&mut self, expression: &Expression, effects_follow: bool) -> Result<Expr> {
        let value = self.value(expression)?;
        if !effects_follow {
            return Ok(value);
        }
        let value = self.hold(value, expression.ty.is_signed(), expression.span);
        if expression.ty.pointee().is_some() && !matches!(expression.kind, Kind::Function(_) | Kind::Address(_)) {
            self.frame.operands.push(value);
        }
        Ok(value)
    }

    pub(super) fn value(&mut self, expression: &Expression) -> Result<Expr> {
        if self.at.is_none() {
            return Ok(Expr::zero(self.sort(&expression.ty)));
        }
        if self.graph.steps.len() > self.procedures.max_steps {
            let limit = self.procedures.max_steps;
            let message = format!("with its calls inlined, the program is past the limit of {limit} steps");
            return Err(self.text.error(expression.span, message));
        }
        if self.depth > MAX_DEPTH {
            let message = format!("calls and expressions are nested deeper than the limit of {MAX_DEPTH} levels");
            return Err(self.text.error(expression.span, message));
        }
        self.depth += 1;
        let value = crate::stack::one_level(|| self.evaluate(expression));
        self.depth -= 1;
        value
    }

    fn evaluate(&mut self, expression: &Expression) -> Result<Expr> {
        let (ty, span, sort) = (&expression.ty, expression.span, self.sort(&expression.ty));
        let nothing = Expr::zero(sort);
        Ok(match &expression.kind {
            Kind::Variable(_) | Kind::Dereference(_) if !ty.is_scalar() => {
                self.discard(expression).map(|()| nothing)?
            }
            Kind::Variable(_) | Kind::Dereference(_) | Kind::Bits(..) => {
                let location = self.locate(expression)?;
                let value = self.load(&location, self.may_change(expression), span)?;
                self.note_member_of_result(expression, value, span);
                value
            }
            Kind::Old => match self.assigned.last().cloned() {
                Some((location, may_change)) => self.load(&location, may_change, span)?,
                None => nothing,
            },
            Kind::Constant(bits) => operators::literal(*bits, sort),
            Kind::Address(id) => self.address_of(*id),
            Kind::Function(id) => self.word(self.memory.objects[&Object::Function(*id)].bases[0]),
            Kind::Offset { .. } => {
                let address = self.address(expression)?;
                self.check_arithmetic(expression.id, &address, span)
            }
            Kind::Aligned(inner, unit) => {
                let pointer = self.value(inner)?;
                self.check_alignment(expression.id, pointer, *unit, span);
                pointer
            }
            Kind::Unary(Unary::Convert, operand) if self.is_skewed(expression, operand) => {
                let (value, model) = (self.value(operand)?, self.model);
                if ty.is_integer() {
                    let number = value + self.skew_of(expression.id, value);
                    self.compute_unary(Unary::Convert, expression, operand, number, span)
                } else {
                    let real = operators::convert(value, &operand.ty, ty, model);
                    real - self.skew_of(expression.id, real)
                }
            }
            Kind::Unary(operator, operand) => {
                let value = self.value(operand)?;
                if *operator == Unary::Negate && ty.is_signed() {
                    self.guard(Operator::Subtract, nothing, value, true, span);
                    if self.program.rules.summarises && ty.is_integer() {
                        return Ok(self.unless_overflow(Operator::Subtract, [nothing, value], nothing - value, span));
                    }
                } else if operand.ty.is_float() && matches!(ty, Type::Integer(_)) {
                    self.notes.extend((!self.counts(Check::FloatCast)).then_some(Note::FloatConversion));
                    self.fail_if(operators::misses_range(value, ty, self.model), Check::FloatCast, span);
                }
                if *operator == Unary::Convert {
                    self.note_conversion(expression, operand, value, span);
                } else if *operator == Unary::SignBit && self.program.rules.is_open {
                    let bits = self.stored_bits(value, span);
                    return Ok(bits.bv_lt(Expr::zero(bits.sort()), true));
                }
                self.compute_unary(*operator, expression, operand, value, span)
            }
            Kind::Binary(operator, left, right) => {
                // The old value of a compound assignment is read after its other operand has had its effects.
                let is_old = |e: &Expression| matches!(e.kind, Kind::Old);
                let reads_late =
                    is_old(left) || matches!(&left.kind, Kind::Unary(Unary::Convert, inner) if is_old(inner));
                let (first, second) = (self.value_before(left, right.has_effects && !reads_late)?, self.value(right)?);
                if left.ty.is_integer() {
                    self.guard(*operator, first, second, left.ty.is_signed(), span);
                }
                let result = self.compute(expression.id, *operator, [first, second], &left.ty, span);
                if ty.is_float() {
                    return Ok(self.any_value_if(Expr::bool(self.has_loose_floats), result, Doubt::Precision, span));
                } else if operator.is_comparison() {
                    return Ok(self.compare_addresses(expression.id, *operator, [first, second], result, span));
                }
                let is_signed = left.ty.is_integer() && left.ty.is_signed();
                if is_signed { self.unless_overflow(*operator, [first, second], result, span) } else { result }
            }
            Kind::And(left, right) if !right.has_effects => {
                let first = self.value(left)?;
                first.and(self.value_if(first, right)?)
            }
            Kind::Or(left, right) if !right.has_effects => {
                let first = self.value(left)?;
                first.or(self.value_if(!first, right)?)
            }
            Kind::And(..) | Kind::Or(..) => {
                let result = self.temporary(sort, false);
                self.choose(expression, |this, truth| {
                    this.emit(vec![Statement::Assign(result, Expr::bool(truth))], span);
                    Ok(())
                })?;
                result.expr()
            }
            Kind::Conditional(condition, then, otherwise) if !then.has_effects && !otherwise.has_effects => {
                let holds = self.value(condition)?;
                holds.ite(self.value_if(holds, then)?, self.value_if(!holds, otherwise)?)
            }
            Kind::Conditional(condition, then, otherwise) => {
                let result = ty.is_scalar().then(|| self.temporary(sort, ty.is_signed()));
                self.choose(condition, |this, truth| match (if truth { then } else { otherwise }, result) {
                    (arm, Some(result)) => this.value_into(arm, result, arm.span).map(drop),
                    (arm, None) => this.discard(arm),
                })?;
                result.map_or(nothing, Var::expr)
            }
            Kind::Sequence(items) => {
                let Some((last, rest)) = items.split_last() else { return Ok(nothing) };
                rest.iter().try_for_each(|item| self.discard(item))?;
                self.value(last)?
            }
            Kind::Assign { place, value, yields_old } => self.assign(place, value, Some(*yields_old), span)?,
            Kind::Call(..) | Kind::Arbitrary(_) if ty.is_scalar() => {
                let result = self.temporary(sort, ty.is_signed());
                self.value_into(expression, result, span)?
            }
            Kind::Call(..) => self.call(expression, None)?,
            Kind::Arbitrary(function) => {
                self.notes.extend(function.map(Note::Bodiless));
                self.emit(Vec::new(), span);
                nothing
            }
            Kind::Block(code, value) => {
                self.run(code)?;
                value.as_ref().map_or(Ok(nothing), |value| self.value(value))?
            }
            Kind::Allocate { size, zeroed, .. } => {
                let size = self.value(size)?;
                self.allocate_or_fail(expression.id, size, *zeroed, span)?
            }
            Kind::Free(pointer, release) => {
                let pointer = self.value(pointer)?;
                self.release(expression.id, pointer, *release, span);
                nothing
            }
            Kind::Alive(pointer) => {
                let pointer = self.value(pointer)?;
                self.check_alive(expression.id, pointer, span);
                nothing
            }
            Kind::Set { pointer, size } => {
                let (pointer, size) = (self.value(pointer)?, self.value(size)?);
                self.check_all_set(pointer, size, span);
                nothing
            }
            Kind::BlockSize(pointer) => {
                let pointer = self.value(pointer)?;
                self.size_to_keep(expression.id, pointer, span)?
            }
            Kind::OfLiteral(pointer, measure) => {
                let pointer = self.value(pointer)?;
                self.measure_literal(expression.id, pointer, *measure)
            }
            Kind::Index { value, length } => {
                let (index, length) = (self.value(value)?, self.value(length)?);
                let is_inside = Expr::zero(sort).bv_leq(index, true).and(index.bv_lt(length, true));
                self.fail_if(!is_inside, Check::Bounds, span);
                index
            }
            Kind::Range { pointer, size, writes } => {
                let (address, size) = (self.address(pointer)?, self.value(size)?);
                self.check_access(expression.id, &address, size, *writes, span);
                nothing
            }
            Kind::Promise { pointer, size } => {
                let (pointer, size) = (self.value(pointer)?, self.value(size)?);
                self.note_size(pointer, size, span);
                nothing
            }
            Kind::Touch { pointer, size, writes } => {
                let pointer = self.value(pointer)?;
                let size = size.as_ref().map(|size| self.value(size)).transpose()?;
                self.touch(expression.id, pointer, size, *writes, span);
                nothing
            }
            Kind::InRange(inner) => self.in_range(|this| this.value(inner))?,
            Kind::Guess(inner) => self.guessed(inner)?,
            Kind::Total(inner) => {
                self.is_total = true;
                let value = self.in_range(|this| this.value(inner));
                self.is_total = false;
                value?
            }
            Kind::FindLeaks(counters) => {
                if counters.is_empty() || counters.iter().any(|id| self.program.variables[id.0].in_memory) {
                    self.find_leaks(span)?;
                }
                nothing
            }
            Kind::Receive { pointer, size, set } => {
                let start = self.value(pointer)?;
                let size = size.as_ref().map(|size| self.value(size)).transpose()?;
                let set = self.value(set)?;
                self.receive(expression.id, start, size, set, span)?;
                nothing
            }
            Kind::Unknown { arguments, .. } => {
                let values = arguments.iter().map(|each| self.value(&each.value)).collect::<Result<Vec<_>>>()?;
                self.unknown_call(expression.id, &values, span).map(|()| nothing)?
            }
            Kind::Reset { variable, zeroed } => {
                let is_first = !zeroed && self.memory.first_resets.contains(&expression.id);
                self.reset(*variable, *zeroed, is_first, span).map(|()| nothing)?
            }
            Kind::Clobber(pointer) => {
                let pointer = self.value(pointer)?;
                self.clobber(expression.id, pointer, span).map(|()| nothing)?
            }
            Kind::Assume(condition) => {
                let formula = self.value(condition)?;
                self.graph.assumptions.extend(self.at.filter(|_| !formula.is_true()));
                self.assume(formula, span);
                nothing
            }
            Kind::Spawn { .. } | Kind::Join(_) | Kind::Retire(_) | Kind::ExitThread(_) | Kind::OwnThread => {
                self.thread_operation(expression)?
            }
            Kind::Predecessor(_) | Kind::PastLimit => self.thread_operation(expression)?,
            Kind::BeginAtomic | Kind::EndAtomic => {
                self.mark_section(matches!(expression.kind, Kind::BeginAtomic), span);
                nothing
            }
            Kind::When { place, condition, value, blocks } => {
                self.store_when(place, [condition, value], *blocks, span).map(|()| nothing)?
            }
            Kind::Halt => {
                self.graph.ends.extend(self.at.take());
                nothing
            }
            Kind::Violate(check) => {
                self.notes.push(Note::Fails(*check));
                self.edge(ERROR, Vec::new(), span, Wording::Text);
                self.at = None;
                nothing
            }
            Kind::Refuse(message) => return Err(self.text.error(span, message)),
        })
    }

    /// Lowers `arm` for each outcome of a condition, and goes on after both.
    fn choose(&mut self, condition: &Expression, mut arm: impl FnMut(&mut Self, bool) -> Result<()>) -> Result<()> {
        let (then, otherwise, end) = (self.graph.place(), self.graph.place(), self.graph.place());
        self.branch(condition, then, otherwise)?;
        for (place, truth) in [(then, true), (otherwise, false)] {
            self.at = self.graph.if_reached(place);
            arm(self, truth)?;
            self.goto(end);
        }
        self.at = self.graph.if_reached(end);
        Ok(())
    }

    pub(super) fn in_range<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.is_in_range, true);
        let result = lower(self);
        self.is_in_range = outer;
        result
    }

    /// Whether a conversion is between a pointer to one of the program's objects and the number that it really is.
    fn is_skewed(&self, conversion: &Expression, operand: &Expression) -> bool {
        let is_between = |a: &Type, b: &Type| a.pointee().is_some() && matches!(b, Type::Integer(_));
        (is_between(&conversion.ty, &operand.ty) || is_between(&operand.ty, &conversion.ty))
            && !self.memory.tracking.targets(conversion.id).is_empty()
    }

    pub(super) fn check_place(&mut self, location: &Location, writes: bool, span: Span) {
        match location {
            Location::Memory { access, address, ty } => {
                self.check_access(*access, address, self.word(self.program.types.size(ty).unwrap_or(1)), writes, span);
            }
            Location::Bits { container, .. } => self.check_place(container, writes, span),
            _ => {}
        }
    }

    /// Reads a place for a use of its value.
    fn load(&mut self, location: &Location, may_change: bool, span: Span) -> Result<Expr> {
        if self.threads.is_in_one_step {
            return self.read(location, span);
        }
        self.check_place(location, false, span);
        let value = self.read(location, span)?;
        if may_change {
            let any = self.temporary(value.sort(), true);
            self.notes.push(Note::Indeterminate);
            self.emit(vec![Statement::Havoc(any)], span);
            return Ok(location.as_stored(any.expr()));
        }
        self.check_set(location, span);
        self.doubt_boolean(location, span)?;
        let value = self.fetch(location, value, span);
        self.receive_argument(location, value, span);
        self.note_loaded(location, value, span);
        Ok(value)
    }

    /// Lowers an assignment. Its value is the old one or the new one as `yields_old` says, if it is used at all.
    fn assign(&mut self, place: &Expression, value: &Expression, yields_old: Option<bool>, span: Span) -> Result<Expr> {
        let signed = place.ty.is_signed();
        let mut location = self.locate(place)?;
        if value.has_effects {
            location.map_address(self.memory.margin > 0, &mut |term| self.hold(term, false, span));
        }
        let is_indivisible = self.program.qualifiers(place).is_atomic && reads_old(value);
        if is_indivisible {
            self.mark_section(true, span);
        }
        let (mut result, may_change) = (Expr::zero(self.sort(&place.ty)), self.may_change(place));
        if yields_old == Some(true) {
            let old = self.load(&location, may_change, span)?;
            result = self.snapshot(old, signed, span);
        }
        self.assigned.push((location.clone(), may_change));
        let new = if let Location::Register(var) = location {
            let is_ours =
                matches!(place.kind, Kind::Variable(id) if self.program.variables[id.0].name.starts_with('$'));
            self.notes.extend((is_ours && !value.has_effects).then_some(Note::Ghost));
            let new = self.value_into(value, var, span)?;
            self.note_stored(&location, new, span);
            let statements = self.set_flag(var, true);
            self.record(statements, span);
            new
        } else {
            let is_copy = yields_old.is_none() && self.program.is_in_memory(place) && self.program.is_in_memory(value);
            self.store((place, &location), value, is_copy, yields_old == Some(false), span)?
        };
        self.assigned.pop();
        if is_indivisible {
            self.mark_section(false, span);
        }
        Ok(if yields_old == Some(false) { new } else { result })
    }

    /// Stores a value in memory. A copy from memory is no use of the value, so that may be unset.
    fn store(
        &mut self,
        (place, location): (&Expression, &Location),
        value: &Expression,
        is_copy: bool,
        is_used: bool,
        span: Span,
    ) -> Result<Expr> {
        let is_copy = is_copy && self.counts(Check::Uninitialised) && !self.may_change(value) && self.at.is_some();
        let source = is_copy.then(|| self.locate(value)).transpose()?;
        let mut new = match &source {
            Some(source) => {
                self.check_place(source, false, value.span);
                self.doubt_boolean(source, span)?;
                let new = self.read(source, span)?;
                let new = self.fetch(source, new, span);
                self.receive_argument(source, new, span);
                self.note_loaded(source, new, span);
                self.note_member_of_result(value, new, span);
                new
            }
            None => self.value(value)?,
        };
        if is_used {
            new = self.snapshot(location.as_stored(new), value.ty.is_signed(), span);
        }
        self.check_place(location, true, span);
        self.note_stored(location, new, span);
        // The store may change its own address, so it comes last.
        let statements = [self.note_store(location, source.as_ref(), span), self.write(location, new, span)?].concat();
        self.show_store(place, location, new);
        self.note_access(location, true);
        self.emit(statements, span);
        self.store_aliases(location, span)?;
        Ok(new)
    }
}

/// Whether an expression is the new value of a compound assignment.
fn reads_old(value: &Expression) -> bool {
    match &value.kind {
        Kind::Old => true,
        Kind::Unary(_, first) | Kind::Binary(_, first, _) | Kind::Offset { pointer: first, .. } => reads_old(first),
        _ => false,
    }
}

impl Lowerer<'_> {
    fn show_store(&mut self, place: &Expression, location: &Location, value: Expr) {
        let (container, field) = match location {
            Location::Bits { container, field, .. } => (&**container, Some(*field)),
            whole => (whole, None),
        };
        let Location::Memory { address, .. } = container else { return };
        let mut root = place;
        while let Kind::Bits(inner, _)
        | Kind::Dereference(inner)
        | Kind::Offset { pointer: inner, .. }
        | Kind::Aligned(inner, _) = &root.kind
        {
            // The first place on the way down is the one that holds the pointer.
            if matches!(root.kind, Kind::Dereference(_))
                && root.id != place.id
                && !matches!(place.kind, Kind::Bits(ref own, _) if own.id == root.id)
            {
                break;
            }
            root = inner;
        }
        let (whole, ty, value) = (root.ty.pointee().cloned(), place.ty.clone(), location.as_stored(value));
        let note =
            self.graph.event(Event::Store { address: address.term(), origin: address.origin, whole, ty, field, value });
        self.notes.push(note);
    }
}
