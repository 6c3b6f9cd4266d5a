package dev.tidemark.setting;

/** What takes a drift away. The statement is empty if nothing can. */
public record Adjustment(Drift drift, String statement) {
    public static Adjustment impossible(Drift drift) {
        return new Adjustment(drift, "");
    }

    public boolean isPossible() {
        return !statement.isEmpty();
    }
}
