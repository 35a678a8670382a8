import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.zip.CRC32;
import org.apache.kafka.clients.producer.Partitioner;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.utils.Utils;

/** Two hashes of other clients, which the Java producer takes as a partitioner.class. */
public abstract class KeyPartitioners implements Partitioner {
    /** librdkafka's default. */
    public static class Crc32 extends KeyPartitioners {
        @Override
        long hash(byte[] key) {
            CRC32 checksum = new CRC32();
            checksum.update(key);
            return checksum.getValue();
        }
    }

    /** That of Kafka's first producer. */
    public static class HashCode extends KeyPartitioners {
        @Override
        long hash(byte[] key) {
            return Utils.toPositive(new String(key, StandardCharsets.UTF_8).hashCode());
        }
    }

    abstract long hash(byte[] key);

    @Override
    public int partition(String topic, Object key, byte[] keyBytes, Object value, byte[] valueBytes, Cluster cluster) {
        int count = cluster.partitionCountForTopic(topic);
        return keyBytes == null ? ThreadLocalRandom.current().nextInt(count) : (int) (hash(keyBytes) % count);
    }

    @Override
    public void configure(Map<String, ?> settings) {}

    @Override
    public void close() {}
}
