package dev.tidemark.mysql.cutover;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toCollection;

import dev.tidemark.catalog.Entry;
import dev.tidemark.catalog.Kind;
import dev.tidemark.catalog.Subject;
import dev.tidemark.mysql.cutover.Grant.Account;
import dev.tidemark.mysql.wire.Sql;
import dev.tidemark.mysql.wire.Tokens;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Lists the accounts that may use some databases, with their privileges there. For another engine they go by their users' names. */
record Accounts(Sql sql, List<String> databases, Set<Subject> subjects, boolean portable) {
    /** The administrators that come with a server, its package or its host. */
    private static final Pattern BUILT_IN = Pattern.compile(
            "root|mysql(\\..*)?|mariadb\\.sys|debian-sys-maint|rds_?(admin|repladmin|superuser_role)|azure_superuser|cloudsql.*");

    private static final List<String> WRITES = List.of("INSERT", "UPDATE", "DELETE", "EXECUTE");

    /** One entry's share of the grants. */
    private record Place(Subject subject, String column, boolean revoked, boolean grantable) {}

    String self() {
        return title(Account.read(Tokens.of(sql.account())));
    }

    private String title(Account account) {
        return portable ? account.user() : account.title();
    }

    List<Entry> list(Set<String> wanted) {
        Map<Account, List<Grant>> all = new LinkedHashMap<>();
        for (List<String> row : sql.query("SELECT user, host FROM mysql.user ORDER BY 1, 2")) {
            Account account = new Account(row.get(0), row.get(1));
            if (!BUILT_IN.matcher(account.user()).matches() || wanted.contains(title(account))) {
                // MariaDB adds those of a role's own roles.
                all.put(
                        account,
                        Grant.of(sql, account.quoted()).stream()
                                .filter(grant -> grant.grantee().user().equals(account.user()))
                                .toList());
            }
        }
        Set<String> entitled = new HashSet<>();
        for (int known = -1; known != entitled.size(); ) {
            known = entitled.size();
            all.forEach((account, grants) -> {
                if (isEntitled(grants, entitled)) {
                    entitled.add(account.title());
                }
            });
        }
        List<Entry> entries = new ArrayList<>();
        all.forEach((account, grants) -> {
            if (entitled.contains(account.title()) || wanted.contains(title(account))) {
                entries.addAll(attributes(account, grants, all.keySet()));
                entries.addAll(privileges(account, grants));
            }
        });
        return entries;
    }

    /** One that reads everything, and the log too, is a replica or another pipeline. */
    private boolean isEntitled(List<Grant> grants, Set<String> roles) {
        return WRITES.stream().anyMatch(privilege -> hasEverywhere(grants, privilege))
                || (hasEverywhere(grants, "SELECT") && !hasEverywhere(grants, "REPLICATION SLAVE"))
                || grants.stream()
                        .anyMatch(grant -> grant.sort().equals(Grant.ROLE)
                                ? roles.contains(grant.what())
                                : !grant.isGlobal() && subjects(grant).findAny().isPresent());
    }

    private static boolean hasEverywhere(List<Grant> grants, String privilege) {
        return grants.stream().anyMatch(grant -> grant.isGlobal() && grant.gives(privilege, ""));
    }

    private Stream<Subject> subjects(Grant grant) {
        if (grant.sort().equals(Grant.ROLE) || (grant.what().equals("USAGE") && !grant.grantable())) {
            return Stream.of();
        } else if (grant.isGlobal()) {
            return Stream.of(Subject.SERVER);
        } else if (grant.on().table().equals(Grant.ALL)) {
            return databases.stream().filter(grant::isOn).map(database -> Subject.of(Subject.SCHEMA, database));
        } else if (grant.sort().isEmpty()) {
            return Stream.of(Subject.TABLE, "view")
                    .map(sort -> Subject.of(sort, grant.on()))
                    .filter(subjects::contains);
        }
        // The server keeps a routine's name in a grant in lower case.
        return subjects.stream()
                .filter(routine -> routine.sort().equals(grant.sort())
                        && routine.name().schema().equals(grant.on().schema())
                        && routine.name().table().equalsIgnoreCase(grant.on().table()));
    }

    private List<Entry> attributes(Account account, List<Grant> grants, Set<Account> others) {
        String name = title(account);
        String quoted = account.quoted();
        Subject subject = Subject.of(Subject.ROLE, name);
        List<Entry> entries = new ArrayList<>();
        String create =
                account.host().isEmpty() ? "CREATE ROLE " + quoted : "CREATE USER " + quoted + " IDENTIFIED BY '…'";
        entries.add(new Entry(Kind.ROLE, subject, "", "", name, "", create, "", !quoted.equals("PUBLIC")));
        if (portable) {
            return entries;
        }
        for (Grant grant : grants) {
            if (grant.sort().equals(Grant.ROLE)) {
                String role = others.stream()
                        .filter(other -> other.title().equals(grant.what()))
                        .map(Account::quoted)
                        .findFirst()
                        .orElse(Sql.text(grant.what()));
                String option = grant.grantable() ? " WITH ADMIN OPTION" : "";
                entries.add(new Entry(
                        Kind.MEMBERSHIP,
                        subject,
                        "",
                        grant.what(),
                        name,
                        option,
                        "GRANT " + role + " TO " + quoted + option,
                        "REVOKE " + role + " FROM " + quoted,
                        true));
            }
        }
        if (!account.host().isEmpty()) {
            Tokens user = Tokens.of(sql.value("SHOW CREATE USER " + quoted));
            Stream.of("ACCOUNT LOCK", "REQUIRE SSL", "REQUIRE X509", "REQUIRE ISSUER", "REQUIRE SUBJECT")
                    .filter(clause -> user.after(clause).isPresent())
                    .forEach(clause -> entries.add(new Entry(Kind.ROLE, subject, "", clause, name, "", "", "", true)));
            defaultRoles(account)
                    .ifPresent(roles ->
                            entries.add(new Entry(Kind.ROLE, subject, "", "default_role", name, roles, "", "", true)));
        }
        return entries;
    }

    private Optional<String> defaultRoles(Account account) {
        String from =
                sql.server().maria() ? "default_role FROM mysql.user" : "default_role_user FROM mysql.default_roles";
        return Optional.of(String.join(
                        ", ",
                        sql.values("SELECT " + from + " WHERE user = " + Sql.text(account.user()) + " AND host = "
                                + Sql.text(account.host()) + " ORDER BY 1")))
                .filter(roles -> !roles.isEmpty());
    }

    private List<Entry> privileges(Account account, List<Grant> grants) {
        List<Entry> entries = new ArrayList<>();
        grants.stream()
                .flatMap(grant -> subjects(grant)
                        .map(subject -> Map.entry(
                                new Place(subject, grant.column(), grant.revoked(), grant.grantable()), grant.what())))
                .collect(groupingBy(
                        Map.Entry::getKey,
                        LinkedHashMap::new,
                        mapping(Map.Entry::getValue, toCollection(TreeSet::new))))
                .forEach((place, privileges) -> entries.add(privilege(account, place, privileges)));
        return entries;
    }

    private Entry privilege(Account account, Place place, Set<String> privileges) {
        String columns = place.column().isEmpty() ? "" : " (" + Sql.name(place.column()) + ")";
        String clause =
                privileges.stream().map(privilege -> privilege + columns).collect(joining(", "));
        String on = " ON " + level(place.subject());
        String give =
                "GRANT " + clause + on + " TO " + account.quoted() + (place.grantable() ? " WITH GRANT OPTION" : "");
        String take = "REVOKE " + clause + on + " FROM " + account.quoted()
                + (place.grantable() ? "; REVOKE GRANT OPTION" + on + " FROM " + account.quoted() : "");
        return new Entry(
                place.revoked() ? Kind.REVOCATION : Kind.PRIVILEGE,
                place.subject(),
                place.column(),
                title(account),
                title(account),
                String.join(", ", privileges) + (place.grantable() ? " WITH GRANT OPTION" : ""),
                place.revoked() ? take : give,
                place.revoked() ? give : take,
                true);
    }

    private static String level(Subject subject) {
        return switch (subject.sort()) {
            case "server" -> "*.*";
            case Subject.SCHEMA -> Entry.SUBJECT + ".*";
            case Subject.TABLE, "view" -> Sql.name(subject.name());
            default -> subject.sort().toUpperCase(Locale.ROOT) + " " + Sql.name(subject.name());
        };
    }
}
