package dev.tidemark.cli;

import dev.tidemark.runtime.config.PipelineFileParser;
import dev.tidemark.runtime.coordinator.ConfiguredPipeline;
import dev.tidemark.spi.config.PipelineConfig;
import dev.tidemark.spi.config.PipelineOption;
import dev.tidemark.spi.config.TablePattern;
import dev.tidemark.spi.failure.Failure;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Stack;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** A pipeline on the command line: a file, flags, or both. */
final class PipelineArguments {
    @Option(
            names = "--from",
            paramLabel = "URI",
            description = "The source: postgres:// or mysql://user@host/database, or a feed's folder.")
    private @Nullable String from;

    @Option(
            names = "--to",
            paramLabel = "URI",
            description =
                    "The sink: a folder, iceberg:FOLDER, postgres:// or mysql://user@host/database, or - for standard output.")
    private @Nullable String to;

    @Option(
            names = "--tables",
            paramLabel = "LIST",
            description = "The tables, as in public.orders,sales.*. Default: all.")
    private @Nullable String tables;

    private final Map<PipelineOption<?>, OptionSpec> flags = new LinkedHashMap<>();

    /** Adds a flag for every option of the pipeline file. */
    @Spec
    void addFlags(CommandSpec command) {
        for (PipelineOption<?> option : PipelineOption.all().values()) {
            OptionSpec.Builder flag = OptionSpec.builder(option.flag())
                    .type(String.class)
                    .paramLabel(option.label())
                    .description(option.help());
            if (!option.choices().isEmpty()) {
                flag.completionCandidates(option.choices());
            }
            if (option.equals(PipelineOption.DIFF)) {
                flag.arity("0..1").fallbackValue("yes").preprocessor(PipelineArguments::takeOnlyAnswers);
            }
            flags.put(option, flag.build());
        }
        flags.values().forEach(command::addOption);
    }

    /** In {@code --diff shop.yaml}, the file is not the flag's value. */
    private static boolean takeOnlyAnswers(
            Stack<String> rest, CommandSpec command, ArgSpec flag, Map<String, Object> context) {
        boolean attached = "=".equals(context.get("separator"));
        if (!attached && !rest.isEmpty() && !rest.peek().matches("(?i)yes|no|true|false|on|off")) {
            rest.push("yes");
        }
        return false;
    }

    /** A pipeline, and the words that follow its file. */
    record Named(ConfiguredPipeline setup, List<String> rest) {}

    /** The first word is the file, unless flags alone make a pipeline. */
    Named setup(List<String> words) {
        boolean hasFile =
                !words.isEmpty() && (from == null || to == null || words.get(0).matches("(?i).*\\.ya?ml"));
        return new Named(setup(hasFile ? words.get(0) : null), words.subList(hasFile ? 1 : 0, words.size()));
    }

    ConfiguredPipeline setup(@Nullable String file) {
        if (file != null && file.contains("://")) {
            throw Failure.input(
                    "A URI stands where a pipeline file belongs.", "Give it as --from URI, and add --to FOLDER.");
        }
        PipelineConfig.Builder pipeline =
                file == null ? new PipelineConfig.Builder() : PipelineFileParser.read(Path.of(file), System.getenv());
        if (from != null) {
            pipeline.source(from);
        }
        if (to != null) {
            pipeline.sink(to);
        }
        if (tables != null) {
            pipeline.tables(TablePattern.split(tables));
        }
        flags.forEach((option, flag) -> {
            String text = flag.getValue();
            if (text != null) {
                pipeline.set(option, text, option.flag());
            }
        });
        return ConfiguredPipeline.of(pipeline.build());
    }
}
