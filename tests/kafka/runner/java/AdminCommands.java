import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.AlterConfigOp.OpType;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.tools.reassign.ReassignPartitionsCommand;

/** The commands that Kafka's admin client carries out. An error from Kafka is an answer like any other. */
class AdminCommands {
    static JsonNode run(JsonNode request) throws Exception {
        // A new client for each command knows nothing stale, like the command-line tools.
        Admin admin = Admin.create(new HashMap<String, Object>(Host.settings(request.get("client"))));
        ObjectNode answer = Host.object();
        try {
            carryOut(admin, request, answer);
        } catch (ExecutionException refusal) {
            answer.put("error", Describe.error(refusal));
        } finally {
            admin.close(Duration.ZERO);
        }
        return answer;
    }

    private static void carryOut(Admin admin, JsonNode request, ObjectNode answer) throws Exception {
        String topic = request.path("topic").asText();
        TopicPartition partition = new TopicPartition(topic, request.path("partition").asInt());
        switch (request.get("command").asText()) {
            case "create-topic" -> admin.createTopics(List.of(newTopic(request))).all().get();
            case "delete-topic" -> admin.deleteTopics(List.of(topic)).all().get();
            case "add-partitions" -> {
                NewPartitions more = NewPartitions.increaseTo(request.get("partitions").asInt());
                admin.createPartitions(Map.of(topic, more)).all().get();
            }
            case "alter-topic" -> alter(admin, new ConfigResource(ConfigResource.Type.TOPIC, topic), request);
            case "alter-brokers" -> alter(admin, new ConfigResource(ConfigResource.Type.BROKER, ""), request);
            case "reassign" -> {
                var target = new NewPartitionReassignment(brokers(request.get("brokers")));
                admin.alterPartitionReassignments(Map.of(partition, Optional.of(target))).all().get();
            }
            case "reassign-throttled" -> {
                String plan = "{\"version\":1,\"partitions\":[{\"topic\":\"%s\",\"partition\":%d,\"replicas\":%s}]}"
                    .formatted(topic, partition.partition(), request.get("brokers"));
                long throttle = request.get("throttle").asLong();
                ReassignPartitionsCommand.executeAssignment(admin, true, plan, throttle, -1, 10_000, Time.SYSTEM, false);
            }
            case "delete-group" -> admin.deleteConsumerGroups(Set.of(request.get("group").asText())).all().get();
            case "elect" -> {
                ElectionType type = ElectionType.valueOf(request.get("type").asText());
                var refusals = admin.electLeaders(type, Set.of(partition)).partitions().get();
                Optional<Throwable> refusal = refusals.get(partition);
                if (refusal.isPresent()) throw new ExecutionException(refusal.get());
            }
            case "delete-records" -> {
                RecordsToDelete before = RecordsToDelete.beforeOffset(request.get("before").asLong());
                var deleted = admin.deleteRecords(Map.of(partition, before)).lowWatermarks().get(partition).get();
                answer.put("offset", deleted.lowWatermark());
            }
            case "offsets" -> {
                var options = new ListOffsetsOptions(isolation(request));
                var found = admin.listOffsets(Map.of(partition, offsetSpec(request.get("at"))), options).all().get();
                answer.put("offset", found.get(partition).offset());
            }
            case "set-group-offset" -> {
                var offsets = Map.of(partition, new OffsetAndMetadata(request.get("offset").asLong()));
                String group = request.get("group").asText();
                admin.alterConsumerGroupOffsets(group, offsets).partitionResult(partition).get();
            }
            default -> throw new IllegalArgumentException(request.toString());
        }
    }

    private static NewTopic newTopic(JsonNode request) {
        String topic = request.get("topic").asText();
        Map<String, String> settings = Host.settings(request.get("settings"));
        if (!request.has("assignment")) {
            Optional<Integer> partitions = Optional.of(request.get("partitions").asInt());
            return new NewTopic(topic, partitions, Optional.of(request.get("replicas").shortValue())).configs(settings);
        }
        Map<Integer, List<Integer>> assignment = new HashMap<>();
        request.get("assignment").forEach(replicas -> assignment.put(assignment.size(), brokers(replicas)));
        return new NewTopic(topic, assignment).configs(settings);
    }

    private static void alter(Admin admin, ConfigResource resource, JsonNode request) throws Exception {
        List<AlterConfigOp> changes = new ArrayList<>();
        for (var setting : Host.settings(request.get("settings")).entrySet()) {
            changes.add(new AlterConfigOp(new ConfigEntry(setting.getKey(), setting.getValue()), OpType.SET));
        }
        for (JsonNode name : request.get("unset")) {
            changes.add(new AlterConfigOp(new ConfigEntry(name.asText(), null), OpType.DELETE));
        }
        admin.incrementalAlterConfigs(Map.of(resource, changes)).all().get();
    }

    static IsolationLevel isolation(JsonNode request) {
        return IsolationLevel.valueOf(request.path("isolation").asText("READ_UNCOMMITTED"));
    }

    private static OffsetSpec offsetSpec(JsonNode at) {
        if (at.isNumber()) return OffsetSpec.forTimestamp(at.asLong());
        return at.asText().equals("earliest") ? OffsetSpec.earliest() : OffsetSpec.latest();
    }

    private static List<Integer> brokers(JsonNode list) {
        List<Integer> brokers = new ArrayList<>();
        list.forEach(id -> brokers.add(id.asInt()));
        return brokers;
    }
}
