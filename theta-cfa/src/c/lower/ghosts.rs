//! Ghost variables: what the automaton remembers about objects, though the program cannot read it.

use theta_core::automaton::Statement;
use theta_core::expr::{Expr, Sort, Var};
use theta_core::syntax::Span;
use theta_core::threads::ThreadId;

use super::{Lowerer, Note};
use crate::c::memory::{Object, alignment};
use crate::c::tree::VariableId;

/// One copy of an object, or all of it if it has no fixed address.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Block {
    pub object: Object,
    pub base: Option<u64>,
}

/// Blocks without a fixed address are too many to have variables of their own. A run picks one to watch, and since it
/// may pick any, an error in any is found.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Ghost {
    Live(Block),
    /// The size of an allocated block, if that is not a constant.
    Size(Block),
    /// Whether a function of another file has been given its address.
    Handed(Block),
    /// The same for a member, by the index of its loan.
    Lent(usize),
    /// What its real address has over ours, which is better aligned than it need be.
    Skew(Block),
    /// The same for all blocks without a fixed address.
    HeapSkew,
    /// What the upper bits of its real address have over ours. Only the watched block of the others has its own.
    Shift(Block),
    WatchedShift,
    HeapShift,
    /// Where it lies among the blocks, on a real machine.
    Rank(Block),
    WatchedRank,
    /// The address of a freed block, of the block that really has that address again or 0, and of the latest block.
    Vacated,
    Heir,
    Newest,
    /// Whether the vacated block is one that `realloc` has left in its place.
    IsInPlace,
    /// How many bytes the live blocks of the heap have that are without a fixed address.
    InUse,
    /// Which of its two addresses a local has now.
    Address(VariableId),
    /// The address of the watched block, or 0.
    WatchedBase,
    WatchedSize,
    WatchedLive,
    /// The id of the allocation on the stack that gave the watched block, or [`ON_HEAP`].
    WatchedSite,
    /// The number of the call that gave the watched block.
    WatchedOrigin,
    /// Whether a function without a body may have been given the watched block.
    WatchedHanded,
    /// The address of one byte that has no value, or 0, and a bit of that byte.
    Unset,
    UnsetBit,
    /// By address, the size of each block without a fixed one, whether it is gone, and its [`Ghost::WatchedSite`].
    Sizes,
    Gone,
    Sites,
    /// Whether the search for leaks takes a block to be lost, and the same by address for those without a fixed one.
    IsLost(Block),
    AreLost,
    /// One of two places in outside memory that hold the address of a block, or 0, and whether one has been
    /// in the watched outside block. With no block, they are about the watched one.
    Place(Option<Block>, u8),
    HasWatchedPlace(Option<Block>),
    /// Whether outside memory has been given an address whose place is not remembered.
    IsUnplaced,
    /// The base or origin of a block that is lost.
    Lost,
    /// Whether the program has written to `argv`.
    ArgumentsChanged,
    /// Of the watched outside block: where its address came from, whether the program has stored that address where
    /// outside code can put one too, and whether it has been freed.
    ForeignSource,
    ForeignStored,
    ForeignFreed,
    /// How many bytes it is known to have, or 0 while the program has seen it only as a `void *`.
    ForeignSize,
    /// Whether it is a string of `argv` or the environment.
    ForeignIsFixed,
    /// Whether the C library has made it for itself, so that `free` must not get it.
    ForeignIsKept,
    /// Whether it is a constant text of the C library.
    ForeignIsReadOnly,
    /// Whether it is a string, where its closing zero is, and whether the program has overwritten that.
    ForeignIsString,
    ForeignEnd,
    ForeignOpened,
    /// Of a thread: whether it has ended, and what it was given and has returned.
    Done(ThreadId),
    Argument(ThreadId),
    Result(ThreadId),
    /// Whether a thread has been started, if the call that does so can repeat.
    Started(ThreadId),
    /// Whether it has been joined or detached.
    Retired(ThreadId),
    /// The number of the ended thread whose number it really has, or 0.
    Predecessor(ThreadId),
}

pub(super) const ON_HEAP: u32 = 0;

pub(super) const RANK: Sort = Sort::BitVec(8);

impl Lowerer<'_> {
    pub(super) fn blocks(&self, object: Object) -> Vec<Block> {
        match &self.memory.objects[&object].bases[..] {
            [] => vec![Block { object, base: None }],
            bases => bases.iter().map(|&base| Block { object, base: Some(base) }).collect(),
        }
    }

    pub(super) fn ghost(&mut self, ghost: Ghost) -> Var {
        if let Some(&known) = self.ghosts.get(&ghost) {
            return known;
        }
        let word = self.word(0).sort();
        let of = |what: &str, block: Block| match block.object {
            Object::Variable(id) => format!("${what}({})", self.qualified_name(id, 0)),
            Object::Function(id) => format!("${what}({})", self.program.functions[id.0].name),
            _ => format!("${what}"),
        };
        let (name, sort) = match ghost {
            Ghost::Live(block) => (of("live", block), Sort::Bool),
            Ghost::Size(block) => (of("size", block), word),
            Ghost::Handed(block) => (of("handed", block), Sort::Bool),
            Ghost::Skew(block) => (of("skew", block), Sort::BitVec(self.skew_limit().ilog2())),
            Ghost::Lent(_) => ("$lent".into(), Sort::Bool),
            Ghost::InUse => ("$heap.in_use".into(), word),
            Ghost::HeapSkew => ("$heap.skew".into(), Sort::BitVec(self.skew_limit().ilog2())),
            Ghost::Shift(block) => (of("shift", block), word),
            Ghost::WatchedShift => ("$watched.shift".into(), word),
            Ghost::HeapShift => ("$heap.shift".into(), word),
            Ghost::Rank(block) => (of("rank", block), RANK),
            Ghost::WatchedRank => ("$watched.rank".into(), RANK),
            Ghost::Vacated => ("$vacated".into(), word),
            Ghost::Heir => ("$heir".into(), word),
            Ghost::Newest => ("$newest".into(), word),
            Ghost::IsInPlace => ("$in_place".into(), Sort::Bool),
            Ghost::Predecessor(thread) => (format!("$predecessor({thread})"), word),
            Ghost::Address(id) => (format!("&{}", self.qualified_name(id, 0)), word),
            Ghost::WatchedBase => ("$watched".into(), word),
            Ghost::WatchedSize => ("$watched.size".into(), word),
            Ghost::WatchedLive => ("$watched.live".into(), Sort::Bool),
            Ghost::WatchedSite => ("$watched.site".into(), word),
            Ghost::WatchedOrigin => ("$watched.origin".into(), word),
            Ghost::WatchedHanded => ("$watched.handed".into(), Sort::Bool),
            Ghost::ForeignIsKept => ("$foreign.is_kept".into(), Sort::Bool),
            Ghost::ForeignIsReadOnly => ("$foreign.is_read_only".into(), Sort::Bool),
            Ghost::Retired(thread) => (format!("$retired({thread})"), Sort::Bool),
            Ghost::Unset => ("$unset".into(), word),
            Ghost::UnsetBit => ("$unset.bit".into(), Sort::BitVec(3)),
            Ghost::Sizes => ("$sizes".into(), Sort::array(word, word)),
            Ghost::Gone => ("$gone".into(), Sort::array(word, Sort::Bool)),
            Ghost::Sites => ("$sites".into(), Sort::array(word, word)),
            Ghost::IsLost(block) => (of("is_lost", block), Sort::Bool),
            Ghost::Place(..) => ("$place".into(), word),
            Ghost::HasWatchedPlace(_) => ("$place.is_watched".into(), Sort::Bool),
            Ghost::IsUnplaced => ("$is_unplaced".into(), Sort::Bool),
            Ghost::AreLost => ("$are_lost".into(), Sort::array(word, Sort::Bool)),
            Ghost::ForeignSource => ("$foreign.source".into(), word),
            Ghost::ForeignStored => ("$foreign.stored".into(), Sort::Bool),
            Ghost::ForeignFreed => ("$foreign.freed".into(), Sort::Bool),
            Ghost::ForeignIsString => ("$foreign.is_string".into(), Sort::Bool),
            Ghost::ForeignSize => ("$foreign.size".into(), word),
            Ghost::ForeignIsFixed => ("$foreign.is_fixed".into(), Sort::Bool),
            Ghost::ForeignEnd => ("$foreign.end".into(), word),
            Ghost::ForeignOpened => ("$foreign.opened".into(), Sort::Bool),
            Ghost::ArgumentsChanged => ("$argv.changed".into(), Sort::Bool),
            Ghost::Done(thread) => (format!("$done({thread})"), Sort::Bool),
            Ghost::Argument(thread) => (format!("$argument({thread})"), word),
            Ghost::Result(thread) => (format!("$result({thread})"), word),
            Ghost::Started(thread) => (format!("$started({thread})"), Sort::Bool),
            Ghost::Lost => ("$lost".into(), word),
        };
        let var = self.graph.variable(name, sort, false);
        self.ghosts.insert(ghost, var);
        var
    }

    pub(super) fn get(&mut self, ghost: Ghost) -> Expr {
        self.ghost(ghost).expr()
    }

    pub(super) fn set(&mut self, ghost: Ghost, value: Expr) -> Statement {
        Statement::Assign(self.ghost(ghost), value)
    }

    /// Sets a flag if a condition holds.
    pub(super) fn raise(&mut self, flag: Ghost, condition: Expr) -> Statement {
        let is_up = self.get(flag).or(condition);
        self.set(flag, is_up)
    }

    /// Adds a step that traces leave out, since the program does not take it.
    pub(super) fn record(&mut self, statements: Vec<Statement>, span: Span) {
        if !statements.is_empty() {
            let notes = std::mem::replace(&mut self.notes, vec![Note::Ghost]);
            self.emit(statements, span);
            self.notes = notes;
        }
    }

    /// Adds such a step with a note, even if it has no statements.
    pub(super) fn record_with(&mut self, note: Note, statements: Vec<Statement>, span: Span) {
        let notes = std::mem::replace(&mut self.notes, vec![Note::Ghost, note]);
        self.emit(statements, span);
        self.notes = notes;
    }

    /// A value that the run chooses.
    pub(super) fn choice(&mut self, sort: Sort, span: Span) -> Expr {
        let choice = self.temporary(sort, false);
        self.record(vec![Statement::Havoc(choice)], span);
        choice.expr()
    }

    /// Lowers something that happens only if a condition on ghosts holds.
    pub(super) fn when(
        &mut self,
        condition: Expr,
        span: Span,
        then: impl FnOnce(&mut Self) -> theta_core::Result<()>,
    ) -> theta_core::Result<()> {
        let (inside, end) = (self.graph.place(), self.graph.place());
        let notes = std::mem::replace(&mut self.notes, vec![Note::Ghost]);
        self.fork(condition, inside, end, span);
        (self.at, self.notes) = (self.graph.if_reached(inside), Vec::new());
        if self.at.is_some() {
            then(self)?;
        }
        self.goto(end);
        (self.at, self.notes) = (self.graph.if_reached(end), notes);
        Ok(())
    }

    /// Skews are below this, so that a real address is still in the margin of its object.
    pub(super) fn skew_limit(&self) -> u64 {
        if self.program.rules.is_open { self.memory.margin / 2 } else { 256 }
    }

    /// What an object's real address has over ours.
    pub(super) fn skew(&mut self, block: Block) -> Expr {
        let (alignment, ghost) = match block.base {
            Some(_) => (alignment(block.object, self.program), Ghost::Skew(block)),
            None => (self.model.largest_alignment(), Ghost::HeapSkew),
        };
        if alignment >= self.skew_limit() || matches!(block.object, Object::Function(_)) {
            return self.word(0);
        }
        let steps = self.get(ghost).resize((self.skew_limit() / alignment).ilog2(), false);
        steps.resize(self.word(0).sort().width(), false) * self.word(alignment)
    }

    /// The statements that give the ghosts their first values.
    pub(super) fn clear_ghosts(&mut self) -> Vec<Statement> {
        let mut statements = Vec::new();
        for (ghost, var) in self.ghosts.clone() {
            match ghost {
                Ghost::Live(block) => {
                    statements.push(Statement::Assign(var, Expr::bool(matches!(block.object, Object::Variable(_)))));
                }
                Ghost::Address(id) => {
                    let bases = &self.memory.objects[&Object::Variable(id)].bases;
                    let first = var.expr().equals(self.word(0)).ite(self.word(bases[0]), self.word(bases[1]));
                    statements.push(Statement::Assign(var, first));
                }
                Ghost::Skew(_) | Ghost::UnsetBit | Ghost::Sizes | Ghost::Gone | Ghost::Sites => {}
                Ghost::AreLost | Ghost::HeapSkew | Ghost::Rank(_) => {}
                Ghost::Shift(_) | Ghost::WatchedShift | Ghost::HeapShift => {}
                Ghost::ForeignEnd => statements.push(Statement::Assume(self.bounds_of_closing_zero(var.expr()))),
                _ => statements.push(Statement::Assign(var, Expr::zero(var.sort()))),
            }
        }
        statements
    }
}
