use kafka_protocol::messages::{HeartbeatRequest, HeartbeatResponse};
use logarium_log::{LogConfig, MemoryDisk};

use super::*;
use crate::settings::Overrides;
use crate::{Caller, Liveness, NodeId, Now, Output, Streams};

/// It counts its records, and writes one more for each answer that it gets.
#[derive(Clone)]
struct Counter(usize);

impl Counter {
    fn write(&mut self, operation: &mut Operation) {
        self.0 += 1;
        operation.records.push((b"count".to_vec(), Some(Vec::new())));
    }
}

impl Shard for Counter {
    fn new(_: &Context, _: i32) -> Self {
        Self(0)
    }

    fn replay(&mut self, _: &Image, _: &Record, _: Option<i64>) -> Result<()> {
        self.0 += 1;
        Ok(())
    }

    fn on_loaded(&mut self, _: &mut Context, _: &BrokerSettings, _: &TopicPartition, _: Result<()>) {}
    fn poll(&mut self, _: &mut Context, _: &mut Operation) {}
    fn on_unloaded(&mut self, _: &mut Context) {}

    fn on_response(&mut self, _: &mut Context, operation: &mut Operation, _: &Request, _: Option<Response>) {
        self.write(operation);
    }

    fn error_response(_: Response, error: KafkaError) -> Response {
        HeartbeatResponse::default().with_error_code(error.code()).into()
    }
}

/// What has been put out since the last call: the error code of each reply, and each request.
fn sent(ctx: &mut Context) -> (Vec<i16>, Vec<std::rc::Rc<Request>>) {
    let (mut codes, mut requests) = (Vec::new(), Vec::new());
    for output in ctx.outputs.drain(..) {
        match output {
            Output::Reply(_, response) => {
                let Response::Heartbeat(response) = *response else { panic!("another kind of response") };
                codes.push(response.error_code);
            }
            Output::Send(outgoing) => requests.push(outgoing.request),
            _ => {}
        }
    }
    (codes, requests)
}

#[test]
fn nothing_leaves_before_its_commit_and_a_new_leader_reads_it_all() {
    let (mut disk, mut random) = (MemoryDisk::default(), Streams::new(1, "test"));
    let ctx = &mut Context::new(Now { calendar: 0, live: Liveness::default() }, &mut disk, &mut random);
    let (image, settings) = (Image::default(), BrokerSettings::from(&Overrides::new()));
    let operation = || Operation::new(&image, &settings);
    let partition = &mut Partition::new(ctx);
    let mut runtime = Runtime::<Counter>::default();
    let handle = |runtime: &mut Runtime<Counter>, ctx: &mut Context, partition: &mut Partition| {
        let (loaded, mut operation) = (runtime.ready(partition, true).unwrap(), operation());
        loaded.shard.write(&mut operation);
        let caller = Caller {
            connection: 1,
            client_id: "c".into(),
            version: 0,
            is_real: false,
            may_rest: false,
            sends: Vec::new(),
        };
        operation.reply_after_commit(caller, HeartbeatResponse::default());
        operation.send_after_commit(NodeId(2), HeartbeatRequest::default());
        loaded.finish(ctx, partition, operation).unwrap();
    };

    assert_eq!(runtime.ready(partition, false).err(), Some(KafkaError::NotCoordinator));
    runtime.poll(ctx, partition, operation());
    handle(&mut runtime, ctx, partition);
    runtime.poll(ctx, partition, operation());
    assert!(ctx.outputs.is_empty());

    partition.commit();
    runtime.poll(ctx, partition, operation());
    let (codes, requests) = sent(ctx);
    assert_eq!((codes, requests.len()), (vec![0], 1));
    assert_eq!(runtime.sender_of(&HeartbeatRequest::default().into()), None);
    assert_eq!(runtime.sender_of(&requests[0]), Some(partition.name.clone()));
    let (loaded, mut answered) = (runtime.ready(partition, false).unwrap(), operation());
    loaded.on_response(ctx, &mut answered, &requests[0], None);
    loaded.finish(ctx, partition, answered).unwrap();
    assert_eq!((runtime.sender_of(&requests[0]), partition.log.end_offset()), (None, 2));

    handle(&mut runtime, ctx, partition);
    ctx.now.live = ctx.now.live + settings.offsets_commit_timeout_ms;
    runtime.poll(ctx, partition, operation());
    assert_eq!(sent(ctx).0, [KafkaError::CoordinatorNotAvailable.code()]);

    handle(&mut runtime, ctx, partition);
    runtime.resign(ctx, &|_| Some(1));
    partition.commit();
    runtime.poll(ctx, partition, operation());
    let (codes, requests) = sent(ctx);
    assert_eq!((codes, requests.len()), (vec![KafkaError::NotCoordinator.code()], 0));
    assert_eq!(runtime.shard(&partition.name).unwrap().0, 4);
}

struct Partition {
    name: TopicPartition,
    log: Log,
}

impl Partition {
    fn new(ctx: &mut Context) -> Self {
        let log = Log::open(ctx.disk, "t-0", LogConfig::default(), Default::default(), 0).unwrap();
        Self { name: TopicPartition::new("t", 0), log }
    }

    fn commit(&mut self) {
        self.log.set_high_watermark(self.log.end_offset());
    }
}

impl PartitionWriter for Partition {
    fn name(&self) -> &TopicPartition {
        &self.name
    }

    fn leader_epoch(&self) -> i32 {
        0
    }

    fn log(&self) -> &Log {
        &self.log
    }

    fn is_under_min_isr(&self) -> bool {
        false
    }

    fn append(&mut self, ctx: &mut Context, batch: &[u8]) -> std::result::Result<(), KafkaError> {
        self.log.append_as_leader(ctx.disk, batch, 0, 0).map(drop).map_err(crate::message::log_error)
    }
}
