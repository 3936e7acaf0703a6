//! Turns the checked program into code for the stack machine.

mod conditions;

use theta_core::syntax::Span;

use super::code::{Code, Register, Routine, Step};
use super::value::Value;
use crate::c::operators;
use crate::c::rules::Check;
use crate::c::tree::{
    Access, Body, Expression, Handed, Instruction, Kind, Label, Program, Release, Storage, Unary, Variable, VariableId,
};
use crate::c::types::Type;

impl Code {
    pub fn new(program: &Program) -> Self {
        let has_private_globals = !program.variables.iter().any(Variable::is_shared_with_other_files);
        let mut code = Code { has_private_globals, ..Code::default() };
        let bodies = program.functions.iter().map(|function| function.body.as_ref());
        code.routines = bodies.map(|body| compile(program, body, &mut code)).collect();
        code
    }
}

fn compile(program: &Program, body: Option<&Body>, code: &mut Code) -> Routine {
    let Some(body) = body else {
        return Routine { steps: vec![Step::Alarm(UNKNOWN_CODE)], spans: vec![Span::default()], ..Routine::default() };
    };
    let routine = Routine { locals: body.parameters.iter().copied().collect(), ..Routine::default() };
    let (height, labels, span) = (0, 0, Span::default());
    let mut compiler =
        Compiler { program, body, code, routine, height, labels, span, assigned: Vec::new(), is_in_copy: false };
    compiler.instructions(&body.code);
    compiler.emit(Step::Push(Value::Unset), 1);
    compiler.emit(Step::Return(Type::Void), -1);
    let mut routine = compiler.routine;
    let goes_outside = |step: &Step| {
        matches!(
            step,
            Step::Load(_) | Step::LoadElement { .. } | Step::Store { .. } | Step::Allocate { .. } | Step::Call { .. }
        )
    };
    routine.is_arithmetic = !routine.steps.iter().any(goes_outside);
    routine.keep_heads_of_cycles();
    routine
}

const UNKNOWN_CODE: &str = "the effects of a function without a body";

/// Whether an argument leads to data that the library reads. It follows no pointer in that, or the call is refused.
fn is_only_read(argument: &Handed) -> bool {
    argument.access == Access::Reads && !matches!(argument.value.ty.pointee(), Some(Type::Function(_)))
}

/// The target of an assignment.
#[derive(Clone, Copy)]
enum Place {
    Register(Register),
    /// The address is the operand at this height.
    Memory {
        height: usize,
        width: u64,
    },
}

struct Compiler<'c> {
    program: &'c Program,
    body: &'c Body,
    code: &'c mut Code,
    routine: Routine,
    /// The number of operands after the last step.
    height: usize,
    /// How many labels have been made. They count down from the largest, and the program's count up.
    labels: usize,
    span: Span,
    assigned: Vec<Place>,
    /// Whether this is the code of `memcpy` or `memset`, whose loops are run to their ends.
    is_in_copy: bool,
}

impl Compiler<'_> {
    fn emit(&mut self, step: Step, growth: isize) {
        self.routine.steps.push(step);
        self.routine.spans.push(self.span);
        self.height = self.height.wrapping_add_signed(growth);
    }

    fn label(&mut self) -> Label {
        self.labels += 1;
        Label(usize::MAX - self.labels)
    }

    fn put(&mut self, label: Label) {
        if let Some(earlier) = self.routine.targets.insert(label, self.routine.steps.len()) {
            self.routine.steps[earlier] = Step::Alarm("a statement expression that is evaluated twice");
            self.emit(Step::Alarm("a statement expression that is evaluated twice"), 0);
        }
        self.emit(Step::Meet { height: self.height, is_head: !self.is_in_copy }, 0);
    }

    fn register(&mut self, id: VariableId) -> Register {
        match self.program.variables[id.0].storage {
            Storage::Automatic(_) => Register::Local(self.routine.locals.insert_full(id).0),
            _ => Register::Global(self.code.globals.insert_full(id).0),
        }
    }

    fn instructions(&mut self, code: &[Instruction]) {
        code.iter().for_each(|instruction| self.instruction(instruction));
    }

    fn instruction(&mut self, instruction: &Instruction) {
        match instruction {
            Instruction::Evaluate(expression) | Instruction::Initialize(_, expression) => self.discard(expression),
            Instruction::Label(label) => self.put(*label),
            Instruction::Goto(label) => self.emit(Step::Goto(*label), 0),
            Instruction::Branch(condition, then, otherwise) => self.branch(condition, *then, *otherwise),
            Instruction::Return(Some(value), _) => {
                self.value(value);
                self.emit(Step::Return(value.ty.clone()), -1);
            }
            Instruction::Return(None, _) => {
                self.emit(Step::Push(Value::Unset), 1);
                self.emit(Step::Return(Type::Void), -1);
            }
            Instruction::LoopHead(..) => {}
            Instruction::Refresh(index) => self.body.bypassed[*index].iter().for_each(|&id| self.reset(id, false)),
            Instruction::Leave(index) => {
                let (from, to) = self.body.exits[*index];
                self.emit(Step::Leave { from, to }, 0);
            }
        }
    }

    fn reset(&mut self, id: VariableId, zeroed: bool) {
        let register = self.register(id);
        self.emit(Step::Reset { register, zeroed }, 0);
    }

    fn in_copy(&mut self, compile: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.is_in_copy, true);
        compile(self);
        self.is_in_copy = outer;
    }

    fn discard(&mut self, expression: &Expression) {
        self.span = expression.span;
        match &expression.kind {
            Kind::Sequence(items) => return items.iter().for_each(|item| self.discard(item)),
            Kind::Variable(_) => return,
            Kind::Unary(Unary::Convert, inner) if !expression.ty.is_scalar() => return self.discard(inner),
            Kind::Call(callee, arguments) => self.call(callee, arguments, &expression.ty),
            Kind::Assign { place, value, .. } => self.assign(place, value, false),
            Kind::InRange(inner) => return self.in_copy(|this| this.discard(inner)),
            Kind::Guess(inner) => return self.discard(inner),
            _ => self.value(expression),
        }
        self.emit(Step::Pop, -1);
    }

    fn value(&mut self, expression: &Expression) {
        let outer = std::mem::replace(&mut self.span, expression.span);
        crate::stack::one_level(|| self.evaluate(expression));
        self.span = outer;
    }

    /// Evaluates operands, and then a step that leaves one in their place.
    fn apply(&mut self, step: Step, operands: &[&Expression]) {
        operands.iter().for_each(|operand| self.value(operand));
        self.emit(step, 1 - operands.len() as isize);
    }

    /// Gives an operand to an expression that has no value.
    fn nothing(&mut self) {
        self.emit(Step::Push(Value::Any), 1);
    }

    fn evaluate(&mut self, expression: &Expression) {
        let ty = &expression.ty;
        match &expression.kind {
            Kind::Variable(_) if !ty.is_scalar() => self.nothing(),
            Kind::Dereference(inner) | Kind::Unary(Unary::Convert, inner) if !ty.is_scalar() => {
                self.discard(inner);
                self.nothing();
            }
            Kind::Variable(_) | Kind::Dereference(_) | Kind::Bits(..) => {
                self.fetch(expression);
                self.emit(Step::Use, 0);
            }
            Kind::Old => self.old(),
            Kind::Constant(bits) => self.emit(Step::Push(Value::constant(*bits, ty)), 1),
            Kind::Address(id) => self.address(*id),
            Kind::Function(id) => self.emit(Step::Push(Value::Function(id.0)), 1),
            Kind::Offset { pointer, index, scale, .. } => {
                // `offsetof` is often written as the address of a member at null.
                match operators::constant(expression, self.program.types.model, &|_| None) {
                    Some(number) => self.emit(Step::Push(Value::constant(number.cast_unsigned(), ty)), 1),
                    None => self.operate(Step::Offset { scale: *scale }, pointer, index),
                }
            }
            Kind::Unary(operator, operand) => {
                self.apply(Step::Unary { operator: *operator, from: operand.ty.clone(), to: ty.clone() }, &[operand]);
            }
            Kind::Binary(operator, left, right) => {
                let step = Step::Binary { operator: *operator, left: left.ty.clone(), right: right.ty.clone() };
                self.operate(step, left, right);
            }
            Kind::And(..) | Kind::Or(..) => self.choose(expression, [Err(1), Err(0)]),
            Kind::Conditional(condition, then, otherwise) => self.choose(condition, [Ok(then), Ok(otherwise)]),
            Kind::Sequence(items) => {
                let Some((last, rest)) = items.split_last() else { return self.nothing() };
                rest.iter().for_each(|item| self.discard(item));
                self.value(last);
            }
            Kind::Assign { place, value, yields_old } => {
                self.assign(place, value, *yields_old);
                self.emit(Step::Use, 0);
            }
            Kind::Call(callee, arguments) => {
                self.call(callee, arguments, ty);
                if ty.is_scalar() {
                    self.emit(Step::Use, 0);
                }
            }
            Kind::Block(code, value) => {
                self.instructions(code);
                match value {
                    Some(value) => self.value(value),
                    None => self.nothing(),
                }
            }
            Kind::Arbitrary(_) => self.nothing(),
            Kind::Allocate { size, zeroed, dies_with } => {
                self.apply(Step::Allocate { zeroed: *zeroed, dies_with: *dies_with }, &[size]);
            }
            Kind::Free(pointer, Release::Free) => self.apply(Step::Free, &[pointer]),
            Kind::BlockSize(pointer) => self.apply(Step::BlockSize, &[pointer]),
            Kind::OfLiteral(..) => self.emit(Step::Push(Value::constant(u32::MAX.into(), ty)), 1),
            Kind::Index { value, length } => self.apply(Step::Index, &[value, length]),
            Kind::Aligned(pointer, unit) => self.apply(Step::Aligned(*unit), &[pointer]),
            Kind::Range { pointer, size, writes } => self.apply(Step::Range { writes: *writes }, &[pointer, size]),
            Kind::InRange(inner) => self.in_copy(|this| this.value(inner)),
            Kind::Guess(inner) => self.value(inner),
            Kind::FindLeaks(_) => {
                self.emit(Step::FindLeaks, 0);
                self.nothing();
            }
            Kind::Reset { variable, zeroed } => {
                self.reset(*variable, *zeroed);
                self.nothing();
            }
            Kind::Assume(condition) => {
                let (holds, fails) = (self.label(), self.label());
                self.branch(condition, holds, fails);
                self.put(fails);
                self.emit(Step::Halt, 0);
                self.put(holds);
                self.nothing();
            }
            Kind::Halt => self.emit(Step::Halt, 1),
            Kind::Violate(check) => self.emit(Step::Alarm(Check::description(*check)), 1),
            Kind::Receive { pointer, set, .. } => self.apply(Step::Receive, &[pointer, set]),
            Kind::Unknown { arguments, is_library: true } if arguments.iter().all(is_only_read) => {
                arguments.iter().for_each(|each| self.discard(&each.value));
                self.nothing();
            }
            Kind::Unknown { arguments, .. } if arguments.is_empty() && self.code.has_private_globals => self.nothing(),
            Kind::Unknown { .. } | Kind::Clobber(_) | Kind::Promise { .. } => {
                self.emit(Step::Alarm(UNKNOWN_CODE), 1);
            }
            _ => self.emit(Step::Alarm("a construct that it has no model of"), 1),
        }
    }

    /// The old value of a compound assignment is read after the other operand has had its effects.
    fn operate(&mut self, step: Step, left: &Expression, right: &Expression) {
        let is_old = |operand: &Expression| matches!(operand.kind, Kind::Old);
        if is_old(left) || matches!(&left.kind, Kind::Unary(Unary::Convert, inner) if is_old(inner)) {
            self.value(right);
            self.value(left);
            self.emit(Step::Swap, 0);
            self.emit(step, -1);
        } else {
            self.apply(step, &[left, right]);
        }
    }

    /// Evaluates one of two arms, each of which is an expression or a number.
    fn choose(&mut self, condition: &Expression, arms: [Result<&Expression, u64>; 2]) {
        let (starts, end) = ([self.label(), self.label()], self.label());
        self.branch(condition, starts[0], starts[1]);
        for (start, arm) in starts.into_iter().zip(arms) {
            self.put(start);
            match arm {
                Ok(expression) => self.value(expression),
                Err(number) => self.emit(Step::Push(Value::Number(number)), 1),
            }
            self.emit(Step::Goto(end), -1);
        }
        self.height += 1;
        self.put(end);
    }

    fn call(&mut self, callee: &Expression, arguments: &[Expression], result: &Type) {
        self.value(callee);
        self.program.types.model.argument_order(arguments.len()).for_each(|index| self.value(&arguments[index]));
        let types = arguments.iter().map(|argument| argument.ty.clone()).collect();
        self.emit(Step::Call { arguments: types, result: result.clone() }, -(arguments.len() as isize));
    }

    fn address(&mut self, id: VariableId) {
        let step = match self.program.variables[id.0].storage {
            Storage::Literal(_) => Step::Push(Value::Literal(id.0, 0)),
            _ => Step::Address(self.register(id)),
        };
        self.emit(step, 1);
    }

    /// Finds a place. The address of one in memory becomes an operand.
    fn locate(&mut self, place: &Expression) -> Place {
        if self.program.rules.is_open && self.program.qualifiers(place).is_volatile {
            self.emit(Step::Alarm("a change of a `volatile` object"), 0);
        }
        match &place.kind {
            Kind::Variable(id) if !self.program.is_in_memory(place) => return Place::Register(self.register(*id)),
            Kind::Variable(id) => self.address(*id),
            Kind::Dereference(pointer) => self.value(pointer),
            _ => self.emit(Step::Alarm("an access to a bit-field"), 1),
        }
        Place::Memory { height: self.height - 1, width: self.program.types.size(&place.ty).unwrap_or(1) }
    }

    /// Reads a place, whether or not it has been set.
    fn fetch(&mut self, place: &Expression) {
        if place.ty == Type::Bool && self.program.is_in_memory(place) {
            self.code.boolean_loads.push((place.id, place.span));
        }
        if let Kind::Dereference(address) = &place.kind
            && let Kind::Offset { pointer, index, scale, .. } = &address.kind
            && !self.program.qualifiers(place).is_volatile
        {
            let width = self.program.types.size(&place.ty).unwrap_or(1);
            return self.apply(Step::LoadElement { scale: *scale, width }, &[pointer, index]);
        }
        match self.locate(place) {
            Place::Register(register) => self.emit(Step::Read(register), 1),
            Place::Memory { width, .. } => self.emit(Step::Load(width), 0),
        }
    }

    fn old(&mut self) {
        match self.assigned.last().copied() {
            Some(Place::Register(register)) => self.emit(Step::Read(register), 1),
            Some(Place::Memory { height, width }) => {
                self.emit(Step::Pick(height), 1);
                self.emit(Step::Load(width), 0);
            }
            None => self.nothing(),
        }
        self.emit(Step::Use, 0);
    }

    fn assign(&mut self, place: &Expression, value: &Expression, yields_old: bool) {
        let target = self.locate(place);
        self.assigned.push(target);
        if yields_old {
            self.old();
        }
        // A copy from memory to memory is no use of the value.
        if self.program.is_in_memory(place) && self.program.is_in_memory(value) && value.ty.is_scalar() {
            self.fetch(value);
        } else {
            self.value(value);
        }
        self.assigned.pop();
        match target {
            Place::Register(register) => self.emit(Step::Write(register), 0),
            Place::Memory { height, width } => self.emit(Step::Store { height, width }, 0),
        }
        if yields_old {
            self.emit(Step::Pop, -1);
        }
        if let Place::Memory { .. } = target {
            self.emit(Step::Swap, 0);
            self.emit(Step::Pop, -1);
        }
    }
}
