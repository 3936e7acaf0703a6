//! Errors in blocks that come from outside the program: a second `free`, a use after `free`, and an access past the
//! end of a string or past what `extent` takes the block to hold.
//!
//! One stretch of addresses is set aside for a watched block. Any pointer from outside may lead there, so an error in
//! any block is found. If pointers from two sources lead there, the run has made one block of two, and shows no error.

use theta_core::expr::{Expr, Op};
use theta_core::syntax::Span;

use super::Lowerer;
use super::access::{Address, Location};
use super::ghosts::Ghost;
use crate::c::check::{keeps_its_result, returns_constant_text};
use crate::c::memory::Object;
use crate::c::rules::Check;
use crate::c::tree::{Expression, Function, FunctionId, Kind, Release, Storage};
use crate::c::types::Type;

/// The values of [`Ghost::ForeignSource`] that are not the address of the place that held the pointer.
const NO_SOURCE: i128 = 0;
const TWO_SOURCES: i128 = 1;
const A_CALL: i128 = 2;

/// The longest string, as Linux limits one argument.
const MAX_LENGTH: i128 = 128 * 1024;

/// The function of the C library that returns a string of its own.
const GETENV: &str = "getenv";

/// The functions of our library that read from a pointer onwards, one byte after the other, and stop at a zero.
const SCANNERS: [&str; 4] = ["strlen", "strnlen", "strcmp", "strncmp"];

impl Lowerer<'_> {
    fn has_foreign_strings(&self) -> bool {
        let calls_getenv = self.memory.tracking.inputs.iter().any(|id| self.program.functions[id.0].name == GETENV);
        self.counts(Check::Extent)
            || (self.program.rules.is_open && (self.program.command_line.is_some() || calls_getenv))
    }

    /// Whether the pointer of an access is `MAP_FAILED`, in a program that calls `mmap`.
    pub(super) fn is_failed_mapping(&self, access: u32, pointer: Expr) -> Expr {
        let maps = self.memory.tracking.inputs.iter().any(|id| self.program.functions[id.0].name.starts_with("mmap"));
        let may_be = maps && self.program.rules.is_open && self.leads_outside(access);
        if may_be { pointer.equals(self.word(-1)) } else { Expr::bool(false) }
    }

    fn has_constant_texts(&self) -> bool {
        let mut inputs = self.memory.tracking.inputs.iter().map(|id| &self.program.functions[id.0]);
        self.program.rules.is_open && self.counts(Check::ReadOnly) && inputs.any(returns_constant_text)
    }

    fn frees_foreign_blocks(&self) -> bool {
        self.program.rules.is_open && self.memory.tracking.freed.contains(&Object::Outside)
    }

    fn watches_foreign_block(&self) -> bool {
        let keeps_blocks = self.program.rules.is_open && self.outside_holders().next().is_some();
        let is_needed = self.has_foreign_strings() || self.frees_foreign_blocks() || self.has_constant_texts();
        self.has_checks() && (is_needed || keeps_blocks)
    }

    /// The watched block's address, which is above all of the program's own.
    pub(super) fn foreign_base(&self) -> Expr {
        self.word(13_i128 << (8 * self.model.word_bytes() - 4))
    }

    fn is_near_foreign_base(&self, pointer: Expr) -> Expr {
        let reach = self.word(1_i128 << (8 * self.model.word_bytes() - 5));
        let base = self.foreign_base();
        (base - reach).bv_leq(pointer, false).and(pointer.bv_lt(base + reach, false))
    }

    /// Whether a pointer belongs to the watched block. A constant is the address of a device.
    pub(super) fn is_foreign(&mut self, pointer: Expr) -> Expr {
        let may_be = self.watches_foreign_block() && pointer.value().is_none();
        Expr::all([Expr::bool(may_be), self.is_near_foreign_base(pointer), self.has_one_source()])
    }

    pub(super) fn has_one_source(&mut self) -> Expr {
        !self.get(Ghost::ForeignSource).equals(self.word(TWO_SOURCES))
    }

    /// Whether outside code has given the program the watched block.
    pub(super) fn has_foreign_block_arrived(&mut self) -> Expr {
        !self.get(Ghost::ForeignSource).equals(self.word(NO_SOURCE))
    }

    /// Whether a function of our library is being lowered that reads a string up to its zero.
    pub(super) fn is_scanning(&self) -> bool {
        let function = &self.program.functions[self.frame.function.0];
        function.is_library && SCANNERS.contains(&function.name.trim_start_matches("__builtin_"))
    }

    /// Notes where a pointer came from, if `is_received`.
    fn note_source(&mut self, pointer: Expr, is_received: Expr, source: Expr, is_fixed: Expr, span: Span) {
        let known = self.get(Ghost::ForeignSource);
        let is_repeat = known.equals(source).and(!source.equals(self.word(A_CALL)));
        let source = source.equals(self.word(NO_SOURCE)).ite(self.word(A_CALL), source);
        let is_only = known.equals(self.word(NO_SOURCE)).or(is_repeat).and(pointer.equals(self.foreign_base()));
        let arrives = is_received.and(self.is_near_foreign_base(pointer));
        let source = arrives.ite(is_only.ite(source, self.word(TWO_SOURCES)), known);
        let statements = vec![
            self.raise(Ghost::ForeignIsString, arrives.and(is_fixed)),
            self.raise(Ghost::ForeignIsFixed, arrives.and(is_fixed)),
            self.set(Ghost::ForeignSource, source),
        ];
        self.record(statements, span);
    }

    /// Notes a pointer that outside code has returned or passed. `function` is the one that returned it.
    pub(super) fn note_returned(&mut self, pointer: Expr, ty: &Type, function: Option<FunctionId>, span: Span) {
        if self.watches_foreign_block() {
            let function = function.map(|id| &self.program.functions[id.0]);
            // The pointer leads to a new block, so a place in that is a new source.
            let known = self.get(Ghost::ForeignSource);
            let may_wrap = self.word(-MAX_LENGTH).bv_leq(pointer, false);
            let may_hold_it = pointer.bv_leq(known, false).and(!pointer.equals(self.word(0))).or(may_wrap);
            let is_replaced = self.word(A_CALL).bv_lt(known, false).and(may_hold_it);
            let statement = self.set(Ghost::ForeignSource, is_replaced.ite(self.word(A_CALL), known));
            self.record(vec![statement], span);
            let is_fixed = Expr::bool(function.is_some_and(|function| function.name == GETENV));
            self.note_source(pointer, Expr::bool(true), self.word(A_CALL), is_fixed, span);
            if self.frees_foreign_blocks() && function.is_some_and(keeps_its_result) {
                let statement = self.raise(Ghost::ForeignIsKept, self.is_near_foreign_base(pointer));
                self.record(vec![statement], span);
            }
            if self.has_constant_texts() && function.is_some_and(returns_constant_text) {
                let statement = self.raise(Ghost::ForeignIsReadOnly, self.is_near_foreign_base(pointer));
                self.record(vec![statement], span);
            }
            self.note_arrival_as(pointer, ty, span);
        }
    }

    /// What the members of a struct such as `passwd` lead to is the library's too.
    pub(super) fn note_member_of_result(&mut self, place: &Expression, value: Expr, span: Span) {
        let Kind::Dereference(address) = &place.kind else { return };
        let Kind::Offset { pointer, .. } = &address.kind else { return };
        let Some(record @ Type::Record(_)) = pointer.ty.pointee() else { return };
        let gives_it =
            |function: &Function| keeps_its_result(function) && function.signature.result.pointee() == Some(record);
        let sources = self.memory.tracking.inputs.iter().map(|id| &self.program.functions[id.0]);
        let Some(source) = { sources }.find(|function| gives_it(function)) else { return };
        let is_constant = self.has_constant_texts() && returns_constant_text(source);
        let flags = [(Ghost::ForeignIsKept, self.frees_foreign_blocks()), (Ghost::ForeignIsReadOnly, is_constant)];
        for (flag, is_needed) in flags {
            if is_needed && place.ty.pointee().is_some() && self.leads_outside(place.id) {
                let is_received = self.premise.and(!self.get(Ghost::ForeignStored));
                let statement = self.raise(flag, is_received.and(self.is_near_foreign_base(value)));
                self.record(vec![statement], span);
            }
        }
    }

    pub(super) fn check_foreign_writable(&mut self, id: u32, pointer: Expr, span: Span) {
        if self.has_constant_texts() && self.leads_outside(id) {
            let is_read_only = self.is_foreign(pointer).and(self.get(Ghost::ForeignIsReadOnly));
            self.fail_if(is_read_only, Check::ReadOnly, span);
        }
    }

    /// A number for a place in which outside code can leave a pointer, if this is one.
    fn foreign_source(&self, location: &Location) -> Option<Expr> {
        let exposure = &self.memory.exposure;
        let is_extern = |id: usize| self.program.variables[id].storage == Storage::Extern;
        match location {
            Location::Memory { access, address, ty } if ty.pointee().is_some() => {
                let is_exposed = |object: Object| match object {
                    Object::Variable(id) if is_extern(id.0) => true,
                    _ => object == Object::Outside || exposure.contains(object),
                };
                self.memory.tracking.targets(*access).iter().any(|target| is_exposed(target.0)).then(|| address.term())
            }
            Location::Register(var) => {
                let (meaning, _) =
                    self.graph.meanings.get(var).filter(|(meaning, _)| meaning.ty.pointee().is_some())?;
                let id = meaning.owner.filter(|id| is_extern(id.0) || exposure.registers.contains(id))?;
                Some(self.word(A_CALL + 1 + id.0 as i128))
            }
            _ => None,
        }
    }

    fn type_of(&self, location: &Location) -> Option<Type> {
        match location {
            Location::Memory { ty, .. } => Some(ty.clone()),
            Location::Register(var) => self.graph.meanings.get(var).map(|(meaning, _)| meaning.ty.clone()),
            _ => None,
        }
    }

    /// Notes a value that has been loaded: a pointer from outside, or the zero that ends the watched string.
    pub(super) fn note_loaded(&mut self, location: &Location, value: Expr, span: Span) {
        if !self.watches_foreign_block() {
            return;
        }
        if let Some(source) = self.foreign_source(location) {
            let is_received = self.premise.and(!self.get(Ghost::ForeignStored));
            let is_fixed = self.is_argument(location);
            let value = self.snapshot_quietly(value, span);
            self.note_source(value, is_received, source, is_fixed, span);
            self.type_of(location).into_iter().for_each(|ty| self.note_type(value, &ty, span));
        } else if matches!(location, Location::Memory { ty, .. } if self.program.types.size(ty) == Some(1)) {
            let is_end = self.holds_closing_zero(location).and(!self.get(Ghost::ForeignOpened));
            self.grant(is_end.implies(value.equals(Expr::zero(value.sort()))), span);
        }
    }

    /// Notes a store of the watched block's address, or over its closing zero.
    pub(super) fn note_stored(&mut self, location: &Location, value: Expr, span: Span) {
        if !self.watches_foreign_block() {
            return;
        }
        let stores_pointer = self.foreign_source(location).map(|_| self.is_near_foreign_base(value));
        let opens_string = self.holds_closing_zero(location).and(!value.equals(Expr::zero(value.sort())));
        for (flag, is_raised) in
            [(Ghost::ForeignStored, Expr::any(stores_pointer)), (Ghost::ForeignOpened, opens_string)]
        {
            if !is_raised.is_false() {
                let statement = self.raise(flag, is_raised);
                self.record(vec![statement], span);
            }
        }
    }

    /// What is known of the closing zero's address at the start.
    pub(super) fn bounds_of_closing_zero(&self, address: Expr) -> Expr {
        let base = self.foreign_base();
        base.bv_leq(address, false).and(address.bv_lt(base + self.word(MAX_LENGTH), false))
    }

    /// Arithmetic keeps a pointer from outside in its block, so it leads neither to null nor into the watched one.
    pub(super) fn stay_in_foreign_block(&mut self, id: u32, origin: Expr, result: Expr, span: Span) {
        if self.program.rules.is_open && self.leads_outside(id) && origin.value().is_none() {
            let is_elsewhere =
                !self.is_own(origin).or(self.is_near_foreign_base(origin)).or(origin.equals(self.word(0)));
            let is_watched = Expr::bool(self.watches_foreign_block()).and(self.is_near_foreign_base(result));
            self.grant(is_elsewhere.implies(!is_watched.or(result.equals(self.word(0)))), span);
        }
    }

    fn holds_closing_zero(&mut self, location: &Location) -> Expr {
        let Location::Memory { access, address, ty } = location else { return Expr::bool(false) };
        if !self.has_foreign_strings() || !self.leads_outside(*access) || matches!(ty, Type::Pointer(..)) {
            return Expr::bool(false);
        }
        let end = self.get(Ghost::ForeignEnd);
        let size = self.program.types.size(ty).unwrap_or(1);
        let is_covered = Expr::any((0..size).map(|byte| (address.term() + self.word(byte)).equals(end)));
        Expr::all([self.get(Ghost::ForeignIsString), self.is_near_foreign_base(address.origin), is_covered])
    }

    pub(super) fn check_foreign_alive(&mut self, id: u32, pointer: Expr, span: Span) {
        if self.has_checks() && self.frees_foreign_blocks() && self.leads_outside(id) {
            let is_freed = self.is_foreign(pointer).and(self.get(Ghost::ForeignFreed));
            self.fail_if(is_freed, Check::Lifetime, span);
        }
    }

    /// Checks an access to `length` bytes that may be outside the program.
    pub(super) fn check_foreign_access(&mut self, id: u32, address: &Address, length: Expr, span: Span) {
        if !self.watches_foreign_block() || !self.leads_outside(id) {
            return;
        }
        let is_watched = self.is_foreign(address.origin);
        self.check_foreign_alive(id, address.origin, span);
        if self.has_foreign_strings() {
            self.check_string_access(address, length, is_watched, span);
        }
        self.check_extent(address, length, span);
        if let Some((count, list)) = self.program.command_line {
            let list = self.register(list).expr();
            let last = self.register(count).expr().resize(list.sort().width(), false);
            let position = (address.term() - list).binary(Op::BvLshr, self.word(self.model.word_bytes().ilog2()));
            let is_past = last.bv_lt(position, false);
            let is_in_list = Expr::bool(self.memory.tracking.in_argument_list.contains(&id));
            self.fail_if(Expr::all([is_in_list, address.origin.equals(list), is_past]), Check::Bounds, span);
        }
    }

    fn check_string_access(&mut self, address: &Address, length: Expr, is_watched: Expr, span: Span) {
        let end = self.get(Ghost::ForeignEnd);
        let is_string = is_watched.and(self.get(Ghost::ForeignIsString));
        let is_inside = |at: Expr| self.foreign_base().bv_leq(at, false).and(at.bv_leq(end, false));
        let starts_inside = is_inside(address.origin);
        let fits = is_inside(address.term()).and((length - self.word(1)).bv_leq(end - address.term(), false));
        let can_run_on =
            if self.is_scanning() { self.get(Ghost::ForeignOpened).or(!starts_inside) } else { Expr::bool(true) };
        let (overruns, is_fixed) = (Expr::all([is_string, can_run_on, !fits]), self.get(Ghost::ForeignIsFixed));
        self.fail_if(overruns.and(is_fixed), Check::Bounds, span);
        self.fail_if(overruns.and(!is_fixed), Check::Extent, span);
        if self.is_scanning() {
            // Saying that the scan stops in time spares the engines an invariant.
            self.grant(is_string.implies(fits), span);
        }
    }

    /// Checks and notes the release of what may be outside the program.
    pub(super) fn free_foreign(&mut self, id: u32, pointer: Expr, release: Release, span: Span) {
        if !self.watches_foreign_block() || !self.leads_outside(id) {
            return;
        }
        let is_watched = self.is_foreign(pointer);
        let was_freed = self.get(Ghost::ForeignFreed);
        let is_kept = self.get(Ghost::ForeignIsKept).and(Expr::bool(release != Release::Close));
        let is_invalid = Expr::any([was_freed, self.get(Ghost::ForeignIsFixed), is_kept]);
        let is_spared = Expr::bool(matches!(release, Release::Possible { .. })).and(is_invalid);
        self.fail_if(Expr::all([is_watched, is_invalid, !is_spared]), Check::Free, span);
        let mut statements = vec![self.set(Ghost::ForeignFreed, was_freed.or(is_watched.and(!is_spared)))];
        // A destructor may free what its argument leads to, and `realloc` keeps it.
        if release == Release::Free && !self.is_in_realloc() {
            let (is_outside, length) = (!self.is_own(pointer).or(pointer.equals(self.word(0))), self.word(MAX_LENGTH));
            statements.extend(self.vacate(|place| is_outside.and((place - pointer).bv_lt(length, false))));
        }
        self.record(statements, span);
    }
}
