package dev.tidemark.failure;

import java.util.regex.Pattern;

/** Takes passwords, keys and tokens out of text that quotes what a user typed. */
public final class Secrets {
    private static final Pattern USER_INFO = Pattern.compile("(:/{0,2}[^:/\\s]*):(?!//)\\S*@");
    private static final Pattern BARE_USER_INFO = Pattern.compile("(^|[\\s'\"`])([^:/\\s'\"`]+):(?!/)\\S+@");
    private static final Pattern PARAMETER = Pattern.compile(
            "(?i)((?:password|secret|token|credentials|[_.]key|key_id|auth_header|jaas\\.config|\\bsig)=)[^&\\s]*");

    private Secrets() {}

    public static String hide(String text) {
        String hidden = USER_INFO.matcher(text).replaceAll("$1:***@");
        hidden = BARE_USER_INFO.matcher(hidden).replaceAll("$1$2:***@");
        return PARAMETER.matcher(hidden).replaceAll("$1***");
    }
}
