package dev.treadle.internal.sched;

/** Spreads the users of a cache so that those who run at once seldom share a place. */
public final class Locality {
    private Locality() {}

    /** Returns the id of the caller's P, which may be stale at once, or else some number for its thread. */
    public static int place() {
        Machine machine = Machine.current();
        Processor own = machine == null ? null : machine.processor;
        return own != null ? own.id() : (int) Thread.currentThread().threadId();
    }

    /** Returns a power of two that is no less than the number of Ps, or of CPUs. */
    public static int places() {
        Machine machine = Machine.current();
        int count = machine != null
                ? machine.scheduler.maxProcs()
                : Runtime.getRuntime().availableProcessors();
        return Integer.highestOneBit(2 * count - 1);
    }
}
