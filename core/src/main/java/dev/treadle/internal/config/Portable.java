package dev.treadle.internal.config;

/**
 * Switches that each replace a Linux-only part of Treadle with a portable one. So {@code POLLER.isOn()} means that the JDK's
 * pollers serve. They are decided once, before the first scheduler starts.
 */
public enum Portable {
    /** The JDK's pollers serve sockets, in place of the netpoller. */
    POLLER,
    /** Sysmon asks the JVM, in place of {@code /proc} and the kernel's clocks, whether a thread is blocked. */
    PROBE,
    /** Threads keep the kernel's usual time slices. */
    SLICES,
    /** The system's limits on threads are not read. */
    LIMITS;

    @SuppressWarnings("ImmutableEnumChecker") // Start-up sets it, and nothing clears it.
    private volatile boolean on;

    public boolean isOn() {
        return on;
    }

    public void turnOn() {
        on = true;
    }
}
