//! From a transactional batch, a marker or a `.txnindex` entry to the whole transaction in its partition.
//!
//! Nothing in the bytes links them. A transaction is all that one producer id has written from one marker to the next.

use logarium_log::units::Count;
use logarium_log::{AnyBatch, BatchHeader, TransactionResult};
use serde::Serialize;

use super::annotate::Table;
use super::kind::Kind;
use super::survey::Survey;
use super::surveyed_transactions::{SurveyedTransactions, TransactionPart, TransactionalBatch};
use super::{Inspector, Spot, Step, Wanted};

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct TransactionExtent {
    pub text: String,
    pub first_batch: Option<Spot>,
    pub marker: Option<Spot>,
}

impl Inspector {
    /// `None` if the spot belongs to no transaction.
    pub fn transaction(&mut self, spot: &Spot) -> Step<Option<TransactionExtent>> {
        if spot.position >= self.source.size(&spot.path) {
            return Ok(None);
        }
        match self.kind(&spot.path)? {
            Kind::Batches(_) => self.transaction_of_batch(&spot.path, spot.position),
            Kind::Table(table @ Table::TransactionIndex) => {
                let [.., marker_offset, _] =
                    self.entry_numbers(&spot.path, table, spot.position / table.entry_size())?;
                let Some(segment) = self.segment_of(&spot.path)? else { return Ok(None) };
                match self.seek(&segment, Wanted::Offset(marker_offset))? {
                    Some((marker, offset)) if offset == marker_offset => {
                        self.transaction_of_batch(&segment, marker.position)
                    }
                    _ => Ok(None),
                }
            }
            _ => Ok(None),
        }
    }

    fn transaction_of_batch(&mut self, path: &str, position: u64) -> Step<Option<TransactionExtent>> {
        self.survey_until(path, &|survey| survey.settled() > position)?;
        let (Some(batch), _) = self.reread_stretch(path, position)? else { return Ok(None) };
        let has_ended = |survey: &Survey| {
            survey.transactions.open.get(&batch.producer.id).is_none_or(|open| open.first.offset > batch.base_offset)
        };
        self.survey_until(path, &has_ended)?;
        let part = match self.survey(path).transactions.holding(&batch) {
            None => self.reread_stretch(path, position)?.1.holding(&batch),
            kept => kept,
        };
        let Some(part) = part else { return Ok(None) };
        self.parts_in_all_segments(path, part).map(|parts| Some(extent(&parts)))
    }

    /// Of the stretch between the two signposts around `position`: the batch there if it is transactional, and all the
    /// transactions.
    fn reread_stretch(&self, path: &str, position: u64) -> Step<(Option<BatchHeader>, SurveyedTransactions)> {
        let survey = self.survey(path);
        let next = survey.signposts.partition_point(|post| post.position <= position);
        let end = survey.signposts.get(next).map_or(survey.settled(), |post| post.position);
        let mut at = next.checked_sub(1).map_or(end, |last| survey.signposts[last].position);
        let (mut found, mut transactions) = (None, SurveyedTransactions::default());
        while at < end {
            let unit = self.unit_at(path, at)?;
            at = unit.range.end;
            if unit.flaw.is_none()
                && let Ok(AnyBatch::Current(batch)) = AnyBatch::read(&self.source.read(path, unit.range.clone())?)
                && let Some(transactional) = TransactionalBatch::of(&batch)
            {
                transactions.take_in(transactional, unit.range.start, u64::MAX);
                found = found.or(unit.range.contains(&position).then_some(batch.header));
            }
        }
        Ok((found, transactions))
    }

    /// In order, each with its segment.
    fn parts_in_all_segments(&mut self, path: &str, part: TransactionPart) -> Step<Vec<(String, TransactionPart)>> {
        let producer_id = part.producer_id;
        let first_here = self.survey(path).transactions.of_producer(producer_id).next();
        let may_start_earlier = first_here.is_some_and(|head| head.first == part.first);
        let segments = self.segments(path)?;
        let place = segments.iter().position(|segment| segment == path).unwrap_or(0);
        let mut parts = vec![(path.to_string(), part)];

        for earlier in segments[..if may_start_earlier { place } else { 0 }].iter().rev() {
            self.survey_until(earlier, &|_| false)?;
            let transactions = &self.survey(earlier).transactions;
            if let Some(open) = transactions.open.get(&producer_id) {
                parts.insert(0, (earlier.clone(), open.clone()));
            }
            if transactions.producers_with_marker.contains(&producer_id) {
                break;
            }
        }
        for later in segments.iter().skip(place + 1) {
            if parts.last().is_some_and(|(_, last)| last.result.is_some()) {
                break;
            }
            self.survey_until(later, &|survey| survey.transactions.producers_with_marker.contains(&producer_id))?;
            let first = self.survey(later).transactions.of_producer(producer_id).next();
            parts.extend(first.map(|first| (later.clone(), first.clone())));
        }
        Ok(parts)
    }
}

fn extent(parts: &[(String, TransactionPart)]) -> TransactionExtent {
    let (first_segment, head) = &parts[0];
    let (last_segment, tail) = &parts[parts.len() - 1];
    let records = parts.iter().map(|(_, part)| part.records).sum();
    let marker_offset = tail.last.offset;
    let contents = match records {
        0 => "no records here".to_string(),
        _ => format!("{} from offset {} on", Count(records, "record"), head.first.offset),
    };
    let ending = match tail.result {
        Some(TransactionResult::Commit) => format!("The marker at offset {marker_offset} commits it"),
        Some(TransactionResult::Abort) => format!("The marker at offset {marker_offset} aborts it"),
        None => "It is open: these files have no marker for it".into(),
    };
    TransactionExtent {
        text: format!("A transaction of producer id {}, with {contents}. {ending}.", head.producer_id),
        first_batch: (records > 0).then(|| Spot::at(first_segment, head.first.position)),
        marker: tail.result.map(|_| Spot::at(last_segment, tail.last.position)),
    }
}
