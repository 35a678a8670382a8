import java.util.List;
import java.util.Locale;
import org.apache.kafka.common.message.DescribeProducersResponseData.ProducerState;
import org.apache.kafka.common.record.internal.ControlRecordType;
import org.apache.kafka.common.record.internal.Record;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.storage.internals.log.AbortedTxn;
import org.apache.kafka.storage.internals.log.UnifiedLog;

/** What has become of each batch's transaction, by the log's own .txnindex files and producer state. */
class TransactionFates {
    private final List<AbortedTxn> aborted;
    private final List<ProducerState> open;

    TransactionFates(UnifiedLog log) {
        aborted = log.logSegments().stream().flatMap(segment -> segment.txnIndex().allAbortedTxns().stream()).toList();
        open = log.activeProducers().stream().filter(producer -> producer.currentTxnStartOffset() >= 0).toList();
    }

    /** `commit` or `abort`. */
    static String ofMarker(Record record) {
        return ControlRecordType.parse(record.key()).name().toLowerCase(Locale.ROOT);
    }

    /** An entry's last offset is that of its marker. */
    boolean isAborted(RecordBatch batch) {
        return aborted.stream().anyMatch(each -> each.producerId() == batch.producerId()
            && each.firstOffset() <= batch.lastOffset() && batch.lastOffset() < each.lastOffset());
    }

    boolean isOpen(RecordBatch batch) {
        return open.stream().anyMatch(
            each -> each.producerId() == batch.producerId() && each.currentTxnStartOffset() <= batch.lastOffset());
    }
}
