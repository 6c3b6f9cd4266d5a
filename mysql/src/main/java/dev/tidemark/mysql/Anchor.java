package dev.tidemark.mysql;

import static java.util.Objects.requireNonNull;

import dev.tidemark.failure.Failure;
import dev.tidemark.mysql.log.Dump;
import dev.tidemark.mysql.log.Position;
import dev.tidemark.mysql.wire.Server;
import dev.tidemark.mysql.wire.Sql;
import java.util.Map;
import java.util.function.UnaryOperator;

/**
 * Which server a lane follows. A lane's state keeps it as a map.
 *
 * @param database the one that the URI names, or empty
 * @param token names the lane's lock, and gives its connection to the log a server id
 */
record Anchor(String product, String server, String database, String token) {
    static Anchor of(Map<String, String> saved) {
        if (!saved.containsKey("token")) {
            throw Failure.input(
                    "The output belongs to a pipeline whose source is not MySQL or MariaDB.",
                    "Choose another output, or correct the source.");
        }
        UnaryOperator<String> field = name -> requireNonNull(saved.get(name), name);
        return new Anchor(field.apply("product"), field.apply("server"), field.apply("database"), field.apply("token"));
    }

    Map<String, String> toMap() {
        return Map.of("product", product, "server", server, "database", database, "token", token);
    }

    Anchor on(Server other) {
        return new Anchor(other.product(), other.identity(), database, token);
    }

    String lock() {
        return Sql.text("tidemark_" + token);
    }

    /** One of four successive numbers, far above those that people give to servers. */
    long serverId() {
        return 1L << 31 | Long.parseLong(token.substring(0, 7), 16) << 2;
    }

    /** Refuses a position that means nothing on a server. One with GTIDs also holds on its replicas. */
    void refuseOther(Server found, String position) {
        Position saved = new Position(position, product.equals("MariaDB"));
        if (!found.product().equals(product) || (!found.identity().equals(server) && !saved.byGtid())) {
            throw Dump.gap(
                    saved.shown(),
                    "this is not the server that the pipeline followed, and only GTIDs of the same product carry over");
        }
    }
}
