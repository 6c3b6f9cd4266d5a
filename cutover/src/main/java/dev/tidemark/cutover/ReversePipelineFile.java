package dev.tidemark.cutover;

import static dev.tidemark.runtime.config.PipelineYamlWriter.line;
import static dev.tidemark.runtime.config.PipelineYamlWriter.part;
import static dev.tidemark.runtime.config.PipelineYamlWriter.pattern;
import static dev.tidemark.runtime.config.PipelineYamlWriter.quote;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.tidemark.runtime.config.PipelineYamlWriter;
import dev.tidemark.spi.config.DatabaseUri;
import dev.tidemark.spi.config.PipelineConfig;
import dev.tidemark.spi.config.PipelineOption;
import dev.tidemark.spi.config.TableSelection;
import dev.tidemark.spi.schema.IdentifierRules;
import dev.tidemark.spi.schema.TableName;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Writes down the reverse of a pipeline with one source, with its names mapped back and without passwords.
 *
 * @param carried the source's tables that the pipeline carries
 * @param present all tables of the target
 * @param defaults how the reverse pipeline would name tables without any rule
 * @param accepted the words of {@code --accept}
 */
record ReversePipelineFile(
        PipelineConfig forward,
        Set<TableName> carried,
        List<TableName> present,
        TableSelection defaults,
        List<String> accepted) {
    private static final List<PipelineOption<?>> KEPT = List.of(
            PipelineOption.RESOLVED,
            PipelineOption.MEMORY,
            PipelineOption.CHECKPOINT_LIMIT,
            PipelineOption.COPY_WORKERS,
            PipelineOption.COPY_RATE,
            PipelineOption.MAX_RETAINED_LOG,
            PipelineOption.CASCADES,
            PipelineOption.HOLD,
            PipelineOption.VERBATIM,
            PipelineOption.OWNER,
            PipelineOption.ZERO_DATES,
            PipelineOption.NUL_CHARACTERS,
            PipelineOption.NON_FINITE);

    String text() {
        String kept = KEPT.stream()
                .flatMap(option -> forward.given(option).map(value -> line(option.key(), value)).stream())
                .collect(joining());
        String source = forward.sources().values().iterator().next();
        return "# Follows the database that has taken over. Add passwords as ${VARIABLE}, or give them as for any URI.\n"
                + line("name", ReversePipeline.name(forward))
                + line("source", DatabaseUri.withoutSecrets(forward.sink()))
                + line("sink", DatabaseUri.withoutSecrets(source))
                + "initial_scan: no\nexisting_types: trust\nkeyless: full\n" + kept + settings() + tables();
    }

    /** Tablespaces that became one cannot be told apart again, and settings that differ must not flow back. */
    private String settings() {
        Map<String, String> back = new TreeMap<>();
        Set<String> excluded = new TreeSet<>(forward.get(PipelineOption.EXCLUDE_SETTINGS));
        forward.get(PipelineOption.TABLESPACES).forEach((from, to) -> {
            if (back.put(to, from) != null || to.equals("pg_default")) {
                excluded.add("tablespace");
            }
        });
        if (new AcceptedDifferences(accepted, forward.selection()).has(AcceptedDifferences.SETTINGS)) {
            excluded.add("*");
        }
        StringBuilder text = new StringBuilder(back.isEmpty() ? "" : "tablespaces:\n");
        back.forEach((from, to) -> text.append("  ").append(line(quote(from), to)));
        String names = excluded.stream().map(PipelineYamlWriter::quote).collect(joining(", "));
        return text + (excluded.isEmpty() ? "" : "exclude_settings: [" + names + "]\n");
    }

    /** The widest rules that bring back just the carried tables, so that tables which are made later come back too. */
    private String tables() {
        Set<TableName> there = Set.copyOf(present);
        Map<TableName, TableName> origins = new TreeMap<>();
        carried.forEach(
                table -> origins.put(IdentifierRules.among(forward.selection().into(table), there), table));
        Set<String> shared = present.stream()
                .filter(table -> !origins.containsKey(table))
                .map(TableName::schema)
                .collect(toSet());
        boolean namesFit =
                origins.keySet().stream().allMatch(table -> defaults.into(table).equals(origins.get(table)));
        if (shared.isEmpty() && !forward.selection().explicit() && namesFit) {
            return "";
        }
        Map<String, String> schemas = new TreeMap<>();
        origins.values().stream()
                .map(table -> new TableName(table.schema(), "\0"))
                .filter(forward.selection()::matches)
                .forEach(any -> {
                    TableName into = forward.selection().into(any);
                    if (into.table().equals(any.table()) && !shared.contains(into.schema())) {
                        schemas.putIfAbsent(into.schema(), any.schema());
                    }
                });
        StringBuilder text = new StringBuilder("tables:\n");
        origins.forEach((copy, origin) -> {
            if (!origin.schema().equals(schemas.get(copy.schema()))
                    || !origin.table().equals(copy.table())) {
                text.append(rule(pattern(copy), pattern(origin)));
            }
        });
        schemas.forEach((copy, origin) -> text.append(rule(part(copy) + ".*", part(origin) + ".{table}")));
        return text.toString();
    }

    private static String rule(String match, String into) {
        return "  - " + line("match", match) + "    " + line("into", into);
    }
}
