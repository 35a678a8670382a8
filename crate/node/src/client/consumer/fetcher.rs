//! Fetching records ahead of the application, and finding a position when there is none.

use kafka_protocol::messages::ListOffsetsRequest;
use kafka_protocol::messages::fetch_request::FetchPartition;
use kafka_protocol::messages::fetch_response::PartitionData;
use kafka_protocol::messages::list_offsets_request::{ListOffsetsPartition, ListOffsetsTopic};
use logarium_log::collections::Map;

use super::fetched::PassedOver;
use super::read_replica::ReadReplica;
use super::{AbortedFilter, Consumer, Cursor, Fetching, Position};
use crate::fetch_session_handler::PartitionId;
use crate::message::{EARLIEST, LATEST, NO_OFFSET_FOR_PARTITION, by_topic, check, log_error, text};
use crate::settings::OffsetReset;
use crate::{Context, Event, KafkaError, Lane, NodeId, Observation, Response, TopicPartition};

impl Consumer {
    pub(super) fn send_fetches(&mut self, ctx: &mut Context) {
        let mut fetches: Map<NodeId, Vec<_>> = Map::new();
        let mut resets: Map<NodeId, Vec<_>> = Map::new();
        let (mut stranded, settings) = (Vec::new(), self.settings.clone());
        for (name, cursor) in self.cursors.iter_mut().filter(|(_, cursor)| cursor.buffer.is_empty()) {
            let is_paused = self.fetching == Fetching::Paused || (self.fetching == Fetching::UntilEnd && cursor.at_end);
            if cursor.holds_corrupt_batch || (is_paused && matches!(cursor.position, Position::At(_))) {
                continue;
            }
            if cursor.position == Position::Reset(OffsetReset::None) {
                // It has no error yet only if it never had a position.
                if cursor.error.is_none() {
                    cursor.error = Some(NO_OFFSET_FOR_PARTITION);
                    stranded.push(name.clone());
                }
                continue;
            }
            cursor.expire_read_replica(ctx, settings.metadata_max_age_ms);
            let source = self.cluster.leader(name).map(|(leader, route)| {
                // Only the leader looks up an offset, or checks a position after an election.
                let is_checked = cursor.validated_in == Some(route.leader_epoch);
                (cursor.read_replica().filter(|_| is_checked).unwrap_or(leader), route)
            });
            // A fetch that is already parked may not include this partition, be at its former leader, or precede a seek.
            let is_parked_at_source = source.is_some_and(|(broker, _)| cursor.in_flight == Some(broker))
                && cursor.asked_at == cursor.position;
            if cursor.error.is_some() || !is_parked_at_source || !matches!(cursor.position, Position::At(_)) {
                ctx.waiting(self.cluster.longest_useful_wait_ms(settings.request_timeout_ms));
                ctx.wake.awaits_fetch = true;
            }
            let Some((broker, route)) = source.filter(|_| cursor.in_flight.is_none() && ctx.reached(cursor.retry_at))
            else {
                continue;
            };
            match cursor.position {
                Position::At(offset) if self.fetchers.entry(broker).or_default().gate.is_open(ctx) => {
                    // A leader can check a position only against the epochs that it knows.
                    let validates =
                        cursor.validated_in != Some(route.leader_epoch) && cursor.last_epoch <= route.leader_epoch;
                    let partition = FetchPartition::default()
                        .with_partition(name.partition)
                        .with_current_leader_epoch(route.leader_epoch)
                        .with_fetch_offset(offset)
                        .with_last_fetched_epoch(if validates { cursor.last_epoch } else { -1 })
                        .with_partition_max_bytes(settings.max_partition_fetch_bytes as i32);
                    cursor.topic_id = Some(route.topic_id);
                    fetches.entry(broker).or_default().push(((route.topic_id.as_u128(), name.partition), partition));
                }
                Position::Reset(to) => {
                    let partition = ListOffsetsPartition::default()
                        .with_partition_index(name.partition)
                        .with_current_leader_epoch(route.leader_epoch)
                        .with_timestamp(match to {
                            OffsetReset::Earliest => EARLIEST,
                            OffsetReset::ByDuration(ms) => ctx.now.calendar.saturating_sub(ms).max(0),
                            OffsetReset::Latest | OffsetReset::None => LATEST,
                        });
                    resets.entry(broker).or_default().push((name.topic.clone(), partition));
                }
                _ => continue,
            }
            cursor.in_flight = Some(broker);
            cursor.asked_at = cursor.position;
        }
        stranded.iter().for_each(|name| self.report(ctx, Some(name), NO_OFFSET_FOR_PARTITION));
        let isolation_level = i8::from(settings.read_committed);
        for (leader, partitions) in resets {
            let topics = by_topic(partitions)
                .map(|(name, list)| ListOffsetsTopic::default().with_name(text(&name)).with_partitions(list));
            let request = ListOffsetsRequest::default()
                .with_replica_id(NodeId::to_wire(None))
                .with_isolation_level(isolation_level)
                .with_topics(topics.collect());
            ctx.send(leader, Lane::Metadata, request, settings.request_timeout_ms);
        }
        for (broker, partitions) in fetches {
            let fetcher = self.fetchers.entry(broker).or_default();
            fetcher.forget_all();
            partitions.into_iter().for_each(|(id, wanted)| fetcher.set(id, Some(wanted)));
            let request = fetcher
                .next_request()
                .with_max_wait_ms(if self.fetching != Fetching::Always {
                    0
                } else {
                    settings.fetch_max_wait_ms.max(1) as i32
                })
                .with_isolation_level(isolation_level)
                .with_rack_id(text(settings.rack.as_deref().unwrap_or_default()))
                .with_min_bytes(settings.fetch_min_bytes as i32)
                .with_max_bytes(settings.fetch_max_bytes as i32);
            ctx.send(broker, Lane::Data, request, settings.request_timeout_ms);
        }
    }

    pub(super) fn on_fetch_response(&mut self, ctx: &mut Context, from: NodeId, response: Option<Response>) {
        let mut fetcher = std::mem::take(self.fetchers.entry(from).or_default());
        let response = fetcher.on_response(response);
        for topic in response.iter().flat_map(|response| &response.responses) {
            for answer in &topic.partitions {
                let id = (topic.topic_id.as_u128(), answer.partition_index);
                if let Some(asked) = fetcher.asked.get(&id) {
                    self.on_answer(ctx, from, id, asked, Some(Ok(answer)));
                }
            }
        }
        // An incremental response leaves out the partitions that have no news. After an error in the session, they are
        // simply asked for again.
        let no_news = PartitionData::default();
        let for_the_rest = match &response {
            Some(response) => (response.error_code == 0).then_some(Ok(&no_news)),
            None => Some(Err(KafkaError::NetworkException)),
        };
        for (id, asked) in &fetcher.asked {
            self.on_answer(ctx, from, *id, asked, for_the_rest);
        }
        self.fetchers.insert(from, fetcher);
    }

    /// It does nothing unless the partition still waits for an answer from that broker.
    fn on_answer(
        &mut self,
        ctx: &mut Context,
        from: NodeId,
        (topic_id, partition): PartitionId,
        asked: &FetchPartition,
        answer: Option<Result<&PartitionData, KafkaError>>,
    ) {
        let is_waiting = |cursor: &Cursor| {
            cursor.in_flight == Some(from) && cursor.topic_id.is_some_and(|id| id.as_u128() == topic_id)
        };
        let mut names = self.topics.iter().map(|topic| TopicPartition { topic: topic.clone(), partition });
        let Some(name) = names.find(|name| self.cursors.get(name).is_some_and(is_waiting)) else { return };
        let Some(cursor) = self.cursors.get_mut(&name) else { return };
        cursor.in_flight = None;
        // The position may have been moved while the fetch was out.
        let is_wanted = self.fetching != Fetching::Paused
            && cursor.position == Position::At(asked.fetch_offset)
            && cursor.buffer.is_empty();
        if let Some(answer) = answer.filter(|_| is_wanted) {
            let outcome = answer.and_then(|answer| self.on_fetched(ctx, from, &name, asked, answer));
            self.note_outcome(ctx, &name, outcome);
        }
    }

    fn on_fetched(
        &mut self,
        ctx: &mut Context,
        from: NodeId,
        name: &TopicPartition,
        asked: &FetchPartition,
        answer: &PartitionData,
    ) -> Result<(), KafkaError> {
        let offset = asked.fetch_offset;
        if check(answer.error_code) == Err(KafkaError::OffsetOutOfRange) {
            // A follower may only be behind, so the leader has the last word.
            if let Some(cursor) = self.cursors.get_mut(name).filter(|cursor| cursor.read_replica() == Some(from)) {
                cursor.read_replica = None;
                return Ok(());
            }
            self.seek(ctx, name, Position::Reset(self.settings.offset_reset));
            self.report(ctx, Some(name), KafkaError::OffsetOutOfRange);
            return self.unless_stranded();
        }
        check(answer.error_code)?;
        if answer.diverging_epoch.epoch >= 0 {
            let to = answer.diverging_epoch.end_offset.min(offset);
            ctx.emit(Event::TruncationNoticed { partition: name.clone(), from: offset, to });
            if self.settings.offset_reset == OffsetReset::None {
                // Java's `LogTruncationException` is a kind of `OffsetOutOfRangeException`.
                self.seek(ctx, name, Position::Reset(OffsetReset::None));
                self.report(ctx, Some(name), KafkaError::OffsetOutOfRange);
            } else {
                self.seek(ctx, name, Position::At(to));
            }
            return self.unless_stranded();
        }
        let (Some(bytes), Some(cursor)) = (&answer.records, self.cursors.get_mut(name)) else { return Ok(()) };
        cursor.validated_in = Some(asked.current_leader_epoch);
        if let Some(follower) = NodeId::from_wire(answer.preferred_read_replica.0) {
            cursor.read_replica = Some(ReadReplica::new(follower, ctx.now.calendar));
            return Ok(());
        }
        if cursor.read_replica() != Some(from) {
            cursor.read_replica = None;
        }
        let mut passed_over = PassedOver::default();
        let aborted = AbortedFilter::new(answer.aborted_transactions.as_deref().unwrap_or_default());
        let decoded = cursor.take_in(bytes, offset, self.settings.check_crcs, aborted, &mut passed_over);
        cursor.fetched_at = ctx.now.live;
        for offsets in passed_over.filtered {
            self.moved_at = ctx.now.live;
            ctx.observe(Observation::Filtered { partition: name.clone(), group: self.group.clone(), offsets });
        }
        for offsets in passed_over.gaps {
            ctx.observe(Observation::Gap { partition: name.clone(), group: self.group.clone(), offsets });
        }
        // The good records before a bad batch are delivered first. The next fetch then meets it again.
        cursor.holds_corrupt_batch = cursor.at_end && decoded.is_err();
        if cursor.at_end { decoded.map_err(log_error) } else { Ok(()) }
    }

    /// After a position has turned out to be wrong. Without a reset policy, the error stands until a `seek`.
    fn unless_stranded(&self) -> Result<(), KafkaError> {
        if self.settings.offset_reset == OffsetReset::None { Err(KafkaError::OffsetOutOfRange) } else { Ok(()) }
    }

    fn note_outcome(&mut self, ctx: &mut Context, name: &TopicPartition, outcome: Result<(), KafkaError>) {
        let Some(cursor) = self.cursors.get_mut(name) else { return };
        let previous = std::mem::replace(&mut cursor.error, outcome.err());
        let Err(error) = outcome else { return };
        cursor.read_replica = None;
        cursor.retry_at = ctx.now.live + self.settings.retry_backoff_ms;
        self.cluster.refresh();
        if error == KafkaError::CorruptMessage && previous != Some(error) {
            self.report(ctx, Some(name), error);
        }
    }

    pub(super) fn on_list_offsets_response(
        &mut self,
        ctx: &mut Context,
        request: &ListOffsetsRequest,
        response: Option<Response>,
    ) {
        let topics = if let Some(Response::ListOffsets(response)) = response { response.topics } else { Vec::new() };
        let mut answers = topics.iter().flat_map(|topic| &topic.partitions);
        for topic in &request.topics {
            for asked in &topic.partitions {
                let (name, answer) = (TopicPartition::new(&topic.name, asked.partition_index), answers.next());
                let Some(cursor) = self.cursors.get_mut(&name) else { continue };
                cursor.in_flight = None;
                // A `seek` may have come while the request was out.
                let to = match (cursor.position, asked.timestamp) {
                    (Position::Reset(to @ OffsetReset::Earliest), EARLIEST)
                    | (Position::Reset(to @ OffsetReset::Latest), LATEST)
                    | (Position::Reset(to @ OffsetReset::ByDuration(_)), 0..) => to,
                    _ => continue,
                };
                let found = answer
                    .ok_or(KafkaError::NetworkException)
                    .and_then(|answer| check(answer.error_code).map(|()| answer.offset));
                match found {
                    // No record is that recent. Java asks again until one is, and so gets the same records as from the end.
                    Ok(..0) => cursor.position = Position::Reset(OffsetReset::Latest),
                    Ok(offset) => {
                        self.seek(ctx, &name, Position::At(offset));
                        ctx.emit(Event::PositionReset { partition: name.clone(), to, offset });
                    }
                    Err(_) => {}
                }
                self.note_outcome(ctx, &name, found.map(drop));
            }
        }
    }
}
