package dev.treadle.internal.policy;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Decides which long work runs, when it gives way, and whether a new goroutine may start. Short work never comes here.
 *
 * <p>It is told the time and what happens, and answers questions. It knows no thread, allocates nothing and is not
 * thread-safe, so a scheduler calls it under a lock, and a test can step it.
 */
public abstract sealed class Policy<J extends Job<J>> permits ResponsivePolicy, RoundRobinPolicy, GroupedPolicy {
    /** Go's time slice. */
    public static final long SLICE_NANOS = 10_000_000;

    final JobList<J> running = new JobList<>();

    /** The policy of the whole scheduler: this one, unless it serves one of several groups. */
    Policy<J> whole = this;

    long now;
    int processors = 1;

    /** The jobs that have begun and not ended. */
    int live;

    int waiting;

    long begun;

    /** Returns for how long a goroutine computes before it is a job. */
    public abstract long thresholdNanos();

    // What happens.

    /** Comes before each event and question. */
    public void advance(long time, int processorCount) {
        long elapsed = Math.max(time - now, 0);
        now += elapsed;
        for (J job = running.first; job != null; job = job.next) {
            job.used += elapsed;
            job.turnUsed += elapsed;
            job.favourLeft = Math.max(job.favourLeft - elapsed, 0);
        }
        passed(elapsed);
        processors = processorCount;
    }

    /**
     * A goroutine has turned out long. It is away, until it is said to {@link #run} or to {@link #await} a P.
     *
     * @param first whether it has done nothing else since it started
     * @param footprint the bytes that it has allocated meanwhile
     */
    public void begin(J job, long ranNanos, boolean first, long footprint) {
        job.order = begun++;
        job.first = first;
        job.used = ranNanos;
        job.turnUsed = ranNanos;
        live++;
    }

    public void run(J job) {
        leave(job);
        running.addLast(job);
    }

    public void await(J job) {
        leave(job);
        job.waitingSince = now;
        waiting++;
        enqueue(job);
    }

    /** It has no P and wants none. */
    public void leave(J job) {
        JobList<J> list = job.list;
        if (list == null) return;
        if (!list.equals(running)) waiting--;
        list.remove(job);
    }

    public void end(J job) {
        leave(job);
        live--;
    }

    /** Returns a policy of the same kind for another group, which shares the heap with this one. */
    abstract Policy<J> sibling();

    /** The heap is so short that the jobs in progress must finish before anything else runs, in any group. */
    void stopShortWork(long nanos) {}

    /** Returns about how long jobs take, or 0 if it does not know. */
    long expectedNanos() {
        return 0;
    }

    /** Tells whether a job goes before its own group's short work, of which so much has left the queue. */
    boolean isOwedInGroup(long shortServed) {
        return isOwed();
    }

    /** Someone waits for a lock that this job holds. */
    public void favour(J job) {}

    /** It cannot be preempted just now, so others are to give way in its place. */
    public void spare(J job) {
        job.unmovableUntil = now + SLICE_NANOS;
    }

    /** A job has allocated more. */
    public void charge(J job, long bytes) {}

    /** Says whether jobs run on when they lose their Ps, for the moment that it takes to set suspension up. */
    public void setSuspensionPending(boolean pending) {}

    /** Tells whether the jobs are building up memory, as requests do and most endless loops do not. */
    public boolean jobsGrow() {
        return false;
    }

    /** Reports the heap, garbage included. */
    public void sampleHeap(long used, long limit) {}

    /** Tells whether a new goroutine must wait unstarted, and if so counts it as held. */
    public boolean hold() {
        return false;
    }

    /** The oldest held goroutine starts. */
    public void startHeld() {}

    /** Tells whether the newest held goroutine is to start in place of the oldest, and if so counts it as started. */
    public boolean startsNewestHeld() {
        return false;
    }

    /** The job that has just begun is of a goroutine which was started out of turn. */
    public void putBehindHeld(J job) {}

    /** A new goroutine has waited or ended without turning out long. */
    public void noteShortStart() {}

    // What to do.

    /** Returns the waiting job for a free P. Null means that a held goroutine is to start there, if there is one. */
    public abstract @Nullable J next();

    /** Tells whether long work goes before short work now. */
    public boolean isOwed() {
        return false;
    }

    /** Returns the job that is to give its P to short work that waits. */
    public abstract @Nullable J victimForShortWork();

    /** Returns the job that is to give its P to what {@link #next} then says. */
    public abstract @Nullable J victimForLongWork();

    /** Returns a running job that should give way to short work that waits in a group's queue. */
    public @Nullable J victimForGroup() {
        return null;
    }

    /** Tells whether {@link #hold} and {@link #noteShortStart} need to hear of new goroutines. */
    public boolean watchesStarts() {
        return false;
    }

    /** Tells whether a held goroutine may start as short work would. */
    public boolean releasesHeld() {
        return false;
    }

    /** Tells whether it holds work back because long work has much of the heap. */
    public boolean savesMemory() {
        return false;
    }

    /** Tells whether long work has so much of the heap that nothing else is to run. */
    public boolean stopsShortWork() {
        return false;
    }

    /** Returns when a running job's turn will be over, if another waits for that. */
    public long nanosUntilTurnEnds() {
        return Long.MAX_VALUE;
    }

    public boolean hasFavoured() {
        return false;
    }

    /** Returns the goroutines that {@link #hold} has kept from starting. */
    public int held() {
        return 0;
    }

    public int live() {
        return live;
    }

    public int waiting() {
        return waiting;
    }

    public int running() {
        return running.size;
    }

    public abstract void forEachWaiting(Consumer<J> action);

    abstract void passed(long nanos);

    abstract void enqueue(J job);

    final boolean isMovable(J job) {
        return now >= job.unmovableUntil;
    }
}
