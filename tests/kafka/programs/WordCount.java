import java.util.List;
import java.util.Map;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.state.Stores;

/**
 * Counts the words of `lines` with Kafka Streams, exactly once, and writes every new count to `counts`.
 *
 * Its arguments are the brokers' addresses and a folder for its state. It runs until its input closes.
 */
public class WordCount {
    public static void main(String[] arguments) throws Exception {
        StreamsBuilder builder = new StreamsBuilder();
        builder.<String, String>stream("lines")
            .flatMapValues(line -> List.of(line.split(" ")))
            .groupBy((key, word) -> word)
            .count(Materialized.as(Stores.inMemoryKeyValueStore("counts")))
            .toStream()
            .mapValues(count -> count.toString())
            .to("counts");
        Map<String, Object> settings = Map.of(
            "bootstrap.servers", arguments[0],
            "state.dir", arguments[1],
            "application.id", "word-count",
            "processing.guarantee", "exactly_once_v2",
            "replication.factor", 3,
            // A cache would merge a word's counts.
            "statestore.cache.max.bytes", 0,
            // So that a transaction is open nearly all the time.
            "commit.interval.ms", 1000,
            "default.key.serde", Serdes.StringSerde.class,
            "default.value.serde", Serdes.StringSerde.class);
        try (KafkaStreams streams = new KafkaStreams(builder.build(), new StreamsConfig(settings))) {
            streams.setUncaughtExceptionHandler(problem -> {
                problem.printStackTrace();
                Runtime.getRuntime().halt(1);
                return null;
            });
            streams.start();
            System.in.readAllBytes();
        }
    }
}
