//! Whether a set of files is healthy. If not: where the damage starts, what it costs, and what Kafka would do.

use logarium_log::MAX_OFFSET;
use logarium_log::units::Count;
use serde::Serialize;

use super::kind::{self, Kind, named_offset};
use super::survey::{Flaw, FlawKind, TORN};
use super::{Inspector, SLICE_BYTES, Spot, Step, Wait};

const MAX_FINDINGS: usize = 20;

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Verdict {
    #[cfg_attr(feature = "typescript", ts(type = r#""healthy" | "damaged" | "foreign""#))]
    pub health: &'static str,
    pub summary: String,
    pub findings: Vec<Finding>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    pub spot: Spot,
    pub lines: Vec<String>,
}

fn offsets(first: i64, end: i64) -> String {
    if end - first == 1 { format!("offset {first}") } else { format!("offsets {first} to {}", end - 1) }
}

impl Inspector {
    /// Of the files directly in `folder`, or else of all.
    pub fn verdict(&mut self, folder: Option<&str>) -> Step<Verdict> {
        let paths: Vec<_> = self
            .source
            .files
            .keys()
            .filter(|path| folder.is_none_or(|folder| kind::split(path).0 == folder))
            .cloned()
            .collect();
        let mut read = 0;
        for path in &paths {
            let before = self.known.get(path).map_or(0, |known| known.survey.position);
            self.survey_until(path, &|_| false)?;
            read += self.survey(path).position - before;
            if read > SLICE_BYTES {
                return Err(Wait::Busy);
            }
        }
        let (foreign, ours): (Vec<_>, Vec<_>) = paths.iter().partition(|path| self.known[*path].kind == Kind::Foreign);
        if ours.is_empty() {
            let summary = if let [only] = foreign[..] {
                self.known[only].about
            } else {
                "There is no file of a Kafka log directory here."
            };
            return Ok(Verdict { health: "foreign", summary: summary.into(), findings: Vec::new(), notes: Vec::new() });
        }
        let damaged: Vec<_> =
            ours.iter().filter_map(|path| Some((*path, self.survey(path).damage().next()?.clone()))).collect();
        let findings =
            damaged.iter().take(MAX_FINDINGS).map(|(path, flaw)| self.finding(path, flaw)).collect::<Step<_>>()?;
        let logs: Vec<_> = ours
            .iter()
            .filter(|path| matches!(self.known[**path].kind, Kind::Batches(_)))
            .map(|path| self.survey(path))
            .collect();
        let (batches, records) =
            logs.iter().fold((0, 0), |(batches, records), log| (batches + log.batches, records + log.records));
        let mut contents = Count(ours.len() as i64, "file").to_string();
        if !logs.is_empty() {
            contents += &format!(
                ", with {} in {batches} sound batch{}",
                Count(records as i64, "record"),
                if batches == 1 { "" } else { "es" }
            );
        }
        let padded = ours
            .iter()
            .filter(|path| self.survey(path).flaws.iter().any(|flaw| flaw.kind == FlawKind::Padding))
            .count();
        let mut notes: Vec<_> = foreign
            .iter()
            .filter(|path| !path.ends_with(".lock"))
            .take(3)
            .map(|path| format!("{path} was not read. {}", self.known[*path].about))
            .collect();
        notes.extend((padded > 0).then(|| {
            format!("Zeros pad {}, as is usual for a copy from a running broker.", Count(padded as i64, "file"))
        }));
        let (health, summary) = match damaged.len() {
            0 => ("healthy", format!("Healthy: {contents}.")),
            count => ("damaged", format!("Damaged: {count} of {contents}.")),
        };
        Ok(Verdict { health, summary, findings, notes })
    }

    fn finding(&mut self, path: &str, flaw: &Flaw) -> Step<Finding> {
        let position = flaw.range.start;
        let lines = match self.known[path].kind {
            Kind::Batches(_) => self.explain_bad_batch(path, flaw)?,
            Kind::Table(_) => vec![
                format!("{path}, at byte {position}: {}.", flaw.why),
                "No record is at risk. If the file is deleted, a broker builds it again as it starts.".into(),
            ],
            _ => vec![format!("{path}, at byte {position}: {}.", flaw.why)],
        };
        Ok(Finding { spot: Spot::at(path, position), lines })
    }

    fn explain_bad_batch(&mut self, path: &str, flaw: &Flaw) -> Step<Vec<String>> {
        let later: Vec<_> = self.segments(path)?.into_iter().skip_while(|segment| segment != path).skip(1).collect();
        let (survey, position) = (self.survey(path), flaw.range.start);
        let header = self.source.read(path, position..position + 8)?;
        let claimed =
            logarium_log::codec::Reader::new(&header).i64().ok().filter(|offset| (0..MAX_OFFSET).contains(offset));
        let first = flaw.expected.or(named_offset(path)).or(claimed).unwrap_or(0);
        let resumes = flaw
            .resumes
            .or_else(|| later.iter().find_map(|segment| Some(self.survey(segment).offsets.as_ref()?.start)));
        let mut lines = vec![format!("The first bad batch of {path} is at byte {position}: {}.", flaw.why)];
        let at_risk = resumes
            .filter(|end| *end > first)
            .map_or(format!("the offsets from {first} on"), |end| offsets(first, end));
        let others = survey.damage().count() - 1;
        lines.push(format!(
            "At risk: {at_risk}{}.",
            if others > 0 {
                format!(", and {} in this file", Count(others as i64, "more damaged place"))
            } else {
                String::new()
            }
        ));
        let beyond = survey.records - flaw.records_before
            + later.iter().map(|segment| self.survey(segment).records).sum::<u64>();
        lines.push(match resumes.filter(|_| beyond > 0) {
            Some(offset) => format!("Readable beyond it: {}, from offset {offset} on.", Count(beyond as i64, "record")),
            None if flaw.why == TORN => {
                "Nothing follows it. A copy of a file that was being written ends like this, and so does a crash."
                    .into()
            }
            None => "Nothing is readable beyond it.".into(),
        });
        let cut =
            self.source.size(path) - position + later.iter().map(|segment| self.source.size(segment)).sum::<u64>();
        let deletes = if later.is_empty() {
            String::new()
        } else {
            format!(" and delete {}", Count(later.len() as i64, "later segment"))
        };
        lines.push(format!(
            "Recovery would cut the file there{deletes}, dropping {} and {}.",
            Count(cut as i64, "byte"),
            Count(beyond as i64, "sound record")
        ));
        lines.push("Kafka recovers a segment after a crash if it is past the recovery point, or if its index is missing. Until then, a reader that gets this far is stuck.".into());
        Ok(lines)
    }
}
