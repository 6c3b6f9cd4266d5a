package dev.tidemark.postgres.log;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.tidemark.failure.Failure;
import dev.tidemark.postgres.catalog.RawText;
import dev.tidemark.postgres.catalog.Types;
import dev.tidemark.postgres.wire.Lsn;
import dev.tidemark.row.Bytes;
import dev.tidemark.row.Op;
import dev.tidemark.row.Rows;
import dev.tidemark.row.Schema;
import dev.tidemark.row.TableName;
import dev.tidemark.row.Tuple;
import dev.tidemark.source.Barrier;
import dev.tidemark.source.LogBatch;
import dev.tidemark.structure.Alteration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns pgoutput's messages (protocol 1, text values) into batches. Values are copied as bytes, once. */
public final class Decoder {
    /** From the Unix epoch to PostgreSQL's, in microseconds. */
    static final long EPOCH_MICROS = 946_684_800_000_000L;

    private static final int BATCH_BYTES = 256 << 10;
    private static final int BATCH_TRANSACTIONS = 4096;

    private final Layouts layouts;
    private final Barriers barriers;
    private final Alterations alterations;
    private final boolean byPart;
    private final RawText text;
    private final Map<Integer, Layouts.Described> described = new HashMap<>();
    private final Map<Integer, Layout> relations = new HashMap<>();
    private int lastOid;
    private @Nullable Layout lastLayout;

    private byte[] data = {};
    private int at;
    private int end;
    private int[] starts = {};
    private int[] lengths = {};

    private Rows rows = new Rows(0);
    private List<LogBatch.Transaction> transactions = new ArrayList<>();
    private long transaction;
    /** Where its commit lies in the log. */
    private long place;

    private long commitNanos;
    private long committedTo;
    private @Nullable Barrier pending;
    private @Nullable Barrier met;
    private @Nullable Alteration alteration;
    /** Whether the transaction being read has altered anything. A batch ends with its commit, so that a replica does. */
    private boolean altering;

    private boolean endsBatch;
    private boolean inTransaction;
    private volatile boolean typesChanged;

    /** With {@code byPart}, a truncate of partitions is given for each of them. */
    public Decoder(Layouts layouts, Barriers barriers, Alterations alterations, boolean byPart, RawText text) {
        this.text = text;
        this.alterations = alterations;
        this.byPart = byPart;
        this.layouts = layouts;
        this.barriers = barriers;
    }

    static long unixNanos(long postgresMicros) {
        return Math.min(postgresMicros + EPOCH_MICROS, Long.MAX_VALUE / 1000) * 1000;
    }

    /** After a failure, nothing more may be taken. */
    void accept(byte[] message, int from, int to) {
        data = message;
        at = from;
        end = to;
        int first = rows.size();
        byte kind = data[skip(1)];
        switch (kind) {
            case 'I' -> insert();
            case 'U' -> update();
            case 'D' -> delete();
            case 'B' -> begin();
            case 'C' -> commit();
            case 'R' -> relation();
            case 'T' -> truncate();
            case 'M' -> message();
            case 'O', 'Y' -> at = end; // An origin or a type's name: nothing depends on them.
            default -> throw unreadable("a message of kind " + kind);
        }
        if (at != end) {
            throw unreadable("a message that is too long");
        }
        if (text != RawText.NONE) {
            screen(first);
        }
    }

    /** A change that cannot be carried makes way for a copy, which stops at its row only for as long as that is not mended. */
    private void screen(int first) {
        int last = rows.size();
        if (!IntStream.range(first, last).allMatch(row -> text.admits(rows, row))) {
            Schema schema = rows.schema(first);
            rows.truncate(first);
            IntStream.range(first, last).forEach(row -> rows.add(Op.INVALIDATE, schema, Rows.NONE, Rows.NONE));
        }
    }

    /** Tells that a type has changed, of which no Relation message does. Any thread may call it. */
    public void forgetTypes() {
        typesChanged = true;
    }

    boolean isBetweenTransactions() {
        return !inTransaction;
    }

    /** The end of the last commit that it has met, or 0. */
    long committedTo() {
        return committedTo;
    }

    /** The commit time of the transaction being read. */
    long commitNanos() {
        return commitNanos;
    }

    boolean isEmpty() {
        return rows.size() == 0 && transactions.isEmpty() && alteration == null;
    }

    boolean isFull() {
        return endsBatch || rows.bytes() >= BATCH_BYTES || transactions.size() >= BATCH_TRANSACTIONS;
    }

    LogBatch take(long now) {
        String position = transactions.isEmpty() ? null : Lsn.print(committedTo);
        int committedRows = transactions.isEmpty()
                ? 0
                : transactions.get(transactions.size() - 1).endRow();
        if (rows.size() > committedRows || alteration != null) {
            transactions.add(new LogBatch.Transaction(transaction, place, commitNanos, rows.size(), false));
        }
        LogBatch batch = new LogBatch(rows, transactions, position, met, alteration, now);
        rows = new Rows(Math.min(BATCH_BYTES, rows.data().size()) * 9 / 8);
        transactions = new ArrayList<>();
        met = null;
        alteration = null;
        endsBatch = false;
        return batch;
    }

    private void begin() {
        inTransaction = true;
        if (typesChanged) {
            typesChanged = false;
            forgetLayouts();
        }
        place = Bytes.longAt(data, skip(Long.BYTES));
        commitNanos = unixNanos(Bytes.longAt(data, skip(Long.BYTES)));
        transaction = Integer.toUnsignedLong(integer());
    }

    /** A lane resumes at a commit's end, never at a row: rows may share a place, and transactions interleave. */
    private void commit() {
        inTransaction = false;
        committedTo = Bytes.longAt(data, skip(25) + 9);
        transactions.add(new LogBatch.Transaction(transaction, place, commitNanos, rows.size(), true));
        met = pending;
        pending = null;
        endsBatch = met != null || altering;
        altering = false;
    }

    private void message() {
        boolean transactional = data[skip(9)] == 1;
        String prefix = string();
        int length = integer();
        int start = skip(length);
        if (transactional && prefix.equals(Barriers.PREFIX)) {
            String content = new String(data, start, length, UTF_8);
            barriers.recognise(content).ifPresent(barrier -> pending = barrier);
            alterations.recognise(content).ifPresent(this::alter);
        }
    }

    /** A layout also rests on the catalog, which may have changed without a new Relation message. */
    private void alter(Alterations.Message found) {
        found.outdated().forEach(table -> rows.add(Op.INVALIDATE, table, Rows.NONE, Rows.NONE));
        alteration = found.alteration();
        altering = true;
        endsBatch = true;
        if (found.alteration().tables().isEmpty() || !found.outdated().isEmpty()) {
            forgetLayouts();
        }
    }

    private void forgetLayouts() {
        relations.clear();
        lastLayout = null;
    }

    private void relation() {
        int oid = integer();
        TableName name = new TableName(string(), string());
        boolean full = data[skip(1)] == 'f';
        List<Types.Attribute> attributes = new ArrayList<>();
        Set<String> identity = new HashSet<>();
        for (int column = count(); column > 0; column--) {
            boolean flagged = data[skip(1)] == 1;
            Types.Attribute attribute = new Types.Attribute(string(), Integer.toUnsignedLong(integer()), integer(), 0);
            attributes.add(attribute);
            if (flagged) {
                identity.add(attribute.name());
            }
        }
        described.put(oid, new Layouts.Described(Integer.toUnsignedLong(oid), name, full, attributes, identity));
        relations.remove(oid);
        lastLayout = null;
    }

    private void insert() {
        Layout layout = layout();
        rows.add(Op.INSERT, layout.schema(), Rows.NONE, tuple(layout));
    }

    private void update() {
        Layout layout = layout();
        int before = at < end && data[at] == 'N' ? Rows.NONE : tuple(layout);
        rows.addUpdate(layout.schema(), before, tuple(layout));
    }

    private void delete() {
        Layout layout = layout();
        rows.add(Op.DELETE, layout.schema(), tuple(layout), Rows.NONE);
    }

    /** Each relation takes one stamp, whatever the catalog says of it now (P4). */
    private void truncate() {
        int count = integer();
        if (count < 0 || count > end - skip(1)) {
            throw unreadable("a truncate of " + count + " tables");
        }
        List<Schema> truncated =
                Stream.generate(this::layout).limit(count).map(Layout::schema).toList();
        if (byPart) {
            truncated.forEach(schema ->
                    rows.add(schema.part() == null ? Op.TRUNCATE : Op.TRUNCATE_PART, schema, Rows.NONE, Rows.NONE));
            return;
        }
        Map<String, List<Schema>> byTable = truncated.stream().collect(Collectors.groupingBy(Schema::id));
        for (Schema schema : truncated) {
            List<Schema> parts = requireNonNull(byTable.get(schema.id()));
            if (!schema.equals(parts.get(0))) {
                rows.add(Op.TRUNCATE, Schema.NOWHERE, Rows.NONE, Rows.NONE);
                continue;
            }
            // Truncating only some partitions removes rows that the log does not name.
            boolean whole = schema.part() == null
                    || parts.stream()
                            .map(Schema::part)
                            .collect(Collectors.toSet())
                            .containsAll(layouts.parts(schema));
            rows.add(whole ? Op.TRUNCATE : Op.INVALIDATE, schema, Rows.NONE, Rows.NONE);
        }
    }

    private Layout layout() {
        int oid = integer();
        if (lastLayout == null || oid != lastOid) {
            lastOid = oid;
            Layouts.Described relation = described.get(oid);
            if (relation == null) {
                throw unreadable(
                        "a change to relation " + Integer.toUnsignedString(oid) + ", which it has not described");
            }
            lastLayout = relations.computeIfAbsent(oid, unused -> layouts.of(relation));
        }
        return lastLayout;
    }

    private int tuple(Layout layout) {
        boolean keyOnly = data[skip(1)] == 'K';
        int columns = count();
        if (columns != layout.identity().length) {
            throw unreadable("a row of " + layout.schema().name() + " with " + columns + " columns");
        }
        if (columns > starts.length) {
            starts = new int[columns];
            lengths = new int[columns];
        }
        for (int column = 0; column < columns; column++) {
            byte kind = data[skip(1)];
            if (kind == 't') {
                lengths[column] = integer();
                starts[column] = skip(lengths[column]);
            } else if (kind == 'n' || kind == 'u') {
                boolean absent = kind == 'u' || (keyOnly && !layout.identity()[column]);
                lengths[column] = absent ? Tuple.ABSENT : Tuple.NULL;
            } else {
                throw unreadable(
                        "a value of kind " + kind + " in " + layout.schema().name());
            }
        }
        Bytes out = rows.data();
        int offset = out.size();
        for (int column : layout.sources()) {
            out.addInt(lengths[column]);
            if (lengths[column] > 0) {
                out.add(data, starts[column], lengths[column]);
            }
        }
        return offset;
    }

    /** Passes some bytes, and returns where they begin. */
    private int skip(int bytes) {
        if (bytes < 0 || bytes > end - at) {
            throw unreadable("a message that is cut short");
        }
        at += bytes;
        return at - bytes;
    }

    private int integer() {
        return Bytes.intAt(data, skip(Integer.BYTES));
    }

    private int count() {
        int from = skip(Short.BYTES);
        return ((data[from] & 0xff) << 8) | (data[from + 1] & 0xff);
    }

    private String string() {
        int from = at;
        while (data[skip(1)] != 0) {
            // To its terminator.
        }
        return new String(data, from, at - 1 - from, UTF_8);
    }

    private Failure unreadable(String what) {
        return Failure.fatal(
                "After position " + Lsn.print(committedTo) + " the log has " + what + ", which cannot be decoded.",
                "Check that the server is PostgreSQL 14 to 18, and report this. Nothing is lost.");
    }
}
