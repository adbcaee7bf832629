package dev.treadle.internal.agent;

import java.lang.instrument.Instrumentation;
import java.util.Arrays;
import java.util.Locale;

/** The agent's entry. It is compiled for Java 8, so that an old JVM is told what is wrong. */
public final class Premain {
    /** The class-file version of Java 25, which the rest of the jar has. */
    private static final int NEEDED_CLASS_VERSION = 69;

    private Premain() {}

    public static void premain(String arguments, Instrumentation instrumentation) {
        String version = System.getProperty("java.class.version");
        if (Integer.parseInt(version.substring(0, version.indexOf('.'))) >= NEEDED_CLASS_VERSION) {
            Agent.start(arguments, instrumentation);
            return;
        }
        if (isSet("treadle.enabled", "false", "no", "off", "0")) return;
        String problem = "treadle: Treadle needs JDK 25, but this is JDK " + System.getProperty("java.version")
                + ". Run the program on JDK 25.";
        if (isSet("treadle.onUnsupported", "fail")) {
            System.err.println(problem);
            System.exit(1);
        }
        System.err.println(problem + " Going on without Treadle.");
    }

    /** Stands in for {@code Settings}, which this JVM cannot load. */
    private static boolean isSet(String setting, String... words) {
        for (String name : System.getProperties().stringPropertyNames()) {
            String value = System.getProperty(name).trim().toLowerCase(Locale.ROOT);
            if (name.trim().equalsIgnoreCase(setting) && Arrays.asList(words).contains(value)) return true;
        }
        return false;
    }
}
