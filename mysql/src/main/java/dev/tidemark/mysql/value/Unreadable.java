package dev.tidemark.mysql.value;

/** Part of the log, or a value, cannot be read faithfully. The message completes "A change …". */
public final class Unreadable extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final String remedy;

    /** {@code remedy} says how to keep it from happening again. */
    public Unreadable(String how, String remedy) {
        super(how, null, false, false);
        this.remedy = remedy;
    }

    public String remedy() {
        return remedy;
    }
}
