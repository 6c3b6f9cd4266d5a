package dev.tidemark.postgres.translate;

import dev.tidemark.replica.ReplicaSchemaState;
import dev.tidemark.spi.config.PipelineConfig;
import dev.tidemark.spi.config.PipelineOption;
import dev.tidemark.spi.config.PipelineOption.Translation;
import dev.tidemark.spi.schema.Definition;
import dev.tidemark.spi.schema.SchemaObject;
import dev.tidemark.spi.schema.TableName;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * What a lane translates. What it has once left verbatim stays so, whatever a later run asks for, and a lane that began without these rules
 * leaves all so. They are saved among the objects that it has made.
 *
 * @param verbatim as {@link PipelineOption#VERBATIM} has them
 */
record TranslationRules(Set<String> verbatim) {
    static final String ID = "translation";

    /** Notes them in the model. */
    static TranslationRules settle(ReplicaSchemaState model, PipelineConfig pipeline) {
        if (!model.isNew() && !model.made.has(ID)) {
            return new TranslationRules(Set.of(Translation.ALL.name()));
        }
        Set<String> verbatim = new TreeSet<>(pipeline.get(PipelineOption.VERBATIM));
        model.made
                .get(ID)
                .ifPresent(
                        saved -> verbatim.addAll(saved.setting().value().lines().toList()));
        model.made.put(SchemaObject.of(
                ID, new TableName("", ID), new Definition.Setting(String.join("\n", verbatim), "", "", "")));
        return new TranslationRules(verbatim);
    }

    boolean translates(Translation aspect) {
        return !verbatim.contains(Translation.ALL.name()) && !verbatim.contains(aspect.name());
    }

    boolean keepsType(TableName table, String column) {
        return Stream.of(table.table(), table.schema() + "." + table.table())
                .anyMatch(start -> verbatim.contains((start + "." + column).toLowerCase(Locale.ROOT)));
    }
}
