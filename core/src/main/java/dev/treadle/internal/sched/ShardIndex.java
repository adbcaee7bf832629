package dev.treadle.internal.sched;

/** Picks a shard of a cache by the caller's P, so that goroutines which run at once seldom contend. */
public final class ShardIndex {
    private ShardIndex() {}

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
