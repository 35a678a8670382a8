//! Keeps the page's TypeScript types equal to the Rust ones. After a change, run this test with `UPDATE=1`.

use logarium_inspect::*;
use logarium_sim::ledger::Totals;
use ts_rs::{Config, TS};

use crate::language::ScriptContents;
use crate::link::Linked;
use crate::outcome::*;
use crate::session::*;
use crate::view::cache::*;
use crate::view::catalog::{BatchListing, GroupListing, NodeListing, PartitionListing};
use crate::view::compaction::*;
use crate::view::groups::*;
use crate::view::producers::*;
use crate::view::segments::SegmentView;
use crate::view::topics::{Cell, PartitionView, ReplicaView, SettingView};
use crate::view::{NewClientOffer, *};

#[test]
fn the_typescript_types_are_current() {
    let config = Config::new().with_large_int("number");
    macro_rules! declare {
        ($($type:ty),*) => { [$(format!("export {}\n", <$type>::decl(&config))),*].join("\n") };
    }
    let types = declare!(
        Progress,
        Outcome,
        Detail,
        Answer,
        Control,
        SliderRange,
        HighlightTarget,
        RecordView,
        Data,
        Value,
        Failure,
        FailureKind,
        ViewOptions,
        ClusterView,
        Countdown,
        NodeView,
        ControllerView,
        MetadataEntry,
        TopicView,
        SettingView,
        PartitionView,
        ReplicaView,
        SegmentView,
        Cell,
        CompactionView,
        JudgedView,
        ProducerView,
        BatchView,
        TrialView,
        KeyRoute,
        CacheView,
        RouteView,
        GroupView,
        PartitionAssignment,
        ConsumerView,
        Totals,
        LossView,
        EventView,
        Reason,
        Lever,
        Linked,
        NewClientOffer,
        ScriptContents,
        TimelineView,
        Stop,
        FutureView,
        Summary,
        Arrow,
        Dot,
        TransactionView,
        Hop,
        Link,
        MessageView,
        IndexView,
        IndexedBatch,
        RecoveryView,
        MetricsView,
        MetricCause,
        Catalog,
        BatchListing,
        NodeListing,
        PartitionListing,
        GroupListing,
        HeaderView,
        Wait,
        Spot,
        FileView,
        HexView,
        FieldView,
        Searched,
        Lookup,
        LookupStep,
        TransactionExtent,
        Verdict,
        Finding
    );
    let expected =
        format!("// Generated from the Rust types by crate/session/src/typescript.rs. Do not edit.\n\n{types}");
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../web/src/engine/types.ts");
    if std::env::var_os("UPDATE").is_some() {
        std::fs::write(path, &expected).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == expected, "run: UPDATE=1 cargo test typescript");
}
