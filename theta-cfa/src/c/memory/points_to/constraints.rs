//! Reads the code of a function as constraints on what its pointers may lead to.

use indexmap::IndexSet;
use theta_core::syntax::Span;

use super::{Allocation, Analysis, Call, Node, Object, Site, Use};
use crate::c::memory::booleans::may_lead_to_boolean;
use crate::c::memory::offsets::Offsets;
use crate::c::operators;
use crate::c::tree::{Expression, FunctionId, Instruction, Kind, Operator, Reach, Storage, Unary};
use crate::c::types::Type;

impl Analysis<'_> {
    pub(super) fn read_function(&mut self, function: FunctionId) {
        let Some(body) = &self.program.functions[function.0].body else { return };
        let mut cycles = body.cycles.clone();
        cycles.sort_by_key(|span| span.start);
        cycles.dedup_by(|later, earlier| {
            let overlaps = later.start <= earlier.end;
            *earlier = if overlaps { earlier.to(*later) } else { *earlier };
            overlaps
        });
        (self.function, self.cycles) = (function, cycles);
        for parameter in body.parameters.iter().filter(|id| self.program.variables[id.0].in_memory) {
            let (address, ty) =
                (self.pointing_to(Object::Variable(*parameter)), &self.program.variables[parameter.0].ty);
            self.access(crate::c::memory::parameter_access(*parameter), ty, address, Some(parameter.0));
        }
        self.findings.unset.extend(body.bypassed.iter().flatten());
        self.read_code(&body.code);
    }

    fn read_code(&mut self, code: &[Instruction]) {
        for instruction in code {
            match instruction {
                Instruction::Evaluate(e) | Instruction::Initialize(_, e) | Instruction::Branch(e, ..) => {
                    self.value(e);
                }
                Instruction::Return(Some(value), _) => {
                    let value = self.value(value);
                    self.flow(value, self.program.variables.len() + self.function.0);
                }
                _ => {}
            }
        }
    }

    pub(super) fn site(&self, span: Span) -> Site {
        let before = &self.cycles[..self.cycles.partition_point(|cycle| cycle.start <= span.start)];
        Site { function: self.function, repeats: before.last().is_some_and(|cycle| span.start <= cycle.end) }
    }

    /// Records a load, and a store of `stored` if that is given.
    fn access(&mut self, id: u32, ty: &Type, address: Node, stored: Option<Node>) -> Node {
        let (loaded, width) = (self.fresh(), self.program.types.size(ty).unwrap_or(1) as u8);
        self.accesses.push((id, ty.clone(), address));
        self.checked.push((id, address));
        if !self.program.rules.tracks_objects() {
            self.doubtful.push(address);
        }
        self.add_use(address, Use::Load(loaded, width));
        if let Some(stored) = stored {
            self.add_use(address, Use::Store(stored, width));
        }
        loaded
    }

    /// What a place holds. It may also be given `stored`.
    pub(super) fn place(&mut self, place: &Expression, stored: Option<Node>) -> Node {
        let address = match &place.kind {
            Kind::Bits(container, _) => return self.place(container, stored),
            Kind::Variable(id) if self.program.variables[id.0].in_memory => self.pointing_to(Object::Variable(*id)),
            Kind::Variable(id) => {
                if self.program.variables[id.0].storage == Storage::Extern && place.ty.pointee().is_some() {
                    self.add(id.0, Object::Outside, Offsets::ZERO);
                }
                stored.into_iter().for_each(|stored| self.flow(stored, id.0));
                return id.0;
            }
            Kind::Dereference(address) => {
                let is_part = matches!(&address.kind, Kind::Offset { index, reach, .. }
                    if *reach != Reach::Any || self.displacement(index) != Some(0));
                self.findings.whole_accesses.extend((!is_part).then_some(place.id));
                self.value(address)
            }
            _ => return self.value(place),
        };
        if place.ty.is_scalar() { self.access(place.id, &place.ty, address, stored) } else { address }
    }

    fn shifted(&mut self, sources: &[Node], shift: Offsets) -> Node {
        let node = self.fresh();
        sources.iter().for_each(|&source| self.add_use(source, Use::Flow(node, shift)));
        node
    }

    /// A constant as the signed number that its bits stand for.
    pub(super) fn displacement(&self, expression: &Expression) -> Option<i128> {
        let unused = 128 - 8 * self.program.types.size(&expression.ty)?.min(16);
        Some(operators::constant(expression, self.program.types.model, &|_| None)? << unused >> unused)
    }

    /// Whether an address is null, or else in the first page of a program whose pointers are checked.
    fn is_never_mapped(&self, address: i128) -> bool {
        address == 0 || (self.program.rules.tracks_objects() && (0..4096).contains(&address))
    }

    /// Whether the comparison of two operands may depend on where a real machine has put their objects.
    fn may_be_addresses(&self, sides: [&Expression; 2]) -> bool {
        let is_constant = |side: &Expression| match &side.kind {
            Kind::Unary(Unary::Convert, inner) => matches!(inner.kind, Kind::Constant(_)),
            kind => matches!(kind, Kind::Constant(_)),
        };
        self.may_be_address(&sides[0].ty) && !sides.into_iter().any(is_constant)
    }

    /// The value of a pointer whose targets the check with this id needs.
    fn checked_value(&mut self, id: u32, pointer: &Expression) -> Node {
        let node = self.value(pointer);
        self.checked.push((id, node));
        node
    }

    pub(super) fn value(&mut self, expression: &Expression) -> Node {
        let node = self.evaluate(expression);
        if matches!(expression.kind, Kind::Offset { .. } | Kind::Unary(Unary::Convert, _)) {
            self.checked.push((expression.id, node));
        }
        node
    }

    fn binary(&mut self, whole: &Expression, operator: Operator, left: &Expression, right: &Expression) -> Node {
        let nodes = [self.value(left), self.value(right)];
        self.note_binary(whole.id, operator, [left, right], nodes);
        if operator.is_comparison() && self.may_be_addresses([left, right]) {
            self.findings.comparisons.push((whole.id, operator));
            self.checked.extend(nodes.map(|node| (whole.id, node)));
        }
        match (operator, self.displacement(right)) {
            (Operator::Add, Some(amount)) if left.ty.is_integer() => {
                self.shifted(&nodes[..1], Offsets::exactly(amount))
            }
            (Operator::Subtract, Some(amount)) if left.ty.is_integer() => {
                self.shifted(&nodes[..1], Offsets::exactly(amount.saturating_neg()))
            }
            (_, None) if left.ty.pointee().is_some() => self.fresh(),
            _ if whole.ty == Type::Bool => self.fresh(),
            _ => self.shifted(&nodes, Offsets::ANY),
        }
    }

    fn evaluate(&mut self, expression: &Expression) -> Node {
        match &expression.kind {
            Kind::Variable(_) | Kind::Dereference(_) | Kind::Bits(..) => self.place(expression, None),
            Kind::Address(id) => {
                self.findings.addresses.push((*id, self.site(expression.span)));
                self.pointing_to(Object::Variable(*id))
            }
            Kind::Aligned(pointer, _) | Kind::Alive(pointer) => self.checked_value(expression.id, pointer),
            Kind::Free(pointer, _) | Kind::BlockSize(pointer) => {
                self.findings.frees.push(expression.id);
                self.checked_value(expression.id, pointer);
                self.fresh()
            }
            Kind::OfLiteral(pointer, _) => {
                self.checked_value(expression.id, pointer);
                self.fresh()
            }
            Kind::Range { pointer, size, .. } => {
                self.checked_value(expression.id, pointer);
                self.value(size)
            }
            Kind::Touch { pointer, size, .. } => {
                let pointer = self.value(pointer);
                size.iter().for_each(|size| _ = self.value(size));
                self.watched.push((expression.id, pointer));
                self.findings.touches.push(expression.id);
                self.fresh()
            }
            Kind::InRange(inner) | Kind::Total(inner) | Kind::Guess(inner) => self.value(inner),
            Kind::Unknown { arguments, is_library } => {
                let arguments = arguments.iter().map(|each| (self.value(&each.value), each.access)).collect();
                self.unknown_call(expression.id, self.site(expression.span), arguments, *is_library);
                self.fresh()
            }
            Kind::Function(id) => self.pointing_to(Object::Function(*id)),
            Kind::Offset { pointer, index, scale, reach } => {
                let (base, amount) = (self.value(pointer), self.value(index));
                let last = if let Reach::UpTo(last) = reach { Some(*last) } else { None };
                match self.displacement(index) {
                    _ if self.program.rules.tracks_objects() && self.displacement(pointer).is_some() => {
                        self.shifted(&[base, amount], Offsets::ANY)
                    }
                    _ if self.displacement(pointer).is_some() => self.shifted(&[amount], Offsets::ANY),
                    Some(index) => self.shifted(&[base], Offsets::exactly(index * i128::from(*scale))),
                    None => self.shifted(&[base], Offsets::multiples(*scale, last)),
                }
            }
            Kind::Unary(Unary::Convert, operand) if expression.ty != Type::Bool => {
                let value = self.value(operand);
                self.note_conversion(expression, operand, value);
                if expression.ty.pointee().is_none()
                    || !operand.ty.is_integer()
                    || self.displacement(operand).is_some_and(|address| self.is_never_mapped(address))
                {
                    return value;
                }
                let pointer = self.shifted(&[value], Offsets::ZERO);
                self.doubtful.push(pointer);
                pointer
            }
            Kind::Unary(Unary::Negate | Unary::Complement, operand) => {
                let value = self.value(operand);
                self.note_negation(expression.id, operand, value);
                self.shifted(&[value], Offsets::ANY)
            }
            Kind::Binary(operator, left, right) => self.binary(expression, *operator, left, right),
            Kind::Conditional(condition, then, otherwise) => {
                self.value(condition);
                let branches = [self.value(then), self.value(otherwise)];
                self.shifted(&branches, Offsets::ZERO)
            }
            Kind::Assign { place, value, yields_old } => {
                if self.program.is_in_memory(place) && self.program.is_in_memory(value) {
                    self.findings.copies.push((place.id, value.id));
                }
                let stored = self.fresh();
                let old = self.place(place, Some(stored));
                let outer = std::mem::replace(&mut self.old, old);
                let value = self.value(value);
                self.old = outer;
                self.flow(value, stored);
                if *yields_old { old } else { value }
            }
            Kind::Old => self.old,
            Kind::Spawn { .. } | Kind::Join(_) | Kind::ExitThread(_) | Kind::OwnThread | Kind::When { .. } => {
                self.thread_operation(expression)
            }
            Kind::Call(callee, arguments) => {
                let arguments = arguments.iter().map(|argument| self.value(argument)).collect();
                let (pointer, result) = (self.value(callee), self.fresh());
                self.calls.push(Call {
                    id: expression.id,
                    site: self.site(expression.span),
                    arguments,
                    result,
                    callees: IndexSet::new(),
                });
                self.watched.push((expression.id, pointer));
                self.add_use(pointer, Use::Call(self.calls.len() - 1));
                result
            }
            Kind::Block(code, value) => {
                self.read_code(code);
                match value {
                    Some(value) => self.value(value),
                    None => self.fresh(),
                }
            }
            Kind::Arbitrary(function) if expression.ty.pointee().is_some() => {
                self.findings.inputs.extend(*function);
                self.pointing_to(Object::Outside)
            }
            Kind::Allocate { size, zeroed, dies_with } => {
                self.value(size);
                let size =
                    operators::constant(size, self.program.types.model, &|_| None).filter(|size| *size < 1 << 24);
                let site = self.site(expression.span);
                let allocation =
                    Allocation { site, size: size.map(|size| size as u64), zeroed: *zeroed, dies_with: *dies_with };
                self.findings.allocations.insert(expression.id, allocation);
                self.pointing_to(Object::Heap(expression.id))
            }
            Kind::Reset { variable, zeroed } => {
                self.findings.unset.extend((!zeroed).then_some(*variable));
                self.findings.resets.insert(expression.id, self.site(expression.span));
                self.fresh()
            }
            Kind::Clobber(pointer) | Kind::Receive { pointer, .. } => {
                let may_fill_boolean = may_lead_to_boolean(pointer, &self.program.types);
                let whole = pointer.ty.pointee().filter(|_| matches!(pointer.kind, Kind::Variable(_)));
                let pointer = self.value(pointer);
                if let Kind::Receive { size, set, .. } = &expression.kind {
                    size.iter().chain([set]).for_each(|count| _ = self.value(count));
                    self.checked.push((expression.id, pointer));
                    self.findings.receptions.extend(may_fill_boolean.then_some(expression.id));
                    self.findings.whole_inputs.extend(whole.map(|ty| (expression.id, ty.clone())));
                }
                self.watched.push((expression.id, pointer));
                self.add_use(pointer, Use::Clobber);
                pointer
            }
            kind => {
                let operands: Vec<_> = kind.operands().into_iter().map(|operand| self.value(operand)).collect();
                match (kind, operands.last()) {
                    (Kind::Sequence(_), Some(last)) => *last,
                    _ if expression.ty == Type::Bool => self.fresh(),
                    _ => self.shifted(&operands, Offsets::ANY),
                }
            }
        }
    }
}
