package dev.treadle.internal.sched;

/** Keeps a subclass's fields off the cache line of whatever the collector puts before it, such as another P's. */
@SuppressWarnings("unused")
abstract class Padded {
    private int gap;
    private long pad1, pad2, pad3, pad4, pad5, pad6, pad7;
}
