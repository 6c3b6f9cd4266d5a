package dev.tidemark.postgres.structure;

import dev.tidemark.pipeline.Selection;
import dev.tidemark.postgres.wire.Sql;
import dev.tidemark.row.TableName;
import dev.tidemark.structure.Definition;
import dev.tidemark.structure.Inventory;
import dev.tidemark.structure.Kind;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Gives chosen objects the names that {@code into} asks for, also where one's definition names another. */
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

    private final Inventory chosen;
    private final Selection selection;
    private final Map<TableName, TableName> renamed = new HashMap<>();

    private Renamer(Inventory chosen, Selection selection) {
        this.chosen = chosen;
        this.selection = selection;
    }

    /** The chosen objects in the target's names, and the schemas that hold them there. */
    static Inventory apply(Inventory chosen, Inventory source, Selection selection) {
        Renamer renamer = new Renamer(chosen, selection);
        List<Definition> all = chosen.all();
        all.stream()
                .filter(object -> !renamer.nameOf(object).equals(object.fullName()))
                .forEach(object -> renamer.renamed.put(object.fullName(), renamer.nameOf(object)));
        Inventory wanted = new Inventory();
        all.forEach(object -> wanted.put(renamer.renamed.isEmpty() ? object : renamer.rename(object)));
        for (Definition object : all) {
            String schema = renamer.nameOf(object).schema();
            if (!schema.isEmpty() && !wanted.has("schema:" + schema)) {
                Definition model = source.find("schema:" + object.schema());
                Map<String, String> traits = model == null ? Map.of() : model.traits();
                wanted.put(
                        new Definition("schema:" + schema, Kind.SCHEMA.label(), null, "", schema, traits, List.of()));
            }
        }
        return wanted;
    }

    private TableName nameOf(Definition object) {
        TableName own = object.fullName();
        if (selection.renamings().isEmpty() || object.schema().isEmpty() || Kind.EXTENSION.is(object)) {
            return own;
        }
        Definition whole = chosen.partitioned(object).orElse(chosen.find(object.parent()));
        if (whole != null) {
            return follow(object, whole);
        } else if (Kind.TABLE.is(object)) {
            return selection.into(own);
        }
        return selection.moved(own);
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
        traits.replaceAll((key, text) -> SQL_TRAITS.contains(key) ? rewrite(text, isView) : text);
        return object.named(nameOf(object)).with(traits);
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
            return token.group();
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
