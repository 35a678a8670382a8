//! Messages made visible: one record's way through the cluster, and what is in flight now.

use std::ops::Range;

use logarium_log::Batch;
use logarium_node::message::code_name;
use logarium_node::{Request, Response, TopicPartition, Uuid};
use logarium_sim::world::{Message, World};

use crate::moment::Moment;
use crate::plain_data::views;

const MAX_ARROWS: usize = 40;
const MAX_DOTS: usize = 40;

views! {
    pub struct Arrow {
        pub at: i64,
        pub from: String,
        pub to: String,
        pub is_response: bool,
        pub label: String,
        pub meaning: &'static str,
        /// Those that concern the record's partition, under Kafka's names.
        pub fields: Vec<(&'static str, String)>,
    }

    pub struct Dot {
        pub from: String,
        pub to: String,
        pub elapsed_ms: i64,
        pub total_ms: i64,
        pub api: &'static str,
        pub has_records: bool,
    }
}

pub(super) fn dots(world: &World) -> Vec<Dot> {
    let now = world.now.live;
    let moving = world.network.in_flight().filter(|(from, to, .., trip)| {
        trip.departs <= now && now < trip.arrives && world.network.carries(&world.processes, *from, *to)
    });
    let dots = moving.take(MAX_DOTS).map(|(from, to, request, response, trip)| Dot {
        from: world.processes[from].name.to_string(),
        to: world.processes[to].name.to_string(),
        elapsed_ms: now - trip.departs,
        total_ms: trip.arrives - trip.departs,
        api: request.api(),
        has_records: response.map_or(matches!(request, Request::Produce(_)), |response| response.record_bytes() > 0),
    });
    dots.collect()
}

pub(super) fn offsets(records: Option<&[u8]>) -> Range<i64> {
    let headers = || Batch::all(records.unwrap_or_default()).flatten().map(|batch| batch.header);
    headers().next().map_or(0, |first| first.base_offset)..headers().last().map_or(0, |last| last.next_offset())
}

type Told = (String, &'static str, Vec<(&'static str, String)>);

/// Follows one record through the messages that are remembered.
struct Tracer<'a> {
    name: &'a TopicPartition,
    topic_id: Uuid,
    offset: i64,
    /// The messages whose answers or acknowledgements are still to come.
    awaited: Vec<&'a Message>,
}

impl<'a> Tracer<'a> {
    fn awaits(&mut self, test: impl Fn(&Message) -> bool) -> bool {
        self.awaited.extract_if(.., |earlier| test(earlier)).count() > 0
    }

    fn request(&mut self, message: &'a Message) -> Option<Told> {
        let (topic, index, offset) = (&*self.name.topic, self.name.partition, self.offset);
        let told = match &*message.envelope.request {
            Request::Produce(produce) => {
                message.stored.iter().find(|(name, offsets)| name == self.name && offsets.contains(&offset))?;
                let data = produce
                    .topic_data
                    .iter()
                    .filter(|data| data.name.as_str() == topic)
                    .flat_map(|data| &data.partition_data)
                    .find(|data| data.index == index)?;
                let header = Batch::all(data.records.as_deref()?).next()?.ok()?.header;
                let numbers = [
                    ("acks", produce.acks.into()),
                    ("timeout_ms", produce.timeout_ms.into()),
                    ("records", header.record_count.into()),
                    ("bytes", header.size as i64),
                    ("producer_id", header.producer.id),
                    ("base_sequence", header.producer.base_sequence.into()),
                ];
                ("Produce".into(), "The producer sends the batch, and the leader appends it.", spelled(&numbers))
            }
            Request::Fetch(fetch) => {
                let asked = fetch
                    .topics
                    .iter()
                    .filter(|asked| asked.topic_id == self.topic_id)
                    .flat_map(|asked| &asked.partitions)
                    .find(|asked| asked.partition == index)?;
                self.awaits(|sent| sent.response.is_some() && (sent.to, sent.from) == (message.from, message.to))
                    .then_some(())?;
                let numbers = [
                    ("replica_id", fetch.replica_state.replica_id.0.into()),
                    ("fetch_offset", asked.fetch_offset),
                    ("current_leader_epoch", asked.current_leader_epoch.into()),
                    ("last_fetched_epoch", asked.last_fetched_epoch.into()),
                    ("max_wait_ms", fetch.max_wait_ms.into()),
                ];
                return Some((
                    format!("Fetch from {}", asked.fetch_offset),
                    "By asking for a later offset, the follower says that it has the record.",
                    spelled(&numbers),
                ));
            }
            Request::OffsetCommit(commit) => {
                let asked = commit
                    .topics
                    .iter()
                    .filter(|asked| asked.name.as_str() == topic)
                    .flat_map(|asked| &asked.partitions)
                    .find(|asked| asked.partition_index == index && asked.committed_offset > offset)?;
                self.awaits(|sent| sent.response.is_some() && sent.to == message.from).then_some(())?;
                let mut fields =
                    vec![("group_id", commit.group_id.to_string()), ("member_id", commit.member_id.to_string())];
                fields.extend(spelled(&[
                    ("generation", commit.generation_id_or_member_epoch.into()),
                    ("committed_offset", asked.committed_offset),
                ]));
                (
                    format!("OffsetCommit {}", asked.committed_offset),
                    "The consumer tells its group's coordinator that it is past the record.",
                    fields,
                )
            }
            _ => return None,
        };
        self.awaited.push(message);
        Some(told)
    }

    fn response(&mut self, message: &'a Message, response: &Response) -> Option<Told> {
        let (topic, index) = (&*self.name.topic, self.name.partition);
        if let Response::Fetch(fetch) = response {
            let data = fetch
                .responses
                .iter()
                .filter(|data| data.topic_id == self.topic_id)
                .flat_map(|data| &data.partitions)
                .find(|data| data.partition_index == index)?;
            let carried = Some(offsets(data.records.as_deref())).filter(|carried| carried.contains(&self.offset))?;
            self.awaited.push(message);
            let numbers = [
                ("first offset", carried.start),
                ("last offset", carried.end - 1),
                ("high_watermark", data.high_watermark),
                ("log_start_offset", data.log_start_offset),
            ];
            let is_replica =
                matches!(&*message.envelope.request, Request::Fetch(asked) if asked.replica_state.replica_id.0 >= 0);
            let meaning = if is_replica {
                "A follower's waiting Fetch is answered with the record."
            } else {
                "The high watermark has passed the record, so a consumer's Fetch gets it."
            };
            return Some(("Fetch answer".into(), meaning, spelled(&numbers)));
        }
        self.awaits(|sent| {
            sent.response.is_none() && std::rc::Rc::ptr_eq(&sent.envelope.request, &message.envelope.request)
        })
        .then_some(())?;
        match response {
            Response::Produce(produce) => {
                let data = produce
                    .responses
                    .iter()
                    .filter(|data| data.name.as_str() == topic)
                    .flat_map(|data| &data.partition_responses)
                    .find(|data| data.index == index)?;
                let fields = [
                    vec![("error_code", code_name(data.error_code))],
                    spelled(&[("base_offset", data.base_offset), ("log_start_offset", data.log_start_offset)]),
                ]
                .concat();
                Some((
                    if data.error_code == 0 { "acknowledged".into() } else { code_name(data.error_code) },
                    "The leader answers the Produce request.",
                    fields,
                ))
            }
            Response::OffsetCommit(commit) => {
                let code =
                    commit.topics.iter().flat_map(|topic| &topic.partitions).map(|answer| answer.error_code).max()?;
                Some((
                    if code == 0 { "committed".into() } else { code_name(code) },
                    "The coordinator answers once the commit is replicated.",
                    vec![("error_code", code_name(code))],
                ))
            }
            _ => None,
        }
    }
}

fn spelled(numbers: &[(&'static str, i64)]) -> Vec<(&'static str, String)> {
    numbers.iter().map(|(name, number)| (*name, number.to_string())).collect()
}

pub fn trace(Moment { world, history, .. }: &Moment, name: &TopicPartition, offset: i64) -> Vec<Arrow> {
    let topic_id = world.metadata.topics.get(&name.topic).map(|topic| topic.id).unwrap_or_default();
    let mut follower = Tracer { name, topic_id, offset, awaited: Vec::new() };
    let arrows =
        history.traffic.since(0).into_iter().filter(|heard| heard.message.concerns_records).filter_map(|heard| {
            let message = &heard.message;
            let (label, meaning, fields) = match &message.response {
                Some(response) => follower.response(message, response),
                None => follower.request(message),
            }?;
            let [from, to] = [heard.from.to_string(), heard.to.to_string()];
            Some(Arrow { at: message.at, from, to, is_response: message.response.is_some(), label, meaning, fields })
        });
    arrows.take(MAX_ARROWS).collect()
}
