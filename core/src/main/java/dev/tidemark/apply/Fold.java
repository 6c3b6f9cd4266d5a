package dev.tidemark.apply;

import dev.tidemark.row.Rows;

/** The net effect of a run of changes on one relation. */
sealed interface Fold permits KeyedFold, KeylessFold {
    /** {@code fresh} promises that no other change is about the same row, and that the replica lacks it. */
    void add(Rows rows, int row, boolean fresh);

    /** Carries out what has been added, and forgets it. */
    void apply();

    static void expect(boolean found) {
        if (!found) {
            throw new Rejection("finds no row");
        }
    }
}
