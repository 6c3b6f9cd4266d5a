package dev.tidemark.postgres.catalog;

import static java.util.stream.Collectors.joining;

import dev.tidemark.postgres.catalog.PostgresTypeMapper.Attribute;
import dev.tidemark.postgres.wire.PostgresQuoting;
import dev.tidemark.spi.schema.TableName;
import dev.tidemark.spi.source.TableRewriteEvidence;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A table or a partition, as the catalog has it now.
 *
 * @param kind {@code r} for an ordinary table, {@code p} for a partitioned and {@code f} for a foreign one
 * @param full whether its replica identity is FULL
 * @param key the columns of its identity index or else its primary key; none if that is deferrable or switched off
 * @param keyShape changes with the key's columns and their types, but not with their names
 * @param keyedByPartitions whether it has no key, and the log tells the rows of some of its partitions only by theirs
 * @param attachment changes when it is attached to a parent again
 * @param extension whether an extension made it
 * @param keyOperators the schemas of the operators that order its keys, as a search path; empty if all are built in
 * @param types the type of each column that it has ever had: 0 if that is dropped, and negated if it is generated
 */
public record PostgresRelation(
        long oid,
        TableName name,
        char kind,
        boolean logged,
        boolean full,
        List<String> key,
        String keyShape,
        String keyOperators,
        boolean keyGenerated,
        boolean keyedByPartitions,
        boolean partition,
        List<Long> parents,
        String attachment,
        boolean extension,
        Rights rights,
        long estimatedRows,
        List<Field> fields,
        List<Long> types,
        TableRewriteEvidence shape) {

    /** What the connected role may do with it. {@code owner} is null for a superuser. */
    public record Rights(
            boolean owns,
            boolean reads,
            boolean filtered,
            @Nullable String owner) {}

    /** A column, and how it is generated: empty if it is not. */
    public record Field(Attribute attribute, String generated) {}

    /** Its columns in order, with those kinds of generated column that are named. */
    public List<Attribute> attributes(String generatedKinds) {
        return fields.stream()
                .filter(field -> generatedKinds.contains(field.generated()))
                .map(Field::attribute)
                .toList();
    }

    /** Its kinds of generated column: {@code s} for stored, {@code v} for virtual. */
    public String generated() {
        return fields.stream().map(Field::generated).collect(joining());
    }

    /** A key of an extension's type, such as citext, must be compared by the operators that order it. This puts them in reach of a transaction. */
    public String usingKeyOperators() {
        return keyOperators.isEmpty() ? "" : "SET LOCAL search_path = " + keyOperators + "; ";
    }

    public String id() {
        return Long.toString(oid);
    }

    /** As a statement names it. Tables that inherit from this one are tables of their own. */
    public String from() {
        return (partitioned() ? "" : "ONLY ") + PostgresQuoting.name(name);
    }

    public boolean partitioned() {
        return kind == 'p';
    }
}
