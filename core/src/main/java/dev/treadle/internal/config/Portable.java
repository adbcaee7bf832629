package dev.treadle.internal.config;

/** Whether this JVM leaves Linux's own interfaces alone. It is decided once, before the first scheduler starts. */
public final class Portable {
    private static volatile boolean on;

    private Portable() {}

    public static boolean isOn() {
        return on;
    }

    public static void turnOn() {
        on = true;
    }
}
