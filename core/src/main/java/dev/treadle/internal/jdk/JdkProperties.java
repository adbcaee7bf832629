package dev.treadle.internal.jdk;

import java.nio.charset.Charset;
import java.util.OptionalInt;

/** The JDK's own system properties, read as the JDK reads them. */
public final class JdkProperties {
    private JdkProperties() {}

    /**
     * Returns the parallelism that the properties give the JDK's scheduler, if they decide it and the agent has taken that
     * scheduler's place. The JDK has refused bad values by now.
     */
    public static OptionalInt parallelism() {
        if (!JdkPatches.isInstalled()) return OptionalInt.empty();
        int wanted = positive("jdk.virtualThreadScheduler.parallelism");
        int most = positive("jdk.virtualThreadScheduler.maxPoolSize");
        if (most > 0 && most < (wanted > 0 ? wanted : Runtime.getRuntime().availableProcessors())) wanted = most;
        return wanted > 0 ? OptionalInt.of(wanted) : OptionalInt.empty();
    }

    /** Tells whether the JDK keeps every virtual thread reachable until it ends. */
    public static boolean tracksAllThreads() {
        String given = System.getProperty("jdk.trackAllThreads", "");
        return given.isEmpty() || Boolean.parseBoolean(given);
    }

    /** Returns the main class or jar, and then the program's arguments. */
    public static String command() {
        return System.getProperty("sun.java.command", "");
    }

    public static void setCommand(String command) {
        System.setProperty("sun.java.command", command);
    }

    public static Charset fileNameCharset() {
        return Charset.forName(System.getProperty("sun.jnu.encoding", "UTF-8"));
    }

    /** Returns 0 unless the property is a positive number. */
    private static int positive(String name) {
        try {
            return Math.max(Integer.parseInt(System.getProperty(name, "0")), 0);
        } catch (NumberFormatException e) {
            return 0;
        }
    }
}
