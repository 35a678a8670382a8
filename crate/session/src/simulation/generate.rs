//! From a seed to a script.

use logarium_node::Random;

use super::generate_racks::{add_racks, has_racks};
use super::generate_transactions::{Shape, add_transactions};

struct Generator {
    random: Random,
    brokers: u64,
    controllers: u64,
    replicas: u64,
    partitions: u64,
    consumers: u64,
    /// Whether files may be corrupted and controllers wiped.
    is_wild: bool,
    /// Short timeouts reach the same states in fewer heartbeats, so most runs have them.
    is_quick: bool,
}

const PRODUCERS: u64 = 2;

pub fn generate(seed: u64) -> Vec<String> {
    let mut random = Random::new(seed, "simulation");
    let brokers = [1, 2, 3, 3, 3, 3, 3, 4, 4, 5][random.below(10) as usize];
    let mut generator = Generator {
        brokers,
        controllers: [1, 3, 3, 3, 5][random.below(5) as usize],
        replicas: brokers.min([1, 2, 2, 3, 3, 3, 3, 3, 3, 3][random.below(10) as usize]),
        partitions: 1 + random.below(3),
        consumers: 1 + random.below(3),
        is_wild: random.below(10) == 0,
        is_quick: random.below(16) > 0,
        random,
    };
    let mut script = generator.setup(seed);
    let setup_lines = script.len();
    for _ in 0..8 + generator.random.below(24) {
        script.push(generator.action());
        if generator.random.below(3) > 0 {
            script
                .push(format!("step {}", generator.one_of("1ms|3ms|20ms|200ms|1s|1s|1s|3s|3s|3s|12s|12s|12s|50s|20m")));
        }
    }
    let Generator { brokers, replicas, is_quick, .. } = generator;
    if has_transactions(seed) {
        script = add_transactions(seed, script, Shape { brokers, replicas, is_quick, setup_lines });
    }
    if has_racks(seed) { add_racks(seed, script, brokers, replicas) } else { script }
}

pub fn has_transactions(seed: u64) -> bool {
    seed % 3 == 2
}

/// Its group has a member of each protocol, and so moves between the two as they come and go.
fn mixes_protocols(seed: u64) -> bool {
    seed % 5 == 3
}

fn other_protocol(protocol: &str, seed: u64) -> &'static str {
    match (protocol.starts_with("group.protocol"), seed.is_multiple_of(2)) {
        (false, _) => "group.protocol=consumer",
        (true, true) => "partition.assignment.strategy=cooperative-sticky",
        (true, false) => "",
    }
}

/// Alternatives are parted by `|`. One may be empty, and one that is repeated is likelier.
pub(super) fn one_of(random: &mut Random, alternatives: &'static str) -> &'static str {
    random.pick(&alternatives.split('|').collect::<Vec<_>>()).copied().unwrap_or_default()
}

impl Generator {
    fn one_of(&mut self, alternatives: &'static str) -> &'static str {
        one_of(&mut self.random, alternatives)
    }

    fn each_of(&mut self, choices: &[&'static str]) -> String {
        let chosen: Vec<_> = choices.iter().map(|alternatives| self.one_of(alternatives)).collect();
        chosen.into_iter().filter(|choice| !choice.is_empty()).collect::<Vec<_>>().join(" ")
    }

    fn setup(&mut self, seed: u64) -> Vec<String> {
        let Self { brokers, controllers, replicas, partitions, .. } = *self;
        let quick = |settings| if self.is_quick { settings } else { "" };
        let server_timeouts = quick(
            "replica.lag.time.max.ms=4s replica.fetch.wait.max.ms=2s replica.socket.timeout.ms=4s group.consumer.session.timeout.ms=8s group.consumer.heartbeat.interval.ms=2s group.consumer.min.session.timeout.ms=8s group.consumer.min.heartbeat.interval.ms=2s",
        );
        let producer_timeouts = quick("request.timeout.ms=4s|request.timeout.ms=2s delivery.timeout.ms=20s");
        let (request_timeout, session_timeout) =
            (quick("request.timeout.ms=4s fetch.max.wait.ms=2s"), quick(" session.timeout.ms=8s"));
        let cluster = self.each_of(&[ server_timeouts,
            "|broker.session.timeout.ms=3s broker.heartbeat.interval.ms=500",
            "|log.retention.check.interval.ms=10s",
            "|leader.imbalance.check.interval.seconds=10",
            "||metadata.log.segment.bytes=1KiB metadata.log.max.record.bytes.between.snapshots=600 metadata.max.retention.bytes=1",
            "||replica.fetch.max.bytes=200",
"|offsets.topic.segment.bytes=2KiB",
"|||group.commit.requires.ownership=true",
        ]);
        let topic = self.each_of(&[
            "|min.insync.replicas=2|min.insync.replicas=2",
            "|||||unclean.leader.election.enable=true",
            "|segment.bytes=400|segment.bytes=2KiB index.interval.bytes=100",
            "|||retention.ms=5m|retention.bytes=1KiB",
            "|||flush.messages=3",
"||cleanup.policy=compact delete.retention.ms=30s segment.ms=10s|cleanup.policy=compact,delete max.compaction.lag.ms=20s",
"|||||||compression.type=snappy",
        ]);
        let mut script = vec![
            format!("cluster seed={seed} brokers={brokers} controllers={controllers} {cluster}"),
            format!("topic create t partitions={partitions} replicas={replicas} {topic}"),
        ];
        for number in 1..=PRODUCERS {
            let settings = self.each_of(&[
                "|||acks=1|acks=0|enable.idempotence=false",
                "|linger.ms=0|linger.ms=200",
                "||||||compression.type=lz4|compression.type=gzip",
                producer_timeouts,
            ]);
            script.push(format!("producer add p{number} {settings}"));
        }
        let protocol = self.one_of("||partition.assignment.strategy=roundrobin|partition.assignment.strategy=cooperative-sticky|group.protocol=consumer|group.protocol=consumer");
        for number in 1..=self.consumers {
            let protocol = if mixes_protocols(seed) && number == 2 { other_protocol(protocol, seed) } else { protocol };
            let mut settings = self.each_of(&["||process=20ms", request_timeout]);
            if self.random.below(4) > 0 {
                settings += &format!(" group=g {protocol}");
                if !protocol.starts_with("group.protocol") {
                    let is_static = self.random.below(4) == 0;
                    settings += session_timeout;
                    settings += &if is_static { format!(" group.instance.id=i{number}") } else { String::new() };
                }
            }
            script.push(format!("consumer add c{number} topic=t auto.offset.reset=earliest {settings}"));
        }
        script.push("produce t by=p1 keys=7 count=40 every=2s wait=false".into());
        script
    }

    fn numbered(&mut self, prefix: &str, count: u64) -> String {
        format!("{prefix}{}", 1 + self.random.below(count))
    }

    fn partition(&mut self) -> String {
        format!("t-{}", self.random.below(self.partitions))
    }

    fn broker(&mut self) -> String {
        match self.random.below(6) {
            0 | 1 => format!("leader:{}", self.partition()),
            2 => "coordinator:g".into(),
            _ => self.numbered("broker-", self.brokers),
        }
    }

    fn node(&mut self) -> String {
        match self.random.below(6) {
            0 => "leader:quorum".into(),
            1 => self.numbered("controller-", self.controllers),
            _ => self.broker(),
        }
    }

    fn process(&mut self) -> String {
        match self.random.below(10) {
            0 => self.numbered("p", PRODUCERS),
            1 | 2 => self.numbered("c", self.consumers),
            _ => self.node(),
        }
    }

    /// By its own name, since what is down leads nothing.
    fn anyone(&mut self) -> String {
        match self.random.below(8) {
            0 => self.numbered("p", PRODUCERS),
            1 => self.numbered("c", self.consumers),
            2 | 3 => self.numbered("controller-", self.controllers),
            _ => self.numbered("broker-", self.brokers),
        }
    }

    fn action(&mut self) -> String {
        match self.random.below(100) {
            0..18 => {
                let load =
                    self.each_of(&["count=3|count=20 burst=5|count=30 every=40ms", "|keys=5|keys=9|keys=2 value=null"]);
                format!("produce t by={} {load} wait=false", self.numbered("p", PRODUCERS))
            }
            18..42 => {
                format!("{} {}", self.one_of("kill|kill|power-off|power-off|stop|freeze|isolate"), self.process())
            }
            42..64 => format!("{} {}", self.one_of("start|start|start|start|thaw"), self.anyone()),
            64..71 => format!("cut {} {} {}", self.process(), self.node(), self.one_of("|one-way")),
            71..78 => "heal".into(),
            78..82 => format!("slow {} {}", self.node(), self.one_of("disk=50ms|disk=6s|network=100ms|network=2s")),
            82..84 => format!("drop-response {}", self.numbered("p", PRODUCERS)),
            84..86 => format!("wipe {}", if self.is_wild { self.node() } else { self.broker() }),
            86..87 => format!("disk {} capacity={}", self.node(), self.one_of("1KiB|6KiB|12KiB")),
            87..88 => format!("skew {} {}", self.process(), self.one_of("+10m|-10m|+3s")),
            88..90 => "restart all".into(),
            90..96 if self.is_wild => self.damage(),
            _ => self.administration(),
        }
    }

    fn administration(&mut self) -> String {
        match self.random.below(9) {
            0 | 1 => {
                let first = self.random.below(self.brokers);
                let ids: Vec<_> = (0..self.replicas).map(|n| (1 + (first + n) % self.brokers).to_string()).collect();
                format!("reassign {} {}", self.partition(), ids.join(":"))
            }
            2 => format!("elect {} {}", self.partition(), self.one_of("preferred|preferred|unclean")),
            3 => format!("delete-records {} before={}", self.partition(), self.random.below(12)),
            4 => "broker add".into(),
            5 => format!("topic alter t partitions={}", self.partitions + 1),
            6 => format!("topic create extra replicas={}", self.replicas),
            7 => "topic delete extra".into(),
            _ => format!("topic alter t {}", self.one_of("segment.bytes=600|retention.ms=1m|min.insync.replicas=2")),
        }
    }

    fn damage(&mut self) -> String {
        let folder = self.one_of("t-0|t-0|__cluster_metadata-0|__consumer_offsets-1");
        let file = self.one_of("log|log|log|index|timeindex");
        let path = match self.random.below(5) {
            0 => format!("{folder}/leader-epoch-checkpoint"),
            _ => format!("{folder}/00000000000000000000.{file}"),
        };
        let bound = [8, 70, 400][self.random.below(3) as usize];
        let (node, place) = (self.node(), self.random.below(bound));
        match self.random.below(3) {
            0 => format!("truncate {node} {path} size={place}"),
            _ => format!("corrupt {node} {path} at={place}"),
        }
    }
}
