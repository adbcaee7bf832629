package dev.treadle.internal.doctor;

import dev.treadle.internal.diag.Frames;
import dev.treadle.internal.doctor.Problem.Cause;
import java.util.List;

/** Finds out what makes the schedulers need more threads than they have Ps. */
final class ThreadRules {
    /** Fewer extra threads than this cost nothing worth a finding. */
    private static final int MANY_THREADS = 16;

    private static final int THREADS_PER_PROCESSOR = 4;
    private static final int LOCKED_EXITS_PER_SECOND = 5;
    /** Each takes two switches of OS threads, so this many are a few percent of a CPU. */
    private static final int LOCKED_TURNS_PER_SECOND = 2000;

    private ThreadRules() {}

    static void apply(List<Sample> samples, EventCounter events, Findings findings) {
        var loads = samples.getLast().loads().values();
        int processors =
                loads.stream().mapToInt(load -> load.state().maxProcs()).sum();
        long many = Math.max(MANY_THREADS, THREADS_PER_PROCESSOR * processors);
        Crowd blocked = Crowd.of(
                samples,
                one -> one.kind() == WaitKind.SYSCALL
                        && one.isGoroutine()
                        && !one.place().lockedToThread()
                        && !findings.isExplained(one.site()));
        if (blocked != null && (blocked.usualSize() >= many || Statistics.rises(blocked.sizes, many))) {
            findings.report(
                    blocked,
                    Problem.of(
                            Cause.THREADS_MULTIPLYING,
                            blocked.site(),
                            "%,d goroutines each hold a thread in a call, mostly %s. There are %,d threads for %,d Ps.",
                            Math.max(blocked.usualSize(), blocked.size()),
                            Frames.describe(blocked.place().call()),
                            loads.stream()
                                    .mapToInt(load -> load.state().threads())
                                    .sum(),
                            processors));
        }
        lockMisuse(samples, events, many, findings);
    }

    private static void lockMisuse(List<Sample> samples, EventCounter events, long many, Findings findings) {
        Crowd locked = Crowd.of(samples, one -> one.place().lockedToThread());
        StackTraceElement method = Statistics.commonest(events.threadLocks.list().stream(), EventCounter.Event::site);
        if (method == null && locked != null) method = locked.site();
        double seconds = Sample.seconds(samples);
        double exits = events.lockedExits.get() / seconds;
        double turns = events.lockedTurns.get() / seconds;
        Cause cause = Cause.LOCKED_THREAD_MISUSE;
        if (locked != null && (locked.usualSize() >= many || Statistics.rises(locked.sizes, many))) {
            findings.report(
                    locked,
                    Problem.of(
                            cause,
                            method,
                            "%,d goroutines are locked to threads, and each keeps its thread while it waits.",
                            locked.size()));
        } else if (exits >= LOCKED_EXITS_PER_SECOND) {
            findings.problems.add(Problem.of(
                    cause,
                    method,
                    "%,.0f goroutines a second end while locked, and each takes its thread with it.",
                    exits));
        } else if (turns >= LOCKED_TURNS_PER_SECOND) {
            findings.problems.add(Problem.of(
                    cause,
                    method,
                    "Locked goroutines wait %,.0f times a second, and each wait switches OS threads twice.",
                    turns));
        }
    }
}
