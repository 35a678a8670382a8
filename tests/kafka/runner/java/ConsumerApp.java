import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.FencedInstanceIdException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.UnreleasedInstanceIdException;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.slf4j.impl.StaticLoggerBinder;

/** The application in front of a KafkaConsumer: it polls, works through what it got, and polls again. */
class ConsumerApp implements Host.Guest, ConsumerRebalanceListener {
    private static final Duration POLL_TIMEOUT = Duration.ofMillis(100);
    private static final long IDLE_NANOS = Duration.ofMillis(20).toNanos();

    private final String guest;
    private final KafkaConsumer<byte[], byte[]> consumer;
    /** Null, unless it is a processor. */
    private final ProcessorOutput output;
    private final List<String> topics = new ArrayList<>();
    private final boolean isInGroup;
    private final boolean isManual;
    private final long processNanos;
    private final long commandTimeoutMs;
    /** A KafkaConsumer belongs to one thread, so commands wait here for it. */
    private final Queue<FutureTask<JsonNode>> commands = new ConcurrentLinkedQueue<>();
    private final Deque<ConsumerRecord<byte[], byte[]>> unprocessed = new ArrayDeque<>();
    private final Set<TopicPartition> held = new HashSet<>();
    private final Thread thread = new Thread(this::run);
    private boolean isAssigned;
    /** It has had its assignment and its positions. From then on, a manual consumer polls only when told to. */
    private boolean hasStarted;
    private boolean isPollingByHand;
    private JsonNode reportedPositions;
    private volatile boolean isClosing;

    ConsumerApp(String guest, JsonNode request) {
        this.guest = guest;
        var settings = new HashMap<String, Object>(Host.settings(request.get("settings")));
        request.get("topics").forEach(topic -> topics.add(topic.asText()));
        isInGroup = settings.containsKey("group.id");
        isManual = request.get("manual").asBoolean();
        processNanos = (long) (request.get("processMs").asDouble() * 1e6);
        commandTimeoutMs = request.get("commandTimeoutMs").asLong();
        output = request.has("output") ? new ProcessorOutput(guest, request.get("output")) : null;
        consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        if (isInGroup) consumer.subscribe(topics, this);
        thread.start();
    }

    @Override
    public JsonNode handle(String verb, JsonNode request) throws Exception {
        if (verb.equals("close")) {
            isClosing = true;
            thread.join();
            return null;
        }
        FutureTask<JsonNode> command = new FutureTask<>(() -> carryOut(verb, request));
        commands.add(command);
        return command.get(2 * commandTimeoutMs, TimeUnit.MILLISECONDS);
    }

    private void run() {
        StaticLoggerBinder.FETCH_LOG.set(message -> {
            if (message.contains("is out of range")) reportError(Errors.OFFSET_OUT_OF_RANGE.exception());
        });
        while (!isClosing) {
            try {
                for (var command = commands.poll(); command != null; command = commands.poll()) command.run();
                if (isManual && hasStarted) {
                    pause(IDLE_NANOS);
                } else if (output != null) {
                    runRound();
                } else {
                    poll();
                    process();
                }
            } catch (FencedInstanceIdException | UnreleasedInstanceIdException fatal) {
                // Another process has this member's group.instance.id. All that an application can do is close.
                reportError(fatal);
                isClosing = true;
            } catch (KafkaException exception) {
                reportError(exception);
                hasStarted |= isAssigned;
                pause(POLL_TIMEOUT.toNanos());
            }
        }
        giveBackUnprocessed();
        if (output != null) output.close();
        consumer.close();
        onPartitionsRevoked(List.copyOf(held));
    }

    private void runRound() {
        // A position also moves past markers, and then there are offsets to commit but no records.
        var offsets = new HashMap<>(poll().nextOffsets());
        if (offsets.isEmpty()) return;
        try {
            output.beginRound();
            process();
            // One that is closing commits only what it has processed.
            unprocessed.descendingIterator().forEachRemaining(
                record -> offsets.put(partitionOf(record), new OffsetAndMetadata(record.offset())));
            output.commitRound(consumer, offsets);
        } catch (KafkaException failure) {
            unprocessed.clear();
            output.abortRound();
            seekToCommitted();
            throw failure;
        }
    }

    private void seekToCommitted() {
        var committed = consumer.committed(consumer.assignment());
        for (TopicPartition partition : consumer.assignment()) {
            if (committed.get(partition) == null) consumer.seekToBeginning(List.of(partition));
            else consumer.seek(partition, committed.get(partition));
        }
    }

    private ConsumerRecords<byte[], byte[]> poll() {
        if (!isInGroup) assignAllPartitions();
        // A manual consumer has to poll to join its group, but must read nothing by that.
        if (isManual && !isPollingByHand) consumer.pause(consumer.assignment());
        var records = consumer.poll(POLL_TIMEOUT);
        records.forEach(unprocessed::add);
        reportPositions();
        hasStarted |= isAssigned && reportedPositions.size() == held.size();
        return records;
    }

    private void assignAllPartitions() {
        Set<TopicPartition> all = new HashSet<>();
        for (String topic : topics) {
            consumer.partitionsFor(topic).forEach(info -> all.add(new TopicPartition(topic, info.partition())));
        }
        if (all.equals(held)) return;
        consumer.assign(all);
        onPartitionsAssigned(all);
    }

    private void process() {
        long doneAt = System.nanoTime();
        while (!unprocessed.isEmpty()) {
            doneAt += processNanos;
            sleepUntil(doneAt);
            if (isClosing) return;
            var record = unprocessed.remove();
            reportProcessed(record);
            if (output != null) output.write(record);
        }
    }

    private void pause(long nanos) {
        sleepUntil(System.nanoTime() + nanos);
    }

    private void sleepUntil(long nanos) {
        try {
            while (!isClosing && System.nanoTime() < nanos) {
                TimeUnit.NANOSECONDS.sleep(Math.min(nanos - System.nanoTime(), POLL_TIMEOUT.toNanos()));
            }
        } catch (InterruptedException interrupted) {
            throw new IllegalStateException(interrupted);
        }
    }

    /** Otherwise the next commit would skip them. */
    private void giveBackUnprocessed() {
        while (!unprocessed.isEmpty()) {
            var record = unprocessed.removeLast();
            TopicPartition partition = partitionOf(record);
            if (consumer.assignment().contains(partition)) consumer.seek(partition, record.offset());
        }
    }

    private JsonNode carryOut(String verb, JsonNode request) {
        ObjectNode answer = Host.object();
        try {
            switch (verb) {
                case "poll" -> pollByHand(request.get("max").asInt(), answer);
                case "seek" -> seek(KafkaNode.partition(request), request.get("to").asText(), answer);
                case "read-replica" -> answer.put("replica", readReplica(KafkaNode.partition(request)));
                case "commit" -> consumer.commitSync();
                case "commit-offset" -> {
                    var offset = new OffsetAndMetadata(request.get("offset").asLong());
                    consumer.commitSync(Map.of(KafkaNode.partition(request), offset));
                }
                default -> throw new IllegalArgumentException(verb);
            }
        } catch (KafkaException exception) {
            answer.put("error", Describe.error(exception));
            reportError(exception);
        }
        reportPositions();
        return answer;
    }

    /** The command `poll` reads until it has `max` records or has reached the end of every partition. */
    private void pollByHand(int max, ObjectNode answer) {
        var records = answer.putArray("records");
        long deadline = System.currentTimeMillis() + commandTimeoutMs;
        awaitAssignment(deadline);
        isPollingByHand = true;
        consumer.resume(consumer.assignment());
        try {
            do {
                poll();
                while (!unprocessed.isEmpty() && records.size() < max) {
                    var record = unprocessed.remove();
                    reportProcessed(record);
                    records.addObject().put("partition", record.partition()).put("offset", record.offset());
                }
                giveBackUnprocessed();
            } while (records.size() < max && !hasReadEverything() && System.currentTimeMillis() < deadline);
        } finally {
            isPollingByHand = false;
        }
    }

    private boolean hasReadEverything() {
        if (!isAssigned) return false;
        Map<TopicPartition, Long> ends = consumer.endOffsets(held);
        return held.stream().allMatch(partition -> ends.get(partition) == consumer.position(partition));
    }

    private void awaitAssignment(long deadline) {
        while (!isAssigned) {
            if (System.currentTimeMillis() > deadline) throw new TimeoutException("It has not joined its group.");
            poll();
        }
    }

    /** -1 while it reads from the leader. */
    private int readReplica(TopicPartition partition) {
        for (var metric : consumer.metrics().values()) {
            var tags = metric.metricName().tags();
            boolean isItsOwn = (tags.get("topic") + "-" + tags.get("partition")).equals(partition.toString());
            if (isItsOwn && metric.metricName().name().equals("preferred-read-replica")) return (int) metric.metricValue();
        }
        return -1;
    }

    private void seek(TopicPartition partition, String to, ObjectNode answer) {
        awaitAssignment(System.currentTimeMillis() + commandTimeoutMs);
        unprocessed.clear();
        switch (to) {
            case "earliest" -> consumer.seekToBeginning(List.of(partition));
            case "latest" -> consumer.seekToEnd(List.of(partition));
            default -> consumer.seek(partition, Long.parseLong(to));
        }
        answer.put("partition", partition.partition()).put("offset", consumer.position(partition));
    }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
        isAssigned = true;
        held.addAll(partitions);
        if (isManual && !isPollingByHand) consumer.pause(partitions);
        reportHeld();
    }

    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
        isAssigned = false;
        held.removeAll(partitions);
        reportHeld();
    }

    private void reportHeld() {
        ObjectNode event = Host.object();
        if (isInGroup && !isClosing) event.put("memberId", consumer.groupMetadata().memberId());
        Host.report(guest, "holds", event.set("partitions", Host.tree(held.stream().map(Object::toString).toList())));
    }

    private void reportPositions() {
        ObjectNode positions = Host.object();
        for (TopicPartition partition : consumer.assignment()) {
            try {
                positions.put(partition.toString(), consumer.position(partition, Duration.ofMillis(20)));
            } catch (KafkaException unknown) {
                // It has no position there yet. If that is an error, the next poll throws it.
            }
        }
        if (positions.equals(reportedPositions)) return;
        reportedPositions = positions;
        ObjectNode event = Host.object().set("positions", positions);
        ObjectNode waiting = event.putObject("firstUnprocessed");
        for (var record : unprocessed) {
            String partition = partitionOf(record).toString();
            if (!waiting.has(partition)) waiting.put(partition, record.offset());
        }
        Host.report(guest, "positions", event);
    }

    private void reportProcessed(ConsumerRecord<byte[], byte[]> record) {
        ObjectNode event = Describe.record(record.key(), record.value(), record.timestamp());
        event.put("partition", partitionOf(record).toString()).put("offset", record.offset());
        Host.report(guest, "processed", event);
    }

    private static TopicPartition partitionOf(ConsumerRecord<?, ?> record) {
        return new TopicPartition(record.topic(), record.partition());
    }

    private void reportError(KafkaException exception) {
        Host.report(guest, "error", Host.object().put("error", Describe.error(exception)));
    }
}
