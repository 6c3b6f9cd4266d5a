package dev.tidemark.embed.example;

import dev.tidemark.embed.Batch;
import dev.tidemark.embed.Change;
import dev.tidemark.embed.Tidemark;
import java.time.Duration;
import java.util.Optional;

/** Prints a database's rows and then its changes, until none has come for a while. Arguments: the source's URI, a folder, and seconds. */
public final class PrintChanges {
    private PrintChanges() {}

    public static void main(String[] arguments) throws InterruptedException {
        Duration quiet = Duration.ofSeconds(Long.parseLong(arguments[2]));
        try (Tidemark tidemark = Tidemark.from(arguments[0]).state(arguments[1]).start()) {
            while (true) {
                Optional<Batch> batch = tidemark.poll(quiet);
                if (batch.isPresent()) {
                    batch.get().changes().forEach(PrintChanges::print);
                    batch.get().acknowledge();
                } else if (tidemark.resolved().isPresent()) {
                    return;
                }
            }
        }
    }

    private static void print(Change change) {
        String row = change.after().map(String::valueOf).orElse(change.isTruncate() ? "truncated" : "deleted");
        System.out.println(change.table() + " " + change.key() + " " + row);
    }
}
