package dev.tidemark.flink;

import dev.tidemark.failure.Failure;
import dev.tidemark.host.Cluster;
import dev.tidemark.host.ProcessHost;
import dev.tidemark.pipeline.Option;
import dev.tidemark.pipeline.Pipeline;
import java.io.Serializable;
import java.time.Duration;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Runs each piece of work as a job, and attends it to its end. */
public final class Flink implements Cluster {

    /** The way from a command to its running job is not in Flink's stable API, so no other release is trusted with it. */
    private static final String RELEASE = "2.3";

    private static final Pattern ADDRESS = Pattern.compile("(?:http://)?([\\w.-]+|\\[[\\p{XDigit}:.]+]):(\\d{1,5})/?");

    /** How long a stop waits for a job that does not answer. */
    private static final Duration STOPPING = Duration.ofSeconds(15);

    private final Venue venue;
    private final OptionalInt parallelism;
    private final Consumer<String> log;

    private Flink(Venue venue, OptionalInt parallelism, Consumer<String> log) {
        this.venue = venue;
        this.parallelism = parallelism;
        this.log = log;
    }

    /** Takes {@code local} or {@code HOST:PORT}. */
    public static Cluster at(String address, OptionalInt parallelism, Consumer<String> log) {
        if (address.equalsIgnoreCase("local")) {
            return new Flink(new EmbeddedVenue(), parallelism, log);
        }
        Matcher parts = ADDRESS.matcher(address);
        int port = parts.matches() ? Integer.parseInt(parts.group(2)) : 0;
        if (port < 1 || port > 65_535) {
            throw Failure.input(
                    "--flink is neither `local` nor HOST:PORT.",
                    "Give the host and the REST port of a job manager, as in --flink flink.internal:8081.");
        }
        return new Flink(new RemoteVenue(parts.group(1), port), parallelism, log);
    }

    /** For a command that {@code flink run} has started. */
    public static Cluster ambient(OptionalInt parallelism, Consumer<String> log) {
        return new Flink(new AmbientVenue(), parallelism, log);
    }

    static void requireVersion(String name, String version) {
        if (!version.matches(Pattern.quote(RELEASE) + "([.-].*)?")) {
            throw Failure.input(
                    name + " is of version " + version + ", and this Tidemark runs on " + RELEASE + ".",
                    "Use a cluster of Flink " + RELEASE + ", or run without Flink.");
        }
    }

    private Job submit(String title, int offered, Desk.Brief<?> brief) throws InterruptedException {
        int workers = Math.min(offered, brief.pieces().size());
        Job job = Job.submit(venue, "tidemark " + title, workers, brief);
        log.accept(venue.name() + " runs the job " + job.id() + " on " + workers
                + (workers == 1 ? " worker." : " workers."));
        return job;
    }

    @Override
    public Optional<Boolean> follow(Order order, BooleanSupplier stopAsked, ProcessHost.Observer observer)
            throws InterruptedException {
        Pipeline pipeline = order.consignment().pipeline();
        int offered = venue.workers(parallelism);
        List<Seat> seats = Seat.of(
                List.copyOf(pipeline.sources().keySet()), order.consignment().lends() ? offered : 1);
        Job job = submit("run " + pipeline.get(Option.NAME), offered, new Desk.Brief<>(new Following(order), seats));
        boolean leaves = venue.detaches() && !order.attended();
        for (long heardAt = System.nanoTime(); ; ) {
            Desk.News news = job.poll(stopAsked.getAsBoolean()).orElse(null);
            if (news == null) {
                if (stopAsked.getAsBoolean() && System.nanoTime() - heardAt > STOPPING.toNanos()) {
                    job.cancel();
                    return Optional.of(false);
                }
                continue;
            }
            heardAt = System.nanoTime();
            Following.Progress progress = news.progress();
            observer.observe(progress.resolved(), progress.lanes(), progress.waits());
            if (news.ending() != null) {
                job.part();
                return Optional.of((Boolean) orFail(news.ending()));
            } else if (leaves && !progress.lanes().isEmpty()) {
                return Optional.empty();
            }
        }
    }

    private static Serializable orFail(Serializable result) {
        if (result instanceof Failure failure) {
            throw failure;
        }
        return result;
    }

    @Override
    @SuppressWarnings("unchecked") // The trade has made the results.
    public <P extends Serializable, R extends Serializable> void run(
            String title, Trade<P, R> trade, List<P> pieces, BiConsumer<P, R> done, Runnable tick)
            throws InterruptedException {
        if (pieces.isEmpty()) {
            return;
        }
        int workers = Math.min(venue.workers(parallelism), trade.mostWorkers());
        Job job = submit(title, workers, new Desk.Brief<>(new BatchJob<>(trade), pieces));
        BitSet told = new BitSet();
        boolean ended = false;
        Thread onSignal = new Thread(job::cancel);
        Runtime.getRuntime().addShutdownHook(onSignal);
        try {
            for (; !ended; tick.run()) {
                Desk.News news = job.poll(false).orElse(null);
                if (news != null) {
                    news.results().forEach((split, result) -> {
                        if (!told.get(split)) {
                            told.set(split);
                            done.accept(pieces.get(split), (R) orFail(result));
                        }
                    });
                    ended = Optional.ofNullable(news.ending())
                            .map(Flink::orFail)
                            .isPresent();
                }
            }
        } finally {
            if (ended) {
                job.part();
            } else {
                job.cancel();
            }
            Runtime.getRuntime().removeShutdownHook(onSignal);
        }
    }
}
