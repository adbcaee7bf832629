package dev.treadle.junit;

import java.lang.reflect.Method;
import java.util.regex.Pattern;

/** Says how to run one test under one seed, with the build tool that runs this JVM. */
final class ReplayCommand {
    /** The classes that Maven leaves to Failsafe by default. */
    private static final Pattern INTEGRATION_TEST = Pattern.compile("IT.*|.*IT|.*ITCase");

    private ReplayCommand() {}

    static String of(Class<?> type, Method test, long seed) {
        String flag = "-Dtreadle.test.seed=" + seed;
        if (System.getProperty("org.gradle.test.worker") != null) {
            return "gradle test --tests " + quoted(type.getName() + "." + test.getName()) + " " + flag;
        }
        if (System.getProperty("surefire.test.class.path") == null) return "the JVM flag " + flag;
        boolean failsafe =
                INTEGRATION_TEST.matcher(type.getNestHost().getSimpleName()).matches();
        return (failsafe ? "mvn verify -Dit.test=" : "mvn test -Dtest=") + quoted(type.getName() + "#" + test.getName())
                + " " + flag;
    }

    /** The name of a test in Kotlin may hold spaces and apostrophes. */
    private static String quoted(String word) {
        return "'" + word.replace("'", "'\\''") + "'";
    }
}
