package dev.treadle.internal.policy;

/**
 * Estimates how much of the heap's free room the long work in progress has taken. The JDK runs one job for each carrier, so
 * whatever more is in progress needs memory that the program may not have.
 *
 * <p>The estimate is what has survived collections beyond what was there before, plus what jobs that began since the last
 * collection had allocated when they were found, plus as much again as the largest of those. Their later allocation
 * counts as far as it survived last time. It is never more than the jobs have allocated in all, so loops that
 * allocate nothing are not blamed for what the rest of the program keeps.
 */
final class HeapPressure {
    // Parts of the room. Each job may yet grow, and a generational heap cannot be filled, so both are early.
    private static final int HIGH_PART = 8;
    private static final int NO_LONGER_HIGH_PART = 12;
    private static final int CRITICAL_PART = 3;
    /** For the jobs that the JDK would not have begun. Each collection copies what they hold. */
    private static final int SURPLUS_PART = 16;

    private long limit = Long.MAX_VALUE;
    private long used;
    private long survived;
    private long before;
    private long sinceCollection;
    private long later;
    private double survival = 1;
    private long largest;
    private long allocated;
    private int cycle;
    private boolean high;

    /** A fall in use is a collection. */
    void sample(long usedNow, long limitNow) {
        if (usedNow < used) {
            if (later > 0) survival = Math.clamp((usedNow - survived) / (double) (later + sinceCollection), 0, 1);
            later = 0;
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
        later = 0;
        survival = 1;
        largest = 0;
        cycle++;
    }

    void add(Job<?> job, long footprint) {
        job.allocated = footprint;
        allocated += footprint;
        job.footprint = footprint;
        job.heapCycle = cycle;
        sinceCollection += job.footprint;
        largest = Math.max(largest, job.footprint);
    }

    void charge(Job<?> job, long bytes) {
        job.allocated += bytes;
        allocated += bytes;
        later += bytes;
    }

    void remove(Job<?> job) {
        allocated -= job.allocated;
        if (job.heapCycle == cycle) sinceCollection -= job.footprint;
    }

    boolean isHigh() {
        high = taken() > room() / (high ? NO_LONGER_HIGH_PART : HIGH_PART);
        return high;
    }

    boolean isCritical(int jobs, int processors) {
        long surplus = jobs > processors ? taken() / jobs * (jobs - processors) : 0;
        return taken() > room() / CRITICAL_PART || surplus > room() / SURPLUS_PART;
    }

    private long taken() {
        long fresh = sinceCollection + (long) (later * survival);
        return Math.min(survived - before + Math.min(fresh, used - survived), allocated) + largest;
    }

    private long room() {
        return limit - before;
    }
}
