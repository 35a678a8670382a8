//! Whether a set of files is healthy. If not: where the damage starts, what it costs, and what Kafka would do.

mod findings;
mod hanging;
mod unseen;

use logarium_log::units::Count;
use serde::Serialize;

use super::annotate::Table;
use super::kind::{self, Kind};
use super::{Inspector, SLICE_BYTES, Spot, Step, Wait};
use unseen::Unseen;

const MAX_FINDINGS: usize = 20;
pub(super) const RECOVERY_POINTS: &str = "recovery-point-offset-checkpoint";
const NOTHING_OF_KAFKAS: &str = "There is no file of a Kafka log directory here.";

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Verdict {
    /// It is `incomplete` if no damage was found, but something that belongs to the files was not seen.
    #[cfg_attr(feature = "typescript", ts(type = r#""healthy" | "incomplete" | "damaged" | "foreign""#))]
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

/// A verdict that is being worked on. It is asked for again after each wait, and goes on from here.
pub(super) struct Verifying {
    folder: Option<String>,
    paths: Vec<String>,
    /// How many of `paths` have been read and checked.
    done: usize,
    previous_segment: String,
}

#[derive(Default)]
struct Damage {
    files: usize,
    findings: Vec<Finding>,
    /// Whether any is in a topic's segment, which other brokers may have a copy of.
    is_in_a_replica: bool,
}

fn offsets(first: i64, end: i64) -> String {
    if end - first == 1 { format!("offset {first}") } else { format!("offsets {first} to {}", end - 1) }
}

impl Inspector {
    /// Of the files directly in `folder`, or else of all.
    pub fn verdict(&mut self, folder: Option<&str>) -> Step<Verdict> {
        let mut verifying =
            self.verifying.take().filter(|last| last.folder.as_deref() == folder).unwrap_or_else(|| {
                let mut paths = self.paths();
                paths.retain(|path| folder.is_none_or(|folder| kind::split(path).0 == folder));
                Verifying { folder: folder.map(Into::into), paths, done: 0, previous_segment: String::new() }
            });
        let verdict = self.read_all(&mut verifying).and_then(|()| self.judge(&verifying.paths));
        self.verifying = Some(verifying);
        verdict
    }

    fn read_all(&mut self, verifying: &mut Verifying) -> Step<()> {
        if self.source.files.contains_key(RECOVERY_POINTS) {
            self.survey_until(RECOVERY_POINTS, &|_| false)?;
        }
        let mut read = 0;
        while let Some(path) = verifying.paths.get(verifying.done) {
            if read > SLICE_BYTES {
                return Err(Wait::Busy);
            }
            let before = self.known.get(path).map_or(0, |known| known.survey.position);
            self.survey_until(path, &|_| false)?;
            read += self.survey(path).position - before;
            if self.is_segment(path) {
                if !self.is_damaged(path) {
                    let is_same_log = kind::split(path).0 == kind::split(&verifying.previous_segment).0;
                    self.check_indexes(path, if is_same_log { &verifying.previous_segment } else { "" })?;
                }
                verifying.previous_segment = path.clone();
            }
            verifying.done += 1;
        }
        Ok(())
    }

    /// Whether it holds batches, under the name that a broker gives a segment.
    fn is_segment(&self, path: &str) -> bool {
        kind::has_segment_name(path) && self.known.get(path).is_some_and(|known| matches!(known.kind, Kind::Batches(_)))
    }

    fn is_damaged(&self, path: &str) -> bool {
        self.known.get(path).is_some_and(|known| known.survey.damage().next().is_some())
    }

    /// The offset that one of the log directory's checkpoint files has for a segment's partition.
    fn checkpointed(&self, segment: &str, checkpoint: &str) -> Option<i64> {
        let (log_dir, partition) = kind::split(kind::split(segment).0.trim_end_matches('/'));
        self.known.get(&format!("{log_dir}{checkpoint}"))?.survey.checkpointed.get(partition).copied()
    }

    fn judge(&self, paths: &[String]) -> Step<Verdict> {
        if let Some(summary) = self.why_foreign(paths) {
            return Ok(Verdict { health: "foreign", summary: summary.into(), findings: Vec::new(), notes: Vec::new() });
        }
        let mut damage = Damage::default();
        let mut unseen = Unseen::default();
        let mut logs: Vec<Vec<&str>> = Vec::new();
        for path in paths.iter().filter(|path| self.is_segment(path)) {
            match logs.last_mut().filter(|log| kind::split(log[0]).0 == kind::split(path).0) {
                Some(log) => log.push(path),
                None => logs.push(vec![path]),
            }
        }
        // Damage to records comes first, since it matters most.
        let mut open_transactions = Vec::new();
        for log in &logs {
            self.find_in_segments(log, &mut damage)?;
            let lacks_offsets = self.note_unseen_offsets(log, &mut unseen);
            // Otherwise a marker may lie in what could not be read.
            if !lacks_offsets && !log.iter().any(|segment| self.is_damaged(segment)) {
                open_transactions.extend(self.open_transactions(log));
            }
        }
        for log in &logs {
            self.find_in_indexes(log, &mut damage);
        }
        for path in paths {
            self.find_in_other_file(path, &mut damage)?;
            self.note_unseen_file(path, paths, &mut unseen);
        }
        self.note_unread(&mut unseen);
        let hanging = open_transactions.iter().filter_map(|open| self.judge_open_transaction(open, paths, &mut unseen));
        let hanging: Vec<_> = hanging.take(MAX_FINDINGS).collect();

        let contents = self.contents(paths);
        let (health, mut summary) = match damage.files {
            0 if unseen.is_incomplete() => {
                ("incomplete", format!("Incomplete, but no damage was found in {contents}."))
            }
            0 => ("healthy", format!("Healthy: {contents}.")),
            count => ("damaged", format!("Damaged: {count} of {contents}.")),
        };
        if !hanging.is_empty() {
            summary += " A transaction seems to hang.";
        }
        damage.findings.extend(hanging);
        let mut notes = Vec::new();
        if damage.is_in_a_replica {
            notes.push(findings::COPY_FROM_THE_LEADER.into());
        }
        unseen.write(&mut notes);
        let padded = paths.iter().filter(|path| self.survey(path).is_padded()).count();
        if padded > 0 {
            let files = Count(padded as i64, "file");
            notes.push(format!("Zeros pad {files}, as is usual for a copy from a running broker."));
        }
        Ok(Verdict { health, summary, findings: damage.findings, notes })
    }

    /// `None` if any of the files is Kafka's.
    fn why_foreign(&self, paths: &[String]) -> Option<&'static str> {
        let mut why = None;
        for path in paths {
            let known = &self.known[path];
            match known.kind {
                Kind::Foreign if paths.len() == 1 || known.about == kind::REDPANDA => why = Some(known.about),
                Kind::Foreign => why = why.or(Some(NOTHING_OF_KAFKAS)),
                // An empty file with a name of its own, such as kafka-request.log, could be anyone's.
                _ if self.source.size(path) == 0 && kind::named_offset(path).is_none() => {}
                _ => return None,
            }
        }
        why.or(paths.is_empty().then_some(NOTHING_OF_KAFKAS))
    }

    fn contents(&self, paths: &[String]) -> String {
        let mut files = 0;
        let mut batches = 0;
        let mut records = None;
        for known in paths.iter().map(|path| &self.known[path]) {
            files += i64::from(known.kind != Kind::Foreign);
            if let Kind::Batches(_) = known.kind {
                batches += known.survey.batches;
                *records.get_or_insert(0) += known.survey.records as i64;
            }
        }
        let files = Count(files, "file");
        let Some(records) = records else { return files.to_string() };
        let plural = if batches == 1 { "" } else { "es" };
        format!("{files}, with {} in {batches} sound batch{plural}", Count(records, "record"))
    }

    fn find_in_segments(&self, log: &[&str], damage: &mut Damage) -> Step<()> {
        for (index, segment) in log.iter().enumerate() {
            let later = &log[index + 1..];
            if self.is_damaged(segment) {
                damage.is_in_a_replica |= !self.is_metadata(segment);
                if damage.count_file() {
                    damage.findings.extend(self.bad_batch_finding(segment, later)?);
                }
            } else if let Some(finding) = self.overlap_finding(segment, later)
                && damage.count_file()
            {
                damage.findings.push(finding);
            }
        }
        Ok(())
    }

    fn find_in_indexes(&self, log: &[&str], damage: &mut Damage) {
        let is_log_sound = !log.iter().any(|segment| self.is_damaged(segment));
        for (index, segment) in log.iter().enumerate() {
            for table in Table::ALL {
                if let Some(finding) = self.index_finding(segment, table, index + 1 < log.len(), is_log_sound)
                    && damage.count_file()
                {
                    damage.findings.push(finding);
                }
            }
        }
    }

    /// Any file but a segment under its own name, and that segment's indexes.
    fn find_in_other_file(&self, path: &str, damage: &mut Damage) -> Step<()> {
        let belongs_to_segment = self.is_segment(path) || self.is_index_of_a_segment(path);
        if !belongs_to_segment && self.is_damaged(path) && damage.count_file() {
            damage.findings.extend(match self.known[path].kind {
                Kind::Batches(_) => self.bad_batch_finding(path, &[])?,
                _ => self.other_finding(path),
            });
        }
        Ok(())
    }

    fn is_index_of_a_segment(&self, path: &str) -> bool {
        let Kind::Table(table) = self.known[path].kind else { return false };
        path.strip_suffix(table.extension()).is_some_and(|stem| self.is_segment(&format!("{stem}.log")))
    }
}

impl Damage {
    /// Returns whether there is room for the file's finding.
    fn count_file(&mut self) -> bool {
        self.files += 1;
        self.files <= MAX_FINDINGS
    }
}
