//! What `printf` and its kin read. A literal format is followed here, and any other by `printing.c` while the program runs.

use theta_core::Result;
use theta_core::syntax::Span;

use super::Checker;
use super::format::{Amount, Piece, conversions, fit, pieces};
use crate::c::tree::{Expression, FunctionId, Kind};
use crate::c::types::Type;
use crate::words::is_listed;

/// The functions that print, each with the position of its format. Those that start with `v` take a `va_list` after it.
const PRINTERS: &[(&str, usize)] =
    &[("printf", 0), ("fprintf", 1), ("dprintf", 1), ("vprintf", 0), ("vfprintf", 1), ("syslog", 1)];

/// These take their format as the last named parameter, and it may be null.
const REPORTERS: &str = "warn warnx err errx error error_at_line";

/// These print wide strings.
const WIDE_PRINTERS: [&str; 3] = ["wprintf", "vwprintf", "vfwprintf"];

/// A string that is printed, and the most of it that is.
type Printed = (Expression, Option<Expression>);

/// For each argument that a format takes, whether it is printed as a string. It must print all of each string.
fn printed_as_strings(format: &[u8]) -> Option<Vec<bool>> {
    let mut arguments = Vec::new();
    for conversion in conversions(&pieces(format)?) {
        if !conversion.is_plain() || (conversion.is_string() && conversion.precision != Amount::Absent) {
            return None;
        }
        arguments.extend(std::iter::repeat_n(false, conversion.stars()).chain([conversion.is_string()]));
    }
    Some(arguments).filter(|arguments| arguments.len() < 32)
}

impl Checker<'_> {
    /// One of the facts about a string literal that spare `printing.c` a loop.
    pub(super) fn of_literal(&mut self, name: &str, arguments: &mut Vec<Expression>, span: Span) -> Option<Expression> {
        let measure: fn(&[u8]) -> Option<usize> = match name {
            "literal_length" => |text| text.iter().position(|&byte| byte == 0),
            "literal_arguments" => |format| Some(printed_as_strings(format)?.len()),
            "literal_strings" => {
                |format| Some(printed_as_strings(format)?.iter().rfold(0, |bits, &bit| 2 * bits + usize::from(bit)))
            }
            _ => return None,
        };
        Some(self.node(Kind::OfLiteral(arguments.remove(0).into(), measure), Type::INT, span))
    }

    /// The steps that read what a function without a body prints. The arguments must be ones that `keep` gave.
    pub(super) fn printed_strings(
        &mut self,
        id: FunctionId,
        arguments: &[Expression],
        span: Span,
    ) -> Result<Vec<Expression>> {
        let (name, is_open) = (self.program.functions[id.0].name.clone(), self.program.rules.is_open);
        let name = super::library::plain(&name);
        let position = PRINTERS.iter().find(|entry| entry.0 == name).map(|entry| entry.1);
        match (name, arguments, position.and_then(|position| arguments.get(position..))) {
            ("puts" | "fputs", [text, ..], _) => self.read_strings(vec![(text.clone(), None)], span),
            ("printf" | "fprintf" | "dprintf", _, Some(printed)) => self.read_format(printed, false, span),
            _ if !is_open => Ok(Vec::new()),
            ("perror", [text], _) => self.read_unless_null((text.clone(), None), span).map(|read| vec![read]),
            (_, _, Some(printed)) => self.read_format(printed, name.starts_with('v'), span),
            _ if WIDE_PRINTERS.contains(&name) => {
                let message = format!("`{name}` is not supported, since it prints wide strings");
                Ok(vec![self.node(Kind::Refuse(message), Type::Void, span)])
            }
            _ => self.forwarded_strings(id, arguments, span),
        }
    }

    /// The steps that read a format and what it prints of the arguments after it, or of a `va_list` if it `takes_list`.
    pub(super) fn read_format(
        &mut self,
        arguments: &[Expression],
        takes_list: bool,
        span: Span,
    ) -> Result<Vec<Expression>> {
        let [format, rest @ ..] = arguments else { return Ok(Vec::new()) };
        let pieces = self.literal_text(format).and_then(pieces);
        let is_plain = !takes_list && pieces.as_deref().is_some_and(|pieces| fit(pieces, rest));
        if is_plain || !self.program.rules.is_open || format.ty.pointee().is_none() {
            let mut strings = vec![(format.clone(), None)];
            strings.extend(self.strings_of(&pieces.unwrap_or_default(), rest, span));
            return self.read_strings(strings, span);
        }
        let nowhere = self.integer(0, self.size_type(), span);
        Ok(vec![self.follow_format(format, rest, takes_list, [&nowhere, &nowhere], span)?])
    }

    /// The call that follows a format while the program runs, for a text that is written to some bytes or to none.
    fn follow_format(
        &mut self,
        format: &Expression,
        arguments: &[Expression],
        takes_list: bool,
        [to, room]: [&Expression; 2],
        span: Span,
    ) -> Result<Expression> {
        let list = match (arguments, self.wrapped_arguments(span)) {
            ([list], _) if takes_list => list.clone(),
            (_, Some(list)) => list,
            _ => self.pack_arguments(arguments.to_vec(), span)?,
        };
        self.call_library("__read_format", vec![format.clone(), list, to.clone(), room.clone()], span)
    }

    /// Like [`read_format`](Self::read_format), for `snprintf`. Its destination must have the room that it is said to have,
    /// and hold no printed string.
    pub(super) fn read_format_into(
        &mut self,
        target: &[Expression],
        printed: &[Expression],
        takes_list: bool,
        span: Span,
    ) -> Result<Vec<Expression>> {
        let ([to, room], [format, rest @ ..]) = (target, printed) else { return Ok(Vec::new()) };
        let (room, one) = (self.convert(room.clone(), &self.size_type())?, self.integer(1, self.size_type(), span));
        let mut checks = Vec::from_iter(self.range(to, &room, true, span));
        let mut steps =
            match self.literal_text(format).and_then(pieces).filter(|pieces| !takes_list && fit(pieces, rest)) {
                Some(pieces) => {
                    for (text, _) in self.strings_of(&pieces, rest, span) {
                        checks.push(self.apart([(to, &room), (&text, &one)], span)?);
                    }
                    self.read_format(printed, false, span)?
                }
                None => vec![self.follow_format(format, rest, takes_list, [to, &room], span)?],
            };
        let is_written = self.convert(room, &Type::Bool)?;
        steps.push(self.when(is_written, checks, span)?);
        Ok(steps)
    }

    /// The steps that read the strings for a literal format that any other function with further arguments is given.
    /// Such a function, like another file's `log`, prints them.
    fn forwarded_strings(&mut self, id: FunctionId, arguments: &[Expression], span: Span) -> Result<Vec<Expression>> {
        let function = &self.program.functions[id.0];
        let prints = function.signature.is_variadic && !function.name.contains("scan");
        let position = function.signature.parameters.len().checked_sub(1).filter(|_| prints);
        let Some(printed @ [format, rest @ ..]) = position.and_then(|position| arguments.get(position..)) else {
            return Ok(Vec::new());
        };
        if function.is_from_c_library && is_listed(REPORTERS, &function.name) {
            let read = self.read_format(printed, false, span)?;
            let is_given = self.convert(format.clone(), &Type::Bool)?;
            return Ok(vec![self.when(is_given, read, span)?]);
        }
        let pieces = self.literal_text(format).and_then(pieces).filter(|pieces| fit(pieces, rest));
        let strings = self.strings_of(&pieces.unwrap_or_default(), rest, span);
        strings.into_iter().map(|string| self.read_unless_null(string, span)).collect()
    }

    /// The arguments of each `%s`, with their precisions.
    fn strings_of(&mut self, pieces: &[Piece], arguments: &[Expression], span: Span) -> Vec<Printed> {
        let (mut rest, mut strings) = (arguments.iter().cloned(), Vec::new());
        for conversion in conversions(pieces).filter(|conversion| conversion.letter != b'm') {
            self.amount(conversion.width, 0, &mut rest, span);
            let most = self.amount(conversion.precision, -1, &mut rest, span);
            strings.extend(rest.next().filter(|_| conversion.is_string()).map(|text| (text, Some(most))));
        }
        strings
    }

    fn read_unless_null(&mut self, string: Printed, span: Span) -> Result<Expression> {
        let is_given = self.convert(string.0.clone(), &Type::Bool)?;
        let read = self.read_strings(vec![string], span)?;
        self.when(is_given, read, span)
    }

    fn read_strings(&mut self, mut strings: Vec<Printed>, span: Span) -> Result<Vec<Expression>> {
        strings.retain(|(text, _)| text.ty.pointee().is_some() && self.literal_text(text).is_none());
        let read = |(text, most): Printed| match most {
            Some(most) if self.constant(&most) != Some(-1) => self.call_library("strnlen", vec![text, most], span),
            _ => self.call_library("strlen", vec![text], span),
        };
        strings.into_iter().map(read).collect()
    }
}
