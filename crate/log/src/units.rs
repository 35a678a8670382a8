//! Durations, sizes, dates and bytes as people read them.

use std::fmt::{self, Display, Write};

pub const SECOND: i64 = 1000;
pub const MINUTE: i64 = 60 * SECOND;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;

pub const TIME_UNITS: [(i64, &str); 5] = [(DAY, "d"), (HOUR, "h"), (MINUTE, "m"), (SECOND, "s"), (1, "ms")];

/// Milliseconds, shown in their two largest units: `1h 30m`.
pub struct Span(pub i64);

impl Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Some(at) = TIME_UNITS.iter().position(|(size, _)| self.0 >= *size) else {
            return write!(f, "{}ms", self.0);
        };
        let (size, unit) = TIME_UNITS[at];
        write!(f, "{}{unit}", self.0 / size)?;
        match TIME_UNITS.get(at + 1) {
            Some((next, unit)) if self.0 % size >= *next => write!(f, " {}{unit}", self.0 % size / next),
            _ => Ok(()),
        }
    }
}

/// Bytes, to about three digits: `1.5 MiB`.
pub struct Size(pub u64);

impl Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let power = (self.0.max(1).ilog2() / 10).min(5);
        let (tenths, unit) =
            ((u128::from(self.0) * 10) >> (10 * power), ["bytes", "KiB", "MiB", "GiB", "TiB", "PiB"][power as usize]);
        let (whole, tenth) = ((tenths / 10) as u64, (tenths % 10) as u64);
        if tenth == 0 || whole >= 100 { write!(f, "{whole} {unit}") } else { write!(f, "{whole}.{tenth} {unit}") }
    }
}

/// A count and its noun: `1 record`, `2 records`.
pub struct Count(pub i64, pub &'static str);

impl Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}{}", self.0, self.1, if self.0 == 1 { "" } else { "s" })
    }
}

/// Milliseconds since 1970, shown in UTC as ISO 8601.
pub struct Date(pub i64);

/// The Gregorian calendar repeats every 400 years.
const DAYS_IN_400_YEARS: i64 = 146_097;

fn month_lengths(year: i64) -> [i64; 12] {
    let leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    [31, 28 + i64::from(leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]
}

impl Date {
    /// Midnight of a day, if there is such a day in the years 1970 to 9999.
    pub fn of(year: i64, month: usize, day: i64) -> Option<Self> {
        let months = month_lengths(year);
        let length = *months.get(month.checked_sub(1)?)?;
        ((1970..=9999).contains(&year) && (1..=length).contains(&day)).then(|| {
            let years: i64 = (1970..year).flat_map(month_lengths).sum();
            Self((years + months[..month - 1].iter().sum::<i64>() + day - 1) * DAY)
        })
    }
}

impl Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (days, ms) = (self.0.div_euclid(DAY), self.0.rem_euclid(DAY));
        let mut year = 1970 + 400 * days.div_euclid(DAYS_IN_400_YEARS);
        let (mut month, mut day) = (0, days.rem_euclid(DAYS_IN_400_YEARS));
        while day >= month_lengths(year)[month] {
            day -= month_lengths(year)[month];
            month = (month + 1) % 12;
            year += i64::from(month == 0);
        }
        let (hour, minute, second) = (ms / HOUR, ms % HOUR / MINUTE, ms % MINUTE / SECOND);
        write!(f, "{year:04}-{:02}-{:02}T{hour:02}:{minute:02}:{second:02}.{:03}Z", month + 1, day + 1, ms % SECOND)
    }
}

/// Kafka writes a UUID as 22 characters of URL-safe base64.
pub fn base64_id(id: u128) -> String {
    const DIGITS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    (0..22).map(|digit| char::from(DIGITS[(id << (6 * digit) >> 122) as usize])).collect()
}

/// A key or value as the scenario language writes it: `null`, `"text"` or `hex:00ff`.
/// Control characters are escaped, so it is safe in a terminal.
pub struct Literal<'a>(pub Option<&'a [u8]>);

impl Display for Literal<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Some(bytes) = self.0 else { return f.write_str("null") };
        let Some(text) = std::str::from_utf8(bytes).ok().filter(|text| !text.contains('\0')) else {
            f.write_str("hex:")?;
            return bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}"));
        };
        f.write_char('"')?;
        for piece in text.split_inclusive(['"', '\\', '\n']) {
            match piece.strip_suffix(['"', '\\', '\n']) {
                Some(plain) => write!(f, "{}\\{}", Harmless(plain), piece[plain.len()..].replace('\n', "n"))?,
                None => Harmless(piece).fmt(f)?,
            }
        }
        f.write_char('"')
    }
}

/// Text with JSON's escapes in place of the characters that could move a terminal's cursor or reorder a line.
pub struct Harmless<'a>(pub &'a str);

impl Display for Harmless<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.0.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
            return f.write_str(self.0);
        }
        self.0.chars().try_for_each(|c| {
            match c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
                true => write!(f, "\\u{:04x}", u32::from(c)),
                false => f.write_char(c),
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_go_both_ways() {
        assert_eq!(Date(0).to_string(), "1970-01-01T00:00:00.000Z");
        assert_eq!(Date(-1).to_string(), "1969-12-31T23:59:59.999Z");
        assert_eq!(Date(1_709_210_096_789).to_string(), "2024-02-29T12:34:56.789Z");
        assert_eq!(Date::of(2024, 2, 29).unwrap().0, 1_709_164_800_000);
        assert!(Date::of(2100, 2, 29).is_none());
    }

    #[test]
    fn spans_keep_two_units() {
        let shown = [0, 999, 1500, 90 * MINUTE + 1, 7 * DAY].map(|ms| Span(ms).to_string());
        assert_eq!(shown, ["0ms", "999ms", "1s 500ms", "1h 30m", "7d"]);
    }

    #[test]
    fn literals_never_hold_control_characters() {
        assert_eq!(Literal(Some(b"a\x1b[2J\"")).to_string(), r#""a\u001b[2J\"""#);
        assert_eq!(Literal(Some(&[0, 255])).to_string(), "hex:00ff");
        assert_eq!(Literal(None).to_string(), "null");
    }
}
