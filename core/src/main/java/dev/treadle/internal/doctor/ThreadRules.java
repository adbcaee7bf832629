package dev.treadle.internal.doctor;

import dev.treadle.internal.diag.Frames;
import dev.treadle.internal.doctor.GoroutineSample.Kind;
import dev.treadle.internal.doctor.Problem.Cause;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Finds out what makes the schedulers need more threads than they have Ps. */
final class ThreadRules {
    /** Fewer extra threads than this cost nothing worth a finding. */
    private static final int MANY_THREADS = 16;

    private static final int THREADS_PER_PROCESSOR = 4;
    private static final int LOCKED_EXITS_PER_SECOND = 5;
    /** Each takes two switches of OS threads, so this many are a few percent of a CPU. */
    private static final int LOCKED_TURNS_PER_SECOND = 2000;

    private ThreadRules() {}

    static List<Problem> apply(Evidence evidence) {
        List<Problem> findings = new ArrayList<>();
        long many = Math.max(MANY_THREADS, THREADS_PER_PROCESSOR * evidence.after.maxProcs());
        WaiterHistory blocked = waiters(evidence, one -> one.kind() == Kind.SYSCALL && !one.lockedToThread());
        if (blocked != null && (blocked.usualSize() >= many || WaiterHistory.rises(blocked.sizes, many))) {
            findings.add(Problem.of(
                    Cause.THREADS_MULTIPLYING,
                    blocked.commonest(GoroutineSample::site),
                    "%,d goroutines each hold a thread in a call, mostly %s. There are %,d threads for %,d Ps.",
                    Math.max(blocked.usualSize(), evidence.after.blocked()),
                    Frames.describe(blocked.commonest(GoroutineSample::call)),
                    evidence.after.threads(),
                    evidence.after.maxProcs()));
        }
        Problem misuse = lockMisuse(evidence, many);
        if (misuse != null) findings.add(misuse);
        return findings;
    }

    private static @Nullable Problem lockMisuse(Evidence evidence, long many) {
        WaiterHistory locked = waiters(evidence, GoroutineSample::lockedToThread);
        StackTraceElement method =
                Evidence.commonest(evidence.events.threadLocks.list().stream(), EventCounter.Event::site);
        if (method == null && locked != null) method = locked.commonest(GoroutineSample::site);
        double exits = evidence.events.lockedExits.get() / evidence.seconds();
        double turns = evidence.events.lockedTurns.get() / evidence.seconds();
        Cause cause = Cause.LOCKED_THREAD_MISUSE;
        if (locked != null && (locked.usualSize() >= many || WaiterHistory.rises(locked.sizes, many))) {
            return Problem.of(
                    cause,
                    method,
                    "%,.0f goroutines are locked to threads, and each keeps its thread while it waits.",
                    (double) locked.sizes[locked.sizes.length - 1]);
        }
        if (exits >= LOCKED_EXITS_PER_SECOND) {
            return Problem.of(
                    cause,
                    method,
                    "%,.0f goroutines a second end while locked, and each takes its thread with it.",
                    exits);
        }
        if (turns < LOCKED_TURNS_PER_SECOND) return null;
        return Problem.of(
                cause,
                method,
                "Locked goroutines wait %,.0f times a second, and each wait switches OS threads twice.",
                turns);
    }

    private static @Nullable WaiterHistory waiters(Evidence evidence, Predicate<GoroutineSample> wanted) {
        List<WaiterHistory> one = WaiterHistory.of(evidence, wanted, _ -> true);
        return one.isEmpty() ? null : one.getFirst();
    }
}
