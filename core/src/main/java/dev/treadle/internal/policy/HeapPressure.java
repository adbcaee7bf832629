package dev.treadle.internal.policy;

/**
 * Estimates how much of the heap's free room the long work in progress has taken. The JDK runs one job for each carrier, so
 * whatever more is in progress needs memory that the program may not have.
 *
 * <p>The estimate is what has survived collections beyond what was there before, plus what jobs that began since the last
 * collection had allocated when they were found, plus as much again as the largest of those. Their later allocation is
 * mostly garbage, and the next collection shows the rest. It is never more than the jobs have allocated in all, so loops that
 * allocate nothing are not blamed for what the rest of the program keeps.
 */
final class HeapPressure {
    // Parts of the room. Each job may yet grow, and a generational heap cannot be filled, so both are early.
    private static final int HIGH_PART = 8;
    private static final int NO_LONGER_HIGH_PART = 12;
    private static final int CRITICAL_PART = 3;

    private long limit = Long.MAX_VALUE;
    private long used;
    private long survived;
    private long before;
    private long sinceCollection;
    private long largest;
    private long allocated;
    private int cycle;
    private boolean high;

    /** A fall in use is a collection. */
    void sample(long usedNow, long limitNow) {
        if (usedNow < used) {
            survived = usedNow;
            before = Math.min(before, usedNow);
            sinceCollection = 0;
            largest /= 2;
            cycle++;
        }
        used = usedNow;
        limit = limitNow;
    }

    /** Puts what is in use now down to the rest of the program. */
    void rebase(long newcomersFootprint) {
        before = Math.max(used - newcomersFootprint, 0);
        survived = before;
        sinceCollection = 0;
        largest = 0;
        cycle++;
    }

    void add(Job<?> job, long footprint) {
        charge(job, footprint);
        job.footprint = footprint;
        job.heapCycle = cycle;
        sinceCollection += job.footprint;
        largest = Math.max(largest, job.footprint);
    }

    void charge(Job<?> job, long bytes) {
        job.allocated += bytes;
        allocated += bytes;
    }

    void remove(Job<?> job) {
        allocated -= job.allocated;
        if (job.heapCycle == cycle) sinceCollection -= job.footprint;
    }

    boolean isHigh() {
        high = exceeds(high ? NO_LONGER_HIGH_PART : HIGH_PART);
        return high;
    }

    boolean isCritical() {
        return exceeds(CRITICAL_PART);
    }

    private boolean exceeds(int part) {
        long taken = Math.min(survived - before + Math.min(sinceCollection, used - survived), allocated) + largest;
        return taken > (limit - before) / part;
    }
}
