package dev.treadle.internal.config;

import dev.treadle.internal.jdk.JdkPatches;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Reads every setting: {@code -Dtreadle.*} first, then Go's {@code GOMAXPROCS} and {@code GODEBUG}. Names and words
 * ignore letter case and surrounding spaces. The table in {@code docs/settings.md} lists them.
 */
public final class Settings {
    /** The most Ps of one scheduler. */
    public static final int MAX_PROCS_LIMIT = 1024;

    private static final long DAY_MILLIS = 24 * 3_600_000;
    /** A quarter of it must hold a few chunks of a trace. */
    private static final long LEAST_BYTES = 4 << 20;

    private static final String PREFIX = "treadle.";
    private static final List<String> TRUE = List.of("", "true", "yes", "on", "1"); // A bare -Dname reads as "".
    private static final List<String> FALSE = List.of("false", "no", "off", "0");
    private static final List<String> NAMES = List.of(
            "enabled",
            "onUnsupported",
            "maxProcs",
            "maxThreads",
            "maxDetached",
            "suspend",
            "policy",
            "onUncaught",
            "portable",
            "keepJvmtiNotices",
            "control",
            "control.dir",
            "incidents",
            "incidents.threshold",
            "incidents.interval",
            "incidents.maxSize",
            "creators",
            "jmx",
            "onDeadlock",
            "test.seed",
            "test.seeds",
            "trace");

    /** The Spring Boot starter reads these itself. */
    private static final String STARTER_PREFIX = "treadle.spring.";

    /** The unknown names that have had their warning. */
    private static final Set<String> REPORTED = ConcurrentHashMap.newKeySet();

    private final Map<String, String> given = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private final Map<String, String> goDebug = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private final String goMaxProcs;

    private Settings(Properties properties, @Nullable String goMaxProcs, @Nullable String goDebug) {
        for (String key : properties.stringPropertyNames()) {
            String name = key.strip();
            boolean forStarter = name.regionMatches(true, 0, STARTER_PREFIX, 0, STARTER_PREFIX.length());
            if (!forStarter && name.regionMatches(true, 0, PREFIX, 0, PREFIX.length())) {
                given.put(
                        name.substring(PREFIX.length()),
                        properties.getProperty(key, "").strip());
            }
        }
        this.goMaxProcs = goMaxProcs == null ? "" : goMaxProcs.strip();
        for (String entry : split(goDebug == null ? "" : goDebug)) {
            int equals = entry.indexOf('=');
            if (equals > 0)
                this.goDebug.put(
                        entry.substring(0, equals).strip(),
                        entry.substring(equals + 1).strip());
        }
    }

    /** Reads this JVM's settings as they are now. Each is checked when asked for, or by {@link #validate}. */
    public static Settings read() {
        return new Settings(System.getProperties(), System.getenv("GOMAXPROCS"), System.getenv("GODEBUG"));
    }

    /** Leaves out Go's variables. Reading the environment makes the JDK choose for good how it starts processes. */
    public static Settings readProperties() {
        return new Settings(System.getProperties(), null, null);
    }

    /**
     * Throws {@link IllegalArgumentException}, naming the setting, if any {@code treadle.*} is bad. So it does for an
     * unknown one, unless the agent runs.
     */
    public void validate() {
        Set<String> unknown = unknownNames();
        if (!unknown.isEmpty() && !JdkPatches.isAgentRunning()) {
            throw new IllegalArgumentException(
                    "Unknown setting " + PREFIX + Text.inert(unknown.iterator().next()) + ". " + listOfNames());
        }
        validateUnderAgent();
    }

    /** As {@link #validate}, but an unknown name gets one warning, so that a typo or an old flag stops no service. */
    public void validateUnderAgent() {
        checkValues();
        for (String name : unknownNames()) {
            if (REPORTED.add(name)) {
                StandardError.warn("ignoring the unknown setting " + PREFIX + Text.inert(name) + ". " + listOfNames());
            }
        }
    }

    private Set<String> unknownNames() {
        var unknown = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        unknown.addAll(given.keySet());
        for (String name : NAMES) unknown.remove(name);
        return unknown;
    }

    private static String listOfNames() {
        return "The settings are " + PREFIX + String.join(", " + PREFIX, NAMES) + ".";
    }

    private void checkValues() {
        enabled();
        warnsWhenUnsupported();
        number("maxProcs", 1, MAX_PROCS_LIMIT);
        maxThreads();
        maxDetached();
        suspends();
        responsive();
        exitsOnUncaught();
        portable();
        keepsJvmtiNotices();
        opensControlSocket();
        recordsCreators();
        registersMXBean();
        exitsOnDeadlock();
        traceFile();
        incidents();
        testSeed();
        testSeeds();
    }

    public boolean enabled() {
        return flag("enabled", true);
    }

    public boolean warnsWhenUnsupported() {
        return word("onUnsupported", "warn", "fail").equals("warn");
    }

    /** Returns {@code treadle.maxProcs}, if it is set. */
    public OptionalInt maxProcs() {
        return number("maxProcs", 1, MAX_PROCS_LIMIT);
    }

    /** Returns the variable {@code GOMAXPROCS}. A bad one is ignored as in Go, with a warning. */
    public OptionalInt goMaxProcs() {
        if (goMaxProcs.isEmpty()) return OptionalInt.empty();
        OptionalInt value = parse(goMaxProcs, 1, MAX_PROCS_LIMIT);
        if (value.isEmpty()) warnIgnored("GOMAXPROCS", goMaxProcs, 1, MAX_PROCS_LIMIT);
        return value;
    }

    /** Returns the limit on Ms and sysmon together. */
    public int maxThreads() {
        return number("maxThreads", 2, Integer.MAX_VALUE).orElse(10_000);
    }

    public OptionalInt maxDetached() {
        return number("maxDetached", 0, Integer.MAX_VALUE);
    }

    /** Tells whether a goroutine that does not give way may be suspended. Otherwise it is only detached. */
    public boolean suspends() {
        return flag("suspend", true);
    }

    public boolean responsive() {
        return word("policy", "responsive", "go").equals("responsive");
    }

    public boolean exitsOnUncaught() {
        return word("onUncaught", "report", "exit").equals("exit");
    }

    /** Returns the parts that do without Linux's own interfaces. Whether a system has a poller is not decided here. */
    public List<Portable> portable() {
        var parts = new ArrayList<Portable>();
        String text = given.getOrDefault("portable", "false");
        String lower = text.toLowerCase(Locale.ROOT);
        if (TRUE.contains(lower)) return List.of(Portable.values());
        if (!FALSE.contains(lower)) {
            for (String word : text.split("(?<=\\w)[,\\s]+", 0)) parts.add(portablePart(word, text));
        }
        if (!"Linux".equals(System.getProperty("os.name"))) {
            Collections.addAll(parts, Portable.PROBE, Portable.SLICES, Portable.LIMITS);
        }
        return parts;
    }

    private static Portable portablePart(String word, String text) {
        for (Portable part : Portable.values()) {
            if (part.name().equalsIgnoreCase(word)) return part;
        }
        throw bad("portable", text, "true, false, or any of poller, probe, slices and limits with commas between");
    }

    /** Tells whether JVMTI must hear of each switch, for a native library that will load later. */
    public boolean keepsJvmtiNotices() {
        return flag("keepJvmtiNotices", false);
    }

    public boolean opensControlSocket() {
        return flag("control", true);
    }

    /** Not {@code java.io.tmpdir}, on which a program and the command that looks for it may differ. */
    public String controlDirectory() {
        String directory = given.getOrDefault("control.dir", "");
        return directory.isEmpty() ? "/tmp" : directory;
    }

    public boolean recordsCreators() {
        return flag("creators", false);
    }

    public boolean registersMXBean() {
        return flag("jmx", false);
    }

    public boolean exitsOnDeadlock() {
        return word("onDeadlock", "exit", "wait").equals("exit");
    }

    /** Returns the one seed that the test kit is to run, if it is set. */
    public OptionalInt testSeed() {
        return number("test.seed", 1, Integer.MAX_VALUE);
    }

    public OptionalInt testSeeds() {
        return number("test.seeds", 1, Integer.MAX_VALUE);
    }

    /** Returns the file to record a trace in, or nothing. */
    public String traceFile() {
        String file = given.get("trace");
        if (file == null) return "";
        if (file.matches("(?i)|true|yes|on|1|false|no|off|0")) throw bad("trace", file, "the name of a file to write");
        return file;
    }

    /** Returns where and when to save incidents, or null if they are not wanted. */
    public @Nullable IncidentOptions incidents() {
        long threshold = millis("incidents.threshold", 1000, 100, "100ms");
        long interval = millis("incidents.interval", 300_000, 1000, "1s");
        long maxBytes = bytes("incidents.maxSize", 100 << 20);
        String text = given.get("incidents");
        if (text == null) return null;
        return new IncidentOptions(
                directory("incidents", text), Duration.ofMillis(threshold), Duration.ofMillis(interval), maxBytes);
    }

    /** No shell expands a {@code ~} in the middle of a flag, so this does. */
    private static Path directory(String name, String text) {
        String word = text.toLowerCase(Locale.ROOT);
        // Quotes and variables that are still here were meant for a shell or a template that never saw them.
        if (TRUE.contains(word)
                || FALSE.contains(word)
                || text.matches("(?s)[\"'$].*|~[^/].*|.*(\\$[{(]|\\p{Cntrl}).*")) {
            throw bad(name, text, "the path of a directory, with no quotes or variables left in it");
        }
        String path = text.startsWith("~") ? System.getProperty("user.home") + text.substring(1) : text;
        try {
            return Path.of(path).toAbsolutePath();
        } catch (InvalidPathException e) {
            throw bad(name, text, "a path that this locale can spell");
        }
    }

    private long millis(String name, long fallback, long least, String leastText) {
        String text = given.get(name);
        if (text == null) return fallback;
        long millis = Quantities.millis(text).orElse(-1);
        if (millis >= least && millis <= DAY_MILLIS) return millis;
        throw bad(name, text, "a time from " + leastText + " to 24h with its unit, such as 1500ms, 2s or 5m");
    }

    private long bytes(String name, long fallback) {
        String text = given.get(name);
        if (text == null) return fallback;
        long bytes = Quantities.bytes(text).orElse(-1);
        if (bytes >= LEAST_BYTES) return bytes;
        throw bad(name, text, "a size of at least 4MB with its unit, such as 100MB or 1GB");
    }

    /** Returns the period of {@code GODEBUG=schedtrace}, or 0 when it is off. */
    public int schedTraceMillis() {
        return goDebug("schedtrace", 0);
    }

    public boolean schedDetail() {
        return goDebug("scheddetail", 0) != 0;
    }

    /** Tells whether a CPU quota lowers the default number of Ps. */
    public boolean obeysQuota() {
        return goDebug("containermaxprocs", 1) != 0;
    }

    /** Tells whether the default number of Ps follows the CPUs while the program runs. */
    public boolean updatesMaxProcs() {
        return goDebug("updatemaxprocs", 1) != 0;
    }

    private int goDebug(String name, int fallback) {
        String text = goDebug.get(name);
        if (text == null) return fallback;
        OptionalInt value = parse(text, 0, Integer.MAX_VALUE);
        if (value.isEmpty()) warnIgnored("GODEBUG " + name, text, 0, Integer.MAX_VALUE);
        return value.orElse(fallback);
    }

    private boolean flag(String name, boolean fallback) {
        String text = given.get(name);
        if (text == null) return fallback;
        String word = text.toLowerCase(Locale.ROOT);
        if (!TRUE.contains(word) && !FALSE.contains(word)) throw bad(name, text, "true or false");
        return TRUE.contains(word);
    }

    /** Returns one of {@code words}, of which the first is the default. */
    private String word(String name, String... words) {
        String text = given.getOrDefault(name, words[0]);
        String word = text.toLowerCase(Locale.ROOT);
        if (!Arrays.asList(words).contains(word)) throw bad(name, text, String.join(" or ", words));
        return word;
    }

    private OptionalInt number(String name, int least, int most) {
        String text = given.get(name);
        if (text == null) return OptionalInt.empty();
        OptionalInt value = parse(text, least, most);
        if (value.isEmpty()) throw bad(name, text, range(least, most));
        return value;
    }

    private static List<String> split(String list) {
        return Arrays.asList(list.split(",", -1));
    }

    private static OptionalInt parse(String text, int least, int most) {
        try {
            int value = Integer.parseInt(text);
            return value < least || value > most ? OptionalInt.empty() : OptionalInt.of(value);
        } catch (NumberFormatException e) {
            return OptionalInt.empty();
        }
    }

    private static String range(int least, int most) {
        return "a whole number from " + least + " to " + most;
    }

    private static IllegalArgumentException bad(String name, String text, String expected) {
        return new IllegalArgumentException(
                "Bad setting " + PREFIX + name + "=" + Text.inert(text) + ": use " + expected + ".");
    }

    private static void warnIgnored(String name, String text, int least, int most) {
        StandardError.warn("ignoring " + name + "=" + Text.inert(text) + ": use " + range(least, most) + ".");
    }
}
