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
        GC_PRESSURE(
                "The collector takes much of the time",
                "Raise -Xmx, or find what fills the heap with jcmd PID GC.class_histogram, or allocate less."),
        PARTIAL_DEADLOCK(
                "Partial deadlock",
                "Take locks in one order, and never wait in a task for another of the same executor. treadle leaks prints the stacks."),
        GOROUTINE_LEAK(
                "Goroutine leak",
                "Give the wait an end: close the channel, give it room, or use a Context. treadle leaks prints the"
                        + " stacks."),
        LOCK_CONVOY(
                "Lock convoy",
                "Hold the lock for less time and never across a wait, or split it. treadle profile PID mutex"
                        + " measures it."),
        POOL_LEAK("Leak from a pool", "Return what you borrow on every path, with try-with-resources or finally."),
        NESTED_BORROWING(
                "Nested borrowing",
                "Pass the borrowed one on, or return it before borrowing again. A larger pool only puts it off."),
        POOL_EXHAUSTED(
                "Exhausted pool",
                "Shorten what the holders do, or return what you borrow before it. Else enlarge the pool, or admit fewer requests."),
        EXECUTOR_SATURATED(
                "Saturated executor",
                "Shorten what the workers wait for, give it a timeout, or give the executor more workers."),
        SLOW_CONSUMER(
                "Slow consumer",
                "Speed the consumer up, run more of them, or shed load with trySend. A larger buffer only puts it off."),
        SLOW_DOWNSTREAM(
                "Slow or silent server",
                "Look at that server. Give the call a timeout, and bound the calls in progress."),
        POLLING("Polling", "Find out why what they poll for does not come, and make them wait for it instead."),
        PILE_UP(
                "Pile-up",
                "More arrive here than leave. Find out what they wait for, and bound them. treadle dump --group prints the stacks."),
        STALL(
                "Stall",
                "Find out what should end this wait, and give it a timeout. treadle dump --group prints the stacks."),
        THREADS_MULTIPLYING(
                "Threads multiply behind blocking calls",
                "Bound the calls in progress with a semaphore, or use an API that parks, as sockets do."),
        LOCKED_THREAD_MISUSE(
                "Misuse of lockOSThread",
                "Lock only around the native calls that need it and unlock in finally, or send that work to one"
                        + " locked goroutine."),
        LIMIT_REACHED("A limit is reached", "Find what uses it up, or raise it."),
        CPU_HOG(
                "CPU hog",
                "If the loop polls, make it wait instead. Otherwise find out why it does not end, or profile it."),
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
        TOO_FEW_PROCESSORS("Too few Ps", "Raise GOMAXPROCS, up to the number of CPUs."),
        SCHEDULING_DELAY(
                "Long waits to run",
                "If the CPUs are busy, do less at these sites, admit fewer requests or add CPUs. If not, see what holds the Ps."),
        CPU_THROTTLED("Throttled by the CPU quota", "Raise the container's CPU limit, or do less."),
        CPU_STARVED("Starved of CPU", "Find the other processes with top, and move or limit them."),
        MAX_PROCS_ABOVE_QUOTA(
                "GOMAXPROCS is above the quota",
                "Leave GOMAXPROCS and treadle.maxProcs unset, so that the number of Ps follows the CPUs."),
        NOT_EXAMINED("Not examined", "Watch for longer with --seconds, or take the stacks with treadle dump --group.");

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
