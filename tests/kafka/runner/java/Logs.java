import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.File;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import kafka.log.LogManager;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.record.internal.Record;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.server.util.KafkaScheduler;
import org.apache.kafka.storage.internals.log.LogConfig;
import org.apache.kafka.storage.internals.log.LogDirFailureChannel;
import org.apache.kafka.storage.internals.log.LogSegment;
import org.apache.kafka.storage.internals.log.ProducerStateManagerConfig;
import org.apache.kafka.storage.internals.log.UnifiedLog;
import org.apache.kafka.storage.log.metrics.BrokerTopicStats;

/** Describes one replica's log, down to its records. */
class Logs {
    /** Null if the broker has no copy. */
    static JsonNode describeLive(LogManager manager, TopicPartition name) throws IOException {
        if (manager.getLog(name, false).isEmpty()) return null;
        UnifiedLog log = manager.getLog(name, false).get();
        ObjectNode description = describe(log).put("highWatermark", log.highWatermark());
        description.put("lastStable", log.lastStableOffset()).put("isCompacted", log.config().compact);
        long cleanedUpTo = manager.cleaner().cleanerManager().allCleanerCheckpoints().getOrDefault(name, 0L);
        return description.put("firstDirty", Math.max(cleanedUpTo, log.logStartOffset()));
    }

    /** A broker that is down has only files. Kafka's recovery, run on a copy of them, says what they hold. */
    static JsonNode describeRecoveredCopy(JsonNode request) throws Exception {
        KafkaScheduler scheduler = new KafkaScheduler(1);
        scheduler.startup();
        File folder = new File(request.get("folder").asText());
        int never = Integer.MAX_VALUE;
        boolean wasShutDownCleanly = false;
        try (UnifiedLog log = UnifiedLog.create(folder, new LogConfig(Map.of()), 0, 0, scheduler,
                new BrokerTopicStats(), Time.SYSTEM, never, new ProducerStateManagerConfig(never, false), never,
                new LogDirFailureChannel(1), wasShutDownCleanly, Optional.empty())) {
            return describe(log);
        } finally {
            scheduler.shutdown();
        }
    }

    private static ObjectNode describe(UnifiedLog log) throws IOException {
        ObjectNode description = Host.object().put("start", log.logStartOffset()).put("end", log.logEndOffset());
        ArrayNode segments = description.putArray("segments");
        for (LogSegment segment : log.logSegments()) {
            segments.addObject()
                .put("base", segment.baseOffset())
                .put("bytes", segment.size())
                .put("maxTimestamp", segment.maxTimestampSoFar());
        }
        try {
            ArrayNode records = description.putArray("records");
            TransactionFates fates = new TransactionFates(log);
            for (LogSegment segment : log.logSegments()) addRecords(segment, fates, records);
        } catch (KafkaException damage) {
            // Its records cannot be counted, but its offsets and its segments are known all the same.
            description.remove("records");
        }
        return description;
    }

    private static void addRecords(LogSegment segment, TransactionFates fates, ArrayNode records) {
        for (var batch : segment.log().batches()) {
            // Kafka would read it as an older format, and make up records.
            if (batch.magic() != RecordBatch.CURRENT_MAGIC_VALUE) throw new CorruptRecordException("Bad magic byte.");
            for (Record record : batch) {
                byte[] key = Utils.toNullableArray(record.key());
                byte[] value = Utils.toNullableArray(record.value());
                records.add(Describe.record(key, value, record.timestamp())
                    .put("offset", record.offset())
                    .put("control", batch.isControlBatch() ? TransactionFates.ofMarker(record) : null)
                    .put("aborted", fates.isAborted(batch))
                    .put("isOpen", fates.isOpen(batch))
                    .put("leaderEpoch", batch.partitionLeaderEpoch())
                    .put("compression", batch.compressionType().name)
                    .put("segment", segment.baseOffset())
                    .put("position", batch.position()));
            }
        }
    }
}
