package dev.tidemark.row;

/** The changes chosen from some {@link Rows}, in order, each with its table and its stamp. */
public final class ChangeBatch {
    private final Rows rows;
    private final boolean copied;
    private final int[] chosen;
    private final Table[] tables;
    private final long[] nanos;
    private final int[] counts;
    private int size;

    /** Rows are {@code copied} if a copy emits them, at its barrier. */
    public ChangeBatch(Rows rows, boolean copied) {
        this.copied = copied;
        this.rows = rows;
        chosen = new int[rows.size()];
        tables = new Table[rows.size()];
        nanos = new long[rows.size()];
        counts = new int[rows.size()];
    }

    public void add(int row, Table table, long stampNanos, int stampCount) {
        chosen[size] = row;
        tables[size] = table;
        nanos[size] = stampNanos;
        counts[size++] = stampCount;
    }

    public int size() {
        return size;
    }

    public boolean copied() {
        return copied;
    }

    public Rows rows() {
        return rows;
    }

    /** Where in {@link #rows()} a change is. */
    public int row(int change) {
        return chosen[change];
    }

    public Table table(int change) {
        return tables[change];
    }

    public long nanos(int change) {
        return nanos[change];
    }

    public int count(int change) {
        return counts[change];
    }
}
