package dev.treadle.internal.policy;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;

/**
 * A scheduler without threads, which asks a {@link Policy} what its Ms and sysmon would ask, in their order. Time moves in
 * ticks, each of which is a round of sysmon's, and a switch is free.
 */
final class Model {
    static final long TICK = 250_000;
    static final long MILLISECOND = 1_000_000;
    static final long SECOND = 1_000_000_000;
    static final long ENDLESS = Long.MAX_VALUE;
    static final long HEAP = 1_000_000_000;

    private static final long COLLECTION_PERIOD = 50 * MILLISECOND;
    private static final int HELD_CHECK_SLICES = 8;

    /** A goroutine that computes for a given time, and then waits or ends. */
    static final class Work extends Job<Work> {
        final long length;
        final long bytes;
        /** Whether it is a new goroutine, and not one that has been woken. */
        final boolean isNew;

        long queuedAt;
        long startedAt = -1;
        long endedAt = -1;
        long ran;

        private boolean isJob;
        private boolean watched;

        Work(long length, long bytes, boolean isNew) {
            this.length = length;
            this.bytes = bytes;
            this.isNew = isNew;
        }

        boolean hasEnded() {
            return endedAt >= 0;
        }

        @Override
        public String toString() {
            return "work of %d ns, queued at %d, started at %d, has run for %d"
                    .formatted(length, queuedAt, startedAt, ran);
        }
    }

    final Policy<Work> policy;
    final int processors;

    long now;
    /** The time of the goroutines that {@link #flood} starts. */
    long floodTime;

    int mostInProgress;
    long mostBytes;
    int preemptions;
    /** The preemptions after which the same job had the P again before any time had passed. */
    int futilePreemptions;

    private final List<Work> running = new ArrayList<>();
    private final Queue<Work> runnable = new ArrayDeque<>();
    private Work outOfTurn;
    private final ArrayDeque<Work> held = new ArrayDeque<>();
    private final List<Work> lockHolders = new ArrayList<>();
    private final List<Work> flood = new ArrayList<>();
    private int inProgress;
    private int slices;
    private long liveBytes;
    private long garbage;

    Model(int processors) {
        this(new ResponsivePolicy<>(), processors);
    }

    Model(Policy<Work> policy, int processors) {
        this.policy = policy;
        this.processors = processors;
        policy.advance(0, processors);
    }

    Work start(long length) {
        return start(length, 0);
    }

    /** The goroutine allocates {@code bytes} as it starts, and keeps them to its end. */
    Work start(long length, long bytes) {
        return queue(new Work(length, bytes, true));
    }

    Work wake(long length) {
        return queue(new Work(length, 0, false));
    }

    /** From now on there is short work for every P. */
    void flood() {
        for (int i = 0; i < 2 * processors; i++) flood.add(wake(TICK));
    }

    void awaitLockOf(Work holder) {
        lockHolders.add(holder);
    }

    void runFor(long nanos) {
        for (long end = now + nanos; now < end; ) tick();
    }

    private Work queue(Work work) {
        work.queuedAt = now;
        runnable.add(work);
        return work;
    }

    void tick() {
        fillProcessors();
        sysmon();
        mostInProgress = Math.max(mostInProgress, inProgress);
        mostBytes = Math.max(mostBytes, liveBytes);
        now += TICK;
        policy.advance(now, processors);
        for (int i = running.size() - 1; i >= 0; i--) {
            Work work = running.get(i);
            work.ran += TICK;
            if (work.ran >= work.length) end(running.remove(i));
        }
    }

    private void end(Work work) {
        work.endedAt = now;
        inProgress--;
        liveBytes -= work.bytes;
        garbage += work.bytes;
        if (work.isJob) policy.end(work);
        else if (work.watched) policy.noteShortStart();
        if (flood.remove(work)) {
            floodTime += work.ran;
            flood.add(wake(TICK));
        }
    }

    private void fillProcessors() {
        while (running.size() < processors && findRunnable()) {}
    }

    private boolean findRunnable() {
        if (policy.isOwed() && takeLongWork(false)) return true;
        if (policy.releasesHeld() && ++slices % HELD_CHECK_SLICES == 0 && takeLongWork(true)) return true;
        Work next = runnable.poll();
        if (next == null) return takeLongWork(true);
        if (next.isNew && watchesStarts() && policy.hold()) held.add(next);
        else begin(next);
        return true;
    }

    private boolean watchesStarts() {
        return (policy.live() > 0 || !held.isEmpty()) && policy.watchesStarts();
    }

    private boolean takeLongWork(boolean heldFirst) {
        Work job = heldFirst && policy.releasesHeld() ? null : policy.next();
        if (job != null) {
            policy.run(job);
            running.add(job);
            return true;
        }
        if (held.isEmpty()) return false;
        boolean newest = policy.startsNewestHeld();
        if (newest) outOfTurn = held.getLast();
        else policy.startHeld();
        begin(newest ? held.removeLast() : held.removeFirst());
        return true;
    }

    private void begin(Work work) {
        work.watched = work.isNew && watchesStarts();
        work.startedAt = now;
        inProgress++;
        liveBytes += work.bytes;
        running.add(work);
    }

    private void sysmon() {
        if (now % COLLECTION_PERIOD == 0) garbage = 0;
        policy.sampleHeap(liveBytes + garbage, HEAP);
        if (running.size() < processors) return;
        for (Work work : running) {
            if (work.isJob || work.ran < policy.thresholdNanos()) continue;
            work.isJob = true;
            policy.begin(work, work.ran, work.isNew, work.bytes);
            if (work.equals(outOfTurn) && work.isNew) policy.putBehindHeld(work);
            policy.run(work);
        }
        for (Work holder : lockHolders) policy.favour(holder);
        List<Work> victims = new ArrayList<>(0);
        if (runnable.isEmpty() || !preemptForShortWork(victims)) preemptForLongWork(victims);
        for (Work victim : victims) futilePreemptions += running.contains(victim) ? 1 : 0;
    }

    private boolean preemptForShortWork(List<Work> victims) {
        Work victim = policy.victimForShortWork();
        if (victim == null) return false;
        boolean onlyHeld = runnable.stream().allMatch(work -> work.isNew);
        preempt(victim);
        // It may get the P back at once, if what looked like short work is then held.
        if (!onlyHeld) victims.add(victim);
        fillProcessors();
        return true;
    }

    private void preemptForLongWork(List<Work> victims) {
        for (int left = processors; left > 0; left--) {
            Work victim = policy.releasesHeld() ? policy.victimForShortWork() : null;
            boolean swaps = victim == null && policy.next() != null;
            if (victim == null) victim = policy.victimForLongWork();
            if (victim == null) return;
            preempt(victim);
            victims.add(victim);
            if (!swaps || policy.next() == null) {
                fillProcessors();
                return;
            }
            takeLongWork(false);
        }
    }

    private void preempt(Work job) {
        if (!running.remove(job)) throw new AssertionError("The victim does not run: " + job);
        policy.await(job);
        preemptions++;
    }
}
