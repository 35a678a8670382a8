//! Testing the fields of a subject.

use logarium_log::units::Harmless;

use crate::language::{Check, Command, Line, Subject, parse};
use crate::moment::Moment;
use crate::outcome::{Detail, Refusal, Report, Value};
use crate::subjects::values;

fn holds(check: &Check, actual: &Value) -> bool {
    let (wanted, shown) = (check.value.as_str(), actual.to_string());
    let order = match (actual, wanted.strip_prefix("broker-").unwrap_or(wanted).parse::<i64>()) {
        (Value::Number(actual), Ok(wanted)) => Some(actual.cmp(&wanted)),
        _ => {
            let same = match check.field {
                // A node may be given by its number alone.
                "leader" | "coordinator" | "reads-from" => {
                    shown == wanted || shown.rsplit_once('-').is_some_and(|(_, number)| number == wanted)
                }
                "key" | "value" | "rack" | "assigned" | "owner" | "believers" => shown == wanted,
                _ => shown.eq_ignore_ascii_case(wanted),
            };
            same.then_some(std::cmp::Ordering::Equal).filter(|_| matches!(check.comparison.0, "=" | "!="))
        }
    };
    check.comparison.holds(order)
}

pub(crate) fn expect(now: &Moment, subject: &Subject, checks: &[Check]) -> Result<Report, Refusal> {
    let fields: Vec<_> = subject.fields().iter().zip(values(now, subject)?).collect();
    let misses = checks.iter().filter_map(|check| {
        let (field, actual) = fields.iter().find(|(field, actual)| **field == check.field && !holds(check, actual))?;
        Some(format!("Expected {field}{}{}, but it is {actual}.", check.comparison.0, Harmless(&check.value)))
    });
    let text = misses.collect::<Vec<_>>().join(" ");
    Ok(Report {
        detail: Detail::Expectation { holds: text.is_empty() },
        text: if text.is_empty() { "As expected.".into() } else { text },
    })
}

/// What keeps a goal from being reached. Unlike for `expect`, a subject that does not exist yet is no mistake.
pub(crate) fn shortfall(now: &Moment, subject: &Subject, checks: &[Check]) -> Option<String> {
    match expect(now, subject, checks) {
        Ok(Report { detail: Detail::Expectation { holds: true }, .. }) => None,
        Ok(Report { text, .. }) | Err(text) => Some(text),
    }
}

/// Whether a line with an `expect` command would hold.
pub fn would_hold(now: &Moment, line: &str) -> bool {
    let lines = parse(line).unwrap_or_default();
    matches!(&lines[..], [Line { command: Command::Expect(subject, checks), .. }] if shortfall(now, subject, checks).is_none())
}
