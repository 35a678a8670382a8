//! Where replicas go.

use logarium_node::NodeId;
use logarium_session::Session;

#[test]
fn leaders_take_turns_and_a_failed_brokers_partitions_are_shared() {
    for seed in 1..6 {
        let mut session = Session::new(Some(seed));
        session.run("topic create t partitions=60 replicas=3\nexpect partition t-1 replicas=2,3,1").unwrap();
        let leaders = |session: &Session| -> Vec<_> {
            session.world().metadata.partitions().map(|(_, state)| state.leader).collect()
        };
        assert_eq!(leaders(&session), [1, 2, 3].map(|id| Some(NodeId(id))).repeat(20));
        session.run("stop broker-1").unwrap();
        let inherited = leaders(&session).iter().filter(|leader| **leader == Some(NodeId(2))).count() - 20;
        assert!((4..=16).contains(&inherited), "broker-2 got {inherited} of 20 with seed {seed}");
    }
}
