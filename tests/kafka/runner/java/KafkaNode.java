import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.reflect.Field;
import java.util.concurrent.CompletableFuture;
import kafka.server.BrokerServer;
import kafka.server.ControllerServer;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.tools.StorageTool;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.image.MetadataImage;
import org.apache.kafka.image.TopicImage;
import org.apache.kafka.metadata.BrokerState;
import org.apache.kafka.metadata.PartitionRegistration;
import org.apache.kafka.raft.LeaderAndEpoch;
import scala.Option;

/**
 * One broker or controller: the server that kafka-server-start runs.
 *
 * Its state is read from its memory, since an `expect` may look at a node that no client can reach.
 */
class KafkaNode implements Host.Guest {
    private final KafkaRaftServer server;
    private final boolean ownsProcess;
    private final CompletableFuture<Void> startup = new CompletableFuture<>();

    KafkaNode(JsonNode request) throws Exception {
        String file = request.get("file").asText();
        if (request.get("format").asBoolean()) format(file, request.get("clusterId").asText());
        server = new KafkaRaftServer(KafkaConfig.fromProps(Utils.loadProps(file), false), Time.SYSTEM);
        ownsProcess = request.get("ownsProcess").asBoolean();
        // As in Kafka's own main, SIGTERM shuts it down cleanly, and the process ends if the server cannot start.
        if (ownsProcess) Runtime.getRuntime().addShutdownHook(new Thread(server::shutdown));
        new Thread(this::start).start();
    }

    private static void format(String file, String clusterId) {
        String[] arguments = {"format", "--cluster-id", clusterId, "--config", file};
        int status = StorageTool.execute(arguments, new PrintStream(OutputStream.nullOutputStream()));
        if (status != 0) throw new IllegalStateException("kafka-storage format failed for " + file);
    }

    private void start() {
        try {
            server.startup();
            startup.complete(null);
        } catch (Throwable problem) {
            problem.printStackTrace();
            if (ownsProcess) System.exit(1);
            startup.completeExceptionally(problem);
        }
    }

    @Override
    public JsonNode handle(String verb, JsonNode request) throws Exception {
        switch (verb) {
            case "await-serving" -> startup.get();
            case "await-registering" -> awaitRegistering();
            case "close" -> server.shutdown();
            default -> {
                return describe(verb, request);
            }
        }
        return null;
    }

    private void awaitRegistering() throws Exception {
        while (!startup.isDone() && broker().brokerState() == BrokerState.NOT_RUNNING) Thread.sleep(20);
        if (startup.isDone()) startup.get();
    }

    private JsonNode describe(String what, JsonNode request) throws Exception {
        return switch (what) {
            case "metadata" -> metadata(controller().metadataCache().currentImage());
            case "applied" -> Host.tree(broker().metadataCache().currentImage().offset());
            case "quorum" -> quorum();
            case "health" -> health(request.get("except").asText());
            case "log" -> Logs.describeLive(broker().logManager(), partition(request));
            case "group" -> Groups.describe(broker().groupCoordinator(), request.get("group").asText());
            case "transaction" -> transaction(request.get("transactionalId").asText());
            default -> throw new IllegalArgumentException(what);
        };
    }

    private JsonNode transaction(String id) throws Exception {
        var known = broker().transactionCoordinator().handleDescribeTransactions(id);
        return switch (Errors.forCode(known.errorCode())) {
            case NONE -> Host.object()
                .put("state", known.transactionState())
                .put("epoch", known.producerEpoch())
                .put("partitions", known.topics().stream().mapToInt(topic -> topic.partitions().size()).sum());
            case TRANSACTIONAL_ID_NOT_FOUND -> Host.object().put("state", "Dead");
            default -> Host.object();
        };
    }

    private JsonNode health(String ignoredTopic) throws Exception {
        int underReplicated = 0;
        int underMinIsr = 0;
        for (TopicImage topic : broker().metadataCache().currentImage().topics().topicsByName().values()) {
            if (topic.name().equals(ignoredTopic)) continue;
            for (int index : topic.partitions().keySet()) {
                var hosted = broker().replicaManager().onlinePartition(new TopicPartition(topic.name(), index));
                if (hosted.isDefined() && hosted.get().isUnderReplicated()) underReplicated++;
                if (hosted.isDefined() && hosted.get().isUnderMinIsr()) underMinIsr++;
            }
        }
        return Host.object().put("underReplicated", underReplicated).put("underMinIsr", underMinIsr);
    }

    private JsonNode quorum() throws Exception {
        var raft = controller().raftManager().client();
        LeaderAndEpoch known = raft.leaderAndEpoch();
        return Host.object()
            .put("leader", known.leaderId().orElse(-1))
            .put("epoch", known.epoch())
            .put("highWatermark", raft.highWatermark().orElse(-1));
    }

    private static JsonNode metadata(MetadataImage image) {
        ObjectNode metadata = Host.object().put("offset", image.offset());
        ObjectNode fenced = metadata.putObject("fenced");
        image.cluster().brokers().forEach((id, broker) -> fenced.put(id.toString(), broker.fenced()));
        ObjectNode racks = metadata.putObject("racks");
        image.cluster().brokers().forEach((id, broker) -> racks.put(id.toString(), broker.rack().orElse(null)));
        ObjectNode topics = metadata.putObject("topics");
        for (TopicImage topic : image.topics().topicsByName().values()) {
            ArrayNode partitions = topics.putArray(topic.name());
            for (int index = 0; index < topic.partitions().size(); index++) {
                PartitionRegistration state = topic.partitions().get(index);
                ObjectNode partition = partitions.addObject();
                partition.put("leader", state.leader).put("epoch", state.leaderEpoch);
                partition.set("replicas", Host.tree(state.replicas));
                partition.set("isr", Host.tree(state.isr));
                partition.set("adding", Host.tree(state.addingReplicas));
                partition.set("elr", Host.tree(state.elr));
                partition.set("lastKnownElr", Host.tree(state.lastKnownElr));
            }
        }
        return metadata;
    }

    static TopicPartition partition(JsonNode request) {
        return new TopicPartition(request.get("topic").asText(), request.get("partition").asInt());
    }

    private BrokerServer broker() throws Exception {
        Option<BrokerServer> broker = privateField(server, "broker");
        return broker.get();
    }

    private ControllerServer controller() throws Exception {
        Option<ControllerServer> controller = privateField(server, "controller");
        return controller.get();
    }

    @SuppressWarnings("unchecked")
    static <T> T privateField(Object owner, String name) {
        try {
            Field field = owner.getClass().getDeclaredField(name);
            field.setAccessible(true);
            return (T) field.get(owner);
        } catch (ReflectiveOperationException problem) {
            throw new IllegalStateException("This version of Kafka keeps " + name + " elsewhere.", problem);
        }
    }
}
