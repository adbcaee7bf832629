package dev.treadle.internal.doctor;

import com.google.errorprone.annotations.FormatMethod;
import dev.treadle.internal.diag.Frames;
import dev.treadle.internal.diag.Json;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** One thing that is wrong, with the frame at fault if there is one. */
public record Problem(Cause cause, @Nullable StackTraceElement method, String evidence) {
    /** What can be wrong, worst first. */
    public enum Cause {
        PARTIAL_DEADLOCK(
                "Partial deadlock",
                "Take locks, and send and receive, in one order everywhere. treadle leaks prints the stacks."),
        GOROUTINE_LEAK(
                "Goroutine leak",
                "Give the wait an end: close the channel, give it room, or use a Context. treadle leaks prints the"
                        + " stacks."),
        LOCK_CONVOY(
                "Lock convoy",
                "Hold the lock for less time and never across a wait, or split it. treadle profile PID mutex"
                        + " measures it."),
        POOL_EXHAUSTED(
                "Exhausted pool",
                "Return what you borrow sooner and on every path, enlarge the pool, or admit fewer requests."),
        SLOW_CONSUMER(
                "Slow consumer",
                "Speed the consumer up, run more of them, or shed load with trySend. A larger buffer only puts it off."),
        THREADS_MULTIPLYING(
                "Threads multiply behind blocking calls",
                "Bound the calls in progress with a semaphore, or use an API that parks, as sockets do."),
        LOCKED_THREAD_MISUSE(
                "Misuse of lockOSThread",
                "Lock only around the native calls that need it and unlock in finally, or send that work to one"
                        + " locked goroutine."),
        CPU_HOG("CPU hog", "If the loop polls, make it wait instead. If computing is its job, profile it with JFR."),
        GOROUTINE_CHURN(
                "Churn of tiny goroutines", "Give each goroutine a batch of items, or do such small work in line."),
        OVERLOADED_GROUP(
                "Overloaded scheduling group",
                "Refuse its new work while isOverloaded() is true, raise its weight, or add CPUs."),
        GROWING_QUEUE(
                "The run queue keeps growing",
                "Work arrives faster than it is done. Bound it with a buffered channel or a semaphore, or add CPUs."),
        OVERLOADED_PROCESSOR(
                "One P is overloaded",
                "A P steals only when it has nothing to run. Go.gosched() in this code spreads it through the global"
                        + " queue."),
        TOO_FEW_PROCESSORS(
                "Too few Ps", "Raise GOMAXPROCS up to the number of CPUs; beyond that, add CPUs or do less."),
        MAX_PROCS_ABOVE_QUOTA(
                "GOMAXPROCS is above the quota",
                "Leave GOMAXPROCS and treadle.maxProcs unset, so that the number of Ps follows the CPUs.");

        private final String title;
        private final String remedy;

        Cause(String title, String remedy) {
            this.title = title;
            this.remedy = remedy;
        }

        public String remedy() {
            return remedy;
        }
    }

    @FormatMethod
    static Problem of(Cause cause, @Nullable StackTraceElement method, String evidence, Object... arguments) {
        return new Problem(cause, method, String.format(Locale.ROOT, evidence, arguments));
    }

    public String text() {
        return cause.title + "\n" + (method == null ? "" : "  at:       " + Frames.describe(method) + "\n")
                + "  evidence: " + evidence + "\n  remedy:   " + cause.remedy + "\n";
    }

    public Json json() {
        return new Json()
                .put("cause", cause.name())
                .put("title", cause.title)
                .put("at", Frames.json(method))
                .put("evidence", evidence)
                .put("remedy", cause.remedy);
    }
}
