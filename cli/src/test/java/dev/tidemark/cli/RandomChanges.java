package dev.tidemark.cli;

import dev.tidemark.testkit.Client;
import dev.tidemark.testkit.Database;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;

/** Seeded DDL and writes, a few to a transaction. Those that the server refuses are undone. */
final class RandomChanges {
    private static final List<String> TYPES = List.of("int", "bigint", "text", "varchar(40)", "numeric", "mood");
    private static final List<String> STATEMENTS = """
            CREATE TABLE {t} (id int PRIMARY KEY, {c} {type}, {c} {type} DEFAULT '1')
            CREATE TABLE {t} (id int PRIMARY KEY, {c} {type})
            CREATE TABLE {t} (id int PRIMARY KEY, {c} {type}) PARTITION BY RANGE (id)
            CREATE TABLE {t} PARTITION OF {t} {bounds}
            CREATE TABLE {t} PARTITION OF {t} {bounds}
            CREATE TABLE {t} (LIKE {t} INCLUDING DEFAULTS INCLUDING CONSTRAINTS, PRIMARY KEY (id))
            ALTER TABLE {t} ATTACH PARTITION {t} {bounds}
            ALTER TABLE {t} DETACH PARTITION {t}
            DROP TABLE {t} CASCADE
            ALTER TABLE {t} RENAME TO {t}
            ALTER TABLE {t} ADD {c} {type}
            ALTER TABLE {t} ADD {c} {type} DEFAULT '2'
            ALTER TABLE {t} ADD {c} float8 DEFAULT random()
            ALTER TABLE {t} DROP {c} CASCADE
            ALTER TABLE {t} RENAME {c} TO {c}
            ALTER TABLE {t} ALTER {c} TYPE text
            ALTER TABLE {t} ALTER {c} TYPE bigint USING id * 2
            ALTER TABLE {t} ALTER {c} SET DEFAULT '1'
            ALTER TABLE {t} ALTER {c} DROP DEFAULT
            ALTER TABLE {t} ALTER {c} SET NOT NULL
            ALTER TABLE {t} ALTER {c} DROP NOT NULL
            ALTER TABLE {t} ADD CONSTRAINT {k} CHECK (id <> {n})
            ALTER TABLE {t} ADD CONSTRAINT {k} UNIQUE ({c}, id)
            ALTER TABLE {t} ADD CONSTRAINT {k} FOREIGN KEY (id) REFERENCES {t} ON DELETE CASCADE
            ALTER TABLE {t} DROP CONSTRAINT {k}
            CREATE INDEX {i} ON {t} ({c})
            DROP INDEX {i}
            CREATE VIEW {v} AS SELECT id, {c} FROM {t}
            DROP VIEW {v}
            COMMENT ON COLUMN {t}.{c} IS '{n}'
            ALTER TYPE mood ADD VALUE '{n}' BEFORE '2'
            TRUNCATE {t} CASCADE
            """.lines().toList();
    private static final List<String> WRITES = List.of(
            "INSERT INTO {t} (id) SELECT {n} + generate_series(0, 5) ON CONFLICT DO NOTHING",
            "INSERT INTO {t} (id, {c}) VALUES ({n}, '1')",
            "UPDATE {t} SET {c} = '2' WHERE id < {n}",
            "UPDATE {t} SET id = {n} WHERE id = (SELECT max(id) FROM {t})",
            "DELETE FROM {t} WHERE id % 9 = {n} % 9");

    private final Client client;
    private final Random random;

    RandomChanges(Database database, long seed) {
        client = database.connect();
        random = new Random(seed);
        client.execute("CREATE TYPE mood AS ENUM ('1', '2')");
    }

    /** Commits so many statements. */
    void make(int statements) {
        client.execute("BEGIN");
        for (int made = 0; made < statements; made++) {
            List<String> kind = random.nextBoolean() ? STATEMENTS : WRITES;
            String template = kind.get(random.nextInt(kind.size()));
            for (int tries = 0; tries < 30 && !succeeds(fill(template)); tries++) {
                client.execute("ROLLBACK TO attempt");
            }
            if (random.nextBoolean()) {
                client.execute("COMMIT; BEGIN");
            }
        }
        client.execute("COMMIT");
    }

    private boolean succeeds(String statement) {
        client.execute("SAVEPOINT attempt");
        try {
            client.execute(statement);

            return true;
        } catch (IllegalStateException refused) {
            return false;
        }
    }

    private String fill(String template) {
        return Pattern.compile("\\{(\\w+)}").matcher(template).replaceAll(gap -> switch (gap.group(1)) {
            case "type" -> TYPES.get(random.nextInt(TYPES.size()));
            case "n" -> Integer.toString(random.nextInt(60));
            case "bounds" ->
                List.of("DEFAULT", "FOR VALUES FROM (0) TO (20)", "FOR VALUES FROM (20) TO (99)")
                        .get(random.nextInt(3));
            case "t" -> "t" + random.nextInt(7);
            default -> gap.group(1) + random.nextInt(4);
        });
    }
}
