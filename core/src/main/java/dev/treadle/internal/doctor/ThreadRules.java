package dev.treadle.internal.doctor;

import dev.treadle.internal.diag.Frames;
import dev.treadle.internal.doctor.Problem.Cause;
import dev.treadle.internal.doctor.Sighting.Kind;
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

    static List<Problem> apply(Watch watch) {
        List<Problem> findings = new ArrayList<>();
        long many = Math.max(MANY_THREADS, THREADS_PER_PROCESSOR * watch.after.maxProcs());
        Crowd blocked = crowd(watch, one -> one.kind() == Kind.SYSCALL && !one.lockedToThread());
        if (blocked != null && (blocked.usualSize() >= many || Crowd.rises(blocked.sizes, many))) {
            findings.add(Problem.of(
                    Cause.THREADS_MULTIPLYING,
                    blocked.commonest(Sighting::site),
                    "%,d goroutines each hold a thread in a call, mostly %s. There are %,d threads for %,d Ps.",
                    Math.max(blocked.usualSize(), watch.after.blocked()),
                    Frames.describe(blocked.commonest(Sighting::call)),
                    watch.after.threads(),
                    watch.after.maxProcs()));
        }
        Problem misuse = lockMisuse(watch, many);
        if (misuse != null) findings.add(misuse);
        return findings;
    }

    private static @Nullable Problem lockMisuse(Watch watch, long many) {
        Crowd locked = crowd(watch, Sighting::lockedToThread);
        StackTraceElement method = Watch.commonest(watch.witness.threadLocks.list().stream(), Witness.Act::site);
        if (method == null && locked != null) method = locked.commonest(Sighting::site);
        double exits = watch.witness.lockedExits.get() / watch.seconds();
        double turns = watch.witness.lockedTurns.get() / watch.seconds();
        Cause cause = Cause.LOCKED_THREAD_MISUSE;
        if (locked != null && (locked.usualSize() >= many || Crowd.rises(locked.sizes, many))) {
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

    private static @Nullable Crowd crowd(Watch watch, Predicate<Sighting> wanted) {
        List<Crowd> one = Crowd.of(watch, wanted, _ -> true);
        return one.isEmpty() ? null : one.getFirst();
    }
}
