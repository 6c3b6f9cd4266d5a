package dev.tidemark.mysql.log;

import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import com.github.shyiko.mysql.binlog.event.GtidTaggedEventData;
import com.github.shyiko.mysql.binlog.event.MySqlGtid;
import com.github.shyiko.mysql.binlog.event.deserialization.GtidTaggedEventDataDeserializer;
import dev.tidemark.failure.Failure;
import dev.tidemark.mysql.wire.Cursor;
import dev.tidemark.mysql.wire.Tokens;
import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.text.Normalizer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Gathers events into groups, without what was rolled back, and keeps track of where in the files it stands. */
final class Assembler implements AutoCloseable {
    private static final String SAVEPOINT = "SAVEPOINT ";
    private static final String ROLLBACK_TO = "ROLLBACK TO ";
    private static final String XA_COMMIT = "XA COMMIT ";
    private static final String XA_ROLLBACK = "XA ROLLBACK ";
    private static final long LOW_BITS = 0xffffffffL;

    private final Map<String, Long> savepoints = new HashMap<>();
    private String file = "";
    private long created;
    private long offset;
    private Position.Spot boundary = new Position.Spot("", 0, 0);
    private @Nullable Group open;
    /** Whether the open group lasts until it says that it ends. */
    private boolean explicit;
    /** Whether the open group announces or takes back an ALTER TABLE, which takes effect in another. */
    private boolean withoutEffect;

    /** The last place that lies between two groups. */
    Position.Spot boundary() {
        return boundary;
    }

    /** Returns the group that an event completes. */
    @Nullable
    Group accept(byte[] event) {
        Group done = Event.isNote(event) ? null : take(event);
        locate(event);
        if (open == null && !file.isEmpty()) {
            boundary = new Position.Spot(file, created, offset);
        }
        return done;
    }

    private void locate(byte[] event) {
        long end = Event.end(event);
        if (Event.type(event) == Event.ROTATE) {
            // A group never spans two files. One that is open was cut short by a crash, and never committed.
            close();
            Cursor body = Event.body(event);
            offset = body.little(8);
            file = body.text(body.end - body.at);
            created = 0;
        } else if (Event.type(event) == Event.FORMAT) {
            created = Event.seconds(event);
            offset = Math.max(offset, end);
        } else {
            offset = after(event);
        }
    }

    /** Offsets have 32 bits in an event, and a file may be longer. An event may also restate an earlier one. */
    private long after(byte[] event) {
        long end = Event.end(event);
        long step = (end - offset) & LOW_BITS;
        return end == 0 || (offset >> 32 == 0 && end < offset && step != Event.size(event)) ? offset : offset + step;
    }

    private @Nullable Group take(byte[] event) {
        int type = Event.type(event);
        if (type == Event.GTID
                || type == Event.ANONYMOUS_GTID
                || type == Event.TAGGED_GTID
                || type == Event.MARIA_GTID) {
            identify(begin(event), event);
            return null;
        }
        Group group = open == null ? begin(event) : open;
        group.origin = group.origin == 0 ? Event.seconds(event) : group.origin;
        switch (type) {
            case Event.QUERY, Event.COMPRESSED_QUERY -> {
                return statement(group, event);
            }
            case Event.XID -> explicit = false;
            case Event.XA_PREPARE -> prepare(group, Event.body(event));
            case Event.PAYLOAD -> {
                return unpack(group, Event.body(event));
            }
            default -> group.events.add(event);
        }
        return endUnlessExplicit();
    }

    private Group begin(byte[] event) {
        close();
        // The server may have passed over groups that the reader has.
        long start = Math.max(offset, after(event) - Event.size(event));
        open = new Group(new Position.Spot(file, created, start), Event.seconds(event));
        explicit = false;
        withoutEffect = false;
        savepoints.clear();
        return open;
    }

    private @Nullable Group endUnlessExplicit() {
        Group done = explicit ? null : open;
        open = explicit ? open : null;
        return done;
    }

    private void identify(Group group, byte[] event) {
        Cursor in = Event.body(event);
        if (Event.type(event) == Event.MARIA_GTID) {
            long number = in.little(8);
            group.gtid = new Position.MariaGtid(in.little(4), Event.serverId(event), number);
            int flags = in.u8();
            explicit = (flags & 1) == 0;
            in.at += (flags & 2) == 0 ? 0 : 8;
            withoutEffect = (flags & 0xc0) == 0 && in.hasMore() && (in.u8() & (2 | 8)) != 0;
        } else if (Event.type(event) == Event.TAGGED_GTID) {
            GtidTaggedEventData tagged = tagged(event);
            group.gtid = tagged.getMySqlGtid();
            commitsAt(group, tagged.getOriginalCommitTimestamp());
        } else {
            in.skip(1);
            MySqlGtid gtid = new MySqlGtid(new UUID(in.big(8), in.big(8)), in.little(8));
            group.gtid = Event.type(event) == Event.GTID ? gtid : null;
            // The time on this server, and then, if that differs, the time on the one where it began.
            in.at += 17;
            long micros = in.hasMore() ? in.little(7) : 0;
            commitsAt(group, micros >> 55 == 0 ? micros : in.little(7));
        }
    }

    private static GtidTaggedEventData tagged(byte[] event) {
        try {
            return new GtidTaggedEventDataDeserializer()
                    .deserialize(new com.github.shyiko.mysql.binlog.io.ByteArrayInputStream(
                            Arrays.copyOfRange(event, Event.HEADER, event.length)));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void commitsAt(Group group, long micros) {
        group.origin = micros;
        group.commitNanos = micros == 0 ? group.commitNanos : TimeUnit.MICROSECONDS.toNanos(micros);
    }

    private @Nullable Group statement(Group group, byte[] event) {
        QueryEvent query = QueryEvent.of(event);
        if (query.is("BEGIN") || query.startsWith("XA START ")) {
            explicit = true;
        } else if (query.is("COMMIT")) {
            explicit = false;
        } else if (query.is("ROLLBACK")) {
            // What cannot be rolled back is logged in groups of its own.
            group.events.rewind(0);
            explicit = false;
        } else if (query.startsWith(SAVEPOINT)) {
            savepoints.put(savepoint(query, SAVEPOINT), group.events.mark());
        } else if (query.startsWith(ROLLBACK_TO)) {
            // A savepoint from before the first change is not logged.
            group.events.rewind(savepoints.getOrDefault(savepoint(query, ROLLBACK_TO), 0L));
        } else if (query.startsWith(XA_COMMIT) || query.startsWith(XA_ROLLBACK)) {
            boolean commits = query.startsWith(XA_COMMIT);
            group.ending = commits ? Group.Ending.XA_COMMIT : Group.Ending.XA_ROLLBACK;
            group.xid = query.after(commits ? XA_COMMIT : XA_ROLLBACK).toLowerCase(Locale.ROOT);
            explicit = false;
        } else if (!query.startsWith("XA END ") && !withoutEffect) {
            group.events.add(event);
        }
        return endUnlessExplicit();
    }

    /** The server compares these names without case and accents. */
    private static String savepoint(QueryEvent query, String start) {
        String name = Tokens.of(query.after(start)).next().value();
        return Normalizer.normalize(name, Normalizer.Form.NFD)
                .replaceAll("\\p{M}", "")
                .toLowerCase(Locale.ROOT);
    }

    private void prepare(Group group, Cursor in) {
        boolean onePhase = in.u8() != 0;
        long format = in.little(4);
        long global = in.little(4);
        long branch = in.little(4);

        group.ending = onePhase ? Group.Ending.COMMIT : Group.Ending.XA_PREPARE;
        group.xid = Xid.of(in.slice(global), in.slice(branch), format);
        explicit = false;
    }

    /** MySQL's compressed transaction: fields, each with a type and a length, and then its events. */
    private @Nullable Group unpack(Group group, Cursor in) {
        boolean compressed = true;
        for (long field = in.packed(); field != 0; field = in.packed()) {
            Cursor value = in.slice(in.packed());
            compressed = field == 2 ? value.packed() == 0 : compressed;
        }
        InputStream raw = new ByteArrayInputStream(in.data, in.at, in.end - in.at);
        Group done = null;
        try (DataInputStream events =
                new DataInputStream(compressed ? new BufferedInputStream(new ZstdInputStreamNoFinalizer(raw)) : raw)) {
            for (byte[] header = events.readNBytes(Event.HEADER);
                    header.length > 0;
                    header = events.readNBytes(Event.HEADER)) {
                byte[] event = Arrays.copyOf(header, Math.toIntExact(Event.size(header)));
                events.readFully(event, Event.HEADER, event.length - Event.HEADER);
                done = Event.isNote(event) ? done : take(event);
            }
        } catch (IOException e) {
            throw Failure.fatal(
                    "The compressed transaction at " + group.start + " cannot be read: " + e.getMessage() + ".",
                    "Check the server's error log, and report this with the server's version.");
        }
        return done;
    }

    /** Gives up the open group. */
    @Override
    public void close() {
        if (open != null) {
            open.events.close();
            open = null;
        }
    }
}
