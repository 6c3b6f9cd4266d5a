package dev.tidemark.spi.catalog;

import static dev.tidemark.spi.catalog.CatalogEntryKind.Trait.ANONYMOUS;
import static dev.tidemark.spi.catalog.CatalogEntryKind.Trait.OPENS;
import static dev.tidemark.spi.catalog.CatalogEntryKind.Trait.RESTRICTS;
import static dev.tidemark.spi.catalog.CatalogEntryKind.Trait.SECRET;
import static dev.tidemark.spi.catalog.CatalogEntryKind.Trait.WHOLE;

import java.util.Locale;
import java.util.Set;

/** What an entry of a catalog is. */
@SuppressWarnings("ImmutableEnumChecker")
public enum CatalogEntryKind {
    LOCALE,
    /** Of the database, or of a role in it. */
    SETTING(SECRET),
    ROLE(WHOLE, OPENS, SECRET),
    MEMBERSHIP(OPENS),
    EXTENSION(WHOLE),
    SCHEMA(WHOLE),
    TYPE(WHOLE, RESTRICTS),
    COLLATION(WHOLE, OPENS),
    TEXT_SEARCH(WHOLE),
    ROUTINE(WHOLE, SECRET),
    AGGREGATE(WHOLE),
    OPERATOR(WHOLE),
    CAST(WHOLE),
    SEQUENCE(WHOLE),
    TABLE(WHOLE),
    FOREIGN_TABLE(WHOLE, SECRET),
    PARTITIONING,
    /** That of a system-versioned table, which no pipeline carries. */
    HISTORY,
    COLUMN,
    COLUMN_ORDER,
    NOT_NULL(RESTRICTS),
    DEFAULT(RESTRICTS),
    GENERATED(RESTRICTS),
    ON_UPDATE(RESTRICTS),
    CHECK(ANONYMOUS, RESTRICTS),
    KEY(ANONYMOUS, RESTRICTS),
    FOREIGN_KEY(ANONYMOUS, RESTRICTS),
    INDEX(ANONYMOUS),
    VIEW(WHOLE, SECRET),
    RULE(OPENS, SECRET),
    TRIGGER(OPENS, SECRET),
    EVENT_TRIGGER(WHOLE),
    PUBLICATION(WHOLE),
    SUBSCRIPTION(WHOLE, SECRET),
    USER_MAPPING(SECRET),
    EVENT(WHOLE, SECRET),
    ROW_SECURITY(OPENS),
    POLICY(OPENS),
    SECURITY_LABEL(OPENS, SECRET),
    /** Any other of a subject, such as the index that a table is clustered on. */
    PROPERTY(SECRET),
    COMMENT,
    OWNER(OPENS),
    PRIVILEGE(OPENS),
    /** Of a privilege that a new object has. */
    REVOCATION(OPENS),
    DEFAULT_PRIVILEGE(OPENS),
    /** Any other, such as a foreign server or an operator class. */
    OBJECT(WHOLE, SECRET);

    private final Set<Trait> traits;

    public enum Trait {
        /** An entry without a name stands for its subject. */
        WHOLE,
        /** Its name makes no difference. */
        ANONYMOUS,
        /** One that only the target has may let someone see or do more, or changes what a statement does. */
        OPENS,
        /** One that only the target has may reject or fill in a row, which is worth a warning. */
        RESTRICTS,
        /** Its definition may hold a password or a token, and is never shown. */
        SECRET
    }

    CatalogEntryKind(Trait... traits) {
        this.traits = Set.of(traits);
    }

    public boolean is(Trait trait) {
        return traits.contains(trait);
    }

    /** As the names of differences have it. */
    public String label() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    public String words() {
        return switch (this) {
            case NOT_NULL, ON_UPDATE -> name().replace('_', ' ');
            case GENERATED -> "expression";
            default -> label().replace('-', ' ');
        };
    }
}
