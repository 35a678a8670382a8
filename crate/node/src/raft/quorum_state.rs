//! The `quorum-state` file: the epoch, leader and vote that a node must never forget.

use logarium_log::{Disk, Result};

use crate::NodeId;

const PATH: &str = "__cluster_metadata-0/quorum-state";

#[derive(Clone, Copy)]
pub(super) struct QuorumState {
    pub epoch: i32,
    pub leader: Option<NodeId>,
    pub voted_for: Option<NodeId>,
}

impl QuorumState {
    pub fn read(disk: &dyn Disk) -> Option<Self> {
        let json = String::from_utf8(disk.read_all(PATH)).ok()?;
        let number = |field: &str| json.split_once(&format!("\"{field}\":"))?.1.split(',').next()?.parse().ok();
        Some(Self {
            epoch: number("leaderEpoch")?,
            leader: NodeId::from_wire(number("leaderId")?),
            voted_for: NodeId::from_wire(number("votedId")?),
        })
    }

    pub fn write(self, disk: &mut dyn Disk, voters: &[NodeId]) -> Result<()> {
        let voters: Vec<_> = voters.iter().map(|voter| format!(r#"{{"voterId":{}}}"#, voter.0)).collect();
        let json = format!(
            r#"{{"clusterId":"","leaderId":{},"leaderEpoch":{},"votedId":{},"appliedOffset":0,"currentVoters":[{}],"data_version":0}}"#,
            NodeId::to_wire(self.leader).0,
            self.epoch,
            NodeId::to_wire(self.voted_for).0,
            voters.join(","),
        );
        if disk.read_all(PATH) == json.as_bytes() { Ok(()) } else { disk.replace(PATH, json.as_bytes()) }
    }
}
