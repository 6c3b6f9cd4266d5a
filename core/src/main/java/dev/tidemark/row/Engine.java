package dev.tidemark.row;

/** A family of databases that share their types. */
public enum Engine {
    POSTGRES,
    /** MySQL and MariaDB. */
    MYSQL,
    /** Only a source. */
    SPANNER
}
