//! The checked program: typed expressions with every conversion explicit, in flat code with labels.
//!
//! Only scalars are values here. A struct is passed, returned and copied through its address.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use theta_core::syntax::Span;
use theta_core::threads::ThreadId;

use super::rules::{Check, Rules};
pub(crate) use super::types::VariableId;
use super::types::{BitField, Qualifiers, Signature, Type, Types};

/// An index in [`Program::functions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct FunctionId(pub usize);

/// A place in the code of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Label(pub usize);

/// A block of a function, as an index in [`Body::blocks`]. The locals of a block die when it is left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct BlockId(pub usize);

impl BlockId {
    /// The block of the parameters and the outermost locals.
    pub const FUNCTION: BlockId = BlockId(0);
}

/// How long a variable lives, and what it holds at first.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Storage {
    /// A local or parameter, arbitrary at first.
    Automatic(FunctionId),
    /// Zero before its initialiser runs.
    Static,
    /// Defined in another file, so arbitrary.
    Extern,
    /// A string literal, with its bytes.
    Literal(Arc<[u8]>),
}

/// A variable of the program, or one that the checker introduced, whose name starts with `$`.
#[derive(Clone)]
pub(crate) struct Variable {
    pub name: String,
    pub ty: Type,
    pub qualifiers: Qualifiers,
    pub storage: Storage,
    /// For a local, the block in which it lives.
    pub block: BlockId,
    /// Whether other files can name it.
    pub is_exported: bool,
    /// Whether a function writes it that may run at any time, as an interrupt handler does.
    pub has_handler: bool,
    /// Whether a function writes it that only other files call, as a library calls its hooks.
    pub has_hook: bool,
    /// Whether it has an address: it is an aggregate, or `&` is applied to it.
    pub in_memory: bool,
    /// How many places in the text assign to it, its initialiser and jumps past that included.
    pub assignments: u32,
    /// Whether the checked code names it.
    pub is_used: bool,
    /// The local that was declared last before this one and is still in scope.
    pub outer: Option<VariableId>,
    /// For a global, where in the text it comes into scope.
    pub visible_from: u32,
    /// Whether it is a static of which each thread has its own.
    pub is_thread_local: bool,
    /// The thread whose copy it is.
    pub thread: ThreadId,
}

impl Variable {
    /// Whether it is one of the pointers that the C library defines.
    fn is_the_librarys(&self) -> bool {
        crate::words::is_listed("stdin stdout stderr environ __environ optarg _impure_ptr", &self.name)
    }

    /// Whether the program uses it, and other files can too: by its name, or by calling a hook.
    pub fn is_shared_with_other_files(&self) -> bool {
        self.is_used && (self.is_exported || self.has_hook || self.storage == Storage::Extern)
    }

    /// Whether a compiler puts it in memory that cannot be written.
    pub fn is_read_only(&self) -> bool {
        match self.storage {
            Storage::Literal(_) => true,
            Storage::Automatic(_) => false,
            Storage::Static | Storage::Extern => self.qualifiers.is_const,
        }
    }
}

/// An arithmetic or bitwise operator, or a comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    BitAnd,
    BitOr,
    BitXor,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
}

impl Operator {
    pub fn is_comparison(self) -> bool {
        use Operator::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
        matches!(self, Less | LessOrEqual | Greater | GreaterOrEqual | Equal | NotEqual)
    }
}

/// An operator with one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unary {
    Negate,
    Complement,
    Not,
    /// To the type of the expression.
    Convert,
    Absolute,
    SquareRoot,
    Floor,
    Ceiling,
    Truncate,
    RoundAway,
    RoundEven,
    SignBit,
    /// Keeps this many bits.
    Narrow(u8),
}

/// What is known of the index in [`Kind::Offset`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    /// Nothing.
    Any,
    /// It is from 0 to this, or the program leaves an array.
    UpTo(u64),
    /// It selects a member of a struct.
    Member,
    /// It selects the last member of a struct. If that is an array, it may run on past its length.
    LastMember,
}

/// How a block is given back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Release {
    Free,
    /// By `fclose`, `munmap` or the like, so it must be one that the C library has made for itself.
    Close,
    /// By a function without a body, which may also leave it alone, and does if `free` could not take it. Unless it
    /// `takes_own`, it frees only blocks from outside.
    Possible {
        takes_own: bool,
    },
}

/// What an expression does. The first three kinds are places.
#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Variable(VariableId),
    Dereference(Box<Expression>),
    /// Some bits of a place of an unsigned type.
    Bits(Box<Expression>, BitField),
    /// The bits of an integer or pointer, or those of a float in the layout of IEEE 754.
    Constant(u128),
    Address(VariableId),
    Function(FunctionId),
    /// A pointer plus `scale` bytes times a `long`.
    Offset {
        pointer: Box<Expression>,
        index: Box<Expression>,
        scale: i64,
        reach: Reach,
    },
    Unary(Unary, Box<Expression>),
    /// The operands have one type, except those of a shift. A comparison has type `_Bool`.
    Binary(Operator, Box<Expression>, Box<Expression>),
    And(Box<Expression>, Box<Expression>),
    Or(Box<Expression>, Box<Expression>),
    Conditional(Box<Expression>, Box<Expression>, Box<Expression>),
    /// Each in turn, with the value of the last.
    Sequence(Vec<Expression>),
    Assign {
        place: Box<Expression>,
        value: Box<Expression>,
        yields_old: bool,
    },
    /// What the place of the nearest enclosing assignment holds.
    Old,
    Call(Box<Expression>, Vec<Expression>),
    /// Statements, then a value unless the type is `void`.
    Block(Vec<Instruction>, Option<Box<Expression>>),
    /// Any value: the result of this function without a body, or one that no harness can choose.
    Arbitrary(Option<FunctionId>),
    /// Fresh memory of some size. It is on the heap, unless it dies with a block.
    Allocate {
        size: Box<Expression>,
        zeroed: bool,
        dies_with: Option<BlockId>,
    },
    Free(Box<Expression>, Release),
    /// The size of the allocated block that starts at an address.
    BlockSize(Box<Expression>),
    /// An `int`: what a function says of the string literal that starts at an address, or -1. That is always allowed,
    /// since it is only a short cut.
    OfLiteral(Box<Expression>, fn(&[u8]) -> Option<usize>),
    /// A `long` that must be from 0 to below a length.
    Index {
        value: Box<Expression>,
        length: Box<Expression>,
    },
    /// A pointer that must be a multiple of this many bytes.
    Aligned(Box<Expression>, u64),
    /// Checks an access to `size` bytes.
    Range {
        pointer: Box<Expression>,
        size: Box<Expression>,
        writes: bool,
    },
    /// Checks that a pointer does not lead to an object whose life has ended.
    Alive(Box<Expression>),
    /// Checks that `size` bytes have been set.
    Set {
        pointer: Box<Expression>,
        size: Box<Expression>,
    },
    /// Says that a pointer from outside leads to `size` bytes.
    Promise {
        pointer: Box<Expression>,
        size: Box<Expression>,
    },
    /// A use of `size` bytes, or with none of the whole object, that can race and has no other effect.
    Touch {
        pointer: Box<Expression>,
        size: Option<Box<Expression>>,
        writes: bool,
    },
    /// An expression whose accesses a [`Kind::Range`] has checked.
    InRange(Box<Expression>),
    /// An expression that neither fails nor ends a run, whatever its operands are, such as a condition of a witness.
    Total(Box<Expression>),
    /// A value or some steps that cover what the library computes, and are otherwise arbitrary.
    Guess(Box<Expression>),
    /// Checks that every live block of the heap can be reached. At the head of a loop that counts up or down to a bound,
    /// these are the counter and the bound: the loop ends, and needs no check, unless one of them has an address.
    FindLeaks(Vec<VariableId>),
    /// What a function that is defined elsewhere may do with these arguments. One of the C library uses nothing else,
    /// and keeps none of them.
    Unknown {
        arguments: Vec<Handed>,
        is_library: bool,
    },
    /// Makes a whole variable zero or arbitrary.
    Reset {
        variable: VariableId,
        zeroed: bool,
    },
    /// Makes the whole object that a pointer points into arbitrary.
    Clobber(Box<Expression>),
    /// Makes `size` bytes from a pointer arbitrary, or else its whole object. The first `set` of them count as set.
    Receive {
        pointer: Box<Expression>,
        size: Option<Box<Expression>>,
        set: Box<Expression>,
    },
    /// Ends the run unless the condition holds.
    Assume(Box<Expression>),
    /// Stores the number of a new thread in a place, and starts that thread.
    Spawn {
        handle: Box<Expression>,
        routine: Box<Expression>,
        argument: Box<Expression>,
    },
    /// Waits for the end of the thread with a number, and gives its result.
    Join(Box<Expression>),
    /// Uses up the number of a thread, which can be joined or detached only once.
    Retire(Box<Expression>),
    /// The number of the first thread whose number a thread has been given again, or else its own.
    Predecessor(Box<Expression>),
    /// The run needs more than the model of threads has room for, so no proof can cover it.
    PastLimit,
    /// Ends the thread with a result.
    ExitThread(Box<Expression>),
    /// The number of the running thread, from 1.
    OwnThread,
    BeginAtomic,
    EndAtomic,
    /// Waits for a condition and stores a value, in one step. Both may read the place. Unless it `blocks`, the thread may
    /// also go on without the condition.
    When {
        place: Box<Expression>,
        condition: Box<Expression>,
        value: Box<Expression>,
        blocks: bool,
    },
    /// Ends the run, as `abort` does.
    Halt,
    /// An error of this kind.
    Violate(Check),
    /// A construct that is refused with this message, unless no run can come here.
    Refuse(String),
}

/// An argument of a function that is defined elsewhere.
#[derive(Clone, Debug)]
pub(crate) struct Handed {
    pub value: Expression,
    pub access: Access,
}

/// What a function may do with the object that an argument points into. What that points to may be written in any case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Reads,
    /// It only reads, but may return a pointer through which the program then writes.
    Shows,
    /// It may write all of it, which then counts as set.
    Fills,
    /// It may write this many bytes from the pointer on, or else all of it, but is not taken to set them.
    Changes(Option<u64>),
}

/// A typed expression.
#[derive(Clone, Debug)]
pub(crate) struct Expression {
    pub kind: Kind,
    pub ty: Type,
    pub span: Span,
    /// Tells expressions apart. A clone keeps it.
    pub id: u32,
    /// Whether evaluating it may take steps: it writes, calls, branches or can end the run. Run-time errors do not count.
    pub has_effects: bool,
}

/// The operands of a kind, by shared or by mutable reference.
macro_rules! operands {
    ($kind:expr, $($mutable:tt)?) => {
        match $kind {
            Kind::Dereference(a) | Kind::Bits(a, _) | Kind::Unary(_, a) | Kind::Clobber(a) | Kind::Assume(a) => vec![a],
            Kind::Free(a, _) | Kind::BlockSize(a) | Kind::Aligned(a, _) | Kind::InRange(a) | Kind::Guess(a) => vec![a],
            Kind::Allocate { size: a, .. } | Kind::Total(a) | Kind::Join(a) | Kind::ExitThread(a) => vec![a],
            Kind::Index { value: a, length: b } | Kind::Range { pointer: a, size: b, .. } => vec![a, b],
            Kind::Receive { pointer, size: Some(size), set } => vec![pointer, size, set],
            Kind::Receive { pointer, size: None, set } => vec![pointer, set],
            Kind::Touch { pointer, size: Some(size), .. } => vec![pointer, size],
            Kind::Predecessor(a) | Kind::Alive(a) | Kind::Retire(a) | Kind::OfLiteral(a, _) => vec![a],
            Kind::Promise { pointer, size } | Kind::Set { pointer, size } => vec![pointer, size],
            Kind::Touch { pointer, size: None, .. } => vec![pointer],
            Kind::Unknown { arguments, .. } => arguments.into_iter().map(|each| &$($mutable)? each.value).collect(),
            Kind::Offset { pointer: a, index: b, .. } | Kind::Assign { place: a, value: b, .. } => vec![a, b],
            Kind::Binary(_, a, b) | Kind::And(a, b) | Kind::Or(a, b) => vec![a, b],
            Kind::Conditional(a, b, c) | Kind::When { place: a, condition: b, value: c, .. } => vec![a, b, c],
            Kind::Spawn { handle, routine, argument } => vec![handle, routine, argument],
            Kind::Sequence(items) => items.into_iter().collect(),
            Kind::Call(callee, arguments) => std::iter::once(&$($mutable)? **callee).chain(arguments).collect(),
            Kind::Block(_, Some(value)) => vec![value],
            _ => Vec::new(),
        }
    };
}

impl Kind {
    /// The operands, without the statements of a block.
    pub fn operands(&self) -> Vec<&Expression> {
        operands!(self,)
    }

    pub fn operands_mut(&mut self) -> Vec<&mut Expression> {
        operands!(self, mut)
    }
}

/// A step of flat code.
#[derive(Clone, Debug)]
pub(crate) enum Instruction {
    Evaluate(Expression),
    /// An assignment that is the initialiser of this local.
    Initialize(VariableId, Expression),
    Label(Label),
    Goto(Label),
    Branch(Expression, Label, Label),
    Return(Option<Expression>, Span),
    /// The head of a loop statement, with the innermost local in scope.
    LoopHead(Span, Option<VariableId>),
    /// Makes the locals of this entry in [`Body::bypassed`] arbitrary.
    Refresh(usize),
    /// Leaves blocks, as this entry in [`Body::exits`] says.
    Leave(usize),
}

/// The definition of a function.
#[derive(Clone, Default)]
pub(crate) struct Body {
    /// A struct arrives as a pointer to it, and the address for a struct result comes first.
    /// The arguments for `...` lie in memory, and their address comes last.
    pub parameters: Vec<VariableId>,
    pub locals: Vec<VariableId>,
    pub code: Vec<Instruction>,
    /// Sets of locals whose declarations a jump passes.
    pub bypassed: Vec<Vec<VariableId>>,
    /// The stretches of text that can run more than once in a call.
    pub cycles: Vec<Span>,
    /// For each block, the one around it.
    pub blocks: Vec<BlockId>,
    /// The block from which a jump starts, and the one in which it arrives.
    pub exits: Vec<(BlockId, BlockId)>,
}

impl Body {
    /// Whether a block is `outer` or lies in it.
    pub fn encloses(&self, outer: BlockId, mut block: BlockId) -> bool {
        while block.0 > outer.0 {
            block = self.blocks[block.0];
        }
        block == outer
    }
}

/// A function that the program declares.
#[derive(Clone)]
pub(crate) struct Function {
    pub name: String,
    pub signature: Arc<Signature>,
    /// Present if the program can call it, other than directly and without a definition.
    pub body: Option<Body>,
    pub is_defined: bool,
    pub never_returns: bool,
    /// The positions of the arguments that its attribute `nonnull` names.
    pub needed_pointers: Vec<usize>,
    /// The position of the argument that it frees, if an allocator's attribute says so.
    pub freed_argument: Option<usize>,
    /// Whether its definition is ours, so that its spans are not in the user's text.
    pub is_library: bool,
    /// Whether a header of the C library declares it.
    pub is_from_c_library: bool,
    /// The thread whose copy it is.
    pub thread: ThreadId,
}

impl Function {
    pub fn declared(name: &str, signature: Arc<Signature>) -> Self {
        Function {
            name: name.into(),
            signature,
            body: None,
            is_defined: false,
            never_returns: false,
            needed_pointers: Vec::new(),
            freed_argument: None,
            is_library: false,
            is_from_c_library: false,
            thread: 0,
        }
    }
}

/// A thread with copies of its own of the functions that it can call.
pub(crate) struct Instance {
    /// The function with which it starts, as the program names it.
    pub routine: FunctionId,
    /// Its copy of each function. The first thread uses the originals.
    pub copies: FxHashMap<FunctionId, FunctionId>,
    /// Whether it stands for any number of threads.
    pub is_crowd: bool,
}

/// The threads that one [`Kind::Spawn`] can start with one routine.
#[derive(Default)]
pub(crate) struct Pool {
    pub threads: Vec<ThreadId>,
    /// Whether it may be used more often than it has threads.
    pub repeats: bool,
}

/// The variables that keep what a call without a body was last given: a callback, and the data for one of its parameters.
pub(crate) struct Registration {
    pub callback: VariableId,
    pub data: VariableId,
    pub parameter: usize,
}

/// A checked program.
pub(crate) struct Program {
    pub rules: Rules,
    pub types: Types,
    pub variables: Vec<Variable>,
    pub functions: Vec<Function>,
    /// A function of ours, which runs the initialisers of statics and then the entry function.
    pub start: FunctionId,
    pub entry: FunctionId,
    /// The variables that keep `argc` and `argv`.
    pub command_line: Option<(VariableId, VariableId)>,
    pub registrations: Vec<Registration>,
    /// In the product with a witness, the number of the segment that a run is in.
    pub segment: Option<VariableId>,
    /// No expression of the first thread has a higher id. Each further thread has as many ids after those.
    pub last_id: u32,
    /// The steps of the start function that give thread-local variables their first values.
    pub thread_initializers: Vec<Expression>,
    /// Empty until `staffing` has made copies for the threads.
    pub threads: Vec<Instance>,
    /// By expression id and routine.
    pub pools: FxHashMap<(u32, FunctionId), Pool>,
}

impl Program {
    /// A thread's copy of a function.
    pub fn copy_of(&self, function: FunctionId, thread: ThreadId) -> FunctionId {
        self.threads.get(thread).and_then(|instance| instance.copies.get(&function)).copied().unwrap_or(function)
    }

    /// The thread whose code holds the expression with an id.
    pub fn thread_of(&self, id: u32) -> ThreadId {
        match self.variables.get((u32::MAX - id) as usize) {
            Some(parameter) => parameter.thread,
            None => (id.saturating_sub(1) / self.last_id.max(1)) as usize,
        }
    }

    /// Whether other files supply a pointer without a call: to the entry function, or in a variable of theirs.
    pub fn takes_pointers_from_other_files(&self) -> bool {
        let entry = &self.functions[self.entry.0];
        let leads_to_data = |ty: &Type| ty.pointee().is_some_and(|ty| self.types.size(ty).is_some());
        let is_supplied = |variable: &Variable| {
            variable.storage == Storage::Extern
                && variable.is_used
                && !variable.is_the_librarys()
                && leads_to_data(&variable.ty)
        };
        (entry.name != "main" && entry.signature.parameters.iter().any(leads_to_data))
            || self.variables.iter().any(is_supplied)
    }

    pub fn is_crowd(&self, thread: ThreadId) -> bool {
        self.threads.get(thread).is_some_and(|instance| instance.is_crowd)
    }

    /// Whether an expression is a place with an address, other than a bit-field.
    pub fn is_in_memory(&self, place: &Expression) -> bool {
        match place.kind {
            Kind::Variable(id) => self.variables[id.0].in_memory,
            _ => matches!(place.kind, Kind::Dereference(_)),
        }
    }

    /// The qualifiers of a place.
    pub fn qualifiers(&self, place: &Expression) -> Qualifiers {
        match &place.kind {
            Kind::Variable(id) => self.variables[id.0].qualifiers,
            Kind::Dereference(pointer) => pointer.ty.pointee_qualifiers(),
            Kind::Bits(container, _) => self.qualifiers(container),
            _ => Qualifiers::default(),
        }
    }
}
