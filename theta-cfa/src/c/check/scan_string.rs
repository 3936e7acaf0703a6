//! `sscanf` with a literal format, as calls of the `scan` functions in `searching.c`.

use theta_core::Result;
use theta_core::syntax::Span;

use super::Checker;
use super::format::{Amount, amount, take_while};
use crate::c::tree::{Expression, Kind, Operator, VariableId};
use crate::c::types::Type;

/// What `searching.c` gives for the end of the text.
const AT_END: i128 = -2;

/// A call whose directives are being translated.
struct Scanning {
    text: Expression,
    /// The position in the text, and how many arguments have been stored.
    at: VariableId,
    count: VariableId,
    pointers: std::vec::IntoIter<Expression>,
    steps: Vec<Expression>,
    span: Span,
}

impl Checker<'_> {
    /// Gives `None` for a format that is no literal or has other conversions than those of integers, `%c` and `%s`.
    pub(super) fn scan_string(&mut self, arguments: &[Expression], span: Span) -> Result<Option<Expression>> {
        let Some(format) = self.literal_text(&arguments[1]).map(<[u8]>::to_vec) else { return Ok(None) };
        let (mut steps, long) = (Vec::new(), self.program.types.model.long(true));
        let mut kept = self.keep_all(arguments.to_vec(), &mut steps);
        let [at, count] = [long, Type::INT].map(|ty| {
            let (variable, zero) = (self.temporary(ty.clone()), self.integer(0, ty, span));
            let place = self.place(variable, span);
            steps.push(self.store(place, zero, span));
            variable
        });
        let mut call =
            Scanning { pointers: kept.split_off(2).into_iter(), text: kept.remove(0), at, count, steps, span };
        let mut rest = &format[..];
        while let Some(&letter) = rest.split_off_first() {
            if letter.is_ascii_whitespace() {
                self.advance_by(&mut call, "__scan_space", Vec::new())?;
            } else if letter != b'%' {
                let letter = self.integer(letter.into(), Type::INT, span);
                self.advance_by(&mut call, "__scan_letter", vec![letter])?;
            } else if self.scan_conversion(&mut call, &mut rest)?.is_none() {
                return Ok(None);
            }
        }
        let (at, end) = (self.place(at, span), self.integer(AT_END, Type::INT, span));
        let (stored, zero) = (self.place(count, span), self.integer(0, Type::INT, span));
        let (has_ended, has_none) =
            (self.binary(Operator::Equal, at, end, span)?, self.binary(Operator::Equal, stored.clone(), zero, span)?);
        let (is_empty, failure) = (
            self.node(Kind::And(has_ended.into(), has_none.into()), Type::Bool, span),
            self.integer(-1, Type::INT, span),
        );
        call.steps.push(self.conditional(is_empty, failure, stored, span)?);
        Ok(Some(self.sequence(call.steps, span)))
    }

    fn advance_by(&mut self, call: &mut Scanning, function: &str, further: Vec<Expression>) -> Result<()> {
        let arguments = [call.text.clone(), self.place(call.at, call.span)].into_iter().chain(further).collect();
        let (next, place) = (self.call_library(function, arguments, call.span)?, self.place(call.at, call.span));
        call.steps.push(self.assign(place, next, call.span)?);
        Ok(())
    }

    fn scan_conversion(&mut self, call: &mut Scanning, format: &mut &[u8]) -> Result<Option<()>> {
        let (span, word) = (call.span, self.program.types.model.word_bytes());
        let (is_skipped, width, size) =
            (!take_while(format, b"*").is_empty(), amount(format), take_while(format, b"hljzt"));
        let Some(&letter) = format
            .split_off_first()
            .filter(|letter| b"diuoxXsc".contains(letter) && (size.is_empty() || !b"sc".contains(letter)))
        else {
            return Ok(None);
        };
        let Some(pointer) =
            (if is_skipped { Some(self.integer(0, Type::CHAR.pointer(), span)) } else { call.pointers.next() })
        else {
            return Ok(None);
        };
        let width = if let Some(Amount::Given(width @ 1..)) = width {
            width
        } else if letter == b'c' {
            1
        } else {
            i32::MAX
        };
        let (mut stores, is_signed) = (Vec::new(), b"di".contains(&letter));
        if letter != b'c' {
            self.advance_by(call, "__scan_space", Vec::new())?;
        }
        if b"sc".contains(&letter) {
            let further = [width.into(), (letter == b's').into()].map(|number| self.integer(number, Type::INT, span));
            self.advance_by(call, "__scan_text", further.into_iter().chain([pointer]).collect())?;
        } else {
            let bytes = match &size[..] {
                b"" => 4,
                b"hh" => 1,
                b"h" => 2,
                b"l" | b"z" | b"t" => word,
                _ => 8,
            };
            let base = [(b'i', 0), (b'o', 8), (b'x', 16), (b'X', 16)]
                .iter()
                .find(|entry| entry.0 == letter)
                .map_or(10, |entry| entry.1);
            let numbers = [width.into(), base, is_signed.into(), 8 * i128::from(bytes.max(word))];
            let mut further = Vec::from(numbers.map(|number| self.integer(number, Type::INT, span)));
            let (value, ty) = (self.temporary(Type::integer(8, false)), Type::integer(bytes, is_signed));
            let place = self.place(value, span);
            further.push(self.address(place)?);
            self.advance_by(call, "__scan_number", further)?;
            let (pointer, value) = (self.convert(pointer, &ty.pointer())?, self.place(value, span));
            let place = self.dereference(pointer, ty);
            stores.push(self.assign(place, value, span)?);
        }
        if !is_skipped {
            let (count, one) = (self.place(call.count, span), self.integer(1, Type::INT, span));
            stores.push(self.update(Operator::Add, count, one, span)?);
            let (at, zero) = (self.place(call.at, span), self.integer(0, Type::INT, span));
            let has_matched = self.binary(Operator::GreaterOrEqual, at, zero, span)?;
            call.steps.push(self.only_if(has_matched, stores, span)?);
        }
        Ok(Some(()))
    }
}
