import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.HexFormat;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.NoOffsetForPartitionException;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.protocol.Errors;

/** Records and errors, as the runner is told of them. */
class Describe {
    private static final int LONGEST_SHOWN = 256;

    static ObjectNode record(byte[] key, byte[] value, long timestamp) {
        return Host.object().put("key", bytes(key)).put("value", bytes(value)).put("timestamp", timestamp);
    }

    static ObjectNode answer(RecordMetadata stored, Exception exception) {
        if (exception != null) return Host.object().put("error", error(exception));
        ObjectNode answer = Host.object().put("partition", stored.partition()).put("offset", stored.offset());
        // Under LogAppendTime the broker has replaced it.
        return answer.put("timestamp", stored.timestamp());
    }

    /** A numbered value differs from the next in its first bytes, so its padding need not travel. */
    private static String bytes(byte[] bytes) {
        if (bytes == null) return null;
        if (bytes.length <= LONGEST_SHOWN) return HexFormat.of().formatHex(bytes);
        return HexFormat.of().formatHex(bytes, 0, LONGEST_SHOWN) + " of " + bytes.length;
    }

    /** The name of the protocol's error behind an exception. Without one, the exception itself. */
    static String error(Throwable exception) {
        for (Throwable cause = exception; cause != null; cause = cause.getCause()) {
            if (cause instanceof ApiException) return Errors.forException(cause).name();
            // The consumer has exceptions of its own for these.
            if (cause instanceof NoOffsetForPartitionException) return "NO_OFFSET_FOR_PARTITION";
            if (cause instanceof OffsetOutOfRangeException) return Errors.OFFSET_OUT_OF_RANGE.name();
            if (cause instanceof CommitFailedException) return Errors.UNKNOWN_MEMBER_ID.name();
            // Of a CorruptRecordException it passes on only the message.
            if (String.valueOf(cause.getMessage()).contains("is corrupt")) return Errors.CORRUPT_MESSAGE.name();
            // So does the producer of this error.
            Errors tooLong = Errors.INVALID_TRANSACTION_TIMEOUT;
            if (String.valueOf(cause.getMessage()).endsWith(tooLong.message())) return tooLong.name();
        }
        return exception.toString();
    }
}
