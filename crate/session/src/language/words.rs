//! Splitting a line into words. A word is a value, or `name=value`; a value with spaces is in double quotes.
//!
//! Text that has been through a word processor or a chat means the same as clean text: any kind of space will do,
//! also round `=` and before a unit, and so will curly quotes.

use super::{Problem, values};

const SIGNS: [&str; 6] = ["!=", "<=", ">=", "=", "<", ">"];
const OPENING_QUOTES: [char; 4] = ['"', '“', '”', '„'];

#[derive(Clone, Debug)]
pub(super) struct Word<'a> {
    pub column: usize,
    /// Where it starts and ends in the line, in bytes.
    pub span: (usize, usize),
    /// What comes before the first `=` or other comparison, and that sign. Both are empty for a plain value.
    pub name: &'a str,
    pub sign: &'a str,
    pub value: String,
    /// A quoted value is always text: `"null"` is not `null`.
    pub is_quoted: bool,
}

impl Word<'_> {
    pub fn is_null(&self) -> bool {
        !self.is_quoted && self.value == "null"
    }

    /// A record's own bytes, which are taken as they are.
    pub fn is_payload(&self) -> bool {
        let name = self.name.to_ascii_lowercase();
        name == "key" || name == "value" || name == "values" || name.starts_with("header.")
    }
}

fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{200b}' | '\u{2060}' | '\u{feff}')
}

fn skip_spaces(text: &str) -> &str {
    text.trim_start_matches(is_space)
}

fn bare(text: &str) -> (&str, &str) {
    text.split_at(text.find(is_space).unwrap_or(text.len()))
}

/// The name and the sign that `text` starts with, and what follows them.
fn name_and_sign(text: &str) -> Option<(&str, &'static str, &str)> {
    let end =
        text.find(|c: char| is_space(c) || "=!<>".contains(c) || OPENING_QUOTES.contains(&c)).filter(|end| *end > 0)?;
    let rest = skip_spaces(&text[end..]);
    SIGNS.into_iter().find_map(|sign| Some((&text[..end], sign, rest.strip_prefix(sign)?)))
}

pub(super) fn split(line: &str) -> Result<Vec<Word<'_>>, Problem> {
    let (mut words, mut rest, mut column) = (Vec::new(), line, 1);
    loop {
        let text = skip_spaces(rest);
        column += rest[..rest.len() - text.len()].chars().count();
        if text.is_empty() || text.starts_with('#') {
            return Ok(words);
        }
        let (name, sign, mut after_sign) = name_and_sign(text).unwrap_or(("", "", text));
        // In `key= value=x` the key is empty. In `key= x` it is x.
        if !skip_spaces(after_sign).starts_with('#') && name_and_sign(skip_spaces(after_sign)).is_none() {
            after_sign = skip_spaces(after_sign);
        }
        let (value, is_quoted, mut after) = value(after_sign).map_err(|message| (column, message))?;
        let mut word = Word { column, span: (line.len() - text.len(), 0), name, sign, value, is_quoted };
        let (unit, after_unit) = bare(skip_spaces(after));
        if !is_quoted
            && !word.is_payload()
            && values::is_quantity(&word.value, unit)
            && name_and_sign(skip_spaces(after)).is_none()
        {
            word.value += unit;
            after = after_unit;
        }
        word.span.1 = line.len() - after.len();
        column += line[word.span.0..word.span.1].chars().count();
        words.push(word);
        rest = after;
    }
}

/// A value, whether it was quoted, and the text after it.
fn value(text: &str) -> Result<(String, bool, &str), String> {
    let Some(inside) = text.strip_prefix(OPENING_QUOTES) else {
        let (value, after) = bare(text);
        return Ok((value.into(), false, after));
    };
    // Between straight quotes, curly ones are text.
    let (closers, mut escaped) = (if text.starts_with('"') { "\"" } else { "\"“”" }, false);
    let closing = inside.char_indices().find(|(_, c)| {
        let closes = closers.contains(*c) && !escaped;
        escaped = *c == '\\' && !escaped;
        closes
    });
    let (end, quote) = closing.ok_or("This quote is never closed.")?;
    let after = &inside[end + quote.len_utf8()..];
    if after.starts_with(|c| !is_space(c)) {
        return Err("A space must follow the closing quote. Inside quotes, write a quote as \\\".".into());
    }
    Ok((unescape(&inside[..end]).ok_or("Quoted text takes JSON's escapes, such as \\n, \\\" and \\\\.")?, true, after))
}

/// As JSON does, except that a tab may stand for itself. A JSON parser would add a twentieth to a figure's weight.
fn unescape(text: &str) -> Option<String> {
    let (mut units, mut letters) = (Vec::new(), text.chars());
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => units.push(match letters.next()? {
                'u' => (0..4).try_fold(0, |unit, _| Some(unit << 4 | letters.next()?.to_digit(16)? as u16))?,
                sign => b"\"\\/\x08\x0c\n\r\t"["\"\\/bfnrt".find(sign)?].into(),
            }),
            ..' ' if letter != '\t' => return None,
            _ => units.extend_from_slice(letter.encode_utf16(&mut [0; 2])),
        }
    }
    String::from_utf16(&units).ok()
}

#[cfg(test)]
mod tests {
    proptest::proptest! {
        #![proptest_config(proptest::prelude::ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            cases: 2000,
            ..Default::default()
        })]

        #[test]
        fn escapes_are_those_of_json(text in r#"([aé😀\x01]|\\["\\/bfnrtx]|\\u(d83d|DE00|00e9|\+12a|0)){0,4}"#) {
            assert_eq!(super::unescape(&text), serde_json::from_str(&format!("\"{text}\"")).ok());
        }
    }
}
