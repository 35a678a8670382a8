import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.kafka.clients.consumer.internals.ConsumerProtocol;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.internals.Topic;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestGroup;
import org.apache.kafka.coordinator.common.runtime.CoordinatorRecord;
import org.apache.kafka.coordinator.common.runtime.CoordinatorRuntime;
import org.apache.kafka.coordinator.group.Group;
import org.apache.kafka.coordinator.group.GroupCoordinator;
import org.apache.kafka.coordinator.group.GroupCoordinatorShard;
import org.apache.kafka.coordinator.group.GroupMetadataManager;
import org.apache.kafka.coordinator.group.classic.ClassicGroup;
import org.apache.kafka.coordinator.group.classic.ClassicGroupMember;

/** Describes a group as its coordinator has it. DescribeGroups has no generation and no leader. */
class Groups {
    static JsonNode describe(GroupCoordinator coordinator, String id) throws Exception {
        CoordinatorRuntime<GroupCoordinatorShard, CoordinatorRecord> runtime =
            KafkaNode.privateField(coordinator, "runtime");
        TopicPartition home = new TopicPartition(Topic.GROUP_METADATA_TOPIC_NAME, coordinator.partitionFor(id));
        return runtime.scheduleReadOperation("describe", home, (shard, offset) -> describe(shard, id, offset)).get();
    }

    private static JsonNode describe(GroupCoordinatorShard shard, String id, long committedOffset) {
        ObjectNode description = Host.object();
        ArrayNode members = description.putArray("members");
        ObjectNode committed = description.putObject("committed");
        GroupMetadataManager groups = KafkaNode.privateField(shard, "groupMetadataManager");
        Group group;
        try {
            group = groups.group(id, committedOffset);
        } catch (GroupIdNotFoundException unknown) {
            return description.put("state", "Dead");
        }
        description.put("state", group.stateAsString(committedOffset)).put("protocol", group.type().toString());
        if (group instanceof ClassicGroup classic) describeClassic(classic, description, members);
        else describeConsumerGroup(shard, id, committedOffset, description, members);

        var allOffsets = new OffsetFetchRequestGroup().setGroupId(id).setTopics(null);
        for (var topic : shard.fetchOffsets(allOffsets, committedOffset).topics()) {
            for (var partition : topic.partitions()) {
                committed.put(topic.name() + "-" + partition.partitionIndex(), partition.committedOffset());
            }
        }
        return description;
    }

    private static void describeClassic(ClassicGroup group, ObjectNode description, ArrayNode members) {
        description.put("generation", group.generationId()).put("assignor", group.protocolName().orElse(null));
        for (ClassicGroupMember member : group.allMembers()) {
            if (group.isLeader(member.memberId())) description.put("leader", member.clientId());
            ArrayNode assigned = addMember(members, member.memberId(), member.clientId());
            if (member.assignment().length == 0) continue;
            var assignment = ConsumerProtocol.deserializeAssignment(ByteBuffer.wrap(member.assignment()));
            assignment.partitions().forEach(partition -> assigned.add(partition.toString()));
        }
    }

    private static void describeConsumerGroup(
            GroupCoordinatorShard shard, String id, long committedOffset, ObjectNode description, ArrayNode members) {
        var group = shard.consumerGroupDescribe(List.of(id), committedOffset).get(0);
        description.put("generation", group.groupEpoch()).put("assignor", group.assignorName());
        for (var member : group.members()) {
            ArrayNode assigned = addMember(members, member.memberId(), member.clientId());
            for (var topic : member.targetAssignment().topicPartitions()) {
                topic.partitions().forEach(index -> assigned.add(topic.topicName() + "-" + index));
            }
        }
    }

    /** Returns the list for the member's partitions. */
    private static ArrayNode addMember(ArrayNode members, String memberId, String clientId) {
        return members.addObject().put("memberId", memberId).put("name", clientId).putArray("assigned");
    }
}
