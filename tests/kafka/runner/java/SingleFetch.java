import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.message.FetchResponseData.AbortedTransaction;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.Record;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.requests.AbstractResponse;
import org.apache.kafka.common.requests.FetchRequest;
import org.apache.kafka.common.requests.FetchResponse;
import org.apache.kafka.common.requests.RequestHeader;
import org.apache.kafka.common.utils.Utils;

/** The command `fetch`: exactly one Fetch request, which the consumer has no method for. */
class SingleFetch {
    /** The last that names a topic, and so needs no topic id. */
    private static final short VERSION = 12;
    private static final int MAX_BYTES = 1 << 20;

    static JsonNode run(JsonNode request) throws IOException {
        long from = request.get("offset").asLong();
        var wanted = new FetchRequest.PartitionData(Uuid.ZERO_UUID, from, -1, MAX_BYTES, Optional.empty());
        FetchRequest fetch = FetchRequest.Builder
            .forConsumer(VERSION, request.get("waitMs").asInt(), 1, Map.of(KafkaNode.partition(request), wanted))
            .isolationLevel(AdminCommands.isolation(request))
            .build(VERSION);
        PartitionData data = exchange(request.get("port").asInt(), fetch).data().responses().get(0).partitions().get(0);

        ObjectNode answer = Host.object().put("highWatermark", data.highWatermark());
        var offsets = answer.put("error", Errors.forCode(data.errorCode()).name()).putArray("offsets");
        List<AbortedTransaction> aborted = new ArrayList<>();
        if (data.abortedTransactions() != null) aborted.addAll(data.abortedTransactions());
        try {
            for (RecordBatch batch : FetchResponse.recordsOrFail(data).batches()) {
                batch.ensureValid();
                // An aborted transaction goes from its first offset to its producer's next marker.
                Predicate<AbortedTransaction> hasBatch =
                    each -> each.producerId() == batch.producerId() && each.firstOffset() <= batch.lastOffset();
                if (batch.isControlBatch()) aborted.removeIf(hasBatch);
                if (batch.isControlBatch() || aborted.stream().anyMatch(hasBatch)) continue;
                // The first batch may begin before the offset that was asked for.
                for (Record record : batch) if (record.offset() >= from) offsets.add(record.offset());
            }
        } catch (CorruptRecordException damage) {
            answer.put("error", Describe.error(damage));
        }
        return answer;
    }

    private static FetchResponse exchange(int port, FetchRequest fetch) throws IOException {
        RequestHeader header = new RequestHeader(ApiKeys.FETCH, VERSION, "console", 0);
        byte[] bytes = Utils.toArray(fetch.serializeWithHeader(header));
        try (Socket socket = new Socket("127.0.0.1", port)) {
            DataOutputStream output = new DataOutputStream(socket.getOutputStream());
            output.writeInt(bytes.length);
            output.write(bytes);
            DataInputStream input = new DataInputStream(socket.getInputStream());
            ByteBuffer response = ByteBuffer.wrap(input.readNBytes(input.readInt()));
            return (FetchResponse) AbstractResponse.parseResponse(response, header);
        }
    }
}
