//! The file `partition.metadata`. Its id tells a topic's folder from that of a deleted topic with the same name (KIP-516).

use logarium_log::{Disk, Result};

use crate::{Uuid, base64_id};

/// Its path and its text.
pub(crate) fn partition_metadata(dir: &str, topic_id: Uuid) -> (String, String) {
    (format!("{dir}/partition.metadata"), format!("version: 0\ntopic_id: {}", base64_id(topic_id)))
}

pub(crate) fn write_topic_id(disk: &mut dyn Disk, dir: &str, topic_id: Uuid) -> Result<()> {
    let (path, text) = partition_metadata(dir, topic_id);
    if disk.size(&path).is_some() { Ok(()) } else { disk.replace(&path, text.as_bytes()) }
}
