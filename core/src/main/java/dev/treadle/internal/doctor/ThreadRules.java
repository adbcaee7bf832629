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

    static List<Problem> apply(Evidence watch) {
        List<Problem> findings = new ArrayList<>();
        long many = Math.max(MANY_THREADS, THREADS_PER_PROCESSOR * watch.after.maxProcs());
        WaiterHistory blocked = crowd(watch, one -> one.kind() == Kind.SYSCALL && !one.lockedToThread());
        if (blocked != null && (blocked.usualSize() >= many || WaiterHistory.rises(blocked.sizes, many))) {
            findings.add(Problem.of(
                    Cause.THREADS_MULTIPLYING,
                    blocked.commonest(GoroutineSample::site),
                    "%,d goroutines each hold a thread in a call, mostly %s. There are %,d threads for %,d Ps.",
                    Math.max(blocked.usualSize(), watch.after.blocked()),
                    Frames.describe(blocked.commonest(GoroutineSample::call)),
                    watch.after.threads(),
                    watch.after.maxProcs()));
        }
        Problem misuse = lockMisuse(watch, many);
        if (misuse != null) findings.add(misuse);
        return findings;
    }

    private static @Nullable Problem lockMisuse(Evidence watch, long many) {
        WaiterHistory locked = crowd(watch, GoroutineSample::lockedToThread);
        StackTraceElement method =
                Evidence.commonest(watch.witness.threadLocks.list().stream(), EventCounter.Act::site);
        if (method == null && locked != null) method = locked.commonest(GoroutineSample::site);
        double exits = watch.witness.lockedExits.get() / watch.seconds();
        double turns = watch.witness.lockedTurns.get() / watch.seconds();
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

    private static @Nullable WaiterHistory crowd(Evidence watch, Predicate<GoroutineSample> wanted) {
        List<WaiterHistory> one = WaiterHistory.of(watch, wanted, _ -> true);
        return one.isEmpty() ? null : one.getFirst();
    }
}
