package dev.treadle.cli.trace;

/** The part of a recording to show, in nanoseconds from its start. */
record Window(long from, long to) {
    static final Window ALL = new Window(0, Long.MAX_VALUE);
}
