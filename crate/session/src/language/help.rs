//! The list of commands. It is both the text of `help` and the parser's vocabulary.

/// Each verb, its forms and what it does.
pub const VERBS: &[(&str, &str, &str)] = &[
    (
        "cluster",
        "[brokers=3] [racks=a,b,c] [controllers=3] [seed=1] [start=DATE] [scale=N] [SETTING=V…] | alter SETTING=V…",
        "Start the cluster, or change its settings",
    ),
    (
        "topic",
        "create T [partitions=N] [replicas=N] [assignment=1:2,2:3] [SETTING=V…] | alter T [partitions=N] [SETTING=V…] | delete T",
        "Manage topics",
    ),
    ("broker", "add [rack=R] | alter X SETTING=V…", "Start one more broker, or give one settings of its own"),
    ("reassign", "T-P 2:3:4 [throttle=B/s|none]", "Move a partition to other brokers"),
    ("elect", "T-P preferred|unclean", "Ask for a leader election"),
    ("delete-records", "T-P before=N", "Raise a log's start offset"),
    ("producer", "add|alter P [partitioner=murmur2|crc32|round-robin|hashcode] [SETTING=V…]", "Manage producers"),
    (
        "produce",
        "T [key=K] [value=V] [header.NAME=V] [partition=N] [timestamp=+5m] [by=P] [count=N|forever] [size=B] [keys=N|K,K…] [values=V,V…] [burst=N] [every=D] [rate=B/s] [wait=false]",
        "Send records",
    ),
    ("cancel", "P [all]", "Drop what is left of a producer's latest produce, or of all"),
    ("begin", "P", "Begin a transaction"),
    ("abort", "P [wait=false]", "Abort a producer's transaction"),
    (
        "fetch",
        "T-P offset=N [limit=N] [wait=D] [isolation.level=read_committed]",
        "Read from an offset, with one Fetch request",
    ),
    ("offsets", "T-P earliest|latest|time=… [isolation.level=read_committed]", "Look up an offset"),
    (
        "consumer",
        "add C topic=T[,T…] [group=G] [process=D] [manual=true] [SETTING=V…] | alter C [process=D] [SETTING=V…]",
        "Manage consumers",
    ),
    (
        "processor",
        "add C from=T[,T…] to=T group=G [guarantee=at-least-once|exactly-once] [process=D] [SETTING=V…] | alter C [process=D] [SETTING=V…]",
        "Manage processors, which read, transform and write",
    ),
    ("poll", "C [max=N]", "Have a manual consumer read"),
    ("seek", "C T-P earliest|latest|N", "Move a consumer's position"),
    (
        "commit",
        "C [T-P offset=N] | P [wait=false]",
        "Commit a consumer's positions or one offset, or a producer's transaction",
    ),
    ("claim", "C T-P", "Take up a partition that is assigned to a consumer"),
    ("release", "C T-P", "Let go of a partition, which stays assigned"),
    ("remove", "C", "Shut a producer or a consumer down cleanly, and take it away"),
    (
        "group",
        "reset G earliest|latest|time=… [topic=T] | reset G T-P offset=N | delete G",
        "Move the committed offsets of a group that has no members, or delete it",
    ),
    ("step", "D [exact] | next", "Let time pass"),
    ("play", "D [over=D]", "Let time pass, and in a figure show it passing"),
    ("within", "D COMMAND", "Wait no longer than this for a command"),
    ("stop", "X", "Shut down cleanly"),
    ("kill", "X", "Crash the process; the page cache survives"),
    ("power-off", "X", "Crash the machine; unsynced bytes are lost"),
    ("start", "X", "Start again"),
    ("restart", "all", "Rebuild all that is running from its files, as a reload does"),
    ("freeze", "X", "Pause, as in a long garbage collection"),
    ("thaw", "X", "End the pause"),
    ("wipe", "X", "Kill a node and replace its disk"),
    ("skew", "X +D", "Set a calendar clock wrong"),
    ("cut", "X Y [one-way]", "Cut the link between two"),
    ("isolate", "X", "Cut every link of one"),
    ("stall", "X T-P", "Have a follower stop fetching one partition"),
    ("heal", "", "Undo every cut, isolate, stall and slow"),
    ("slow", "X [disk=D] [network=D]", "Delay each write or message"),
    ("disk", "X capacity=B|none", "Limit a disk's size"),
    ("drop-response", "P", "Lose the answer to a producer's next request"),
    ("corrupt", "X FILE at=N [byte=B]", "Change one byte of a file"),
    ("truncate", "X FILE size=N", "Cut a file short"),
    (
        "show",
        "SUBJECT",
        "Describe a partition, topic, segment, record, node, quorum, group, producer, consumer, processor, transaction, ledger, metrics or last",
    ),
    ("why", "SUBJECT", "Explain why it is as it is, and which setting decides"),
    ("expect", "SUBJECT FIELD=V…", "Stop the script unless this holds; also != < <= > >="),
    ("files", "X", "List a node's files"),
    ("dump", "X FILE", "Decode a file"),
    ("metadata", "", "List brokers, topics and leaders"),
    ("topics", "", "List the topics"),
    ("groups", "", "List the groups"),
    ("clients", "", "List the clients"),
    ("mark", "NAME", "Name this moment"),
    ("rewind", "NAME", "Go back to it"),
    ("say", "\"…\"", "Show a caption"),
    ("pause", "", "In a figure, wait for the reader"),
    ("button", "\"LABEL\" COMMAND [then COMMAND…]", "In a figure, offer a command"),
    ("highlight", "SUBJECT [\"LABEL\"] [optional=true] | none", "In a figure, point at it"),
    ("layers", "LAYER… | none | default", "In a figure, choose what is drawn"),
    ("slider", "NAME MIN..MAX [value=V] [step=V] [\"LABEL\"]", "Offer a number, which $NAME stands for"),
    ("choice", "NAME A|B [value=V] [\"LABEL\"]", "Offer a choice, which $NAME stands for"),
    ("compare", "NAME | none", "In a figure, show the runs of a choice side by side"),
    ("ask", "\"QUESTION\" \"A\" \"B\"… [answer=A]", "In a figure, ask for a prediction"),
    ("goal", "[\"LABEL\"] SUBJECT FIELD=V…", "In a figure, set a task"),
    ("hint", "\"…\" [COMMAND [then COMMAND…]|NAME=V]", "In a figure, help with the task"),
    (
        "view",
        "log|replicas|map [T] | records|events|ledger|quorum|keys|index|group|requests|metrics|console | bytes [X FILE] [offset=N]",
        "In a figure, open a part of the page",
    ),
    ("help", "[COMMAND]", "List the commands, or show the forms of one"),
];

const OF_KAFKA: &str = "Kafka's own commands work too, such as kafka-topics --help. So does pasting its settings.";

pub fn help(verb: Option<&str>) -> String {
    let lines: Vec<_> = match VERBS.iter().find(|(name, ..)| Some(*name) == verb) {
        Some((name, forms, meaning)) => {
            forms.split(" | ").map(|form| format!("{name} {form}")).chain([format!("{meaning}.")]).collect()
        }
        None => {
            VERBS.iter().map(|(name, _, meaning)| format!("{name:<15}{meaning}")).chain([OF_KAFKA.into()]).collect()
        }
    };
    lines.join("\n")
}
