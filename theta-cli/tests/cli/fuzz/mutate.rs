//! Small changes to a file, most of which keep it close enough to its grammar to get past the parser.

use fastrand::Rng;
use serde_json::{Value, json};

/// Numbers at the edges of the types that could hold them.
const NUMBERS: &str = "0 1 2 3 7 -1 31 32 33 63 64 65 128 255 256 65535 65536 65537 1000000 2147483647 2147483648 \
    -2147483648 4294967295 4294967296 9223372036854775807 9223372036854775808 -9223372036854775808 \
    18446744073709551615 18446744073709551616 170141183460469231731687303715884105727 \
    340282366920938463463374607431768211456 0.5 1e308 1e-400 1e999999999 00 0x";

const ODDITIES: [&str; 12] = ["\0", "\n", "é", "→", "\u{feff}", "\u{2028}", "\"", "'", "\\", "/*", "(*", "\u{1f600}"];

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Word,
    Number,
    Blank,
    Operator,
    Other,
}

fn class(byte: u8) -> Class {
    match byte {
        b'0'..=b'9' => Class::Number,
        b'a'..=b'z' | b'A'..=b'Z' | b'_' | 0x80.. => Class::Word,
        b' ' | b'\t' | b'\n' => Class::Blank,
        _ if b"+-*/%<>=!&|^~".contains(&byte) => Class::Operator,
        _ => Class::Other,
    }
}

fn tokens(text: &[u8]) -> Vec<Vec<u8>> {
    text.chunk_by(|&a, &b| class(a) == class(b) && class(a) != Class::Other).map(Vec::from).collect()
}

fn number(random: &mut Rng) -> &'static str {
    let all: Vec<_> = NUMBERS.split(' ').collect();
    all[random.usize(..all.len())]
}

/// Changes a token, a run of tokens, a line or a byte.
pub fn text(original: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut parts = tokens(original);
    let solid: Vec<usize> = (0..parts.len()).filter(|&index| class(parts[index][0]) != Class::Blank).collect();
    let pick = |wanted: Option<Class>, random: &mut Rng| {
        let fitting = solid.iter().copied().filter(|&index| wanted.is_none_or(|it| class(parts[index][0]) == it));
        random.choice(fitting.collect::<Vec<_>>())
    };
    let Some(any) = pick(None, random) else { return number(random).into() };
    let [word, figure] = [Class::Word, Class::Number].map(|wanted| pick(Some(wanted), random).unwrap_or(any));
    let [similar, other_word, other] =
        [Some(class(parts[any][0])), Some(Class::Word), None].map(|wanted| pick(wanted, random).unwrap_or(any));
    let run = |start: usize, random: &mut Rng| start..parts.len().min(start + random.usize(1..12));
    let (here, there) = (run(any, random), run(other, random));
    match random.u8(..24) {
        0..5 => parts[figure] = number(random).into(),
        5..9 => parts[any] = parts[similar].clone(),
        9..11 => parts[word] = parts[other_word].clone(),
        11 => parts[word] = number(random).into(),
        12 => parts[figure] = parts[other_word].clone(),
        13 => parts[any].clear(),
        14 => _ = parts.drain(here),
        15 => parts[any] = parts[there].concat(),
        16 => parts.insert(any, parts[here].concat().repeat([1, 2, 50, 3000][random.usize(..4)])),
        17 => parts.insert(any + random.usize(..2), ODDITIES[random.usize(..ODDITIES.len())].into()),
        18 if random.bool() => parts.truncate(any),
        18 => parts[any][0] = random.u8(..),
        19 => {
            // Empties a bracket.
            let start = (any..parts.len()).find(|&index| b"([{\"".contains(&parts[index][0])).unwrap_or(any) + 1;
            let end = (start..parts.len()).find(|&index| b")]}\"".contains(&parts[index][0])).unwrap_or(start);
            parts.drain(start..end);
        }
        change => {
            parts = original.split_inclusive(|&byte| byte == b'\n').map(Vec::from).collect();
            let [one, two] = [(); 2].map(|()| random.usize(..parts.len()));
            match change {
                20 | 21 => _ = parts.remove(one),
                22 => parts.insert(one, parts[two].clone()),
                _ => parts.swap(one, two),
            }
        }
    }
    parts.concat()
}

/// Changes one value below `value`. The way down is random at each level, so that a long list hides no short one.
pub fn json(value: &mut Value, random: &mut Rng) {
    let goes_on = random.u8(..12) > 0;
    match value {
        Value::Object(fields) if !fields.is_empty() => {
            // What has more inside is taken more often.
            let weight = |value: &Value| if value.is_object() || value.is_array() { 6 } else { 1 };
            let names = fields.iter().flat_map(|(name, value)| vec![name.clone(); weight(value)]);
            let name = random.choice(names.collect::<Vec<_>>()).unwrap();
            if goes_on { json(&mut fields[&name], random) } else { _ = fields.remove(&name) }
        }
        Value::Array(items) if !items.is_empty() => {
            let [one, two] = [(); 2].map(|()| random.usize(..items.len()));
            match random.u8(..20) {
                0 => items.truncate(one),
                1 => _ = items.remove(one),
                2 => items.insert(one, items[two].clone()),
                3 => items.swap(one, two),
                _ => json(&mut items[one], random),
            }
        }
        Value::Number(_) if random.bool() => *value = json!(random.u8(..12)),
        Value::Number(_) => *value = serde_json::from_str(number(random)).unwrap_or_default(),
        Value::String(old) => *old = String::from_utf8_lossy(&text(old.as_bytes(), random)).into(),
        Value::Bool(old) => *old = !*old,
        _ => *value = [json!(0), json!([0]), json!("1"), json!(null)][random.usize(..4)].clone(),
    }
}
