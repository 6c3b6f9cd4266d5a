package dev.tidemark.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.feed.Receipt;
import dev.tidemark.feed.json.RecordEncoder;
import dev.tidemark.feed.store.Payload;
import dev.tidemark.row.Bytes;
import dev.tidemark.row.ChangeBatch;
import java.util.ArrayDeque;
import java.util.Deque;

/** The records of one request, and the batches that wait for its answer. */
final class Request {
    final Bytes records = new Bytes(256);
    private final Deque<Receipt> receipts = new ArrayDeque<>();
    private int count;

    int count() {
        return count;
    }

    void add(RecordEncoder encoder, ChangeBatch batch, int change, Receipt receipt) {
        if (count++ > 0) {
            records.add(',');
        }
        encoder.add(batch, change, records);
        // Without its line break.
        records.truncate(records.size() - 1);
        if (!receipt.equals(receipts.peekLast())) {
            receipt.hold();
            receipts.add(receipt);
        }
    }

    Payload body() {
        Payload body = Payload.of("{\"payload\":[".getBytes(UTF_8));
        body.add(records.array(), 0, records.size());
        byte[] end = ("],\"length\":" + count + "}").getBytes(UTF_8);
        body.add(end, 0, end.length);
        return body;
    }

    void acknowledge() {
        receipts.forEach(Receipt::release);
    }
}
