import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * A processor's writing half. A round is one poll: it writes each record on in upper case, and then commits the input's
 * offsets. With a transactional.id, the round is one transaction.
 */
class ProcessorOutput {
    private final String guest;
    private final String topic;
    private final Map<String, Object> settings;
    private final boolean isTransactional;
    private KafkaProducer<byte[], byte[]> producer;
    private long nextNumber;
    private volatile KafkaException failedSend;

    ProcessorOutput(String guest, JsonNode request) {
        this.guest = guest;
        topic = request.get("topic").asText();
        nextNumber = request.get("nextNumber").asLong();
        settings = new HashMap<>(Host.settings(request.get("settings")));
        isTransactional = settings.containsKey("transactional.id");
        makeProducer();
    }

    private void makeProducer() {
        producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
        if (isTransactional) producer.initTransactions();
    }

    void beginRound() {
        failedSend = null;
        if (isTransactional) producer.beginTransaction();
    }

    void write(ConsumerRecord<byte[], byte[]> input) {
        long number = nextNumber++;
        long timestamp = System.currentTimeMillis();
        byte[] value = upperCase(input.value());
        String source = input.topic() + "-" + input.partition() + " " + input.offset();
        var sent = Describe.record(input.key(), value, timestamp);
        Host.report(guest, "sent", sent.put("number", number).put("source", source));
        var output = new ProducerRecord<>(topic, null, timestamp, input.key(), value, input.headers());
        producer.send(output, (stored, exception) -> {
            if (exception != null) failedSend = new KafkaException(exception);
            Host.report(guest, "answered", Describe.answer(stored, exception).put("number", number));
        });
    }

    void commitRound(KafkaConsumer<?, ?> consumer, Map<TopicPartition, OffsetAndMetadata> offsets) {
        producer.flush();
        if (failedSend != null) throw failedSend;
        if (isTransactional) {
            producer.sendOffsetsToTransaction(offsets, consumer.groupMetadata());
            producer.commitTransaction();
        } else {
            consumer.commitSync(offsets);
        }
    }

    void abortRound() {
        if (!isTransactional) return;
        try {
            producer.abortTransaction();
        } catch (KafkaException | IllegalStateException fatal) {
            // As Kafka Streams does, it goes on with a new producer. That aborts whatever the old one has left open.
            close();
            makeProducer();
        }
    }

    void close() {
        producer.close(Duration.ZERO);
    }

    private static byte[] upperCase(byte[] value) {
        if (value == null) return null;
        byte[] result = value.clone();
        for (int at = 0; at < result.length; at++) {
            if (result[at] >= 'a' && result[at] <= 'z') result[at] += 'A' - 'a';
        }
        return result;
    }
}
