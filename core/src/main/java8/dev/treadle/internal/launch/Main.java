package dev.treadle.internal.launch;

/** The entry of {@code java -jar treadle.jar}. It is compiled for Java 8, so that an old JVM is told what is wrong. */
public final class Main {
    /** The class-file version of Java 25, which the rest of the jar has. */
    private static final double NEEDED_CLASS_VERSION = 69;

    private Main() {}

    public static void main(String[] args) throws Throwable {
        if (Double.parseDouble(System.getProperty("java.class.version")) < NEEDED_CLASS_VERSION) {
            System.err.println("treadle: the commands need Java 25, but this is Java "
                    + System.getProperty("java.version") + ". Use the java that runs the program.");
            System.exit(1);
        }
        CommandLoader.run(args);
    }
}
