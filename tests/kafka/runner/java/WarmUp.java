import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * Sends a record and reads it back, on a topic that no scenario uses. A JVM takes seconds over its first record, and
 * those seconds must pass before the scenario's clock starts.
 */
class WarmUp {
    static void run(JsonNode request) throws Exception {
        String topic = request.get("topic").asText();
        Map<String, Object> settings = new HashMap<>(Map.of("bootstrap.servers", request.get("bootstrap").asText()));
        // An idempotent producer would leave a broker with producer ids, which a scenario may need it to lack.
        Map<String, Object> producerSettings = new HashMap<>(settings);
        producerSettings.put("enable.idempotence", false);
        var asBytes = new ByteArraySerializer();
        try (var producer = new KafkaProducer<>(producerSettings, asBytes, asBytes)) {
            producer.send(new ProducerRecord<>(topic, new byte[1])).get();
        }
        boolean inGroup = request.get("inGroup").asBoolean();
        settings.put("auto.offset.reset", "earliest");
        // Closing waits for the last fetch.
        settings.put("fetch.max.wait.ms", 10);
        settings.put("group.protocol", request.get("protocol").asText());
        if (inGroup) settings.put("group.id", "warm-up-" + UUID.randomUUID());
        try (var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            if (inGroup) consumer.subscribe(List.of(topic));
            else consumer.assign(List.of(new TopicPartition(topic, 0)));
            if (consumer.poll(Duration.ofMinutes(2)).isEmpty()) throw new IllegalStateException("Nothing came back.");
        }
        if (request.get("inTransaction").asBoolean()) transact(request.get("bootstrap").asText(), topic);
    }

    private static void transact(String bootstrap, String topic) {
        Map<String, Object> settings = Map.of(
            "bootstrap.servers", bootstrap,
            "transactional.id", "warm-up-" + UUID.randomUUID(),
            // The broker's transaction.max.timeout.ms is scaled, and may be below the default of a minute.
            "transaction.timeout.ms", 30_000);
        var asBytes = new ByteArraySerializer();
        try (var producer = new KafkaProducer<>(settings, asBytes, asBytes)) {
            producer.initTransactions();
            producer.beginTransaction();
            producer.send(new ProducerRecord<>(topic, new byte[1]));
            producer.commitTransaction();
        }
    }
}
