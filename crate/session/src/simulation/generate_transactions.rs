//! Adding transactions to a generated script. They draw from a stream of their own, so the rest of a seed's script is
//! the same with them and without.

use logarium_node::Random;

/// `x1` and `x2` write to the topic that the consumers and the processors read.
const CLIENTS: &str = "x1|x1|x2|e1|e1|e2";
const COORDINATORS: &str = "transaction-coordinator:x|transaction-coordinator:e1|coordinator:eos|leader:out-0";

/// As in Kafka, a replica that is away for longer than this may never copy a marker that the cleaner removes.
pub(super) const KEEP_MARKERS: &str = "topic alter t delete.retention.ms=1d";

struct Generator {
    random: Random,
    /// By name, since what is down leads nothing.
    brokers: u64,
}

/// What the rest of the script has chosen.
pub(super) struct Shape {
    pub brokers: u64,
    pub replicas: u64,
    pub is_quick: bool,
    /// How many lines set the cluster up.
    pub setup_lines: usize,
}

pub(super) fn add_transactions(seed: u64, script: Vec<String>, shape: Shape) -> Vec<String> {
    let mut generator = Generator { random: Random::new(seed, "transactions"), brokers: shape.brokers };
    let (setup, actions) = script.split_at(shape.setup_lines);
    let mut script: Vec<_> = setup.iter().map(|line| generator.with_isolation_level(line)).collect();
    script.extend(generator.setup(&shape));
    for action in actions {
        if generator.random.below(2) == 0 {
            script.extend(generator.actions());
        }
        script.push(action.clone());
    }
    script
}

impl Generator {
    fn one_of(&mut self, alternatives: &'static str) -> &'static str {
        super::generate::one_of(&mut self.random, alternatives)
    }

    fn with_isolation_level(&mut self, line: &str) -> String {
        // A group whose members disagreed would skip aborted records under one and be owed them under the other.
        if !line.starts_with("consumer add") {
            return line.into();
        }
        let level =
            if line.contains("group=g") { "read_committed" } else { self.one_of("read_committed|read_uncommitted") };
        format!("{line} isolation.level={level}")
    }

    fn setup(&mut self, shape: &Shape) -> Vec<String> {
        let quick = |settings| if shape.is_quick { settings } else { "" };
        let timeouts = quick("request.timeout.ms=4s delivery.timeout.ms=20s");
        let transaction_timeout = self.one_of("transaction.timeout.ms=5s|transaction.timeout.ms=30s|");
        let guarantee = self.one_of("exactly-once|exactly-once|exactly-once|at-least-once");
        let protocol = self.one_of("||partition.assignment.strategy=cooperative-sticky|group.protocol=consumer");
        let session = if protocol.starts_with("group") { "" } else { quick("session.timeout.ms=8s") };
        let mut lines = vec![
            KEEP_MARKERS.into(),
            format!(
                "cluster alter {}",
                self.one_of("transaction.state.log.min.isr=2|transaction.state.log.segment.bytes=2KiB")
            ),
            format!(
                "topic create out partitions=2 replicas={} {}",
                shape.replicas,
                self.one_of("|min.insync.replicas=2|segment.bytes=600")
            ),
            format!("producer add x1 transactional.id=x {transaction_timeout} {timeouts}"),
            format!("producer add x2 transactional.id={} {timeouts}", self.one_of("x|y|y")),
        ];
        for name in ["e1", "e2"] {
            let pace = self.one_of("|process=20ms|process=300ms max.poll.records=5");
            let fetch = quick("fetch.max.wait.ms=2s");
            lines.push(format!(
                "processor add {name} from=t to=out group=eos guarantee={guarantee} {pace} {protocol} {session} {timeouts} {fetch} {transaction_timeout}"
            ));
        }
        lines.push("consumer add reader topic=out auto.offset.reset=earliest isolation.level=read_committed".into());
        lines
    }

    fn actions(&mut self) -> Vec<String> {
        let producer = self.one_of("x1|x1|x2");
        let load = self.one_of("count=4 burst=4 keys=5|count=6 every=30ms keys=9|count=12 burst=3 every=1s keys=3");
        let write = [format!("within 1s begin {producer}"), format!("produce t by={producer} {load} wait=false")];
        let end = format!("{} {producer} wait=false", self.one_of("commit|commit|abort"));
        let moment = format!("step {}", self.one_of("2ms|5ms|8ms|11ms|14ms|20ms|300ms"));
        match self.random.below(12) {
            0 | 1 => write.into(),
            2..5 => [&write[..], &["step 200ms".into(), end, moment]].concat(),
            5 => vec![end, moment],
            6 => vec![format!("abort {producer} wait=false"), format!("kill {producer}"), format!("start {producer}")],
            7 => vec![format!("{} {}", self.one_of("kill|freeze|isolate|stop"), self.one_of(CLIENTS))],
            8 | 9 => vec![format!("{} {}", self.one_of("start|start|thaw"), self.one_of(CLIENTS))],
            // A fault in the few milliseconds that a commit takes.
            10 => {
                let victim = if self.random.below(2) == 0 { self.one_of(COORDINATORS) } else { self.one_of(CLIENTS) };
                let fault = format!("{} {victim}", self.one_of("kill|kill|freeze|power-off"));
                let record = "produce t by=p1 keys=7 count=3 burst=3 wait=false".into();
                [&write[..], &["step 200ms".into(), record, end, moment, fault]].concat()
            }
            _ => vec![format!("start broker-{}", 1 + self.random.below(self.brokers))],
        }
    }
}
