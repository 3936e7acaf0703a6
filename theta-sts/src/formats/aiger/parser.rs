//! Reading ASCII and binary AIGER.

use rustc_hash::FxHashMap;
use theta_core::syntax::{Diagnostic, Position, Source};
use theta_core::{Error, Result};

use super::file::{File, Latch};

/// The most variables in a file. The largest competition benchmarks have about a tenth as many.
const MAX_VARIABLES: u32 = 100_000_000;
/// The most inputs, which take no room in a binary file.
const MAX_INPUTS: u32 = 5_000_000;

struct Reader<'a> {
    name: &'a str,
    bytes: &'a [u8],
    at: usize,
    /// Where the last number began.
    start: usize,
    max_literal: u32,
    /// For each variable, the gate that defines it if it is one, and the offset of its definition.
    defined: FxHashMap<u32, (Option<usize>, usize)>,
    uses: Vec<(u32, usize)>,
}

pub(crate) fn parse(name: &str, bytes: &[u8]) -> Result<File> {
    let is_binary = bytes.starts_with(b"aig ");
    let decoded = (!is_binary).then(|| Source::from_bytes(name, bytes));
    let bytes = decoded.as_ref().map_or(bytes, |source| source.text().as_bytes());
    Reader { name, bytes, at: 0, start: 0, max_literal: 0, defined: FxHashMap::default(), uses: Vec::new() }
        .file(is_binary)
}

impl Reader<'_> {
    fn error(&self, offset: usize, message: impl Into<String>) -> Error {
        let before = &self.bytes[..offset];
        let begin = before.iter().rposition(|&byte| byte == b'\n').map_or(0, |newline| newline + 1);
        let line = self.bytes[begin..].split(|&byte| byte == b'\n').next().unwrap_or_default();
        let shown: String = line.iter().map(|&byte| if byte.is_ascii() { char::from(byte) } else { '?' }).collect();
        let line = before.iter().filter(|&&byte| byte == b'\n').count() as u32 + 1;
        Diagnostic::new(message)
            .at(Position { file: self.name.into(), line, column: (offset - begin) as u32 + 1 }, &shown, 1)
            .into()
    }

    fn skip(&mut self, skipped: &[u8]) {
        self.at += self.bytes[self.at..].iter().take_while(|byte| skipped.contains(byte)).count();
    }

    fn at_line_end(&mut self) -> bool {
        self.skip(b" \t");
        self.bytes.get(self.at).is_none_or(|&byte| byte == b'\n')
    }

    fn end_line(&mut self) -> Result<()> {
        if !self.at_line_end() {
            return Err(self.error(self.at, "expected the end of the line"));
        }
        self.at = self.bytes.len().min(self.at + 1);
        Ok(())
    }

    fn number(&mut self, what: &str) -> Result<u32> {
        self.skip(b" \t");
        self.start = self.at;
        self.skip(b"0123456789");
        let digits = std::str::from_utf8(&self.bytes[self.start..self.at]).unwrap_or_default();
        digits.parse().map_err(|_| match digits {
            "" if self.at == self.bytes.len() => {
                self.error(self.start, format!("the file is cut short: expected {what}"))
            }
            "" => self.error(self.start, format!("expected {what}")),
            _ => self.error(self.start, "this number is too large"),
        })
    }

    fn literal(&mut self, what: &str) -> Result<u32> {
        let literal = self.number(what)?;
        if literal > self.max_literal {
            return Err(self.error(self.start, format!("the header allows no literal above {}", self.max_literal)));
        }
        self.uses.push((literal, self.start));
        Ok(literal)
    }

    fn definition(&mut self, what: &str, gate: Option<usize>) -> Result<u32> {
        match self.literal(what)? {
            literal if literal < 2 || literal % 2 == 1 => {
                Err(self.error(self.start, format!("{what} is an even literal from 2")))
            }
            literal if self.defined.insert(literal / 2, (gate, self.start)).is_some() => {
                Err(self.error(self.start, format!("the literal {literal} is defined twice")))
            }
            literal => Ok(literal),
        }
    }

    fn lines<T>(&mut self, count: u32, mut line: impl FnMut(&mut Self, u32) -> Result<T>) -> Result<Vec<T>> {
        (0..count).map(|index| line(self, index).and_then(|read| self.end_line().map(|()| read))).collect()
    }

    fn literals(&mut self, count: u32, what: &str) -> Result<Vec<u32>> {
        self.lines(count, |reader, _| reader.literal(what))
    }

    /// The counts `M I L O A B C J F`.
    fn header(&mut self, is_binary: bool) -> Result<[u32; 9]> {
        if !is_binary {
            self.skip(b" \t\n");
            if !self.bytes[self.at..].starts_with(b"aag") {
                let cause = if self.at == self.bytes.len() { "the file is empty" } else { "this is not AIGER" };
                return Err(self.error(self.at, format!("{cause}: expected `aag` or `aig`")));
            }
        }
        self.at += 3;
        let mut counts = [0; 9];
        for (index, count) in counts.iter_mut().enumerate() {
            if index < 5 || !self.at_line_end() {
                *count = self.number("a count in the header")?;
            }
            let limit = if index == 1 { MAX_INPUTS } else { MAX_VARIABLES };
            if *count > limit {
                return Err(self.error(self.start, format!("the header claims {count}, and the limit is {limit}")));
            }
        }
        let defined = counts[1] + counts[2] + counts[4];
        if defined > counts[0] || is_binary && defined != counts[0] {
            return Err(self.error(
                4,
                format!("the header claims {} variables, and {defined} inputs, latches and gates", counts[0]),
            ));
        }
        self.max_literal = 2 * counts[0] + 1;
        self.end_line().map(|()| counts)
    }

    fn file(mut self, is_binary: bool) -> Result<File> {
        let [max_variable, inputs, latches, outputs, gates, bad, constraints, justice, fairness] =
            self.header(is_binary)?;
        let mut file = File { max_variable, ..File::default() };
        file.inputs = match is_binary {
            true => (1..=inputs).map(|variable| 2 * variable).collect(),
            false => self.lines(inputs, |reader, _| reader.definition("an input", None))?,
        };
        file.latches = self.lines(latches, |reader, index| {
            let literal = if is_binary { 2 * (inputs + index + 1) } else { reader.definition("a latch", None)? };
            let next = reader.literal("a latch's next state")?;
            match if reader.at_line_end() { 0 } else { reader.number("a reset value")? } {
                reset if reset < 2 || reset == literal => Ok(Latch { literal, next, reset }),
                _ => Err(reader.error(
                    reader.start,
                    "reset functions are not supported: a latch starts as 0, 1 or its own literal",
                )),
            }
        })?;
        file.outputs = self.literals(outputs, "an output")?;
        file.bad = self.literals(bad, "a bad-state literal")?;
        file.constraints = self.literals(constraints, "a constraint")?;
        let sizes = self.lines(justice, |reader, _| reader.number("the size of a justice property"))?;
        file.justice = sizes.into_iter().map(|size| self.literals(size, "a justice literal")).collect::<Result<_>>()?;
        file.fairness = self.literals(fairness, "a fairness literal")?;
        file.gates = match is_binary {
            true => (inputs + latches + 1..=max_variable)
                .map(|variable| self.binary_gate(2 * variable))
                .collect::<Result<_>>()?,
            false => self.ascii_gates(gates)?,
        };
        self.symbols(&mut file)?;
        Ok(file)
    }

    fn binary_gate(&mut self, literal: u32) -> Result<[u32; 3]> {
        let (mut gate, start) = ([literal; 3], self.at);
        for operand in 1..3 {
            let length = self.bytes[self.at..].iter().position(|byte| byte & 0x80 == 0).map(|last| last + 1);
            let length = length.ok_or_else(|| {
                self.error(start, format!("the file is cut short at byte {start}, in gate {literal}"))
            })?;
            let digits = self.bytes[self.at..][..length.min(6)].iter().rev();
            let delta = digits.fold(0u64, |delta, byte| delta << 7 | u64::from(byte & 0x7f));
            if length > 5 || delta > u64::from(gate[operand - 1]) || operand == 1 && delta == 0 {
                return Err(
                    self.error(start, format!("gate {literal}, at byte {start}, has an operand that is not below it"))
                );
            }
            gate[operand] = gate[operand - 1] - delta as u32;
            self.at += length;
        }
        Ok(gate)
    }

    /// The gates with operands first, which the ASCII format does not promise.
    fn ascii_gates(&mut self, count: u32) -> Result<Vec<[u32; 3]>> {
        let gates = self.lines(count, |reader, index| {
            Ok([
                reader.definition("a gate", Some(index as usize))?,
                reader.literal("an operand")?,
                reader.literal("an operand")?,
            ])
        })?;
        if let Some(&(literal, offset)) =
            self.uses.iter().find(|(literal, _)| *literal > 1 && !self.defined.contains_key(&(literal / 2)))
        {
            return Err(self.error(offset, format!("the literal {literal} is not defined")));
        }
        let (mut sorted, mut finished) = (Vec::new(), vec![None; gates.len()]);
        let mut stack: Vec<usize> = (0..gates.len()).rev().collect();
        while let Some(&index) = stack.last() {
            let mut operands = gates[index][1..].iter().filter_map(|operand| self.defined.get(&(operand / 2))?.0);
            finished[index].get_or_insert(false);
            match operands.find(|&operand| finished[operand] != Some(true)) {
                Some(operand) if finished[operand].is_some() => {
                    return Err(self.error(self.defined[&(gates[operand][0] / 2)].1, "this gate depends on itself"));
                }
                Some(operand) => stack.push(operand),
                None => {
                    sorted.extend((finished[index].replace(true) != Some(true)).then_some(gates[index]));
                    stack.pop();
                }
            }
        }
        Ok(sorted)
    }

    fn symbols(&mut self, file: &mut File) -> Result<()> {
        loop {
            self.skip(b" \t\n");
            let (start, Some(&section)) = (self.at, self.bytes.get(self.at)) else { return Ok(()) };
            self.at += 1;
            let count = match section {
                b'c' if !self.bytes.get(self.at).is_some_and(u8::is_ascii_digit) => return Ok(()),
                b'i' => file.inputs.len(),
                b'l' => file.latches.len(),
                b'o' => file.outputs.len(),
                b'b' => file.bad.len(),
                b'c' => file.constraints.len(),
                b'j' => file.justice.len(),
                b'f' => file.fairness.len(),
                _ => {
                    return Err(
                        self.error(start, "expected a symbol or a comment: the file has more than its header says")
                    );
                }
            };
            let index = self.number("a symbol's position")? as usize;
            if index >= count {
                return Err(self.error(self.start, format!("there are only {count} of that kind to name")));
            }
            let name = self.bytes[self.at..].split(|&byte| byte == b'\n').next().unwrap_or_default();
            self.at += name.len();
            file.symbols.insert((char::from(section), index), Source::from_bytes("", name).text().trim().into());
        }
    }
}
