package dev.tidemark.postgres.translate;

/** Something in a definition has no counterpart in PostgreSQL that behaves alike. */
final class UntranslatableException extends RuntimeException {
    @java.io.Serial
    private static final long serialVersionUID = 1;

    /** It fits into "cannot translate …". */
    final String what;

    UntranslatableException(String what) {
        super(what, null, false, false);
        this.what = what;
    }

    static void unless(boolean translatable, String what) {
        if (!translatable) {
            throw new UntranslatableException(what);
        }
    }
}
