package dev.tidemark.apply;

/** The replica did not take some changes. The message completes "The update of that row …". */
public final class Rejection extends RuntimeException {
    private static final long serialVersionUID = 1;

    public Rejection(String how) {
        super(how, null, false, false);
    }
}
