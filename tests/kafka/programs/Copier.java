import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * Copies three records from `in` to `out`, with their offsets in the same transaction. The first try is aborted, the
 * second is fenced, and the third is committed. It prints what a client can see after each.
 *
 * Its arguments are the brokers' addresses and the group's protocol.
 */
public class Copier {
    private static final TopicPartition INPUT = new TopicPartition("in", 0);
    private static final int RECORDS = 3;

    public static void main(String[] arguments) {
        String brokers = arguments[0];
        try (var consumer = consumer(brokers, arguments[1]); var first = producer(brokers); var second = producer(brokers)) {
            consumer.subscribe(List.of(INPUT.topic()));
            var input = read(consumer);

            first.initTransactions();
            copy(input, "aborted", consumer, first);
            first.abortTransaction();
            printCommitted(consumer);

            copy(input, "fenced", consumer, first);
            second.initTransactions();
            try {
                first.commitTransaction();
            } catch (KafkaException refusal) {
                System.out.println(refusal.getClass().getSimpleName());
            }
            printCommitted(consumer);

            copy(input, "committed", consumer, second);
            second.commitTransaction();
            printCommitted(consumer);

            consumer.subscribe(List.of("out"));
            read(consumer).forEach(record -> System.out.println(record.offset() + " " + record.value()));
        }
    }

    private static void copy(List<ConsumerRecord<String, String>> input, String label,
            KafkaConsumer<String, String> consumer, KafkaProducer<String, String> producer) {
        producer.beginTransaction();
        input.forEach(record -> producer.send(new ProducerRecord<>("out", label + " " + record.value())));
        // Otherwise an abort would drop the records before they are sent.
        producer.flush();
        producer.sendOffsetsToTransaction(Map.of(INPUT, new OffsetAndMetadata(RECORDS)), consumer.groupMetadata());
    }

    private static List<ConsumerRecord<String, String>> read(KafkaConsumer<String, String> consumer) {
        List<ConsumerRecord<String, String>> records = new ArrayList<>();
        while (records.size() < RECORDS) consumer.poll(Duration.ofMillis(100)).forEach(records::add);
        return records;
    }

    /** The consumer asks for a stable offset, so this waits for the marker. */
    private static void printCommitted(KafkaConsumer<String, String> consumer) {
        OffsetAndMetadata committed = consumer.committed(Set.of(INPUT)).get(INPUT);
        System.out.println(committed == null ? "no offset" : "offset " + committed.offset());
    }

    private static KafkaProducer<String, String> producer(String brokers) {
        Map<String, Object> settings = Map.of("bootstrap.servers", brokers, "transactional.id", "copier");
        return new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
    }

    private static KafkaConsumer<String, String> consumer(String brokers, String protocol) {
        Map<String, Object> settings = Map.of(
            "bootstrap.servers", brokers,
            "group.id", "g",
            "group.protocol", protocol,
            "enable.auto.commit", false,
            "auto.offset.reset", "earliest",
            "isolation.level", "read_committed");
        return new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
    }
}
