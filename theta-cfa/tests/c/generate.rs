//! Random C programs whose behaviour gcc defines (with `-fwrapv`), over every integer type, casts, arrays, structs,
//! unions, bit-fields, pointers, calls and all kinds of statement.

use fastrand::Rng;

const TYPES: &[&str] = &[
    "_Bool",
    "char",
    "signed char",
    "unsigned char",
    "short",
    "unsigned short",
    "int",
    "unsigned",
    "long",
    "unsigned long",
    "long long",
    "unsigned long long",
];

const CONSTANTS: &[&str] = &[
    "0",
    "1",
    "2",
    "3",
    "7",
    "-1",
    "-5",
    "127",
    "128",
    "255",
    "'\\377'",
    "32767",
    "65535",
    "0x7fffffff",
    "0x80000000",
    "2147483648",
    "4294967295u",
    "-2147483647",
    "1L",
    "3UL",
    "0xffffffffffLL",
    "-1ULL",
    "017",
    "sizeof(struct outer)",
];

/// A program without its `main`. Its function `run` takes the `inputs`, and leaves results in the `outputs`.
pub struct Program {
    pub text: String,
    pub inputs: Vec<i32>,
    pub outputs: Vec<String>,
}

struct Generator {
    random: Rng,
    /// Whether to use arrays, structs and pointers.
    has_memory: bool,
    has_loops: bool,
    locals: Vec<String>,
    /// How many functions have been defined.
    functions: usize,
    names: usize,
}

pub fn program(seed: u64, statements: usize, has_loops: bool) -> Program {
    let mut generator = Generator {
        random: Rng::with_seed(seed),
        has_memory: !seed.is_multiple_of(3),
        has_loops,
        locals: Vec::new(),
        functions: 0,
        names: 0,
    };
    let [a, b, c, element, cell] = [(); 5].map(|()| generator.pick(TYPES));
    let (narrow, wide) = (generator.random.u32(1..9), generator.random.u32(1..33));
    let (length, packed) =
        ([3, 5, 40][generator.random.usize(..3)], generator.pick(&["", "", "__attribute__((packed))"]));
    let mut text = format!(
        "void *memcpy(void *, const void *, __SIZE_TYPE__), *memmove(void *, const void *, __SIZE_TYPE__);
void *memset(void *, int, __SIZE_TYPE__), *calloc(__SIZE_TYPE__, __SIZE_TYPE__);
enum {{ N = {length} }};
typedef {element} element;
struct inner {{ {a} a; element e; {b} b[2]; }};
struct {packed} flags {{ {c} c; int narrow : {narrow}; unsigned wide : {wide}; _Bool bit : 1; }};
struct outer {{ {cell} first; struct inner in; struct flags f; }};
union pun {{ unsigned long long whole; int half[2]; unsigned short quarter[4]; signed char byte[8]; }} u = {{ 0x0123456789abcdef }};
struct outer s = {{ 1, 2, 3, .f.wide = 1 }}, t[2] = {{ [1] = {{ .in.b = {{ 4, 5 }}, 6 }} }}, *sp = &s;
element array[N] = {{ 1, 0, 1 }}, lone, *p = &lone, *heap;
short grid[2][3] = {{ 1, 2, 3, 4 }};
struct inner twist(struct inner v, int k) {{ v.a += k; v.b[k & 1] ^= v.e; return v; }}
int fold(int n, int x) {{ int kept[2] = {{ x, n }}; return n <= 0 ? x : fold(n - 1, x * 3 + n) - kept[n & 1]; }}
"
    );
    let mut outputs: Vec<String> = (0..4).map(|index| format!("g{index}")).collect();
    for name in &outputs {
        text += &format!("{} {name} = {};\n", generator.pick(TYPES), generator.pick(CONSTANTS));
    }
    let (result, first, second) = (generator.pick(TYPES), generator.pick(TYPES), generator.pick(TYPES));
    for index in 0..2 {
        generator.locals = vec!["x".into(), "y".into(), "calls".into()];
        let (body, value) = (generator.block(1, 2), generator.value(2));
        text +=
            &format!("{result} f{index}({first} x, {second} y) {{\nstatic int calls = 1;\n{body}return {value};\n}}\n");
        generator.functions += 1;
    }
    generator.locals = vec!["x".into(), "y".into(), "z".into()];
    let setup = if generator.has_memory { "heap = calloc(4, sizeof *heap);\n" } else { "" };
    let body = generator.block(2, statements);
    text += &format!(
        "void run(int x, {} y, {} z) {{\n{setup}{body}g0 ^= x; g1 += y; g2 -= z;\n}}\n",
        generator.pick(TYPES),
        generator.pick(TYPES)
    );
    if generator.has_memory {
        let more = "u.whole s.first s.in.a s.in.e s.in.b[1] s.f.c s.f.narrow s.f.wide s.f.bit t[0].in.b[0] t[1].in.e \
                    t[1].f.c array[0] array[2] lone *p heap[1] grid[1][0] grid[0][2]";
        outputs.extend(more.split_whitespace().map(String::from));
    }
    let inputs = (0..3).map(|_| generator.random.i32(..) >> generator.random.u32(..32)).collect();
    Program { text, inputs, outputs }
}

impl Generator {
    fn pick(&mut self, options: &[&'static str]) -> &'static str {
        options[self.random.usize(..options.len())]
    }

    fn index(&mut self, length: &str) -> String {
        let index = if self.random.bool() { self.scalar() } else { self.random.u8(..).to_string() };
        format!("(unsigned){index} % {length}")
    }

    fn scalar(&mut self) -> String {
        match self.random.bool() {
            true => self.locals[self.random.usize(..self.locals.len())].clone(),
            false => format!("g{}", self.random.u8(..4)),
        }
    }

    fn record(&mut self) -> String {
        match self.random.u8(..3) {
            0 => "s".into(),
            1 => "(*sp)".into(),
            _ => format!("t[{}]", self.index("2")),
        }
    }

    fn place(&mut self) -> String {
        match if self.has_memory { self.random.u8(..16) } else { u8::MAX } {
            0 => format!("array[{}]", self.index("N")),
            1 => "(*p)".into(),
            2 => format!("heap[{}]", self.index("4")),
            3 => format!("grid[{}][{}]", self.index("2"), self.index("3")),
            4 | 5 => format!(
                "{}.{}",
                self.record(),
                self.pick(&["first", "in.a", "in.e", "f.c", "f.narrow", "f.wide", "f.bit"])
            ),
            6 => format!("sp->in.b[{}]", self.index("2")),
            7 => format!("u.{}[{}]", self.pick(&["half", "quarter", "byte"]), self.index("2")),
            8 if self.random.u8(..4) == 0 => format!("((unsigned char *)grid)[{}]", self.index("12")),
            _ => self.scalar(),
        }
    }

    /// An expression without effects.
    fn value(&mut self, depth: u32) -> String {
        if depth == 0 {
            return if self.random.u8(..4) == 0 { format!("({})", self.pick(CONSTANTS)) } else { self.place() };
        }
        let (left, below) = (self.value(depth - 1), self.random.u32(..depth));
        let right = self.value(below);
        match self.random.u8(..12) {
            0 | 1 => format!("({}){left}", self.pick(TYPES)),
            2 => format!("({}{left})", self.pick(&["-", "~", "!", "+"])),
            3 => format!("({} ? {left} : {right})", self.value(below)),
            4 => format!("({right} && {right} != -1 ? {left} {} {right} : 1)", self.pick(&["/", "%"])),
            5 => format!("({left} {} ({right} & 31))", self.pick(&["<<", ">>"])),
            6 | 7 => format!("({left} {} {right})", self.pick(&["<", "<=", ">", ">=", "==", "!=", "&&", "||"])),
            _ => format!("({left} {} {right})", self.pick(&["+", "+", "-", "-", "*", "&", "|", "^"])),
        }
    }

    /// An expression with one effect, and a value.
    fn effect(&mut self) -> String {
        let (place, value) = (self.place(), self.value(2));
        match self.random.u8(..10) {
            0 => format!("({place}{})", self.pick(&["++", "--"])),
            1 => format!("({}{place})", self.pick(&["++", "--"])),
            2 => format!("({place} {} (short){})", self.pick(&["/=", "%="]), self.pick(&["-3", "2", "7", "-128"])),
            3 => format!("({place} {} {value} & 15)", self.pick(&["<<=", ">>="])),
            4 if self.functions == 2 => format!("({} ? f0 : f1)({place}, {value})", self.value(1)),
            5 if self.functions > 0 => format!("f0({place}, {value})"),
            _ => format!("({place} {} {value})", self.pick(&["=", "=", "=", "+=", "-=", "*=", "&=", "|=", "^="])),
        }
    }

    fn block(&mut self, depth: u32, length: usize) -> String {
        let known = self.locals.len();
        let text = (0..length).map(|_| self.statement(depth) + "\n").collect();
        self.locals.truncate(known);
        text
    }

    fn statement(&mut self, depth: u32) -> String {
        self.names += 1;
        let (name, value, effect) = (format!("v{}", self.names), self.value(2), self.effect());
        let kind = self.random.u8(if depth == 0 { 6 } else { 0 }..if self.has_memory { 24 } else { 15 });
        let [first, second] = [(); 2].map(|()| if kind < 6 { self.block(depth - 1, 2) } else { String::new() });
        match kind {
            2 | 5 | 20 | 21 if !self.has_loops => format!("{effect};"),
            19 if !self.has_loops => "memcpy(&u, grid, 6); memset(grid[1], g0, 4);".into(),
            0 | 1 => {
                format!("if ({value} {} {effect}) {{\n{first}}} else {{\n{second}}}", self.pick(&["&&", "||", ","]))
            }
            2 => format!(
                "for (int {name} = 0; {name} < 2; {name}++) {{\n{first}if ({value}) {};\n{effect};\n}}",
                self.pick(&["break", "continue"])
            ),
            3 => format!(
                "switch ({value} & 3) {{\ncase 0: {{\n{first}}}\ndefault: {effect}; break;\ncase 2 ... 2: {{\n{second}}}\n}}"
            ),
            4 => format!("if ({value}) goto {name};\n{{\n{first}}}\n{name}: ;"),
            5 => format!("{{ int {name} = 2; do {{\n{first}}} while (--{name} && {value}); }}"),
            6 | 7 => {
                self.locals.push(name.clone());
                format!("{} {name} = {effect};", self.pick(TYPES))
            }
            8 => format!("{{ long long {name} = {value} ? {effect} : ({{ {}; 3; }}); g3 += {name}; }}", self.effect()),
            15 => match self.random.u8(..4) {
                0 => format!("p = array + {};", self.index("N")),
                1 => format!("p = &{}.in.e;", self.record()),
                2 => format!("p = (element *)((unsigned long)heap + sizeof *p * ({}));", self.index("4")),
                _ => "p = &lone;".into(),
            },
            16 => format!("sp = &{};", self.record()),
            17 => format!("{} = {};", self.record(), self.record()),
            18 => format!("{}.in = twist({}.in, {value});", self.record(), self.record()),
            19 => self
                .pick(&[
                    "memcpy(&t[0], &s, sizeof s);",
                    "memset(&s.f, 0, sizeof s.f);",
                    "memset(grid[1], g0, 3 + (g1 & 3));",
                    "memmove(array + 1, array, 2 * sizeof *array);",
                    "memcpy(heap, array, (g2 & 3) * sizeof *array);",
                    "memcpy(&u, grid, 6);",
                ])
                .into(),
            20 if self.functions == 2 => format!("g1 = fold({} & 1, {value});", self.scalar()),
            21 => format!(
                "{{ element {name}[3] = {{ {value} }}, *end = {name} + 3, *q = {name}; while (q < end) g2 += *q++; g0 += q - {name}; }}"
            ),
            _ => format!("{effect};"),
        }
    }
}
