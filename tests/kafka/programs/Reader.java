import java.time.Duration;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.SubscriptionPattern;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.serialization.StringDeserializer;

/** A member of the group g, which prints each value until its standard input ends. Arguments: servers, protocol, pattern. */
public class Reader {
    public static void main(String[] args) throws Exception {
        Map<String, Object> settings = Map.of(
                "bootstrap.servers", args[0],
                "client.id", args[1],
                "group.id", "g",
                "group.protocol", args[1],
                "auto.offset.reset", "earliest");
        var waiting = new Thread(() -> {
            try {
                System.in.readAllBytes();
            } catch (java.io.IOException ended) {
                // That too is the end of its input.
            }
        });
        waiting.setDaemon(true);
        waiting.start();
        try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
            // A classic member matches its pattern itself. The other sends it to the coordinator.
            if (args[1].equals("classic")) {
                consumer.subscribe(Pattern.compile(args[2]));
            } else {
                consumer.subscribe(new SubscriptionPattern(args[2]));
            }
            while (waiting.isAlive()) {
                consumer.poll(Duration.ofMillis(100)).forEach(record -> System.out.println(record.value()));
            }
        } catch (KafkaException refusal) {
            System.err.println(refusal);
        }
    }
}
