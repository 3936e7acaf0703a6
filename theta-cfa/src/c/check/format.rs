//! The formats of `printf`, and the text that `sprintf` and its kin write.

use theta_core::Result;
use theta_core::syntax::Span;

use super::Checker;
use super::aggregate::uncast;
use crate::c::tree::{Expression, Kind, Storage, Unary};
use crate::c::types::Type;

/// The most pieces of a format that is followed.
const MAX_PIECES: usize = 4096;

/// A width or a precision.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Amount {
    Absent,
    Given(i32),
    /// `*`.
    Argument,
}

/// A `%` and what follows it.
pub(super) struct Conversion {
    flags: Vec<u8>,
    pub width: Amount,
    pub precision: Amount,
    /// The letters for the size of the argument, such as `ll`.
    size: Vec<u8>,
    pub letter: u8,
}

pub(super) enum Piece {
    Letter(u8),
    Conversion(Conversion),
}

pub(super) fn take_while(text: &mut &[u8], wanted: &[u8]) -> Vec<u8> {
    let (taken, rest) = text.split_at(text.iter().take_while(|byte| wanted.contains(byte)).count());
    *text = rest;
    taken.to_vec()
}

pub(super) fn amount(text: &mut &[u8]) -> Option<Amount> {
    Some(match &take_while(text, b"*0123456789")[..] {
        [] => Amount::Absent,
        b"*" => Amount::Argument,
        digits => Amount::Given(str::from_utf8(digits).ok()?.parse().ok()?),
    })
}

pub(super) fn pieces(mut text: &[u8]) -> Option<Vec<Piece>> {
    let mut pieces = Vec::new();
    while let Some(&first) = text.split_off_first().filter(|first| **first != 0) {
        if first != b'%' {
            pieces.push(Piece::Letter(first));
            continue;
        }
        let (flags, width) = (take_while(&mut text, b"-+ #0'"), amount(&mut text)?);
        let precision = match (take_while(&mut text, b".").len(), amount(&mut text)?) {
            (1, Amount::Absent) => Amount::Given(0),
            (_, amount) => amount,
        };
        let (size, letter) = (take_while(&mut text, b"hljztL"), *text.split_off_first()?);
        if letter == b'$' {
            return None;
        }
        let conversion = Conversion { flags, width, precision, size, letter };
        pieces.push(if letter == b'%' { Piece::Letter(letter) } else { Piece::Conversion(conversion) });
    }
    Some(pieces).filter(|pieces| pieces.len() <= MAX_PIECES)
}

impl Conversion {
    fn is_exact(&self) -> bool {
        let is_known = b"diuxXo".contains(&self.letter) || (b"cs".contains(&self.letter) && self.size.is_empty());
        is_known
            && !self.flags.iter().any(|flag| b"#'".contains(flag))
            && !(self.flags.contains(&b'-') && self.width == Amount::Argument)
    }

    /// How many arguments it takes before the one that it prints.
    pub(super) fn stars(&self) -> usize {
        [self.width, self.precision].iter().filter(|amount| **amount == Amount::Argument).count()
    }

    pub(super) fn is_string(&self) -> bool {
        self.letter == b's' && self.size.is_empty()
    }

    /// Whether it takes a number, a string or an address, and stores nothing.
    pub(super) fn is_plain(&self) -> bool {
        self.is_string() || b"diuxXocpaAeEfFgG".contains(&self.letter)
    }
}

pub(super) fn conversions(pieces: &[Piece]) -> impl Iterator<Item = &Conversion> {
    pieces.iter().filter_map(|piece| if let Piece::Conversion(conversion) = piece { Some(conversion) } else { None })
}

/// Whether each conversion is a plain one and has its arguments, with a pointer for a string.
pub(super) fn fit(pieces: &[Piece], arguments: &[Expression]) -> bool {
    let mut rest = arguments.iter();
    conversions(pieces).filter(|conversion| conversion.letter != b'm').all(|conversion| {
        let suits = |argument: &Expression| !conversion.is_string() || argument.ty.pointee().is_some();
        conversion.is_plain() && rest.nth(conversion.stars()).is_some_and(suits)
    })
}

impl Checker<'_> {
    /// Stands for a call with an `int` result whose format is not supported.
    pub(super) fn refused_call(&mut self, message: String, span: Span) -> Expression {
        let steps = [(Kind::Refuse(message), Type::Void), (Kind::Constant(0), Type::INT)];
        let steps = steps.map(|(kind, ty)| self.node(kind, ty, span));
        self.sequence(steps.into(), span)
    }

    /// The bytes of a string literal.
    pub(super) fn literal_text(&self, pointer: &Expression) -> Option<&[u8]> {
        let Kind::Address(id) = uncast(pointer).kind else { return None };
        if let Storage::Literal(bytes) = &self.variable(id).storage { Some(bytes) } else { None }
    }

    pub(super) fn amount(
        &mut self,
        amount: Amount,
        absent: i32,
        rest: &mut impl Iterator<Item = Expression>,
        span: Span,
    ) -> Expression {
        let given = if let Amount::Given(given) = amount { given } else { absent };
        let argument = (amount == Amount::Argument).then(|| rest.next()).flatten();
        argument.unwrap_or_else(|| self.integer(given.into(), Type::INT, span))
    }

    /// `sprintf`, `snprintf` and those that take a `va_list`. It takes the arguments if it gives a meaning.
    pub(super) fn format_into(
        &mut self,
        name: &str,
        arguments: &mut Vec<Expression>,
        span: Span,
    ) -> Result<Option<Expression>> {
        let position = 1 + usize::from(name.ends_with("snprintf"));
        if arguments.len() <= position || !arguments.iter().all(|argument| argument.ty.is_scalar()) {
            return Ok(None);
        }
        let takes_list = name.starts_with('v');
        let pieces = self.literal_text(&arguments[position]).and_then(pieces).filter(|pieces| {
            conversions(pieces).all(Conversion::is_exact) && fit(pieces, &arguments[position + 1..]) && !takes_list
        });
        if pieces.is_none() && position == 1 {
            let message =
                format!("`{name}` is only supported with a literal format of integers, characters and strings");
            return Ok(self.program.rules.tracks_objects().then(|| self.refused_call(message, span)));
        }
        let mut steps = Vec::new();
        let mut kept = self.keep_all(std::mem::take(arguments), &mut steps).into_iter();
        let mut target = Vec::from_iter(kept.by_ref().take(position));
        target.resize_with(2, || self.integer(-1, self.size_type(), span));
        let Some(pieces) = pieces else {
            if self.program.rules.is_open {
                steps.extend(self.read_format_into(&target, &Vec::from_iter(kept), takes_list, span)?);
            }
            let text = self.call_library("__any_text", target, span)?;
            steps.push(self.guess(text));
            return Ok(Some(self.sequence(steps, span)));
        };
        let (mut rest, at) = (kept.skip(1), self.temporary(self.size_type()));
        target.push(self.integer(0, self.size_type(), span));
        for piece in pieces {
            let (function, operands) = match piece {
                Piece::Letter(letter) => ("__put_char", vec![self.integer(letter.into(), Type::INT, span)]),
                Piece::Conversion(conversion) => self.put(&conversion, &mut rest, span)?,
            };
            let next = self.call_library(function, [target.clone(), operands].concat(), span)?;
            target[2] = self.place(at, span);
            steps.push(self.store(target[2].clone(), next, span));
        }
        steps.push(self.call_library("__put_end", target, span)?);
        Ok(Some(self.sequence(steps, span)))
    }

    /// The function of our library that writes a conversion, and its arguments after the destination.
    fn put(
        &mut self,
        conversion: &Conversion,
        rest: &mut impl Iterator<Item = Expression>,
        span: Span,
    ) -> Result<(&'static str, Vec<Expression>)> {
        let has = |flag: u8| conversion.flags.contains(&flag);
        let mut width = self.amount(conversion.width, 0, rest, span);
        if has(b'-') {
            width = self.unary(Unary::Negate, width, Type::INT);
        }
        let precision = self.amount(conversion.precision, -1, rest, span);
        let value = rest.next().ok_or_else(|| self.error(span, "this call has too few arguments"))?;
        let (base, signed) = match conversion.letter {
            b'c' => return Ok(("__put_letter", vec![value, width])),
            b's' => return Ok(("__put_text", vec![value, width, precision])),
            b'd' | b'i' => (10, true),
            b'u' => (10, false),
            b'o' => (8, false),
            _ => (16, false),
        };
        let bytes = match &conversion.size[..] {
            b"" => 4,
            b"hh" => 1,
            b"h" => 2,
            b"l" | b"z" | b"t" => self.program.types.model.word_bytes(),
            _ => 8,
        };
        let plus = [b'+', b' '].into_iter().find(|flag| signed && has(*flag)).unwrap_or(0);
        let ten = if conversion.letter == b'X' { b'A' } else { b'a' };
        let [plus, base, ten, pads] =
            [plus, base, ten, has(b'0').into()].map(|n| self.integer(n.into(), Type::INT, span));
        let value = self.convert(value, &Type::integer(bytes, signed))?;
        Ok((if signed { "__put_signed" } else { "__put_number" }, vec![value, plus, base, ten, width, precision, pads]))
    }
}
