//! Splitting a line into words. A word is a value, or `name=value`; a value with spaces is in double quotes.

use super::Problem;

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

pub(super) fn split(line: &str) -> Result<Vec<Word<'_>>, Problem> {
    let (mut words, mut rest, mut column) = (Vec::new(), line, 1);
    loop {
        let trimmed = rest.trim_start();
        column += rest[..rest.len() - trimmed.len()].chars().count();
        if trimmed.is_empty() || trimmed.starts_with('#') {
            return Ok(words);
        }
        let head = &trimmed[..trimmed.find(|c: char| c.is_whitespace() || "\"“”".contains(c)).unwrap_or(trimmed.len())];
        let (name, sign) = match head.find(['=', '!', '<', '>']).filter(|at| *at > 0) {
            Some(at) => {
                (&head[..at], ["!=", "<=", ">=", "=", "<", ">"].into_iter().find(|sign| head[at..].starts_with(sign)))
            }
            None => ("", None),
        };
        let (name, sign) = sign.map_or(("", ""), |sign| (name, sign));
        let (value, is_quoted, after) =
            value(&trimmed[name.len() + sign.len()..]).map_err(|message| (column, message))?;
        let span = (line.len() - trimmed.len(), line.len() - after.len());
        words.push(Word { column, span, name, sign, value, is_quoted });
        column += line[span.0..span.1].chars().count();
        rest = after;
    }
}

/// A value, whether it was quoted, and the text after it.
fn value(text: &str) -> Result<(String, bool, &str), String> {
    if text.starts_with(['“', '”']) {
        return Err("This value starts with a curly quote. Use straight ones: \"…\".".into());
    }
    if !text.starts_with('"') {
        let (value, after) = text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()));
        return Ok((value.into(), false, after));
    }
    let mut escaped = false;
    let closing = text.char_indices().skip(1).find(|(_, c)| {
        let closes = *c == '"' && !escaped;
        escaped = *c == '\\' && !escaped;
        closes
    });
    let (literal, after) = text.split_at(closing.ok_or("This quote is never closed.")?.0 + 1);
    if after.starts_with(|c: char| !c.is_whitespace()) {
        return Err("A space must follow the closing quote. Inside quotes, write a quote as \\\".".into());
    }
    let value = serde_json::from_str(&literal.replace('\t', "\\t"));
    Ok((value.map_err(|_| "Quoted text takes JSON's escapes, such as \\n, \\\" and \\\\.")?, true, after))
}
