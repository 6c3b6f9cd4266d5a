package dev.tidemark.spanner.wire;

import com.google.api.gax.rpc.ApiException;
import com.google.api.gax.rpc.StatusCode.Code;
import dev.tidemark.failure.Failure;
import io.grpc.Status;
import java.util.Objects;

/** Turns what the client reports into a cause and a remedy. */
public final class Errors {
    private Errors() {}

    public static Code code(Throwable thrown) {
        for (Throwable cause = thrown; cause != null; cause = cause.getCause()) {
            if (cause instanceof ApiException answer) {
                return answer.getStatusCode().getCode();
            }
        }
        return Code.UNKNOWN;
    }

    /** The server's own words. */
    public static String said(Throwable thrown) {
        return Objects.toString(Status.fromThrowable(thrown).getDescription(), "no answer")
                .lines()
                .findFirst()
                .orElse("")
                .replaceFirst("[.\\s]*$", ".");
    }

    static boolean lostSession(Throwable thrown) {
        return said(thrown).startsWith("Session not found");
    }

    static Failure explain(SpannerUri uri, Throwable thrown) {
        if (thrown instanceof Failure failure) {
            return failure;
        }
        String remedy = switch (code(thrown)) {
            case UNAUTHENTICATED -> "Check the URI's credentials, or those of this machine.";
            case PERMISSION_DENIED ->
                "Give the account the role roles/spanner.databaseReader; or give the URI's database role SELECT on the tables and the stream, and EXECUTE on its function.";
            case NOT_FOUND -> lostSession(thrown) ? "" : "Check the URI's project, instance and database.";
            case INVALID_ARGUMENT, FAILED_PRECONDITION, OUT_OF_RANGE, UNIMPLEMENTED ->
                "Check the URI, and the times that were given.";
            default -> "";
        };
        return remedy.isEmpty()
                ? new Failure(
                        Failure.Kind.PASSING,
                        "Cannot reach " + uri + ": " + said(thrown),
                        "Nothing is lost while the stream retains its records.",
                        thrown)
                : new Failure(Failure.Kind.INPUT, uri + " refuses: " + said(thrown), remedy, thrown);
    }
}
