//! Comparisons of addresses whose result C leaves to the compiler and the allocator.
//!
//! The automaton has one layout, in which no address is used twice and no two objects touch. On a real machine objects
//! lie in any order, and two pointers with different origins can be equal.

use theta_core::automaton::Statement;
use theta_core::expr::{Expr, Sort};
use theta_core::syntax::Span;

use super::ghosts::{Block, Ghost, RANK};
use super::{Lowerer, Note};
use crate::c::doubt::Doubt;
use crate::c::memory::{Object, Offsets};
use crate::c::operators;
use crate::c::rules::Check;
use crate::c::tree::{Operator, Storage};

impl Lowerer<'_> {
    /// The result of the comparison with this id on a real machine, given its result in our layout.
    pub(super) fn compare_addresses(
        &mut self,
        id: u32,
        operator: Operator,
        sides: [Expr; 2],
        ours: Expr,
        span: Span,
    ) -> Expr {
        let pointees = self.pointees(id);
        if self.memory.tracking.thread_comparisons.contains(&id) && !self.is_in_our_code() {
            return operators::binary(operator, self.predecessor(sides[0]), self.predecessor(sides[1]), false);
        } else if pointees.is_empty() || self.is_in_our_code() {
            return ours;
        }
        let real = match operator {
            Operator::Equal => ours.or(self.coincide(&pointees, sides, span)),
            Operator::NotEqual => ours.and(!self.coincide(&pointees, sides, span)),
            _ => self.in_any_order(&pointees, operator, sides, ours),
        };
        if real != ours {
            self.record_with(Note::Layout(!real.equals(ours)), Vec::new(), span);
        }
        if matches!(operator, Operator::Equal | Operator::NotEqual) {
            return real;
        }
        self.in_any_order_on_heap(&pointees, sides, real, span)
    }

    pub(super) fn is_in_our_code(&self) -> bool {
        self.is_in_range || self.program.functions[self.frame.function.0].is_library
    }

    /// Of the blocks without a fixed address only the watched one has a rank, which does not give every order of three.
    fn in_any_order_on_heap(
        &mut self,
        pointees: &[(Block, Offsets)],
        sides: [Expr; 2],
        ranked: Expr,
        span: Span,
    ) -> Expr {
        let Some(&(watched, _)) =
            pointees.iter().find(|(block, _)| block.base.is_none() && self.is_on_heap(block.object))
        else {
            return ranked;
        };
        let are_apart = self.belongs(sides[0], watched).xor(self.belongs(sides[1], watched));
        let have_no_fixed_address = Expr::all(sides.map(|side| self.has_no_fixed_address(side)));
        self.any_value_if(have_no_fixed_address.and(are_apart), ranked, Doubt::Layout, span)
    }

    /// Each block has a rank that the run has chosen, and ranks count before addresses.
    fn in_any_order(
        &mut self,
        pointees: &[(Block, Offsets)],
        operator: Operator,
        sides: [Expr; 2],
        ours: Expr,
    ) -> Expr {
        if matches!(pointees, [(Block { base: Some(_), .. }, _)]) {
            return ours;
        }
        let [left, right] = sides.map(|pointer| {
            let blocks = pointees.iter().filter(|(block, _)| block.object != Object::Outside);
            blocks.fold(Expr::zero(RANK), |otherwise, &(block, _)| {
                let rank = self.get(if block.base.is_some() { Ghost::Rank(block) } else { Ghost::WatchedRank });
                self.belongs(pointer, block).ite(rank, otherwise)
            })
        });
        let is_by_rank = Expr::all([self.is_own(sides[0]), self.is_own(sides[1]), !left.equals(right)]);
        is_by_rank.ite(operators::binary(operator, left, right, false), ours)
    }

    /// Whether two pointers are equal though their addresses in our layout differ.
    fn coincide(&mut self, pointees: &[(Block, Offsets)], [left, right]: [Expr; 2], span: Span) -> Expr {
        let (mut must, mut may) = (Vec::new(), Vec::new());
        for (one, other) in [(left, right), (right, left)] {
            if pointees.iter().any(|(block, _)| self.memory.tracking.reusable.contains(&block.object)) {
                must.push(self.is_reused(one, other));
            }
            may.push(self.are_in_like_literals(pointees, one, other));
            may.push(self.may_be_neighbours(pointees, one, other));
            may.push(self.may_share_a_frame(pointees, one, other));
        }
        // A run uses one address again, and does not follow the old pointer into a block that `realloc` has left in place.
        self.doubt_if(Expr::any(must.clone()), Doubt::Reuse, span);
        let may = Expr::any(may);
        must.extend((!may.is_false()).then(|| may.and(self.choice(Sort::Bool, span))));
        Expr::any(must)
    }

    /// Whether `old` is in the block whose address was used again, and `new` at the same place in its heir.
    fn is_reused(&mut self, old: Expr, new: Expr) -> Expr {
        let (offset, heir) = (old - self.get(Ghost::Vacated), self.get(Ghost::Heir));
        let is_near = offset.bv_lt(self.word(self.memory.margin), false);
        Expr::all([!heir.equals(self.word(0)), is_near, new.equals(heir + offset)])
    }

    /// A compiler or a linker may let a literal be the end of another.
    fn are_in_like_literals(&mut self, pointees: &[(Block, Offsets)], short: Expr, long: Expr) -> Expr {
        let program = self.program;
        let literal = |&(block, _): &(Block, Offsets)| match block.object {
            Object::Variable(id) => match &program.variables[id.0].storage {
                Storage::Literal(bytes) => Some((block, block.base?, bytes)),
                _ => None,
            },
            _ => None,
        };
        let (literals, mut cases) = (Vec::from_iter(pointees.iter().filter_map(literal)), Vec::new());
        for &(block, base, text) in &literals {
            for &(_, host, whole) in literals.iter().filter(|other| other.1 != base && other.2.ends_with(text)) {
                let end = self.word(host + (whole.len() - text.len()) as u64);
                cases.push(self.belongs(short, block).and(long.equals(end + (short - self.word(base)))));
            }
        }
        Expr::any(cases)
    }

    /// The pointer just past one variable may be that of another.
    fn may_be_neighbours(&mut self, pointees: &[(Block, Offsets)], end: Expr, start: Expr) -> Expr {
        let (mut ends, mut starts) = (Vec::new(), Vec::new());
        let variables = Vec::from_iter(pointees.iter().filter(|(block, _)| self.is_fixed_variable(*block)));
        for &&(block, offsets) in variables.iter().filter(|_| variables.len() > 1) {
            let (base, size) = self.extent_of(block);
            starts.push(start.equals(base));
            if !self.always_fits(block, offsets, self.word(1)) {
                ends.push(end.equals(base + size).and(!start.equals(base)));
            }
        }
        Expr::any(ends).and(Expr::any(starts))
    }

    /// Where a local has been, any other may be.
    fn may_share_a_frame(&mut self, pointees: &[(Block, Offsets)], old: Expr, new: Expr) -> Expr {
        let is_local = |&&(block, _): &&(Block, Offsets)| match block.object {
            Object::Variable(id) => matches!(self.program.variables[id.0].storage, Storage::Automatic(_)),
            Object::Heap(_) => !self.is_on_heap(block.object),
            _ => false,
        };
        let locals = Vec::from_iter(pointees.iter().filter(is_local).copied());
        let has_ended =
            self.any_pointee(&locals, old, |this, block, _| this.is_dead(block).and(!this.belongs(new, block)));
        let is_in_local = locals.iter().map(|&(block, _)| match block.base {
            Some(_) => self.belongs(new, block),
            None => self.has_no_fixed_address(new),
        });
        has_ended.and(Expr::any(Vec::from_iter(is_in_local)))
    }

    fn is_fixed_variable(&self, block: Block) -> bool {
        matches!(block.object, Object::Variable(_)) && block.base.is_some()
    }

    /// Lets a new block of the heap take the address of the one that was vacated. A run does so once.
    pub(super) fn note_heir(&mut self, base: Expr, span: Span) {
        let inherits = self.choose_before_reuse(span).and(!self.get(Ghost::Vacated).equals(self.word(0)));
        let heir = inherits.ite(base, self.get(Ghost::Heir));
        let statements = vec![self.set(Ghost::Heir, heir), self.set(Ghost::Newest, base)];
        self.record(statements, span);
    }

    /// Lets a freed block be the one whose address is used again. The block that `realloc` gives may have it already.
    pub(super) fn note_vacancy(&mut self, pointer: Expr, span: Span) {
        let is_picked = self.choose_before_reuse(span).and(self.is_own(pointer));
        let vacated = is_picked.ite(pointer, self.get(Ghost::Vacated));
        let mut statements = vec![self.set(Ghost::Vacated, vacated)];
        if self.is_in_realloc() {
            let stays = is_picked.and(self.choice(Sort::Bool, span));
            let heir = stays.ite(self.get(Ghost::Newest), self.get(Ghost::Heir));
            statements.extend([self.raise(Ghost::IsInPlace, stays), self.set(Ghost::Heir, heir)]);
        }
        self.record(statements, span);
    }

    pub(super) fn is_in_realloc(&self) -> bool {
        let function = &self.program.functions[self.frame.function.0];
        function.is_library && function.name.ends_with("realloc")
    }

    /// Whether an error counts in this run. After `realloc` has left a block in its place, the old pointer is as good as the
    /// new one, which we cannot follow. The run in which the block has moved finds those that are errors.
    pub(super) fn can_be_blamed(&mut self, check: Check) -> Expr {
        let is_doubtful = matches!(check, Check::Lifetime | Check::Free | Check::Leak);
        if is_doubtful && !self.memory.tracking.reusable.is_empty() {
            !self.get(Ghost::IsInPlace)
        } else {
            Expr::bool(true)
        }
    }

    fn choose_before_reuse(&mut self, span: Span) -> Expr {
        self.choice(Sort::Bool, span).and(self.get(Ghost::Heir).equals(self.word(0)))
    }

    /// Gives a rank to a block that is watched from now on. A block that has one stays watched, so the order never changes.
    pub(super) fn rank_watched_block(&mut self, is_picked: Expr, span: Span) -> Vec<Statement> {
        if !self.memory.tracking.orders_heap {
            return Vec::new();
        }
        let (rank, old) = (self.choice(RANK, span), self.get(Ghost::WatchedRank));
        let is_unranked = old.equals(Expr::zero(RANK));
        vec![Statement::Assume(is_picked.implies(is_unranked)), self.set(Ghost::WatchedRank, is_picked.ite(rank, old))]
    }
}
