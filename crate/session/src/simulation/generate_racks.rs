//! Gives a generated script racks, throttled moves and stalled followers. It has random numbers of its own, so the rest
//! of the script is as it would be without them.

use logarium_node::Random;

use super::generate::one_of;

const RACK_AWARE: &str = "replica.selector.class=org.apache.kafka.common.replica.RackAwareReplicaSelector";

pub(super) fn has_racks(seed: u64) -> bool {
    seed % 7 == 4
}

pub(super) fn add_racks(seed: u64, script: Vec<String>, brokers: u64, replicas: u64) -> Vec<String> {
    let mut random = Random::new(seed, "racks");
    let mut lines = Vec::new();
    for line in script {
        let addition = match line.split(' ').take(2).collect::<Vec<_>>()[..] {
            ["cluster", _] => {
                let racks: Vec<_> = (0..brokers).map(|_| one_of(&mut random, "a|a|b|c")).collect();
                format!(" racks={} {RACK_AWARE}", racks.join(","))
            }
            ["consumer" | "processor", "add"] => format!(" client.rack={}", one_of(&mut random, "a|b|c|elsewhere")),
            ["broker", "add"] => format!(" rack={}", one_of(&mut random, "a|d")),
            _ => String::new(),
        };
        let may_act = line.starts_with("step") && random.below(3) == 0;
        lines.push(line + &addition);
        if may_act {
            lines.push(action(&mut random, brokers, replicas));
        }
    }
    lines
}

fn action(random: &mut Random, brokers: u64, replicas: u64) -> String {
    let first = random.below(brokers);
    match random.below(6) {
        0 | 1 => format!("{} rack:{}", one_of(random, "kill|stop|power-off|start|start"), one_of(random, "a|b|c")),
        2 => format!("stall broker-{} t-0", 1 + first),
        _ => {
            let ids: Vec<_> = (0..replicas).map(|n| (1 + (first + n) % brokers).to_string()).collect();
            format!("reassign t-0 {} throttle={}", ids.join(":"), one_of(random, "20|200|2KiB|none"))
        }
    }
}
