import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** The application in front of a KafkaProducer. It carries out `produce` commands, and reports each record's fate. */
class ProducerApp implements Host.Guest {
    private final String guest;
    private final KafkaProducer<byte[], byte[]> producer;
    /** The number in the next value, `message-N`. */
    private final AtomicLong nextNumber;
    private final Set<Integer> cancelledJobs = ConcurrentHashMap.newKeySet();
    private volatile boolean isClosing;

    ProducerApp(String guest, JsonNode request) {
        this.guest = guest;
        nextNumber = new AtomicLong(request.get("nextNumber").asLong());
        var settings = new HashMap<String, Object>(Host.settings(request.get("settings")));
        producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
    }

    @Override
    public JsonNode handle(String verb, JsonNode request) throws Exception {
        switch (verb) {
            case "produce" -> produce(request);
            case "cancel" -> cancelledJobs.add(request.get("job").asInt());
            case "transact" -> {
                return transact(request.get("call").asText());
            }
            case "stage" -> {
                Object manager = KafkaNode.privateField(producer, "transactionManager");
                Object state = KafkaNode.privateField(manager, "currentState");
                return Host.tree(state.toString());
            }
            case "close" -> {
                isClosing = true;
                producer.close(Duration.ofMillis(request.get("waitMs").asLong()));
            }
            default -> throw new IllegalArgumentException(verb);
        }
        return null;
    }

    private JsonNode transact(String call) {
        try {
            switch (call) {
                case "init" -> producer.initTransactions();
                case "begin" -> producer.beginTransaction();
                case "commit" -> producer.commitTransaction();
                case "abort" -> producer.abortTransaction();
                default -> throw new IllegalArgumentException(call);
            }
            return Host.object();
        } catch (KafkaException refusal) {
            return Host.object().put("error", Describe.error(refusal));
        }
    }

    /** Returns when every record is answered. */
    private void produce(JsonNode job) throws InterruptedException {
        int id = job.get("job").asInt();
        long count = job.get("count").asLong();
        Semaphore answers = new Semaphore(0);
        int unanswered = 0;
        long nextBurstAt = System.nanoTime();
        for (long sent = 0; sent < count; ) {
            TimeUnit.NANOSECONDS.sleep(nextBurstAt - System.nanoTime());
            if (isClosing || cancelledJobs.contains(id)) break;
            int size = (int) Math.min(job.get("burst").asLong(), count - sent);
            sendBurst(job, sent, size, answers);
            sent += size;
            if (job.has("everyMs")) {
                unanswered += size;
                nextBurstAt += (long) (job.get("everyMs").asDouble() * 1e6);
            } else {
                answers.acquire(size);
            }
        }
        answers.acquire(unanswered);
    }

    private void sendBurst(JsonNode job, long firstIndex, int size, Semaphore answers) {
        long timestamp = job.path("timestamp").asLong(System.currentTimeMillis() + job.path("shiftMs").asLong());
        long firstNumber = nextNumber.getAndAdd(size);
        // Everything else is done first, so that the whole burst is sent well within linger.ms.
        List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();
        for (int index = 0; index < size; index++) {
            var record = record(job, firstIndex + index, firstNumber + index, timestamp);
            records.add(record);
            ObjectNode sent = Describe.record(record.key(), record.value(), timestamp);
            Host.report(guest, "sent", sent.put("number", firstNumber + index).put("job", job.get("job").asInt()));
        }
        for (int index = 0; index < size; index++) {
            long number = firstNumber + index;
            Callback onAnswer = (stored, exception) -> {
                Host.report(guest, "answered", Describe.answer(stored, exception).put("number", number));
                answers.release();
            };
            try {
                producer.send(records.get(index), onAnswer);
            } catch (KafkaException refusal) {
                // Once a transaction has failed, `send` throws, and calls no callback.
                onAnswer.onCompletion(null, refusal);
            }
        }
    }

    private static ProducerRecord<byte[], byte[]> record(JsonNode job, long index, long number, long timestamp) {
        byte[] key = key(job, index, number);
        byte[] value = value(job, index, number);
        if (job.has("size")) value = cutOrPadded(value, job.get("size").asInt());
        Integer partition = job.has("partition") ? job.get("partition").asInt() : null;
        var record = new ProducerRecord<>(job.get("topic").asText(), partition, timestamp, key, value);
        for (var header : job.get("headers").properties()) {
            record.headers().add(header.getKey(), bytes(header.getValue()));
        }
        return record;
    }

    private static byte[] key(JsonNode job, long index, long number) {
        JsonNode keys = job.path("keys");
        if (keys.isArray()) return inTurn(keys, index, number);
        return keys.isNumber() ? utf8("key-" + index % keys.asLong()) : bytes(job.path("key"));
    }

    private static byte[] value(JsonNode job, long index, long number) {
        if (job.has("values")) return inTurn(job.get("values"), index, number);
        return job.has("value") ? bytes(job.get("value")) : utf8("message-" + number);
    }

    private static byte[] inTurn(JsonNode texts, long index, long number) {
        return utf8(texts.get((int) (index % texts.size())).asText().replace("{n}", Long.toString(number)));
    }

    private static byte[] cutOrPadded(byte[] value, int size) {
        byte[] sized = Arrays.copyOf(value, size);
        Arrays.fill(sized, Math.min(value.length, size), size, (byte) '.');
        return sized;
    }

    private static byte[] utf8(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }

    private static byte[] bytes(JsonNode hex) {
        return hex.isTextual() ? HexFormat.of().parseHex(hex.asText()) : null;
    }
}
