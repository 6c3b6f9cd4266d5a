package dev.tidemark.postgres.structure;

import static java.util.Objects.requireNonNull;

import dev.tidemark.pipeline.Selection;
import dev.tidemark.postgres.wire.Sql;
import dev.tidemark.row.Naming;
import dev.tidemark.row.TableName;
import dev.tidemark.structure.Definition;
import dev.tidemark.structure.Inventory;
import dev.tidemark.structure.Kind;
import dev.tidemark.structure.Namespace;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Gives chosen objects the names that {@code into} asks for and the target can have, also where one's definition names another. */
final class Renamer {
    private static final String NAME = "\"(?:[^\"]|\"\")*+\"|[\\w$]++";
    /** A constant, a qualified name with what follows it, or any other name. */
    private static final Pattern TOKEN =
            Pattern.compile("'(?<constant>(?:[^']|'')*+)'(?<regclass>::regclass)?|(?<schema>%1$s)\\.(?<name>%1$s)|%1$s"
                    .formatted(NAME));

    private static final Pattern BEFORE_A_TABLE = Pattern.compile("(?:FROM|JOIN|ONLY|,)[\\s(]*$");
    private static final Pattern ALIAS_OR_CALL = Pattern.compile(" [a-z_\"]|[(.]");
    private static final Set<String> SQL_TRAITS =
            Set.of("definition", "body", "arguments", "type", "default", "expression", "partitioning");

    private static final Set<Kind> RELATIONS =
            Set.of(Kind.TABLE, Kind.VIEW, Kind.MATERIALIZED_VIEW, Kind.COMPOSITE, Kind.SEQUENCE);

    private final Inventory chosen;
    private final Selection selection;

    /** The name of each object on the target, by its id. */
    private final Map<String, TableName> names = new HashMap<>();

    /** What definitions may name, and the target calls otherwise. */
    private final Map<TableName, TableName> renamed = new HashMap<>();

    private final Map<String, String> renamedColumns = new HashMap<>();

    private Renamer(Inventory chosen, Selection selection) {
        this.chosen = chosen;
        this.selection = selection;
    }

    /** The chosen objects in the target's names, and the schemas that hold them there. */
    static Inventory apply(Inventory chosen, Inventory source, Selection selection) {
        Renamer renamer = new Renamer(chosen, selection);
        renamer.assignNames();
        Inventory wanted = new Inventory();
        chosen.all().forEach(object -> wanted.put(renamer.rename(object)));
        for (Definition object : chosen.all()) {
            String schema = wanted.require(object.id()).schema();
            if (!schema.isEmpty() && !wanted.has("schema:" + schema)) {
                Definition model = source.find("schema:" + object.schema());
                Map<String, String> traits = model == null ? Map.of() : model.traits();
                wanted.put(
                        new Definition("schema:" + schema, Kind.SCHEMA.label(), null, "", schema, traits, List.of()));
            }
        }
        return wanted;
    }

    /** Indexes and sequences share a schema's names with tables, and give way to them. Two tables keep their clash. */
    private void assignNames() {
        List<Definition> all = chosen.all();
        all.forEach(object -> names.put(object.id(), nameOf(object)));
        List<Definition> relations = all.stream()
                .filter(object -> givesWay(object) || RELATIONS.contains(Kind.of(object)))
                .sorted(Comparator.comparing(Renamer::givesWay).thenComparing(Kind.ORDER))
                .toList();
        Map<String, String> distinct =
                Namespace.assign(relations.stream().map(this::claim).toList(), name -> name);
        relations.stream()
                .filter(Renamer::givesWay)
                .forEach(part -> names.put(
                        part.id(), new TableName(assigned(part).schema(), requireNonNull(distinct.get(part.id())))));
        all.stream()
                .filter(object -> !assigned(object).equals(object.fullName()))
                .forEach(object -> {
                    if (Kind.COLUMN.is(object)) {
                        renamedColumns.put(
                                TableName.quote(object.name()),
                                Sql.name(assigned(object).table()));
                    } else if (!Kind.INDEX.is(object) && !Kind.CONSTRAINT.is(object) && !isCounter(object)) {
                        renamed.put(object.fullName(), assigned(object));
                    }
                });
    }

    private static boolean givesWay(Definition object) {
        return Kind.INDEX.is(object)
                || Kind.IDENTITY.is(object)
                || (Kind.SEQUENCE.is(object) && object.parent() != null)
                || (Kind.CONSTRAINT.is(object) && object.trait("sort").matches("[pux]"));
    }

    /** Whether it stands for a column's own counter in another engine, so that only that column names it. */
    private boolean isCounter(Definition object) {
        Definition column = chosen.find(object.trait("column"));
        return column != null && column.has("engine");
    }

    private Namespace.Claim claim(Definition object) {
        TableName name = assigned(object);
        String table =
                object.parent() == null ? "" : chosen.require(object.parent()).name();
        return new Namespace.Claim(object.id(), name.schema(), name.table(), table, "");
    }

    private TableName assigned(Definition object) {
        return requireNonNull(names.get(object.id()));
    }

    private TableName nameOf(Definition object) {
        TableName own = object.fullName();
        if (Kind.COLUMN.is(object) && object.has("engine")) {
            return new TableName(object.schema(), Naming.POSTGRES.column(object.name()));
        } else if (object.schema().isEmpty() || Kind.EXTENSION.is(object)) {
            return own;
        }
        Definition whole = chosen.partitioned(object).orElse(chosen.find(object.parent()));
        if (whole != null) {
            return selection.naming().table(follow(object, whole));
        } else if (Kind.TABLE.is(object)) {
            return selection.into(own);
        }
        return selection.naming().table(selection.moved(own));
    }

    /** What shares a schema's names with tables is renamed with its table, so that two tables' parts do not clash. */
    private TableName follow(Definition part, Definition whole) {
        TableName to = nameOf(whole);
        String schema = part.schema().equals(whole.schema()) ? to.schema() : part.schema();
        if (to.table().equals(whole.name()) || part.trait("sort").matches("[cf]")) {
            return new TableName(schema, part.name());
        }
        String rest = part.name().startsWith(whole.name())
                ? part.name().substring(whole.name().length())
                : "_" + part.name();
        return new TableName(schema, to.table() + rest);
    }

    private Definition rename(Definition object) {
        boolean isView = Kind.VIEW.is(object) || Kind.MATERIALIZED_VIEW.is(object);
        Map<String, String> traits = new HashMap<>(object.traits());
        if (!renamed.isEmpty() || !renamedColumns.isEmpty()) {
            traits.replaceAll((key, text) -> SQL_TRAITS.contains(key) ? rewrite(text, isView) : text);
        }
        if (object.has("engine") && object.trait("default").startsWith("nextval(")) {
            chosen.parts(requireNonNull(object.parent())).stream()
                    .filter(part -> isCounter(part) && part.trait("column").equals(object.id()))
                    .forEach(counter ->
                            traits.put("default", "nextval(" + Sql.text(Sql.name(assigned(counter))) + "::regclass)"));
        }
        return object.named(assigned(object)).with(traits);
    }

    private String rewrite(String sql, boolean isQuery) {
        Matcher token = TOKEN.matcher(sql);
        StringBuilder result = new StringBuilder();
        while (token.find()) {
            token.appendReplacement(result, Matcher.quoteReplacement(replacement(token, sql, isQuery)));
        }
        return token.appendTail(result).toString();
    }

    private String replacement(Matcher token, String sql, boolean isQuery) {
        if (token.group("regclass") != null) {
            return Sql.text(rewrite(token.group("constant").replace("''", "'"), false)) + "::regclass";
        } else if (token.group("schema") == null) {
            return renamedColumns.getOrDefault(token.group(), token.group());
        }
        TableName from = new TableName(unquote(token.group("schema")), unquote(token.group("name")));
        TableName to = renamed.get(from);
        if (to == null) {
            return token.group();
        }
        // A query's columns go by the table's old name, unless it has an alias.
        boolean needsAlias = isQuery
                && !to.table().equals(from.table())
                && BEFORE_A_TABLE
                        .matcher(sql)
                        .region(Math.max(0, token.start() - 80), token.start())
                        .find()
                && !ALIAS_OR_CALL.matcher(sql).region(token.end(), sql.length()).lookingAt();
        return Sql.name(to) + (needsAlias ? " " + Sql.name(from.table()) : "");
    }

    private static String unquote(String name) {
        return name.startsWith("\"") ? name.substring(1, name.length() - 1).replace("\"\"", "\"") : name;
    }
}
