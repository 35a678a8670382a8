//! Finding a record in a segment by its offset, its time or its bytes.

use logarium_log::Record;
use serde::Serialize;

use super::survey::{Signpost, Survey};
use super::{Inspector, Step, Wanted};
use crate::annotate::find_record;

/// A place in a file, and how deep among the fields there the chosen one lies.
#[derive(Default, PartialEq, Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Spot {
    pub path: String,
    pub position: u64,
    /// A position in what the bytes there unpack to.
    pub inner: Option<u64>,
    pub depth: usize,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Searched {
    /// A match and its offset.
    pub found: Option<(Spot, i64)>,
    /// Where to go on, unless the segment has ended.
    pub next: Option<u64>,
}

impl Spot {
    pub fn at(path: &str, position: u64) -> Self {
        Self { path: path.into(), position, ..Self::default() }
    }
}

impl Inspector {
    fn scan(&mut self, path: &str, position: u64, test: &dyn Fn(&Record) -> bool) -> Step<Searched> {
        let mut found = None;
        let end = self.each_batch(path, position, &mut |unit, batch| {
            found = batch
                .and_then(|batch| find_record(batch, unit.range.start, test))
                .map(|found| (found, unit.range.start));
            found.is_none()
        })?;
        Ok(Searched {
            next: Some(found.map_or(end, |(_, start)| start)).filter(|next| *next < self.source.size(path)),
            found: found.map(|((offset, focus, depth), _)| {
                (Spot { path: path.into(), position: focus.position, inner: focus.inner, depth }, offset)
            }),
        })
    }

    /// Looks a little further for a record after offset `after` that has `needle` in its key, its value or a header.
    pub fn search(&mut self, path: &str, position: u64, after: i64, needle: &[u8]) -> Step<Searched> {
        let holds = |bytes: Option<&[u8]>| {
            bytes.is_some_and(|bytes| {
                needle.is_empty() || bytes.windows(needle.len()).any(|part| part[0] == needle[0] && part == needle)
            })
        };
        self.scan(path, position, &|record| {
            record.offset > after
                && (holds(record.key)
                    || holds(record.value)
                    || record.headers.iter().any(|header| holds(Some(header.key)) || holds(header.value)))
        })
    }

    /// The first record of a segment at or after an offset or a time. This trusts no index.
    pub fn seek(&mut self, path: &str, wanted: Wanted) -> Step<Option<(Spot, i64)>> {
        let reaches = |offset, timestamp| match wanted {
            Wanted::Offset(wanted) => offset >= wanted,
            Wanted::Time(wanted) => timestamp >= wanted,
        };
        let has_passed = |survey: &Survey| {
            survey.offsets.as_ref().is_some_and(|offsets| reaches(offsets.end - 1, survey.max_timestamp))
        };
        self.survey_until(path, &has_passed)?;
        let survey = self.survey(path);
        let is_before = |post: &&Signpost| !reaches(post.offset, post.timestamp);
        let start = survey.signposts.iter().take_while(is_before).last().map_or(0, |post| post.position);
        // One scan may stop early for want of bytes. The next signpost is never more than a few away.
        let mut position = Some(start);
        for _ in 0..4 {
            let Some(from) = position else { break };
            match self.scan(path, from, &|record| reaches(record.offset, record.timestamp))? {
                Searched { found: None, next } => position = next,
                Searched { found, .. } => return Ok(found),
            }
        }
        Ok(None)
    }
}
