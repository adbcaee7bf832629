package dev.treadle.internal.diag.profile;

import dev.treadle.internal.diag.dump.GoroutineList;
import dev.treadle.internal.diag.dump.GoroutineSnapshot;
import dev.treadle.internal.os.ServiceThread;
import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.timer.Clock;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.SplittableRandom;
import java.util.concurrent.locks.LockSupport;

/**
 * Records where goroutines spend their time, whether they run or wait. Each round reads the stacks of a random few, and
 * charges each with the time since the last round, for itself and for those that it stands for.
 */
public final class WallProfiler implements Profiler {
    private static final long PERIOD_NANOS = 10_000_000;
    private static final int STACKS_PER_ROUND = 32;
    /** Rounds take at most a tenth of the time, since listing a million goroutines is slow. */
    private static final int REST_PER_ROUND = 9;
    /** A round may also be slow because it waited for a safepoint, which is no reason to stop looking. */
    private static final long LONGEST_REST_NANOS = 1_000_000_000;

    private final StackTimes times = new StackTimes();
    private final SplittableRandom random = new SplittableRandom();
    private final long startedAt = Clock.now();
    private volatile long endedAt = Clock.NEVER;

    private WallProfiler() {}

    public static Profiler start() {
        var profiler = new WallProfiler();
        ServiceThread.start("treadle-profile", profiler::sampleUntilClosed);
        return profiler;
    }

    @Override
    public void writeTo(OutputStream out) throws IOException {
        times.toProfile("wall", Math.min(endedAt, Clock.now()) - startedAt).writeTo(out);
    }

    @Override
    public void close() {
        endedAt = Math.min(endedAt, Clock.now());
    }

    private void sampleUntilClosed() {
        long last = startedAt;
        for (long rest = PERIOD_NANOS; ; ) {
            Thread.interrupted(); // It would end every park at once.
            // A fixed period could keep step with one of the program's.
            LockSupport.parkNanos(rest / 2 + random.nextLong(rest));
            long now = Clock.now();
            if (endedAt != Clock.NEVER) return;
            try {
                sample(now - last);
            } catch (OutOfMemoryError e) {
                // A lost round.
            }
            last = now;
            rest = Math.clamp((Clock.now() - now) * REST_PER_ROUND, PERIOD_NANOS, LONGEST_REST_NANOS);
        }
    }

    private void sample(long nanos) {
        int stride = GoroutineList.strideFor(STACKS_PER_ROUND);
        long offset = random.nextLong();
        for (Routine routine : GoroutineList.routines(next -> GoroutineList.isSampled(next.id() + offset, stride))) {
            GoroutineSnapshot goroutine = GoroutineSnapshot.of(routine, null);
            if (goroutine == null) continue;
            var stack = new ArrayList<>(Pprof.state(goroutine.fullStatus()));
            stack.addAll(goroutine.stack().isEmpty() ? Pprof.placeholder("notStarted") : goroutine.stack());
            times.add(goroutine.group(), stack, 1, nanos * stride);
        }
    }
}
