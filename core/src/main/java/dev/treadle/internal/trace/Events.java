package dev.treadle.internal.trace;

/** Takes events. Each value that the {@link EventKind} does not use is 0 or empty. */
public interface Events {
    void add(EventKind kind, int scheduler, int processor, long subject, long other, String text);
}
