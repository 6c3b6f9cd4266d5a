package dev.tidemark.cli;

/** Answers {@code --version} by itself, which is much quicker than describing all commands to their parser. */
public final class Version {
    private Version() {}

    /** As the build wrote it down. */
    static String text() {
        return "tidemark " + Resources.text("version.txt").strip();
    }

    public static void main(String[] arguments) {
        System.out.println(text());
    }
}
