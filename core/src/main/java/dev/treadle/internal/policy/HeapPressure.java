package dev.treadle.internal.policy;

/**
 * Estimates how much of the heap's free room the long work in progress has taken. The JDK runs one job for each carrier, so
 * whatever more is in progress needs memory that the program may not have.
 *
 * <p>The estimate is what has survived collections beyond what was there before, plus what the jobs have allocated since,
 * plus as much again as one job keeps. A job's first allocations count in full, and its later ones as far as such survived
 * last time. It is never more than the jobs have allocated in all, so loops that allocate nothing are not blamed for what the
 * rest of the program keeps.
 */
final class HeapPressure {
    // Parts of the room. Each job may yet grow, and a generational heap cannot be filled, so all are early.
    private static final int HIGH_PART = 8;
    private static final int NO_LONGER_HIGH_PART = 12;
    private static final int CRITICAL_PART = 3;
    /** For the jobs that the JDK would not have begun. Each collection copies what they hold. */
    private static final int SURPLUS_PART = 16;

    /** More than it takes to link the lambdas of a few plain loops. */
    private static final long GROWING_BYTES = 256 << 10;

    private long limit = Long.MAX_VALUE;
    private long used;
    private boolean collected;

    // In use after the last collection, and before the present jobs.
    private long survived;
    private long before;

    // What the jobs have allocated: in all, and since the last collection before and after they were found.
    private long allocated;
    private long early;
    private long later;

    private double survival = 1;
    private long oneJob;
    private int cycle;
    private boolean high;

    /** A fall in use is a collection. */
    void sample(long usedNow, long limitNow) {
        if (usedNow < used) {
            // Where the collector has freed old objects too, the rise says nothing.
            if (later > 0 && usedNow >= survived)
                survival = Math.min((usedNow - survived) / (double) (early + later), 1);
            collected = true;
            survived = usedNow;
            before = Math.min(before, usedNow);
            oneJob -= oneJob / 8;
            startCycle();
        }
        used = usedNow;
        limit = limitNow;
    }

    /** Puts what is in use now down to the rest of the program. */
    void rebase(long newcomersFootprint) {
        if (!collected) survived = Math.max(used - newcomersFootprint, 0);
        before = survived;
        if (allocated == 0) survival = 1;
        startCycle();
    }

    private void startCycle() {
        early = 0;
        later = 0;
        cycle++;
    }

    void add(Job<?> job, long footprint) {
        job.footprint = footprint;
        job.allocated = footprint;
        job.heapCycle = cycle;
        allocated += footprint;
        early += footprint;
        oneJob = Math.max(oneJob, footprint);
    }

    void charge(Job<?> job, long bytes) {
        job.allocated += bytes;
        allocated += bytes;
        later += bytes;
    }

    void remove(Job<?> job) {
        allocated -= job.allocated;
        if (job.heapCycle == cycle) early -= job.footprint;
        if (collected) oneJob = Math.max(oneJob, Math.min((long) (job.allocated * survival), survived - before));
    }

    /** Tells whether a job has allocated a quarter of the average, or more. */
    boolean holdsMuch(Job<?> job, int jobs) {
        return job.allocated >= allocated / (4L * jobs);
    }

    boolean isGrowing() {
        return allocated >= GROWING_BYTES;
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
        long fresh = Math.min(early + (long) (later * survival), used - survived);
        return Math.min(survived - before + fresh, allocated) + Math.min(oneJob, allocated);
    }

    private long room() {
        return limit - before;
    }
}
