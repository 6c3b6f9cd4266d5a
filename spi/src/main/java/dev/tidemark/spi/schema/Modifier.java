package dev.tidemark.spi.schema;

/** What holds for a {@link SchemaObject}, or does not. The names are stored. */
public enum Modifier {
    /** Of a column or a domain. */
    NOT_NULL,
    /** A column or a check that its table has only from a parent. */
    INHERITED,
    /** A column that counts by itself, in an engine without sequences. */
    AUTO_INCREMENT,
    /** A constraint that older rows may break. */
    NOT_VALID,
    DEFERRABLE,
    INITIALLY_DEFERRED,
    /** The key or index whose columns identify a row in the log, in place of the primary key. */
    REPLICA_IDENTITY,
    ROW_SECURITY,
    FORCED_ROW_SECURITY,
    /** A table whose changes are not in the log. */
    UNLOGGED,
    /** A trigger or a rule that does not fire in ordinary sessions. */
    DISABLED,
    FIRES_ON_REPLICA,
    /** A routine that runs as its owner. */
    SECURITY_DEFINER,
    /** A setting whose value may be a secret. */
    CONFIDENTIAL,
    /** A table that is described without its parts. */
    BARE,
    /** A table or a column that only rows have told of. */
    INFERRED,
    /** An inferred column whose number the rows did not tell. */
    GUESSED,
    /** A column whose type only stands in for the source's, so that any type on the target is taken on trust. */
    APPROXIMATE,
    /** A table that the user has made on a target with its source's own names and types, and that is not translated. */
    VERBATIM
}
